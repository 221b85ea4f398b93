"""What has been settled when an argument is chosen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.data.recipe import Activation
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.ops.base.roles import Role


@dataclass
class Known:
    record: type[Operator]
    row: TypeRow
    shape: Shape  # of the first input
    dtype: DType
    arguments: dict[str, Any]  # the earlier ones, by name
    sizes: dict[str, int]
    builder: GraphBuilder | None = None  # with the earlier operators
    source: Activation = Activation()

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def axes(self) -> list[int]:
        return list(range(self.rank))

    def argument(self, role: Role) -> Any:
        return self.arguments[self.record.roles[role].name]

    def latest(self, role: Role) -> Node:
        """The last earlier operator that has an argument with this role."""
        for node in reversed(self.builder.block.nodes if self.builder else []):
            if role in OPERATORS[node.op].roles:
                return node
        raise InputError(f"no earlier operator has a {role.name.lower()} to refer to")

    def latest_attribute(self, role: Role) -> Any:
        node = self.latest(role)
        return node.attributes[OPERATORS[node.op].roles[role].name]

    def shape_before(self, node: Node) -> Shape:
        assert self.builder
        return self.builder.values[node.inputs[0]].shape


class Recipe(NamedTuple):
    about: str  # for the manual
    value: Callable[[Known], Any]


Recipes: TypeAlias = Mapping[str, Recipe]
