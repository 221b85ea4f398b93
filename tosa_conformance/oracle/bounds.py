"""Runs a graph, and follows how far each result may lie from its reference.

An operator on exact inputs gets its own accuracy rule. Moving or clamping a result keeps that
rule, with all that it says of zeros and special values. `sequences` bounds every other operator
that reads an inexact result.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import (
    EXACT,
    SEQUENCE,
    Band,
    DotProductLimits,
    Tolerance,
)
from tosa_conformance.core.dtypes import Array, DType, scales_of
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.core.intervals import Interval
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.core.slabs import slabs
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.oracle.analysis import check_errors
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.oracle.pieces import MAX_ELEMENTS, joined, pieces_of, size_of
from tosa_conformance.oracle.sequences import Unbounded, carried_bands, interval_of

_DRAFT = VERSIONS[-1]
# The inputs and the results of fp32 dot products, by the identities of their arguments.
_Sums: TypeAlias = Mapping[tuple[int, ...], tuple[Sequence[Array], Sequence[Value]]]


class Bounded(Value):
    """A result that may be something other than its data, bit for bit."""

    def __init__(self, value: Value, band: Band) -> None:
        super().__init__(value.tensor, value.data)
        self.band = band
        self.outcomes: Sequence[Value] = ()  # of a decision in doubt; see `decisions`

    @property
    def scalar(self) -> Any:
        """As a condition or a zero point is read."""
        if not self.band.tolerance.is_exact:
            raise Unbounded("an inexact result steers the graph")
        return super().scalar


@dataclass(frozen=True)
class Reading:
    """One set of the choices that the specification leaves to a backend."""

    precision: str  # the version whose rules it meets
    flushed: Sequence[DType] = ()
    orders_zeros: bool = False
    sums: _Sums = field(default_factory=dict)  # from the same reading of version 1.0


def bounding_interpreter(graph: Graph) -> Interpreter:
    """One whose results have a `band_of` them, for a backend that keeps subnormal values."""
    return BoundTracker(graph, Reading(graph.version), None)


def band_of(value: Value) -> Band:
    return value.band if isinstance(value, Bounded) else Band(value.data, EXACT)


def permitted_interval(value: Value) -> Interval:
    return interval_of(value.dtype, band_of(value))


def _is_inexact(value: Value) -> bool:
    return isinstance(value, Bounded) and not value.band.tolerance.is_exact


class BoundTracker(Interpreter):
    def __init__(self, graph: Graph, reading: Reading, data_set: int | None) -> None:
        super().__init__(graph)
        self.flushed, self.data_set = reading.flushed, data_set
        self.precision, self.orders_zeros = reading.precision, reading.orders_zeros
        self.results: list[list[Value]] = []
        self.sums = dict(reading.sums)
        # What it met, which tells the other readings that are worth following.
        self.subnormal_types: set[DType] = set()
        self.met_looser_rule = self.met_both_zeros = False

    def draft_readings(self) -> Iterator[Reading]:
        """This reading with the draft's freedoms, where they could change a result."""
        if self.met_looser_rule and self.precision != _DRAFT:
            yield Reading(_DRAFT, self.flushed, sums=self.sums)
        if self.met_both_zeros:
            yield Reading(_DRAFT, self.flushed, orders_zeros=True, sums=self.sums)

    def results_of(self, node: Node, block: Block, values: Mapping[str, Value]) -> list[Value]:
        if node.is_constant:  # it is exact
            tensor = block.tensors[node.outputs[0]]
            return [Value(tensor, tensor.dtype.narrow(node.attributes["values"]))]
        return super().results_of(node, block, values)

    def guard(self, op: Operator) -> None:
        # Where flushing takes a float operator out of its domain, its bound becomes infinite.
        if not (self.flushed and op.elementwise and op.outputs[0].dtype.is_float):
            super().guard(op)

    def apply(self, op: Operator) -> list[Value]:
        if op.moves_data:
            return self._move(op)
        if op.passes_values_on:
            return super().apply(op)
        self.met_looser_rule |= op.draft_is_looser
        if any(isinstance(value, Bounded) for value in op.inputs):
            return self._with_rule(op)
        if op.sums_products and op.draft_is_looser and self.graph.version != _DRAFT:
            return self._summed_once(op)
        return self._on_exact_inputs(op)

    def _summed_once(self, op: Operator) -> list[Value]:
        """The draft changes nothing of these results but the width of their bounds."""
        given = [value.data for value in op.inputs]
        key = id(op.attribute_values), *map(id, given)
        if self.precision != _DRAFT:
            self.sums[key] = given, (results := self._on_exact_inputs(op))
            return results
        if key in self.sums:
            return list(map(_as_in_draft, self.sums[key][1]))
        return self._on_exact_inputs(op)

    def _on_exact_inputs(self, op: Operator) -> list[Value]:
        is_large = size_of(op) > MAX_ELEMENTS and not op.outputs[0].dtype.is_block_scaled
        if not is_large or next(pieces_of(op))[1] is op:
            return self._with_rule(op)
        check_errors(op)
        results = ((place, self._with_rule(piece)[0]) for place, piece in pieces_of(op))
        tensor = op.outputs[0].tensor
        data, band = joined(tensor, ((at, each.data, band_of(each)) for at, each in results))
        return [with_tolerance(Value(tensor, data), band.reference, band.tolerance)]

    def _with_rule(self, op: Operator) -> list[Value]:
        if any(map(_is_inexact, op.inputs)):
            if op.outputs[0].dtype.is_block_scaled:
                raise Unbounded(f"the scales of {op.name} follow from an inexact result")
            rule = band_of(op.inputs[0]).tolerance.rule
            keeps_rule = op.keeps_error and op.inputs[0].dtype.is_float and rule != SEQUENCE.rule
            return self._keep_error(op) if keeps_rule else self._carry(op)
        loose = [value for value in op.inputs if isinstance(value, Bounded)]
        has_either_zero = any(map(_has_zero_of_either_sign, loose))
        if has_either_zero and op.reads_zero_sign:
            return self._carry(op)
        op = self._flush_inputs(op)
        self.met_both_zeros |= op.compares_zeros()
        values, tolerances = super().apply(op), op.tolerances()
        if has_either_zero:
            kept = accuracy.TABULATED | accuracy.OVERFLOW_RULE
            tolerances = [replace(t, flags=t.flags & kept) for t in tolerances]
        return list(map(with_tolerance, values, op.results(), tolerances))

    def _carry(self, op: Operator) -> list[Value]:
        given = list(map(permitted_interval, op.inputs))
        if op.compares and op.inputs[0].dtype.is_float:
            self.met_both_zeros |= any(each.includes(0).any() for each in given)
        values = super().apply(op)
        return [
            with_tolerance(value, band.reference, band.tolerance)
            for value, band in zip(values, carried_bands(op, given, values), strict=True)
        ]

    def _flush_inputs(self, op: Operator) -> Operator:
        inputs = list(op.inputs)
        for position, value in enumerate(inputs):
            dtype = value.dtype
            if dtype.may_flush and any(dtype.has_subnormal(part) for (part,) in slabs(value.data)):
                self.subnormal_types.add(dtype)
                if dtype in self.flushed:
                    inputs[position] = Value(value.tensor, dtype.narrow(dtype.flush(value.values)))
        return op.with_inputs(inputs) if self.flushed else op

    def _move(self, op: Operator) -> list[Value]:
        (moved,) = super().apply(op)
        if not is_steered_inexactly(op):
            return [with_moved_band(op, moved)]
        if op.elementwise:
            return self._carry(op)
        raise Unbounded(f"{op.name} is steered by an inexact result")

    def _keep_error(self, op: Operator) -> list[Value]:
        """Apply a monotonic operator to the reference and to both edges of its band."""
        source = op.inputs[0]
        band = band_of(source)
        given = np.broadcast_arrays(band.reference, band.tolerance.below, band.tolerance.above)
        reference, below, above = (np.empty(source.shape) for _ in given)

        def through(values: Array) -> Any:
            return op.with_inputs([Value(source.tensor, values)]).compute()

        for was, less, more, *parts in slabs(*given, reference, below, above):
            parts[0][:] = middle = through(was)
            parts[1][:] = np.where(np.isinf(less), less, np.fmax(middle - through(was - less), 0))
            parts[2][:] = np.where(np.isinf(more), more, np.fmax(through(was + more) - middle, 0))
        tolerance = replace(band.tolerance, below=below, above=above, flags=0, dot_product=None)
        return [with_tolerance(super().apply(op)[0], reference, tolerance)]


def moving_inputs(op: Operator) -> list[tuple[Value, bool]]:
    """Each input of an operator that moves data, and whether it is moved or only steers."""
    data_variable = op.output_operands[0].dtype
    is_data = [operand.dtype == data_variable for operand, _ in op.operands()]
    return list(zip(op.inputs, is_data, strict=False))


def is_steered_inexactly(op: Operator) -> bool:
    return any(_is_inexact(value) for value, moves in moving_inputs(op) if not moves)


def with_moved_band(op: Operator, moved: Value) -> Value:
    """Send each part of the inputs' bands through the operator, as if it were data."""
    roles = moving_inputs(op)
    loose = [v.band.tolerance for v, moves in roles if moves and isinstance(v, Bounded)]
    if not loose:
        return moved

    def move(part: Callable[[Band], Any]) -> Array:
        inputs = [
            Value(v.tensor, np.broadcast_to(part(band_of(v)), v.shape)) if moves else v
            for v, moves in roles
        ]
        return np.asarray(op.with_inputs(inputs).compute())

    lead = min(loose, key=lambda tolerance: tolerance.is_exact)
    tolerance = replace(
        lead,
        below=move(lambda band: np.asarray(band.tolerance.below, np.float64)),
        above=move(lambda band: np.asarray(band.tolerance.above, np.float64)),
        flags=move(lambda band: np.asarray(band.tolerance.flags, np.uint8)),
        dot_product=_without_statistics(lead) if len(op.inputs) == 1 else None,
    )
    if moved.dtype.is_block_scaled:
        tolerance = replace(tolerance, scale=move(_reference_scales))
    reference = move(lambda band: moved.dtype.widen(band.reference))
    return with_tolerance(moved, reference, tolerance)


def _as_in_draft(value: Value) -> Value:
    if not isinstance(value, Bounded):
        return value
    return Bounded(value, replace(value.band, tolerance=accuracy.as_in_draft(value.band.tolerance)))


def _reference_scales(band: Band) -> Any:
    return scales_of(band.reference) if band.tolerance.scale is None else band.tolerance.scale


def with_tolerance(value: Value, reference: Any, tolerance: Tolerance) -> Value:
    if tolerance is EXACT or (tolerance.is_exact and not value.dtype.is_float):
        return value
    if value.dtype.is_block_scaled:
        return Bounded(value, Band(value.dtype.widen(reference), tolerance))
    if (
        value.dtype.is_float
        and np.isnan(np.asarray(reference).flat[0])
        and np.isnan(reference).all()
    ):
        return value  # NaN is NaN at any precision
    if tolerance.is_exact or not value.dtype.is_float:
        return Bounded(value, Band(value.data, tolerance))
    return Bounded(value, Band(np.asarray(reference, np.float64), tolerance))


def _without_statistics(tolerance: Tolerance) -> DotProductLimits | None:
    return tolerance.dot_product and DotProductLimits(tolerance.dot_product.abs_bound)


def _has_zero_of_either_sign(value: Bounded) -> bool:
    unsigned = (value.band.tolerance.flags & accuracy.SIGNED_ZERO) == 0
    return bool((unsigned & (np.abs(value.values) < value.dtype.normal_min)).any())
