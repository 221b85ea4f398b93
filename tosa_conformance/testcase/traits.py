"""What sets a case apart from others of its operators, in words that can follow "wrong only"."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Node
from tosa_conformance.core.slabs import slabs
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Kind, NotKnownYet, Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import Windowed
from tosa_conformance.ops.convolution import TransposeConv2d
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.case import Case, Verdict

# For each operator of a graph, in the order in which they run, the traits of all its uses.
Traits: TypeAlias = dict[str, str]
SEPARATOR = "; "

AFTER, WITH_INPUT, WITH_CONSTANT = "after ", "with an input that is ", "with a constant "
_Test: TypeAlias = Callable[[DType, Array], Any]
_OF_FLOATS: dict[str, _Test] = {
    "NaN": lambda dtype, values: np.isnan(values),
    "infinite": lambda dtype, values: np.isinf(values),
    "subnormal": DType.is_subnormal,
    "-0": lambda dtype, values: (values == 0) & np.signbit(values),
}
_OF_INTEGERS: dict[str, _Test] = {"at the type's minimum": lambda t, values: values == t.minimum}
_LANES = (4, 8, 16)
_LONG_AXES = (16, 64, 256, 32768)
_LARGE_TENSORS = (1024, 65536)


def special_values(dtype: DType, data: Array) -> Iterator[tuple[str, Array]]:
    """Each kind of value that implementations trip over, and where the data has it."""
    if dtype.is_float or dtype.is_integer:
        values = dtype.widen(data)
        for name, test in (_OF_FLOATS if dtype.is_float else _OF_INTEGERS).items():
            yield name, test(dtype, values)


def uses_in(case: Case, invocation: int = 0) -> Iterator[tuple[Operator, Node, Block]]:
    """The operators of a valid case. Of their operands, inputs and constants have their data."""
    inputs = case.invocations[invocation].inputs
    analysis = Analysis(case.model.sized_for(inputs))
    for name, block in analysis.graph.blocks.items():
        known = dict(zip(block.inputs, inputs, strict=True)) if name == "main" else {}
        known |= block.constants()
        values = {key: Value(tensor, known.get(key)) for key, tensor in block.tensors.items()}
        for node in [node for node in block.nodes if not node.is_constant] or block.nodes:
            with suppress(NotKnownYet):  # a window may be computed
                yield analysis.bind(node, block, values), node, block


def traits_of(case: Case) -> Traits:
    """An invalid graph has none: its rule says all."""
    if case.traits is not None:
        return case.traits
    if case.verdict not in (Verdict.VALID, Verdict.UNBOUNDED):
        return {}
    found: dict[str, set[str]] = {}
    readers = Counter(name for node in case.model.graph.nodes() for name in node.inputs)
    constants = case.model.graph.main.constants()
    writers: dict[str, str] = {}
    for op, node, block in uses_in(case):
        traits = found.setdefault(op.name, set(_of_case(case)))
        traits.update(_of_operands(op), _of_arguments(op))
        traits.update(AFTER + writers[name] for name in node.inputs if name in writers)
        if any(readers[name] > 1 or name in block.outputs for name in writers.keys() & node.inputs):
            traits.add("with an input that has other uses")
        operands = zip(op.input_operands, node.inputs, strict=False)
        traits.update(
            WITH_CONSTANT + operand.name
            for operand, name in operands
            if operand.is_data and name in constants
        )
        writers |= dict.fromkeys(node.outputs, op.name)
    return {op: SEPARATOR.join(sorted(traits)) for op, traits in found.items()}


def _of_case(case: Case) -> Iterator[str]:
    if len(case.invocations) > 1:
        yield "with several invocations"
    if case.model.graph.is_dynamic:
        yield "with dynamic sizes"


def _of_operands(op: Operator) -> Iterator[str]:
    data = [(each, value) for each, value in op.operands() if each.is_data and not each.is_output]
    first = data[0][1] if data else next(iter([*op.outputs, *op.inputs]), None)
    if first is None:
        return
    first = data[1][1] if first.dtype is DType.BOOL and len(data) > 1 else first
    yield from (f"for {first.dtype}", f"at rank {first.rank}")
    if op.outputs and op.outputs[0].dtype is not first.dtype:
        yield f"with a result in {op.outputs[0].dtype}"
    yield from _of_sizes(first, op.outputs)
    if first.rank > 2 and data and data[0][0].sizes and first.shape[0] > 1:
        yield "with several batches"
    if op.broadcasts and len({value.shape for _, value in data}) > 1:
        yield "with broadcasting"
    for _, value in data:
        if value.known is not None:
            parts = (part for (part,) in slabs(value.known))
            kinds = (kind for part in parts for kind in special_values(value.dtype, part))
            yield from (WITH_INPUT + name for name, where in kinds if where.any())


def _of_sizes(first: Value, outputs: Sequence[Value]) -> Iterator[str]:
    tensors = [first, *outputs]
    last = first.shape[-1] if first.shape else 1
    for lanes in _LANES:
        if last >= lanes:
            yield f"with a last axis that is {'no' if last % lanes else 'a'} multiple of {lanes}"
    if 1 in first.shape:
        yield "with an axis of size 1"
    longest = max((size for value in tensors for size in value.shape), default=1)
    yield from (f"with an axis longer than {size:,}" for size in _LONG_AXES if longest > size)
    largest = max(value.size for value in tensors)
    yield from (f"with over {size:,} elements" for size in _LARGE_TENSORS if largest > size)


def _of_arguments(op: Operator) -> Iterator[str]:
    for attribute in op.attributes:
        value = getattr(op, attribute.name, None)
        is_choice = attribute.kind in (Kind.ENUM, Kind.DTYPE)
        if attribute.kind is Kind.BOOL and (value or attribute.since == "1.0"):
            yield f"{'with' if value else 'without'} {attribute.name}"
        elif is_choice and op.inputs and attribute.applies_to(op.inputs[0].dtype):
            yield f"with {attribute.name} {value}"
    for operand, given in op.operands():
        is_zero_point = operand.role in (Role.ZERO_POINT, Role.OUTPUT_ZERO_POINT)
        if is_zero_point and given.known is not None and given.scalar:
            yield f"with a non-zero {operand.name}"
    if isinstance(axis := op.argument(Role.AXIS), int) and op.inputs:
        yield "on the last axis" if axis == op.inputs[0].rank - 1 else "on an axis before the last"
    if isinstance(op, Windowed | TransposeConv2d):
        yield from _of_window(op)


def _of_window(op: Windowed | TransposeConv2d) -> Iterator[str]:
    for name, role in ("stride", Role.STRIDE), ("dilation", Role.DILATION):
        steps = op.argument(role, (1,))
        if isinstance(steps, tuple) and max(steps) > 1:
            yield f"with a {name}"
            if len(set(steps)) > 1:
                yield f"with a {name} that differs by axis"
    pad = op.argument(Role.PADDING) or op.argument(Role.OUTPUT_PADDING)
    if isinstance(pad, tuple):
        yield "with padding" if any(pad) else "without padding"
        if pad[::2] != pad[1::2]:
            yield "with uneven padding"
    if isinstance(op.kernel, tuple):
        height, width = op.kernel[-2:]
        yield f"with a {height}x{width} kernel" if height == width else "with an oblong kernel"
