"""A process that builds and judges cases. Its backend runs in a child, out of reach of both.

The pool starts it, and replaces it if the backend hangs. Each time that the backend is closed or
dies, the worker begins again as a fork of a process that has seen no case and no backend.
"""

import os
import select
import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from tosa_conformance.core.allocator import reuse_freed_memory
from tosa_conformance.core.errors import InputError
from tosa_conformance.suite.index import folder_for
from tosa_conformance.testcase.case import Case, CaseSource
from tosa_conformance.testcase.traits import Traits
from tosa_conformance.verifier.backends.programs import POLL_SECONDS, describe_exit
from tosa_conformance.verifier.backends.registry import BackendSpec
from tosa_conformance.verifier.judge.answer import Answer
from tosa_conformance.verifier.judge.outcome import judge_answer
from tosa_conformance.verifier.judge.tolerance import Rules
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.splitting import split
from tosa_conformance.verifier.workers import host, replies, strays
from tosa_conformance.verifier.workers.packs import PackedCase, members_of

Reply = TypeVar("Reply")

# To wake a process costs more than a small case does. So while a backend is quick, it gets a round
# of cases at once. It still answers each by itself, so that a crash or a hang is pinned on one.
_ROUND_CASES, _ROUND_BYTES, _ROUND_SECONDS = 32, 1 << 20, 0.03
_QUICK_SECONDS = 0.001  # for one case
_BEGIN_AGAIN = 75  # the exit code of a worker whose backend has ended


class Event(Enum):
    """What a worker tells the pool. The pool limits the time from PREPARING or RUNNING to IDLE."""

    STARTING = auto()
    READY = auto()  # with the BackendInfo
    PREPARING = auto()  # with the number of cases
    RUNNING = auto()  # with the traits of the first unanswered case, which must outlast a crash
    IDLE = auto()
    RESULTS = auto()  # with a list of them, and whether the backend is between cases
    OUT_OF_TIME = auto()  # it has not started the rest of its job
    USED = auto()  # with the files of code that the backend has come to use
    CLOSED = auto()  # with the error of its `close`, if any
    DIED = auto()  # the backend, with how
    GONE = auto()  # the worker itself, with how
    OVERDUE = auto()
    FATAL = auto()  # with the message of an InputError


@dataclass(frozen=True)
class Job:
    sources: Sequence[CaseSource]
    rules: Rules
    batch_size: int
    keep_outputs: bool  # whether wrong and unjudged results come back with the backend's arrays
    deadline: float  # on the monotonic clock, after which no case starts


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
        self.send(*request)
        return self.receive(decode)

    def send(self, *request: Any) -> None:
        with suppress(OSError):  # if it has died, `receive` will say so
            self.channel.send(request)

    def has_replied(self, seconds: float = 0) -> bool:
        return bool(select.select([self.channel], [], [], seconds)[0])

    def receive(self, decode: Callable[[bytes], Reply]) -> Reply:
        try:
            # A child of the backend may hold the channel open after the backend has died.
            while not self.has_replied(POLL_SECONDS):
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
        self.round_cases = 1

    def serve(self) -> tuple[Event, str | None]:
        """Until the backend is closed. Returns what to tell the pool of that."""
        while not isinstance(start := self.pool.recv(), tuple):
            pass  # it was meant for a backend that has died since
        spec: BackendSpec
        spec, *more = start
        self.info, used = self.backend.call(replies.decode_info, "start", spec, *more)
        self.is_recorded = spec.is_recorded
        self.pool.send((Event.USED, used))
        self.pool.send((Event.READY, self.info))
        while job := self.pool.recv():
            self.work(job)
        closed, _ = self.backend.call(replies.decode, "close")
        return (
            (Event.DIED, closed["crash"])
            if "crash" in closed
            else (Event.CLOSED, closed.get("error"))
        )

    def work(self, job: Job) -> None:
        sources = deque(job.sources)
        while sources and self.goes_on(job):
            if job.batch_size > 1 and len(sources) > 1:
                cases = self.load_batch(sources, job.batch_size)
                if not self.run_batch(cases, job):
                    return
            else:
                self.run(self.load_round(sources), job)

    def goes_on(self, job: Job) -> bool:
        if time.monotonic() > job.deadline:
            self.pool.send((Event.OUT_OF_TIME, None))
            return False
        return not select.select([self.pool], [], [], 0)[0]  # or the run is ending early

    def load_batch(self, sources: deque[CaseSource], size: int) -> list[Case]:
        """A pack counts for all of its cases."""
        batch = [sources.popleft()]
        while sources and sum(len(members_of(each)) for each in (*batch, sources[0])) <= size:
            batch.append(sources.popleft())
        return [each.load() for each in batch]

    def run_batch(self, cases: Sequence[Case], job: Job, seconds: float = 0) -> bool:
        """Whether the job goes on. Each case has `seconds` from batches that failed."""
        if prepared := len(cases) > 1:
            self.backend.check_alive()
            self.pool.send((Event.PREPARING, len(cases)))
            models = [case.model for case in cases if case.is_run]
            reply, _ = self.backend.call(replies.decode, "prepare", models)
            self.pool.send((Event.IDLE, None))
            seconds += reply["seconds"] / len(cases)
            if reply["failed"]:
                parts = split(cases)
                return all(self.goes_on(job) and self.run_batch(c, job, seconds) for c in parts)
        for case in cases:
            if not self.goes_on(job):
                return False
            self.run([case], job, prepared=prepared, seconds=seconds)
        return True

    def load_round(self, sources: deque[CaseSource]) -> list[Case]:
        cases, size = list[Case](), 0
        while sources and len(cases) < self.round_cases and size < _ROUND_BYTES:
            cases.append(sources.popleft().load())
            size += cases[-1].size
        return cases

    def run(
        self, cases: Sequence[Case], job: Job, *, prepared: bool = False, seconds: float = 0
    ) -> None:
        """`seconds` is a case's share of the time that its batch took to prepare."""
        waiting = deque((case, case.traits()) for case in cases)
        self.backend.check_alive()  # a death between rounds is no case's doing
        self.pool.send((Event.RUNNING, waiting[0][1]))
        self.backend.send("run", [self.request(c, prepared=prepared) for c in cases if c.is_run])
        started = reported = time.monotonic()
        answered: list[tuple[Case, Traits, Answer]] = []

        def report() -> None:
            self.pool.send((Event.IDLE, None))
            results = [self.judged(*each, job) for each in answered]
            self.pool.send((Event.RESULTS, (results, not waiting)))
            answered.clear()
            if waiting:
                self.pool.send((Event.RUNNING, waiting[0][1]))

        try:
            while waiting:
                is_run = waiting[0][0].is_run
                if answered and time.monotonic() > reported + _ROUND_SECONDS:
                    report()
                    reported = time.monotonic()
                elif answered and is_run and not self.backend.has_replied():
                    time.sleep(_QUICK_SECONDS)  # as more answers gather
                else:
                    answer = self.next_answer() if is_run else Answer([])
                    if seconds and is_run:
                        answer = replace(answer, seconds=round(answer.seconds + seconds, 5))
                    answered.append((*waiting.popleft(), answer))
            is_quick = time.monotonic() < started + _QUICK_SECONDS * (len(cases) + 1)
            self.round_cases = min(2 * self.round_cases, _ROUND_CASES) if is_quick else 1
        finally:
            if answered:
                report()

    def next_answer(self) -> Answer:
        answer, used = self.backend.receive(replies.decode_answer)
        if used:
            self.pool.send((Event.USED, used))
        return answer

    def request(self, case: Case, *, prepared: bool) -> host.Request:
        return host.Request(
            None if prepared else case.model,
            [each.inputs for each in case.invocations],
            list(case.model.signature.outputs),
            folder_for(case.info) if self.is_recorded else None,
        )

    def judged(self, case: Case, traits: Traits, answer: Answer, job: Job) -> Result:
        result = judge_answer(case, answer, job.rules, validates_only=self.info.validates_only)
        result.traits = traits
        if isinstance(case, PackedCase):
            answers = case.answers_of_members(answer) if case.is_run else []
            if answers is not None and result.kind != "output":
                pairs = zip(case.members, answers, strict=True)
                result.members = [self.judged(c, c.traits(), each, job) for c, each in pairs]
        is_wanted = result.mismatch or result.rounded or result.outcome is Outcome.UNJUDGED
        if job.keep_outputs and is_wanted:
            result.outputs = answer.outputs
        return result


def _die_with_pool(lifeline: int) -> None:
    """The pipe closes if the verifier is killed, which then has no chance to clear up."""
    os.read(lifeline, 1)
    strays.kill_marked(os.environ[strays.MARKER])
    shutil.rmtree(os.environ[strays.MARKER], ignore_errors=True)
    os._exit(1)


def _be_worker(channel: int, lifeline: int) -> NoReturn:
    try:
        strays.adopt_orphans()
        backend = _HostProcess(channel, lifeline)
        reuse_freed_memory()  # after the fork, which leaves the backend's process as it was
        watchdog = threading.Thread(target=_die_with_pool, args=[lifeline], daemon=True)
        watchdog.start()
        pool = Connection(channel)
        with suppress(EOFError, ConnectionError):
            try:
                ending = _Worker(pool, backend).serve()
            except _HostDied as death:
                ending = Event.DIED, str(death)
            except InputError as error:
                ending = Event.FATAL, str(error)
            strays.kill_descendants()
            pool.send(ending)
            os._exit(_BEGIN_AGAIN)
        watchdog.join()  # the pool finds the backend's strays through this process, and kills it
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


def main(channel: int, lifeline: int) -> None:
    strays.adopt_orphans()
    while worker := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
        if code != _BEGIN_AGAIN:
            sys.exit(describe_exit(code))
        # A pool that needs a second fresh process may need hundreds, which should not each import.
        select.select([channel], [], [])
        import_module("tosa_conformance.api")
        for leftover in Path(os.environ[strays.MARKER]).iterdir():
            shutil.rmtree(leftover, ignore_errors=True)
            with suppress(OSError):
                leftover.unlink()
    _be_worker(channel, lifeline)
