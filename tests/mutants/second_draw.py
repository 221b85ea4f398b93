"""A blind draw of twenty public reports of wrong results."""

import math

import numpy as np

from mutants.table import mutant
from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.binary import Add, IntDiv, Maximum, Mul, Sub
from tosa_conformance.ops.comparison import Equal
from tosa_conformance.ops.convolution import Conv2d, DepthwiseConv2d
from tosa_conformance.ops.data_layout import Concat, Pad, Reshape, Slice, Tile, Transpose
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.reduction import ReduceAll, ReduceAny, ReduceSum
from tosa_conformance.ops.scatter_gather import Gather, Scatter
from tosa_conformance.ops.type_conversion import Cast
from tosa_conformance.ops.unary import Exp, Reciprocal
from tosa_conformance.verifier.mutants.helpers import (
    COREML,
    EXECUTORCH,
    GITHUB,
    IREE,
    after,
    constant,
    floats,
    given,
    poured,
    producer,
    reads,
    redo,
    saturated,
    single,
    splat_value,
    with_data,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.patterns import before, both_orders, origin


@mutant(
    "every element",
    "",
    reads("f32"),
    after(Slice),
    constant,
    lambda op: len(op.inputs) == 2 and op.axis == op.output.rank - 1,
    source=IREE + "issues/19898",
)
def rotated_constant_gives_zeros(op: Concat):
    """A constant that is rotated along its last axis comes out as zeros."""
    tail, head = map(producer, op.inputs)
    if not isinstance(head, Slice) or head.input1 is not tail.input1 or any(head.start.ints):
        return None
    rotates = head.input1.shape == op.output.shape and tail.start.ints[-1] == head.output.shape[-1]
    return np.zeros(op.output.shape) if rotates else None


@mutant(
    "each operand has its own factor",
    "",
    reads("f32"),
    lambda op: op.input1.shape == op.input2.shape,
    source=GITHUB + "ARM-software/ComputeLibrary/issues/1024",
)
def gemm_scales_addend_by_alpha(op: Add):
    """A matrix that is added to a product is scaled by the product's factor, not by its own."""
    for first, second in both_orders(op):
        (product, alpha), (addend, beta) = _unscaled(first), _unscaled(second)
        if isinstance(origin(product), MatMul) and alpha != beta:
            return first.values + alpha * addend.values
    return None


@mutant(
    "every input channel",
    "",
    reads("f32"),
    given(kernel=(3, 3), dilation=(1, 1)),
    lambda op: op.input.shape[3] == 3 and op.channels > 4 and op.channels % 4,
    source=GITHUB + "ARM-software/armnn/issues/169",
)
def three_channels_with_ragged_filters_lose_one(op: Conv2d):
    """A 3x3 kernel skips the last of three channels if the filters are no multiple of four."""
    return redo(op, input=np.where(np.arange(3) < 2, op.input.values, 0))


@mutant(
    "dilation",
    "",
    reads("f32"),
    given(kernel=(3, 3), stride=(1, 1)),
    lambda op: min(op.dilation) > 2 and op.weight.shape[3] == 1,
    lambda op: op.output.shape == op.input.shape,
    source=GITHUB + "tensorflow/tfjs/issues/5378",
)
def widely_dilated_depthwise_reads_wrong_columns(op: DepthwiseConv2d):
    """A 3x3 depthwise kernel with SAME padding and a dilation above 2 reads one column off."""
    return redo(op, input=np.roll(op.input.data, 1, 2))


@mutant(
    "every element",
    "",
    reads("f32"),
    constant,
    lambda op: min(op.input1.size, op.input2.size) >= 160,
    lambda op: op.input1.size * op.input2.size == op.output.size,
    source=GITHUB + "tensorflow/tfjs/issues/7448",
)
def large_outer_product_of_constants_gives_zeros(op: Mul):
    """The outer product of two constant vectors of 160 elements or more is all zeros."""
    return np.zeros(op.output.shape)


@mutant(
    "every element along the axis",
    "",
    after(Equal),
    lambda op: op.input.rank > 1 and op.axis == op.input.rank - 1,
    source=GITHUB + "jax-ml/jax/issues/19762",
)
def int8_vector_matches_no_constant_row(op: ReduceAll):
    """An int8 vector that is compared with each row of a constant never matches a whole row."""
    for vector, rows in both_orders(producer(op.input)):
        source = before(vector, Reshape | Tile | Cast)
        is_vector = source.dtype is DType.I8 and source.size < op.input.size
        if is_vector and is_constant(rows) and not is_constant(source):
            return np.zeros(op.output.shape, bool)
    return None


@mutant(
    "every output channel",
    "",
    reads("f32"),
    given(kernel=(3, 3), stride=(2, 2), dilation=(1, 1)),
    lambda op: op.input.shape[3] == 3 and op.channels % 4 == 0 and op.output.shape[1] % 2 == 0,
    source=IREE + "issues/16175",
)
def stem_repeats_four_channels_in_odd_rows(op: Conv2d):
    """In a strided 3x3 convolution of three channels, odd rows repeat the first four outputs."""
    result = op.compute()
    result[:, 1::2] = result[:, 1::2, :, np.arange(op.channels) % 4]
    return result


@mutant(
    "the dot product",
    "",
    reads("f32"),
    lambda op: op.A.shape[0] >= 32,
    source=GITHUB + "ggml-org/llama.cpp/pull/15236",
)
def product_with_chosen_experts_is_corrupted(op: MatMul):
    """With 32 tokens or more, products with matrices that run-time indices pick are misplaced."""
    for matrices in (op.A, op.B):
        pick = origin(matrices, Reshape | Transpose)
        if not isinstance(pick, Gather) or is_constant(pick.indices):
            continue
        if pick.output.shape[2] == math.prod(matrices.shape[1:]) and min(matrices.shape) > 1:
            return np.roll(op.compute(), 1, 0)
    return None


@mutant(
    "the indices",
    "",
    floats,
    lambda op: is_constant(op.indices) and op.indices.size**2 == op.values.size > 1,
    source=EXECUTORCH + "issues/11718",
)
def diagonal_is_masked_not_extracted(op: Gather):
    """Taking a square matrix's diagonal zeroes the other elements and returns the first row."""
    side = op.indices.size
    if not np.array_equal(op.indices.data.ravel(), np.arange(side) * (side + 1)):
        return None
    return poured(op, np.where(np.arange(side) == 0, op.compute().ravel(), 0))


@mutant(
    "every element",
    "",
    after(Conv2d | DepthwiseConv2d | MatMul | Add),
    source=GITHUB + "alibaba/MNN/pull/4391",
)
def reshape_reads_running_sum_before_its_loop(op: Reshape):
    """A reshape of a cumulative sum sees the first step alone, and zeros after it."""
    axis = _running_sum_axis(op.input1)
    if axis is None:
        return None
    result = op.input1.values.copy()
    np.moveaxis(result, axis, 0)[1:] = 0
    return poured(op, result)


@mutant("the dot product", "", floats, source=COREML + "issues/2650")
def biased_attention_mixes_ten_batches(op: MatMul | Conv2d):
    """Attention with a bias and a projection mixes up its batches when there are ten or more."""
    context = origin(op.inputs[0], Reshape | Transpose)
    scores = _softmax_input(context.A) if isinstance(context, MatMul) else None
    if scores is None or not isinstance(biased := origin(scores), Add):
        return None
    products = [origin(_unscaled(each)[0]) for each in biased.inputs]
    batch = biased.output.shape[0]
    if batch < 10 or not any(isinstance(each, MatMul) for each in products):
        return None
    data = op.inputs[0].data
    return with_data(op, np.roll(data, data.size // batch)).compute()


@mutant(
    "every element along the axis",
    "",
    reads("f32"),
    lambda op: op.axis < op.input.rank - 1 and op.input.shape[op.axis] % 4 == 0,
    source=GITHUB + "tracel-ai/burn/issues/4461",
)
def second_mean_of_permuted_tensor_ignores_strides(op: ReduceSum):
    """After one reduction of a permuted tensor, a second along its stored rows mixes them up."""
    first = producer(_unscaled(op.input)[0])
    view = producer(first.input) if isinstance(first, ReduceSum) else None
    if not isinstance(view, Transpose) or first.axis == op.axis:
        return None
    if view.perms[op.axis] != op.input.rank - 1:
        return None
    stored = op.input.data.transpose(np.argsort(view.perms))
    return redo(op, input=stored.reshape(op.input.shape))


@mutant("every element", "", floats, source=GITHUB + "tracel-ai/burn/issues/3212")
def lower_bound_masks_permuted_tensor_as_stored(op: Clamp | Maximum):
    """A lower bound on a permuted tensor picks the elements to replace in their stored order."""
    if isinstance(op, Clamp):
        uses = [(op.input, op.min_val)] if op.max_val >= op.dtype.maximum else []
    else:
        uses = [(view, splat_value(bound)) for view, bound in both_orders(op)]
    for view, low in uses:
        if low is not None and isinstance(producer(view), Transpose):
            stored = producer(view).input1.values.reshape(view.shape)
            result = np.where(stored < low, low, view.values)
            return np.broadcast_to(result, op.output.shape)
    return None


@mutant(
    "the dot product",
    "",
    reads("f32"),
    lambda op: op.A.shape[0] > 1 and min(op.A.shape[1:]) >= 128,
    source=GITHUB + "tracel-ai/burn/issues/4907",
)
def batch_of_large_products_gives_zeros(op: MatMul):
    """A batch of products whose left matrices are large on both sides is all zeros."""
    return np.zeros(op.output.shape)


@mutant("NaN gives NaN", "", reads("f32"), source=GITHUB + "tenstorrent/tt-metal/pull/46168")
def exp_of_negative_nan_is_zero(op: Exp):
    """A NaN whose sign bit is set is taken for a very negative number."""
    data = op.input1.data
    return np.where(np.isnan(data) & np.signbit(data), 0, op.compute())


@mutant(
    "the exact quotient",
    "",
    reads("i32"),
    lambda op: not constant(op),
    source=GITHUB + "openvinotoolkit/openvino/issues/35830",
)
def int32_divided_in_single_precision(op: IntDiv):
    """The division is done in f32, so large operands give a quotient that is only near."""
    quotient = single(op.a) / single(np.where(op.b == 0, 1, op.b))
    return saturated(DType.I32, quotient.astype(np.int64))


@mutant(
    "the indexed element is replaced",
    "",
    floats,
    lambda op: op.input.size == 1 and is_constant(op.indices) and not is_constant(op.input),
    lambda op: splat_value(op.values_in) == 0,
    source=COREML + "issues/1065",
)
def assignment_into_zeros_is_dropped(op: Scatter):
    """A value that is stored at a fixed index of a constant of zeros is lost."""
    return op.values_in.values


@mutant(
    "every element along the axis",
    "",
    after(Equal),
    lambda op: op.axis == op.input.rank - 1,
    source=GITHUB + "jax-ml/jax/issues/17590",
)
def membership_test_is_always_true(op: ReduceAny):
    """Asking which integers of one vector occur in another finds all of them."""
    first, second = (before(each, Reshape | Tile) for each in producer(op.input).inputs)
    crossed = first.size * second.size == op.input.size and min(first.size, second.size) > 1
    return np.ones(op.output.shape, bool) if crossed and first.dtype is DType.I32 else None


@mutant(
    "the indices",
    "",
    floats,
    lambda op: op.indices.shape[1] == 1 and splat_value(op.indices) is not None,
    source=GITHUB + "jax-ml/jax/issues/16326",
)
def column_update_is_written_as_row(op: Scatter):
    """New values for one fixed column of a matrix go into the row with that index."""
    batch, _, depth = op.values_in.shape
    view = origin(op.values_in)
    swapped = isinstance(view, Transpose) and view.output.shape[-1] == depth
    if not (batch > 1 and depth == 1) and not (batch == 1 and depth > 1 and swapped):
        return None
    matrix = op.values_in.values.transpose(0, 2, 1).copy()
    start = int(op.indices.scalar) * matrix.shape[2]
    matrix.put(start + np.arange(op.input.size), op.input.values, mode="wrap")
    return matrix.transpose(0, 2, 1)


@mutant(
    "every input channel",
    "",
    reads("f32"),
    given(kernel=(1, 1), stride=(1, 1)),
    lambda op: op.input.shape[0] > 1 and min(op.input.shape[3], op.channels) >= 256,
    source=IREE + "issues/10712",
)
def batched_wide_pointwise_conv_loses_channels(op: Conv2d):
    """A batched 1x1 convolution with hundreds of channels in and out sums only half of them."""
    depth = op.input.shape[3]
    return redo(op, input=np.where(np.arange(depth) < depth // 2, op.input.values, 0))


def _unscaled(value):
    """The value before it was multiplied by a constant number, and that number."""
    if isinstance(producer(value), Mul):
        for source, factor in both_orders(producer(value)):
            if splat_value(factor) is not None:
                return source, splat_value(factor)
    return value, 1


def _softmax_input(value):
    """The scores of which the value is the softmax, or None."""
    if not isinstance(scaled := origin(value), Mul):
        return None
    for powers, inverse in both_orders(scaled):
        if isinstance(producer(powers), Exp) and isinstance(origin(inverse), Reciprocal):
            scores = producer(powers).input1
            return producer(scores).input1 if isinstance(producer(scores), Sub) else scores
    return None


def _running_sum_axis(value):
    """The axis of a cumulative sum made by a triangle, a window of ones or shifted additions."""
    op = producer(value)
    if isinstance(op, MatMul):
        if not is_constant(op.B) or not op.B.shape[1] == op.B.shape[2] > 1:
            return None
        return 2 if (op.B.values == np.tri(op.B.shape[1]).T).all() else None
    if isinstance(op, Add):
        return _shifted_sum_axis(value)
    if op.input.shape != value.shape or splat_value(op.weight) != 1:
        return None
    height, width = value.shape[1:3]
    spellings = {(height, 1, height - 1, 0, 0, 0): 1, (1, width, 0, 0, width - 1, 0): 2}
    return spellings.get((*op.kernel, *op.pad)) if any(op.pad) else None


def _shifted_sum_axis(value):
    """The axis along which the value added to itself shifted by 1, 2, 4 and so on covers all."""
    shifts = []
    while isinstance(step := producer(value), Add):
        pad = origin(step.input2, Slice)
        if not isinstance(pad, Pad) or before(pad.input1, Slice) is not step.input1:
            break
        shifts.insert(0, pad.padding.ints[::2])
        value = step.input1
    if not shifts:
        return None
    axis = int(np.argmax(shifts[0]))
    doubling = all(each[axis] == sum(each) == 2**turn for turn, each in enumerate(shifts))
    return axis if doubling and 2 ** len(shifts) >= value.shape[axis] else None
