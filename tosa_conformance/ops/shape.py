"""Shape operators. Their results are known at compile time."""

import numpy as np

from tosa_conformance.dtypes import Array, Shape
from tosa_conformance.ops.arguments import Kind, Value, attribute, error_if, result, rows, tensor
from tosa_conformance.ops.data_nodes import Constant
from tosa_conformance.ops.operator import Operator


class ConstShape(Constant, name="CONST_SHAPE", opcode=75):
    output: Value = result("shape", None)
    types = rows("", ": PRO-INT | PRO-FP")


class Dim(Operator, name="DIM", opcode=79):
    # The draft marks input1 as a compile-time constant. Only its shape is read, and that is
    # always known, so a run-time input is taken as legal too; see docs/readings.md.
    input1: Value = tensor("in_t", min_rank=1)
    axis: int = attribute(Kind.INT)
    output: Value = result("shape", "1")
    types = rows(
        "in_t",
        "bool: PRO-INT + EXT-SHAPE | PRO-FP + EXT-SHAPE",
        "i8: PRO-INT + EXT-SHAPE",
        "i16: PRO-INT + EXT-SHAPE",
        "i32: PRO-INT + EXT-SHAPE",
        "i64: EXT-INT64 + EXT-SHAPE",
        "f8e4m3: EXT-FP8E4M3 + EXT-SHAPE",
        "f8e5m2: EXT-FP8E5M2 + EXT-SHAPE",
        "f16: PRO-FP + EXT-SHAPE",
        "bf16: EXT-BF16 + EXT-SHAPE",
        "f32: PRO-FP + EXT-SHAPE",
        since="1.1",
    )

    @error_if
    def axis_range(self) -> bool:
        """The axis is not one of the input's."""
        return not 0 <= self.axis < self.input1.rank

    def output_shape(self) -> Shape:
        return (1,)

    def compute(self) -> Array:
        return np.array([self.input1.shape[self.axis]])
