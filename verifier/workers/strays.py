"""Finds what a backend left running, even as a daemon with an environment of its own."""

import ctypes
import os
import signal
import sys
from contextlib import suppress

import psutil

MARKER = "TOSA_CONFORMANCE_SCRATCH"  # its value is the worker's own scratch folder

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def adopt_orphans() -> None:
    """A descendant whose parent ends becomes a child of this process, and so stays in sight."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def kill_descendants() -> None:
    """Of a process that adopts orphans. They have all ended when this returns."""
    while children := psutil.Process().children():
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        for child in children:
            with suppress(ChildProcessError):
                os.waitpid(child.pid, 0)


def kill_marked(value: str) -> None:
    """Kill every other process that has the marker, with its descendants."""
    for _ in range(10):  # one may be forking while we look
        marked: set[psutil.Process] = set()
        descendants: set[psutil.Process] = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(MARKER) == value:
                    marked.add(process)
                    descendants.update(filter(_is_alive, process.children(recursive=True)))
        # The worker goes last, because it adopts the orphans of the others.
        strays = [process for process in descendants or marked if process.pid != os.getpid()]
        if not strays:
            return
        for process in strays:
            with suppress(psutil.Error):
                process.kill()


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
