"""Mistakes in rewrites of layout operators, and in reading views."""

from typing import Any

import numpy as np

from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.elementwise import Binary, Unary
from tosa_conformance.ops.convolution import Conv2d, Convolution, DepthwiseConv2d
from tosa_conformance.ops.data_layout import Concat, Pad, Reshape, Reverse, Slice, Tile, Transpose
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.pooling import AvgPool2d, MaxPool2d
from tosa_conformance.ops.reduction import ArgMax, Reduction
from tosa_conformance.ops.scatter_gather import Gather
from tosa_conformance.ops.type_conversion import Rescale
from tosa_conformance.verifier.mutants.helpers import (
    EXECUTORCH,
    IREE,
    LLVM,
    TIM_VX,
    after,
    again,
    given,
    poured,
    producer,
    redo,
    reject_if,
    with_data,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "perms", "layout-rewrite", after(Transpose), source="https://github.com/Samsung/TICO/pull/842"
)
def cancelling_transposes_half_removed(op: Transpose) -> Any:
    """Of two transposes that cancel, only the first is bypassed."""
    first = producer(op.input1)
    return (
        poured(op, redo(op, input1=first.input1.data))
        if tuple(np.argsort(first.perms)) == op.perms
        else None
    )


@mutant("perms", "layout-rewrite", after(Transpose))
def transposes_composed_backwards(op: Transpose) -> Any:
    """The two permutations are composed in the wrong order."""
    first = producer(op.input1)
    return poured(op, first.input1.data.transpose(op.perms).transpose(first.perms))


@mutant("perms", "layout-rewrite", after(Transpose))
def equal_transposes_cancel(op: Transpose) -> Any:
    """Two equal permutations are taken to cancel."""
    first = producer(op.input1)
    return poured(op, first.input1.data) if first.perms == op.perms else None


@mutant("perms", "layout-rewrite", after(Transpose))
def transposes_cancel_by_shape(op: Transpose) -> Any:
    """Two transposes that restore the shape are taken to cancel."""
    start = producer(op.input1).input1
    return start.data if start.shape == op.output.shape else None


@mutant(
    "perms", "layout-rewrite", after(Transpose), source="https://github.com/ROCm/rocMLIR/pull/1403"
)
def channel_shuffle_dropped(op: Reshape) -> Any:
    """RESHAPE, TRANSPOSE, RESHAPE is deleted if it restores the shape."""
    first = producer(producer(op.input1).input1)
    return (
        first.input1.data
        if isinstance(first, Reshape) and first.input1.shape == op.output.shape
        else None
    )


@mutant("perms", "layout-rewrite", after(Binary))
def transposes_cancel_around_binary(op: Transpose) -> Any:
    """Transposes around a binary operator are removed, and its other operand is not permuted."""
    middle = producer(op.input1)
    first = producer(middle.input1)
    if not isinstance(first, Transpose) or tuple(np.argsort(first.perms)) != op.perms:
        return None
    other = middle.input2.data
    other = other.reshape(other.transpose(op.perms).shape).transpose(first.perms)
    return redo(op, input1=again(op.input1, input2=other))


@mutant("axis", "layout-rewrite", after(Transpose))
def transpose_sunk_past_axis(op: Reduction | ArgMax | Reverse) -> Any:
    """The transpose is moved behind the operator, whose axis is not renumbered."""
    return poured(op, redo(op, axis=producer(op.inputs[0]).perms.index(op.axis)))


@mutant("the channel is the last axis", "layout-rewrite", given(per_channel=True), after(Transpose))
def transpose_sunk_past_rescale(op: Rescale) -> Any:
    """Channels are counted along the axis that was last before the transpose."""
    first = producer(op.input)
    channel = np.broadcast_to(np.arange(first.input1.shape[-1]), first.input1.shape).transpose(
        first.perms
    )
    return redo(op, for_each_element=lambda each: each.values[channel % each.size])


@mutant("perms", "layout-rewrite", after(Transpose))
def transpose_fused_into_matmul(op: MatMul) -> Any:
    """Any transpose of A is taken to exchange its last two axes."""
    return redo(op, A=producer(op.A).input1.data.swapaxes(1, 2).reshape(op.A.shape))


@mutant(
    "MAX_TENSOR_LIST_SIZE applies to each list", "operator-rewrite", source=LLVM + "pull/199051"
)
def nested_concats_past_limit(op: Concat) -> Any:
    """Nested lists are flattened, and the longer list is then refused."""
    inner = [producer(each) for each in op.input1]
    counts = [
        len(each.input1) if isinstance(each, Concat) and each.axis == op.axis else 1
        for each in inner
    ]
    reject_if(len(counts) <= 64 < sum(counts))


@mutant("axis", "layout-rewrite", after(Concat))
def nested_concats_ignore_axis(op: Concat) -> Any:
    """An inner CONCAT is flattened although it joins on another axis."""
    first = producer(op.input1[0])
    if first.axis == op.axis:
        return None
    pieces = [each.data.swapaxes(0, op.axis).ravel() for each in (*first.input1, *op.input1[1:])]
    return (
        np.concatenate(pieces).reshape(op.compute().swapaxes(0, op.axis).shape).swapaxes(0, op.axis)
    )


@mutant("start", "layout-rewrite", after(Slice))
def slices_merged_without_first_start(op: Slice) -> Any:
    """The merged slice forgets the first one's start."""
    return redo(op, input1=producer(op.input1).input1.data)


@mutant("start", "layout-rewrite", after(Concat))
def slice_of_concat_keeps_start(op: Slice) -> Any:
    """A slice inside one input reads that input from its beginning."""
    first = producer(op.input1)
    edges = np.cumsum([0, *(each.shape[first.axis] for each in first.input1)])
    start = op.start.data.copy()
    number = np.searchsorted(edges, start[first.axis], "right")
    inside = start[first.axis] + op.size.ints[first.axis] <= edges[number]
    start[first.axis] = edges[number - 1]
    return redo(op, start=start) if inside else None


@mutant("start", "padding-rewrite", after(Pad))
def slice_of_pad_cancels(op: Slice) -> Any:
    """A slice back to the unpadded size is taken to undo the PAD."""
    start = producer(op.input1).input1
    return start.data if start.shape == op.output.shape else None


@mutant("axis", "layout-rewrite", after(Reverse))
def reversals_cancel_on_any_axis(op: Reverse) -> Any:
    """Two reversals are deleted, whatever their axes."""
    return producer(op.input1).input1.data


@mutant("the output's shape", "identity", after(Reshape), source=EXECUTORCH + "pull/15589")
def unit_tile_drops_reshape(op: Tile) -> Any:
    """A TILE of all ones is deleted along with the RESHAPE that adds its axes."""
    first = producer(op.input1)
    return (
        first.input1.data
        if max(op.multiples.ints) == 1 and first.input1.rank < op.output.rank
        else None
    )


@mutant("the input's elements", "view", after(Slice), source=IREE + "issues/23637")
def reverse_of_slice_uses_own_strides(op: Reverse) -> Any:
    """A slice is read from its parent's buffer as if it were packed."""
    return _read_as_packed(op)


@mutant("the input's elements", "view", after(Slice), source=IREE + "issues/19749")
def gather_of_slice_uses_own_strides(op: Gather) -> Any:
    """Rows of a slice are taken to be adjacent."""
    return _read_as_packed(op)


@mutant("the input's elements", "view", after((Slice, Transpose, Reverse)))
def elementwise_reads_view_as_packed(op: Unary | Binary) -> Any:
    """The strides of a view are ignored."""
    return _read_as_packed(op)


@mutant("the input's elements", "view", after((Slice, Transpose, Reverse)))
def reduction_reads_view_as_packed(op: Reduction | ArgMax) -> Any:
    """The strides of a view are ignored."""
    return _read_as_packed(op)


@mutant("the input's elements", "view", after((Slice, Transpose, Reverse)))
def window_reads_view_as_packed(op: Convolution | AvgPool2d | MaxPool2d) -> Any:
    """The strides of a view are ignored."""
    return _read_as_packed(op)


@mutant("the input's elements", "view", after((Slice, Transpose, Reverse)), each=True)
def ignores_memory_layout(op: Reshape | Tile | Pad) -> Any:
    """The buffer of a view is used in the order in which it is stored."""
    return _read_as_packed(op)


@mutant("padding", "layout-rewrite", after((Conv2d, DepthwiseConv2d)), source=TIM_VX + "pull/370")
def pad_after_conv_in_nchw(op: Pad) -> Any:
    """The tensor is held as NCHW, and the amounts keep their order."""
    pairs = op.padding.data.reshape(4, 2)[[0, 2, 3, 1]]
    return poured(op, np.pad(op.input1.data, pairs, constant_values=op.pad_const.data[0]))


@mutant("axis", "layout-rewrite", after((Conv2d, DepthwiseConv2d)))
def concat_after_conv_in_nchw(op: Concat) -> Any:
    """The tensors are held as NCHW, and the axis is not renumbered."""
    axis = (0, 3, 1, 2)[op.axis]
    pieces = [each.data.swapaxes(0, axis).ravel() for each in op.input1]
    return np.concatenate(pieces).reshape(op.compute().swapaxes(0, axis).shape).swapaxes(0, axis)


@mutant(
    "tensor_offset_to_index",
    "layout-rewrite",
    after((Conv2d, DepthwiseConv2d, AvgPool2d, MaxPool2d)),
)
def reshape_after_conv_in_nchw(op: Reshape) -> Any:
    """The result of a window operator is flattened as NCHW."""
    return poured(op, op.input1.data.transpose(0, 3, 1, 2))


def _read_as_packed(op: Operator) -> Any:
    view = producer(op.inputs[0])
    stored = view.input1.data.ravel()
    if isinstance(view, Slice):
        stored = stored[np.ravel_multi_index(view.start.ints, view.input1.shape) :]
    return with_data(op, np.resize(stored, op.inputs[0].shape)).compute()
