"""TOSA operators as TFLite operators.

A use is `Unsupported` if TFLite gives it another meaning. One that breaks a surviving rule is
written out as it stands, for the runtime to judge.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.formats.flatbuffer.buffer import Byte
from tosa_conformance.formats.tflite import layers, quantised
from tosa_conformance.formats.tflite.lowering import LiteUse
from tosa_conformance.formats.tflite.schema import TENSOR_TYPES, Activation
from tosa_conformance.formats.translation import need
from tosa_conformance.oracle.quantised.group import NARROW, Group

_INT32 = Byte(TENSOR_TYPES[DType.I32])
_ACTIVATIONS = {
    (0, math.inf): Activation.RELU,
    (-1, 1): Activation.RELU_N1_TO_1,
    (0, 6): Activation.RELU6,
}


def _elementwise(use: LiteUse, count: int | None = None) -> None:
    use.emit([use.tensor(position) for position in range(count or len(use.types))])


def _on_plain_integers(use: LiteUse) -> None:
    inputs = [use.tensor(position) for position in range(len(use.types))]
    for index in *inputs, use.target():
        if use.lowering.declared(index).dtype in NARROW:
            use.scales.need_plain(index)
    use.emit(inputs)


def _mul(use: LiteUse) -> None:
    use.need_zeros(2, dtype=DType.I8)
    _elementwise(use, 2)


def _negate(use: LiteUse) -> None:
    if use.dtype in NARROW:
        return quantised.negate(use)
    use.need_zeros(1, 2)
    return _elementwise(use, 1)


def _reciprocal(use: LiteUse) -> None:
    use.emit([use.lowering.constant(use.dtype, 1), use.tensor()])


def _cast(use: LiteUse) -> None:
    # TFLite truncates a float where TOSA rounds it.
    need(use.result.dtype.is_float or not use.dtype.is_float, "CAST from a float to an integer")
    _on_plain_integers(use)


def _clamp(use: LiteUse) -> None:
    """As the activation of the operator before it, where that can be."""
    lowering, source, name = use.lowering, use.tensor(), use.operand()
    low, high = use.attribute("min_val"), use.attribute("max_val")
    ends = (-math.inf, math.inf) if use.dtype.is_float else (use.dtype.minimum, use.dtype.maximum)
    writer, block = lowering.writers.get(name), use.original.block
    is_alone = len(block.readers(name)) == 1 and name not in block.outputs
    can_fuse = writer and is_alone and "fused_activation_function" in writer.fields
    activation = _ACTIVATIONS.get((low, high)) if use.dtype is DType.F32 else None
    if can_fuse and (group := use.original.groups.get(name)) and low == group.zero_point:
        if high == ends[1]:
            activation = Activation.RELU
        elif low < high and lowering.uses_relu6:
            activation = Activation.RELU6
            use.scales.need_ratio([source], None, 6 / (high - low))
    if activation and writer and can_fuse:
        writer.options["fused_activation_function"] = activation
    elif activation:
        source = lowering.operator(activation.name, [source], lowering.tensor(use.dtype, use.shape))
    else:
        for op, limit, end in ("MAXIMUM", low, ends[0]), ("MINIMUM", high, ends[1]):
            if limit != end:
                inputs = [source, lowering.constant(use.dtype, limit)]
                source = lowering.move(op, inputs, lowering.tensor(use.dtype, use.shape))
    lowering.indices[use.output] = source


def _identity(use: LiteUse) -> None:
    use.emit([use.tensor(), use.ints(use.shape)])


def _with_sizes(use: LiteUse) -> None:
    use.emit([use.tensor(), *map(use.sizes, range(1, len(use.types)))])


def _slice(use: LiteUse) -> None:
    if use.dtype is DType.F32 or not (use.is_constant(1) and use.is_constant(2)):
        return _with_sizes(use)
    # Exporters write either, and onert's SLICE has no other type. STRIDED_SLICE wraps and clamps.
    start, size = use.constant(1, DType.SHAPE), use.constant(2, DType.SHAPE)
    need(not use.original.broken_rule, "an invalid SLICE of this type")
    use.name = "STRIDED_SLICE"
    return use.emit([use.tensor(), *map(use.ints, (start, start + size, np.ones_like(start)))])


def _transpose(use: LiteUse) -> None:
    perms = use.attribute("perms")
    need(perms, "empty perms")  # with which Circle reverses the axes
    use.emit([use.tensor(), use.ints(perms)])


def _along_axis(use: LiteUse) -> None:
    use.emit([use.tensor(), use.ints([use.axis()])])


def _concat(use: LiteUse) -> None:
    use.emit([*map(use.tensor, range(len(use.types)))], axis=use.axis())


def _pad(use: LiteUse) -> None:
    padding = use.constant(1, DType.SHAPE)
    use.scalar(2)  # a value of 0 is left out, and its error would go with it
    value = use.lowering.constant(use.dtype, use.constant(2))
    use.emit([use.tensor(), use.ints(padding.reshape(-1, 2)), value])


def _gather(use: LiteUse) -> None:
    batches, count = use.types[1].shape
    if batches == 1:  # an embedding, as exporters write it
        return use.emit([use.tensor(), use.lowering.reshaped(use.tensor(1), (count,))], axis=1)
    return use.emit([use.tensor(), use.tensor(1)], axis=1, batch_dims=1)


def _dim(use: LiteUse) -> None:
    lowering, axis = use.lowering, use.axis()
    sizes = lowering.tensor(DType.I32, (use.rank,))
    lowering.operator("SHAPE", [use.tensor()], sizes, out_type=_INT32)
    use.emit([sizes, *(use.ints([each]) for each in (axis, axis + 1, 1))])


def _reduce(use: LiteUse) -> None:
    use.emit([use.tensor(), use.ints([use.axis()])], keep_dims=True)


def _argmax(use: LiteUse) -> None:
    need(use.result.dtype is DType.I32, f"ARGMAX to {use.result.dtype}")
    use.emit([use.tensor(), use.ints([use.axis()])], output_type=_INT32)


class Translation(NamedTuple):
    write: Callable[[LiteUse], None]
    name: str
    dtypes: str  # on which both agree, and which TFLite's converter allows
    shows_errors: bool = False  # an invalid use is still invalid in the file


_MOVED, _NUMBERS = "bool i8 i16 i32 i64 f32", "i32 i64 f32"
_LAYERS = "i8 i16 f32"

_SHOWING_ERRORS = {
    "TRANSPOSE": (_transpose, "TRANSPOSE", f"{_MOVED} f16"),
    "TILE": (_with_sizes, "TILE", "bool i8 i32 i64 f32"),
    "RESHAPE": (_with_sizes, "RESHAPE", f"{_MOVED} f16"),
    "SLICE": (_slice, "SLICE", _MOVED),
    "REVERSE": (_along_axis, "REVERSE_V2", _MOVED),
    "CONCAT": (_concat, "CONCATENATION", f"{_MOVED} f16"),
    "PAD": (_pad, "PADV2", _MOVED),
    "DIM": (_dim, "STRIDED_SLICE", _MOVED),
    "MUL": (_mul, "MUL", f"{_NUMBERS} f16"),
    "NEGATE": (_negate, "NEG", f"i8 i16 {_NUMBERS}"),
    "ABS": (_elementwise, "ABS", "i32 f32"),
    "SIGMOID": (_elementwise, "LOGISTIC", "f32"),
    "SELECT": (_elementwise, "SELECT_V2", f"{_MOVED} f16"),
    "CAST": (_cast, "CAST", f"{_MOVED} f16"),
    "REDUCE_SUM": (_reduce, "SUM", _NUMBERS),
    "REDUCE_MAX": (_reduce, "REDUCE_MAX", f"i8 i16 {_NUMBERS}"),
    "REDUCE_PRODUCT": (_reduce, "REDUCE_PROD", "f32"),
    "ARGMAX": (_argmax, "ARG_MAX", "i8 i32 f32"),
    "MATMUL": (layers.matmul, "BATCH_MATMUL", _LAYERS),
    "MAX_POOL2D": (layers.max_pool, "MAX_POOL_2D", _LAYERS),
    "AVG_POOL2D": (layers.average_pool, "AVERAGE_POOL_2D", _LAYERS),
    "CONV2D": (layers.convolution, "CONV_2D", _LAYERS),
    "DEPTHWISE_CONV2D": (layers.convolution, "DEPTHWISE_CONV_2D", _LAYERS),
    **{op: (_reduce, op, "bool") for op in ("REDUCE_ALL", "REDUCE_ANY")},
    **{op: (_elementwise, op, "bool") for op in ("LOGICAL_AND", "LOGICAL_OR", "LOGICAL_NOT")},
    **{op: (_elementwise, op, f"{_NUMBERS} f16") for op in ("ADD", "SUB", "MAXIMUM", "MINIMUM")},
    **{op: (_elementwise, op, _NUMBERS) for op in ("EQUAL", "GREATER", "GREATER_EQUAL")},
    **{op: (_elementwise, op, "f32") for op in ("LOG", "RSQRT", "FLOOR", "POW")},
    **{op: (_elementwise, op, "f16 f32") for op in ("EXP", "SIN", "COS", "TANH")},
}
OPERATORS = {
    **{op: Translation(*each, shows_errors=True) for op, each in _SHOWING_ERRORS.items()},
    "ARITHMETIC_RIGHT_SHIFT": Translation(_on_plain_integers, "RIGHT_SHIFT", "i8 i16 i32"),
    "BITWISE_XOR": Translation(_on_plain_integers, "BITWISE_XOR", "i8 i16 i32"),
    "CEIL": Translation(_elementwise, "CEIL", "f32"),
    "CLAMP": Translation(_clamp, "", "i8 i16 f16 f32"),
    "CONV3D": Translation(layers.convolution, "CONV_3D", _LAYERS),
    "GATHER": Translation(_gather, "GATHER", _MOVED),
    "IDENTITY": Translation(_identity, "RESHAPE", f"{_MOVED} f16"),
    "INTDIV": Translation(_elementwise, "DIV", "i32"),
    "LOGICAL_XOR": Translation(_elementwise, "NOT_EQUAL", "bool"),
    "RECIPROCAL": Translation(_reciprocal, "DIV", "f16 f32"),
    "REDUCE_MIN": Translation(_reduce, "REDUCE_MIN", f"i8 i16 {_NUMBERS}"),
    "RESCALE": Translation(quantised.rescale, "QUANTIZE", "i8 i16 i32"),
    "RESIZE": Translation(layers.resize, "RESIZE_BILINEAR", _LAYERS),
    "TRANSPOSE_CONV2D": Translation(layers.transposed_convolution, "TRANSPOSE_CONV", _LAYERS),
}
GROUPS: dict[str, Callable[[LiteUse, Group], None]] = {
    "ADD": quantised.sum_of_two,
    "SUB": quantised.sum_of_two,
    "MUL": quantised.product,
    "REDUCE_SUM": quantised.mean,
    "SOFTMAX": quantised.softmax,
}
