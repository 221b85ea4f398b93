"""ONNX Runtime, on one of its execution providers."""

from collections.abc import Sequence
from typing import Any

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, Unsupported, unknown
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Crashed, Rejected, Unavailable
from tosa_conformance.verifier.backends.installed import import_runtime

_LEVELS = {"on": "ORT_ENABLE_ALL", "off": "ORT_DISABLE_ALL"}
_SUFFIX = "ExecutionProvider"
_FATAL_ONLY = 4
_LEFT_TO_THE_CPU = "fallback to CPU EP has been explicitly disabled"


class OnnxRuntime(Backend):
    name = "onnxruntime"
    partial = True

    def __init__(self, optimisation: str = "on", provider: str = "CPU") -> None:
        if optimisation.lower() not in _LEVELS:
            raise InputError(unknown("optimisation", optimisation, _LEVELS))
        self.runtime = import_runtime("onnxruntime", extra="onnxruntime")
        import_runtime("onnx", extra="onnxruntime")
        self.runtime.disable_telemetry_events()
        self.provider = self._provider_named(provider)
        self.is_on_cpu = self.provider == f"CPU{_SUFFIX}"
        self.options = self.runtime.SessionOptions()
        level = getattr(self.runtime.GraphOptimizationLevel, _LEVELS[optimisation.lower()])
        self.options.graph_optimization_level = level
        self.options.intra_op_num_threads = 1  # the verifier has a process for each core
        self.options.log_severity_level = _FATAL_ONLY
        if not self.is_on_cpu:
            self.options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        self.version = self.runtime.__version__
        self.rounding = "float" if self.is_on_cpu else "double"
        provider = self.provider.removesuffix(_SUFFIX)
        self.settings = {"optimisation": optimisation.lower(), "provider": provider}

    def _provider_named(self, name: str) -> str:
        available: list[str] = self.runtime.get_available_providers()
        for each in available:
            if name.lower() in (each.lower(), each.removesuffix(_SUFFIX).lower()):
                return each
        raise Unavailable(f"this build has no provider {name!r}, only {', '.join(available)}")

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        file, errors = model.onnx(inputs), self.runtime.capi.onnxruntime_pybind11_state
        try:
            session = self._session(file)
            return list(session.run(None, {f"input_{i}": x for i, x in enumerate(inputs)}))
        except errors.NotImplemented as error:
            raise Unsupported(str(error)) from None
        except (errors.InvalidGraph, errors.InvalidArgument) as error:
            raise Rejected(str(error)) from None
        except (errors.Fail, errors.RuntimeException) as error:
            if _LEFT_TO_THE_CPU in str(error):
                raise Unsupported(f"{self.provider} left a part to the CPU") from None
            raise Crashed(str(error)) from None

    def _session(self, file: bytes) -> Any:
        """The CPU may not stand in for another provider: not on an error, nor to fold constants."""
        more = {} if self.is_on_cpu else {"disabled_optimizers": ["ConstantFolding"]}
        session = self.runtime.InferenceSession(
            file, self.options, providers=[self.provider], enable_fallback=0, **more
        )
        if self.provider not in session.get_providers():
            raise Crashed(f"{self.provider} did not start")
        session.disable_fallback()
        return session
