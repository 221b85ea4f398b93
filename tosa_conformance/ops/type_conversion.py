"""Type conversion operators."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance
from tosa_conformance.core.dtypes import Array, DType, scales_of
from tosa_conformance.core.intervals import Interval
from tosa_conformance.core.rounding import nearest_integers
from tosa_conformance.ops.base.arguments import (
    BS32,
    NARROW_FLOATS,
    Enumeration,
    Kind,
    Value,
    attribute,
    deduced,
    draft_error_if,
    draft_flag,
    draft_rows,
    error_if,
    one_of,
    require,
    result,
    result_zero_point,
    rows,
    tensor,
    zero_point,
)
from tosa_conformance.ops.base.block_scaled import TakesBlocksOfAnyRank
from tosa_conformance.ops.base.elementwise import Unary, zero_extend
from tosa_conformance.ops.base.roles import Role

ROUNDING_MODE = Enumeration(
    "rounding_mode",
    ("SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"),
    Role.ROUNDING_MODE,
    needs={"INEXACT_ROUND": "EXT-INEXACTROUND", "DOUBLE_ROUND": "EXT-DOUBLEROUND"},
)


def _each_to_each(sources: str, targets: str, needs: str) -> list[str]:
    return [f"{source} {to}: {needs}" for source in sources.split() for to in targets.split()]


def _both_ways(some: str, others: str, needs: str) -> list[str]:
    return _each_to_each(some, others, needs) + _each_to_each(others, some, needs)


class Cast(TakesBlocksOfAnyRank, Unary, name="CAST", opcode=65):
    input: Value = tensor("in_t", unsigned_by="input_unsigned")
    input_unsigned: bool = draft_flag()
    output: Value = result("out_t")
    types = rows(
        "in_t out_t",
        *_both_ways("i8", "i16 i32", "PRO-INT"),
        *_both_ways("i16", "i32", "PRO-INT"),
        *_both_ways("bool", "i8 i16 i32", "PRO-INT"),
        *_both_ways("f16", "f32", "PRO-FP"),
        *_both_ways("i8 i16 i32", "f16 f32", "PRO-FP"),
        *_both_ways("bf16", "i8 i16 i32 f32", "EXT-BF16"),
        *_both_ways("f8e4m3", "f16 f32", "EXT-FP8E4M3"),
        *_both_ways("f8e5m2", "f16 f32", "EXT-FP8E5M2"),
        *_both_ways("f8e4m3", "bf16", "EXT-FP8E4M3 + EXT-BF16"),
        *_both_ways("f8e5m2", "bf16", "EXT-FP8E5M2 + EXT-BF16"),
    ) + draft_rows(
        "in_t out_t",
        *_both_ways("bool", "f32", "PRO-FP"),
        *_both_ways("i64", "bool i32", "EXT-INT64"),
        *deduced((*NARROW_FLOATS, "f32"), BS32),
        *deduced(BS32, (*NARROW_FLOATS, "f32")),
    )

    @draft_error_if
    def unsigned_not_integer(self) -> bool:
        """The input is to be read as unsigned, and is no integer."""
        return self.input_unsigned and not self.dtype.is_integer

    @require
    def not_nan(self) -> Any:
        """No NaN is cast to an integer."""
        return not (self.dtype.is_float and self.output.dtype.is_integer) or ~np.isnan(self.x)

    def compute(self) -> Any:
        target = self.output.dtype
        if target is DType.BOOL:
            return self.x != 0
        value = zero_extend(self.input) if self.input_unsigned else self.x
        if target.is_float:
            return value.astype(np.float64)
        if self.dtype.is_float:
            return np.clip(np.rint(self.x), target.minimum, target.maximum)
        return value

    @property
    def monotonic(self) -> bool:
        return not self.input_unsigned

    def turning_points(self, inputs: Sequence[Interval]) -> Sequence[Any]:
        return [0] if self.output.dtype is DType.BOOL else []

    def accuracy(self) -> Tolerance:
        target, exact = self.output.dtype, self.reference
        if not self.dtype.is_float:
            return accuracy.within_ulp(target, exact, 0.5, 0)
        if target.is_block_scaled:
            return accuracy.to_block(target, exact, scales_of(target.narrow(exact)))
        if self.dtype.is_block_scaled:
            return accuracy.from_block(target, exact, self.input.scales)
        # The band is lopsided, to allow for rounding toward zero as well as to nearest.
        ulp = accuracy.ulp(target, exact)
        below, above = np.where(exact > 0, ulp, ulp / 2), np.where(exact > 0, ulp / 2, ulp)
        compliance = {"mode": "ULP", "ulp_info": {"ulp": 0.5, "ulp_lower": 1}}
        rule = "1 ulp toward zero, 0.5 ulp away from it"
        flags = accuracy.BIT_FOR_BIT | self.overflow_flags(ulp)
        return Tolerance(rule, below, above, flags, compliance=compliance)

    def overflow_flags(self, ulp: Array) -> Array | int:
        """Where the rounded mantissa decides about overflow, and the error bound would not.

        Between the largest value and the step after it, that depends on the rounding mode.
        """
        target, size = self.output.dtype, np.abs(self.reference)
        next_step = target.maximum + target.spacing(np.asarray(target.maximum))
        finite = (size <= target.maximum) & (size + ulp / 2 > target.maximum)
        overflows = (size >= next_step) & (size - ulp <= target.maximum)
        flags = np.select([finite, overflows], [accuracy.FINITE, accuracy.OVERFLOWS])
        return flags.astype(np.uint8) if flags.any() else 0


class Rescale(Unary, name="RESCALE", opcode=66):
    input: Value = tensor("in_t", unsigned_by="input_unsigned")
    multiplier: Value = tensor("mul_t", "NC", Role.MULTIPLIER, constant=True)
    shift: Value = tensor("i8", "NC", Role.SHIFT, constant=True)
    input_zp: Value = zero_point("in_t", unsigned_by="input_unsigned")
    output_zp: Value = result_zero_point("out_t", unsigned_by="output_unsigned")
    scale32: bool = attribute(Kind.BOOL, Role.WIDE_MULTIPLIER)
    rounding_mode: str = one_of(ROUNDING_MODE)
    per_channel: bool = attribute(Kind.BOOL, Role.PER_CHANNEL)
    input_unsigned: bool = attribute(Kind.BOOL)
    output_unsigned: bool = attribute(Kind.BOOL)
    output: Value = result("out_t")
    types = rows(
        "in_t out_t",
        *_each_to_each("i8 i16 i32", "i8 i16 i32", "PRO-INT"),
        *_each_to_each("i48", "i8 i16 i32", "EXT-INT16"),
    )
    rounds_integers = True

    def fixed_dtype(self, variable: str) -> DType:
        if variable == "mul_t":
            return DType.I32 if self.scale32 else DType.I16
        return super().fixed_dtype(variable)

    @error_if
    def input_zero_point(self) -> Any:
        """The input's zero point is not 0, and its type is neither 8-bit nor uint16."""
        return not _has_zero_point(self.dtype, self.input_unsigned) and self.input_zp.scalar != 0

    @error_if
    def output_zero_point(self) -> Any:
        """The output's zero point is not 0, and its type is neither 8-bit nor uint16."""
        allowed = _has_zero_point(self.output.dtype, self.output_unsigned)
        return not allowed and self.output_zp.scalar != 0

    @error_if
    def uint16_input_zero_point(self) -> Any:
        """The zero point of a uint16 input is neither 0 nor 32768."""
        return self.dtype is DType.I16 and self.input_unsigned and self.input_zp.scalar % 32768

    @error_if
    def uint16_output_zero_point(self) -> Any:
        """The zero point of a uint16 output is neither 0 nor 32768."""
        is_uint16 = self.output.dtype is DType.I16 and self.output_unsigned
        return is_uint16 and self.output_zp.scalar % 32768

    @error_if
    def scale32_of_i48(self) -> bool:
        """An int48 input has a 32-bit multiplier."""
        return self.scale32 and self.dtype is DType.I48

    @error_if
    def double_round_scale16(self) -> bool:
        """DOUBLE_ROUND has a 16-bit multiplier."""
        return not self.scale32 and self.rounding_mode == "DOUBLE_ROUND"

    @error_if
    def both_unsigned(self) -> bool:
        """The input and the output are both unsigned."""
        return self.input_unsigned and self.output_unsigned

    @error_if
    def unsigned_to_i32(self) -> bool:
        """An unsigned input has an int32 output."""
        return self.input_unsigned and self.output.dtype is DType.I32

    @error_if
    def i32_to_unsigned(self) -> bool:
        """An int32 input has an unsigned output."""
        return self.dtype is DType.I32 and self.output_unsigned

    @error_if
    def i48_to_unsigned(self) -> bool:
        """An int48 input has an unsigned output."""
        return self.dtype is DType.I48 and self.output_unsigned

    @error_if
    def unsigned_i48_input(self) -> bool:
        """A 48-bit input is unsigned."""
        return self.dtype is DType.I48 and self.input_unsigned

    @error_if
    def unsigned_i32_input(self) -> bool:
        """A 32-bit input is unsigned."""
        return self.dtype is DType.I32 and self.input_unsigned

    @error_if
    def unsigned_i32_output(self) -> bool:
        """A 32-bit output is unsigned."""
        return self.output.dtype is DType.I32 and self.output_unsigned

    @error_if
    def per_channel_rank(self) -> bool:
        """Scaling is per channel, and the input has rank 0."""
        return self.per_channel and self.input.rank < 1

    @error_if
    def channel_count(self) -> bool:
        """There is not one multiplier for each channel, or one in all if not per channel."""
        return self.multiplier.size != (self.input.shape[-1] if self.per_channel else 1)

    @require
    def multiplier_range(self) -> Any:
        """No multiplier is negative."""
        return self.multiplier.values >= 0

    @require
    def shift_range(self) -> Any:
        """Every shift is from 2 to 62."""
        return (self.shift.values >= 2) & (self.shift.values <= 62)

    @require
    def value_range(self) -> Any:
        """With a 32-bit multiplier, each value fits in as many bits as its shift."""
        limit, value = 1 << (self.for_each_element(self.shift) - 1), self.centred()
        return not self.scale32 or (value >= -limit) & (value < limit)

    @require
    def no_overflow(self) -> Any:
        """The scaled value fits int32, before and after the zero point is added."""
        scaled = self.scaled()
        return DType.I32.holds(scaled) & DType.I32.holds(scaled + self.output_offset())

    @property
    def separable_axes(self) -> Sequence[int]:
        return range(self.input.rank - self.per_channel)

    def for_each_element(self, parameter: Value) -> Any:
        return parameter.values if self.per_channel else parameter.values[0]

    def centred(self) -> Any:
        """The input less its zero point."""
        unsigned = self.input_unsigned
        return _extend(self.input, unsigned) - _extend(self.input_zp, unsigned)[0]

    def output_offset(self) -> Any:
        return _extend(self.output_zp, self.output_unsigned)[0]

    def rounding(self, value: Array, shift: Array) -> Any:
        half = 1 << (shift - 1)
        if self.rounding_mode != "DOUBLE_ROUND":
            return half
        return half + np.where(shift > 31, np.where(value >= 0, 1 << 30, -(1 << 30)), 0)

    def scaled(self) -> Any:
        """apply_scale_32() and apply_scale_16()."""
        value, shift = self.centred(), self.for_each_element(self.shift)
        product = value * self.for_each_element(self.multiplier)
        return (product + self.rounding(value, shift)) >> shift

    def saturate(self, value: Any) -> Any:
        dtype = self.output.dtype
        if self.output_unsigned:
            return np.clip(value, 0, (1 << dtype.bits) - 1)
        return np.clip(value, dtype.minimum, dtype.maximum)

    def compute(self) -> Any:
        return self.saturate(self.scaled() + self.output_offset())

    @property
    def monotonic(self) -> bool:
        return not self.input_unsigned

    def tolerances(self) -> Sequence[Tolerance]:
        rounding = self.context.rounding
        if self.rounding_mode != "INEXACT_ROUND" and not rounding:
            return [accuracy.EXACT]
        scale = self.for_each_element(self.multiplier) / (1 << self.for_each_element(self.shift))
        slack = rounding.slack(scale) if rounding else 0.0
        nearest = nearest_integers(self.centred() * scale, self.output_offset(), slack)
        low, high = self.saturate(nearest.low), self.saturate(nearest.high)
        if rounding:
            return [accuracy.rounded_between(self.reference, low, high, rounding)]
        below, above = np.asarray(self.reference - low), np.asarray(high - self.reference)
        info = {"unsigned_data": self.output_unsigned}
        compliance = {"mode": "RESCALE_INEXACT", "rescale_inexact_info": info}
        return [Tolerance("inexact rounding", below, above, compliance=compliance)]


def _has_zero_point(dtype: DType, unsigned: bool) -> bool:
    return dtype is DType.I8 or (dtype is DType.I16 and unsigned)


def _extend(value: Value, unsigned: bool) -> Array:
    return zero_extend(value).astype(np.int64) if unsigned else value.values
