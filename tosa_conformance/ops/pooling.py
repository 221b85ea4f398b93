"""Pooling operators."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self, TypeAlias

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.rounding import nearest_integers
from tosa_conformance.ops.base.arguments import (
    FLOAT8S,
    FLOATS,
    NAN_MODE,
    Value,
    error_if,
    ints,
    one_of,
    require,
    result,
    result_zero_point,
    rows,
    shape_value,
    tensor,
    type_attribute,
    zero_point,
)
from tosa_conformance.ops.base.elementwise import apply_max, either_zero
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import Windowed, point_outside_at_border

_CHUNK = 1 << 20  # elements gathered at a time
Read: TypeAlias = Callable[[Value], Array]  # gives what is to be pooled of a part of the input


class Pooling(Windowed):
    input: Value = tensor("in_out_t", "N,IH,IW,C")
    output: Value = result("in_out_t", "N,OH,OW,C")
    dilation = (1, 1)

    @error_if
    def kernel_range(self) -> bool:
        """A kernel size is less than 1."""
        return min(self.kernel) < 1

    @error_if
    def padding_too_large(self) -> bool:
        """An amount of padding is the kernel's size or more."""
        return any(amount >= self.kernel[side // 2] for side, amount in enumerate(self.pad))

    def output_shape(self) -> Shape:
        return (self.input.shape[0], *self.positions(), self.input.shape[3])

    def sources(self, index: Shape) -> Sequence[Array]:
        batch, *position, channel = index
        starts = [position[axis] * self.stride[axis] - self.pad[2 * axis] for axis in (0, 1)]
        rows, columns = (
            slice(max(start, 0), start + size)
            for start, size in zip(starts, self.kernel, strict=True)
        )
        return [self.input.data[batch, rows, columns, channel].ravel()]

    @property
    def separable_axes(self) -> Sequence[int]:
        return range(4)

    def pool(self, function: np.ufunc, read: Read, neutral: Any) -> Array:
        """Reduce every window: its height, for a few columns at a time, and then its width."""
        rows, columns = point_outside_at_border(self.taps(), self.input.data)
        width = self.input.shape[2]
        step = max(1, _CHUNK * width // self.input.size)
        strips = (self.input.cut(2, at, min(at + step, width)) for at in range(0, width, step))
        pooled = [_reduced(function, read(strip), 1, rows, neutral) for strip in strips]
        return _reduced(function, np.concatenate(pooled, 2), 2, columns, neutral)


def _reduced(function: np.ufunc, values: Array, axis: int, taps: Array, neutral: Any) -> Array:
    border = np.full((*values.shape[:axis], 1, *values.shape[axis + 1 :]), neutral, values.dtype)
    bordered = np.concatenate([values, border], axis)
    step = max(1, _CHUNK * bordered.shape[axis] // (bordered.size * taps.shape[1]))
    parts = [
        function.reduce(bordered.take(taps[start : start + step].T, axis), axis)
        for start in range(0, len(taps), step)
    ]
    return np.concatenate(parts, axis)


class FixedWindow(Pooling):
    kernel: tuple[int, ...] = ints(2, Role.KERNEL)
    stride: tuple[int, ...] = ints(2, Role.STRIDE)
    pad: tuple[int, ...] = ints(4, Role.PADDING)


class AdaptiveWindow(Pooling):
    """The window is given by shape_t inputs, which the methods read as the attributes' tuples."""

    kernel: tuple[int, ...] = shape_value("2", Role.KERNEL)
    stride: tuple[int, ...] = shape_value("2", Role.STRIDE)
    pad: tuple[int, ...] = shape_value("4", Role.PADDING)

    def bind_inputs(self, inputs: Sequence[Value]) -> Self:
        super().bind_inputs(inputs)
        for name, value in zip(("kernel", "stride", "pad"), inputs[-3:], strict=False):
            if value.dtype is DType.SHAPE:
                setattr(self, name, self.attribute_values.get(name) or value.ints)
        return self


class Largest(Pooling):
    nan_mode: str = one_of(NAN_MODE)
    types = rows("in_out_t", "i8: PRO-INT", "i16: EXT-INT16", *FLOAT8S, *FLOATS)

    def compute(self) -> Any:
        dtype = self.input.dtype
        if not dtype.is_float:
            return self.pool(np.maximum, lambda part: part.data, dtype.minimum)
        neutral = np.nan if self.nan_mode == "IGNORE" else -np.inf
        return either_zero(self.pool(apply_max(self.nan_mode), lambda part: part.values, neutral))

    def accuracy(self) -> Tolerance:
        return accuracy.EXACT_WITH_EITHER_ZERO


class Average(Pooling):
    input_zp: Value = zero_point("in_out_t")
    output_zp: Value = result_zero_point("in_out_t")
    acc_type: DType = type_attribute("acc_t")
    types = rows(
        "in_out_t acc_t",
        "i8 i32: PRO-INT",
        "i16 i32: EXT-INT16",
        "f8e4m3 f16: EXT-FP8E4M3",
        "f8e5m2 f16: EXT-FP8E5M2",
        "f16 f16: PRO-FP",
        "f16 f32: PRO-FP",
        "bf16 f32: EXT-BF16",
        "f32 f32: PRO-FP",
    )
    sums_products = rounds_integers = True

    @error_if
    def input_zero_point(self) -> Any:
        """The input's zero point is not 0, and the type is not int8."""
        return self.input.dtype is not DType.I8 and self.input_zp.scalar != 0

    @error_if
    def output_zero_point(self) -> Any:
        """The output's zero point is not 0, and the type is not int8."""
        return self.input.dtype is not DType.I8 and self.output_zp.scalar != 0

    @require
    def no_overflow(self) -> Any:
        """An integer sum fits the accumulator, in whatever order it is added up."""
        if self.acc_type.is_float or math.prod(self.kernel) << self.input.dtype.bits < 1 << 31:
            return True
        highest = self.total(lambda part: np.maximum(self.centred(part), 0))
        lowest = self.total(lambda part: np.minimum(self.centred(part), 0))
        return self.acc_type.holds(np.stack([highest, lowest]))

    def centred(self, part: Value) -> Array:
        return np.asarray(part.values - self.input_zp.scalar)

    def total(self, read: Read) -> Array:
        return self.pool(np.add, read, 0)

    def count(self) -> Array:
        """How many elements of each window are not padding."""
        height, width = (
            ((index >= 0) & (index < size)).sum(axis=1)
            for index, size in zip(self.taps(), self.input.shape[1:3], strict=True)
        )
        return np.outer(height, width)[:, :, None]

    def compute(self) -> Any:
        dtype = self.input.dtype
        total = self.total(self.centred)
        if dtype.is_float:
            return total / self.count()
        average = self.divide(total, self.count()) + self.output_zp.scalar
        return np.clip(average, dtype.minimum, dtype.maximum)

    def divide(self, total: Array, count: Array) -> Any:
        """apply_scale_32() by reciprocal_scale(count)."""
        k = np.frexp(count - 1)[1].astype(np.int64)
        multiplier, shift = (((1 << 30) + 1) << k) // count, 30 + k
        return (total * multiplier + (1 << (shift - 1))) >> shift

    def tolerances(self) -> Sequence[Tolerance]:
        dtype, rounding = self.input.dtype, self.context.rounding
        if dtype.is_float or not rounding:
            return super().tolerances()
        nearest = nearest_integers(self.total(self.centred) / self.count(), self.output_zp.scalar)
        low, high = np.clip([nearest.low, nearest.high], dtype.minimum, dtype.maximum)
        return [accuracy.rounded_between(self.reference, low, high, rounding)]

    def accuracy(self) -> Tolerance:
        total = self.total(lambda part: accuracy.magnitude(part.dtype, part.values))
        # The pseudocode adds before it divides, so the sum may overflow where the mean would not.
        total[total >= self.acc_type.maximum] = np.inf
        return self.dot_product_rule(total / self.count(), math.prod(self.kernel), self.acc_type)


class MaxPool2d(Largest, FixedWindow, name="MAX_POOL2D", opcode=8):
    pass


class AvgPool2d(Average, FixedWindow, name="AVG_POOL2D", opcode=2):
    pass


class MaxPool2dAdaptive(AdaptiveWindow, Largest, name="MAX_POOL2D_ADAPTIVE", opcode=95):
    types = tuple(replace(row, since="1.1") for row in Largest.types)


class AvgPool2dAdaptive(AdaptiveWindow, Average, name="AVG_POOL2D_ADAPTIVE", opcode=96):
    types = tuple(replace(row, since="1.1") for row in Average.types)
