"""Hashes that tell one backend from another, even under the same name and version."""

import hashlib
import json
import os
import shlex
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.verifier.backends.registry import BackendSpec
from tosa_conformance.verifier.build import CodeFile

# Other files that a command names may be logs, which change while it runs.
_CODE_SUFFIXES = (".py", ".sh", ".js", ".jar", ".so", ".elf", ".bin")


def fingerprint(spec: BackendSpec) -> str:
    """Covers contents and not places, so that shards from different machines still merge."""
    name = spec.name.rpartition(":")[2]
    hashes = sorted(map(_hash_of, set(_named_files(spec))))
    options = json.dumps(spec.public_options, sort_keys=True)
    return hashlib.sha256(json.dumps([name, options, hashes, _results(spec)]).encode()).hexdigest()


class BuildRecord:
    """Hashes each file of code when a backend is first seen to use it."""

    def __init__(self, spec: BackendSpec) -> None:
        self.files: dict[str, CodeFile] = {}  # by path
        self._folder, self._started = Path(spec.folder or "").resolve(), time.time()
        self._told = 0
        self._changed_at: dict[Path, float] = {}

    def add(self, used: Iterable[tuple[str, str]]) -> None:
        """Each is a name and a whole path."""
        for name, path in ((name, Path(path)) for name, path in used):
            changed_at, is_known = _time_of_change(path), path in self._changed_at
            if changed_at == self._changed_at.get(path):
                continue
            if not is_known and self._started <= changed_at <= time.time():
                continue  # the backend made it itself, as a compiler does for each case
            place = path.relative_to(self._folder) if path.is_relative_to(self._folder) else path
            file, self._changed_at[path] = CodeFile(name, str(place), _hash_of(path)), changed_at
            if self.files.setdefault(file.path, file).sha256 != file.sha256:
                raise InputError(f"{place}, a part of the backend, changed during the run")

    def news(self) -> list[CodeFile]:
        """The files that were added since the last call."""
        told, self._told = self._told, len(self.files)
        return list(self.files.values())[told:] if told < self._told else []

    def as_now(self, earlier: Iterable[CodeFile]) -> list[CodeFile]:
        """Those files of an earlier run that are still there."""
        paths = ((file, self._folder / file.path) for file in earlier)
        return [file._replace(sha256=_hash_of(path)) for file, path in paths if path.is_file()]


def _time_of_change(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return time.time()


def is_code(path: Path) -> bool:
    # Unlike Path's own test, this one takes a word that is too long for a file's name.
    is_file = os.path.isfile(path)  # noqa: PTH113
    return is_file and (path.suffix in _CODE_SUFFIXES or os.access(path, os.X_OK))


def _named_files(spec: BackendSpec) -> Iterator[Path]:
    """The programs and scripts that a command or an option names."""
    words = [str(value) for value in spec.options.values()]
    if spec.name in ("command", "process"):
        program, *words = shlex.split(spec.options["command"])
        words.append(program if "/" in program else shutil.which(program) or program)
    return filter(is_code, (Path(spec.folder or "", word) for word in words))


def _results(spec: BackendSpec) -> list[tuple[str, str]]:
    """Recorded results are the backend itself."""
    if not spec.is_recorded:
        return []
    root = Path(spec.folder or "", spec.options["folder"])
    if root.is_file():
        return [("", _hash_of(root))]
    paths = sorted(path for path in root.glob("*/*/*") if path.is_file())
    return [(path.relative_to(root).as_posix(), _hash_of(path)) for path in paths]


def _hash_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            # An installed script's first line only says where its interpreter is.
            if not file.readline(4096).startswith(b"#!"):
                file.seek(0)
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""  # a program can be run without being readable
