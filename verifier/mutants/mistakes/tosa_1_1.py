"""Mistakes in the operators, rows and attributes of the 1.1 draft."""

from typing import Any

import numpy as np

from tosa_conformance.ops.binary import Add, IntDiv, LogicalLeftShift, Mul
from tosa_conformance.ops.comparison import Greater
from tosa_conformance.ops.image import Resize
from tosa_conformance.ops.matmul import MatMulTransposed
from tosa_conformance.ops.pooling import AvgPool2dAdaptive, MaxPool2dAdaptive
from tosa_conformance.ops.scatter_gather import RowGather
from tosa_conformance.ops.shape import (
    AddShape,
    AssertEqualShape,
    ConcatShape,
    DivCeilShape,
    DivFloorShape,
    Exp2Shape,
    Log2CeilShape,
    Log2FloorShape,
    MaxShape,
    MinShape,
    ModShape,
    MulShape,
    ShapeResult,
    SliceShape,
    SubShape,
)
from tosa_conformance.ops.type_conversion import Cast
from tosa_conformance.ops.unary import Clz
from tosa_conformance.verifier.mutants.helpers import coarse, draft, given, reads
from tosa_conformance.verifier.mutants.variation import mutant


@mutant(
    "the operator is evaluated", "shape-chain", each=True, always_wrong="Few results are all 1."
)
def never_evaluated(op: ShapeResult) -> Any:
    """Shapes are taken from the declared types alone, and the operator's result is left at 1."""
    return np.ones(op.output.shape, np.int64)


@mutant("tensor_size_t", each=True)
def in_16_bits(op: AddShape | SubShape | MulShape | MaxShape | ModShape | Exp2Shape) -> Any:
    """The result is kept in 16 bits."""
    return op.compute().astype(np.int16)


@mutant("apply_sub_s")
def sub_shape_stops_at_zero(op: SubShape) -> Any:
    """Sizes are taken never to be negative."""
    return np.maximum(op.compute(), 0)


@mutant("apply_min_s")
def min_shape_unsigned(op: MinShape) -> Any:
    """Sizes are compared as unsigned."""
    return np.where(op.a.view(np.uint64) < op.b.view(np.uint64), op.a, op.b)


@mutant("the quotient is rounded up")
def div_ceil_shape_always_adds_one(op: DivCeilShape) -> Any:
    """An exact quotient is rounded up too."""
    return op.a // op.b + 1


@mutant("the quotient is rounded up")
def div_ceil_shape_overflows(op: DivCeilShape) -> Any:
    """(a + b - 1) / b is worked out in 32 bits."""
    return (op.a + op.b - 1).astype(np.int32) // op.b


@mutant("the quotient is rounded down")
def div_floor_shape_in_fp32(op: DivFloorShape) -> Any:
    """It divides in floating point."""
    return np.floor(op.a.astype(np.float32) / op.b.astype(np.float32))


@mutant("a power of two is not rounded up")
def log2_ceil_shape_is_bit_length(op: Log2CeilShape) -> Any:
    """It counts the bits of the value."""
    return op.powers_of_two("right")


@mutant("the logarithm is rounded down")
def log2_floor_shape_in_fp32(op: Log2FloorShape) -> Any:
    """A value just below a power of two is rounded to it first."""
    return np.frexp(op.input.data.astype(np.float32))[1] - 1


@mutant("start")
def slice_shape_ignores_start(op: SliceShape) -> Any:
    """The window always starts at the first element."""
    return op.input.data[: op.size.scalar]


@mutant("the order of the inputs")
def concat_shape_innermost_first(op: ConcatShape) -> Any:
    """The parts are joined in the reverse order."""
    return np.concatenate([value.data for value in reversed(op.input)])


@mutant("allow_broadcast", rule="not_equal")
def assert_equal_shape_always_broadcasts(op: AssertEqualShape) -> Any:
    """A size of 1 matches any other, whatever the attribute says."""
    pairs = zip(op.a, op.b, strict=False)
    return not op.allow_broadcast and any(a != b and 1 not in (a, b) for a, b in pairs)


@mutant("the index counts rows")
def row_gather_index_counts_runs(op: RowGather) -> Any:
    """An index is multiplied by the row count."""
    runs = op.indices.data[:, :, None] * op.row_count.scalar + np.arange(op.row_count.scalar)
    return op.values.data[op.batches, runs.reshape(len(runs), -1) % op.values.shape[1]]


@mutant("the rows of a run are adjacent")
def row_gather_interleaves(op: RowGather) -> Any:
    """The first rows of all runs come first."""
    runs = op.indices.data[:, None, :] + np.arange(op.row_count.scalar)[:, None]
    return op.values.data[op.batches, runs.reshape(len(runs), -1)]


@mutant("B is [D, W, C]", "", reads("i8"))
def matmul_t_does_not_transpose(op: MatMulTransposed) -> Any:
    """B's bytes are read as MATMUL's."""
    values, weights = op.factors()
    return values @ weights.reshape(len(weights), op.kernel_size, -1)


@mutant("d is 0 only if D is 1", "", reads("i8"))
def matmul_t_always_shares_b(op: MatMulTransposed) -> Any:
    """Every batch uses the first matrix of B."""
    values, weights = op.factors()
    return op.dot(values, weights[:1])


@mutant("pad is top, bottom, left, right", "padding", each=True)
def pad_operand_has_starts_first(op: MaxPool2dAdaptive | AvgPool2dAdaptive) -> Any:
    """The operand is read as top, left, bottom, right."""
    misread = op.with_inputs(op.inputs)
    misread.pad = (op.pad[0], op.pad[2], op.pad[1], op.pad[3])
    return misread.compute() if op.pad[1] < op.kernel[1] else None


@mutant("input_unsigned", "unsigned")
def cast_ignores_input_unsigned(op: Cast) -> Any:
    """The new attribute is not read."""
    return op.x if op.input_unsigned and op.output.dtype.bits > 1 else None


@mutant("i64_t", "", reads("i64"), each=True)
def int64_in_32_bits(op: Add | Mul | IntDiv | LogicalLeftShift) -> Any:
    """The result is narrowed to the target's own width."""
    return np.asarray(op.compute()).astype(np.int32)


@mutant("i64_t", "", reads("i64"))
def greater_compares_int64_as_fp64(op: Greater) -> Any:
    """Neighbours above 2^53 become equal."""
    return op.a.astype(np.float64) > op.b.astype(np.float64)


@mutant("count_leading_zeros", "", reads("i64"))
def clz_of_int64_counts_from_32(op: Clz) -> Any:
    """Only the low word is looked at."""
    return np.maximum(op.compute(), 32) - 32


@mutant("NEAREST_NEIGHBOR is exact", "", draft, reads("f32"), given(mode="NEAREST_NEIGHBOR"))
def resize_nearest_loses_bits(op: Resize) -> Any:
    """Pixels pass through a sampler with 11 significant bits, which version 1.0 allows."""
    return coarse(op.compute().astype(np.float64), 11)


@mutant("1 ulp for bf16", "rounding-tie", draft, reads("bf16"))
def draft_bf16_sum_truncates_operands(op: Add) -> Any:
    """Each operand is cut to the sum's precision before they are added."""
    step = op.dtype.spacing(op.compute())
    return (np.trunc(op.a / step) + np.trunc(op.b / step)) * step
