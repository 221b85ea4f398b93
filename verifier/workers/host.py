"""The process in which a backend runs. It never holds an expected result, and judges nothing."""

import os
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import describe
from tosa_conformance.verifier.backends.registry import BackendInfo, BackendSpec, create_backend
from tosa_conformance.verifier.judge.answer import ask
from tosa_conformance.verifier.workers import replies


class Request(NamedTuple):
    model: Model | None  # None means the next prepared one
    invocations: Sequence[Sequence[Array]]
    output_names: Sequence[str]
    case_folder: str | None  # only for recorded results


class Host:
    """Each public method is a message that the worker sends, and yields the replies."""

    def __init__(self) -> None:
        self._prepared: deque[Model] = deque()

    def start(self, spec: BackendSpec, import_paths: Sequence[str]) -> Iterator[bytes]:
        sys.path += [path for path in import_paths if path not in sys.path]
        if spec.folder:
            try:
                os.chdir(spec.folder)
            except OSError as error:
                raise InputError(f"{spec.folder}: {error.strerror}") from None
        known = set(sys.modules)
        self._backend = create_backend(spec)
        modules = _module_files(sys.modules.keys() - known, spec)
        yield replies.encode_info(BackendInfo.of(self._backend, spec, modules))

    def prepare(self, models: Sequence[Model]) -> Iterator[bytes]:
        self._prepared = deque(models)
        with suppress(Exception):  # each model will meet its fault again, alone
            self._backend.prepare(list(models))
        yield replies.encode({})

    def run(self, requests: Sequence[Request]) -> Iterator[bytes]:
        backend: Any = self._backend
        for model, invocations, output_names, case_folder in requests:
            load = partial(backend.look_up, case_folder) if case_folder else backend.load
            answer = ask(
                partial(load, model or self._prepared.popleft()), invocations, output_names
            )
            yield replies.encode_answer(answer)

    def close(self) -> Iterator[bytes]:
        try:
            self._backend.close()
        except Exception as error:
            raise InputError(describe(error)) from None
        sys.stdout.flush()
        yield replies.encode({})


def _module_files(names: set[str], spec: BackendSpec) -> list[Path]:
    """The backend's own package wherever it is, and whatever it loaded that is not installed."""
    package = spec.name.partition(":")[0].partition(".")[0]
    installed = {sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")}
    files = []
    for name in names:
        file, top = (
            getattr(sys.modules[name], "__dict__", {}).get("__file__"),
            name.partition(".")[0],
        )
        if isinstance(file, str) and top != "tosa_conformance":
            is_installed = file.startswith(tuple(installed)) or "site-packages" in file
            if top == package or not is_installed:
                files.append(Path(file).absolute())
    return files


def serve(worker: Connection) -> None:
    host = Host()
    while True:
        request, *arguments = worker.recv()
        try:
            for reply in getattr(host, request)(*arguments):
                worker.send_bytes(reply)
        except InputError as error:
            worker.send_bytes(replies.encode({"fatal": str(error)}))
