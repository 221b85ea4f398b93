"""What MATMUL and the convolutions share: zero points, accumulators and the error bound."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from tosa_conformance.core import accuracy
from tosa_conformance.core.accuracy import Tolerance
from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.intervals import Interval
from tosa_conformance.core.slabs import slabs
from tosa_conformance.ops.base.arguments import Value, error_if, require
from tosa_conformance.ops.base.operator import Operator


class DotProduct(Operator):
    """The first two inputs are multiplied, and the last two are their zero points."""

    output: Value
    local_bound: bool
    sums_products = True
    summed_axes: ClassVar[tuple[int, ...]]  # of the second input

    @property
    def accumulator(self) -> DType:
        return self.output.dtype

    @property
    def kernel_size(self) -> int:
        """KS: the number of products in each result."""
        raise NotImplementedError

    def dot(self, values: Array, weights: Array) -> Array:
        """The sums of products of two floating-point arrays."""
        raise NotImplementedError

    def dot_of_constant(self, value: float, weights: Array) -> Array:
        """The same for a first operand that has one value throughout."""
        return self.dot(np.broadcast_to(value, self.inputs[0].shape), weights)

    def with_extra_multiplies(self, bound: Array) -> Array:
        """The bound if padding is multiplied too, which matters if a weight is not finite."""
        return bound

    def addend(self) -> Any:
        """The bias, if there is one."""
        return 0

    @error_if
    def input_zero_point(self) -> Any:
        """The first input's zero point is not 0, and its type is not int8."""
        return self.inputs[0].dtype is not DType.I8 and self.inputs[-2].scalar != 0

    @error_if
    def weight_zero_point(self) -> Any:
        """The second input's zero point is not 0, and its type is not int8."""
        return self.inputs[1].dtype is not DType.I8 and self.inputs[-1].scalar != 0

    @require
    def no_overflow(self) -> Any:
        """An integer sum fits the accumulator, in whatever order it is added up."""
        dtype = self.output.dtype
        if dtype.is_float:
            return True
        if self.largest_sum() > dtype.maximum:
            values, weights = self.factors()
            total, span = self.dot(values, weights), self.dot(np.abs(values), np.abs(weights))
            if not dtype.holds(np.stack([total + span, total - span]) / 2).all():
                return False
        return dtype.holds(self.reference)

    def largest_sum(self) -> int:
        return self.kernel_size << (self.inputs[0].dtype.bits + self.inputs[1].dtype.bits)

    def factors(self) -> tuple[Array, Array]:
        """Both inputs less their zero points, as floats so that BLAS can multiply them.

        Integers stay exact: float32 holds sums up to 2^24, and float64 all that fit int48.
        """
        if self.output.dtype.is_float:
            return self.inputs[0].values, self.inputs[1].values
        exact = np.float32 if self.largest_sum() <= 1 << 24 else np.float64
        return (
            np.subtract(self.inputs[0].data, self.inputs[-2].scalar, dtype=exact),
            np.subtract(self.inputs[1].data, self.inputs[-1].scalar, dtype=exact),
        )

    def compute(self) -> Array:
        total = self.dot(*self.factors())
        if not self.output.dtype.is_float:
            total = total.astype(np.int64)
        total += self.addend()
        return total

    @cached_property
    def largest_input(self) -> Any:
        dtype = self.inputs[0].dtype
        parts = (dtype.widen(part) for (part,) in slabs(self.inputs[0].data))
        return np.max([accuracy.magnitude(dtype, values).max() for values in parts])

    def accuracy(self) -> Tolerance:
        first, second = self.inputs[:2]
        # Version 1.0 raises every operand to the first one's smallest normal value.
        weight_t, bias_t = (second.dtype, self.output.dtype) if self.is_draft else [first.dtype] * 2
        weights = accuracy.magnitude(weight_t, second.values)
        if self.local_bound:
            bound = self.dot(accuracy.magnitude(first.dtype, first.values), weights)
        else:
            bound = self.dot_of_constant(self.whole.largest_input, weights)
        if not np.isfinite(second.values).all():
            bound = self.with_extra_multiplies(bound)
        bound += accuracy.magnitude(bias_t, self.addend())
        return self.dot_product_rule(bound, self.kernel_size, self.accumulator)

    def reach(self, inputs: Sequence[Interval]) -> Sequence[Interval]:
        values, weights = (inputs[at].less(self.inputs[at - 2].scalar) for at in range(2))
        middle = self.dot(values.middle, weights.middle)
        radius = self.dot(values.radius, np.abs(weights.farthest, dtype=np.float64))
        if not weights.is_point:
            radius = radius + self.dot(np.abs(values.middle), weights.radius)
        for bias in inputs[2:-2]:
            middle, radius = middle + bias.middle, radius + bias.radius
        return [Interval.around(middle, radius)]
