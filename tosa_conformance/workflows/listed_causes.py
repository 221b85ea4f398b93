"""Tells whether a random case fails by a cause that an expectation file lists for other cases.

A file has only ids, so some of its cases are run, with others that show what sets them apart.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import CaseSource
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.extent import Extent
from tosa_conformance.verifier.gate.expectations import Entry
from tosa_conformance.verifier.results import Result, Status
from tosa_conformance.verifier.triage.causes import likely_causes
from tosa_conformance.verifier.triage.evidence import Evidence, types_of
from tosa_conformance.verifier.triage.groups import Group
from tosa_conformance.verifier.triage.sightings import Sighting
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.blame import blame_graphs
from tosa_conformance.workflows.plan import RunPlan

_LISTED, _OTHERS = 40, 200  # cases that are run for each entry, and for each operator
_TELLING = 2  # listed cases, as one shows nothing of what a cause covers


@dataclass(frozen=True)
class _Listed:
    entry: Entry
    whole: Group  # the cases that it lists
    # Their causes, with failures that its file never tested. Those may narrow it, but not widen it.
    causes: Sequence[Group]
    types: frozenset[str]  # of the cases that it lists
    limit: Extent | None  # how wrong those are

    def explains(self, sighting: Sighting) -> bool:
        result = sighting.result
        # Later operators may enlarge an error, so a graph's is that of its failing part.
        extent = (result.part or result).extent
        if self.limit and extent and extent.error > self.limit.error:
            return False
        is_alike = self.entry.describes(result.part or result) and self.whole.admits(sighting)
        has_type = not self.types.isdisjoint(types_of(sighting))
        return is_alike and has_type and any(group.explains(sighting) for group in self.causes)


class ListedCauses:
    def __init__(self, plan: RunPlan, pool: Pool) -> None:
        self.plan, self.known, self.pool = plan, plan.files.expectations, pool
        self._by_op: dict[str, list[_Listed]] = {}

    def entry_for(self, result: Result) -> Entry | None:
        if (sighting := Sighting.direct(result)) is None:
            return None
        for op in sighting.fused or [sighting.op]:
            if op not in self._by_op:
                self._by_op[op] = list(self._causes(op)) if self.known.mentions(op) else []
            for listed in self._by_op[op]:
                if listed.explains(sighting):
                    return listed.entry
        return None

    def _causes(self, op: str) -> Iterator[_Listed]:
        sources = {source.info.id: source for source in self._sample(op)}
        ran = self.pool.run(list(sources.values()), self.plan.jobs)
        results = sorted(ran, key=lambda result: result.id)
        listed: dict[Entry, list[Result]] = defaultdict(list)
        for result in results:
            for entry in {each.entry for each in self.known.listings_of(result)}:
                if entry.describes(result) and not self.known.exceeded_by(result):
                    result.status = Status.NEW
                    listed[entry].append(result)
            result.tags = ()  # random cases have none, so no tag may describe a cause
        blame_graphs(results, sources, self.pool, 0)
        evidence = Evidence(results)
        for entry, failures in listed.items():
            alike = [r for r in results if entry.describes(r) and r.status is not Status.NEW]
            untested = [
                replace(each, status=Status.NEW)
                for each in alike
                if entry.only_tested
                if not any(tested.selects(sources[each.id].info) for tested in self.known.tested)
            ]
            groups = [
                cause.group
                for cause in likely_causes(failures + untested, evidence)
                if cause.group and any(each in failures for each in cause.results)
            ]
            seen = [each for each in map(Sighting.direct, failures) if each]
            if len(seen) < _TELLING:
                continue
            types = frozenset(name for each in seen for name in types_of(each))
            extents = [extent for each in failures if (extent := (each.part or each).extent)]
            limit = reduce(Extent.joined, extents).loosened() if extents else None
            found = _Listed(entry, Group(seen, evidence.describe(seen)), groups, types, limit)
            # If it would cover failures that the gate holds against the backend, it says too much.
            untested_ids = {each.id for each in untested}
            held = (each for each in alike if each.id not in untested_ids)
            if not any(map(found.explains, filter(None, map(Sighting.direct, held)))):
                yield found

    def _sample(self, op: str) -> Iterator[CaseSource]:
        selection = Selection(ops=[op], valid_only=True)
        by_entry: dict[Entry | None, list[CaseSource]] = defaultdict(list)
        for source in _shuffled(self.plan.origin.catalogue(selection)):
            listings = self.known.listings_of(source)
            entry = listings[0].entry if listings else None
            is_wanted = len(by_entry[entry]) < (_LISTED if entry else _OTHERS)
            if is_wanted and self.pool.claim.covers(source.requirements):
                by_entry[entry].append(source)
        if any(by_entry):
            yield from (source for sources in by_entry.values() for source in sources)


def _shuffled(sources: Sequence[CaseSource]) -> list[CaseSource]:
    return sorted(sources, key=lambda source: digest(source.info.id.encode()))
