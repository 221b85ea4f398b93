"""The specification's accuracy rules, as bands around a reference result.

Operators build their `Tolerance` from these functions. The verifier's judge applies it.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.core.rounding import Rounding

# What holds for an element beyond its error bound, as bits of `Tolerance.flags`.
TABULATED = 1  # a special-value table gives the exact result
SIGNED_ZERO = 2  # a result of zero has the sign of the reference
SIGNED_FLUSH = 4  # so has a zero that stands for a subnormal value
ALL_OR_NONE = 8  # and then every such element of the tensor is flushed
FINITE = 16  # the result may not overflow, though its bound passes the largest value
OVERFLOWS = 32  # it must overflow, though its bound reaches back to the largest value
WHOLE = 64  # it is within half an ulp of a whole number
MAY_OVERFLOW = 128  # of a budget: a sum on the way to it has no bound, as it may overflow

CORRECTLY_ROUNDED = SIGNED_FLUSH | ALL_OR_NONE
BIT_FOR_BIT = CORRECTLY_ROUNDED | SIGNED_ZERO
OVERFLOW_RULE = FINITE | OVERFLOWS

MIN_DOT_PRODUCTS = 1000
_DRAFT_FP32 = 3  # the draft lets a dot product of fp32 be made of bf16 ones

PerElement: TypeAlias = Array | float


@dataclass(frozen=True)
class DotProductLimits:
    """Limits on errors counted in units of `above / abs_bound`. None means no limit."""

    abs_bound: float
    error_sum: float | None = None
    error_sum_of_squares: float | None = None


@dataclass(frozen=True)
class Tolerance:
    """How far below and above its reference each element of a result may lie."""

    rule: str
    below: PerElement = 0.0
    above: PerElement = 0.0
    flags: Array | int = 0
    dot_product: DotProductLimits | None = None
    # The same rule for Arm's verifier, as `meta.compliance` in desc.json spells it. Empty if
    # that verifier has none.
    compliance: dict[str, Any] = field(default_factory=lambda: {"mode": "EXACT"})
    # The reference's scale for each element of a block-scaled result. With it, scales and values
    # are judged together, and `below` and `above` only enclose the products that can pass.
    scale: PerElement | None = None

    @property
    def is_exact(self) -> bool:
        return bool(self.compliance.get("mode") == "EXACT")


@dataclass(frozen=True)
class Band:
    """One acceptable reading of a whole tensor. Float references are float64 unless exact."""

    reference: Array
    tolerance: Tolerance
    version: str = VERSIONS[0]  # a band of a later TOSA is for backends that state that version
    edition: int = FIRST_EDITION  # that added the band, to correct a rule that was too strict
    # Where a decision is in doubt, each element must also lie in one of these.
    outcomes: tuple["Band", ...] = ()


@dataclass(frozen=True)
class Expected:
    """One output. A result is right if it lies in any one of the bands.

    `value` is a correct result. The first band supports subnormal values; the others flush
    those of some types, or use a freedom that the draft gives.

    A whole model's result must also lie in its `budget`, which the specification does not ask.
    """

    dtype: DType
    value: Array
    bands: tuple[Band, ...]
    budget: Band | None = None


EXACT = Tolerance("exact", flags=BIT_FOR_BIT)
EXACT_WITH_EITHER_ZERO = Tolerance("exact, with either sign of zero")
SEQUENCE = Tolerance("the bounds of a sequence of operators", compliance={})
ANY_NUMBER = Tolerance("a number, where the reference is finite", compliance={})
BUDGET = Tolerance("the error budget, measured on legal implementations", compliance={})


@np.errstate(over="ignore")
def rounded_up(errors: PerElement) -> Array:
    """In fp32, and never less than before."""
    single = np.array(errors, np.float32)
    single.view(np.int32)[...] += single < errors  # no error is negative
    return single


def ulp(dtype: DType, reference: Array) -> Array:
    """tosa_reference_ulp()."""
    return np.where(np.isfinite(reference) & (reference != 0), dtype.spacing(reference), 0.0)


def within_ulp(dtype: DType, reference: Array, count: float, flags: Array | int) -> Tolerance:
    """tosa_reference_check_fp()."""
    error = count * ulp(dtype, reference)
    compliance = {"mode": "ULP", "ulp_info": {"ulp": count}}
    return Tolerance(f"{count} ulp", error, error, flags, compliance=compliance)


def within(rule: str, error: PerElement, flags: Array | int, mode: str, **info: Any) -> Tolerance:
    """tosa_reference_check_fp_bnd(), where a bound that is not finite permits any result."""
    error = np.where(np.isfinite(error), error, np.inf)
    compliance = {"mode": mode} | ({f"{mode.lower()}_info": info} if info else {})
    return Tolerance(rule, error, error, flags, compliance=compliance)


def rounded_between(reference: Array, low: Array, high: Array, rounding: Rounding) -> Tolerance:
    """For integers that may be rounded otherwise than TOSA's result, which passes too."""
    below, above = (
        np.maximum(gap, 0).astype(np.int64) for gap in (reference - low, high - reference)
    )
    if not (below.any() or above.any()):
        return EXACT
    return Tolerance(f"the {rounding} rule of rounding", below, above, compliance={})


def from_block(out_t: DType, reference: Array, scale: Array) -> Tolerance:
    """tosa_reference_check_from_block()."""
    error = np.maximum(out_t.spacing(reference / scale) * scale, out_t.normal_min)
    error = np.where(np.isfinite(reference) & (reference != 0), error, 0.0)
    return Tolerance("1 ulp of the value before it is scaled", error, error, compliance={})


def value_ulps(dtype: DType) -> int:
    """How far a value of a block-scaled result may lie from the one that its scale asks for."""
    return 2 if dtype.value_t is DType.F8E4M3 else 1


def to_block(dtype: DType, reference: Array, scale: Array) -> Tolerance:
    """tosa_reference_check_scale(), under which a block whose scale is NaN may hold anything."""
    value_t, ulps, size = dtype.value_t, value_ulps(dtype), np.abs(reference)
    # The coarsest result has twice the scale, and a value that is rounded up into the next binade.
    coarsest = (2 * ulps + 1) * value_t.spacing(size / (2 * scale)) * 2 * scale
    clipped = size - (value_t.maximum - ulps * value_t.spacing(value_t.maximum)) * scale / 2
    below, above = (
        np.where(np.isfinite(size * scale), np.maximum(coarsest, clipped * is_toward_zero), np.inf)
        for is_toward_zero in (reference > 0, reference < 0)
    )
    rule = f"a scale up to twice the reference's, and {ulps} ulp for the value at that scale"
    compliance = {"mode": "ULP", "ulp_info": {"ulp": ulps}}
    return Tolerance(rule, below, above, compliance=compliance, scale=scale)


def abs_error_bound(
    dtype: DType,
    magnitude: PerElement,
    bounds_value: PerElement,
    lower_bound: PerElement = 0.0,
    normal_divisor: int = 1,
) -> Array:
    """calcAbsErrorBound()."""
    value_bound = np.maximum(np.abs(magnitude), dtype.normal_min)
    value_bound = np.maximum(np.divide(lower_bound, bounds_value), value_bound)
    # The specification's exp2() takes an int, so the quotient is truncated.
    error = 2.0 ** -(dtype.normal_frac // normal_divisor) * value_bound * bounds_value
    return np.where(np.isfinite(bounds_value) | (magnitude != 0), error, 0.0)


def tabulated(special: Array) -> Array:
    """Flags for an operator with a table of results for the `special` elements."""
    return np.where(special, TABULATED | SIGNED_ZERO | SIGNED_FLUSH, SIGNED_FLUSH).astype(np.uint8)


def magnitude(dtype: DType, values: Array, *, local: bool = True) -> Array:
    """An operand as the bound of a dot product sees it."""
    raised = np.asarray(np.abs(values), np.float64)
    np.maximum(raised, dtype.access_t.normal_min, out=raised)
    return raised if local else np.broadcast_to(raised.max(), raised.shape)


def dot_product(
    bound: Array,
    *,
    kernel_size: int,
    acc_t: DType,
    out_t: DType,
    data_set: int | None,
    has_bias: bool = True,
    draft_in_t: DType | None = None,
    count: int | None = None,
) -> Tolerance:
    """tosa_reference_check_dotproduct(), given the operator's result on `magnitude`s.

    The pseudocode raises a missing bias to the smallest normal value like any other, so it
    counts as a term unless an operator passes an empty one. The draft's limits depend on the
    input type too: `draft_in_t` is that type where they apply. `count` is the number of results, if
    `bound` has only some of them.
    """
    spare_bits = math.trunc((acc_t.normal_frac - out_t.normal_frac) / 2)  # as C divides
    ksb = math.ceil(kernel_size / 2**spare_bits) + has_bias
    abs_bound, variance_bound = 2 * ksb, 4 * 0.4 * ksb
    if draft_in_t is DType.F32:
        abs_bound *= _DRAFT_FP32
    elif draft_in_t and (draft_in_t.is_float8 or draft_in_t.is_block_scaled) and acc_t is DType.F32:
        abs_bound = 2 * max(ksb, min(ksb, 64) << 10)
        variance_bound = 4 * 0.4 * max(ksb, min(ksb, 64) << 20)
    half_ulp = 2.0 ** (-1 - out_t.normal_frac)
    error = bound * (half_ulp * abs_bound)
    np.maximum(error, out_t.normal_min * abs_bound, out=error)
    error[~(bound < out_t.overflow_threshold / (1 + abs_bound * half_ulp))] = np.inf

    limits = DotProductLimits(abs_bound)
    count = count or bound.size
    if data_set is not None and count >= MIN_DOT_PRODUCTS:
        error_sum = math.sqrt(10 * variance_bound * count) if 3 <= data_set <= 5 else None
        limits = DotProductLimits(abs_bound, error_sum, variance_bound * count)
        info = {"s": data_set, "ksb": ksb, "abs_bound": abs_bound}
        info_with_variance = {**info, "variance_error_bound": variance_bound}
        compliance = {"mode": "DOT_PRODUCT", "dot_product_info": info_with_variance}
    else:
        compliance = {"mode": "FP_SPECIAL"}
    return Tolerance(f"dot product with ksb {ksb}", error, error, 0, limits, compliance)


def as_in_draft(tolerance: Tolerance) -> Tolerance:
    """The draft's `dot_product` for fp32, from that of version 1.0. It spares the sums."""
    assert tolerance.dot_product
    abs_bound, half_ulp = tolerance.dot_product.abs_bound, 2.0 ** (-1 - DType.F32.normal_frac)
    share = _DRAFT_FP32 * abs_bound * half_ulp
    error = np.asarray(tolerance.above) * _DRAFT_FP32
    error[error >= DType.F32.overflow_threshold / (1 + share) * share] = np.inf
    limits = replace(tolerance.dot_product, abs_bound=_DRAFT_FP32 * abs_bound)
    return replace(tolerance, below=error, above=error, dot_product=limits)
