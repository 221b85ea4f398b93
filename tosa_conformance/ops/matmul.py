"""Matrix multiplication."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tosa_conformance.core.dtypes import Array, Shape
from tosa_conformance.ops.base.arguments import (
    BS32,
    NARROW_FLOATS,
    Value,
    deduced,
    draft_rows,
    error_if,
    mx_rows,
    result,
    rows,
    tensor,
    zero_point,
)
from tosa_conformance.ops.base.block_scaled import TakesBlocks
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.base.roles import Role

_FLOAT8S = ("f8e4m3", "f8e5m2")


class MatMul(DotProduct, name="MATMUL", opcode=7):
    # Version 1.0.2 prints the zero-point rule inverted. Its own comment and the draft do not.
    A: Value = tensor("A_t", "N,H,C")
    B: Value = tensor("B_t", "N,C,W", Role.WEIGHT)
    A_zp: Value = zero_point("A_t")
    B_zp: Value = zero_point("B_t")
    output: Value = result("out_t", "N,H,W")
    types = rows(
        "A_t B_t out_t",
        "i8 i8 i32: PRO-INT",
        "i16 i16 i48: EXT-INT16",
        "f8e4m3 f8e4m3 f16: EXT-FP8E4M3",
        "f8e5m2 f8e5m2 f16: EXT-FP8E5M2",
        "f16 f16 f16: PRO-FP",
        "f16 f16 f32: PRO-FP",
        "bf16 bf16 f32: EXT-BF16",
        "f32 f32 f32: PRO-FP",
    ) + draft_rows(
        "A_t B_t out_t",
        *deduced(_FLOAT8S, _FLOAT8S, ["f32"]),
        *deduced(["f8e4m3"], ["f8e5m2"], ["f16"]),
        *deduced(["f8e5m2"], ["f8e4m3"], ["f16"]),
    )
    local_bound = True
    summed_axes: ClassVar[tuple[int, ...]] = (1,)

    @property
    def kernel_size(self) -> int:
        return self.A.shape[2]

    def output_shape(self) -> Shape:
        return (*self.A.shape[:2], self.B.shape[2])

    @property
    def separable_axes(self) -> Sequence[int]:
        return 0, 1

    def inputs_for(self, axis: int, start: int, stop: int) -> list[Value]:
        a, b, *zero_points = super().inputs_for(axis, start, stop)
        return [a, b.cut(0, start, stop) if axis == 0 and b.shape[0] > 1 else b, *zero_points]

    def dot(self, values: Array, weights: Array) -> Array:
        return values @ weights


class MatMulTransposed(TakesBlocks, MatMul, name="MATMUL_T", opcode=100):
    B: Value = tensor("B_t", "D,W,C", Role.WEIGHT)
    broadcast_sizes = {"D": ("N",)}
    summed_axes = (2,)
    types = draft_rows(
        "A_t B_t out_t",
        "i8 i8 i32: PRO-INT",
        "i16 i16 i48: EXT-INT16",
        "f16 f16 f16: PRO-FP",
        *deduced((*_FLOAT8S, "bf16"), NARROW_FLOATS, ["bf16"]),
        *deduced(["f16"], (*_FLOAT8S, "bf16"), ["bf16"]),
        *deduced(("f32", *NARROW_FLOATS), ("f32", *NARROW_FLOATS), ["f32"]),
    ) + mx_rows(
        "A_t B_t out_t",
        *deduced((*BS32, *NARROW_FLOATS), (*BS32, *NARROW_FLOATS), ["bf16"]),
        *deduced((*BS32, *NARROW_FLOATS, "f32"), (*BS32, *NARROW_FLOATS, "f32"), ["f32"]),
    )

    @error_if
    def batch_size(self) -> bool:
        """B has neither one batch nor as many as A."""
        return self.B.shape[0] not in (1, self.A.shape[0])

    def output_shape(self) -> Shape:
        return (*self.A.shape[:2], self.B.shape[1])

    def dot(self, values: Array, weights: Array) -> Array:
        return np.asarray(values @ weights.swapaxes(1, 2))
