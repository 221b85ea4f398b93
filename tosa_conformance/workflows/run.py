"""Gives cases their outcome and their status, however they are asked for."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tosa_conformance.core.errors import warn
from tosa_conformance.core.progress import stage
from tosa_conformance.generators.models.cases import ModelCase
from tosa_conformance.testcase.case import (
    OUTSIDE_TARGET,
    UNSETTLED,
    WHOLE_MODEL,
    CaseSource,
    Loaded,
)
from tosa_conformance.testcase.selection import families, within
from tosa_conformance.verifier.gate.status import Policy
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.verifier.workers.runner import Runner
from tosa_conformance.workflows.case_sources import Cases
from tosa_conformance.workflows.confirm import Confirmer
from tosa_conformance.workflows.degeneracy import why_degenerate
from tosa_conformance.workflows.models.examiner import Examiner, judged_whole
from tosa_conformance.workflows.packing import Packing, packed
from tosa_conformance.workflows.plan import RunPlan


class Run:
    def __init__(
        self, plan: RunPlan, cases: Cases, runner: Runner, deadline: float = math.inf
    ) -> None:
        self.plan, self.cases, self.runner, self.deadline = plan, cases, runner, deadline
        self._queue: deque[Sequence[CaseSource]] = deque()
        needs_models = not plan.backend.partial  # only the user can excuse a declined model
        policy = Policy(runner.backend.partial, needs_models, plan.relax, cases.selection.edition)
        self.gate = plan.files.gate(policy, own_specs=bool(plan.origin.specs))
        self.dropped: dict[str, Result] = {}
        self._confirmer = None
        if isinstance(runner, Pool):
            for_baseline = plan.files.written is not None
            self._confirmer = Confirmer(runner, plan.jobs, for_baseline=for_baseline)

    def claimed(self, sources: Sequence[CaseSource]) -> list[CaseSource]:
        """The cases inside the backend's claim, and those that a baseline misses there."""
        claimed = within(sources, self.runner.backend.claim)
        self.dropped |= self.gate.dropped(sources, claimed)
        return [*claimed, *(source for source in sources if source.info.id in self.dropped)]

    def results(self, sources: Sequence[CaseSource]) -> Iterator[Result]:
        """As they come. A negative case needs its twin among them, or among the earlier ones."""
        others = []
        for source in sources:
            if source.info.id in self.dropped:
                yield self.gate.admit(self.dropped[source.info.id])
            elif WHOLE_MODEL not in source.info.tags:
                others.append(source)
            elif time.monotonic() < self.deadline:
                yield self.gate.admit(self._examined(source))
        yield from map(self.gate.admit, self._outcomes(others))

    def _outcomes(self, sources: Sequence[CaseSource]) -> Iterator[Result]:
        plan, pool, precision = self.plan, self.runner, self.runner.rules.version
        sources = [
            replace(s, precision=precision) if isinstance(s, ModelCase) else s for s in sources
        ]
        if not isinstance(pool, Pool):
            return pool.run(sources)
        if plan.pack == 1:
            self._queue = deque(families(sources))
            return pool.drain(self._queue, plan.jobs, self.deadline)
        self._queue = deque(packed(sources, plan.pack, self.runs_alone))
        return Packing(pool, self._queue).results(plan.jobs, self.deadline)

    def runs_alone(self, source: CaseSource) -> bool:
        """It would only spoil a pack, or else pass in one though it is listed as failing."""
        may_be_declined = not {UNSETTLED, OUTSIDE_TARGET}.isdisjoint(source.info.tags)
        return may_be_declined or self.gate.expectations.knows_of(source)

    def start_no_more(self) -> None:
        self._queue.clear()

    @stage("Verifying the whole model")
    def _examined(self, source: CaseSource) -> Result:
        whole = judged_whole(source, self.runner)
        if whole.result.outcome is Outcome.PASS and (why := why_degenerate(whole.case)):
            whole.result.message = f"on these inputs it is degenerate, and can hardly fail: {why}"
            warn(f"{whole.case.id}: {whole.result.message}")
        if self._confirmer:
            self._confirmer.confirm([whole.result], {whole.case.id: Loaded(whole.case)})
        return Examiner(self.runner, self.cases.sources, self.plan)(whole)

    def confirm(
        self, results: Sequence[Result], sources: Mapping[str, CaseSource], end: float
    ) -> None:
        failures = [each for each in results if each.status.fails and each.id not in self.dropped]
        if self._confirmer:
            unexamined = (each for each in failures if WHOLE_MODEL not in each.tags)
            self._confirmer.confirm((each for each in unexamined if not each.repeat), sources, end)
        for result in failures:
            if result.outcome is Outcome.INCONCLUSIVE and result.twin in self.gate.results:
                twin = self.gate.results[result.twin]
                result.repeat, result.after = twin.repeat, twin.after

    def sample_so_far(self) -> int:
        """The size of the least sample that holds every case that has run."""
        ran = self.gate.results.keys() - self.dropped.keys()
        numbered = enumerate(self.cases.in_order, start=1)
        return max((number for number, source in numbered if source.info.id in ran), default=0)

    def new_crashes(self) -> list[Result]:
        """Those between two cases, since the last call."""
        if not isinstance(self.runner, Pool):
            return []
        crashes, self.runner.crashes = self.runner.crashes, []
        return list(map(self.gate.admit_crash, crashes))
