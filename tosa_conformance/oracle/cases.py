"""Turns a graph and its inputs into a case, by asking what the specification says of them."""

from collections.abc import Sequence

from tosa_conformance.case import Case, CaseInfo, Invocation, Verdict
from tosa_conformance.dtypes import Array
from tosa_conformance.model import Model
from tosa_conformance.oracle.analysis import Analysis, Invalid, Violation
from tosa_conformance.oracle.bounds import Unbounded, expected_results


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
    invocations = [Invocation(*pair) for pair in zip(inputs, results, strict=True)]
    return Case(info, model, analysis.requirements, invocations)
