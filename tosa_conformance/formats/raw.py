"""Tensors as bare little-endian bytes, as a board has them in memory.

No two elements share a byte. The scales of a block-scaled tensor follow its values.
"""

import math

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Tensor


def byte_size(tensor: Tensor) -> int:
    """An invalid graph may declare a negative size."""
    shape = tuple(max(0, size) for size in tensor.shape)
    scales = math.prod(blocks.scale_shape(shape)) if tensor.dtype.is_block_scaled else 0
    return math.prod(shape) * tensor.dtype.value_t.storage.itemsize + scales


def bit_patterns(array: Array) -> Array:
    """The elements in order, as unsigned integers."""
    if blocks.has_scales(array):
        return np.concatenate([bit_patterns(part) for part in blocks.split_blocks(array)])
    return np.ascontiguousarray(array).reshape(-1).view(f"u{array.itemsize}")


def decode(data: bytes, tensor: Tensor) -> Array:
    """Read an array, or raise ValueError."""
    if len(data) != byte_size(tensor):
        raise ValueError(f"it has {len(data):,} bytes, and a {tensor} has {byte_size(tensor):,}")
    dtype, shape = tensor.dtype, tensor.shape
    if dtype.is_block_scaled:
        count = math.prod(shape)
        values = decode(data[:count], Tensor(dtype.value_t, shape))
        scales = decode(data[count:], Tensor(DType.F8UE8M0, blocks.scale_shape(shape)))
        return blocks.join_blocks(values, scales)
    bits = np.frombuffer(data, f"<u{dtype.storage.itemsize}").astype(f"u{dtype.storage.itemsize}")
    return (bits != 0 if dtype is DType.BOOL else bits.view(dtype.storage)).reshape(shape)
