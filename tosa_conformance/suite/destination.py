"""Where a suite is written: all or nothing, and never over a file that is not a suite's."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tosa_conformance.core.errors import InputError
from tosa_conformance.formats.text import check_writable
from tosa_conformance.suite.archive import is_archive_name
from tosa_conformance.suite.case_files import MANIFEST
from tosa_conformance.suite.index import INDEX, archived_files, load_suite


def check_destination(destination: Path) -> None:
    """Raise now what would keep a suite from being written."""
    _check_replaceable(destination)
    check_writable(destination.resolve().with_name(f".{destination.name}.probe"))


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """A new path beside the destination, which takes its place only once it is complete."""
    _check_replaceable(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{destination.name}.partial-"
    _remove_abandoned(destination.parent, prefix)
    work = Path(tempfile.mkdtemp(prefix=prefix, dir=destination.parent))
    try:
        with FileLock(work / "lock"):
            yield work / "new"
            _check_replaceable(destination)
            if destination.is_dir():
                destination.rename(work / "old")
            (work / "new").replace(destination)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _remove_abandoned(parent: Path, prefix: str) -> None:
    """Clear up after a run that was killed. One that is still going holds its lock."""
    for folder in parent.iterdir():
        if folder.name.startswith(prefix) and (folder / "new").exists():
            try:
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)
            except Timeout:
                continue


def _check_replaceable(destination: Path) -> None:
    if not destination.exists():
        return
    if destination.is_dir():
        found = set(_files_in(destination))
    elif is_archive_name(destination) and destination.is_file():
        found = set(archived_files(destination)) if destination.stat().st_size else set()
    else:
        raise InputError(f"{destination}: not a folder, and not named *.zip")
    ours = {INDEX}
    for case in load_suite(destination).cases if INDEX in found else ():
        try:
            names = case.manifest()["files"]
        except InputError:
            names = {}
        ours.update(f"{case.folder}/{name}" for name in (MANIFEST, *names))
    if strangers := found - ours:
        raise InputError(
            f"{destination} holds {min(strangers)}, which is not part of a suite. "
            "Choose an empty or new folder, or a new zip file."
        )


def _files_in(root: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        relative = Path(folder).relative_to(root).as_posix()
        yield from (f"{relative}/{name}".removeprefix("./") for name in names + links)
