"""Convolutions, matrix products, pools and RESIZE in TFLite, as floats or quantised."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.formats.resampling import coordinate_modes, takes_earlier_neighbour
from tosa_conformance.formats.tflite.lowering import LiteUse
from tosa_conformance.formats.tflite.quantised import requantise
from tosa_conformance.formats.tflite.schema import ABSENT, Padding
from tosa_conformance.formats.translation import need


def _by_axis(pattern: str, values: Sequence[int]) -> dict[str, int]:
    axes = "dhw"[-len(values) :]
    return {pattern.format(axis): value for axis, value in zip(axes, values, strict=True)}


def _window(use: LiteUse, kernel: Sequence[int], fill: Any) -> tuple[int, dict[str, Any]]:
    """The input and the shared options. Padding that is not SAME is an operator of its own."""
    pad, strides, source = use.attribute("pad"), use.attribute("stride"), use.tensor()
    options: dict[str, Any] = _by_axis("stride_{}", strides) | {"padding": Padding.VALID}
    if not any(pad):
        return source, options
    if not use.original.broken_rule:
        axes = zip(use.shape[1:-1], kernel, strides, strict=True)
        totals = (max((size - 1) // step * step + span - size, 0) for size, span, step in axes)
        if list(pad) == [side for total in totals for side in (total // 2, (total + 1) // 2)]:
            return source, options | {"padding": Padding.SAME}
    need(fill is not None, "padding that the average leaves out")
    return use.lowering.padded(source, np.reshape([0, 0, *pad, 0, 0], (-1, 2)), fill), options


def _need_numbers(use: LiteUse) -> None:
    """A layer always clamps to the range of its activation, and what that makes of NaN is open."""
    result = use.original.value(use.output) if use.dtype.is_float else None
    need(result is None or not np.isnan(result).any(), f"a NaN as the result of {use.op}")


def max_pool(use: LiteUse) -> None:
    height, width = kernel = use.attribute("kernel")
    source, options = _window(use, kernel, -np.inf if use.dtype.is_float else use.dtype.minimum)
    use.emit([source], filter_height=height, filter_width=width, **options)


def average_pool(use: LiteUse) -> None:
    use.need_accumulator(DType.F32 if use.dtype.is_float else DType.I32)
    _need_numbers(use)
    if use.dtype is not DType.I8:
        use.need_zeros(1, 2)
    height, width = kernel = use.attribute("kernel")
    source, options = _window(use, kernel, None)
    options |= {"filter_height": height, "filter_width": width}
    if use.scalar(1) == use.scalar(2):  # then the mean is the same for any zero point
        return use.emit([source], **options)
    mean = use.lowering.tensor(use.dtype, use.result.shape)
    use.lowering.move(use.name, [source], mean, **options)
    return requantise(use, mean, 1, use.scalar(1), use.scalar(2))


def _zero_points(use: LiteUse) -> tuple[int, int]:
    first = len(use.types) - 2
    if not use.group:
        need(use.dtype is DType.F32, f"{use.op} on {use.dtype} without a RESCALE")
        need(use.types[1].dtype is DType.F32, "this type of weight")
        use.need_zeros(first, first + 1)
    else:
        need(use.result.dtype is use.dtype, f"a layer from {use.dtype} to {use.result.dtype}")
    return use.scalar(first), use.scalar(first + 1, use.types[1].dtype)


def _weights(
    use: LiteUse, channel_axis: int, relaid: Callable[[Array], Array] | None = None
) -> int:
    """TFLite's weights have no zero point, so a constant loses its own."""
    lowering, zero_point = use.lowering, _zero_points(use)[1]
    if (data := use.original.weights(use.operand(1))) is None:
        need(not zero_point, "a zero point of run-time weights")
        index = use.tensor(1)
        use.scales.need_zero_point(index, 0)
    else:
        data = data.astype(np.int64) - zero_point if use.group else data
        need(not use.group or DType.I8.holds(data).all(), "weights that need their zero point")
        dtype = DType.I8 if use.group else DType.F32
        index = lowering.constant(dtype, relaid(data) if relaid else data)
    lowering.file.tensors[index].channel_axis = channel_axis
    return index


def _bias(use: LiteUse, name: str) -> int:
    lowering, channels = use.lowering, use.result.shape[-1:]
    declared, data = use.original.block.tensors[name], use.original.weights(name)
    if data is None or use.original.broken_rule:
        need(declared.shape == channels, "a run-time bias that is not one for each channel")
        index = lowering.index(name)
    else:
        dtype = DType.I64 if declared.dtype is DType.I48 else declared.dtype
        index = lowering.constant(dtype, np.broadcast_to(data.ravel(), channels))
    lowering.file.tensors[index].channel_axis = 0
    return index


def _relate(use: LiteUse, image: int, weights: int, bias: int | None, output: int) -> None:
    if use.group:
        use.scales.need_zero_point(image, use.group.terms[0].zero_point)
        use.scales.need_zero_point(output, use.group.zero_point)
        use.scales.need_layer(image, weights, bias, output, use.group.scale)


def _check_convolution(use: LiteUse) -> None:
    _zero_points(use)  # a type that TFLite lacks is the better reason
    use.need_accumulator(*([DType.I32, DType.I48] if use.group else [DType.F32]))
    _need_numbers(use)


def convolution(use: LiteUse) -> None:
    _check_convolution(use)
    shape, dilations, more = use.types[1].shape, use.attribute("dilation"), {}
    if use.op == "CONV2D":
        kernel, weights = shape[1:-1], _weights(use, 0)
    elif use.op == "CONV3D":
        need(not use.group, "a quantised CONV3D")
        kernel, weights = shape[1:-1], _weights(use, -1, lambda data: np.moveaxis(data, 0, -1))
        if use.lowering.file.tensors[weights].data is None:
            moved = use.lowering.tensor(use.dtype, (*shape[1:], shape[0]))
            weights = use.lowering.move("TRANSPOSE", [weights, use.ints([1, 2, 3, 4, 0])], moved)
    else:
        kernel, merged = shape[:2], (1, *shape[:2], shape[2] * shape[3])
        weights, more = (
            _weights(use, 3, lambda x: x.reshape(merged)),
            {"depth_multiplier": shape[3]},
        )
        if use.lowering.file.tensors[weights].data is None:
            weights = use.lowering.reshaped(weights, merged)
    spans = [(size - 1) * step + 1 for size, step in zip(kernel, dilations, strict=True)]
    source, options = _window(use, spans, _zero_points(use)[0])
    bias = _bias(use, use.operand(2))
    _relate(use, source, weights, bias, use.target())
    options |= _by_axis("dilation_{}_factor", dilations) | more
    use.emit_quantised([source, weights, bias], **options)


def transposed_convolution(use: LiteUse) -> None:
    """Any other padding than SAME is cut out of the whole result, for a padded input if need be."""
    _check_convolution(use)
    lowering, strides = use.lowering, np.array(use.attribute("stride"))
    before, after = np.reshape(use.attribute("out_pad"), (2, 2)).T
    source, weights, bias = use.tensor(), _weights(use, 0), _bias(use, use.operand(2))
    kernel, sizes = np.array(use.types[1].shape[1:3]), np.array(use.result.shape[1:3])
    is_same = (sizes == strides * use.shape[1:3]) & (
        -before == np.maximum(kernel - strides, 0) // 2
    )
    options = _by_axis("stride_{}", strides.tolist())
    if is_same.all() or ((before == 0) & (after >= 0) & (after < strides)).all():
        padding = Padding.SAME if is_same.all() else Padding.VALID
        _relate(use, source, weights, bias, use.target())
        inputs = [use.ints(use.result.shape), weights, source, bias]
        return use.emit_quantised(inputs, padding=padding, **options)
    rows = -(-np.maximum([before, after], 0) // strides)
    if rows.any():
        source = lowering.padded(source, [[0, 0], *rows.T, [0, 0]], _zero_points(use)[0])
    height, width = (
        (np.array(lowering.declared(source).shape[1:3]) - 1) * strides + kernel
    ).tolist()
    shape = use.shape[0], height, width, use.result.shape[3]
    whole = lowering.tensor(use.result.dtype, shape)
    _relate(use, source, weights, bias, whole)
    inputs = [use.ints(shape), weights, source, bias]
    lowering.operator(use.name, inputs, whole, padding=Padding.VALID, **options)
    use.name, start = "SLICE", [0, *(rows[0] * strides - before), 0]
    return use.emit([whole, use.ints(start), use.ints(use.result.shape)])


def matmul(use: LiteUse) -> None:
    zero_points, group, source = _zero_points(use), use.group, use.tensor()
    is_dense = use.original.is_one_matrix(use.operand(1)) and not use.original.broken_rule
    if is_dense and use.dtype is not DType.I16:
        _need_numbers(use)
        use.name, weights = "FULLY_CONNECTED", _weights(use, 0, lambda data: data[0].T)
        bias = _bias(use, group.bias) if group and group.bias else None
        rows = use.lowering.tensor(use.result.dtype, use.result.shape[1:])
        _relate(use, source, weights, bias, rows)
        use.lowering.operator(use.name, [source, weights, ABSENT if bias is None else bias], rows)
        use.lowering.writers[use.output] = use.lowering.file.operators[-1]
        use.lowering.indices[use.output] = use.lowering.reshaped(rows, use.result.shape)
        return None
    need(use.shape[0] == use.types[1].shape[0], "batches that TFLite would broadcast")
    if group:
        need(not group.scale.ndim and not group.bias, "a bias or scales for a product of batches")
        use.scales.need_zero_point(use.tensor(1), zero_points[1])
    _relate(use, source, use.tensor(1), None, use.target())
    return use.emit_quantised([source, use.tensor(1)])


def resize(use: LiteUse) -> None:
    modes = coordinate_modes(use)
    if use.attribute("mode") == "NEAREST_NEIGHBOR":
        use.name = "RESIZE_NEAREST_NEIGHBOR"
        modes -= {"asymmetric"}  # here that takes the earlier neighbour, and not the nearer
        modes |= {"asymmetric"} if takes_earlier_neighbour(use) else set()
    need(modes, "this scale and offset of RESIZE")
    mode, inputs = min(modes), [use.tensor(), use.ints(use.result.shape[1:3])]
    use.emit(inputs, align_corners=mode == "align_corners", half_pixel_centers=mode == "half_pixel")
