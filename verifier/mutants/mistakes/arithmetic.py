"""Mistakes in elementwise arithmetic."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.binary import Add, Arithmetic, IntDiv, Mul, Pow, Sub
from tosa_conformance.verifier.mutants.helpers import (
    IREE,
    c_divide,
    floats,
    integers,
    poured,
    reads,
    redo,
    rounded,
    saturated,
    single,
    toward_zero,
    unsigned,
    with_data,
    wrap,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("integer results are exact", "overflow", integers, each=True)
def add_through_fp32(op: Add | Sub) -> Any:
    """Integers go through the floating-point unit, which keeps 24 bits."""
    return saturated(
        op.dtype, single(with_data(op, single(op.a), single(op.b)).compute()).astype(np.int64)
    )


@mutant("0.5 ulp", "rounding-tie", floats)
def add_rounds_toward_zero(op: Add | Sub) -> Any:
    """The sum is truncated."""
    return toward_zero(op.dtype, op.compute())


@mutant("overflow gives an infinity", "special-values", floats)
def add_saturates_floats(op: Add | Sub) -> Any:
    """A finite sum that overflows stops at the largest finite value."""
    return np.where(np.isfinite(op.reference), saturated(op.dtype, op.reference), op.reference)


@mutant("0.5 ulp", "rounding-tie", reads("bf16"))
def bf16_arithmetic_truncates(op: Arithmetic) -> Any:
    """The fp32 result is cut to its upper half."""
    return toward_zero(op.dtype, single(op.compute()))


@mutant("the order of operands", "broadcast")
def sub_swaps_when_broadcasting_first(op: Sub) -> Any:
    """The kernel broadcasts only its second operand, so the two are exchanged."""
    return op.b - op.a if op.input1.size < op.input2.size else None


@mutant("apply_sub_s", "overflow", integers)
def sub_negates_with_saturation(op: Sub) -> Any:
    """The second operand is negated in its own type, then added."""
    return op.a + saturated(op.dtype, -op.b)


@mutant("subnormal values are all flushed or all kept", "special-values", floats)
def sub_flushes_some_results(op: Sub) -> Any:
    """The vector loop flushes subnormal results, and its scalar tail keeps them."""
    in_tail = poured(op, np.arange(op.output.size)) >= op.output.size // 8 * 8
    return np.where(in_tail, op.reference, op.dtype.flush(op.reference))


@mutant("the product has 64 bits", "overflow", reads("i32"))
def mul_product_in_32_bits(op: Mul) -> Any:
    """The product wraps before it is shifted."""
    shift = op.shift.scalar
    return (wrap(op.a * op.b, 32) + (1 << shift >> 1)) >> shift


@mutant("the rounding term", "rounding-tie", reads("i32"))
def mul_shift_truncates(op: Mul) -> Any:
    """Nothing is added before the shift."""
    return (op.a * op.b) >> op.shift.scalar


@mutant("the rounding term", "rounding-tie", reads("i32"))
def mul_rounds_half_away(op: Mul) -> Any:
    """The magnitude is rounded, so negative ties go down."""
    return np.sign(op.a * op.b) * redo(op, input1=abs(op.a), input2=abs(op.b))


@mutant("the rounding term has 64 bits", "overflow", reads("i32"))
def mul_rounding_term_in_32_bits(op: Mul) -> Any:
    """The rounding term is made with a 32-bit shift."""
    return (op.a * op.b + wrap(1 << op.shift.scalar >> 1, 32)) >> op.shift.scalar


@mutant("the shift is up to 63", "", reads("i32"))
def mul_shift_has_five_bits(op: Mul) -> Any:
    """The shift is taken modulo 32."""
    return redo(op, shift=op.shift.scalar % 32)


@mutant("an unshifted product keeps its low 32 bits", "overflow", reads("i32"))
def mul_saturates(op: Mul) -> Any:
    """The product saturates."""
    return saturated(op.dtype, op.compute())


@mutant("inputs are widened to out_t", "overflow", reads("i8 i16"))
def mul_widens_late(op: Mul) -> Any:
    """Narrow inputs are multiplied in their own type."""
    return wrap(op.compute(), op.dtype.bits)


@mutant("inputs are signed", "unsigned", reads("i8 i16"))
def mul_zero_extends(op: Mul) -> Any:
    """Narrow inputs are widened without their signs."""
    return unsigned(op.input1) * unsigned(op.input2)


@mutant("the rounding term", "rounding-tie", reads("i32"))
def mul_double_rounds(op: Mul) -> Any:
    """RESCALE's helper is reused with double rounding on."""
    product, shift = op.a * op.b, op.shift.scalar
    extra = np.where(op.a >= 0, 1 << 30, -(1 << 30))
    return (product + (1 << shift >> 1) + extra) >> shift if shift > 31 else None


@mutant("infinity times zero is NaN", "special-values", floats)
def mul_zero_absorbs_infinity(op: Mul) -> Any:
    """As in older shader languages, zero times anything is zero."""
    return np.where((op.a == 0) | (op.b == 0), np.nan_to_num(op.reference), op.reference)


@mutant("the quotient is truncated")
def intdiv_floors(op: IntDiv) -> Any:
    """The quotient is rounded down, as in Python."""
    return op.a // op.b


@mutant("integer results are exact", "overflow")
def intdiv_through_fp32(op: IntDiv) -> Any:
    """The division is done in fp32."""
    return np.trunc(single(op.a) / single(op.b)).astype(np.int64)


@mutant("operands are signed", "unsigned")
def intdiv_unsigned(op: IntDiv) -> Any:
    """The unsigned instruction is used."""
    return unsigned(op.input1) // unsigned(op.input2)


@mutant("apply_intdiv_s", "overflow")
def intdiv_magnitude_overflows(op: IntDiv) -> Any:
    """Magnitudes are divided, and that of the least integer saturates."""
    return c_divide(np.maximum(op.a, -op.dtype.maximum), np.maximum(op.b, -op.dtype.maximum))


@mutant("the error bound", "special-values", reads("f16"), source=IREE + "issues/15936")
def pow_squares_base_in_fp16(op: Pow) -> Any:
    """An intermediate, the squared base, overflows fp16."""
    return np.where(np.isinf(rounded(op.dtype, op.a**2)), np.exp(np.inf * op.b), op.compute())


@mutant("0 to a positive power is 0", "special-values")
def pow_zero_base_gives_nan(op: Pow) -> Any:
    """The logarithm's domain check turns a base of zero into NaN."""
    return np.where(op.a == 0, np.nan, op.compute())


@mutant("the error bound")
def pow_rounds_exponent(op: Pow) -> Any:
    """The integer-power routine is called."""
    return op.a ** np.trunc(op.b)


@mutant("the error bound", "", reads("f32"))
def pow_logarithm_in_fp16(op: Pow) -> Any:
    """The logarithm is taken at medium precision."""
    return np.exp(op.b * rounded(DType.F16, np.log(op.a)))
