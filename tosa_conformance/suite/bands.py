"""The bands of one output, as entries of `case.json` and columns of its tolerance file."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tosa_conformance.core.accuracy import (
    Band,
    DotProductLimits,
    Expected,
    Tolerance,
    rounded_up,
    ulp,
)
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.editions import FIRST_EDITION, checked_edition
from tosa_conformance.core.requirements import VERSIONS, version_named
from tosa_conformance.core.slabs import mapped, slabs

_EXPECTED, _RESIDUAL = "expected", "residual"
_WORTH_SHRINKING = 1024  # elements. A smaller column saves less than a disk block.


@np.errstate(all="ignore")
def encode_bands(expected: Expected) -> tuple[list[dict[str, Any]], Mapping[str, Array]]:
    columns = _Columns(expected)
    bands = filter(None, (*expected.bands, expected.budget))
    return list(map(columns.entry, bands)), columns.by_name


class _Columns:
    """What varies by element, with each array stored once."""

    def __init__(self, expected: Expected) -> None:
        self.expected, self.by_name = expected, dict[str, Array]()
        self._entries: dict[int, Any] = {id(expected.value): _EXPECTED}
        self._numbers = itertools.count()
        self._shrinks = expected.value.size >= _WORTH_SHRINKING and expected.dtype.is_float

    def entry(self, band: Band) -> dict[str, Any]:
        tolerance, number = band.tolerance, next(self._numbers)
        entry: dict[str, Any] = {"rule": tolerance.rule}
        for name in "reference", "below", "above", "flags", "scale":
            part = getattr(band if name == "reference" else tolerance, name)
            if isinstance(part, int | float) and abs(part) < np.inf:
                entry[name] = part
            elif part is not None:
                if id(part) not in self._entries:
                    self._entries[id(part)] = self._stored(band, name, number, np.asarray(part))
                entry[name] = self._entries[id(part)]
        entry |= {"version": band.version, "edition": band.edition}
        if tolerance.dot_product:
            entry["dot_product"] = vars(tolerance.dot_product)
        if band is self.expected.budget:
            entry["is_budget"] = True
        if band.outcomes:
            entry["outcomes"] = list(map(self.entry, band.outcomes))
        return entry

    def _stored(self, band: Band, name: str, number: int, array: Array) -> Any:
        first = array.flat[0]
        if name == "reference":
            if (residual := self._residual(band)) is not None:
                name, array = _RESIDUAL, residual
        elif np.isfinite(first) and all((part == first).all() for (part,) in slabs(array)):
            return first.item()
        elif self._shrinks and name in ("below", "above"):
            if (count := self._ulps(band, array)) is not None:
                return {"ulp": count}
            if band.tolerance.dot_product and array.dtype == np.float64:
                array = mapped(rounded_up, np.float32, array)
        array = array if array.dtype.isbuiltin == 1 else array.astype(np.float32)
        self.by_name[f"{name}_{number}"] = np.broadcast_to(array, self.expected.value.shape)
        return f"{name}_{number}"

    def _ulps(self, band: Band, errors: Array) -> float | None:
        """The number of ulp that gives these errors, if the rule names one."""
        if errors.shape != band.reference.shape or band.reference.dtype != np.float64:
            return None
        for count in band.tolerance.compliance.get("ulp_info", {}).values():
            in_ulp = _in_ulp(self.expected.dtype, count)
            if all(
                (in_ulp(exact) == error).all() for exact, error in slabs(band.reference, errors)
            ):
                return float(count)
        return None

    def _residual(self, band: Band) -> Array | None:
        """The reference less the expected value, in fp32, if that loses nothing that counts.

        It is exact for ADD, MUL and CAST. A dot product's moves by under 2^-24 of its bound.
        """
        dtype, value, reference = self.expected.dtype, self.expected.value, band.reference
        if not self._shrinks or reference.dtype != np.float64 or dtype.is_block_scaled:
            return None
        is_sum = band.tolerance.dot_product is not None and band is self.expected.bands[0]
        residual = np.empty(value.shape, np.float32)
        for stored, exact, part in slabs(value, reference, residual):
            base = _base(dtype, stored)
            np.subtract(exact, base, out=part, casting="same_kind")
            if not (is_sum and np.isfinite(part).all()):
                restored = _restored(base, part)
                is_kept = restored.view(np.int64) == exact.view(np.int64)
                if not (is_kept | np.isnan(exact) | (is_sum & np.isfinite(restored))).all():
                    return None
        return residual


def _in_ulp(dtype: DType, count: float) -> Callable[[Array], Array]:
    return lambda reference: count * ulp(dtype, reference)


def _base(dtype: DType, value: Array) -> Array:
    """A result that overflowed has no distance from its reference, and counts as 0."""
    base = dtype.widen(value)
    base[~np.isfinite(base)] = 0
    return base


def _restored(base: Array, residual: Array) -> Array:
    return np.where(residual == 0, base, base + residual)  # which keeps -0


@np.errstate(all="ignore")
def decode_bands(dtype: DType, value: Array, entries: list[Any], table: Any) -> Expected:
    def fetch(part: Any, reference: Any = None) -> Any:
        if isinstance(part, dict):
            return mapped(_in_ulp(dtype, part["ulp"]), np.float64, reference)
        if not isinstance(part, str):
            return part
        column = value if part == _EXPECTED else table[part].reshape(value.shape)
        if part.startswith(_RESIDUAL):
            return mapped(lambda x, y: _restored(_base(dtype, x), y), np.float64, value, column)
        return column

    def band(entry: dict[str, Any]) -> Band:
        limits = DotProductLimits(**entry["dot_product"]) if "dot_product" in entry else None
        reference = fetch(entry["reference"])
        below = fetch(entry["below"], reference)
        above = below if entry["above"] == entry["below"] else fetch(entry["above"], reference)
        flags, scale = fetch(entry["flags"]), fetch(entry.get("scale"))
        tolerance = Tolerance(entry["rule"], below, above, flags, limits, scale=scale)
        version = version_named(entry["version"]) if "version" in entry else VERSIONS[0]
        edition = checked_edition(entry.get("edition", FIRST_EDITION))
        outcomes = tuple(map(band, entry.get("outcomes", ())))
        return Band(reference, tolerance, version, edition, outcomes)

    bands = list(map(band, entries))
    budget = bands.pop() if entries[-1].get("is_budget") else None
    return Expected(dtype, value, tuple(bands), budget)
