"""Decides whether a result is one that the specification accepts."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from tosa_conformance.core import accuracy, blocks
from tosa_conformance.core.accuracy import Band, Expected, Tolerance
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.editions import FIRST_EDITION, LATEST_EDITION, Correction
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.core.rounding import Rounding, rounding_in_force
from tosa_conformance.testcase.case import STRICTER
from tosa_conformance.verifier.judge.blocks import changed_fields, check_scale
from tosa_conformance.verifier.results import FINE_POINTS, KINDS, OVER_BUDGET, RELAXABLE

_DECIDED = Tolerance("one outcome of a decision in doubt, and nothing between them")


def relaxations(names: Collection[str]) -> list[str]:
    chosen = [
        name.lower().replace("_", "-") for name in ([names] if isinstance(names, str) else names)
    ]
    known = *RELAXABLE, STRICTER, *(each.relaxation for each in Rounding)
    for name in chosen:
        if name not in known:
            raise InputError(unknown("rule to relax", name, known))
    return sorted(set(chosen))


@dataclass(frozen=True)
class Rules:
    """What the user and the backend have said about how to judge."""

    relax: Collection[str] = ()
    version: str = VERSIONS[0]  # of TOSA, where a claim states one
    edition: int = LATEST_EDITION  # corrections that later editions made are left out
    declared: Rounding | None = None  # by the backend

    @property
    def rounding(self) -> Rounding | None:
        return rounding_in_force(self.relax, self.declared)

    def permit(self, band: Band) -> bool:
        return band.version <= self.version and band.edition <= self.edition

    def has(self, correction: Correction) -> bool:
        return correction.edition <= self.edition

    def bands_of(self, expected: Expected) -> list[Band]:
        bands = list(filter(self.permit, expected.bands))
        if not self.has(Correction.CAST_OVERFLOW):
            bands = list(map(_free_to_overflow, bands))
        if not self.has(Correction.DECISIONS):
            bands = [replace(band, outcomes=()) for band in bands]
        return bands


def _free_to_overflow(band: Band) -> Band:
    flags = band.tolerance.flags ^ (band.tolerance.flags & accuracy.OVERFLOW_RULE)
    return replace(band, tolerance=replace(band.tolerance, flags=flags))


def correcting_editions(expected: Expected, rules: Rules) -> Iterator[int]:
    """Those before which some result could have been judged differently."""
    for band in filter(rules.permit, expected.bands):
        if band.edition > FIRST_EDITION:
            yield band.edition
        if np.count_nonzero(band.tolerance.flags & accuracy.OVERFLOW_RULE):
            yield Correction.CAST_OVERFLOW.edition
        if band.outcomes:
            yield Correction.DECISIONS.edition


@dataclass(frozen=True)
class WrongElements:
    kind: str
    band: Band
    where: Array  # a mask of the elements that are wrong
    note: str = ""


@np.errstate(all="ignore")
def wrong_elements(expected: Expected, actual: Array, rules: Rules) -> WrongElements | None:
    """None if the result lies in some band; else its wrong elements, by the band it is nearest to.

    `actual` has the expected shape and type.
    """
    if expected.bands[0].reference is expected.value and _same_bytes(actual, expected.value):
        return None
    dtype = expected.dtype
    test = actual if dtype.is_block_scaled else dtype.widen(actual)
    wrong = _nearest_miss(dtype, rules.bands_of(expected), test, rules.relax)
    if expected.budget is None or (wrong and wrong.kind not in FINE_POINTS):
        return wrong
    over = _over_budget(expected, expected.budget, test)
    return over if over and over.kind not in rules.relax else wrong


def _over_budget(expected: Expected, budget: Band, test: Array) -> WrongElements | None:
    """For a result that the specification's bounds accept."""
    if not (over := _nearest_miss(expected.dtype, [budget], test)):
        return None
    values = expected.dtype.widen(test) if expected.dtype.is_block_scaled else test
    is_no_number, own = ~np.isfinite(values), expected.bands[0].tolerance
    where = over.where
    if own.rule not in (accuracy.SEQUENCE.rule, accuracy.ANY_NUMBER.rule):
        where = where & ~(is_no_number & np.isinf(own.above))  # its own operator may overflow
    # However wide the bounds of a sequence have grown, only a sum that overflows gives no number.
    is_lost = where & is_no_number & (budget.tolerance.flags & accuracy.MAY_OVERFLOW == 0)
    if is_lost.any():
        return replace(over, where=is_lost)
    return replace(over, kind=OVER_BUDGET, where=where) if where.any() else None


def _nearest_miss(
    dtype: DType, bands: Sequence[Band], test: Array, relax: Collection[str] = ()
) -> WrongElements | None:
    if dtype.is_block_scaled:
        check = _check_blocks
    else:
        check = _check_floats if dtype.is_float else _check_integers
    found = []
    for band in bands:
        wrong = check(dtype, band, test, relax)
        if band.outcomes and (wrong is None or wrong.kind in FINE_POINTS):
            wrong = _check_outcomes(dtype, band, test) or wrong
        if wrong is None:
            return None
        found.append(wrong)
    return min(found, key=lambda f: (-KINDS.index(f.kind), np.count_nonzero(f.where)))


def _check_outcomes(dtype: DType, band: Band, test: Array) -> WrongElements | None:
    outside = _outside_float_bound if dtype.is_float else _outside_integer_bound
    wrong = reduce(np.logical_and, (outside(dtype, each, test) for each in band.outcomes))
    return WrongElements("value", Band(band.reference, _DECIDED), wrong) if wrong.any() else None


@np.errstate(all="ignore")
def share_of_bound(expected: Expected, actual: Array, rules: Rules) -> float:
    """The largest error, in units of what is permitted. It is infinite where nothing is."""
    test, shares = expected.dtype.widen(actual).astype(np.float64), []
    for band in rules.bands_of(expected):
        reference = expected.dtype.widen(band.reference)
        error = test - reference
        share = np.abs(error) / np.where(error > 0, band.tolerance.above, band.tolerance.below)
        if np.isfinite(largest := np.fmax.reduce(share, axis=None)) and np.isfinite(error).all():
            shares.append(largest)  # it passes over 0 / 0, where an element is exact and right
            continue
        agrees = (test == reference) | (np.isnan(test) & np.isnan(reference))
        is_free = agrees | np.isinf(band.tolerance.above)
        shares.append(np.where(is_free, 0, np.nan_to_num(share, nan=np.inf, posinf=np.inf)).max())
    if min(shares) <= 1:
        return float(min(shares))
    # Flushing and overflow are permitted, though they lie outside the bound.
    wrong = wrong_elements(expected, actual, rules)
    return float(min(shares) if wrong and wrong.kind == "value" else min(*shares, 1))


def _same_bytes(first: Array, second: Array) -> bool:
    return first.tobytes() == second.tobytes()


def _check_integers(
    dtype: DType, band: Band, test: Array, relax: Collection[str]
) -> WrongElements | None:
    wrong = _outside_integer_bound(dtype, band, test)
    return WrongElements("value", band, wrong) if wrong.any() else None


def _outside_integer_bound(dtype: DType, band: Band, test: Array) -> Array:
    below, above = band.tolerance.below, band.tolerance.above
    if not (np.any(below) or np.any(above)):
        return np.asarray(test != band.reference)
    # Wrapping makes the same test serve RESCALE's unsigned results, stored as signed bits.
    low = dtype.widen(band.reference) - np.asarray(below, np.int64)
    distance = np.asarray(test - low).astype(np.uint64) & np.uint64((1 << dtype.bits) - 1)
    return np.asarray(distance > np.add(below, above))


def permitted_range(dtype: DType, band: Band) -> tuple[Array, Array]:
    """The ends of a band. Beyond the largest finite value, an end becomes infinite."""
    reference = dtype.widen(band.reference)
    low, high = reference - band.tolerance.below, reference + band.tolerance.above
    if not dtype.is_float:
        return low, high
    if np.any(band.tolerance.flags & accuracy.OVERFLOW_RULE):
        low, high = (_settle_overflow(dtype, band, end) for end in (low, high))
    unbounded = np.isinf(band.tolerance.above)
    return (
        np.where(unbounded, -np.inf, np.where(np.abs(low) > dtype.maximum, low * np.inf, low)),
        np.where(unbounded, np.inf, np.where(np.abs(high) > dtype.maximum, high * np.inf, high)),
    )


def _settle_overflow(dtype: DType, band: Band, end: Array) -> Array:
    flags = band.tolerance.flags
    end = np.where(flags & accuracy.FINITE, np.clip(end, dtype.minimum, dtype.maximum), end)
    return np.where(flags & accuracy.OVERFLOWS, np.copysign(np.inf, end), end)


def _outside_float_bound(dtype: DType, band: Band, test: Array) -> Array:
    return _against_bound(dtype, band, test)[0]


def _against_bound(dtype: DType, band: Band, test: Array) -> tuple[Array, Array]:
    """tosa_reference_check_fp_bnd(): the elements that fail, and those that pass as flushed."""
    low, high = permitted_range(dtype, band)
    inside = (test >= low) & (test <= high)
    if np.any(must_be_whole := band.tolerance.flags & accuracy.WHOLE):
        nearest = np.rint(test)  # just below a power of two, half its ulp is a whole step
        inside &= (must_be_whole == 0) | ~(
            np.abs(test - nearest) > accuracy.ulp(dtype, nearest) / 2
        )
    reaches_subnormal = (low < dtype.normal_min) & (high > -dtype.normal_min)
    may_flush = dtype.may_flush and not band.tolerance.dot_product
    flushed = (test == 0) & ~inside & reaches_subnormal & may_flush
    overflows_to_nan = (np.isinf(low) | np.isinf(high)) & (not dtype.has_infinity)
    nan_allowed = np.isinf(band.tolerance.above) | overflows_to_nan
    right = inside | flushed | (np.isnan(test) & nan_allowed)
    return ~np.where(np.isnan(dtype.widen(band.reference)), np.isnan(test), right), flushed


def _is_plainly_inside(dtype: DType, band: Band, test: Array) -> bool:
    """Numbers between the ends of a band that asks for no more. It spares a dozen passes."""
    tolerance = band.tolerance
    if np.count_nonzero(tolerance.flags):
        return False
    reference = dtype.widen(band.reference)
    inside = (test >= reference - tolerance.below) & (test <= reference + tolerance.above)
    return bool((inside & (np.abs(test) <= dtype.maximum)).all())


def _check_floats(
    dtype: DType, band: Band, test: Array, relax: Collection[str]
) -> WrongElements | None:
    if _is_plainly_inside(dtype, band, test):
        return _check_statistics(band, test)
    wrong, flushed = _against_bound(dtype, band, test)
    if wrong.any():
        return WrongElements("value", band, wrong)
    if biased := _check_statistics(band, test):
        return biased
    if not np.any(flags := band.tolerance.flags):
        return None
    reference = dtype.widen(band.reference)

    def flagged(flag: int) -> Array:
        return np.asarray(flags & flag != 0)

    sign_matters = np.where(flushed, flagged(accuracy.SIGNED_FLUSH), flagged(accuracy.SIGNED_ZERO))
    wrong_sign = (test == 0) & sign_matters & (np.signbit(test) != np.signbit(reference))
    wrong_sign &= "zero-sign" not in relax
    off_table = flagged(accuracy.TABULATED) & ~np.isnan(reference)
    off_table = off_table & ((test != reference) | wrong_sign)
    kept = dtype.is_subnormal(test) & flagged(accuracy.ALL_OR_NONE)
    stricter = {
        "special-value": off_table,
        "partial-flush": flushed & flagged(accuracy.ALL_OR_NONE) & kept.any(),
        "zero-sign": wrong_sign & ~off_table,
    }
    for kind, where in stricter.items():
        if kind not in relax and where.any():
            return WrongElements(kind, band, np.asarray(where))
    return None


def _check_blocks(
    dtype: DType, band: Band, test: Array, relax: Collection[str]
) -> WrongElements | None:
    if (strays := blocks.has_stray_scale(test)).any():
        return WrongElements(
            "value", band, strays, "the elements of one block have different scales"
        )
    if band.tolerance.scale is not None:
        wrong, lost = check_scale(dtype, band, test)
        if wrong.any():
            return WrongElements("value", band, wrong)
        return (
            WrongElements("block-scale", band, lost)
            if lost.any() and "block-scale" not in relax
            else None
        )
    is_moved = band.tolerance.is_exact and blocks.has_scales(band.reference)
    if is_moved and (changed := changed_fields(dtype, band.reference, test)).any():
        return WrongElements("value", band, changed)
    return _check_floats(dtype, band, dtype.widen(test), relax)


def _check_statistics(band: Band, test: Array) -> WrongElements | None:
    """The bias and variance limits of tosa_reference_check_dotproduct()."""
    limits = band.tolerance.dot_product
    if limits is None or limits.error_sum_of_squares is None:
        return None
    errors = (test - band.reference) / band.tolerance.above * limits.abs_bound
    errors = np.where(np.isfinite(errors), errors, 0)
    for name, found, limit in (
        ("bias: the errors add up to", abs(errors.sum()), limits.error_sum),
        ("variance: the squared errors add up to", (errors**2).sum(), limits.error_sum_of_squares),
    ):
        if limit is not None and found > limit:
            typical = np.abs(errors) >= np.abs(errors).mean()
            return WrongElements(
                "statistics", band, typical, f"{name} {found:.6g}, above {limit:.6g}"
            )
    return None
