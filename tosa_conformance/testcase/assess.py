"""Turns a graph and its inputs into a case, by asking what the specification says of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tosa_conformance.core.accuracy import Band, Expected
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.ops import OPERATORS
from tosa_conformance.oracle.alternatives import expected_results
from tosa_conformance.oracle.analysis import Analysis, Invalid, Violation
from tosa_conformance.oracle.budget import budgeted_results, narrow_results
from tosa_conformance.oracle.sequences import Unbounded
from tosa_conformance.testcase.case import Case, CaseInfo, Invocation, Verdict
from tosa_conformance.testcase.model import Model, Signature

_BOUNDED_DEPTH = 16  # operators, past which the bounds of a float sequence say little


def assess(
    info: CaseInfo,
    model: Model,
    inputs: Sequence[Sequence[Array]],
    data_set: int | None = None,
    precision: str = VERSIONS[-1],
) -> Case:
    """An invalid graph's requirements are those of the part before its fault."""
    analysis = Analysis(model.graph)
    unanswered = [Invocation(each) for each in inputs]
    try:
        if model.graph.is_dynamic:
            results = []
            for each in inputs:
                analysis = Analysis(Analysis(model.graph).specialise(each)).check()
                results += expected_results(analysis.graph, [each], data_set, precision)
        else:
            results = expected_results(analysis.check().graph, inputs, data_set, precision)
    except Violation as violation:
        verdict = Verdict.ERROR if isinstance(violation, Invalid) else Verdict.UNPREDICTABLE
        rules, reason = violation.rules, str(violation)
        return Case(info, model, analysis.requirements, unanswered, verdict, rules, reason)
    except Unbounded as why:
        return Case(info, model, analysis.requirements, unanswered, Verdict.UNBOUNDED, (), str(why))
    invocations = [
        Invocation(given, [_detached(output) for output in outputs])
        for given, outputs in zip(inputs, results, strict=True)
    ]
    model.signature = Signature.of(model.graph)  # later edits of the graph must not change it
    return Case(info, model, analysis.requirements, invocations)


def assess_with_budget(info: CaseInfo, model: Model, inputs: Sequence[Array]) -> Case:
    """For a valid model, or a part of one, with static sizes."""
    graph, case = model.graph, None
    if not _is_deep(graph):
        case = assess(info, model, [inputs])
        bounded = case.invocations[0].expected
        is_exact = bounded and all(each.bands[0].tolerance.is_exact for each in bounded)
        if is_exact or not case.is_run:
            return case
    expected = budgeted_results(graph, inputs)
    if case and case.verdict is Verdict.VALID:
        expected = [
            replace(each, budget=other.budget)
            for each, other in zip(bounded, expected, strict=True)
        ]
    return _with_results(info, model, inputs, expected)


def assess_narrowly(info: CaseInfo, model: Model, inputs: Sequence[Array]) -> Case | None:
    """For a deep float model: a quicker case, whose passes `assess_with_budget` would pass too."""
    expected = narrow_results(model.graph, inputs) if _is_deep(model.graph) else None
    return _with_results(info, model, inputs, expected) if expected else None


def _is_deep(graph: Graph) -> bool:
    computing = [
        node for node in graph.nodes() if node.inputs and not OPERATORS[node.op].moves_data
    ]
    return len(computing) > _BOUNDED_DEPTH and any(dtype.is_float for dtype in graph.dtypes)


def _with_results(
    info: CaseInfo, model: Model, inputs: Sequence[Array], expected: Sequence[Expected]
) -> Case:
    requirements = Analysis(model.graph).check().requirements
    return Case(info, model, requirements, [Invocation(inputs, list(map(_detached, expected)))])


def _detached(expected: Expected) -> Expected:
    """A layout operator's result is a view of its input, which the caller may write to."""
    if expected.value.flags.owndata and not expected.value.flags.writeable:
        return expected
    value = np.array(expected.value, order="C")
    value.flags.writeable = False

    def moved(band: Band) -> Band:
        return replace(band, reference=value) if band.reference is expected.value else band

    budget = expected.budget and moved(expected.budget)
    return Expected(expected.dtype, value, tuple(map(moved, expected.bands)), budget)
