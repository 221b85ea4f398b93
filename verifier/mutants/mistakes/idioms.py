"""Reported mistakes in the kernel or the rewrite that stands in for a whole idiom."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.activation import Sigmoid
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.binary import Add, Mul, Sub
from tosa_conformance.ops.comparison import Comparison, Select
from tosa_conformance.ops.data_layout import Reshape
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.reduction import ReduceMax, ReduceSum
from tosa_conformance.ops.type_conversion import Cast
from tosa_conformance.ops.unary import Abs, Exp, Log
from tosa_conformance.verifier.mutants.helpers import (
    GITHUB,
    MLX,
    after,
    coarse,
    floats,
    producer,
    readers,
    reads,
    splat_value,
    spread,
    toward_zero,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.patterns import before, both_orders, origin, place, users
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("the second operand", "idiom", floats, source=GITHUB + "apache/tvm/issues/12305")
def repeated_addend_doubles_the_sum(op: Add) -> Any:
    """In a sum of one tensor with itself three times or more, each step doubles the total."""
    for total, addend in both_orders(op):
        if total is not addend and _only_adds(total, addend):
            return total.values * 2
    return None


@mutant("both operands", "idiom", floats, source=GITHUB + "tracel-ai/burn/issues/5563")
def blockwise_attention_loses_earlier_sums(op: Add) -> Any:
    """Row sums of attention scores, added up block by block, keep only the latest block."""
    for earlier, latest in both_orders(op):
        if _sums_scores(latest) and _includes_scores(earlier):
            return spread(op, latest.values)
    return None


@mutant(
    "the sum",
    "idiom",
    lambda op: op.output.size == 1,
    source=GITHUB + "ml-explore/mlx-examples/issues/951",
)
def count_of_all_booleans_stays_boolean(op: ReduceSum) -> Any:
    """A sum over a whole boolean tensor is kept as a boolean, and so is at most one."""
    source = op.input
    while isinstance(producer(source), Reshape | ReduceSum | Cast):
        source = producer(source).inputs[0]
        if source.dtype is DType.BOOL:
            return np.minimum(op.compute(), 1)
    return None


@mutant("the row's maximum", "idiom", after(Sub), source=GITHUB + "alibaba/MNN/pull/2503")
def softmax_maximum_starts_too_high(op: Exp) -> Any:
    """Softmax seeks the maximum from -1000 upward, so that a row far below that ends as NaN."""
    logits, peak = producer(op.input1).inputs
    search = origin(peak)
    if not isinstance(search, ReduceMax) or search.input is not logits:
        return None
    if "REDUCE_SUM" not in _next_readers(op.input1):
        return None
    return np.where(peak.values < -1000, np.exp(logits.values + 1000), op.compute())


@mutant("the product", "idiom", reads("f32"), source=GITHUB + "tensorflow/tensorflow/issues/120305")
def silu_of_huge_negative_is_nan(op: Mul) -> Any:
    """A value times its own sigmoid is NaN, and not zero, if it is finite and hugely negative."""
    for x, gate in both_orders(op):
        if isinstance(producer(gate), Sigmoid) and producer(gate).inputs[0] is x:
            return np.where(x.values < -(2.0**64), np.nan, op.compute())
    return None


@mutant("the accumulator", "idiom", reads("f32"), source=GITHUB + "tenstorrent/tt-mlir/issues/869")
def mean_of_last_axis_truncates_to_bf16(op: Mul) -> Any:
    """A mean adds tiles of 32 in a bf16 accumulator that truncates, and so comes out too small."""
    for total, factor in both_orders(op):
        reduction, scale = origin(total), splat_value(factor)
        if not isinstance(reduction, ReduceSum) or scale is None:
            continue
        values = reduction.input.values
        if reduction.axis != values.ndim - 1 or not np.isclose(scale * values.shape[-1], 1):
            continue
        tiles = np.add.reduceat(values, np.arange(0, values.shape[-1], 32), -1)
        running = np.zeros(values.shape[:-1])
        for tile in np.moveaxis(tiles, -1, 0):
            exact = np.asarray(running + tile)
            running = np.where(np.isfinite(exact), toward_zero(DType.BF16, exact), exact)
        return spread(op, running.reshape(total.shape) * scale)
    return None


@mutant("the condition", "idiom", source=GITHUB + "tensorflow/tensorflow/issues/118178")
def wrapped_square_taken_as_not_negative(op: Select) -> Any:
    """A choice between an int8 square and its magnitude is dropped, though the square wraps."""
    test, magnitude = producer(op.inputs[0]), producer(before(op.inputs[1], Cast))
    if not isinstance(test, Comparison) or not isinstance(magnitude, Abs):
        return None
    product = before(op.inputs[2], Cast)
    square = producer(product)
    if not isinstance(square, Mul) or square.input1 is not square.input2:
        return None
    tested = any(before(value, Cast) is product for value in test.inputs)
    if square.dtype is DType.I8 and tested and before(magnitude.inputs[0], Cast) is product:
        return spread(op, op.inputs[2].data)
    return None


@mutant("infinity", "idiom", after(Add), source=MLX + "issues/574")
def fused_log1p_of_infinity_is_nan(op: Log) -> Any:
    """The kernel for the logarithm of one plus a value gives NaN for infinity."""
    if all(splat_value(value) != 1 for value in producer(op.inputs[0]).inputs):
        return None
    return np.where(np.isposinf(op.inputs[0].values), np.nan, op.compute())


@mutant("accuracy", "idiom", reads("f32"), source=GITHUB + "tenstorrent/tt-metal/issues/45222")
def scaling_before_variance_reads_tf32(op: Mul) -> Any:
    """Data that is scaled by a scalar on its way into a variance keeps only 10 fraction bits."""
    node, block = place(op)
    centred = [sub.outputs[0] for sub in users(block, node.outputs[0], "SUB")]
    squared = any(
        square.inputs[0] == square.inputs[1]
        for name in centred
        for square in users(block, name, "MUL")
    )
    if squared and users(block, node.outputs[0], "REDUCE_SUM"):
        for value, factor in both_orders(op):
            if is_constant(factor) and factor.size == 1 and factor.scalar != 1:
                return spread(op, coarse(value.values, 11) * factor.scalar)
    return None


def _next_readers(value: Any) -> list[str]:
    """The operators that read the results of a value's readers."""
    nodes = value.block.nodes
    names = {name for node in nodes if value.name in node.inputs for name in node.outputs}
    return [node.op for node in nodes if names.intersection(node.inputs)]


def _only_adds(total: Value, addend: Value) -> bool:
    """Whether the total is the addend, added to itself one step at a time."""
    while total is not addend:
        step = producer(total)
        if not isinstance(step, Add) or not any(each is addend for each in step.inputs):
            return False
        total = step.input1 if step.input2 is addend else step.input2
    return True


def _sums_scores(value: Value) -> bool:
    """Whether this sums exponentials of a scaled matrix product that are read elsewhere too."""
    total = origin(value)
    if not isinstance(total, ReduceSum) or not isinstance(origin(total.input), Exp):
        return False
    scaling = origin(origin(total.input).input1)
    return (
        len(readers(total.input)) > 1
        and isinstance(scaling, Mul)
        and any(isinstance(origin(each), MatMul) for each in scaling.inputs[:2])
    )


def _includes_scores(value: Value) -> bool:
    step = producer(value)
    return _sums_scores(value) or (isinstance(step, Add) and any(map(_sums_scores, step.inputs)))
