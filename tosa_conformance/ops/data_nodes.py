"""Data nodes, and CUSTOM."""

from tosa_conformance.core.dtypes import Array, Shape
from tosa_conformance.ops.base.arguments import (
    BOOL,
    BS32,
    FLOAT8S,
    FLOATS,
    INT64,
    MX_TYPES,
    Kind,
    Value,
    attribute,
    deduced,
    draft_rows,
    mx_rows,
    require,
    result,
    result_list,
    rows,
    tensor,
    tensor_list,
)
from tosa_conformance.ops.base.block_scaled import TakesBlocksOfAnyRank
from tosa_conformance.ops.base.operator import Operator

_INTEGERS = (
    "i4: EXT-INT4",
    "i8: PRO-INT | PRO-FP",
    "i16: PRO-INT | PRO-FP",
    "i32: PRO-INT | PRO-FP",
    "i48: EXT-INT16",
)


class Constant(Operator):
    values: Array = attribute(Kind.VALUES)

    def output_shape(self) -> Shape:
        return tuple(self.values.shape)

    def compute(self) -> Array:
        return self.values


class Const(TakesBlocksOfAnyRank, Constant, name="CONST", opcode=67):
    output: Value = result("out_t")
    types = rows("out_t", BOOL, *_INTEGERS, *FLOAT8S, *FLOATS) + draft_rows("out_t", INT64)
    types += mx_rows("out_t", *deduced(MX_TYPES))
    unbreakable = {"types": "Some version of TOSA has constants of every type."}


class Identity(TakesBlocksOfAnyRank, name="IDENTITY", opcode=68):
    input1: Value = tensor("in_out_t")
    output: Value = result("in_out_t")
    types = rows("in_out_t", BOOL, *_INTEGERS, *FLOAT8S, *FLOATS) + draft_rows("in_out_t", INT64)
    types += mx_rows("in_out_t", *deduced(BS32))
    moves_data = True

    def compute(self) -> Array:
        return self.input1.data


class Custom(Operator, name="CUSTOM", opcode=69):
    input_list: list[Value] = tensor_list()
    operator_name: str = attribute(Kind.STRING)
    domain_name: str = attribute(Kind.STRING)
    implementation_attrs: bytes = attribute(Kind.BYTES)
    output_list: list[Value] = result_list()
    types = rows("", ": PRO-INT | PRO-FP")
    untestable = "It has no defined result. Graphs with it are read and written, and not judged."

    @require
    def defined_result(self) -> bool:
        """The specification leaves the result of CUSTOM to the implementation."""
        return False
