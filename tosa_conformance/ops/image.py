"""Image operators."""

from typing import Any, NamedTuple

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance
from tosa_conformance.core.dtypes import Array, Shape, scales_of
from tosa_conformance.core.requirements import Level
from tosa_conformance.ops.base.arguments import (
    BS32,
    FLOAT8S,
    FLOATS,
    Enumeration,
    TypeRow,
    Value,
    deduced,
    draft_error_if,
    draft_rows,
    error_if,
    one_of,
    result,
    rows,
    shape_value,
    tensor,
)
from tosa_conformance.ops.base.block_scaled import TakesBlocks
from tosa_conformance.ops.base.roles import Role

RESIZE_MODE = Enumeration("resize_mode", ("NEAREST_NEIGHBOR", "BILINEAR"), Role.INTERPOLATION)


class Axis(NamedTuple):
    """The parameters of the height or the width."""

    size: int
    numerator: int
    denominator: int
    offset: int
    border: int

    @property
    def travel(self) -> int:
        return (self.size - 1) * self.numerator - self.offset + self.border


class Resize(TakesBlocks, name="RESIZE", opcode=64):
    input: Value = tensor("in_t", "N,IH,IW,C")
    scale: Value = shape_value("4", Role.SCALE)
    offset: Value = shape_value("2", Role.OFFSET)
    border: Value = shape_value("2", Role.BORDER)
    mode: str = one_of(RESIZE_MODE)
    output: Value = result("out_t", "N,OH,OW,C")
    types = (
        rows("in_t out_t", "i8 i32: PRO-INT", "i8: PRO-INT", "i16 i48: EXT-INT16", "i16: EXT-INT16")
        + rows("in_t out_t", *FLOATS)
        + draft_rows("in_t out_t", *FLOAT8S, *deduced(BS32))
    )

    def matches(self, row: TypeRow) -> bool:
        """Each integer row is for one mode: bilinear results are wider than their inputs."""
        widens = row.types["in_t"] is not row.types["out_t"]
        suits_mode = self.input.dtype.is_float or widens == (self.mode == "BILINEAR")
        return super().matches(row) and (suits_mode or self.mode not in RESIZE_MODE.values)

    @property
    def axes(self) -> list[Axis]:
        scale = self.scale.ints
        parameters = scale[::2], scale[1::2], self.offset.ints, self.border.ints
        return [Axis(*each) for each in zip(self.input.shape[1:3], *parameters, strict=True)]

    @error_if
    def image_size(self) -> bool:
        """A height or width is 16384 or more."""
        return max(*self.input.shape[1:3], *self.output.shape[1:3]) >= 16384

    @error_if
    def scale_not_positive(self) -> bool:
        """A numerator or denominator of the scale is zero or negative."""
        return min(self.scale.ints) <= 0

    @error_if
    def numerator_range(self) -> bool:
        """A numerator of the scale is above 2048."""
        return any(axis.numerator > 1 << 11 for axis in self.axes)

    @error_if
    def downscale_range(self) -> bool:
        """A scale is 1/16 or less."""
        return any(axis.denominator >= 16 * axis.numerator for axis in self.axes)

    @error_if
    def offset_range(self) -> bool:
        """An offset is below -1 input pixel, or at 16 pixels or more."""
        return any(not -axis.numerator <= axis.offset < 16 * axis.numerator for axis in self.axes)

    @error_if
    def border_range(self) -> bool:
        """A border is below -16 input pixels, or at 1 pixel or more."""
        return any(not -16 * axis.numerator <= axis.border < axis.numerator for axis in self.axes)

    @error_if
    def scale_remainder(self) -> bool:
        """The last sample does not fall on the border."""
        return any(axis.travel % axis.denominator for axis in self.axes)

    @error_if
    def output_size(self) -> bool:
        """The output's height or width is not the number of samples."""
        return self.output.shape != self.output_shape()

    @draft_error_if
    def interpolates_blocks(self) -> bool:
        """The input is block-scaled, and the mode is not NEAREST_NEIGHBOR."""
        return self.input.dtype.is_block_scaled and self.mode != "NEAREST_NEIGHBOR"

    def fits(self, level: Level) -> bool:
        return all(axis.numerator // axis.denominator <= level.max_scale for axis in self.axes)

    def output_shape(self) -> Shape:
        batch, _, _, channels = self.input.shape
        return (batch, *(axis.travel // axis.denominator + 1 for axis in self.axes), channels)

    def samples(self, axis: Axis) -> tuple[Array, Array, Array]:
        """The pixels before and after each sample, and its distance from the first in 1/n."""
        position = np.arange(axis.offset, axis.offset + axis.travel + 1, axis.denominator)
        pixel, remainder = np.divmod(position, axis.numerator)
        return np.maximum(pixel, 0), np.minimum(pixel + 1, axis.size - 1), remainder

    def compute(self) -> Any:
        image = self.input.values if self.mode == "BILINEAR" else self.input.data
        for position, axis in enumerate(self.axes, start=1):
            before, after, remainder = self.samples(axis)
            if self.mode == "BILINEAR":
                weights = np.stack([axis.numerator - remainder, remainder])
                weights = weights / axis.numerator if self.input.dtype.is_float else weights
                first, second = weights.reshape(2, -1, *[1] * (3 - position))
                low, high = image.take(before, position), image.take(after, position)
                low *= first
                high *= second
                image = np.add(low, high, out=low)
            else:
                nearest = np.where(2 * remainder >= axis.numerator, after, before)
                image = image.take(nearest, position)
        return image

    def accuracy(self) -> Tolerance:
        if (dtype := self.output.dtype).is_block_scaled:  # a backend may quantise them anew
            return accuracy.to_block(dtype, dtype.widen(self.reference), scales_of(self.reference))
        if self.is_draft and self.mode != "BILINEAR":
            return accuracy.EXACT
        largest = float(np.abs(self.input.values).max())
        error = np.maximum(accuracy.abs_error_bound(self.input.dtype, largest, 20), largest * 0.006)
        finite = largest if np.isfinite(largest) else self.input.dtype.maximum
        rule = "RESIZE's error bound"
        return accuracy.within(
            rule, error, 0, "MAX_RELATIVE", max=finite, scale=0.006, ulp_bound=20
        )
