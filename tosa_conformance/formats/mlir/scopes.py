"""What the values of an MLIR region stand for, in the block that is being put together."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from tosa_conformance.core.graph import Block, Node, Tensor
from tosa_conformance.formats.read_model import Flaw


@dataclass(eq=False)
class Absent:
    """A value that the graph lacks. That is a flaw only once the graph needs it."""

    flaw: Flaw | None  # None if it has been told already
    name: str = ""
    stand_in: str = ""  # the input that takes its place


Meaning: TypeAlias = str | Absent


class Names:
    """No two tensors of a graph get the same."""

    def __init__(self) -> None:
        self._counts = Counter[str]()

    def new(self, wanted: str) -> str:
        name = wanted
        while self._counts[name]:
            self._counts[wanted] += 1
            name = f"{wanted}~{self._counts[wanted]}"
        self._counts[name] = 1
        return name


@dataclass(eq=False)
class Scope:
    names: Names
    outer: "Scope | None" = None
    block: Block = field(default_factory=Block)
    values: dict[str, Meaning] = field(default_factory=dict)
    constants: dict[str, Node] = field(default_factory=dict)
    # A block of TOSA sees nothing outside it. For each outer tensor that it uses, its own input:
    captured: dict[str, str] = field(default_factory=dict)

    def declare(self, wanted: str, tensor: Tensor) -> str:
        name = self.names.new(wanted)
        self.block.tensors[name] = tensor
        return name

    def add(self, node: Node) -> None:
        self.block.nodes.append(node)
        if node.is_constant:
            self.constants |= dict.fromkeys(node.outputs, node)

    def find(self, value: str) -> Meaning | None:
        if value not in self.values and self.outer and (found := self.outer.find(value)):
            self.values[value] = found if isinstance(found, Absent) else self._brought_in(found)
        return self.values.get(value)

    def _brought_in(self, name: str) -> str:
        """A constant is copied, as an operator may need to know it."""
        assert self.outer
        if name not in self.outer.constants:
            return self.capture(name)
        copy = self.declare(name, self.outer.block.tensors[name])
        self.add(replace(self.outer.constants[name], outputs=[copy]))
        return copy

    def capture(self, name: str) -> str:
        assert self.outer
        if name not in self.captured:
            self.captured[name] = self.declare(name, self.outer.block.tensors[name])
        return self.captured[name]
