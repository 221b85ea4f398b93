"""Quantised arithmetic in ONNX: the float operator, between DequantizeLinear and QuantizeLinear.

Runtimes fuse that pattern into an integer kernel. A scale that we are free to choose is a power
of two, which rounds nothing, and not 1, which would hide a scale that is ignored.
"""

import math
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.formats.onnx.lowering import OnnxUse
from tosa_conformance.formats.translation import need
from tosa_conformance.oracle.quantised.group import NARROW, SOFTMAX_STEPS, Group, Term

INPUT_STEP, OUTPUT_STEP = 2.0**-4, 2.0**-2
EXACT_IN_FLOAT = 1 << 24  # integers up to here


def grid(use: OnnxUse, scale: Any, zero_point: int, storage: Any) -> tuple[str, str]:
    """The scale and zero point of a tensor, for each channel if the scale is."""
    use.lowering.quantises_int16 |= np.dtype(storage).itemsize == 2
    zero_points = np.full(np.shape(scale), zero_point, storage)
    return use.literal(scale, np.float32), use.literal(zero_points)


def dequantise(use: OnnxUse, name: str, scale: Any, zero_point: int, storage: Any) -> str:
    more = {"axis": use.rank - 1} if np.ndim(scale) else {}
    return use.node("DequantizeLinear", name, *grid(use, scale, zero_point, storage), **more)


def quantise(
    use: OnnxUse, real: str, scale: Any, zero_point: int, storage: Any = None, axis: int = 0
) -> str:
    result = grid(use, scale, zero_point, storage or use.result.dtype.storage)
    return use.node("QuantizeLinear", real, *result, **({"axis": axis} if np.ndim(scale) else {}))


def need_exact_sum(count: int, dtype: DType) -> None:
    need(count << dtype.bits <= EXACT_IN_FLOAT, f"a sum of so many {dtype} values in float32")


def rescale(use: OnnxUse) -> str:
    need(use.result.dtype in NARROW, f"RESCALE to {use.result.dtype}")
    need(use.dtype is not DType.I48, "RESCALE of i48")
    multiplier = use.constant(1, DType.I32 if use.attribute("scale32") else DType.I16)
    scale = multiplier / 2.0 ** use.constant(2, DType.I8).astype(np.int64)
    scale = scale if use.attribute("per_channel") and scale.size > 1 else scale[0]
    need((scale > 0).all(), "a scale of 0")
    use.attribute("rounding_mode")  # the rule of rounding allows for the difference
    source, target = _storage(use, "input", use.dtype), _storage(use, "output", use.result.dtype)
    input_zp = use.constant(3).view(source).item()
    output_zp = use.constant(4, use.result.dtype).view(target).item()
    given = use.tensor() if source.kind == "i" else use.cast(use.tensor(), source)
    real = dequantise(use, given, scale * OUTPUT_STEP, input_zp, source)
    result = quantise(use, real, OUTPUT_STEP, output_zp, target)
    return result if target.kind == "i" else use.cast(result, use.result.dtype.storage)


def _storage(use: OnnxUse, side: str, dtype: DType) -> np.dtype[Any]:
    return np.dtype(f"uint{dtype.bits}") if use.attribute(f"{side}_unsigned") else dtype.storage


def negate(use: OnnxUse) -> str:
    real = dequantise(use, use.tensor(), INPUT_STEP, use.scalar(1), use.dtype.storage)
    return quantise(use, use.node("Neg", real), INPUT_STEP, use.scalar(2))


def _real(use: OnnxUse, term: Term, scale: Any) -> str:
    storage = use.original.block.tensors[term.tensor].dtype.storage
    return dequantise(use, use.lowering.name(term.tensor), scale, term.zero_point, storage)


def sum_of_two(use: OnnxUse, group: Group) -> str:
    terms = (_real(use, each, each.scale * group.scale * OUTPUT_STEP) for each in group.terms)
    return quantise(use, use.node(group.op.title(), *terms), OUTPUT_STEP, group.zero_point)


def product(use: OnnxUse, group: Group) -> str:
    real = use.node("Mul", *(_real(use, each, INPUT_STEP) for each in group.terms))
    scale = math.prod(each.scale for each in group.terms) * group.scale
    return quantise(use, real, INPUT_STEP**2 / scale, group.zero_point)


def mean(use: OnnxUse, group: Group) -> str:
    (term,) = group.terms
    given = use.original.block.tensors[term.tensor]
    need_exact_sum(count := math.prod(given.shape[axis] for axis in group.axes), given.dtype)
    real = use.node("ReduceMean", _real(use, term, INPUT_STEP), use.ints(group.axes))
    return quantise(use, real, INPUT_STEP / (term.scale * group.scale * count), group.zero_point)


def softmax(use: OnnxUse, group: Group) -> str:
    (term,) = group.terms
    real = use.node("Softmax", _real(use, term, term.scale), axis=-1)
    return quantise(use, real, 1 / SOFTMAX_STEPS, group.zero_point)
