"""Runs cases in worker processes. A crash or a hang costs one case and one restart."""

import math
import os
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from multiprocessing.connection import wait
from subprocess import TimeoutExpired
from typing import Any, Self

from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.case import Case, CaseSource, Loaded
from tosa_conformance.testcase.selection import families
from tosa_conformance.testcase.targets.target import Target
from tosa_conformance.testcase.traits import Traits
from tosa_conformance.verifier.backends import programs
from tosa_conformance.verifier.backends.registry import BackendInfo, BackendSpec
from tosa_conformance.verifier.judge.tolerance import Rules, relaxations
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.workers import worker
from tosa_conformance.verifier.workers.strays import MARKER, kill_marked
from tosa_conformance.verifier.workers.worker import Event, Job

DEFAULT_TIMEOUT = 60.0
MODEL_TIMEOUT = 1800.0  # a reference model takes minutes for a large network
START_SECONDS = 300
_HURRIED_SECONDS = 2  # for `close`, when the run was interrupted
_CHUNK = 64
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_WORKER_PROGRAM = f"import sys; from {worker.__name__} import main; main(*map(int, sys.argv[1:]))"


class _Worker:
    """One process, and the cases that it has yet to answer."""

    def __init__(self, spec: BackendSpec) -> None:
        self.scratch = tempfile.mkdtemp(prefix="tosa-")
        self.channel, theirs = Pipe()
        lifeline, self.lifeline = os.pipe()
        descriptors = (theirs.fileno(), lifeline)
        self.process = programs.start(
            [sys.executable, "-Puc", _WORKER_PROGRAM, *map(str, descriptors)],
            pass_fds=descriptors,
            env={**_ONE_THREAD, **os.environ, MARKER: self.scratch, "TMPDIR": self.scratch},
        )
        theirs.close()
        os.close(lifeline)
        self.output = programs.Tail(self.process.stdout)
        self.channel.send((spec, sys.path))
        self.pending: deque[CaseSource] = deque()
        self.state, self.deadline = Event.STARTING, time.monotonic() + START_SECONDS
        self.is_replacement = False
        self.traits: Traits = {}  # of the case in hand

    def send(self, job: Job | None) -> None:
        with suppress(OSError):  # if it has died, `events` will say so
            self.channel.send(job)

    def events(self) -> Iterator[tuple[Event, Any]]:
        """What it has sent, and then DIED or OVERDUE if it is."""
        self.output.read()
        ended = self.process.poll() is not None
        try:
            while self.channel.poll():
                event, content = self.channel.recv()
                yield event, content
                if event is Event.DIED:
                    return
        except (EOFError, OSError):
            ended = True
            with suppress(TimeoutExpired):
                self.process.wait(1)
        if ended:
            yield Event.DIED, programs.describe_exit(self.process.returncode or 0)
        elif time.monotonic() > self.deadline:
            yield Event.OVERDUE, None

    def answered(self, results: Sequence[Result], is_between_cases: bool) -> Iterator[Result]:
        self.is_replacement = False
        if is_between_cases:
            self.output.data = b""
        for result in results:
            self.pending.popleft()
            result.traits = {op: sys.intern(text) for op, text in result.traits.items()}
            yield result

    def wait_until_closed(self, deadline: float) -> str | None:
        """What kept the backend's `close` from finishing, if anything."""
        self.deadline = deadline
        while True:
            wait([self.channel], programs.POLL_SECONDS)
            for event, content in self.events():
                if event is Event.CLOSED:
                    return None
                if event in (Event.DIED, Event.FATAL, Event.OVERDUE):
                    return content or "it ran out of time"

    def stop(self) -> None:
        kill_marked(self.scratch)
        programs.stop(self.process)
        self.channel.close()
        os.close(self.lifeline)
        shutil.rmtree(self.scratch, ignore_errors=True)


class Pool:
    def __init__(
        self,
        spec: BackendSpec,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        relax: Sequence[str] = (),
        claim: Claim | None = None,
        target: Target | None = None,
    ) -> None:
        """`claim` and `target` are what the user states, beside the backend's own claim."""
        if not timeout > 0:
            raise InputError("the time-out must be a positive number of seconds")
        self.spec, self.timeout, self.relax = spec, timeout, relaxations(relax)
        self.target, self._keeps_outputs = target, False
        self._users_claim = claim or Claim()
        self._workers: list[_Worker] = []
        self._info: BackendInfo | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object = None, *details: object) -> None:
        workers, self._workers = self._workers, []
        seconds = _HURRIED_SECONDS if error_type else max(self.timeout, _HURRIED_SECONDS)
        # A backend that is still starting may be about to acquire something, unless we hurry.
        closing = [each for each in workers if not error_type or each.state is not Event.STARTING]
        try:
            for each in closing:
                each.send(None)
            deadline = time.monotonic() + seconds
            problems = {each.wait_until_closed(deadline) for each in closing}
            for problem in filter(None, problems):
                warn(f"the backend's close() did not finish: {problem}")
        finally:
            for each in workers:
                each.stop()

    def start(self, jobs: int = 1) -> None:
        """Start workers without waiting for them."""
        while len(self._workers) < jobs:
            self._workers.append(_Worker(self.spec))

    @property
    def backend(self) -> BackendInfo:
        """What the backend says of itself. Raises InputError if it cannot start."""
        while self._info is None:
            self.start()
            list(self._poll())
        return self._info

    @property
    def claim(self) -> Claim:
        """What both the backend and the user claim."""
        return self.backend.claim.narrowed_to(self._users_claim)

    def takes(self, case: Case) -> bool:
        """Whether a valid case that no selection has met lies inside the claim and the target."""
        is_inside = not self.target or self.target.admits(case.model.graph, case.requirements)
        return is_inside and self.backend.claim.covers(case.requirements)

    def run(self, sources: Sequence[CaseSource], jobs: int = 1) -> Iterator[Result]:
        """Yield results as they come. A twin's comes before those of its negative cases."""
        if jobs < 1:
            raise InputError("the number of jobs must be at least 1")
        batch_size = self.backend.batch_size
        jobs = min(jobs, self.backend.max_jobs or jobs)
        queue = deque(families(sources))
        while queue or any(each.pending for each in self._workers):
            self.start(min(jobs, len(queue)))
            for each in self._workers:
                if queue and not each.pending and each.state is not Event.STARTING:
                    size = max(batch_size, min(_CHUNK, len(queue) // (4 * jobs)))
                    while queue and len(each.pending) < size:
                        each.pending += queue.popleft()
                    self._send_pending(each, batch_size)
            yield from self._poll()

    def attempt(self, case: Case) -> Result:
        """Run one case. A wrong or unjudged result comes with the backend's arrays."""
        self._keeps_outputs = True
        (result,) = self.run([Loaded(case)])
        self._keeps_outputs = False
        return result

    @property
    def rules(self) -> Rules:
        return Rules(self.relax, self.claim.precision)

    def _send_pending(self, to: _Worker, batch_size: int) -> None:
        to.send(Job(list(to.pending), self.rules, batch_size, self._keeps_outputs))

    def _poll(self) -> Iterator[Result]:
        outputs = [each.output.fileno() for each in self._workers if not each.output.ended]
        wait([*(each.channel for each in self._workers), *outputs], programs.POLL_SECONDS)
        for each in list(self._workers):
            for event, content in each.events():
                if event is Event.RESULTS:
                    yield from each.answered(*content)
                elif event is Event.RUNNING:
                    each.state, each.deadline = event, time.monotonic() + self.timeout
                    each.traits = content
                elif event is Event.FATAL:
                    self._discard(each)
                    raise InputError(content)
                elif event in (Event.DIED, Event.OVERDUE):
                    yield from self._replace(each, content)
                elif event is Event.READY:
                    self._greet(each, content)
                else:
                    allowed = self.timeout * content if content else math.inf
                    each.state, each.deadline = event, time.monotonic() + allowed

    def _greet(self, newcomer: _Worker, info: BackendInfo) -> None:
        newcomer.state, newcomer.deadline = Event.IDLE, math.inf
        if self.target:
            self.target.check_claimed_by(info.claim)
            info = replace(info, partial=False)  # inside its limits, a device must run every case
        first = self._info = self._info or info
        for name in "name", "version", "claim", "partial", "validates_only":
            if getattr(info, name) != getattr(first, name):
                raise InputError(f"the backend's {name} changed during the run")
        if newcomer.pending:
            self._send_pending(newcomer, 1)

    def _discard(self, old: _Worker) -> None:
        self._workers.remove(old)
        old.stop()

    def _replace(self, old: _Worker, death: str | None) -> Iterator[Result]:
        """Blame the case that was running, and give the rest to a new worker, one by one."""
        limit = START_SECONDS if old.state is Event.STARTING else self.timeout
        message = f"{death or f'no answer in {limit:g} s'}\n{old.output.take()}".strip()
        self._discard(old)
        if old.state is Event.STARTING:
            raise InputError(f"the backend did not start: {message}")
        if old.state is Event.IDLE and old.is_replacement and old.pending:
            raise InputError(f"a worker died while loading {old.pending[0].info.id}: {message}")
        blamed = old.pending.popleft() if old.state is Event.RUNNING else None
        if old.pending:
            new = _Worker(self.spec)
            new.pending, new.is_replacement = old.pending, old.state is Event.IDLE
            self._workers.append(new)
        if blamed:
            result = Result.of(blamed.info, Outcome.CRASH if death else Outcome.TIMEOUT, message)
            result.traits = old.traits
            yield result.needing(blamed.requirements)
