"""Elementwise binary operators, and TABLE."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance, abs_error_bound
from tosa_conformance.core.dtypes import Array, DType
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
    draft_rows,
    one_of,
    require,
    result,
    rows,
    scalar,
    tensor,
)
from tosa_conformance.ops.base.elementwise import (
    Binary,
    Unary,
    apply_max,
    apply_min,
    difference_fits,
    either_zero,
    sum_fits,
    zero_extend,
)
from tosa_conformance.ops.base.roles import Role

_I32 = "i32: PRO-INT | PRO-FP"


class Arithmetic(Binary):
    types = rows("in_out_t", _I32, *FLOATS) + draft_rows("in_out_t", INT64)

    @property
    def draft_is_looser(self) -> bool:
        return self.dtype is DType.BF16

    def accuracy(self) -> Tolerance:
        ulps = 1 if self.is_draft and self.dtype is DType.BF16 else 0.5
        return accuracy.within_ulp(self.dtype, self.reference, ulps, accuracy.CORRECTLY_ROUNDED)


class Add(Arithmetic, name="ADD", opcode=15):
    @require
    def no_overflow(self) -> Any:
        """An integer sum fits its type."""
        return sum_fits(self.dtype, self.a, self.b)

    def compute(self) -> Any:
        return self.a + self.b


class Sub(Arithmetic, name="SUB", opcode=30):
    @require
    def no_overflow(self) -> Any:
        """An integer difference fits its type."""
        return difference_fits(self.dtype, self.a, self.b)

    def compute(self) -> Any:
        return self.a - self.b


class Mul(Arithmetic, name="MUL", opcode=28):
    input1: Value = tensor("in_t", "shape1")
    input2: Value = tensor("in_t", "shape2")
    shift: Value = scalar("i8")
    output: Value = result("out_t")
    types = rows("in_t out_t", "i8 i32: PRO-INT", "i16 i32: PRO-INT", _I32, *FLOATS) + draft_rows(
        "in_t out_t", INT64
    )

    @require
    def shift_range(self) -> Any:
        """The shift is from 0 to 63."""
        return 0 <= self.shift.scalar <= 63

    @require
    def shift_only_i32(self) -> Any:
        """The shift is 0 unless the inputs are int32."""
        return self.dtype is DType.I32 or self.shift.scalar == 0

    @require
    def no_overflow(self) -> Any:
        """A rounded product fits int64, and int32 once it is shifted."""
        shift = self.shift.scalar
        if shift == 0:
            return True
        return sum_fits(DType.I64, self.a * self.b, 1 << (shift - 1)) & DType.I32.holds(
            self.reference
        )

    def compute(self) -> Any:
        product, shift = self.a * self.b, self.shift.scalar
        return (product + (1 << (shift - 1))) >> shift if shift else product


class IntDiv(Binary, name="INTDIV", opcode=20):
    types = rows("in_out_t", _I32) + draft_rows("in_out_t", INT64)

    @require
    def nonzero_divisor(self) -> Any:
        """No divisor is zero."""
        return self.b != 0

    @require
    def no_overflow(self) -> Any:
        """The quotient fits its type."""
        return (self.a != self.dtype.minimum) | (self.b != -1)

    def compute(self) -> Any:
        return (self.a - np.fmod(self.a, self.b)) // self.b

    def turning_points(self, inputs: Sequence[Interval]) -> Sequence[Any]:
        return [0]


class Pow(Binary, name="POW", opcode=29):
    types = rows("in_out_t", *FLOATS)

    @require
    def not_nan(self) -> Any:
        """No input is NaN."""
        return ~(np.isnan(self.a) | np.isnan(self.b))

    @require
    def finite(self) -> Any:
        """No input is infinite."""
        return np.isfinite(self.a) & np.isfinite(self.b)

    @require
    def base_not_negative(self) -> Any:
        """No base is negative."""
        return self.a >= 0

    @require
    def zero_base_positive_exponent(self) -> Any:
        """A base of zero has a positive exponent."""
        return (self.a > 0) | (self.b > 0)

    def compute(self) -> Any:
        return np.power(np.abs(self.a), self.b)

    def accuracy(self) -> Tolerance:
        logarithm = self.b * np.log(self.a)
        base = 3 if self.dtype is DType.F32 else 1
        mul_error = abs_error_bound(self.dtype, logarithm, 5.5, np.abs(0.55 * self.b))
        exp_factor = base + 2 * np.abs(logarithm + mul_error)
        exp_error = abs_error_bound(self.dtype, self.reference, exp_factor)
        error = self.reference * np.expm1(mul_error) + exp_error
        stated = ((self.a == 0) & (self.b > 0)) | ((self.a > 0) & (self.b == 0))  # as 0 and 1
        flags = np.where(stated, accuracy.TABULATED, 0).astype(np.uint8)
        return accuracy.within("POW's error bound", error, flags, "PRECOMPUTED")


class Shift(Binary):
    monotonic = False
    types = rows("in_out_t", "i8: PRO-INT | PRO-FP", "i16: PRO-INT | PRO-FP", _I32) + draft_rows(
        "in_out_t", INT64
    )

    @require
    def shift_range(self) -> Any:
        """Each shift is at least 0 and less than the width of the type."""
        return (self.b >= 0) & (self.b < self.dtype.bits)


class ArithmeticRightShift(Shift, name="ARITHMETIC_RIGHT_SHIFT", opcode=16):
    round: bool = attribute(Kind.BOOL, Role.VARIANT)
    types = rows("in_out_t", *INTEGERS) + draft_rows("in_out_t", INT64)

    def extra_need(self) -> str | None:
        """The draft makes rounding without PRO-INT an error, which depends on the claim alone."""
        return "PRO-INT" if self.round else None

    def compute(self) -> Any:
        shifted = self.a >> self.b
        if not self.round:
            return shifted
        return shifted + np.where(self.b > 0, (self.a >> np.maximum(self.b - 1, 0)) & 1, 0)


class LogicalLeftShift(Shift, name="LOGICAL_LEFT_SHIFT", opcode=22):
    def compute(self) -> Any:
        return self.a << self.b


class LogicalRightShift(Shift, name="LOGICAL_RIGHT_SHIFT", opcode=23):
    def compute(self) -> Any:
        return zero_extend(self.input1) >> zero_extend(self.input2)


class Bitwise(Binary):
    monotonic = False
    types = rows("in_out_t", *INTEGERS) + draft_rows("in_out_t", INT64)


class BitwiseAnd(Bitwise, name="BITWISE_AND", opcode=17):
    def compute(self) -> Any:
        return self.input1.data & self.input2.data


class BitwiseOr(Bitwise, name="BITWISE_OR", opcode=18):
    def compute(self) -> Any:
        return self.input1.data | self.input2.data


class BitwiseXor(Bitwise, name="BITWISE_XOR", opcode=19):
    def compute(self) -> Any:
        return self.input1.data ^ self.input2.data


class Logical(Binary):
    types = rows("in_out_t", BOOL)


class LogicalAnd(Logical, name="LOGICAL_AND", opcode=21):
    def compute(self) -> Any:
        return self.a & self.b


class LogicalOr(Logical, name="LOGICAL_OR", opcode=24):
    def compute(self) -> Any:
        return self.a | self.b


class LogicalXor(Logical, name="LOGICAL_XOR", opcode=25):
    def compute(self) -> Any:
        return self.a != self.b


class Extremum(Binary):
    nan_mode: str = one_of(NAN_MODE)
    types = rows("in_out_t", "i32: PRO-INT", *FLOATS) + draft_rows("in_out_t", INT64)

    def accuracy(self) -> Tolerance:
        return accuracy.EXACT_WITH_EITHER_ZERO


class Maximum(Extremum, name="MAXIMUM", opcode=26):
    def compute(self) -> Any:
        return either_zero(apply_max(self.nan_mode)(self.a, self.b))


class Minimum(Extremum, name="MINIMUM", opcode=27):
    def compute(self) -> Any:
        return either_zero(apply_min(self.nan_mode)(self.a, self.b))


class Table(Unary, name="TABLE", opcode=31):
    input1: Value = tensor("in_t")
    table: Value = tensor("table_t", "TABLE_SIZE", Role.TABLE, constant=True)
    output: Value = result("out_t")
    types = rows("in_t table_t out_t", "i8: PRO-INT", "i16 i16 i32: EXT-INT16")
    monotonic = False

    @require
    def table_size(self) -> bool:
        """The table has 256 entries for int8, and 513 for int16."""
        return self.table.size == (256 if self.dtype is DType.I8 else 513)

    @require
    def slope_range(self) -> Any:
        """The two entries that an int16 input lies between differ by an int16."""
        return self.dtype is DType.I8 or DType.I16.holds(self.segment()[1])

    def segment(self) -> tuple[Array, Array]:
        """The base and slope of apply_lookup_s()."""
        index = (self.x + 32768) >> 7
        base = self.table.values[index]
        return base, self.table.values[index + 1] - base

    def compute(self) -> Any:
        if self.dtype is DType.I8:
            return self.table.data[self.x + 128]
        base, slope = self.segment()
        return (base << 7) + slope * (self.x & 0x7F)
