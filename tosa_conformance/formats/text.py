"""Text for and from people: size limit, encoding, syntax and schema."""

import io
import json
import os
import re
import stat
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import cache, reduce
from itertools import pairwise
from operator import getitem
from pathlib import Path
from typing import Any, cast

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError, unknown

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


def read_toml(path: Path) -> Any:
    return _parse(read_bytes(path, limits.MAX_TEXT_BYTES), path, tomllib.loads)


def _parse(contents: bytes, path: Path, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(contents.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None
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
    raise InputError(f"{source}: at {place(error.absolute_path)}: {message}")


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


def check_writable(path: Path) -> None:
    """Raise now what `write_text` would raise later. It changes nothing."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    try:
        if path.exists() and not path.is_file():
            if not os.access(path, os.W_OK):
                raise InputError(f"cannot write {path}: permission denied")
            return
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step, so that a full disk or a kill leaves the old one whole."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_text(text, encoding="utf-8")
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name[:100]}.{os.getpid()}")
        try:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def append_text(path: Path, text: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
