"""The files of one case folder. docs/suite-format.md describes them."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from tosa_conformance.core.requirements import Requirements
from tosa_conformance.formats import npy
from tosa_conformance.formats.tensor_files import decode_tensor, encode_tensor
from tosa_conformance.suite import desc
from tosa_conformance.suite.bands import decode_bands, encode_bands
from tosa_conformance.testcase.case import Case, CaseInfo, Invocation, Verdict
from tosa_conformance.testcase.model import Model, Signature
from tosa_conformance.testcase.traits import traits_from_json, traits_to_json

MANIFEST = "case.json"
MLIR_FILE = "test.mlir"
NOTES = "README.md"  # of a finding, which the user may add to
FORMAT_VERSION = 3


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
            bands, table = encode_bands(expected)
            if table:
                files[desc.file_name("tolerance", index, number)] = npy.table_parts(table)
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
        "traits": traits_to_json(case.traits()),
        "invocations": invocations,
        "files": hashes,
    }
    files[MANIFEST] = [json.dumps(manifest).encode()]
    given = [value for name, value in hashes.items() if name.startswith((desc.GRAPH_FILE, "input"))]
    rules = [bands[0]["rule"] for outputs in invocations for bands in outputs]
    return files, digest(json.dumps([given, case.verdict, case.rules, rules]).encode())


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
            expected.append(decode_bands(tensor.dtype, value, outputs[index], table))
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
        # Earlier formats have none, or sentences. The graph then gives them.
        traits_from_json(manifest["traits"]) if manifest["format_version"] >= 3 else None,
    )
