"""OpenVINO, through its reader for ONNX."""

import sys
from collections.abc import Sequence
from io import BytesIO

from tosa_conformance.core.dtypes import Array
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Unavailable
from tosa_conformance.verifier.backends.installed import import_runtime, package_version
from tosa_conformance.verifier.backends.refusals import refusal


class OpenVino(Backend):
    name = "openvino"
    partial = True

    def __init__(self, device: str = "CPU") -> None:
        # Importing OpenVINO sends usage data, unless this package of its own is missing.
        sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
        self.core = import_runtime("openvino", extra="openvino").Core()
        import_runtime("onnx", extra="openvino")
        self.device = device.upper()
        # AUTO and HETERO are not listed, and would let one device stand in for another.
        if self.device not in (devices := self.core.available_devices):
            raise Unavailable(f"there is no device {device!r}, only {', '.join(devices)}")
        self.config = {"EXECUTION_MODE_HINT": "ACCURACY"}  # or f32 may be computed in 16 bits
        if self.device == "CPU":  # the verifier has a process for each core
            self.config |= {"INFERENCE_NUM_THREADS": "1", "ENABLE_CPU_PINNING": "NO"}
        self.rounding = "double"
        self.version, self.settings = package_version("openvino"), {"device": self.device}

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        file = BytesIO(model.onnx(inputs))
        try:
            compiled = self.core.compile_model(self.core.read_model(file), self.device, self.config)
        except RuntimeError as error:
            raise refusal(str(error)) from None
        results = compiled(list(inputs))
        return [results[index] for index in range(len(compiled.outputs))]
