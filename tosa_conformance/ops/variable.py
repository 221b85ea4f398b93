"""Variable operators. A variable keeps its value from one invocation of a graph to the next."""

from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.graph import Node, Tensor
from tosa_conformance.ops.base.arguments import (
    Kind,
    TypeRow,
    Value,
    attribute,
    require,
    result,
    rows,
    tensor,
    type_attribute,
)
from tosa_conformance.ops.base.operator import Operator
from tosa_conformance.ops.base.roles import Role

_ROWS = ("i8: PRO-INT + EXT-VARIABLE", "f16: PRO-FP + EXT-VARIABLE", "f32: PRO-FP + EXT-VARIABLE")
_NO_OPERATOR = "Arm's file format has no such operator, only tensors marked as variables."


class Named(Operator):
    # The specification calls this attribute `name`, which every operator class already has.
    variable: str = attribute(Kind.STRING)
    unbreakable = {"operand_count": _NO_OPERATOR}
    hands_on_tensors = True

    @cached_property
    def declarations(self) -> list[Node]:
        return [
            node
            for node in self.context.graph.nodes()
            if node.op == "VARIABLE" and node.attributes["variable"] == self.variable
        ]

    @require
    def declared_once(self) -> bool:
        """The graph declares the variable exactly once."""
        return len(self.declarations) == 1

    @property
    def declared_type(self) -> Tensor:
        attributes = self.declarations[0].attributes
        return Tensor(attributes["type"], attributes["var_shape"])


class Variable(Named, name="VARIABLE", opcode=72):
    var_shape: Shape = attribute(Kind.SHAPE)
    type: DType = type_attribute("in_t")
    initial_value: Array | None = attribute(Kind.VALUES, Role.INITIAL_VALUE)
    types = rows("in_t", *_ROWS)

    @require
    def initial_value_fits(self) -> bool:
        """The initial value has the variable's shape and type."""
        value = self.initial_value
        return value is None or (value.shape, value.dtype) == (self.var_shape, self.type.storage)

    def output_shapes(self) -> list[Shape]:
        return []

    def compute(self) -> tuple[()]:
        if self.initial_value is not None:
            initial = Value(self.declared_type, self.initial_value)
            self.context.variables.setdefault(self.variable, initial)
        return ()


class VariableWrite(Named, name="VARIABLE_WRITE", opcode=73):
    input1: Value = tensor("in_t")
    types = rows("in_t", *_ROWS)

    @require
    def same_type(self) -> bool:
        """The input has the variable's shape and type."""
        return self.input1.tensor == self.declared_type

    def compute(self) -> tuple[()]:
        self.context.variables[self.variable] = self.input1
        return ()


class VariableRead(Named, name="VARIABLE_READ", opcode=74):
    output1: Value = result("out_t")
    types = rows("out_t", *_ROWS)

    @require
    def same_type(self) -> bool:
        """The output has the variable's shape and type."""
        return self.output1.tensor == self.declared_type

    @require
    def written(self) -> bool:
        """The variable has an initial value, or has been written."""
        return self.variable in self.context.variables

    def output_types(self, row: TypeRow) -> list[Tensor]:
        return [self.declared_type]

    def compute(self) -> Value:
        return self.context.variables[self.variable]
