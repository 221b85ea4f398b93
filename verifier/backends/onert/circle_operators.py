"""TOSA operators as Circle operators.

A use is `Unsupported` if Circle gives it another meaning, or a meaning where TOSA has an error.
Any other invalid use is written out as it stands, for the runtime to judge.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Node, Tensor
from tosa_conformance.verifier.backends.onert.circle import enum, table, tensor_type
from tosa_conformance.verifier.backends.onert.circle_lowering import CircleUse, Lowering
from tosa_conformance.verifier.backends.translation import Source, need


def to_circle(source: Source) -> bytes:
    lowering, block = Lowering(source), source.block
    inputs = [lowering.index(name) for name in block.inputs]
    for node in source.operators():
        _translate(lowering, node)
    need(not source.constants.keys() & block.outputs, "a constant as an output")
    return lowering.model.serialize(inputs, [lowering.index(name) for name in block.outputs])


def _translate(lowering: Lowering, node: Node) -> None:
    need(node.op in _OPERATORS, node.op)
    translate, name, count, dtypes = _OPERATORS[node.op]
    need(count in (None, len(node.inputs)), "this number of operands")
    use = CircleUse(lowering, node, name)
    dtype = use.types[node.op == "SELECT"].dtype
    need(dtype.label in dtypes.split(), f"{node.op} on {dtype}")
    translate(use)
    use.need_nan_mode()
    use.decline_the_rest()


def _elementwise(use: CircleUse, count: int | None = None) -> None:
    need(len({len(each.shape) for each in use.types[:count]}) == 1, "the error of unequal ranks")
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
    fits = len(start) == len(size) == len(use.shape)
    fits = fits and all((start >= 0) & (size > 0) & (start + size <= use.shape))
    need(fits, "the error of a slice that does not fit")
    use.name = "STRIDED_SLICE"
    bounds = map(use.model.ints, (start, start + size, np.ones_like(start)))
    return use.emit([use.tensor(), *bounds], "StridedSliceOptions")


def _transpose(use: CircleUse) -> None:
    perms = use.attribute("perms")
    need(len(perms) > 0, "the error of empty perms")
    use.emit([use.tensor(), use.model.ints(perms)])


def _reverse(use: CircleUse) -> None:
    use.emit([use.tensor(), use.model.ints([use.axis()])])


def _concat(use: CircleUse) -> None:
    use.emit([*map(use.tensor, range(len(use.types)))], "ConcatenationOptions", axis=use.axis())


def _pad(use: CircleUse) -> None:
    padding, value = use.constant(1, DType.SHAPE), use.constant(2)
    need(len(padding) % 2 == 0 and value.shape == (1,), "this shape of padding or pad_const")
    inputs = [use.tensor(), use.model.ints(padding.reshape(-1, 2))]
    if any(value.tobytes()):
        use.name = "PADV2"
        inputs.append(use.tensor(2))
    use.emit(inputs)


def _dim(use: CircleUse) -> None:
    model, axis = use.model, use.axis()
    need(axis < len(use.shape), "the error of an axis beyond the rank")  # the slice would clamp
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
    a, b = use.shape, use.types[1].shape
    need(len(a) == len(b) == 3 and a[0] == b[0], "the error of other ranks or unequal batches")
    use.emit([use.tensor(0), use.tensor(1)], "BatchMatMulOptions")


def _window(
    use: CircleUse, kernel: Sequence[int], fill: float | None
) -> tuple[int, dict[str, int]]:
    """The input, with TOSA's explicit padding as an operator of its own, and the shared options."""
    pad, (stride_y, stride_x) = use.attribute("pad"), use.pair("stride")
    need(len(pad) == len(use.shape) == 4, "this rank or length of pad")
    need(min(pad) >= 0, "the error of negative padding")
    if use.op != "MAX_POOL2D":
        use.need_accumulator(DType.F32)
    padding = np.array([0, 0, *pad, 0, 0]).reshape(4, 2)
    shape = tuple((use.shape + padding.sum(axis=1)).tolist())
    for size, extent, stride in zip(shape[1:3], kernel, (stride_y, stride_x), strict=True):
        need(stride < 1 or (size - extent) % stride == 0, "the error of an inexact division")
    source = use.tensor()
    if any(pad):
        need(fill is not None, "padding that the average leaves out")
        value = use.model.tensor(Tensor(DType.F32, (1,)), np.array([fill], np.float32))
        inputs = [source, use.model.ints(padding), value]
        source = use.model.operator("PADV2", inputs, use.model.tensor(Tensor(DType.F32, shape)))
    return source, {"padding": enum("Padding", "VALID"), "strideH": stride_y, "strideW": stride_x}


def _pool(use: CircleUse) -> None:
    use.need_zeros(*range(1, len(use.types)))
    height, width = kernel = use.pair("kernel")
    source, fields = _window(use, kernel, -np.inf if use.op == "MAX_POOL2D" else None)
    pad = use.attribute("pad")
    inside = not any(pad) or (max(pad[:2]) < height and max(pad[2:]) < width)
    need(inside, "the error of padding as large as the kernel")
    use.emit([source], "Pool2DOptions", filterHeight=height, filterWidth=width, **fields)


def _convolution(use: CircleUse) -> None:
    use.need_zeros(3, 4)
    weight, bias, dilation = use.types[1], use.types[2], use.pair("dilation")
    need(len(weight.shape) == 4 and weight.dtype is DType.F32, "this type or rank of weight")
    need(bias.shape == use.result.shape[-1:], "a bias that is not one for each channel")
    depthwise = use.op == "DEPTHWISE_CONV2D"
    kernel = weight.shape[:2] if depthwise else weight.shape[1:3]
    extents = [(size - 1) * step + 1 for size, step in zip(kernel, dilation, strict=True)]
    source, fields = _window(use, extents, 0)
    fields |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    if not depthwise:
        return use.emit([source, use.tensor(1), use.tensor(2)], "Conv2DOptions", **fields)
    channels, multiplier = weight.shape[2:]
    merged = Tensor(DType.F32, (1, *kernel, channels * multiplier))
    data = use.source.constants.get(use.operand(1))
    filters = use.model.tensor(merged, data)
    if data is None:
        use.model.operator("RESHAPE", [use.tensor(1), use.model.ints(merged.shape)], filters)
    inputs = [source, filters, use.tensor(2)]
    return use.emit(inputs, "DepthwiseConv2DOptions", depthMultiplier=multiplier, **fields)


_ANY, _NUMBERS = "bool i8 i32 i64 f32", "i32 i64 f32"

# How to translate, the Circle operator, the number of inputs, and the types on which both agree.
_OPERATORS: dict[str, tuple[Callable[[CircleUse], None], str, int | None, str]] = {
    "TRANSPOSE": (_transpose, "TRANSPOSE", 1, _ANY),
    "TILE": (_with_sizes, "TILE", 2, _ANY),
    "RESHAPE": (_with_sizes, "RESHAPE", 2, _ANY),
    "SLICE": (_slice, "SLICE", 3, _ANY),
    "REVERSE": (_reverse, "REVERSE_V2", 1, _ANY),
    "CONCAT": (_concat, "CONCATENATION", None, _ANY),
    "PAD": (_pad, "PAD", 3, _ANY),
    "DIM": (_dim, "STRIDED_SLICE", 1, _ANY),
    "MUL": (_mul, "MUL", 3, _NUMBERS),
    "NEGATE": (_negate, "NEG", 3, _NUMBERS),
    "ABS": (_elementwise, "ABS", 1, _NUMBERS),
    "POW": (_elementwise, "POW", 2, "f32"),
    "SIGMOID": (_elementwise, "LOGISTIC", 1, "f32"),
    "LOGICAL_NOT": (_elementwise, "LOGICAL_NOT", 1, "bool"),
    "SELECT": (_elementwise, "SELECT_V2", 3, _ANY),
    "CAST": (_cast, "CAST", 1, _ANY),
    "REDUCE_SUM": (_reduce, "SUM", 1, _NUMBERS),
    "REDUCE_MAX": (_reduce, "REDUCE_MAX", 1, _NUMBERS),
    "REDUCE_PRODUCT": (_reduce, "REDUCE_PROD", 1, "f32"),
    "ARGMAX": (_argmax, "ARG_MAX", 1, "i8 f32"),
    "MATMUL": (_matmul, "BATCH_MATMUL", 4, "f32"),
    "MAX_POOL2D": (_pool, "MAX_POOL_2D", 1, "f32"),
    "AVG_POOL2D": (_pool, "AVERAGE_POOL_2D", 3, "f32"),
    "CONV2D": (_convolution, "CONV_2D", 5, "f32"),
    "DEPTHWISE_CONV2D": (_convolution, "DEPTHWISE_CONV_2D", 5, "f32"),
    **{op: (_reduce, op, 1, "bool") for op in ("REDUCE_ALL", "REDUCE_ANY")},
    **{op: (_elementwise, op, 2, "bool") for op in ("LOGICAL_AND", "LOGICAL_OR")},
    **{
        op: (_elementwise, op, 2, _NUMBERS)
        for op in ("ADD", "SUB", "MAXIMUM", "MINIMUM", "EQUAL", "GREATER", "GREATER_EQUAL")
    },
    **{
        op: (_elementwise, op, 1, "f32")
        for op in ("EXP", "LOG", "RSQRT", "FLOOR", "SIN", "COS", "TANH")
    },
}
