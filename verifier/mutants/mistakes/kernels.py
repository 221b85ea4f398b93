"""Mistakes in a kernel that is chosen by shape, by size or by the form of its operands."""

from typing import Any

import numpy as np

from tosa_conformance.ops.binary import Add
from tosa_conformance.ops.convolution import Conv2d, DepthwiseConv2d
from tosa_conformance.ops.image import Resize
from tosa_conformance.ops.pooling import MaxPool2d
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.verifier.mutants.helpers import (
    GITHUB,
    after,
    floats,
    given,
    integers,
    reads,
    redo,
    single,
    wrap,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "every row of the kernel",
    "fast-path",
    reads("i8"),
    lambda op: op.input.shape[1] == 1 < op.kernel[0] and op.output.shape[2] % 4 == 0,
    source=GITHUB + "ARM-software/CMSIS_5/issues/1542",
)
def row_kernel_takes_tall_kernels(op: Conv2d) -> Any:
    """The kernel for an input of one row reads only the first row of the weights."""
    return redo(op, weight=np.repeat(op.weight.data[:, :1], op.kernel[0], axis=1))


@mutant(
    "stride",
    "fast-path",
    reads("i8"),
    given(kernel=(2, 2), stride=(2, 2)),
    lambda op: op.input.shape[2] < 7,
    source=GITHUB + "ARM-software/ComputeLibrary/issues/924",
)
def narrow_pool_steps_by_one(op: MaxPool2d) -> Any:
    """The 2x2 kernel moves by one column in rows that are shorter than its vector."""
    return redo(op, stride=(2, 1))


@mutant(
    "every input channel",
    "fast-path",
    floats,
    given(kernel=(3, 3), stride=(1, 1)),
    lambda op: op.input.shape[0] == 1 and op.input.shape[3] % 32 == op.channels % 32 == 0,
    source=GITHUB + "ml-explore/mlx/issues/1873",
)
def winograd_loses_a_tap(op: Conv2d) -> Any:
    """The transform for blocks of 32 channels drops the last tap of the last channel."""
    weight = op.weight.values.copy()
    weight[:, -1, -1, -1] = 0
    return redo(op, weight=weight)


@mutant(
    "the accumulator has 48 bits",
    "accumulator",
    reads("i16"),
    given(kernel=(1, 1)),
    lambda op: not op.bias.data.any(),
    source=GITHUB + "tensorflow/tensorflow/issues/53763",
)
def pointwise_without_bias_sums_in_32_bits(op: Conv2d) -> Any:
    """The accumulator's type is taken from a bias that is not there."""
    return wrap(op.compute(), 32)


@mutant(
    "every element",
    "long-axis",
    integers,
    lambda op: max(op.output.shape[:-1], default=1) > 1 << 13,
    source=GITHUB + "VeriSilicon/TIM-VX/issues/554",
)
def rows_past_13_bits_not_written(op: Add) -> Any:
    """An outer axis is counted in 13 bits."""
    axis = int(np.argmax(op.output.shape[:-1]))
    return np.where(np.indices(op.output.shape, sparse=True)[axis] < 1 << 13, op.compute(), 0)


@mutant(
    "coordinates are integers",
    "rounding-tie",
    given(mode="NEAREST_NEIGHBOR"),
    lambda op: all(2 * axis.offset == axis.denominator - axis.numerator for axis in op.axes),
    source=GITHUB + "microsoft/onnxruntime/issues/28291",
)
def half_pixel_coordinate_in_fp32(op: Resize) -> Any:
    """A half-pixel coordinate is divided out in fp32, and falls just short of an exact tie."""
    image = op.input.data
    for position, axis in enumerate(op.axes, start=1):
        centres = single(np.arange(op.output.shape[position]) + 0.5)
        source = centres / single(axis.numerator / axis.denominator)
        image = image.take(np.floor(source).astype(int), position, mode="clip")
    return image


@mutant("every element", "long-axis", reads("i8"), lambda op: op.input.size > 1 << 16)
def input_past_64_kb_wraps(op: Conv2d | DepthwiseConv2d) -> Any:
    """Addresses in the input have 16 bits."""
    return redo(op, input=np.resize(op.input.data.ravel()[: 1 << 16], op.input.shape))


@mutant("every input channel", "lanes", reads("i8"), lambda op: op.input.shape[3] % 16 == 0)
def whole_vectors_lose_the_last(op: Conv2d) -> Any:
    """With no tail of channels, the vector loop ends one lane early."""
    return _with_channels(op, op.input.shape[3] - 1)


@mutant(
    "the bias",
    "fast-path",
    reads("i8"),
    lambda op: is_constant(op.weight) and is_constant(op.bias) and not is_constant(op.input),
)
def packed_bias_ignores_zero_point(op: Conv2d | DepthwiseConv2d) -> Any:
    """The input's zero point is not folded into a bias that is packed ahead of time."""
    return redo(op, input_zp=0)


@mutant("every input channel", "lanes", reads("i8"), given(kernel=(1, 1)))
def pointwise_stops_at_128_channels(op: Conv2d) -> Any:
    """A 1x1 kernel takes only the first panel of input channels."""
    return _with_channels(op, 128)


@mutant(
    "DOUBLE_ROUND",
    "rounding-tie",
    after(DepthwiseConv2d),
    given(rounding_mode="DOUBLE_ROUND"),
    lambda op: op.input.shape[-1] >= 128,
)
def wide_depthwise_rounds_once(op: Rescale) -> Any:
    """The fused kernel for many channels has only a single rounding."""
    return redo(op, rounding_mode="SINGLE_ROUND")


def _with_channels(op: Conv2d, count: int) -> Any:
    is_read = np.arange(op.input.shape[3]) < count
    return redo(op, input=np.where(is_read, op.input.data, op.input_zp.scalar))
