"""A worker process, as the pool sees it."""

import math
import os
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import wait
from subprocess import TimeoutExpired
from typing import Any

from tosa_conformance.testcase.case import CaseInfo, CaseSource
from tosa_conformance.testcase.traits import Traits
from tosa_conformance.verifier.backends import programs
from tosa_conformance.verifier.backends.registry import BackendSpec
from tosa_conformance.verifier.workers import worker
from tosa_conformance.verifier.workers.strays import MARKER, kill_marked
from tosa_conformance.verifier.workers.worker import Event

START_SECONDS = 300
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# What the imports make lasts to the end, so the collector need not look at it, nor a fork copy it.
_WORKER_PROGRAM = (
    f"import gc, sys; gc.disable(); from {worker.__name__} import main; gc.freeze(); gc.enable(); "
    "main(*map(int, sys.argv[1:]))"
)


class WorkerHandle:
    """One process, and the cases that it has yet to answer."""

    def __init__(self) -> None:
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
        self.pending: deque[CaseSource] = deque()
        self.history: list[CaseSource] = []  # what the backend's present process has answered
        self.last: CaseInfo | None = None  # the last case that it answered
        self.state, self.deadline = Event.CLOSED, math.inf
        self.is_replacement = False
        self.first_batch_size = 1  # for the cases that wait for it to start
        self.traits: Traits = {}  # of the case in hand

    def begin(self, spec: BackendSpec, *, watches_code: bool) -> None:
        """Start the backend in a fresh process."""
        self.history, self.last, self.output.data, self.is_replacement = [], None, b"", False
        self.state, self.deadline = Event.STARTING, time.monotonic() + START_SECONDS
        self.send((spec, sys.path, watches_code))

    def end(self) -> deque[CaseSource]:
        """Its backend is gone. Returns the cases that it leaves unanswered."""
        unanswered, self.pending = self.pending, deque()
        self.state, self.deadline = Event.CLOSED, math.inf
        return unanswered

    def send(self, message: object) -> None:
        with suppress(OSError):  # if it has died, `events` will say so
            self.channel.send(message)

    def events(self) -> Iterator[tuple[Event, Any]]:
        """What it has sent, and then GONE or OVERDUE if it is."""
        self.output.read()
        ended = self.process.poll() is not None
        try:
            while self.channel.poll():
                event, content = self.channel.recv()
                yield event, content
                if event in (Event.DIED, Event.FATAL):
                    return
        except (EOFError, OSError):
            ended = True
            with suppress(TimeoutExpired):
                self.process.wait(1)
        if ended:
            yield Event.GONE, programs.describe_exit(self.process.returncode or 0)
        elif time.monotonic() > self.deadline:
            yield Event.OVERDUE, None

    def wait_until_closed(self, deadline: float) -> tuple[Event, str | None]:
        """How it ended, and what kept the backend's `close` from finishing, if anything."""
        self.deadline = deadline
        while True:
            wait([self.channel], programs.POLL_SECONDS)
            for event, content in self.events():
                if event in (Event.CLOSED, Event.DIED, Event.GONE, Event.FATAL, Event.OVERDUE):
                    return event, "it ran out of time" if event is Event.OVERDUE else content

    def stop(self) -> None:
        kill_marked(self.scratch)
        programs.stop(self.process)
        self.channel.close()
        os.close(self.lifeline)
        shutil.rmtree(self.scratch, ignore_errors=True)
