"""Mistakes in RESIZE."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tosa_conformance.ops.image import Axis, Resize
from tosa_conformance.verifier.mutants.helpers import (
    LLVM,
    c_divide,
    given,
    integers,
    redo,
    spread,
    unsigned,
    wrap,
    writes,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "idiv_floor", "negative-offset", integers, given(mode="BILINEAR"), source=LLVM + "pull/193821"
)
def resize_division_truncates(op: Resize) -> Any:
    """A negative coordinate gets pixel 0 and a negative weight."""

    def samples(axis: Axis) -> Any:
        position = np.arange(axis.offset, axis.offset + axis.travel + 1, axis.denominator)
        pixel = c_divide(position, axis.numerator)
        return pixel.clip(0), (pixel + 1).clip(0, axis.size - 1), position - pixel * axis.numerator

    return redo(op, samples=samples)


@mutant(
    "a half goes to the later pixel",
    "rounding-tie",
    given(mode="NEAREST_NEIGHBOR"),
    source="https://github.com/tensorflow/tensorflow/issues/62386",
)
def resize_tie_goes_down(op: Resize) -> Any:
    """At an exact half, the earlier pixel is taken."""
    return _resampled(
        op, lambda axis, before, later, part: (before, later, part - (2 * part == axis.numerator))
    )


@mutant("the nearer pixel is taken", "", given(mode="NEAREST_NEIGHBOR"))
def resize_nearest_floors(op: Resize) -> Any:
    """The earlier pixel is always taken."""
    return _resampled(op, lambda axis, before, later, part: (before, before, part))


@mutant("2 * dy >= scale_y_n", "rounding-tie", given(mode="NEAREST_NEIGHBOR"))
def resize_nearest_halves_numerator(op: Resize) -> Any:
    """An odd numerator is halved by an integer division."""
    return _resampled(
        op,
        lambda axis, before, later, part: (
            before,
            later,
            np.where(part >= max(axis.numerator // 2, 1), axis.numerator, 0),
        ),
    )


@mutant("the bilinear weights", "", given(mode="BILINEAR"))
def resize_weights_swapped(op: Resize) -> Any:
    """The nearer pixel gets the smaller weight."""
    return _resampled(op, lambda axis, before, later, part: (later, before, part))


@mutant("iy1 is iy + 1", "negative-offset")
def resize_second_pixel_follows_clamp(op: Resize) -> Any:
    """The second pixel is found from the clamped first one."""
    return _resampled(
        op, lambda axis, before, later, part: (before, np.minimum(before + 1, axis.size - 1), part)
    )


@mutant("iy1 is at most IH - 1", "padding")
def resize_wraps_at_far_edge(op: Resize) -> Any:
    """The pixel after the last is the first."""
    return _resampled(
        op,
        lambda axis, before, later, part: (
            before,
            np.where(before == axis.size - 1, 0, later),
            part,
        ),
    )


@mutant("the bilinear weights", "", given(mode="BILINEAR"))
def resize_fraction_in_7_bits(op: Resize) -> Any:
    """The distance is quantized to 1/128 of a pixel."""
    return _resampled(
        op,
        lambda axis, before, later, part: (
            before,
            later,
            part - part % max(axis.numerator // 128, 1),
        ),
    )


@mutant("offset", "negative-offset")
def resize_ignores_offset(op: Resize) -> Any:
    """Sampling starts at the first pixel."""
    return _moved(op, lambda axis: 0)


@mutant("offset is y, then x")
def resize_offsets_swapped(op: Resize) -> Any:
    """Each axis gets the other's offset."""
    return _moved(op, lambda axis: sum(op.offset.ints) - axis.offset)


@mutant("y and x are int32", "overflow")
def resize_coordinate_in_16_bits(op: Resize) -> Any:
    """The coordinate wraps before it is divided."""

    def samples(axis: Axis) -> Any:
        position = np.arange(axis.offset, axis.offset + axis.travel + 1, axis.denominator)
        pixel, part = np.divmod(wrap(position, 16), axis.numerator)
        return pixel.clip(0), (pixel + 1).clip(0, axis.size - 1), part

    return redo(op, samples=samples)


@mutant("integer results are not divided", "", integers, given(mode="BILINEAR"))
def resize_normalises_integers(op: Resize) -> Any:
    """The sum is divided by the numerators."""
    return op.compute() // (op.scale.ints[0] * op.scale.ints[2])


@mutant("the weights add up to scale_n", "", integers, given(mode="BILINEAR"))
def resize_reduces_scale(op: Resize) -> Any:
    """The scale is put in lowest terms, which shrinks the result."""
    return op.compute() // math.prod(
        math.gcd(axis.numerator, axis.denominator, axis.offset) for axis in op.axes
    )


@mutant("out_t is int48", "accumulator", writes("i48"))
def resize_int48_in_32_bits(op: Resize) -> Any:
    """The sum wraps at 32 bits."""
    return wrap(op.compute(), 32)


@mutant("inputs are signed", "unsigned", integers, given(mode="BILINEAR"))
def resize_input_unsigned(op: Resize) -> Any:
    """Pixels are zero-extended."""
    return redo(op, input=unsigned(op.input))


@mutant("scale and offset", "identity")
def resize_same_size_dropped(op: Resize) -> Any:
    """A resize to the input's own type and size is deleted."""
    return op.input.data if op.input.tensor == op.output.tensor else None


@mutant("the weights add up to scale_n", "unit-axis")
def resize_single_pixel_unscaled(op: Resize) -> Any:
    """A 1x1 image is broadcast, and not multiplied by the numerators."""
    return spread(op, op.input.values) if op.input.shape[1:3] == (1, 1) else None


def _resampled(op: Resize, change: Callable[..., Any]) -> Any:
    return redo(op, samples=lambda axis: change(axis, *op.samples(axis)))


def _moved(op: Resize, offset: Callable[[Axis], int]) -> Any:
    """Take as many samples as before, from another offset."""

    def samples(axis: Axis) -> Any:
        start = offset(axis)
        before, later, part = op.samples(
            axis._replace(offset=start, border=axis.border + start - axis.offset)
        )
        return before.clip(max=axis.size - 1), later.clip(0), part

    return redo(op, samples=samples)
