"""Finds what a backend left running, even in a session of its own, by an inherited variable."""

import os
from contextlib import suppress

import psutil

MARKER = "TOSA_CONFORMANCE_SCRATCH"  # its value is the worker's own scratch folder


def kill_marked(value: str) -> None:
    """Kill every other process that has the marker, with its descendants."""
    for _ in range(10):  # one may be forking while we look
        strays = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(MARKER) == value:
                    strays += [process, *process.children(recursive=True)]
        strays = [process for process in strays if process.pid != os.getpid()]
        if not strays:
            return
        for process in strays:
            with suppress(psutil.Error):
                process.kill()
