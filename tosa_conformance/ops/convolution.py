"""Convolutions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.editions import Correction
from tosa_conformance.core.requirements import Level
from tosa_conformance.ops.base.arguments import (
    BS32,
    NARROW_FLOATS,
    Kind,
    TypeRow,
    Value,
    attribute,
    deduced,
    draft_rows,
    error_if,
    ints,
    result,
    rows,
    tensor,
    type_attribute,
    zero_point,
)
from tosa_conformance.ops.base.block_scaled import TakesBlocks
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import within
from tosa_conformance.ops.base.window_sums import WindowSums

_VARIABLES = "in_t weight_t out_t acc_t"


def _with_status(row: TypeRow) -> TypeRow:
    """Arm's later draft has no bf16 beside an fp16 output."""
    unsettled = row.types["out_t"] is DType.F16 and DType.BF16 in row.types.values()
    is_coarse = row.types["acc_t"] is DType.BF16 and not row.is_mx
    corrected = Correction.COARSE_ACCUMULATOR.edition if is_coarse else None
    return replace(row, unsettled=unsettled, corrected=corrected)


def _mixed_rows(*narrow: str) -> list[TypeRow]:
    lines = deduced(narrow, narrow, ["f16"], ["bf16", "f32"])
    lines += deduced((*narrow, "f32"), (*narrow, "f32"), ["f32"], ["f32"])
    return list(map(_with_status, draft_rows(_VARIABLES, *lines)))


_MIXED_ROWS = (
    *_mixed_rows(*NARROW_FLOATS),
    *(row for row in _mixed_rows(*BS32, *NARROW_FLOATS) if row.is_mx),
)


class Convolution(DotProduct):
    input: Value = tensor("in_t", "N,IH,IW,IC")
    weight: Value = tensor("weight_t", "OC,KH,KW,IC", Role.WEIGHT)
    bias: Value = tensor("out_t", "BC", Role.BIAS)
    input_zp: Value = zero_point("in_t")
    weight_zp: Value = zero_point("weight_t")
    output: Value = result("out_t", "N,OH,OW,OC")
    acc_type: DType
    summed_axes: ClassVar[tuple[int, ...]] = (1, 2, 3)
    broadcast_sizes: ClassVar[Mapping[str, tuple[str, ...]]] = {"BC": ("OC",)}
    types = rows(
        _VARIABLES,
        "i8 i8 i32 i32: PRO-INT",
        "i8 i4 i32 i32: EXT-INT4",
        "i16 i8 i48 i48: EXT-INT16",
        "f8e4m3 f8e4m3 f16 f16: EXT-FP8E4M3",
        "f8e5m2 f8e5m2 f16 f16: EXT-FP8E5M2",
        "f16 f16 f16 f16: PRO-FP",
        "f16 f16 f16 f32: PRO-FP",
        "bf16 bf16 bf16 f32: EXT-BF16",
        "f32 f32 f32 f32: PRO-FP",
    )

    @error_if
    def bias_size(self) -> bool:
        """The bias has neither one element nor one for each output channel."""
        return self.bias.size not in (1, self.channels)

    @property
    def accumulator(self) -> DType:
        return self.acc_type

    @property
    def channels(self) -> int:
        return self.weight.shape[0]

    @property
    def kernel_size(self) -> int:
        return self.weight.size // self.channels

    def positions(self) -> Shape:
        raise NotImplementedError

    def output_shape(self) -> Shape:
        return (self.input.shape[0], *self.positions(), self.channels)

    def with_extra_multiplies(self, bound: Array) -> Array:
        return np.where(np.isfinite(self.by_channel(self.weight.values)).all(axis=1), bound, np.inf)

    def by_channel(self, weights: Array) -> Array:
        """The weights with a row for each output channel."""
        return weights.reshape(self.channels, -1)

    def addend(self) -> Array:
        return self.bias.values


class Forward(WindowSums, Convolution):
    """Each output is the sum of products of one window of the input with the weights."""

    pad: tuple[int, ...] = ints(4, Role.PADDING)
    stride: tuple[int, ...] = ints(2, Role.STRIDE)
    dilation: tuple[int, ...] = ints(2, Role.DILATION)
    local_bound: bool = attribute(Kind.BOOL, Role.LOCAL_BOUND)
    acc_type: DType = type_attribute("acc_t")

    @error_if
    def dilation_range(self) -> bool:
        """A dilation is less than 1."""
        return min(self.dilation) < 1

    @property
    def kernel(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.weight.shape[1:-1]


class Conv2d(TakesBlocks, Forward, name="CONV2D", opcode=3):
    types = Convolution.types + _MIXED_ROWS


class Conv3d(TakesBlocks, Forward, name="CONV3D", opcode=4):
    input: Value = tensor("in_t", "N,ID,IH,IW,IC")
    weight: Value = tensor("weight_t", "OC,KD,KH,KW,IC", Role.WEIGHT)
    pad: tuple[int, ...] = ints(6, Role.PADDING)
    stride: tuple[int, ...] = ints(3, Role.STRIDE)
    dilation: tuple[int, ...] = ints(3, Role.DILATION)
    output: Value = result("out_t", "N,OD,OH,OW,OC")
    summed_axes = (1, 2, 3, 4)
    types = Conv2d.types


class DepthwiseConv2d(Forward, name="DEPTHWISE_CONV2D", opcode=5):
    input: Value = tensor("in_t", "N,IH,IW,C")
    weight: Value = tensor("weight_t", "KH,KW,C,M", Role.WEIGHT)
    broadcast_sizes = {"BC": ("C", "M")}
    summed_axes = (0, 1)
    types = Convolution.types + draft_rows(
        _VARIABLES, "f8e4m3 f8e4m3 f32 f32: EXT-FP8E4M3", "f8e5m2 f8e5m2 f32 f32: EXT-FP8E5M2"
    )

    @error_if
    def output_channels(self) -> bool:
        """The output does not have C * M channels."""
        return self.output.shape[3] != self.channels

    @property
    def kernel(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.weight.shape[:2]

    @property
    def channels(self) -> int:
        return math.prod(self.weight.shape[2:])

    def by_tap(self, weights: Array) -> Array:
        return weights.reshape(*weights.shape[:2], -1)

    def by_channel(self, weights: Array) -> Array:
        return weights.reshape(-1, self.channels).T

    def dot(self, values: Array, weights: Array) -> Array:
        copies = weights.shape[3]
        return super().dot(values.repeat(copies, -1) if copies > 1 else values, weights)

    def multiply(self, windows: Array, weights: Array) -> Array:
        return np.asarray(np.einsum("nhwyxc,yxc->nhwc", windows, weights))


class TransposeConv2d(TakesBlocks, Convolution, name="TRANSPOSE_CONV2D", opcode=10):
    out_pad: tuple[int, ...] = ints(4, Role.OUTPUT_PADDING)
    stride: tuple[int, ...] = ints(2, Role.STRIDE)
    local_bound: bool = attribute(Kind.BOOL, Role.LOCAL_BOUND)
    acc_type: DType = type_attribute("acc_t")
    types = Conv2d.types

    @property
    def kernel(self) -> tuple[int, ...]:
        return self.weight.shape[1:3]

    @error_if
    def vertical_padding(self) -> bool:
        """The top or bottom padding removes a whole kernel's height or more."""
        return min(self.out_pad[:2]) <= -self.weight.shape[1]

    @error_if
    def horizontal_padding(self) -> bool:
        """The left or right padding removes a whole kernel's width or more."""
        return min(self.out_pad[2:]) <= -self.weight.shape[2]

    @error_if
    def stride_range(self) -> bool:
        """A stride is less than 1."""
        return min(self.stride) < 1

    @error_if
    def output_size(self) -> bool:
        """A spatial size of the output does not follow from stride, padding and kernel."""
        return self.output.shape[1:3] != self.positions()

    def positions(self) -> Shape:
        return tuple(
            (self.input.shape[1 + axis] - 1) * self.stride[axis]
            + sum(self.out_pad[2 * axis : 2 * axis + 2])
            + self.weight.shape[1 + axis]
            for axis in range(2)
        )

    @property
    def separable_axes(self) -> Sequence[int]:
        return range(3)

    def inputs_for(self, axis: int, start: int, stop: int) -> list[Value]:
        return super().inputs_for(
            axis, *(self._pixels(axis, start, stop) if axis else (start, stop))
        )

    def attributes_for(self, axis: int, start: int, stop: int) -> dict[str, Any]:
        pad = list(self.out_pad)
        if axis:
            pad[2 * axis - 2] += self._pixels(axis, start, stop)[0] * self.stride[axis - 1] - start
        return {"out_pad": tuple(pad)}

    def _pixels(self, axis: int, start: int, stop: int) -> tuple[int, int]:
        """The stretch of the input that adds to a stretch of the output."""
        stride, pad = self.stride[axis - 1], self.out_pad[2 * axis - 2]
        first = (start - pad - self.weight.shape[axis]) // stride + 1
        return within(range(first, (stop - 1 - pad) // stride + 1), self.input.shape[axis])

    def dot(self, values: Array, weights: Array) -> Array:
        """Each input pixel and tap add to one output. Loop over whichever are fewer."""
        total = np.zeros(self.output.shape, values.dtype)
        pixels, taps = values.shape[1:3], weights.shape[1:3]
        if math.prod(taps) <= math.prod(pixels):
            for ky, kx in np.ndindex(*taps):
                products = values.reshape(-1, values.shape[3]) @ weights[:, ky, kx].T
                self._add_at(total, products.reshape(*values.shape[:3], -1), (ky, kx), self.stride)
        else:
            for y, x in np.ndindex(*pixels):
                products = np.moveaxis(np.inner(values[:, y, x], weights), 1, -1)
                self._add_at(total, products, (y * self.stride[0], x * self.stride[1]), (1, 1))
        return total

    def _add_at(self, total: Array, part: Array, corner: Shape, steps: Shape) -> None:
        """Add an image whose pixels lie `steps` apart, less those that the padding cuts off."""
        sources, targets = [slice(None)], [slice(None)]
        for axis, step in enumerate(steps):
            first = corner[axis] + self.out_pad[2 * axis]
            start = max(0, -(first // step))
            end = min(part.shape[1 + axis], -((first - total.shape[1 + axis]) // step))
            if end <= start:
                return
            sources.append(slice(start, end))
            targets.append(slice(first + start * step, first + (end - 1) * step + 1, step))
        total[tuple(targets)] += part[tuple(sources)]

    def fits(self, level: Level) -> bool:
        reach = max(*self.weight.shape[1:3], *self.out_pad)
        return reach <= level.max_kernel and max(self.stride) <= level.max_stride
