"""Data sets 0 to 5 of the specification's Appendix A, for floating-point dot products."""

import math
from functools import partial

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.generators.data.recipe import DATA, Domain, Recipe, Request, Slot
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import Windowed
from tosa_conformance.ops.fft import Transform
from tosa_conformance.ops.matmul import MatMul

DATA_SETS = {f"set{number}": number for number in range(6)}


def set_data(number: int, count: int) -> Array:
    """The first `count` values of one of the appendix's sequences."""
    m = (8 * number + 1) * 0x705A5E75 % (1 << 32)
    # r = r * m + 1, starting from m + 1, is the running sum of the powers of m.
    powers = np.cumprod(np.full(count, m, np.uint32), dtype=np.uint32)
    r = np.cumsum(powers, dtype=np.uint32) + np.uint32(1)
    magnitude = (r & 0x7FFFFFFF).astype(np.float32) / np.float32(0x7FFFFFFF)
    return np.where(r >> 31, -magnitude, magnitude).astype(np.float64)


def bound_parameter(inputs: list[DType], output: DType) -> float:
    """B: the largest value of the input types whose square does not overflow the output."""
    bound = math.sqrt(output.maximum)
    for dtype in inputs:
        step = float(dtype.spacing(np.asarray(bound)))
        bound = min(bound // step * step, dtype.maximum)
    return bound


def _exp(x: Array) -> Array:
    """exp() for |x| <= 2 from basic arithmetic, which gives the same bits on every machine."""
    total = np.ones_like(x)
    for term in range(24, 0, -1):
        total = 1 + total * x / term
    return total


def _kernel_index(request: Request) -> tuple[int, Array]:
    """KS, and the index k within the kernel of each element of the operand."""
    op, shape = request.op, request.shape
    at = np.indices(shape).reshape(len(shape), -1)
    if isinstance(op, Transform):
        _, height, width = shape
        return len(op.inputs) * height * width, at[1] * width + at[2]
    if Role.AXIS in op.roles:
        return request.line_length, at[op.argument(Role.AXIS)]
    names = op.input_operands[request.position].sizes or ()
    if isinstance(op, MatMul):
        return op.kernel_size, at[names.index("C")]
    # A window's taps count first, and then the channels that are summed with them.
    kernel = op.kernel if isinstance(op, Windowed) else op.argument(Role.WEIGHT).shape[1:-1]
    k = np.zeros(request.size, np.int64)
    spatial = [axis for axis, name in enumerate(names) if name[1:] in ("D", "H", "W")]
    for axis, size in zip(spatial, kernel, strict=False):
        k = k * size + at[axis] % size
    if "IC" in names or Role.WEIGHT not in op.roles:
        k = k * shape[-1] + at[-1]
    return op.kernel_size if isinstance(op, DotProduct) else math.prod(kernel), k


def appendix_a(number: int, request: Request) -> Array:
    """tosa_pro_fp_data() for every element of an operand."""
    op, p, count, first = request.op, request.position, request.size, 0
    ks, k = _kernel_index(request)
    if isinstance(op, Transform):
        p, first = 0, p * count  # the imaginary part continues the real part's sequence
    factors = [value.dtype.access_t for value in op.inputs[:2]]
    b = bound_parameter(factors, op.outputs[0].dtype)

    def sequence(offset: int, stride: int = 1, start: int = 0) -> Array:
        return set_data(3 * number + offset, stride * (first + count))[
            stride * first + start :: stride
        ]

    def sign(values: Array) -> Array:
        return np.where(values < 0, -1.0, 1.0)

    if number == 1:
        scale = b * b / (ks + 1) if p == 2 else b / math.sqrt(ks + 1)
        return scale * (0.75 * sign(sequence(p, 2)) + 0.25 * sequence(p, 2, 1))
    if p == 2:
        return np.zeros(count)
    if number == 2:
        return np.where(k == 0, 1.0, sequence(p) / math.sqrt(ks))
    if number == 3:
        even = sequence(p, 2)
        return np.where(k == 0, 16 * sign(even), _exp(2 * even) * sequence(p, 2, 1))
    if number == 5:
        return b / math.sqrt(ks) * sequence(p)
    one_side = np.where((sequence(0) < 0) == (p == 1), sequence(1), 0.0)
    if number == 0:
        return one_side
    middle = sign(sequence(0)) * (-0.5 if p else 0.5)
    return np.where(k == ks // 2, middle, b / math.sqrt(ks) * one_side)


def _is_summed(slot: Slot) -> bool:
    record = slot.record
    return record.sums_products and slot.operand in record.data_operands and slot.dtype.is_float


_DOMAIN = Domain("the terms of floating-point dot products", _is_summed)
for _name, _number in DATA_SETS.items():
    _draw = partial(appendix_a, _number)
    _draw.__doc__ = f"Data set {_number} of Appendix A. It fills the weights and the bias too."
    DATA[_name] = Recipe(_name, _draw, _DOMAIN)
