"""`[tool.tosa-conformance]` in a pyproject.toml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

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
    **dict.fromkeys(("report", "junit", "markdown", "html"), "string"),
    **{"seed": "integer", "jobs": "integer", "timeout": "number"},
    **{"partial": "boolean", "fail-fast": "boolean"},
}
_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "properties": {key: _one_or_many(kind) for key, kind in _LISTS.items()}
    | {key: {"type": kind} for key, kind in _SINGLES.items()},
}


def read_settings(folder: Path) -> dict[str, Any]:
    """The table's values by option name, with underscores. A repeatable option's is a list."""
    path = folder / "pyproject.toml"
    tools = read_toml(path).get("tool") if path.is_file() else None
    table = tools.get("tosa-conformance", {}) if isinstance(tools, dict) else {}
    if isinstance(table, dict):
        table = {key.lower().replace("_", "-"): value for key, value in table.items()}
    if table != {}:
        check_schema(table, _SCHEMA, f"{path}, [tool.tosa-conformance]")
    return {
        key.replace("-", "_"): [value] if key in _LISTS and not isinstance(value, list) else value
        for key, value in table.items()
    }


def overlay(settings: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Options on the command line win. Naming a backend there replaces the file's entirely."""
    dropped: set[str] = set()
    if given.keys() & BACKEND_KEYS:
        dropped |= {*BACKEND_KEYS, "backend_option", "rejected_exit", "unsupported_exit", "partial"}
        if all(settings.get(key) == given.get(key) for key in BACKEND_KEYS):
            dropped.clear()
    if given.keys() & {"suite", "specs"}:
        dropped |= {"suite", "specs", "seed"}
    return {key: value for key, value in settings.items() if key not in dropped} | dict(given)
