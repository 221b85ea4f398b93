"""Convolutions, matrix products, pools and RESIZE in ONNX, which has channels first."""

import math
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.verifier.backends.onnxruntime.integers import quantise, unit_scale
from tosa_conformance.verifier.backends.onnxruntime.lowering import OnnxUse
from tosa_conformance.verifier.backends.translation import need

# Up to here, float32 cannot mistake a mean of int8 values for one that lies halfway.
_MAX_QUANTISED_WINDOW = 4096


def _window(use: OnnxUse) -> dict[str, Any]:
    pad = use.attribute("pad")
    return {"pads": [*pad[::2], *pad[1::2]], "strides": use.attribute("stride")}


def _float_factors(use: OnnxUse, *zero_points: int) -> list[str]:
    """ONNX has one type for factors and result, and widening the factors loses nothing."""
    need(use.result.dtype.is_float, f"{use.op} on {use.dtype}")
    for position, zero_point in enumerate(zero_points):
        factor = use.types[position].dtype
        need(factor.bits <= use.result.dtype.bits, f"{use.op} from {factor} to a narrower type")
        use.need_zeros(zero_point, dtype=factor)
    return [use.as_type(position, use.result.dtype) for position in (0, 1)]


def _bias(use: OnnxUse) -> str:
    channels = use.result.shape[-1:]
    is_whole = use.types[2].shape == channels
    return use.tensor(2) if is_whole else use.node("Expand", use.tensor(2), use.ints(channels))


def _as_uint8(use: OnnxUse, name: str) -> str:
    """ConvInteger and MatMulInteger get uint8, as from ONNX Runtime's own quantiser."""
    return use.cast(use.node("Add", use.cast(name, np.int32), use.literal(128, np.int32)), np.uint8)


def _integer_product(use: OnnxUse, op: str, a: str, b: str, zps: list[int], **window: Any) -> str:
    zero_points = (use.literal(each + 128, np.uint8) for each in zps)
    return use.node(op, _as_uint8(use, a), _as_uint8(use, b), *zero_points, **window)


def _quantised_operands(
    use: OnnxUse, a: str, b: str, zps: list[int], scale: Array, output_zp: int
) -> list[str]:
    """Those of QLinearConv and QLinearMatMul. The weights carry the whole scale."""
    weight = b, use.literal(scale), use.literal(np.full(scale.shape, zps[1], np.int8))
    return [a, *unit_scale(use, zps[0]), *weight, *unit_scale(use, output_zp)]


def convolution(use: OnnxUse) -> str:
    use.need_accumulator(DType.I32, DType.F16, DType.F32)
    is_integer = use.dtype is DType.I8
    image, weights = (use.tensor(0), use.tensor(1)) if is_integer else _float_factors(use, 3, 4)
    image, window = use.channels_first(image), _window(use)
    window["dilations"] = use.attribute("dilation")
    if use.op == "DEPTHWISE_CONV2D":
        height, width, window["group"], _ = use.types[1].shape
        weights = use.reshape(use.transpose(weights, 2, 3, 0, 1), [-1, 1, height, width])
    else:
        weights = use.channels_first(weights)
    if not is_integer:
        return use.channels_last(use.node("Conv", image, weights, _bias(use), **window))
    zps = [use.scalar(3), use.scalar(4, use.types[1].dtype)]

    def requantised(scale: Array, output_zp: int) -> str:
        operands = _quantised_operands(use, image, weights, zps, scale, output_zp)
        return use.channels_last(use.node("QLinearConv", *operands, _bias(use), **window))

    use.lowering.requantisers[use.output] = requantised
    sums = _integer_product(use, "ConvInteger", image, weights, zps, **window)
    return use.node("Add", use.channels_last(sums), use.tensor(2))


def transposed_convolution(use: OnnxUse) -> str:
    use.need_accumulator(DType.F16, DType.F32)
    image, weights = _float_factors(use, 3, 4)
    factors = use.channels_first(image), use.transpose(weights, 3, 0, 1, 2)
    top, bottom, left, right = use.attribute("out_pad")
    sides, strides = np.array([top, left, bottom, right]), use.attribute("stride")
    added = np.maximum(sides, 0).tolist()
    window = {"pads": np.maximum(-sides, 0).tolist(), "strides": strides}
    if not any(added[:2]) and np.less(added[2:], strides).all():
        result = use.node("ConvTranspose", *factors, _bias(use), output_padding=added[2:], **window)
        return use.channels_last(result)
    sums = use.channels_last(use.node("ConvTranspose", *factors, **window))
    padded = use.node("Pad", sums, use.ints([0, *added[:2], 0, 0, *added[2:], 0]))
    return use.node("Add", padded, use.tensor(2))


def matmul(use: OnnxUse) -> str:
    is_integer = use.dtype is DType.I8
    a, b = (use.tensor(0), use.tensor(1)) if is_integer else _float_factors(use, 2, 3)
    batches, *matrix = use.types[1].shape
    is_layer = batches == 1 and use.is_constant(1)
    if is_layer:  # exporters write its weights as one matrix
        b = use.reshape(b, matrix)
    if not is_integer:
        return use.node("MatMul", a, b)
    zps = [use.scalar(2), use.scalar(3)]

    def requantised(scale: Array, output_zp: int) -> str:
        return use.node("QLinearMatMul", *_quantised_operands(use, a, b, zps, scale, output_zp))

    if is_layer:
        use.lowering.requantisers[use.output] = requantised
    return _integer_product(use, "MatMulInteger", a, b, zps)


def max_pool(use: OnnxUse) -> str:
    use.need_nan_mode()
    image, kernel = use.channels_first(use.tensor()), use.attribute("kernel")
    return use.channels_last(use.node("MaxPool", image, kernel_shape=kernel, **_window(use)))


def average_pool(use: OnnxUse) -> str:
    use.need_accumulator(DType.I32, DType.F16, DType.F32)
    image, kernel, window = use.channels_first(use.tensor()), use.attribute("kernel"), _window(use)
    is_padded = any(window["pads"])
    if use.dtype.is_float:
        use.need_zeros(1, 2)
    else:
        count = math.prod(kernel)
        has_no_ties = count % 2 == 1 and count < _MAX_QUANTISED_WINDOW and not is_padded
        need(use.dtype is DType.I8 and has_no_ties, "the rounding of this AVG_POOL2D")
        image = use.node("DequantizeLinear", image, *unit_scale(use, use.scalar(1)))
    if tuple(kernel) == use.shape[1:3] and not is_padded:
        mean = use.node("GlobalAveragePool", image)
    else:
        mean = use.node("AveragePool", image, kernel_shape=kernel, **window)
    return use.channels_last(mean if use.dtype.is_float else quantise(use, mean, use.scalar(2)))


def resize(use: OnnxUse) -> str:
    is_nearest = use.attribute("mode") == "NEAREST_NEIGHBOR"
    need(is_nearest or use.dtype.is_float, "bilinear RESIZE of integers")
    scale, offset = use.sizes(1), use.sizes(2)
    use.sizes(3)  # the border only decides the size of the result
    axes = zip(use.shape[1:3], use.result.shape[1:3], scale[::2], scale[1::2], offset, strict=True)
    modes = set.intersection(*(_coordinate_modes(*axis, is_nearest) for axis in axes))
    need(modes, "this scale and offset of RESIZE")
    batch, height, width, channels = use.result.shape
    resized = use.node(
        "Resize",
        use.channels_first(use.tensor()),
        "",
        "",
        use.ints([batch, channels, height, width]),
        mode="nearest" if is_nearest else "linear",
        nearest_mode="round_prefer_ceil",
        coordinate_transformation_mode=min(modes),
    )
    return use.channels_last(resized)


def _coordinate_modes(
    size: int, samples: int, numerator: int, denominator: int, offset: int, is_nearest: bool
) -> set[str]:
    """ONNX's ways to place the samples along an axis that agree with TOSA's."""
    positions = offset + denominator * np.arange(samples)
    has_ties = (2 * (positions % numerator) == numerator).any()
    ratio = np.array([numerator, denominator]) // math.gcd(numerator, denominator)
    if is_nearest and has_ties and (ratio & (ratio - 1)).any():
        return set()  # float32 would decide which neighbour is nearer
    keeps_scale = samples * denominator == size * numerator
    agreement = {
        "asymmetric": keeps_scale and offset == 0,
        "half_pixel": keeps_scale and 2 * offset == denominator - numerator,
        "align_corners": offset == 0 and positions[-1] == (size - 1) * numerator,
    }
    return {mode for mode, agrees in agreement.items() if agrees}
