"""Cuts a model into layers, and makes a graph of any set of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.control_flow import ControlFlow
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.ops.variable import Named
from tosa_conformance.oracle.quantised.finding import quantised_groups
from tosa_conformance.oracle.quantised.group import Group

_FOLLOWERS = (Rescale.name, Clamp.name)


@dataclass(frozen=True)
class Layer:
    """An operator, with the RESCALE and CLAMP that alone read it."""

    number: int  # from 1, in the order in which the model runs
    positions: tuple[int, ...]  # in the main block
    nodes: tuple[Node, ...]
    group: Group | None = None  # if it is cut as a quantised format has it

    @property
    def op(self) -> str:
        return self.lead.op

    @property
    def lead(self) -> Node:
        return self.group.core if self.group else self.nodes[0]

    @property
    def ops(self) -> str:
        if not self.group or self.group.is_layer:
            return "+".join(node.op for node in self.nodes)
        after = self.nodes[self.nodes.index(self.group.nodes[-1]) + 1 :]
        return "+".join([f"quantised {self.group.op}", *(node.op for node in after)])

    @property
    def tensor(self) -> str:
        return self.nodes[-1].outputs[0]


class CutModel:
    """The graph is valid, and its sizes are static."""

    def __init__(self, graph: Graph, *, as_quantised: bool = False) -> None:
        """`as_quantised` keeps together what ONNX and TFLite have as one operator."""
        self.graph, self.main = graph, graph.main
        self._writer = {
            name: at for at, node in enumerate(self.main.nodes) for name in node.outputs
        }
        self._readers: dict[str, list[Node]] = defaultdict(list)
        for node in self.main.nodes:
            for name in set(node.inputs):
                self._readers[name].append(node)
        self.support = set(self._constants_and_shapes())
        self.layers = list(self._layers())
        self.count = len(self.layers)
        if as_quantised and (groups := quantised_groups(graph)):
            numbers = {at: layer.number for layer in self.layers for at in layer.positions}
            self.layers = [
                replace(layer, number=numbers[self._position(layer.lead)])
                for layer in self._layers(groups)
            ]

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

    def _layers(self, groups: Sequence[Group] = ()) -> Iterator[Layer]:
        cores = {self._position(group.core): group for group in groups}
        grouped = {self._position(node) for group in groups for node in group.nodes}
        taken, number = self.support | grouped, 0
        for first, node in enumerate(self.main.nodes):
            group = None if first in self.support else cores.get(first)
            if not group and (first in taken or not node.outputs or self._has_state(node)):
                continue
            positions = sorted({*map(self._position, group.nodes)}) if group else [first]
            while (follower := self._follower(positions[-1])) is not None and follower not in taken:
                positions.append(follower)
            taken.update(positions)
            number += 1
            nodes = tuple(self.main.nodes[at] for at in positions)
            yield Layer(number, tuple(positions), nodes, group)

    def _position(self, node: Node) -> int:
        return self._writer[node.outputs[0]]

    def _has_state(self, node: Node) -> bool:
        """Such an operator cannot run apart from the model."""
        inner = self.graph.nodes() if issubclass(OPERATORS[node.op], ControlFlow) else [node]
        return any(issubclass(OPERATORS[each.op], Named) for each in inner)

    def _follower(self, position: int) -> int | None:
        name, *others = self.main.nodes[position].outputs
        readers = self._readers[name]
        if others or name in self.main.outputs or len(readers) != 1:
            return None
        (node,) = readers
        has_constants = all(self._writer.get(each) in self.support for each in node.inputs[1:])
        return self._writer[node.outputs[0]] if node.op in _FOLLOWERS and has_constants else None

    def _with_support(self, positions: Collection[int]) -> set[int]:
        chosen, waiting = set(positions), list(positions)
        while waiting:
            writers = {self._writer.get(name, -1) for name in self.main.nodes[waiting.pop()].inputs}
            waiting += (writers & self.support) - chosen
            chosen |= writers & self.support
        return chosen

    def part(self, positions: Collection[int]) -> Graph:
        """These operators, with the constants and shapes that they need."""
        return self.graph.extract(positions, self._with_support(positions))

    @property
    def folded_layers(self) -> list[Layer]:
        """The operators on constants that no layer takes along, one by one."""
        taken = self._with_support(set(range(len(self.main.nodes))) - self.support)
        alone = [at for at in sorted(self.support - taken) if self._computes_tensor(at)]
        numbered = enumerate(alone, start=self.count + 1)
        return [Layer(number, (at,), (self.main.nodes[at],)) for number, at in numbered]

    def _computes_tensor(self, position: int) -> bool:
        node = self.main.nodes[position]
        return bool(node.inputs) and any(
            self.main.tensors[n].dtype is not DType.SHAPE for n in node.outputs
        )

    def folded_part(self, layer: Layer) -> Graph:
        """What other such operators compute for it is an input."""
        writers = (self._writer[name] for name in layer.nodes[0].inputs)
        plain = [at for at in writers if not self._computes_tensor(at)]
        return self.graph.extract(layer.positions, self._with_support(plain))
