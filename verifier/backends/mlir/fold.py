"""MLIR's constant folders. A graph has a result only if no operator is left of it."""

import re
from collections.abc import Sequence

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.formats.mlir import ELEMENT_TYPES
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Session, Unsupported
from tosa_conformance.verifier.backends.installed import find_program
from tosa_conformance.verifier.backends.mlir.opt import OptBackend

_HOW_TO_GET = (
    "Install mlir=21.1.8 from conda-forge, and put its mlir-opt on PATH "
    "or give --backend-option path=MLIR_OPT."
)
_DTYPES = {text: dtype for dtype, text in ELEMENT_TYPES.items()}
_OPERATION = re.compile(r'"([\w.]+)"\(')
_CONSTANT = re.compile(
    r'(%\d+) = "tosa\.const"\(\) <\{values = dense<(.*?)> : tensor<((?:\d+x)*)(\w+)>'
)
_RETURN = re.compile(r'"func\.return"\((.*?)\)')
_NOT_COMPUTING = {"builtin.module", "func.func", "func.return", "tosa.const", "tosa.const_shape"}


class MlirFold(OptBackend):
    name = "mlir-fold"
    partial = True

    def __init__(
        self, path: str | None = None, passes: str = "canonicalize,tosa-layerwise-constant-fold"
    ) -> None:
        super().__init__(find_program("mlir-opt", path, _HOW_TO_GET))
        self.passes = passes.split(",")
        self.settings = {"passes": passes}

    def flags(self, version: str) -> Sequence[str]:
        no_hex = "--mlir-print-elementsattrs-with-hex-if-larger=-1"
        return [*(f"--{name}" for name in self.passes), "--mlir-print-op-generic", no_hex]

    def load(self, model: Model) -> Session:
        text = self.transformed(model)
        if left := set(_OPERATION.findall(text)) - _NOT_COMPUTING:
            raise Unsupported(f"not folded: {', '.join(sorted(left))}")
        constants = {name: _array(*parts) for name, *parts in _CONSTANT.findall(text)}
        returned = re.findall(r"%\w+", _RETURN.findall(text)[0])

        def session(inputs: Sequence[Array]) -> list[Array]:
            # An identity such as x + 0 folds to an argument.
            values = constants | {f"%arg{index}": each for index, each in enumerate(inputs)}
            return [values[name] for name in returned]

        return session


def _array(body: str, sizes: str, element: str) -> Array:
    dtype, shape = _DTYPES[element], [int(size) for size in sizes.split("x")[:-1]]
    words = re.findall(r"[^][, ]+", body)
    values = dtype.narrow([_number(word, dtype) for word in words])
    return values.reshape(shape) if len(words) != 1 else np.full(shape, values[0], dtype.storage)


def _number(word: str, dtype: DType) -> float:
    if dtype is DType.BOOL:
        return word == "true"
    if word.startswith("0x"):  # a float that has no exact decimal form, as its bits
        bits = int(word, 16).to_bytes(dtype.storage.itemsize, "little")
        return float(np.frombuffer(bits, dtype.storage)[0])
    return float(word) if dtype.is_float else int(word)
