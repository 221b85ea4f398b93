"""Activation functions."""

import math
from functools import cache
from typing import Any

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance, abs_error_bound
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.ops.base.arguments import (
    FLOATS,
    NAN_MODE,
    Kind,
    Value,
    attribute,
    error_if,
    one_of,
    result,
    rows,
    tensor,
)
from tosa_conformance.ops.base.elementwise import (
    FloatFunction,
    Unary,
    apply_max,
    apply_min,
    either_zero,
)
from tosa_conformance.ops.base.roles import Role


class Clamp(Unary, name="CLAMP", opcode=11):
    input: Value = tensor("in_out_t")
    min_val: float = attribute(Kind.ELEMENT, Role.LOWER_LIMIT)
    max_val: float = attribute(Kind.ELEMENT, Role.UPPER_LIMIT)
    nan_mode: str = one_of(NAN_MODE)
    output: Value = result("in_out_t")
    types = rows("in_out_t", "i8: PRO-INT", "i16: EXT-INT16", *FLOATS)
    keeps_error = True

    @error_if
    def empty_range(self) -> bool:
        """The maximum is less than the minimum."""
        return self.max_val < self.min_val

    @error_if
    def nan_limit(self) -> bool:
        """The minimum or the maximum is NaN."""
        return math.isnan(self.min_val) or math.isnan(self.max_val)

    def compute(self) -> Any:
        raised = apply_max(self.nan_mode)(self.x, self.min_val)
        return either_zero(apply_min(self.nan_mode)(raised, self.max_val))

    def accuracy(self) -> Tolerance:
        return accuracy.EXACT_WITH_EITHER_ZERO


class Activation(FloatFunction):
    input: Value = tensor("in_out_t")


class Erf(Activation, name="ERF", opcode=12):
    def compute(self) -> Array:
        return erf(self.x)

    def accuracy(self) -> Tolerance:
        return accuracy.within_ulp(self.dtype, self.reference, 5, accuracy.SIGNED_FLUSH)


class Sigmoid(Activation, name="SIGMOID", opcode=13):
    def compute(self) -> Any:
        return 1 / (1 + np.exp(-self.x))

    def accuracy(self) -> Tolerance:
        return self.within(abs_error_bound(self.dtype, self.reference, 2 * (1 + np.abs(self.x))))


class Tanh(Activation, name="TANH", opcode=14):
    def compute(self) -> Any:
        return np.tanh(self.x)

    def accuracy(self) -> Tolerance:
        base = 3 if self.dtype is DType.F32 else 1
        error = abs_error_bound(self.dtype, self.reference, 4 * (base + 2 * np.abs(self.x)), 0.5)
        return self.within(error, base_bound=4 * base, lower_bound=0.5)


_ERF_STEPS = 256  # table points in a unit interval
_ERF_END = 6  # where erf reaches 1 in float64


def erf(x: Array) -> Array:
    """NumPy has no erf. This takes a Taylor step from the nearest point of a table."""
    distance = np.fmin(np.abs(x), _ERF_END)
    point = np.rint(distance * _ERF_STEPS).astype(np.intp)
    step = distance - point / _ERF_STEPS
    total = np.zeros_like(step)
    for coefficients in reversed(_erf_taylor_table()):
        total = total * step + coefficients[point]
    return np.where(np.isnan(x), x, np.copysign(total, x))


@cache
def _erf_taylor_table() -> list[Array]:
    points = np.arange(_ERF_END * _ERF_STEPS + 1) / _ERF_STEPS
    slope = 2 / math.sqrt(math.pi) * np.array([math.exp(-point * point) for point in points])
    table = [np.array([math.erf(point) for point in points]), slope]
    for order in range(2, 7):  # from erf'' = -2x erf'
        lower = 2 * (order - 2) * table[-2] / (order - 1)
        table.append(-(2 * points * table[-1] + lower) / order)
    return table
