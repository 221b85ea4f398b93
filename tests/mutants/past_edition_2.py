"""Reported mistakes that no case of editions 1 and 2 shows."""

import math

import numpy as np

from mutants.table import mutant
from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.binary import Add, Maximum, Mul
from tosa_conformance.ops.convolution import Conv2d, Conv3d
from tosa_conformance.ops.data_layout import Reshape, Transpose
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.reduction import ArgMax, ReduceSum
from tosa_conformance.ops.scatter_gather import Gather
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.ops.unary import Rsqrt
from tosa_conformance.verifier.mutants.helpers import (
    EXECUTORCH,
    GITHUB,
    MLX,
    after,
    floats,
    poured,
    producer,
    reads,
    redo,
    splat_value,
    writes,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.patterns import before, origin


@mutant("broadcasting", "", reads("f32"), source=GITHUB + "openvinotoolkit/openvino/issues/23616")
def constant_after_a_sum_is_taken_as_uniform(op: Add):
    """The first element of a constant that follows a REDUCE_SUM stands for all of it."""
    is_uneven = is_constant(op.input2) and splat_value(op.input2) is None
    follows = isinstance(origin(op.input1), ReduceSum) and op.input1.shape == op.output.shape
    return op.a + op.input2.values.flat[0] if is_uneven and follows else None


@mutant("the elements of B", "", source=GITHUB + "microsoft/onnxruntime/issues/12767")
def two_gathers_share_one_buffer(op: MatMul):
    """Where GATHERs feed both operands, the second writes over the first."""
    if op.A is op.B or not all(isinstance(producer(each), Gather) for each in (op.A, op.B)):
        return None
    return redo(op, A=np.resize(op.B.data, op.A.shape))


@mutant("row-major order", "", after(Transpose), source=EXECUTORCH + "pull/18136")
def layer_keeps_its_layout_at_rank_5(op: Reshape):
    """The TRANSPOSE between a clamped CONV2D and a RESHAPE to rank 5 is dropped."""
    clamp = producer(producer(op.input1).input1)
    is_layer = isinstance(clamp, Clamp) and isinstance(origin(clamp.input, Rescale), Conv2d)
    return poured(op, clamp.compute()) if is_layer and op.output.rank == 5 else None


@mutant(
    "the index of the maximum", "", after(Reshape), source=GITHUB + "pytorch/pytorch/issues/197739"
)
def argmax_counts_in_stored_order(op: ArgMax):
    """After a TRANSPOSE and an elementwise operator, a flat index is one of the stored tensor."""
    between = producer(producer(op.input).input1)
    if op.input.rank != 1 or not (between and between.elementwise):
        return None
    view = producer(between.inputs[0])
    if not isinstance(view, Transpose) or view.output.size != op.input.size:
        return None
    stored = op.input.data.reshape(view.output.shape).transpose(np.argsort(view.perms))
    return redo(op, input=stored.ravel())


@mutant("every tap", "", floats, lambda op: op.input.shape[3] <= 4, source=MLX + "issues/2504")
def taps_are_counted_in_16_bits(op: Conv2d):
    """The kernel for few channels loses the taps past 32,767."""
    if math.prod(op.kernel) < 1 << 15:
        return None
    taps = np.arange(math.prod(op.kernel)).reshape(*op.kernel, 1)
    return redo(op, weight=np.where(taps < 1 << 15, op.weight.values, 0))


@mutant("every element", "", floats, source=MLX + "issues/3138")
def unfolded_input_is_indexed_in_32_bits(op: Conv3d):
    """The results whose rows of the unfolded input lie past 2^32 elements are zero."""
    rows = math.prod(op.output.shape[:-1])
    if rows * op.kernel_size <= 1 << 32:
        return None
    is_early = np.arange(rows).reshape(*op.output.shape[:-1], 1) * op.kernel_size < 1 << 32
    return np.where(is_early, op.compute(), 0)


@mutant("axis", "", floats, lambda op: isinstance(producer(op.input2), Rsqrt))
def l2_norm_takes_only_the_last_axis(op: Mul):
    """An L2 normalisation over all axes is fused into a kernel for the last one."""
    total = before(producer(op.input2).input1, Maximum)
    square = origin(total, ReduceSum)
    if total.size > 1 or not isinstance(square, Mul) or square.input1 is not op.input1:
        return None
    return op.a / np.sqrt((op.a**2).sum(-1, keepdims=True))


@mutant("the multiplier and the shift", "", writes("i8"), after(Mul))
def product_scale_is_cut_to_1(op: Rescale):
    """The multiplier of an int8 product is taken to be less than one."""
    factors = (before(each, Rescale) for each in producer(op.input).inputs[:2])
    if any(each.dtype is not DType.I8 for each in factors):
        return None
    is_large = op.multiplier.values >> op.shift.values > 0
    return redo(op, shift=np.where(is_large, 31, op.shift.values)) if is_large.any() else None
