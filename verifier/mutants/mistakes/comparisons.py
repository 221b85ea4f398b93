"""Mistakes in comparing, selecting and broadcasting."""

from typing import Any

import numpy as np

from tosa_conformance.ops.base.elementwise import Binary
from tosa_conformance.ops.binary import Extremum, Maximum, Minimum
from tosa_conformance.ops.comparison import Comparison, Equal, Greater, GreaterEqual, Select
from tosa_conformance.verifier.mutants.helpers import (
    floats,
    ignoring,
    integers,
    poured,
    propagating,
    redo,
    single,
    spread,
    unsigned,
    wrap,
    writes,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("PROPAGATE", "nan-mode", floats, each=True)
def ignores_nan_mode(op: Maximum | Minimum) -> Any:
    """C's fmax or fmin is called in either mode."""
    return redo(op, nan_mode="IGNORE")


@mutant("IGNORE", "nan-mode", floats, each=True)
def always_propagates(op: Maximum | Minimum) -> Any:
    """NaN is propagated in either mode."""
    return redo(op, nan_mode="PROPAGATE")


@mutant("compare_nan", "nan-mode", floats, propagating)
def extremum_takes_second_on_nan(op: Extremum) -> Any:
    """As on x86, an unordered comparison picks the second operand."""
    return np.where(np.isnan(op.a), op.b, op.compute())


@mutant("compare_nan", "nan-mode", floats, ignoring)
def extremum_takes_first_on_nan(op: Extremum) -> Any:
    """Only the second operand is tested for NaN."""
    return np.where(np.isnan(op.a), op.a, op.compute())


@mutant("two NaNs give NaN", "nan-mode", floats, ignoring)
def extremum_of_two_nans_is_infinite(op: Extremum) -> Any:
    """NaN is ignored by replacing it with an infinity."""
    return np.where(
        np.isnan(op.reference), -np.inf if op.name == "MAXIMUM" else np.inf, op.reference
    )


@mutant("operands are signed", "unsigned", integers)
def extremum_unsigned(op: Extremum) -> Any:
    """The unsigned instruction is used."""
    return redo(op, input1=unsigned(op.input1), input2=unsigned(op.input2))


@mutant("apply_max_s", "overflow", integers)
def maximum_by_difference(op: Maximum) -> Any:
    """It tests the sign of a difference that can overflow."""
    return np.where(wrap(op.a - op.b, 32) >= 0, op.a, op.b)


@mutant("the sign of a zero is ignored", "special-values", floats)
def equal_compares_bits(op: Equal) -> Any:
    """The two zeros differ."""
    return op.compute() & (np.signbit(op.a) == np.signbit(op.b))


@mutant("a comparison with NaN is false", "special-values", floats)
def equal_nan_matches_nan(op: Equal) -> Any:
    """NaN equals NaN."""
    return op.compute() | (np.isnan(op.a) & np.isnan(op.b))


@mutant("infinities of one sign are equal", "special-values", floats)
def equal_by_difference(op: Equal) -> Any:
    """It tests whether the difference is zero."""
    return op.a - op.b == 0


@mutant("the result is exact", "", floats)
def equal_within_epsilon(op: Equal) -> Any:
    """Neighbouring values count as equal."""
    return op.compute() | (abs(op.a - op.b) <= op.dtype.spacing(op.a))


@mutant("a comparison with NaN is false", "special-values", floats)
def greater_is_not_less_equal(op: Greater) -> Any:
    """It negates the opposite comparison."""
    return ~(op.a <= op.b)


@mutant("a comparison with NaN is false", "special-values", floats)
def greater_equal_is_not_less(op: GreaterEqual) -> Any:
    """It negates the opposite comparison."""
    return ~(op.a < op.b)


@mutant("the comparison is strict")
def greater_includes_equal(op: Greater) -> Any:
    """Equal values pass."""
    return op.a >= op.b


@mutant("equal values pass")
def greater_equal_is_strict(op: GreaterEqual) -> Any:
    """Equal values fail."""
    return op.a > op.b


@mutant("the sign of a zero is ignored", "special-values", floats)
def greater_orders_zeros(op: Greater) -> Any:
    """A total order puts +0 above -0."""
    return op.compute() | ((op.a == op.b) & ~np.signbit(op.a) & np.signbit(op.b))


@mutant("the result is exact", "overflow", integers)
def greater_by_difference(op: Greater | GreaterEqual) -> Any:
    """It tests the sign of a difference that can overflow."""
    return redo(op, input1=wrap(op.a - op.b, 32), input2=0)


@mutant("operands are signed", "unsigned", integers)
def comparison_unsigned(op: Greater | GreaterEqual) -> Any:
    """The unsigned predicate is used."""
    return redo(op, input1=unsigned(op.input1), input2=unsigned(op.input2))


@mutant("the result is exact", "", integers)
def comparison_through_fp32(op: Comparison) -> Any:
    """Large integers that are close together become equal in fp32."""
    return redo(op, input1=single(op.a), input2=single(op.b))


@mutant("the other operand is not read", "special-values", writes("f16 bf16 f32"))
def select_by_arithmetic(op: Select) -> Any:
    """The operands are blended with weights of 0 and 1."""
    return np.where(
        np.isfinite(np.where(op.input1.data, op.input3.values, op.input2.values)),
        op.compute(),
        np.nan,
    )


@mutant("apply_broadcast", "broadcast")
def select_condition_not_broadcast(op: Select) -> Any:
    """The condition is read as if it had the output's shape."""
    return redo(op, input1=poured(op, op.input1.data))


@mutant("apply_broadcast", "broadcast")
def select_else_not_broadcast(op: Select) -> Any:
    """The third operand is read as if it had the output's shape."""
    return redo(op, input3=poured(op, op.input3.data))


@mutant("apply_broadcast", "broadcast")
def broadcast_by_flat_index(op: Binary) -> Any:
    """The smaller operand is repeated end to end, which suits leading axes only."""
    return redo(op, input2=poured(op, op.input2.data))


@mutant("apply_broadcast", "broadcast")
def broadcast_second_only(op: Binary) -> Any:
    """The first operand is assumed to have the output's shape."""
    return redo(op, input1=poured(op, op.input1.data))


@mutant("apply_broadcast", "broadcast")
def broadcast_skipped_for_equal_counts(op: Binary) -> Any:
    """Operands with equally many elements take the path for equal shapes."""
    return (
        redo(op, input1=poured(op, op.a), input2=poured(op, op.b))
        if op.input1.size == op.input2.size and op.name != "LOGICAL_RIGHT_SHIFT"
        else None
    )


@mutant("apply_broadcast", "high-rank")
def broadcast_in_four_axes(op: Binary) -> Any:
    """Axes before the last four get no stride in a broadcast operand."""
    outer = (slice(1),) * max(op.input2.rank - 4, 0)
    return (
        spread(op, redo(op, input2=op.input2.data[outer]))
        if outer and op.input1.shape != op.input2.shape
        else None
    )
