"""TOSA operators as ONNX operators. The graph is valid, since ONNX has other rules than TOSA."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from onnx import ModelProto, shape_inference

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.formats.onnx import layers, quantised
from tosa_conformance.formats.onnx.lowering import Lowering, OnnxUse
from tosa_conformance.formats.translation import Format, Original, need
from tosa_conformance.oracle.quantised.group import NARROW, Group


def to_onnx(graph: Graph, inputs: Sequence[Array] | None = None) -> ModelProto:
    need(not graph.is_dynamic, "dynamic shapes")
    lowering = Lowering(Original(graph, inputs, Format("ONNX", _OPERATORS, has_group=_has_group)))

    def write(node: Node) -> OnnxUse:
        use = OnnxUse(lowering, node)
        if use.group and not use.group.is_layer:
            lowering.names[use.output] = _GROUPS[use.op](use, use.group)
        else:
            lowering.names[use.output] = _OPERATORS[use.op](use)
        return use

    lowering.original.translate(write)
    model = lowering.model()
    try:
        shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except shape_inference.InferenceError as error:
        raise Unsupported(f"ONNX does not allow this: {error}") from None
    return model


def _has_group(graph: Graph, group: Group) -> bool:
    """Any other int8 layer is written as its int32 sums, which are then quantised."""
    tensors = graph.main.tensors
    if not group.is_layer or group.op == "TRANSPOSE_CONV2D":
        return True
    if tensors[group.inputs[0]].dtype is not DType.I8:
        return True
    if group.op == "MATMUL":  # with a scale for each column, only one matrix is provided for
        batches = tensors[group.inputs[1]].shape[0]
        if group.bias or (
            group.scale.ndim and (batches > 1 or group.inputs[1] in graph.main.inputs)
        ):
            return False
    return tensors[group.output].dtype is DType.I8


def _elementwise(op: str, use: OnnxUse) -> str:
    return use.node(op, *use.broadcast(*range(len(use.types))))


def _extremum(op: str, use: OnnxUse) -> str:
    use.need_nan_mode()
    return _elementwise(op, use)


def _mul(use: OnnxUse) -> str:
    use.need_zeros(2, dtype=DType.I8)
    if use.result.dtype is use.dtype:
        return use.node("Mul", *use.broadcast(0, 1))
    return use.node("Mul", use.as_type(0, DType.I32), use.as_type(1, DType.I32))


def _negate(use: OnnxUse) -> str:
    if use.dtype in NARROW:
        return quantised.negate(use)
    use.need_zeros(1, 2)
    return use.node("Neg", use.tensor())


def _rsqrt(use: OnnxUse) -> str:
    return use.node("Reciprocal", use.node("Sqrt", use.tensor()))


def _clamp(use: OnnxUse) -> str:
    use.need_nan_mode()
    low, high = use.attribute("min_val"), use.attribute("max_val")
    if (low, high) == (0, math.inf):
        return use.node("Relu", use.tensor())
    return use.clip(use.tensor(), low, high, use.dtype.storage)


def _cast(use: OnnxUse) -> str:
    target = use.result.dtype
    if not (use.dtype.is_float and target.is_integer):
        return use.cast(use.tensor(), target.storage)
    # ONNX's Cast neither rounds nor saturates. float32 cannot hold the limits of int32.
    wide = np.float64 if target is DType.I32 else np.float32
    rounded = use.cast(use.node("Round", use.tensor()), wide)
    return use.cast(use.clip(rounded, target.minimum, target.maximum, wide), target.storage)


def _shift(direction: str, use: OnnxUse) -> str:
    unsigned = np.dtype(f"uint{use.dtype.bits}")
    operands = (use.cast(use.tensor(position), unsigned) for position in (0, 1))
    return use.cast(use.node("BitShift", *operands, direction=direction), use.dtype.storage)


def _table(use: OnnxUse) -> str:
    need(use.dtype is DType.I8, "a TABLE that interpolates")
    index = use.node("Add", use.as_type(0, DType.I64), use.ints(128))
    return use.node("Gather", use.tensor(1), index)


def _reduce(op: str, use: OnnxUse) -> str:
    use.need_nan_mode()
    return use.node(op, use.tensor(), use.ints([use.attribute("axis")]))


def _reduce_bool(op: str, use: OnnxUse) -> str:
    reduced = use.node(op, use.as_type(0, DType.I32), use.ints([use.attribute("axis")]))
    return use.cast(reduced, np.bool_)


def _argmax(use: OnnxUse) -> str:
    use.need_nan_mode()
    index = use.node("ArgMax", use.tensor(), axis=use.attribute("axis"), keepdims=0)
    return use.cast(index, use.result.dtype.storage)


def _concat(use: OnnxUse) -> str:
    return use.node("Concat", *map(use.tensor, range(len(use.types))), axis=use.attribute("axis"))


def _pad(use: OnnxUse) -> str:
    padding = use.shape_value(1)
    fill = use.reshape(use.tensor(2), ())
    return use.node("Pad", use.tensor(), use.ints(padding[::2] + padding[1::2]), fill)


def _with_sizes(op: str, use: OnnxUse) -> str:
    return use.node(op, use.tensor(), use.ints(use.shape_value(1)))


def _slice(use: OnnxUse) -> str:
    start, size = use.shape_value(1), use.shape_value(2)
    return use.node("Slice", use.tensor(), use.ints(start), use.ints(np.add(start, size)))


def _reverse(use: OnnxUse) -> str:
    start, end, axis, step = -1, DType.I64.minimum, use.attribute("axis"), -1
    return use.node("Slice", use.tensor(), *(use.ints([each]) for each in (start, end, axis, step)))


def _transpose(use: OnnxUse) -> str:
    return use.node("Transpose", use.tensor(), perm=use.attribute("perms"))


def _gather(use: OnnxUse) -> str:
    batches, count = use.types[1].shape
    if batches == 1:  # an embedding, as exporters write it
        return use.node("Gather", use.tensor(), use.reshape(use.tensor(1), [count]), axis=1)
    indices = use.reshape(use.as_type(1, DType.I64), [batches, count, 1])
    return use.node("GatherND", use.tensor(), indices, batch_dims=1)


def _scatter(use: OnnxUse) -> str:
    column = use.reshape(use.tensor(1), [*use.types[1].shape, 1])
    indices = use.node("Expand", column, use.ints(use.types[2].shape))
    return use.node("ScatterElements", use.tensor(), indices, use.tensor(2), axis=1)


_ELEMENTWISE = {
    "INTDIV": "Div",
    "SELECT": "Where",
    "GREATER_EQUAL": "GreaterOrEqual",
    **{f"LOGICAL_{op.upper()}": op for op in ("And", "Or", "Xor", "Not")},
    **{f"BITWISE_{op.upper()}": f"Bitwise{op}" for op in ("And", "Or", "Xor", "Not")},
    **{op.upper(): op for op in ("Add", "Sub", "Pow", "Equal", "Greater", "Abs", "Identity")},
    **{op.upper(): op for op in ("Ceil", "Floor", "Exp", "Log", "Sin", "Cos", "Reciprocal")},
    **{op.upper(): op for op in ("Erf", "Sigmoid", "Tanh")},
}
_OPERATORS: dict[str, Callable[[OnnxUse], str]] = {
    **{name: partial(_elementwise, op) for name, op in _ELEMENTWISE.items()},
    "MAXIMUM": partial(_extremum, "Max"),
    "MINIMUM": partial(_extremum, "Min"),
    "MUL": _mul,
    "NEGATE": _negate,
    "RSQRT": _rsqrt,
    "CLAMP": _clamp,
    "CAST": _cast,
    "REDUCE_SUM": partial(_reduce, "ReduceSum"),
    "REDUCE_PRODUCT": partial(_reduce, "ReduceProd"),
    "REDUCE_MAX": partial(_reduce, "ReduceMax"),
    "REDUCE_MIN": partial(_reduce, "ReduceMin"),
    "REDUCE_ANY": partial(_reduce_bool, "ReduceMax"),
    "REDUCE_ALL": partial(_reduce_bool, "ReduceMin"),
    "ARGMAX": _argmax,
    "CONCAT": _concat,
    "PAD": _pad,
    "RESHAPE": partial(_with_sizes, "Reshape"),
    "TILE": partial(_with_sizes, "Tile"),
    "SLICE": _slice,
    "REVERSE": _reverse,
    "TRANSPOSE": _transpose,
    "GATHER": _gather,
    "SCATTER": _scatter,
    "LOGICAL_LEFT_SHIFT": partial(_shift, "LEFT"),
    "LOGICAL_RIGHT_SHIFT": partial(_shift, "RIGHT"),
    "RESCALE": quantised.rescale,
    "TABLE": _table,
    "CONV2D": layers.convolution,
    "CONV3D": layers.convolution,
    "DEPTHWISE_CONV2D": layers.convolution,
    "TRANSPOSE_CONV2D": layers.transposed_convolution,
    "MATMUL": layers.matmul,
    "MAX_POOL2D": layers.max_pool,
    "AVG_POOL2D": layers.average_pool,
    "RESIZE": layers.resize,
}
_GROUPS: dict[str, Callable[[OnnxUse, Group], str]] = {
    "ADD": quantised.sum_of_two,
    "SUB": quantised.sum_of_two,
    "MUL": quantised.product,
    "REDUCE_SUM": quantised.mean,
    "SOFTMAX": quantised.softmax,
}
