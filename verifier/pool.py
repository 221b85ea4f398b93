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
from multiprocessing import Pipe
from multiprocessing.connection import wait
from subprocess import TimeoutExpired
from typing import Any, Self

from tosa_conformance.case import CaseSource
from tosa_conformance.errors import InputError
from tosa_conformance.selection import families
from tosa_conformance.verifier import processes
from tosa_conformance.verifier.backends import BackendInfo, BackendSpec
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.strays import MARKER, kill_marked

DEFAULT_TIMEOUT = 60.0
START_SECONDS = 300
_CHUNK = 32
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class _Worker:
    """One process, and the cases that it has yet to answer."""

    def __init__(self, spec: BackendSpec, relax: Sequence[str]) -> None:
        self.scratch = tempfile.mkdtemp(prefix="tosa-")
        self.channel, theirs = Pipe()
        lifeline, self.lifeline = os.pipe()
        descriptors = (theirs.fileno(), lifeline)
        self.process = processes.start(
            [sys.executable, "-Pum", "tosa_conformance.verifier.worker", *map(str, descriptors)],
            pass_fds=descriptors,
            env={**_ONE_THREAD, **os.environ, MARKER: self.scratch, "TMPDIR": self.scratch},
        )
        theirs.close()
        os.close(lifeline)
        self.output = processes.Tail(self.process.stdout)
        self.channel.send((spec, relax, sys.path))
        self.pending: deque[CaseSource] = deque()
        self.state, self.deadline = "start", time.monotonic() + START_SECONDS
        self.is_replacement = False

    def send(self, message: object) -> None:
        with suppress(OSError):  # if it has died, `messages` will say so
            self.channel.send(message)

    def messages(self) -> Iterator[tuple[str, Any]]:
        """What it has sent, and then "died" or "overdue" if it is."""
        self.output.read()
        ended = self.process.poll() is not None
        try:
            while self.channel.poll():
                yield self.channel.recv()
        except (EOFError, OSError):
            ended = True
            with suppress(TimeoutExpired):
                self.process.wait(1)
        if ended:
            yield "died", processes.describe_exit(self.process.returncode or 0)
        elif time.monotonic() > self.deadline:
            yield "overdue", None

    def stop(self) -> None:
        kill_marked(self.scratch)
        processes.stop(self.process)
        self.channel.close()
        os.close(self.lifeline)
        shutil.rmtree(self.scratch, ignore_errors=True)


class Pool:
    def __init__(self, spec: BackendSpec, *, timeout: float, relax: Sequence[str] = ()) -> None:
        self.spec, self.timeout, self.relax = spec, timeout, tuple(relax)
        self._workers: list[_Worker] = []
        self._info: BackendInfo | None = None
        self.keep_outputs = False  # whether wrong results come back with the backend's arrays

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        workers, self._workers = self._workers, []
        idle = [worker for worker in workers if worker.state == "idle" and not worker.pending]
        try:
            for worker in idle:
                worker.send(None)
            for worker in idle:
                with suppress(TimeoutExpired):
                    worker.process.wait(2)
        finally:
            for worker in workers:
                worker.stop()

    def start(self, jobs: int = 1) -> None:
        """Start workers without waiting for them."""
        while len(self._workers) < jobs:
            self._workers.append(_Worker(self.spec, self.relax))

    @property
    def backend(self) -> BackendInfo:
        """What the backend says of itself. Raises InputError if it cannot start."""
        self.start()
        while self._info is None:
            list(self._poll())
        return self._info

    def run(self, sources: Sequence[CaseSource], jobs: int = 1) -> Iterator[Result]:
        """Yield results as they come. A twin's comes before those of its negative cases."""
        batch_size = self.backend.batch_size
        jobs = min(jobs, self.backend.max_jobs or jobs)
        queue = deque(families(sources))
        self.start(min(jobs, len(queue)))
        while queue or any(worker.pending for worker in self._workers):
            for worker in self._workers:
                if queue and not worker.pending and worker.state != "start":
                    size = max(batch_size, min(_CHUNK, len(queue) // (4 * jobs)))
                    while queue and len(worker.pending) < size:
                        worker.pending += queue.popleft()
                    worker.send((list(worker.pending), batch_size, self.keep_outputs))
            yield from self._poll()

    def _poll(self) -> Iterator[Result]:
        outputs = [worker.output.fileno() for worker in self._workers if not worker.output.ended]
        wait([*(worker.channel for worker in self._workers), *outputs], processes.POLL_SECONDS)
        for worker in list(self._workers):
            for kind, content in worker.messages():
                if kind == "result":
                    worker.pending.popleft()
                    worker.is_replacement, worker.output.data = False, b""
                    yield content
                elif kind == "fatal":
                    raise InputError(content)
                elif kind in ("died", "overdue"):
                    yield from self._replace(worker, content)
                elif kind == "ready":
                    self._info, worker.state, worker.deadline = content, "idle", math.inf
                    if worker.pending:
                        worker.send((list(worker.pending), 1, self.keep_outputs))
                else:
                    allowed = self.timeout * content if content else math.inf
                    worker.state, worker.deadline = kind, time.monotonic() + allowed

    def _replace(self, old: _Worker, death: str | None) -> Iterator[Result]:
        """Blame the case that was running, and give the rest to a new worker, one by one."""
        limit = START_SECONDS if old.state == "start" else self.timeout
        message = f"{death or f'no answer in {limit:g} s'}\n{old.output.take()}".strip()
        if old.state == "start":
            raise InputError(f"the backend did not start: {message}")
        if old.state == "idle" and old.is_replacement and old.pending:
            raise InputError(f"a worker died while loading {old.pending[0].info.id}: {message}")
        self._workers.remove(old)
        old.stop()
        new = _Worker(self.spec, self.relax)
        self._workers.append(new)
        new.pending, new.is_replacement = old.pending, old.state == "idle"
        if old.state == "run":
            outcome = Outcome.CRASH if death else Outcome.TIMEOUT
            yield Result.of(new.pending.popleft().info, outcome, message)
