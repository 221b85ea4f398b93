"""Fourier transforms. Each result is a dot product with sines and cosines."""

from collections.abc import Sequence

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.intervals import Interval
from tosa_conformance.core.requirements import Level
from tosa_conformance.ops.base.arguments import (
    Kind,
    Value,
    attribute,
    error_if,
    result,
    rows,
    tensor,
)
from tosa_conformance.ops.base.operator import Operator
from tosa_conformance.ops.base.roles import Role


class Transform(Operator):
    input_real: Value = tensor("in_out_t", "N,H,W")
    types = rows("in_out_t", "f32: EXT-FFT")
    local_bound: bool
    inverse: bool
    sums_products = True

    @error_if
    def height(self) -> bool:
        """The height is not a power of two."""
        return self.input_real.shape[1].bit_count() != 1

    @error_if
    def width(self) -> bool:
        """The width is not a power of two."""
        return self.input_real.shape[2].bit_count() != 1

    def fits(self, level: Level) -> bool:
        return max(self.input_real.shape[1:]) <= level.max_kernel

    def compute(self) -> tuple[Array, Array]:
        parts = [value.values for value in self.inputs]
        if not all(np.isfinite(part).all() for part in parts):
            return self.term_by_term(*parts)
        signal = parts[0] + 1j * sum(parts[1:])
        spectrum = np.fft.ifft2(signal, norm="forward") if self.inverse else np.fft.fft2(signal)
        spectrum = spectrum[:, :, : self.outputs[0].shape[2]]
        return spectrum.real, spectrum.imag

    def term_by_term(self, real: Array, imag: Array | None = None) -> tuple[Array, Array]:
        """The pseudocode's own sums, which spread NaN and infinity differently from an FFT."""
        _, height, width = real.shape
        ax = (np.arange(self.outputs[0].shape[2])[:, None, None] * np.arange(width)) % width
        output_rows = []
        for oy in range(height):
            ay = (oy * np.arange(height)[:, None]) % height
            angle = (-2 if self.inverse else 2) * np.pi * (ay / height + ax / width)
            to_real, to_imag = real[:, None] * np.cos(angle), -real[:, None] * np.sin(angle)
            if imag is None:
                skipped = (2 * ay % height == 0) & (2 * ax % width == 0)
                to_imag = np.where(skipped, 0, to_imag)
            else:
                to_real += imag[:, None] * np.sin(angle)
                to_imag += imag[:, None] * np.cos(angle)
            output_rows.append([to_real.sum(axis=(2, 3)), to_imag.sum(axis=(2, 3))])
        output_real, output_imag = np.stack(output_rows, axis=2)
        return output_real, output_imag

    def reach(self, inputs: Sequence[Interval]) -> Sequence[Interval]:
        """No weight is larger than 1."""
        pairs = zip(self.inputs, inputs, strict=True)
        middles = self.with_inputs([Value(old.tensor, new.middle) for old, new in pairs]).compute()
        radius = sum(each.radius.sum(axis=(1, 2), keepdims=True) for each in inputs)
        return [Interval.around(middle, radius) for middle in middles]

    def tolerances(self) -> Sequence[Tolerance]:
        both = np.stack([value.values for value in self.inputs])
        magnitudes = accuracy.magnitude(DType.F32, both, local=self.local_bound)
        by_cosine, by_sine = _rectified_sums(magnitudes, self.outputs[0].shape[2])
        bounds = [by_cosine[0] + by_sine[1:].sum(axis=0), by_sine[0] + by_cosine[1:].sum(axis=0)]
        terms = both.size // both.shape[1]
        return [self.dot_product_rule(bound, terms, DType.F32, has_bias=False) for bound in bounds]


def _rectified_sums(magnitudes: Array, output_width: int) -> tuple[Array, Array]:
    """For each output, the sum of the inputs times |cos|, and times |sin|, of their angles.

    Both are even functions of period pi, so each is a short series in cos(2m * angle), and the
    sum for each term of the series can be read from one FFT.
    """
    height, width = magnitudes.shape[-2:]
    period = max(height, width, 2) // 2
    angles = np.pi * np.arange(period) / period
    series = np.fft.rfft(np.abs([np.cos(angles), np.sin(angles)])).real / period
    series[:, 1 : (period + 1) // 2] *= 2
    spectrum = np.fft.fft2(magnitudes).real
    # Doubling the angle makes outputs half a period apart share their sums.
    half_rows, half_columns = np.arange(max(height // 2, 1)), np.arange(max(width // 2, 1))
    sums = np.zeros((2, *magnitudes.shape[:-2], len(half_rows), len(half_columns)))
    for m, weights in enumerate(series.T):
        term = spectrum.take(2 * m * half_rows % height, -2).take(2 * m * half_columns % width, -1)
        sums += weights.reshape(2, 1, 1, 1, 1) * term
    sums = sums.take(np.arange(height), -2, mode="wrap")
    sums = np.abs(sums.take(np.arange(output_width), -1, mode="wrap"))
    # The pseudocode raises every weight to the smallest normal value.
    least = DType.F32.normal_min * magnitudes.sum(axis=(-2, -1), keepdims=True)
    return sums[0] + least, sums[1] + least


class Fft2d(Transform, name="FFT2D", opcode=6):
    input_imag: Value = tensor("in_out_t", "N,H,W")
    inverse: bool = attribute(Kind.BOOL, Role.VARIANT)
    local_bound: bool = attribute(Kind.BOOL, Role.LOCAL_BOUND)
    output_real: Value = result("in_out_t", "N,H,W")
    output_imag: Value = result("in_out_t", "N,H,W")


class Rfft2d(Transform, name="RFFT2D", opcode=9):
    local_bound: bool = attribute(Kind.BOOL, Role.LOCAL_BOUND)
    output_real: Value = result("in_out_t", "N,H,OW")
    output_imag: Value = result("in_out_t", "N,H,OW")
    inverse = False

    @error_if
    def output_width(self) -> bool:
        """The outputs' width is not W / 2 + 1."""
        return self.output_real.shape != self.output_shape()

    def output_shape(self) -> Shape:
        batch, height, width = self.input_real.shape
        return batch, height, width // 2 + 1

    def compute(self) -> tuple[Array, Array]:
        real, imag = super().compute()
        _, height, width = self.input_real.shape
        imag[:, :: max(height // 2, 1), :: max(width // 2, 1)] = 0  # every term is skipped here
        return real, imag
