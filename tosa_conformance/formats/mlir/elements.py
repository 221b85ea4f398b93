"""The elements of MLIR's constants: listed, as one value for all, or as bytes in hexadecimal.

Each function raises ValueError for text that is no such constant. No value is wrapped or cut.
"""

import math
import re
from collections.abc import Iterator

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Tensor
from tosa_conformance.formats.mlir.types import Type

_CHUNK = 1 << 20  # characters that are split into words at a time
_NO_BRACKETS = str.maketrans("[]", "  ")
_ITS_TYPE = re.compile(r":\s*+\w++")
_TRUTHS = {"true": 1, "false": 0}


def listed(text: str, start: int, end: int, kind: Type) -> Array:
    """From what stands between `dense<` and `>`."""
    assert kind.tensor
    dtype, shape = kind.tensor.dtype, kind.tensor.shape
    if text.startswith('"', start):
        return from_hex(text[start + 1 : text.rindex('"', start, end)], kind.tensor)
    stored = DType.I8 if dtype.value_t is DType.MXINT8 else dtype.value_t
    parts = [numbers(words, stored) for words in _words(text, start, end)]
    values: Array = np.concatenate([*parts, np.zeros(0, stored.storage)])
    if values.size == 1 and not text.startswith("[", start):
        values = np.full(shape, values[0], values.dtype)
    if values.size != math.prod(shape):
        raise ValueError(f"it has {values.size:,} elements, and is declared as {kind.tensor}")
    if not dtype.is_block_scaled:
        return values.reshape(shape)
    scales = numbers(kind.scales.split(","), DType.F8UE8M0).reshape(blocks.scale_shape(shape))
    return blocks.join_blocks(values.reshape(shape), scales)


def _words(text: str, start: int, end: int) -> Iterator[list[str]]:
    while start < end:
        comma = text.find(",", min(end, start + _CHUNK), end)
        stop = end if comma < 0 else comma
        chunk = _ITS_TYPE.sub("", text[start:stop].translate(_NO_BRACKETS))
        if "//" in chunk:
            chunk = re.sub("//.*", "", chunk)
        yield chunk.replace(",", " ").split()
        start = stop + 1


@np.errstate(all="ignore")
def numbers(words: list[str], dtype: DType) -> Array:
    """A float may be given by its bits, and an integer as signed or unsigned."""
    if dtype.is_float:
        floats = (_from_bits(word, dtype) if "x" in word else float(word) for word in words)
        return dtype.narrow(np.fromiter(floats, np.float64, len(words)))
    values = [_TRUTHS[w] if w in _TRUTHS else int(w, 16 if "x" in w else 10) for w in words]
    half = 1 << (dtype.bits - 1)
    for value in (min(values), max(values)) if values else ():
        if not -half <= value < 2 * half:
            raise ValueError(f"{value} does not fit into {dtype}")
    return dtype.narrow(np.array([(value + half) % (2 * half) - half for value in values]))


def _from_bits(word: str, dtype: DType) -> float:
    if not 0 <= (bits := int(word, 16)) < 1 << dtype.bits:
        raise ValueError(f"{word} does not fit into {dtype}")
    code = np.array(bits, f"u{dtype.storage.itemsize}")
    return float(dtype.widen(code.view(dtype.storage)))


def from_hex(digits: str, tensor: Tensor, *, skipped: int = 0) -> Array:
    """Each element takes whole bytes, but some releases pack eight bools into one."""
    dtype, shape, count = tensor.dtype, tensor.shape, math.prod(tensor.shape)
    if not digits.startswith("0x") or dtype.is_block_scaled:
        raise ValueError("its string does not hold such elements in hexadecimal")
    data = np.frombuffer(bytes.fromhex(digits[2 + 2 * skipped :]), np.uint8)
    width = -(-dtype.bits // 8)
    if dtype is DType.BOOL and data.size == -(-count // 8) != count:
        data = np.unpackbits(data, count=count, bitorder="little")
    if data.size not in (width, count * width):
        raise ValueError(f"it has {data.size:,} bytes, and is declared as {tensor}")
    if dtype is DType.BOOL:
        values = data != 0
    elif dtype is DType.I4:
        values = (data << 4).view(np.int8) >> 4
    elif dtype is DType.I48:
        values = dtype.narrow(np.pad(data.reshape(-1, width), ((0, 0), (0, 2))).view("<i8"))
    else:
        values = data.view(dtype.storage)
    return values.reshape(shape) if values.size == count else np.full(shape, values.flat[0])
