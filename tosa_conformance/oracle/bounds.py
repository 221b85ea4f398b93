"""The set of results that the specification accepts for a whole graph.

Accuracy is specified for single operators. It carries over to a graph only where an inexact
result is then merely moved or clamped; anything else raises Unbounded.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from tosa_conformance import accuracy
from tosa_conformance.accuracy import EXACT, Band, DotProductLimits, Expected, Tolerance
from tosa_conformance.dtypes import Array, DType
from tosa_conformance.graph import Graph
from tosa_conformance.ops import Operator
from tosa_conformance.ops.arguments import Kind, Value
from tosa_conformance.oracle.interpreter import Interpreter


class Unbounded(Exception):
    """The graph is valid, but the specification gives no bound on its result."""


class Bounded(Value):
    """A result that may be something other than its data, bit for bit."""

    def __init__(self, value: Value, band: Band) -> None:
        super().__init__(value.tensor, value.data)
        self.band = band


def expected_results(
    graph: Graph, invocations: Sequence[Sequence[Array]], data_set: int | None = None
) -> list[list[Expected]]:
    """What each output of each invocation may be. The graph has passed `Analysis.check`."""
    supporting = _BoundTracker(graph, (), data_set)
    readings = [[supporting.invoke(inputs) for inputs in invocations]]
    # A backend flushes the subnormal values of each type entirely or not at all.
    types = sorted(supporting.subnormal_types, key=str)
    for count in range(len(types)):
        for flushed in combinations(types, count + 1):
            flushing = _BoundTracker(graph, flushed, data_set)
            readings.append([flushing.invoke(inputs) for inputs in invocations])
    return [
        [_expected(values) for values in zip(*outputs, strict=True)]
        for outputs in zip(*readings, strict=True)
    ]


def _expected(readings: Sequence[Value]) -> Expected:
    bands: list[Band] = []
    for band in map(_band, readings):
        if not any(_same(band.reference, other.reference) for other in bands):
            bands.append(band)
    return Expected(readings[0].dtype, readings[0].data, tuple(bands))


def _same(a: Array, b: Array) -> bool:
    """Equal bit for bit, but for NaNs, whose sign depends on the processor."""
    a_nan, b_nan = np.isnan(a), np.isnan(b)
    return np.array_equal(a_nan, b_nan) and a[~a_nan].tobytes() == b[~b_nan].tobytes()


def _band(value: Value) -> Band:
    return value.band if isinstance(value, Bounded) else Band(value.data, EXACT)


class _BoundTracker(Interpreter):
    def __init__(self, graph: Graph, flushed: Sequence[DType], data_set: int | None) -> None:
        super().__init__(graph)
        self.flushed, self.data_set = flushed, data_set
        self.subnormal_types: set[DType] = set()

    def guard(self, op: Operator) -> None:
        # Where flushing takes a float operator out of its domain, its bound becomes infinite.
        if not (self.flushed and op.elementwise and op.outputs[0].dtype.is_float):
            super().guard(op)

    def apply(self, op: Operator) -> list[Value]:
        if op.moves_data:
            return self._move(op)
        if _passes_values_on(op):
            return super().apply(op)
        loose = [value for value in op.inputs if isinstance(value, Bounded)]
        if not all(value.band.tolerance.is_exact for value in loose):
            return self._keep_error(op)
        op = self._flush_inputs(op)
        values, tolerances = super().apply(op), op.tolerances()
        if any(map(_has_zero_of_either_sign, loose)):
            if op.reads_zero_sign:
                raise Unbounded(f"{op.name} reads a zero that may have either sign")
            tolerances = [replace(t, flags=t.flags & accuracy.TABULATED) for t in tolerances]
        return list(map(_with_tolerance, values, op.results(), tolerances))

    def _flush_inputs(self, op: Operator) -> Operator:
        inputs = list(op.inputs)
        for position, value in enumerate(inputs):
            dtype = value.dtype
            if dtype.may_flush and dtype.is_subnormal(value.values).any():
                self.subnormal_types.add(dtype)
                if dtype in self.flushed:
                    inputs[position] = Value(value.tensor, dtype.narrow(dtype.flush(value.values)))
        return op.with_inputs(inputs) if self.flushed else op

    def _move(self, op: Operator) -> list[Value]:
        """Send each part of the inputs' bands through the operator, as if it were data."""
        (moved,) = super().apply(op)
        data_variable = op.output_operands[0].dtype
        is_data = [operand.dtype == data_variable for operand, _ in op.operands()]
        roles = list(zip(op.inputs, is_data, strict=False))
        if any(not _band(v).tolerance.is_exact for v, moves in roles if not moves):
            raise Unbounded(f"{op.name} is steered by an inexact result")
        loose = [v.band.tolerance for v, moves in roles if moves and isinstance(v, Bounded)]
        if not loose:
            return [moved]

        def move(part: Callable[[Band], Any]) -> Array:
            inputs = [
                Value(v.tensor, np.broadcast_to(part(_band(v)), v.shape)) if moves else v
                for v, moves in roles
            ]
            return np.asarray(op.with_inputs(inputs).compute())

        lead = min(loose, key=lambda tolerance: tolerance.is_exact)
        tolerance = replace(
            lead,
            below=move(lambda band: np.float64(band.tolerance.below)),
            above=move(lambda band: np.float64(band.tolerance.above)),
            flags=move(lambda band: np.uint8(band.tolerance.flags)),
            dot_product=_without_statistics(lead) if len(op.inputs) == 1 else None,
        )
        reference = move(lambda band: moved.dtype.widen(band.reference))
        return [_with_tolerance(moved, reference, tolerance)]

    def _keep_error(self, op: Operator) -> list[Value]:
        """Apply a monotonic operator to the reference and to both edges of its band."""
        source = op.inputs[0]
        if not (op.keeps_error and source.dtype.is_float):
            raise Unbounded(f"the specification defines no bound for {op.name} of an inexact value")
        band = _band(source)
        below, above = band.tolerance.below, band.tolerance.above
        low, reference, high = (
            op.with_inputs([Value(source.tensor, np.asarray(edge))]).compute()
            for edge in (band.reference - below, band.reference, band.reference + above)
        )
        tolerance = replace(
            band.tolerance,
            below=np.where(np.isinf(below), below, np.fmax(reference - low, 0)),
            above=np.where(np.isinf(above), above, np.fmax(high - reference, 0)),
            flags=0,
            dot_product=None,
        )
        return [_with_tolerance(super().apply(op)[0], reference, tolerance)]


def _passes_values_on(op: Operator) -> bool:
    """Control flow, variable and shape operators do no arithmetic on their tensors."""
    return any(each.kind in (Kind.GRAPH, Kind.STRING) for each in op.attributes) or all(
        output.dtype is DType.SHAPE for output in op.outputs
    )


def _with_tolerance(value: Value, reference: Any, tolerance: Tolerance) -> Value:
    if tolerance is EXACT or (tolerance.is_exact and not value.dtype.is_float):
        return value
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
