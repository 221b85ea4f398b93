"""Implementations that differ from the oracle in ways that the specification permits."""

from typing import Any

import numpy as np

from tosa_conformance.core.blocks import for_each_element
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.ops import Operator
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.binary import Add, Arithmetic, Extremum
from tosa_conformance.ops.comparison import Comparison
from tosa_conformance.ops.control_flow import ControlFlow
from tosa_conformance.ops.convolution import Convolution
from tosa_conformance.ops.image import Resize
from tosa_conformance.ops.pooling import Average, MaxPool2d
from tosa_conformance.ops.reduction import ArgMax, ReduceExtremum, ReduceProduct, ReduceSum
from tosa_conformance.ops.type_conversion import Cast, Rescale
from tosa_conformance.ops.variable import Named
from tosa_conformance.oracle.partial_sums import accumulator, pairwise, summed
from tosa_conformance.verifier.mutants.helpers import (
    coarse,
    computes_floats,
    draft,
    floats,
    given,
    ocp_scale,
    quantised,
    reads,
    reads_blocks,
    right_scale,
    single,
    splat_value,
    spread,
    toward_zero,
    with_data,
    writes,
    writes_blocks,
)
from tosa_conformance.verifier.mutants.variation import unusual


def _has_floats(op: Operator) -> bool:
    return any(each.dtype.is_float for each in (*op.inputs, *op.outputs))


@unusual("Supported Number Formats: subnormal values may be flushed", _has_floats)
def flush_subnormals(op: Operator) -> Any:
    """Subnormal inputs and results of fp16, bf16 and fp32 are zero."""
    return _flushing(op, {DType.F16, DType.BF16, DType.F32})


@unusual("Supported Number Formats: subnormal values may be flushed", _has_floats)
def flush_fp32_and_bf16(op: Operator) -> Any:
    """As on many processors, fp16 keeps its subnormal values and the others do not."""
    return _flushing(op, {DType.BF16, DType.F32})


@unusual("Supported Number Formats: subnormal values may be flushed", _has_floats)
def flush_fp16(op: Operator) -> Any:
    """Only fp16 is flushed."""
    return _flushing(op, {DType.F16})


@unusual("Dot product accuracy requirements", floats)
def sum_in_order(op: DotProduct | Average | ReduceSum) -> Any:
    """Terms are added in the pseudocode's order, in the accumulator's type."""
    return summed(op, accumulator(op))


@unusual("Dot product accuracy requirements", floats)
def sum_in_reverse(op: DotProduct | Average | ReduceSum) -> Any:
    """Terms are added last to first, in the accumulator's type."""
    return summed(op, accumulator(op), step=-1)


@unusual("Dot product accuracy requirements", floats)
def sum_pairwise(op: DotProduct | Average | ReduceSum) -> Any:
    """Terms are added as a tree, in the accumulator's type."""
    return summed(op, accumulator(op), pairwise)


@unusual("tosa_extra_multiplies", floats)
def multiply_padding(op: Convolution) -> Any:
    """The zeros of the padding are multiplied by the weights."""
    return summed(op, accumulator(op), padding=True)


@unusual("the error bound")
def product_in_order(op: ReduceProduct) -> Any:
    """Each partial product is rounded to the input's type, as in the pseudocode."""
    return np.multiply.accumulate(op.input.data, op.axis).take([-1], op.axis)


@unusual("Floating-Point Profile Compliance: fp16 may be implemented with fp32", _has_floats)
def half_in_fp32(op: Operator) -> Any:
    """Operators on fp16 and bf16 compute in fp32, and round once more."""
    return _in_fp32(op) if op.inputs and op.inputs[0].dtype in (DType.F16, DType.BF16) else None


@unusual("Floating-Point Precision Requirements", _has_floats)
def fp32_arithmetic(op: Operator) -> Any:
    """Every floating-point operator computes in fp32."""
    return _in_fp32(op) if op.inputs and floats(op) else None


@unusual("any NaN stands for NaN", computes_floats)
def other_nan_payloads(op: Operator) -> Any:
    """Every NaN that is computed has all its bits set."""
    if op.moves_data or writes_blocks(op):
        return None
    dtype = op.outputs[0].dtype
    ones = np.full(dtype.storage.itemsize, 0xFF, np.uint8).view(dtype.storage)[0]
    return tuple(np.where(np.isnan(each), ones, each) for each in map(dtype.narrow, op.results()))


@unusual("rounding toward zero is allowed", floats, writes("f8e4m3 f8e5m2 f16 bf16"))
def cast_toward_zero(op: Cast) -> Any:
    """Values within the output's range are truncated."""
    target = op.output.dtype
    return np.where(abs(op.x) <= target.maximum, toward_zero(target, op.x), op.x)


@unusual("INEXACT_ROUND", given(rounding_mode="INEXACT_ROUND"))
def inexact_round_in_fp32(op: Rescale) -> Any:
    """The scale and the zero point are applied in fp32."""
    scale = single(op.for_each_element(op.multiplier) / 2.0 ** op.for_each_element(op.shift))
    result = single(op.centred()) * scale + single(op.output_offset())
    return op.saturate(np.rint(result).astype(np.int64))


@unusual("a zero may have either sign", floats)
def other_zero(op: Extremum | ReduceExtremum | MaxPool2d | Clamp) -> Any:
    """A maximum, minimum or clamp that is zero is -0."""
    return np.where(op.reference == 0, -0.0, op.reference)


@unusual("the sign of a zero sum is not specified", floats)
def add_zero_dropped(op: Add) -> Any:
    """x + 0 becomes x, which keeps -0."""
    return spread(op, op.a) if splat_value(op.input2) == 0 else None


@unusual("the draft allows bf16 1 ulp", draft, reads("bf16"))
def bf16_truncates(op: Arithmetic) -> Any:
    """In a 1.1 graph, a bf16 result in range is the top half of the fp32 one."""
    exact = op.reference
    return np.where(abs(exact) <= op.dtype.maximum, toward_zero(op.dtype, exact), exact)


@unusual("the draft lets a comparison use the sign of zero", draft, floats)
def negative_zero_is_less(op: Comparison | ArgMax) -> Any:
    """In a 1.1 graph, -0 is less than +0, as when values are compared by their bits."""
    operands = [each.values for each in op.inputs]
    lowered = [np.where((each == 0) & np.signbit(each), -1e-300, each) for each in operands]
    return with_data(op, *lowered).compute()


@unusual("overflow follows the rounded mantissa", floats, writes("f8e4m3 f8e5m2 f16 bf16"))
def cast_truncates_before_overflow(op: Cast) -> Any:
    """Every mantissa is truncated, so values just past the largest one stay finite."""
    return toward_zero(op.output.dtype, op.x)


@unusual("tosa_reference_check_scale", writes_blocks)
def ocp_block_scale(op: Cast) -> Any:
    """A block's scale follows from the exponent of its largest value, and values saturate."""
    return quantised(op.output.dtype, op.x, ocp_scale(op.output.dtype, op.x))


@unusual("tosa_reference_check_scale", writes_blocks)
def twice_the_block_scale(op: Cast) -> Any:
    """A block's scale is one step above the reference's."""
    return quantised(op.output.dtype, op.x, 2 * right_scale(op.output.dtype, op.x))


@unusual("tosa_reference_check_scale", writes_blocks)
def block_values_truncated(op: Cast) -> Any:
    """The values of a block are rounded toward zero."""
    dtype = op.output.dtype
    scales = right_scale(dtype, op.x)
    each = for_each_element(scales, op.x.shape)
    return quantised(dtype, toward_zero(dtype.value_t, op.x / each) * each, scales)


@unusual("tosa_reference_check_scale", writes_blocks)
def resize_quantises_anew(op: Resize) -> Any:
    """Elements are read as fp32, and cast back."""
    return op.output.dtype.widen(op.compute())


@unusual("the draft's relaxed bound on block-scaled dot products", reads_blocks, writes("f32"))
def block_sums_in_14_bits(op: DotProduct) -> Any:
    """The sum keeps 14 significant bits, as some matrix units do."""
    return coarse(op.compute(), 14) if op.inputs[0].dtype.is_block_scaled else None


def _flushing(op: Operator, dtypes: set[DType]) -> Any:
    def flush(dtype: DType, data: Any) -> Array:
        stored = dtype.narrow(data)
        return dtype.narrow(dtype.flush(dtype.widen(stored))) if dtype in dtypes else stored

    if isinstance(op, ControlFlow | Named) or dtypes.isdisjoint(
        each.dtype for each in (*op.inputs, *op.outputs)
    ):
        return None
    results = with_data(op, *(flush(each.dtype, each.data) for each in op.inputs)).results()
    return tuple(
        flush(output.dtype, data) for output, data in zip(op.outputs, results, strict=True)
    )


def _in_fp32(op: Operator) -> Any:
    if op.moves_data or not computes_floats(op) or writes_blocks(op):
        return None
    if isinstance(op, DotProduct | Average | ReduceSum):
        return summed(op, DType.F32)
    narrow = with_data(op, *(each.data for each in op.inputs))
    for value in narrow.inputs:
        if value.dtype.is_float:
            value.values = single(value.values)
    return tuple(map(single, narrow.results()))


@unusual("Dot product accuracy requirements: an infinite bound sets no limit", floats)
def compensated_sum_gives_nan(op: ReduceSum) -> Any:
    """Kahan's correction subtracts infinity from itself."""
    return np.where(np.isinf(op.reference), np.nan, op.reference)
