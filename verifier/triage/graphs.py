"""Says which operator of a failing graph is likely at fault, from the run's other results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from tosa_conformance.testcase.traits import SPECIAL_INPUT
from tosa_conformance.verifier.results import Result
from tosa_conformance.verifier.triage.clusters import Cluster
from tosa_conformance.verifier.triage.conditions import Condition
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.sightings import traits_for
from tosa_conformance.verifier.triage.wording import listed

_SUSPECTS = 2
_LEAST_SHARE = 0.02  # below this, so many such graphs pass that the fit is chance


def blamed_by_inference(
    graphs: Sequence[Result], clusters: Sequence[Cluster], evidence: Evidence
) -> dict[str, tuple[Cluster, float]]:
    """For a graph's id, the cluster that it fits best, and the share of such graphs that fail."""
    having = _by_operator(graphs)
    blamed: dict[str, tuple[Cluster, float]] = {}
    for cluster in clusters:
        conditions = cluster.description.conditions
        # What values reach an operator inside a graph is not known.
        knowable = tuple(each for each in conditions if each.name != SPECIAL_INPUT)
        for op, needed in product(cluster.ops, dict.fromkeys([conditions, knowable])):
            fitting = [each for each in having[op] if _fits(each, op, needed, cluster.partners)]
            passed = evidence.passing(op, graphs_only=True).count(needed)
            share = len(fitting) / (len(fitting) + passed + 1)
            for each in fitting:
                if share > (blamed[each.id][1] if each.id in blamed else _LEAST_SHARE):
                    blamed[each.id] = cluster, share
    return blamed


def _fits(graph: Result, op: str, conditions: Sequence[Condition], partners: Sequence[str]) -> bool:
    traits = traits_for(graph, op)
    has_partners = all(partner in graph.traits for partner in partners)
    return has_partners and all(each.holds_for(traits) for each in conditions)


def by_suspect(graphs: Sequence[Result], evidence: Evidence) -> Iterator[tuple[str, list[Result]]]:
    """Graphs that nothing explains, under the operator whose graphs fail the most."""
    for _ in range(_SUSPECTS):
        if not graphs:
            return
        having = _by_operator(graphs)

        def suspicion(op: str, having: dict[str, list[Result]] = having) -> float:
            failed = len(having[op])
            return failed**2 / (failed + evidence.passing(op, graphs_only=True).count(()))

        op = max(having, key=suspicion)
        common = [each for each in having if all(each in graph.traits for graph in having[op])]
        yield f"Graphs with {listed(sorted(common, key=suspicion, reverse=True))}", having[op]
        graphs = [each for each in graphs if op not in each.traits]
    if graphs:
        yield "Other graphs", list(graphs)


def _by_operator(graphs: Sequence[Result]) -> dict[str, list[Result]]:
    having = defaultdict(list)
    for result in graphs:
        for op in result.traits:
            having[op].append(result)
    return having
