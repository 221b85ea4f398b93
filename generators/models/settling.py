"""Makes a model's graph static, and finds the first version of TOSA that has all it uses."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count

import numpy as np

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import DYNAMIC, Block, Graph, Node, Tensor
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.oracle.analysis import Analysis, Invalid, Violation


@contextmanager
def refusing_violations(analysis: Analysis) -> Iterator[None]:
    """A model is never a negative case."""
    try:
        yield
    except Violation as violation:
        what = "is invalid" if isinstance(violation, Invalid) else "has no defined result"
        where = ""
        if analysis.place:
            node = analysis.place[0]
            where = f" at {node.op}, which writes {', '.join(map(repr, node.outputs))}"
        raise InputError(f"the model {what}{where}: {violation}") from None


@standard_arithmetic()
def settled(graph: Graph, shapes: Mapping[str, Shape]) -> Graph:
    """Raises InputError if the graph is invalid for inputs of these shapes."""
    if not graph.main.outputs:
        raise InputError("the model has no output")
    inputs = [np.broadcast_to(0, shapes[name]) for name in graph.main.inputs]
    analysis = _Settling(graph)
    with refusing_violations(analysis):
        graph = analysis.specialise(inputs)
    for node, block, position, sizes in analysis.spelled_out.values():
        _replace_operand(block, node, position, sizes)
    with suppress(Violation):
        return Analysis(Graph(graph.blocks, VERSIONS[0])).check().graph
    return graph


class _Settling(Analysis):
    """MLIR lets -1 stand for what remains, in the shape of a RESHAPE and the size of a SLICE."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.spelled_out: dict[int, tuple[Node, Block, int, Array]] = {}

    def bind(self, node: Node, block: Block, values: Mapping[str, Value]) -> Operator:
        op = super().bind(node, block, values)
        inputs = list(op.inputs)
        for position, (operand, value) in enumerate(zip(op.input_operands, inputs, strict=False)):
            gives_sizes = operand.role in (Role.NEW_SHAPE, Role.EXTENT) and value.rank == 1
            if gives_sizes and value.known is not None and DYNAMIC in value.ints:
                sizes = np.where(value.data == DYNAMIC, _remainder(op, value), value.data)
                inputs[position] = Value(value.tensor, sizes)
                self.spelled_out[id(node)] = node, block, position, sizes
        return op.with_inputs(inputs)


def _remainder(op: Operator, sizes: Value) -> Array | int:
    """It stays -1 where the graph does not settle it, so that the operator's rules refuse it."""
    whole, start = op.inputs[0], op.argument(Role.START)
    if start is None:
        others = -math.prod(sizes.ints)
        return whole.size // others if others > 0 and sizes.ints.count(DYNAMIC) == 1 else DYNAMIC
    if start.known is not None and start.shape == sizes.shape == (whole.rank,):
        return np.asarray(whole.shape - start.data)
    return DYNAMIC


def _replace_operand(block: Block, node: Node, position: int, sizes: Array) -> None:
    """With a constant of its own, since other operators may share the old one."""
    old = node.inputs[position]
    name = next(name for n in count(1) if (name := f"{old}_{n}") not in block.tensors)
    block.tensors[name] = Tensor(DType.SHAPE, sizes.shape)
    at = next(index for index, each in enumerate(block.nodes) if each is node)
    block.nodes.insert(at, Node("CONST_SHAPE", [], [name], {"values": sizes}))
    node.inputs[position] = name
    if not block.readers(old):
        block.nodes = [each for each in block.nodes if each.outputs != [old]]
        del block.tensors[old]
