"""Mistakes in pooling."""

from typing import Any

import numpy as np

from tosa_conformance.ops.pooling import AvgPool2d, MaxPool2d
from tosa_conformance.oracle.partial_sums import summed
from tosa_conformance.verifier.mutants.helpers import (
    c_divide,
    floats,
    given,
    ignoring,
    integers,
    poured,
    reads,
    redo,
    unsigned,
    wrap,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("count leaves out padding", "padding")
def avg_pool_counts_padding(op: AvgPool2d) -> Any:
    """The divisor is the kernel's size."""
    return redo(op, count=lambda: np.full((1, 1, 1), np.prod(op.kernel)))


@mutant("count leaves out padding", "padding")
def avg_pool_counts_trailing_padding(op: AvgPool2d) -> Any:
    """Only the top and left padding leave the divisor."""
    return redo(
        op, count=lambda: np.outer(*((index >= 0).sum(1) for index in op.taps()))[:, :, None]
    )


@mutant("count leaves out padding", "padding")
def avg_pool_count_clips_one_side(op: AvgPool2d) -> Any:
    """A window that overhangs both ends is corrected for one."""
    counts = [
        np.minimum((index >= 0).sum(1), (index < size).sum(1))
        for index, size in zip(op.taps(), op.input.shape[1:3], strict=True)
    ]
    return redo(op, count=lambda: np.outer(*counts)[:, :, None])


@mutant("apply_scale_32", "rounding-tie", integers)
def avg_pool_truncates(op: AvgPool2d) -> Any:
    """An integer division is used."""
    return redo(op, divide=c_divide)


@mutant("reciprocal_scale", "rounding-tie", integers)
def avg_pool_rounds_half_up(op: AvgPool2d) -> Any:
    """Half the count is added before a floor, so negative ties go up."""
    return redo(op, divide=lambda total, count: (2 * total + count) // (2 * count))


@mutant("reciprocal_scale", "rounding-tie", integers)
def avg_pool_rounds_to_even(op: AvgPool2d) -> Any:
    """The mean is taken in floating point."""
    return redo(op, divide=lambda total, count: np.rint(total / count).astype(np.int64))


@mutant("reciprocal_scale", "rounding-tie", integers)
def avg_pool_short_reciprocal(op: AvgPool2d) -> Any:
    """The reciprocal has 16 fraction bits."""
    return redo(op, divide=lambda total, count: (total * (65536 // count + 1) + 32768) >> 16)


@mutant("acc_t is int32", "accumulator", reads("i8"))
def avg_pool_sum_in_16_bits(op: AvgPool2d) -> Any:
    """The sum wraps at 16 bits."""
    return redo(op, total=lambda read: wrap(op.total(read), 16))


@mutant("padding adds nothing", "padding zero-point", integers)
def avg_pool_zero_point_for_whole_kernel(op: AvgPool2d) -> Any:
    """The zero point is subtracted for padded cells as well."""
    return redo(
        op,
        total=lambda read: op.total(read) - op.input_zp.scalar * (np.prod(op.kernel) - op.count()),
    )


@mutant("input_zp is subtracted first", "zero-point", integers)
def avg_pool_zero_point_after_division(op: AvgPool2d) -> Any:
    """The raw values are averaged, which moves the ties."""
    return redo(op, input_zp=0, output_zp=op.output_zp.scalar - op.input_zp.scalar)


@mutant("input_zp and output_zp", "zero-point", integers)
def avg_pool_ignores_zero_points(op: AvgPool2d) -> Any:
    """The two are assumed to be equal."""
    return redo(op, output_zp=op.input_zp.data)


@mutant("apply_clip_s", "overflow", integers)
def avg_pool_wraps(op: AvgPool2d) -> Any:
    """The result is not clipped."""
    return op.divide(op.total(op.centred), op.count()) + op.output_zp.scalar


@mutant("acc_type", "accumulator", floats)
def avg_pool_ignores_acc_type(op: AvgPool2d) -> Any:
    """Sums are kept in the input's type."""
    return summed(op, op.input.dtype)


@mutant("zero points", "identity", given(kernel=(1, 1), stride=(1, 1)))
def avg_pool_unit_kernel_dropped(op: AvgPool2d) -> Any:
    """A 1x1 pool is deleted, whatever the zero points."""
    return op.input.data


@mutant("each window is summed alone", "special-values", floats)
def avg_pool_by_running_sum(op: AvgPool2d) -> Any:
    """A sliding sum carries NaN and infinity into later windows of the row."""
    spoiled = np.logical_or.accumulate(~np.isfinite(op.reference), 2)
    return np.where(spoiled & np.isfinite(op.reference), np.nan, op.reference)


@mutant("kernel is y, then x")
def pool_kernel_swapped(op: AvgPool2d | MaxPool2d) -> Any:
    """The kernel is read as width, height."""
    return redo(op, kernel=op.kernel[::-1])


@mutant("pad", "operator-rewrite")
def pool_taken_for_global(op: AvgPool2d | MaxPool2d) -> Any:
    """A kernel of the input's size becomes a reduction, whatever the padding."""
    whole = [
        np.tile(np.arange(k), (size, 1))
        for k, size in zip(op.kernel, op.output.shape[1:3], strict=True)
    ]
    return redo(op, taps=lambda: whole) if op.kernel == op.input.shape[1:3] else None


@mutant("padding is not read", "padding")
def max_pool_pads_with_zero(op: MaxPool2d) -> Any:
    """Padded cells take part as zeros."""
    return redo(op, pool=lambda function, read, neutral: op.pool(function, read, 0))


@mutant("the initial value", "initial-value")
def max_pool_starts_at_zero(op: MaxPool2d) -> Any:
    """The output is cleared first."""
    return np.maximum(op.compute(), 0)


@mutant("the initial value", "initial-value", floats)
def max_pool_starts_finite(op: MaxPool2d) -> Any:
    """It starts at the lowest finite value."""
    return np.maximum(op.compute(), op.input.dtype.minimum)


@mutant("the initial value", "initial-value", reads("i16"))
def max_pool_int16_starts_at_int8_limit(op: MaxPool2d) -> Any:
    """It starts at -128."""
    return np.maximum(op.compute(), -128)


@mutant("PROPAGATE", "nan-mode", floats)
def max_pool_always_ignores_nan(op: MaxPool2d) -> Any:
    """The mode is ignored."""
    return redo(op, nan_mode="IGNORE")


@mutant("IGNORE", "nan-mode", floats)
def max_pool_always_propagates(op: MaxPool2d) -> Any:
    """The mode is ignored."""
    return redo(op, nan_mode="PROPAGATE")


@mutant("a window of NaNs gives NaN", "nan-mode", floats, ignoring)
def max_pool_all_nan_is_infinite(op: MaxPool2d) -> Any:
    """It starts at -infinity in either mode."""
    return np.fmax(op.compute(), -np.inf)


@mutant("padding is not read", "nan-mode padding", floats, ignoring)
def max_pool_padding_beats_nan(op: MaxPool2d) -> Any:
    """Padding of -infinity wins over a window of NaNs."""
    return redo(op, pool=lambda function, read, neutral: op.pool(function, read, -np.inf))


@mutant("values are signed", "unsigned", reads("i8"))
def max_pool_unsigned(op: MaxPool2d) -> Any:
    """The uint8 kernel is used."""
    return op.pool(np.maximum, unsigned, 0)


@mutant("stride", "identity", given(kernel=(1, 1)))
def max_pool_unit_kernel_dropped(op: MaxPool2d) -> Any:
    """A 1x1 pool is deleted, whatever its stride."""
    return poured(op, op.input.data)
