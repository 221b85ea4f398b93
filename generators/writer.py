"""Builds cases, in parallel if asked, and writes them as a suite."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from threadpoolctl import threadpool_limits

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.limits import MAX_CASE_FILE_BYTES
from tosa_conformance.core.parallel import process_pool
from tosa_conformance.core.progress import counted
from tosa_conformance.core.version import VERSION
from tosa_conformance.formats.saving import locked, staged_file
from tosa_conformance.suite.archive import Deflated, is_archive_name, new_archive, read_member
from tosa_conformance.suite.case_files import MANIFEST, Contents, digest, encode_case
from tosa_conformance.suite.destination import check_extensible, has_suite, staged
from tosa_conformance.suite.index import (
    FORMAT_VERSION,
    INDEX,
    StoredCase,
    archived_files,
    folder_for,
    index_hash,
    index_line,
    load_suite,
    suite_identity,
)
from tosa_conformance.testcase.case import Case

ExtraFiles = Callable[[Case], Mapping[str, bytes]]
_CHUNK = 64
_SMALL_BYTES = 1 << 16


class Buildable(Protocol):
    def load(self) -> Case: ...


Writer = Callable[[Sequence[Buildable]], list[StoredCase]]
# Given the written cases and a way to write more, it returns the entries of the index.
Completion = Callable[[list[StoredCase], Writer], list[StoredCase]]
_Encoded: TypeAlias = tuple[StoredCase, Mapping[str, Contents]]
_Built: TypeAlias = tuple[StoredCase, Mapping[str, Deflated]]  # with the files for a zip file


class Written(NamedTuple):
    identity: str
    size: int  # in cases
    path: Path


def write_suite(
    sources: Sequence[Buildable],
    destination: Path,
    *,
    jobs: int = 1,
    whole: bool = False,
    edition: int = LATEST_EDITION,
    extra_files: ExtraFiles | None = None,
    complete: Completion | None = None,
) -> Written:
    """Replace `destination`, which must be missing, empty, or a suite with nothing added."""
    if not sources:
        raise InputError("no case is selected")
    is_archive, destination = is_archive_name(destination), destination.resolve()
    try:
        with staged(destination) as staging, ExitStack() as stack:
            add = stack.enter_context(new_archive(staging)) if is_archive else None
            build = partial(_build, str(destination), None if add else str(staging), extra_files)

            def write(some: Sequence[Buildable], jobs: int = 1) -> Iterator[StoredCase]:
                for case, files in _in_parallel(build, some, jobs):
                    for name, contents in files.items():
                        assert add
                        add(f"{case.folder}/{name}", contents)
                    yield case

            cases = list(counted("Writing", write(sources, jobs), len(sources)))
            cases = complete(cases, lambda more: list(write(more))) if complete else cases
            identity = suite_identity(cases)
            index = _index(cases, identity, whole, edition)
            if add:
                add(INDEX, Deflated.of(index))
            else:
                _write_file(f"{staging}/{INDEX}", index)
    except OSError as error:
        raise InputError(f"cannot write the suite to {destination}: {error}") from None
    return Written(identity, len(cases), destination)


def extend_suite(
    cases: Sequence[Case], destination: Path, extra_files: ExtraFiles
) -> list[StoredCase]:
    """Add cases to a suite, or start one, and return their entries. All that it holds stays.

    A case that is there already is left as it is. Another one with its id gets a number.
    """
    is_archive, root = is_archive_name(destination), destination.resolve()
    try:
        with locked(root if is_archive else root / INDEX):
            check_extensible(destination)
            known = {c.info.id: c for c in load_suite(root).cases} if has_suite(root) else {}
            entries, new = [], list[_Encoded]()
            for case in cases:
                for entry, files in _under_each_id(str(root), case, extra_files):
                    if entry.info.id not in known and not entry.path.exists():
                        known[entry.info.id] = entry
                        new.append((entry, files))
                    if entry.info.id in known and known[entry.info.id].sha256 == entry.sha256:
                        entries.append(entry)
                        break
            every = list(known.values())
            index = _index(every, suite_identity(every), whole=False, edition=LATEST_EDITION)
            (_extend_archive if is_archive else _extend_folder)(root, new, index)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write the suite to {destination}: {error}") from None
    return entries


def _under_each_id(root: str, case: Case, extra_files: ExtraFiles) -> Iterator[_Encoded]:
    for case_id in chain([case.id], (f"{case.id},finding={number}" for number in count(2))):
        renamed = replace(case, info=replace(case.info, id=case_id))
        yield _encoded(root, renamed, extra_files(case))


def _extend_folder(root: Path, new: Sequence[_Encoded], index: Contents) -> None:
    for each in new:
        _written(str(root), *each)
    with staged_file(root / INDEX) as draft:
        _write_file(str(draft), index)


def _extend_archive(root: Path, new: Sequence[_Encoded], index: Contents) -> None:
    members = archived_files(root) if has_suite(root) else {}
    with staged_file(root) as draft, new_archive(draft) as add:
        for name, member in members.items():
            if name != INDEX:
                add(name, Deflated.of([read_member(str(root), member, MAX_CASE_FILE_BYTES)]))
        for case, files in new:
            for name, contents in files.items():
                add(f"{case.folder}/{name}", Deflated.of(contents))
        add(INDEX, Deflated.of(index))


def _write_file(path: str, contents: Contents) -> None:
    # With a size for its buffer, `open` asks the system less.
    with open(path, "wb", _SMALL_BYTES) as file:  # noqa: PTH123
        file.writelines(contents)


@standard_arithmetic()
def _build(
    root: str, staging: str | None, extra: ExtraFiles | None, sources: Sequence[Buildable]
) -> list[_Built]:
    """Any process can write into a folder, and only one into a zip file."""
    built: list[_Built] = []
    for cases in _loaded(sources):
        _ = [case.model.flatbuffer for case in cases]
        cases[:] = [replace(case, stored_traits=case.traits()) for case in cases]
        encoded = [_encoded(root, case, extra(case) if extra else {}) for case in cases]
        cases.clear()
        built += [_written(staging, *each) if staging else _deflated(*each) for each in encoded]
        encoded.clear()
    return built


def _loaded(sources: Sequence[Buildable]) -> Iterator[list[Case]]:
    """Small cases take each step together, which keeps its code in the processor's cache."""
    cases: list[Case] = []
    for source in sources:
        cases.append(source.load())
        if cases[-1].size > _SMALL_BYTES:
            yield cases
            cases = []
    yield cases


def _encoded(root: str, case: Case, extra: Mapping[str, bytes]) -> _Encoded:
    files, identity = encode_case(case, extra)
    hashes = digest(*files[MANIFEST]), identity
    return StoredCase(case.info, case.requirements, root, folder_for(case.info), *hashes), files


def _deflated(case: StoredCase, files: Mapping[str, Contents]) -> _Built:
    return case, {name: Deflated.of(contents) for name, contents in files.items()}


def _written(staging: str, case: StoredCase, files: Mapping[str, Contents]) -> _Built:
    os.makedirs(f"{staging}/{case.folder}")  # noqa: PTH103
    for name, contents in files.items():
        _write_file(f"{staging}/{case.folder}/{name}", contents)
    return case, {}


def _in_parallel(
    build: Callable[[Sequence[Buildable]], list[_Built]], sources: Sequence[Buildable], jobs: int
) -> Iterator[_Built]:
    size = max(1, min(_CHUNK, len(sources) // (32 * jobs)))
    chunks = [sources[start : start + size] for start in range(0, len(sources), size)]
    if jobs == 1 or len(chunks) == 1:
        # The number of BLAS threads can change the last bits of a sum.
        with threadpool_limits(1):
            yield from chain.from_iterable(map(build, chunks))
        return
    with process_pool(jobs) as pool:
        yield from chain.from_iterable(pool.map(build, chunks))


def _index(cases: Sequence[StoredCase], identity: str, whole: bool, edition: int) -> Contents:
    """One case on each line."""
    lines = [index_line(case.to_json()) for case in cases]
    head = {
        "format_version": FORMAT_VERSION,
        "generator": f"tosa-conformance {VERSION}",
        "identity": identity,
        "sha256": index_hash(lines, whole=whole, edition=edition),
        "whole": whole,
        "edition": edition,
    }
    opening = json.dumps(head).removesuffix("}") + ', "cases": [\n'
    return [opening.encode(), b",\n".join(lines), b"\n]}\n"]
