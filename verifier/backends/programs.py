"""Starting other programs, keeping the end of what they print, and leaving none behind."""

import os
import select
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from tosa_conformance.core.errors import InputError
from tosa_conformance.verifier.backend import Unavailable
from tosa_conformance.verifier.complaints import shortened

POLL_SECONDS = 0.1
_TAIL_BYTES = 1 << 18  # a long backtrace may follow the line that says why


class Tail:
    """Drains a pipe, so that no amount of output blocks its writer or fills our memory."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        assert pipe is not None
        self.pipe, self.data, self.ended = pipe, b"", False
        os.set_blocking(pipe.fileno(), False)

    def fileno(self) -> int:
        return self.pipe.fileno()

    def read(self) -> bytes:
        try:
            chunk = os.read(self.fileno(), 1 << 20)
        except BlockingIOError:
            return b""
        self.ended = not chunk
        self.data = (self.data + chunk[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        return chunk

    def take(self) -> str:
        """What has been printed lately."""
        self.read()
        text, self.data = self.data.decode(errors="replace"), b""
        return shortened(text)


@dataclass(frozen=True)
class Finished:
    code: int
    output: str  # stdout and stderr together, shortened

    def __str__(self) -> str:
        return f"{describe_exit(self.code)}\n{self.output}".strip()


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exit code {code}"
    names = {int(each): each.name for each in signal.Signals}
    return f"killed by {names.get(-code, f'signal {-code}')}"


def start(words: Sequence[str | Path], **options: Any) -> "subprocess.Popen[bytes]":
    """Start a program as the leader of a session, so that `stop` reaches its children too."""
    defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    settings: dict[str, Any] = defaults | options
    return subprocess.Popen(words, start_new_session=True, **settings)


def stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    for pipe in process.stdin, process.stdout, process.stderr:
        with suppress(OSError):
            if pipe:
                pipe.close()


def run_program(
    words: Sequence[str | Path], *, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> Finished:
    """Run a program to its end. The verifier's time-out covers it, so it needs none of its own."""
    process = start(words, env=env, cwd=cwd)
    tail = Tail(process.stdout)
    try:
        # A child of the program may hold the pipe open after the program itself has ended.
        while not tail.ended and process.poll() is None:
            select.select([tail], [], [], POLL_SECONDS)
            tail.read()
        return Finished(process.wait(), tail.take())
    finally:
        stop(process)


def split_command(command: str) -> list[str]:
    """Split into words as a shell would, and check that the first is a program."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"the command {command!r} cannot be split into words: {error}") from None
    if not words or not shutil.which(words[0]):
        raise Unavailable(f"the command {command!r} does not start with a program that can be run")
    return words
