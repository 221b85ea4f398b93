"""Reported mistakes of single operators, for one type, geometry or size."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.binary import LogicalXor
from tosa_conformance.ops.control_flow import CondIf
from tosa_conformance.ops.convolution import Conv2d, DepthwiseConv2d
from tosa_conformance.ops.data_layout import Pad, Slice
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.pooling import AvgPool2d
from tosa_conformance.ops.reduction import ArgMax, ReduceMax
from tosa_conformance.ops.type_conversion import Cast
from tosa_conformance.verifier.mutants.helpers import (
    COREML,
    GITHUB,
    IREE,
    MLX,
    ONEDNN,
    floats,
    given,
    poured,
    propagating,
    reads,
    redo,
    saturated,
    splat_value,
    writes,
)
from tosa_conformance.verifier.mutants.patterns import origin
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "every element",
    "fast-path",
    floats,
    lambda op: op.A.size > 2**31,
    source=MLX + "issues/3591",
    equivalent="No tensor within level 8K has more than 2^31 bytes.",
)
def left_matrix_offset_has_31_bits(op: MatMul) -> Any:
    """Rows of the left operand that end past 2^31 elements give zeros."""
    batch, rows, depth = op.A.shape
    ends = np.arange(1, batch * rows + 1).reshape(batch, rows, 1) * depth
    return np.where(ends > 2**31, 0, op.compute())


@mutant("the padding", "fast-path", floats, given(stride=(1, 1)), source=IREE + "issues/23381")
def suffix_sum_becomes_prefix_sum(op: Conv2d | DepthwiseConv2d) -> Any:
    """A window of ones that sums from each element to the axis's end sums from its start."""
    if op.dilation != (1, 1) or splat_value(op.weight) != 1:
        return None
    height, width = op.input.shape[1:3]
    if op.kernel == (height, 1) and op.pad == (0, height - 1, 0, 0):
        return redo(op, pad=(height - 1, 0, 0, 0))
    if op.kernel == (1, width) and op.pad == (0, 0, 0, width - 1):
        return redo(op, pad=(0, 0, width - 1, 0))
    return None


@mutant("nan_mode", "fast-path", floats, propagating, source=MLX + "issues/577")
def vector_maximum_suppresses_nan(op: ReduceMax) -> Any:
    """The reduction uses an instruction that prefers any number to a NaN."""
    return redo(op, nan_mode="IGNORE")


@mutant(
    "every output channel",
    "fast-path",
    reads("f32"),
    given(stride=(1, 1), dilation=(1, 1)),
    lambda op: op.kernel in ((3, 3), (5, 5)) and op.channels >= 512,
    source=GITHUB + "ARM-software/ComputeLibrary/issues/1103",
)
def winograd_with_512_filters_loses_some(op: Conv2d) -> Any:
    """With 512 filters or more, the Winograd kernel leaves the last quarter of them at zero."""
    return np.where(np.arange(op.channels) < op.channels * 3 // 4, op.compute(), 0)


@mutant(
    "the accumulator has 32 bits",
    "fast-path",
    reads("i8"),
    source=GITHUB + "microsoft/onnxruntime/issues/19109",
)
def unsigned_matmul_saturates_pairs(op: MatMul) -> Any:
    """Activations are made unsigned, and each two adjacent products are summed in 16 bits."""
    return op.compute() + _saturation_error(op.A.values + 128, op.B.values)


@mutant(
    "the accumulator has 32 bits",
    "fast-path",
    reads("i8"),
    source=GITHUB + "microsoft/onnxruntime/issues/14642",
)
def int8_product_saturates_pairs(op: MatMul) -> Any:
    """The left operand is made unsigned, and each two neighbouring products add in 16 bits."""
    return op.compute() + _saturation_error(op.A.values + 128, op.B.values)


@mutant(
    "the accumulator has 32 bits",
    "fast-path",
    reads("i8"),
    lambda op: op.weight.dtype is DType.I8,
    lambda op: op.input_zp.scalar == -128 and op.weight_zp.scalar == 0,
    source=ONEDNN + "issues/1354",
)
def unsigned_convolution_saturates_pairs(op: Conv2d) -> Any:
    """With unsigned data, the products of two neighbouring channels are summed in 16 bits."""
    total = op.compute()
    for pixels, weights in _by_tap(op, op.input.values + 128):
        total = total + _saturation_error(pixels, weights.T)
    return total


@mutant(
    "every input channel",
    "fast-path",
    floats,
    given(kernel=(3, 2), stride=(2, 2), dilation=(1, 1)),
    lambda op: op.pad[::2] == (1, 1) and op.input.shape[3] > 1,
    source=COREML + "issues/2515",
)
def last_pixel_of_3x2_conv_reads_one_channel(op: Conv2d) -> Any:
    """The last pixel of a padded 3x2 convolution with stride 2 sums only the first channel."""
    result = op.compute()
    first_only = np.where(np.arange(op.input.shape[3]) == 0, op.input.values, 0)
    result[:, -1, -1] = redo(op, input=first_only)[:, -1, -1]
    return result


@mutant(
    "the window's position",
    "fast-path",
    floats,
    given(kernel=(7, 7), stride=(4, 4)),
    source=COREML + "issues/1901",
)
def padded_7x7_average_is_shifted(op: AvgPool2d) -> Any:
    """A 7x7 average with stride 4 and padding 3 places its windows one pixel too far on."""
    leading = np.array(op.pad[::2])
    padding = origin(op.input, Slice)
    if isinstance(padding, Pad):
        leading += padding.padding.ints[2:6:2]
    if (leading != 3).any():
        return None
    return redo(op, input=np.roll(op.input.data, (-1, -1), (1, 2)))


@mutant(
    "exclusive or",
    "fast-path",
    lambda op: op.output.size == 1,
    source=GITHUB + "microsoft/onnxruntime/issues/8880",
)
def xor_of_single_elements_gives_the_second(op: LogicalXor) -> Any:
    """The path for operands of one element each hands on the second operand."""
    return op.input2.data


@mutant("the branch's results", "fast-path", source=GITHUB + "microsoft/onnxruntime/issues/3900")
def branches_of_constants_give_zeros(op: CondIf) -> Any:
    """Where both branches hold nothing but constants, their results are never copied out."""
    for block in map(op.block, (op.then_graph, op.else_graph)):
        if not block.outputs or any(node.op != "CONST" for node in block.nodes):
            return None
        if not all(map(block.producer, block.outputs)):
            return None
    return tuple(Value(v.tensor, np.zeros(v.shape, v.dtype.storage)) for v in op.outputs)


@mutant(
    "the dot product",
    "fast-path",
    reads("bf16"),
    source=GITHUB + "openvinotoolkit/openvino/issues/38256",
)
def bf16_product_is_corrupted(op: MatMul) -> Any:
    """A bf16 product comes out several times too large and only faintly like the right one."""
    right = op.compute()
    return 1.5 * right + 5 * np.roll(right, 1)


@mutant(
    "the index along the axis",
    "fast-path",
    lambda op: op.inputs[0].shape[op.axis] == 1,
    source=GITHUB + "apache/mxnet/issues/20842",
)
def argmax_of_one_gives_flat_position(op: ArgMax) -> Any:
    """Along an axis of one element, the index is the position in the whole tensor."""
    return poured(op, np.arange(op.output.size))


@mutant(
    "padding",
    "fast-path",
    reads("i8"),
    lambda op: op.weight.dtype is DType.I8 and any(op.pad[2:]),
    source=ONEDNN + "issues/5080",
)
def int8_side_padding_reads_next_row(op: Conv2d) -> Any:
    """Taps in the left or right padding read the pixels that lie beside the row in memory."""
    return _without_side_padding(op)


@mutant(
    "padding",
    "fast-path",
    floats,
    lambda op: max(op.pad[2:]) > 6 * op.stride[1],
    source=GITHUB + "modular/modular/issues/6712",
)
def only_six_columns_see_the_padding(op: Conv2d) -> Any:
    """Only one tile of six outputs at each end of a row is checked for taps in the padding."""
    column = np.arange(op.output.shape[2])[:, None]
    unchecked = (column >= 6) & (column < len(column) - 6)
    return np.where(unchecked, _without_side_padding(op), op.compute())


@mutant(
    "saturation", "fast-path", reads("f32"), writes("i8"), source=GITHUB + "apache/tvm/issues/19542"
)
def infinity_cast_to_least_int8(op: Cast) -> Any:
    """Positive infinity becomes the least int8, though large finite values saturate."""
    return np.where(np.isposinf(op.input.values), -128, op.compute())


def _by_tap(op: Conv2d, image: Any) -> Iterator[tuple[Any, Any]]:
    """The pixels under each tap, with zero in the padding, and that tap's weights."""
    for tap in np.ndindex(*op.kernel):
        rows, columns = (
            np.arange(op.output.shape[axis + 1]) * op.stride[axis]
            + tap[axis] * op.dilation[axis]
            - op.pad[2 * axis]
            for axis in (0, 1)
        )
        inside = np.outer(
            (rows >= 0) & (rows < image.shape[1]), (columns >= 0) & (columns < image.shape[2])
        )
        if inside.any():
            pixels = image.take(rows, 1, mode="clip").take(columns, 2, mode="clip")
            yield pixels * inside[:, :, None], op.weight.values[:, tap[0], tap[1]]


def _saturation_error(left: Any, right: Any) -> Any:
    """What a matrix product gains if each pair of its terms saturates to 16 bits."""
    error: Any = 0
    for start in range(0, left.shape[-1] - 1, 2):
        pair = left[..., start : start + 2] @ right[..., start : start + 2, :]
        error = error + saturated(DType.I16, pair) - pair
    return error


def _without_side_padding(op: Conv2d) -> Any:
    """The result if reads past either end of a row go on through memory."""
    batch, height, width, depth = op.input.shape
    starts = np.arange(batch * height).reshape(batch, height, 1) * width
    index = starts + np.arange(-op.pad[2], width + op.pad[3])
    wide = op.input.data.reshape(-1, depth).take(index, 0, mode="wrap")
    return redo(op, input=wide, pad=(*op.pad[:2], 0, 0))
