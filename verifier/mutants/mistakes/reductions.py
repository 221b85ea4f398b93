"""Mistakes in the reductions and ARGMAX."""

from functools import reduce
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.reduction import (
    ArgMax,
    ReduceAll,
    ReduceAny,
    ReduceExtremum,
    ReduceMax,
    ReduceMin,
    ReduceProduct,
    ReduceSum,
    Reduction,
)
from tosa_conformance.oracle.partial_sums import summed
from tosa_conformance.verifier.mutants.helpers import (
    IREE,
    LLVM,
    coarse,
    floats,
    ignoring,
    integers,
    poured,
    propagating,
    reads,
    redo,
    rounded,
    single,
    spread,
    toward_zero,
    unsigned,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("the initial value", "initial-value", floats, each=True, source=LLVM + "pull/222140")
def starts_finite(op: ReduceMax | ReduceMin) -> Any:
    """The running extreme starts at the largest finite magnitude."""
    limit = op.input.dtype.maximum
    return (
        np.maximum(op.compute(), -limit)
        if op.name == "REDUCE_MAX"
        else np.minimum(op.compute(), limit)
    )


@mutant("the initial value", "initial-value", floats, source=LLVM + "pull/222140")
def argmax_starts_finite(op: ArgMax) -> Any:
    """The lowest finite value does not beat -infinity."""
    return redo(op, input=np.maximum(op.input.values, op.input.dtype.minimum))


@mutant("the initial value", "initial-value")
def reduce_max_starts_at_zero(op: ReduceMax) -> Any:
    """The buffer is cleared, not filled with the least value."""
    return np.maximum(op.compute(), 0)


@mutant("the initial value", "initial-value", floats)
def reduce_max_starts_at_least_normal(op: ReduceMax) -> Any:
    """FLT_MIN is taken for the lowest value."""
    return np.maximum(op.compute(), op.input.dtype.normal_min)


@mutant("the initial value", "initial-value", integers)
def reduce_max_starts_symmetric(op: ReduceMax) -> Any:
    """It starts at minus the largest integer."""
    return np.maximum(op.compute(), -op.input.dtype.maximum)


@mutant("the initial value", "initial-value", integers)
def reduce_min_starts_at_int8_limit(op: ReduceMin) -> Any:
    """Every integer type starts at 127."""
    return np.minimum(op.compute(), 127)


@mutant(
    "PROPAGATE", "nan-mode", floats, propagating, source="https://github.com/apache/tvm/pull/19755"
)
def reduce_overwrites_nan(op: ReduceExtremum) -> Any:
    """A NaN survives only as the last element."""
    last = op.input.values.take([-1], op.axis)
    return np.where(np.isnan(last), last, redo(op, nan_mode="IGNORE"))


@mutant("PROPAGATE", "nan-mode", floats, propagating)
def reduce_keeps_only_first_nan(op: ReduceExtremum) -> Any:
    """It starts from the first element, and no later NaN wins a comparison."""
    first = op.input.values.take([0], op.axis)
    return np.where(np.isnan(first), first, redo(op, nan_mode="IGNORE"))


@mutant("IGNORE", "nan-mode", floats, ignoring)
def reduce_stuck_on_first_nan(op: ReduceExtremum) -> Any:
    """It starts from the first element, and nothing beats a NaN there."""
    return np.where(np.isnan(op.input.values.take([0], op.axis)), np.nan, op.compute())


@mutant("a line of NaNs gives NaN", "nan-mode", floats, ignoring)
def reduce_all_nan_is_infinite(op: ReduceExtremum) -> Any:
    """It starts at an infinity in either mode."""
    return np.where(
        np.isnan(op.reference), -np.inf if op.name == "REDUCE_MAX" else np.inf, op.reference
    )


@mutant("IGNORE", "nan-mode", floats)
def reduce_always_propagates(op: ReduceExtremum) -> Any:
    """The mode is ignored."""
    return redo(op, nan_mode="PROPAGATE")


@mutant("values are signed", "unsigned", integers)
def reduce_extremum_unsigned(op: ReduceExtremum) -> Any:
    """The unsigned instruction is used."""
    return redo(op, input=unsigned(op.input))


@mutant("acc_t is fp32", "accumulator", reads("bf16"), source=LLVM + "pull/158389")
def reduce_sum_bf16_accumulator(op: ReduceSum) -> Any:
    """Each partial sum is rounded to bf16."""
    return summed(op, DType.BF16)


@mutant("the dot-product bound", "dot-product", reads("f32"))
def reduce_sum_fp32_at_half_precision(op: ReduceSum) -> Any:
    """Inputs keep eleven bits, as on a tensor core."""
    return redo(op, input=coarse(op.input.values, 11))


@mutant("integer results are exact", "accumulator", integers)
def reduce_sum_through_fp32(op: ReduceSum) -> Any:
    """Integers are summed in fp32."""
    return op.reduce(np.add, single(op.input.values)).astype(np.int64)


@mutant("apply_mul_s")
def reduce_product_by_logarithms(op: ReduceProduct) -> Any:
    """Logarithms of the magnitudes are summed, and the sign is lost."""
    return abs(op.compute())


@mutant("NaN gives NaN", "special-values")
def reduce_product_stops_at_zero(op: ReduceProduct) -> Any:
    """The loop ends at a zero, and misses NaN and infinity."""
    return np.where(op.reduce(np.logical_or, op.input.values == 0), 0, op.compute())


@mutant("the error bound")
def reduce_product_truncates(op: ReduceProduct) -> Any:
    """Each partial product is rounded toward zero."""
    lines = np.split(op.input.values, op.input.shape[op.axis], op.axis)
    return reduce(lambda a, b: toward_zero(op.input.dtype, a * b), lines)


@mutant("any true value gives true", "long-axis")
def reduce_any_counts_in_a_byte(op: ReduceAny) -> Any:
    """True values are counted modulo 256."""
    return op.reduce(np.add, op.input.values.astype(np.int64)) % 256 != 0


@mutant("any true value gives true")
def reduce_any_is_parity(op: ReduceAny) -> Any:
    """One-bit values are added."""
    return op.reduce(np.logical_xor)


@mutant("the initial value", "initial-value")
def reduce_all_starts_false(op: ReduceAll) -> Any:
    """The buffer is cleared."""
    return spread(op, False)


@mutant("every element of the axis is read", "long-axis", each=True)
def drops_tail(
    op: ReduceAll | ReduceAny | ReduceMax | ReduceMin | ReduceProduct | ReduceSum | ArgMax,
) -> Any:
    """Elements after the last whole vector of sixteen are left out."""
    size = op.input.shape[op.axis]
    return (
        redo(op, input=op.input.data.take(range(size // 16 * 16), op.axis)) if size > 16 else None
    )


@mutant("every element of the axis is read", "long-axis")
def reduce_keeps_last_tile(op: Reduction) -> Any:
    """The accumulator is reset for each tile of 256."""
    size = op.input.shape[op.axis]
    return redo(op, input=op.input.data.take(range((size - 1) // 256 * 256, size), op.axis))


@mutant("the axis")
def reduce_axis_in_nchw(op: Reduction) -> Any:
    """The axis of a rank-4 tensor is not translated to the backend's layout."""
    return poured(op, redo(op, axis=(0, 3, 1, 2)[op.axis])) if op.input.rank == 4 else None


@mutant("the axis", "high-rank")
def reduce_axis_in_two_bits(op: Reduction) -> Any:
    """The axis has a field for four dimensions."""
    return poured(op, redo(op, axis=op.axis % 4))


@mutant("the result is written", "unit-axis")
def reduce_unit_axis_writes_nothing(op: Reduction) -> Any:
    """The loop over an axis of one element never runs."""
    return spread(op, 0) if op.input.shape[op.axis] == 1 else None


@mutant("every element of the axis is read", "long-axis", source=IREE + "issues/16112")
def argmax_misses_late_winner(op: ArgMax) -> Any:
    """Positions past 97 are not seen."""
    return redo(op, input=op.input.data.take(range(min(op.input.shape[op.axis], 98)), op.axis))


@mutant("the first maximum wins", "first-match")
def argmax_takes_last(op: ArgMax) -> Any:
    """The comparison includes equality."""
    return op.input.shape[op.axis] - 1 - redo(op, input=np.flip(op.input.data, op.axis))


@mutant("the first maximum wins", "first-match")
def argmax_tie_by_lane(op: ArgMax) -> Any:
    """Between four lanes, the lowest lane wins a tie."""
    order = np.argsort(np.arange(op.input.shape[op.axis]) % 4, kind="stable")
    return order[redo(op, input=op.input.data.take(order, op.axis))]


@mutant("the first NaN wins", "nan-mode", floats, propagating)
def argmax_takes_last_nan(op: ArgMax) -> Any:
    """Every NaN moves the index."""
    is_nan = np.flip(np.isnan(op.input.values), op.axis)
    return np.where(
        is_nan.any(op.axis), is_nan.shape[op.axis] - 1 - is_nan.argmax(op.axis), op.compute()
    )


@mutant("PROPAGATE", "nan-mode", floats)
def argmax_always_ignores_nan(op: ArgMax) -> Any:
    """No NaN wins a comparison."""
    return redo(op, nan_mode="IGNORE")


@mutant("IGNORE", "nan-mode", floats)
def argmax_always_propagates(op: ArgMax) -> Any:
    """The first NaN wins in either mode."""
    return redo(op, nan_mode="PROPAGATE")


@mutant("IGNORE", "nan-mode", floats, ignoring)
def argmax_nan_ties_with_infinity(op: ArgMax) -> Any:
    """NaN is replaced by -infinity, and beats a real one after it."""
    return redo(op, input=np.fmax(op.input.values, -np.inf))


@mutant("the index starts at 0", "nan-mode", floats, ignoring)
def argmax_all_nan_is_minus_one(op: ArgMax) -> Any:
    """The index starts at -1."""
    return np.where(np.isnan(op.input.values).all(op.axis), -1, op.compute())


@mutant("the initial value", "initial-value")
def argmax_starts_at_zero(op: ArgMax) -> Any:
    """No negative value can win."""
    return redo(op, input=np.maximum(op.input.values, 0))


@mutant("out_t is int32", "long-axis")
def argmax_index_in_input_type(op: ArgMax) -> Any:
    """The index is carried in a lane of the input's type."""
    return (
        rounded(op.input.dtype, op.compute()).astype(np.int64) if op.input.dtype.bits < 32 else None
    )


@mutant("the sign of a zero is ignored", "special-values", floats)
def argmax_orders_zeros(op: ArgMax) -> Any:
    """+0 beats an earlier -0."""
    values = op.input.values
    return redo(op, input=np.where((values == 0) & np.signbit(values), -1e-300, values))
