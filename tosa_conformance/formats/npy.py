"""`.npy` files as Arm's tools write and expect them. Nothing is ever unpickled."""

import ast
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, DType, Shape

_MAGIC = b"\x93NUMPY"
_MAX_ITEM_BYTES = 2**31 - 1  # NumPy's limit on one element of a structured array

# Arm's model wants exactly these headers for the types that NumPy lacks.
_DESCRIPTIONS = {
    DType.BF16.storage: "<V2",
    DType.F8E4M3.storage: "<V1",
    DType.F8E5M2.storage: "|u1",
    DType.F8UE8M0.storage: "<V1",
}


def encode(array: Array) -> bytes:
    return b"".join(parts(array))


def parts(array: Array) -> tuple[bytes, Any]:
    """The header and the data, without a copy of the data."""
    return _header(array.dtype, array.shape), array.ravel().view(np.uint8)


def table_parts(columns: Mapping[str, Array]) -> list[Any]:
    """A structured array whose fields are the columns, each in one piece if NumPy allows."""
    ordered = sorted(columns.items(), key=lambda pair: -pair[1].itemsize)  # so they are aligned
    if sum(column.nbytes for column in columns.values()) > _MAX_ITEM_BYTES:
        table = np.empty(ordered[0][1].shape, [(name, each.dtype) for name, each in ordered])
        for name, column in ordered:
            table[name] = column
        return list(parts(table))
    fields = [(name, column.dtype.str, (column.size,)) for name, column in ordered]
    return [_header_text(fields, ()), *(column.ravel().view(np.uint8) for _, column in ordered)]


@lru_cache(4096)
def _header(dtype: np.dtype[Any], shape: Shape) -> bytes:
    description = _DESCRIPTIONS.get(dtype) or (dtype.descr if dtype.names else dtype.str)
    return _header_text(description, shape)


def _header_text(description: object, shape: Shape) -> bytes:
    text = f"{{'descr': {description!r}, 'fortran_order': False, 'shape': {shape}, }}"
    text += " " * (-(len(text) + 11) % 64) + "\n"
    return _MAGIC + b"\x01\x00" + len(text).to_bytes(2, "little") + text.encode()


def decode(data: bytes, dtype: DType | None = None) -> Array:
    """Read an array, or raise ValueError. `dtype` says how to take a file of raw bit patterns."""
    if not data.startswith(_MAGIC) or len(data) < 12:
        raise ValueError("not a .npy file")
    start = 10 if data[6] == 1 else 12
    end = start + int.from_bytes(data[8:start], "little")
    if end > min(len(data), 4096):
        raise ValueError("the .npy header is cut short or too long")
    stored, shape, fortran_order = _parse_header(data[start:end])
    if len(data) - end != math.prod(shape) * stored.itemsize:
        raise ValueError(f"{len(data) - end} bytes of data do not make {stored}{list(shape)}")
    array = np.frombuffer(data, stored, offset=end)
    array = array.reshape(shape, order="F" if fortran_order else "C")
    if not stored.isnative:
        array = array.astype(stored.newbyteorder("="))
    if stored.kind == "b":
        return np.asarray(array.view(np.uint8) != 0)  # any byte but 0 is true
    if dtype and dtype.storage in _DESCRIPTIONS and stored.kind in "Vu" and not stored.names:
        return array.view(dtype.storage) if stored.itemsize * 8 == dtype.bits else array
    return array


@lru_cache(4096)
def _parse_header(text: bytes) -> tuple[np.dtype[Any], Shape, bool]:
    try:
        header = ast.literal_eval(text.decode("latin-1").strip())
        description = header["descr"]
        # ml_dtypes saves fp8e5m2 under a name that NumPy cannot read back.
        stored = np.dtype("|V1" if description == "<f1" else description)
        shape = tuple(header["shape"])
        fortran_order = bool(header["fortran_order"])
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError):
        raise ValueError("the .npy header is damaged") from None
    if stored.hasobject or not stored.itemsize or stored.shape:
        raise ValueError(f"a .npy file of {stored} holds no tensor")
    if len(shape) > limits.MAX_RANK or not all(type(n) is int and n >= 0 for n in shape):
        raise ValueError("the .npy header has no valid shape")
    return stored, shape, fortran_order
