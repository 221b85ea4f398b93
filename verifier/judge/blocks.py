"""Where the scales and the values of a block-scaled result are wrong together."""

from typing import NamedTuple

import numpy as np

from tosa_conformance.core.accuracy import Band, value_ulps
from tosa_conformance.core.dtypes import Array, DType, scales_of


class Misses(NamedTuple):
    wrong: Array
    # The draft's check lets any low scale through, if the values saturate or overflow with it.
    lost: Array


def check_scale(dtype: DType, band: Band, actual: Array) -> Misses:
    """tosa_reference_check_scale()."""
    value_t, ulps, ref_scale = dtype.value_t, value_ulps(dtype), band.tolerance.scale
    assert ref_scale is not None
    scale, value = scales_of(actual), value_t.widen(actual["value"])
    exact = dtype.widen(band.reference) / scale
    clipped = np.clip(exact, value_t.minimum, value_t.maximum)
    rounded = value_t.widen(value_t.narrow(clipped))
    # The draft measures from the backend's value. Every other rule measures from the reference.
    is_near = np.abs(value - rounded) <= ulps * value_t.spacing(value)
    is_near |= np.abs(value - clipped) <= ulps * value_t.spacing(clipped)
    is_near &= np.isfinite(value)
    is_same = (value == exact) | (np.isnan(value) & np.isnan(exact))
    overflows = ~is_same & (np.abs(exact) >= value_t.overflow_threshold)
    is_no_number = overflows & (np.isnan(value) | (value == exact * np.inf))
    is_right = (scale <= 2 * ref_scale) & (is_same | is_near | is_no_number)
    is_judged = ~np.isnan(ref_scale)
    # Half the scale is what the OCP's own formula gives for the top of a binade.
    is_clipped = overflows & (scale < ref_scale / 2)
    return Misses(is_judged & ~is_right, is_judged & (is_no_number | is_clipped))


def changed_fields(dtype: DType, wanted: Array, actual: Array) -> Array:
    """Where an operator that only moves elements gives another scale, or another value."""
    changed = np.zeros(actual.shape, bool)
    for field, field_t in ("value", dtype.value_t), ("scale", DType.F8UE8M0):
        first, second = field_t.widen(wanted[field]), field_t.widen(actual[field])
        changed |= (first != second) & ~(np.isnan(first) & np.isnan(second))
    return changed
