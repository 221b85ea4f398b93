"""Reads what tosa_runner.c prints. docs/bare-metal.md describes the lines."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.formats.text import read_bytes
from tosa_conformance.suite.case_files import digest

_RECORD = re.compile(
    rb"@tosa1 (?P<checked>(?P<key>[0-9a-f]{12}) (?P<kind>[a-z]+) (?P<number>[0-9a-f]{8})"
    rb"(?: (?P<bytes>(?:[0-9a-f]{2}){1,64}))?) (?P<crc>[0-9a-f]{8})@"
)
_FRAGMENT = re.compile(rb"@tosa|tosa1|[0-9a-f]{6}@")
# What the program itself printed, between the start of a case and the runner's next line.
_SAID = re.compile(
    rb"@tosa1 (?P<key>\w{12}) (?:begin|data) [\w ]+@\s*+(?P<text>(?:[^@]++|@(?!tosa1))++)"
)
_SANITIZER = re.compile(r"ERROR: \w+Sanitizer|:\d+: runtime error: |SUMMARY: \w+Sanitizer")
_END_OF_CHUNK = "done"
_CRC_BYTES = 4
_DAMAGED = "a line of its result is missing from the log, or damaged"
_CUT_OFF = "it began, and then the log ends: either the log is cut short, or the board hung here"


def key_of(case_folder: str) -> str:
    """A case's folder ends in a hash of its id."""
    return case_folder[-12:]


def digest_of(flatbuffer: bytes, first_inputs: Sequence[Array]) -> str:
    """Tells a case from one with the same id and other data."""
    return digest(flatbuffer, *(array.tobytes() for array in first_inputs))[:8]


@dataclass
class Run:
    """One run of one case."""

    digest: str
    outputs: bytearray = field(default_factory=bytearray)
    status: str = ""  # as the runner spells it. It is empty if the board reset.
    damage: str = ""  # how the log has failed us, if it has
    fault: bytes = b""  # where memory was hit, with the status "memory"
    has_tflite: bool = False
    said: str = field(default="", compare=False)  # what the program printed while the case ran

    @property
    def has_sanitizer_report(self) -> bool:
        return bool(_SANITIZER.search(self.said))


def read_log(path: Path) -> dict[str, Run]:
    """By key. A case that ran several times counts only if each run is whole, and all agree."""
    # A terminal may have wrapped the lines. Their marks and checksums still tell them apart.
    contents = read_bytes(path, limits.MAX_LOG_BYTES)
    text = contents.lower().translate(None, b"\r\n")
    runs: dict[str, list[Run]] = {}
    unfinished, end = None, 0
    for record in _RECORD.finditer(text):
        if zlib.crc32(record["checked"]) != int(record["crc"], 16):
            continue
        if unfinished and _has_lost_lines(text[end : record.start()], record, unfinished, runs):
            unfinished.damage = _DAMAGED
        unfinished, end = None, record.end()
        if record["kind"].decode() != _END_OF_CHUNK:
            run = _add(runs.setdefault(record["key"].decode(), []), record)
            unfinished = None if run.status else run
    if not runs:
        raise InputError(
            f"{path}: it has no whole line of the runner, which starts with @tosa1. "
            "Save what the board prints as plain bytes, and not as UTF-16."
        )
    if unfinished:
        unfinished.damage = _CUT_OFF
    agreed = {key: _agreed(found) for key, found in runs.items()}
    for found in _SAID.finditer(contents):
        if (own := agreed.get(found["key"].decode())) and not own.has_sanitizer_report:
            own.said = found["text"][-limits.MAX_REPLY_BYTES :].decode(errors="replace")
    return agreed


def _has_lost_lines(
    between: bytes, record: re.Match[bytes], unfinished: Run, runs: Mapping[str, Sequence[Run]]
) -> bool:
    """After a reset, a board next prints the start of a case, or the end of its chunk."""
    if record["kind"].decode() in ("begin", _END_OF_CHUNK):
        return bool(_FRAGMENT.search(between))
    return not any(run is unfinished for run in runs.get(record["key"].decode(), ()))


def _add(runs: list[Run], record: re.Match[bytes]) -> Run:
    kind, number = record["kind"].decode(), record["number"].decode()
    if kind == "begin":
        runs.append(Run(number, has_tflite=bool(record["bytes"])))
        return runs[-1]
    if not runs or runs[-1].status:
        runs.append(Run("", damage=_DAMAGED))
    run, payload = runs[-1], bytes.fromhex((record["bytes"] or b"").decode())
    if int(number, 16) != len(run.outputs):
        run.damage = _DAMAGED
    if kind == "data":
        run.outputs += payload
    else:
        run.status, run.fault = kind, payload[_CRC_BYTES:]
        if zlib.crc32(run.outputs) != int.from_bytes(payload[:_CRC_BYTES]):
            run.damage = _DAMAGED
    return run


def _agreed(runs: Sequence[Run]) -> Run:
    """A second run repairs nothing: the first may have been wrong."""
    if damaged := next((run for run in runs if run.damage), None):
        return damaged
    if any(run != runs[0] for run in runs):
        return Run("", damage="the log has several runs of it, and they differ")
    return runs[0]
