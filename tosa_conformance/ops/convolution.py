"""Convolutions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from operator import mul
from typing import Any, ClassVar, cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tosa_conformance.core.dtypes import Array, DType, Shape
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
from tosa_conformance.ops.base.window import Windowed, within

_CHUNK = 1 << 16  # elements gathered at a time: few enough to stay in the processor's cache
_FEW_CHANNELS = 8
_MAX_TAP_TABLE = 1 << 20  # positions times taps, on one axis
_VARIABLES = "in_t weight_t out_t acc_t"


def _with_status(row: TypeRow) -> TypeRow:
    """Arm's later draft has no bf16 beside an fp16 output.

    The first edition's ksb was too large where the accumulator is coarser than the output.
    """
    unsettled = row.types["out_t"] is DType.F16 and DType.BF16 in row.types.values()
    corrected = 2 if row.types["acc_t"] is DType.BF16 and not row.is_mx else None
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


class Forward(Windowed, Convolution):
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

    def by_tap(self, weights: Array) -> Array:
        """The weights with the kernel's axes first, then input and output channels."""
        return np.moveaxis(weights, 0, -1)

    def multiply(self, windows: Array, weights: Array) -> Array:
        """Take [*position, *tap, channel] and [*tap, channel, output] to [*position, output]."""
        summed, matrix = weights.ndim - 1, weights.reshape(-1, weights.shape[-1])
        if windows.shape[-1] < _FEW_CHANNELS:  # then a copy is quicker with the positions last
            turned = np.moveaxis(windows, range(-summed, 0), range(summed))
            flat = np.ascontiguousarray(turned).reshape(len(matrix), -1).T
        else:
            flat = np.ascontiguousarray(windows).reshape(-1, len(matrix))
        return np.asarray((flat @ matrix).reshape(*windows.shape[:-summed], -1))

    def dot(self, values: Array, weights: Array) -> Array:
        weights = self.by_tap(weights)
        spans = [self.reads(axis, 0, size) for axis, size in enumerate(self.output.shape[1:-1])]
        has_little_padding = math.prod(map(len, spans)) <= 4 * math.prod(values.shape[1:-1]) + 1024
        # The reference does not multiply padding, which matters if a weight is not finite.
        if has_little_padding and np.isfinite(weights).all():
            return self._by_window(_spanned(values, spans), weights)
        return self._by_tap(values, weights)

    def dot_of_constant(self, value: float, weights: Array) -> Array:
        """Only the padding sets positions apart, and it does so one axis at a time."""
        largest_table = max(map(mul, self.output.shape[1:-1], self.kernel))
        if not np.isfinite(value) or largest_table > _MAX_TAP_TABLE:
            return super().dot_of_constant(value, weights)
        sums = self.by_tap(weights).reshape(*self.kernel, -1, self.channels).sum(axis=-2) * value
        for axis, (index, size) in enumerate(zip(self.taps(), self.input.shape[1:-1], strict=True)):
            inside = ((index >= 0) & (index < size)).astype(np.float64)
            sums = np.moveaxis(np.tensordot(inside, sums, (1, axis)), 0, axis)
        return np.array(np.broadcast_to(sums, self.output.shape), order="C")

    def _by_window(self, padded: Array, weights: Array) -> Array:
        axes = range(1, padded.ndim - 1)
        reach = [len(self.reads(axis - 1, 0, 1)) for axis in axes]
        every = cast(Any, sliding_window_view)(padded, reach, axes)
        steps = (slice(None, None, step) for step in (1, *self.stride, 1, *self.dilation))
        windows = np.moveaxis(every[tuple(steps)], padded.ndim - 1, -1)
        step = max(1, max(_CHUNK, weights.size) * windows.shape[1] // windows.size)
        sums = np.empty(self.output.shape, padded.dtype)
        for row in range(0, sums.shape[1], step):
            sums[:, row : row + step] = self.multiply(windows[:, row : row + step], weights)
        return sums

    def _by_tap(self, values: Array, weights: Array) -> Array:
        """Each tap adds to the positions at which it lies inside the input."""
        sums, axes = np.zeros(self.output.shape, values.dtype), range(len(self.kernel))
        for reach in product(*map(self._taps_inside, axes)):
            tap, targets, sources = zip(*reach, strict=True)
            part = np.expand_dims(
                values[(slice(None), *sources)], tuple(-2 - axis for axis in axes)
            )
            sums[(slice(None), *targets)] += self.multiply(part, weights[tap])
        return sums

    def _taps_inside(self, axis: int) -> Iterator[tuple[slice, slice, slice]]:
        """Each tap that meets the input: its place in the kernel, the output and the input."""
        stride, size = self.stride[axis], self.input.shape[1 + axis]
        for tap in range(self.kernel[axis]):
            first = tap * self.dilation[axis] - self.pad[2 * axis]
            start = max(0, -(first // stride))
            stop = min(self.output.shape[1 + axis], -((first - size) // stride))
            if start < stop:
                source = slice(first + start * stride, first + (stop - 1) * stride + 1, stride)
                yield slice(tap, tap + 1), slice(start, stop), source


def _spanned(values: Array, spans: Sequence[range]) -> Array:
    """These indices of each spatial axis, with zeros for those outside the input."""
    batch, *sizes, channels = values.shape
    sources, targets = [slice(None)], [slice(None)]
    for span, size in zip(spans, sizes, strict=True):
        start = max(span.start, 0)
        stop = max(min(span.stop, size), start)
        sources.append(slice(start, stop))
        targets.append(slice(start - span.start, stop - span.start))
    inside, shape = values[tuple(sources)], (batch, *map(len, spans), channels)
    if inside.shape == shape and 0 not in inside.strides:
        return inside
    padded = np.zeros(shape, values.dtype)
    padded[tuple(targets)] = inside
    return padded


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
