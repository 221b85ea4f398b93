"""Runs random valid cases on a backend until a count or a time is used up."""

import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import attrgetter

from tosa_conformance.core.progress import Stage, stage
from tosa_conformance.generators.fuzzing.cases import FuzzedCase
from tosa_conformance.generators.fuzzing.scope import Scope
from tosa_conformance.generators.fuzzing.templates import Templates
from tosa_conformance.testcase.case import CaseSource
from tosa_conformance.verifier.gate.status import Gate, Policy
from tosa_conformance.verifier.results import NO_FAULT, SUCCESSES, Result, Status
from tosa_conformance.verifier.triage.causes import Cause, foremost, likely_causes
from tosa_conformance.verifier.triage.sightings import Sighting, is_graph
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.blame import failing_part
from tosa_conformance.workflows.case_sources import fuzzing_templates
from tosa_conformance.workflows.confirm import Confirmer
from tosa_conformance.workflows.diagnosis import diagnose
from tosa_conformance.workflows.findings import finding
from tosa_conformance.workflows.plan import RunPlan
from tosa_conformance.workflows.reducer import Failure

_SAVED_CAUSES = 20
_QUEUED = 128  # cases for each worker. Those that are sent together share their links.
_FIRST_SHARE = 0.1  # of the time, for the round that shows how long failures take to examine
_SHRINKING_SHARE = 0.25  # at most, and only once there is a failure
_SHORTEST_ROUND = 0.5  # seconds
_KEPT_BYTES = 1 << 30  # of wrong outputs, which a flaky backend would not give again
_CUTTING_SECONDS = 300  # for all of a round's failing graphs


@dataclass
class Findings:
    results: list[Result] = field(default_factory=list)
    failed: dict[str, FuzzedCase] = field(default_factory=dict)  # and not expected to, by id
    listed: Counter[str] = field(default_factory=Counter)  # how many more failed, by the reason
    crashes: list[Result] = field(default_factory=list)  # between two cases

    def causes(self) -> list[Cause]:
        failures = [result for result in self.results if result.id in self.failed]
        return likely_causes(failures, self.results)

    @property
    def exit_code(self) -> int:
        if self.failed or self.crashes:
            return 1
        if not self.results:
            return 2
        return 0 if any(each.outcome in SUCCESSES for each in self.results) else 1


class Fuzzing:
    """Its time covers all of it: choosing, running, examining the failures, and shrinking."""

    def __init__(self, plan: RunPlan, pool: Pool, seconds: float) -> None:
        self.plan, self.pool, self.found = plan, pool, Findings()
        self.seconds, self.end = seconds, time.monotonic() + seconds
        pool.start(1)
        self.selected = fuzzing_templates(plan.selection, plan.origin.specs)
        # No file was written for a random case, so none holds it to an earlier edition.
        self.gate = Gate(plan.files.expectations, Policy(pool.backend.partial, relax=plan.relax))
        self.confirmer, self._kept_bytes = Confirmer(pool, plan.jobs), 0
        self._unanswered: dict[str, FuzzedCase] = {}  # a round leaves them to the next

    def run(self, count: int, shrink_seconds: float) -> Findings:
        """In rounds, each short enough that examining its failures ends in time too."""
        pool, found = self.pool, self.found
        templates = Templates(self.selected, Scope(pool.claim, pool.target), self.plan.origin.seed)
        cases, share = islice(templates.fuzzed_cases(), count), _FIRST_SHARE
        with stage("Fuzzing") as progress:
            while len(found.results) < count:
                reserve = min(self.seconds * _SHRINKING_SHARE, shrink_seconds * len(found.failed))
                left = self.end - reserve - (started := time.monotonic())
                if left < _SHORTEST_ROUND and found.results:
                    break
                failures = self._round(
                    cases, started + max(left * share, _SHORTEST_ROUND), progress
                )
                running = time.monotonic() - started
                self._examine(failures)
                share = running / (time.monotonic() - started) / 2
        pool.close_backends()
        found.crashes = [each for each in pool.crashes if self.gate.admit_crash(each).status.fails]
        unlisted = sorted((r for r in found.results if r.id in found.failed), key=attrgetter("id"))
        diagnose(unlisted, found.results, found.failed, pool, 0)
        return found

    def _round(self, cases: Iterator[FuzzedCase], end: float, progress: Stage) -> list[Result]:
        """Returns the failures. Cases are drawn as the workers need them."""
        drawn, failures = self._unanswered, []
        queue = deque[Sequence[CaseSource]]([case] for case in drawn.values())

        def refill() -> None:
            for case in islice(cases, max(0, _QUEUED * self.plan.jobs - len(queue))):
                drawn[case.info.id] = case
                queue.append([case])

        refill()
        for result in self.pool.drain(queue, self.plan.jobs, end, keep_outputs=True):
            progress.done += 1
            if self._is_failure(result, drawn.pop(result.id)):
                failures.append(result)
            if time.monotonic() < end:
                refill()
        return failures

    def _is_failure(self, result: Result, case: FuzzedCase) -> bool:
        found = self.found
        found.results.append(self.gate.admit(result))
        # An expectation cannot know which random cases will pass.
        if result.status.fails and result.outcome not in NO_FAULT:
            found.failed[result.id] = case
            outputs = (y for ys in result.outputs or () for y in ys)
            self._kept_bytes += sum(getattr(y, "nbytes", 0) for y in outputs)
        if result.id not in found.failed or self._kept_bytes > _KEPT_BYTES:
            result.outputs = None
        return result.id in found.failed

    def _examine(self, failures: Sequence[Result]) -> None:
        """Confirm them, cut graphs down to the part that fails, and drop what a file lists."""
        found, failures = self.found, sorted(failures, key=attrgetter("id"))
        self.confirmer.confirm(failures, found.failed)
        deadline = time.monotonic() + _CUTTING_SECONDS
        for result in (each for each in failures if not each.is_unsteady):
            if is_graph(result):
                seconds = deadline - time.monotonic()
                part = failing_part(result, found.failed[result.id], self.pool, seconds)
                result.part = part.result if part else None
            entry = result.status is not Status.WORSE and self.gate.expectations.entry_like(result)
            if entry:
                found.listed[entry.reason] += 1
                del found.failed[result.id]

    @stage("Shrinking")
    def shrunk_examples(self, seconds: float) -> list[Failure]:
        """One for each cause. A graph that could not be cut up is known by what it shrank to."""
        examples, causes = list[Failure](), foremost(self.found.causes(), _SAVED_CAUSES)
        for cause in causes:
            result = cause.example
            share = max(0, self.end - time.monotonic()) / (len(causes) - len(examples))
            failure = Failure(self.found.failed[result.id].load(), result)
            failure = finding(failure, self.pool, min(seconds, share))
            if not Sighting.direct(result) and failure.result is not result:
                ops = [node.op for node in failure.case.model.graph.main.nodes if node.inputs]
                result.part = failure.result.as_part(ops[-1], ops) if ops else None
            examples.append(_named_after_its_graph(failure))
        return examples


def _named_after_its_graph(failure: Failure) -> Failure:
    """Shrinking may have removed the operator that a random case started from."""
    case, ops = failure.case, list(failure.result.traits)
    if not ops or case.info.op in ops:
        return failure
    signature = case.model.signature
    tensors = [*signature.inputs.values(), *signature.outputs.values()]
    dtypes = tuple(dict.fromkeys(tensor.dtype.label for tensor in tensors))
    numbers = case.id.rpartition("/")[2].partition(",")[2]
    name = f"{ops[-1].lower()}/fuzz/dtype={dtypes[0]},{numbers}"
    info = replace(case.info, id=name, op=ops[-1], dtypes=dtypes)
    return replace(failure, case=replace(case, info=info))
