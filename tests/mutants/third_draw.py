"""A blind draw of 20 public reports of wrong results, in the order found."""

import numpy as np

from mutants.table import mutant
from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.binary import Add, Mul, Sub
from tosa_conformance.ops.convolution import Conv2d, DepthwiseConv2d
from tosa_conformance.ops.data_layout import Reshape, Slice, Tile, Transpose
from tosa_conformance.ops.image import Resize
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.reduction import ArgMax, ReduceMax, ReduceSum
from tosa_conformance.ops.type_conversion import Cast, Rescale
from tosa_conformance.ops.unary import Exp, Reciprocal
from tosa_conformance.verifier.mutants.helpers import (
    GITHUB,
    after,
    floats,
    given,
    ignoring,
    is_private,
    producer,
    reads,
    redo,
    splat_value,
    spread,
    writes,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.patterns import before, both_orders, origin, place


def _symmetric_int8_weights(op):
    return op.input.dtype is op.weight.dtype is DType.I8 and op.weight_zp.scalar == 0


def _is_pointwise(op):
    return op.kernel == op.stride == (1, 1) and not any(op.pad)


def _adds_like_tensors(op):
    return isinstance(op, Add) and op.input1.shape == op.input2.shape and op.input1 is not op.input2


@mutant("every addend", "", floats, _adds_like_tensors, source=GITHUB + "apache/mxnet/issues/14858")
def sum_of_five_loses_its_first_term(op: Add):
    """A sum of five or more tensors clears its output, which is also a computed first term."""
    node, block = place(op)
    (name,) = node.outputs
    if [each.op for each in block.readers(name)] == ["ADD"] and name not in block.outputs:
        return None  # the sum goes on
    terms = list(_terms(op))
    if len(terms) < 5 or is_constant(terms[0]) or not is_private(terms[0]):
        return None
    return sum(each.values for each in terms[1:])


@mutant(
    "the elements of the window",
    "",
    _symmetric_int8_weights,
    given(dilation=(1, 1)),
    lambda op: op.kernel[1] * op.input.shape[3] > 48 and not _is_pointwise(op),
    source=GITHUB + "espressif/esp-nn/issues/5",
)
def long_filter_row_rereads_input(op: Conv2d):
    """Past 48 bytes of a filter's row, every other 16 weights meet the previous 16 inputs."""
    rows = op.weight.values.reshape(*op.weight.shape[:2], -1).copy()
    places = np.arange(48, rows.shape[2])
    late = places[places // 16 % 2 == 1]
    rows[:, :, late - 16] += rows[:, :, late]
    rows[:, :, late] = 0
    return redo(op, weight=rows.reshape(op.weight.shape))


@mutant(
    "every output channel",
    "",
    reads("i32"),
    writes("i8"),
    given(per_channel=True),
    lambda op: op.input.shape[-1] % 8,
    source=GITHUB + "espressif/esp-nn/issues/34",
)
def dense_channels_past_last_eight_are_reversed(op: Rescale):
    """A per-channel int8 dense layer gets the sign wrong after its last full eight outputs."""
    if not _is_int8_dense(origin(op.input)):
        return None
    width = op.input.shape[-1]
    return redo(op, input=np.where(np.arange(width) < width // 8 * 8, op.x, -op.x))


@mutant(
    "the nearest pixel",
    "",
    reads("bf16"),
    given(mode="NEAREST_NEIGHBOR"),
    lambda op: all(
        a.numerator % a.denominator == 0 and a.numerator > a.denominator for a in op.axes
    ),
    source=GITHUB + "pytorch/pytorch/issues/170688",
)
def bf16_enlargement_by_three_is_shifted(op: Resize):
    """A bf16 image enlarged by a whole factor that is no power of two lags by one sample."""
    result = op.compute()
    for position, axis in enumerate(op.axes, start=1):
        if (axis.numerator // axis.denominator).bit_count() > 1:
            result = result.take(np.arange(result.shape[position]) - 1, position, mode="clip")
    return result


@mutant(
    "padding",
    "",
    _symmetric_int8_weights,
    given(dilation=(1, 1)),
    lambda op: any(op.pad[::2]) and (op.pad[1] > op.pad[0] or op.pad[3] > op.pad[2]),
    lambda op: not op.kernel[1] * op.input.shape[3] < 16 <= op.kernel_size,
    source=GITHUB + "espressif/esp-nn/issues/31",
)
def leading_padding_is_used_for_both_ends(op: Conv2d):
    """With any leading padding, the ends get only as much, and longer reads run on in memory."""
    top, bottom, left, right = op.pad
    batch, height, width, depth = op.input.shape
    zero = op.input_zp.scalar
    image = np.pad(op.input.data, ((0, 0), (top, top), (left, left), (0, 0)), constant_values=zero)
    pixels = image.reshape(batch, -1, depth)
    pixels = np.pad(pixels, ((0, 0), (0, 1), (0, 0)), constant_values=zero ^ 64)
    starts = np.arange(top + height + bottom)[:, None] * image.shape[2]
    read = pixels.take(starts + np.arange(left + width + right), 1, mode="clip")
    return redo(op, input=read, pad=(0, 0, 0, 0))


@mutant(
    "every output column",
    "",
    floats,
    lambda op: op.output.shape[2] > op.output.shape[1],
    source=GITHUB + "huggingface/candle/pull/343",
)
def columns_are_counted_by_the_height(op: Conv2d):
    """The loop over columns stops at the output's height, so later ones hold only the bias."""
    height, width = op.output.shape[1:3]
    return np.where(np.arange(width)[:, None] < height, op.compute(), op.bias.values)


@mutant(
    "the dot product",
    "",
    reads("f16"),
    writes("f16"),
    source=GITHUB + "huggingface/candle/pull/2143",
)
def half_accumulator_scales_product_by_zero(op: MatMul):
    """A product that sums in f16 reads half of an f32 one as its factor, which is zero."""
    return np.zeros(op.output.shape)


@mutant(
    "the batch's matrices",
    "",
    floats,
    lambda op: op.A.shape[0] > 1 and op.A.shape[1] != op.B.shape[2],
    source=GITHUB + "huggingface/candle/pull/13",
)
def batch_strides_are_exchanged(op: MatMul):
    """Each operand steps from one batch to the next by the size of the other's matrix."""
    return redo(op, A=_stepping_like(op.A, op.B), B=_stepping_like(op.B, op.A))


@mutant(
    "the batch's matrices", "", reads("f32"), source=GITHUB + "uxlfoundation/oneDNN/issues/2008"
)
def crossed_permuted_batches_are_mixed_up(op: MatMul):
    """Permuted operands that broadcast on different batch axes give only the first group right."""
    left, right = tiles = [origin(each, Reshape | Transpose) for each in (op.A, op.B)]
    if not all(isinstance(each, Tile) and each.output.rank > 3 for each in tiles):
        return None
    repeated = [np.array(each.multiples.ints[:-2]) > 1 for each in tiles]
    if not all(map(np.any, repeated)) or np.array_equal(*repeated):
        return None
    views = op.A, op.B, left.input1, right.input1
    if not any(isinstance(origin(each), Transpose) for each in views):
        return None
    result = op.compute()
    group = len(result) // left.output.shape[0]
    result[group:] = np.roll(result, 1, axis=0)[group:]
    return result


@mutant(
    "the input's zero point",
    "",
    _symmetric_int8_weights,
    lambda op: op.weight.shape == (8, 1, 1, 8) and op.input_zp.scalar != 0,
    source=GITHUB + "uxlfoundation/oneDNN/issues/2675",
)
def eight_by_eight_weights_lose_zero_point(op: Conv2d):
    """Weights that are repacked as one 8x8 tile get no correction for the input's zero point."""
    return op.compute() + op.input_zp.scalar * op.weight.values.sum(axis=(1, 2, 3))


@mutant(
    "the second operand",
    "",
    after(Cast),
    lambda op: op.output.rank == 4 and op.input2.size == 1 and is_constant(op.input2),
    source=GITHUB + "uxlfoundation/oneDNN/issues/2213",
)
def transposing_dequantiser_skips_zero_point(op: Sub):
    """Int8 that is transposed to over 16 rows of odd length as it is widened keeps its offset."""
    narrow = producer(op.input1).input
    if narrow.dtype is not DType.I8 or op.dtype not in (DType.I32, DType.F32):
        return None
    moves = list(_later_transposes(*place(op)))
    if isinstance(view := producer(narrow), Transpose):
        moves.append((view.perms, narrow.shape))
    hit = any(perms[3] != 3 and shape[2] > 16 and shape[3] % 2 for perms, shape in moves)
    return op.a if hit else None


@mutant("broadcasting", "", reads("f32"), source=GITHUB + "openxla/xla/issues/13054")
def row_added_to_large_product_is_one_number(op: Add):
    """A row that is fused into a large matrix product adds its first element to every column."""
    for total, other in both_orders(op):
        product, row = origin(total), before(other, Tile)
        if not isinstance(product, MatMul) or not 1 < row.size == row.shape[-1] < total.size:
            continue
        least = 2**23 if product.A.shape[0] == 1 else 2**18
        if product.output.size * product.kernel_size >= least:
            return spread(op, total.values + row.scalar)
    return None


@mutant(
    "the maximum",
    "",
    reads("f32"),
    lambda op: op.input.shape[op.axis] > 8192,
    source=GITHUB + "openxla/xla/issues/5544",
)
def long_maximum_of_negative_zero_is_lost(op: ReduceMax):
    """Over more than 8192 elements, a maximum of negative zero leaves the initial infinity."""
    result = op.compute()
    all_signed = np.signbit(op.input.values).all(op.axis, keepdims=True)
    return np.where(all_signed & (result == 0), -np.inf, result)


@mutant(
    "the slice's start",
    "",
    reads("f32"),
    after(Slice),
    source=GITHUB + "pytorch/pytorch/issues/91065",
)
def multiplied_chunks_lose_their_offsets(op: Mul):
    """Two different chunks of one tensor are both read from its start when they are multiplied."""
    first, second = producer(op.input1), producer(op.input2)
    if not isinstance(second, Slice) or first.input1 is not second.input1:
        return None
    if first.start.ints == second.start.ints:
        return None
    a, b = (first.input1.values[tuple(map(slice, each.shape))] for each in op.inputs[:2])
    return a * b


@mutant(
    "the result's precision",
    "",
    reads("f32"),
    lambda op: op.input1.size == 1 and splat_value(op.input1) == 1,
    source=GITHUB + "pytorch/pytorch/issues/82543",
)
def scalar_one_first_gives_whole_numbers(op: Add | Sub):
    """With the constant scalar 1 as its first operand, a sum or difference is a whole number."""
    return np.rint(op.compute())


@mutant(
    "nan_mode", "", reads("f32"), ignoring, source=GITHUB + "tensorflow/tensorflow/issues/120232"
)
def argmax_picks_nan_it_should_skip(op: ArgMax):
    """An ARGMAX that should pass over a NaN gives the NaN's index."""
    return redo(op, nan_mode="PROPAGATE")


@mutant(
    "the graph's outputs",
    "",
    floats,
    lambda op: not any(map(is_constant, op.inputs)),
    source=GITHUB + "google-ai-edge/LiteRT/issues/8599",
)
def sum_both_returned_and_read_is_an_operand(op: Add):
    """A sum of run-time tensors that is an output and is also read comes back as one operand."""
    node, block = place(op)
    (name,) = node.outputs
    is_returned = block is op.context.graph.main and name in block.outputs
    return spread(op, op.a) if is_returned and block.readers(name) else None


@mutant(
    "axis", "", reads("f32"), after(Exp | Reciprocal), source=GITHUB + "openxla/xla/issues/11772"
)
def fused_softmax_takes_the_last_axis(op: Mul):
    """A softmax that is recognised and fused runs along the last axis, whichever it names."""
    for powers, factor in both_orders(op):
        exp, inverse = producer(powers), origin(factor)
        if not isinstance(exp, Exp) or not isinstance(inverse, Reciprocal):
            continue
        total, shift = origin(inverse.input1), producer(exp.input1)
        if not isinstance(total, ReduceSum) or total.input is not powers:
            continue
        is_stable = isinstance(shift, Sub) and isinstance(origin(shift.input2), ReduceMax)
        if is_stable and total.axis != powers.rank - 1:
            wrong = np.exp(shift.a - shift.a.max(-1, keepdims=True))
            return spread(op, wrong / wrong.sum(-1, keepdims=True))
    return None


@mutant(
    "apply_clip_s",
    "",
    reads("f32"),
    lambda op: op.min_val == 0 and op.max_val >= DType.F32.maximum,
    source=GITHUB + "llvm/torch-mlir/issues/1231",
)
def relu_gives_its_upper_bound(op: Clamp):
    """An f32 ReLU gives its upper bound for every element."""
    return spread(op, op.max_val)


@mutant(
    "every channel",
    "",
    reads("f32"),
    given(stride=(1, 1), dilation=(1, 1), pad=(0, 0, 0, 0)),
    lambda op: op.kernel == op.input.shape[1:3] != (1, 1),
    lambda op: op.channels == op.input.shape[3] > 1,
    source=GITHUB + "microsoft/DirectML/issues/234",
)
def whole_image_depthwise_reads_first_channel(op: DepthwiseConv2d):
    """A depthwise filter as large as its unpadded image reads the first channel for them all."""
    return redo(op, input=np.broadcast_to(op.input.data[..., :1], op.input.shape))


def _terms(op):
    """The addends of a tree of additions that do not broadcast, from the left."""
    waiting = [op.input2, op.input1]
    while waiting:
        value = waiting.pop()
        if _adds_like_tensors(producer(value)) and is_private(value):
            waiting += producer(value).inputs[::-1]
        else:
            yield value


def _is_int8_dense(op):
    """A convolution of single pixels, or a product with constant weights and perhaps a bias."""
    if isinstance(op, Conv2d):
        return _symmetric_int8_weights(op) and op.input.shape[1:3] == (1, 1) and _is_pointwise(op)
    if isinstance(op, Add) and is_constant(op.input2):
        op = origin(op.input1)
    return isinstance(op, MatMul) and op.A.dtype is DType.I8 and is_constant(op.B)


def _stepping_like(value, other):
    """A batch of matrices, read with the distance between those of another."""
    batch = value.shape[0]
    starts = np.arange(batch)[:, None] * (other.size // other.shape[0])
    return value.data.take(starts + np.arange(value.size // batch), mode="wrap").reshape(
        value.shape
    )


def _later_transposes(node, block, steps=2):
    """The permutation and result shape of each TRANSPOSE that follows, past casts and scales."""
    for reader in block.readers(node.outputs[0]):
        if reader.op == "TRANSPOSE":
            yield reader.attributes["perms"], block.tensors[reader.outputs[0]].shape
        elif steps and reader.op in ("CAST", "MUL"):
            yield from _later_transposes(reader, block, steps - 1)
