"""`--process`: a long-lived program that answers one JSON line with another."""

import json
import select
import signal
import subprocess
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError, Unsupported
from tosa_conformance.core.requirements import Claim
from tosa_conformance.formats.text import check_schema
from tosa_conformance.verifier.backend import Crashed, Rejected, Unavailable
from tosa_conformance.verifier.backends import programs
from tosa_conformance.verifier.backends.external.files import FileBackend, Scratch

SCHEMA_FILE = Path(__file__).with_name("protocol.schema.json")
PROTOCOL_VERSION = 1
_KEY = "tosa_protocol"  # marks a reply among whatever else the program prints
_CRASH_SIGNALS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)
_FAILURES = {"rejected": Rejected, "unsupported": Unsupported, "error": Crashed}


def find_reply(line: bytes) -> dict[str, Any] | None:
    """The reply in a line of output, even if other text came before it without a line break."""
    marker = line.find(f'"{_KEY}"'.encode())
    start = marker
    for _ in range(32):
        start = line.rfind(b"{", 0, max(start, 0))
        if start < 0:
            break
        with suppress(ValueError, RecursionError):
            reply = json.JSONDecoder().raw_decode(line[start:].decode(errors="replace"))[0]
            if _KEY in reply:
                return dict(reply)
    return None


class _Program:
    def __init__(self, words: list[str]) -> None:
        self.process = programs.start(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        self.stdout = programs.Tail(self.process.stdout)
        self.stderr = programs.Tail(self.process.stderr)
        self.lines: deque[bytes] = deque()
        self.unfinished = b""

    def exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self.process.stdin is not None
        with suppress(BrokenPipeError):
            self.process.stdin.write(
                json.dumps({_KEY: PROTOCOL_VERSION, **request}).encode() + b"\n"
            )
            self.process.stdin.flush()
        while True:
            while self.lines:
                reply = find_reply(self.lines.popleft())
                if reply is not None and "command" not in reply:  # not an echo of the request
                    return reply
            self._read()

    def wait_for_exit(self) -> Crashed | None:
        """Its crash, if it ends in one. The verifier's time-out covers this."""
        try:
            while True:
                self.lines.clear()
                self._read()
        except Crashed as ending:
            code = self.process.returncode  # a shell adds 128 to the signal that ended its program
            return ending if (-code if code < 0 else code - 128) in _CRASH_SIGNALS else None

    def _read(self) -> None:
        ended = self.process.poll() is not None
        pipes = [pipe for pipe in (self.stdout, self.stderr) if not pipe.ended]
        select.select(pipes, [], [], 0 if ended else programs.POLL_SECONDS)
        self.stderr.read()
        *lines, rest = (self.unfinished + self.stdout.read()).split(b"\n")
        self.unfinished = rest[-limits.MAX_REPLY_BYTES :]
        self.lines.extend(line for line in lines if _KEY.encode() in line)
        if ended and not self.lines:
            raise Crashed(str(programs.Finished(self.process.returncode, self.stderr.take())))


class Process(FileBackend):
    def __init__(self, command: str) -> None:
        self.words = programs.split_command(command)
        self.schema = json.loads(SCHEMA_FILE.read_bytes())["$defs"]
        self.sequence = 0
        self.program: _Program | None = None
        try:
            hello = self._start()[1]
        except Crashed as error:
            raise Unavailable(f"it ended before its handshake: {error}") from None
        check_schema(hello, self.schema["handshake"], "the backend's handshake")
        self.name, self.version = hello["name"], hello.get("version", "")
        self.claim, self.settings = Claim(**hello.get("claim", {})), hello.get("settings", {})
        self.partial = hello.get("partial", False)
        self.validates_only = hello.get("validates_only", False)
        self.rounding = hello.get("rounding")
        self.take_formats(hello.get("formats", ()))

    def _start(self) -> tuple[_Program, dict[str, Any]]:
        self.program = _Program(self.words)
        return self.program, self.program.exchange({"command": "start"})

    def invoke(self, scratch: Scratch) -> None:
        self.sequence += 1
        request = {
            "command": "run",
            "sequence": self.sequence,
            "invocation": scratch.invocation,
            "graph": str(scratch.graph),
            "desc": str(scratch.desc),
            "inputs": list(map(str, scratch.inputs)),
            "outputs": list(map(str, scratch.outputs)),
            **{name: str(scratch.translated(name)) for name in self.formats},
        }
        try:
            reply = (self.program or self._start()[0]).exchange(request)
            if reply != {_KEY: PROTOCOL_VERSION, "sequence": self.sequence, "status": "ok"}:
                check_schema(reply, self.schema["answer"], "the backend's reply")
            if reply["sequence"] != self.sequence:
                raise Crashed(f"it answered request {reply['sequence']}, not {self.sequence}")
        except (Crashed, InputError) as error:
            self._stop()  # the next case gets a new process
            raise Crashed(str(error)) from None
        if reply["status"] in _FAILURES:
            raise _FAILURES[reply["status"]](reply.get("message", ""))

    def _stop(self) -> None:
        if self.program:
            programs.stop(self.program.process)
        self.program = None

    def close(self) -> None:
        ending = None
        if self.program and self.program.process.stdin:
            with suppress(OSError):
                self.program.process.stdin.close()
            ending = self.program.wait_for_exit()
        self._stop()
        super().close()
        if ending:
            raise ending
