"""What can be measured of one use of an operator. Traits, paths and limits all read this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.core.slabs import slabs
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Kind, Operand, Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.oracle.analysis import Analysis

LANES = (4, 8, 16, 32, 64)  # the widths of vectors, in elements
LONG_AXES = (1 << 8, 1 << 13, 1 << 15, 1 << 16)  # past these, a narrow index or a tile runs out

_Test: TypeAlias = Callable[[DType, Array], Any]
_OF_FLOATS: dict[str, _Test] = {
    "nan": lambda dtype, values: np.isnan(values),
    "infinity": lambda dtype, values: np.isinf(values),
    "subnormal": DType.is_subnormal,
    "negative_zero": lambda dtype, values: (values == 0) & np.signbit(values),
}
_OF_INTEGERS: dict[str, _Test] = {"minimum": lambda dtype, values: values == dtype.minimum}


def special_values(dtype: DType, data: Array) -> Iterator[tuple[str, Array]]:
    """Each kind of value that implementations trip over, and where the data has it."""
    if dtype.is_float or dtype.is_integer:
        values = dtype.widen(data)
        for name, test in (_OF_FLOATS if dtype.is_float else _OF_INTEGERS).items():
            yield name, test(dtype, values)


def _special_kinds(dtype: DType, data: Array) -> Iterator[str]:
    for (part,) in slabs(data):
        if dtype.may_flush:  # then two passes show that most data is ordinary
            sizes = np.abs(dtype.widen(part))
            if dtype.normal_min <= np.minimum.reduce(sizes) <= np.maximum.reduce(sizes) < np.inf:
                continue
        yield from (name for name, where in special_values(dtype, part) if np.count_nonzero(where))


def byte_count(value: Value) -> int:
    return value.size * value.dtype.storage.itemsize


def values_in(block: Block) -> dict[str, Value]:
    """The graph need not be valid. Only what a CONST or a CONST_SHAPE writes is known."""
    known = block.constants()
    return {name: Value(tensor, known.get(name)) for name, tensor in block.tensors.items()}


@dataclass(frozen=True)
class Features:
    """Each is measured when it is asked for, since an invalid use may lack some."""

    op: Operator  # which knows the data of its constant operands
    node: Node
    block: Block
    given: Mapping[str, Array] = field(default_factory=dict)  # the data of the block's inputs

    # Operands

    @cached_property
    def operands(self) -> list[tuple[Operand, Value, str]]:
        """Each input, with the name of its tensor."""
        pairs = zip(self.op.operands(), self.node.inputs, strict=False)
        return [(operand, value, name) for (operand, value), name in pairs]

    @cached_property
    def tensors(self) -> list[Value]:
        values = (*self.op.inputs, *self.op.outputs)
        return [value for value in values if value.dtype is not DType.SHAPE]

    @cached_property
    def data(self) -> list[Value]:
        """The inputs that may arrive at run time in every profile."""
        return [value for operand, value, _ in self.operands if operand.is_data]

    @property
    def activations(self) -> list[Value]:
        """The data that flows through, as against parameters such as weights and tables."""
        pairs = [] if self.node.is_constant else self.op.operands()
        return [value for operand, value in pairs if operand.is_data and operand.role is None]

    @cached_property
    def subject(self) -> Value | None:
        """The tensor whose type and shape people mean when they speak of the operator's."""
        is_choice = len(self.data) > 1 and self.data[0].dtype is DType.BOOL
        return next(iter([*self.data[is_choice:], *self.op.outputs, *self.op.inputs]), None)

    @property
    def constants(self) -> list[Operand]:
        return [operand for operand, value, _ in self.operands if value.known is not None]

    @property
    def run_time_operands(self) -> list[Operand]:
        return [operand for operand, value, _ in self.operands if value.known is None]

    # Sizes

    @property
    def rank(self) -> int:
        return max((value.rank for value in (*self.data, *self.op.outputs)), default=0)

    @cached_property
    def sizes(self) -> list[int]:
        """Of every axis of every tensor."""
        return [size for value in self.tensors for size in value.shape]

    @property
    def named_sizes(self) -> list[tuple[str, int]]:
        """As the specification names them, such as IH and OC."""
        pairs = ((operand.sizes or (), value.shape) for operand, value in self.op.operands())
        return [each for names, shape in pairs for each in zip(names, shape, strict=False)]

    @property
    def byte_counts(self) -> list[int]:
        return list(map(byte_count, self.tensors))

    @cached_property
    def row_length(self) -> int:
        return self.subject.shape[-1] if self.subject and self.subject.shape else 1

    @property
    def batches(self) -> list[int]:
        has_batch = any(each.sizes and each.sizes[0] == "N" for each in self.op.data_operands)
        return [value.shape[0] for value in self.activations if has_batch or value.rank >= 4]

    @property
    def channels(self) -> list[int]:
        """A result that has lost its input's last axis has none."""
        values = self.activations
        if self.axis is not None and values[-1].rank == self.axis == values[0].rank - 1:
            values = values[:-1]
        return [each.shape[-1] for each in values if each.shape]

    @property
    def broadcasts(self) -> bool:
        return self.op.broadcasts and len({value.shape for value in self.data}) > 1

    # Arguments

    @cached_property
    def axis(self) -> int | None:
        axis = self.op.argument(Role.AXIS)
        return axis if isinstance(axis, int) else None

    @property
    def kernel(self) -> Sequence[int]:
        return getattr(self.op, "kernel", ())

    @property
    def stride(self) -> Sequence[int]:
        return self._list(Role.STRIDE)

    @property
    def dilation(self) -> Sequence[int]:
        return self._list(Role.DILATION)

    @property
    def padding(self) -> Sequence[int]:
        return self._list(Role.PADDING) or self._list(Role.OUTPUT_PADDING)

    @property
    def dilated_kernel(self) -> list[int]:
        return [(taps - 1) * gap + 1 for taps, gap in zip(self.kernel, self.dilation, strict=True)]

    def _list(self, role: Role) -> Sequence[int]:
        return tuple(self.op.argument(role, ()))

    @property
    def choices(self) -> Iterator[tuple[str, bool | str]]:
        """Each attribute that picks one of a few ways. A flag of the draft counts only if set."""
        first = self.op.inputs[0].dtype if self.op.inputs else None
        for attribute in self.op.attributes:
            value = getattr(self.op, attribute.name, None)
            if attribute.kind is Kind.BOOL and (value or attribute.since == "1.0"):
                yield attribute.name, bool(value)
            elif (
                attribute.kind in (Kind.ENUM, Kind.DTYPE) and first and attribute.applies_to(first)
            ):
                yield attribute.name, str(value)

    # Data, as far as it shows without running the graph

    @cached_property
    def _known(self) -> list[tuple[Operand, DType, Array]]:
        return [
            (operand, value.dtype, data)
            for operand, value, name in self.operands
            if (data := self.given.get(name, value.known)) is not None
        ]

    @property
    def special_values(self) -> set[str]:
        data = ((dtype, data) for operand, dtype, data in self._known if operand.is_data)
        return {name for each in data for name in _special_kinds(*each)}

    @property
    def nonzero_scalars(self) -> list[Operand]:
        """Such as zero points, and the shift of MUL."""
        scalars = ((each, data) for each, _, data in self._known if each.sizes == ("1",))
        return [
            operand for operand, data in scalars if not operand.is_shape and np.count_nonzero(data)
        ]

    @property
    def has_splat(self) -> bool:
        """Whether a constant has several elements, which are all equal."""
        known = (each.known for each in self.data if each.known is not None and each.size > 1)
        return any((data == data.flat[0]).all() for data in known)

    # Neighbours

    @cached_property
    def writers(self) -> list[Node | None]:
        """Of each input."""
        return list(map(self.block.producer, self.node.inputs))

    @cached_property
    def reader(self) -> "Features":
        """The one operator that reads the result. Raises ValueError if there are more, or none."""
        (node,) = self.block.readers(self.node.outputs[0])
        op = Analysis(self.op.context.graph).bind(node, self.block, values_in(self.block))
        return Features(op, node, self.block)

    def readers_of(self, name: str) -> list[str | None]:
        """The operators that read a tensor, with None if the block gives it out."""
        readers: list[str | None] = [node.op for node in self.block.readers(name)]
        return readers + [None] * (name in self.block.outputs)


def features_in(
    graph: Graph, inputs: Sequence[Array] = (), *, constants: bool = True
) -> Iterator[Features]:
    """Of each use in a valid graph with static sizes."""
    context = Analysis(graph)
    for name, block in graph.blocks.items():
        values = values_in(block)
        given = dict(zip(block.inputs, inputs, strict=False)) if name == "main" else {}
        for node in (each for each in block.nodes if constants or not each.is_constant):
            op = context.bind(node, block, values)
            if node.inputs and op.outputs and op.outputs[0].dtype is DType.SHAPE:
                values[node.outputs[0]].known = DType.SHAPE.narrow(op.compute())
            yield Features(op, node, block, given)
