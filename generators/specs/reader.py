"""Reads spec files. docs/spec-format.md describes them for users."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import translate
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

from tosa_conformance.core.dtypes import Shape
from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.errors import InputError, unknown, warn
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.formats.text import check_schema, check_version, read_json
from tosa_conformance.generators.graphs.assembly import PREVIOUS
from tosa_conformance.generators.graphs.links import Link
from tosa_conformance.ops import OPERATORS, Operator, operator_named
from tosa_conformance.testcase.case import STRICTER, TIERS, WEAK

FORMAT_VERSION = 2
BUILT_IN = Path(str(files("tosa_conformance.test_specs")))
SCHEMA_FILE = BUILT_IN / "spec.schema.json"
_SET_SUFFIX = ".groups.json"
# The folders of built-in specs whose groups name their operators.
_SEVERAL = ("layers", "graphs", "block_scaled")
LINKS = "links"  # as a group's `op`: each operator that the file has a link for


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


Written: TypeAlias = tuple[Place, Mapping[str, Any]]  # some JSON, and where it stands


def steps_at(place: Place, data: Mapping[str, Any], key: str) -> list[Written]:
    return [(place / key / number, step) for number, step in enumerate(data.get(key, ()))]


@dataclass(frozen=True)
class Group:
    place: Place
    name: str
    steps: Sequence[Written]  # the JSON that holds each one's axes
    subject_index: int
    tier: str
    cover: str | Sequence[str]  # a name, or the axes to cross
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
    variants: Mapping[str, Mapping[str, Written]]  # by the axis's name, and then their own
    links: Sequence[Written]
    is_brief: bool  # its ids leave out the axes that have one value
    calibrates: bool | None  # None leaves it to whether a case is a chain
    has_draft_rows: bool
    is_shared: bool
    is_built_in: bool = False  # and shared, so that it is not the user's to mend
    read_links: list[Link] = field(default_factory=list)  # kept for the group's next operator

    @property
    def own(self) -> Mapping[str, Any]:
        return self.steps[self.subject_index][1]

    @classmethod
    def of(cls, place: Place, file: Mapping[str, Any], number: int, *, is_shared: bool) -> "Group":
        common = file.get("common", {})
        data = common | file["groups"][number]
        data["tags"] = [*common.get("tags", ()), *file["groups"][number].get("tags", ())]
        before, after = steps_at(place, data, "before"), steps_at(place, data, "after")
        is_new_format = file.get("format_version", 1) > 1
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
            variants=_variants(place, data, file),
            links=steps_at(Place(place.file), file, "links"),
            is_brief=data.get("brief", False),
            calibrates=data.get("calibrate", None if is_new_format else False),
            has_draft_rows=data.get("draft_rows", True),
            is_shared=is_shared or isinstance(data.get("op"), list) or data.get("op") == LINKS,
        )


def _variants(
    place: Place, group: Mapping[str, Any], file: Mapping[str, Any]
) -> dict[str, dict[str, Written]]:
    found, shared = {}, file.get("variants", {})
    for axis, written in group.get("variants", {}).items():
        here = place / "variants" / axis
        if isinstance(written, str):
            if written not in shared:
                raise here.error(unknown("set of variants", written, shared))
            here, written = Place(place.file) / "variants" / written, shared[written]
        found[axis] = {name: (here / name, variant) for name, variant in written.items()}
    return found


@dataclass(frozen=True)
class Spec:
    record: type[Operator]
    place: Place
    format_version: int
    defaults: Mapping[str, Any]  # the sections `defaults` and `calibrated`
    groups: Sequence[Group]
    smoke: Sequence[str]  # ids, less the operator, of cases that join the smoke tier
    marks: Mapping[
        str, Callable[[str], object]
    ]  # for a tag or the last tier: whether an id gets it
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
def several_operator_files() -> list[Path]:
    return [path for folder in _SEVERAL for path in sorted(BUILT_IN.glob(f"{folder}/*.json"))]


@cache
def several_operator_specs() -> list[Spec]:
    files = ((path, _lower_case(read_json(path))) for path in several_operator_files())
    return [spec for path, data in files for spec in _specs(path, data, is_checked=False)]


@cache
def built_in_files() -> dict[str, Path]:
    """Each operator's spec, in the order of the specification."""
    found = {
        path.stem.upper(): path
        for path in BUILT_IN.glob("*/*.json")
        if path not in several_operator_files()
    }
    ordered = sorted(OPERATORS, key=lambda op: OPERATORS[op].opcode)
    return {op: found[op] for op in ordered if op in found}


@cache
def built_in_spec(op: str) -> Spec:
    path = built_in_files()[op]
    return next(_specs(path, _lower_case(read_json(path)), is_checked=False))


def load_specs(paths: Sequence[Path], wanted: Callable[[str], bool]) -> Iterator[Spec]:
    """The specs in the given files and folders, or else the built-in ones."""
    if not paths:
        yield from (built_in_spec(op) for op in built_in_files() if wanted(op))
        yield from (spec for spec in several_operator_specs() if wanted(spec.record.name))
    for path in paths:
        found = [path]
        if path.is_dir():
            found = [file for file in sorted(path.rglob("*")) if _is_spec(file.relative_to(path))]
        if not found:
            raise InputError(f"{path}: no .json spec in this folder")
        yield from (spec for file in found for spec in read_specs(file) if wanted(spec.record.name))


def _is_spec(path: Path) -> bool:
    name = path.name.lower()
    hidden = any(part.startswith(".") for part in path.parts)
    return (
        name.endswith(".json") and not name.endswith((".schema.json", _SET_SUFFIX)) and not hidden
    )


def read_specs(path: Path) -> list[Spec]:
    """One for each operator that the file is about."""
    data = _read_checked(path)
    if "format_version" not in data:
        warn(
            f'{path}: it is read as format 1; add "format_version": {FORMAT_VERSION} to a new spec'
        )
    return list(_specs(path, data, is_checked=True))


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
        if "use" in entry:
            groups += used(entry, place)
        else:
            groups.append(Group.of(place, data, index, is_shared=is_shared))
    return groups


def operators_at(place: Place, step: Mapping[str, Any]) -> list[type[Operator]]:
    names = step["op"]
    try:
        return list(map(operator_named, names if isinstance(names, list) else [names]))
    except InputError as error:
        raise (place / "op").error(error) from None


def _specs(path: Path, data: Mapping[str, Any], *, is_checked: bool) -> Iterator[Spec]:
    by_operator: dict[type[Operator], list[Group]] = {}
    if "op" in data:
        by_operator[operators_at(Place(path), data)[0]] = []
    for group in _groups(path, data, is_shared=False):
        if ("op" in data) == ("op" in group.own):
            raise group.place.error("`op` goes either at the top of the file, or in each group")
        sources = group.links if group.own.get("op") == LINKS else [(group.place, group.own)]
        named = by_operator if "op" in data else [r for s in sources for r in operators_at(*s)]
        for record in dict.fromkeys(named):
            by_operator.setdefault(record, []).append(group)
    marks = {
        tag: _matcher("op" in data, data[tag])
        for tag in (WEAK, STRICTER, TIERS[-1])
        if data.get(tag)
    }
    defaults = {key: data[key] for key in ("defaults", "calibrated") if key in data}
    version, smoke = data.get("format_version", 1), data.get("smoke", ())
    for record, groups in by_operator.items():
        yield Spec(record, Place(path), version, defaults, groups, smoke, marks, is_checked)


def _matcher(
    has_one_operator: bool, entries: Sequence[Mapping[str, Any]]
) -> Callable[[str], object]:
    """In a file about one operator, the patterns leave its name out."""

    @cache
    def pattern() -> re.Pattern[str]:
        globs = "|".join(translate(glob) for entry in entries for glob in entry["cases"])
        return re.compile(rf"\w+/(?:{globs})" if has_one_operator else globs)

    return lambda case_id: pattern().match(case_id)


def _lower_case(data: Any) -> Any:
    """Letter case means nothing in a spec, but for the names of files."""
    if isinstance(data, dict):
        return {key.lower(): _lower_case(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_lower_case(value) for value in data]
    if isinstance(data, str):
        return data.strip() if _SET_SUFFIX in data.lower() else data.strip().lower()
    return data
