"""Shows the present stage: as a bar on a terminal, and as a line now and then in a log."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tosa_conformance.core import progress
from tosa_conformance.core.progress import Stage

_LOOK_SECONDS = 0.2
_FIRST_LINE_SECONDS, _LINE_SECONDS = 4, 10


def show_progress() -> None:
    is_terminal = sys.stderr.isatty() and not os.environ.get("CI")
    log = _Log()
    progress.display = _bar if is_terminal else lambda: _watching(log.note)


class _Log:
    def __init__(self) -> None:
        self.due = time.monotonic() + _FIRST_LINE_SECONDS

    def note(self, stage: Stage) -> None:
        if time.monotonic() > self.due:
            self.due = time.monotonic() + _LINE_SECONDS
            with suppress(OSError):
                os.write(2, f"{stage}\n".encode())  # a fork may come while this holds a lock


@contextmanager
def _bar() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None, visible=False)

        def update(now: Stage) -> None:
            share = now.done / now.total if now.total else 0
            bar.update(task, description=str(now), total=1, completed=share, visible=True)

        with _watching(update):
            yield


@contextmanager
def _watching(show: Callable[[Stage], None]) -> Iterator[None]:
    """From a thread, since one step may take long: a backend's start, or a slow case."""
    has_ended = threading.Event()

    def watch() -> None:
        while not has_ended.wait(_LOOK_SECONDS):
            for innermost in progress.STAGES[-1:]:
                show(innermost)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        has_ended.set()
        watcher.join()
