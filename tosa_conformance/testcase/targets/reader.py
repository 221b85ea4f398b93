"""Reads a target file. docs/npus.md describes it for users."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from tosa_conformance.core.dtypes import dtype_named
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.graph import CONSTANTS
from tosa_conformance.core.requirements import LEVEL_8K, Claim
from tosa_conformance.formats.text import check_schema, check_version, read_json, read_toml
from tosa_conformance.ops import OPERATORS, Operator, operator_named
from tosa_conformance.ops.base.arguments import Attribute, Kind
from tosa_conformance.ops.base.operator import Argument
from tosa_conformance.testcase.targets.conditions import arguments_of, check_condition, size_names
from tosa_conformance.testcase.targets.limits import CONDITIONS, LIMITS, Limits, is_named
from tosa_conformance.testcase.targets.target import Target

FORMAT_VERSION = 1
SHIPPED = Path(str(files("tosa_conformance.test_specs")), "targets")
SCHEMA_FILE = Path(__file__).with_name("target.schema.json")
_SPELLINGS = {Kind.BOOL: bool, Kind.INT: int, Kind.INTS: list, Kind.ENUM: str, Kind.DTYPE: str}


def read_target(path: str | os.PathLike[str]) -> Target:
    """A file, or the name of a target that comes with this package."""
    path = Path(path)
    shipped = {each.stem: each for each in SHIPPED.glob("*.toml")}
    if not path.suffix and not path.is_file():
        if path.name.lower() not in shipped:
            raise InputError(f"{path}: no such file, and {unknown('target', path.name, shipped)}")
        path = shipped[path.name.lower()]
    data = _with_plain_keys(read_toml(path), path)
    check_version(data, FORMAT_VERSION, path)
    check_schema(data, read_json(SCHEMA_FILE), path)
    try:
        return _target(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _with_plain_keys(data: Any, path: Path) -> Any:
    """Letter case means nothing in a key, and a hyphen is an underscore."""
    if isinstance(data, list):
        return [_with_plain_keys(each, path) for each in data]
    if not isinstance(data, dict):
        return data
    plain: dict[str, Any] = {}
    for key, value in data.items():
        if (name := key.strip().lower().replace("-", "_")) in plain:
            raise InputError(f"{path}: {key!r} is given twice, in different spellings")
        plain[name] = _with_plain_keys(value, path)
    return plain


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"at {place}: {error}") from None


def _target(data: Mapping[str, Any]) -> Target:
    parts: dict[str, Any] = {"profiles": None, "extensions": None, "tosa_version": ""}
    parts["level"] = LEVEL_8K.name
    for key in (key for key in parts if key in data):
        with _at(key):
            parts[key] = str(data[key]) if key == "tosa_version" else data[key]
            Claim(*parts.values())
    claim = Claim(*parts.values())
    stated = [
        name for key in ("profiles", "extensions") if key in data for name in getattr(claim, key)
    ]
    with _at("operators"):
        operators = {*_operators(data.get("operators", OPERATORS)), *CONSTANTS}
    with _at("without_operators"):
        operators -= set(_operators(data.get("without_operators", ())))
    own: dict[str, list[Limits]] = {}
    for name, tables in data.get("ops", {}).items():
        with _at(f"ops.{name.upper()}"):
            record = operator_named(name)
            if record.name not in operators:
                raise InputError(f"the target leaves {record.name} out, so it can have no limits")
        own[record.name] = [
            _limits(table, record, f"ops.{record.name}.")
            for table in (tables if isinstance(tables, list) else [tables])
        ]
    common = _limits({key: value for key, value in data.items() if key in LIMITS}, None, "")
    aims = sorted(data.get("lanes", ())), sorted(data.get("tile_bytes", ()))
    tests_outside = data.get("test_outside", False)
    meaning = [data["name"], claim.to_json(), sorted(operators), common, own, aims, tests_outside]
    sha256 = hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()
    return Target(
        data["name"], sha256, claim, stated, frozenset(operators), common, own, *aims, tests_outside
    )


def _operators(names: Iterable[str]) -> list[str]:
    return [operator_named(name.strip()).name for name in names]


def _limits(table: Mapping[str, Any], record: type[Operator] | None, prefix: str) -> Limits:
    """In the order of LIMITS, so that the file's own order changes no count."""
    limits = {}
    for key in (key for key in LIMITS if key in table):
        with _at(prefix + key):
            if record and not LIMITS[key].applies_to(record):
                raise InputError(f"this limit does not apply to {record.name}")
            limits[key] = _READERS[key](table[key], record) if key in _READERS else table[key]
            if record and isinstance(table[key], list) and key.startswith("max_"):
                _check_length(key, table[key], record)
            for condition in limits[key] if key == CONDITIONS else ():
                assert record
                readers = [OPERATORS[op] for op in limits.get("followed_by", ())]
                check_condition(condition, record, readers)
    return limits


def _check_length(key: str, bounds: list[int], record: type[Operator]) -> None:
    axes = len(record.input_operands[0].sizes or ()) - 2
    if len(bounds) != (count := 2 * axes if key == "max_padding" else axes):
        raise InputError(f"for {record.name}, give one number or a list of {count}")


def _spelled(kind: str, name: str, known: Iterable[str]) -> str:
    spellings = {each.lower(): each for each in known}
    if name.strip().lower() not in spellings:
        raise InputError(unknown(kind, name, spellings.values()))
    return spellings[name.strip().lower()]


def _type_rows(names: list[str], record: type[Operator]) -> list[str]:
    plain = [
        "_".join(dtype_named(part).label for part in each.strip().split("_")) for each in names
    ]
    for name in plain:
        if not any(is_named(row, [name]) for row in record.types):
            rows = [row.name for row in record.types]
            raise InputError(unknown(f"type row of {record.name}", name, rows))
    return plain


def _constant(names: list[str], record: type[Operator]) -> list[str]:
    known = [each.name for each in record.input_operands]
    return [_spelled(f"input of {record.name}", name, known) for name in names]


def _named_sizes(bounds: Mapping[str, int], record: type[Operator]) -> dict[str, int]:
    known = size_names(record)
    return {_spelled(f"size of {record.name}", name, known): bounds[name] for name in bounds}


def _allowed(table: Mapping[str, list[Any]], record: type[Operator]) -> dict[str, list[Any]]:
    arguments = arguments_of(record)
    names = {key: _spelled(f"argument of {record.name}", key, arguments) for key in table}
    return {
        name: [_choice(arguments[name], value) for value in table[key]]
        for key, name in names.items()
    }


def _choice(argument: Argument, value: Any) -> Any:
    wanted: type | tuple[type, ...] = (int, float)
    if isinstance(argument, Attribute):
        wanted = _SPELLINGS.get(argument.kind, wanted)
    elif argument.is_shape:
        wanted = list
    is_wanted = isinstance(value, wanted) and (wanted is bool or type(value) is not bool)
    if not is_wanted:
        raise InputError(f"{json.dumps(value)} is no value of {argument.name}")
    if not isinstance(argument, Attribute):
        return value
    if argument.length and len(value) != argument.length:
        raise InputError(f"each value of {argument.name} is a list of {argument.length} numbers")
    if argument.enumeration:
        return _spelled(argument.name, value, argument.enumeration.values).lower()
    return dtype_named(value).label if argument.kind is Kind.DTYPE else value


_READERS: dict[str, Callable[[Any, Any], Any]] = {
    "dtypes": lambda names, record: [dtype_named(name.strip()).label for name in names],
    "type_rows": _type_rows,
    "max_sizes": _named_sizes,
    "constant": _constant,
    "allowed": _allowed,
    "preceded_by": lambda names, record: _operators(names),
    "followed_by": lambda names, record: _operators(names),
    CONDITIONS: lambda texts, record: [" ".join(each.lower().split()) for each in texts],
}
