"""Single values with a name, which a spec can give to an operand or attribute of any type."""

import math
import sys
from functools import cache
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import InputError

NAMES = (
    "zero", "one", "minus_one", "two", "max", "min", "near_max", "near_min", "top_shift",
    "neg_zero", "half", "inf", "neg_inf", "nan", "subnormal", "smallest_normal",
)  # fmt: skip


@cache
def named_values(dtype: DType) -> dict[str, Any]:
    """The values that tempt a compiler to simplify, or an implementation to overflow."""
    if dtype is DType.BOOL:
        return {"zero": 0, "one": 1}
    values = {"zero": 0, "one": 1, "minus_one": -1, "two": 2}
    values |= {"max": dtype.maximum, "min": dtype.minimum}
    if not dtype.is_float:
        near = {"near_max": dtype.maximum - 1, "near_min": dtype.minimum + 1}
        return values | near | {"top_shift": dtype.bits - 1}
    floats = {"neg_zero": -0.0, "half": 0.5} | ({"nan": math.nan} if dtype.has_nan else {})
    floats |= {"subnormal": 3 * dtype.subnormal_min, "smallest_normal": dtype.normal_min}
    infinities = {"inf": math.inf, "neg_inf": -math.inf} if dtype.has_infinity else {}
    return {**values, **floats, **infinities}


def element(dtype: DType, value: Any) -> Any:
    """A spec's number or name as a value of a type. An integer may be given as unsigned."""
    if isinstance(value, str):
        if value not in named_values(dtype):
            raise InputError(f"{dtype} has no value named {value!r}")
        value = named_values(dtype)[value]
    if not isinstance(value, int | float) or sys.float_info.max < abs(value) < math.inf:
        raise InputError(f"{value!r} is not a value of {dtype}")
    if not dtype.is_float:
        if not dtype.minimum <= value < 1 << dtype.bits or value != int(value):
            raise InputError(f"{value} is not a value of {dtype}")
        value = (int(value) + 2**63) % 2**64 - 2**63
    return dtype.widen(dtype.narrow(value)).item()


@cache
def special_values(dtype: DType) -> Array:
    """Up to 32 values at the edges of a type, the most telling first."""
    if dtype is DType.BOOL:
        return np.array([False, True])
    top = dtype.maximum
    if dtype.is_float:
        step, tiny, normal = 2.0**-dtype.normal_frac, dtype.subnormal_min, dtype.normal_min
        infinities = [math.inf, -math.inf] if dtype.has_infinity else []
        first = [-0.0, math.nan, *infinities, tiny, -top, top]
        magnitudes = [1, normal - tiny, normal, 0.5, 1 + step, 1 - step / 2, 1.5, 2.5, 2, 3]
        signed = [sign * size for size in magnitudes for sign in (1, -1)]
        values = [*first, 0.0, -3 * tiny, *signed, step / 2, top / 2, math.sqrt(top)]
        return dtype.widen(dtype.narrow(values))
    # Each narrower type's limits, and the first integers that float32 and float64 lack.
    edges = [(1 << 24) + 1, (1 << 53) + 1, 1 << 31, 1 << 15, 1 << 7, 1 << (dtype.bits // 2)]
    near_edges = [value for edge in edges for value in (edge, -edge, edge - 1, -edge - 1)]
    first = [dtype.minimum, top, 0, -1, 1, top - 1, dtype.minimum + 1, 2, -2, 3, -3]
    integers = dict.fromkeys([*first, top // 2 + 1, *near_edges, 5, -7, 255, 65535])
    return np.array([value for value in integers if dtype.minimum <= value <= top][:32])
