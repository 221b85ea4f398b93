"""What a backend's process sends back: JSON and raw bytes, since a pickle could run its code."""

import json
import math
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core.dtypes import STORAGE_TYPES, dtype_named
from tosa_conformance.core.errors import InputError, Unsupported
from tosa_conformance.core.requirements import Claim
from tosa_conformance.verifier.backend import (
    BadOutput,
    Crashed,
    NoRoom,
    Rejected,
    Unanswered,
    describe,
)
from tosa_conformance.verifier.backends.registry import BackendInfo
from tosa_conformance.verifier.complaints import shortened
from tosa_conformance.verifier.judge.answer import Answer, Output, Unusable

_KINDS = (NoRoom, Unsupported, Rejected, BadOutput, Unanswered, Crashed)
_ERRORS = {error.__name__: error for error in _KINDS}
UsedFiles: TypeAlias = list[tuple[str, str]]  # of code, each with its name and its path


def encode(fields: dict[str, Any], *data: Any) -> bytes:
    return b"".join([json.dumps(fields, default=str).encode(), b"\n", *data])


def decode(reply: bytes) -> tuple[dict[str, Any], memoryview]:
    end = reply.index(b"\n")
    fields = json.loads(reply[:end])
    if "fatal" in fields:
        raise InputError(fields["fatal"])
    return fields, memoryview(reply)[end + 1 :]


def encode_info(info: BackendInfo, used: UsedFiles) -> bytes:
    claim = info.claim.to_json()
    if not info.claim.states_version:
        del claim["version"]
    return encode(vars(info) | {"claim": claim, "used": used})


def decode_info(reply: bytes) -> tuple[BackendInfo, UsedFiles]:
    fields, _ = decode(reply)
    fields["claim"], used = Claim(**fields["claim"]), fields.pop("used")
    return BackendInfo(**fields), used


def encode_answer(answer: Answer, used: UsedFiles) -> bytes:
    arrays = []

    def entry(output: Output) -> dict[str, Any]:
        if isinstance(output, Unusable):
            return asdict(output)
        arrays.append(output.tobytes())
        return {"dtype": STORAGE_TYPES[output.dtype].label, "shape": output.shape}

    outputs = [[entry(output) for output in each] for each in answer.outputs]
    fields: dict[str, Any] = {"outputs": outputs, "seconds": answer.seconds, "used": used}
    fields["formats"] = answer.formats
    if error := answer.error:
        name = next((name for name, kind in _ERRORS.items() if isinstance(error, kind)), None)
        fields["error"] = name or Crashed.__name__
        fields["message"] = shortened(str(error) if name else describe(error))
    return encode(fields, *arrays)


def decode_answer(reply: bytes) -> tuple[Answer, UsedFiles]:
    fields, data = decode(reply)

    def output(entry: dict[str, Any]) -> Output:
        nonlocal data
        if "complaint" in entry:
            return Unusable(**entry)
        storage, shape = dtype_named(entry["dtype"]).storage, entry["shape"]
        size = math.prod(shape) * storage.itemsize
        array, data = np.frombuffer(data[:size], np.uint8), data[size:]
        return array.view(storage).reshape(shape).copy()  # the copy is aligned

    outputs = [[output(entry) for entry in each] for each in fields["outputs"]]
    error = _ERRORS[fields["error"]](fields["message"]) if "error" in fields else None
    return Answer(outputs, error, fields["seconds"], fields["formats"]), fields["used"]
