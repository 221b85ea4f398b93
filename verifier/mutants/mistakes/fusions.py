"""Mistakes in merging two operators into one."""

from typing import Any

import numpy as np

from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.base.elementwise import Binary
from tosa_conformance.ops.binary import Add
from tosa_conformance.ops.convolution import Conv2d, Convolution, DepthwiseConv2d
from tosa_conformance.ops.data_layout import Pad, Transpose
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.pooling import AvgPool2d, MaxPool2d
from tosa_conformance.ops.reduction import ArgMax
from tosa_conformance.ops.type_conversion import Cast, Rescale
from tosa_conformance.ops.unary import Exp, Log, Negate
from tosa_conformance.verifier.mutants.helpers import (
    GITHUB,
    LLVM,
    after,
    again,
    floats,
    integers,
    producer,
    reads,
    redo,
    saturated,
    spread,
    wrap,
    writes,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "explicit padding counts in the divisor",
    "padding-rewrite",
    after(Pad),
    source=LLVM + "pull/164599",
)
def pad_merged_into_avg_pool(op: AvgPool2d) -> Any:
    """A PAD of zeros becomes the pool's own padding."""
    return _padding_merged(op) if producer(op.input).pad_const.scalar == 0 else None


@mutant("explicit padding is read", "padding-rewrite", after(Pad))
def pad_merged_into_max_pool(op: MaxPool2d) -> Any:
    """A PAD becomes the pool's own padding, whatever its value."""
    return _padding_merged(op)


@mutant("explicit padding is read", "padding-rewrite", after(Pad))
def pad_merged_into_conv(op: Conv2d | DepthwiseConv2d) -> Any:
    """A PAD becomes the convolution's own padding, whatever its value."""
    return _padding_merged(op)


@mutant("explicit padding is read", "padding-rewrite", after(Pad))
def zero_pad_merged_despite_zero_point(op: Conv2d | DepthwiseConv2d) -> Any:
    """A PAD of zeros is merged although the zero point is not 0."""
    return _padding_merged(op) if producer(op.input).pad_const.scalar == 0 else None


@mutant("pad", "padding-rewrite", after(Pad))
def pad_replaces_conv_padding(op: Conv2d | DepthwiseConv2d) -> Any:
    """The merged padding replaces the convolution's own, instead of adding to it."""
    return redo(op, pad=(0, 0, 0, 0))


@mutant("pad_const", "padding-rewrite", after(Pad))
def pads_merged_with_one_value(op: Pad) -> Any:
    """Two PADs become one with the second's value."""
    return redo(op, input1=again(op.input1, pad_const=op.pad_const.data))


@mutant("nan_mode", "fusion", floats, after(Clamp), source=LLVM + "pull/121951")
def clamps_merged_ignoring_nan(op: Clamp) -> Any:
    """The merged clamp always ignores NaN."""
    return redo(op, input=again(op.input, nan_mode="IGNORE"), nan_mode="IGNORE")


@mutant("nan_mode", "fusion", floats, after(Clamp))
def clamps_merged_with_second_mode(op: Clamp) -> Any:
    """The merged clamp has the second one's mode."""
    return redo(op, input=again(op.input, nan_mode=op.nan_mode))


@mutant("apply_clip_s", "fusion", after(Clamp))
def clamps_merged_when_disjoint(op: Clamp) -> Any:
    """The ranges are intersected even if they do not meet."""
    first = producer(op.input)
    return redo(op, min_val=max(op.min_val, first.min_val), max_val=min(op.max_val, first.max_val))


@mutant("apply_clip_s", "fusion", after(Clamp))
def first_clamp_dropped(op: Clamp) -> Any:
    """The second clamp's bounds replace the first's."""
    return redo(op, input=producer(op.input).x)


@mutant("apply_clip_s", "fusion", after(Rescale))
def clamp_after_rescale_dropped(op: Clamp) -> Any:
    """Saturation is taken to cover the activation."""
    return op.x


@mutant("apply_clip_s", "fusion", after(Rescale))
def clamp_fused_before_zero_point(op: Clamp) -> Any:
    """The fused activation clamps before the zero point is added."""
    zero_point = producer(op.input).output_offset()
    return saturated(op.dtype, redo(op, input=op.x - zero_point) + zero_point)


@mutant("apply_clip_s", "fusion", after(Convolution))
def clamp_fused_before_bias(op: Clamp) -> Any:
    """The fused activation comes before the bias."""
    bias = producer(op.input).addend()
    return redo(op, input=op.x - bias) + bias


@mutant("the bias", "fusion", after(Convolution))
def add_replaces_conv_bias(op: Add) -> Any:
    """An addition fused into a convolution takes the place of its bias."""
    return op.compute() - producer(op.input1).addend()


@mutant("each result is rounded and clipped", "fusion", after(Rescale))
def rescales_merged(op: Rescale) -> Any:
    """The first RESCALE's saturation is lost."""
    first = producer(op.input)
    return redo(
        op, centred=lambda: op.centred() + first.scaled() + first.output_offset() - first.reference
    )


@mutant("truncate", "operator-rewrite", integers, after(Cast))
def integer_casts_merged(op: Cast) -> Any:
    """A narrowing cast and the next one become a single cast."""
    first = producer(op.input)
    return redo(op, input=first.x) if first.dtype.is_integer else None


@mutant("round_to_nearest_int", "operator-rewrite", integers, after(Cast))
def cast_through_integer_dropped(op: Cast) -> Any:
    """A round trip from floating point through an integer is deleted."""
    first = producer(op.input)
    return first.x if first.dtype.is_float and op.output.dtype.is_float else None


@mutant("true is 1", "operator-rewrite", reads("bool"), after(Cast))
def cast_through_bool_dropped(op: Cast) -> Any:
    """A round trip through bool is deleted."""
    return producer(op.input).x


@mutant("zero points and saturation", "operator-rewrite", integers, after(Negate))
def negations_cancel(op: Negate) -> Any:
    """Two negations are deleted."""
    return producer(op.input1).x


@mutant(
    "LOG of a negative value is NaN", "operator-rewrite", after(Log), source=LLVM + "pull/156434"
)
def exp_of_log_dropped(op: Exp) -> Any:
    """EXP after LOG is deleted, at any precision wrongly for negative inputs."""
    return producer(op.input1).x


@mutant(
    "padding is top, bottom, left, right",
    "padding-rewrite",
    after(Pad),
    source=GITHUB + "microsoft/onnxruntime/issues/26708",
)
def merged_pad_exchanges_bottom_and_left(op: AvgPool2d) -> Any:
    """A PAD of zeros is merged with the padding counted, but with two amounts exchanged."""
    first = producer(op.input)
    amounts = first.padding.ints
    if any(amounts[:2] + amounts[6:]) or first.pad_const.scalar != 0 or amounts[3] <= amounts[4]:
        return None
    return redo(op, input=np.roll(op.input.data, amounts[3] - amounts[4], axis=2))


@mutant(
    "broadcasting",
    "broadcast",
    floats,
    after(MatMul),
    lambda op: op.output.size > op.input1.size,
    source=GITHUB + "microsoft/onnxruntime/issues/3764",
)
def wider_addend_fused_as_bias(op: Add) -> Any:
    """An addend that makes the result larger becomes the product's bias, and is cut to fit."""
    return spread(op, op.a + op.b[tuple(slice(size) for size in op.input1.shape)])


@mutant(
    "ADD comes before the saturation",
    "idiom",
    writes("i8"),
    after(Add),
    source=GITHUB + "uxlfoundation/oneDNN/issues/1870",
)
def residual_added_after_narrowing(op: Rescale | Cast) -> Any:
    """A run-time addend of a convolution is read in the narrow type of the output."""
    total = producer(op.input)
    if not isinstance(producer(total.input1), Conv2d) or is_constant(total.input2):
        return None
    return redo(op, input=total.a + wrap(total.b, 8))


@mutant(
    "the index is along the axis",
    "layout-rewrite",
    after(Binary),
    lambda op: op.input.rank > 1 and min(op.input.shape[-2:]) >= 8,
    source=GITHUB + "pytorch/pytorch/issues/178964",
)
def tiled_argmax_indexes_within_tile(op: ArgMax) -> Any:
    """With one transposed operand the loops are tiled, and the index is that within a tile."""
    transposed = [isinstance(producer(each), Transpose) for each in producer(op.input).inputs]
    return op.compute() % 4 if sum(transposed) == 1 else None


def _padding_merged(op: Any) -> Any:
    first = producer(op.input)
    amounts = first.padding.ints
    if any(amounts[:2] + amounts[6:]):
        return None
    return redo(op, input=first.input1.data, pad=tuple(np.add(op.pad, amounts[2:6])))
