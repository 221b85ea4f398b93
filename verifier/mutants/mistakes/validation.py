"""Checks that refuse valid graphs, or that cover only part of an ERROR_IF."""

from typing import Any

import numpy as np

from tosa_conformance.ops.activation import Clamp
from tosa_conformance.ops.base.elementwise import Binary, Unary
from tosa_conformance.ops.binary import Mul
from tosa_conformance.ops.comparison import Select
from tosa_conformance.ops.control_flow import CondIf, WhileLoop
from tosa_conformance.ops.convolution import Conv2d, Convolution
from tosa_conformance.ops.data_layout import (
    Concat,
    DataLayout,
    Pad,
    Reshape,
    Reverse,
    Slice,
    Tile,
    Transpose,
)
from tosa_conformance.ops.fft import Transform
from tosa_conformance.ops.image import Resize
from tosa_conformance.ops.pooling import AvgPool2d, MaxPool2d
from tosa_conformance.ops.reduction import ArgMax, ReduceSum
from tosa_conformance.ops.shape import Dim
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.verifier.mutants.helpers import (
    EXECUTORCH,
    IREE,
    LLVM,
    constant,
    integers,
    reject_if,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "a valid graph runs", source=LLVM + "pull/159754", always_wrong="It refuses all control flow."
)
def control_flow_check_inverted(op: CondIf | WhileLoop) -> Any:
    """The check that regions are isolated has its result reversed."""
    reject_if(True)


@mutant("a valid graph runs", "", integers, source=IREE + "pull/24121")
def scaling_left_unlowered(op: Rescale | Mul | AvgPool2d) -> Any:
    """The fixed-point helper that lowering introduces is not lowered in turn."""
    reject_if(not constant(op) and (not isinstance(op, Mul) or op.shift.scalar))


@mutant("a tensor may have rank 0", "rank-0")
def refuses_rank_0(op: Unary | Binary | Select) -> Any:
    """A tensor needs an axis."""
    reject_if(op.outputs[0].rank == 0)


@mutant("MAX_RANK is 6", "high-rank")
def refuses_rank_6(op: DataLayout) -> Any:
    """The limit on ranks is off by one."""
    reject_if(op.outputs[0].rank >= 6)


@mutant("MAX_TENSOR_LIST_SIZE is 64")
def refuses_list_of_64(op: Concat) -> Any:
    """The limit on lists is off by one."""
    reject_if(len(op.input1) >= 64)


@mutant("MAX_NESTING is 6")
def refuses_nested_control_flow(op: CondIf | WhileLoop) -> Any:
    """Only the main graph may have regions."""
    reject_if(op.context.nesting > 1)


@mutant("padding counts toward the size", "padding")
def refuses_kernel_above_input(op: Conv2d | AvgPool2d | MaxPool2d) -> Any:
    """The kernel is compared with the unpadded input."""
    reject_if(np.greater(op.kernel, op.input.shape[1:3]).any())


@mutant("a stride is at least 1")
def refuses_stride_above_kernel(op: AvgPool2d | MaxPool2d) -> Any:
    """Windows must touch."""
    reject_if(np.greater(op.stride, op.kernel).any())


@mutant("padding is at least 0", "padding")
def conv_refuses_padding_past_kernel(op: Conv2d) -> Any:
    """Pooling's limit on padding is applied."""
    reject_if(np.greater_equal(op.pad, np.repeat(op.kernel, 2)).any())


@mutant("max_val may equal min_val")
def clamp_refuses_equal_bounds(op: Clamp) -> Any:
    """The range must not be a point."""
    reject_if(op.min_val == op.max_val)


@mutant("start + size may equal the size")
def slice_refuses_window_at_end(op: Slice) -> Any:
    """The test of the end is off by one."""
    reject_if(
        any(
            0 < start == end - size
            for start, size, end in zip(op.start.ints, op.size.ints, op.input1.shape, strict=True)
        )
    )


@mutant("a numerator is up to 2048")
def resize_refuses_numerator_2048(op: Resize) -> Any:
    """The limit is off by one."""
    reject_if(max(op.scale.ints[::2]) >= 2048)


@mutant("an offset is from -scale_n", "negative-offset")
def resize_refuses_offset_of_one_pixel(op: Resize) -> Any:
    """The lower limit is off by one."""
    reject_if(any(axis.offset == -axis.numerator for axis in op.axes))


@mutant("1 is a power of two", "unit-axis")
def fft_refuses_size_1(op: Transform) -> Any:
    """Sizes must be even."""
    reject_if(1 in op.input_real.shape[1:])


@mutant("a start is not negative", rule="negative_start", source=LLVM + "pull/181889")
def slice_start_may_be_minus_one(op: Slice) -> Any:
    """A start of -1 is let through, as a size to infer."""
    return min(op.start.ints) < -1


@mutant("the window ends inside the input", rule="past_end", source=LLVM + "pull/181889")
def slice_checks_start_alone(op: Slice) -> Any:
    """The start is compared with the input, and the size is not added."""
    return any(start >= end for start, end in zip(op.start.ints, op.input1.shape, strict=False))


@mutant(
    "multiples has the input's rank",
    rule="multiples_length",
    source="https://github.com/Samsung/ONE/pull/2850",
)
def tile_accepts_long_multiples(op: Tile) -> Any:
    """Extra multiples are ignored."""
    return op.multiples.size < op.input1.rank


@mutant("multiples has the input's rank", rule="multiples_length", source=LLVM + "pull/70972")
def tile_accepts_short_multiples(op: Tile) -> Any:
    """Missing multiples are not noticed."""
    return op.multiples.size > op.input1.rank


@mutant("scale_d < 16 * scale_n", rule="downscale_range", source=EXECUTORCH + "issues/19069")
def resize_accepts_one_sixteenth(op: Resize) -> Any:
    """The limit itself is let through."""
    return any(axis.denominator > 16 * axis.numerator for axis in op.axes)


@mutant("scale_x_d < 16 * scale_x_n", rule="downscale_range")
def resize_checks_height_only(op: Resize) -> Any:
    """The test for the width repeats the height's."""
    return op.axes[0].denominator >= 16 * op.axes[0].numerator


@mutant("border < scale_n", rule="border_range")
def resize_accepts_border_of_one_pixel(op: Resize) -> Any:
    """The upper limit is let through."""
    return any(not -16 * axis.numerator <= axis.border <= axis.numerator for axis in op.axes)


@mutant("offset >= -scale_n", rule="offset_range")
def resize_offset_has_no_floor(op: Resize) -> Any:
    """Only the upper limit is tested."""
    return any(axis.offset >= 16 * axis.numerator for axis in op.axes)


@mutant("the axis is not negative", each=True, rule="axis_range")
def wraps_negative_axis(op: Dim | Reverse | ArgMax | Concat) -> Any:
    """A negative axis counts from the end."""
    return not -op.inputs[0].rank <= op.axis < op.inputs[0].rank


@mutant("the axis is below the rank", each=True, rule="axis_range")
def accepts_axis_at_rank(op: Dim | Reverse | ReduceSum) -> Any:
    """The upper limit is off by one."""
    return not 0 <= op.axis <= op.inputs[0].rank


@mutant("no axis is named twice", rule="perms_repeat")
def transpose_checks_adjacent_repeats(op: Transpose) -> Any:
    """Only neighbouring entries are compared."""
    return 0 in np.diff(op.perms)


@mutant("padding is less than the kernel", rule="padding_too_large")
def pool_accepts_padding_of_kernel(op: AvgPool2d | MaxPool2d) -> Any:
    """The limit is off by one."""
    return any(amount > op.kernel[side // 2] for side, amount in enumerate(op.pad))


@mutant("no amount is negative", rule="negative_padding")
def pad_checks_leading_amounts(op: Pad) -> Any:
    """Only the amounts in front are tested."""
    return min(op.padding.ints[::2]) < 0


@mutant("no bound is NaN", rule="nan_limit")
def clamp_checks_one_nan(op: Clamp) -> Any:
    """Only the minimum is tested."""
    return np.isnan(op.min_val)


@mutant("BC is 1 or OC", rule="bias_size")
def conv_accepts_long_bias(op: Convolution) -> Any:
    """A bias with spare elements is let through."""
    return 1 < op.bias.size < op.channels


@mutant("the counts of elements are equal", rule="element_count", source=LLVM + "pull/109301")
def reshape_may_drop_elements(op: Reshape) -> Any:
    """The output need only fit in the input's buffer."""
    return op.output.size > op.input1.size
