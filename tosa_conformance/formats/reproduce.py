"""Runs the model beside this script, and prints where its outputs are not as expected.

It needs numpy, and tries each runtime for the format that is installed. For ONNX, an argument
names a further module with ONNX's standard backend interface.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).parent
MODEL = next(FOLDER.glob("model.*"), FOLDER)


def by_name(inputs: Any) -> Any:
    return {f"input_{index}": array for index, array in enumerate(inputs)}


def onnx_reference(inputs: Any) -> Any:
    import_module("onnx").checker.check_model(MODEL, full_check=True)
    return import_module("onnx.reference").ReferenceEvaluator(str(MODEL)).run(None, by_name(inputs))


def onnx_backend(module: str, inputs: Any) -> Any:
    return import_module(module).prepare(import_module("onnx").load(MODEL)).run(inputs)


def onnxruntime(level: str, inputs: Any) -> Any:
    runtime = import_module("onnxruntime")
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.graph_optimization_level = getattr(runtime.GraphOptimizationLevel, level)
    session = runtime.InferenceSession(str(MODEL), options, providers=["CPUExecutionProvider"])
    return session.run(None, by_name(inputs))


def openvino(inputs: Any) -> Any:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    core = import_module("openvino").Core()
    return core.compile_model(MODEL, "CPU", {"EXECUTION_MODE_HINT": "ACCURACY"})(inputs).to_tuple()


def litert(resolver: str, inputs: Any) -> Any:
    runtime = import_module("ai_edge_litert.interpreter")
    kernels = getattr(runtime.OpResolverType, resolver)
    interpreter = runtime.Interpreter(str(MODEL), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def tflite_micro(inputs: Any) -> Any:
    runtime = import_module("tflite_micro.python.tflite_micro.runtime")
    interpreter = runtime.Interpreter.from_file(MODEL, arena_size=1 << 29)
    for index, array in enumerate(inputs):
        interpreter.set_input(array, index)
    interpreter.invoke()
    return [interpreter.get_output(index) for index in range(len(arrays("expected")))]


def onert(inputs: Any) -> Any:
    return import_module("onert").infer.session(str(MODEL), "cpu").infer(inputs)


def runners() -> Iterator[tuple[str, str, Callable[[Any], Any]]]:
    """Each with the package that it needs, and a title. The likeliest to be right come first."""
    if MODEL.suffix == ".onnx":
        yield "onnx", "ONNX's reference evaluator", onnx_reference
        yield "onnxruntime", "ONNX Runtime, not optimised", partial(onnxruntime, "ORT_DISABLE_ALL")
        yield "onnxruntime", "ONNX Runtime, optimised", partial(onnxruntime, "ORT_ENABLE_ALL")
        yield "openvino", "OpenVINO", openvino
        yield from (("onnx", name, partial(onnx_backend, name)) for name in sys.argv[1:])
    elif MODEL.suffix == ".tflite":
        plain = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
        yield "ai_edge_litert", "LiteRT, reference kernels", partial(litert, "BUILTIN_REF")
        yield "ai_edge_litert", "LiteRT, built-in kernels", partial(litert, plain)
        yield "ai_edge_litert", "LiteRT, with XNNPACK", partial(litert, "BUILTIN")
        yield "tflite_micro", "TFLite Micro", tflite_micro
    else:
        yield "onert", "onert", onert


def arrays(stem: str) -> list[Any]:
    found: list[Any] = []
    while (path := FOLDER / f"{stem}_{len(found)}.npy").exists():
        found.append(np.load(path))
    return found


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
    for package, title, run in runners():
        if not find_spec(package):
            continue
        print(f"{title}:", end=" ", flush=True)  # in case that it crashes
        try:
            outputs = [np.asarray(each) for each in run(arrays("input"))]
        except Exception as error:
            print(error)
            continue
        pairs = enumerate(zip(outputs, arrays("expected"), strict=False))
        print(
            "; ".join(f"output {index} {difference(*pair)}" for index, pair in pairs) or "it runs"
        )


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
