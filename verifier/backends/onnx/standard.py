"""Any module with ONNX's standard backend interface, `onnx.backend.base.Backend`."""

import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import SkipTest

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, Unsupported
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Unavailable
from tosa_conformance.verifier.backends.installed import import_runtime

# The interface has no error for "not implemented", so each backend has its own.
_NOT_IMPLEMENTED = ("NotImplemented", "NotImplementedError", "OpNotImplemented")


class StandardOnnx(Backend):
    partial = True
    rounding = "double"

    def __init__(self, module: str = "", device: str = "CPU") -> None:
        self.onnx = import_runtime("onnx", extra="onnx")
        if not module:
            raise Unavailable("it needs --backend-option module=NAME")
        sys.path.insert(0, str(Path.cwd()))
        try:
            self.module: Any = import_module(module)
        except ImportError as error:
            raise Unavailable(str(error)) from None
        if not hasattr(self.module, "prepare"):
            raise InputError(f"{module} has no `prepare`, so it is no ONNX backend")
        self.name, self.device = module, device.upper()
        if not getattr(self.module, "supports_device", bool)(self.device):
            raise Unavailable(f"{module} does not support the device {self.device}")
        self.version = getattr(sys.modules[module.partition(".")[0]], "__version__", "")

    def run(self, model: Model, inputs: Sequence[Array]) -> Any:
        proto = self.onnx.load_from_string(model.onnx(inputs))
        try:
            if hasattr(self.module, "is_compatible") and not self.module.is_compatible(proto):
                raise Unsupported(f"{self.name} says that it is not compatible with the model")
            return list(self.module.prepare(proto, self.device).run(list(inputs)))
        except Exception as error:
            names = (kind.__name__ for kind in type(error).__mro__)
            if isinstance(error, SkipTest) or any(name in _NOT_IMPLEMENTED for name in names):
                raise Unsupported(str(error)) from None
            raise
