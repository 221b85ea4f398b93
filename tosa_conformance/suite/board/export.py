"""Writes cases as chunks of C, each of which fits a board's flash and RAM."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.suite.board.c_data import (
    ARENA,
    CASE_BYTES,
    CaseData,
    Definition,
    aligned,
    case_entry,
)
from tosa_conformance.suite.board.names import ops_header
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import Case

FORMAT_VERSION = 1
INDEX = "chunks.json"
RUNNER_BYTES = 2048  # of code, with room to spare for other compilers and no optimisation
_RUNNER = ("tosa_runner.h", "tosa_runner.c")
_OURS = re.compile(r"chunk_\d+\.c|tosa_runner\.[ch]|tosa_ops\.h|chunks\.json")


@dataclass(frozen=True)
class Budget:
    flash: int
    ram: int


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

    def add(self, case: Case, data: CaseData | None) -> None:
        self.ids.append(case.id)
        self.entries.append(case_entry(case, data.invocations if data else None))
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
            f"uint64_t {ARENA}[{self.ram // 8}];",
            *(definition.text for definition in self.definitions.values()),
            f"static const tosa_case cases[] = {{\n{cases}}};",
            f"const tosa_chunk tosa_this_chunk = {{{identity}, {len(self.entries)}, cases}};",
        )
        return "\n\n".join(parts) + "\n"


@dataclass
class Export:
    chunks: list[dict[str, object]] = field(default_factory=list)
    exported: int = 0
    unfit: list[str] = field(default_factory=list)  # ids of cases that no chunk has room for


def export_c(
    cases: Iterable[Case], folder: Path, budget: Budget, on_progress: Callable[[], object]
) -> Export:
    """Replace an earlier export in `folder`, once the new one is whole. Other files stay."""
    if budget.flash < 2 * RUNNER_BYTES or budget.ram < aligned(1):
        raise InputError(f"a chunk needs at least {2 * RUNNER_BYTES} bytes of flash and 8 of RAM")
    export = Export()
    try:
        old = _earlier_export(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
            staging = Path(name)
            for chunk in _chunks(cases, budget, export, on_progress):
                file = f"chunk_{len(export.chunks):04}.c"
                (staging / file).write_text(chunk.source(), "ascii")
                sizes = {"flash": chunk.flash, "ram": chunk.ram}
                export.chunks.append({"file": file, **sizes, "cases": chunk.ids})
            if not export.exported:
                raise InputError("no selected case fits into that much flash and RAM")
            _write_the_rest(staging, export)
            for path in old:
                path.unlink()
            for path in staging.iterdir():
                path.rename(folder / path.name)
    except OSError as error:
        raise InputError(f"cannot export to {folder}: {error}") from None
    return export


def _earlier_export(folder: Path) -> list[Path]:
    found = [path for path in folder.glob("*") if _OURS.fullmatch(path.name)]
    if found and not (folder / INDEX).is_file():
        raise InputError(f"{found[0]} is not part of an export, and would be replaced")
    return found


def _chunks(
    cases: Iterable[Case], budget: Budget, export: Export, on_progress: Callable[[], object]
) -> Iterator[Chunk]:
    chunk = Chunk()
    for case in cases:
        on_progress()
        if not case.is_run:
            continue
        data = _fitting(case, budget)
        if data:
            export.exported += 1
        else:
            export.unfit.append(case.id)
        if chunk.flash_with(data) > budget.flash:
            yield chunk
            chunk = Chunk()
        chunk.add(case, data)
    if chunk.ids:
        yield chunk


def _fitting(case: Case, budget: Budget) -> CaseData | None:
    if len(case.model.flatbuffer) > budget.flash:
        return None  # before its numbers are spelled out
    data = CaseData(case)
    return data if data.ram <= budget.ram and Chunk().flash_with(data) <= budget.flash else None


def _write_the_rest(staging: Path, export: Export) -> None:
    for name in _RUNNER:
        shutil.copyfile(Path(__file__).with_name(name), staging / name)
    (staging / "tosa_ops.h").write_text(ops_header(), "ascii")
    index = {"format_version": FORMAT_VERSION, "chunks": export.chunks, "unfit": export.unfit}
    (staging / INDEX).write_text(json.dumps(index, indent=1) + "\n", "ascii")
