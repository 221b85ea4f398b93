"""Block-scaled arrays: each run of 32 values on the last axis shares one power of two.

In memory every element is a pair of its value and its block's scale, as the specification's
tensor_read_value_scale() gives it. So an operator that moves elements needs to know nothing of
blocks, and only files hold each scale once.
"""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

BLOCK_SIZE = 32
SCALE_STORAGE = np.dtype(ml_dtypes.float8_e8m0fnu)
MAX_EXPONENT = 127  # of a scale. The least is its negative.


def storage_of(value_storage: Any) -> np.dtype[Any]:
    return np.dtype([("value", value_storage), ("scale", SCALE_STORAGE)])


def has_scales(array: NDArray[Any]) -> bool:
    return array.dtype.names == ("value", "scale")


def scale_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """An invalid graph may have a partial block, or no axis. That gets a scale too."""
    return (*shape[:-1], -(-shape[-1] // BLOCK_SIZE)) if shape else (1,)


def split_blocks(array: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The values of a block-scaled array, and one scale for each block."""
    return array["value"].copy(), np.atleast_1d(array["scale"])[..., ::BLOCK_SIZE].copy()


def join_blocks(values: NDArray[Any], scales: NDArray[Any]) -> NDArray[Any]:
    """A block-scaled array, from its values and one scale for each block."""
    if scales.shape != (wanted := scale_shape(values.shape)):
        raise ValueError(f"the scales have shape {list(scales.shape)}, not {list(wanted)}")
    array = np.empty(values.shape, storage_of(values.dtype))
    array["value"], array["scale"] = values, for_each_element(scales, values.shape)
    return array


def for_each_element(by_block: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    repeated = by_block.repeat(BLOCK_SIZE, axis=-1)
    return repeated[..., : shape[-1] if shape else 1].reshape(shape)


def max_abs(values: NDArray[Any]) -> NDArray[Any]:
    """tensor_block_maxabs() of each block."""
    sizes = np.atleast_1d(np.abs(values))
    return np.maximum.reduceat(sizes, np.arange(0, sizes.shape[-1], BLOCK_SIZE), axis=-1)


def has_stray_scale(array: NDArray[Any]) -> NDArray[Any]:
    """The elements whose scale is not that of the first in their block."""
    codes = array["scale"].view(np.uint8)
    first = np.atleast_1d(codes)[..., ::BLOCK_SIZE]
    return np.asarray(codes != for_each_element(first, array.shape))
