"""Data that suits its place in a network, so that results neither vanish nor saturate."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.generators.data import quantiser
from tosa_conformance.generators.data.general import powers_of_two, random, ties
from tosa_conformance.generators.data.ranges import FLOAT_REACH, reach_of, seen_values
from tosa_conformance.generators.data.recipe import (
    FLOATS,
    INTEGERS,
    Domain,
    Request,
    Slot,
    recipe,
    recipe_for,
)
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.comparison import Equal
from tosa_conformance.ops.pooling import Average, Largest
from tosa_conformance.ops.reduction import ArgMax, ReduceExtremum, ReduceMin, ReduceSum

_TYPICAL_SUM = FLOAT_REACH / 2.5
_BOUND_PER_TERM = 1 / 16  # the most that the bound of a float sum should be, of one large term
# What a first input is multiplied by and moved by, in parts of its reach, on each attempt.
_ATTEMPTS = ((1, 0), (0.25, 0), (0.5, 0.55), (0.5, -0.55), (0.05, 0.06), (8, 0), (1e-4, 0))
_SHARES_TRUE = (0.5, 0.1, 0.9, 0.03, 0.97, 0.3, 0.7)


@recipe
def calibrated(request: Request) -> Any:
    """Whatever suits the operand's role, and the data that the operator is fed."""
    operand = request.operand
    if operand and operand.role in _BY_ROLE:
        values = np.asarray(_BY_ROLE[operand.role](request))
        return values.ravel() if values.size == request.size else np.resize(values, request.size)
    if request.source.read and request.source.read().dtype == request.dtype.storage:
        return _like_source(request)
    return _activations(request)


def _activations(request: Request) -> Any:
    op, dtype, size = request.op, request.dtype, request.size
    attempt = request.source.attempt % len(_ATTEMPTS)
    if dtype is DType.BOOL:
        return request.random.uniform(size) < _SHARES_TRUE[attempt]
    if isinstance(op, Equal):
        return ties(request)
    if dtype.is_integer and dtype.bits <= 16 and (rivals := _rivals(request)) > 8:
        # Evenly spread, the best of many would always be the type's own limit.
        values = 2 / (1 + request.random.uniform(size) * rivals / 2) - 1
        return np.floor((-values if isinstance(op, ReduceMin) else values) * dtype.maximum)
    if dtype.bits <= 16 and not dtype.is_float:
        return random(request)
    factor, shift = _ATTEMPTS[0 if request.position else attempt]
    bell = request.random.uniform(size) + request.random.uniform(size) - 1
    values = ((bell * factor + shift) * reach_of(dtype)).reshape(request.shape)
    if not dtype.is_float:
        return np.where(request.random.integers(0, 15, size), values.ravel(), 0)
    if isinstance(op, ReduceSum):
        return _thinned(request, values, (op.axis,), op.matching_rows[0].types["acc_t"])
    if isinstance(op, Average) and math.prod(op.kernel) > 64:
        return _thinned(request, values, (1, 2), op.acc_type)
    return values


def _rivals(request: Request) -> int:
    """How many elements each result is the greatest or the least of."""
    if isinstance(request.op, Largest):
        return math.prod(request.op.kernel)
    return request.line_length if isinstance(request.op, ReduceExtremum | ArgMax) else 1


def _like_source(request: Request) -> Any:
    """A second operand in the range of the first. EQUAL also meets equal elements."""
    if request.dtype is DType.BOOL:
        return random(request)
    seen = seen_values(request.source, request.dtype).ravel()
    values = request.random.choices(seen, request.size)
    if isinstance(request.op, Equal) and seen.size == request.size:
        return np.where(request.random.integers(0, 5, request.size), values, seen)
    if isinstance(request.op, Equal):
        return values
    spread = max(float(np.std(seen)), float(np.abs(seen).mean()) / 4) or 1
    values = values + spread * (2 * request.random.uniform(request.size) - 1)
    return np.clip(values, request.dtype.minimum, request.dtype.maximum)


def _weights(request: Request) -> Any:
    """Integers of the whole range. Floats are scaled to give sums of a moderate size."""
    op = request.op
    assert isinstance(op, DotProduct)
    values = np.reshape(random(request), request.shape)
    if not request.dtype.is_float:
        centre = op.inputs[-1].scalar  # so that the sums have both signs
        return centre + values * (1 - abs(centre) / request.dtype.maximum)
    values = _thinned(request, values, op.summed_axes, op.accumulator)
    gain = np.sqrt(np.mean(np.sum(values**2, op.summed_axes))) * _typical_input(request)
    # A power of two is the same whatever the last bits of the input were.
    return values * 2.0 ** round(math.log2(_TYPICAL_SUM / gain))


def _thinned(request: Request, values: Array, axes: tuple[int, ...], acc_t: DType) -> Array:
    """Shrink most terms of each long sum, so that losing one of the others breaks its bound.

    The last term always stays large: tails are where kernels go wrong.
    """
    terms = math.prod(values.shape[axis] for axis in axes)
    bound = request.op.dot_product_rule(np.ones(1), terms, acc_t).above
    kept = max(2, int(_BOUND_PER_TERM / np.max(bound)))
    if kept >= terms:
        return values
    is_large = request.random.uniform(values.size).reshape(values.shape) < (kept - 1) / terms
    is_large[tuple(-1 if axis in axes else slice(None) for axis in range(values.ndim))] = True
    return np.where(is_large, values, values * (kept / terms / 2))


def _typical_input(request: Request) -> float:
    seen = seen_values(request.source, request.op.inputs[0].dtype)
    size = np.sqrt(np.mean((seen - float(request.source.zero_point)) ** 2))
    return float(size) or 1


def _bias(request: Request) -> Any:
    """About half the size of the sums that it is added to."""
    op = request.op
    assert isinstance(op, DotProduct)
    limit = _TYPICAL_SUM
    if not request.dtype.is_float:
        limit = math.sqrt(op.kernel_size) * _typical_input(request) * op.inputs[1].dtype.maximum / 2
    return limit * (2 * request.random.uniform(request.size) - 1)


_BY_ROLE: dict[Role | None, Any] = {
    Role.WEIGHT: _weights,
    Role.BIAS: _bias,
    Role.ZERO_POINT: quantiser.input_zero_point,
    Role.OUTPUT_ZERO_POINT: quantiser.output_zero_point,
    Role.MULTIPLIER: quantiser.multipliers,
    Role.SHIFT: quantiser.shifts,
}


@recipe_for(FLOATS)
def rare_special(request: Request) -> Any:
    """Calibrated values, with NaN, each infinity and each zero once among them."""
    return _with_once(request, [math.inf, math.nan, -math.inf, 0.0, -0.0])


@recipe_for(FLOATS)
def rare_far(request: Request) -> Any:
    """Calibrated values, with a few whose EXP or square leaves the type, and a few near zero."""
    root = math.sqrt(request.dtype.maximum)
    sizes = [1.1 * math.log(request.dtype.maximum), 2 * root, 1000, 20, 2.0**-13, 2 / root]
    return _with_once(request, [sign * size for size in sizes for sign in (1, -1)])


def _with_once(request: Request, others: Sequence[float]) -> Any:
    """The others lie close together, so that most lines and windows hold none."""
    values = np.array(calibrated(request), np.float64).ravel()
    gap = max(1, min(request.line_length + 1, values.size // (2 * len(others))))
    places = (1 + gap * np.arange(len(others)))[: values.size // 2]
    values[places] = others[: places.size]
    return values


@recipe
def pruned(request: Request) -> Any:
    """Calibrated weights of which three in four are 0, as kernels for sparse layers want them."""
    return np.where(request.random.integers(0, 3, request.size), 0, np.ravel(calibrated(request)))


@recipe_for(INTEGERS)
def narrow(request: Request) -> Any:
    """Within two steps of the zero point, so that a product needs a scale of 1 or more."""
    is_weight = request.operand is not None and request.operand.role is Role.WEIGHT
    centre = request.op.inputs[-1].scalar if is_weight else request.source.zero_point
    values = centre + request.random.integers(-2, 2, request.size)
    return np.clip(values, request.dtype.minimum, request.dtype.maximum)


@recipe_for(Domain("an integer bias", lambda slot: _is_bias(slot) and slot.dtype.is_integer))
def near_limit(request: Request) -> Any:
    """A bias that takes the sums into the top half of the accumulator's range, some to its end."""
    op = request.op
    assert isinstance(op, DotProduct)
    largest_sum = op.kernel_size << (op.inputs[0].dtype.bits + op.inputs[1].dtype.bits)
    room = max(0, request.dtype.maximum - largest_sum)
    shares = np.minimum(1, 0.5 + request.random.uniform(request.size) * 0.75)
    return np.floor(room * shares) * request.random.signs(request.size)


def _is_bias(slot: Slot) -> bool:
    return slot.operand is not None and slot.operand.role is Role.BIAS


@recipe
def diagonal(request: Request) -> Any:
    """Ones where the last two indices are equal: a product with it copies or selects."""
    *_, rows, columns = (1, 1, *request.shape)
    return np.resize(np.eye(rows, columns), request.size)


@recipe
def triangle(request: Request) -> Any:
    """Ones up to the diagonal: a causal mask, or the matrix of a running sum."""
    *_, rows, columns = (1, 1, *request.shape)
    return np.resize(np.tri(rows, columns), request.size)


@recipe
def zero_point(request: Request) -> Any:
    """What stands for zero in the operator's input."""
    return np.full(request.size, request.source.zero_point)


@recipe
def factors(request: Request) -> Any:
    """Multipliers and divisors that leave a value at much the same size."""
    signs = request.random.signs(request.size)
    if request.dtype.is_float:
        return powers_of_two(request, -2, 0) * signs
    return request.random.integers(1, min(request.dtype.maximum, 100), request.size) * signs


@recipe
def short_shifts(request: Request) -> Any:
    """Shifts that leave some bits of a moderate value."""
    return request.random.integers(0, min(request.dtype.bits // 2, 12), request.size)


@recipe_for(FLOATS)
def mean_factor(request: Request) -> Any:
    """One over the number of elements that the reductions just before have added up."""
    return np.full(request.size, 1 / request.source.summed() if request.source.summed else 1)
