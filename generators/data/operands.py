"""Data recipes for operands that have a domain of their own: shifts, indices, tables, scales."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.general import any_size, half_range
from tosa_conformance.generators.data.recipe import (
    INTEGERS,
    Domain,
    Request,
    Slot,
    operands_for,
    recipe,
    recipe_for,
)
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.type_conversion import Rescale


@recipe_for(INTEGERS)
def shift_amounts(request: Request) -> Any:
    """Legal shifts. In a large tensor, each meets every special value of the other operand."""
    bits = request.dtype.bits
    if request.size >= 1024:
        row = np.arange(request.size) // 32
        return (row if bits <= 32 else row * (bits - 1) // 31) % bits
    amounts = np.array([*range(bits), *[0, 1, bits - 1] * (bits // 8)])
    return request.random.choices(amounts, request.size)


@recipe
def divisors(request: Request) -> Any:
    """Values of every size, but never 0."""
    values = np.asarray(any_size(request))
    return np.where((values == 0) | (values == -1), -3, values)


def _rows_to_index(request: Request) -> int:
    row_count = request.op.argument(Role.ROW_COUNT)
    rows = int(request.op.inputs[0].shape[1] - (row_count.scalar - 1 if row_count else 0))
    if rows < 1:
        raise InputError("there are fewer rows than the row count")
    return rows


@recipe_for(operands_for(Role.INDICES))
def indices(request: Request) -> Any:
    """Rows to gather, with the first and the last among them."""
    last = _rows_to_index(request) - 1
    chosen = request.random.integers(0, last, request.size)
    chosen[-1], chosen[0] = 0, last
    return chosen


@recipe_for(operands_for(Role.INDICES))
def unique_indices(request: Request) -> Any:
    """Rows to scatter to, none of them twice in a batch, and the last one first."""
    batches, count = request.shape
    rows = _rows_to_index(request)
    if count > rows:
        raise InputError(f"{count} indices cannot all differ among {rows} rows")
    keys = request.random.bits(batches * rows).reshape(batches, rows).copy()
    keys[0, -1] = 0
    return keys.argsort(kind="stable")[:, :count]


@recipe_for(operands_for(Role.INDICES))
def in_order(request: Request) -> Any:
    """0, 1, 2 and so on along the last axis: indices that change nothing."""
    return np.resize(np.arange(request.shape[-1]) % _rows_to_index(request), request.size)


@recipe_for(operands_for(Role.TABLE))
def table(request: Request) -> Any:
    """Entries with every slope that TABLE allows."""
    if request.dtype is DType.I8:
        return request.random.permutation(request.size) - 128
    entries = np.asarray(half_range(request))
    entries[:8] = [-32768, -1, 32766, 32767, -1, -32768, -32767, 0][: request.size]
    return entries


@recipe_for(INTEGERS)
def multipliers(request: Request) -> Any:
    """Normalised multipliers for RESCALE."""
    top = request.dtype.maximum
    return request.random.integers(top // 2 + 1, top, request.size)


@recipe_for(operands_for(Role.SHIFT))
def scale_shifts(request: Request) -> Any:
    """Shifts at which the input's range covers about twice the output's."""
    value, multiplier, *_, output_zp = request.op.inputs
    loss = min(value.dtype.bits, 40) - min(output_zp.dtype.bits, 24)
    shift = max(multiplier.dtype.bits - 2 + loss, value.dtype.bits % 32 + 2)
    return request.random.integers(shift - 1, min(shift + 1, 62), request.size)


def _is_rescaled(slot: Slot) -> bool:
    return slot.record is Rescale and slot.operand in Rescale.data_operands


@recipe_for(Domain("the input of RESCALE", _is_rescaled))
def scalable(request: Request) -> Any:
    """Inputs for RESCALE whose results are mostly unsaturated, and often next to a tie."""
    op: Any = request.op
    dtype, size = request.dtype, request.size
    shift = np.resize(op.shift.values, size)
    unit = (1 << shift) / np.maximum(np.resize(op.multiplier.values, size), 1)
    modulus = 1 << dtype.bits
    low, high = (0, modulus - 1) if op.input_unsigned else (dtype.minimum, dtype.maximum)
    zero_point = op.input_zp.scalar % modulus if op.input_unsigned else op.input_zp.scalar
    legal = (1 << (shift - 1)) - 1 if op.scale32 else unit * 2.0**30
    reach = np.minimum(
        np.minimum(unit * 2.0 ** min(op.output.dtype.bits, 30) * 0.7, legal), modulus
    )
    least, most = np.maximum(-reach, low - zero_point), np.minimum(reach, high - zero_point)
    values = least + request.random.uniform(size) * (most - least)
    # DOUBLE_ROUND moves a tie by 2^30 in the product, so stay that close to some of them.
    nudge = request.random.choices(np.array([0, 0, 0.5, -0.5]), size) * 2.0 ** (30 - shift)
    at_tie = np.rint((np.floor(values / unit) + 0.5 + nudge * (shift > 31)) * unit)
    kind = request.random.integers(0, 15, size)
    values = np.select([kind < 8, kind == 8, kind == 9], [at_tie, least, most], values)
    return np.trunc(np.clip(values, least, most)).astype(np.int64) + zero_point
