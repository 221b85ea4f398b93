"""Scatter and gather operators."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, Shape
from tosa_conformance.ops.base.arguments import (
    BS32,
    NARROW_FLOATS,
    Value,
    deduced,
    draft_rows,
    error_if,
    require,
    result,
    rows,
    scalar,
    tensor,
)
from tosa_conformance.ops.base.block_scaled import TakesBlocks
from tosa_conformance.ops.base.operator import Operator
from tosa_conformance.ops.base.roles import Role


class Indexed(Operator):
    types = rows(
        "in_out_t index_t",
        "i8 i32: PRO-INT",
        "i16 i32: PRO-INT",
        "i32 i32: PRO-INT",
        "f8e4m3 i32: EXT-FP8E4M3",
        "f8e5m2 i32: EXT-FP8E5M2",
        "f16 i32: PRO-FP",
        "bf16 i32: EXT-BF16",
        "f32 i32: PRO-FP",
    ) + draft_rows(
        "in_out_t index_t",
        "bool i32: PRO-INT | PRO-FP",
        *(f"{label} i32: PRO-FP" for label in ("i8", "i16", "i32")),
        *(f"{label} i64: EXT-INT64" for label in ("bool", "i8", "i16", "i32", "i64")),
        *deduced((*NARROW_FLOATS, "f32"), ["i64"]),
    )
    moves_data = True
    indices: Value

    @require
    def index_range(self) -> Any:
        """Every index names one of the K rows."""
        return (self.indices.values >= 0) & (self.indices.values < self.inputs[0].shape[1])

    @property
    def batches(self) -> Array:
        return np.arange(self.indices.shape[0])[:, None]


class Gather(Indexed, name="GATHER", opcode=62):
    values: Value = tensor("in_out_t", "N,K,C")
    indices: Value = tensor("index_t", "N,W", Role.INDICES)
    output: Value = result("in_out_t", "N,W,C")

    def output_shape(self) -> Shape:
        return (*self.indices.shape, self.values.shape[2])

    def compute(self) -> Any:
        return self.values.data[self.batches, self.indices.data]


class RowGather(TakesBlocks, Indexed, name="ROW_GATHER", opcode=99):
    values: Value = tensor("in_out_t", "N,K,C")
    indices: Value = tensor("index_t", "N,W", Role.INDICES)
    row_count: Value = scalar("i32", Role.ROW_COUNT, liftable=False)
    output: Value = result("in_out_t", "N,OW,C")
    types = draft_rows(
        "in_out_t index_t",
        *deduced(("bool", "i8", "i16", "i32", "i64"), ("i32", "i64"), profile="PRO-INT"),
        *deduced(("bool", "i8", "i16", "i32", "i64", *NARROW_FLOATS, "f32"), ("i32", "i64")),
        *deduced(BS32, ("i32", "i64")),
    )

    @error_if
    def row_count_range(self) -> Any:
        """The row count is less than 1."""
        return self.row_count.scalar < 1

    @error_if
    def output_rows(self) -> bool:
        """The output does not have W * row_count rows."""
        return self.output.shape != self.output_shape()

    @require
    def last_row(self) -> Any:
        """Every run of rows ends within the K rows."""
        return self.indices.values <= self.values.shape[1] - self.row_count.scalar

    def output_shape(self) -> Shape:
        batches, count = self.indices.shape
        return batches, count * self.row_count.scalar, self.values.shape[2]

    def compute(self) -> Any:
        runs = self.indices.data[:, :, None] + np.arange(self.row_count.scalar)
        return self.values.data[self.batches, runs.reshape(len(runs), -1)]


class Scatter(Indexed, name="SCATTER", opcode=63):
    values_in: Value = tensor("in_out_t", "N,K,C")
    indices: Value = tensor("index_t", "N,W", Role.INDICES)
    input: Value = tensor("in_out_t", "N,W,C")
    values_out: Value = result("in_out_t", "N,K,C")

    @require
    def unique_indices(self) -> Any:
        """No row is written twice."""
        return np.diff(np.sort(self.indices.values)) != 0

    def compute(self) -> Array:
        updated = self.values_in.data.copy()
        updated[self.batches, self.indices.data] = self.input.data
        return updated
