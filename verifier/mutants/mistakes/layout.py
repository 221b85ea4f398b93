"""Mistakes in the data layout operators."""

from functools import reduce
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.ops import Operator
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
from tosa_conformance.verifier.mutants.helpers import (
    floats,
    given,
    poured,
    reads,
    redo,
    reject_if,
    rounded,
    saturated,
    writes,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("perms", "permutation", source="https://github.com/llvm/torch-mlir/pull/2959")
def transpose_inverse(op: Transpose) -> Any:
    """The inverse permutation is applied."""
    return poured(op, redo(op, perms=np.argsort(op.perms)))


@mutant("perms", "permutation")
def transpose_inverse_on_equal_sizes(op: Transpose) -> Any:
    """The inverse is applied, and shows only in the data."""
    inverse = redo(op, perms=np.argsort(op.perms))
    return inverse if inverse.shape == op.output.shape else None


@mutant("perms", "identity")
def transpose_rank2_ignores_perms(op: Transpose) -> Any:
    """A matrix is always transposed."""
    return poured(op, op.input1.data.T) if op.input1.rank == 2 else None


@mutant("perms", "identity")
def transpose_identity_reverses(op: Transpose) -> Any:
    """An identity is passed on as an empty permutation, which means a reversal."""
    return poured(op, op.input1.data.T) if list(op.perms) == sorted(op.perms) else None


@mutant("perms", "permutation", given(perms=(0, 3, 1, 2)))
def transpose_nhwc_to_nchw_confused(op: Transpose) -> Any:
    """The fast path to NCHW exchanges height and width."""
    return poured(op, redo(op, perms=(0, 3, 2, 1)))


@mutant("perms", "permutation", given(perms=(0, 2, 3, 1)))
def transpose_nchw_to_nhwc_single_batch(op: Transpose) -> Any:
    """The fast path to NHWC folds the batch into the channels."""
    return poured(op, redo(op, perms=(2, 3, 0, 1)))


@mutant("perms", "permutation")
def transpose_same_shape_dropped(op: Transpose) -> Any:
    """A transpose that keeps the shape is deleted."""
    return op.input1.data if op.input1.shape == op.output.shape else None


@mutant("perms", "unit-axis")
def transpose_with_unit_axis_is_reshape(op: Transpose) -> Any:
    """It becomes a reshape if an axis of size 1 moves, though others move too."""
    return (
        poured(op, op.input1.data)
        if any(op.input1.shape[axis] == 1 and axis != place for place, axis in enumerate(op.perms))
        else None
    )


@mutant("perms", "permutation")
def transpose_axes_numbered_from_inside(op: Transpose) -> Any:
    """The entries are renumbered for a reversed axis order, and not reordered."""
    return (
        poured(op, redo(op, perms=[op.input1.rank - 1 - axis for axis in op.perms]))
        if op.input1.rank > 2
        else None
    )


@mutant("perms", "high-rank")
def transpose_sixth_axis_stays(op: Transpose) -> Any:
    """The kernel has five loops, and the outermost axis never moves."""
    return (
        poured(op, redo(op, perms=[0, *(axis for axis in op.perms if axis)]))
        if op.input1.rank > 5
        else None
    )


@mutant("every element is written", "long-axis")
def transpose_drops_partial_tile(op: Transpose) -> Any:
    """The columns after the last whole tile of sixteen are not written."""
    width = op.output.shape[-1]
    return _zero_where(op, np.arange(width) >= width // 16 * 16) if width > 16 else None


@mutant("tensor_offset_to_index")
def reshape_column_major(op: Reshape) -> Any:
    """Elements are taken with the first axis fastest."""
    return op.input1.data.reshape(op.output.shape, order="F")


@mutant("tensor_offset_to_index", "layout-rewrite")
def reshape_in_nchw(op: Reshape) -> Any:
    """A rank-4 input is flattened in the backend's own layout."""
    return (
        poured(op, op.input1.data.transpose(0, 3, 1, 2))
        if op.input1.rank == 4 and op.input1.shape != op.output.shape
        else None
    )


@mutant("shape", "identity")
def reshape_same_rank_dropped(op: Reshape) -> Any:
    """A reshape that keeps the rank is deleted."""
    return op.input1.data if op.input1.rank == op.output.rank else None


@mutant("the output may have rank 0", "rank-0")
def reshape_to_scalar_keeps_axis(op: Reshape) -> Any:
    """An empty shape becomes [1]."""
    return op.input1.data.reshape(op.output.shape or 1)


@mutant("axis")
def reverse_axis_from_inside(op: Reverse) -> Any:
    """Axes are counted from the innermost."""
    return redo(op, axis=op.input1.rank - 1 - op.axis)


@mutant("the index is size - 1 - i")
def reverse_off_by_one(op: Reverse) -> Any:
    """The index is size - i, wrapped."""
    return np.roll(op.compute(), 1, op.axis)


@mutant("axis")
def reverse_inner_axes_too(op: Reverse) -> Any:
    """Everything from the axis inward is reversed as one run."""
    return np.flip(op.input1.data, tuple(range(op.axis, op.input1.rank)))


@mutant("the index is size - 1 - i", "long-axis")
def reverse_within_vectors(op: Reverse) -> Any:
    """Each vector of sixteen is reversed, and their order is not."""
    index = np.arange(op.input1.shape[op.axis])
    return op.input1.data.take(np.lexsort((-index, index // 16)), op.axis)


@mutant("axis", "unit-axis")
def reverse_dropped_for_any_unit_axis(op: Reverse) -> Any:
    """It is deleted if any axis has size 1."""
    return op.input1.data if 1 in op.input1.shape else None


@mutant("start", "high-rank")
def slice_ignores_outer_start(op: Slice) -> Any:
    """Only the last four starts are used."""
    return redo(
        op, start=np.where(np.arange(op.input1.rank) < op.input1.rank - 4, 0, op.start.data)
    )


@mutant("the index on each axis")
def slice_as_one_copy(op: Slice) -> Any:
    """The window is copied as one run from its first element."""
    return poured(
        op, op.input1.data.ravel()[np.ravel_multi_index(op.start.ints, op.input1.shape) :]
    )


@mutant("start", "long-axis")
def slice_start_in_8_bits(op: Slice) -> Any:
    """Starts are stored in a byte."""
    return redo(op, start=op.start.data % 256)


@mutant("the output has the input's rank", "unit-axis")
def slice_squeezes_unit_axes(op: Slice) -> Any:
    """An axis cut to one element is dropped."""
    return op.compute().squeeze(
        tuple(np.flatnonzero((op.size.data == 1) & (op.size.data < op.input1.shape)))
    )


@mutant("pad_const", "pad-value")
def pad_ignores_value(op: Pad) -> Any:
    """Padding is always zero."""
    return redo(op, pad_const=np.zeros_like(op.pad_const.data))


@mutant("pad_const", "pad-value", floats)
def pad_value_as_integer(op: Pad) -> Any:
    """The value passes through an integer."""
    return redo(op, pad_const=op.input1.dtype.narrow(np.trunc(op.pad_const.values)))


@mutant("pad_const", "pad-value")
def pad_value_by_memset(op: Pad) -> Any:
    """Every byte of the padding is the value's first."""
    value = op.pad_const.data
    return redo(op, pad_const=value.view(np.uint8)[:1].repeat(value.itemsize).view(value.dtype))


@mutant("pad_const", "pad-value", floats)
def pad_negative_zero_is_zero(op: Pad) -> Any:
    """A value that equals zero selects a cleared buffer."""
    return (
        redo(op, pad_const=np.zeros_like(op.pad_const.data)) if op.pad_const.scalar == 0 else None
    )


@mutant("pad_const", "pad-value", reads("i32"))
def pad_value_through_fp32(op: Pad) -> Any:
    """The value is stored as a float."""
    return redo(
        op, pad_const=saturated(DType.I32, rounded(DType.F32, op.pad_const.values)).astype(np.int32)
    )


@mutant("padding is before, then after", "padding")
def pad_sides_swapped(op: Pad) -> Any:
    """The two amounts of each axis are exchanged."""
    return redo(op, padding=op.padding.data.reshape(-1, 2)[:, ::-1].ravel())


@mutant("padding starts with the outermost axis", "padding")
def pad_axes_from_inside(op: Pad) -> Any:
    """The pairs are read innermost first, as in PyTorch."""
    return _padded(op, op.padding.data.reshape(-1, 2)[::-1])


@mutant("padding is before, then after", "padding")
def pad_all_befores_first(op: Pad) -> Any:
    """The list is read as all starts and then all ends, as in ONNX."""
    return _padded(op, op.padding.data.reshape(2, -1).T)


@mutant("padding", "high-rank")
def pad_skips_batch(op: Pad) -> Any:
    """Nothing is put in front on axes outside the last three."""
    return redo(
        op,
        padding=np.where(np.arange(op.padding.size) // 2 < op.input1.rank - 3, 0, op.padding.data),
    )


@mutant("axis")
def concat_appends_buffers(op: Concat) -> Any:
    """The inputs are copied end to end, whatever the axis."""
    return poured(op, np.concatenate([each.data.ravel() for each in op.input1]))


@mutant("the offset of each input")
def concat_assumes_equal_sizes(op: Concat) -> Any:
    """The offset is the input's number times the first one's size."""
    joined = np.zeros_like(op.compute()).swapaxes(0, op.axis)
    for number, each in enumerate(op.input1):
        target = joined[number * op.input1[0].shape[op.axis] :][: each.shape[op.axis]]
        target[...] = each.data.swapaxes(0, op.axis)[: len(target)]
    return joined.swapaxes(0, op.axis)


@mutant("every input is copied", "shared-value")
def concat_merges_repeated_input(op: Concat) -> Any:
    """An input that is listed twice is written to its first place only."""
    return np.concatenate(
        [
            np.zeros_like(each.data) if each in op.input1[:number] else each.data
            for number, each in enumerate(op.input1)
        ],
        op.axis,
    )


@mutant("the order of the inputs")
def concat_sorts_inputs_as_text(op: Concat) -> Any:
    """Input 10 comes before input 2."""
    return redo(op, input1=[op.input1[number] for number in sorted(range(len(op.input1)), key=str)])


@mutant("a list may have one input", "identity")
def concat_needs_two_inputs(op: Concat) -> Any:
    """A single input is refused."""
    reject_if(len(op.input1) == 1)


@mutant("the index is taken modulo the size")
def tile_repeats_elements(op: Tile) -> Any:
    """Each element is repeated in place, like NumPy's repeat."""
    return reduce(
        lambda data, axis: data.repeat(op.multiples.ints[axis], axis),
        range(op.input1.rank),
        op.input1.data,
    )


@mutant("the index is taken modulo the size")
def tile_repeats_buffer(op: Tile) -> Any:
    """The whole buffer is repeated end to end."""
    return poured(op, op.input1.data)


@mutant("multiples")
def tile_multiples_from_inside(op: Tile) -> Any:
    """The multiples are read innermost first."""
    return poured(op, redo(op, multiples=op.multiples.data[::-1]))


@mutant("multiples", "unit-axis")
def tile_new_axes_at_wrong_end(op: Tile) -> Any:
    """Leading axes of size 1, as `repeat` adds them, are put at the end instead."""
    added = next((axis for axis, size in enumerate(op.input1.shape) if size > 1), 0)
    data = op.input1.data.reshape(op.input1.shape[added:] + (1,) * added)
    return poured(op, redo(op, input1=data))


@mutant("multiples")
def tile_only_broadcasts(op: Tile) -> Any:
    """It is lowered to an expansion, which needs axes of size 1."""
    reject_if(
        any(
            size > 1 and count > 1
            for size, count in zip(op.input1.shape, op.multiples.ints, strict=True)
        )
    )


@mutant("elements are copied", "", writes("i32"))
def layout_int32_through_fp32(op: DataLayout) -> Any:
    """Every tensor is held as fp32."""
    return saturated(DType.I32, rounded(DType.F32, op.compute()))


@mutant("elements are copied", "special-values", writes("f16 bf16 f32"))
def layout_adds_to_cleared_buffer(op: DataLayout) -> Any:
    """A copy is an addition to zero, which loses -0."""
    return op.outputs[0].dtype.widen(op.compute()) + 0.0


def _zero_where(op: Operator, mask: Array) -> Array:
    right = op.compute()
    return np.where(mask, np.zeros_like(right), right)


def _padded(op: Pad, pairs: Array) -> Array:
    return poured(op, np.pad(op.input1.data, pairs, constant_values=op.pad_const.data[0]))
