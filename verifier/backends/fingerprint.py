"""A hash that tells one backend from another, even under the same name and version."""

import hashlib
import json
import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from tosa_conformance.verifier.backends.registry import BackendInfo, BackendSpec

# Other files that a command names may be logs, which change while it runs.
_CODE_SUFFIXES = (".py", ".sh", ".js", ".jar", ".so", ".elf", ".bin")


def fingerprint(spec: BackendSpec, backend: BackendInfo) -> str:
    """Covers contents and not places, so that shards from different machines still merge."""
    name = spec.name.rpartition(":")[2]
    files = {*backend.modules, *_named_files(spec)}
    hashes = sorted(_hash_of(path) for path in files)
    options = json.dumps(dict(spec.options), sort_keys=True, default=str)
    return hashlib.sha256(json.dumps([name, options, hashes, _results(spec)]).encode()).hexdigest()


def _named_files(spec: BackendSpec) -> Iterator[Path]:
    """The programs and scripts that a command or an option names."""
    words = [str(value) for value in spec.options.values()]
    if spec.name in ("command", "process"):
        program, *words = shlex.split(spec.options["command"])
        words.append(program if "/" in program else shutil.which(program) or program)
    for word in words:
        path = Path(spec.folder or "", word)
        # Unlike Path's own test, this one takes a word that is too long for a file's name.
        if os.path.isfile(path):  # noqa: PTH113, SIM102
            if path.suffix in _CODE_SUFFIXES or os.access(path, os.X_OK):
                yield path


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
