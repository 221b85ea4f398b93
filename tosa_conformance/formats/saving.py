"""Writing files so that nothing of the user's is lost: not to a kill, and not to another run."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tosa_conformance.core.errors import InputError

SCRATCH_PREFIX = ".partial-tosa-"  # of whatever we keep in a folder only while we write to it


def check_writable(path: Path) -> None:
    """Raise now what `write_text` would raise later. It changes nothing."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    try:
        if path.exists() and not path.is_file():
            if not os.access(path, os.W_OK):
                raise InputError(f"cannot write {path}: permission denied")
            return
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step, so that a full disk or a kill leaves the old one whole."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_text(text, encoding="utf-8")
            return
        with staged_file(path.resolve()) as draft:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def append_text(path: Path, text: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs from changing a file between our reading it and our writing it."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.with_name(f"{SCRATCH_PREFIX}{path.name[:100]}.lock")
    while True:
        with lock.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.fstat(file.fileno()).st_nlink:  # or else the run before us has removed it
                try:
                    yield
                finally:
                    lock.unlink()
                return


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """A new path that takes a file's place, and its permissions, once it is complete."""
    with _workspace(path.parent) as work:
        yield (draft := work / "draft")
        if path.exists():
            old = path.stat()
            for owner in (-1, old.st_gid), (old.st_uid, -1):
                with suppress(PermissionError):  # only root may give a file away
                    os.chown(draft, *owner)
            shutil.copymode(path, draft)
        try:
            draft.replace(path)
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            shutil.copyfile(draft, path)  # the file itself is mounted, as Docker can do


@contextmanager
def staged_files(index: Path, outdated: Callable[[], Collection[str]]) -> Iterator[Path]:
    """An empty folder whose contents move in beside `index` once they are complete.

    `outdated` names what they replace there, or refuses. The folder itself stays, since it may be
    a mount point or have permissions of its own.
    """
    folder, is_new = index.parent, not index.parent.exists()
    try:
        with _workspace(folder) as work:
            outdated()
            for name in "new", "old":
                (work / name).mkdir()
            yield work / "new"
            with locked(index):
                _move(outdated(), folder, work / "old")
                (work / "new").rename(work / "ready")
                ready = (each.name for each in (work / "ready").iterdir())
                _move(sorted(ready, key=index.name.__eq__), work / "ready", folder)
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # if nothing came of it


@contextmanager
def _workspace(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    # A run that is still going holds its lock. One that was killed does not.
    for lock in folder.glob(f"{SCRATCH_PREFIX}*/lock"):
        with suppress(OSError), lock.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _clear_away(lock.parent)
    work = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=folder))
    with (work / "unlocked").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        (work / "unlocked").rename(work / "lock")
        try:
            yield work
        finally:
            _clear_away(work)


def _clear_away(work: Path) -> None:
    """An exchange that was stopped is finished if the old files were all out, and else undone."""
    source = work / "ready" if (work / "ready").exists() else work / "old"
    _move([each.name for each in source.glob("*")], source, work.parent)
    if (work / "old").exists():
        (work / "old").rename(work / "discarded")
    shutil.rmtree(work, ignore_errors=True)


def _move(names: Iterable[str], source: Path, destination: Path) -> None:
    for name in names:
        (source / name).rename(destination / name)
