"""Writes cases as a suite, all or nothing, and never over a file that is not a suite's."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.parallel import process_pool
from tosa_conformance.core.version import VERSION
from tosa_conformance.formats.text import check_writable
from tosa_conformance.suite.case_files import MANIFEST, digest, encode_case
from tosa_conformance.suite.index import (
    FORMAT_VERSION,
    INDEX,
    StoredCase,
    Suite,
    folder_for,
    index_hash,
    load_suite,
    suite_identity,
)
from tosa_conformance.testcase.case import Case

ExtraFiles = Callable[[Case], Mapping[str, bytes]]
_CHUNK = 32


class Buildable(Protocol):
    def load(self) -> Case: ...


Writer = Callable[[Sequence[Buildable]], list[StoredCase]]
# Given the written cases and a way to write more, it returns the entries of the index.
Completion = Callable[[list[StoredCase], Writer], list[StoredCase]]


def write_suite(
    sources: Sequence[Buildable],
    destination: Path,
    *,
    jobs: int = 1,
    whole: bool = False,
    edition: int = LATEST_EDITION,
    extra_files: ExtraFiles | None = None,
    on_progress: Callable[[int], object] = lambda count: None,
    complete: Completion | None = None,
) -> Suite:
    """Replace `destination`, which must be missing, empty, or a suite with nothing added."""
    if not sources:
        raise InputError("no case is selected")
    destination = destination.resolve()
    try:
        with _staged(destination) as staging:
            stored: list[StoredCase] = []
            write = partial(_write_cases, str(staging), extra_files)
            for chunk in _in_parallel(write, sources, jobs):
                stored += chunk
                on_progress(len(chunk))
            stored = complete(stored, write) if complete else stored
            _write_index(staging / INDEX, stored, whole, edition)
    except OSError as error:
        raise InputError(f"cannot write the suite to {destination}: {error}") from None
    cases = [replace(case, root=str(destination)) for case in stored]
    return Suite(destination, suite_identity(cases), cases, whole, edition)


def check_destination(destination: Path) -> None:
    """Raise now what would keep `write_suite` from starting."""
    _check_replaceable(destination)
    check_writable(destination.resolve().with_name(f".{destination.name}.probe"))


@standard_arithmetic()
def _write_cases(
    root: str, extra: ExtraFiles | None, sources: Sequence[Buildable]
) -> list[StoredCase]:
    stored = []
    for source in sources:
        case = source.load()
        files, identity = encode_case(case, extra(case) if extra else {})
        folder = folder_for(case.info)
        Path(root, folder).mkdir(parents=True)
        for name, data in files.items():
            with open(f"{root}/{folder}/{name}", "wb") as file:  # noqa: PTH123  (a hot path)
                file.writelines(data)
        sha256 = digest(*files[MANIFEST])
        stored.append(StoredCase(case.info, case.requirements, root, folder, sha256, identity))
    return stored


def _in_parallel(
    work: Writer, sources: Sequence[Buildable], jobs: int
) -> Iterator[list[StoredCase]]:
    size = max(1, min(_CHUNK, len(sources) // (8 * jobs)))
    chunks = [sources[start : start + size] for start in range(0, len(sources), size)]
    if jobs == 1 or len(chunks) == 1:
        # The number of BLAS threads can change the last bits of a sum.
        with threadpool_limits(1):
            yield from map(work, chunks)
        return
    with process_pool(jobs) as pool:
        yield from pool.map(work, chunks)


def _write_index(path: Path, cases: Sequence[StoredCase], whole: bool, edition: int) -> None:
    head = {
        "format_version": FORMAT_VERSION,
        "generator": f"tosa-conformance {VERSION}",
        "identity": suite_identity(cases),
        "sha256": index_hash((case.to_json() for case in cases), whole=whole, edition=edition),
        "whole": whole,
        "edition": edition,
    }
    with path.open("w", encoding="utf-8") as file:
        file.write(json.dumps(head).removesuffix("}") + ', "cases": [')
        for number, case in enumerate(cases):
            file.write(("," if number else "") + "\n" + json.dumps(case.to_json()))
        file.write("\n]}\n")


@contextmanager
def _staged(destination: Path) -> Iterator[Path]:
    """A folder beside the destination, which takes its place only once it is complete."""
    _check_replaceable(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{destination.name}.partial-"
    _remove_abandoned(destination.parent, prefix)
    work = Path(tempfile.mkdtemp(prefix=prefix, dir=destination.parent))
    try:
        with FileLock(work / "lock"):
            (work / "new").mkdir()
            yield work / "new"
            _check_replaceable(destination)
            if destination.exists():
                destination.rename(work / "old")
            (work / "new").rename(destination)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _remove_abandoned(parent: Path, prefix: str) -> None:
    """Clear up after a run that was killed. One that is still going holds its lock."""
    for folder in parent.iterdir():
        if folder.name.startswith(prefix) and (folder / "new").is_dir():
            try:
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)
            except Timeout:
                continue


def _check_replaceable(destination: Path) -> None:
    if not destination.exists():
        return
    if not destination.is_dir():
        raise InputError(f"{destination}: not a folder")
    ours = {INDEX}
    if (destination / INDEX).exists():
        for case in load_suite(destination).cases:
            try:
                names = case.manifest()["files"]
            except InputError:
                names = {}
            ours.update(f"{case.folder}/{name}" for name in (MANIFEST, *names))
    for folder, subfolders, names in os.walk(destination):
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        relative = Path(folder).relative_to(destination).as_posix()
        for path in (f"{relative}/{name}".removeprefix("./") for name in names + links):
            if path not in ours:
                raise InputError(
                    f"{destination} holds {path}, which is not part of a suite. "
                    "Choose an empty or new folder."
                )
