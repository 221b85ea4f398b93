"""Forms of a case that differ from it in one trait, and in little else."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from tosa_conformance.core.blocks import BLOCK_SIZE
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Node, Tensor
from tosa_conformance.generators.relatives import cuts
from tosa_conformance.generators.relatives.candidate import Candidate, Pass, settled
from tosa_conformance.generators.relatives.smaller import lower_rank, resized
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Kind, TypeRow
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import Windowed
from tosa_conformance.testcase import traits
from tosa_conformance.testcase.features import LANES, Features, features_in, special_values
from tosa_conformance.testcase.model import Model

# What a list gets for a new axis, if not a 1.
_LEADING: dict[Role | None, list[int]] = {Role.START: [0], Role.AXIS_PADDING: [0, 0]}


def changed_in(trait: str, candidate: Candidate) -> Iterator[Candidate]:
    """Some of them are invalid, and some still have the trait."""
    if trait in _KEEPING_SHAPES:
        return chain(*(each(candidate) for each in _KEEPING_SHAPES[trait]))
    return chain(*(settled(each, candidate) for each in _EDITS.get(trait, _OF_ATTRIBUTES)))


def _uses(candidate: Candidate) -> list[Features]:
    return [use for use in features_in(candidate.graph) if not use.node.is_constant]


def _other_sizes(candidate: Candidate) -> Iterator[Candidate]:
    def sizes(old: int) -> list[int]:
        halves = (old >> count for count in range(1, old.bit_length()))
        return [old - 1, old + -old % LANES[-1], *(old + n for n in (1, 2, *LANES)), *halves]

    return map(_with_whole_windows, resized(candidate, sizes))


def _other_lists(candidate: Candidate) -> Iterator[Candidate]:
    for which, (_, _, numbers) in enumerate(candidate.lists()):
        for number in dict.fromkeys([0, 1, *numbers]):
            edited = candidate.copy()
            edited.set_list(which, [number] * len(numbers))
            yield _with_whole_windows(edited)


def _with_whole_windows(candidate: Candidate) -> Candidate:
    """Drop the rows and columns of an input that the last position of a window leaves over."""
    for use in _uses(candidate):
        if not isinstance(use.op, Windowed):
            continue
        name = use.node.inputs[0]
        if (data := candidate.tensors().get(name)) is not None:
            left = (travel % max(1, stride) for travel, stride in use.op.travel_and_stride())
            kept = (slice(size - n) for size, n in zip(data.shape[1:], left, strict=False))
            candidate.set_root(name, data[(slice(None), *kept)])
    return candidate


def _higher_rank(candidate: Candidate) -> Iterator[Candidate]:
    """With a first axis of size 1."""
    higher, roots = candidate.copy(), candidate.roots()
    for name, data in candidate.data_tensors().items():
        higher.set_root(name, data[np.newaxis])
    for use in _uses(higher):
        for operand, _, name in use.operands:
            if operand.is_shape and name in roots:
                higher.set_root(name, np.append(_LEADING.get(operand.role, [1]), roots[name]))
        for attribute in use.op.attributes:
            value = use.node.attributes.get(attribute.name, 0)
            if attribute.role is Role.AXIS:
                use.node.attributes[attribute.name] = value + 1
            elif attribute.role is Role.PERMUTATION:
                use.node.attributes[attribute.name] = (0, *(axis + 1 for axis in value))
    yield higher


def _without_broadcasting(candidate: Candidate) -> Iterator[Candidate]:
    edited, roots = candidate.copy(), candidate.tensors()
    for use in (each for each in _uses(candidate) if each.broadcasts):
        for operand, _, name in use.operands:
            if operand.is_data and name in roots:
                edited.set_root(name, np.broadcast_to(roots[name], use.op.outputs[0].shape))
    yield edited


def _other_types(candidate: Candidate) -> Iterator[Candidate]:
    """Each row of the first operator. The later ones take their first row that fits."""
    uses = _uses(candidate)
    for first_row in uses[0].op.types if uses else ():
        edited, dtypes = candidate.copy(), dict[str, DType]()
        for use, node in zip(
            uses, (n for n in edited.main.nodes if not n.is_constant), strict=True
        ):
            rows = [first_row] if use is uses[0] else use.op.types
            fitting = (row for row in rows if _agree(dtypes, _types_in(use, row)))
            if row := next(fitting, None):
                dtypes |= _types_in(use, row)
                _convert_attributes(node, row)
                edited.graph.version = max(edited.graph.version, row.since)
        shapes = (
            edited.main.tensors[name].shape for name in dtypes if dtypes[name].is_block_scaled
        )
        if all(shape and shape[-1] % BLOCK_SIZE == 0 for shape in shapes):
            yield _retyped(edited, dtypes)


def _types_in(use: Features, row: TypeRow) -> dict[str, DType]:
    pairs = zip(use.op.operands(), use.node.inputs + use.node.outputs, strict=True)
    return {
        name: use.op.dtype_in(row, operand) if operand.dtype else value.dtype
        for (operand, value), name in pairs
    }


def _agree(some: dict[str, DType], others: dict[str, DType]) -> bool:
    return all(some[name] is others[name] for name in some.keys() & others.keys())


def _convert_attributes(node: Node, row: TypeRow) -> None:
    for attribute in OPERATORS[node.op].attributes:
        if attribute.type_variable:
            node.attributes[attribute.name] = row.types[attribute.type_variable]
        elif attribute.kind is Kind.ELEMENT:
            value = np.asarray(node.attributes[attribute.name], np.float64)
            node.attributes[attribute.name] = row.first.widen(_converted(value, row.first)).item()


def _retyped(candidate: Candidate, dtypes: dict[str, DType]) -> Candidate:
    roots, declared = candidate.tensors(), candidate.main.tensors
    parameters = roots.keys() - candidate.data_tensors().keys()
    for name, dtype in dtypes.items():
        old, declared[name] = declared[name].dtype, Tensor(dtype, declared[name].shape)
        if name in roots and dtype is not old:
            # Only int8 may have a zero point other than 0.
            values = np.zeros(roots[name].shape) if name in parameters else old.widen(roots[name])
            candidate.set_root(name, _converted(values, dtype))
    return candidate


def _converted(values: Array, dtype: DType) -> Array:
    if dtype.is_float or dtype is DType.BOOL:
        return dtype.narrow(values)
    if values.dtype.kind == "f":
        values = np.rint(np.clip(np.nan_to_num(values), -(2.0**62), 2.0**62))
    return dtype.narrow(np.clip(values.astype(np.int64), dtype.minimum, dtype.maximum))


def _other_forms(candidate: Candidate) -> Iterator[Candidate]:
    """An input becomes a constant, or a constant an input."""
    for name, data in () if candidate.later else candidate.tensors().items():
        edited = candidate.copy()
        main = edited.main
        if name in candidate.inputs:
            main.inputs.remove(name)
            main.nodes.insert(0, Node("CONST", [], [name], {"values": edited.inputs.pop(name)}))
        else:
            main.nodes = [node for node in main.nodes if name not in node.outputs]
            main.inputs.append(name)
            edited.inputs[name] = data
        yield edited


def _with_values(candidate: Candidate, values: dict[str, Any]) -> Candidate:
    edited = candidate.copy()
    for name, each in values.items():
        edited.set_root(name, edited.main.tensors[name].dtype.narrow(each))
    return edited


def _zeros(candidate: Candidate) -> Iterator[Candidate]:
    for name, data in candidate.tensors().items():
        yield _with_values(candidate, {name: np.zeros(data.shape)})


def _ordinary_values(candidate: Candidate) -> Iterator[Candidate]:
    """Each kind of special value gives way to 1."""
    by_kind: dict[str, dict[str, Array]] = {}
    for name, data in candidate.data_tensors().items():
        dtype = candidate.main.tensors[name].dtype
        for kind, where in special_values(dtype, data):
            by_kind.setdefault(kind, {})[name] = np.where(where, 1, dtype.widen(data))
    return (_with_values(candidate, values) for values in by_kind.values())


def _unequal_constants(candidate: Candidate) -> Iterator[Candidate]:
    values = {}
    for name, data in candidate.data_tensors().items():
        if name not in candidate.inputs:
            values[name] = np.array(candidate.main.tensors[name].dtype.widen(data))
            values[name].flat[-1] = values[name].flat[-1] != 1
    yield _with_values(candidate, values)


def _other_attributes(candidate: Candidate) -> Iterator[Candidate]:
    for at, node in enumerate(candidate.main.nodes):
        for attribute in OPERATORS[node.op].attributes:
            values: Sequence[Any] = attribute.enumeration.values if attribute.enumeration else ()
            if attribute.kind is Kind.BOOL:
                values = False, True
            elif attribute.role is Role.AXIS:
                values = range(len(candidate.main.tensors[node.inputs[0]].shape))
            for value in values:
                edited = candidate.copy()
                edited.main.nodes[at].attributes[attribute.name] = value
                if attribute.role is Role.PER_CHANNEL:
                    _resize_scales(edited, node, is_per_channel=value)
                yield edited


def _resize_scales(candidate: Candidate, node: Node, *, is_per_channel: bool) -> None:
    channels = candidate.main.tensors[node.inputs[0]].shape[-1:] if is_per_channel else ()
    for operand, name in zip(OPERATORS[node.op].input_operands, node.inputs, strict=True):
        if operand.role in (Role.MULTIPLIER, Role.SHIFT) and name in candidate.tensors():
            candidate.set_root(name, np.resize(candidate.tensors()[name], channels or 1))


def _static(candidate: Candidate) -> Iterator[Candidate]:
    yield Candidate(Model(candidate.graph).sized_for(candidate.invocations[0]), candidate.inputs)


_OF_SIZES = (
    *(traits.WHOLE_VECTORS, traits.PARTIAL_VECTOR, traits.AXIS_PAST, traits.ELEMENTS_PAST),
    traits.BATCHES,
)
_OF_WINDOWS = traits.STRIDE, traits.DILATION, traits.PADDING, traits.UNEVEN, traits.LOPSIDED
_OF_ATTRIBUTES: Sequence[Pass] = _other_attributes, _other_types  # acc_type goes with a row
_EDITS: dict[str, Sequence[Pass]] = {
    **dict.fromkeys(_OF_SIZES, (_other_sizes,)),
    **dict.fromkeys(_OF_WINDOWS, (_other_lists,)),
    **dict.fromkeys((traits.DTYPE, traits.RESULT_DTYPE), (_other_types,)),
    traits.KERNEL: (_other_lists, _other_sizes),
    traits.RANK: (_higher_rank, lower_rank),
    traits.UNIT_AXIS: (_other_sizes, _without_broadcasting),
    traits.BROADCAST: (_without_broadcasting,),
    traits.NONZERO: (_zeros,),
    traits.SPECIAL_INPUT: (_ordinary_values,),
    traits.SPLAT: (_unequal_constants,),
}
_KEEPING_SHAPES: dict[str, Sequence[Pass]] = {
    **dict.fromkeys((traits.CONSTANT, traits.RUN_TIME), (_other_forms,)),
    traits.SHARED_INPUT: (cuts.fewer_outputs, cuts.fewer_operators),
    traits.INVOCATIONS: (cuts.fewer_invocations,),
    traits.DYNAMIC_SIZES: (_static,),
}
