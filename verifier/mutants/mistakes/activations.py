"""Mistakes in the activation functions and TABLE."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.activation import Clamp, Erf, Sigmoid, Tanh
from tosa_conformance.ops.binary import Table
from tosa_conformance.verifier.mutants.helpers import (
    EXECUTORCH,
    LLVM,
    c_divide,
    floats,
    ignoring,
    reads,
    redo,
    rounded,
    saturated,
    single,
    unsigned,
    wrap,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("the error bound", "special-values")
def sigmoid_overflows(op: Sigmoid) -> Any:
    """exp(x) / (1 + exp(x)) is infinity over infinity for large inputs."""
    grown = single(np.exp(op.x))
    return np.where(np.isinf(grown), np.nan, op.compute())


@mutant("the error bound")
def sigmoid_from_tanh(op: Sigmoid) -> Any:
    """0.5 + 0.5 tanh(x / 2) cancels for negative inputs."""
    return 0.5 + 0.5 * rounded(op.dtype, np.tanh(op.x / 2))


@mutant("the error bound")
def sigmoid_cut_off(op: Sigmoid) -> Any:
    """Inputs below -18 give zero."""
    return np.where(op.x < -18, 0, op.compute())


@mutant("the error bound", "special-values")
def tanh_overflows(op: Tanh) -> Any:
    """A quotient of exponentials is infinity over infinity for large inputs."""
    return np.where(np.isinf(single(np.exp(2 * op.x))), np.nan, op.compute())


@mutant("the table of special values", "special-values")
def tanh_loses_negative_zero(op: Tanh) -> Any:
    """2 sigmoid(2x) - 1 is +0 for either zero."""
    return op.compute() + 0.0


@mutant("the error bound")
def tanh_saturates_early(op: Tanh) -> Any:
    """Inputs beyond 4 give exactly one."""
    return np.where(abs(op.x) > 4, np.sign(op.x), op.compute())


@mutant("5 ulp")
def erf_from_tanh(op: Erf) -> Any:
    """The approximation that GELU uses stands in."""
    return np.tanh(2 / np.sqrt(np.pi) * (op.x + 0.08943 * op.x**3))


@mutant("5 ulp")
def erf_as_one_minus_erfc(op: Erf) -> Any:
    """The result is subtracted from one, which loses small values."""
    return np.copysign(1 - single(1 - abs(op.compute())).astype(np.float64), op.x)


@mutant("apply_clip_s", "", floats, source=LLVM + "issues/57095")
def clamp_bounds_swapped(op: Clamp) -> Any:
    """It takes the minimum with the lower bound, then the maximum with the upper."""
    return np.maximum(np.minimum(op.x, op.min_val), op.max_val)


@mutant("an ignored NaN gives min_val", "nan-mode", floats, ignoring)
def clamp_nan_gives_maximum(op: Clamp) -> Any:
    """The upper bound is applied first."""
    return np.fmax(np.fmin(op.x, op.max_val), op.min_val)


@mutant("PROPAGATE", "nan-mode", floats)
def clamp_always_ignores_nan(op: Clamp) -> Any:
    """NaN is clamped in either mode."""
    return redo(op, nan_mode="IGNORE")


@mutant("IGNORE", "nan-mode", floats)
def clamp_always_propagates(op: Clamp) -> Any:
    """NaN passes in either mode."""
    return redo(op, nan_mode="PROPAGATE")


@mutant("bounds have the input's type", "", reads("i16"))
def clamp_bounds_in_8_bits(op: Clamp) -> Any:
    """The bounds are limited to int8."""
    return redo(
        op, min_val=saturated(DType.I8, op.min_val), max_val=saturated(DType.I8, op.max_val)
    )


@mutant("bounds have the input's type", "", floats)
def clamp_bounds_are_whole(op: Clamp) -> Any:
    """The integer attributes of earlier versions are read."""
    return redo(op, min_val=np.trunc(op.min_val), max_val=np.trunc(op.max_val))


@mutant("max_val")
def clamp_taken_for_relu(op: Clamp) -> Any:
    """A lower bound of zero selects ReLU, whatever the upper bound."""
    return (
        redo(op, max_val=np.inf if op.dtype.is_float else op.dtype.maximum)
        if op.min_val == 0
        else None
    )


@mutant("infinities compare as equal", "special-values", floats)
def clamp_infinite_bounds_finite(op: Clamp) -> Any:
    """An infinite bound is stored as the largest finite value."""
    return saturated(op.dtype, op.compute())


@mutant("apply_lookup_s", "every-value", reads("i16"), source=EXECUTORCH + "pull/21629")
def table_last_interval_flat(op: Table) -> Any:
    """Entry 512 repeats entry 511."""
    return redo(op, table=np.append(op.table.values[:512], op.table.values[511]))


@mutant("apply_lookup_s", "", reads("i16"))
def table_index_wraps(op: Table) -> Any:
    """The index after 511 is 0."""
    return redo(op, table=np.append(op.table.values[:512], op.table.values[0]))


@mutant("the index is the value plus 128", "every-value", reads("i8"))
def table_indexed_by_byte(op: Table) -> Any:
    """The input's bits are the index."""
    return op.table.data[op.x & 0xFF]


@mutant("the index is the value plus 128", "every-value", reads("i8"))
def table_is_symmetric(op: Table) -> Any:
    """The input is limited to -127, as in symmetric quantization."""
    return redo(op, input1=np.maximum(op.x, -127))


@mutant("apply_lookup_s", "", reads("i16"))
def table_does_not_interpolate(op: Table) -> Any:
    """The fraction is dropped."""
    return op.segment()[0] << 7


@mutant("apply_lookup_s", "overflow", reads("i16"))
def table_slope_product_in_16_bits(op: Table) -> Any:
    """The slope times the fraction is kept in 16 bits."""
    base, slope = op.segment()
    return (base << 7) + wrap(slope * (op.x & 0x7F), 16)


@mutant("entries are signed", "unsigned", reads("i16"))
def table_entries_unsigned(op: Table) -> Any:
    """Entries are zero-extended."""
    return redo(op, table=unsigned(op.table))


@mutant("apply_lookup_s", "", reads("i16"))
def table_divides_toward_zero(op: Table) -> Any:
    """The index is found by a signed division."""
    index = c_divide(op.x, 128) + 256
    base = op.table.values[index]
    return (base << 7) + (op.table.values[index + 1] - base) * (op.x & 0x7F)
