"""Control flow operators."""

from collections.abc import Sequence

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Block, Tensor
from tosa_conformance.core.requirements import LEVEL_NONE, Level
from tosa_conformance.ops.base.arguments import (
    Kind,
    TypeRow,
    Value,
    attribute,
    error_if,
    result_list,
    rows,
    tensor,
    tensor_list,
)
from tosa_conformance.ops.base.operator import Operator
from tosa_conformance.ops.base.roles import Role


class ControlFlow(Operator):
    types = rows("", ": EXT-CONTROLFLOW")
    checks_depth = True
    hands_on_tensors = True

    @error_if
    def nesting(self) -> bool:
        """Control flow is nested more deeply than any level allows."""
        return self.context.depth >= LEVEL_NONE.max_nesting

    def fits(self, level: Level) -> bool:
        """A path that is too deep for every level is an error only if it runs."""
        return level is LEVEL_NONE or self.context.nesting <= level.max_nesting

    def block(self, name: str) -> Block:
        return self.context.graph.blocks[name]


def _types(values: Sequence[Value]) -> list[Tensor]:
    return [value.tensor for value in values]


class CondIf(ControlFlow, name="COND_IF", opcode=70):
    condition: Value = tensor("bool", role=Role.CONDITION)
    input_list: list[Value] = tensor_list()
    then_graph: str = attribute(Kind.GRAPH)
    else_graph: str = attribute(Kind.GRAPH)
    output_list: list[Value] = result_list()

    @error_if
    def then_inputs(self) -> bool:
        """The then graph's inputs differ from the operator's."""
        return _types(self.input_list) != self.block(self.then_graph).input_types

    @error_if
    def else_inputs(self) -> bool:
        """The else graph's inputs differ from the operator's."""
        return _types(self.input_list) != self.block(self.else_graph).input_types

    @error_if
    def then_outputs(self) -> bool:
        """The then graph's outputs differ from the operator's."""
        return _types(self.output_list) != self.block(self.then_graph).output_types

    @error_if
    def else_outputs(self) -> bool:
        """The else graph's outputs differ from the operator's."""
        return _types(self.output_list) != self.block(self.else_graph).output_types

    @error_if
    def condition_size(self) -> bool:
        """The condition has more than one element."""
        return self.condition.size != 1

    def output_types(self, row: TypeRow) -> list[Tensor]:
        return self.block(self.then_graph).output_types

    def compute(self) -> tuple[Value, ...]:
        branch = self.then_graph if self.condition.scalar else self.else_graph
        return tuple(self.context.call(branch, self.input_list))


class WhileLoop(ControlFlow, name="WHILE_LOOP", opcode=71):
    input_list: list[Value] = tensor_list()
    cond_graph: str = attribute(Kind.GRAPH)
    body_graph: str = attribute(Kind.GRAPH)
    output_list: list[Value] = result_list()

    @error_if
    def carried_values(self) -> bool:
        """The operator's outputs differ from its inputs."""
        return _types(self.input_list) != _types(self.output_list)

    @error_if
    def cond_inputs(self) -> bool:
        """The condition graph's inputs differ from the operator's."""
        return _types(self.input_list) != self.block(self.cond_graph).input_types

    @error_if
    def body_inputs(self) -> bool:
        """The body's inputs differ from the operator's."""
        return _types(self.input_list) != self.block(self.body_graph).input_types

    @error_if
    def body_outputs(self) -> bool:
        """The body's outputs differ from the operator's inputs."""
        return _types(self.input_list) != self.block(self.body_graph).output_types

    @error_if
    def condition_size(self) -> bool:
        """The condition graph does not give exactly one element."""
        return [Value(each).size for each in self.block(self.cond_graph).output_types] != [1]

    @error_if
    def condition_type(self) -> bool:
        """The condition graph does not give a bool."""
        return self.block(self.cond_graph).output_types[0].dtype is not DType.BOOL

    def output_types(self, row: TypeRow) -> list[Tensor]:
        return _types(self.input_list)

    def holds(self, carried: Sequence[Value]) -> bool:
        return bool(self.context.call(self.cond_graph, carried)[0].scalar)

    def compute(self) -> tuple[Value, ...]:
        carried = self.input_list
        while self.holds(carried):
            carried = self.context.call(self.body_graph, carried)
        return tuple(carried)
