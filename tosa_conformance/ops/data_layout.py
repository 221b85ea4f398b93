"""Data layout operators. They copy elements and compute nothing."""

import math

import numpy as np

from tosa_conformance.core.blocks import BLOCK_SIZE
from tosa_conformance.core.dtypes import Array, Shape
from tosa_conformance.ops.base.arguments import (
    BOOL,
    BS32,
    FLOAT8S,
    FLOATS,
    INT64,
    INTEGERS,
    Kind,
    Value,
    attribute,
    deduced,
    draft_error_if,
    draft_rows,
    error_if,
    ints,
    mx_rows,
    require,
    result,
    rows,
    scalar,
    shape_value,
    tensor,
    tensor_list,
)
from tosa_conformance.ops.base.block_scaled import TakesBlocks, TakesBlocksOfAnyRank
from tosa_conformance.ops.base.operator import Operator
from tosa_conformance.ops.base.roles import Role

_BLOCK_SCALED = mx_rows("in_out_t", *deduced(BS32))


class DataLayout(Operator):
    types = rows("in_out_t", BOOL, *INTEGERS, *FLOAT8S, *FLOATS) + draft_rows("in_out_t", INT64)
    moves_data = True


class SameRank(DataLayout):
    input1: Value = tensor("in_out_t", "shape1", min_rank=1)
    output: Value = result("in_out_t", min_rank=1)

    @error_if
    def output_rank(self) -> bool:
        """The output's rank differs from the input's."""
        return self.output.rank != self.input1.rank

    def output_size_differs(self) -> bool:
        return any(a != b for a, b in zip(self.output.shape, self.output_shape(), strict=False))


class Concat(TakesBlocks, DataLayout, name="CONCAT", opcode=55):
    input1: list[Value] = tensor_list("in_out_t", min_rank=1)
    axis: int = attribute(Kind.INT, Role.AXIS)
    output: Value = result("in_out_t", min_rank=1)
    types = rows(
        "in_out_t", BOOL, "i8: PRO-INT", "i16: EXT-INT16", "i32: PRO-INT", *FLOAT8S, *FLOATS
    )
    types += draft_rows("in_out_t", INT64) + _BLOCK_SCALED

    @error_if
    def no_input(self) -> bool:
        """The list of inputs is empty."""
        return not self.input1

    @error_if
    def axis_range(self) -> bool:
        """The axis is not one of the first input's."""
        return not 0 <= self.axis < self.input1[0].rank

    @error_if
    def input_rank(self) -> bool:
        """The inputs differ in rank."""
        return len({value.rank for value in self.input1}) > 1

    @error_if
    def input_size(self) -> bool:
        """The inputs differ in size on another axis than the one joined."""
        first = self.input1[0]
        others = [axis for axis in range(first.rank) if axis != self.axis]
        return any(each.shape[axis] != first.shape[axis] for each in self.input1 for axis in others)

    @error_if
    def axis_sum(self) -> bool:
        """The output's size on the axis is not the sum of the inputs' sizes."""
        total = self.output_shape()[self.axis]
        return self.axis >= 0 and self.output.shape[self.axis :][:1] != (total,)

    @require
    def output_fits(self) -> bool:
        """The output has the inputs' size on every other axis."""
        return self.output.shape == self.output_shape()

    def output_shape(self) -> Shape:
        shape = list(self.input1[0].shape)
        shape[self.axis] = sum(value.shape[self.axis] for value in self.input1)
        return tuple(shape)

    def compute(self) -> Array:
        return np.concatenate([value.data for value in self.input1], self.axis)


class Pad(SameRank, name="PAD", opcode=56):
    padding: Value = shape_value(role=Role.AXIS_PADDING)
    pad_const: Value = scalar("in_out_t", Role.FILL)

    @error_if
    def padding_length(self) -> bool:
        """The padding does not have two amounts for each axis."""
        return self.padding.size != 2 * self.input1.rank

    @error_if
    def negative_padding(self) -> bool:
        """An amount of padding is negative."""
        return min(self.padding.ints) < 0

    @error_if
    def output_size(self) -> bool:
        """An output size is not the input's size plus its padding."""
        return self.output_size_differs()

    def output_shape(self) -> Shape:
        amounts = self.padding.ints
        return tuple(
            amounts[2 * axis] + size + amounts[2 * axis + 1]
            for axis, size in enumerate(self.input1.shape)
        )

    def compute(self) -> Array:
        padded = np.full(self.output.shape, self.pad_const.data[0])
        spans = zip(self.padding.ints[::2], self.input1.shape, strict=True)
        padded[tuple(slice(before, before + size) for before, size in spans)] = self.input1.data
        return padded


class Reshape(TakesBlocksOfAnyRank, DataLayout, name="RESHAPE", opcode=57):
    input1: Value = tensor("in_out_t", "shape1")
    shape: Value = shape_value(role=Role.NEW_SHAPE)
    output: Value = result("in_out_t")
    types = DataLayout.types + _BLOCK_SCALED

    @error_if
    def element_count(self) -> bool:
        """The output and the input have different numbers of elements."""
        return self.input1.size != self.output.size

    @error_if
    def shape_operand(self) -> bool:
        """The output's shape is not the one that the shape operand gives."""
        return self.output.shape != self.shape.ints

    def output_shape(self) -> Shape:
        return self.shape.ints

    def compute(self) -> Array:
        return self.input1.data.reshape(self.output.shape)


class Reverse(TakesBlocks, DataLayout, name="REVERSE", opcode=58):
    input1: Value = tensor("in_out_t", min_rank=1)
    axis: int = attribute(Kind.INT, Role.AXIS)
    output: Value = result("in_out_t", min_rank=1)
    types = DataLayout.types + _BLOCK_SCALED

    @error_if
    def axis_range(self) -> bool:
        """The axis is not one of the input's."""
        return not 0 <= self.axis < self.input1.rank

    def compute(self) -> Array:
        return np.flip(self.input1.data, self.axis)


class Slice(TakesBlocks, SameRank, name="SLICE", opcode=59):
    start: Value = shape_value(role=Role.START)
    size: Value = shape_value(role=Role.EXTENT)
    types = DataLayout.types + _BLOCK_SCALED

    @error_if
    def window_length(self) -> bool:
        """The start or the size does not have one element for each axis."""
        return not self.input1.rank == self.start.size == self.size.size

    @error_if
    def negative_start(self) -> bool:
        """A start is negative."""
        return min(self.start.ints) < 0

    @error_if
    def empty_size(self) -> bool:
        """A size is zero or negative."""
        return min(self.size.ints) <= 0

    @error_if
    def past_end(self) -> bool:
        """The window ends outside the input."""
        windows = zip(self.start.ints, self.size.ints, self.input1.shape, strict=False)
        return any(start + size > end for start, size, end in windows)

    @error_if
    def output_size(self) -> bool:
        """An output size is not the one that the size operand gives."""
        return self.output_size_differs()

    @draft_error_if
    def start_inside_block(self) -> bool:
        """The window starts inside a block of a block-scaled input."""
        return self.input1.dtype.is_block_scaled and self.start.ints[-1] % BLOCK_SIZE != 0

    def output_shape(self) -> Shape:
        return self.size.ints

    def compute(self) -> Array:
        window = zip(self.start.ints, self.size.ints, strict=True)
        return self.input1.data[tuple(slice(start, start + size) for start, size in window)]


class Tile(TakesBlocks, SameRank, name="TILE", opcode=60):
    multiples: Value = shape_value(role=Role.MULTIPLES)
    types = DataLayout.types + _BLOCK_SCALED

    @error_if
    def multiples_length(self) -> bool:
        """The multiples do not have one element for each axis."""
        return self.multiples.size != self.input1.rank

    @error_if
    def output_size(self) -> bool:
        """An output size is not the input's size times its multiple."""
        return self.output_size_differs()

    def output_shape(self) -> Shape:
        return tuple(map(math.prod, zip(self.input1.shape, self.multiples.ints, strict=False)))

    def compute(self) -> Array:
        return np.tile(self.input1.data, self.multiples.ints)


class Transpose(TakesBlocks, SameRank, name="TRANSPOSE", opcode=61):
    perms: tuple[int, ...] = ints(None, Role.PERMUTATION)
    types = DataLayout.types + _BLOCK_SCALED

    @error_if
    def perms_length(self) -> bool:
        """The permutation does not have one element for each axis."""
        return len(self.perms) != self.input1.rank

    @error_if
    def element_count(self) -> bool:
        """The output and the input have different numbers of elements."""
        return self.input1.size != self.output.size

    @error_if
    def perms_too_large(self) -> bool:
        """An element of the permutation is the rank or more."""
        return max(self.perms) >= self.input1.rank

    @error_if
    def perms_negative(self) -> bool:
        """An element of the permutation is negative."""
        return min(self.perms) < 0

    @error_if
    def perms_repeat(self) -> bool:
        """The permutation names an axis twice."""
        return len(set(self.perms)) < len(self.perms)

    @error_if
    def output_size(self) -> bool:
        """An output size is not that of the input axis it comes from."""
        return self.output_size_differs()

    @draft_error_if
    def moves_block_axis(self) -> bool:
        """The last axis of a block-scaled input does not stay last."""
        return self.input1.dtype.is_block_scaled and self.perms[-1] != self.input1.rank - 1

    def output_shape(self) -> Shape:
        return tuple(self.input1.shape[axis] for axis in self.perms)

    def compute(self) -> Array:
        return self.input1.data.transpose(self.perms)
