"""Mistakes with block-scaled and MX types."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.blocks import BLOCK_SIZE, join_blocks, split_blocks
from tosa_conformance.core.dtypes import Array, DType, scales_of
from tosa_conformance.ops import Operator
from tosa_conformance.ops.convolution import Conv2d, Conv3d, TransposeConv2d
from tosa_conformance.ops.data_layout import Concat, Reverse, Slice, Tile, Transpose
from tosa_conformance.ops.data_nodes import Const
from tosa_conformance.ops.image import Resize
from tosa_conformance.ops.matmul import MatMulTransposed
from tosa_conformance.ops.scatter_gather import RowGather
from tosa_conformance.ops.type_conversion import Cast
from tosa_conformance.verifier.mutants.helpers import (
    ocp_scale,
    quantised,
    reads_blocks,
    right_scale,
    rounded,
    with_data,
    writes_blocks,
)
from tosa_conformance.verifier.mutants.variation import mutant

_TAG = "block-scaled"
_READ, _SCALE = "tensor_read_value_scale", "tosa_reference_check_scale"


def _misread(op: Operator, change: Callable[[DType, Array], Array]) -> Any:
    """The result if `change` gives what is read from each block-scaled input."""
    inputs = (change(v.dtype, v.data) if v.dtype.is_block_scaled else v.data for v in op.inputs)
    return with_data(op, *inputs).compute()


def _with_scales(data: Array, change: Callable[[Array], Array]) -> Array:
    values, scales = split_blocks(data)
    return join_blocks(values, np.resize(change(scales), scales.shape))


def _swap_nibbles(data: Array) -> Array:
    swapped = data.copy()
    values = swapped["value"] if blocks.has_scales(data) else swapped
    values[...] = values.reshape(-1, 2)[:, ::-1].reshape(values.shape)
    return swapped


@mutant(_READ, _TAG, reads_blocks, each=True)
def scale_bias_128(op: Cast | Conv2d | Conv3d | TransposeConv2d | MatMulTransposed) -> Any:
    """A scale's exponent has the bias 128, so that every value is halved."""
    return _misread(op, lambda dtype, data: dtype.widen(data) / 2)


@mutant(_READ, _TAG, reads_blocks, each=True)
def scales_transposed(op: Cast | Conv2d | Conv3d | TransposeConv2d | MatMulTransposed) -> Any:
    """The scales are read as if the block axis came first."""
    return _misread(
        op, lambda dtype, data: _with_scales(data, lambda each: np.moveaxis(each, -1, 0))
    )


@mutant(_READ, _TAG, reads_blocks, each=True)
def first_scale_of_row(op: Cast | Conv2d | Conv3d | TransposeConv2d | MatMulTransposed) -> Any:
    """All blocks of a row get the scale of the first."""

    def first(scales: Array) -> Array:
        return np.broadcast_to(scales[..., :1], scales.shape)

    return _misread(op, lambda dtype, data: _with_scales(data, first))


@mutant(_READ, _TAG, reads_blocks, each=True)
def nibbles_swapped(op: Cast | Conv2d | Conv3d | TransposeConv2d | MatMulTransposed) -> Any:
    """Of two fp4 values in a byte, the one in the high bits is taken first."""
    return _misread(op, lambda dtype, data: _swap_nibbles(data) if dtype.bits == 4 else data)


@mutant(
    "Supported Number Formats", _TAG, lambda op: op.output.dtype.value_t is DType.F4E2M1, each=True
)
def writes_nibbles_swapped(op: Cast | Const) -> Any:
    """Of two fp4 values in a byte, the first goes into the high bits."""
    return _swap_nibbles(op.output.dtype.narrow(op.compute()))


@mutant(_READ, _TAG, reads_blocks, each=True)
def nan_scale_is_a_number(op: Cast | Conv2d | MatMulTransposed) -> Any:
    """The scale with the code 255 is read as 2^128."""

    def read(dtype: DType, data: Array) -> Array:
        return np.asarray(
            dtype.value_t.widen(data["value"]) * np.nan_to_num(scales_of(data), nan=2.0**128)
        )

    return _misread(op, read)


@mutant(_READ, _TAG, reads_blocks)
def least_scale_is_zero(op: Cast) -> Any:
    """A scale is shifted into an fp32 exponent, where the code 0 means zero."""
    return np.where(op.input.scales == DType.F8UE8M0.minimum, 0, op.x)


@mutant(_READ, _TAG, reads_blocks, each=True)
def scales_in_fp16(op: Conv2d | MatMulTransposed) -> Any:
    """Each operand is scaled in fp16, before the product."""
    return _misread(op, lambda dtype, data: rounded(DType.F16, dtype.widen(data)))


@mutant("subnormal values must be supported", _TAG, reads_blocks, each=True)
def small_values_flushed(op: Cast | MatMulTransposed) -> Any:
    """A block's subnormal values are read as zero."""

    def read(dtype: DType, data: Array) -> Array:
        values = dtype.value_t.widen(data["value"])
        return np.asarray(
            (values if dtype is DType.BS32_MXINT8 else dtype.value_t.flush(values))
            * scales_of(data)
        )

    return _misread(op, read)


@mutant("Supported Number Formats", _TAG, reads_blocks, each=True)
def mxint8_in_128ths(op: Cast | MatMulTransposed) -> Any:
    """An mxint8 value has seven fraction bits."""
    return _misread(op, lambda dtype, data: dtype.widen(data) / (1 + (dtype is DType.BS32_MXINT8)))


@mutant(_READ, _TAG, lambda op: all(each.dtype.is_block_scaled for each in op.inputs[:2]))
def weight_scale_ignored(op: Conv2d | Conv3d | TransposeConv2d | MatMulTransposed) -> Any:
    """Only the first operand's scales are applied."""
    first, second = op.inputs[:2]
    return with_data(op, first.data, second.dtype.value_t.widen(second.data["value"])).compute()


@mutant(_SCALE, _TAG, writes_blocks)
def stored_scale_off_by_one(op: Cast) -> Any:
    """The values suit the right scale, and the code above it is stored."""
    return _with_scales(
        op.output.dtype.narrow(op.x), lambda each: (each.view(np.uint8) + 1).view(each.dtype)
    )


@mutant(_SCALE, _TAG, writes_blocks)
def scale_four_times(op: Cast) -> Any:
    """The scale is two steps too large, which wastes the top of the values' range."""
    return quantised(op.output.dtype, op.x, 4 * right_scale(op.output.dtype, op.x))


@mutant(_SCALE, _TAG, writes_blocks)
def scale_too_low(op: Cast) -> Any:
    """The scale is two steps too small, and the largest values saturate."""
    return quantised(op.output.dtype, op.x, right_scale(op.output.dtype, op.x) / 4)


@mutant(_SCALE, _TAG, writes_blocks)
def blocks_on_first_axis(op: Cast) -> Any:
    """A block's largest value is sought along the first axis."""
    largest = blocks.max_abs(op.x.T.reshape(op.x.shape))
    return quantised(op.output.dtype, op.x, op.output.dtype.block_scale(largest))


@mutant(_SCALE, _TAG, writes_blocks)
def scale_ignores_negatives(op: Cast) -> Any:
    """The scale follows from a block's maximum, and not from its largest magnitude."""
    largest = blocks.max_abs(np.maximum(op.x, 0))
    return quantised(op.output.dtype, op.x, op.output.dtype.block_scale(largest))


@mutant(_SCALE, _TAG, writes_blocks)
def zero_block_has_scale_one(op: Cast) -> Any:
    """A block of zeros gets the scale 1, in place of the least."""
    return quantised(
        op.output.dtype, op.x, np.where(blocks.max_abs(op.x), right_scale(op.output.dtype, op.x), 1)
    )


@mutant(_SCALE, _TAG, writes_blocks, lambda op: op.output.dtype.value_t.has_nan)
def fp8_values_overflow(op: Cast) -> Any:
    """With the OCP's scale, an fp8 value past the largest does not saturate."""
    dtype = op.output.dtype
    scales = ocp_scale(dtype, op.x)
    values = op.x / blocks.for_each_element(scales, op.x.shape)
    return join_blocks(dtype.value_t.narrow(values), DType.F8UE8M0.narrow(scales))


@mutant(_SCALE, _TAG, writes_blocks, lambda op: not op.output.dtype.value_t.has_nan)
def small_values_wrap(op: Cast) -> Any:
    """With the OCP's scale, a value that rounds up past the largest carries into the sign."""
    dtype = op.output.dtype
    result = quantised(dtype, op.x, ocp_scale(dtype, op.x))
    carries = op.x / scales_of(result) >= dtype.value_t.overflow_threshold
    result["value"].view(np.uint8)[carries] = 1 << dtype.bits - 1
    return result


@mutant(_READ, _TAG, writes_blocks, each=True)
def scales_left_in_place(
    op: Concat | Reverse | Slice | Tile | Transpose | RowGather | Resize,
) -> Any:
    """The values are moved, and the scales are copied in their old order."""
    return _with_scales(op.compute(), lambda _: op.inputs[0].data["scale"][..., ::BLOCK_SIZE])
