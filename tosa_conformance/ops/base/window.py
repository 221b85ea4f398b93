"""The geometry of operators that slide a window over the spatial axes of their input."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, Shape
from tosa_conformance.core.requirements import Level
from tosa_conformance.ops.base.arguments import Value, error_if
from tosa_conformance.ops.base.operator import Operator


class Windowed(Operator):
    """Per-axis tuples run from the outermost spatial axis; `pad` has two entries for each."""

    input: Value
    output: Value
    kernel: tuple[int, ...]
    stride: tuple[int, ...]
    dilation: tuple[int, ...]
    pad: tuple[int, ...]

    @error_if
    def stride_range(self) -> bool:
        """A stride is less than 1."""
        return min(self.stride) < 1

    @error_if
    def negative_padding(self) -> bool:
        """An amount of padding is negative."""
        return min(self.pad) < 0

    @error_if
    def stride_remainder(self) -> bool:
        """The window's last position does not end at the edge of the padded input."""
        return any(travel % stride for travel, stride in self.travel_and_stride())

    @error_if
    def output_size(self) -> bool:
        """A spatial size of the output is not the number of window positions."""
        return self.output.shape[1:-1] != self.positions()

    def travel_and_stride(self) -> list[tuple[int, int]]:
        """For each spatial axis, how far the window can move and how far it does in a step."""
        return [
            (size - 1 + sum(self.pad[2 * axis : 2 * axis + 2]) - (kernel - 1) * dilation, stride)
            for axis, (size, kernel, dilation, stride) in enumerate(
                zip(self.input.shape[1:-1], self.kernel, self.dilation, self.stride, strict=True)
            )
        ]

    def positions(self) -> Shape:
        return tuple(travel // stride + 1 for travel, stride in self.travel_and_stride())

    def taps(self) -> list[Array]:
        """For each spatial axis, the input index at [output position, kernel position]."""
        return [
            np.arange(size)[:, None] * self.stride[axis]
            + np.arange(self.kernel[axis]) * self.dilation[axis]
            - self.pad[2 * axis]
            for axis, size in enumerate(self.output.shape[1:-1])
        ]

    def reads(self, axis: int, start: int, stop: int) -> range:
        """The indices on a spatial axis that a stretch of positions spans, padding included."""
        stride, before = self.stride[axis], self.pad[2 * axis]
        reach = (self.kernel[axis] - 1) * self.dilation[axis]
        return range(start * stride - before, (stop - 1) * stride - before + reach + 1)

    @property
    def separable_axes(self) -> Sequence[int]:
        return range(self.output.rank - 1)

    def inputs_for(self, axis: int, start: int, stop: int) -> list[Value]:
        if 0 < axis < self.output.rank - 1:
            start, stop = within(self.reads(axis - 1, start, stop), self.input.shape[axis])
        return super().inputs_for(axis, start, stop)

    def attributes_for(self, axis: int, start: int, stop: int) -> dict[str, Any]:
        pad = list(self.pad)
        if 0 < axis < self.output.rank - 1:
            span = self.reads(axis - 1, start, stop)
            pad[2 * axis - 2] = within(span, self.input.shape[axis])[0] - span.start
        return {"pad": tuple(pad)}

    def fits(self, level: Level) -> bool:
        reach = [size * step for size, step in zip(self.kernel, self.dilation, strict=True)]
        return max(*reach, *self.pad) <= level.max_kernel and max(self.stride) <= level.max_stride


def same_padding(size: int, span: int, stride: int) -> tuple[int, int]:
    """TensorFlow's SAME on one axis: one result for each stride, and the odd element at the end."""
    total = max(0, (size - 1) // stride * stride + span - size)
    return total // 2, total - total // 2


def same_cropping(span: int, stride: int) -> tuple[int, int]:
    """What leaves a transposed convolution with one stride of results for each input."""
    before = -(max(0, span - stride) // 2)
    return before, stride - span - before


def within(span: range, size: int) -> tuple[int, int]:
    """The ends of the part of an axis that lies in a span, or else of the nearest element."""
    start = min(max(span.start, 0), size - 1)
    return start, max(min(span.stop, size), start + 1)


def point_outside_at_border(taps: Sequence[Array], values: Array) -> list[Array]:
    """Send every tap that misses the input to the one element that `with_border` appends."""
    return [
        np.where((index >= 0) & (index < size), index, size)
        for index, size in zip(taps, values.shape[1:-1], strict=True)
    ]


def with_border(values: Array, fill: Any) -> Array:
    """Append one element to each spatial axis. It stands for all of the padding."""
    batch, *sizes, channels = values.shape
    bordered = np.full((batch, *(size + 1 for size in sizes), channels), fill, values.dtype)
    bordered[(slice(None), *(slice(size) for size in sizes))] = values
    return bordered
