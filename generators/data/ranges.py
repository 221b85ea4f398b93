"""The values that calibration works from."""

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.generators.data.recipe import Activation

FLOAT_REACH = 7.5  # past the corners of ReLU6 and hard swish
_INTEGER_REACH = 30_000  # the product of two fits int32


def reach_of(dtype: DType) -> float:
    """The size of the largest values in a calibrated input."""
    return FLOAT_REACH if dtype.is_float else float(min(dtype.maximum, _INTEGER_REACH))


def seen_values(source: Activation, dtype: DType) -> Array:
    """An earlier result, with 0 for what is not finite. For a drawn input, typical values."""
    if source.read:
        values = dtype.widen(source.read())
        return np.where(np.isfinite(values), values, 0) if dtype.is_float else values
    shares = [-0.6, -0.2, 0.2, 0.6] if dtype.is_float else [-1, -0.5, -0.01, 0, 0.5, 1]
    return dtype.widen(dtype.narrow(np.array(shares) * reach_of(dtype)))


def clamp_limit(source: Activation, dtype: DType, share: float) -> float:
    """The value that has this share of the different values below it."""
    seen = np.unique(seen_values(source, dtype))
    limit = seen[round(share * (seen.size - 1))].item()
    # Few bits, so that the last ones of a float result do not show in the graph.
    return float(f"{limit:.3g}") if dtype.is_float else int(limit)
