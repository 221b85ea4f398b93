"""TOSA operators as Circle operators.

A use is `Unsupported` if Circle gives it another meaning, or a meaning where TOSA has an error.
Any other invalid use is written out as it stands, for the runtime to judge.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Node, Tensor
from tosa_conformance.verifier.backend import Unsupported
from tosa_conformance.verifier.backends.onert.circle import enum, table, tensor_type
from tosa_conformance.verifier.backends.onert.circle_lowering import Lowering, Use, need


def to_circle(block: Block) -> bytes:
    lowering = Lowering(block)
    inputs = [lowering.index(name) for name in block.inputs]
    for node in block.nodes:
        _translate(lowering, node)
    need(not lowering.constants.keys() & block.outputs, "a constant as an output")
    return lowering.model.serialize(inputs, [lowering.index(name) for name in block.outputs])


def check_data(block: Block, inputs: Sequence[Array]) -> None:
    """Decline the values on which the translation would mean something else."""
    data = dict(zip(block.inputs, inputs, strict=True))
    data |= {n.outputs[0]: n.attributes["values"] for n in block.nodes if n.op == "CONST"}
    for node in block.nodes:
        if "nan_mode" in node.attributes:
            need(not any(np.isnan(each).any() for each in data.values()), "nan_mode, given a NaN")
        if node.attributes.get("local_bound") and any(node.attributes["pad"]):
            finite = np.isfinite(data.get(node.inputs[1], 0)).all()
            need(finite, "padding that an infinite or NaN weight does not multiply")


def _translate(lowering: Lowering, node: Node) -> None:
    if node.op in ("CONST", "CONST_SHAPE"):
        need(not node.inputs and len(node.outputs) == 1, "this number of operands")
        is_shape = lowering.block.tensors[node.outputs[0]].dtype is DType.SHAPE
        need(is_shape == (node.op == "CONST_SHAPE"), f"this type for {node.op}")
        lowering.constants[node.outputs[0]] = node.attributes["values"]
        return
    if node.op not in _OPERATORS:
        raise Unsupported(f"the adapter has no Circle operator for {node.op}")
    translate, name, count, dtypes = _OPERATORS[node.op]
    counted = node.inputs and count in (None, len(node.inputs)) and len(node.outputs) == 1
    need(counted, "this number of operands")
    use = Use(lowering, node, name)
    dtype = use.types[node.op == "SELECT"].dtype
    need(dtype.label in dtypes.split(), f"{node.op} on {dtype}")
    need(node.attributes.get("nan_mode") in _NAN_MODES or not dtype.is_float, "this nan_mode")
    translate(use)


def _elementwise(use: Use, count: int | None = None) -> None:
    need(len({len(each.shape) for each in use.types[:count]}) == 1, "the error of unequal ranks")
    options = f"{use.name.title()}Options" if use.name in ("ADD", "SUB", "MUL") else ""
    use.emit([use.tensor(position) for position in range(count or len(use.types))], options)


def _mul(use: Use) -> None:
    use.drop_zeros(2, dtype=DType.I8)
    _elementwise(use, 2)


def _negate(use: Use) -> None:
    use.drop_zeros(1, 2)
    _elementwise(use, 1)


def _cast(use: Use) -> None:
    # Circle truncates a float where TOSA rounds it, so that pair is absent.
    pair = f"{use.dtype}>{use.result.dtype}"
    need(pair in ("i32>f32", "i32>bool", "bool>i32", "bool>f32"), f"CAST {pair}")
    use.emit(use.tensors())


def _with_sizes(use: Use) -> None:
    use.emit([use.tensor(), *map(use.sizes, range(1, len(use.types)))])


def _slice(use: Use) -> None:
    if use.dtype is DType.F32 or not use.lowering.constants.keys() >= {*use.node.inputs[1:]}:
        return _with_sizes(use)
    # onert's SLICE has no other type. Its STRIDED_SLICE takes constants, which it wraps and clamps.
    start, size = use.constant(1, DType.SHAPE), use.constant(2, DType.SHAPE)
    fits = len(start) == len(size) == len(use.shape)
    fits = fits and all((start >= 0) & (size > 0) & (start + size <= use.shape))
    need(fits, "the error of a slice that does not fit")
    use.name = "STRIDED_SLICE"
    bounds = map(use.model.ints, (start, start + size, np.ones_like(start)))
    return use.emit([use.tensor(), *bounds], "StridedSliceOptions")


def _transpose(use: Use) -> None:
    perms = use.attributes["perms"]
    need(len(perms) > 0, "the error of empty perms")
    use.emit([use.tensor(), use.model.ints(perms)])


def _reverse(use: Use) -> None:
    use.emit([use.tensor(), use.model.ints([use.axis()])])


def _concat(use: Use) -> None:
    use.emit(use.tensors(), "ConcatenationOptions", axis=use.axis())


def _pad(use: Use) -> None:
    padding, value = use.constant(1, DType.SHAPE), use.constant(2, use.dtype)
    need(len(padding) % 2 == 0 and value.shape == (1,), "this shape of padding or pad_const")
    inputs = [use.tensor(), use.model.ints(padding.reshape(-1, 2))]
    if any(value.tobytes()):
        use.name = "PADV2"
        inputs.append(use.tensor(2))
    use.emit(inputs)


def _dim(use: Use) -> None:
    model, axis = use.model, use.axis()
    need(axis < len(use.shape), "the error of an axis beyond the rank")  # the slice would clamp
    sizes = model.tensor(Tensor(DType.I32, (len(use.shape),)))
    options = table("ShapeOptions", outType=tensor_type(DType.I32))
    model.operator("SHAPE", [use.tensor()], sizes, options)
    bounds = (model.ints([each]) for each in (axis, axis + 1, 1))
    use.emit([sizes, *bounds], "StridedSliceOptions")


def _reduce(use: Use) -> None:
    use.emit([use.tensor(), use.model.ints([use.axis()])], "ReducerOptions", keepDims=True)


def _argmax(use: Use) -> None:
    need(use.result.dtype is DType.I32, f"ARGMAX to {use.result.dtype}")
    inputs = [use.tensor(), use.model.ints([use.axis()])]
    use.emit(inputs, "ArgMaxOptions", outputType=tensor_type(DType.I32))


def _matmul(use: Use) -> None:
    use.drop_zeros(2, 3)
    a, b = use.shape, use.types[1].shape
    need(len(a) == len(b) == 3 and a[0] == b[0], "the error of other ranks or unequal batches")
    use.emit([use.tensor(0), use.tensor(1)], "BatchMatMulOptions")


def _window(use: Use, kernel: Sequence[int], fill: float | None) -> tuple[int, dict[str, int]]:
    """The input, with TOSA's explicit padding as an operator of its own, and the shared options."""
    pad, (stride_y, stride_x) = use.attributes["pad"], use.pair("stride")
    need(len(pad) == len(use.shape) == 4, "this rank or length of pad")
    need(min(pad) >= 0, "the error of negative padding")
    need(use.attributes.get("acc_type", DType.F32) is DType.F32, "this accumulator")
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


def _pool(use: Use) -> None:
    use.drop_zeros(*range(1, len(use.types)))
    height, width = kernel = use.pair("kernel")
    source, fields = _window(use, kernel, -np.inf if use.node.op == "MAX_POOL2D" else None)
    pad = use.attributes["pad"]
    inside = not any(pad) or (max(pad[:2]) < height and max(pad[2:]) < width)
    need(inside, "the error of padding as large as the kernel")
    use.emit([source], "Pool2DOptions", filterHeight=height, filterWidth=width, **fields)


def _convolution(use: Use) -> None:
    use.drop_zeros(3, 4)
    weight, bias, dilation = use.types[1], use.types[2], use.pair("dilation")
    need(len(weight.shape) == 4 and weight.dtype is DType.F32, "this type or rank of weight")
    need(bias.shape == use.result.shape[-1:], "a bias that is not one for each channel")
    depthwise = use.node.op == "DEPTHWISE_CONV2D"
    kernel = weight.shape[:2] if depthwise else weight.shape[1:3]
    extents = [(size - 1) * step + 1 for size, step in zip(kernel, dilation, strict=True)]
    source, fields = _window(use, extents, 0)
    fields |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    if not depthwise:
        return use.emit([source, use.tensor(1), use.tensor(2)], "Conv2DOptions", **fields)
    channels, multiplier = weight.shape[2:]
    merged = Tensor(DType.F32, (1, *kernel, channels * multiplier))
    data = use.lowering.constants.get(use.node.inputs[1])
    filters = use.model.tensor(merged, data)
    if data is None:
        use.model.operator("RESHAPE", [use.tensor(1), use.model.ints(merged.shape)], filters)
    inputs = [source, filters, use.tensor(2)]
    return use.emit(inputs, "DepthwiseConv2DOptions", depthMultiplier=multiplier, **fields)


_NAN_MODES = (None, "PROPAGATE", "IGNORE")
_ANY, _NUMBERS = "bool i8 i32 i64 f32", "i32 i64 f32"

# How to translate, the Circle operator, the number of inputs, and the types on which both agree.
_OPERATORS: dict[str, tuple[Callable[[Use], None], str, int | None, str]] = {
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
