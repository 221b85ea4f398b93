"""`[tool.tosa-conformance]` in a pyproject.toml."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tosa_conformance.errors import InputError
from tosa_conformance.formats.text import check_schema, read_toml

BACKEND_KEYS = ("backend", "command", "process", "results")


def _one_or_many(kind: str) -> dict[str, Any]:
    return {"type": [kind, "array"], "items": {"type": kind}}


_LISTS = {
    **dict.fromkeys(("cases", "op", "dtype", "tag", "profile", "extension"), "string"),
    **dict.fromkeys(("specs", "expect", "relax", "backend-option"), "string"),
    **dict.fromkeys(("rank", "rejected-exit", "unsupported-exit"), "integer"),
}
_SINGLES = {
    **dict.fromkeys((*BACKEND_KEYS, "suite", "tier", "level", "tosa-version"), "string"),
    **dict.fromkeys(("report", "junit", "markdown", "html", "backend-folder"), "string"),
    **{"seed": "integer", "edition": "integer", "jobs": "integer", "timeout": "number"},
    **{"partial": "boolean", "fail-fast": "boolean"},
}
_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "properties": {key: _one_or_many(kind) for key, kind in _LISTS.items()}
    | {key: {"type": kind} for key, kind in _SINGLES.items()},
}


_TABLE = "tosa-conformance"
_PATHS = ("specs", "expect", "suite", "report", "junit", "markdown", "html")


def read_settings(folder: Path) -> dict[str, Any]:
    """The values of the nearest table at or above a folder, by option name with underscores.

    A repeatable option's value is a list. Paths lead to the same place from the current folder.
    """
    folder = folder.absolute()
    for path in (each / "pyproject.toml" for each in (folder, *folder.parents)):
        if path.is_file() and (table := _our_table(path)) is not None:
            return _relative_to_here(_checked(table, path), path.parent)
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
    check_schema(table, _SCHEMA, source)
    for key in (*BACKEND_KEYS, "suite"):
        if not table.get(key, "not given").strip():
            raise InputError(f"{source}: {key} is empty")
    return {
        key.replace("-", "_"): [value] if key in _LISTS and not isinstance(value, list) else value
        for key, value in table.items()
    }


def _relative_to_here(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    way = Path(os.path.relpath(folder))
    if way == Path():
        return settings
    for key in settings.keys() & _PATHS:
        value = settings[key]
        settings[key] = [way / each for each in value] if key in _LISTS else value and way / value
    if settings.keys() & BACKEND_KEYS:
        settings["backend_folder"] = way / settings.get("backend_folder", "")
    return settings


def overlay(settings: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Options on the command line win. Naming a backend there replaces the file's entirely."""
    dropped: set[str] = set()
    if given.keys() & BACKEND_KEYS:
        dropped |= {*BACKEND_KEYS, "backend_option", "rejected_exit", "unsupported_exit", "partial"}
        dropped.add("backend_folder")
        if all(settings.get(key) == given.get(key) for key in BACKEND_KEYS):
            dropped.clear()
    if given.keys() & {"suite", "specs"}:
        dropped |= {"suite", "specs", "seed"}
    return {key: value for key, value in settings.items() if key not in dropped} | dict(given)
