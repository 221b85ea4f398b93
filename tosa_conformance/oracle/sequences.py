"""What an operator may give when its inputs are inexact.

The "Operator sequence precision requirement" lets each operator of a graph meet its own bound at
the same or a higher precision. So an input is known only as an interval. The result lies between
the least and the greatest exact result over those intervals, widened by the operator's own bound.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from tosa_conformance.core.accuracy import (
    EXACT_WITH_EITHER_ZERO,
    SEQUENCE,
    TABULATED,
    Band,
    Tolerance,
    rounded_up,
)
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.intervals import Interval
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.oracle.analysis import Unpredictable, check_requirements

_BELOW_EVERY_TYPE = sys.float_info.min


class Unbounded(Exception):
    """The graph is valid, but the specification gives no bound on its result."""


def interval_of(dtype: DType, band: Band) -> Interval:
    """What the next operator may be given for a result that has this band."""
    reference, tolerance = dtype.widen(band.reference), band.tolerance
    if tolerance.is_exact:
        return _with_flushing(dtype, Interval(reference, reference))
    if tolerance.scale is not None and np.isinf(tolerance.above).any():
        raise Unbounded("an operator reads a block that may hold anything")
    if not dtype.is_float:
        low = reference - np.asarray(tolerance.below, np.int64)
        ends = _within_type(dtype, low, reference + np.asarray(tolerance.above, np.int64))
        return Interval(ends.low != 0, ends.high != 0) if dtype is DType.BOOL else ends
    tolerance = _held_to_table(tolerance)
    low, high = reference - tolerance.below, reference + tolerance.above
    # The bound is on the rounded result, and a higher precision hands on the unrounded one.
    has_error = low < high
    low = low - np.where(has_error & (low != 0), dtype.spacing(low) / 2, 0)
    high = high + np.where(has_error & (high != 0), dtype.spacing(high) / 2, 0)
    interval = _with_flushing(dtype, _with_overflow(dtype, low, high))
    return interval.opened(np.isinf(tolerance.above) & ~np.isnan(reference))


def _held_to_table(tolerance: Tolerance, where: Any = True) -> Tolerance:
    """The formula bounds nothing at LOG(0) and the like, but a table states those results."""
    if not np.any(is_tabulated := tolerance.flags & TABULATED):
        return tolerance
    is_stated = (is_tabulated != 0) & np.isinf(tolerance.above) & where
    below, above = (np.where(is_stated, 0, each) for each in (tolerance.below, tolerance.above))
    return replace(tolerance, below=below, above=above)


def _with_flushing(dtype: DType, interval: Interval) -> Interval:
    if not dtype.may_flush:
        return interval
    low_is_tiny = (interval.low > 0) & (interval.low < dtype.normal_min)
    high_is_tiny = (interval.high < 0) & (interval.high > -dtype.normal_min)
    if not (low_is_tiny.any() or high_is_tiny.any()):
        return interval
    return Interval(
        np.where(low_is_tiny, 0, interval.low), np.where(high_is_tiny, 0, interval.high)
    )


def _with_overflow(dtype: DType, low: Array, high: Array) -> Interval:
    """A finite value past the largest overflows, unless a higher precision keeps it."""
    down, up = low < dtype.minimum, high > dtype.maximum
    if not (down.any() or up.any()):
        return Interval(low, high)
    if not dtype.has_infinity:
        return Interval(low, high).opened(down | up)
    return Interval(
        np.select([down, low < np.inf], [-np.inf, np.minimum(low, dtype.maximum)], low),
        np.select([up, high > -np.inf], [np.inf, np.maximum(high, dtype.minimum)], high),
    )


def _within_type(dtype: DType, low: Array, high: Array) -> Interval:
    """An integer that may have wrapped could be any."""
    wraps = ~(dtype.holds(low) & dtype.holds(high))
    return Interval(np.where(wraps, dtype.minimum, low), np.where(wraps, dtype.maximum, high))


def carried_bands(op: Operator, given: Sequence[Interval], results: Sequence[Value]) -> list[Band]:
    """A band for each of the operator's `results`, which are those of one legal run."""
    for operand, value, interval in zip(op.input_operands, op.inputs, given, strict=True):
        is_inexact = not (interval.is_point or value.dtype.is_float)
        if is_inexact and (operand.constant or value.dtype is DType.I64):
            raise Unbounded(f"{op.name} is steered by an inexact result")
    given = as_compared(op, given)
    reach = op.reach(given)
    probes = [_at(op, values) for values in _probes(op, given, only_for_error=bool(reach))]
    try:
        for probe in probes:
            check_requirements(probe)
    except Unpredictable as violation:
        raise Unbounded(f"an inexact result may break {violation}") from None
    tolerances = zip(*(probe.tolerances() for probe in probes), strict=True)
    bands = []
    for number, (result, errors) in enumerate(zip(results, tolerances, strict=True)):
        exact = reach[number] if reach else _hull([probe.results()[number] for probe in probes])
        if result.dtype.is_float and not op.monotonic:
            raise Unbounded(f"{op.name} reads an inexact integer as unsigned")
        if result.dtype.is_float:
            if op.elementwise:
                is_certain = reduce(np.logical_and, (each.low == each.high for each in given))
                errors = tuple(_held_to_table(error, is_certain) for error in errors)
            bands.append(_float_band(result, _with_error(exact, errors)))
        else:
            interval = _with_error(exact, errors) if op.monotonic else _unknown(op, given)
            bands.append(_integer_band(result, interval))
    return bands


def as_compared(op: Operator, given: Sequence[Interval]) -> Sequence[Interval]:
    """Where zeros are ordered, a zero that is only known as an interval may be the lesser one."""
    orders_zeros = op.compares and op.context.orders_zeros
    return list(map(_with_either_zero, given)) if orders_zeros else given


def _with_either_zero(interval: Interval) -> Interval:
    if interval.low.dtype != np.float64:
        return interval
    low = np.where(interval.low == 0, -_BELOW_EVERY_TYPE, interval.low)
    return Interval(low, interval.high)


def _probes(
    op: Operator, given: Sequence[Interval], *, only_for_error: bool
) -> Iterator[Sequence[Array]]:
    """The inputs at which a result, or its permitted error, is least or greatest."""
    if op.elementwise:
        yield from product(*(_candidates(op, given, each) for each in given))
        return
    if op.outputs[0].dtype.is_float or only_for_error:
        yield [each.farthest for each in given]
    if not only_for_error:
        yield [each.low for each in given]
        yield [each.high for each in given]
        if any(each.is_open.any() for each in given):
            yield [_with_nan(each) for each in given]


def _candidates(op: Operator, given: Sequence[Interval], interval: Interval) -> list[Array]:
    if interval.is_point and not op.reads_zero_sign:
        return [interval.low]
    found = [interval.low, interval.high]
    for point in op.turning_points(given):
        if (inside := interval.includes(point)).any():
            found.append(np.where(inside, point, interval.low))
    if interval.is_open.any():  # a finite value too: SIN makes NaN of both ends
        found += [_with_nan(interval), np.where(interval.is_open, 0, interval.low)]
    return found


def _with_nan(interval: Interval) -> Array:
    is_open = interval.is_open
    return np.where(is_open, np.nan, interval.low) if is_open.any() else interval.low


def _at(op: Operator, values: Sequence[Array]) -> Operator:
    """The operator on other inputs. Floats are not rounded to their type."""
    return op.with_inputs(
        [
            Value(old.tensor, np.asarray(new) if old.dtype.is_float else old.dtype.narrow(new))
            for old, new in zip(op.inputs, values, strict=True)
        ]
    )


def _hull(results: Sequence[Any]) -> Interval:
    low, high = reduce(np.minimum, results), reduce(np.maximum, results)
    if low.dtype.kind != "f":
        return Interval(np.asarray(low, np.int64), np.asarray(high, np.int64))
    only_some_are_nan = np.isnan(low) & ~np.isnan(reduce(np.fmin, results))
    return Interval(low, high).opened(only_some_are_nan)


def _with_error(exact: Interval, tolerances: Sequence[Tolerance]) -> Interval:
    if all(tolerance.is_exact for tolerance in tolerances):
        return exact
    below = reduce(np.maximum, (tolerance.below for tolerance in tolerances))
    above = reduce(np.maximum, (tolerance.above for tolerance in tolerances))
    widened = Interval(exact.low - below, exact.high + above)
    return widened.opened(~np.isfinite(above) & ~np.isnan(exact.low))


def _unknown(op: Operator, given: Sequence[Interval]) -> Interval:
    """For an integer operator that keeps no order: any value wherever an input is in doubt."""
    dtype = op.outputs[0].dtype
    in_doubt = reduce(np.logical_or, (each.low != each.high for each in given if not each.is_point))
    return Interval(np.where(in_doubt, dtype.minimum, 0), np.where(in_doubt, dtype.maximum, 0))


def _integer_band(result: Value, interval: Interval) -> Band:
    low, high = (np.broadcast_to(end, result.shape) for end in (interval.low, interval.high))
    if (is_certain := low == high).all():
        return Band(result.data, EXACT_WITH_EITHER_ZERO)
    if low.dtype.kind == "f":
        low, high = np.floor(low).astype(np.int64), np.ceil(high).astype(np.int64)
    ends, value = _within_type(result.dtype, low, high), result.values.astype(np.int64)
    below, above = (np.where(is_certain, 0, gap) for gap in (value - ends.low, ends.high - value))
    return Band(result.data, replace(SEQUENCE, below=below, above=above))


def _float_band(result: Value, interval: Interval) -> Band:
    """The reference is the given result, unless that overflowed and need not have."""
    low, high = (np.broadcast_to(end, result.shape) for end in (interval.low, interval.high))
    is_certain, is_open = ~(low < high), interval.is_open
    past_largest = 2 * result.dtype.maximum  # the judge takes such an end for an infinity
    ends = np.clip(low, -past_largest, past_largest), np.clip(high, -past_largest, past_largest)
    stand_in = np.where(is_certain, low, np.clip(0, *ends))
    reference = np.where(np.isfinite(result.values), result.values, stand_in)
    below, above = (
        np.where(is_open, np.inf, np.where(gap > 0, _next_up(gap), 0))
        for gap in (reference - ends[0], ends[1] - reference)
    )
    is_finite = np.isfinite(reference)
    below, above = np.where(is_finite, below, 0), np.where(is_finite, above, 0)
    return Band(reference, replace(SEQUENCE, below=below, above=above))


def _next_up(positive: Array) -> Array:
    """As `np.nextafter` gives it, in a fifth of the time."""
    bits = np.asarray(np.minimum(positive, np.finfo(np.float64).max), np.float64).view(np.int64)
    return np.asarray(bits + 1).view(np.float64)


def compacted(result: Value, band: Band) -> Band:
    """The same band, or a hair wider, in a quarter of the space."""
    if band.tolerance.rule != SEQUENCE.rule or not result.dtype.is_float:
        return band
    is_the_result = np.array_equal(
        result.dtype.widen(band.reference), result.values, equal_nan=True
    )
    below, above = (rounded_up(each) for each in (band.tolerance.below, band.tolerance.above))
    tolerance = replace(band.tolerance, below=below, above=above)
    return Band(result.data if is_the_result else band.reference, tolerance)
