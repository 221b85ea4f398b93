"""The files of one case folder. docs/suite-format.md describes them."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core.accuracy import Band, DotProductLimits, Expected, Tolerance
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.editions import FIRST_EDITION, checked_edition
from tosa_conformance.core.requirements import VERSIONS, Requirements, version_named
from tosa_conformance.formats import npy
from tosa_conformance.formats.tensor_files import decode_tensor, encode_tensor
from tosa_conformance.suite import desc
from tosa_conformance.testcase.case import Case, CaseInfo, Invocation, Verdict
from tosa_conformance.testcase.model import Model, Signature

MANIFEST = "case.json"
FORMAT_VERSION = 2


Contents: TypeAlias = Sequence[Any]  # buffers, to be written one after the other


def digest(*parts: Any) -> str:
    sha256 = hashlib.sha256()
    for part in parts:
        sha256.update(part)
    return sha256.hexdigest()


def encode_case(case: Case, extra: Mapping[str, bytes]) -> tuple[dict[str, Contents], str]:
    """The folder's files, and the case's identity hash.

    The identity leaves out float references, whose last bits may vary between machines.
    """
    files: dict[str, Contents] = {desc.GRAPH_FILE: [case.model.flatbuffer]}
    files |= {name: [data] for name, data in extra.items()}
    input_types = [tensor.dtype for tensor in case.model.signature.inputs.values()]
    invocations = []
    for number, invocation in enumerate(case.invocations):
        files[desc.desc_name(number)] = [json.dumps(desc.full_desc(case, number)).encode()]
        for index, (array, dtype) in enumerate(zip(invocation.inputs, input_types, strict=True)):
            files |= encode_tensor(desc.file_name("input", index, number), array, dtype)
        outputs = []
        for index, expected in enumerate(invocation.expected):
            name = desc.file_name("expected", index, number)
            files |= encode_tensor(name, expected.value, expected.dtype)
            bands, table = _encode_bands(expected)
            if table is not None:
                files[desc.file_name("tolerance", index, number)] = npy.parts(table)
            outputs.append(bands)
        invocations.append(outputs)
    hashes = {name: digest(*data) for name, data in files.items()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "id": case.id,
        "verdict": case.verdict,
        "rules": case.rules,
        "reason": case.reason,
        "requirements": case.requirements.to_json(),
        **case.model.signature.to_json(),
        "invocations": invocations,
        "files": hashes,
    }
    files[MANIFEST] = [json.dumps(manifest).encode()]
    given = [value for name, value in hashes.items() if name.startswith((desc.GRAPH_FILE, "input"))]
    rules = [bands[0]["rule"] for outputs in invocations for bands in outputs]
    return files, digest(json.dumps([given, case.verdict, case.rules, rules]).encode())


def _encode_bands(expected: Expected) -> tuple[list[dict[str, Any]], Array | None]:
    """Describe each band. What varies by element goes into a column of one table."""
    columns: dict[str, Array] = {}
    names_by_id: dict[int, str] = {id(expected.value): "expected"}

    def store(name: str, part: Any) -> Any:
        if id(part) not in names_by_id:
            array = np.asarray(part)
            first = array.flat[0]
            if (
                not name.startswith("reference")
                and np.isfinite(first)
                and first == array.flat[-1]
                and (array == first).all()
            ):
                return first.item()
            columns[name] = array if array.dtype.isbuiltin == 1 else array.astype(np.float32)
            names_by_id[id(part)] = name
        return names_by_id[id(part)]

    bands = []
    for number, band in enumerate(filter(None, (*expected.bands, expected.budget))):
        tolerance = band.tolerance
        parts = {"reference": band.reference} | {
            name: part
            for name in ("below", "above", "flags", "scale")
            if (part := getattr(tolerance, name)) is not None
        }
        entry = {"rule": tolerance.rule} | {
            name: store(f"{name}_{number}", part) for name, part in parts.items()
        }
        entry |= {"version": band.version, "edition": band.edition}
        if tolerance.dot_product:
            entry["dot_product"] = asdict(tolerance.dot_product)
        if band is expected.budget:
            entry["is_budget"] = True
        bands.append(entry)
    if not columns:
        return bands, None
    table = np.empty(expected.value.shape, [(name, each.dtype) for name, each in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return bands, table


def decode_case(info: CaseInfo, manifest: dict[str, Any], read: Callable[[str], bytes]) -> Case:
    signature = Signature.from_json(manifest)
    invocations = []
    for number, outputs in enumerate(manifest["invocations"]):
        inputs = [
            decode_tensor(desc.file_name("input", index, number), read, tensor)
            for index, tensor in enumerate(signature.inputs.values())
        ]
        expected = []
        for index, tensor in enumerate(list(signature.outputs.values())[: len(outputs)]):
            value = decode_tensor(desc.file_name("expected", index, number), read, tensor)
            name = desc.file_name("tolerance", index, number)
            table = npy.decode(read(name)) if name in manifest["files"] else None
            expected.append(_decode_bands(tensor.dtype, value, outputs[index], table))
        if manifest["verdict"] == Verdict.VALID and len(expected) != len(signature.outputs):
            raise ValueError("an output has no expected value")
        invocations.append(Invocation(inputs, expected))
    if not invocations:
        raise ValueError("there is no invocation")
    return Case(
        info,
        Model(read(desc.GRAPH_FILE), signature),
        Requirements.from_json(manifest["requirements"]),
        invocations,
        Verdict(manifest["verdict"]),
        tuple(manifest["rules"]),
        manifest["reason"],
    )


def _decode_bands(dtype: DType, value: Array, entries: list[Any], table: Any) -> Expected:
    def fetch(part: Any) -> Any:
        if not isinstance(part, str):
            return part
        return value if part == "expected" else table[part].reshape(value.shape)

    bands = []
    for entry in entries:
        limits = DotProductLimits(**entry["dot_product"]) if "dot_product" in entry else None
        below, above, flags = (fetch(entry[name]) for name in ("below", "above", "flags"))
        tolerance = Tolerance(
            entry["rule"], below, above, flags, limits, scale=fetch(entry.get("scale"))
        )
        version = version_named(entry.get("version", VERSIONS[0]))
        edition = checked_edition(entry.get("edition", FIRST_EDITION))
        bands.append(Band(fetch(entry["reference"]), tolerance, version, edition))
    budget = bands.pop() if entries[-1].get("is_budget") else None
    return Expected(dtype, value, tuple(bands), budget)
