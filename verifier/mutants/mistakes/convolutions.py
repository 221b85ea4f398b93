"""Mistakes in the convolutions."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.convolution import (
    Conv2d,
    Conv3d,
    Convolution,
    DepthwiseConv2d,
    Forward,
    TransposeConv2d,
)
from tosa_conformance.ops.pooling import AvgPool2d, MaxPool2d
from tosa_conformance.oracle.partial_sums import summed
from tosa_conformance.verifier.backend import Crashed
from tosa_conformance.verifier.mutants.helpers import (
    EXECUTORCH,
    LLVM,
    given,
    integers,
    reads,
    redo,
    unsigned,
    wrap,
    writes,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("integer types with zero points of 0", "zero-point", integers, source=LLVM + "pull/130293")
def depthwise_zero_points_mean_float(op: DepthwiseConv2d) -> Any:
    """Zero points of 0 select a floating-point addition, which does not compile."""
    if op.input_zp.scalar == op.weight_zp.scalar == 0:
        raise Crashed("a floating-point addition has integer operands")


@mutant("BC may be 1", "broadcast", each=True, source=LLVM + "pull/89059")
def bias_not_broadcast(op: Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d) -> Any:
    """A bias of one element is indexed by channel, and zeros follow it."""
    return redo(op, bias=np.pad(op.bias.values, (0, op.channels - op.bias.size)))


@mutant(
    "padding adds nothing",
    "padding zero-point",
    reads("i8"),
    each=True,
    source=EXECUTORCH + "pull/13576",
)
def pads_with_raw_zero(op: Conv2d | Conv3d | DepthwiseConv2d) -> Any:
    """Padding holds 0, not the zero point."""
    inside = redo(op, input_zp=0)
    weights = op.factors()[1].astype(np.int64)
    sums = (
        weights.sum((0, 1)).ravel()
        if op.name == "DEPTHWISE_CONV2D"
        else weights.reshape(op.channels, -1).sum(1)
    )
    return inside - op.input_zp.scalar * sums


@mutant("weight_zp", "zero-point", each=True)
def ignores_weight_zero_point(op: Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d) -> Any:
    """Weights are assumed to be symmetric."""
    return redo(op, weight_zp=0)


@mutant("pad is top, bottom, left, right", "padding", each=True)
def pad_order(op: Conv2d | DepthwiseConv2d | AvgPool2d | MaxPool2d) -> Any:
    """The padding is read as top, left, bottom, right."""
    top, bottom, left, right = op.pad
    return redo(op, pad=(top, left, bottom, right))


@mutant("stride is y, then x", each=True)
def strides_swapped(
    op: Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d | AvgPool2d | MaxPool2d,
) -> Any:
    """The strides are read innermost first."""
    return redo(op, stride=op.stride[::-1])


@mutant("dilation is y, then x", each=True)
def dilations_swapped(op: Conv2d | Conv3d | DepthwiseConv2d) -> Any:
    """The dilations are read innermost first."""
    return redo(op, dilation=op.dilation[::-1])


@mutant("pad", "padding")
def conv_pads_evenly(op: Forward) -> Any:
    """Padding is taken for SAME, with the smaller half in front."""
    totals = np.add(op.pad[::2], op.pad[1::2])
    return redo(op, pad=tuple(np.stack([totals // 2, totals - totals // 2], 1).ravel()))


@mutant("pad", "padding")
def conv_dilates_padding(op: Forward) -> Any:
    """The padding is scaled by the dilation."""
    return redo(op, pad=tuple(np.multiply(op.pad, np.repeat(op.dilation, 2))))


@mutant("padding adds nothing", "padding")
def conv_repeats_edge(op: Forward) -> Any:
    """Coordinates are clamped to the input."""
    amounts = [(0, 0), *np.reshape(op.pad, (-1, 2)), (0, 0)]
    if np.prod(np.add(op.input.shape, np.sum(amounts, axis=1))) > 1 << 24:
        return None  # the padding of a case at the level's limits would fill the memory
    return redo(op, input=np.pad(op.input.data, amounts, "edge"), pad=(0,) * len(op.pad))


@mutant("the weight's index")
def conv_flips_kernel(op: Conv2d) -> Any:
    """It is a true convolution, not a correlation."""
    return redo(op, weight=op.weight.data[:, ::-1, ::-1])


@mutant("weights are OHWI", "layout-rewrite")
def conv_weights_read_as_oihw(op: Conv2d) -> Any:
    """The weights are relabelled, not transposed."""
    oc, kh, kw, ic = op.weight.shape
    return redo(op, weight=op.weight.data.reshape(oc, ic, kh, kw).transpose(0, 2, 3, 1))


@mutant("stride", "operator-rewrite")
def conv_pointwise_ignores_stride(op: Conv2d) -> Any:
    """A 1x1 kernel becomes a matrix product over consecutive pixels."""
    return redo(op, stride=(1, 1)) if op.kernel == (1, 1) else None


@mutant("pad", "operator-rewrite")
def conv_pointwise_ignores_padding(op: Conv2d | DepthwiseConv2d) -> Any:
    """A 1x1 kernel takes a path that knows no padding."""
    return redo(op, pad=(0, 0, 0, 0)) if op.kernel == (1, 1) else None


@mutant("stride")
def conv_stride_dropped_when_dilated(op: Forward) -> Any:
    """The path for dilated kernels assumes a stride of one."""
    return redo(op, stride=(1,) * len(op.stride)) if max(op.dilation) > 1 else None


@mutant("pad starts with the depth", "padding")
def conv3d_depth_padding_last(op: Conv3d) -> Any:
    """The depth's padding is read from the end."""
    return redo(op, pad=op.pad[-2:] + op.pad[:-2])


@mutant("every input channel is read", "long-axis")
def conv_drops_channel_tail(op: Conv2d | Conv3d | TransposeConv2d) -> Any:
    """Input channels after the last whole block of eight are left out."""
    depth = op.input.shape[-1]
    return (
        redo(
            op,
            weight=np.where(
                np.arange(depth) < depth // 8 * 8, op.weight.values, op.weight_zp.scalar
            ),
        )
        if depth > 8
        else None
    )


@mutant("the bias of each channel", "per-channel")
def conv_bias_repeats_per_block(op: Convolution) -> Any:
    """The bias pointer does not advance between blocks of sixteen channels."""
    return redo(op, bias=np.resize(op.bias.data[:16], op.bias.size))


@mutant("every batch is computed")
def conv_first_batch_only(op: Convolution) -> Any:
    """The input pointer does not advance with the batch."""
    return redo(op, input=np.broadcast_to(op.input.data[:1], op.input.shape))


@mutant("the bias has out_t", "overflow", writes("i48"))
def conv_int48_bias_in_32_bits(op: Convolution) -> Any:
    """The bias is stored as int32."""
    return redo(op, bias=wrap(op.bias.values, 32))


@mutant("int4 is signed", "unsigned")
def conv_int4_weights_unsigned(op: Convolution) -> Any:
    """Nibbles are unpacked without their signs."""
    return redo(op, weight=unsigned(op.weight)) if op.weight.dtype is DType.I4 else None


@mutant("the packing of int4")
def conv_int4_nibbles_swapped(op: Convolution) -> Any:
    """The high nibble is taken first."""
    order = np.minimum(np.arange(op.weight.size) ^ 1, op.weight.size - 1)
    return (
        redo(op, weight=op.weight.data.ravel()[order].reshape(op.weight.shape))
        if op.weight.dtype is DType.I4
        else None
    )


@mutant("weights span their type", "overflow", integers)
def conv_weights_symmetric_range(op: Convolution) -> Any:
    """A weight of -128 becomes -127."""
    return redo(op, weight=np.maximum(op.weight.values, -127))


@mutant("input_zp is signed", "zero-point", reads("i8"))
def conv_zero_point_unsigned(op: Convolution) -> Any:
    """The input's zero point is zero-extended."""
    return redo(op, input_zp=unsigned(op.input_zp))


@mutant("acc_type", "accumulator", reads("f16 bf16"), given(acc_type=DType.F32))
def conv_ignores_acc_type(op: Convolution) -> Any:
    """Sums are kept in the output's type."""
    return summed(op, op.output.dtype)


@mutant("the output channel is c * M + m", "per-channel")
def depthwise_multiplier_outermost(op: DepthwiseConv2d) -> Any:
    """The output channel is m * C + c."""
    order = np.arange(op.channels).reshape(op.weight.shape[2:]).T.ravel()
    return redo(op, bias=0)[..., order] + op.addend()


@mutant("the bias index is c * M + m", "per-channel")
def depthwise_bias_by_input_channel(op: DepthwiseConv2d) -> Any:
    """The bias is indexed by c alone."""
    return redo(op, bias=op.bias.data[np.arange(op.bias.size) // op.weight.shape[3]])


@mutant("the weight's index")
def transpose_conv_flips_kernel(op: TransposeConv2d) -> Any:
    """The rewrite to a convolution does not reverse the kernel."""
    return redo(op, weight=op.weight.data[:, ::-1, ::-1])


@mutant("out_pad", "padding")
def transpose_conv_padding_negated(op: TransposeConv2d) -> Any:
    """Positive padding crops, as in other frameworks."""
    return redo(op, out_pad=tuple(-amount for amount in op.out_pad))


@mutant("out_pad may be negative", "negative-offset")
def transpose_conv_ignores_negative_padding(op: TransposeConv2d) -> Any:
    """Nothing is cropped from the top or left."""
    return redo(op, out_pad=tuple(max(amount, 0) for amount in op.out_pad))


@mutant("the bias is added everywhere", "padding")
def transpose_conv_gaps_lack_bias(op: TransposeConv2d) -> Any:
    """Outputs that no tap reaches are never written."""
    reached = op.dot(np.ones(op.input.shape), np.ones(op.weight.shape)) > 0
    return np.where(reached, op.compute(), 0)


@mutant("gaps add nothing", "zero-point", reads("i8"))
def transpose_conv_stuffs_raw_zeros(op: TransposeConv2d) -> Any:
    """The input is spread out with 0, not the zero point."""
    sums = op.factors()[1].astype(np.int64).sum((1, 2, 3))
    return redo(op, input_zp=0) - op.input_zp.scalar * sums
