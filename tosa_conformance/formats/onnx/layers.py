"""Convolutions, matrix products, pools and RESIZE in ONNX, which has channels first."""

import math
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.formats.onnx.lowering import OnnxUse
from tosa_conformance.formats.onnx.quantised import (
    EXACT_IN_FLOAT,
    INPUT_STEP,
    OUTPUT_STEP,
    dequantise,
    grid,
    need_exact_sum,
    quantise,
)
from tosa_conformance.formats.resampling import coordinate_modes
from tosa_conformance.formats.translation import need
from tosa_conformance.oracle.quantised.group import Group

_WEIGHT_STEP = 2.0**-7


def _window(use: OnnxUse) -> dict[str, Any]:
    pad = use.attribute("pad")
    return {"pads": [*pad[::2], *pad[1::2]], "strides": use.attribute("stride")}


def _zero_points(use: OnnxUse) -> list[int]:
    first = len(use.types) - 2
    return [use.scalar(first + side, use.types[side].dtype) for side in (0, 1)]


def _as_floats(use: OnnxUse, *factors: str) -> list[str]:
    """ONNX has one type for factors and result, and widening the factors loses nothing."""
    if use.group:
        _need_exact_sums(use)
        about = (INPUT_STEP, _WEIGHT_STEP), _zero_points(use), (x.dtype.storage for x in use.types)
        return [dequantise(use, *each) for each in zip(factors, *about, strict=False)]
    need(use.result.dtype.is_float, f"{use.op} on {use.dtype} without a RESCALE")
    for factor in (each.dtype for each in use.types[:2]):
        need(factor.bits <= use.result.dtype.bits, f"{use.op} from {factor} to a narrower type")
    need(not any(_zero_points(use)), "a zero point of floats")
    return [use.as_type(at, use.result.dtype, name) for at, name in enumerate(factors)]


def _need_exact_sums(use: OnnxUse) -> None:
    """Where ONNX has no integer operator for a layer, it promises only sums in float32."""
    if len(values := use.values()) == len(use.types):
        pairs = zip(values, _zero_points(use), strict=False)
        a, b = (np.abs(factor.astype(np.int64) - zero_point) for factor, zero_point in pairs)
        channel = {"MATMUL": (0, 2), "DEPTHWISE_CONV2D": (2, 3)}.get(use.op, (0,))
        largest = a.max() * b.sum(tuple(set(range(b.ndim)) - set(channel))).max()
        bias = 0 if use.op == "MATMUL" else np.abs(values[2].astype(np.int64)).max()
        need(largest + bias <= EXACT_IN_FLOAT, f"the sums of this {use.op} in float32")


def _finished(use: OnnxUse, sums: str, channel_axis: int) -> str:
    if not use.group:
        return sums
    scale = INPUT_STEP * _WEIGHT_STEP / use.group.scale
    return quantise(use, sums, scale, use.group.zero_point, axis=channel_axis)


def _bias(use: OnnxUse) -> str:
    """One for each channel."""
    channels, data = use.result.shape[-1:], use.original.weights(use.operand(2))
    if data is not None:
        is_wide = use.types[2].dtype is DType.I48
        need(not is_wide or DType.I32.holds(data).all(), "a bias of more than 32 bits")
        return use.literal(np.broadcast_to(data, channels), np.int32 if is_wide else None)
    is_whole = use.types[2].shape == channels
    need(use.types[2].dtype is not DType.I48, "a run-time bias of i48")
    return use.tensor(2) if is_whole else use.node("Expand", use.tensor(2), use.ints(channels))


def _float_bias(use: OnnxUse) -> str:
    step = INPUT_STEP * _WEIGHT_STEP
    return dequantise(use, _bias(use), step, 0, np.int32) if use.group else _bias(use)


def _as_uint8(use: OnnxUse, name: str) -> str:
    """ConvInteger and MatMulInteger get uint8, as from ONNX Runtime's own quantiser."""
    if name in use.lowering.constants:
        return use.literal(use.lowering.constants[name].astype(np.int32) + 128, np.uint8)
    return use.cast(use.node("Add", use.cast(name, np.int32), use.literal(128, np.int32)), np.uint8)


def _integer_operands(use: OnnxUse, a: str, b: str) -> list[str]:
    zero_points = (use.literal(each + 128, np.uint8) for each in _zero_points(use))
    return [_as_uint8(use, a), _as_uint8(use, b), *zero_points]


def _linear_operands(use: OnnxUse, group: Group, a: str, b: str) -> list[str]:
    """Those of QLinearConv and QLinearMatMul."""
    a_zp, b_zp = _zero_points(use)
    weight = grid(use, group.scale * OUTPUT_STEP / INPUT_STEP, b_zp, np.int8)
    result = grid(use, OUTPUT_STEP, group.zero_point, np.int8)
    return [a, *grid(use, INPUT_STEP, a_zp, np.int8), b, *weight, *result]


def convolution(use: OnnxUse) -> str:
    use.need_accumulator(DType.I32, DType.I48, DType.F16, DType.F32)
    image, weights, window = use.channels_first(use.tensor()), use.weights(1), _window(use)
    window["dilations"] = use.attribute("dilation")
    if use.op == "DEPTHWISE_CONV2D":
        height, width, window["group"], _ = use.types[1].shape
        weights = use.reshape(use.transpose(weights, 2, 3, 0, 1), [-1, 1, height, width])
    else:
        weights = use.channels_first(weights)
    if use.dtype is not DType.I8:
        sums = use.node("Conv", *_as_floats(use, image, weights), _float_bias(use), **window)
        return use.channels_last(_finished(use, sums, 1))
    if use.group:
        operands = _linear_operands(use, use.group, image, weights)
        return use.channels_last(use.node("QLinearConv", *operands, _bias(use), **window))
    sums = use.node("ConvInteger", *_integer_operands(use, image, weights), **window)
    return use.node("Add", use.channels_last(sums), use.tensor(2))


def transposed_convolution(use: OnnxUse) -> str:
    use.need_accumulator(DType.I32, DType.I48, DType.F16, DType.F32)
    image, weights = use.channels_first(use.tensor()), use.transpose(use.weights(1), 3, 0, 1, 2)
    factors = _as_floats(use, image, weights)
    top, bottom, left, right = use.attribute("out_pad")
    sides, strides = np.array([top, left, bottom, right]), use.attribute("stride")
    added, bias = np.maximum(sides, 0).tolist(), _float_bias(use)
    window = {"pads": np.maximum(-sides, 0).tolist(), "strides": strides}
    if not any(added[:2]) and np.less(added[2:], strides).all():
        result = use.node("ConvTranspose", *factors, bias, output_padding=added[2:], **window)
        return use.channels_last(_finished(use, result, 1))
    sums = use.channels_last(use.node("ConvTranspose", *factors, **window))
    padded = use.node("Pad", sums, use.ints([0, *added[:2], 0, 0, *added[2:], 0]))
    return _finished(use, use.node("Add", padded, bias), 3)


def matmul(use: OnnxUse) -> str:
    a, b = use.tensor(0), use.weights(1)
    if use.original.is_one_matrix(use.operand(1)):
        b = use.reshape(b, use.types[1].shape[1:])
    if use.dtype is not DType.I8:
        return _finished(use, use.node("MatMul", *_as_floats(use, a, b)), 2)
    if use.group:
        return use.node("QLinearMatMul", *_linear_operands(use, use.group, a, b))
    return use.node("MatMulInteger", *_integer_operands(use, a, b))


def max_pool(use: OnnxUse) -> str:
    use.need_nan_mode()
    image, kernel = use.channels_first(use.tensor()), use.attribute("kernel")
    return use.channels_last(use.node("MaxPool", image, kernel_shape=kernel, **_window(use)))


def average_pool(use: OnnxUse) -> str:
    use.need_accumulator(DType.I32, DType.F16, DType.F32)
    image, kernel, window = use.channels_first(use.tensor()), use.attribute("kernel"), _window(use)
    if use.dtype.is_float:
        use.need_zeros(1, 2)
    else:
        need_exact_sum(math.prod(kernel), use.dtype)
        image = dequantise(use, image, INPUT_STEP, use.scalar(1), use.dtype.storage)
    if tuple(kernel) == use.shape[1:3] and not any(window["pads"]):
        mean = use.node("GlobalAveragePool", image)
    else:
        mean = use.node("AveragePool", image, kernel_shape=kernel, **window)
    if not use.dtype.is_float:
        mean = quantise(use, mean, INPUT_STEP, use.scalar(2))
    return use.channels_last(mean)


def resize(use: OnnxUse) -> str:
    need(modes := coordinate_modes(use), "this scale and offset of RESIZE")
    batch, height, width, channels = use.result.shape
    resized = use.node(
        "Resize",
        use.channels_first(use.tensor()),
        "",
        "",
        use.ints([batch, channels, height, width]),
        mode="nearest" if use.attribute("mode") == "NEAREST_NEIGHBOR" else "linear",
        nearest_mode="round_prefer_ceil",
        coordinate_transformation_mode=min(modes),
    )
    return use.channels_last(resized)
