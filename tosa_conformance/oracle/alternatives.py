"""The results that the specification accepts for a graph, under each choice that it leaves open."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, starmap

import numpy as np

from tosa_conformance.core.accuracy import (
    SEQUENCE,
    Band,
    Expected,
    Tolerance,
)
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.editions import Correction
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.core.rounding import Rounding
from tosa_conformance.core.slabs import slabs
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.oracle.bounds import BoundTracker, Reading, band_of
from tosa_conformance.oracle.decisions import DecisionTracker, outcome_bands
from tosa_conformance.oracle.quantised.rounded import RoundingTracker
from tosa_conformance.oracle.sequences import Unbounded, compacted

_DRAFT = VERSIONS[-1]


def expected_results(
    graph: Graph,
    invocations: Sequence[Sequence[Array]],
    data_set: int | None = None,
    precision: str = _DRAFT,
    rounding: Rounding | None = None,
) -> list[list[Expected]]:
    """What each output of each invocation may be. The graph has passed `Analysis.check`.

    `precision` is the latest version whose rules the backend may follow, if that is known.
    """

    def follow(reading: Reading) -> BoundTracker:
        about = graph, reading, data_set
        tracker = RoundingTracker(*about, rounding) if rounding else DecisionTracker(*about)
        tracker.results = [tracker.invoke(inputs) for inputs in invocations]
        return tracker

    usual = [follow(Reading(graph.version))]
    # A backend flushes the subnormal values of each type entirely or not at all.
    types = sorted(usual[0].subnormal_types, key=str)
    for count in range(len(types)):
        usual += [follow(Reading(graph.version, each)) for each in combinations(types, count + 1)]
    later = []
    may_be_draft = _DRAFT in (precision, graph.version)
    for reading in (each for one in usual if may_be_draft for each in one.draft_readings()):
        # Ordered zeros can steer a graph out of its domain. They then add no alternative.
        with suppress(Violation, Unbounded):
            later.append(follow(reading))

    def expected(invocation: int, output: int) -> Expected:
        values = [tracker.results[invocation][output] for tracker in usual]
        bands: list[Band] = []
        for band in map(_final_band, values):
            if not any(_repeats(band, other) for other in bands):
                bands.append(band)
        for tracker in later:
            bands += _draft_band(_final_band(tracker.results[invocation][output]), bands, graph)
        if outcomes := _outcomes([each.results[invocation][output] for each in (*usual, *later)]):
            bands = [replace(band, outcomes=outcomes) for band in bands]
        return Expected(values[0].dtype, values[0].data, tuple(bands))

    outputs = range(len(graph.main.outputs))
    return [[expected(number, output) for output in outputs] for number in range(len(invocations))]


def _outcomes(readings: Sequence[Value]) -> tuple[Band, ...]:
    """Those of every reading together, if one has a decision in doubt."""
    each_has = list(map(outcome_bands, readings))
    found: list[Band] = []
    for value, outcomes in zip(readings, each_has, strict=True) if any(each_has) else ():
        for band in outcomes or [_final_band(value)]:
            alike = (other for other in found if _same(band.reference, other.reference))
            if all(_is_wider(band.tolerance, other.tolerance) for other in alike):
                found.append(band)
    return tuple(found)


def _draft_band(band: Band, earlier: Sequence[Band], graph: Graph) -> list[Band]:
    """The band as one of the draft's freedoms, unless an earlier one permits as much."""
    alike = [other for other in earlier if _same(band.reference, other.reference)]
    if not all(_is_wider(band.tolerance, other.tolerance) for other in alike):
        return []
    # A graph that is stamped with the draft gets its freedoms whatever the backend claims.
    version = VERSIONS[0] if graph.version == _DRAFT else _DRAFT
    reference = alike[0].reference if alike else band.reference  # a suite stores it once
    return [Band(reference, band.tolerance, version, Correction.DRAFT_FREEDOMS.edition)]


def _repeats(band: Band, other: Band) -> bool:
    """Flushing can move the bounds of a sequence, and leave its rounded result as it was."""
    has_moved = band.tolerance.rule == SEQUENCE.rule and _is_wider(band.tolerance, other.tolerance)
    return _same(band.reference, other.reference) and not has_moved


def _is_wider(tolerance: Tolerance, other: Tolerance) -> bool:
    return bool(np.any(tolerance.below > other.below) or np.any(tolerance.above > other.above))


def _same(a: Array, b: Array) -> bool:
    """Equal bit for bit, but for NaNs, whose sign depends on the processor."""
    if a is b or (a.dtype == b.dtype and all(x.tobytes() == y.tobytes() for x, y in slabs(a, b))):
        return True
    return all(starmap(_same_numbers, slabs(a, b)))


def _same_numbers(a: Array, b: Array) -> bool:
    a_nan, b_nan = np.isnan(a), np.isnan(b)
    return np.array_equal(a_nan, b_nan) and a[~a_nan].tobytes() == b[~b_nan].tobytes()


def _final_band(value: Value) -> Band:
    return compacted(value, band_of(value))
