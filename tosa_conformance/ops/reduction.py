"""Reduction operators, and ARGMAX."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance
from tosa_conformance.core.dtypes import Array, Shape
from tosa_conformance.core.intervals import Interval
from tosa_conformance.ops.base.arguments import (
    BOOL,
    FLOATS,
    INT64,
    INTEGERS,
    NAN_MODE,
    Kind,
    Value,
    attribute,
    deduced,
    draft_rows,
    error_if,
    one_of,
    require,
    result,
    rows,
    tensor,
)
from tosa_conformance.ops.base.elementwise import (
    apply_max,
    apply_min,
    as_compared,
    either_zero,
    has_both_zeros,
    sum_fits,
)
from tosa_conformance.ops.base.operator import Operator
from tosa_conformance.ops.base.roles import Role


class AlongAxis(Operator):
    input: Value = tensor("in_out_t", "shape1", min_rank=1)
    axis: int = attribute(Kind.INT, Role.AXIS)

    @error_if
    def axis_range(self) -> bool:
        """The axis is not one of the input's."""
        return not 0 <= self.axis < self.input.rank

    def sources(self, index: Shape) -> Sequence[Array]:
        keeps_axis = len(index) == self.input.rank
        after = index[self.axis + 1 :] if keeps_axis else index[self.axis :]
        return [self.input.data[(*index[: self.axis], slice(None), *after)]]

    @property
    def separable_axes(self) -> Sequence[int]:
        return range(self.outputs[0].rank)

    def inputs_for(self, axis: int, start: int, stop: int) -> list[Value]:
        is_moved = axis >= self.axis and self.outputs[0].rank < self.input.rank
        return [self.input.cut(axis + is_moved, start, stop)]

    def replace_axis(self, *sizes: int) -> Shape:
        shape = list(self.input.shape)
        del shape[self.axis]
        position = self.axis % self.input.rank
        return (*shape[:position], *sizes, *shape[position:])


class ArgMax(AlongAxis, name="ARGMAX", opcode=1):
    input: Value = tensor("in_t", "shape1", min_rank=1)
    nan_mode: str = one_of(NAN_MODE)
    output: Value = result("out_t")
    types = rows(
        "in_t out_t",
        "i8 i32: PRO-INT",
        "i16 i32: EXT-INT16",
        "f8e4m3 i32: EXT-FP8E4M3",
        "f8e5m2 i32: EXT-FP8E5M2",
        "f16 i32: PRO-FP",
        "bf16 i32: EXT-BF16",
        "f32 i32: PRO-FP",
    ) + draft_rows(
        "in_t out_t",
        *(f"{label} i64: EXT-INT64" for label in ("i8", "i16", "i32", "i64")),
        *deduced(("f8e4m3", "f8e5m2", "f16", "bf16", "f32"), ["i64"]),
    )
    compares = True

    @error_if
    def output_size(self) -> bool:
        """The output's shape is not the input's without the axis."""
        return self.output.shape != self.output_shape()

    @require
    def index_range(self) -> Any:
        """The index fits the output type."""
        return self.output.dtype.holds(self.reference)

    def output_shape(self) -> Shape:
        return self.replace_axis()

    def compares_zeros(self) -> bool:
        return has_both_zeros(self.input)

    def compute(self) -> Any:
        values = as_compared(self.input, self.context.orders_zeros)
        if self.nan_mode == "PROPAGATE":
            return values.argmax(self.axis)  # NumPy, too, takes the first NaN
        return (values == np.fmax.reduce(values, self.axis, keepdims=True)).argmax(self.axis)

    def contenders(self, values: Interval) -> Array:
        """Along the last axis, those that may pass all before them, and match all after them."""
        low, high = (np.moveaxis(end, self.axis, -1) for end in (values.low, values.high))
        can_win = high >= low.max(axis=-1, keepdims=True)
        can_win[..., 1:] &= high[..., 1:] > np.maximum.accumulate(low, axis=-1)[..., :-1]
        return np.asarray(can_win | (np.isnan(low) | (high == np.inf)).any(axis=-1, keepdims=True))

    def reach(self, inputs: Sequence[Interval]) -> Sequence[Interval]:
        can_win = self.contenders(inputs[0])
        last = can_win.shape[-1] - 1 - can_win[..., ::-1].argmax(axis=-1)
        return [Interval(np.asarray(can_win.argmax(axis=-1)), np.asarray(last))]


class Reduction(AlongAxis):
    output: Value = result("in_out_t", min_rank=1)

    @error_if
    def output_axis_size(self) -> bool:
        """The output's size on the axis is not 1."""
        return 0 <= self.axis < self.input.rank and self.output.shape[self.axis :][:1] != (1,)

    @require
    def output_fits(self) -> bool:
        """The output has the input's size on every other axis."""
        return self.output.shape == self.output_shape()

    def output_shape(self) -> Shape:
        return self.replace_axis(1)

    def reduce(self, function: np.ufunc, values: Array | None = None) -> Any:
        values = self.input.values if values is None else values
        return function.reduce(values, self.axis, keepdims=True)


class ReduceAll(Reduction, name="REDUCE_ALL", opcode=49):
    types = rows("in_out_t", BOOL)

    def compute(self) -> Any:
        return self.reduce(np.logical_and)


class ReduceAny(Reduction, name="REDUCE_ANY", opcode=50):
    types = rows("in_out_t", BOOL)

    def compute(self) -> Any:
        return self.reduce(np.logical_or)


class ReduceExtremum(Reduction):
    nan_mode: str = one_of(NAN_MODE)
    types = rows("in_out_t", *INTEGERS, *FLOATS) + draft_rows("in_out_t", INT64)

    def accuracy(self) -> Tolerance:
        return accuracy.EXACT_WITH_EITHER_ZERO


class ReduceMax(ReduceExtremum, name="REDUCE_MAX", opcode=51):
    def compute(self) -> Any:
        return either_zero(self.reduce(apply_max(self.nan_mode)))


class ReduceMin(ReduceExtremum, name="REDUCE_MIN", opcode=52):
    def compute(self) -> Any:
        return either_zero(self.reduce(apply_min(self.nan_mode)))


class ReduceProduct(Reduction, name="REDUCE_PRODUCT", opcode=53):
    types = rows("in_out_t", *FLOATS)

    def compute(self) -> Any:
        return self.reduce(np.multiply)

    def accuracy(self) -> Tolerance:
        dtype, n = self.input.dtype, self.input.shape[self.axis]
        growth = np.float64(1 + 2.0 ** (-dtype.normal_frac - 1)) ** n - 1
        error = np.maximum(np.abs(self.reference), dtype.normal_min) * growth
        error = np.where(self.leaves_range(), np.inf, error)
        return accuracy.within(f"product of {n} roundings", error, 0, "REDUCE_PRODUCT", n=n)

    def reach(self, inputs: Sequence[Interval]) -> Sequence[Interval]:
        (factors,) = inputs
        middle = self.reduce(np.multiply, factors.middle)
        radius = self.reduce(np.multiply, np.abs(factors.farthest)) - np.abs(middle)
        least = np.asarray(np.clip(0, factors.low, factors.high))
        underflows = self.with_inputs([Value(self.input.tensor, least)]).leaves_range()
        return [Interval.around(middle, radius).opened(underflows)]

    def leaves_range(self) -> Any:
        """Where the pseudocode's running product overflows or underflows, and then turns back."""
        dtype, final = self.input.dtype, np.abs(self.reference)
        rounded = np.abs(np.delete(self.input.values.cumprod(self.axis), 0, self.axis))
        overflows = (rounded > dtype.maximum) & (final <= dtype.maximum)
        underflows = (rounded > 0) & (rounded < dtype.normal_min) & (final > rounded)
        return self.reduce(np.logical_or, overflows | underflows)


class ReduceSum(Reduction, name="REDUCE_SUM", opcode=54):
    types = rows(
        "in_out_t acc_t", "i32: PRO-INT", "f16: PRO-FP", "bf16 f32: EXT-BF16", "f32: PRO-FP"
    ) + draft_rows("in_out_t acc_t", INT64)
    sums_products = True

    @require
    def no_overflow(self) -> Any:
        """Every partial sum of integers fits the accumulator."""
        dtype, values = self.input.dtype, self.input.values
        return dtype.is_float or sum_fits(dtype, values.cumsum(self.axis) - values, values)

    def compute(self) -> Any:
        return self.reduce(np.add)

    def accuracy(self) -> Tolerance:
        bound = self.reduce(np.add, accuracy.magnitude(self.input.dtype, self.input.values))
        acc_t = self.matching_rows[0].types["acc_t"]
        return self.dot_product_rule(bound, self.input.shape[self.axis], acc_t)
