"""What sets a case apart from others of its operators: yes-or-no facts about their features."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from tosa_conformance.core.dtypes import Array
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.testcase.features import LANES, LONG_AXES, Features, features_in
from tosa_conformance.testcase.model import Model

TraitValue: TypeAlias = bool | int | str


class Trait(NamedTuple):
    name: str  # one of those below, or an attribute's
    value: TraitValue = True


# For each operator of a graph, in the order in which they run, the traits of all its uses.
Traits: TypeAlias = dict[str, frozenset[Trait]]

DTYPE, RESULT_DTYPE, RANK = "dtype", "result_dtype", "rank"
WHOLE_VECTORS, PARTIAL_VECTOR = "whole_vectors", "partial_vector"  # of so many lanes, in a row
AXIS_PAST, ELEMENTS_PAST = "axis_past", "elements_past"
UNIT_AXIS, BATCHES, BROADCAST, LAST_AXIS = "unit_axis", "batches", "broadcast", "last_axis"
KERNEL, STRIDE, DILATION, PADDING = "kernel", "stride", "dilation", "padding"
UNEVEN = "uneven"  # the stride, dilation or padding whose numbers are not all equal
LOPSIDED = "lopsided"  # the two ends of an axis have different padding
CONSTANT, RUN_TIME, NONZERO = "constant", "run_time", "nonzero"  # each with an operand's name
SPECIAL_INPUT, SPLAT = "special_input", "splat"
AFTER, SHARED_INPUT = "after", "shared_input"
INVOCATIONS, DYNAMIC_SIZES = "invocations", "dynamic_sizes"

OBLONG = "oblong"  # a kernel that is no square; another has its side
_AXES = (16, 64, *LONG_AXES)
_LARGE_TENSORS = (1024, 65536)


def traits_in(model: Model, invocations: Sequence[Sequence[Array]]) -> Traits:
    """Of a valid graph. Constants count only in one that has nothing else."""
    holds = {INVOCATIONS: len(invocations) > 1, DYNAMIC_SIZES: model.graph.is_dynamic}
    found: dict[str, set[Trait]] = defaultdict(
        lambda: {Trait(each) for each in holds if holds[each]}
    )
    graph, inputs = model.sized_for(invocations[0]), invocations[0]
    for use in list(features_in(graph, inputs, constants=False)) or features_in(graph, inputs):
        traits = found[use.op.name]
        traits.update(_of_tensors(use), _of_operands(use), _of_neighbours(use))
        traits.update(Trait(*choice) for choice in use.choices)
        if use.axis is not None and use.op.inputs:
            traits.add(Trait(LAST_AXIS, use.axis == use.op.inputs[0].rank - 1))
        if Role.STRIDE in use.op.roles:
            traits.update(_of_window(use))
    return {op: frozenset(traits) for op, traits in found.items()}


def _of_tensors(use: Features) -> Iterator[Trait]:
    if (subject := use.subject) is None:
        return
    yield from (Trait(DTYPE, subject.dtype.label), Trait(RANK, use.rank))
    if use.op.outputs and use.op.outputs[0].dtype is not subject.dtype:
        yield Trait(RESULT_DTYPE, use.op.outputs[0].dtype.label)
    largest = max([value.size for value in use.tensors], default=1)
    yield from _of_sizes(use.row_length, max(use.sizes, default=1), largest)
    if 1 in subject.shape:
        yield Trait(UNIT_AXIS)
    if not use.op.hands_on_tensors and max(use.batches, default=1) > 1:
        yield Trait(BATCHES)
    if use.broadcasts:
        yield Trait(BROADCAST)


@lru_cache(1 << 12)
def _of_sizes(row_length: int, longest: int, largest: int) -> list[Trait]:
    vectors = (lanes for lanes in LANES if row_length >= lanes)
    return [
        *(Trait(PARTIAL_VECTOR if row_length % each else WHOLE_VECTORS, each) for each in vectors),
        *(Trait(AXIS_PAST, size) for size in _AXES if longest > size),
        *(Trait(ELEMENTS_PAST, size) for size in _LARGE_TENSORS if largest > size),
    ]


def _of_operands(use: Features) -> Iterator[Trait]:
    yield from (Trait(CONSTANT, each.name) for each in use.constants if each.is_data)
    parameters = (each for each in use.run_time_operands if each.constant or each.role)
    yield from (Trait(RUN_TIME, each.name) for each in parameters)
    yield from (Trait(NONZERO, each.name) for each in use.nonzero_scalars)
    yield from (Trait(SPECIAL_INPUT, kind) for kind in use.special_values)
    if use.has_splat:
        yield Trait(SPLAT)


def _of_neighbours(use: Features) -> Iterator[Trait]:
    yield from (Trait(AFTER, each.op) for each in use.writers if each and not each.is_constant)
    names = [name for operand, _, name in use.operands if operand.is_data]
    if len(set(names)) < len(names) or any(len(use.readers_of(name)) > 1 for name in names):
        yield Trait(SHARED_INPUT)


def _of_window(use: Features) -> Iterator[Trait]:
    for name, steps in (STRIDE, use.stride), (DILATION, use.dilation):
        if max(steps, default=1) > 1:
            yield Trait(name)
    for name, numbers in (STRIDE, use.stride), (DILATION, use.dilation), (PADDING, use.padding):
        if len(set(numbers)) > 1:
            yield Trait(UNEVEN, name)
    yield Trait(PADDING, any(use.padding))
    if use.padding[::2] != use.padding[1::2]:
        yield Trait(LOPSIDED)
    height, width = use.kernel[-2:]
    yield Trait(KERNEL, height if height == width else OBLONG)


@cache
def shared(traits: frozenset[Trait]) -> frozenset[Trait]:
    """The one set in memory that is equal to this. A run has many cases, and few such sets."""
    return traits


def traits_to_json(traits: Traits) -> dict[str, dict[str, list[TraitValue]]]:
    return {op: _by_name(each) for op, each in traits.items()}


@cache
def _by_name(traits: frozenset[Trait]) -> dict[str, list[TraitValue]]:
    values = defaultdict(list)
    for name, value in sorted(traits, key=str):
        values[name].append(value)
    return dict(values)


def traits_from_json(data: Mapping[str, Mapping[str, Sequence[Any]]]) -> Traits:
    """Raises TypeError for a value that no trait has."""
    return {
        op: shared(frozenset(_trait(name, each) for name in values for each in values[name]))
        for op, values in data.items()
    }


@lru_cache(1 << 12, typed=True)
def _trait(name: str, value: Any) -> Trait:
    if not isinstance(value, int if name in (RANK, AXIS_PAST, ELEMENTS_PAST) else int | str):
        raise TypeError(f"{name} cannot be {value!r}")
    return Trait(name, value)
