"""Mistakes in the shifts, and in the bitwise and logical operators."""

from typing import Any

import numpy as np

from tosa_conformance.ops.binary import (
    ArithmeticRightShift,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    LogicalAnd,
    LogicalLeftShift,
    LogicalOr,
    LogicalRightShift,
    LogicalXor,
    Shift,
)
from tosa_conformance.verifier.mutants.helpers import (
    LLVM,
    c_divide,
    given,
    redo,
    saturated,
    unsigned,
    wrap,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "rounding needs an amount above 0", "identity", given(round=True), source=LLVM + "pull/159930"
)
def shift_rounds_at_zero(op: ArithmeticRightShift) -> Any:
    """The rounding bit is fetched with a shift of -1, which the processor wraps."""
    return (op.a >> op.b) + ((op.a >> ((op.b - 1) & 31)) & 1)


@mutant("the round attribute", "rounding-tie")
def shift_ignores_round(op: ArithmeticRightShift) -> Any:
    """It never rounds."""
    return redo(op, round=False)


@mutant("the round attribute")
def shift_always_rounds(op: ArithmeticRightShift) -> Any:
    """It always rounds."""
    return redo(op, round=True)


@mutant("the rounding bit is added after the shift", "overflow", given(round=True))
def shift_adds_half_first(op: ArithmeticRightShift) -> Any:
    """Half is added in the input's type, where it can overflow."""
    return wrap(op.a + (1 << op.b >> 1), op.dtype.bits) >> op.b


@mutant("apply_arith_rshift", "", given(round=False))
def shift_as_division(op: ArithmeticRightShift) -> Any:
    """A division by a power of two truncates negative values."""
    return c_divide(op.a, 1 << op.b)


@mutant("ties go up", "rounding-tie", given(round=True))
def shift_rounds_to_even(op: ArithmeticRightShift) -> Any:
    """Ties go to the even neighbour."""
    return np.rint(op.a / (1 << op.b)).astype(np.int64)


@mutant("apply_arith_rshift", "unsigned")
def arithmetic_shift_is_logical(op: ArithmeticRightShift) -> Any:
    """Zeros are shifted in."""
    return redo(op, input1=unsigned(op.input1))


@mutant("apply_logical_rshift", "unsigned")
def logical_shift_is_arithmetic(op: LogicalRightShift) -> Any:
    """The sign is shifted in."""
    return op.a >> op.b


@mutant("apply_logical_rshift", "unsigned")
def logical_shift_promotes_first(op: LogicalRightShift) -> Any:
    """A narrow value is sign-extended to 32 bits before the shift."""
    return (op.a & 0xFFFF_FFFF) >> op.b


@mutant("bits shifted out are lost", "overflow")
def left_shift_saturates(op: LogicalLeftShift) -> Any:
    """The saturating instruction is used."""
    return saturated(op.dtype, op.compute())


@mutant("the amount is up to 31")
def shift_amount_has_four_bits(op: Shift) -> Any:
    """The 16-bit kernel's mask is applied to every amount."""
    return redo(op, input2=op.b & 15)


@mutant("each element has its own amount")
def shift_takes_one_amount(op: Shift) -> Any:
    """The first amount is used for the whole tensor."""
    return redo(op, input2=op.input2.scalar)


@mutant("every bit is combined", always_wrong="It is right only for inputs of 0 and 1.")
def bitwise_and_is_logical(op: BitwiseAnd) -> Any:
    """The code has && for &."""
    return (op.a != 0) & (op.b != 0)


@mutant("every bit is combined", always_wrong="It is right only where no bit is set twice.")
def bitwise_or_adds(op: BitwiseOr) -> Any:
    """A target without OR adds instead."""
    return op.a + op.b


@mutant("every bit is combined")
def bitwise_xor_in_16_bits(op: BitwiseXor) -> Any:
    """The kernel has 16-bit lanes."""
    return wrap(op.compute(), 16)


@mutant("true and true give false")
def logical_xor_is_or(op: LogicalXor) -> Any:
    """It is mapped to OR."""
    return op.a | op.b


@mutant("true and true give true")
def logical_or_wraps(op: LogicalOr) -> Any:
    """One-bit values are added."""
    return op.a != op.b


@mutant("false and false give false")
def logical_and_is_equality(op: LogicalAnd) -> Any:
    """It tests whether the operands agree."""
    return op.a == op.b
