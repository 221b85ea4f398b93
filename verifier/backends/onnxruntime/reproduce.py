"""Runs the model.onnx beside this script, and prints where its outputs are not as expected.

It needs numpy, onnx and onnxruntime. ONNX's reference evaluator gives a second opinion.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

FOLDER = Path(__file__).parent
MODEL = str(FOLDER / "model.onnx")


def load_session(level: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    return onnxruntime.InferenceSession(MODEL, options, providers=["CPUExecutionProvider"])


def difference(actual: Any, expected: Any) -> str:
    if actual.shape != expected.shape:
        return f"has the shape {actual.shape}, and not {expected.shape}"
    differs = (actual != expected) & ~(np.isnan(actual) & np.isnan(expected))
    differs |= (expected == 0) & (np.signbit(actual) != np.signbit(expected))
    if not differs.any():
        return "is as expected"
    distance = np.abs(actual[differs].astype(np.float64) - expected[differs])
    worst = np.argmax(distance)
    pair = f"{actual[differs][worst]!s} for {expected[differs][worst]!s}"
    return f"differs in {differs.sum()} of {differs.size} elements, at worst {pair}"


def main() -> None:
    onnx.checker.check_model(MODEL, full_check=True)
    names = [each.name for each in onnx.load(MODEL).graph.input]
    inputs = {name: np.load(FOLDER / f"{name}.npy") for name in names}
    version = onnxruntime.__version__
    runners = {
        "ONNX's reference evaluator": partial(ReferenceEvaluator, MODEL),
        f"onnxruntime {version}, not optimised": partial(load_session, "ORT_DISABLE_ALL"),
        f"onnxruntime {version}, optimised": partial(load_session, "ORT_ENABLE_ALL"),
    }
    for title, load in runners.items():
        try:
            outputs = load().run(None, inputs)
        except Exception as error:
            print(f"{title}: {error}", flush=True)
            continue
        for index, output in enumerate(outputs):
            expected = np.load(FOLDER / f"expected_{index}.npy")
            print(f"{title}: output {index} {difference(np.asarray(output), expected)}", flush=True)


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
