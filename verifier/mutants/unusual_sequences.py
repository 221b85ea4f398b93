"""Implementations that fuse operators or round between them in ways that are permitted."""

from typing import Any

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.binary import Add, Mul
from tosa_conformance.ops.comparison import Comparison
from tosa_conformance.ops.convolution import Conv2d
from tosa_conformance.ops.reduction import ArgMax
from tosa_conformance.ops.type_conversion import Cast
from tosa_conformance.ops.unary import Exp, Log, Reciprocal
from tosa_conformance.verifier.mutants.helpers import (
    LLVM,
    after,
    computes_floats,
    floats,
    producer,
    reads,
    redo,
    rounded,
    single,
    with_data,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.variation import unusual

_SEQUENCE = "Operator sequence precision requirement"


def _in_a_sequence(op: Operator) -> bool:
    """The graph has several operators that compute."""
    nodes = (node for node in op.context.graph.nodes() if not node.op.startswith("CONST"))
    return next(nodes, None) is not None and next(nodes, None) is not None


def _rounds(op: Operator) -> bool:
    return computes_floats(op) and not (op.moves_data or op.passes_values_on)


@unusual(_SEQUENCE, _in_a_sequence, computes_floats)
def higher_precision_between(op: Operator) -> Any:
    """A floating-point result reaches the next operator before it is rounded."""
    return with_data(op, *map(_unrounded, op.inputs)).compute()


@unusual(_SEQUENCE, after(Exp), source=LLVM + "pull/156434")
def log_of_exp_dropped(op: Log) -> Any:
    """LOG after EXP is deleted, as if EXP had range enough."""
    return producer(op.input1).x


@unusual(_SEQUENCE, floats, after(Cast))
def float_cast_round_trip_dropped(op: Cast) -> Any:
    """A cast to a narrower floating-point type and back is deleted."""
    first = producer(op.input)
    return first.x if first.dtype is op.output.dtype and first.dtype.is_float else None


@unusual(_SEQUENCE, floats, _in_a_sequence)
def decisions_on_unrounded_values(op: Comparison | ArgMax | Cast) -> Any:
    """A comparison, an ARGMAX or a cast is fused with its producer, and sees no rounding."""
    return with_data(op, *map(_unrounded, op.inputs)).compute()


@unusual(_SEQUENCE, floats, after(Mul))
def fused_multiply_add(op: Add) -> Any:
    """A product is not rounded before it is added."""
    return producer(op.input1).reference + op.b


@unusual(_SEQUENCE, floats, lambda op: isinstance(producer(op.input2), Reciprocal))
def division_for_reciprocal(op: Mul) -> Any:
    """A product with a reciprocal is one division."""
    return op.a / producer(op.input2).x


@unusual(_SEQUENCE, reads("f32"), after(Conv2d), lambda op: is_constant(op.input2))
def scale_folded_into_weights(op: Mul) -> Any:
    """A constant factor for each channel is multiplied into the weights and the bias."""
    conv, factors = producer(op.input1), op.b.ravel()
    if factors.size != op.b.shape[-1] or op.output.shape != op.input1.shape:
        return None
    weight = single(conv.weight.values * factors[:, None, None, None])
    plain = Conv2d(conv.inputs, conv.outputs, conv.attribute_values, conv.context)
    return redo(plain, weight=weight, bias=single(conv.bias.values * factors))


@unusual(_SEQUENCE, _in_a_sequence, _rounds)
def every_error_upward(op: Operator) -> Any:
    """Each operator of a sequence gives the greatest result that its bound permits."""
    return _at_edges(op, np.ones(1, bool))


@unusual(_SEQUENCE, _in_a_sequence, _rounds)
def errors_in_turn(op: Operator) -> Any:
    """Its elements lie now at the lower end of their bound, and now at the upper."""
    return _at_edges(op, np.array([False, True, False, False, True]))


def _at_edges(op: Operator, upward: Any) -> Any:
    results = []
    for output, exact, tolerance in zip(op.outputs, op.results(), op.tolerances(), strict=True):
        dtype, right = output.dtype, rounded(output.dtype, exact)
        is_up = np.resize(upward, output.shape)
        edge = exact + np.where(is_up, tolerance.above, np.negative(tolerance.below))
        step = dtype.spacing(np.asarray(edge))
        edge = np.where(is_up, np.floor(edge / step), np.ceil(edge / step)) * step
        is_free = _is_normal(dtype, edge) & _is_normal(dtype, right)
        is_free &= tolerance.flags & accuracy.TABULATED == 0
        results.append(np.where(is_free & ((edge > right) == is_up), edge, right))
    return tuple(results)


def _is_normal(dtype: DType, values: Any) -> Any:
    return (np.abs(values) >= dtype.normal_min) & (np.abs(values) <= dtype.maximum)


def _unrounded(value: Value) -> Any:
    first = producer(value)
    return (
        first.reference
        if first and computes_floats(first) and len(first.outputs) == 1
        else value.data
    )
