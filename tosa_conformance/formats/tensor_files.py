"""The `.npy` files of one tensor. A block-scaled `x.npy` has its scales in `x_scale.npy`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.graph import Tensor
from tosa_conformance.formats import npy
from tosa_conformance.formats.packing import pack_bits, unpack_bits

_SCALE = "_scale"


def scale_name(name: str) -> str:
    """Of the file, or the tensor, that holds the scales of the named one."""
    stem, dot, suffix = name.rpartition(".")
    return f"{stem}{_SCALE}.{suffix}" if dot and suffix.lower() == "npy" else name + _SCALE


def encode_tensor(name: str, array: Array, dtype: DType | None) -> dict[str, tuple[bytes, Any]]:
    """The header and the data of each file. An array of another type is stored as it is."""
    if not dtype or not dtype.is_mx or array.dtype != dtype.storage:
        return {name: npy.parts(array)}
    if dtype.is_block_scaled:
        values, scales = blocks.split_blocks(array)
        return encode_tensor(name, values, dtype.value_t) | {scale_name(name): npy.parts(scales)}
    if dtype is DType.F8UE8M0:
        return {name: npy.parts(array)}
    packed = pack_bits(array, dtype.bits)
    return {name: npy.parts(packed.reshape(_packed_shape(array.shape, dtype.bits)))}


def tensor_bytes(name: str, array: Array, dtype: DType | None) -> dict[str, bytes]:
    return {file: b"".join(parts) for file, parts in encode_tensor(name, array, dtype).items()}


def decode_tensor(name: str, read: Callable[[str], bytes], tensor: Tensor) -> Array:
    """Raises ValueError. An array of the wrong type or shape is left to the caller to refuse."""
    dtype = tensor.dtype
    values = npy.decode(read(name), dtype.value_t)
    if dtype.value_t.is_mx and values.dtype == np.uint8:
        values = _unpacked(values, tensor)
    elif dtype.value_t.bits < 8 and dtype.is_mx and values.dtype == np.dtype("V1"):
        values = values.view(dtype.value_t.storage)  # as NumPy saves an array of ml_dtypes
    if not dtype.is_block_scaled or values.dtype != dtype.value_t.storage:
        return values
    scales = npy.decode(read(scale_name(name)), DType.F8UE8M0)
    if scales.dtype != blocks.SCALE_STORAGE:
        raise ValueError(f"the scales are {scales.dtype}, not {DType.F8UE8M0}")
    array = blocks.join_blocks(values, scales)
    # Where an invalid graph has a partial block, Arm's tests fill it up.
    is_partial = tensor.shape and tensor.shape[-1] > 0 and tensor.shape[-1] % blocks.BLOCK_SIZE
    return array[..., : tensor.shape[-1]] if is_partial and array.ndim else array


def _packed_shape(shape: Shape, bits: int) -> Shape:
    """Rows that end inside a byte run on into each other."""
    if shape and shape[-1] * bits % 8 == 0:
        return (*shape[:-1], shape[-1] * bits // 8)
    return shape if bits == 8 else (-(-math.prod(shape) * bits // 8),)


def _unpacked(packed: Array, tensor: Tensor) -> Array:
    value_t, shape = tensor.dtype.value_t, tensor.shape
    if packed.shape != _packed_shape(shape, value_t.bits) or min(shape, default=0) < 0:
        shape = (*packed.shape[:-1], *(size * 8 // value_t.bits for size in packed.shape[-1:]))
    codes = unpack_bits(packed.ravel(), value_t.bits, math.prod(shape))
    return codes.view(value_t.storage).reshape(shape)
