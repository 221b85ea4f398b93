"""TOSA's number formats (specification: Supported Number Formats)."""

from enum import Enum, Flag, auto
from functools import cached_property
from types import SimpleNamespace
from typing import Any, TypeAlias, cast

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tosa_conformance.core import blocks
from tosa_conformance.core.errors import InputError, unknown

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]


# mxint8 is spaced evenly, as is a float type that has no normal value but those from 1 to 2.
_MXINT8 = SimpleNamespace(nmant=6, smallest_normal=1, min=-2, max=2 - 1 / 64)


class Nature(Flag):
    """What a type is, beyond its width."""

    NONE = 0
    INTEGER = auto()
    SYMMETRIC = auto()  # the most negative bit pattern is no value
    FLOAT = auto()
    INFINITY = auto()
    NAN = auto()
    FLUSH = auto()  # a backend may replace subnormal values by zero
    FLOAT8 = auto()  # the draft gives dot products of it bounds of their own
    MX = auto()  # it comes with the draft's microscaling extensions
    BLOCK_SCALED = auto()
    IEEE_LIKE = FLOAT | INFINITY | NAN | FLUSH
    OFP8 = FLOAT | FLOAT8 | NAN


def _mx(label: str, schema_name: str, storage: type, bits: int) -> tuple[Any, ...]:
    return label, schema_name, storage, bits, Nature.FLOAT | Nature.MX


def _bs32(value_t: tuple[Any, ...]) -> tuple[Any, ...]:
    """block_scale_t<BLOCK_SHAPE_32, fp8ue8m0_t, value_t>. Any block can be NaN by its scale."""
    label, schema_name, storage, bits, nature = value_t
    nature = (
        (nature & Nature.INFINITY) | Nature.FLOAT | Nature.NAN | Nature.MX | Nature.BLOCK_SCALED
    )
    return f"bs32{label}", f"BS32_FP8UE8M0_{schema_name}", storage, bits, nature


class DType(Enum):
    """An element type. Arrays of it are held in the NumPy type `storage`."""

    BOOL = "bool", "BOOL", np.bool_, 1, Nature.NONE
    I4 = "i4", "INT4", np.int8, 4, Nature.INTEGER | Nature.SYMMETRIC
    I8 = "i8", "INT8", np.int8, 8, Nature.INTEGER
    I16 = "i16", "INT16", np.int16, 16, Nature.INTEGER
    I32 = "i32", "INT32", np.int32, 32, Nature.INTEGER
    I48 = "i48", "INT48", np.int64, 48, Nature.INTEGER
    I64 = "i64", "INT64", np.int64, 64, Nature.INTEGER
    F8E4M3 = "f8e4m3", "FP8E4M3", ml_dtypes.float8_e4m3fn, 8, Nature.OFP8
    F8E5M2 = "f8e5m2", "FP8E5M2", ml_dtypes.float8_e5m2, 8, Nature.OFP8 | Nature.INFINITY
    F16 = "f16", "FP16", np.float16, 16, Nature.IEEE_LIKE
    BF16 = "bf16", "BF16", ml_dtypes.bfloat16, 16, Nature.IEEE_LIKE
    F32 = "f32", "FP32", np.float32, 32, Nature.IEEE_LIKE
    SHAPE = "shape", "SHAPE", np.int64, 64, Nature.NONE
    F4E2M1 = _mx("f4e2m1", "FP4E2M1", ml_dtypes.float4_e2m1fn, 4)
    F6E2M3 = _mx("f6e2m3", "FP6E2M3", ml_dtypes.float6_e2m3fn, 6)
    F6E3M2 = _mx("f6e3m2", "FP6E3M2", ml_dtypes.float6_e3m2fn, 6)
    MXINT8 = _mx("mxint8", "MXINT8", np.int8, 8)  # an array holds it in 64ths
    F8UE8M0 = "f8ue8m0", "FP8UE8M0", blocks.SCALE_STORAGE, 8, Nature.FLOAT | Nature.NAN | Nature.MX
    BS32_F4E2M1 = _bs32(F4E2M1)
    BS32_F6E2M3 = _bs32(F6E2M3)
    BS32_F6E3M2 = _bs32(F6E3M2)
    BS32_F8E4M3 = _bs32(F8E4M3)
    BS32_F8E5M2 = _bs32(F8E5M2)
    BS32_MXINT8 = _bs32(MXINT8)

    __hash__ = object.__hash__  # Enum's own is slow, and types are keys on every hot path.

    def __init__(
        self, label: str, schema_name: str, storage: type, bits: int, nature: Nature
    ) -> None:
        self.label = label
        self.schema_name = schema_name
        self.is_mx = Nature.MX in nature
        self.is_block_scaled = Nature.BLOCK_SCALED in nature
        self.storage = blocks.storage_of(storage) if self.is_block_scaled else np.dtype(storage)
        self.bits = bits  # without any scale
        self.is_integer = Nature.INTEGER in nature
        self.is_float = Nature.FLOAT in nature
        self.is_float8 = Nature.FLOAT8 in nature
        self.may_flush = Nature.FLUSH in nature
        self.has_infinity = Nature.INFINITY in nature
        self.has_nan = Nature.NAN in nature
        self.minimum: Any
        self.maximum: Any
        if self.is_float:
            info: Any = _MXINT8 if storage is np.int8 else cast(Any, ml_dtypes).finfo(storage)
            reach = 2.0**blocks.MAX_EXPONENT if self.is_block_scaled else 1
            self.normal_frac = int(info.nmant)
            self.normal_min = float(info.smallest_normal) / reach
            self.subnormal_min = self.normal_min * 2.0**-self.normal_frac
            self.minimum, self.maximum = float(info.min) * reach, float(info.max) * reach
        elif storage is np.bool_:
            self.minimum, self.maximum = 0, 1
        else:
            self.maximum = (1 << (bits - 1)) - 1
            self.minimum = -self.maximum if Nature.SYMMETRIC in nature else -self.maximum - 1

    def __str__(self) -> str:
        return self.label

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return dtype_named, (self.label,)

    @cached_property
    def value_t(self) -> "DType":
        """get_value_t(): the type without any scale."""
        return dtype_named(self.label.removeprefix("bs32"))

    @property
    def access_t(self) -> "DType":
        """access_elem_type(): the type in which one element is read, with its scale applied."""
        return DType.F32 if self.is_block_scaled else self

    def widen(self, data: Array) -> Array:
        """The values in the type that the oracle computes in: bool, int64 or float64."""
        if not self.is_float:
            return data if self is DType.BOOL else data.astype(np.int64)
        if data.dtype == self.storage and self.is_block_scaled:
            return np.asarray(self.value_t.widen(data["value"]) * scales_of(data))
        if data.dtype == self.storage and self.bits <= 16:
            return np.asarray(self._value_of_each_code.take(data.view(f"u{data.itemsize}")))
        return data.copy(order="K") if data.dtype == np.float64 else _as_float64(data)

    @cached_property
    @np.errstate(invalid="ignore")
    def _value_of_each_code(self) -> Array:
        """To look a narrow float up is quicker than to convert it."""
        size = self.storage.itemsize
        values = np.arange(1 << 8 * size, dtype=f"u{size}").view(self.storage).astype(np.float64)
        # C's fmax skips only a quiet NaN, and NumPy's conversion keeps an f16 one signalling.
        values = np.where(np.isnan(values), np.copysign(np.nan, values), values)
        return values / 64 if self is DType.MXINT8 else values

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
            if self.is_block_scaled:
                return self._narrow_blocks(wide)
            if not self.has_nan:  # such a type saturates
                wide = np.clip(np.nan_to_num(wide), self.minimum, self.maximum)
            if self is DType.MXINT8:
                return np.asarray(np.rint(wide * 64), self.storage)
            if self not in (DType.F16, DType.F32):
                # ml_dtypes converts through float32, which would round twice.
                step = self.spacing(wide)
                steps = np.asarray(wide / step)
                wide = np.multiply(np.rint(steps, out=steps), step, out=steps)
            stored = wide.astype(self.storage)
            # One NaN on every processor keeps suites byte-identical.
            stored[np.isnan(wide) if self.has_infinity else np.isnan(stored)] = np.nan
        return stored

    def _narrow_blocks(self, wide: Array) -> Array:
        """As CAST does. A block with an infinity or a NaN gets zeros, and NaN for a scale."""
        scales = self.block_scale(blocks.max_abs(wide))
        values = np.nan_to_num(wide / blocks.for_each_element(scales, wide.shape))
        return blocks.join_blocks(self.value_t.narrow(values), DType.F8UE8M0.narrow(scales))

    def block_scale(self, max_abs: Array) -> Array:
        """calc_block_scale(): the least scale with which no value overflows as it is rounded."""
        fraction, exponent = np.frexp(max_abs / self.value_t.overflow_threshold)
        if self.value_t is DType.F8E4M3:  # its largest value is even, so a tie rounds down to it
            exponent = exponent - (fraction == 0.5)
        limit = blocks.MAX_EXPONENT
        exponent = np.where(max_abs == 0, -limit, np.clip(exponent, -limit, limit))
        return np.where(np.isfinite(max_abs), np.ldexp(1.0, exponent), np.nan)

    @cached_property
    def overflow_threshold(self) -> float:
        """From here up, a value no longer rounds to a finite one."""
        return float(self.maximum + self.spacing(np.asarray(self.maximum)) / 2)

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

    def has_subnormal(self, data: Array) -> bool:
        """For stored values of a type that may flush. Their bits tell, without any widening."""
        sizes = data.view(f"u{data.itemsize}") << 1
        return bool((sizes - 1 < (2 << self.normal_frac) - 1).any())

    def flush(self, values: Array) -> Array:
        """Replace subnormal values by the zero of the same sign."""
        return np.where(self.is_subnormal(values), np.copysign(0.0, values), values)


@np.errstate(invalid="ignore")  # a signalling NaN is still just a NaN
def _as_float64(data: Array) -> Array:
    return data.astype(np.float64)


def scales_of(data: Array) -> Array:
    """The scale of each element of a block-scaled array, in float64."""
    return np.asarray(data["scale"].astype(np.float64))


# For each NumPy type, the first of ours that it holds.
STORAGE_TYPES = {dtype.storage: dtype for dtype in reversed(DType)}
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
