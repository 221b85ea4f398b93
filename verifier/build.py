"""The files of code that a backend has used, which tell one build of it from another."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class CodeFile(NamedTuple):
    name: str  # of a module, or of the file: the same on every machine
    path: str  # from the backend's folder, if it lies there
    sha256: str


def changed_file(first: Iterable[CodeFile], second: Iterable[CodeFile]) -> str | None:
    """A file that only one side has is no change, since other cases load other code."""
    ours, theirs = _hashes_by_name(first), _hashes_by_name(second)
    for name in sorted(ours.keys() & theirs.keys()):
        if ours[name] - theirs[name] and theirs[name] - ours[name]:
            return name
    return None


def _hashes_by_name(files: Iterable[CodeFile]) -> dict[str, set[str]]:
    hashes = defaultdict(set)
    for file in files:
        hashes[file.name].add(file.sha256)
    return hashes
