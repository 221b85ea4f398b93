"""Processes for our own computation. A backend never runs in one of these."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing import get_context, parent_process

from threadpoolctl import threadpool_limits

from tosa_conformance.core.errors import InputError


@contextmanager
def process_pool(jobs: int) -> Iterator[ProcessPoolExecutor]:
    """Its processes use one thread each, leave Ctrl-C to their parent, and end with it."""
    # Any other way to start a process would run the caller's script again.
    pool = ProcessPoolExecutor(jobs, get_context("fork"), initializer=_prepare_worker)
    try:
        yield pool
    except BrokenProcessPool:
        raise InputError("a worker process died, perhaps for lack of memory; try -j 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
