"""Makes a model's graph static and valid, and finds the first version of TOSA that it needs."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice

import numpy as np

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import DYNAMIC, Block, Graph, Node, Tensor
from tosa_conformance.core.requirements import LEVEL_8K, VERSIONS
from tosa_conformance.formats.read_model import Flaw, ReadModel
from tosa_conformance.generators.models.flaws import flaw_of
from tosa_conformance.generators.models.sizes import input_shapes
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Kind, NotKnownYet, Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.data_nodes import Custom
from tosa_conformance.oracle.analysis import Analysis, Violation

_CHECKED_NODES = 100_000  # in all the tries of open sizes together, unless one has more
_OPEN_SIZES = "No open size that was tried avoids this; --input gives your own."


@standard_arithmetic()
def settled(model: ReadModel, given: Mapping[str, Array]) -> ReadModel:
    """Without its invalid operators, which join its flaws."""
    if not (model.graph.main.outputs or model.flaws):
        raise InputError("the model has no output")
    tried, tries = list[_Settling](), 1 + _CHECKED_NODES // (1 + len(model.graph.main.nodes))
    try:
        for shapes in islice(input_shapes(model.graph, given), tries):
            tried.append(_Settling(model.graph, shapes))
            if not tried[-1].flaws:
                break
        best = min(tried, key=lambda each: len(each.flaws))
        graph = _at_first_version(best.valid_part())
    except Violation as violation:
        raise InputError(f"the model is invalid: {violation}") from None
    flaws = best.flaws
    if len(tried) > 1:
        always = set.intersection(*({each[:2] for each in other.flaws} for other in tried))
        flaws = [f if f[:2] in always else f._replace(why=f"{f.why} {_OPEN_SIZES}") for f in flaws]
    stand_ins = model.stand_ins | (set(graph.main.inputs) - set(model.graph.main.inputs))
    return replace(model, graph=graph, flaws=model.flaws + flaws, stand_ins=stand_ins)


def _at_first_version(graph: Graph) -> Graph:
    with suppress(Violation):
        return Analysis(Graph(graph.blocks, VERSIONS[0])).check().graph
    return Analysis(graph).check().graph


class _Settling(Analysis):
    """Goes on past an invalid operator, as far as the types of its results are known.

    MLIR lets -1 stand for what remains, in the shape of a RESHAPE and the size of a SLICE.
    """

    def __init__(self, graph: Graph, shapes: Mapping[str, Shape]) -> None:
        super().__init__(graph)
        self.flaws: list[Flaw] = []
        self._left_out: set[int] = set()  # the ids of nodes
        self._unknown: set[str] = set()  # their results for which no input could stand in
        self._flawed_blocks: dict[int, bool] = {}  # by the id, once it has been checked
        self._spelled_out: dict[int, tuple[int, Array]] = {}  # an operand's position and sizes
        self.specialise([np.broadcast_to(0, shapes[name]) for name in graph.main.inputs])

    def _check_block(self, block: Block) -> None:
        if id(block) not in self._flawed_blocks:
            self._flawed_blocks[id(block)], before = False, len(self._left_out)
            super()._check_block(block)
            self._flawed_blocks[id(block)] = len(self._left_out) > before

    def _check_node(self, node: Node, block: Block, values: dict[str, Value]) -> None:
        try:
            if node.op == Custom.name:
                name = node.attributes["operator_name"]
                why = f"The specification defines no result for the CUSTOM operator {name!r}."
                self.flaws.append(Flaw(node.op, next(iter(node.outputs), ""), why))
            elif self._unknown.isdisjoint(node.inputs) and self._calls_sound_blocks(node, values):
                super()._check_node(node, block, values)
                return
        except Violation as violation:
            if any(name not in block.tensors for name in node.outputs):
                raise
            op = None
            with suppress(KeyError, NotKnownYet):
                op = self.bind(node, block, values)
            self.flaws.append(flaw_of(node, op, violation))
        self._left_out.add(id(node))
        for name in node.outputs:
            values[name] = value = Value(block.tensors[name])
            if value.dtype is DType.SHAPE or min(value.shape, default=1) < 1:
                self._unknown.add(name)

    def _calls_sound_blocks(self, node: Node, values: Mapping[str, Value]) -> bool:
        """They are checked now, with the sizes that the node passes to them."""
        record = OPERATORS[node.op]
        names = (
            node.attributes[each.name] for each in record.attributes if each.kind is Kind.GRAPH
        )
        blocks = [self.graph.blocks[name] for name in names]
        for block in blocks if self.depth < LEVEL_8K.max_nesting else ():
            passed = node.inputs[len(record.input_operands) - 1 :]
            for inner, outer in zip(block.inputs, map(values.get, passed), strict=False):
                if outer and inner in block.tensors and block.tensors[inner].admits(outer.shape):
                    block.tensors[inner] = Tensor(block.tensors[inner].dtype, outer.shape)
            self.depth += 1
            self._check_block(block)
            self.depth -= 1
        return not any(self._flawed_blocks.get(id(block)) for block in blocks)

    def bind(self, node: Node, block: Block, values: Mapping[str, Value]) -> Operator:
        op = super().bind(node, block, values)
        for position, (operand, value) in enumerate(
            zip(op.input_operands, op.inputs, strict=False)
        ):
            gives_sizes = operand.role in (Role.NEW_SHAPE, Role.EXTENT) and value.rank == 1
            if gives_sizes and value.known is not None and DYNAMIC in value.ints:
                sizes = np.where(value.data == DYNAMIC, _remainder(op, value), value.data)
                self._spelled_out[id(node)] = position, sizes
                inputs = [
                    *op.inputs[:position],
                    Value(value.tensor, sizes),
                    *op.inputs[position + 1 :],
                ]
                return op.with_inputs(inputs)
        return op

    def valid_part(self) -> Graph:
        """What the rest takes from an operator that is left out becomes an input."""
        graph, main = self.graph, self.graph.main
        for block in graph.blocks.values() if self._spelled_out else ():
            self._spell_out(block)
        main.outputs = list(dict.fromkeys(main.outputs))
        if not self._left_out:
            return graph
        gone = [node for node in main.nodes if id(node) in self._left_out]
        main.nodes = [node for node in main.nodes if id(node) not in self._left_out]
        read = {name for node in main.nodes for name in node.inputs}
        computed = {name for node in main.nodes if not node.is_constant for name in node.outputs}
        main.inputs += (name for node in gone for name in node.outputs if name in read)
        ends = dict.fromkeys([*main.outputs, *(name for node in gone for name in node.inputs)])
        tensors = (name for name in ends if name in computed)
        main.outputs = [name for name in tensors if main.tensors[name].dtype is not DType.SHAPE]
        for name in (name for node in gone for name in node.outputs if name not in read):
            main.tensors.pop(name, None)
        return Graph({name: graph.blocks[name] for name in Analysis(graph).depths}, graph.version)

    def _spell_out(self, block: Block) -> None:
        """Each such operand gets a constant of its own, since other operators may share the old."""
        nodes, replaced, numbers = [], set(), count(1)
        for node in block.nodes:
            if id(node) in self._spelled_out:
                position, sizes = self._spelled_out[id(node)]
                replaced.add(old := node.inputs[position])
                names: Iterator[str] = (f"{old}_{number}" for number in numbers)
                name = node.inputs[position] = next(n for n in names if n not in block.tensors)
                block.tensors[name] = Tensor(DType.SHAPE, sizes.shape)
                nodes.append(Node("CONST_SHAPE", [], [name], {"values": sizes}))
            nodes.append(node)
        replaced -= {name for node in nodes for name in node.inputs}
        block.nodes = [node for node in nodes if replaced.isdisjoint(node.outputs)]
        block.tensors = {name: each for name, each in block.tensors.items() if name not in replaced}


def _remainder(op: Operator, sizes: Value) -> Array | int:
    """It stays -1 where the graph does not settle it, so that the operator's rules refuse it."""
    whole, start = op.inputs[0], op.argument(Role.START)
    if start is None:
        others = -math.prod(sizes.ints)
        is_settled = 0 < others <= whole.size < 1 << 62 and sizes.ints.count(DYNAMIC) == 1
        return whole.size // others if is_settled else DYNAMIC
    if start.known is not None and start.shape == sizes.shape == (whole.rank,):
        return np.asarray(whole.shape - start.data)
    return DYNAMIC
