"""Compares a backend's outputs with a case's, and explains the worst mismatch."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tosa_conformance.core.accuracy import ANY_NUMBER, Expected
from tosa_conformance.core.blocks import has_scales
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.graph import Tensor
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import Case
from tosa_conformance.testcase.describe import as_numbers
from tosa_conformance.verifier.extent import UNLIMITED, Extent
from tosa_conformance.verifier.judge.answer import Output, Unusable
from tosa_conformance.verifier.judge.picture import picture_of
from tosa_conformance.verifier.judge.signs import signs_of
from tosa_conformance.verifier.judge.tolerance import (
    Rules,
    WrongElements,
    permitted_range,
    wrong_elements,
)
from tosa_conformance.verifier.results import KINDS, OVER_BUDGET

_SAMPLES = 5
_LISTED_INPUTS = 16
_WHAT = {
    "value": "differ",
    "statistics": "have more than the mean error",
    "budget": "lie farther from the reference than legal implementations do",
    "special-value": "are within the bound, but break the special-value table",
    "partial-flush": "are flushed to zero while other subnormal values are kept",
    "zero-sign": "are zeros of the wrong sign",
    "block-scale": "are lost, because the scale of their block is too low",
}


@dataclass(frozen=True)
class Mismatch:
    kind: str
    message: str
    extent: Extent
    details: dict[str, Any] | None = None  # where in the tensor, for reports


def worst_mismatch(
    case: Case, outputs: Sequence[Sequence[Output]], rules: Rules
) -> Mismatch | None:
    """Over all outputs of the invocations that ran; of equally bad ones, the first."""
    found = [
        mismatch
        for number, each in enumerate(outputs[: len(case.invocations)])
        for mismatch in _mismatches(case, number, each, rules)
    ]
    if not found:
        return None
    worst = min(found, key=lambda mismatch: KINDS.index(mismatch.kind))
    return replace(worst, extent=Extent.total((each.extent for each in found), _data_of(case)))


def _data_of(case: Case) -> str:
    inputs = (array.tobytes() for each in case.invocations for array in each.inputs)
    return digest(case.model.flatbuffer, *inputs)[:8]


def _mismatches(
    case: Case, number: int, outputs: Sequence[Output], rules: Rules
) -> Iterator[Mismatch]:
    declared = case.model.signature.outputs
    when = f"invocation {number + 1}: " if len(case.invocations) > 1 else ""
    if len(outputs) != len(declared):
        extent = Extent.of_unusable(sum(abs(math.prod(each.shape)) for each in declared.values()))
        yield Mismatch("output", f"{when}{len(outputs)} outputs, not {len(declared)}", extent)
        return
    expected = case.invocations[number].expected
    for index, ((name, tensor), actual) in enumerate(zip(declared.items(), outputs, strict=True)):
        subject = f"{when}output {index} ({name})"
        shape = expected[index].value.shape if expected else tensor.shape
        if isinstance(actual, Unusable):
            yield _unfit(subject, actual, tensor.dtype, shape)
        elif actual.dtype != tensor.dtype.storage:
            yield _unfit(subject, Unusable.of_dtype(actual), tensor.dtype, shape)
        elif not Tensor(tensor.dtype, shape).admits(actual.shape):
            yield _unfit(subject, Unusable.of_shape(actual), tensor.dtype, shape)
        elif expected and (wrong := wrong_elements(expected[index], actual, rules)):
            yield _explain(subject, wrong, expected[index], actual, _writer(case, number, name))


def _unfit(subject: str, output: Unusable, dtype: DType, shape: Shape) -> Mismatch:
    wanted = {"dtype": f", not {dtype.storage} for {dtype}", "shape": f", not {list(shape)}"}
    message = f"{subject} {output.complaint}{wanted.get(output.kind, '')}"
    return Mismatch(output.kind, message, Extent.of_unusable(abs(math.prod(shape))))


@np.errstate(all="ignore")
def _explain(
    subject: str, wrong: WrongElements, expected: Expected, actual: Array, op: Operator | None
) -> Mismatch:
    dtype, tolerance = expected.dtype, wrong.band.tolerance
    where = np.broadcast_to(wrong.where, actual.shape)
    count = int(np.count_nonzero(where))
    lines = [f"{subject}: {count} of {actual.size} elements {_WHAT[wrong.kind]} ({tolerance.rule})"]
    if wrong.note:
        lines.append(f"  {wrong.note}")
    low, high = (np.broadcast_to(end, actual.shape) for end in permitted_range(dtype, wrong.band))
    wanted = dtype.narrow(wrong.band.reference)
    for flat in np.flatnonzero(where)[:_SAMPLES]:
        index = tuple(int(n) for n in np.unravel_index(flat, actual.shape))
        line = f"  at {list(index)}: expected {_text(wanted[index])}, got {_text(actual[index])}"
        is_bounded = low[index] < high[index] and tolerance.rule != ANY_NUMBER.rule
        is_bounded &= tolerance.scale is None  # then the range follows from the backend's scale
        if wrong.kind in ("value", OVER_BUDGET) and is_bounded:
            line += f"; permitted {low[index]:.10g} to {high[index]:.10g}"
        if op and (sources := op.sources(index)):
            given = int(actual[index]) if op.compares else None
            line += f"; inputs {', '.join(_listed(each, given) for each in sources)}"
        lines.append(line)
    signs = signs_of(dtype, wanted, actual, where, op)
    details = {"count": count, "shape": list(actual.shape), **picture_of(where), "signs": signs}
    return Mismatch(wrong.kind, "\n".join(lines), _extent(dtype, wanted, actual, where), details)


def _extent(dtype: DType, wanted: Array, actual: Array, where: Array) -> Extent:
    right, got = dtype.widen(wanted)[where], dtype.widen(actual)[where]
    if dtype.is_float:
        errors = np.abs(got - right) / dtype.spacing(right)
        errors = np.where(got == right, 0, np.fmin(errors, UNLIMITED))
    else:  # the distance between two int64 values needs all 64 bits
        ends = np.maximum(got, right).astype(np.uint64), np.minimum(got, right).astype(np.uint64)
        errors = np.subtract(*ends).astype(np.float64)
    bits = float(np.log2(1 + errors).sum())
    return Extent(errors.size, float(errors.max()), bits, has_floats=dtype.is_float)


def _text(value: Any) -> str:
    value = np.asarray(value)
    if has_scales(value):
        return f"{_text(as_numbers(value))} with scale {_text(value['scale'])}"
    return str(as_numbers(value)[()])


def _listed(data: Array, chosen: int | None) -> str:
    """Of a long line: its ends, its extremes, its first NaN, and the position that was chosen."""
    if not np.ndim(data):
        return _text(data)
    if len(data) <= _LISTED_INPUTS:
        return f"[{', '.join(map(_text, data))}]"
    values = data.astype(np.float64)
    numbers = np.where(np.isnan(values), 0, values)
    extremes = map(int, [values.argmax(), numbers.argmax(), numbers.argmin()])
    positions = {0, len(data) - 1, *extremes, chosen or 0}
    shown = (f"[{at}] = {_text(data[at])}" for at in sorted(positions) if 0 <= at < len(data))
    return f"{len(data):,} values, among them {', '.join(shown)}"


def _writer(case: Case, number: int, name: str) -> Operator | None:
    """The operator that writes an output, if it reads nothing but inputs and constants."""
    inputs = case.invocations[number].inputs
    graph = case.model.sized_for(inputs)
    main = graph.main
    known = dict(zip(main.inputs, inputs, strict=True)) | main.constants()
    node = main.producer(name)
    if node is None or not known.keys() >= set(node.inputs):
        return None
    values = {each: Value(main.tensors[each], known[each]) for each in node.inputs}
    return Analysis(graph).bind(node, main, values)
