"""ONNX Runtime, on its CPU provider."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Crashed, Rejected, Unavailable, Unsupported
from tosa_conformance.verifier.backends.installed import package_version

_LEVELS = {"on": "ORT_ENABLE_ALL", "off": "ORT_DISABLE_ALL"}
_FATAL_ONLY = 4


class OnnxRuntime(Backend):
    name = "onnxruntime"
    partial = True

    def __init__(self, optimisation: str = "on") -> None:
        if optimisation.lower() not in _LEVELS:
            raise InputError(unknown("optimisation", optimisation, _LEVELS))
        try:
            self.runtime = importlib.import_module("onnxruntime")
            importlib.import_module("onnx")
        except ImportError as error:
            raise Unavailable(f"{error}. Install the `onnxruntime` extra.") from None
        self.runtime.disable_telemetry_events()
        self.options = self.runtime.SessionOptions()
        level = getattr(self.runtime.GraphOptimizationLevel, _LEVELS[optimisation.lower()])
        self.options.graph_optimization_level = level
        self.options.intra_op_num_threads = 1  # the verifier has a process for each core
        self.options.log_severity_level = _FATAL_ONLY
        self.version = package_version("onnxruntime")
        self.settings = {"optimisation": optimisation.lower(), "provider": "CPU"}

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        translated = _translate(model, inputs)
        errors = self.runtime.capi.onnxruntime_pybind11_state
        try:
            session = self.runtime.InferenceSession(
                translated, self.options, providers=["CPUExecutionProvider"]
            )
            return list(session.run(None, {f"input_{i}": x for i, x in enumerate(inputs)}))
        except errors.NotImplemented as error:
            raise Unsupported(str(error)) from None
        except (errors.InvalidGraph, errors.InvalidArgument) as error:
            raise Rejected(str(error)) from None
        except (errors.Fail, errors.RuntimeException) as error:
            raise Crashed(str(error)) from None

    @staticmethod
    def files_for_maintainers(model: Model, inputs: Sequence[Array]) -> dict[str, bytes]:
        script = Path(__file__).with_name("reproduce.py")
        try:
            return {"model.onnx": _translate(model, inputs), script.name: script.read_bytes()}
        except Unsupported:  # that may be the very failure
            return {}


def _translate(model: Model, inputs: Sequence[Array]) -> bytes:
    # Imported late, because it needs onnx.
    from tosa_conformance.verifier.backends.onnxruntime.operators import to_onnx

    return bytes(to_onnx(model.graph, inputs).SerializeToString())
