"""All that a target's limits can see of a graph, as one line of JSON for each use of an operator.

Many cases share a line, so an index keeps them in little room, and a target judges each line once.
"""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tosa_conformance.core.dtypes import Array, DType, dtype_named
from tosa_conformance.core.graph import Block, Graph, Node, Tensor
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Attribute, Kind, Value
from tosa_conformance.testcase.features import Features

_LEFT_OUT = (Kind.VALUES, Kind.STRING, Kind.BYTES, Kind.GRAPH)
_CONSTANT = True  # in place of the elements of one that has many
_HIDDEN = np.empty(0)  # in place of a value that a sketch lacks


class NeedsGraph(Exception):
    """A limit asked for something that only the whole case has."""


class _Neighbour(Node):
    """A reader, of which a sketch has only the name."""


class Sketch(NamedTuple):
    uses: Sequence[str]
    # Whether its zero points, CLAMP limits and other scalars are the case's own. A seed moves them.
    has_scalars: bool


class Sketched:
    """A case whose sketch is known before it is built."""

    __slots__ = ()

    def sketch(self) -> Sketch:
        raise NotImplementedError


def uses_in(graph: Graph) -> Iterator[str]:
    """The graph need not be valid. An input that nothing reads is a use without an operator."""
    for block in graph.blocks.values():
        constants = block.constants()
        for node in block.nodes:
            yield _line(graph.version, node.op, *_use(node, block, constants))
        for name in block.inputs:
            if name in block.tensors and not block.readers(name):
                yield _line(graph.version, None, {}, [_tensor(block, name)], [])


def _line(*parts: Any) -> str:
    return json.dumps(parts, separators=(",", ":"), default=lambda each: each.item())


def _use(node: Node, block: Block, constants: dict[str, Array]) -> tuple[Any, ...]:
    record, inputs, outputs = OPERATORS[node.op], [], []
    scalars = {at for at, each in enumerate(record.input_operands) if each.sizes == ("1",)}
    for position, name in enumerate(node.inputs):
        writer, elements = block.producer(name), _CONSTANT if name in constants else None
        if elements and (position in scalars or (writer and writer.op == "CONST_SHAPE")):
            elements = block.tensors[name].dtype.widen(constants[name]).tolist()
        inputs.append(_tensor(block, name, writer and writer.op, elements))
    for name in node.outputs:
        readers = [each.op for each in block.readers(name)]
        outputs.append(_tensor(block, name, readers, name in block.outputs))
    attributes = {
        each.name: _plain(node.attributes[each.name])
        for each in record.attributes
        if each.name in node.attributes and each.kind not in _LEFT_OUT
    }
    return attributes, inputs, outputs


def _tensor(block: Block, name: str, *more: Any) -> list[Any]:
    tensor = block.tensors.get(name)
    return [tensor.dtype.label, tensor.shape, *more] if tensor else []


def _plain(value: Any) -> Any:
    return value.label if isinstance(value, DType) else value


def argument_of(op: Operator, name: str) -> Any:
    """An attribute's value, or an input as a Value."""
    value = getattr(op, name)
    if (value.known if isinstance(value, Value) else value) is _HIDDEN:
        raise NeedsGraph
    return value


def reader_of(use: Features) -> Features:
    if any(isinstance(each, _Neighbour) for each in use.block.readers(use.node.outputs[0])):
        raise NeedsGraph
    return use.reader


def graph_around(use: str, *, has_scalars: bool) -> tuple[Graph, Node | None]:
    """A graph with the use's node in it. The other nodes only stand for its neighbours."""
    version, op, attributes, inputs, outputs = json.loads(use)
    block = Block()
    node = Node(op, [f"in{at}" for at in range(len(inputs))], [], {})
    for name, entry in zip(node.inputs, inputs, strict=True):
        if entry:
            _add_input(block, name, has_scalars, *entry)
    if op is None:
        return Graph({"main": block}, version), None
    known = (each for each in OPERATORS[op].attributes if each.name in attributes)
    node.attributes = {each.name: _typed(each, attributes[each.name]) for each in known}
    if not has_scalars:
        elements = (each.name for each in OPERATORS[op].attributes if each.kind is Kind.ELEMENT)
        node.attributes |= dict.fromkeys(elements, _HIDDEN)
    node.outputs = [f"out{at}" for at in range(len(outputs))]
    for name, entry in zip(node.outputs, outputs, strict=True):
        if entry:
            _add_output(block, name, *entry)
    return Graph({"main": block}, version), node


def _add_input(
    block: Block,
    name: str,
    has_scalars: bool,
    label: str,
    shape: list[int],
    writer: str = "",
    elements: Any = None,
) -> None:
    block.tensors[name] = tensor = _declared(label, *shape)
    if not writer:
        block.inputs.append(name)
    elif elements is None:
        block.nodes.append(Node(writer, [], [name]))
    else:
        is_hidden = elements is _CONSTANT or not (has_scalars or tensor.dtype is DType.SHAPE)
        data = _HIDDEN if is_hidden else tensor.dtype.narrow(elements)
        block.nodes.append(Node(writer, [], [name], {"values": data}))


def _add_output(
    block: Block, name: str, label: str, shape: list[int], readers: list[str], is_output: bool
) -> None:
    block.tensors[name] = _declared(label, *shape)
    block.nodes += [_Neighbour(reader, [name], []) for reader in readers]
    block.outputs += [name] * is_output


@lru_cache(1 << 12)
def _declared(label: str, *shape: int) -> Tensor:
    return Tensor(dtype_named(label), shape)


def _typed(attribute: Attribute, value: Any) -> Any:
    if attribute.kind is Kind.DTYPE:
        return dtype_named(value)
    return tuple(value) if isinstance(value, list) else value
