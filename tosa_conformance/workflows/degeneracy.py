"""Finds the valid cases that a backend could pass without computing anything."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from tosa_conformance.core.accuracy import Band, Expected
from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.errors import warn
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.progress import counted
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.ops import Operator
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.binary import Table
from tosa_conformance.ops.reduction import ArgMax
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.testcase.case import WEAK, Case, CaseSource, Verdict
from tosa_conformance.testcase.strength import (
    flatness,
    has_grown_useless,
    is_few,
    saturation_limits,
)
from tosa_conformance.verifier.judge.tolerance import Rules, wrong_elements

_TINY = 4  # times the smallest normal value
_GROUPS_SHOWN = 5
_MAX_ELEMENTS = 1 << 22
_RULES = Rules()


@np.errstate(all="ignore")
def why_degenerate(case: Case) -> str | None:
    """None if some output bites, or if the case is meant to be as it is.

    An output does not bite if its bound is loose, or if it is flat: constant or nearly all
    saturated. `_looseness` and `_Flatness` give the exceptions.
    """
    if case.verdict is not Verdict.VALID:
        return None
    graph, reasons = case.model.graph, []
    limits = saturation_limits(graph)
    for expected in (each for run in case.invocations for each in run.expected):
        reasons.append(_looseness(expected))
        if not (reasons[-1] or flatness(expected.dtype, expected.value, limits)):
            return None
    return next(filter(None, reasons), None) or next(_unintended_flatness(case, limits), None)


def can_fail(case: Case) -> bool:
    """No argument excuses a result that is all zero or all saturated."""
    outputs = (each for run in case.invocations for each in run.expected)
    has_content = any(
        each.dtype is DType.BOOL
        or not np.isin(
            each.dtype.widen(each.value), [0, each.dtype.minimum, each.dtype.maximum]
        ).all()
        for each in outputs
    )
    return case.verdict is Verdict.VALID and has_content and not why_degenerate(case)


def _looseness(expected: Expected) -> str | None:
    """How the bound is too wide. One operator leaves an integer off by one at most.

    Where a right result has nothing but NaN and values that may be flushed, the bound is not to
    blame. That includes a result that is right because its inputs were flushed.
    """
    dtype, bands = expected.dtype, _RULES.bands_of(expected)
    if has_grown_useless(dtype, bands[0]) and not expected.budget:
        return "the bounds of its operators add up to much of its result"
    if not dtype.is_float or all(_pins_a_sign(dtype, band) for band in bands):
        return None
    right = dtype.widen(expected.value)
    readings = [right, *(dtype.widen(band.reference) for band in bands)]
    if not all((np.abs(values) > dtype.normal_min).any() for values in readings):
        return None
    made_up = {"all zeros": np.zeros_like(right), "its negation": -right, "all NaN": right * np.nan}
    for name, values in made_up.items():
        if wrong_elements(expected, dtype.narrow(values), _RULES) is None:
            return f"its bound accepts {name}"
    return None


def _pins_a_sign(dtype: DType, band: Band) -> bool:
    """Whether some element must be finite and away from zero. That spares most cases the judge."""
    size = np.abs(dtype.widen(band.reference))
    error = np.maximum(band.tolerance.below, band.tolerance.above)
    return bool(((size - error >= dtype.normal_min) & (size + error <= dtype.maximum)).any())


def _unintended_flatness(case: Case, limits: Sequence[float]) -> Iterator[str]:
    graph = case.model.graph
    tracer = _Flatness(graph, limits)
    for run in case.invocations:
        if graph.is_dynamic:
            tracer = _Flatness(Analysis(graph).specialise(run.inputs), limits)
        yield from (value.fault for value in tracer.invoke(run.inputs) if isinstance(value, _Flat))


class _Flat(Value):
    """A result that is flat for no good reason."""

    def __init__(self, value: Value, fault: str) -> None:
        super().__init__(value.tensor, value.data)
        self.fault = fault


class _Flatness(Interpreter):
    """Finds the operator at which a result became flat, unless that is excused."""

    def __init__(self, graph: Graph, limits: Sequence[float]) -> None:
        super().__init__(graph)
        self.limits = limits

    def apply(self, op: Operator) -> list[Value]:
        return [self._traced(op, value) for value in super().apply(op)]

    def _traced(self, op: Operator, value: Value) -> Value:
        # Control flow and variables hand on values that were traced where they were made.
        if op.passes_values_on or not (how := flatness(value.dtype, value.data, self.limits)):
            return value
        if earlier := next((each for each in op.inputs if isinstance(each, _Flat)), None):
            return _Flat(value, earlier.fault)
        if self._is_excused(op, value):
            return value
        return _Flat(value, f"the result of its {op.name} is {how}")

    def _is_excused(self, op: Operator, value: Value) -> bool:
        if is_few(value.dtype, value.size):
            return True
        # A bias or a zero point is often one value, and explains nothing.
        operands = [
            each
            for operand, each in zip(op.input_operands[:2], op.inputs, strict=False)
            if not operand.constant and each.dtype is not DType.SHAPE
        ]
        is_constant = not operands
        reads_one_tensor_twice = len(operands) == 2 and operands[0] is operands[1]
        return (
            is_constant
            or reads_one_tensor_twice
            or _arguments_name_the_result(op)
            or any(map(self._is_about_one_value, operands))
        )

    def _is_about_one_value(self, operand: Value) -> bool:
        """The operand is itself flat, or lies around zero to test subnormal values."""
        dtype = operand.dtype
        is_tiny = dtype.is_float and (np.abs(operand.values) <= _TINY * dtype.normal_min).all()
        return bool(is_tiny or flatness(dtype, operand.data, self.limits))


def _arguments_name_the_result(op: Operator) -> bool:
    """Whether the arguments plainly ask for one result, whatever the data."""
    match op:
        case ArgMax():
            return op.input.shape[op.axis] == 1
        case Clamp():
            return op.min_val == op.max_val
        case Rescale():
            return not op.multiplier.data.any()
        case Table():
            return bool((op.table.data == op.table.scalar).all())
    return False


def _is_small(plan: PlannedCase) -> bool:
    """The check runs a case again, and would take many times the memory of a huge one."""
    graph = plan.build(with_data=False)[0].graph
    return all(math.prod(each.shape) <= _MAX_ELEMENTS for each in graph.main.tensors.values())


def degenerate_cases(sources: Sequence[CaseSource]) -> list[str]:
    """A line for each group of a user's specs that has such cases."""
    planned = [each for each in sources if isinstance(each, PlannedCase)]
    found = [
        (plan, why)
        for plan in counted("Checking that each case can fail", planned)
        if not plan.negative and WEAK not in plan.info.tags and _is_small(plan)
        if (why := why_degenerate(plan.load()))
    ]
    lines = []
    for _, ((plan, why), *others) in groupby(found, lambda pair: pair[0].place):
        more = f" (and {len(others):,} more in this group)" if others else ""
        place = f"{plan.place.file}: at {plan.place.path}"
        lines.append(f"{place}: {plan.info.id} is degenerate, and can hardly fail: {why}{more}")
    return lines


def warn_of_degenerate(planned: Sequence[CaseSource]) -> None:
    if lines := degenerate_cases(planned):
        more = [f"and {len(lines) - _GROUPS_SHOWN:,} more groups"] * (len(lines) > _GROUPS_SHOWN)
        advice = "Choose other data or parameters, or list such cases under `weak` in the spec."
        warn("\n  ".join([advice, *lines[:_GROUPS_SHOWN], *more]))
