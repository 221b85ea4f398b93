"""Named recipes for the contents of a tensor. Each hunts a kind of mistake."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.named_values import special_values
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.data.recipe import (
    FLOATS,
    Domain,
    Request,
    recipe,
    recipe_for,
    uniform_recipe,
)
from tosa_conformance.ops.base.roles import Role

_CONVERTED = Domain(
    "the data operands of an operator with a result",
    lambda slot: slot.operand in slot.record.data_operands and slot.record.output_operands,
)


def from_bits(dtype: DType, bits: Array) -> Array:
    """The values with the given low bits."""
    if dtype is DType.BOOL:
        return np.asarray(bits & 1 != 0)
    if dtype.is_float:
        codes = bits.astype(f"u{dtype.storage.itemsize}") & (1 << dtype.bits) - 1
        return dtype.widen(codes.view(dtype.storage))
    spare = 64 - dtype.bits
    return np.asarray(np.maximum(bits.astype(np.int64) << spare >> spare, dtype.minimum))


def powers_of_two(request: Request, low: int, high: int) -> Array:
    """Positive floats spread evenly over the exponents from `low` to `high`."""
    exponents = request.random.integers(low, high, request.size).astype(np.int32)
    return np.asarray(np.ldexp(1 + request.random.uniform(request.size), exponents))


def sprinkled(request: Request, values: Array, one_in: int) -> Array:
    """Overwrite about one element in `one_in` with special values, each used once."""
    special = special_values(request.dtype)
    count = min(len(special), (request.size + 1) // one_in)
    # The most telling values come first, but even a tiny tensor may get any of them.
    chosen = special[request.random.permutation(min(len(special), max(count, 9)))[:count]]
    values[request.random.permutation(request.size)[:count]] = chosen
    return values


@uniform_recipe
def random(request: Request) -> Any:
    """Integers of the whole range, or floats of moderate size."""
    dtype = request.dtype
    if dtype.is_float:
        return np.asarray(powers_of_two(request, -3, 1) * request.random.signs(request.size))
    return request.random.integers(dtype.minimum, dtype.maximum, request.size)


@uniform_recipe
def distinct(request: Request) -> Any:
    """Values from the whole range that seldom repeat, so that a misplaced element shows."""
    dtype, size = request.dtype, request.size
    if dtype is DType.BOOL:
        return request.random.permutation(size) % 2
    if dtype.bits > 8:
        bits = request.random.bits(size)
    else:
        rounds = request.random.bits(-(-size // 2**dtype.bits) << dtype.bits)
        bits = rounds.reshape(-1, 2**dtype.bits).argsort(kind="stable").ravel()[:size]
    values = from_bits(dtype, bits)
    if dtype.is_float:
        values = np.where(np.isnan(values), random(request), values)
    return sprinkled(request, values, 4)


@uniform_recipe
def any_size(request: Request) -> Any:
    """Finite values in which every exponent, or every bit length, is as likely as another."""
    dtype, size = request.dtype, request.size
    if not dtype.is_float:
        return np.asarray(random(request) >> request.random.integers(0, dtype.bits - 1, size))
    values = from_bits(dtype, request.random.bits(size))
    return np.where(np.isfinite(values), values, random(request))


@uniform_recipe
def wide(request: Request) -> Any:
    """Floats from 2^-12 to 2^7, where functions change their behavior."""
    if not request.dtype.is_float:
        return any_size(request)
    return np.asarray(powers_of_two(request, -12, 6) * request.random.signs(request.size))


@uniform_recipe
def half_range(request: Request) -> Any:
    """Integers of which any two can be added or subtracted."""
    return np.asarray(random(request) >> 1 if request.dtype.is_integer else random(request))


@recipe
def summable(request: Request) -> Any:
    """Integers as large as they can be for all of them to be added up."""
    if not request.dtype.is_integer:
        return np.asarray(random(request))
    limit = request.dtype.maximum // request.line_length
    return request.random.integers(-limit, limit, request.size)


@uniform_recipe
def small(request: Request) -> Any:
    """Whole numbers that stay in range through a chain of operators."""
    limit = int(min(request.dtype.maximum, 100 if request.dtype.bits > 8 else 12))
    return request.random.integers(int(max(-limit, request.dtype.minimum)), limit, request.size)


@uniform_recipe
def positive(request: Request) -> Any:
    """Random values above zero."""
    if request.dtype.is_float:
        return np.abs(random(request))
    return request.random.integers(1, request.dtype.maximum, request.size)


@uniform_recipe
def negative(request: Request) -> Any:
    """Random values below zero, which show a maximum that starts from 0 or pads with it."""
    return -np.asarray(positive(request))


@recipe
def near_one(request: Request) -> Any:
    """Factors whose product neither overflows nor vanishes, in any order."""
    spread = min(0.5, 4 / request.line_length)
    offsets = spread * (2 * request.random.uniform(request.size) - 1)
    return np.asarray((1 + offsets) * request.random.signs(request.size))


@uniform_recipe
def extremes(request: Request) -> Any:
    """The ends of an integer range, which need the whole accumulator; or floats of one sign."""
    dtype = request.dtype
    if dtype.is_float:
        return 1 + request.random.uniform(request.size) / 2
    ends = np.array([dtype.minimum] * 7 + [dtype.maximum])
    return request.random.choices(ends, request.size)


@recipe
def special(request: Request) -> Any:
    """Special values. Two operands of 1,024 elements meet in every pair of them."""
    values = special_values(request.dtype)
    if request.size < 32 ** (request.position + 1):
        return np.resize(values[request.random.permutation(len(values))], request.size)
    return np.asarray(values[np.arange(request.size) // 32**request.position % 32 % len(values)])


@uniform_recipe
def some_special(request: Request) -> Any:
    """A few special values among ordinary ones, so that most sums stay finite."""
    return sprinkled(request, np.array(random(request)), 24)


@uniform_recipe
def mixed(request: Request) -> Any:
    """Special values, and twice as many of a wide range."""
    return sprinkled(request, np.array(wide(request)), 3)


@uniform_recipe
def tiny(request: Request) -> Any:
    """Subnormal values and their normal neighbours in the first operand; large ones after it."""
    dtype = request.dtype
    if not dtype.is_float:
        return np.asarray(small(request))
    if request.position:
        return np.asarray(random(request) * (16 if request.position == 1 else 0))
    return np.asarray(random(request) * dtype.normal_min)


@recipe
def neighbours(request: Request) -> Any:
    """Operands that are equal, or differ in their last bit."""
    dtype, size = request.dtype, request.size
    base = Random(request.shared_seed).bits(size)
    values = from_bits(dtype, base + request.random.integers(0, 1, size).view(np.uint64))
    return np.where(np.isnan(values), 1, values)


@uniform_recipe
def ties(request: Request) -> Any:
    """Only -1, 0 and 1, so that many elements are equal."""
    return request.random.integers(int(max(-1, request.dtype.minimum)), 1, request.size)


@recipe_for(Domain("types of up to 16 bits", lambda slot: slot.dtype.bits <= 16))
def every(request: Request) -> Any:
    """Every bit pattern of a type of up to 16 bits. A second operand changes 256 times slower."""
    return from_bits(request.dtype, np.arange(request.size) >> (8 * request.position))


@recipe_for(_CONVERTED)
def rounding(request: Request) -> Any:
    """Values at and beside the points where rounding to the result's type changes direction."""
    source, target, size = request.dtype, request.op.outputs[0].dtype, request.size
    if target.is_float and target is not source:
        near = np.asarray(any_size(replace(request, dtype=target)))
        near[: min(size, 4)] = [target.maximum, target.minimum, 0, target.normal_min][:size]
        ties = near + np.copysign(target.spacing(near) / 2, near)
    else:
        limits = [sign * (2.0**bits - 0.5) for bits in (7, 15, 23, 31) for sign in (1, -1)]
        ties = request.random.integers(-9, 8, size) + 0.5
        ties[::2] = request.random.choices(np.array([*limits, -128.5, -32768.5, 0, 1, -3]), size)[
            ::2
        ]
    step = source.spacing(ties) if source.is_float else 1
    beside = ties + step * request.random.choices(np.array([-1, 0, 0, 1]), size)
    in_range = np.abs(beside) < float(source.maximum)
    return np.where(in_range, beside, 0).astype(np.float64 if source.is_float else np.int64)


@recipe
def lines(request: Request) -> Any:
    """In each run of elements that is reduced, one extreme or NaN: first, last or in between."""
    op, dtype = request.op, request.dtype
    spatial = list(range(1, len(request.shape) - 1))
    axes = [op.argument(Role.AXIS)] if Role.AXIS in op.roles else spatial
    values = np.array(small(request) if dtype.is_float else half_range(request))
    values = dtype.widen(dtype.narrow(values)).reshape(request.shape)
    moved = np.moveaxis(values, axes, range(-len(axes), 0))
    table = moved.reshape(-1, math.prod(request.shape[axis] for axis in axes))
    length = table.shape[1]
    places = [0, length - 1, length // 2, max(0, length - 3)]
    patterns = _line_patterns(dtype)
    for number, line in enumerate(table[: len(patterns) * len(places)]):
        fill, odd_one = patterns[number % len(patterns)]
        if fill is not None:
            line[:] = fill
        line[places[number // len(patterns)]] = odd_one
    return np.moveaxis(table.reshape(moved.shape), range(-len(axes), 0), axes)


def _line_patterns(dtype: DType) -> list[tuple[Any, Any]]:
    """Pairs of what fills a line (None keeps ordinary values) and what one element is."""
    low, high = dtype.minimum, dtype.maximum
    patterns = [(low, low), (high, high), (low, high), (high, low), (None, high), (None, low)]
    if not dtype.is_float:
        return patterns if dtype is DType.BOOL else [*patterns, (low, low + 1), (high, high - 1)]
    nan, inf = math.nan, math.inf if dtype.has_infinity else high
    return [
        *((None, nan), (nan, nan), (nan, -inf), (nan, inf), (nan, -1), (inf, nan)),
        *((-inf, -inf), (inf, inf), (-inf, low), (inf, high), (None, inf), (None, -inf)),
        *((-0.0, 0.0), (0.0, dtype.subnormal_min), (None, 0.0), (-1, -0.5), *patterns[4:]),
    ]


@recipe_for(FLOATS)
def nans(request: Request) -> Any:
    """NaNs of both signs, whose payload is a single bit anywhere in the mantissa."""
    dtype, index = request.dtype, np.arange(request.size)
    bits = f"u{dtype.bits // 8}"
    payloads = (1 << (index // 2 % dtype.normal_frac)) | ((index % 2) << (dtype.bits - 1))
    return (dtype.narrow([math.inf]).view(bits) | payloads.astype(bits)).view(dtype.storage)


@recipe_for(_CONVERTED)
def overflow_edges(request: Request) -> Any:
    """Values at and beside the result type's largest, the tie above it, and the step after it."""
    source, target = request.dtype, request.op.outputs[0].dtype
    if not (source.is_float and target.is_float):
        raise InputError("overflow_edges does not apply: it is for casts between float types")
    step = float(target.spacing(np.asarray(target.maximum)))
    edges = target.maximum + step * np.array([-3, -1, -0.5, 0, 0.5, 1, 2])
    edges = source.widen(source.narrow(np.minimum(edges, source.maximum)))
    below, above = edges - source.spacing(np.nextafter(edges, 0)), edges + source.spacing(edges)
    sizes = np.concatenate([below, edges, above, [source.maximum]])
    return np.resize(np.stack([sizes, -sizes], axis=1), request.size)


@recipe_for(FLOATS)
def signed_zeros(request: Request) -> Any:
    """Zeros of both signs, among a few values that are less."""
    return request.random.choices(np.array([0.0, -0.0, 0.0, -0.0, -1.0]), request.size)


@recipe
def some_infinite(request: Request) -> Any:
    """Ordinary values, but the first is the largest that the type has: infinity, if it can be."""
    values = np.array(random(request))
    values[0] = math.inf if request.dtype.has_infinity else request.dtype.maximum
    return values


@recipe
def rare_ties(request: Request) -> Any:
    """Ordinary values, whose greatest and least occur about three times along the axis."""
    values = np.array(small(request))
    marks = request.random.integers(0, max(2, request.line_length // 3), request.size)
    return np.select([marks == 0, marks == 1], [values.max() + 1, values.min() - 1], values)


@recipe
def rising(request: Request) -> Any:
    """Ordinary values, but each row's greatest is one of its last two."""
    values = np.reshape(np.array(small(request)), (-1, request.shape[-1] if request.shape else 1))
    rows = np.arange(len(values))
    values[rows, -1 - rows % min(2, values.shape[1])] = values.max() + 1 + rows % 8
    return values
