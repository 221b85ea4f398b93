"""Where a suite is written: all or nothing, and never over a file that is not a suite's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.formats.saving import (
    SCRATCH_PREFIX,
    check_writable,
    staged_file,
    staged_files,
)
from tosa_conformance.suite.archive import is_archive_name
from tosa_conformance.suite.case_files import MANIFEST
from tosa_conformance.suite.index import INDEX, archived_files, load_suite


def check_extensible(destination: Path) -> None:
    """Raise now what would keep cases from being added to a suite, or from starting one."""
    if has_suite(destination):
        load_suite(destination)
    else:
        _replaceable(destination)
    check_writable(destination if is_archive_name(destination) else destination / INDEX)


def has_suite(path: Path) -> bool:
    return (path / INDEX).exists() or (path.is_file() and path.stat().st_size > 0)


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Where to build a suite, which takes the place of an earlier one only once it is complete."""
    if is_archive_name(destination):
        _replaceable(destination)
        with staged_file(destination) as draft:
            yield draft
            _replaceable(destination)
    else:
        if destination.is_file():
            raise InputError(f"{destination}: not a folder, and not named *.zip")
        with staged_files(destination / INDEX, lambda: _replaceable(destination)) as folder:
            yield folder


def _replaceable(destination: Path) -> list[str]:
    """The names at the top of an earlier suite, the index first."""
    if not destination.exists():
        return []
    if destination.is_dir():
        found = set(files_in(destination))
    elif is_archive_name(destination) and destination.is_file():
        found = set(archived_files(destination)) if destination.stat().st_size else set()
    else:
        raise InputError(f"{destination}: not a folder, and not named *.zip")
    ours = {INDEX}
    for case in load_suite(destination).cases if INDEX in found else ():
        ours.update(f"{case.folder}/{name}" for name in (MANIFEST, *case.generated_files()))
    if strangers := found - ours:
        raise InputError(
            f"{destination} holds {min(strangers)}, which is not part of a suite, or may have "
            "your own notes. Choose an empty or new folder, or a new zip file."
        )
    return sorted({name.partition("/")[0] for name in found}, key=INDEX.__ne__)


def files_in(root: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(SCRATCH_PREFIX)]
        names = [name for name in names if not name.startswith(SCRATCH_PREFIX)]
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        relative = Path(folder).relative_to(root).as_posix()
        yield from (f"{relative}/{name}".removeprefix("./") for name in names + links)
