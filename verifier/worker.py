"""The process in which a backend runs. The pool starts it, and kills it if it hangs."""

import os
import shutil
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from tosa_conformance.case import Case, CaseSource, Verdict
from tosa_conformance.errors import InputError
from tosa_conformance.model import Model
from tosa_conformance.verifier.attempt import Answer, ask, judge_answer
from tosa_conformance.verifier.backend import Backend
from tosa_conformance.verifier.backends import BackendInfo, create_backend
from tosa_conformance.verifier.backends.stored_results import StoredResults
from tosa_conformance.verifier.mismatch import in_order
from tosa_conformance.verifier.strays import MARKER, kill_marked


class Worker:
    """Tells the pool whenever the backend takes over, so only the backend's time is limited."""

    def __init__(self, pool: Connection, backend: Backend, relax: Sequence[str]) -> None:
        self.pool, self.backend, self.relax = pool, backend, relax

    def work(self, sources: Sequence[CaseSource], batch_size: int, keep_outputs: bool) -> None:
        for first in range(0, len(sources), batch_size):
            cases = [source.load() for source in sources[first : first + batch_size]]
            models = [case.model.copy() for case in cases]
            if len(cases) > 1:
                self.pool.send(("prepare", len(cases)))
                with suppress(Exception):  # each model will meet its fault again, alone
                    self.backend.prepare(
                        [m for m, c in zip(models, cases, strict=True) if _is_run(c)]
                    )
                self.pool.send(("idle", None))
            for case, model in zip(cases, models, strict=True):
                answer = self.ask(case, model)
                validates_only = self.backend.validates_only
                result = judge_answer(case, answer, self.relax, validates_only=validates_only)
                if keep_outputs and result.mismatch:
                    names = case.model.signature.outputs
                    result.outputs = [
                        list(map(np.asarray, in_order(each, names))) for each in answer.outputs
                    ]
                self.pool.send(("result", result))

    def ask(self, case: Case, model: Model) -> Answer:
        load = partial(self.backend.load, model)
        if isinstance(self.backend, StoredResults):
            load = partial(self.backend.look_up, case.info, model)
        self.pool.send(("run", 1))
        answer = ask(load, case)
        self.pool.send(("idle", None))
        return answer


def _is_run(case: Case) -> bool:
    return case.verdict is not Verdict.UNPREDICTABLE


def _die_with_pool(lifeline: int) -> None:
    """The pipe closes if the verifier is killed, which then has no chance to clear up."""
    os.read(lifeline, 1)
    kill_marked(os.environ[MARKER])
    shutil.rmtree(os.environ[MARKER], ignore_errors=True)
    os._exit(1)


def main(channel: int, lifeline: int) -> None:
    for descriptor in channel, lifeline:
        os.set_inheritable(descriptor, False)
    watchdog = threading.Thread(target=_die_with_pool, args=[lifeline], daemon=True)
    watchdog.start()
    pool = Connection(channel)
    try:
        spec, relax, import_paths = pool.recv()
        sys.path += [path for path in import_paths if path not in sys.path]
        backend = create_backend(spec)
        pool.send(("ready", BackendInfo.of(backend, spec)))
        worker = Worker(pool, backend, relax)
        job: Any
        while job := pool.recv():
            worker.work(*job)
        backend.close()
    except InputError as error:
        pool.send(("fatal", str(error)))
    except (EOFError, ConnectionError):
        watchdog.join()
    sys.stdout.flush()
    os._exit(0)  # a thread that the backend left running must not keep the process alive


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
