"""Elementwise unary operators."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance, abs_error_bound
from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.intervals import Interval
from tosa_conformance.ops.base.arguments import (
    BOOL,
    FLOATS,
    INT64,
    INTEGERS,
    Value,
    draft_rows,
    error_if,
    require,
    result,
    result_zero_point,
    rows,
    tensor,
    zero_point,
)
from tosa_conformance.ops.base.elementwise import FloatFunction, Unary, difference_fits, zero_extend


class SameType(Unary):
    input1: Value = tensor("in_out_t")
    output: Value = result("in_out_t")

    def accuracy(self) -> Tolerance:
        return replace(accuracy.EXACT, flags=accuracy.BIT_FOR_BIT | self.table_flags())


class Abs(SameType, name="ABS", opcode=32):
    types = rows("in_out_t", "i32: PRO-INT", *FLOATS) + draft_rows("in_out_t", INT64)

    @require
    def no_overflow(self) -> Any:
        """An integer's magnitude fits its type."""
        return difference_fits(self.dtype, 0, self.x)

    def compute(self) -> Any:
        return np.abs(self.x)

    def turning_points(self, inputs: Sequence[Interval]) -> Sequence[Any]:
        return [0]


class Negate(SameType, name="NEGATE", opcode=41):
    input1_zp: Value = zero_point("in_out_t")
    output_zp: Value = result_zero_point("in_out_t")
    types = rows(
        "in_out_t acc_t", "i8 i32: PRO-INT", "i16 i32: PRO-INT", "i32: PRO-INT", *FLOATS
    ) + draft_rows("in_out_t acc_t", INT64)

    @error_if
    def input_zero_point(self) -> Any:
        """The input's zero point is not 0, and the type is not int8."""
        return self.dtype is not DType.I8 and self.input1_zp.scalar != 0

    @error_if
    def output_zero_point(self) -> Any:
        """The output's zero point is not 0, and the type is not int8."""
        return self.dtype is not DType.I8 and self.output_zp.scalar != 0

    @require
    def no_overflow(self) -> Any:
        """The negated integer fits the accumulator."""
        return difference_fits(self.matching_rows[0].types["acc_t"], 0, self.x)

    def compute(self) -> Any:
        if self.dtype.is_float:
            return -self.x  # The behavior table, unlike the pseudocode, turns +0 into -0.
        value = self.output_zp.scalar - (self.x - self.input1_zp.scalar)
        return np.clip(value, self.dtype.minimum, self.dtype.maximum)


class BitwiseNot(SameType, name="BITWISE_NOT", opcode=33):
    types = rows("in_out_t", *INTEGERS) + draft_rows("in_out_t", INT64)

    def compute(self) -> Any:
        return ~self.input1.data


class LogicalNot(SameType, name="LOGICAL_NOT", opcode=40):
    types = rows("in_out_t", BOOL)

    def compute(self) -> Any:
        return ~self.x


class Clz(SameType, name="CLZ", opcode=35):
    types = rows("in_out_t", "i32: PRO-INT") + draft_rows("in_out_t", INT64)
    monotonic = False

    def compute(self) -> Any:
        powers_of_two = np.uint64(1) << np.arange(64, dtype=np.uint64)
        return self.dtype.bits - np.searchsorted(powers_of_two, zero_extend(self.input1), "right")


class Function(FloatFunction):
    input1: Value = tensor("in_out_t")


class WithinUlp(Function):
    ulps: float

    def accuracy(self) -> Tolerance:
        return accuracy.within_ulp(self.dtype, self.reference, self.ulps, self.table_flags())


class Ceil(WithinUlp, name="CEIL", opcode=34):
    ulps = 0.5
    jumps = True

    def compute(self) -> Any:
        return np.ceil(self.x)


class Floor(WithinUlp, name="FLOOR", opcode=38):
    ulps = 0.5
    jumps = True

    def compute(self) -> Any:
        return np.floor(self.x)


class Reciprocal(WithinUlp, name="RECIPROCAL", opcode=42):
    ulps = 1
    reads_zero_sign = True

    def compute(self) -> Any:
        return 1 / self.x


class Rsqrt(WithinUlp, name="RSQRT", opcode=43):
    ulps = 2
    reads_zero_sign = True

    def compute(self) -> Any:
        return 1 / np.sqrt(self.x)


class Exp(Function, name="EXP", opcode=37):
    def compute(self) -> Any:
        return np.exp(self.x)

    def accuracy(self) -> Tolerance:
        base = 3 if self.dtype is DType.F32 else 1
        error = abs_error_bound(self.dtype, self.reference, base + 2 * np.abs(self.x))
        return self.within(error, base_bound=base)


class Log(Function, name="LOG", opcode=39):
    def compute(self) -> Any:
        return np.log(self.x)

    def accuracy(self) -> Tolerance:
        return self.within(abs_error_bound(self.dtype, self.reference, 5, 0.5), lower_bound=0.5)


class Wave(Function):
    peak: float

    def turning_points(self, inputs: Sequence[Interval]) -> Sequence[Any]:
        first = self.peak + math.pi * np.ceil((inputs[0].low - self.peak) / math.pi)
        return [first, first + math.pi]


class Cos(Wave, name="COS", opcode=36):
    peak = 0

    def compute(self) -> Any:
        return np.cos(self.x)

    def accuracy(self) -> Tolerance:
        error = abs_error_bound(self.dtype, 1 + np.abs(self.x), 1, normal_divisor=2)
        return self.within(error, base_bound=1, normal_divisor=2, bound_as_magnitude=True)


class Sin(Wave, name="SIN", opcode=44):
    peak = math.pi / 2

    def compute(self) -> Any:
        return np.sin(self.x)

    def accuracy(self) -> Tolerance:
        least = math.pi * self.dtype.normal_min
        error = np.maximum(abs_error_bound(self.dtype, self.x, 2, normal_divisor=2), least)
        return self.within(
            error, base_bound=2, normal_divisor=2, bound_as_magnitude=True, max_compare=least
        )
