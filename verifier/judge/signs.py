"""Finds the signs that the wrong elements of an output share."""

from collections.abc import Iterator, Sequence

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.ops import Operator
from tosa_conformance.testcase.features import special_values
from tosa_conformance.verifier.signs import Sign

_SAMPLES = 12
_LUCK = 0.1
_FP32_ERROR = 2.0**-21  # of a few roundings
_LANES = (2, 4, 8, 16, 32, 64)


def signs_of(
    dtype: DType, wanted: Array, got: Array, where: Array, op: Operator | None
) -> dict[Sign, bool]:
    """Each sign that all wrong elements have, and whether that is more than luck.

    `op` is the operator that wrote the output, if its inputs are known.
    """
    wanted, got = dtype.widen(wanted), dtype.widen(got)
    errors = _of_values(dtype, wanted[where], got[where])
    signs = {name: True for name, holds in errors if holds.all()}
    count = np.count_nonzero(where)
    for name, region in _regions(dtype, wanted):
        if name not in signs and (region := np.broadcast_to(region, where.shape))[where].all():
            signs[name] = bool(region.mean() ** count < _LUCK)
    return signs | dict(_of_inputs(op, where) if op else ())


def _of_values(dtype: DType, wanted: Array, got: Array) -> Iterator[tuple[Sign, Array]]:
    if dtype is DType.BOOL:
        return
    yield Sign.ZERO, (got == 0) & (wanted != 0)
    yield Sign.NEGATED, (got == -wanted) & (wanted != 0)
    if dtype.is_float:
        yield Sign.NAN, np.isnan(got)
        yield Sign.INFINITY, np.isinf(got)
        yield Sign.SLIGHT, np.abs(got - wanted) <= _little(dtype, wanted)
    else:
        yield Sign.OFF_BY_ONE, np.abs(got - wanted) == 1
        yield Sign.LOW_BITS, np.abs(got - wanted) <= np.abs(wanted * _FP32_ERROR).max()
        yield Sign.SATURATED, (got == dtype.minimum) | (got == dtype.maximum)
    if wanted.size > 2 and len(np.unique(wanted)) > 2:
        yield (
            Sign.REORDERED,
            np.asarray(np.array_equal(np.sort(wanted), np.sort(got), equal_nan=True)),
        )


def _little(dtype: DType, wanted: Array) -> Array:
    """The last half of a significand, which is what a lesser precision loses."""
    share = 2.0 ** -min(dtype.normal_frac / 2, 6)
    return np.where(np.isfinite(wanted), np.abs(wanted) * share, 0)


def _regions(dtype: DType, wanted: Array) -> Iterator[tuple[Sign, Array]]:
    if dtype.is_float:
        yield Sign.NAN_DUE, np.isnan(wanted)
        yield Sign.INFINITY_DUE, np.isinf(wanted)
        yield Sign.SUBNORMAL_DUE, dtype.is_subnormal(wanted)
    if dtype is not DType.BOOL:
        yield Sign.SATURATION_DUE, (wanted == dtype.minimum) | (wanted == dtype.maximum)
    if not wanted.ndim:
        return
    index = np.indices(wanted.shape, sparse=True)
    flat = np.arange(wanted.size).reshape(wanted.shape)
    for lanes in _LANES:
        for position, size in (index[-1], wanted.shape[-1]), (flat, wanted.size):
            yield Sign.TAIL, position >= size - size % lanes
    if wanted.ndim >= 4:
        inner = zip(index[1:-1], wanted.shape[1:-1], strict=True)
        edges = [(at == 0) | (at == size - 1) for at, size in inner]
        yield Sign.BORDER, np.any(np.broadcast_arrays(*edges), axis=0)


def _of_inputs(op: Operator, where: Array) -> Iterator[tuple[Sign, bool]]:
    wrong, right = (
        [_kinds_of_input(op, index) for index in _spread_over(mask, _SAMPLES)]
        for mask in (where, ~where)
    )
    for name in sorted(set.intersection(*wrong)):
        share = (1 + sum(name in kinds for kinds in right)) / (1 + len(right))
        yield Sign.of_input(name), share ** len(wrong) < _LUCK


def _kinds_of_input(op: Operator, index: tuple[int, ...]) -> set[str]:
    types = [value.dtype for operand, value in op.operands() if operand in op.data_operands]
    return {
        name
        for dtype, data in zip(types, op.sources(index), strict=False)
        for name, where in [*special_values(dtype, np.asarray(data)), _negative(dtype, data)]
        if where.any()
    }


def _negative(dtype: DType, data: Array) -> tuple[str, Array]:
    return "negative", dtype.widen(np.asarray(data)) < 0


def _spread_over(mask: Array, count: int) -> Sequence[tuple[int, ...]]:
    """The indices of some marked elements, from the first to the last."""
    marked = np.flatnonzero(mask)
    chosen = marked[np.linspace(0, len(marked) - 1, min(count, len(marked))).astype(int)]
    return [tuple(map(int, np.unravel_index(flat, mask.shape))) for flat in chosen]
