"""One subgraph under construction, and its flatbuffer. Tensors are known by their index."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Tensor
from tosa_conformance.formats.flatbuffer.buffer import Buffer, Byte, Offset
from tosa_conformance.formats.tflite.schema import (
    ABSENT,
    MAX_DEPRECATED_CODE,
    OPERATOR_CODES,
    OPTIONS,
    TENSOR_TYPES,
)

_DATA_ALIGNMENT = 16


@dataclass
class FileTensor:
    declared: Tensor
    data: Array | None = None
    name: str = ""
    scale: Array | None = None  # of a quantised one, with an axis if each channel has its own
    zero_point: int = 0
    channel_axis: int | None = None  # if its channels may have scales of their own


@dataclass
class FileOperator:
    name: str
    inputs: list[int]
    output: int
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def fields(self) -> list[str]:
        return OPTIONS[self.name][1].split() if self.name in OPTIONS else []


@dataclass
class File:
    tensors: list[FileTensor] = field(default_factory=list)
    operators: list[FileOperator] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)

    def drop_unused(self) -> None:
        """Weights that were folded leave their operators and constants behind."""
        kept, read = [], {*self.outputs}
        for operator in reversed(self.operators):
            if operator.output in read:
                kept.append(operator)
                read.update(operator.inputs)
        used = sorted(read.union(self.inputs) - {ABSENT})
        self.operators, self.tensors = kept[::-1], [self.tensors[index] for index in used]
        places = {index: at for at, index in enumerate(used)} | {ABSENT: ABSENT}
        for indices in self.inputs, self.outputs, *(each.inputs for each in kept):
            indices[:] = map(places.__getitem__, indices)
        for operator in kept:
            operator.output = places[operator.output]

    def serialised(self, identifier: bytes, version: int) -> bytes:
        out = Buffer()
        buffers, tensors = [out.table({})], []  # the first buffer stands for "no data"
        for index, tensor in enumerate(self.tensors):
            if tensor.data is not None:
                data = tensor.data.tobytes()
                buffers.append(out.table({0: out.array(data, len(data), _DATA_ALIGNMENT)}))
            number = 0 if tensor.data is None else len(buffers) - 1
            tensors.append(_tensor(out, tensor, tensor.name or f"t{index}", number))
        names = list(dict.fromkeys(each.name for each in self.operators))
        operators = [_operator(out, each, names.index(each.name)) for each in self.operators]
        lists = out.vector(tensors), _ints(out, self.inputs), _ints(out, self.outputs)
        main = out.table(dict(enumerate([*lists, out.vector(operators), out.string("main")])))
        codes = [
            out.table({0: Byte(min(code, MAX_DEPRECATED_CODE)), 3: code})
            for code in map(OPERATOR_CODES.__getitem__, names)
        ]
        model = {0: version, 1: out.vector(codes), 2: out.vector([main]), 4: out.vector(buffers)}
        return out.finished(out.table(model), identifier)


def _numbers(out: Buffer, values: Any, storage: str) -> Offset:
    data = np.asarray(values, storage)
    return out.array(data.tobytes(), data.size, data.itemsize)


def _ints(out: Buffer, values: Sequence[int]) -> Offset:
    return _numbers(out, values, "<i4")


def _tensor(out: Buffer, tensor: FileTensor, name: str, buffer: int) -> Offset:
    shape, kind = _ints(out, tensor.declared.shape), Byte(TENSOR_TYPES[tensor.declared.dtype])
    fields: dict[int, int] = {0: shape, 1: kind, 2: buffer, 3: out.string(name), 8: Byte(True)}
    if (scale := tensor.scale) is not None:
        zero_points = _numbers(out, np.full(scale.size, tensor.zero_point), "<i8")
        axis = (tensor.channel_axis or 0) if scale.ndim else 0
        fields[4] = out.table({2: _numbers(out, scale, "<f4"), 3: zero_points, 6: axis})
    return out.table(fields)


def _operator(out: Buffer, operator: FileOperator, code_index: int) -> Offset:
    fields = {0: code_index, 1: _ints(out, operator.inputs), 2: _ints(out, [operator.output])}
    if operator.name in OPTIONS:
        slots = {operator.fields.index(key): _stored(x) for key, x in operator.options.items()}
        fields |= {3: Byte(OPTIONS[operator.name][0]), 4: out.table(slots)}
    return out.table(fields)


def _stored(value: Any) -> int:
    if isinstance(value, float):
        return int(struct.unpack("<i", struct.pack("<f", value))[0])
    return Byte(value) if isinstance(value, bool | IntEnum | Byte) else int(value)
