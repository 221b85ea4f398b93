"""Tests each trait that a cause's title would name: without that one thing, does the failure go?"""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.generators.relatives.candidate import Candidate
from tosa_conformance.generators.relatives.changes import changed_in
from tosa_conformance.generators.relatives.smaller import halved_sizes, lower_rank
from tosa_conformance.oracle.analysis import is_valid
from tosa_conformance.testcase import traits
from tosa_conformance.testcase.case import WHOLE_MODEL, CaseSource, Verdict
from tosa_conformance.testcase.model import Model
from tosa_conformance.testcase.traits import Trait
from tosa_conformance.verifier.results import SUCCESSES, Result, Trial
from tosa_conformance.verifier.triage.causes import likely_causes
from tosa_conformance.verifier.triage.conditions import Condition, is_incidental
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.sightings import Sighting
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.blame import failing_part, has_time_for
from tosa_conformance.workflows.reducer import Failure, Reducer

_EXAMPLES, _CHANGES, _ALIKE = 2, 12, 2  # for a trait; of an example; with one value of the trait
_SHARE = 1 / 3  # of the time that is left, for one example
_MOST_BYTES = 1 << 22  # of a case, whose hundreds of changed forms are all held at once
# A fault that needs rare values shows most in large tensors, and would go if they were cut blindly.
_OF_SIZE = (traits.AXIS_PAST, traits.ELEMENTS_PAST, traits.BATCHES, traits.RANK)


def try_traits(
    failures: Sequence[Result],
    evidence: Evidence,
    sources: Mapping[str, CaseSource],
    pool: Pool,
    seconds: float,
) -> None:
    """Give results their `trials`. Where a trait falls, the next in line is tried."""
    deadline, tried = time.monotonic() + seconds, set[tuple[str, Condition]]()
    while time.monotonic() < deadline and (waiting := list(_untried(failures, evidence, tried))):
        for example, condition, others in waiting:
            result, share = example.result, _SHARE * (deadline - time.monotonic())
            tried.add((result.id, condition))
            if has_time_for(result, pool, share) and (
                failure := _failure(result, sources[result.id], pool, share)
            ):
                reducer = Reducer(failure, pool, share)
                result.trials += tuple(_trials(reducer, example.op, condition, others))


def _untried(
    failures: Sequence[Result], evidence: Evidence, tried: set[tuple[str, Condition]]
) -> Iterator[tuple[Sighting, Condition, list[Condition]]]:
    for cluster in (cause.cluster for cause in likely_causes(failures, evidence) if cause.cluster):
        conditions = cluster.description.conditions
        steady = (each for each in cluster.examples() if not each.result.is_unsteady)
        examples = [each for each in steady if WHOLE_MODEL not in each.result.tags][:_EXAMPLES]
        for condition in cluster.nameable:
            others = [each for each in conditions if each != condition]
            untried = (each for each in examples if (each.result.id, condition) not in tried)
            yield from ((each, condition, others) for each in untried)


def _failure(result: Result, source: CaseSource, pool: Pool, seconds: float) -> Failure | None:
    if result.part:
        return failing_part(result, source, pool, seconds)
    case = source.load()
    return Failure(case, result) if case.verdict is Verdict.VALID else None


@standard_arithmetic()
def _trials(
    reducer: Reducer, op: str, condition: Condition, others: Sequence[Condition]
) -> list[Trial]:
    """The first is the case that the others differ from."""
    start = reducer.reduce([halved_sizes, lower_rank] if condition.name in _OF_SIZE else [])
    found = [Trial(condition.name, op, start.result.traits.get(op, frozenset()), fails=True)]
    if not condition.holds_for(found[0].traits) or start.case.size > _MOST_BYTES:
        return found
    for candidate in _nearest(reducer, op, condition, others):
        if ran := reducer.run(candidate):
            fails = reducer.is_alike(ran.result)
            if fails or ran.result.outcome in SUCCESSES:
                found.append(Trial(condition.name, op, ran.result.traits[op], fails))
    return found


def _nearest(
    reducer: Reducer, op: str, condition: Condition, others: Sequence[Condition]
) -> Iterator[Candidate]:
    """The valid changes that lose the condition, keep the others, and change the fewest traits."""
    before, found = _traits_of(reducer.candidate, op), []
    # Sizes may have to change along with another trait, as they do with broadcasting.
    matter = (c for c in others if is_incidental(condition.name) or not is_incidental(c.name))
    kept = [each for each in matter if each.holds_for(before)]
    for candidate in takewhile(
        lambda _: reducer.has_time(), changed_in(condition.name, reducer.candidate)
    ):
        after = _traits_of(candidate, op)
        if after and not condition.holds_for(after) and all(c.holds_for(after) for c in kept):
            found.append((len(before ^ after), after, candidate))
    taken = Counter[frozenset[Trait]]()
    for _, after, candidate in sorted(found, key=lambda each: each[0]):
        values = frozenset(each for each in after if each.name == condition.name)
        if taken[values] < _ALIKE and taken.total() < _CHANGES:
            taken[values] += 1
            yield candidate


def _traits_of(candidate: Candidate, op: str) -> frozenset[Trait]:
    if not (candidate.graph.is_dynamic or is_valid(candidate.graph)):
        return frozenset()
    return traits.traits_in(Model(candidate.graph), candidate.invocations).get(op, frozenset())
