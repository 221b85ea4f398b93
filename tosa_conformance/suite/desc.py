"""Arm's desc.json: the files of one invocation, and how Arm's verifier should check them."""

from collections.abc import Sequence
from typing import Any

from tosa_conformance.core.blocks import BLOCK_SIZE, scale_shape
from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.requirements import PROFILES
from tosa_conformance.testcase.case import Case, Invocation, Verdict
from tosa_conformance.testcase.model import Signature

GRAPH_FILE = "test.tosa"
_NEEDS_BOUNDS_FILE = ("ABS_ERROR", "DOT_PRODUCT", "FP_SPECIAL", "PRECOMPUTED", "RESCALE_INEXACT")
_ONE_ULP = {"ulp_info": {"ulp": 1}}

_NAMES = {"type": "array", "items": {"type": "string"}}
LISTS = ("ifm_name", "ifm_file", "ofm_name")
SCHEMA = {
    "type": "object",
    "required": ["tosa_file", *LISTS],
    "properties": {"tosa_file": {"type": "string"}, **dict.fromkeys(LISTS, _NAMES)},
}


def file_name(stem: str, index: int, invocation: int) -> str:
    """input_0.npy for the first invocation, then input_0.1.npy and so on."""
    return f"{stem}_{index}.{invocation}.npy" if invocation else f"{stem}_{index}.npy"


def desc_name(invocation: int) -> str:
    return f"desc.{invocation}.json" if invocation else "desc.json"


def file_names(stem: str, count: int, invocation: int) -> list[str]:
    return [file_name(stem, index, invocation) for index in range(count)]


def blind_desc(signature: Signature, invocation: int) -> dict[str, Any]:
    """All that a backend gets. Nothing in it tells what should happen."""
    return {
        "tosa_file": GRAPH_FILE,
        "ifm_name": list(signature.inputs),
        "ifm_file": file_names("input", len(signature.inputs), invocation),
        "ofm_name": list(signature.outputs),
        "ofm_file": file_names("result", len(signature.outputs), invocation),
    }


def full_desc(case: Case, number: int) -> dict[str, Any]:
    """The version that a suite stores, for Arm's runner."""
    desc = blind_desc(case.model.signature, number)
    desc |= {"version": "1.0", "expected_failure": case.verdict is Verdict.ERROR}
    if case.verdict is Verdict.ERROR:
        desc["expected_failure_desc"] = case.reason
    tensors = _compliance(desc["ofm_name"], case.invocations[number])
    if tensors:
        desc["meta"] = {"compliance": {"version": "1.0", "tensors": tensors}}
    needs = case.requirements.needs
    profiles = [name for name in PROFILES if any(name in option for option in needs)]
    extensions = sorted(frozenset.intersection(*needs) - set(PROFILES))
    desc["test_requirements"] = {
        "profiles_supported": [f"tosa-{name.lower()}" for name in profiles],
        "extensions_required": [f"tosa-{name.lower()}" for name in extensions],
        "bounds_file_required": any(t["mode"] in _NEEDS_BOUNDS_FILE for t in tensors.values()),
    }
    return desc


def _compliance(names: Sequence[str], invocation: Invocation) -> dict[str, Any]:
    """Nothing if Arm's verifier has no rule for some output. Its runner then uses a tolerance."""
    if not all(expected.bands[0].tolerance.compliance for expected in invocation.expected):
        return {}
    tensors = {}
    for name, expected in zip(names, invocation.expected, strict=False):
        rule, dtype, shape = (
            expected.bands[0].tolerance.compliance,
            expected.dtype,
            expected.value.shape,
        )
        tensors[name] = rule | {"data_type": dtype.value_t.schema_name, "shape": shape}
        if dtype.is_block_scaled:
            tensors[name] |= {"block_size": BLOCK_SIZE, "scale_tensor_name": f"{name}_scale"}
            tensors[f"{name}_scale"] = (rule | _ONE_ULP if "ulp_info" in rule else rule) | {
                "data_type": DType.F8UE8M0.schema_name,
                "shape": scale_shape(shape),
                "block_size": BLOCK_SIZE,
            }
    return tensors
