"""Writing a Circle model, the flatbuffer that Samsung ONE's runtime loads."""

import importlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import flatbuffers
import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Tensor
from tosa_conformance.verifier.backend import Unsupported

_TENSOR_TYPES = {
    DType.BOOL: "BOOL",
    DType.I8: "INT8",
    DType.I32: "INT32",
    DType.I64: "INT64",
    DType.F32: "FLOAT32",
    DType.SHAPE: "INT32",
}
_MAX_DEPRECATED_CODE = 127


@cache
def _schema(name: str, suffix: str = "") -> Any:
    return getattr(importlib.import_module(f"circle_schema.v0_10.circle.{name}"), name + suffix)


def table(name: str, /, **fields: Any) -> Any:
    """An object for a table of the schema."""
    made = _schema(name, "T")()
    vars(made).update(fields)
    return made


def enum(name: str, member: str) -> int:
    return int(getattr(_schema(name), member))


def tensor_type(dtype: DType) -> int:
    if dtype not in _TENSOR_TYPES:
        raise Unsupported(f"onert takes no {dtype} tensors")
    return enum("TensorType", _TENSOR_TYPES[dtype])


class CircleModel:
    """One subgraph under construction. Tensors are known by their index."""

    def __init__(self) -> None:
        self.tensors: list[Any] = []
        self.operators: list[Any] = []
        self.codes: list[int] = []
        self.buffers = [table("Buffer")]  # the first stands for "no data"

    def tensor(self, declared: Tensor, data: Array | None = None) -> int:
        made = table("Tensor", name=f"t{len(self.tensors)}", shape=list(declared.shape))
        made.type = tensor_type(declared.dtype)
        if declared.dtype is DType.I8:  # Circle's int8 is always quantized
            made.quantization = table("QuantizationParameters", scale=[1.0], zeroPoint=[0])
        if data is not None:
            made.buffer = len(self.buffers)
            self.buffers.append(table("Buffer", data=np.frombuffer(data.tobytes(), np.uint8)))
        self.tensors.append(made)
        return len(self.tensors) - 1

    def ints(self, values: Any) -> int:
        data = np.asarray(values, np.int64)
        if not DType.I32.holds(data).all():
            raise Unsupported("Circle's sizes have 32 bits")
        return self.tensor(Tensor(DType.I32, data.shape), data.astype(np.int32))

    def operator(self, name: str, inputs: Sequence[int], output: int, options: Any = None) -> int:
        code = enum("BuiltinOperator", name)
        if code not in self.codes:
            self.codes.append(code)
        made = table("Operator", inputs=list(inputs), outputs=[output], builtinOptions=options)
        made.opcodeIndex = self.codes.index(code)
        if options:
            kind = type(options).__name__.removesuffix("T")
            made.builtinOptionsType = enum("BuiltinOptions", kind)
        self.operators.append(made)
        return output

    def serialize(self, inputs: list[int], outputs: list[int]) -> bytes:
        codes = [
            table("OperatorCode", builtinCode=c, deprecatedBuiltinCode=min(c, _MAX_DEPRECATED_CODE))
            for c in self.codes
        ]
        main = table(
            "SubGraph",
            tensors=self.tensors,
            operators=self.operators,
            inputs=inputs,
            outputs=outputs,
        )
        model = table("Model", operatorCodes=codes, subgraphs=[main], buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"CIR0")
        return bytes(builder.Output())
