"""Runs cases in packs, and splits each pack that does not pass until every case has its outcome.

A second try must not hide a fault that comes and goes. So if a pack fails though all of its cases
pass, the pack runs once more, and only a failure that repeats is put down to the packing.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from tosa_conformance.testcase.case import CaseInfo, CaseSource
from tosa_conformance.testcase.selection import families
from tosa_conformance.verifier.results import NO_FAULT, Outcome, Repeat, Result
from tosa_conformance.verifier.splitting import split
from tosa_conformance.verifier.workers.packs import Pack, members_of
from tosa_conformance.verifier.workers.pool import Pool


@dataclass
class _Doubt:
    """A pack's failure, for as long as nothing smaller has failed that explains it."""

    pack: Pack
    failure: Result  # the pack's, or that of the member whose outputs were wrong
    waiting: set[str]  # the cases that could yet explain it


def packed(
    sources: Sequence[CaseSource], size: int, runs_alone: Callable[[CaseSource], bool]
) -> list[Sequence[CaseSource]]:
    """Families and packs, each in the place of its first case. A twin must pass by itself."""
    planned: list[tuple[list[CaseSource], bool]] = []
    filling: dict[str, list[CaseSource]] = {}
    for family in families(sources):
        if len(family) > 1 or family[0].info.twin or runs_alone(family[0]):
            planned.append((family, False))
            continue
        version = family[0].requirements.version  # a graph's version chooses its precision rules
        if len(filling.get(version, ())) in (0, size):
            filling[version] = []
            planned.append((filling[version], True))
        filling[version] += family
    return [[_as_one(cases)] if is_pack else cases for cases, is_pack in planned]


_NUMBERS = count()


def _as_one(cases: Sequence[CaseSource]) -> CaseSource:
    if len(cases) == 1:
        return cases[0]
    return Pack(CaseInfo(f"pack/{next(_NUMBERS)}", cases[0].info.op, (), None), cases)


class Packing:
    """`queue` is what the pool has yet to start. Whoever empties it ends the run."""

    def __init__(self, pool: Pool, queue: deque[Sequence[CaseSource]]) -> None:
        self.pool, self.queue = pool, queue
        self._packs = {each.info.id: each for (each, *_) in queue if isinstance(each, Pack)}
        self._owed: dict[str, CaseSource] = {}  # what a pack that has run has left to do
        self._doubts: dict[str, _Doubt] = {}  # by the id of each case that could explain it
        self._held: dict[str, tuple[_Doubt, Result]] = {}  # by the id of the pack's second run
        self._seconds = Counter[str]()  # of each case's packs

    def results(self, jobs: int, deadline: float) -> Iterator[Result]:
        """A pack that has started is followed up whatever the time, since it may have failed."""
        for result in self.pool.drain(self.queue, jobs, deadline):
            yield from self._taken(result)
        while self._owed:
            self.queue.clear()
            self.queue.extend([each] for each in self._owed.values())
            for result in self.pool.drain(self.queue, jobs):
                yield from self._taken(result)

    def _taken(self, result: Result) -> Iterator[Result]:
        self._owed.pop(result.id, None)
        pack = self._packs.pop(result.id, None)
        if result.id in self._held:
            yield self._settled(*self._held.pop(result.id), result)
        elif pack:
            for member in self._unpacked(pack, result):
                yield from self._of_case(member)
        else:
            yield from self._of_case(result)

    def _unpacked(self, pack: Pack, result: Result) -> list[Result]:
        """The results of the members that passed. The others go back into the queue."""
        ids = [member.info.id for member in pack.members]
        self._seconds.update(dict.fromkeys(ids, result.seconds / len(ids)))
        if result.members is None:
            self._doubt(pack, result, ids)
            self._follow_up(split(pack.members))
            return []
        passed = {each.id: each for each in result.members if each.outcome in NO_FAULT}
        for wrong in (each for each in result.members if each.id not in passed):
            self._doubt(pack, wrong, [wrong.id])
        self._follow_up([[each] for each in pack.members if each.info.id not in passed])
        return list(passed.values())

    def _doubt(self, pack: Pack, failure: Result, ids: Sequence[str]) -> None:
        for case_id in ids:
            if larger := self._doubts.pop(case_id, None):
                larger.waiting.clear()
        if failure.outcome is not Outcome.UNSUPPORTED:  # a backend may decline a large graph
            self._doubts |= dict.fromkeys(ids, _Doubt(pack, failure, set(ids)))

    def _follow_up(self, parts: Sequence[Sequence[CaseSource]]) -> list[CaseSource]:
        sources = list(map(_as_one, parts))
        self._owed |= {each.info.id: each for each in sources}
        self._packs |= {each.info.id: each for each in sources if isinstance(each, Pack)}
        self.queue.extendleft([each] for each in reversed(sources))
        return sources

    def _of_case(self, result: Result) -> Iterator[Result]:
        result.seconds = round(result.seconds + self._seconds.pop(result.id, 0), 5)
        doubt = self._doubts.pop(result.id, None)
        if doubt and doubt.waiting == {result.id} and result.outcome in NO_FAULT:
            (again,) = self._follow_up([members_of(doubt.pack)])
            self._held[again.info.id] = doubt, result
            return
        if doubt:
            doubt.waiting -= {result.id} if result.outcome in NO_FAULT else doubt.waiting
        yield result

    def _settled(self, doubt: _Doubt, passed: Result, again: Result) -> Result:
        failure, others = doubt.failure, len(doubt.pack.members) - 1
        where = f"in one graph with {others} other case{'s' * (others > 1)}"
        # A pack has the time of one case, which it may miss one time and just make the next.
        is_slow = failure.outcome is Outcome.TIMEOUT and again.seconds > self.pool.timeout / 4
        wrong = {each.id for each in again.members or () if each.outcome not in NO_FAULT}
        if again.members is None or failure.id in wrong or is_slow:
            passed.only_packed = f"{failure.outcome} {where}: {failure.message}"
            return passed
        return replace(
            passed,
            outcome=failure.outcome,
            kind=failure.kind,
            message=f"{where}: {failure.message}",
            mismatch=failure.mismatch,
            extent=failure.extent,
            repeat=Repeat.FLAKY,
        )
