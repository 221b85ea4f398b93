"""Mistakes on the paths that a compiler keeps for constant operands."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.base.elementwise import Binary
from tosa_conformance.ops.binary import Add, ArithmeticRightShift, Extremum, IntDiv, Mul, Sub, Table
from tosa_conformance.ops.comparison import Equal, Greater, GreaterEqual, Select
from tosa_conformance.ops.convolution import (
    Conv2d,
    Conv3d,
    Convolution,
    DepthwiseConv2d,
    TransposeConv2d,
)
from tosa_conformance.ops.data_layout import Concat, Pad, Reverse, Slice, Transpose
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.pooling import AvgPool2d
from tosa_conformance.ops.reduction import ReduceProduct, ReduceSum, Reduction
from tosa_conformance.ops.scatter_gather import Gather
from tosa_conformance.ops.type_conversion import Cast, Rescale
from tosa_conformance.ops.unary import Negate, Reciprocal
from tosa_conformance.verifier.mutants.helpers import (
    LLVM,
    constant,
    floats,
    half_away,
    integers,
    poured,
    reads,
    redo,
    reject_if,
    saturated,
    splat,
    splat_value,
    spread,
    unsigned,
    with_data,
    wrap,
    writes,
)
from tosa_conformance.verifier.mutants.interpreters import is_constant
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("the rounding term", "splat", splat, reads("i32"), source=LLVM + "pull/137601")
def mul_fold_does_not_round(op: Mul) -> Any:
    """The folder shifts the product without adding half."""
    return (op.a * op.b) >> op.shift.scalar


@mutant("inputs are widened to out_t", "splat", splat, reads("i8 i16"))
def mul_fold_in_input_width(op: Mul) -> Any:
    """The folder multiplies in the input's type."""
    return wrap(op.compute(), op.dtype.bits)


@mutant("true is 1", "splat", splat, reads("bool"), source=LLVM + "pull/147078")
def cast_fold_true_is_minus_one(op: Cast) -> Any:
    """A constant bool is sign-extended."""
    return -op.x.astype(np.int64)


@mutant(
    "round_to_nearest_int", "splat", splat, floats, writes("i8 i16 i32"), source=LLVM + "pull/99484"
)
def cast_fold_truncates(op: Cast) -> Any:
    """The folder drops the fraction."""
    return redo(op, input=np.trunc(op.x))


@mutant("ties go to even", "splat", splat, floats, writes("i8 i16 i32"))
def cast_fold_rounds_half_away(op: Cast) -> Any:
    """The folder rounds ties away from zero."""
    return redo(op, input=half_away(op.x))


@mutant("any nonzero value is true", "splat", splat, writes("bool"))
def cast_fold_to_bool_truncates(op: Cast) -> Any:
    """The folder keeps the lowest bit."""
    return op.x & 1


@mutant("sign_extend", "splat", splat, integers)
def cast_fold_zero_extends(op: Cast) -> Any:
    """The folder takes signless integers for unsigned."""
    return redo(op, input=unsigned(op.input))


@mutant("overflows saturate", "splat", splat, floats, writes("i8 i16"))
def cast_fold_does_not_saturate(op: Cast) -> Any:
    """The folder keeps the low bits."""
    return saturated(DType.I32, np.rint(op.x)).astype(np.int64)


@mutant("apply_broadcast", "splat broadcast", source=LLVM + "pull/165481")
def select_fold_does_not_broadcast(op: Select) -> Any:
    """With a uniform constant condition, the chosen operand is returned as it is."""
    return {True: op.input2.data, False: op.input3.data}.get(splat_value(op.input1))


@mutant("apply_broadcast", "mixed-operands")
def neutral_fold_does_not_broadcast(op: Add | Sub | Mul) -> Any:
    """x + 0, x - 0 and x * 1 become x, even if the constant is larger."""
    return (
        op.a
        if splat_value(op.input2) == (op.name == "MUL") and op.input1.shape != op.output.shape
        else None
    )


@mutant("shift", "mixed-operands", reads("i32"))
def mul_by_one_ignores_shift(op: Mul) -> Any:
    """x * 1 becomes x, whatever the shift."""
    return spread(op, op.a) if splat_value(op.input2) == 1 else None


@mutant("infinity times zero is NaN", "mixed-operands", floats)
def mul_by_zero_folds_floats(op: Mul) -> Any:
    """x * 0 becomes 0."""
    return spread(op, 0.0) if 0 in (splat_value(op.input1), splat_value(op.input2)) else None


@mutant("the order of operands", "mixed-operands")
def sub_from_zero_folded(op: Sub) -> Any:
    """0 - x becomes x, as 0 + x does."""
    return spread(op, op.b) if splat_value(op.input1) == 0 else None


@mutant("NaN gives NaN", "shared-value", floats)
def sub_of_itself_folded(op: Sub) -> Any:
    """x - x becomes 0."""
    return spread(op, 0.0) if op.input1 is op.input2 else None


@mutant("a comparison with NaN is false", "shared-value", floats)
def compare_with_itself_folded(op: Equal | GreaterEqual) -> Any:
    """x == x and x >= x become true."""
    return spread(op, True) if op.input1 is op.input2 else None


@mutant("the order of operands", "mixed-operands")
def constant_moved_to_the_right(op: Sub | Greater | GreaterEqual) -> Any:
    """A constant first operand is moved, as if the operator were commutative."""
    return (
        redo(op, input1=op.b, input2=op.a)
        if is_constant(op.input1) and not is_constant(op.input2)
        else None
    )


@mutant("the quotient is truncated", "mixed-operands")
def intdiv_by_power_of_two_shifts(op: IntDiv) -> Any:
    """Division by a constant power of two becomes a shift."""
    divisor = splat_value(op.input2) or 0
    return op.a // op.b if divisor > 0 and divisor.bit_count() == 1 else None


@mutant("the quotient is truncated", "constant", constant)
def intdiv_fold_floors(op: IntDiv) -> Any:
    """The folder rounds down."""
    return op.a // op.b


@mutant("operands are signed", "splat", splat, integers)
def compare_fold_unsigned(op: Greater | GreaterEqual) -> Any:
    """The folder compares without signs."""
    return redo(op, input1=unsigned(op.input1), input2=unsigned(op.input2))


@mutant("NaN and the sign of zero", "splat", splat, floats)
def equal_fold_compares_attributes(op: Equal) -> Any:
    """The folder asks whether the constants are the same."""
    return spread(op, op.input1.data.flat[:1].tobytes() == op.input2.data.flat[:1].tobytes())


@mutant("IGNORE", "constant", constant, floats)
def extremum_fold_ignores_nan_mode(op: Extremum) -> Any:
    """The folder always propagates NaN."""
    return redo(op, nan_mode="PROPAGATE")


@mutant("IGNORE", "mixed-operands", floats)
def extremum_with_infinity_folded(op: Extremum) -> Any:
    """max(x, -infinity) and min(x, infinity) become x in either mode."""
    return (
        spread(op, op.a)
        if splat_value(op.input2) == (-np.inf if op.name == "MAXIMUM" else np.inf)
        else None
    )


@mutant("apply_broadcast", "constant", constant)
def binary_fold_does_not_broadcast(op: Binary) -> Any:
    """The folder walks both constants side by side."""
    return with_data(op, poured(op, op.input1.data), poured(op, op.input2.data)).compute()


@mutant("the round attribute", "constant", constant)
def shift_fold_ignores_round(op: ArithmeticRightShift) -> Any:
    """The folder never rounds."""
    return redo(op, round=False)


@mutant("zero points", "constant", constant, integers)
def negate_fold_ignores_zero_points(op: Negate) -> Any:
    """The folder just negates."""
    return redo(op, input1_zp=0, output_zp=0)


@mutant("the table of special values", "splat", splat)
def reciprocal_fold_of_zero(op: Reciprocal) -> Any:
    """The folder guards its division, and leaves zero as it is."""
    return np.where(op.x == 0, op.x, op.compute())


@mutant("infinities are clamped", "identity", floats)
def clamp_to_finite_range_dropped(op: Clamp) -> Any:
    """A clamp to the type's finite range is deleted."""
    return op.x if (op.min_val, op.max_val) == (op.dtype.minimum, op.dtype.maximum) else None


@mutant("an ignored NaN gives min_val", "identity", floats)
def clamp_to_infinities_dropped(op: Clamp) -> Any:
    """A clamp between the infinities is deleted in either mode."""
    return op.x if (op.min_val, op.max_val) == (-np.inf, np.inf) else None


@mutant("apply_clip_s", "identity", integers)
def clamp_with_one_open_end_dropped(op: Clamp) -> Any:
    """It is deleted if either bound is the type's own."""
    return op.x if op.min_val == op.dtype.minimum or op.max_val == op.dtype.maximum else None


@mutant("every element of the axis is read", "splat", splat)
def reduce_of_splat_is_splat(op: ReduceSum | ReduceProduct) -> Any:
    """The folder treats a sum or product as it does a maximum."""
    return spread(op, op.input.scalar)


@mutant("the axis", "constant", constant)
def reduce_fold_assumes_last_axis(op: Reduction) -> Any:
    """The folder reduces consecutive elements."""
    return poured(op, redo(op, input=op.input.data.reshape(-1, op.input.shape[op.axis]), axis=1))


@mutant("perms", "constant", constant)
def transpose_fold_wrong_strides(op: Transpose) -> Any:
    """The folder reads the input with the output's sizes."""
    return poured(op, op.input1.data.reshape(op.output.shape).transpose(op.perms))


@mutant("perms", "constant", constant)
def transpose_fold_inverse(op: Transpose) -> Any:
    """The folder scatters where it should gather."""
    return poured(op, redo(op, perms=np.argsort(op.perms)))


@mutant("pad_const", "splat", splat)
def pad_of_splat_is_splat(op: Pad) -> Any:
    """The folder just resizes a splat."""
    return spread(op, op.input1.data.flat[0])


@mutant("every input is copied", "splat", splat)
def concat_of_splats_is_splat(op: Concat) -> Any:
    """The folder does not compare the splats' values."""
    return spread(op, op.input1[0].data.flat[0])


@mutant("start", "constant", constant)
def slice_fold_ignores_start(op: Slice) -> Any:
    """The folder takes the first elements."""
    return redo(op, start=0)


@mutant("axis", "constant", constant)
def reverse_of_constant_dropped(op: Reverse) -> Any:
    """The fold for splats fires on any constant."""
    return op.input1.data


@mutant("weight_zp", "mixed-operands", reads("i8"))
def conv_constant_weights_lose_zero_point(op: Convolution) -> Any:
    """The zero point is folded into constant weights, which stay int8."""
    return (
        redo(op, weight=wrap(op.weight.values - op.weight_zp.scalar, 8), weight_zp=0)
        if is_constant(op.weight)
        else None
    )


@mutant("weights may arrive at run time")
def conv_needs_constant_weights(op: Convolution) -> Any:
    """Weights are packed at compile time."""
    reject_if(not is_constant(op.weight))


@mutant("each batch has its own B", "mixed-operands")
def matmul_constant_packed_once(op: MatMul) -> Any:
    """A constant B becomes the weights of a fully connected layer."""
    return redo(op, B=op.B.data[:1]) if is_constant(op.B) else None


@mutant("indices[n, w]", "mixed-operands")
def gather_constant_indices_as_slice(op: Gather) -> Any:
    """Constant indices are assumed to be consecutive."""
    return (
        redo(
            op,
            indices=(op.indices.values[:, :1] + np.arange(op.indices.shape[1]))
            % op.values.shape[1],
        )
        if is_constant(op.indices)
        else None
    )


@mutant("EXT-DYNAMIC", "dynamic-operands", source=LLVM + "pull/155967")
def rescale_needs_constants(op: Rescale) -> Any:
    """Parameters that arrive at run time are refused."""
    reject_if(not all(map(is_constant, op.inputs[1:])))


@mutant("EXT-DYNAMIC", "dynamic-operands")
def run_time_zero_point_is_zero(
    op: Conv2d | DepthwiseConv2d | Conv3d | TransposeConv2d | MatMul | AvgPool2d | Negate,
) -> Any:
    """A zero point that is no constant defaults to 0."""
    names = [each.name for each, value in op.operands() if each.constant and not is_constant(value)]
    return redo(op, **dict.fromkeys(names, 0))


@mutant("EXT-DYNAMIC", "dynamic-operands")
def mul_run_time_shift_is_zero(op: Mul) -> Any:
    """A shift that is no constant defaults to 0."""
    return None if is_constant(op.shift) else redo(op, shift=0)


@mutant("EXT-DYNAMIC", "dynamic-operands")
def pad_run_time_value_is_zero(op: Pad) -> Any:
    """A value that is no constant defaults to 0."""
    return (
        None if is_constant(op.pad_const) else redo(op, pad_const=np.zeros_like(op.pad_const.data))
    )


@mutant("EXT-DYNAMIC", "dynamic-operands")
def table_needs_constant(op: Table) -> Any:
    """A table that arrives at run time is refused."""
    reject_if(not is_constant(op.table))
