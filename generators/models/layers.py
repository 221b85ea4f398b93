"""Cuts a model into layers, and makes a graph of any set of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.generators.models.settling import refusing_violations
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.control_flow import ControlFlow
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.ops.variable import Named
from tosa_conformance.oracle.interpreter import Interpreter

_FOLLOWERS = (Rescale.name, Clamp.name)


@dataclass(frozen=True)
class Layer:
    """An operator, with the RESCALE and CLAMP that alone read it."""

    number: int  # from 1, in the order in which the model runs
    positions: tuple[int, ...]  # in the main block
    nodes: tuple[Node, ...]

    @property
    def op(self) -> str:
        return self.nodes[0].op

    @property
    def ops(self) -> str:
        return "+".join(node.op for node in self.nodes)

    @property
    def tensor(self) -> str:
        return self.nodes[-1].outputs[0]


class CutModel:
    """The graph is valid, and its sizes are static."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.main = graph, graph.main
        self._writer = {
            name: at for at, node in enumerate(self.main.nodes) for name in node.outputs
        }
        self._readers: dict[str, set[int]] = defaultdict(set)
        for position, node in enumerate(self.main.nodes):
            for name in node.inputs:
                self._readers[name].add(position)
        self._supporting = set(self._constants_and_shapes())
        self.layers = list(self._layers())

    def _constants_and_shapes(self) -> Iterator[int]:
        """A layer takes these operators along, so that a backend folds them as it does here."""
        constants: set[str] = set()
        for position, node in enumerate(self.main.nodes):
            if issubclass(OPERATORS[node.op], Named | ControlFlow):
                continue
            if constants.issuperset(node.inputs):
                constants.update(node.outputs)
                yield position
            elif all(self.main.tensors[name].dtype is DType.SHAPE for name in node.outputs):
                yield position

    def _layers(self) -> Iterator[Layer]:
        taken, number = set(self._supporting), 0
        for first, node in enumerate(self.main.nodes):
            if first in taken or not node.outputs or self._has_state(node):
                continue
            positions = [first]
            while (follower := self._follower(positions[-1])) is not None:
                positions.append(follower)
            taken.update(positions)
            number += 1
            yield Layer(number, tuple(positions), tuple(self.main.nodes[at] for at in positions))

    def _has_state(self, node: Node) -> bool:
        """Such an operator cannot run apart from the model."""
        inner = self.graph.nodes() if issubclass(OPERATORS[node.op], ControlFlow) else [node]
        return any(issubclass(OPERATORS[each.op], Named) for each in inner)

    def _follower(self, position: int) -> int | None:
        name, *others = self.main.nodes[position].outputs
        if others or name in self.main.outputs or len(self._readers[name]) != 1:
            return None
        (reader,) = self._readers[name]
        node = self.main.nodes[reader]
        has_constants = all(self._writer.get(each) in self._supporting for each in node.inputs[1:])
        return reader if node.op in _FOLLOWERS and has_constants else None

    def _with_support(self, positions: Collection[int]) -> set[int]:
        chosen, waiting = set(positions), list(positions)
        while waiting:
            writers = {self._writer.get(name, -1) for name in self.main.nodes[waiting.pop()].inputs}
            waiting += (writers & self._supporting) - chosen
            chosen |= writers & self._supporting
        return chosen

    def constants_of(self, positions: Collection[int]) -> list[int]:
        """The operators that make the constant tensors of these, in order."""
        support = sorted(self._with_support(positions) - set(positions))
        return [at for at in support if self.gives_tensors(self.main.nodes[at])]

    def gives_tensors(self, node: Node) -> bool:
        return any(self.main.tensors[name].dtype is not DType.SHAPE for name in node.outputs)

    def part(self, positions: Collection[int]) -> Graph:
        """These operators, and the constants that they need. What the rest reads is an output."""
        chosen = self._with_support(positions)
        nodes = [self.main.nodes[at] for at in sorted(chosen)]
        read = dict.fromkeys(name for node in nodes for name in node.inputs)
        written = [name for node in nodes for name in node.outputs]
        outputs = [
            name
            for at in sorted(positions)
            for name in self.main.nodes[at].outputs
            if name not in read or name in self.main.outputs or self._readers[name] - chosen
        ]
        inputs = [name for name in read if self._writer.get(name) not in chosen]
        tensors = {name: self.main.tensors[name] for name in inputs + written}
        calls = any(issubclass(OPERATORS[node.op], ControlFlow) for node in nodes)
        blocks = (self.graph.blocks if calls else {}) | {
            "main": Block(inputs, outputs, tensors, nodes)
        }
        return Graph(blocks, self.graph.version).copy()

    def exposing(self, names: Iterable[str]) -> Graph:
        """The whole model, with these results as further outputs."""
        graph = self.graph.copy()
        results = [name for name in names if name in self._writer]
        graph.main.outputs = list(dict.fromkeys([*self.main.outputs, *results]))
        return graph

    def activations(self, inputs: Sequence[Array], names: Iterable[str]) -> dict[str, Array]:
        """The oracle's values for these tensors, and for the model's inputs and outputs."""
        interpreter = Interpreter(self.exposing(names))
        with refusing_violations(interpreter):
            results = interpreter.run(inputs)
        main = interpreter.graph.main
        return dict(zip(main.inputs + main.outputs, [*inputs, *results], strict=True))
