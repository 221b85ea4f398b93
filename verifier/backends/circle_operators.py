"""TOSA operators as Circle operators.

A use is `Unsupported` if Circle gives it another meaning, or a meaning where TOSA has an error.
Any other invalid use is written out as it stands, for the runtime to judge.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from tosa_conformance.verifier.backend import Unsupported
from tosa_conformance.verifier.backends.circle import CircleModel, enum, table, tensor_type

from tosa_conformance.dtypes import Array, DType
from tosa_conformance.graph import Block, Node, Tensor


def to_circle(block: Block) -> bytes:
    lowering = _Lowering(block)
    inputs = [lowering.index(name) for name in block.inputs]
    for node in block.nodes:
        lowering.add(node)
    _need(not lowering.constants.keys() & block.outputs, "a constant as an output")
    return lowering.model.serialize(inputs, [lowering.index(name) for name in block.outputs])


def check_data(block: Block, inputs: Sequence[Array]) -> None:
    """Decline the values on which the translation would mean something else."""
    data = dict(zip(block.inputs, inputs, strict=True))
    data |= {n.outputs[0]: n.attributes["values"] for n in block.nodes if n.op == "CONST"}
    for node in block.nodes:
        if "nan_mode" in node.attributes:
            _need(not any(np.isnan(each).any() for each in data.values()), "nan_mode, given a NaN")
        if node.attributes.get("local_bound") and any(node.attributes["pad"]):
            finite = np.isfinite(data.get(node.inputs[1], 0)).all()
            _need(finite, "padding that an infinite or NaN weight does not multiply")


def _need(condition: Any, otherwise: str) -> None:
    if not condition:
        raise Unsupported(f"Circle has no equivalent of {otherwise}")


class _Lowering:
    def __init__(self, block: Block) -> None:
        self.block, self.model = block, CircleModel()
        self.constants: dict[str, Array] = {}
        self.indices: dict[str, int] = {}

    def add(self, node: Node) -> None:
        if node.op in ("CONST", "CONST_SHAPE"):
            _need(not node.inputs and len(node.outputs) == 1, "this number of operands")
            is_shape = self.block.tensors[node.outputs[0]].dtype is DType.SHAPE
            _need(is_shape == (node.op == "CONST_SHAPE"), f"this type for {node.op}")
            self.constants[node.outputs[0]] = node.attributes["values"]
            return
        if node.op not in _OPERATORS:
            raise Unsupported(f"the adapter has no Circle operator for {node.op}")
        translate, name, count, dtypes = _OPERATORS[node.op]
        counted = node.inputs and count in (None, len(node.inputs)) and len(node.outputs) == 1
        _need(counted, "this number of operands")
        use = _Use(self, node, name)
        dtype = use.types[node.op == "SELECT"].dtype
        _need(dtype.label in dtypes.split(), f"{node.op} on {dtype}")
        _need(node.attributes.get("nan_mode") in _NAN_MODES or not dtype.is_float, "this nan_mode")
        translate(use)

    def index(self, name: str) -> int:
        if name not in self.indices:
            declared, data = self.block.tensors[name], self.constants.get(name)
            if declared.dtype is DType.SHAPE and data is not None:
                self.indices[name] = self.model.ints(data)
            else:
                self.indices[name] = self.model.tensor(declared, data)
        return self.indices[name]


class _Use:
    """One TOSA operator. Its operands are known by position."""

    def __init__(self, lowering: _Lowering, node: Node, name: str) -> None:
        self.lowering, self.model, self.node, self.name = lowering, lowering.model, node, name
        self.attributes = node.attributes
        self.types = [lowering.block.tensors[each] for each in node.inputs]
        self.result = lowering.block.tensors[node.outputs[0]]
        self.dtype, self.shape = self.types[0].dtype, self.types[0].shape

    def tensor(self, position: int = 0) -> int:
        _need(self.types[position].dtype is not DType.SHAPE, "a shape_t in place of a tensor")
        return self.lowering.index(self.node.inputs[position])

    def tensors(self) -> list[int]:
        return [self.tensor(position) for position in range(len(self.types))]

    def sizes(self, position: int) -> int:
        """A shape_t operand, in which Circle would read -1 as "all that is left"."""
        name = self.node.inputs[position]
        _need(self.types[position].dtype is DType.SHAPE, "a tensor in place of a shape_t")
        _need(-1 not in self.lowering.constants.get(name, ()), "the error of a size of -1")
        return self.lowering.index(name)

    def constant(self, position: int, dtype: DType) -> Array:
        name = self.node.inputs[position]
        _need(name in self.lowering.constants, f"a run-time value for operand {position}")
        _need(self.types[position].dtype is dtype, f"this type for operand {position}")
        return self.lowering.constants[name]

    def drop_zeros(self, *positions: int, dtype: DType | None = None) -> None:
        """Zero points and shifts can be left out only if they do nothing."""
        for position in positions:
            value = self.constant(position, dtype or self.dtype)
            _need(value.shape == (1,) and not value.any(), "a zero point or shift")

    def axis(self) -> int:
        _need(self.attributes["axis"] >= 0, "the error of a negative axis")
        return int(self.attributes["axis"])

    def pair(self, attribute: str) -> Sequence[int]:
        _need(len(self.attributes[attribute]) == 2, f"this length of {attribute}")
        return list(self.attributes[attribute])

    def emit(self, inputs: Sequence[int], options: str = "", **fields: Any) -> None:
        is_shape = self.result.dtype is DType.SHAPE
        _need(is_shape == (self.node.op == "DIM"), "this type of result")
        output = self.lowering.index(self.node.outputs[0])
        self.model.operator(
            self.name, inputs, output, table(options, **fields) if options else None
        )


def _elementwise(use: _Use, count: int | None = None) -> None:
    _need(len({len(each.shape) for each in use.types[:count]}) == 1, "the error of unequal ranks")
    options = f"{use.name.title()}Options" if use.name in ("ADD", "SUB", "MUL") else ""
    use.emit([use.tensor(position) for position in range(count or len(use.types))], options)


def _mul(use: _Use) -> None:
    use.drop_zeros(2, dtype=DType.I8)
    _elementwise(use, 2)


def _negate(use: _Use) -> None:
    use.drop_zeros(1, 2)
    _elementwise(use, 1)


def _cast(use: _Use) -> None:
    # Circle truncates a float where TOSA rounds it, so that pair is absent.
    pair = f"{use.dtype}>{use.result.dtype}"
    _need(pair in ("i32>f32", "i32>bool", "bool>i32", "bool>f32"), f"CAST {pair}")
    use.emit(use.tensors())


def _with_sizes(use: _Use) -> None:
    use.emit([use.tensor(), *map(use.sizes, range(1, len(use.types)))])


def _slice(use: _Use) -> None:
    if use.dtype is DType.F32:
        return _with_sizes(use)
    # The runtime's SLICE has no other type. STRIDED_SLICE wraps and clamps what does not fit.
    use.name, model, rank = "STRIDED_SLICE", use.model, len(use.shape)
    begin, length = use.sizes(1), use.sizes(2)
    _need(use.types[1].shape == use.types[2].shape == (rank,), "the error of other lengths")
    start, size = map(use.lowering.constants.get, use.node.inputs[1:])
    if start is None or size is None:  # it comes from DIM
        end = model.tensor(Tensor(DType.I32, (rank,)))
        model.operator("ADD", [begin, length], end, table("AddOptions"))
    else:
        fits = (start >= 0) & (size > 0) & (start + size <= use.shape)
        _need(fits.all(), "the error of a slice that does not fit")
        end = model.ints(start + size)
    return use.emit([use.tensor(), begin, end, model.ints([1] * rank)], "StridedSliceOptions")


def _transpose(use: _Use) -> None:
    perms = use.attributes["perms"]
    _need(len(perms) > 0, "the error of empty perms")
    use.emit([use.tensor(), use.model.ints(perms)])


def _reverse(use: _Use) -> None:
    use.emit([use.tensor(), use.model.ints([use.axis()])])


def _concat(use: _Use) -> None:
    use.emit(use.tensors(), "ConcatenationOptions", axis=use.axis())


def _pad(use: _Use) -> None:
    padding, value = use.constant(1, DType.SHAPE), use.constant(2, use.dtype)
    _need(len(padding) % 2 == 0 and value.shape == (1,), "this shape of padding or pad_const")
    inputs = [use.tensor(), use.model.ints(padding.reshape(-1, 2))]
    if any(value.tobytes()):
        use.name = "PADV2"
        inputs.append(use.tensor(2))
    use.emit(inputs)


def _dim(use: _Use) -> None:
    model, axis = use.model, use.axis()
    _need(axis < len(use.shape), "the error of an axis beyond the rank")  # the slice would clamp
    sizes = model.tensor(Tensor(DType.I32, (len(use.shape),)))
    options = table("ShapeOptions", outType=tensor_type(DType.I32))
    model.operator("SHAPE", [use.tensor()], sizes, options)
    bounds = (model.ints([each]) for each in (axis, axis + 1, 1))
    use.emit([sizes, *bounds], "StridedSliceOptions")


def _reduce(use: _Use) -> None:
    use.emit([use.tensor(), use.model.ints([use.axis()])], "ReducerOptions", keepDims=True)


def _argmax(use: _Use) -> None:
    _need(use.result.dtype is DType.I32, f"ARGMAX to {use.result.dtype}")
    inputs = [use.tensor(), use.model.ints([use.axis()])]
    use.emit(inputs, "ArgMaxOptions", outputType=tensor_type(DType.I32))


def _matmul(use: _Use) -> None:
    use.drop_zeros(2, 3)
    a, b = use.shape, use.types[1].shape
    _need(len(a) == len(b) == 3 and a[0] == b[0], "the error of other ranks or unequal batches")
    use.emit([use.tensor(0), use.tensor(1)], "BatchMatMulOptions")


def _window(use: _Use, kernel: Sequence[int], fill: float | None) -> tuple[int, dict[str, int]]:
    """The input, with TOSA's explicit padding as an operator of its own, and the shared options."""
    pad, (stride_y, stride_x) = use.attributes["pad"], use.pair("stride")
    _need(len(pad) == len(use.shape) == 4, "this rank or length of pad")
    _need(min(pad) >= 0, "the error of negative padding")
    _need(use.attributes.get("acc_type", DType.F32) is DType.F32, "this accumulator")
    padding = np.array([0, 0, *pad, 0, 0]).reshape(4, 2)
    shape = tuple((use.shape + padding.sum(axis=1)).tolist())
    for size, extent, stride in zip(shape[1:3], kernel, (stride_y, stride_x), strict=True):
        _need(stride < 1 or (size - extent) % stride == 0, "the error of an inexact division")
    source = use.tensor()
    if any(pad):
        _need(fill is not None, "padding that the average leaves out")
        value = use.model.tensor(Tensor(DType.F32, (1,)), np.array([fill], np.float32))
        inputs = [source, use.model.ints(padding), value]
        source = use.model.operator("PADV2", inputs, use.model.tensor(Tensor(DType.F32, shape)))
    return source, {"padding": enum("Padding", "VALID"), "strideH": stride_y, "strideW": stride_x}


def _pool(use: _Use) -> None:
    use.drop_zeros(*range(1, len(use.types)))
    height, width = kernel = use.pair("kernel")
    source, fields = _window(use, kernel, -np.inf if use.node.op == "MAX_POOL2D" else None)
    pad = use.attributes["pad"]
    inside = not any(pad) or (max(pad[:2]) < height and max(pad[2:]) < width)
    _need(inside, "the error of padding as large as the kernel")
    use.emit([source], "Pool2DOptions", filterHeight=height, filterWidth=width, **fields)


def _convolution(use: _Use) -> None:
    use.drop_zeros(3, 4)
    weight, bias, dilation = use.types[1], use.types[2], use.pair("dilation")
    _need(len(weight.shape) == 4 and weight.dtype is DType.F32, "this type or rank of weight")
    _need(bias.shape == use.result.shape[-1:], "a bias that is not one for each channel")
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
_OPERATORS: dict[str, tuple[Callable[[_Use], None], str, int | None, str]] = {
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
