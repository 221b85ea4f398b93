"""The operands of a TOSA operator, as the tensors of a TFLite or Circle model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.graph import Node, Tensor
from tosa_conformance.formats.tflite.file import File, FileOperator, FileTensor
from tosa_conformance.formats.tflite.scales import Scales
from tosa_conformance.formats.translation import Format, Original, Use, need
from tosa_conformance.oracle.quantised.group import NARROW


@dataclass(frozen=True)
class Dialect:
    format: Format
    identifier: bytes
    version: int
    dtypes: Collection[DType]
    is_strict: bool  # it keeps to static shapes, and to the ranks that TFLite's converter allows


class Lowering:
    def __init__(self, original: Original, dialect: Dialect, *, uses_relu6: bool) -> None:
        self.original, self.dialect = original, dialect
        self.uses_relu6 = uses_relu6  # for integers, where it decides the scale
        self.file = File()
        self.scales = Scales(self.file.tensors)
        self.indices: dict[str, int] = {}
        self.writers: dict[str, FileOperator] = {}  # of the TOSA graph's tensors

    def index(self, name: str) -> int:
        if name not in self.indices:
            declared, data = self.original.block.tensors[name], self.original.constants.get(name)
            if declared.dtype is DType.SHAPE and data is not None:
                self.indices[name] = self.ints(data)
            else:
                self.indices[name] = self.tensor(declared.dtype, declared.shape, data)
        return self.indices[name]

    def tensor(self, dtype: DType, shape: Shape, data: Array | None = None) -> int:
        need(dtype in self.dialect.dtypes, f"tensors of {dtype}")
        self.file.tensors.append(FileTensor(Tensor(dtype, tuple(shape)), data))
        return len(self.file.tensors) - 1

    def constant(self, dtype: DType, values: Any) -> int:
        data = np.array(values, dtype.storage, order="C")
        return self.tensor(dtype, data.shape, data)

    def ints(self, values: Any) -> int:
        data = np.asarray(values, np.int64)
        need(DType.I32.holds(data).all(), "a size of more than 32 bits")
        return self.constant(DType.I32, data)

    def declared(self, index: int) -> Tensor:
        return self.file.tensors[index].declared

    def operator(self, name: str, inputs: Sequence[int], output: int, **options: Any) -> int:
        self.file.operators.append(FileOperator(name, list(inputs), output, options))
        return output

    def move(self, name: str, inputs: Sequence[int], output: int, **options: Any) -> int:
        """An operator whose quantised result has the scale and zero point of its inputs."""
        if (dtype := self.declared(output).dtype) in NARROW:
            self.scales.share(output, *(x for x in inputs if self.declared(x).dtype is dtype))
        return self.operator(name, inputs, output, **options)

    def reshaped(self, source: int, shape: Shape) -> int:
        output = self.tensor(self.declared(source).dtype, shape)
        return self.move("RESHAPE", [source, self.ints(shape)], output)

    def padded(self, source: int, padding: Any, value: Any) -> int:
        """`padding` has a row for each axis."""
        dtype, shape = self.declared(source).dtype, self.declared(source).shape
        inputs = [source, self.ints(padding), self.constant(dtype, [value])]
        return self.move("PADV2", inputs, self.tensor(dtype, (shape + np.sum(padding, 1)).tolist()))


class LiteUse(Use):
    """`name` is that of the TFLite operator. Methods that return an int give a tensor's index."""

    def __init__(self, lowering: Lowering, node: Node) -> None:
        super().__init__(lowering.original, node)
        self.lowering, self.scales, self.name = lowering, lowering.scales, ""
        self.ints = lowering.ints

    def tensor(self, position: int = 0) -> int:
        name = self.operand(position)
        need(self.types[position].dtype is not DType.SHAPE, "a shape_t in place of a tensor")
        return self.lowering.index(name)

    def sizes(self, position: int) -> int:
        """A shape_t operand, in which TFLite would read -1 as "all that is left"."""
        name = self.operand(position)
        need(self.types[position].dtype is DType.SHAPE, "a tensor in place of a shape_t")
        need(-1 not in self.original.constants.get(name, ()), "a size of -1")
        return self.lowering.index(name)

    def axis(self) -> int:
        """TFLite would count a negative one from the end."""
        need(self.attribute("axis") >= 0, "a negative axis")
        return int(self.attribute("axis"))

    def target(self) -> int:
        is_shape = self.result.dtype is DType.SHAPE
        need(is_shape == (self.op == "DIM"), "this type of result")
        return self.lowering.index(self.output)

    def emit(self, inputs: Sequence[int], **options: Any) -> None:
        self.lowering.move(self.name, inputs, self.target(), **options)
        self.lowering.writers[self.output] = self.lowering.file.operators[-1]

    def emit_quantised(self, inputs: Sequence[int], **options: Any) -> None:
        """The caller says how the scales are related."""
        self.lowering.operator(self.name, inputs, self.target(), **options)
        self.lowering.writers[self.output] = self.lowering.file.operators[-1]
