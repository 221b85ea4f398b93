"""Shape operators. Their results are known at compile time."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.requirements import LEVEL_NONE
from tosa_conformance.ops.base.arguments import (
    MX_TYPES,
    Kind,
    Value,
    attribute,
    deduced,
    draft_rows,
    error_if,
    require,
    result,
    rows,
    scalar,
    shape_list,
    shape_value,
    tensor,
)
from tosa_conformance.ops.base.block_scaled import TakesBlocks
from tosa_conformance.ops.base.elementwise import difference_fits, sum_fits
from tosa_conformance.ops.base.operator import Operator
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.data_nodes import Constant


class ConstShape(Constant, name="CONST_SHAPE", opcode=75):
    output: Value = result("shape", None)
    types = rows("", ": PRO-INT | PRO-FP")


class Dim(TakesBlocks, name="DIM", opcode=79):
    # The draft marks input1 as a compile-time constant. Only its shape is read, and that is
    # always known, so a run-time input is taken as legal too; see docs/readings.md.
    input1: Value = tensor("in_t", role=Role.MEASURED, min_rank=1)
    axis: int = attribute(Kind.INT, Role.AXIS)
    output: Value = result("shape", "1")
    types = draft_rows(
        "in_t",
        "bool: PRO-INT + EXT-SHAPE | PRO-FP + EXT-SHAPE",
        "i8: PRO-INT + EXT-SHAPE",
        "i16: PRO-INT + EXT-SHAPE",
        "i32: PRO-INT + EXT-SHAPE",
        "i64: EXT-INT64 + EXT-SHAPE",
        "f8e4m3: EXT-FP8E4M3 + EXT-SHAPE",
        "f8e5m2: EXT-FP8E5M2 + EXT-SHAPE",
        "f16: PRO-FP + EXT-SHAPE",
        "bf16: EXT-BF16 + EXT-SHAPE",
        "f32: PRO-FP + EXT-SHAPE",
        *deduced(MX_TYPES, profile="PRO-FP + EXT-SHAPE"),
    )

    @error_if
    def axis_range(self) -> bool:
        """The axis is not one of the input's."""
        return not 0 <= self.axis < self.input1.rank

    def output_shape(self) -> Shape:
        return (1,)

    def compute(self) -> Array:
        return np.array([self.input1.shape[self.axis]])


_ROWS = draft_rows("", ": EXT-SHAPE")


class ShapeResult(Operator):
    output: Value = result("shape", None)
    types = _ROWS

    @require
    def output_fits(self) -> bool:
        """The output has as many elements as are written to it."""
        return self.output.shape == self.output_shape()


class TwoShapes(Operator):
    input1: Value = shape_value()
    input2: Value = shape_value()
    types = _ROWS

    @error_if
    def input_length(self) -> bool:
        """The inputs differ in length."""
        return self.input1.size != self.input2.size

    @property
    def a(self) -> Array:
        return self.input1.data

    @property
    def b(self) -> Array:
        return self.input2.data


class AssertEqualShape(TwoShapes, name="ASSERT_EQUAL_SHAPE", opcode=93):
    allow_broadcast: bool = attribute(Kind.BOOL)

    @error_if
    def not_equal(self) -> bool:
        """Two elements differ, and broadcasting is not allowed."""
        return not self.allow_broadcast and any(
            a != b for a, b in zip(self.a, self.b, strict=False)
        )

    @error_if
    def not_broadcastable(self) -> bool:
        """Two elements differ, and neither is 1."""
        pairs = zip(self.a, self.b, strict=False)
        return self.allow_broadcast and any(a != b and 1 not in (a, b) for a, b in pairs)

    def compute(self) -> tuple[()]:
        return ()


class AddShape(TwoShapes, ShapeResult, name="ADD_SHAPE", opcode=81):
    @require
    def no_overflow(self) -> Any:
        """The sums fit tensor_size_t."""
        return sum_fits(DType.SHAPE, self.a, self.b)

    def compute(self) -> Any:
        return self.a + self.b


class SubShape(TwoShapes, ShapeResult, name="SUB_SHAPE", opcode=82):
    @require
    def no_overflow(self) -> Any:
        """The differences fit tensor_size_t."""
        return difference_fits(DType.SHAPE, self.a, self.b)

    def compute(self) -> Any:
        return self.a - self.b


class MulShape(TwoShapes, ShapeResult, name="MUL_SHAPE", opcode=83):
    @require
    def no_overflow(self) -> Any:
        """The products fit tensor_size_t. Others would wrap at a width that the level decides."""
        return DType.SHAPE.holds(self.a.astype(object) * self.b.astype(object))

    def compute(self) -> Any:
        return self.a * self.b


class MaxShape(TwoShapes, ShapeResult, name="MAX_SHAPE", opcode=88):
    def compute(self) -> Any:
        return np.maximum(self.a, self.b)


class MinShape(TwoShapes, ShapeResult, name="MIN_SHAPE", opcode=89):
    def compute(self) -> Any:
        return np.minimum(self.a, self.b)


class Division(TwoShapes, ShapeResult):
    @require
    def dividend_range(self) -> Any:
        """No dividend is negative."""
        return self.a >= 0

    @require
    def divisor_range(self) -> Any:
        """Every divisor is positive."""
        return self.b >= 1


class ModShape(Division, name="MOD_SHAPE", opcode=90):
    def compute(self) -> Any:
        return self.a % self.b


class DivCeilShape(Division, name="DIV_CEIL_SHAPE", opcode=91):
    def compute(self) -> Any:
        return -(-self.a // self.b)


class DivFloorShape(Division, name="DIV_FLOOR_SHAPE", opcode=92):
    def compute(self) -> Any:
        return self.a // self.b


class OneShape(ShapeResult):
    input: Value = shape_value()


class Exp2Shape(OneShape, name="EXP2_SHAPE", opcode=85):
    @require
    def exponent_range(self) -> Any:
        """Every exponent is at least 0, and less than MAX_LOG2_SIZE."""
        return (self.input.data >= 0) & (self.input.data < LEVEL_NONE.max_log2_size)

    def compute(self) -> Any:
        return 1 << self.input.data


class Logarithm(OneShape):
    @require
    def positive(self) -> Any:
        """Every element is positive."""
        return self.input.data >= 1

    def powers_of_two(self, side: Any) -> Any:
        """How many lie below each element ("left"), or up to it ("right")."""
        return np.searchsorted(1 << np.arange(63), self.input.data, side)


class Log2CeilShape(Logarithm, name="LOG2_CEIL_SHAPE", opcode=86):
    def compute(self) -> Any:
        return self.powers_of_two("left")


class Log2FloorShape(Logarithm, name="LOG2_FLOOR_SHAPE", opcode=87):
    def compute(self) -> Any:
        return self.powers_of_two("right") - 1


class SliceShape(OneShape, name="SLICE_SHAPE", opcode=84):
    start: Value = scalar("i32", liftable=False)
    size: Value = scalar("i32", liftable=False)

    @error_if
    def empty_size(self) -> Any:
        """The size is zero or negative."""
        return self.size.scalar <= 0

    @error_if
    def negative_start(self) -> Any:
        """The start is negative."""
        return self.start.scalar < 0

    @error_if
    def past_end(self) -> Any:
        """The window ends outside the input."""
        return self.start.scalar + self.size.scalar > self.input.size

    def output_shape(self) -> Shape:
        return (self.size.scalar,)

    def compute(self) -> Array:
        return self.input.data[self.start.scalar :][: self.size.scalar]


class ConcatShape(ShapeResult, name="CONCAT_SHAPE", opcode=80):
    input: list[Value] = shape_list()

    @error_if
    def no_input(self) -> bool:
        """The list of inputs is empty."""
        return not self.input

    @error_if
    def output_length(self) -> bool:
        """The output's length is not the sum of the inputs' lengths."""
        return self.output.shape != self.output_shape()

    @error_if
    def empty_input(self) -> bool:
        """An input has no elements."""
        return any(value.size == 0 for value in self.input)

    def output_shape(self) -> Shape:
        return (sum(value.size for value in self.input),)

    def compute(self) -> Array:
        return np.concatenate([value.data for value in self.input])
