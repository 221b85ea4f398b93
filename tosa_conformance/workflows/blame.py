"""After a run, cuts up the failing graphs that its other results do not explain."""

import time
from collections.abc import Mapping, Sequence

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import CONSTANTS
from tosa_conformance.core.turns import in_turns
from tosa_conformance.generators.models.layers import CutModel
from tosa_conformance.generators.relatives.cuts import CUTS, constants_alone, fewer_outputs, parts
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import WHOLE_MODEL, CaseSource, Verdict
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.triage.causes import likely_causes
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.reducer import Failure, Reducer

_CONVINCING = 0.9  # if this share of the graphs with a known fault's traits fail, it explains them
_FIRST_ROUND = 16  # graphs that are cut up before the failures are grouped again
_FEW_ATTEMPTS = 4


def blame_graphs(
    failures: Sequence[Result],
    evidence: Evidence,
    sources: Mapping[str, CaseSource],
    pool: Pool,
    seconds: float,
) -> None:
    """Give results their `part`, the least explained first."""
    deadline, size = time.monotonic() + seconds, _FIRST_ROUND
    steady = (each for each in failures if not each.is_unsteady)
    untried = {each.id: each for each in steady if WHOLE_MODEL not in each.tags}
    while untried and time.monotonic() < deadline:
        if not (doubtful := _doubtful(failures, untried, evidence)):
            return
        for result in map(untried.pop, doubtful[:size]):
            if part := failing_part(result, sources[result.id], pool, deadline - time.monotonic()):
                result.part = part.result
        size *= 2


def _doubtful(
    failures: Sequence[Result], untried: Mapping[str, Result], evidence: Evidence
) -> list[str]:
    """Each cause gets its turn, since a few strays spoil a small one the most."""
    queues = []
    for cause in likely_causes(failures, evidence):
        ids = [case_id for case_id, share in cause.confidence.items() if share < _CONVINCING]
        if cause.cluster and cause.cluster.ops[0] in CONSTANTS:  # it may have more than its own
            ids += (each.result.id for each in cause.cluster.sightings if each.op not in CONSTANTS)
        # The hash spreads the first ones over many kinds of graph.
        queues.append(sorted(untried.keys() & ids, key=lambda case_id: digest(case_id.encode())))
    return in_turns(queues)


def has_time_for(result: Result, pool: Pool, seconds: float) -> bool:
    """Each relative of a case that hangs may hang too."""
    return seconds > (_FEW_ATTEMPTS * pool.timeout if result.outcome is Outcome.TIMEOUT else 0)


@standard_arithmetic()
def failing_part(result: Result, source: CaseSource, pool: Pool, seconds: float) -> Failure | None:
    """The fewest operators of a graph that fail alike. Its result names the one at fault."""
    if not has_time_for(result, pool, seconds):
        return None
    reducer = Reducer(Failure(source.load(), result), pool, seconds)
    if reducer.first.case.verdict is not Verdict.VALID or not reducer.candidate.can_be_cut:
        return None
    reducer.reduce([*CUTS, fewer_outputs, constants_alone])
    if reducer.ran_out or not (reducer.has_moved or reducer.move_to([reducer.candidate])):
        return None
    part = _wrong_operator(reducer) or reducer.failure
    return Failure(part.case, part.result.as_part(*_at_fault(part, reducer)))


def _wrong_operator(reducer: Reducer) -> Failure | None:
    """A wrong shape or sign makes the next operator fail in another way, and that is no fusion."""
    cut = CutModel(reducer.candidate.graph)
    earlier = sorted(at for layer in cut.layers for at in layer.positions)[:-1]
    runs = map(reducer.run, parts(reducer.candidate, cut, ([(at,)] for at in earlier)))
    return next((each for each in runs if each and each.result.outcome is Outcome.WRONG), None)


def _at_fault(part: Failure, reducer: Reducer) -> tuple[str, list[str]]:
    """The operator, and all that it needs to fail."""
    graph = part.case.model.graph
    main, nodes = graph.main, [node for node in graph.main.nodes if not node.is_constant]
    for node in nodes:  # a shape is computed only where a constant in its place would pass
        if all(main.tensors[name].dtype is DType.SHAPE for name in node.outputs):
            return node.op, [node.op]
    nodes = nodes or main.nodes
    ops = [node.op for node in nodes]
    # A device that fuses a layer's operators has one kernel for them, named after the first.
    target, cut = reducer.runner.target, CutModel(graph)
    if target and cut.layers and any(target.breaches(cut.part(cut.layers[-1].positions[:1]))):
        return cut.layers[-1].op, ops
    return nodes[-1].op, ops
