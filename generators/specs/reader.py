"""Reads spec files. docs/spec-format.md describes them for users."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import translate
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.formats.text import check_schema, check_version, read_json
from tosa_conformance.ops import OPERATORS, Operator, operator_named
from tosa_conformance.testcase.case import STRICTER, WEAK

FORMAT_VERSION = 2
BUILT_IN = Path(str(files("tosa_conformance.test_specs")))
SCHEMA_FILE = BUILT_IN / "spec.schema.json"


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
class Spec:
    record: type[Operator]
    place: Place
    defaults: Mapping[str, Any]
    groups: Sequence[tuple[Place, Mapping[str, Any]]]
    smoke: Sequence[str]  # ids, less the operator, of cases that join the smoke tier
    marks: Mapping[str, re.Pattern[str]]  # for a tag, the ids that get it, less the operator


@cache
def built_in_files() -> dict[str, Path]:
    """Each operator's spec, in the order of the specification."""
    found = {path.stem.upper(): path for path in BUILT_IN.glob("*/*.json")}
    ordered = sorted(OPERATORS, key=lambda op: OPERATORS[op].opcode)
    return {op: found[op] for op in ordered if op in found}


@cache
def built_in_spec(op: str) -> Spec:
    # The tests check these files against the schema, which spares every run the time.
    path = built_in_files()[op]
    return _spec(path, _lower_case(read_json(path)))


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
        name.endswith(".json")
        and not name.endswith((".schema.json", ".groups.json"))
        and not hidden
    )


def read_spec(path: Path) -> Spec:
    try:
        data = _lower_case(read_json(path))
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    check_version(data, FORMAT_VERSION, path)
    check_schema(data, schema(), path)
    return _spec(path, data)


@cache
def schema() -> Any:
    return json.loads(SCHEMA_FILE.read_bytes())


@cache
def shared_groups(name: str) -> list[tuple[Place, Mapping[str, Any]]]:
    known = {path.name.split(".")[0]: path for path in BUILT_IN.glob("shared/*.groups.json")}
    if name not in known:
        raise InputError(unknown("set of shared groups", name, known))
    return _groups(Place(known[name]), _lower_case(read_json(known[name])))


def _spec(path: Path, data: Mapping[str, Any]) -> Spec:
    place = Place(path)
    try:
        record = operator_named(data["op"])
    except InputError as error:
        raise (place / "op").error(error) from None
    groups = []
    for index, name in enumerate(data.get("use", ())):
        try:
            groups += shared_groups(name)
        except InputError as error:
            raise (place / "use" / index).error(error) from None
    # A user's spec keeps the cases that it had when it was written.
    edition = data.get("edition", FIRST_EDITION)
    if edition != "latest":
        groups = [pair for pair in groups if pair[1].get("edition", FIRST_EDITION) <= edition]
    return Spec(
        record,
        place,
        data.get("defaults", {}),
        groups + _groups(place, data),
        data.get("smoke", ()),
        {tag: _pattern(data[tag]) for tag in (WEAK, STRICTER) if data.get(tag)},
    )


def _pattern(entries: Sequence[Mapping[str, Any]]) -> re.Pattern[str]:
    return re.compile("|".join(translate(glob) for entry in entries for glob in entry["cases"]))


def _groups(place: Place, data: Mapping[str, Any]) -> list[tuple[Place, Mapping[str, Any]]]:
    return [(place / "groups" / n, group) for n, group in enumerate(data.get("groups", ()))]


def _lower_case(data: Any) -> Any:
    """Letter case means nothing in a spec."""
    if isinstance(data, dict):
        return {key.lower(): _lower_case(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_lower_case(value) for value in data]
    return data.strip().lower() if isinstance(data, str) else data
