"""TOSA's number formats (specification: Supported Number Formats)."""

from enum import Enum, Flag, auto
from typing import Any, TypeAlias, cast

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tosa_conformance.core.errors import InputError, unknown

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]


class Trait(Flag):
    """What a type is, beyond its width."""

    NONE = 0
    INTEGER = auto()
    SYMMETRIC = auto()  # the most negative bit pattern is no value
    FLOAT = auto()
    INFINITY = auto()
    FLUSH = auto()  # a backend may replace subnormal values by zero
    FLOAT8 = auto()  # the draft gives dot products of it bounds of their own
    IEEE_LIKE = FLOAT | INFINITY | FLUSH


class DType(Enum):
    """An element type. Arrays of it are held in the NumPy type `storage`."""

    BOOL = "bool", "BOOL", np.bool_, 1, Trait.NONE
    I4 = "i4", "INT4", np.int8, 4, Trait.INTEGER | Trait.SYMMETRIC
    I8 = "i8", "INT8", np.int8, 8, Trait.INTEGER
    I16 = "i16", "INT16", np.int16, 16, Trait.INTEGER
    I32 = "i32", "INT32", np.int32, 32, Trait.INTEGER
    I48 = "i48", "INT48", np.int64, 48, Trait.INTEGER
    I64 = "i64", "INT64", np.int64, 64, Trait.INTEGER
    F8E4M3 = "f8e4m3", "FP8E4M3", ml_dtypes.float8_e4m3fn, 8, Trait.FLOAT | Trait.FLOAT8
    F8E5M2 = (
        "f8e5m2",
        "FP8E5M2",
        ml_dtypes.float8_e5m2,
        8,
        Trait.FLOAT | Trait.FLOAT8 | Trait.INFINITY,
    )
    F16 = "f16", "FP16", np.float16, 16, Trait.IEEE_LIKE
    BF16 = "bf16", "BF16", ml_dtypes.bfloat16, 16, Trait.IEEE_LIKE
    F32 = "f32", "FP32", np.float32, 32, Trait.IEEE_LIKE
    SHAPE = "shape", "SHAPE", np.int64, 64, Trait.NONE

    __hash__ = object.__hash__  # Enum's own is slow, and types are keys on every hot path.

    def __init__(
        self, label: str, schema_name: str, storage: type, bits: int, traits: Trait
    ) -> None:
        self.label = label
        self.schema_name = schema_name
        self.storage: np.dtype[Any] = np.dtype(storage)
        self.bits = bits
        self.is_integer = Trait.INTEGER in traits
        self.is_float = Trait.FLOAT in traits
        self.is_float8 = Trait.FLOAT8 in traits
        self.may_flush = Trait.FLUSH in traits
        self.has_infinity = Trait.INFINITY in traits
        self.minimum: Any
        self.maximum: Any
        if self.is_float:
            info: Any = cast(Any, ml_dtypes).finfo(storage)
            self.normal_frac = int(info.nmant)
            self.normal_min = float(info.smallest_normal)
            self.subnormal_min = self.normal_min * 2.0**-self.normal_frac
            self.minimum, self.maximum = float(info.min), float(info.max)
        elif storage is np.bool_:
            self.minimum, self.maximum = 0, 1
        else:
            self.maximum = (1 << (bits - 1)) - 1
            self.minimum = -self.maximum if Trait.SYMMETRIC in traits else -self.maximum - 1

    def __str__(self) -> str:
        return self.label

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return dtype_named, (self.label,)

    def widen(self, data: Array) -> Array:
        """The values in the type that the oracle computes in: bool, int64 or float64."""
        if self is DType.BOOL:
            return data
        with np.errstate(invalid="ignore"):  # a signalling NaN is still just a NaN
            return data.astype(np.float64 if self.is_float else np.int64)

    def narrow(self, values: Any) -> Array:
        """Store values in this type: floats round to nearest even, integers keep their low bits."""
        wide = np.asarray(values)
        if not self.is_float:
            if self is DType.I48:
                wide = np.asarray(wide.astype(np.int64) << 16 >> 16)
            return wide.astype(self.storage, copy=False)
        if wide.dtype == self.storage:
            return wide
        with np.errstate(all="ignore"):
            wide = wide.astype(np.float64, copy=False)
            if self not in (DType.F16, DType.F32):
                # ml_dtypes converts through float32, which would round twice.
                step = self.spacing(wide)
                steps = np.asarray(wide / step)
                wide = np.multiply(np.rint(steps, out=steps), step, out=steps)
            stored = wide.astype(self.storage)
            # One NaN on every processor keeps suites byte-identical.
            stored[np.isnan(wide) if self.has_infinity else np.isnan(stored)] = np.nan
        return stored

    def spacing(self, values: Array) -> Array:
        """The distance between neighbours of this type at each float64 value."""
        exponent_bits = np.asarray(values).view(np.int64) & 0x7FF0_0000_0000_0000
        step = np.asarray(exponent_bits).view(np.float64)
        np.minimum(np.maximum(step, self.normal_min, out=step), 2.0**1000, out=step)
        step *= 2.0**-self.normal_frac
        return step

    def holds(self, values: Array) -> Array:
        """Which integers lie in this type's range."""
        return np.asarray((values >= self.minimum) & (values <= self.maximum))

    def is_subnormal(self, values: Array) -> Array:
        return np.asarray((values != 0) & (np.abs(values) < self.normal_min))

    def flush(self, values: Array) -> Array:
        """Replace subnormal values by the zero of the same sign."""
        return np.where(self.is_subnormal(values), np.copysign(0.0, values), values)


_BY_NAME = {name: dtype for dtype in DType for name in (dtype.label, dtype.schema_name.lower())} | {
    "float16": DType.F16,
    "float32": DType.F32,
    "bfloat16": DType.BF16,
}


def dtype_named(name: str) -> DType:
    """Look a type up by any usual spelling: f32, FP32, fp32_t or float32."""
    try:
        return _BY_NAME[name.lower().removesuffix("_t")]
    except KeyError:
        raise InputError(unknown("dtype", name, (dtype.label for dtype in DType))) from None
