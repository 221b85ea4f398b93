"""How far apart legal implementations of a whole model lie.

The specification's bounds pass the size of the signal after a few layers. So a model is run in
several legal ways, side by side, and a backend may differ by a multiple of what those runs do.

That gives a tensor one budget, which its largest elements set. So each element also has a *room*
of its own, which follows from the rooms of the elements that it is made of.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from tosa_conformance.core.accuracy import (
    ANY_NUMBER,
    BUDGET,
    EXACT,
    MAY_OVERFLOW,
    SEQUENCE,
    Band,
    Expected,
    PerElement,
)
from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, scales_of
from tosa_conformance.core.graph import Graph
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.comparison import Select
from tosa_conformance.ops.pooling import Average
from tosa_conformance.ops.reduction import ReduceSum
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.oracle.bounds import (
    Bounded,
    band_of,
    is_steered_inexactly,
    permitted_interval,
    with_moved_band,
)
from tosa_conformance.oracle.decisions import add_outcomes, outcome_bands
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.oracle.partial_sums import accumulator, summed
from tosa_conformance.oracle.sequences import Unbounded, carried_bands, compacted

FACTOR = 4
_ELEMENT_FACTOR = 16  # one element's few runs say less than a whole tensor's

# In all runs but the first, each operator makes its `_typical_error`. The runs after the named
# ones give it a random sign for each element. A result with two elements needs that many samples.
_UNROUNDED, _AS_MEASURED, _OPPOSITE_AND_FLUSHED = range(3)
_RUNS = 9
_LAST_OPERATORS = 8  # whose elements get their rooms in a narrow budget


class _Spread(Bounded):
    """The correctly rounded result, with what each of the other runs gave. Its band is its room."""

    def __init__(self, value: Value, runs: Mapping[int, Array]) -> None:
        super().__init__(value, Band(value.data, SEQUENCE))
        self.runs = runs
        self.may_overflow = False  # a sum on the way to it has no bound

    @property
    def scalar(self) -> Any:
        return Value(self.tensor, self.data).scalar

    def widened(self) -> Iterator[Array]:
        return map(self.dtype.widen, (self.data, *self.runs.values()))

    @cached_property
    def deviation(self) -> Array:
        """The largest of each element. It is not finite where some run gives no number."""
        own = self.values.astype(np.float64)
        return np.asarray(reduce(np.maximum, (np.abs(run - own) for run in self.widened())))

    def budget(self) -> float:
        """One number for the tensor, and for floats no less than the rounding of its largest."""
        finite = np.isfinite(self.deviation)
        errors = [self.deviation[finite].max(initial=0)]
        if self.dtype.is_float:
            errors.append(self.dtype.spacing(np.abs(self.values[finite]).max(initial=0)) / 2)
        return float(FACTOR * max(errors))

    def give_room(self, below: PerElement, above: PerElement) -> None:
        """As much as its inputs ask for, or its own runs, but never more than the budget."""
        least, most = _ELEMENT_FACTOR * self.deviation, self.budget()
        self.limit_to(*(np.fmin(np.maximum(each, least), most) for each in (below, above)))

    def limit_to(self, below: PerElement, above: PerElement) -> None:
        dtype, own, reference = self.dtype, self.values, self.data
        if not dtype.is_float:
            ends = own - np.float64(dtype.minimum), np.float64(dtype.maximum) - own
            rooms = [np.fmin(*pair) for pair in zip((below, above), ends, strict=True)]
            below, above = (np.minimum(each, 2.0**62).astype(np.int64) for each in rooms)
        elif not (finite := np.isfinite(self.deviation)).all():
            same = [(run == own) | (np.isnan(run) & np.isnan(own)) for run in self.widened()]
            is_open = ~finite & ~np.all(same, axis=0)
            reference = np.where(is_open, 0, own) if is_open.any() else reference
            below, above = (np.select([finite, is_open], [e, np.inf], 0) for e in (below, above))
        self.band = Band(reference, replace(SEQUENCE, below=below, above=above))


class _Decision(_Spread):
    """Its runs go as far as they may. `unforced` has what each run would decide by itself."""

    def __init__(self, unforced: _Spread, runs: Mapping[int, Array], doubt: float) -> None:
        super().__init__(unforced, runs)
        self.unforced, self.doubt = unforced, doubt  # `doubt` is the budget of its inputs


@np.errstate(all="ignore")
def budgeted_results(graph: Graph, inputs: Sequence[Array]) -> list[Expected]:
    """Each output with its budget. Its own band only says where it must be a number."""
    return [_expected(value) for value in _LegalRuns(graph).invoke(inputs)]


@np.errstate(all="ignore")
def narrow_results(graph: Graph, inputs: Sequence[Array]) -> list[Expected] | None:
    """With a part of each budget, for a fifth of the work. Most right results lie within it.

    None if the graph makes a decision, since a narrower room would steer that in another way.
    """
    try:
        return [_expected(value) for value in _OneLegalRun(graph).invoke(inputs)]
    except _Decides:
        return None


def _expected(value: Value) -> Expected:
    dtype, data = value.dtype, value.data
    if not isinstance(value, _Spread):
        return Expected(dtype, data, (Band(data, EXACT),))
    room = compacted(value, value.band)
    below, above = room.tolerance.below, room.tolerance.above
    flags = MAY_OVERFLOW if value.may_overflow and dtype.is_float else 0
    budget = replace(room, tolerance=replace(BUDGET, below=below, above=above, flags=flags))
    if dtype.is_float:
        is_number = np.isfinite(dtype.widen(room.reference))
        any_number = np.where(np.isinf(above) | value.may_overflow, np.inf, 4 * dtype.maximum)
        below = above = np.where(is_number, any_number, 0)
    else:
        below, above = 0, 2.0**dtype.bits  # it wraps
    anything = Band(room.reference, replace(ANY_NUMBER, below=below, above=above))
    return Expected(dtype, data, (anything,), replace(budget, outcomes=outcome_bands(value)))


class _LegalRuns(Interpreter):
    runs: Sequence[int] = range(_RUNS)

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.random = np.random.default_rng(0)

    def apply(self, op: Operator) -> list[Value]:
        values = super().apply(op)
        if op.passes_values_on or not op.inputs:
            return values
        values = self._in_every_run(op, values)
        add_outcomes(op, values)
        for value in (each for each in values if isinstance(each, _Spread)):
            inherits = any(isinstance(each, _Spread) and each.may_overflow for each in op.inputs)
            value.may_overflow = inherits or self._has_no_bound(op)
        return values

    def _in_every_run(self, op: Operator, values: list[Value]) -> list[Value]:
        has_spread = any(isinstance(value, _Spread) for value in op.inputs)
        gives_floats = op.outputs[0].dtype.is_float
        if op.moves_data or not (gives_floats or op.inputs[0].dtype.is_float):
            if not has_spread and all(tolerance.is_exact for tolerance in op.tolerances()):
                return values
        elif op.jumps or not gives_floats:
            return self._decided(op, values)
        running = op
        if isinstance(op, Select) and isinstance(op.input1, _Decision):
            running = op.with_inputs([_forced_at_jumps(op.input1, op), op.input2, op.input3])
        spread = self._spread(running, values)
        self._give_rooms(op, values, spread)
        return list(spread)

    def _give_rooms(self, op: Operator, values: list[Value], spread: list[_Spread]) -> None:
        for value, room in zip(spread, _rooms(op, values), strict=True):
            value.give_room(*room)

    def _has_no_bound(self, op: Operator) -> bool:
        """Whether the specification lets a sum or a product give anything, as it may overflow."""
        if op.elementwise or op.moves_data or not op.outputs[0].dtype.is_float:
            return False
        return any(np.isinf(tolerance.above).any() for tolerance in op.tolerances())

    def _spread(self, op: Operator, values: Sequence[Value]) -> list[_Spread]:
        errors = _typical_errors(op)
        runs = {run: self._run(op, run, errors) for run in self.runs}
        return [
            _Spread(value, {run: results[at] for run, results in runs.items()})
            for at, value in enumerate(values)
        ]

    def _run(self, op: Operator, run: int, errors: Sequence[Array] | None) -> list[Array]:
        flushes = run == _OPPOSITE_AND_FLUSHED and not op.moves_data
        other = op.with_inputs([_seen_by(run, value, flushes=flushes) for value in op.inputs])
        try:
            if not op.inputs[0].dtype.is_float or op.moves_data:
                self.guard(other)
        except Violation:  # such as an index that this run has moved out of range
            other = op
        results = []
        for number, (output, result) in enumerate(zip(op.outputs, other.results(), strict=True)):
            dtype, result = output.dtype, np.asarray(result)
            if run == _UNROUNDED and dtype.is_float:
                results.append(dtype.widen(result))
                continue
            if errors and run != _UNROUNDED:
                result = dtype.widen(result) if dtype.is_block_scaled else result
                result = result + errors[number] * (np.int8(2) * self._sides(run, output) - 1)
                result = result if dtype.is_float else np.clip(result, dtype.minimum, dtype.maximum)
            results.append(
                dtype.narrow(dtype.flush(result) if flushes and dtype.may_flush else result)
            )
        return results

    def _sides(self, run: int, output: Value) -> Any:
        if run in (_AS_MEASURED, _OPPOSITE_AND_FLUSHED):
            return run == _AS_MEASURED
        return self.random.integers(0, 2, output.shape, dtype=bool)

    def _decided(self, op: Operator, values: Sequence[Value]) -> list[Value]:
        """Few runs would meet a decision that rarely flips, so all take it as far as it may go."""
        bands: Sequence[Band] = [Band(value.data, EXACT) for value in values]
        with suppress(Unbounded):
            bands = carried_bands(op, list(map(permitted_interval, op.inputs)), values)
        decided: list[Value] = []
        doubt = max((each.budget() for each in op.inputs if isinstance(each, _Spread)), default=0)
        for value, unforced, band in zip(values, self._spread(op, values), bands, strict=True):
            reference, tolerance = value.dtype.widen(band.reference), band.tolerance
            ends = reference + tolerance.above, reference - tolerance.below
            sides = (np.where(self._sides(run, value), *ends) for run in self.runs)
            is_certain = not (np.any(tolerance.above) or np.any(tolerance.below))
            forced = _Decision(unforced, dict(enumerate(map(value.dtype.narrow, sides))), doubt)
            forced.limit_to(tolerance.below, tolerance.above)
            decided.append(value if is_certain else forced)
        return decided


class _Decides(Exception):
    pass


class _OneLegalRun(_LegalRuns):
    """Fewer runs, no room before the last operators and no overflow can only narrow a budget."""

    runs = (_AS_MEASURED,)

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        main = graph.main
        computing = [node for node in main.nodes if not node.is_constant]
        ends = (node for node in computing if set(node.outputs) & set(main.outputs))
        self.last = set(map(id, [*computing[-_LAST_OPERATORS:], *ends]))

    def _give_rooms(self, op: Operator, values: list[Value], spread: list[_Spread]) -> None:
        if self.place and id(self.place[0]) in self.last:
            super()._give_rooms(op, values, spread)

    def _has_no_bound(self, op: Operator) -> bool:
        return False

    def _decided(self, op: Operator, values: Sequence[Value]) -> list[Value]:
        raise _Decides


def _forced_at_jumps(condition: _Decision, select: Select) -> _Spread:
    """Where the choices meet, as in a leaky ReLU, a wrong one costs no more than its cause did.

    To force it there would multiply the budget at every such layer.
    """
    gap = select.input2.values.astype(np.float64) - select.input3.values
    choices_meet = np.abs(gap) <= FACTOR * condition.doubt
    own, forced = condition.unforced.runs, condition.runs
    return _Spread(condition, {run: np.where(choices_meet, own[run], forced[run]) for run in own})


def _seen_by(run: int, value: Value, *, flushes: bool) -> Value:
    seen = Value(value.tensor, value.runs[run]) if isinstance(value, _Spread) else value
    if flushes and value.dtype.may_flush and value.dtype.is_subnormal(seen.values).any():
        return Value(value.tensor, value.dtype.flush(seen.values))
    return seen


def _rooms(op: Operator, values: Sequence[Value]) -> list[tuple[PerElement, PerElement]]:
    """How far below and above each result the rooms of the inputs reach. Infinite if unknown."""
    unknown: list[tuple[PerElement, PerElement]] = [(np.inf, np.inf)] * len(values)
    if values[0].dtype.is_block_scaled:
        return unknown
    if isinstance(op, DotProduct) and values[0].dtype.is_float:
        return [(room := _room_of_sum(op, values[0]), room)]
    if op.moves_data and not is_steered_inexactly(op):
        bands = [band_of(with_moved_band(op, values[0]))]
    elif op.moves_data and not op.elementwise:
        return unknown
    else:
        try:
            bands = carried_bands(op, list(map(permitted_interval, op.inputs)), values)
        except Unbounded:
            return unknown
    return [(band.tolerance.below, band.tolerance.above) for band in bands]


def _room_of_sum(op: DotProduct, result: Value) -> Array:
    """The errors of many terms add up by their squares, and so do the roundings of the sum."""
    (values, weights), dtype = op.factors(), result.dtype
    rooms = [np.asarray(permitted_interval(each).radius, np.float64) for each in op.inputs[:-2]]
    rounding = FACTOR * 2.0 ** (-1 - accumulator(op).normal_frac)
    growing = rounding * math.sqrt(op.kernel_size)
    # Without a local bound, a transform such as Winograd's spreads the largest input's error.
    borrowed = 0 if op.local_bound else rounding * np.abs(values).max()
    squares = op.dot(rooms[0] ** 2 + (growing * values) ** 2 + borrowed**2, weights**2)
    if rooms[1].any():
        squares = squares + op.dot(values**2 + rooms[0] ** 2, rooms[1] ** 2)
    own = growing * (np.abs(result.values) + np.abs(op.addend()))
    last_bits = FACTOR * (dtype.spacing(result.values) / 2 + dtype.normal_min)
    return np.asarray(np.sqrt(squares) + own + last_bits + sum(rooms[2:]))


def _typical_errors(op: Operator) -> list[Array] | None:
    """For a sum, the error of adding its terms in order. For the rest, half of the bound."""
    if op.moves_data:
        return None
    if isinstance(op, DotProduct | Average | ReduceSum) and op.output.dtype.is_float:
        errors = [summed(op, accumulator(op)) - op.reference]
    elif op.outputs[0].dtype.is_block_scaled:  # its bound allows for a scale that few would choose
        dtype = op.outputs[0].dtype
        stored = dtype.narrow(op.reference)
        values = dtype.value_t.widen(stored["value"])
        errors = [dtype.value_t.spacing(values) * scales_of(stored) / 2]
    elif all(tolerance.is_exact for tolerance in op.tolerances()):
        return None
    else:
        share = 0.5 if op.outputs[0].dtype.is_float else 1
        errors = [share * np.asarray(tolerance.above) for tolerance in op.tolerances()]
    return [np.where(np.isfinite(error), error, 0) for error in errors]
