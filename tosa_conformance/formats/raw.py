"""Tensors as bare little-endian bytes, as a board has them in memory."""

import math

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Tensor


def byte_size(tensor: Tensor) -> int:
    """An invalid graph may declare a negative size."""
    return math.prod(max(0, size) for size in tensor.shape) * tensor.dtype.storage.itemsize


def decode(data: bytes, tensor: Tensor) -> Array:
    """Read an array, or raise ValueError."""
    if len(data) != byte_size(tensor):
        raise ValueError(f"it has {len(data):,} bytes, and a {tensor} has {byte_size(tensor):,}")
    storage = tensor.dtype.storage
    bits = np.frombuffer(data, f"<u{storage.itemsize}").astype(f"u{storage.itemsize}")
    return (bits != 0 if tensor.dtype is DType.BOOL else bits.view(storage)).reshape(tensor.shape)
