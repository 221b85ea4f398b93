"""Dot products one term at a time, with each partial sum rounded."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.base.window import point_outside_at_border, with_border
from tosa_conformance.ops.convolution import Convolution, DepthwiseConv2d, TransposeConv2d
from tosa_conformance.ops.matmul import MatMul, MatMulTransposed
from tosa_conformance.ops.pooling import Average
from tosa_conformance.ops.reduction import ReduceSum


def in_order(terms: Iterable[Array]) -> Any:
    return sum(terms, np.False_)


def pairwise(terms: Iterable[Array]) -> Any:
    stack: list[Array] = []
    for count, term in enumerate(terms, start=1):
        stack.append(term)
        for _ in range((count & -count).bit_length() - 1):
            stack.append(stack.pop() + stack.pop())
    return in_order(reversed(stack))


def accumulator(op: Any) -> DType:
    dtype: DType = op.matching_rows[0].types.get("acc_t", op.output.dtype)
    return dtype


def summed(
    op: Any, dtype: DType, add: Any = in_order, step: int = 1, *, padding: bool = False
) -> Any:
    """A floating-point result whose products and sums are rounded to `dtype`.

    A `step` of -1 takes the terms backwards. With `padding`, the zeros there are multiplied.
    """
    terms = (term.astype(dtype.storage, copy=False) for term in _terms(op, step, padding))
    total = np.broadcast_to(add(terms), op.output.shape).astype(np.float64)
    if isinstance(op, Average):
        return dtype.widen(dtype.narrow(total / op.count()))
    if isinstance(op, Convolution):
        return op.output.dtype.widen(op.output.dtype.narrow(total)) + op.addend()
    return total


def _operand(value: Value) -> Array:
    """fp32 rounds a product as an accumulator does, and is twice as quick as fp64."""
    is_wide = value.data.dtype == np.float64 or value.dtype.is_block_scaled
    return value.values if is_wide else value.data.astype(np.float32)


def _terms(op: Any, step: int, padding: bool) -> Iterator[Array]:
    values = _operand(op.inputs[0])
    if isinstance(op, ReduceSum):
        yield from np.moveaxis(values, op.axis, 0)[::step].reshape(-1, *op.output.shape)
    elif isinstance(op, Average):
        yield from (window for _, window, _ in _windows(op, values, step, padding))
    elif isinstance(op, MatMul):
        weights = _operand(op.B)
        weights = weights.swapaxes(1, 2) if isinstance(op, MatMulTransposed) else weights
        for c in range(op.kernel_size)[::step]:
            yield values[:, :, c, None] * weights[:, None, c]
    else:
        weights = _operand(op.weight)
        skips_padding = not (padding or np.isfinite(weights).all())
        for tap, window, inside in _windows(op, values, step, padding):
            for term in _products(op, weights, tap, window, step):
                yield np.where(inside, term, 0) if skips_padding else term


def _products(
    op: Any, weights: Array, tap: Sequence[int], window: Array, step: int
) -> Iterator[Array]:
    if isinstance(op, DepthwiseConv2d):
        yield (window[..., None] * weights[tuple(tap)]).reshape(op.output.shape)
    else:
        by_channel = np.ascontiguousarray(weights[(slice(None), *tap)].T)
        for channel in range(len(by_channel))[::step]:
            yield window[..., channel, None] * by_channel[channel]


def _windows(
    op: Any, values: Array, step: int, padding: bool
) -> Iterator[tuple[Sequence[int], Array, Array]]:
    """For each kernel position, what every output reads there and whether that is in the input."""
    taps = _transposed_taps(op) if isinstance(op, TransposeConv2d) else op.taps()
    taps = point_outside_at_border(taps, values)
    bordered = with_border(values, 0)
    real = with_border(np.ones((1, *values.shape[1:-1], 1), bool), False)
    live = [
        np.flatnonzero((index < size).any(axis=0) | padding)[::step]
        for index, size in zip(taps, values.shape[1:-1], strict=True)
    ]
    for tap in product(*live):
        place = (slice(None), *np.ix_(*(index[:, k] for index, k in zip(taps, tap, strict=True))))
        yield tap, bordered[place], real[place]


def _transposed_taps(op: TransposeConv2d) -> list[Array]:
    taps = []
    for axis, stride in enumerate(op.stride):
        outputs = np.arange(op.output.shape[1 + axis])[:, None] - op.out_pad[2 * axis]
        index = outputs - np.arange(op.weight.shape[1 + axis])
        taps.append(np.where(index % stride == 0, index // stride, -1))
    return taps
