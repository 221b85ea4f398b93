"""Tells whether a random case fails by a cause that an expectation file lists for other cases.

A file has only ids, so some of its cases are run, with others that show what sets them apart.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import CaseSource
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.gate.expectations import Entry, Expectations
from tosa_conformance.verifier.results import Result, Status
from tosa_conformance.verifier.triage.causes import likely_causes
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.groups import Group
from tosa_conformance.verifier.triage.sightings import Sighting
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.blame import blame_graphs
from tosa_conformance.workflows.case_sources import existing_cases
from tosa_conformance.workflows.options import Options
from tosa_conformance.workflows.run_setup import jobs_from

_LISTED, _OTHERS = 40, 200  # cases that are run for each entry, and for each operator


@dataclass(frozen=True)
class _Listed:
    entry: Entry
    whole: Group  # the cases that it lists
    # Their causes, with failures that its file never tested. Those may narrow it, but not widen it.
    causes: Sequence[Group]

    def explains(self, sighting: Sighting) -> bool:
        is_alike = self.entry.describes(sighting.result) and self.whole.admits(sighting)
        return is_alike and any(group.explains(sighting) for group in self.causes)


class ListedCauses:
    def __init__(self, known: Expectations, pool: Pool, options: Options) -> None:
        self.known, self.pool, self.options = known, pool, options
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
        ran = self.pool.run(list(sources.values()), jobs_from(self.options))
        results = sorted(ran, key=lambda result: result.id)
        listed: dict[Entry, list[Result]] = defaultdict(list)
        for result in results:
            for entry in {each.entry for each in self.known.listings_of(result)}:
                if entry.describes(result):
                    result.status = Status.NEW
                    listed[entry].append(result)
            result.tags = ()  # random cases have none, so no tag may describe a cause
        blame_graphs(results, sources, self.pool, 0)
        evidence = Evidence(results)
        for entry, failures in listed.items():
            untested = [
                replace(each, status=Status.NEW)
                for each in results
                if entry.only_tested and entry.describes(each) and each.status is not Status.NEW
                if not any(tested.selects(sources[each.id].info) for tested in self.known.tested)
            ]
            groups = [
                cause.group
                for cause in likely_causes(failures + untested, evidence)
                if cause.group and any(each in failures for each in cause.results)
            ]
            if seen := [each for each in map(Sighting.direct, failures) if each]:
                yield _Listed(entry, Group(seen, evidence.describe(seen)), groups)

    def _sample(self, op: str) -> Iterator[CaseSource]:
        selection = Selection(ops=[op], valid_only=True)
        by_entry: dict[Entry | None, list[CaseSource]] = defaultdict(list)
        for source in _shuffled(existing_cases(selection, specs=self.options.specs)):
            listings = self.known.listings_of(source)
            entry = listings[0].entry if listings else None
            is_wanted = len(by_entry[entry]) < (_LISTED if entry else _OTHERS)
            if is_wanted and self.pool.claim.covers(source.requirements):
                by_entry[entry].append(source)
        if any(by_entry):
            yield from (source for sources in by_entry.values() for source in sources)


def _shuffled(sources: Sequence[CaseSource]) -> list[CaseSource]:
    return sorted(sources, key=lambda source: digest(source.info.id.encode()))
