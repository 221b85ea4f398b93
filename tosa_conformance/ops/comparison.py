"""Comparison operators, and SELECT. Any comparison with NaN is false."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.intervals import Interval
from tosa_conformance.ops.base.arguments import (
    BOOL,
    FLOATS,
    INT64,
    INTEGERS,
    Value,
    draft_rows,
    result,
    rows,
    tensor,
)
from tosa_conformance.ops.base.elementwise import Binary, Broadcasting, as_compared, has_both_zeros


class Comparison(Binary):
    input1: Value = tensor("in_t", "shape1")
    input2: Value = tensor("in_t", "shape2")
    output: Value = result("out_t")
    types = rows(
        "in_t out_t",
        "i32 bool: PRO-INT",
        "f16 bool: PRO-FP",
        "bf16 bool: EXT-BF16",
        "f32 bool: PRO-FP",
    ) + draft_rows("in_t out_t", "i64 bool: EXT-INT64")
    compares = True

    def compares_zeros(self) -> bool:
        return has_both_zeros(self.input1, self.input2)

    @property
    def a(self) -> Array:
        return as_compared(self.input1, self.context.orders_zeros)

    @property
    def b(self) -> Array:
        return as_compared(self.input2, self.context.orders_zeros)


class Equal(Comparison, name="EQUAL", opcode=46):
    def compute(self) -> Any:
        return self.a == self.b

    def turning_points(self, inputs: Sequence[Interval]) -> Sequence[Any]:
        return [each.low for each in inputs]


class Greater(Comparison, name="GREATER", opcode=47):
    def compute(self) -> Any:
        return self.a > self.b


class GreaterEqual(Comparison, name="GREATER_EQUAL", opcode=48):
    def compute(self) -> Any:
        return self.a >= self.b


class Select(Broadcasting, name="SELECT", opcode=45):
    input1: Value = tensor("bool", "shape1")
    input2: Value = tensor("in_out_t", "shape2")
    input3: Value = tensor("in_out_t", "shape3")
    output: Value = result("in_out_t")
    types = rows("in_out_t", BOOL, *INTEGERS, *FLOATS) + draft_rows("in_out_t", INT64)
    moves_data = True

    def compute(self) -> Any:
        return np.where(self.input1.data, self.input2.data, self.input3.data)
