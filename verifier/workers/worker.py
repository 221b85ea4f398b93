"""A process that builds and judges cases. Its backend runs in a child, out of reach of both.

The pool starts it, and replaces it if the backend dies or hangs.
"""

import os
import select
import shutil
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NoReturn, TypeVar

from tosa_conformance.core.allocator import reuse_freed_memory
from tosa_conformance.core.errors import InputError
from tosa_conformance.suite.index import folder_for
from tosa_conformance.testcase.case import Case, CaseSource
from tosa_conformance.testcase.traits import traits_of
from tosa_conformance.verifier.backends.programs import POLL_SECONDS, describe_exit
from tosa_conformance.verifier.backends.registry import BackendSpec
from tosa_conformance.verifier.judge.answer import Answer
from tosa_conformance.verifier.judge.outcome import judge_answer
from tosa_conformance.verifier.judge.tolerance import Rules
from tosa_conformance.verifier.results import Outcome
from tosa_conformance.verifier.workers import host, replies, strays

Reply = TypeVar("Reply")


class Event(Enum):
    """What a worker tells the pool. The pool limits the time from PREPARING or RUNNING to IDLE."""

    STARTING = auto()
    READY = auto()  # with the BackendInfo
    PREPARING = auto()  # with the number of cases
    LOADED = auto()  # with the traits of the case, which must outlast a crash
    RUNNING = auto()
    IDLE = auto()
    RESULT = auto()  # with the Result
    CLOSED = auto()
    DIED = auto()  # with how
    OVERDUE = auto()
    FATAL = auto()  # with the message of an InputError


@dataclass(frozen=True)
class Job:
    sources: Sequence[CaseSource]
    rules: Rules
    batch_size: int
    keep_outputs: bool  # whether wrong and unjudged results come back with the backend's arrays


class _HostDied(Exception):
    pass


class _HostProcess:
    def __init__(self, *private_descriptors: int) -> None:
        """Forks, so it must come before any case is loaded and any thread is started."""
        self.channel, theirs = Pipe()
        self.pid = os.fork()
        if self.pid == 0:
            for descriptor in (self.channel.fileno(), *private_descriptors):
                os.close(descriptor)
            self._be_host(theirs)
        theirs.close()

    @staticmethod
    def _be_host(worker: Connection) -> NoReturn:
        code = 1
        try:
            os.setsid()
            strays.die_with_parent()
            host.serve(worker)
        except SystemExit as request:
            code = request.code if isinstance(request.code, int) else int(request.code is not None)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(code)  # a thread that the backend left running must not keep it alive

    def check_alive(self, options: int = os.WNOHANG) -> None:
        """This also clears away the orphans that have ended."""
        while (ended := os.waitpid(-1, options))[0]:
            if ended[0] == self.pid:
                raise _HostDied(describe_exit(os.waitstatus_to_exitcode(ended[1])))

    def call(self, decode: Callable[[bytes], Reply], *request: Any) -> Reply:
        try:
            self.channel.send(request)
            # A child of the backend may hold the channel open after the backend has died.
            while not select.select([self.channel], [], [], POLL_SECONDS)[0]:
                self.check_alive()
            return decode(self.channel.recv_bytes())
        except (EOFError, OSError):
            self.check_alive(options=0)
            raise
        except (ValueError, LookupError, TypeError) as error:
            raise _HostDied(f"it damaged its channel to the verifier: {error}") from None


class _Worker:
    def __init__(self, pool: Connection, backend: _HostProcess) -> None:
        self.pool, self.backend = pool, backend

    def serve(self) -> None:
        spec: BackendSpec
        spec, import_paths = self.pool.recv()
        self.info = self.backend.call(replies.decode_info, "start", spec, import_paths)
        self.is_recorded = spec.is_recorded
        self.pool.send((Event.READY, self.info))
        while job := self.pool.recv():
            self.work(job)
        self.backend.call(replies.decode, "close")
        self.pool.send((Event.CLOSED, None))

    def work(self, job: Job) -> None:
        for first in range(0, len(job.sources), job.batch_size):
            cases = [source.load() for source in job.sources[first : first + job.batch_size]]
            if prepared := len(cases) > 1:
                self.pool.send((Event.PREPARING, len(cases)))
                self.backend.call(replies.decode, "prepare", [c.model for c in cases if c.is_run])
                self.pool.send((Event.IDLE, None))
            for case in cases:
                if select.select([self.pool], [], [], 0)[0]:
                    return  # the run is ending early
                self.pool.send((Event.LOADED, traits_of(case)))
                answer = self.ask(case, prepared=prepared) if case.is_run else Answer([])
                validates_only = self.info.validates_only
                result = judge_answer(case, answer, job.rules, validates_only=validates_only)
                if job.keep_outputs and (result.mismatch or result.outcome is Outcome.UNJUDGED):
                    result.outputs = answer.outputs
                self.pool.send((Event.RESULT, result))

    def ask(self, case: Case, *, prepared: bool) -> Answer:
        self.backend.check_alive()  # a death between cases is not this one's doing
        self.pool.send((Event.RUNNING, 1))
        answer = self.backend.call(
            replies.decode_answer,
            "run",
            None if prepared else case.model,
            [each.inputs for each in case.invocations],
            list(case.model.signature.outputs),
            folder_for(case.info) if self.is_recorded else None,
        )
        self.pool.send((Event.IDLE, None))
        return answer


def _die_with_pool(lifeline: int) -> None:
    """The pipe closes if the verifier is killed, which then has no chance to clear up."""
    os.read(lifeline, 1)
    strays.kill_marked(os.environ[strays.MARKER])
    shutil.rmtree(os.environ[strays.MARKER], ignore_errors=True)
    os._exit(1)


def main(channel: int, lifeline: int) -> None:
    strays.adopt_orphans()
    backend = _HostProcess(channel, lifeline)
    reuse_freed_memory()  # after the fork, which leaves the backend's process as it was
    watchdog = threading.Thread(target=_die_with_pool, args=[lifeline], daemon=True)
    watchdog.start()
    pool = Connection(channel)
    with suppress(EOFError, ConnectionError):
        try:
            _Worker(pool, backend).serve()
        except InputError as error:
            pool.send((Event.FATAL, str(error)))
        except _HostDied as death:
            pool.send((Event.DIED, str(death)))
    watchdog.join()  # the pool finds the backend's strays through this process, and then kills it
