"""TensorFlow Lite for Microcontrollers, on the kernels that its Python package was built with."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend
from tosa_conformance.verifier.backends.installed import import_runtime, package_version
from tosa_conformance.verifier.backends.refusals import refusal

_ARENA_BYTES = 1 << 29  # only what is used takes memory
# It has a part of TFLite's operators and types, and fixed room.
_LACKING = re.compile(
    r"Didn't find op|type [!=]= |<= kMax\w+ was not true|should not exceed"
    r"|Arena size is too small|Failed to resize"
)
_STDERR = 2


class TfliteMicro(Backend):
    name = "tflite-micro"
    partial = True
    rounding = "double"

    def __init__(self) -> None:
        module = "tflite_micro.python.tflite_micro.runtime"
        self.runtime = import_runtime(module, extra="tflite-micro")
        self.version = package_version("tflite-micro")

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        file = model.tflite(inputs)
        with _captured_log() as log:
            try:
                interpreter = self.runtime.Interpreter.from_bytes(file, arena_size=_ARENA_BYTES)
                for index, array in enumerate(inputs):
                    interpreter.set_input(array, index)
                interpreter.invoke()
                return list(map(interpreter.get_output, range(len(model.signature.outputs))))
            except (RuntimeError, ValueError) as error:
                log.seek(0)
                message = f"{log.read().decode(errors='replace')}{error}"
        raise Unsupported(message) if _LACKING.search(message) else refusal(message)


@contextmanager
def _captured_log() -> Iterator[IO[bytes]]:
    """Its exceptions say only which step failed. The reason goes to stderr."""
    usual = os.dup(_STDERR)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), _STDERR)
        try:
            yield log
        finally:
            os.dup2(usual, _STDERR)
            os.close(usual)
