"""Mistakes in GATHER, SCATTER, the data nodes and DIM."""

from typing import Any

import numpy as np

from tosa_conformance.ops.data_layout import Slice, Tile
from tosa_conformance.ops.data_nodes import Const, Identity
from tosa_conformance.ops.scatter_gather import Gather, Scatter
from tosa_conformance.ops.shape import Dim
from tosa_conformance.verifier.mutants.helpers import floats, reads, redo, spread, wrap, writes
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("values[n, k, c]")
def gather_first_batch_of_values(op: Gather) -> Any:
    """The batch offset is missing."""
    return op.values.data[0][op.indices.data]


@mutant("indices[n, w]")
def gather_first_batch_of_indices(op: Gather) -> Any:
    """Every batch uses the first one's indices."""
    return redo(op, indices=np.broadcast_to(op.indices.data[:1], op.indices.shape))


@mutant("values[n, k, c]")
def gather_batch_stride_is_w(op: Gather) -> Any:
    """The batch stride is computed with W, not K."""
    rows = op.batches * op.indices.shape[1] + op.indices.values
    return op.values.data.reshape(-1, op.values.shape[2]).take(rows, 0, mode="wrap")


@mutant("an index is below K")
def gather_clamps_to_w(op: Gather) -> Any:
    """Indices are clamped to the output's size."""
    return redo(op, indices=np.minimum(op.indices.values, op.indices.shape[1] - 1))


@mutant("index_t is int32", "long-axis", each=True)
def index_in_8_bits(op: Gather | Scatter) -> Any:
    """Indices are stored in a byte."""
    return redo(op, indices=op.indices.values % 256)


@mutant("other rows are not read", "special-values", floats)
def gather_by_one_hot_product(op: Gather) -> Any:
    """A product with a one-hot matrix spreads NaN and infinity."""
    bad = ~np.isfinite(op.values.values)
    return np.where(
        bad.sum(1, keepdims=True) > bad[op.batches, op.indices.data], np.nan, op.compute()
    )


@mutant("values_in is copied")
def scatter_drops_values_in(op: Scatter) -> Any:
    """Rows that are not written are zero."""
    return redo(op, values_in=np.zeros_like(op.values_in.data))


@mutant("a row is replaced", always_wrong="It is right only where the rows were zero.")
def scatter_adds(op: Scatter) -> Any:
    """The update is added to the row."""
    return redo(
        op,
        values_in=op.values_in.values,
        input=op.input.values + op.values_in.values[op.batches, op.indices.data],
    )


@mutant("indices[n, w]")
def scatter_sorts_indices(op: Scatter) -> Any:
    """The indices are sorted, and the updates are not."""
    return redo(op, indices=np.sort(op.indices.data))


@mutant("indices[n, w]")
def scatter_first_batch_of_indices(op: Scatter) -> Any:
    """Every batch uses the first one's indices."""
    return redo(op, indices=np.broadcast_to(op.indices.data[:1], op.indices.shape))


@mutant("indices[n, w]", "identity")
def scatter_full_update_is_copy(op: Scatter) -> Any:
    """With as many updates as rows, the updates are returned as they are."""
    return op.input.data if op.input.shape == op.values_in.shape else None


@mutant("elements are copied", "overflow", reads("i48"))
def identity_int48_in_32_bits(op: Identity) -> Any:
    """int48 is held as int32."""
    return wrap(op.input1.values, 32)


@mutant("int48 is signed", "constant", writes("i48"))
def const_int48_not_sign_extended(op: Const) -> Any:
    """The upper two of the six bytes are dropped."""
    return wrap(op.values, 32)


@mutant("int4 is signed", "constant", writes("i4"))
def const_int4_unsigned(op: Const) -> Any:
    """Nibbles are unpacked without their signs."""
    return op.values & 15


@mutant("values are exact", "constant", writes("f32"))
def const_printed_with_six_digits(op: Const) -> Any:
    """Constants pass through source text, written with %g."""
    return np.char.mod("%g", op.values).astype(np.float64) if op.values.size <= 4096 else None


@mutant("values are exact", "constant")
def const_splat_by_ends(op: Const) -> Any:
    """A constant whose first and last elements are equal is stored as a splat."""
    return spread(op, op.values.flat[0]) if op.values.flat[0] == op.values.flat[-1] else None


@mutant("the result is the axis's size")
def dim_never_evaluated(op: Dim | Slice | Tile) -> Any:
    """Sizes are taken from declared types, and DIM's result is left at zero."""
    if isinstance(op, Slice):
        return redo(op, size=op.output.shape)
    if isinstance(op, Tile):
        return redo(op, multiples=np.floor_divide(op.output.shape, op.input1.shape))
    return np.zeros(1, np.int64)


@mutant("axis")
def dim_axis_from_inside(op: Dim) -> Any:
    """Axes are counted from the innermost."""
    return redo(op, axis=op.input1.rank - 1 - op.axis)


@mutant("axis")
def dim_ignores_axis(op: Dim) -> Any:
    """The first size is returned."""
    return redo(op, axis=0)


@mutant("axis")
def dim_in_nchw(op: Dim) -> Any:
    """A rank-4 tensor reports the backend's own layout."""
    return redo(op, axis=(0, 3, 1, 2)[op.axis]) if op.input1.rank == 4 else None


@mutant("axis", "high-rank")
def dim_in_four_axes(op: Dim) -> Any:
    """Sizes past the fourth are 1."""
    return np.ones(1, np.int64) if op.axis > 3 else None


@mutant("the result is a shape_t", "long-axis")
def dim_in_8_bits(op: Dim) -> Any:
    """The size is stored in a byte."""
    return op.compute() % 256
