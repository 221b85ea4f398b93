"""Turns a graph and its inputs into a case, by asking what the specification says of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tosa_conformance.core.accuracy import Expected
from tosa_conformance.core.dtypes import Array
from tosa_conformance.oracle.analysis import Analysis, Invalid, Violation
from tosa_conformance.oracle.bounds import expected_results
from tosa_conformance.oracle.sequences import Unbounded
from tosa_conformance.testcase.case import Case, CaseInfo, Invocation, Verdict
from tosa_conformance.testcase.model import Model, Signature


def assess(
    info: CaseInfo, model: Model, inputs: Sequence[Sequence[Array]], data_set: int | None = None
) -> Case:
    """An invalid graph's requirements are those of the part before its fault."""
    analysis = Analysis(model.graph)
    unanswered = [Invocation(each) for each in inputs]
    try:
        if model.graph.is_dynamic:
            results = []
            for each in inputs:
                analysis = Analysis(Analysis.specialise(model.graph, each)).check()
                results += expected_results(analysis.graph, [each], data_set)
        else:
            results = expected_results(analysis.check().graph, inputs, data_set)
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


def _detached(expected: Expected) -> Expected:
    """A layout operator's result is a view of its input, which the caller may write to."""
    value = np.array(expected.value, order="C")
    value.flags.writeable = False
    bands = (
        replace(band, reference=value) if band.reference is expected.value else band
        for band in expected.bands
    )
    return replace(expected, value=value, bands=tuple(bands))
