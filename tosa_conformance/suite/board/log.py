"""Reads what tosa_runner.c prints. docs/bare-metal.md describes the lines."""

import re
import zlib
from collections.abc import Sequence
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
_DAMAGED = "a line of its result is missing from the log, or damaged"
_CUT_OFF = "it began, but the log has no end of it: the board reset or hung, or a line is damaged"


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
    status: str = ""  # as the runner spells it
    damage: str = _CUT_OFF  # empty if the run is whole


def read_log(path: Path) -> dict[str, Run]:
    """By key. A case that ran several times counts only if each run is whole, and all agree."""
    runs: dict[str, list[Run]] = {}
    for record in _RECORD.finditer(read_bytes(path, limits.MAX_LOG_BYTES).lower()):
        if zlib.crc32(record["checked"]) == int(record["crc"], 16):
            _add(runs.setdefault(record["key"].decode(), []), record)
    if not runs:
        raise InputError(
            f"{path}: it has no whole line of the runner, which starts with @tosa1. "
            "Save what the board prints as plain bytes, and not as UTF-16."
        )
    return {key: _agreed(found) for key, found in runs.items()}


def _add(runs: list[Run], record: re.Match[bytes]) -> None:
    kind, number = record["kind"].decode(), record["number"].decode()
    if kind == "begin":
        runs.append(Run(number))
        return
    if not runs or runs[-1].status:
        runs.append(Run("", damage=_DAMAGED))
    run, payload = runs[-1], bytes.fromhex((record["bytes"] or b"").decode())
    if int(number, 16) != len(run.outputs):
        run.damage = _DAMAGED
    if kind == "data":
        run.outputs += payload
        return
    run.status = kind
    is_whole = run.damage == _CUT_OFF and zlib.crc32(run.outputs) == int.from_bytes(payload)
    run.damage = "" if is_whole else _DAMAGED


def _agreed(runs: Sequence[Run]) -> Run:
    if damaged := next((run for run in runs if run.damage), None):
        return damaged
    if any(run != runs[0] for run in runs):
        return Run("", damage="the log has several runs of it, and they differ")
    return runs[0]
