"""A case as text, for people."""

import sys
from collections import Counter
from collections.abc import Iterator
from textwrap import fill, indent
from typing import Any

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.dtypes import STORAGE_TYPES, Array
from tosa_conformance.core.graph import Graph
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.case import Case, Verdict

_LISTED = 8
_VERDICTS = {
    Verdict.ERROR: "must be rejected",
    Verdict.UNBOUNDED: "must run, but its result is not judged",
    Verdict.UNPREDICTABLE: "is not run, as its result is unpredictable",
}


def as_numbers(array: Array) -> Array:
    """In a type that NumPy can print. Of a block-scaled array, the values without their scales."""
    if blocks.has_scales(array):
        return STORAGE_TYPES[array.dtype].value_t.widen(array["value"]).astype(np.float32)
    return array.astype(np.float32) if array.dtype.isbuiltin != 1 else array


def describe_array(array: Array, *, full: bool = False) -> str:
    limit = sys.maxsize if full else 200
    text = np.array2string(as_numbers(array), 100, separator=", ", threshold=limit)
    if blocks.has_scales(array):
        return f"{text}\nwith scales {describe_array(blocks.split_blocks(array)[1], full=full)}"
    return text


def describe_graph(graph: Graph) -> str:
    lines = []
    for name, block in graph.blocks.items():
        inputs = ", ".join(f"{key}: {block.tensors.get(key)}" for key in block.inputs)
        lines.append(f"{name}({inputs}):")
        for node in block.nodes:
            outputs = ", ".join(f"{key}: {block.tensors.get(key)}" for key in node.outputs)
            settings = [f"{key}={_attribute(value)}" for key, value in node.attributes.items()]
            call = f"{node.op}({', '.join([*node.inputs, *settings])})"
            lines.append(f"  {outputs} = {call}" if outputs else f"  {call}")
        lines.append(f"  return {', '.join(block.outputs)}")
    return "\n".join(lines)


def _attribute(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return " ".join(describe_array(value).split())
    return str(list(value) if isinstance(value, tuple) else value)


def describe_model(graph: Graph) -> str:
    """One screen, however large the valid graph is."""
    main, lines = graph.main, []
    for side, names in ("input", main.inputs), ("output", main.outputs):
        lines += [f"{side} {name}: {main.tensors[name]}" for name in names[:_LISTED]]
        lines += [f"... and {len(names) - _LISTED} more"] if len(names) > _LISTED else []
    constants = [node.attributes["values"] for node in graph.nodes() if node.op == "CONST"]
    lines.append(f"constants: {len(constants):,}, with {sum(c.size for c in constants):,} elements")
    counts = Counter(node.op for node in graph.nodes() if not node.op.startswith("CONST"))
    listed = ", ".join(f"{op}\N{NO-BREAK SPACE}{count:,}" for op, count in counts.most_common())
    wrapped = fill(f"operators: {listed}", 100, subsequent_indent="  ")
    lines.append(wrapped.replace("\N{NO-BREAK SPACE}", " "))
    return "\n".join([*lines, f"needs {Analysis(graph).check().requirements}"])


def describe_case(case: Case, *, full: bool = False) -> str:
    return "\n".join(_lines(case, full))


def _lines(case: Case, full: bool) -> Iterator[str]:
    info, signature = case.info, case.model.signature
    yield case.id
    yield f"tier {info.tier}; tags {', '.join(info.tags) or 'none'}; needs {case.requirements}"
    if case.verdict is not Verdict.VALID:
        yield f"This case {_VERDICTS[case.verdict]}: {case.reason}"
    if info.twin:
        yield f"Its valid twin is {info.twin}"
    yield f"\n{describe_graph(case.model.graph)}"
    for number, invocation in enumerate(case.invocations, start=1):
        when = f" of invocation {number}" if len(case.invocations) > 1 else ""
        for name, array in zip(signature.inputs, invocation.inputs, strict=True):
            yield f"\ninput {name}{when}:\n{indent(describe_array(array, full=full), '  ')}"
        for name, expected in zip(signature.outputs, invocation.expected, strict=False):
            yield f"\nexpected {name}{when} ({expected.bands[0].tolerance.rule}):"
            yield indent(describe_array(expected.value, full=full), "  ")
