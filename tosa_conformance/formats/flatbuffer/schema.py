"""The facts of Arm's flatbuffer schema (tosa.fbs) that the writer and the reader share.

An operator's own opcode and attribute fields are in its record.
"""

from enum import IntEnum

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.formats.packing import pack_bits, unpack_bits

IDENTIFIER = b"TOSA"

# The schema's DType enumeration, in order.
DTYPE_NAMES = (
    *("UNKNOWN", "BOOL", "INT4", "INT8", "INT16", "INT32", "INT48", "FP32", "FP16", "BF16"),
    *("SHAPE", "FP8E4M3", "FP8E5M2", "FP6E2M3", "FP6E3M2", "FP4E2M1", "FP8UE8M0", "INT64"),
    "MXINT8",
)
# A block-scaled tensor has the code of its values, and further fields for its scales.
DTYPE_CODES = {dtype: DTYPE_NAMES.index(dtype.value_t.schema_name) for dtype in DType}
DTYPES = {code: dtype.value_t for dtype, code in DTYPE_CODES.items()}
BLOCK_SCALED_DTYPES = {code: dtype for dtype, code in DTYPE_CODES.items() if dtype.is_block_scaled}


# The stamp of each version: major, minor, patch, draft.
STAMPS = {"1.0": (1, 0, 2, False), "1.1": (1, 1, 0, True)}


class GraphField(IntEnum):
    VERSION, REGIONS, SOFTWARE_VERSION, COMPATIBILITY = range(4)


class CompatibilityField(IntEnum):
    MIN_READER_VERSION, FEATURES = range(2)


class Feature(IntEnum):
    """The bits of `features`. A reader must refuse a file that sets one it does not know."""

    NONE, MXFP, CAST_INPUT_UNSIGNED = range(3)


# The release of Arm's library that its writer asks for when a file has a feature.
FIRST_READERS = {Feature.MXFP: (2026, 8, 0), Feature.CAST_INPUT_UNSIGNED: (2026, 11, 0)}


class RegionField(IntEnum):
    NAME, BLOCKS = range(2)


class BlockField(IntEnum):
    NAME, OPERATORS, TENSORS, INPUTS, OUTPUTS, SHAPES = range(6)


class OperatorField(IntEnum):
    OP, ATTRIBUTE_TYPE, ATTRIBUTE, INPUTS, OUTPUTS = range(5)


class TensorField(IntEnum):
    NAME, SHAPE, TYPE, DATA, VARIABLE, IS_UNRANKED, VARIABLE_NAME, OFFSET = range(8)
    SCALE_TYPE, SCALE_DATA, BLOCK_SHAPE, SCALE_OFFSET = range(9, 13)


class ShapeField(IntEnum):
    NAME, RANK, DATA = range(3)


def pack(dtype: DType, array: Array) -> bytes:
    """A constant's bytes: no element takes more bits than its type has, but a bool."""
    if 1 < dtype.bits < 8:
        return pack_bits(array, dtype.bits).tobytes()
    if dtype is DType.I48:
        return array.ravel().view(np.uint8).reshape(-1, 8)[:, :6].tobytes()
    return array.tobytes()


def unpack(dtype: DType, data: bytes, count: int) -> Array:
    """The first `count` elements of a constant. Surplus bytes are ignored, as Arm's tools do."""
    size = -(-count * (8 if dtype is DType.BOOL else dtype.bits) // 8)
    if not 0 <= size <= len(data):
        raise ValueError(f"{len(data)} bytes are too few for {count} elements of {dtype}")
    raw = np.frombuffer(data, np.int8, size)
    if dtype is DType.BOOL:
        return np.asarray(raw != 0)
    if dtype.bits < 8:
        raw = unpack_bits(raw, dtype.bits, count).view(np.int8)
    if dtype is DType.I4:
        return np.asarray(raw << 4 >> 4)
    if dtype is DType.I48:
        high = np.zeros((count, 8), np.int8)
        high[:, 2:] = raw.reshape(count, 6)
        return np.asarray(high.view(np.int64).ravel() >> 16)
    return raw.view(dtype.storage)
