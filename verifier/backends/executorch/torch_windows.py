"""TOSA's convolutions and poolings as PyTorch calls, on tensors with channels first."""

import math
from typing import Any

import torch
from torch.nn import functional

from tosa_conformance.core.dtypes import Array
from tosa_conformance.formats.translation import Use, need
from tosa_conformance.verifier.backends.executorch.torch_ops import (
    FLOATS,
    Translation,
    torch_padding,
)


def _need_plain_sum(use: Use, *zero_points: int) -> None:
    use.need_zeros(*zero_points)
    use.need_accumulator(use.dtype)


def _convolve(use: Use, x: Any, weight: Any, bias: Any) -> Any:
    _need_plain_sum(use, 3, 4)
    pad, stride, dilation = (list(use.attribute(name)) for name in ("pad", "stride", "dilation"))
    if pad[::2] != pad[1::2]:
        x, pad = functional.pad(x, torch_padding(pad)), [0] * len(pad)
    groups = use.types[1].shape[2] if use.op == "DEPTHWISE_CONV2D" else 1
    convolve = functional.conv3d if use.op == "CONV3D" else functional.conv2d
    return convolve(x, weight, bias, stride, pad[::2], dilation, groups)


def _convolve_transposed(use: Use, x: Any, weight: Any, bias: Any) -> Any:
    _need_plain_sum(use, 3, 4)
    top, bottom, left, right = use.attribute("out_pad")
    # PyTorch crops both ends alike, then gives back less than a stride at the far end.
    crop, extra = [-top, -left], [bottom - top, right - left]
    need(max(top, left) <= 0 <= min(extra), "this out_pad")
    return functional.conv_transpose2d(x, weight, bias, use.attribute("stride"), crop, extra)


def _convolution(call: Any, *weight_axes: int) -> Translation:
    def relay(use: Use, weight: Array, bias: Array) -> list[Array]:
        need(bias.shape == use.result.shape[-1:], "a bias that is not one for each channel")
        weight = weight.transpose(weight_axes)
        if use.op == "DEPTHWISE_CONV2D":
            weight = weight.reshape(-1, 1, *weight.shape[2:])
        return [weight, bias]

    return Translation(FLOATS, call, image=True, relay=relay)


def _window(use: Use) -> tuple[list[int], list[int], list[int], bool]:
    """The kernel, stride and padding, and whether PyTorch's own padding can express it."""
    kernel, stride, pad = (list(use.attribute(name)) for name in ("kernel", "stride", "pad"))
    widths = [(size, kernel[index // 2]) for index, size in enumerate(pad)]
    native = pad[::2] == pad[1::2] and all(2 * size <= width for size, width in widths)
    return kernel, stride, pad, native


def _max_pool(use: Use, x: Any) -> Any:
    kernel, stride, pad, native = _window(use)
    if not native:
        x, pad = torch.constant_pad_nd(x, torch_padding(pad), -math.inf), [0] * 4
    return functional.max_pool2d(x, kernel, stride, pad[::2])


def _average_pool(use: Use, x: Any) -> Any:
    _need_plain_sum(use, 1, 2)
    kernel, stride, pad, native = _window(use)
    need(native, "an average with uneven or wide padding")
    return functional.avg_pool2d(x, kernel, stride, pad[::2], count_include_pad=False)


WINDOW_TRANSLATIONS = {
    "CONV2D": _convolution(_convolve, 0, 3, 1, 2),
    "CONV3D": _convolution(_convolve, 0, 4, 1, 2, 3),
    "DEPTHWISE_CONV2D": _convolution(_convolve, 2, 3, 0, 1),
    "TRANSPOSE_CONV2D": _convolution(_convolve_transposed, 3, 0, 1, 2),
    "MAX_POOL2D": Translation(FLOATS, _max_pool, image=True),
    "AVG_POOL2D": Translation(FLOATS, _average_pool, image=True),
}
