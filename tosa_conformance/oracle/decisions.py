"""Follows each outcome of a decision in doubt, so that nothing between them passes.

A comparison, a rounding to a whole number or an ARGMAX may go either way on an inexact input. One
interval would then hold both results and all between. So such a value also has `outcomes`, and
each of its elements lies in one of them. They last through elementwise and layout operators.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from tosa_conformance.core.accuracy import SEQUENCE, WHOLE, Band
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.reduction import ArgMax
from tosa_conformance.oracle.bounds import (
    Bounded,
    BoundTracker,
    band_of,
    is_steered_inexactly,
    permitted_interval,
    with_moved_band,
)
from tosa_conformance.oracle.sequences import (
    Unbounded,
    as_compared,
    carried_bands,
    compacted,
)

_MOST = 32  # outcomes of one value. Past that, the last has all the rest.
_NEIGHBOURS = 4  # whole numbers in a row that are followed one by one


class DecisionTracker(BoundTracker):
    def apply(self, op: Operator) -> list[Value]:
        values = super().apply(op)
        add_outcomes(op, values)
        return values


def outcome_bands(value: Value) -> tuple[Band, ...]:
    return tuple(compacted(each, band_of(each)) for each in _own_outcomes(value))


def add_outcomes(op: Operator, results: Sequence[Value]) -> None:
    """To a result that already has its band, if they say more than that does."""
    if len(results) != 1 or not isinstance(result := results[0], Bounded):
        return
    if op.moves_data or not op.passes_values_on:
        try:
            outcomes = [] if result.dtype.is_block_scaled else _outcomes(op, result)
        except Unbounded:
            return
        result.outcomes = outcomes if outcomes and _leave_a_gap(outcomes, result) else ()


def _outcomes(op: Operator, result: Bounded) -> list[Value]:
    if not any(isinstance(value, Bounded) for value in op.inputs):
        return []
    if isinstance(op, ArgMax):
        return list(_winners(op, result))
    if op.compares and len(op.inputs) == 2 and op.inputs[0] is op.inputs[1]:
        return _compared_with_itself(op, result)
    if op.elementwise:
        outcomes = [_carried(op.with_inputs(each)) for each in _combinations(op.inputs)]
        if op.jumps:
            pieces = [piece for each in outcomes for piece in _whole_numbers(each)]
            return pieces if 0 < len(pieces) <= _MOST else _whole_numbers(result)
        return outcomes
    if op.moves_data and not is_steered_inexactly(op):
        return list(_moved(op))
    return []


def _own_outcomes(value: Value) -> Sequence[Value]:
    return value.outcomes if isinstance(value, Bounded) else ()


def _combinations(inputs: Sequence[Value]) -> Iterator[Sequence[Value]]:
    """Nothing if no input is in doubt. An integer's outcomes are the numbers in its band."""
    choices = [_own_outcomes(value) or _integers(value) or [value] for value in inputs]
    while math.prod(map(len, choices)) > _MOST:
        widest = max(range(len(inputs)), key=lambda at: len(choices[at]))
        choices[widest] = [inputs[widest]]
    if any(each[0] is not value for each, value in zip(choices, inputs, strict=True)):
        yield from product(*choices)


def _carried(op: Operator) -> Value:
    output = op.outputs[0]
    value = Value(output.tensor, output.dtype.narrow(op.results()[0]))
    (band,) = carried_bands(op, list(map(permitted_interval, op.inputs)), [value])
    tolerance = replace(SEQUENCE, below=band.tolerance.below, above=band.tolerance.above)
    return Bounded(value, Band(band.reference, tolerance))


def _moved(op: Operator) -> Iterator[Value]:
    """Each element comes from one input, so the inputs' outcomes need not be crossed."""
    choices = [_own_outcomes(value) or [value] for value in op.inputs]
    for number in range(max(len(_own_outcomes(value)) for value in op.inputs)):
        other = op.with_inputs([each[min(number, len(each) - 1)] for each in choices])
        yield with_moved_band(other, Value(op.outputs[0].tensor, np.asarray(other.compute())))


def _between(like: Value, low: Array, high: Array) -> Value:
    """Of integers or bools."""
    data = like.dtype.narrow(np.broadcast_to(low, like.shape))
    width = np.asarray(high, np.int64) - np.asarray(low, np.int64)
    return Bounded(Value(like.tensor, data), Band(data, replace(SEQUENCE, above=width)))


def _integers(value: Value) -> list[Value]:
    if not isinstance(value, Bounded) or value.dtype.is_float or value.dtype is DType.I64:
        return []
    ends = permitted_interval(value)
    low, high = np.asarray(ends.low, np.int64), np.asarray(ends.high, np.int64)
    if not ((low < high) & (high < low + _NEIGHBOURS)).any():
        return []
    count = min(_NEIGHBOURS, int((high - low).max()) + 1)
    starts = [np.minimum(low + step, high) for step in range(count)]
    return [_between(value, each, high if each is starts[-1] else each) for each in starts]


def _whole_numbers(value: Value) -> list[Value]:
    """Of FLOOR or CEIL. A wider type may hand on a number that this one has to round."""
    band, dtype = band_of(value), value.dtype
    reference = dtype.widen(band.reference)
    low, high = (
        np.ceil(reference - band.tolerance.below),
        np.floor(reference + band.tolerance.above),
    )
    is_counted = (low <= high) & (np.maximum(-low, high) <= 2.0**dtype.normal_frac)
    count = min(_NEIGHBOURS, int(np.where(is_counted, high - low, 0).max()) + 1)
    outcomes: list[Value] = []
    for step in range(count):
        start = np.where(is_counted, np.minimum(low + step, high), reference)
        # FLOOR may be off by half an ulp, and then the next operator sees that.
        slack = np.where(start == 0, 0, dtype.spacing(start) / 2)
        rest = high - start if step == count - 1 else 0
        tolerance = replace(
            SEQUENCE,
            below=np.where(is_counted, slack, band.tolerance.below),
            above=np.where(is_counted, rest + slack, band.tolerance.above),
            flags=np.where(np.isinf(band.tolerance.above), 0, WHOLE).astype(np.uint8),
        )
        data = np.where(is_counted, dtype.narrow(start), value.data)
        outcomes.append(Bounded(Value(value.tensor, data), Band(start, tolerance)))
    return outcomes


def _winners(op: ArgMax, result: Value) -> Iterator[Value]:
    """One outcome for each run of neighbours that may win."""
    can_win = op.contenders(as_compared(op, [permitted_interval(op.input)])[0])
    starts = np.diff(can_win, axis=-1, prepend=False) & can_win
    runs = np.minimum(starts.cumsum(axis=-1), _MOST)
    for number in range(1, int(runs.max()) + 1):
        chosen = can_win & (runs == np.minimum(number, runs[..., -1:]))
        last = chosen.shape[-1] - 1 - chosen[..., ::-1].argmax(axis=-1)
        yield _between(result, np.asarray(chosen.argmax(axis=-1)), np.asarray(last))


def _compared_with_itself(op: Operator, result: Value) -> list[Value]:
    """Whatever an element is, it is the same on both sides. Only a NaN then makes a difference."""
    source, given = op.inputs[0], permitted_interval(op.inputs[0])
    ones = Value(source.tensor, source.dtype.narrow(np.ones(source.shape)))
    usual, is_nan = op.with_inputs([ones, ones]).compute(), np.isnan(given.low)
    return [_between(result, usual & ~is_nan & ~given.is_open, usual & ~is_nan)]


def _ends(value: Value) -> tuple[Array, Array]:
    band = band_of(value)
    reference = value.dtype.widen(band.reference).astype(np.float64)
    return reference - band.tolerance.below, reference + band.tolerance.above


def _leave_a_gap(outcomes: Sequence[Value], whole: Value) -> bool:
    """Whether some value of the type lies in the whole's band, and well outside all of theirs."""
    dtype, (low, high) = whole.dtype, _ends(whole)
    step = dtype.spacing(np.maximum(-low, high)) if dtype.is_float else 1.0
    is_whole = band_of(outcomes[0]).tolerance.flags & WHOLE > 0
    if np.any(is_whole & (high - low > 4 * step)):
        return True
    lows, highs = (
        np.sort(np.stack(ends), axis=0) for ends in zip(*map(_ends, outcomes), strict=True)
    )
    edge = 0 if dtype.is_float else 1
    gaps = np.concatenate([lows, [high + edge]]) - np.concatenate([[low - edge], highs])
    return bool((gaps > (2 * step if dtype.is_float else step)).any())
