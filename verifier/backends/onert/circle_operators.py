"""TOSA operators as Circle operators.

A use is `Unsupported` if Circle gives it another meaning. One that breaks a surviving rule is
written out as it stands, for the runtime to judge.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Graph, Node, Tensor
from tosa_conformance.verifier.backends.onert.circle import enum, table, tensor_type
from tosa_conformance.verifier.backends.onert.circle_lowering import CircleUse, Lowering
from tosa_conformance.verifier.backends.translation import Format, Original, need


def to_circle(graph: Graph, inputs: Sequence[Array]) -> bytes:
    original = Original(graph, inputs, _CIRCLE)
    lowering, block = Lowering(original), graph.main
    indices = [lowering.index(name) for name in block.inputs]
    original.translate(partial(_write, lowering))
    need(not original.constants.keys() & block.outputs, "a constant as an output")
    return lowering.model.serialize(indices, [lowering.index(name) for name in block.outputs])


def _write(lowering: Lowering, node: Node) -> CircleUse:
    translate, name, dtypes = _OPERATORS[node.op]
    use = CircleUse(lowering, node, name)
    dtype = use.types[node.op == "SELECT"].dtype
    need(dtype.label in dtypes.split(), f"{node.op} on {dtype}")
    translate(use)
    use.need_nan_mode()
    return use


def _elementwise(use: CircleUse, count: int | None = None) -> None:
    options = f"{use.name.title()}Options" if use.name in ("ADD", "SUB", "MUL") else ""
    use.emit([use.tensor(position) for position in range(count or len(use.types))], options)


def _mul(use: CircleUse) -> None:
    use.need_zeros(2, dtype=DType.I8)
    _elementwise(use, 2)


def _negate(use: CircleUse) -> None:
    use.need_zeros(1, 2)
    _elementwise(use, 1)


def _cast(use: CircleUse) -> None:
    # Circle truncates a float where TOSA rounds it, so that pair is absent.
    pair = f"{use.dtype}>{use.result.dtype}"
    need(pair in ("i32>f32", "i32>bool", "bool>i32", "bool>f32"), f"CAST {pair}")
    use.emit([use.tensor()])


def _with_sizes(use: CircleUse) -> None:
    use.emit([use.tensor(), *map(use.sizes, range(1, len(use.types)))])


def _slice(use: CircleUse) -> None:
    if use.dtype is DType.F32 or not (use.is_constant(1) and use.is_constant(2)):
        return _with_sizes(use)
    # onert's SLICE has no other type. Its STRIDED_SLICE takes constants, which it wraps and clamps.
    start, size = use.constant(1, DType.SHAPE), use.constant(2, DType.SHAPE)
    need(not use.original.broken_rule, "an invalid SLICE of this type")
    use.name = "STRIDED_SLICE"
    bounds = map(use.model.ints, (start, start + size, np.ones_like(start)))
    return use.emit([use.tensor(), *bounds], "StridedSliceOptions")


def _transpose(use: CircleUse) -> None:
    perms = use.attribute("perms")
    need(perms, "empty perms")  # with which Circle reverses the axes
    use.emit([use.tensor(), use.model.ints(perms)])


def _reverse(use: CircleUse) -> None:
    use.emit([use.tensor(), use.model.ints([use.axis()])])


def _concat(use: CircleUse) -> None:
    use.emit([*map(use.tensor, range(len(use.types)))], "ConcatenationOptions", axis=use.axis())


def _pad(use: CircleUse) -> None:
    padding, value = use.constant(1, DType.SHAPE), use.constant(2)
    use.scalar(2)  # a value of 0 is left out, and its error would go with it
    inputs = [use.tensor(), use.model.ints(padding.reshape(-1, 2))]
    if any(value.tobytes()):
        use.name = "PADV2"
        inputs.append(use.tensor(2))
    use.emit(inputs)


def _dim(use: CircleUse) -> None:
    model, axis = use.model, use.axis()
    sizes = model.tensor(Tensor(DType.I32, (len(use.shape),)))
    options = table("ShapeOptions", outType=tensor_type(DType.I32))
    model.operator("SHAPE", [use.tensor()], sizes, options)
    bounds = (model.ints([each]) for each in (axis, axis + 1, 1))
    use.emit([sizes, *bounds], "StridedSliceOptions")


def _reduce(use: CircleUse) -> None:
    use.emit([use.tensor(), use.model.ints([use.axis()])], "ReducerOptions", keepDims=True)


def _argmax(use: CircleUse) -> None:
    need(use.result.dtype is DType.I32, f"ARGMAX to {use.result.dtype}")
    inputs = [use.tensor(), use.model.ints([use.axis()])]
    use.emit(inputs, "ArgMaxOptions", outputType=tensor_type(DType.I32))


def _matmul(use: CircleUse) -> None:
    use.need_zeros(2, 3)
    need(use.shape[0] == use.types[1].shape[0], "batches that Circle would broadcast")
    use.emit([use.tensor(0), use.tensor(1)], "BatchMatMulOptions")


def _window(use: CircleUse, fill: float | None) -> tuple[int, dict[str, int]]:
    """The input, with TOSA's explicit padding as an operator of its own, and the shared options."""
    pad, (stride_y, stride_x) = use.attribute("pad"), use.attribute("stride")
    if use.op != "MAX_POOL2D":
        use.need_accumulator(DType.F32)
    padding = np.array([0, 0, *pad, 0, 0]).reshape(4, 2)
    shape = tuple((use.shape + padding.sum(axis=1)).tolist())
    source = use.tensor()
    if any(pad):
        need(fill is not None, "padding that the average leaves out")
        value = use.model.tensor(Tensor(DType.F32, (1,)), np.array([fill], np.float32))
        inputs = [source, use.model.ints(padding), value]
        source = use.model.operator("PADV2", inputs, use.model.tensor(Tensor(DType.F32, shape)))
    return source, {"padding": enum("Padding", "VALID"), "strideH": stride_y, "strideW": stride_x}


def _pool(use: CircleUse) -> None:
    use.need_zeros(*range(1, len(use.types)))
    height, width = use.attribute("kernel")
    source, fields = _window(use, -np.inf if use.op == "MAX_POOL2D" else None)
    use.emit([source], "Pool2DOptions", filterHeight=height, filterWidth=width, **fields)


def _convolution(use: CircleUse) -> None:
    use.need_zeros(3, 4)
    weight, bias, dilation = use.types[1], use.types[2], use.attribute("dilation")
    need(weight.dtype is DType.F32, "this type of weight")
    need(bias.shape == use.result.shape[-1:], "a bias that is not one for each channel")
    source, fields = _window(use, 0)
    fields |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    if use.op == "CONV2D":
        return use.emit([source, use.tensor(1), use.tensor(2)], "Conv2DOptions", **fields)
    *kernel, channels, multiplier = weight.shape
    merged = Tensor(DType.F32, (1, *kernel, channels * multiplier))
    data = use.original.constants.get(use.operand(1))
    filters = use.model.tensor(merged, data)
    if data is None:
        use.model.operator("RESHAPE", [use.tensor(1), use.model.ints(merged.shape)], filters)
    inputs = [source, filters, use.tensor(2)]
    return use.emit(inputs, "DepthwiseConv2DOptions", depthMultiplier=multiplier, **fields)


_ANY, _NUMBERS = "bool i8 i32 i64 f32", "i32 i64 f32"

# How to translate, the Circle operator, and the types on which both agree.
_OPERATORS: dict[str, tuple[Callable[[CircleUse], None], str, str]] = {
    "TRANSPOSE": (_transpose, "TRANSPOSE", _ANY),
    "TILE": (_with_sizes, "TILE", _ANY),
    "RESHAPE": (_with_sizes, "RESHAPE", _ANY),
    "SLICE": (_slice, "SLICE", _ANY),
    "REVERSE": (_reverse, "REVERSE_V2", _ANY),
    "CONCAT": (_concat, "CONCATENATION", _ANY),
    "PAD": (_pad, "PAD", _ANY),
    "DIM": (_dim, "STRIDED_SLICE", _ANY),
    "MUL": (_mul, "MUL", _NUMBERS),
    "NEGATE": (_negate, "NEG", _NUMBERS),
    "ABS": (_elementwise, "ABS", _NUMBERS),
    "POW": (_elementwise, "POW", "f32"),
    "SIGMOID": (_elementwise, "LOGISTIC", "f32"),
    "LOGICAL_NOT": (_elementwise, "LOGICAL_NOT", "bool"),
    "SELECT": (_elementwise, "SELECT_V2", _ANY),
    "CAST": (_cast, "CAST", _ANY),
    "REDUCE_SUM": (_reduce, "SUM", _NUMBERS),
    "REDUCE_MAX": (_reduce, "REDUCE_MAX", _NUMBERS),
    "REDUCE_PRODUCT": (_reduce, "REDUCE_PROD", "f32"),
    "ARGMAX": (_argmax, "ARG_MAX", "i8 f32"),
    "MATMUL": (_matmul, "BATCH_MATMUL", "f32"),
    "MAX_POOL2D": (_pool, "MAX_POOL_2D", "f32"),
    "AVG_POOL2D": (_pool, "AVERAGE_POOL_2D", "f32"),
    "CONV2D": (_convolution, "CONV_2D", "f32"),
    "DEPTHWISE_CONV2D": (_convolution, "DEPTHWISE_CONV_2D", "f32"),
    **{op: (_reduce, op, "bool") for op in ("REDUCE_ALL", "REDUCE_ANY")},
    **{op: (_elementwise, op, "bool") for op in ("LOGICAL_AND", "LOGICAL_OR")},
    **{
        op: (_elementwise, op, _NUMBERS)
        for op in ("ADD", "SUB", "MAXIMUM", "MINIMUM", "EQUAL", "GREATER", "GREATER_EQUAL")
    },
    **{
        op: (_elementwise, op, "f32")
        for op in ("EXP", "LOG", "RSQRT", "FLOOR", "SIN", "COS", "TANH")
    },
}
_CIRCLE = Format(
    "Circle",
    _OPERATORS,
    [
        *("*.types", "*.not_broadcastable", "*.stride_range", "*.dilation_range", "*.kernel_range"),
        *("argmax.*", "reduce_*", "concat.*", "reverse.*", "reshape.*", "slice.*", "tile.*"),
        *("transpose.*", "pad.operand_rank", "pad.negative_padding", "*conv2d.operand_shape"),
        "matmul.operand_shape",
    ],
    infers_shapes=True,
)
