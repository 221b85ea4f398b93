"""Values of fewer than 8 bits as one stream, which starts at each byte's lowest bit."""

import numpy as np

from tosa_conformance.core.dtypes import Array


def pack_bits(values: Array, bits: int) -> Array:
    """The low bits of one-byte values, as bytes."""
    codes = np.ascontiguousarray(values).reshape(-1, 1).view(np.uint8)
    return np.packbits(np.unpackbits(codes, 1, bits, "little"), bitorder="little")


def unpack_bits(packed: Array, bits: int, count: int) -> Array:
    """The first `count` values, each in the low bits of a byte."""
    stream = np.unpackbits(packed.view(np.uint8), count=count * bits, bitorder="little")
    return np.packbits(stream.reshape(count, bits), 1, "little").reshape(count)
