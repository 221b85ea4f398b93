"""Runs cases in worker processes. A crash or a hang costs one case and one restart."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from multiprocessing.connection import wait
from typing import Self

from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.core.progress import stage
from tosa_conformance.core.redaction import Secrets
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.case import CaseSource, Loaded
from tosa_conformance.testcase.selection import families
from tosa_conformance.testcase.targets.target import Target
from tosa_conformance.testcase.traits import shared
from tosa_conformance.verifier.backends import programs
from tosa_conformance.verifier.backends.fingerprint import BuildRecord
from tosa_conformance.verifier.backends.registry import BackendInfo, BackendSpec
from tosa_conformance.verifier.complaints import shortened
from tosa_conformance.verifier.results import NO_FAULT, Outcome, Result
from tosa_conformance.verifier.workers.handle import START_SECONDS, WorkerHandle
from tosa_conformance.verifier.workers.packs import members_of
from tosa_conformance.verifier.workers.runner import Runner
from tosa_conformance.verifier.workers.worker import Event, Job

DEFAULT_TIMEOUT = 60.0
MODEL_TIMEOUT = 1800.0  # a reference model takes minutes for a large network
_HURRIED_SECONDS = 2  # for `close`, when the run was interrupted
_CHUNK = 64
_TIMED_CHUNK = 16  # so that what has run when the time is up is nearly a start of the queue


class Pool(Runner):
    def __init__(
        self,
        spec: BackendSpec,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        relax: Sequence[str] = (),
        claim: Claim | None = None,
        target: Target | None = None,
        records_build: bool = False,
    ) -> None:
        if not timeout > 0:
            raise InputError("the time-out must be a positive number of seconds")
        super().__init__(spec, relax=relax, claim=claim, target=target)
        self.timeout, self.secrets = timeout, Secrets(spec.options)
        self.build = BuildRecord(spec) if records_build else None
        self.crashes: list[Result] = []  # between two cases, each under the id of the first
        self._workers: list[WorkerHandle] = []
        self._info: BackendInfo | None = None
        self._keeps_outputs = self._close_hangs = False
        self._deadline = math.inf
        self._places: dict[str, tuple[list[CaseSource], int]] = {}  # of each fault in its history
        self._problems: set[str] = set()  # with `close`, of which the user has been told

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object = None, *details: object) -> None:
        try:
            self.close_backends(is_hurried=bool(error_type))
        finally:
            while self._workers:
                self._workers.pop().stop()

    def close_backends(self, *, is_hurried: bool = False) -> None:
        """Drop the cases that wait. The next one meets a backend in a fresh process."""
        # A backend that is still starting may be about to acquire something, unless we hurry.
        closing = [
            each for each in self._open if not is_hurried or each.state is not Event.STARTING
        ]
        for each in closing:
            each.send(None)
        is_patient = not (is_hurried or self._close_hangs)
        deadline = time.monotonic() + max(self.timeout if is_patient else 0, _HURRIED_SECONDS)
        for each in closing:
            event, problem = each.wait_until_closed(deadline)
            if event is Event.DIED and each.last and not each.pending:
                self._note_crash(each, f"{problem}\n{each.output.take()}")
            elif problem and problem not in self._problems:
                self._problems.add(problem)
                warn(f"the backend's close() did not finish: {self.secrets.hidden_in(problem)}")
            self._close_hangs |= event is Event.OVERDUE
            self._retire(each, event)

    @property
    def _open(self) -> list[WorkerHandle]:
        return [each for each in self._workers if each.state is not Event.CLOSED]

    def start(self, jobs: int = 1) -> None:
        """Start backends without waiting for them."""
        while len(self._open) < jobs:
            self._begin()

    def _begin(self) -> WorkerHandle:
        if all(each.state is not Event.CLOSED for each in self._workers):
            self._workers.append(WorkerHandle())
        worker = next(each for each in self._workers if each.state is Event.CLOSED)
        worker.begin(self.spec, watches_code=self.build is not None)
        return worker

    @property
    def backend(self) -> BackendInfo:
        while self._info is None:
            self._wait_for_start()
        return self._info

    @stage("Starting the backend")
    def _wait_for_start(self) -> None:
        while self._info is None:
            self.start()
            list(self._poll())

    def run(
        self, sources: Sequence[CaseSource], jobs: int = 1, *, keep_outputs: bool = False
    ) -> Iterator[Result]:
        return self.drain(deque(families(sources)), jobs, keep_outputs=keep_outputs)

    def drain(
        self,
        queue: deque[Sequence[CaseSource]],
        jobs: int = 1,
        deadline: float = math.inf,
        *,
        keep_outputs: bool = False,
    ) -> Iterator[Result]:
        """Run families, to which the caller may add. No case starts after `deadline`."""
        batch_size, jobs = self.backend.batch_size, self._permitted(jobs)
        self._keeps_outputs, self._deadline = keep_outputs, deadline
        chunk = _CHUNK if deadline == math.inf else _TIMED_CHUNK
        while queue or any(each.pending for each in self._workers):
            if time.monotonic() > deadline:
                queue.clear()
            self.start(min(jobs, len(queue)))
            for each in self._open:
                if queue and not each.pending and each.state is not Event.STARTING:
                    room = max(batch_size, min(chunk, len(queue) // (4 * jobs)))
                    while queue and room > 0:
                        room -= sum(len(members_of(source)) for source in queue[0])
                        each.pending += queue.popleft()
                    self._send_pending(each, batch_size)
            yield from self._poll()

    def run_afresh(self, series: Sequence[Sequence[CaseSource]], jobs: int = 1) -> Iterator[Result]:
        """Run each series of cases in a process of its own, and yield the result of its last."""
        jobs, self._keeps_outputs, self._deadline = self._permitted(jobs), False, math.inf
        for first in range(0, len(series), jobs):
            self.close_backends()
            for sources in (some := series[first : first + jobs]):
                worker = self._begin()
                worker.pending, worker.first_batch_size = deque(sources), self.backend.batch_size
            results: dict[str, Result] = {}
            while any(each.pending for each in self._workers):
                results |= {result.id: result for result in self._poll()}
            yield from (results[sources[-1].info.id] for sources in some)

    def cases_before(self, result: Result) -> list[CaseSource]:
        """Those that a fault's process had answered when the fault was first seen."""
        history, count = self._places.get(result.id, ([], 0))
        return history[:count]

    def _permitted(self, jobs: int) -> int:
        if jobs < 1:
            raise InputError("the number of jobs must be at least 1")
        return min(jobs, self.backend.max_jobs or jobs)

    def _send_pending(self, to: WorkerHandle, batch_size: int) -> None:
        to.send(Job(list(to.pending), self.rules, batch_size, self._keeps_outputs, self._deadline))

    def _poll(self) -> Iterator[Result]:
        outputs = [each.output.fileno() for each in self._open if not each.output.ended]
        wait([*(each.channel for each in self._open), *outputs], programs.POLL_SECONDS)
        for each in self._open:
            for event, content in each.events():
                if event is Event.RESULTS:
                    yield from self._answered(each, *content)
                elif event is Event.RUNNING:
                    each.state, each.deadline = event, time.monotonic() + self.timeout
                    each.traits = content
                elif event is Event.OUT_OF_TIME:
                    each.pending.clear()
                elif event is Event.USED:
                    if self.build:
                        self.build.add(content)
                elif event is Event.FATAL:
                    self._retire(each, event)
                    raise InputError(self.secrets.hidden_in(content))
                elif event in (Event.DIED, Event.GONE, Event.OVERDUE):
                    yield from self._replace(each, event, content)
                elif event is Event.READY:
                    self._greet(each, content)
                else:
                    allowed = self.timeout * content if content else math.inf
                    each.state, each.deadline = event, time.monotonic() + allowed

    def _answered(
        self, worker: WorkerHandle, results: Sequence[Result], is_between_cases: bool
    ) -> list[Result]:
        worker.is_replacement = False
        if is_between_cases:
            worker.output.data = b""
        return [self._taken(worker, result) for result in results]

    def _taken(self, worker: WorkerHandle, result: Result) -> Result:
        if result.outcome not in NO_FAULT:
            self._places.setdefault(result.id, (worker.history, len(worker.history)))
        sources = members_of(worker.pending.popleft())
        # The tensors of a loaded case would stay in memory.
        worker.history += (source for source in sources if not isinstance(source, Loaded))
        worker.last = sources[-1].info
        for each in result, *(result.members or ()):
            each.traits = {op: shared(traits) for op, traits in each.traits.items()}
            each.message = self.secrets.hidden_in(each.message)
        return result

    def _greet(self, newcomer: WorkerHandle, info: BackendInfo) -> None:
        newcomer.state, newcomer.deadline = Event.IDLE, math.inf
        if self._info is None:
            self.secrets = Secrets(self.spec.options, info.settings)
        name, version = map(self.secrets.hidden_in, (info.name, info.version))
        settings = self.secrets.hidden_in_options(info.settings)
        info = replace(self._held_to_target(info), name=name, version=version, settings=settings)
        first = self._info = self._info or info
        for name in "name", "version", "claim", "partial", "validates_only":
            if getattr(info, name) != getattr(first, name):
                raise InputError(f"the backend's {name} changed during the run")
        if newcomer.pending:
            self._send_pending(newcomer, newcomer.first_batch_size)

    def _retire(self, old: WorkerHandle, ending: Event) -> deque[CaseSource]:
        """Returns its unanswered cases. One that has outlived its backend is used again."""
        if ending in (Event.GONE, Event.OVERDUE):
            self._workers.remove(old)
            old.stop()
        return old.end()

    def _note_crash(self, worker: WorkerHandle, message: str) -> None:
        assert worker.last
        message = shortened(self.secrets.hidden_in(message))
        self.crashes.append(Result.of(worker.last, Outcome.CRASH, message))

    def _replace(self, old: WorkerHandle, event: Event, death: str | None) -> Iterator[Result]:
        """Blame the case that was running, and give the rest to a new worker, one by one."""
        limit = START_SECONDS if old.state is Event.STARTING else self.timeout
        message = f"{death or f'no answer in {limit:g} s'}\n{old.output.take()}".strip()
        message = self.secrets.hidden_in(message)
        state, was_replacement, has_died = old.state, old.is_replacement, event is Event.DIED
        blamed = None
        if state is Event.RUNNING:
            source = old.pending[0]
            blamed = Result.of(source.info, Outcome.CRASH if death else Outcome.TIMEOUT, message)
            blamed.traits = old.traits
            self._taken(old, blamed.needing(source.requirements))
        elif state is Event.IDLE and has_died and old.last:
            self._note_crash(old, message)
        unanswered = self._retire(old, event)
        if state is Event.STARTING or (state is Event.IDLE and has_died and not old.last):
            raise InputError(f"the backend did not start: {message}")
        if state is Event.IDLE and not has_died and was_replacement and unanswered:
            raise InputError(f"a worker died while loading {unanswered[0].info.id}: {message}")
        if unanswered:
            new = self._begin()
            new.pending, new.first_batch_size = unanswered, 1
            new.is_replacement = state is Event.IDLE
        if blamed:
            yield blamed
