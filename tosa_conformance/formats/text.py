"""Text for and from people: size limit, encoding, syntax and schema."""

import io
import json
import os
import re
import stat
import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import cache, reduce
from itertools import pairwise
from operator import getitem
from pathlib import Path
from typing import Any, cast

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.redaction import Secrets

# Control characters, bidirectional overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal or break a file."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def read_bytes(path: str | Path, limit: int) -> bytes:
    """Read a regular file of at most `limit` bytes."""
    try:
        found = os.stat(path)  # noqa: PTH116  (a Path costs more than reading a small file)
        if found.st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
        if not stat.S_ISREG(found.st_mode):
            raise InputError(f"{path}: not a regular file")
        with io.FileIO(path) as file:
            return file.readall()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{str(path)!r}: {error}") from None


def read_json(path: Path) -> Any:
    return parse_json(read_bytes(path, limits.MAX_TEXT_BYTES), path)


def parse_json(contents: bytes, path: Path) -> Any:
    return _parse(contents, path, lambda text: json.loads(text, object_pairs_hook=_without_repeats))


def read_toml(path: Path, limit: int = limits.MAX_TEXT_BYTES) -> Any:
    return _parse(read_bytes(path, limit), path, tomllib.loads)


def decoded(contents: bytes, path: Path) -> str:
    try:
        return contents.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None


def _parse(contents: bytes, path: Path, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(decoded(contents, path))
    except ValueError as error:
        raise InputError(f"{path}: {error}{_text_at_fault(contents, str(error))}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None


def _text_at_fault(contents: bytes, message: str) -> str:
    """With escapes, so that a no-break space or a curly quote shows."""
    if not contents.strip():
        return "; the file is empty"
    if not (found := re.search(r"line (\d+),? column (\d+)", message)):
        return ""
    line = contents.decode("utf-8-sig").split("\n")[int(found[1]) - 1]
    if Secrets(line).hidden_in_options(line) != line:
        return ""
    return f", near {line[max(0, int(found[2]) - 30) : int(found[2]) + 30]!a}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(key for key, after in pairwise(keys) if key == after)
        raise ValueError(f"the key {repeated!r} appears twice in one object")
    return found


def check_version(data: Any, newest: int, source: object) -> None:
    """Refuse a file from a later release before its unknown keys cause a vaguer complaint."""
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > newest:
        raise InputError(
            f"{source}: format version {version} is newer than this release reads ({newest}); "
            "upgrade tosa-conformance"
        )


def check_schema(data: Any, schema: Mapping[str, Any], source: object) -> None:
    """Raise InputError with the place of the most telling departure from a JSON schema.

    Where the schema wants an integer, one written as 2.0 is replaced in `data` by 2.
    """
    import jsonschema  # slow to import, and most runs read no file of the user's

    validator = _validator_class()(schema)
    try:
        errors = list(validator.iter_errors(data))
        if _make_whole(data, errors):
            errors = list(validator.iter_errors(data))
    except RecursionError:
        raise InputError(f"{source}: nested too deeply") from None
    # A mistyped key also leaves the right one missing, and is the better thing to report.
    mistyped = [error for error in errors if error.validator == "additionalProperties"]
    error: Any = jsonschema.exceptions.best_match(mistyped or errors)
    if error is None:
        return
    message = error.message if len(error.message) < 200 else "..." + error.message[-200:]
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        message = unknown("key", next(key for key in error.instance if key not in known), known)
    elif error.validator == "enum" and isinstance(error.instance, str):
        message = unknown("value", error.instance, map(str, error.validator_value))
    if isinstance(error.instance, str) and _fits_without_quotes(error, validator):
        message = f'"{error.instance}" is text; write {error.instance.lower()} without the quotes'
    raise InputError(f"{source}: at {place(error.absolute_path)}: {message}")


def _fits_without_quotes(error: Any, validator: Any) -> bool:
    try:
        value = json.loads(error.instance.lower())
    except (ValueError, RecursionError):
        return False
    return isinstance(value, int | float) and validator.evolve(schema=error.schema).is_valid(value)


@cache
def _validator_class() -> Any:
    """JSON Schema takes 2.0 as an integer, and Python's indexing does not."""
    import jsonschema

    usual = jsonschema.Draft202012Validator
    checker = usual.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    return cast(Any, jsonschema.validators).extend(usual, type_checker=checker)


def _make_whole(data: Any, errors: Iterable[Any]) -> bool:
    changed = False
    for error in errors:
        value = error.instance
        wants_integer = error.validator == "type" and "integer" in error.validator_value
        if wants_integer and isinstance(value, float) and value.is_integer():
            *parents, key = error.absolute_path
            reduce(getitem, parents, data)[key] = int(value)
            changed = True
        changed |= _make_whole(data, error.context)
    return changed


def place(path: Iterable[str | int]) -> str:
    """Spell a path into a document, as in groups[2].dtype."""
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return steps.removeprefix(".") or "the top level"
