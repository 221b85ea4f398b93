"""TOSA's fixed-point arithmetic in ONNX, which has no signed shift and scales in float32."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.verifier.backends.onnxruntime.lowering import OnnxUse
from tosa_conformance.verifier.backends.translation import need

# Four roundings in float32: of the scale, of the value, and of two products.
_FLOAT_ERROR = 2.0**-22


def _floor_divide(use: OnnxUse, value: str, divisor: str) -> str:
    """Div truncates, but Mod takes the sign of the divisor."""
    return use.node("Div", use.node("Sub", value, use.node("Mod", value, divisor)), divisor)


def _add(use: OnnxUse, value: str, offset: Any) -> str:
    return use.node("Add", value, use.ints(offset)) if np.any(offset) else value


def logical_shift(direction: str, use: OnnxUse) -> str:
    unsigned = np.dtype(f"uint{use.dtype.bits}")
    operands = (use.cast(use.tensor(position), unsigned) for position in (0, 1))
    return use.cast(use.node("BitShift", *operands, direction=direction), use.dtype.storage)


def arithmetic_right_shift(use: OnnxUse) -> str:
    need(use.dtype is not DType.I64, "a signed shift of int64")
    one, amount = use.literal(1, np.uint64), use.cast(use.tensor(1), np.uint64)
    power = use.cast(use.node("BitShift", one, amount, direction="LEFT"), np.int64)
    value = use.as_type(0, DType.I64)
    if use.attribute("round"):
        value = use.node("Add", value, use.node("Div", power, use.ints(2)))
    return use.cast(_floor_divide(use, value, power), use.dtype.storage)


def shifted_product(use: OnnxUse) -> str:
    shift = use.scalar(2, DType.I8)
    need(shift < 63, "a shift of 63")
    product = use.node("Mul", use.as_type(0, DType.I64), use.as_type(1, DType.I64))
    rounded = _add(use, product, 1 << (shift - 1))
    return use.cast(_floor_divide(use, rounded, use.ints(1 << shift)), np.int32)


def table(use: OnnxUse) -> str:
    value = use.as_type(0, DType.I64)
    if use.dtype is DType.I8:
        return use.node("Gather", use.tensor(1), _add(use, value, 128))
    entries, position, step = use.as_type(1, DType.I64), _add(use, value, 32768), use.ints(128)
    index = use.node("Div", position, step)
    base = use.node("Gather", entries, index)
    slope = use.node("Sub", use.node("Gather", entries, _add(use, index, 1)), base)
    rise = use.node("Mul", slope, use.node("Mod", position, step))
    return use.cast(use.node("Add", use.node("Mul", base, step), rise), np.int32)


def rescale(use: OnnxUse) -> str:
    """As ONNX's quantised operators where they round this data alike, and else in int64."""
    multiplier = use.constant(1, DType.I32 if use.attribute("scale32") else DType.I16)
    shift = use.constant(2, DType.I8).astype(np.int64)
    if not use.attribute("per_channel"):
        multiplier, shift = multiplier[0, ...], shift[0, ...]
    is_double = use.attribute("rounding_mode") == "DOUBLE_ROUND"
    scale = multiplier / 2.0**shift
    if _quantises_alike(use, scale):
        return _requantise(use, scale.astype(np.float32))

    source, target = _storage(use, "input", use.dtype), _storage(use, "output", use.result.dtype)
    input_zp = use.constant(3).view(source).item()
    output_zp = use.constant(4, use.result.dtype).view(target).item()
    value = use.tensor() if source.kind == "i" else use.cast(use.tensor(), source)
    value = _add(use, use.cast(value, np.int64), -input_zp)
    rounding = use.ints(1 << (shift - 1))
    if is_double and (shift > 31).any():
        extra, is_negative = np.where(shift > 31, 1 << 30, 0), use.node("Less", value, use.ints(0))
        ends = (use.ints((1 << (shift - 1)) + sign * extra) for sign in (-1, 1))
        rounding = use.node("Where", is_negative, *ends)
    product = use.node("Add", use.node("Mul", value, use.ints(multiplier)), rounding)
    scaled = _add(use, _floor_divide(use, product, use.ints(1 << shift)), output_zp)
    saturated = use.clip(scaled, np.iinfo(target).min, np.iinfo(target).max, np.int64)
    return use.cast(saturated, use.result.dtype.storage)


def _storage(use: OnnxUse, side: str, dtype: DType) -> np.dtype[Any]:
    return np.dtype(f"uint{dtype.bits}") if use.attribute(f"{side}_unsigned") else dtype.storage


def _quantises_alike(use: OnnxUse, scale: Array) -> bool:
    """Whether rounding to nearest gives TOSA's result, whatever float32 does on the way."""
    if use.attribute("input_unsigned") or use.attribute("output_unsigned") or not scale.all():
        return False
    if use.result.dtype is not DType.I8 or use.dtype not in (DType.I8, DType.I32):
        return False
    given, wanted = use.original.value(use.operand()), use.original.value(use.output)
    if given is None or wanted is None:
        return False
    real, zero_point = (given.astype(np.int64) - use.scalar(3)) * scale, use.scalar(4, DType.I8)
    ends = (real * (1 - _FLOAT_ERROR), real * (1 + _FLOAT_ERROR))
    return all((np.clip(np.rint(end) + zero_point, -128, 127) == wanted).all() for end in ends)


def _requantise(use: OnnxUse, scale: Array) -> str:
    output_zp = use.scalar(4, DType.I8)
    if write_layer := use.lowering.requantisers.get(use.operand()):
        return write_layer(scale, output_zp)
    input_zp = np.full(scale.shape, use.scalar(3), use.dtype.storage)
    operands = use.tensor(), use.literal(scale), use.literal(input_zp)
    return quantise(use, use.node("DequantizeLinear", *operands, axis=-1), output_zp)


def quantise(use: OnnxUse, real: str, zero_point: int) -> str:
    return use.node("QuantizeLinear", real, *unit_scale(use, zero_point))


def unit_scale(use: OnnxUse, zero_point: int) -> tuple[str, str]:
    """The scale and zero point of an int8 tensor whose steps are 1."""
    return use.literal(1, np.float32), use.literal(zero_point, np.int8)
