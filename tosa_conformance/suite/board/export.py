"""Writes cases as chunks of C, each of which fits a board's flash and RAM."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError, Unsupported
from tosa_conformance.formats.others import check_installed
from tosa_conformance.formats.saving import staged_files
from tosa_conformance.formats.text import read_bytes
from tosa_conformance.suite.board.c_data import (
    CASE_BYTES,
    CaseData,
    Definition,
    aligned,
    arena,
    case_entry,
)
from tosa_conformance.suite.board.names import ops_header
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import Case

FORMAT_VERSION = 1
INDEX = "chunks.json"
RUNNER_BYTES = 3072  # of code, with room to spare for other compilers and no optimisation
_RUNNER_RAM = 448  # for its list of scratch buffers
_LEAST_FLASH, _LEAST_RAM = 4096, 512
_RUNNER = ("tosa_runner.h", "tosa_runner.c")
_NAMES = "tosa_ops.h"
_ALWAYS_WRITTEN = (INDEX, *_RUNNER, _NAMES)
_CHUNK = re.compile(r"chunk_\d+\.c")


@dataclass(frozen=True)
class Budget:
    flash: int
    ram: int
    # Whether a case that needs more gets it, in a chunk of its own, or is left out.
    flash_stretches: bool = False
    ram_stretches: bool = False

    def has_flash(self, size: int) -> bool:
        return self.flash_stretches or size <= self.flash

    def has_ram(self, size: int) -> bool:
        return self.ram_stretches or size + _RUNNER_RAM <= self.ram


@dataclass
class Chunk:
    ids: list[str] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)
    definitions: dict[str, Definition] = field(default_factory=dict)
    flash: int = RUNNER_BYTES
    ram: int = aligned(1)

    def flash_with(self, data: CaseData | None) -> int:
        new = data.definitions.items() if data else ()
        return self.flash + CASE_BYTES + sum(d.size for n, d in new if n not in self.definitions)

    def add(self, case: Case, entry: str, data: CaseData | None) -> None:
        self.ids.append(case.id)
        self.entries.append(entry)
        self.flash = self.flash_with(data)
        if data:
            self.definitions |= data.definitions
            self.ram = max(self.ram, data.ram)

    def source(self) -> str:
        cases = "".join(f"  {entry},\n" for entry in self.entries)
        identity = f"0x{digest(cases.encode())[:8]}u"
        parts = (
            "/* Test cases for tosa_runner.c. `export` writes this file. */",
            '#include "tosa_runner.h"',
            arena(self.ram),
            *(definition.text for definition in self.definitions.values()),
            f"static const tosa_case cases[] = {{\n{cases}}};",
            f"const tosa_chunk tosa_this_chunk = {{{identity}, {len(self.entries)}, cases}};",
        )
        return "\n\n".join(parts) + "\n"


class Written(NamedTuple):
    """A chunk, as the index lists it."""

    file: str
    flash: int
    ram: int
    cases: list[str]


@dataclass
class Export:
    chunks: list[Written] = field(default_factory=list)
    exported: int = 0
    unfit: list[str] = field(default_factory=list)  # ids of cases that no chunk has room for
    declined: dict[str, str] = field(default_factory=dict)  # why TFLite cannot express a case


def export_c(
    cases: Iterable[Case], folder: Path, budget: Budget, *, as_tflite: bool = False
) -> Export:
    """Replace an earlier export in `folder`, once the new one is whole. Other files stay."""
    if budget.flash < _LEAST_FLASH or budget.ram < _LEAST_RAM:
        raise InputError(
            f"a chunk needs at least {_LEAST_FLASH} bytes of flash and {_LEAST_RAM} of RAM"
        )
    if as_tflite:
        check_installed("tflite")
    export = Export()
    try:
        with staged_files(folder / INDEX, lambda: _earlier_export(folder, export)) as staging:
            for chunk in _chunks(cases, budget, export, as_tflite=as_tflite):
                file = f"chunk_{len(export.chunks):04}.c"
                (staging / file).write_text(chunk.source(), "ascii")
                export.chunks.append(Written(file, chunk.flash, chunk.ram + _RUNNER_RAM, chunk.ids))
            if export.declined and not (export.exported or export.unfit):
                raise InputError("no selected case can be written as tflite")
            if not export.exported:
                raise InputError("no selected case fits into that much flash and RAM")
            _write_the_rest(staging, export)
    except OSError as error:
        raise InputError(f"cannot export to {folder}: {error}") from None
    return export


def _earlier_export(folder: Path, new: Export) -> list[str]:
    """The names of its files. Raises if the new export would replace any other."""
    ours = [name for name in _listed_in(folder / INDEX) if os.path.lexists(folder / name)]
    for name in *_ALWAYS_WRITTEN, *(chunk.file for chunk in new.chunks):
        if name not in ours and os.path.lexists(folder / name):
            raise InputError(f"{folder / name} is not part of an export, and would be replaced")
    return ours


def _listed_in(index: Path) -> list[str]:
    try:
        data = json.loads(read_bytes(index, limits.MAX_INDEX_BYTES))
        chunks = [chunk["file"] for chunk in data["chunks"]]
        is_ours = data.keys() >= {"format_version", "unfit"} and all(map(_CHUNK.fullmatch, chunks))
    except (InputError, ValueError, LookupError, TypeError):
        return []
    return [*_ALWAYS_WRITTEN, *chunks] if is_ours else []


def _chunks(
    cases: Iterable[Case], budget: Budget, export: Export, *, as_tflite: bool
) -> Iterator[Chunk]:
    chunk = Chunk()
    for case in cases:
        if not case.is_run:
            continue
        try:
            files = [case.model.tflite(each.inputs) for each in case.invocations if as_tflite]
        except Unsupported as reason:
            data, export.declined[case.id] = None, str(reason)
        else:
            if data := _fitting(case, next(iter(files), None), budget):
                export.exported += 1
            else:
                export.unfit.append(case.id)
        is_oversized = max(chunk.ram, data.ram if data else 0) + _RUNNER_RAM > budget.ram
        if chunk.ids and (is_oversized or chunk.flash_with(data) > budget.flash):
            yield chunk
            chunk = Chunk()
        how = {"as_tflite": as_tflite, "is_declined": case.id in export.declined}
        chunk.add(case, case_entry(case, data.invocations if data else None, **how), data)
    if chunk.ids:
        yield chunk


def _fitting(case: Case, tflite: bytes | None, budget: Budget) -> CaseData | None:
    if not budget.has_flash(len(tflite or case.model.flatbuffer)):
        return None  # before its numbers are spelled out
    data = CaseData(case, tflite, budget.has_ram)
    return data if budget.has_ram(data.ram) and budget.has_flash(Chunk().flash_with(data)) else None


def _write_the_rest(staging: Path, export: Export) -> None:
    for name in _RUNNER:
        shutil.copyfile(Path(__file__).with_name(name), staging / name)
    (staging / _NAMES).write_text(ops_header(), "ascii")
    chunks = [chunk._asdict() for chunk in export.chunks]
    index = {"format_version": FORMAT_VERSION, "chunks": chunks, "unfit": export.unfit}
    index |= {"declined": export.declined} if export.declined else {}
    (staging / INDEX).write_text(json.dumps(index, indent=1) + "\n", "ascii")
