"""Mistakes that model no report."""

import numpy as np

from mutants.table import mutant
from tosa_conformance.ops.binary import IntDiv, Maximum
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.ops.reduction import ReduceMax
from tosa_conformance.ops.unary import Abs
from tosa_conformance.verifier.mutants.helpers import saturated, single, writes


@mutant("integer results are exact", "", writes("i32"))
def int32_goes_through_fp32(op: IntDiv | Maximum | ReduceMax | MatMul):
    """The kernel has only fp32, which loses the low bits of a large value."""
    return saturated(op.outputs[0].dtype, single(op.compute()).astype(np.int64))


@mutant("every element is computed")
def abs_skips_all_past_256(op: Abs):
    """An index of 8 bits ends each row early."""
    if op.input1.rank:
        return np.where(np.arange(op.input1.shape[-1]) < 256, op.compute(), 0)
    return None
