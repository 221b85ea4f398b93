"""Reported mistakes in fusing a layer with the operators behind it."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.binary import Add, Minimum, Mul, Sub
from tosa_conformance.ops.comparison import Select
from tosa_conformance.ops.convolution import Conv2d
from tosa_conformance.ops.data_layout import Reshape
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.reduction import ReduceSum
from tosa_conformance.ops.type_conversion import Cast, Rescale
from tosa_conformance.verifier.mutants.helpers import (
    EXECUTORCH,
    GITHUB,
    ONEDNN,
    after,
    floats,
    is_private,
    producer,
    reads,
    spread,
    writes,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.patterns import before, both_orders, origin
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("every element", "idiom", writes("i8"), after(Add), source=ONEDNN + "issues/1649")
def dense_layer_with_residual_gives_zeros(op: Rescale) -> Any:
    """An int8 dense layer that is fused with the addition of an 8-bit tensor stores zeros."""
    for product, residual in both_orders(producer(op.input)):
        widening = producer(residual)
        if (
            _is_int8_dense(product)
            and isinstance(widening, Rescale | Cast)
            and widening.input.dtype is DType.I8
            and residual.shape == op.output.shape
        ):
            return np.zeros(op.output.shape, np.int64)
    return None


@mutant("the slope's index", "idiom", writes("f32"), source=ONEDNN + "issues/1785")
def prelu_after_matmul_takes_wrong_slopes(op: Select | Add) -> Any:
    """A PReLU that is fused into a matrix product reads each slope from one place too early."""
    for branch in op.inputs[-2:]:
        scaling = producer(branch)
        if not isinstance(scaling, Mul):
            continue
        other = op.inputs[-1] if branch is op.inputs[-2] else op.inputs[-2]
        for negative, slopes in both_orders(scaling):
            source = _prelu_source(op, negative, other)
            if source is not None and isinstance(origin(source), MatMul):
                wrong = negative.values * np.roll(slopes.values, 1)
                if isinstance(op, Add):
                    return other.values + wrong
                arms = (wrong if arm is branch else arm.values for arm in op.inputs[1:])
                return np.where(op.input1.data, *arms)
    return None


@mutant(
    "every element",
    "idiom",
    reads("f32"),
    after(Add),
    lambda op: op.min_val == 0 and op.max_val >= op.input.dtype.maximum,
    source=ONEDNN + "issues/971",
)
def conv_with_sum_and_relu_is_misplaced(op: Clamp) -> Any:
    """A convolution that is fused with a residual and a ReLU stores each result one place late."""
    for result, residual in both_orders(producer(op.input)):
        if isinstance(producer(result), Conv2d) and residual.shape == result.shape:
            return np.roll(op.compute(), 1)
    return None


@mutant("every element", "idiom", floats, source=GITHUB + "openvinotoolkit/openvino/issues/23616")
def bias_fused_into_sum_is_misindexed(op: Add) -> Any:
    """A constant bias that is fused into a sum gives its first element to every channel."""
    for sums, bias in both_orders(op):
        summed = isinstance(producer(before(sums, Reshape)), ReduceSum)
        if summed and is_private(sums) and not is_constant(sums) and is_constant(bias):
            return spread(op, sums.values + bias.scalar)
    return None


@mutant("the second operand", "idiom", floats, source=GITHUB + "pytorch/pytorch/issues/188438")
def product_of_single_rows_drops_bias(op: Add) -> Any:
    """The bias is left out where it is fused with a matrix product of one row in each batch."""
    for product, bias in both_orders(op):
        fused = isinstance(producer(product), MatMul) and is_private(product)
        if fused and product.shape[1] == 1 and bias.shape == (1, 1, product.shape[2]):
            return spread(op, product.values)
    return None


@mutant("the second operand", "idiom", floats, source=EXECUTORCH + "issues/11683")
def scaled_addend_loses_its_scale(op: Add) -> Any:
    """A constant scalar factor on the second addend is dropped when the two are fused."""
    scaling = producer(op.input2)
    if not isinstance(scaling, Mul) or not is_private(op.input2):
        return None
    for tensor, factor in both_orders(scaling):
        if factor.size == 1 and is_constant(factor) and not is_constant(tensor):
            return spread(op, op.a + tensor.values)
    return None


@mutant("the second operand", "idiom", floats, source=EXECUTORCH + "issues/11684")
def scaled_subtrahend_loses_its_factor(op: Sub) -> Any:
    """A subtraction that is fused with a scalar factor on its second operand ignores it."""
    scaling = producer(op.input2)
    if isinstance(scaling, Mul) and is_private(op.input2):
        for value, factor in both_orders(scaling):
            if is_constant(factor) and factor.size == 1 and not is_constant(value):
                return spread(op, op.input1.values - value.values)
    return None


def _is_int8_dense(value: Value) -> bool:
    """Whether this is an int8 dense layer's result, perhaps with a bias and rescaled."""
    op = origin(value, Reshape | Rescale)
    if isinstance(op, Add) and is_constant(op.input2):
        op = origin(op.input1)
    is_dense = isinstance(op, MatMul) or (
        isinstance(op, Conv2d) and op.kernel == op.input.shape[1:3] == (1, 1)
    )
    return is_dense and op.inputs[0].dtype is DType.I8


def _prelu_source(op: Any, negative: Value, positive: Value) -> Any:
    """The input of a PReLU that is a SELECT, or the sum of two halves; otherwise None."""
    if isinstance(op, Select):
        test = producer(op.input1)
        compares_it = test and test.compares and any(each is negative for each in test.inputs)
        return negative if compares_it and negative is positive else None
    half, other = producer(negative), producer(positive)
    if isinstance(half, Clamp | Minimum) and other and other.name in ("CLAMP", "MAXIMUM"):
        return half.inputs[0] if half.inputs[0] is other.inputs[0] else None
    return None
