"""A TOSA graph as plain data. It can hold invalid graphs too: the oracle judges them."""

from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.limits import MAX_RANK

DYNAMIC = -1  # a size that is known only when the graph is run
UNRANKED = (DYNAMIC,) * (MAX_RANK + 1)  # the shape of a tensor whose rank is left open too
CONSTANTS = ("CONST", "CONST_SHAPE")


@dataclass(frozen=True)
class Tensor:
    """The declared type of a value. A shape_t of length n has dtype SHAPE and shape (n,)."""

    dtype: DType
    shape: Shape

    def __str__(self) -> str:
        return f"{self.dtype}{'[*]' if self.shape == UNRANKED else list(self.shape)}"

    def admits(self, shape: Shape) -> bool:
        """Whether a tensor of this type can have the given sizes."""
        if self.shape == UNRANKED:
            return True
        pairs = zip(self.shape, shape, strict=False)
        return len(shape) == len(self.shape) and all(
            mine in (DYNAMIC, size) for mine, size in pairs
        )


@dataclass
class Node:
    """One operator. Operands are names of tensors; attributes have the specification's names."""

    op: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any] = field(default_factory=dict)

    @property
    def is_constant(self) -> bool:
        return self.op in CONSTANTS


@dataclass
class Block:
    """A list of operators in execution order: the main graph, or a branch or loop body."""

    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    tensors: dict[str, Tensor] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)

    @property
    def input_types(self) -> list[Tensor]:
        return [self.tensors[name] for name in self.inputs]

    @property
    def output_types(self) -> list[Tensor]:
        return [self.tensors[name] for name in self.outputs]

    def producer(self, name: str) -> Node | None:
        """The operator that writes a tensor, or None for an input of the block."""
        return next((node for node in self.nodes if name in node.outputs), None)

    def readers(self, name: str) -> list[Node]:
        """The operators that read a tensor."""
        return [node for node in self.nodes if name in node.inputs]

    def constants(self) -> dict[str, Array]:
        """The value of each tensor that a CONST or a CONST_SHAPE writes, by its name."""
        nodes = (node for node in self.nodes if node.is_constant)
        return {name: node.attributes["values"] for node in nodes for name in node.outputs}

    def copy(self) -> "Block":
        nodes = [
            Node(node.op, list(node.inputs), list(node.outputs), dict(node.attributes))
            for node in self.nodes
        ]
        return Block(list(self.inputs), list(self.outputs), dict(self.tensors), nodes)


@dataclass
class Graph:
    """Named blocks, of which `main` is the entry. `version` is "1.0" or "1.1"."""

    blocks: dict[str, Block]
    version: str = "1.0"

    @property
    def main(self) -> Block:
        return self.blocks["main"]

    @property
    def is_dynamic(self) -> bool:
        """Whether an input has a size that is left open."""
        return any(DYNAMIC in tensor.shape for tensor in self.main.input_types)

    @property
    def dtypes(self) -> set[DType]:
        """Of the tensors of every block."""
        return {tensor.dtype for block in self.blocks.values() for tensor in block.tensors.values()}

    @property
    def has_mx_types(self) -> bool:
        return any(dtype.is_mx for dtype in self.dtypes)

    def nodes(self) -> Iterator[Node]:
        """The operators of every block."""
        for block in self.blocks.values():
            yield from block.nodes

    def extract(self, positions: Collection[int], support: Collection[int] = ()) -> "Graph":
        """The operators at these positions of `main`, as a graph of their own.

        What they take from the rest is an input, and what the rest takes from them an output.
        The operators at `support` come along, and give no output.
        """
        main, chosen = self.main, {*positions, *support}
        nodes = [main.nodes[at] for at in sorted(chosen)]
        rest = (node for at, node in enumerate(main.nodes) if at not in chosen)
        wanted = {*main.outputs, *(name for node in rest for name in node.inputs)}
        read = dict.fromkeys(name for node in nodes for name in node.inputs)
        written = dict.fromkeys(name for node in nodes for name in node.outputs)
        inputs = [name for name in read if name not in written]
        results = (name for at in sorted(positions) for name in main.nodes[at].outputs)
        outputs = [name for name in results if name in wanted or name not in read]
        tensors = {name: main.tensors[name] for name in (*inputs, *written)}
        named = (value for node in nodes for value in node.attributes.values())
        calls = any(isinstance(value, str) and value in self.blocks for value in named)
        blocks = (self.blocks if calls else {}) | {"main": Block(inputs, outputs, tensors, nodes)}
        return Graph(blocks, self.version).copy()

    def exposing(self, names: Iterable[str]) -> "Graph":
        """A copy with these results as further outputs."""
        graph = self.copy()
        results = (name for name in names if name not in self.main.inputs)
        graph.main.outputs = list(dict.fromkeys([*self.main.outputs, *results]))
        return graph

    def giving(self, outputs: Iterable[str]) -> "Graph":
        """A copy with just these outputs, and only the inputs and operators that they need."""
        graph = self.copy()
        main, nodes = graph.main, []
        main.outputs = list(outputs)
        needed = set(main.outputs)
        for node in reversed(main.nodes):
            if not node.outputs or not needed.isdisjoint(node.outputs):
                nodes.append(node)
                needed.update(node.inputs + node.outputs)
        main.nodes, main.inputs = nodes[::-1], [name for name in main.inputs if name in needed]
        main.tensors = {name: each for name, each in main.tensors.items() if name in needed}
        return graph

    def copy(self) -> "Graph":
        """A copy that can be edited freely. Constant arrays are shared."""
        return Graph({name: block.copy() for name, block in self.blocks.items()}, self.version)

    def deep_copy(self) -> "Graph":
        """A copy that shares no memory with this graph."""
        copy = self.copy()
        for node in copy.nodes():
            node.attributes = deepcopy(node.attributes)
        return copy
