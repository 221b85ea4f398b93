"""The sums of products of a convolution, as matrix products."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from operator import mul
from typing import Any, cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tosa_conformance.core.dtypes import Array
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.base.window import Windowed

_CHUNK = 1 << 16  # elements gathered at a time: few enough to stay in the processor's cache
_FEW_CHANNELS = 8
_MAX_TAP_TABLE = 1 << 20  # positions times taps, on one axis


class WindowSums(Windowed, DotProduct):
    """A tap is one position of the kernel."""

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
        sums = (
            self.by_tap(weights).reshape(*self.kernel, -1, self.output.shape[-1]).sum(axis=-2)
            * value
        )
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
