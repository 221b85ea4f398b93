"""Mistakes in sums of products: their arithmetic, MATMUL and the Fourier transforms."""

from functools import partial, reduce
from typing import Any

import numpy as np

from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.convolution import Conv2d, Conv3d, DepthwiseConv2d, TransposeConv2d
from tosa_conformance.ops.fft import Fft2d, Rfft2d, Transform
from tosa_conformance.ops.matmul import MatMul
from tosa_conformance.oracle.partial_sums import accumulator, summed
from tosa_conformance.verifier.mutants.helpers import (
    coarse,
    floats,
    given,
    integers,
    memory,
    poured,
    reads,
    redo,
    rounded,
    single,
    toward_zero,
    with_data,
    wrap,
    writes,
)
from tosa_conformance.verifier.mutants.variation import mutant


@mutant("the accumulator has 48 bits", "accumulator", writes("i48"), each=True)
def int48_sum_in_32_bits(op: Conv2d | Conv3d | DepthwiseConv2d | TransposeConv2d | MatMul) -> Any:
    """The sum wraps at 32 bits."""
    return wrap(op.compute() - op.addend(), 32) + op.addend()


@mutant(
    "zero points are subtracted in the accumulator's type", "zero-point", reads("i8"), each=True
)
def centres_in_8_bits(op: Conv2d | DepthwiseConv2d | MatMul) -> Any:
    """The input less its zero point wraps."""
    values, weights = op.factors()
    return redo(op, factors=lambda: (wrap(values, 8).astype(values.dtype), weights))


@mutant("integer results are exact", "accumulator", reads("i8"), each=True)
def integer_sum_in_fp32(op: Conv2d | MatMul) -> Any:
    """An fp32 kernel is reused, which keeps 24 bits."""
    return single(op.compute() - op.addend()).astype(np.int64) + op.addend()


@mutant("apply_mul_s in the accumulator's type", "overflow", reads("i8"))
def product_in_16_bits(op: DotProduct) -> Any:
    """A product of two centred values can pass int16, and saturates."""
    values, weights = (each.astype(np.float64) for each in op.factors())
    limit = 32767 // max(abs(weights).max(), 1)
    return redo(op, factors=lambda: (np.clip(values, -limit, limit), weights))


@mutant("the dot-product bound", "dot-product", reads("f32"), each=True)
def uses_tf32(op: Conv2d | MatMul) -> Any:
    """Inputs keep eleven bits, as on a tensor core."""
    return with_data(op, coarse(op.inputs[0].values, 11), coarse(op.inputs[1].values, 11)).compute()


@mutant("the limit on the sum of errors", "dot-product", reads("f16 f32"))
def dot_product_sums_truncate(op: Conv2d | MatMul) -> Any:
    """Every partial sum is rounded toward zero, which biases the result."""
    dtype = accumulator(op)
    return (
        summed(
            op, dtype, partial(reduce, lambda a, b: toward_zero(dtype, a.astype(np.float64) + b))
        )
        if op.kernel_size > 1
        else None
    )


@mutant("fp8 supports subnormal values", "special-values", reads("f8e4m3 f8e5m2"))
def dot_product_flushes_fp8(op: DotProduct) -> Any:
    """Subnormal inputs become zero."""
    return with_data(op, *(each.dtype.flush(each.values) for each in op.inputs[:2])).compute()


@mutant("NaN and infinity times zero are NaN", "special-values", floats)
def dot_product_skips_zero_weights(op: DotProduct) -> Any:
    """A sparse kernel never multiplies by a zero weight."""
    values, weights = op.factors()
    lost = ~np.isfinite(values)
    unmet = op.dot(lost.astype(np.float64), (weights != 0).astype(np.float64)) == 0
    return np.where(unmet, with_data(op, np.where(lost, 0, values)).compute(), op.compute())


@mutant("A_zp and B_zp", "zero-point")
def matmul_zero_points_swapped(op: MatMul) -> Any:
    """Each input gets the other's zero point."""
    return redo(op, A_zp=op.B_zp.data, B_zp=op.A_zp.data)


@mutant("A_zp and B_zp", "zero-point", integers)
def matmul_lacks_zero_point_product(op: MatMul) -> Any:
    """The expanded sum leaves out C * A_zp * B_zp."""
    return op.compute() - op.kernel_size * op.A_zp.scalar * op.B_zp.scalar


@mutant("B is [N,C,W]")
def matmul_second_read_transposed(op: MatMul) -> Any:
    """B is read as fully connected weights."""
    n, c, w = op.B.shape
    return redo(op, B=op.B.data.reshape(n, w, c).swapaxes(1, 2))


@mutant("each batch has its own B")
def matmul_shares_first_batch(op: MatMul) -> Any:
    """B is packed once."""
    return redo(op, B=op.B.data[:1])


@mutant("the accumulator is out_t", "accumulator", reads("f16 bf16"), writes("f32"))
def matmul_fp16_accumulator(op: MatMul) -> Any:
    """The result passes through the input's type."""
    return rounded(op.A.dtype, op.compute())


@mutant("every term is added", "long-axis")
def matmul_drops_tail(op: MatMul) -> Any:
    """Terms after the last whole block of 32 are left out."""
    end = op.kernel_size // 32 * 32
    return redo(op, A=op.A.data[:, :, :end], B=op.B.data[:, :end]) if end else None


@mutant("the accumulator starts at 0", "repeated-run")
def matmul_output_not_cleared(op: MatMul) -> Any:
    """A second run adds to the first one's result."""
    key = id(op.attribute_values)
    memory(op)[key] = memory(op).get(key, 0) + op.compute()
    return memory(op)[key]


@mutant("inverse")
def fft_ignores_inverse(op: Fft2d) -> Any:
    """The transform is always forward."""
    return redo(op, inverse=False)


@mutant("the inverse is not scaled", "", given(inverse=True))
def fft_inverse_normalised(op: Fft2d) -> Any:
    """The library divides by H * W."""
    return tuple(part / op.input_real.data[0].size for part in op.compute())


@mutant("the sum is over both axes")
def fft_rows_only(op: Fft2d) -> Any:
    """The pass along the columns is missing."""
    rows = [each.values.reshape(-1, 1, each.shape[2]) for each in op.inputs]
    return (
        tuple(poured(op, part) for part in with_data(op, *rows).compute())
        if all(np.isfinite(each).all() for each in rows)
        else None
    )


@mutant("the input is [N,H,W]")
def fft_sizes_swapped(op: Fft2d) -> Any:
    """The library is given the width first."""
    n, h, w = op.input_real.shape
    signal = (op.input_real.values + 1j * op.input_imag.values).reshape(n, w, h)
    spectrum = np.fft.ifft2(signal, norm="forward") if op.inverse else np.fft.fft2(signal)
    return (poured(op, spectrum.real), poured(op, spectrum.imag)) if h != w else None


@mutant("the dot-product bound", "dot-product")
def fft_at_half_precision(op: Transform) -> Any:
    """The butterflies keep eleven bits."""
    return tuple(coarse(part, 11) for part in op.compute())


@mutant("the sign of the imaginary part")
def rfft_conjugated(op: Rfft2d) -> Any:
    """The exponent has the other sign."""
    real, imag = op.compute()
    return real, -imag


@mutant("the output has W / 2 + 1 columns", always_wrong="The last column is hardly ever zero.")
def rfft_omits_nyquist(op: Rfft2d) -> Any:
    """The last column is never written."""
    return tuple(
        np.where(np.arange(part.shape[2]) < max(part.shape[2] - 1, 1), part, 0)
        for part in op.compute()
    )
