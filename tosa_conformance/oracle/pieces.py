"""Cuts a large operator into pieces, so that its 64-bit working values are never all in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core.accuracy import EXACT, Band, PerElement, rounded_up
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Tensor
from tosa_conformance.ops import Operator

Place: TypeAlias = tuple[slice, ...]  # in the whole output

MAX_ELEMENTS = 1 << 18  # that a piece reads and writes, if it can be cut that far
_WORTH_CUTTING = 0.7  # both halves of a convolution read all of its weights, and some of one input


def size_of(op: Operator) -> int:
    return sum(value.size for value in (*op.inputs, *op.outputs))


def pieces_of(
    op: Operator, corner: tuple[int, ...] | None = None
) -> Iterator[tuple[Place, Operator]]:
    shape, size = op.outputs[0].shape, size_of(op)
    corner = corner or (0,) * len(shape)
    for axis in op.separable_axes if size > MAX_ELEMENTS else ():
        if (middle := shape[axis] // 2) == 0:
            continue
        halves = op.piece(axis, 0, middle), op.piece(axis, middle, shape[axis])
        if max(map(size_of, halves)) <= _WORTH_CUTTING * size:
            yield from pieces_of(halves[0], corner)
            moved = (*corner[:axis], corner[axis] + middle, *corner[axis + 1 :])
            yield from pieces_of(halves[1], moved)
            return
    yield tuple(slice(start, start + n) for start, n in zip(corner, shape, strict=True)), op


def joined(tensor: Tensor, pieces: Iterable[tuple[Place, Array, Band]]) -> tuple[Array, Band]:
    """The whole result and its band, from those of the pieces."""
    dtype, lead = tensor.dtype, EXACT
    data = np.empty(tensor.shape, dtype.storage)
    error_t = np.float32 if dtype.is_float else np.int64
    reference: Array = data
    below, above, flags = (_Field(tensor, kind) for kind in (error_t, error_t, np.uint8))
    done: list[Place] = []
    for place, part, band in pieces:
        tolerance = band.tolerance
        if lead.is_exact and tolerance is not EXACT:
            lead = tolerance
        if reference is data and band.reference is not part:
            reference = np.empty(tensor.shape)
            for earlier in done:  # such as a piece that is all NaN
                reference[earlier] = dtype.widen(data[earlier])
        data[place] = part
        if reference is not data:
            reference[place] = band.reference
        narrow = _single_if_alike if dtype.is_float else np.asarray
        below.put(place, narrow(tolerance.below))
        if lead.above is not lead.below:
            above.put(place, narrow(tolerance.above))
        flags.put(place, tolerance.flags)
        done.append(place)
    data.flags.writeable = False
    if lead is EXACT:
        return data, Band(data, EXACT)
    above = below if lead.above is lead.below else above
    return data, Band(
        reference, replace(lead, below=below.value, above=above.value, flags=flags.value)
    )


def _single_if_alike(errors: PerElement) -> Array:
    """In fp32, unless some lie outside its normal range."""
    single = rounded_up(errors)
    return single if (single <= np.multiply(errors, 1 + 2.0**-22)).all() else np.asarray(errors)


class _Field:
    """One part of a tolerance. It stays a number for as long as every piece has that number."""

    def __init__(self, tensor: Tensor, storage: type) -> None:
        self.shape, self.storage = tensor.shape, storage
        self.value: Any = 0

    def put(self, place: Place, part: Any) -> None:
        if not any(span.start for span in place) and np.ndim(part) == 0:
            self.value = np.asarray(part).item()
        elif np.ndim(self.value) or np.ndim(part) or part != self.value:
            if not np.ndim(self.value):
                self.value = np.full(self.shape, self.value, self.storage)
            if np.asarray(part).dtype == np.float64:
                self.value = self.value.astype(np.float64, copy=False)
            self.value[place] = part
