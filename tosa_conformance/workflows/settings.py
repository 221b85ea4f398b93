"""`[tool.tosa-conformance]` in a pyproject.toml."""

import difflib
import os
from pathlib import Path
from typing import Any

from tosa_conformance.core.errors import InputError
from tosa_conformance.formats.text import check_schema, read_toml
from tosa_conformance.workflows.options import BACKEND_KEYS, IN_SETTINGS, Option, options_in

_TABLE = "tosa-conformance"
_OPTIONS = {option.key: option for option in options_in(IN_SETTINGS)}
_JSON_TYPES = {str: "string", Path: "string", int: "integer", float: "number", bool: "boolean"}


def read_settings(folder: Path) -> dict[str, Any]:
    """The values of the nearest table at or above a folder, by option name with underscores.

    A repeatable option's value is a list. Paths lead to the same place from the current folder.
    """
    folder = folder.absolute()
    for path in (each / "pyproject.toml" for each in (folder, *folder.parents)):
        if path.is_file() and (table := _our_table(path)) is not None:
            return _values(_checked(table, path), Path(os.path.relpath(path.parent)))
    return {}


def _plain(key: str) -> str:
    return key.strip().lower().replace("_", "-")


def _our_table(path: Path) -> Any:
    """A table that was probably meant for us is never passed over, or the oracle would be run."""
    document = read_toml(path)
    tables = {(name,): value for name, value in document.items()}
    for name, value in document.items():
        if isinstance(value, dict) and _plain(name) in ("tool", "tools", "tosa"):
            tables |= {(name, key): inner for key, inner in value.items()}
    ours = [keys for keys in tables if tuple(map(_plain, keys)) == ("tool", _TABLE)]
    for keys, table in tables.items():
        if keys not in ours[:1] and isinstance(table, dict) and _looks_like_ours(keys, table):
            raise InputError(f"{path}: [{'.'.join(keys)}] is not read; write one [tool.{_TABLE}]")
    return tables[ours[0]] if ours else None


def _looks_like_ours(keys: tuple[str, ...], table: dict[str, Any]) -> bool:
    name = _plain(keys[-1])
    if difflib.get_close_matches(name, [_TABLE], cutoff=0.8):
        return True
    is_related = "tosa" in name or "conform" in name
    return is_related and not {*BACKEND_KEYS, "conformance"}.isdisjoint(map(_plain, table))


def _checked(table: Any, path: Path) -> dict[str, Any]:
    source = f"{path}, [tool.{_TABLE}]"
    if isinstance(table, dict):
        keys, table = list(map(_plain, table)), {_plain(key): table[key] for key in table}
        if repeated := next((key for key in keys if keys.count(key) > 1), None):
            raise InputError(f"{source}: {repeated!r} is given twice, in different spellings")
    properties = {key: _schema_of(option) for key, option in _OPTIONS.items()}
    schema = {"type": "object", "additionalProperties": False, "properties": properties}
    check_schema(table, schema, source)
    for key in (*BACKEND_KEYS, "suite", "model", "target"):
        if key in table and not table[key].strip():
            raise InputError(f"{source}: {key} is empty")
    return dict(table)


def _schema_of(option: Option) -> dict[str, Any]:
    kind = _JSON_TYPES[option.type]
    if option.is_repeatable:
        return {"type": [kind, "array"], "items": {"type": kind}}
    return {"type": kind}


def _values(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """`folder` is the way from the current folder to the file's."""
    values: dict[str, Any] = {}
    for key, value in table.items():
        option = _OPTIONS[key]
        items = value if isinstance(value, list) else [value]
        if option.type is Path:
            items = [folder / item for item in items if item]
        elif key == "input":
            pairs = (item.rpartition("=") for item in items)
            items = [f"{name}{equals}{folder / file}" for name, equals, file in pairs]
        values[option.name] = items if option.is_repeatable else next(iter(items), None)
    if values.keys() & BACKEND_KEYS and folder != Path():
        values.setdefault("backend_folder", folder)
    return values
