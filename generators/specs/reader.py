"""Reads spec files. docs/spec-format.md describes them for users."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import translate
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from tosa_conformance.core.dtypes import Shape
from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.errors import InputError, unknown, warn
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.formats.text import check_schema, check_version, read_json
from tosa_conformance.generators.graphs.chain import PREVIOUS
from tosa_conformance.ops import OPERATORS, Operator, operator_named
from tosa_conformance.testcase.case import STRICTER, WEAK

FORMAT_VERSION = 2
BUILT_IN = Path(str(files("tosa_conformance.test_specs")))
SCHEMA_FILE = BUILT_IN / "spec.schema.json"
_SET_SUFFIX = ".groups.json"


@dataclass(frozen=True)
class Place:
    """Where in which file something was written."""

    file: Path
    path: str = ""

    def __truediv__(self, key: str | int) -> "Place":
        step = f"[{key}]" if isinstance(key, int) else f".{key}"
        return Place(self.file, (self.path + step).removeprefix("."))

    def error(self, message: object) -> InputError:
        return InputError(f"{self.file}: at {self.path}: {message}")


@dataclass(frozen=True)
class Group:
    place: Place
    name: str
    steps: Sequence[tuple[Place, Mapping[str, Any]]]  # the JSON that holds each one's axes
    subject_index: int
    tier: str
    cover: str
    tags: Sequence[str]
    opt_in: str | None
    edition: int
    corrected: int | None
    version: str
    outputs: Sequence[str]
    later_shapes: Sequence[Shape]
    rule: str  # that its negative cases break
    also: Sequence[str]
    edits: Mapping[str, Any] | str | None
    inert: Sequence[str]  # axes that are meant to have no effect
    is_shared: bool
    is_built_in: bool = False  # and shared, so that it is not the user's to mend

    @classmethod
    def of(cls, place: Place, data: Mapping[str, Any], *, is_shared: bool = False) -> "Group":
        before, after = (
            [(place / key / number, step) for number, step in enumerate(data.get(key, ()))]
            for key in ("before", "after")
        )
        return cls(
            place,
            data["name"],
            [*before, (place, data), *after],
            subject_index=len(before),
            tier=data.get("tier", "standard"),
            cover=data.get("cover", "full"),
            tags=data.get("tags", ()),
            opt_in=data.get("opt_in"),
            edition=int(data.get("edition", FIRST_EDITION)),
            corrected=int(data["corrected"]) if "corrected" in data else None,
            version=data.get("tosa_version", VERSIONS[0]),
            outputs=data.get("outputs", [PREVIOUS]),
            later_shapes=list(map(tuple, data.get("later_shapes", ()))),
            rule=data.get("expect_error", "").rpartition(".")[2],
            also=data.get("also", ()),
            edits=data.get("edits"),
            inert=data.get("inert", ()),
            is_shared=is_shared,
        )


@dataclass(frozen=True)
class Spec:
    record: type[Operator]
    place: Place
    format_version: int
    defaults: Mapping[str, Any]
    groups: Sequence[Group]
    smoke: Sequence[str]  # ids, less the operator, of cases that join the smoke tier
    marks: Mapping[str, re.Pattern[str]]  # for a tag, the ids that get it, less the operator
    is_checked: bool  # False for the built-in specs, which the tests check for every run
    _objected: set[Place] = field(default_factory=set)

    def object_to(self, place: Place, message: str) -> None:
        """A setting does not apply. The first format let that pass, so there it is a warning."""
        if self.format_version > 1:
            raise place.error(message)
        self.warn_once(place, message)

    def warn_once(self, place: Place, message: str) -> None:
        if place not in self._objected:
            self._objected.add(place)
            warn(place.error(message))


@cache
def built_in_files() -> dict[str, Path]:
    """Each operator's spec, in the order of the specification."""
    found = {path.stem.upper(): path for path in BUILT_IN.glob("*/*.json")}
    ordered = sorted(OPERATORS, key=lambda op: OPERATORS[op].opcode)
    return {op: found[op] for op in ordered if op in found}


@cache
def built_in_spec(op: str) -> Spec:
    path = built_in_files()[op]
    return _spec(path, _lower_case(read_json(path)), is_checked=False)


def load_specs(paths: Sequence[Path], wanted: Callable[[str], bool]) -> Iterator[Spec]:
    """The specs in the given files and folders, or else the built-in ones."""
    if not paths:
        yield from (built_in_spec(op) for op in built_in_files() if wanted(op))
    for path in paths:
        found = [path]
        if path.is_dir():
            found = [file for file in sorted(path.rglob("*")) if _is_spec(file.relative_to(path))]
        if not found:
            raise InputError(f"{path}: no .json spec in this folder")
        yield from filter(lambda spec: wanted(spec.record.name), map(read_spec, found))


def _is_spec(path: Path) -> bool:
    name = path.name.lower()
    hidden = any(part.startswith(".") for part in path.parts)
    return (
        name.endswith(".json") and not name.endswith((".schema.json", _SET_SUFFIX)) and not hidden
    )


def read_spec(path: Path) -> Spec:
    return _spec(path, _read_checked(path), is_checked=True)


def _read_checked(path: Path, **implied: str) -> Any:
    try:
        data = _lower_case(read_json(path))
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    check_version(data, FORMAT_VERSION, path)
    check_schema(implied | data if isinstance(data, dict) else data, schema(), path)
    return data


@cache
def schema() -> Any:
    return json.loads(SCHEMA_FILE.read_bytes())


@cache
def _built_in_set(name: str) -> list[Group]:
    known = {path.name.split(".")[0]: path for path in BUILT_IN.glob(f"shared/*{_SET_SUFFIX}")}
    if name not in known:
        raise InputError(unknown("set of shared groups", name, known))
    groups = _groups(known[name], _lower_case(read_json(known[name])), is_shared=True)
    return [replace(group, is_built_in=True) for group in groups]


def _shared_groups(reference: str, folder: Path) -> list[Group]:
    """A built-in set or a file beside the spec; whole, or one group of it after a colon."""
    source, _, name = reference.partition(":")
    if source.lower().endswith(_SET_SUFFIX):
        data = _read_checked(folder / source, op="")
        if "use" in data or any("use" in entry for entry in data.get("groups", ())):
            raise InputError(f"{source} cannot use further files")
        groups = _groups(folder / source, data, is_shared=True)
    else:
        groups = _built_in_set(source.lower())
    chosen = [group for group in groups if name.lower() in ("", group.name)]
    if name and not chosen:
        raise InputError(unknown(f"group of {source}", name, [group.name for group in groups]))
    return chosen


def _groups(path: Path, data: Mapping[str, Any], *, is_shared: bool) -> list[Group]:
    """In the file's order, with those that it uses."""
    edition = data.get("edition", FIRST_EDITION)

    def used(holder: Mapping[str, Any], place: Place) -> Iterator[Group]:
        for index, reference in enumerate(holder.get("use", ())):
            try:
                shared = _shared_groups(reference, path.parent)
            except InputError as error:
                raise (place / "use" / index).error(error) from None
            # A user's spec keeps the cases that it had when it was written.
            for group in shared:
                if edition == "latest" or group.edition <= edition or not group.is_built_in:
                    yield group

    groups = list(used(data, Place(path)))
    for index, entry in enumerate(data.get("groups", ())):
        place = Place(path) / "groups" / index
        groups += (
            used(entry, place) if "use" in entry else [Group.of(place, entry, is_shared=is_shared)]
        )
    return groups


def _spec(path: Path, data: Mapping[str, Any], *, is_checked: bool) -> Spec:
    try:
        record = operator_named(data["op"])
    except InputError as error:
        raise (Place(path) / "op").error(error) from None
    return Spec(
        record,
        Place(path),
        data.get("format_version", 1),
        data.get("defaults", {}),
        _groups(path, data, is_shared=False),
        data.get("smoke", ()),
        {tag: _pattern(data[tag]) for tag in (WEAK, STRICTER) if data.get(tag)},
        is_checked,
    )


def _pattern(entries: Sequence[Mapping[str, Any]]) -> re.Pattern[str]:
    return re.compile("|".join(translate(glob) for entry in entries for glob in entry["cases"]))


def _lower_case(data: Any) -> Any:
    """Letter case means nothing in a spec, but for the names of files."""
    if isinstance(data, dict):
        return {key.lower(): _lower_case(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_lower_case(value) for value in data]
    if isinstance(data, str):
        return data.strip() if _SET_SUFFIX in data.lower() else data.strip().lower()
    return data
