"""What the elementwise operators share: broadcasting, and integer and NaN helpers."""

import sys
from typing import Any

import numpy as np

from tosa_conformance.core.accuracy import Tolerance, tabulated, within
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.ops.base.arguments import FLOATS, Value, error_if, result, rows, tensor
from tosa_conformance.ops.base.operator import Operator


class Unary(Operator):
    elementwise = True

    @property
    def x(self) -> Array:
        return self.inputs[0].values

    @property
    def dtype(self) -> DType:
        return self.inputs[0].dtype

    def table_flags(self) -> Array:
        """Flags for a Floating-point behavior table, which covers the infinities and zeros."""
        return tabulated(np.isinf(self.x) | (self.x == 0))


class FloatFunction(Unary):
    output: Value = result("in_out_t")
    types = rows("in_out_t", *FLOATS)

    def within(self, error: Array, **abs_error_info: Any) -> Tolerance:
        rule = f"{self.name}'s error bound"
        return within(rule, error, self.table_flags(), "ABS_ERROR", **abs_error_info)


class Broadcasting(Operator):
    elementwise = True
    broadcasts = True

    @property
    def broadcast_inputs(self) -> list[Value]:
        pairs = zip(self.input_operands, self.inputs, strict=True)
        return [value for operand, value in pairs if not operand.constant]

    @error_if
    def input_rank(self) -> bool:
        """The inputs differ in rank."""
        return len({value.rank for value in self.broadcast_inputs}) > 1

    @error_if
    def not_broadcastable(self) -> bool:
        """On some axis, two inputs have different sizes and neither is 1."""
        return any(len(set(sizes) - {1}) > 1 for sizes in self._sizes_by_axis())

    @error_if
    def output_size(self) -> bool:
        """The output does not have the broadcast shape of the inputs."""
        return self.outputs[0].shape != self.output_shape()

    def output_shape(self) -> Shape:
        return tuple(max(sizes) for sizes in self._sizes_by_axis())

    def _sizes_by_axis(self) -> list[Shape]:
        return list(zip(*(value.shape for value in self.broadcast_inputs), strict=True))


class Binary(Broadcasting):
    input1: Value = tensor("in_out_t", "shape1")
    input2: Value = tensor("in_out_t", "shape2")
    output: Value = result("in_out_t")

    @property
    def a(self) -> Array:
        return self.input1.values

    @property
    def b(self) -> Array:
        return self.input2.values

    @property
    def dtype(self) -> DType:
        return self.input1.dtype


def sum_fits(dtype: DType, a: Array, b: Array | int) -> Any:
    """The REQUIRE of apply_add_s(), in a form that cannot itself overflow int64."""
    if dtype.is_float:
        return True
    return (a <= dtype.maximum - np.maximum(b, 0)) & (a >= dtype.minimum - np.minimum(b, 0))


def difference_fits(dtype: DType, a: Array | int, b: Array) -> Any:
    """The REQUIRE of apply_sub_s()."""
    if dtype.is_float:
        return True
    return (a <= dtype.maximum + np.minimum(b, 0)) & (a >= dtype.minimum + np.maximum(b, 0))


def zero_extend(value: Value) -> Array:
    """The elements read as unsigned."""
    return value.data.view(f"u{value.data.itemsize}").astype(np.uint64)


def apply_max(nan_mode: str) -> np.ufunc:
    return np.maximum if nan_mode == "PROPAGATE" else np.fmax


def apply_min(nan_mode: str) -> np.ufunc:
    return np.minimum if nan_mode == "PROPAGATE" else np.fmin


def either_zero(values: Any) -> Any:
    """Settle a zero that may have either sign on +0, since NumPy's choice varies by processor."""
    return values + 0


def has_both_zeros(*operands: Value) -> bool:
    """Whether +0 and -0 are both among the elements."""
    if not operands[0].dtype.is_float:
        return False
    signs = np.concatenate([np.signbit(each.values[each.values == 0]) for each in operands])
    return bool(signs.any() and not signs.all())


def as_compared(operand: Value, orders_zeros: bool) -> Array:
    """The values. To order the zeros, -0 becomes a negative number that no TOSA type holds."""
    values = operand.values
    if not (orders_zeros and operand.dtype.is_float):
        return values
    return np.where((values == 0) & np.signbit(values), -sys.float_info.min, values)
