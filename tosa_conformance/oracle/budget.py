"""How far apart legal implementations of a whole model lie.

The specification's bounds pass the size of the signal after a few layers. So a model is run in
several legal ways, side by side, and a backend may differ by a multiple of what those runs do.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tosa_conformance.core.accuracy import ANY_NUMBER, BUDGET, EXACT, Band, Expected
from tosa_conformance.core.dtypes import Array, scales_of
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.intervals import Interval
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.comparison import Select
from tosa_conformance.ops.pooling import Average
from tosa_conformance.ops.reduction import ReduceSum
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.oracle.partial_sums import accumulator, summed
from tosa_conformance.oracle.sequences import Unbounded, carried_bands

FACTOR = 4

# In all runs but the first, each operator makes its `_typical_error`. The runs after the named
# ones give it a random sign for each element. A result with two elements needs that many samples.
_UNROUNDED, _AS_MEASURED, _OPPOSITE_AND_FLUSHED = range(3)
_RUNS = 9


class _Spread(Value):
    """The correctly rounded result, with what each of the other runs gave."""

    def __init__(self, value: Value, runs: Sequence[Array]) -> None:
        super().__init__(value.tensor, value.data)
        self.runs = runs

    def is_finite(self) -> Array:
        return np.asarray(np.all([np.isfinite(run) for run in self.widened()], axis=0))

    def widened(self) -> Iterator[Array]:
        return map(self.dtype.widen, (self.data, *self.runs))

    def budget(self) -> float:
        """One number for the tensor, and for floats no less than the rounding of its largest."""
        finite = self.is_finite()
        own = self.values[finite].astype(np.float64)
        errors = [np.abs(run[finite] - own).max(initial=0) for run in self.widened()]
        if self.dtype.is_float:
            errors.append(self.dtype.spacing(np.abs(own).max(initial=0)) / 2)
        return float(FACTOR * max(errors))


class _Decision(_Spread):
    """Its runs go as far as they may. `unforced` has what each run would decide by itself."""

    def __init__(self, unforced: _Spread, runs: Sequence[Array], doubt: float) -> None:
        super().__init__(unforced, runs)
        self.unforced, self.doubt = unforced, doubt  # `doubt` is the budget of its inputs


@np.errstate(all="ignore")
def budgeted_results(graph: Graph, inputs: Sequence[Array]) -> list[Expected]:
    """Each output with its budget. Its own band only says where it must be a number."""
    return [_expected(value) for value in _LegalRuns(graph).invoke(inputs)]


def _expected(value: Value) -> Expected:
    dtype, data = value.dtype, value.data
    if not isinstance(value, _Spread):
        return Expected(dtype, data, (Band(data, EXACT),))
    if not dtype.is_float:
        room = value.values - dtype.minimum, dtype.maximum - value.values
        limit = min(int(value.budget()), dtype.maximum)
        anything = Band(data, replace(ANY_NUMBER, below=room[0], above=room[1]))
        below, above = (np.minimum(each, limit) for each in room)
        return Expected(
            dtype, data, (anything,), Band(data, replace(BUDGET, below=below, above=above))
        )
    finite = value.is_finite()
    own = value.values
    same = [(run == own) | (np.isnan(run) & np.isnan(own)) for run in value.widened()]
    is_open = ~finite & ~np.all(same, axis=0)
    reference = np.where(is_open, 0, value.values) if is_open.any() else data

    def band(rule: Any, width: float) -> Band:
        error = np.select([finite, is_open], [width, np.inf], 0)
        return Band(reference, replace(rule, below=error, above=error))

    return Expected(
        dtype, data, (band(ANY_NUMBER, 4 * dtype.maximum),), band(BUDGET, value.budget())
    )


class _LegalRuns(Interpreter):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.random = np.random.default_rng(0)

    def apply(self, op: Operator) -> list[Value]:
        values = super().apply(op)
        if op.passes_values_on or not op.inputs:
            return values
        has_spread = any(isinstance(value, _Spread) for value in op.inputs)
        gives_floats = op.outputs[0].dtype.is_float
        if op.moves_data or not (gives_floats or op.inputs[0].dtype.is_float):
            if not has_spread and all(tolerance.is_exact for tolerance in op.tolerances()):
                return values
        elif op.jumps or not gives_floats:
            return self._decided(op, values)
        if isinstance(op, Select) and isinstance(op.input1, _Decision):
            op = op.with_inputs([_forced_at_jumps(op.input1, op), op.input2, op.input3])
        return list(self._spread(op, values))

    def _spread(self, op: Operator, values: Sequence[Value]) -> list[_Spread]:
        errors = _typical_errors(op)
        runs = [self._run(op, run, errors) for run in range(_RUNS)]
        return [_Spread(value, each) for value, *each in zip(values, *runs, strict=True)]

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
        given = [_within_budget(value) for value in op.inputs]
        bands: Sequence[Band] = [Band(value.data, EXACT) for value in values]
        with suppress(Unbounded):
            bands = carried_bands(op, given, values)
        decided: list[Value] = []
        doubt = max((each.budget() for each in op.inputs if isinstance(each, _Spread)), default=0)
        for value, unforced, band in zip(values, self._spread(op, values), bands, strict=True):
            reference, tolerance = value.dtype.widen(band.reference), band.tolerance
            ends = reference + tolerance.above, reference - tolerance.below
            runs = [np.where(self._sides(run, value), *ends) for run in range(_RUNS)]
            is_certain = not (np.any(tolerance.above) or np.any(tolerance.below))
            forced = _Decision(unforced, list(map(value.dtype.narrow, runs)), doubt)
            decided.append(value if is_certain else forced)
        return decided


def _forced_at_jumps(condition: _Decision, select: Select) -> _Spread:
    """Where the choices meet, as in a leaky ReLU, a wrong one costs no more than its cause did.

    To force it there would multiply the budget at every such layer.
    """
    gap = select.input2.values.astype(np.float64) - select.input3.values
    choices_meet = np.abs(gap) <= FACTOR * condition.doubt
    pairs = zip(condition.unforced.runs, condition.runs, strict=True)
    return _Spread(condition, [np.where(choices_meet, own, forced) for own, forced in pairs])


def _seen_by(run: int, value: Value, *, flushes: bool) -> Value:
    seen = Value(value.tensor, value.runs[run]) if isinstance(value, _Spread) else value
    if flushes and value.dtype.may_flush and value.dtype.is_subnormal(seen.values).any():
        return Value(value.tensor, value.dtype.flush(seen.values))
    return seen


def _within_budget(value: Value) -> Interval:
    if not (isinstance(value, _Spread) and value.dtype.is_float):
        return Interval(value.values, value.values)
    radius = value.budget()
    return Interval(value.values - radius, value.values + radius)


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
