"""Edits the text of an expectation file, so that what the user has typed there stays."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, Table

from tosa_conformance.verifier.gate.expectations import globs_of

_LONG_LISTS = ("cases", "ran", "triggers")


def as_table(table: Any) -> Table:
    """An entry may have been typed as an inline table."""
    return table if isinstance(table, Table) else tomlkit.item(table.unwrap())


def edited(table: Table, globs: Sequence[str]) -> str:
    """The table's text, with these cases. Without any, only the comments after it are left."""
    if not globs:
        lines = table.as_string().splitlines(keepends=True)
        after = takewhile(lambda line: line.strip()[:1] in ("", "#"), reversed(lines))
        return "".join(reversed(list(after)))
    cases: Any = table["cases"]
    typed = globs_of(cases.unwrap())
    if typed != globs and isinstance(cases, Array) and "#" in cases.as_string():
        wanted, new = set(globs), sorted(set(globs) - set(typed))
        for index in reversed(range(len(typed))):
            if typed[index] not in wanted and new:
                cases[index] = new.pop(0)  # which keeps the comment on its line
            elif typed[index] not in wanted:
                del cases[index]
        cases.extend(new)
    elif typed != globs:
        table["cases"] = tomlkit.array(_list_text(globs))
    return tomlkit.dumps({"expect": AoT([table])})


def set_tables(table: Table, key: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        table[key] = tomlkit.array(_list_text(rows))
    else:
        table.pop(key, None)


def new_table(heading: str, fields: Mapping[str, Any], comment: str = "") -> str:
    lines = ["", heading, f"# {comment}"] if comment else ["", heading]
    for key, value in fields.items():
        if isinstance(value, dict):
            lines += [f"{key}.{name} = {_value_text(each)}" for name, each in value.items()]
        else:
            text = _list_text(value) if key in _LONG_LISTS else _value_text(value)
            lines.append(f"{tomlkit.key(key).as_string()} = {text}")
    return "\n".join(lines) + "\n"


def without_table(text: str, table: str) -> str:
    """Wherever it stands just as we wrote it, with no further key after it."""
    first, *rests = text.split(table)
    return first + "".join(
        rest if rest.lstrip()[:1] in ("", "[") else table + rest for rest in rests
    )


def _list_text(items: Sequence[Any]) -> str:
    """tomlkit takes quadratic time to build an array, and a baseline may have 50,000 ids."""
    return "[\n" + "".join(f"  {_value_text(item)},\n" for item in items) + "]"


def _value_text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value_text, value))}]"
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(k).as_string()} = {_value_text(v)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    return str(tomlkit.item(value).as_string())


def joined(pieces: Sequence[str]) -> str:
    """A comment stays directly above the table that follows it; other tables get a blank line."""
    text = ""
    for piece in filter(str.strip, pieces):
        last_line = text.rstrip("\n").rpartition("\n")[2]
        is_attached = last_line.lstrip().startswith("#") and not text.endswith("\n\n")
        gap = "\n" if is_attached and not piece.startswith("\n") else "\n\n"
        text = text.rstrip("\n") + gap + piece.lstrip("\n") if text else piece
    return text.rstrip("\n") + "\n"
