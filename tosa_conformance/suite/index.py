"""A suite in a folder or a zip file. Reading changes nothing, and checks every file's hash."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from tosa_conformance.core import limits
from tosa_conformance.core.editions import FIRST_EDITION, checked_edition
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.progress import stage
from tosa_conformance.core.requirements import Requirements
from tosa_conformance.formats.flatbuffer.reader import read_graph
from tosa_conformance.formats.text import check_version, parse_json, read_bytes
from tosa_conformance.suite.archive import Member, list_members, read_member
from tosa_conformance.suite.case_files import MANIFEST, MLIR_FILE, NOTES, decode_case, digest
from tosa_conformance.suite.desc import GRAPH_FILE
from tosa_conformance.testcase.case import TIERS, Case, CaseInfo, Verdict

INDEX = "suite.json"
FORMAT_VERSION = 3

_FOLDER = re.compile(r"\w[\w-]*/\w[\w-]*", re.ASCII)
_FILE = re.compile(r"\w[\w.]*", re.ASCII)
_LOOKED_FOR = 30  # ids. To look for more would take as long as to parse every line.
_SORTED = json.JSONEncoder(sort_keys=True)
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError, RecursionError)


@dataclass(frozen=True, slots=True)
class StoredCase:
    info: CaseInfo
    requirements: Requirements
    root: str
    folder: str  # relative to the suite
    sha256: str  # of the folder's manifest, which holds the hashes of the other files
    identity: str
    members: Mapping[str, Member] | None = None  # where its files are, if `root` is a zip file

    def __reduce__(self) -> tuple[Any, ...]:
        """Several times as quick as a dataclass's own way, for the trip to a worker."""
        return StoredCase, attrgetter(*self.__slots__)(self)

    @property
    def path(self) -> Path:
        return Path(self.root, self.folder)

    def manifest(self) -> Any:
        return json.loads(self._read(MANIFEST, self.sha256))

    def generated_files(self) -> list[str]:
        """Those that could be made again. A finding's notes could not, nor could edited text."""
        try:
            files = dict(self.manifest()["files"])
        except InputError:
            return []
        if MLIR_FILE in files:
            try:
                self._read(MLIR_FILE, files[MLIR_FILE])
            except InputError:
                del files[MLIR_FILE]
        return [name for name in files if name != NOTES]

    def load(self) -> Case:
        with self._opened() as (manifest, read):
            # Every file is checked, also those that only other tools read.
            files = {name: read(name) for name in manifest["files"] if name != NOTES}
            case = decode_case(self.info, manifest, files.__getitem__)
        # An imported negative case also needs what its twin does, which only the index says.
        return replace(case, requirements=self.requirements)

    def outline(self) -> Graph | tuple[str, ...]:
        with self._opened() as (manifest, read):
            if manifest["verdict"] in (Verdict.VALID, Verdict.UNBOUNDED):
                return read_graph(read(GRAPH_FILE), self.path / GRAPH_FILE)
            return tuple(manifest["rules"])

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Callable[[str], bytes]]]:
        try:
            manifest = self.manifest()
            yield manifest, lambda name: self._read(name, manifest["files"][name])
        except _MALFORMED as error:
            raise InputError(f"{self.path / MANIFEST}: the suite is damaged: {error!r}") from None

    def _read(self, name: str, sha256: str) -> bytes:
        if not _FILE.fullmatch(name):
            raise ValueError(f"{name!r} is not a file inside the folder")
        path = f"{self.root}/{self.folder}/{name}"
        try:
            data = _contents(self.root, self.members, name, path, limits.MAX_CASE_FILE_BYTES)
        except InputError as error:
            raise InputError(f"the suite is damaged: {error}") from None
        if digest(data) != sha256:
            raise InputError(f"the suite is damaged: {path}: it does not match its hash")
        return data

    def to_json(self) -> dict[str, Any]:
        info = {name: getattr(self.info, name) for name in CaseInfo.__slots__}
        return {name: value for name, value in info.items() if value is not None} | {
            "requirements": self.requirements.to_json(),
            "folder": self.folder,
            "sha256": self.sha256,
            "identity": self.identity,
        }


@dataclass(frozen=True)
class Suite:
    path: Path
    identity: str
    cases: list[StoredCase]
    whole: bool  # it holds all of the built-in standard tier
    edition: int  # the last whose cases it may hold


def folder_for(info: CaseInfo) -> str:
    """Short, legal on Windows, and the same whatever else is in the suite."""
    op, group, *_ = (re.sub(r"[^a-z0-9_]", "_", part)[:24] for part in info.id.split("/"))
    return f"{op}/{group}-{digest(info.id.encode())[:12]}"


def suite_identity(cases: Iterable[StoredCase]) -> str:
    return digest("".join(f"{case.info.id} {case.identity}\n" for case in cases).encode())


def index_line(entry: Any) -> bytes:
    """A case's entry as it is written and hashed: JSON with sorted keys."""
    return _SORTED.encode(entry).encode()


def index_hash(entries: Iterable[bytes], *, whole: bool, edition: int | None) -> str:
    """Covers what decides which cases run. Each entry is an `index_line`."""
    # An index of format 1 has no edition.
    return digest(json.dumps(whole if edition is None else [whole, edition]).encode(), *entries)


@stage("Reading the suite")
def load_suite(path: str | os.PathLike[str], id_starts: tuple[str, ...] = ("",)) -> Suite:
    """Read a suite's index, or at least the cases whose ids start so and their twins.

    Each case is read when its `load` is called.
    """
    root = Path(path)
    index = root / INDEX
    members = archived_files(root) if root.is_file() else None
    if not (index.exists() if members is None else INDEX in members):
        raise InputError(
            f"{root}: no {INDEX}, so this is not a whole suite. "
            "Make one with `generate`, or with `import` from Arm's tests."
        )
    contents = _contents(str(root), members, INDEX, str(index), limits.MAX_INDEX_BYTES)
    try:
        head, lines = _as_written(contents) or _laid_out_otherwise(contents, index)
    except _MALFORMED as error:
        raise InputError(f"{index}: the suite is damaged: {error}") from None
    del contents  # the lines are a copy, and this is when a run needs the most memory
    check_version(head, FORMAT_VERSION, index)
    try:
        edition = checked_edition(head["edition"]) if "edition" in head else None
        absolute, folders = str(root.absolute()), dict[str, dict[str, Member]]()
        entries = _entries(lines, id_starts)
        cases = [_stored_case(absolute, each, folders if members else None) for each in entries]
        _sort_into(folders, members or {})
        ids = {case.info.id for case in cases}
        if len(ids) < len(cases) or not ids >= {case.info.twin or case.info.id for case in cases}:
            raise ValueError("an id is repeated, or a twin is missing")
        if len(cases) == len(lines) and suite_identity(cases) != head["identity"]:
            raise ValueError("the list of cases does not match its identity hash")
    except (*_MALFORMED, InputError) as error:
        raise InputError(f"{index}: the suite is damaged: {error}") from None
    return Suite(root, head["identity"], cases, head["whole"] is True, edition or FIRST_EDITION)


def _as_written(contents: bytes) -> tuple[Any, list[bytes]] | None:
    """An index that is as we wrote it has its hash without being parsed, which takes seconds."""
    lines = contents.split(b",\n")
    first, _, lines[0] = lines[0].partition(b"\n")
    lines[-1] = lines[-1].removesuffix(b"\n]}\n")
    with suppress(*_MALFORMED):
        head = json.loads(first + b"]}")
        if index_hash(lines, whole=head["whole"], edition=head.get("edition")) == head["sha256"]:
            return head, lines
    return None


def _laid_out_otherwise(contents: bytes, index: Path) -> tuple[Any, list[bytes]]:
    data = parse_json(contents, index)
    check_version(data, FORMAT_VERSION, index)
    lines = list(map(index_line, data["cases"]))
    if index_hash(lines, whole=data["whole"], edition=data.get("edition")) != data["sha256"]:
        raise ValueError("it does not match its hash")
    return data, lines


def _entries(lines: Sequence[bytes], id_starts: tuple[str, ...]) -> Iterable[Any]:
    """Only the lines that may have such an id are parsed."""
    if len(id_starts) > _LOOKED_FOR or "" in id_starts:
        return map(json.loads, lines)
    texts = [b'"id": ' + json.dumps(start)[:-1].encode() for start in id_starts]
    found = {
        at: json.loads(line) for text in texts for at, line in enumerate(lines) if text in line
    }
    ids = {each["id"] for each in found.values()}
    if any(each.get("twin", each["id"]) not in ids for each in found.values()):
        return map(json.loads, lines)
    return [found[at] for at in sorted(found)]


def archived_files(path: Path) -> Mapping[str, Member]:
    """By their names in the suite. A folder that was zipped by hand may lie at the top."""
    members = list_members(path)
    if INDEX in members:
        return members
    tops = [name.removesuffix(INDEX) for name in members if name.endswith(f"/{INDEX}")]
    if len(tops) != 1:
        return members
    return {name.removeprefix(tops[0]): member for name, member in members.items()}


def _sort_into(folders: Mapping[str, dict[str, Member]], members: Mapping[str, Member]) -> None:
    for path in members:
        folder, _, name = path.rpartition("/")
        if folder in folders:
            folders[folder][sys.intern(name)] = members[path]


def _contents(
    root: str, members: Mapping[str, Member] | None, name: str, path: str, limit: int
) -> bytes:
    """Of the file at `path`. If `root` is a zip file, that is `name` among its `members`."""
    if members is None:
        return read_bytes(path, limit)
    if name not in members:
        raise InputError(f"{path}: No such file or directory")
    try:
        return read_member(root, members[name], limit)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _stored_case(
    root: str, entry: dict[str, Any], folders: dict[str, dict[str, Member]] | None
) -> StoredCase:
    if not _FOLDER.fullmatch(entry["folder"]):
        raise ValueError(f"{entry['folder']!r} is not a folder inside the suite")
    info = CaseInfo(
        entry["id"],
        entry["op"],
        tuple(entry["dtypes"]),
        entry.get("rank"),
        tuple(entry["tags"]),
        TIERS[TIERS.index(entry["tier"])],
        entry.get("twin"),
        entry.get("opt_in"),
        checked_edition(entry.get("edition", FIRST_EDITION)),
        checked_edition(entry["corrected"]) if "corrected" in entry else None,
    )
    texts = (
        info.id,
        info.op,
        *info.dtypes,
        *info.tags,
        *(text for text in (info.twin, info.opt_in) if text is not None),
    )
    if not all(type(text) is str for text in texts) or not isinstance(info.rank, int | None):
        raise ValueError(f"the entry of {info.id!r} has a value of the wrong type")
    needs = entry["requirements"]
    requirements = _requirements(needs["version"], needs["level"], *map(tuple, needs["any_of"]))
    folder, hashes = entry["folder"], (entry["sha256"], entry["identity"])
    members = None if folders is None else folders.setdefault(folder, {})
    return StoredCase(info, requirements, root, folder, *hashes, members)


@cache
def _requirements(version: str, level: str, *any_of: tuple[str, ...]) -> Requirements:
    return Requirements.from_json({"version": version, "level": level, "any_of": any_of})
