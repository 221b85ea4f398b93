"""Mistakes in the unary operators."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.unary import (
    Abs,
    BitwiseNot,
    Ceil,
    Clz,
    Cos,
    Exp,
    Floor,
    Log,
    LogicalNot,
    Negate,
    Reciprocal,
    Rsqrt,
    Sin,
)
from tosa_conformance.verifier.mutants.helpers import (
    LLVM,
    coarse,
    floats,
    integers,
    reads,
    redo,
    rounded,
    saturated,
    single,
    unsigned,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("the table of special values", "special-values", floats)
def abs_keeps_negative_zero(op: Abs) -> Any:
    """Only values below zero are negated."""
    return np.where(op.x < 0, -op.x, op.x)


@mutant("integers are in two's complement", "", integers)
def abs_clears_sign_bit(op: Abs) -> Any:
    """The floating-point trick is used on integers."""
    return op.x & op.dtype.maximum


@mutant("results are exact", "", floats)
def abs_tests_truncated_value(op: Abs) -> Any:
    """The sign is tested after a cast to an integer, so fractions stay negative."""
    return np.where((op.x > -1) & (op.x < 0), op.x, op.compute())


@mutant("input1_zp is sign-extended", "zero-point", reads("i8"), source=LLVM + "pull/126295")
def negate_zero_point_unsigned(op: Negate) -> Any:
    """A negative input zero point is read as a large positive number."""
    return redo(op, input1_zp=unsigned(op.input1_zp))


@mutant("apply_clip_s", "overflow", integers)
def negate_wraps(op: Negate) -> Any:
    """The result is not clipped."""
    return op.output_zp.scalar + op.input1_zp.scalar - op.x


@mutant("apply_clip_s", "overflow", reads("i16"))
def negate_int16_wraps(op: Negate) -> Any:
    """Without zero points, a plain negation is used."""
    return -op.x


@mutant("output_zp", "zero-point", integers)
def negate_ignores_output_zero_point(op: Negate) -> Any:
    """The input's zero point serves for both."""
    return redo(op, output_zp=op.input1_zp.data)


@mutant("acc_t is int32", "zero-point", reads("i8"))
def negate_clips_before_zero_point(op: Negate) -> Any:
    """The negated value saturates before the zero point is added."""
    return saturated(
        op.dtype, saturated(op.dtype, op.input1_zp.scalar - op.x) + op.output_zp.scalar
    )


@mutant("the table of special values", "special-values", floats)
def negate_subtracts_from_zero(op: Negate) -> Any:
    """+0 stays +0."""
    return 0 - op.x


@mutant("every bit is inverted")
def bitwise_not_mask_of_one_byte(op: BitwiseNot) -> Any:
    """The all-ones constant is 0xFF for every type."""
    return op.x ^ 0xFF


@mutant("true becomes false", always_wrong="It is right only if no input is true.")
def logical_not_inverts_byte(op: LogicalNot) -> Any:
    """All bits of the byte are inverted, so the result is never zero."""
    return ~op.x.astype(np.uint8) != 0


@mutant("count_leading_zeros", "special-values")
def clz_of_zero_is_31(op: Clz) -> Any:
    """The lowest bit is set to keep the instruction defined."""
    return np.minimum(op.compute(), 31)


@mutant("count_leading_zeros")
def clz_of_magnitude(op: Clz) -> Any:
    """Negative values are counted by their magnitude."""
    return redo(op, input1=op.dtype.narrow(abs(op.x)))


@mutant("count_leading_zeros")
def clz_from_fp32_exponent(op: Clz) -> Any:
    """The exponent of a conversion to fp32 is used, which can round up."""
    return np.where(op.x > 0, 32 - np.frexp(single(op.x))[1], op.compute())


@mutant("0.5 ulp", "overflow", each=True)
def through_int32(op: Ceil | Floor) -> Any:
    """The value is converted to int32 and back."""
    return np.where(np.isfinite(op.x), saturated(DType.I32, op.compute()), op.x)


@mutant("apply_floor")
def floor_truncates(op: Floor) -> Any:
    """Negative values go toward zero."""
    return np.trunc(op.x)


@mutant("apply_ceil")
def ceil_is_floor_plus_one(op: Ceil) -> Any:
    """Whole numbers go up as well."""
    return np.where(op.x == 0, op.x, np.floor(op.x) + 1)


@mutant("the table of special values", "special-values")
def rounding_loses_negative_zero(op: Ceil | Floor) -> Any:
    """-0 comes back as +0."""
    return op.compute() + 0.0


@mutant("apply_floor", "rounding-tie")
def floor_by_rounding(op: Floor) -> Any:
    """One half is subtracted, and the result rounded to nearest even."""
    return np.copysign(np.rint(op.x - 0.5), op.x)


@mutant("1 ulp")
def reciprocal_estimate(op: Reciprocal) -> Any:
    """The processor's 12-bit estimate is not refined."""
    return coarse(op.compute(), 12)


@mutant("the table of special values", "special-values")
def reciprocal_loses_zero_sign(op: Reciprocal) -> Any:
    """Either zero gives +infinity."""
    return 1 / (op.x + 0.0)


@mutant("the table of special values", "special-values")
def reciprocal_newton_step_gives_nan(op: Reciprocal) -> Any:
    """A Newton step multiplies zero by infinity."""
    return op.reference * (2 - op.x * op.reference)


@mutant("2 ulp")
def rsqrt_estimate(op: Rsqrt) -> Any:
    """One Newton step leaves 20 good bits."""
    return coarse(op.compute(), 20)


@mutant("a negative input gives NaN", "special-values")
def rsqrt_of_magnitude(op: Rsqrt) -> Any:
    """The sign is dropped."""
    return redo(op, input1=np.where(op.x < 0, -op.x, op.x))


@mutant("the table of special values", "special-values")
def rsqrt_of_negative_zero(op: Rsqrt) -> Any:
    """It is computed as a power, so -0 gives +infinity."""
    return 1 / np.sqrt(op.x + 0.0)


@mutant("2 ulp", "special-values")
def rsqrt_adds_epsilon(op: Rsqrt) -> Any:
    """A small constant guards against division by zero."""
    return 1 / np.sqrt(op.x + 1e-12)


@mutant("the table of special values", "special-values")
def exp_clamps_argument(op: Exp) -> Any:
    """The argument is limited to 88, so fp32 never overflows."""
    return np.exp(np.minimum(op.x, 88))


@mutant("the error bound")
def exp_underflows_early(op: Exp) -> Any:
    """Results below exp(-80) are zero."""
    return np.where(op.x < -80, 0, op.compute())


@mutant("the error bound")
def exp_short_constant(op: Exp) -> Any:
    """The conversion to base two uses a constant of six digits."""
    return np.exp2(op.x * 1.44270)


@mutant("NaN gives NaN", "special-values")
def exp_clamp_swallows_nan(op: Exp) -> Any:
    """Range reduction clamps with fmin and fmax."""
    return np.exp(np.fmax(np.fmin(op.x, 1000), -1000))


@mutant("the table of special values", "special-values")
def log_of_zero_is_finite(op: Log) -> Any:
    """The argument is raised to the least normal value."""
    return np.where(op.x == 0, np.log(op.dtype.normal_min), op.compute())


@mutant("a negative input gives NaN", "special-values")
def log_ignores_sign(op: Log) -> Any:
    """Exponent and fraction are extracted, and the sign is not."""
    return np.log(abs(op.x))


@mutant("the table of special values", "special-values")
def log_of_infinity_is_finite(op: Log) -> Any:
    """Infinity's exponent is treated like any other."""
    return np.log(np.minimum(op.x, op.dtype.maximum))


@mutant("the error bound", "special-values")
def log_misreads_subnormals(op: Log) -> Any:
    """A subnormal input is given a hidden bit."""
    return np.log(
        np.where(op.dtype.is_subnormal(op.x) & (op.x > 0), (op.x + op.dtype.normal_min) / 2, op.x)
    )


@mutant("the error bound", each=True)
def without_range_reduction(op: Sin | Cos) -> Any:
    """The argument is clamped to the polynomial's range."""
    return redo(op, input1=np.where(np.isfinite(op.x), np.clip(op.x, -2 * np.pi, 2 * np.pi), op.x))


@mutant("the error bound")
def sin_as_shifted_cos(op: Sin) -> Any:
    """A quarter turn is subtracted in the input's type, which loses small values."""
    return np.where(op.x == 0, op.x, np.cos(rounded(op.dtype, op.x - np.pi / 2)))


@mutant("the table of special values", "special-values")
def trigonometry_of_infinity_is_zero(op: Sin | Cos) -> Any:
    """Arguments past the range reduction give zero."""
    return np.where(np.isinf(op.x), 0, op.compute())
