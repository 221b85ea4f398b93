"""Runs failures again, alone and in a fresh process, to tell the steady ones from the others."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.core.progress import stage
from tosa_conformance.core.turns import in_turns
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import CaseSource
from tosa_conformance.verifier.results import Repeat, Result
from tosa_conformance.verifier.symptom import Symptom
from tosa_conformance.verifier.workers.pool import Pool

_ALL_UP_TO, _SAMPLE = 1000, 300  # failures
_SECONDS = 60
# A flaky case may well fail twice, so one that does not repeat casts doubt on all the others.
_FOR_A_BASELINE, _AFTER_A_SURPRISE = 2, 8  # further runs of each
_REPLAYED = 1024  # cases before a failure


def spread(results: Iterable[Result]) -> list[Result]:
    """In an order whose start has some of every operator, type and outcome."""
    alike = defaultdict(list)
    for result in sorted(results, key=lambda result: digest(result.id.encode())):
        alike[result.op, result.dtypes[:1], result.outcome, result.kind].append(result)
    return in_turns(alike.values())


class Confirmer:
    """It spends a limited time, however often it is asked. A baseline is worth any time."""

    def __init__(self, pool: Pool, jobs: int = 1, *, for_baseline: bool = False) -> None:
        self.pool, self.jobs, self.for_baseline = pool, jobs, for_baseline
        self._seconds_left, self._deadline = float(_SECONDS), math.inf

    def confirm(
        self, failures: Iterable[Result], sources: Mapping[str, CaseSource], end: float = math.inf
    ) -> None:
        """Give failures their `repeat`, or a sample of them if there are thousands.

        `end` is when the whole run must be over.
        """
        waiting = spread(each for each in failures if each.can_be_confirmed)
        if self.pool.spec.is_recorded or not waiting or time.monotonic() > end:
            return
        self._deadline = min(time.monotonic() + self._seconds_left, end)
        self.pool.close_backends()
        crashes = list(self.pool.crashes)
        try:
            self._confirm(waiting, sources)
            self.pool.close_backends()
        except InputError as error:  # the run's verdict stands without it
            warn(f"the failures were not all run again: {error}")
        self.pool.crashes[:] = crashes  # the run has counted its own
        self._seconds_left = self._deadline - time.monotonic()

    @stage("Running the failures again")
    def _confirm(self, waiting: Sequence[Result], sources: Mapping[str, CaseSource]) -> None:
        chosen = waiting if len(waiting) <= _ALL_UP_TO else waiting[:_SAMPLE]
        self._run_alone(chosen, sources, is_bounded=not self.for_baseline)
        for _ in range(_FOR_A_BASELINE if self.for_baseline and len(chosen) <= _SAMPLE else 0):
            self._run_alone(chosen, sources)
        odd = {each.op for each in chosen if each.repeat not in (None, Repeat.STEADY)}
        if odd and self.for_baseline:  # what the sample has found, the rest may have too
            rest = [each for each in waiting[len(chosen) :] if each.op in odd]
            self._run_alone(rest, sources, is_bounded=False)
            self._deadline = time.monotonic() + _SECONDS
        unsteady = [each for each in waiting if each.is_unsteady]
        for result in unsteady:
            if time.monotonic() < self._deadline:
                self._look_before(result, sources[result.id])
        if any(each.repeat is Repeat.FLAKY for each in unsteady):
            for _ in range(_AFTER_A_SURPRISE):
                self._run_alone([each for each in waiting if each.repeat], sources)

    def _run_alone(
        self, results: Sequence[Result], sources: Mapping[str, CaseSource], is_bounded: bool = True
    ) -> None:
        results = [each for each in results if not each.is_unsteady]
        for first in range(0, len(results), self.jobs):
            if is_bounded and time.monotonic() > self._deadline:
                return
            some = results[first : first + self.jobs]
            again = self.pool.run_afresh([[sources[each.id]] for each in some], self.jobs)
            for result, other in zip(some, again, strict=True):
                _compare(result, other)

    def _look_before(self, result: Result, source: CaseSource) -> None:
        """Whether the cases that ran before it make it fail, and which one is enough."""

        def fails_after(earlier: Sequence[CaseSource]) -> bool:
            return _is_alike(result, next(self.pool.run_afresh([[*earlier, source]])))

        earlier = self.pool.cases_before(result)[-_REPLAYED:]
        if not earlier or not fails_after(earlier):
            return
        while len(earlier) > 1 and time.monotonic() < self._deadline:
            halves = earlier[len(earlier) // 2 :], earlier[: len(earlier) // 2]
            if not (half := next(filter(fails_after, halves), None)):
                break
            earlier = half
        # Luck would hardly take turns so well.
        if all(fails_after(earlier) and not fails_after([]) for _ in range(3)):
            result.repeat = Repeat.AFTER_OTHERS
            result.after = earlier[0].info.id if len(earlier) == 1 else ""


def _is_alike(result: Result, other: Result) -> bool:
    return Symptom.of(result).gated.matches(other)


def _compare(result: Result, other: Result) -> None:
    if not _is_alike(result, other):
        result.repeat = Repeat.FLAKY
    elif result.extent and other.extent and other.extent != result.extent:
        result.repeat, result.extent = Repeat.VARYING, result.extent.joined(other.extent)
    else:
        result.repeat = result.repeat or Repeat.STEADY
