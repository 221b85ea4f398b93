"""Cases as ONNX or TFLite files, in folders to which a lab adds its answers."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError, Unsupported
from tosa_conformance.formats.others import PUBLIC_FORMATS, check_installed
from tosa_conformance.formats.saving import staged_files
from tosa_conformance.formats.tensor_files import tensor_bytes
from tosa_conformance.formats.text import check_schema, check_version, parse_json, read_bytes
from tosa_conformance.suite import desc
from tosa_conformance.suite.destination import files_in
from tosa_conformance.suite.index import folder_for
from tosa_conformance.testcase.case import Case

FORMAT_VERSION = 1
INDEX = "export.json"
_TEXT = {"type": "string"}
_CASE = {
    "type": "object",
    "required": ["id", "files"],
    "properties": {"id": _TEXT, "files": {"type": "array", "items": _TEXT}},
}
_SCHEMA = {
    "type": "object",
    "required": ["format_version", "format", "cases", "declined"],
    "properties": {
        "format": {"enum": list(PUBLIC_FORMATS)},
        "cases": {"type": "object", "additionalProperties": _CASE},
        "declined": {"type": "object", "additionalProperties": _TEXT},
    },
}


@dataclass
class LabIndex:
    """Both tables go by a case's folder."""

    format: str
    cases: dict[str, dict[str, str | list[str]]] = field(default_factory=dict)
    declined: dict[str, str] = field(default_factory=dict)  # with the reason


def read_index(folder: Path) -> LabIndex | None:
    if not (path := folder / INDEX).exists():
        return None
    data = parse_json(read_bytes(path, limits.MAX_INDEX_BYTES), path)
    check_version(data, FORMAT_VERSION, path)
    check_schema(data, _SCHEMA, path)
    return LabIndex(data["format"], data["cases"], data["declined"])


def export_files(cases: Iterable[Case], folder: Path, suffix: str) -> LabIndex:
    """Replace an earlier export in `folder` once the new one is whole, unless it has answers."""
    check_installed(suffix)
    index = LabIndex(suffix)
    try:
        with staged_files(folder / INDEX, lambda: _earlier_export(folder)) as staging:
            for case in (each for each in cases if each.is_run):
                _write(case, staging, index)
            if not index.cases:
                raise InputError(f"no selected case can be written as {suffix}")
            text = json.dumps({"format_version": FORMAT_VERSION, **asdict(index)}, indent=1)
            (staging / INDEX).write_text(text + "\n", "ascii")
    except OSError as error:
        raise InputError(f"cannot export to {folder}: {error}") from None
    return index


def _earlier_export(folder: Path) -> list[str]:
    found, index = set(files_in(folder)), read_index(folder)
    cases = index.cases.items() if index else ()
    ours = {INDEX, *(f"{place}/{name}" for place, case in cases for name in case["files"])}
    if strangers := found - ours:
        raise InputError(
            f"{folder} holds {min(strangers)}, which is not part of an export. "
            "Choose an empty or new folder."
        )
    return sorted({name.partition("/")[0] for name in found}, key=INDEX.__ne__)


def _write(case: Case, root: Path, index: LabIndex) -> None:
    place = folder_for(case.info)
    try:
        files = dict(_files(case, index.format))
    except Unsupported as reason:
        index.declined[place] = str(reason)
        return
    for name, contents in files.items():
        (root / place / name).parent.mkdir(parents=True, exist_ok=True)
        (root / place / name).write_bytes(contents)
    index.cases[place] = {"id": case.id, "files": list(files)}


def _files(case: Case, suffix: str) -> Iterator[tuple[str, bytes]]:
    for number, invocation in enumerate(case.invocations):
        yield f"model.{suffix}", case.model.file(suffix, invocation.inputs)
        for position, array in enumerate(invocation.inputs):
            yield from tensor_bytes(desc.file_name("input", position, number), array, None).items()
        if suffix == "onnx":
            from onnx.numpy_helper import from_array

            expected = [each.value for each in invocation.expected]
            for side, arrays in ("input", invocation.inputs), ("output", expected):
                for position, array in enumerate(arrays):
                    proto = from_array(array, name := f"{side}_{position}")
                    yield f"test_data_set_{number}/{name}.pb", proto.SerializeToString()
