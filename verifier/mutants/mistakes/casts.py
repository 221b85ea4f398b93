"""Mistakes in CAST."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.type_conversion import Cast
from tosa_conformance.verifier.mutants.helpers import (
    floats,
    half_away,
    integers,
    reads,
    redo,
    rounded,
    saturated,
    single,
    toward_zero,
    unsigned,
    writes,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("round_to_nearest_int", "rounding-tie", floats, writes("i8 i16 i32"))
def cast_truncates(op: Cast) -> Any:
    """The fraction is dropped, as in C."""
    return redo(op, input=np.trunc(op.x))


@mutant("ties go to even", "rounding-tie", floats, writes("i8 i16 i32"))
def cast_rounds_half_away(op: Cast) -> Any:
    """C's round() is called."""
    return redo(op, input=half_away(op.x))


@mutant("ties go to even", "rounding-tie", floats, writes("i8 i16 i32"))
def cast_rounds_half_up(op: Cast) -> Any:
    """One half is added before a floor."""
    return redo(op, input=np.floor(op.x + 0.5))


@mutant("overflows saturate", "overflow", floats, writes("i8 i16"))
def cast_float_wraps(op: Cast) -> Any:
    """It saturates to int32 and keeps the low bits."""
    return saturated(DType.I32, np.rint(op.x)).astype(np.int64)


@mutant("overflows saturate", "overflow", floats, writes("i32"))
def cast_overflow_gives_least(op: Cast) -> Any:
    """As on x86, every overflow gives the least integer."""
    return np.where(op.x >= 2.0**31, DType.I32.minimum, op.compute())


@mutant("overflows saturate", "overflow", floats, writes("i16 i32"))
def cast_limit_in_input_type(op: Cast) -> Any:
    """The upper limit is the largest that the input's type holds exactly."""
    return np.minimum(
        op.compute(), min(toward_zero(op.dtype, op.output.dtype.maximum), op.dtype.maximum)
    )


@mutant("overflows saturate", "overflow", floats, writes("i8 i16 i32"))
def cast_saturates_symmetrically(op: Cast) -> Any:
    """The lower limit is minus the upper."""
    return np.maximum(op.compute(), -op.output.dtype.maximum)


@mutant("truncate", "overflow", integers, writes("i8 i16"))
def cast_narrowing_saturates(op: Cast) -> Any:
    """Integers saturate instead of losing their high bits."""
    return saturated(op.output.dtype, op.x)


@mutant("sign_extend", "unsigned", integers, writes("i16 i32"))
def cast_zero_extends(op: Cast) -> Any:
    """Integers are widened without their signs."""
    return unsigned(op.input)


@mutant("the input is signed", "unsigned", integers, writes("f16 bf16 f32"))
def cast_to_float_unsigned(op: Cast) -> Any:
    """The unsigned conversion is used."""
    return unsigned(op.input)


@mutant("any nonzero value is true", "", writes("bool"))
def cast_to_bool_takes_low_bit(op: Cast) -> Any:
    """The value is truncated to one bit."""
    return op.x & 1


@mutant("any nonzero value is true", "", writes("bool"))
def cast_to_bool_takes_low_byte(op: Cast) -> Any:
    """The value is truncated to a byte before the test."""
    return op.x & 0xFF != 0


@mutant("any nonzero value is true", "", writes("bool"))
def cast_to_bool_tests_positive(op: Cast) -> Any:
    """Negative values are false."""
    return op.x > 0


@mutant("true is 1", "", reads("bool"))
def cast_true_is_all_ones(op: Cast) -> Any:
    """A comparison mask is sign-extended."""
    return -op.x.astype(np.int64)


@mutant("0.5 ulp", "rounding-tie", integers, writes("f16 bf16 f32"))
def cast_integer_to_float_truncates(op: Cast) -> Any:
    """Bits that do not fit are dropped."""
    return toward_zero(op.output.dtype, op.x)


@mutant("0.5 ulp", "rounding-tie", reads("i32"), writes("bf16"))
def cast_to_bf16_rounds_twice(op: Cast) -> Any:
    """The integer is rounded to fp32 first."""
    return single(op.x)


@mutant("overflow gives an infinity", "overflow", writes("f16"))
def cast_to_fp16_saturates(op: Cast) -> Any:
    """Finite values stop at the largest one."""
    return np.where(np.isfinite(op.x), saturated(DType.F16, op.compute()), op.x)


@mutant("the non-saturating mode", "overflow", writes("f8e4m3 f8e5m2"))
def cast_to_fp8_saturates(op: Cast) -> Any:
    """The saturating mode is used."""
    return saturated(op.output.dtype, op.x)


@mutant("fp8 supports subnormal values", "special-values", writes("f8e4m3 f8e5m2"))
def cast_to_fp8_flushes(op: Cast) -> Any:
    """Subnormal results become zero."""
    return op.output.dtype.flush(op.x)


@mutant("fp8 supports subnormal values", "every-value", reads("f8e4m3 f8e5m2"))
def cast_from_fp8_flushes(op: Cast) -> Any:
    """Subnormal inputs become zero."""
    return op.dtype.flush(op.x)


@mutant("the fp8e4m3 format", "every-value", reads("f8e4m3"))
def cast_fp8e4m3_has_infinity(op: Cast) -> Any:
    """The top exponent is decoded as in IEEE 754."""
    return np.where(abs(op.x) >= 256, np.where(abs(op.x) == 256, op.x * np.inf, np.nan), op.x)


@mutant("a zero keeps its sign", "special-values", floats, writes("f8e4m3 f8e5m2 f16 bf16 f32"))
def cast_loses_negative_zero(op: Cast) -> Any:
    """Results that are zero are +0."""
    return rounded(op.output.dtype, op.x) + 0.0


@mutant("NaN gives NaN", "special-values", reads("f32"), writes("bf16"))
def cast_nan_becomes_infinity(op: Cast) -> Any:
    """A NaN whose payload is in the low half is cut to an infinity."""
    return np.where(np.isnan(op.x) & (op.input.data.view(np.uint32) & 0x7F_0000 == 0), np.inf, op.x)


@mutant("at most 0.5 ulp away from zero", "rounding-tie", floats, writes("f8e4m3 f8e5m2 f16 bf16"))
def cast_rounds_away_from_zero(op: Cast) -> Any:
    """Any discarded bit rounds the magnitude up."""
    step = op.output.dtype.spacing(op.x)
    return np.copysign(np.ceil(abs(op.x) / step) * step, op.x)


_narrow_floats = writes("f8e4m3 f8e5m2 f16 bf16")


@mutant("a value in range stays finite", "overflow", floats, _narrow_floats)
def cast_largest_value_overflows(op: Cast) -> Any:
    """The test for overflow includes the largest value itself."""
    return np.where(abs(op.x) == op.output.dtype.maximum, op.x * np.inf, op.x)


@mutant("a value in range stays finite", "overflow", floats, _narrow_floats)
def cast_rounds_up_into_overflow(op: Cast) -> Any:
    """Values just below the largest one overflow."""
    target = op.output.dtype
    gap = target.maximum - abs(op.x)
    return np.where((gap > 0) & (gap < target.spacing(op.x) / 2), op.x * np.inf, op.x)


@mutant("a value out of range overflows", "overflow", floats, _narrow_floats)
def cast_overflows_one_step_late(op: Cast) -> Any:
    """The first value that no rounding brings into range gives the largest one."""
    return np.where(abs(op.x) == _step_after_largest(op), saturated(op.output.dtype, op.x), op.x)


@mutant("a value out of range overflows", "overflow", floats, writes("f8e5m2 f16"))
def cast_overflow_borrows_from_mantissa(op: Cast) -> Any:
    """The first value out of range is lowered by its own ulp, which is two steps of the type."""
    lowered = op.x - np.copysign(op.output.dtype.spacing(op.x), op.x)
    return np.where(abs(op.x) == _step_after_largest(op), lowered, op.x)


def _step_after_largest(op: Cast) -> Any:
    target = op.output.dtype
    return target.maximum + target.spacing(np.asarray(target.maximum))
