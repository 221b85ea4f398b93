"""Recipes for block-scaled tensors, and for the floats that are cast to them or meet them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from tosa_conformance.core.blocks import (
    BLOCK_SIZE,
    SCALE_STORAGE,
    for_each_element,
    join_blocks,
    scale_shape,
)
from tosa_conformance.core.dtypes import Array
from tosa_conformance.generators.data.general import any_size, random
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.data.recipe import FLOATS, Domain, Request, recipe_for
from tosa_conformance.ops.type_conversion import Cast

_BLOCK_SCALED = Domain("block-scaled types", lambda slot: slot.dtype.is_block_scaled)
_CAST = Domain("casts of floats", lambda slot: slot.record is Cast and slot.dtype.is_float)
_SPIKES = 4  # in a block
# The scale 1, both ends, NaN, and some that keep a narrow result finite.
_SCALE_CODES = (127, 0, 254, 255, 120, 130, 1, 113)


def _block_count(request: Request) -> int:
    return math.prod(scale_shape(request.shape))


def _by_block(request: Request, values: Array) -> Array:
    """One value for each block, as one for each element."""
    return for_each_element(np.resize(values, scale_shape(request.shape)), request.shape)


def _one_in_each_block(request: Request) -> Array:
    """A mask of one element of each block, at a random place."""
    places = _by_block(request, request.random.integers(0, BLOCK_SIZE - 1, _block_count(request)))
    return np.asarray(np.arange(request.size).reshape(request.shape) % BLOCK_SIZE == places)


def _spiky(request: Request) -> Array:
    """In each block a few large values of one sign, at places that all operands share.

    Their products outweigh the rest, so even the wide bound of a bf16 sum can be missed.
    """
    places = Random(request.shared_seed).permutation(BLOCK_SIZE) < _SPIKES
    is_spike = np.resize(places, request.shape[-1:])
    sizes = (1 + request.random.uniform(request.size).reshape(request.shape)) / 2
    others = np.reshape(random(request), request.shape) / 32
    signs = _by_block(request, request.random.signs(_block_count(request)))
    return np.where(is_spike, sizes * signs, others)


@recipe_for(FLOATS)
def blocks(request: Request) -> Any:
    """Each block has a sign and a size of its own, and a few values far above the others."""
    steps = request.random.integers(1, 5, _block_count(request))
    exponents = np.cumsum(steps) % 6 - 2  # so neighbours never have the same
    return _spiky(request) * _by_block(request, 2.0**exponents)


@recipe_for(FLOATS)
def far_blocks(request: Request) -> Any:
    """Blocks of sizes from 2^-90 to 2^90. Those of a second operand make up for the first's."""
    exponents = Random(request.shared_seed).integers(60, 90, scale_shape(request.shape)[-1])
    exponents[request.position % 2 :: 2] *= -1
    return blocks(request) * _by_block(request, 2.0**exponents)


@recipe_for(FLOATS, knows_blocks=True)
def odd_blocks(request: Request) -> Any:
    """Blocks of zeros, with one outlier, with a NaN or an infinity, and at the range's ends."""
    dtype = request.dtype.access_t
    infinity = math.inf if dtype.has_infinity else math.nan
    patterns = [(0, 0), (1 / 64, 224), (-0.0, -0.0), (1, math.nan), (1 / 64, -3), (0, 0.75)]
    if not request.op.sums_products:  # there, fp32 would overflow or flush before the product
        patterns += [(1, infinity), (1, -infinity), (1, dtype.maximum), (1, dtype.minimum)]
        patterns += [(dtype.normal_min, 0), (0, dtype.subnormal_min), (dtype.maximum / 8, 0)]
    factors, odd_ones = (_by_block(request, each) for each in np.array(patterns).T)
    is_odd = _one_in_each_block(request)
    return np.where(is_odd, odd_ones, np.reshape(random(request), request.shape) * factors)


@recipe_for(_CAST)
def block_edges(request: Request) -> Any:
    """Each block's largest value is at or beside a point where its scale or its rounding changes.

    The other values are ties of the result's type.
    """
    source, value_t = request.dtype, request.op.outputs[0].dtype.value_t
    binade = 2.0 ** math.floor(math.log2(value_t.maximum))
    edges = np.array([value_t.overflow_threshold, value_t.maximum, binade]) / binade
    edges = source.widen(source.narrow(edges))
    sizes = np.concatenate(
        [edges, edges - source.spacing(np.nextafter(edges, 0)), edges + source.spacing(edges)]
    )
    largest = _by_block(request, np.concatenate([sizes, -sizes]))
    near = np.asarray(any_size(replace(request, dtype=value_t)))
    ties = (near + np.copysign(value_t.spacing(near) / 2, near)) / binade
    ties = np.where(np.abs(ties) < 1, ties, ties / 4).reshape(request.shape)
    is_largest = _one_in_each_block(request)
    factors = _by_block(request, 2.0 ** request.random.integers(-2, 6, _block_count(request)))
    return np.where(is_largest, largest, ties) * factors


def _from_codes(request: Request, value_codes: Array, scale_codes: Array) -> Array:
    values = value_codes.astype(np.uint8).view(request.dtype.value_t.storage)
    scales = scale_codes.astype(np.uint8).view(SCALE_STORAGE)
    return join_blocks(
        np.resize(values, request.shape), np.resize(scales, scale_shape(request.shape))
    )


@recipe_for(_BLOCK_SCALED, knows_blocks=True)
def codes(request: Request) -> Any:
    """Every code of the values. In 2,048 elements each meets the ends of the scale, and NaN."""
    block, kinds = np.arange(_block_count(request)), len(_SCALE_CODES)
    scales = np.take(_SCALE_CODES, (block + block // kinds) % kinds)
    return _from_codes(request, request.random.permutation(1 << request.dtype.bits), scales)


@recipe_for(_BLOCK_SCALED, knows_blocks=True)
def every_scale(request: Request) -> Any:
    """Every code of the scale in 256 blocks, with any values."""
    values = request.random.integers(0, (1 << request.dtype.bits) - 1, request.size)
    return _from_codes(request, values, np.arange(256))


@recipe_for(_BLOCK_SCALED, knows_blocks=True)
def lone_codes(request: Request) -> Any:
    """Each row has one value that is not 0, and 256 rows have every code. No sum can hide one."""
    rows = np.arange(request.size // request.shape[-1])
    values = np.zeros((len(rows), request.shape[-1]), np.uint8)
    values[rows, rows * 7 % request.shape[-1]] = rows % (1 << request.dtype.bits)
    return _from_codes(request, values, request.random.integers(120, 128, _block_count(request)))
