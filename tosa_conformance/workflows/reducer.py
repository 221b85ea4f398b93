"""Looks among a failing case's relatives for one that fails in the same way.

Naming a graph's operator or a model's layer, testing a trait and shrinking are each this search,
with other passes.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from tosa_conformance.formats.flatbuffer.writer import write_graph
from tosa_conformance.generators.relatives.candidate import Candidate, Pass
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import OUTSIDE_TARGET, Case, Verdict
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.results import OVER_BUDGET, Outcome, Result
from tosa_conformance.verifier.symptom import Symptom
from tosa_conformance.verifier.workers.runner import Runner

BEYOND_BOUNDS = Symptom(Outcome.WRONG, "value")


@dataclass(frozen=True)
class Failure:
    case: Case
    result: Result
    ran_out: bool = False  # of time, while it was being shrunk


def attempt(case: Case, runner: Runner) -> Failure:
    return Failure(case, runner.attempt(case))


class Reducer:
    def __init__(
        self,
        failure: Failure,
        runner: Runner,
        seconds: float,
        as_case: Callable[[Candidate], Case] | None = None,
    ) -> None:
        self.first = self.failure = failure  # the second is the last that failed alike
        self.candidate, self.symptom = Candidate.of(failure.case), Symptom.of(failure.result)
        self.runner, self._as_case = runner, as_case or self._assessed
        self._deadline, self.ran_out = time.monotonic() + seconds, False
        self._tried: set[int] = set()

    @property
    def has_moved(self) -> bool:
        return self.failure is not self.first

    def reduce(self, passes: Sequence[Pass]) -> Failure:
        """Until no pass proposes a relative that fails alike, or the time is up."""
        while self.move_to(each for propose in passes for each in propose(self.candidate)):
            pass
        return replace(self.failure, ran_out=self.ran_out)

    def move_to(self, candidates: Iterable[Candidate]) -> bool:
        """The first that fails alike, if there is one."""
        for candidate in filter(self._is_new, candidates):
            if (found := self.run(candidate)) and self.is_alike(found.result):
                self.failure, self.candidate = found, candidate
                self.symptom = Symptom.of(found.result)
                return True
            if self.ran_out:
                break
        return False

    def is_alike(self, result: Result) -> bool:
        """A result that breaks the specification also explains one that is only over a budget."""
        is_graver = self.symptom.kind == OVER_BUDGET and BEYOND_BOUNDS.matches(result)
        return is_graver or self.symptom.matches(result)

    def run(self, candidate: Candidate) -> Failure | None:
        """None if the time is up, or the backend need not run it."""
        if not self.has_time():
            return None
        case = self._as_case(candidate)
        return attempt(case, self.runner) if self._may_run(case) else None

    def has_time(self) -> bool:
        self.ran_out = time.monotonic() > self._deadline
        return not self.ran_out

    def _is_new(self, candidate: Candidate) -> bool:
        inputs = (array.tobytes() for each in candidate.invocations for array in each)
        known = len(self._tried)
        self._tried.add(hash((write_graph(candidate.graph), *inputs)))
        return len(self._tried) > known

    def _may_run(self, case: Case) -> bool:
        """Outside its target a backend has complaints of another kind."""
        if case.verdict not in (Verdict.VALID, Verdict.UNBOUNDED):
            return False
        return OUTSIDE_TARGET in self.first.case.info.tags or self.runner.takes(case)

    def _assessed(self, candidate: Candidate) -> Case:
        ranks = (data.ndim for data in candidate.tensors().values())
        info = replace(self.first.case.info, rank=next(ranks, None))
        return assess(info, Model(candidate.graph), candidate.invocations)
