"""The process in which a backend runs. It never holds an expected result, and judges nothing."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Crashed, describe
from tosa_conformance.verifier.backends.registry import BackendInfo, BackendSpec, create_backend
from tosa_conformance.verifier.judge.answer import ask
from tosa_conformance.verifier.workers import replies
from tosa_conformance.verifier.workers.used_code import UsedCode

_LAST_THREADS_SECONDS = 0.1


class Request(NamedTuple):
    model: Model | None  # None means the next prepared one
    invocations: Sequence[Sequence[Array]]
    output_names: Sequence[str]
    case_folder: str | None  # only for recorded results


class Host:
    """Each public method is a message that the worker sends, and yields the replies."""

    def __init__(self) -> None:
        self._prepared: deque[Model] = deque()

    def start(
        self, spec: BackendSpec, import_paths: Sequence[str], watches: bool
    ) -> Iterator[bytes]:
        """`watches`: whether replies name the code that the backend has come to use."""
        sys.path += [path for path in import_paths if path not in sys.path]
        if spec.folder:
            try:
                os.chdir(spec.folder)
            except OSError as error:
                raise InputError(f"{spec.folder}: {error.strerror}") from None
        self._new_code = UsedCode().news if watches else list
        self._backend = create_backend(spec)
        yield replies.encode_info(BackendInfo.of(self._backend, spec), self._new_code())

    def prepare(self, models: Sequence[Model]) -> Iterator[bytes]:
        self._prepared, started, failed = deque(models), time.perf_counter(), False
        try:
            self._backend.prepare(list(models))
        except Exception:  # the model at fault will meet it again, alone
            failed = True
        yield replies.encode({"failed": failed, "seconds": time.perf_counter() - started})

    def run(self, requests: Sequence[Request]) -> Iterator[bytes]:
        backend: Any = self._backend
        for count, (model, invocations, output_names, case_folder) in enumerate(requests, start=1):
            load = backend.load
            if case_folder:
                load = partial(backend.look_up, case_folder, len(invocations))
            given = model or self._prepared.popleft()
            answer = ask(partial(load, given), invocations, output_names)
            if given.asked_for:
                answer = replace(answer, formats=sorted(given.asked_for))
            yield replies.encode_answer(answer, self._new_code() if count == len(requests) else [])

    def close(self) -> Iterator[bytes]:
        try:
            self._backend.close()
        except Exception as error:
            yield replies.encode(
                {"crash" if isinstance(error, Crashed) else "error": describe(error)}
            )
            return
        # A thread that is still clearing up after the last case may yet crash.
        deadline = time.monotonic() + _LAST_THREADS_SECONDS
        for thread in threading.enumerate():
            if thread is not threading.current_thread() and not thread.daemon:
                thread.join(deadline - time.monotonic())
        sys.stdout.flush()
        yield replies.encode({})


def serve(worker: Connection) -> None:
    host = Host()
    while True:
        request, *arguments = worker.recv()
        try:
            for reply in getattr(host, request)(*arguments):
                worker.send_bytes(reply)
        except InputError as error:
            worker.send_bytes(replies.encode({"fatal": str(error)}))
