"""Reported mistakes in reading a tensor through a view, or a buffer that was used before."""

from typing import Any

import numpy as np

from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.binary import Add
from tosa_conformance.ops.convolution import Conv2d
from tosa_conformance.ops.data_layout import Concat, Reshape, Slice, Transpose
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.scatter_gather import Scatter
from tosa_conformance.verifier.mutants.helpers import (
    GITHUB,
    MLX,
    after,
    floats,
    given,
    memory,
    producer,
    redo,
    with_data,
)
from tosa_conformance.verifier.mutants.patterns import before, both_orders, origin, place, users
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "the elements of B", "idiom", floats, lambda op: op.B.shape[2] == 1, source=MLX + "issues/1163"
)
def sliced_column_read_without_stride(op: MatMul) -> Any:
    """A vector that is a column of a wider matrix is read as adjacent elements of that matrix."""
    cut = origin(op.B)
    if not isinstance(cut, Slice) or not cut.output.shape[-1] == 1 < cut.input1.shape[-1]:
        return None
    batch, depth, _ = op.B.shape
    places = np.arange(cut.input1.size).reshape(cut.input1.shape)
    firsts = with_data(cut, places).compute().reshape(op.B.shape)[:, :1]
    places = firsts + np.arange(depth).reshape(1, depth, 1)
    return redo(op, B=cut.input1.data.take(places, mode="clip").reshape(batch, depth, 1))


@mutant(
    "every element",
    "idiom",
    floats,
    after(Slice),
    source=GITHUB + "google-ai-edge/LiteRT/issues/4847",
)
def same_padding_below_zero_gives_zeros(op: Conv2d) -> Any:
    """A stride so large that SAME padding crops the image, and adds nothing, gives zeros."""
    cut = producer(op.input)
    whole = cut.input1.shape
    if any(cut.start.ints) or whole[::3] != op.input.shape[::3]:
        return None
    same = tuple(-(-size // step) for size, step in zip(whole[1:3], op.stride, strict=True))
    cropped = max(np.subtract(whole, op.input.shape))
    return np.zeros(op.output.shape) if same == op.output.shape[1:3] and cropped > 1 else None


@mutant(
    "the input is read before it is replaced", "idiom", source=GITHUB + "jax-ml/jax/issues/10129"
)
def rolled_row_is_updated_in_place(op: Scatter) -> Any:
    """A rotated piece of a tensor is written back into it while it is still being read."""
    if not isinstance(origin(op.input), Concat):
        return None
    base = op.values_in
    while isinstance(producer(base), Reshape):
        base = producer(base).input1
    sources = _places(op.input, base)
    if sources is None:
        return None
    buffer = op.values_in.data.flatten()
    everywhere = np.arange(buffer.size).reshape(op.values_in.shape)
    targets = everywhere[op.batches, op.indices.data % op.values_in.shape[1]]
    for target, source in zip(targets.flat, sources.flat, strict=True):
        buffer[target] = buffer[source]
    return buffer.reshape(op.values_in.shape)


@mutant("every element", "idiom", floats, source=GITHUB + "pytorch/pytorch/issues/81384")
def sum_reads_permuted_product_as_stored(op: Add) -> Any:
    """A matrix product that is transposed and then added to is read in its stored order."""
    for view, other in both_orders(op):
        if isinstance(producer(view), Transpose):
            stored = producer(view).inputs[0]
            if isinstance(producer(before(stored, Reshape)), MatMul):
                return stored.values.reshape(view.shape) + other.values
    return None


@mutant(
    "every element",
    "idiom",
    after(Reshape),
    source=GITHUB + "ROCm/AMDMIGraphX/issues/1496",
)
def transposed_splits_are_interleaved(op: Transpose) -> Any:
    """Equal slices that are each reshaped and transposed alike get each other's elements."""
    piece = producer(op.inputs[0]).inputs[0]
    cut = producer(piece)
    if not isinstance(cut, Slice):
        return None
    whole = cut.inputs[0]
    axes = [axis for axis in range(whole.rank) if whole.shape[axis] != piece.shape[axis]]
    if len(axes) != 1 or whole.shape[axes[0]] % piece.shape[axes[0]]:
        return None
    block, (axis,) = place(op)[1], axes
    node = block.producer(piece.name)
    if node is None or piece.block is not block:
        return None
    alike = [
        first
        for first in users(block, node.inputs[0], "SLICE")
        if any(
            block.tensors[second.outputs[0]].shape == op.inputs[0].shape
            and tuple(third.attributes["perms"]) == tuple(op.perms)
            for second in users(block, first.outputs[0], "RESHAPE")
            for third in users(block, second.outputs[0], "TRANSPOSE")
        )
    ]
    if len(alike) < 2:
        return None
    size = piece.shape[axis]
    picked = np.arange(size) * (whole.shape[axis] // size) + cut.start.ints[axis] // size
    return with_data(op, whole.data.take(picked, axis).reshape(op.inputs[0].shape)).compute()


@mutant("the second operand", "idiom", floats, source=GITHUB + "pytorch/pytorch/issues/85224")
def first_product_ignores_transpose(op: MatMul) -> Any:
    """The first time that it runs, a product reads a transposed operand in its stored order."""
    view = producer(op.B)
    if not isinstance(view, Transpose) or tuple(view.perms) != (0, 2, 1):
        return None
    key = ("transposed", id(place(op)[0]))
    if key in memory(op):
        return None
    memory(op)[key] = True
    return redo(op, B=view.inputs[0].data.reshape(op.B.shape))


@mutant(
    "every element",
    "idiom",
    floats,
    given(kernel=(1, 1), stride=(1, 1)),
    lambda op: op.input.shape[2] % 2 == 1 and not any(op.pad),
    source=GITHUB + "tensorflow/tfjs/issues/4844",
)
def odd_width_read_again_loses_pixels(op: Conv2d) -> Any:
    """A pointwise kernel misses the last pixels of an odd-width image that it has read before."""
    key = ("packed", op.input.shape, hash(op.input.data.tobytes()))
    if key not in memory(op):
        memory(op)[key] = True
        return None
    pixels = op.input.values.reshape(-1, op.input.shape[3]).copy()
    rows = op.input.shape[0] * op.input.shape[1]
    pixels[len(pixels) - (rows - 1) :] = 0
    return redo(op, input=pixels.reshape(op.input.shape))


@mutant("the sum starts at zero", "idiom", floats, source=GITHUB + "intel/BigDL/pull/450")
def product_adds_to_its_last_result(op: MatMul) -> Any:
    """A matrix product that runs again does not clear what it left in its output."""
    key = ("output", id(place(op)[0]), op.output.shape)
    memory(op)[key] = memory(op).get(key, 0) + op.compute()
    return memory(op)[key]


def _places(value: Value, base: Value) -> Any:
    """The flat index in `base` of each element, or None if the value is not a copy of it."""
    if value is base:
        return np.arange(base.size).reshape(base.shape)
    op = producer(value)
    if not isinstance(op, Slice | Reshape | Concat):
        return None
    parts = [_places(each, base) for each in (op.inputs if op.name == "CONCAT" else op.inputs[:1])]
    return None if any(part is None for part in parts) else with_data(op, *parts).compute()
