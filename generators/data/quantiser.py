"""Zero points, multipliers and shifts, as a quantiser derives them from the range of the data."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.data.ranges import seen_values
from tosa_conformance.generators.data.recipe import Request
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.ops.unary import Negate

_WIDE_REACH = 1 << 14  # of an int32 result, so that a product of two fits
_MOST_GAIN = 4  # of one channel's scale over the whole tensor's


def drawn_zero_point(random: Random) -> int:
    """A third of real activations follow a ReLU, and have the lowest zero point."""
    return int(random.pick([-128, random.integer(-90, -1), random.integer(1, 90)]))


def input_zero_point(request: Request) -> int:
    is_first = request.operand is request.op.roles[Role.ZERO_POINT]
    return request.source.zero_point if is_first and request.dtype is DType.I8 else 0


def output_zero_point(request: Request) -> int:
    op = request.op
    if request.dtype is not DType.I8:
        return 1 << 15 if isinstance(op, Rescale) and op.output_unsigned else 0
    if not isinstance(op, Rescale):
        given = int(op.argument(Role.ZERO_POINT).scalar)
        centre = -1 - given if isinstance(op, Negate) else given
        return int(np.clip(centre + request.random.integer(-9, 9), -128, 127))
    values = _centred(request, op)
    low, high = min(values.min(), 0), max(values.max(), 0)
    lowest = 0 if op.output_unsigned else -128
    return lowest + round(255 * -low / ((high - low) or 1))


def shifts(request: Request) -> Any:
    op: Any = request.op
    if op.multiplier.known is None:
        full = 2.0 ** (op.multiplier.dtype.bits - 1)
        return np.clip(np.ceil(np.log2(full / _scales(request, op))) - 1, 2, 62)
    return np.clip(
        np.rint(np.log2(np.maximum(op.multiplier.values, 1) / _scales(request, op))), 2, 62
    )


def multipliers(request: Request) -> Any:
    """Each is then moved a little, so that one result of its channel is next to a tie."""
    op: Any = request.op
    unit = 2.0 ** np.resize(op.shift.values, request.size)
    scales = np.resize(_scales(request, op), request.size)
    columns = _by_channel(request, _centred(request, op))
    value = np.sort(columns, axis=0)[len(columns) * 3 // 4]
    # DOUBLE_ROUND moves a tie by 2^30 in the product. Half of that tells it from SINGLE_ROUND.
    nudge = np.where(unit > 2.0**31, np.sign(value) * 2.0**29, 0)
    if op.rounding_mode != "DOUBLE_ROUND":
        nudge = nudge * request.random.integers(0, 1, request.size)
    at_tie = ((np.floor(value * scales) + 0.5) * unit - nudge) / np.where(value == 0, 1, value)
    chosen = np.where(np.abs(value * scales) >= 8, at_tie, scales * unit)
    return np.clip(np.rint(chosen), 0, request.dtype.maximum)


def _centred(request: Request, op: Rescale) -> Array:
    seen = op.dtype.narrow(seen_values(request.source, op.dtype))
    return np.asarray(op.with_inputs([Value(op.input.tensor, seen), *op.inputs[1:]]).centred())


def _by_channel(request: Request, values: Array) -> Array:
    return values.reshape(-1, request.size if request.source.read else 1)


def _scales(request: Request, op: Rescale) -> Array:
    """For each channel, about the scale at which the data just fills the output's range."""
    dtype, columns = op.output_zp.dtype, _by_channel(request, _centred(request, op))
    low, high = (0, (1 << dtype.bits) - 1) if op.output_unsigned else (dtype.minimum, dtype.maximum)
    if dtype is DType.I32:
        low, high = -_WIDE_REACH, _WIDE_REACH
    rooms = op.output_offset() - low, high - op.output_offset()
    extents = np.maximum(-columns.min(axis=0), 0), np.maximum(columns.max(axis=0), 0)
    # A side with next to no room is meant to saturate, as where a ReLU is folded in.
    steps = np.max(
        [
            extent / room
            for extent, room in zip(extents, rooms, strict=True)
            if room > sum(rooms) / 8
        ],
        axis=0,
    )
    steps = np.maximum(steps, steps.max() / _MOST_GAIN) if steps.any() else np.ones(1)
    return (0.85 + Random(request.shared_seed).uniform(request.size) / 4) / steps
