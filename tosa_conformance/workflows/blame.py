"""After a run, cuts up the failing graphs that its other results do not explain."""

import time
from collections.abc import Mapping, Sequence

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.models.layers import CutModel
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import WHOLE_MODEL, CaseSource, Verdict
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.triage.causes import likely_causes
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.models.search import Search
from tosa_conformance.workflows.shrink import Failure

_CONVINCING = 0.9  # if this share of the graphs with a known fault's traits fail, it explains them
_ROUNDS = [16 << n for n in range(7)]  # how many are cut up before the failures are grouped again
_FEW_ATTEMPTS = 4
_LEAST_SECONDS, _SHARE_OF_RUN = 30, 0.15


def blame_graphs(
    results: Sequence[Result], sources: Mapping[str, CaseSource], pool: Pool, run_seconds: float
) -> None:
    """Give results their `part`, the least explained first, for a share of the run's own time."""
    failures = [each for each in results if each.status.is_news]
    if pool.spec.is_recorded or not any(len(each.traits) > 1 for each in failures):
        return
    deadline = time.monotonic() + max(_LEAST_SECONDS, _SHARE_OF_RUN * run_seconds)
    evidence, untried = (
        Evidence(results),
        {each.id: each for each in failures if WHOLE_MODEL not in each.tags},
    )
    for size in _ROUNDS:
        if time.monotonic() > deadline or not (doubtful := _doubtful(failures, untried, evidence)):
            return
        for case_id in doubtful[:size]:
            result = untried.pop(case_id)
            if (seconds := deadline - time.monotonic()) > 0:
                try:
                    result.part = failing_part(result, sources[case_id], pool, seconds)
                except InputError as error:  # the run's verdict stands without it
                    warn(f"failing graphs were not cut up any further: {error}")
                    return


def _doubtful(
    failures: Sequence[Result], untried: Mapping[str, Result], evidence: Evidence
) -> list[str]:
    """The hash spreads the first ones over many kinds of graph."""
    causes = likely_causes(failures, evidence)
    found = [
        (share > 0, digest(case_id.encode()), case_id)
        for cause in causes
        for case_id, share in cause.confidence.items()
        if share < _CONVINCING and case_id in untried
    ]
    return [case_id for _, _, case_id in sorted(found)]


@standard_arithmetic()
def failing_part(result: Result, source: CaseSource, pool: Pool, seconds: float) -> Result | None:
    """The result of the fewest operators of a graph that fail alike, with their traits alone."""
    if result.outcome is Outcome.TIMEOUT and seconds < _FEW_ATTEMPTS * pool.timeout:
        return None
    case = source.load()
    graph = case.model.graph
    has_state = len(case.invocations) > 1 or case.model.signature.variables
    if has_state or graph.is_dynamic or case.verdict is not Verdict.VALID:
        return None
    search = Search(Failure(case, result), CutModel(graph), pool, seconds)
    search.run(())
    if search.failure is None or search.ran_out:
        return None
    found, nodes = search.failure.result, [graph.main.nodes[at] for at in search.positions]
    ops = [node.op for node in ([search.constant] if search.constant else nodes)]
    if shaping := _shape_operators_at_fault(search.failure, pool):
        ops = [result.op] if result.op in shaping else shaping[-1:]
    elif len(ops) > 1 and result.outcome is not Outcome.WRONG:
        # A result of the wrong shape makes the next operator crash, and that is no fusion.
        alone = ((graph.main.nodes[at].op, search.alone(at)) for at in search.positions[:-1])
        wrong = (([op], each) for op, each in alone if each.outcome is Outcome.WRONG)
        ops, found = next(wrong, (ops, found))
    return found.as_part(ops)


def _shape_operators_at_fault(part: Failure, pool: Pool) -> list[str]:
    """A part takes along those that it needs. They are at fault if constants do in their place."""
    graph = part.case.model.graph.copy()
    main, shaping = graph.main, []
    if len(graph.blocks) > 1:
        return []
    for at, use in enumerate(Analysis(graph).check().uses):
        node = main.nodes[at]
        if not node.is_constant and use.outputs and use.outputs[0].dtype is DType.SHAPE:
            shaping.append(node.op)
            main.nodes[at] = Node("CONST_SHAPE", [], node.outputs, {"values": use.outputs[0].data})
    if not shaping:
        return []
    folded = assess(part.case.info, Model(graph), [part.case.invocations[0].inputs])
    return shaping if pool.attempt(folded).outcome is Outcome.PASS else []
