"""The ways in which other formats place the samples of a RESIZE."""

import math

import numpy as np

from tosa_conformance.formats.translation import Use, need


def coordinate_modes(use: Use) -> set[str]:
    """Those that agree with TOSA's, by ONNX's names, if a tie goes to the later neighbour."""
    is_nearest = use.attribute("mode") == "NEAREST_NEIGHBOR"
    need(is_nearest or use.dtype.is_float, "bilinear RESIZE of integers")
    scale, offset = use.shape_value(1), use.shape_value(2)
    use.shape_value(3)  # the border only decides the size of the result
    axes = zip(use.shape[1:3], use.result.shape[1:3], scale[::2], scale[1::2], offset, strict=True)
    return set.intersection(*(_along_axis(*axis, is_nearest) for axis in axes))


def takes_earlier_neighbour(use: Use) -> bool:
    """Whether sample i of a nearest RESIZE is input floor(i * size / samples), in float32 too."""
    scale, offsets = use.shape_value(1), use.shape_value(2)
    for axis, offset in enumerate(offsets):
        size, samples = use.shape[1 + axis], use.result.shape[1 + axis]
        numerator, denominator = scale[2 * axis : 2 * axis + 2]
        steps, divisor = np.arange(samples), samples // math.gcd(size, samples)
        nearest = (2 * (offset + denominator * steps) + numerator) // (2 * numerator)
        if divisor & (divisor - 1) or (nearest.clip(0, size - 1) != steps * size // samples).any():
            return False
    return True


def _along_axis(
    size: int, samples: int, numerator: int, denominator: int, offset: int, is_nearest: bool
) -> set[str]:
    positions = offset + denominator * np.arange(samples)
    has_ties = (2 * (positions % numerator) == numerator).any()
    ratio = np.array([numerator, denominator]) // math.gcd(numerator, denominator)
    if is_nearest and has_ties and (ratio & (ratio - 1)).any():
        return set()  # float32 would decide which neighbour is nearer
    keeps_scale = samples * denominator == size * numerator
    agreement = {
        "asymmetric": keeps_scale and offset == 0,
        "half_pixel": keeps_scale and 2 * offset == denominator - numerator,
        "align_corners": offset == 0 and positions[-1] == (size - 1) * numerator,
    }
    return {mode for mode, agrees in agreement.items() if agrees}
