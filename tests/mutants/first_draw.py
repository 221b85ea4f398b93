"""Twenty reported mistakes, drawn without a look at the cases."""

import math

import numpy as np

from mutants.table import mutant
from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.activation import Activation, Clamp, Erf, Sigmoid, Tanh
from tosa_conformance.ops.base.elementwise import Binary
from tosa_conformance.ops.binary import Add, Maximum, Minimum, Mul, Pow, Sub
from tosa_conformance.ops.comparison import Greater, GreaterEqual, Select
from tosa_conformance.ops.convolution import Conv2d, DepthwiseConv2d, TransposeConv2d
from tosa_conformance.ops.data_layout import Pad, Reshape, Slice, Tile
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.reduction import ArgMax, ReduceSum
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.ops.unary import Exp, Function, Log, Reciprocal, Rsqrt
from tosa_conformance.verifier.mutants.helpers import (
    GITHUB,
    after,
    again,
    floats,
    given,
    half_away,
    is_private,
    producer,
    reads,
    redo,
    rounded,
    splat_value,
    with_data,
    writes,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.patterns import before, both_orders, origin


@mutant(
    "padding is top, bottom, left, right",
    "",
    reads("f32"),
    after(Pad),
    source=GITHUB + "google/XNNPACK/issues/958",
)
def merged_pad_exchanges_left_and_right(op: Conv2d | DepthwiseConv2d):
    """A PAD of zeros is merged into the convolution with its left and right amounts exchanged."""
    first = producer(op.input)
    amounts = first.padding.ints
    if any(amounts[:2] + amounts[6:]) or first.pad_const.scalar != 0 or not is_private(op.input):
        return None
    return redo(op, input=np.roll(op.input.data, amounts[5] - amounts[4], axis=2))


@mutant(
    "the zero point and the saturation",
    "",
    writes("i8"),
    given(per_channel=True),
    after(Conv2d),
    source=GITHUB + "google/XNNPACK/issues/1922",
)
def per_channel_conv_reads_garbage_limits(op: Rescale):
    """An int8 convolution with a scale for each channel is clamped to one meaningless value."""
    return np.full(op.output.shape, -62) if _is_symmetric_int8(producer(op.input)) else None


@mutant(
    "each channel has its own scale and bias",
    "",
    reads("i8"),
    after(Rescale),
    given(max_val=127),
    source=GITHUB + "Tencent/ncnn/issues/3122",
)
def requantised_relu_mixes_channel_halves(op: Clamp):
    """Requantising two pixels of 8 channels with ReLU gives half of them another's parameters."""
    scale = producer(op.input)
    conv = producer(scale.input)
    if not _is_symmetric_int8(conv) or conv.channels % 8 or not conv.bias.values.any():
        return None
    if op.min_val != scale.output_offset():
        return None
    _, height, width, depth = op.input.shape
    pixel, channel = np.arange(height * width).reshape(height, width, 1), np.arange(depth)
    mixed = (pixel < height * width // 2 * 2) & (pixel % 2 != channel // 4 % 2)
    sums = (scale.x - conv.addend())[..., channel ^ 4] + conv.addend()
    return redo(op, input=np.where(mixed, again(op.input, input=sums)[..., channel ^ 4], op.x))


@mutant(
    "each tap adds to its own output",
    "",
    reads("f32"),
    given(kernel=(4, 4), stride=(2, 2)),
    lambda op: op.input.shape[2] >= 4,
    source=GITHUB + "Tencent/ncnn/issues/202",
)
def upsampling_4x4_loads_the_row_above(op: TransposeConv2d):
    """The vector loop of a 4x4 kernel with stride 2 starts every other row from the one above."""
    row = np.arange(op.output.shape[1]).reshape(-1, 1, 1) - op.out_pad[0]
    column = np.arange(op.output.shape[2]).reshape(-1, 1) - op.out_pad[2]
    rows = (row >= 2) & (row <= 2 * op.input.shape[1]) & (row % 2 == 0)
    columns = (column >= 2) & (column < op.input.shape[2] // 4 * 8 + 2)
    right = op.compute()
    return np.where(rows & columns, np.roll(right, 1, axis=1), right)


@mutant(
    "dilation",
    "",
    reads("f32"),
    given(stride=(1, 1)),
    lambda op: op.dilation[0] != op.dilation[1],
    source=GITHUB + "Tencent/ncnn/issues/1494",
)
def unequal_dilations_are_ignored(op: Conv2d):
    """With stride 1, dilations that differ between the axes reach a kernel that has none."""
    return redo(op, dilation=(1, 1))[:, : op.output.shape[1], : op.output.shape[2]]


@mutant("broadcasting", "", writes("f32"), source=GITHUB + "apache/tvm/issues/18598")
def prelu_uses_only_its_first_slope(op: Select | Add):
    """A PReLU with slopes along the last axis applies the first of them everywhere."""
    for kept, scaled in (op.inputs[-2:], op.inputs[-2:][::-1]):
        product = producer(scaled)
        for negative, slope in both_orders(product) if isinstance(product, Mul) else ():
            is_vector = slope.size > 1 and slope.size == slope.shape[-1] < negative.size
            if is_vector and _splits_at_zero(op, kept, negative):
                wrong = negative.values * slope.values.flat[0]
                data = [wrong if each is scaled else each.data for each in op.inputs]
                return with_data(op, *data).compute()
    return None


@mutant(
    "the rounding of RESCALE",
    "",
    writes("i8 i32"),
    source=GITHUB + "apache/tvm/pull/11397",
)
def leaky_relu_table_made_with_floats(op: Maximum | Minimum | Select):
    """An int8 leaky ReLU becomes a table whose entries are real products, rounded once."""
    scales = [producer(each) for each in op.inputs[-2:]]
    if not all(isinstance(each, Rescale) and not each.per_channel for each in scales):
        return None
    if scales[0].input is not scales[1].input or scales[0].dtype is not DType.I8:
        return None
    data = [each.data for each in op.inputs[:-2]]
    for each in scales:
        real = each.centred() * each.multiplier.values[0] / 2.0 ** each.shift.values[0]
        data.append(each.saturate(half_away(real).astype(np.int64) + each.output_offset()))
    return with_data(op, *data).compute()


@mutant("within 5 ulp", "", reads("f32"), source=GITHUB + "apache/tvm/issues/19562")
def erf_of_tiny_values_is_zero(op: Erf):
    """Inputs below about 1e-11 in size give zero, though their results are normal numbers."""
    return np.where((np.abs(op.x) < 1e-11) & (op.x != 0), 0, op.compute())


@mutant("pad_const", "", floats, after(Pad), source=GITHUB + "tinygrad/tinygrad/issues/4999")
def viewed_padding_goes_through_division(op: Tile | Reshape):
    """Padding under a second view is fused ahead of a function that does not keep zero at zero."""
    pad = producer(op.input1)
    base = before(pad.input1, Slice | Reshape)
    if pad.pad_const.scalar != 0 or op.output.size > base.size or not _moves_zero(base):
        return None
    widths = np.reshape(pad.padding.ints, (-1, 2))
    inside = with_data(op, np.pad(np.ones(pad.input1.shape, bool), widths)).compute()
    is_box = inside.sum() == np.prod(np.ptp(np.argwhere(inside), axis=0) + 1)
    if is_box and op.output.size == op.input1.size:
        return None
    return np.where(inside, with_data(op, op.input1.values).compute(), np.nan)


@mutant(
    "the index of the maximum",
    "",
    reads("f32"),
    given(axis=1),
    lambda op: op.input.rank == 3 and op.input.shape[1] < 64 and op.input.shape[2] > 1,
    source=GITHUB + "ROCm/AMDMIGraphX/issues/2056",
)
def argmax_of_short_middle_axis_is_zero(op: ArgMax):
    """Along a short middle axis of three, the index never leaves the first element."""
    return np.zeros(op.output.shape, np.int64)


@mutant(
    "each convolution reads its own input",
    "",
    reads("f32"),
    lambda op: op.output.rank == 4 and op.output.shape[0] == 1,
    source=GITHUB + "ROCm/AMDMIGraphX/issues/394",
)
def summed_convolutions_exchange_inputs(op: Add):
    """Two like convolutions that are added become one, whose joined input has the wrong order."""
    one, two = convs = [_scaled_convolution(each) for each in op.inputs]
    if not all(c and is_constant(c.weight) and producer(c.input) for c in convs) or one is two:
        return None
    if len({(c.kernel, c.stride, c.dilation, c.pad, c.input.shape[:3]) for c in convs}) > 1:
        return None
    if one.channels != two.channels:
        return None
    joined = np.concatenate([two.input.data, one.input.data], axis=3)
    parts = zip(convs, np.split(joined, [one.input.shape[3]], axis=3), strict=True)
    return op.compute() + sum(redo(c, input=part) - c.compute() for c, part in parts)


@mutant(
    "the elements of the slice",
    "",
    lambda op: any(isinstance(producer(each), Slice) for each in op.inputs),
    source=GITHUB + "ROCm/AMDMIGraphX/pull/1364",
)
def vectorised_slice_rounds_strides_down(op: Binary | Function | Activation):
    """A slice whose rows hold whole vectors is read with its strides cut to whole vectors too."""
    shape = op.outputs[0].shape
    data = [_read_in_vectors(each) if each.shape == shape else each.data for each in op.inputs]
    return with_data(op, *data).compute()


@mutant(
    "SINGLE_ROUND",
    "",
    writes("i8"),
    given(rounding_mode="SINGLE_ROUND", scale32=True),
    after(Conv2d),
    source=GITHUB + "tensorflow/tflite-micro/issues/3130",
)
def int8_convolution_rounds_twice(op: Rescale):
    """The sums of an int8 convolution are requantised with two roundings instead of one."""
    is_int8 = _is_symmetric_int8(producer(op.input))
    return redo(op, rounding_mode="DOUBLE_ROUND") if is_int8 else None


@mutant(
    "the weights",
    "",
    reads("i8"),
    given(dilation=(1, 1)),
    lambda op: op.kernel_size % 2 == 1 and op.kernel_size > 4,
    source=GITHUB + "tensorflow/tflite-micro/issues/329",
)
def filters_at_odd_addresses_are_misread(op: Conv2d):
    """An int8 filter that starts at an odd byte has its weights picked from the wrong lanes."""
    if not _is_symmetric_int8(op):
        return None
    filters = op.by_channel(op.weight.data).copy()
    filters[1::2] = np.roll(filters[1::2], 2, axis=1)
    return redo(op, weight=filters.reshape(op.weight.shape))


@mutant(
    "the weights' zero point",
    "",
    reads("i8"),
    lambda op: op.inputs[1].dtype is DType.I8 and op.inputs[-1].scalar != 0,
    source=GITHUB + "tensorflow/tflite-micro/pull/2268",
)
def dense_layer_ignores_weight_zero_point(op: Conv2d | MatMul):
    """An int8 fully connected layer takes its weights to be symmetric."""
    if isinstance(op, MatMul):
        return redo(op, B_zp=0) if is_constant(op.B) and op.B.shape[0] == 1 else None
    is_dense = op.kernel == op.input.shape[1:3] == op.output.shape[1:3] == (1, 1)
    return redo(op, weight_zp=0) if is_dense else None


@mutant(
    "broadcasting",
    "",
    lambda op: op.output.rank > 5 and op.input1.shape != op.input2.shape,
    lambda op: min(op.input1.size, op.input2.size) > 1,
    source=GITHUB + "ml-explore/mlx/issues/583",
)
def rank_6_broadcast_launched_as_collapsed(op: Binary):
    """A broadcast of rank 6 with axes that can merge is only right in its first row."""
    shape = op.output.shape
    steps = np.array([_strides(each.shape) for each in op.inputs[:2]])
    for step, each in zip(steps, op.inputs, strict=False):
        step[np.equal(each.shape, 1) & (each.shape != shape)] = 0
    if not (steps[:, 1:] * shape[1:] == steps[:, :-1]).all(axis=0).any():
        return None
    return np.where(np.arange(op.output.size).reshape(shape) < shape[-1], op.compute(), 0)


@mutant(
    "the sum of the squared differences",
    "",
    floats,
    after(Mul | Pow | ReduceSum),
    source=GITHUB + "ml-explore/mlx/issues/1302",
)
def variance_from_the_mean_of_squares(op: ReduceSum):
    """A variance is the mean square less the squared mean, which cancels and may go negative."""
    square = origin(op.input, ReduceSum)
    by_product = isinstance(square, Mul) and square.input1 is square.input2
    if not (by_product or (isinstance(square, Pow) and splat_value(square.input2) == 2)):
        return None
    centred = producer(square.input1)
    if not isinstance(centred, Sub) or centred.input2.shape != op.output.shape:
        return None
    x, mean = centred.inputs
    scale, between = origin(mean), ReduceSum | Reshape
    if not isinstance(scale, Mul) or before(scale.input1, between) is not before(x, between):
        return None
    axes = tuple(axis for axis in range(x.rank) if mean.shape[axis] == 1)
    squares = rounded(x.dtype, rounded(x.dtype, x.values**2).mean(axes, keepdims=True))
    return (squares - rounded(x.dtype, mean.values**2)) * (x.size // mean.size)


@mutant(
    "LOG of infinity is infinity",
    "",
    after(ReduceSum),
    source=GITHUB + "ml-explore/mlx/issues/576",
    equivalent="TOSA puts no limit on a sum that has an infinite term.",
)
def log_sum_exp_of_infinity_is_nan(op: Log):
    """A fused log-sum-exp subtracts the row's maximum even if that is infinite."""
    powers = origin(op.input1, ReduceSum)
    if not isinstance(powers, Exp):
        return None
    axes = tuple(axis for axis, size in enumerate(op.output.shape) if size == 1)
    return np.where(np.isposinf(powers.x).any(axes, keepdims=True), np.nan, op.compute())


@mutant(
    "every image of the batch",
    "",
    reads("f32"),
    given(kernel=(3, 3), stride=(1, 1), dilation=(1, 1), pad=(1, 1, 1, 1)),
    lambda op: op.input.shape[0] > 1 and op.input.shape[3] % 8 == op.channels % 8 == 0,
    lambda op: is_constant(op.weight),
    source=GITHUB + "microsoft/onnxruntime/issues/18652",
)
def batched_3x3_layer_repeats_first_image(op: Conv2d):
    """A padded 3x3 layer with whole blocks of channels gives each image the first one's result."""
    return np.broadcast_to(op.compute()[:1], op.output.shape)


@mutant(
    "the elements of B",
    "",
    reads("f32"),
    source=GITHUB + "microsoft/onnxruntime/issues/20030",
)
def panels_of_16_are_read_as_panels_of_4(op: MatMul):
    """The right operand is packed 16 columns wide, for a kernel that expects 4."""
    batch, depth, width = op.B.shape
    padded = np.pad(op.B.data, ((0, 0), (0, 0), (0, -width % 16)))
    packed = padded.reshape(batch, depth, -1, 16).swapaxes(1, 2)
    seen = packed.reshape(batch, -1, depth, 4).swapaxes(1, 2).reshape(padded.shape)
    return redo(op, B=seen[..., :width])


def _is_symmetric_int8(op):
    if not isinstance(op, Conv2d):
        return False
    return op.input.dtype is op.weight.dtype is DType.I8 and op.weight_zp.scalar == 0


def _splits_at_zero(op, kept, negative):
    """Whether the operator joins the part of a tensor above zero with the part below."""
    if isinstance(op, Add):
        whole = _cut_at_zero(kept, Maximum, "min_val")
        return whole is not None and whole is _cut_at_zero(negative, Minimum, "max_val")
    test = producer(op.input1)
    if kept is not negative or not isinstance(test, Greater | GreaterEqual):
        return False
    return any(x is kept and splat_value(zero) == 0 for x, zero in both_orders(test))


def _cut_at_zero(value, extremum, limit):
    """The tensor of which the value is one side, or None."""
    op = producer(value)
    if isinstance(op, extremum):
        return next((x for x, zero in both_orders(op) if splat_value(zero) == 0), None)
    return op.input if isinstance(op, Clamp) and getattr(op, limit) == 0 else None


def _moves_zero(value, depth=4):
    """Whether the last few elementwise steps hold a reciprocal, an exponential or a logarithm."""
    op = producer(value)
    if isinstance(op, Reciprocal | Rsqrt | Exp | Log | Sigmoid | Tanh):
        return True
    return depth and op and op.elementwise and any(_moves_zero(v, depth - 1) for v in op.inputs)


def _scaled_convolution(value):
    """The convolution before any constant scales and offsets, or None."""
    while isinstance(op := producer(value), Add | Sub | Mul) and is_constant(op.input2):
        value = op.input1
    return op if isinstance(op, Conv2d) else None


def _strides(shape):
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _read_in_vectors(value):
    """The data of a slice, had the strides between its runs been rounded down."""
    cut = producer(value)
    if not isinstance(cut, Slice) or value.shape == cut.input1.shape:
        return value.data
    last = np.flatnonzero(np.not_equal(value.shape, cut.input1.shape))[-1]
    lanes = math.gcd(math.prod(value.shape[last:]), 2 if value.dtype is DType.F16 else 4)
    strides = np.array(_strides(cut.input1.shape))
    start = strides @ cut.start.ints
    strides[:last] -= strides[:last] % lanes
    offsets = sum(map(np.multiply, np.indices(value.shape, sparse=True), strides))
    return cut.input1.data.take(start + offsets)
