"""The vectorised operators against element-by-element loops, on seeded random geometry."""

import math
from itertools import product

import numpy as np
import pytest
from support import case_of, result_of

from tosa_conformance import DType

SEEDS = range(25)


def draw(rng, low, high, count):
    return tuple(int(n) for n in rng.integers(low, high + 1, count))


def geometry(rng, kernel, dilation, pad, stride):
    """Output sizes, and the input sizes that give them."""
    outputs = draw(rng, 3, 5, len(kernel))
    inputs = [
        (outputs[a] - 1) * stride[a]
        + (kernel[a] - 1) * dilation[a]
        + 1
        - sum(pad[2 * a : 2 * a + 2])
        for a in range(len(kernel))
    ]
    return outputs, inputs


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("op", ["CONV2D", "CONV3D", "DEPTHWISE_CONV2D"])
@pytest.mark.parametrize("floats", [False, True])
def test_convolution(op, floats, seed):
    rng, axes = np.random.default_rng(seed), 3 if op == "CONV3D" else 2
    kernel, dilation, stride = (draw(rng, 1, 3, axes) for _ in range(3))
    pad = draw(rng, 0, 1, 2 * axes)
    outputs, sizes = geometry(rng, kernel, dilation, pad, stride)
    depthwise = op.startswith("DEPTH")
    x = rng.integers(-128, 128, (2, *sizes, 3)).astype(float)
    w = rng.integers(-128, 128, (*kernel, 3, 2) if depthwise else (2, *kernel, 3)).astype(float)
    if floats and seed % 2:
        w.flat[0] = math.inf  # which the padding must not turn into NaN
    zx, zw = (0, 0) if floats else draw(rng, -128, 127, 2)
    bias = rng.integers(-99, 99, 6 if depthwise else 2)
    expected = np.zeros((2, *outputs, len(bias))) + bias
    with np.errstate(invalid="ignore"):
        for out, tap in product(np.ndindex(*outputs), np.ndindex(*kernel)):
            at = [out[a] * stride[a] + tap[a] * dilation[a] - pad[2 * a] for a in range(axes)]
            if all(0 <= index < size for index, size in zip(at, sizes, strict=True)):
                pixel = x[:, *at] - zx
                if depthwise:
                    expected[:, *out] += (pixel[:, :, None] * (w[tap] - zw)).reshape(2, -1)
                else:
                    expected[:, *out] += (pixel[:, None, :] * (w[:, *tap] - zw)).sum(-1)
    window = {"pad": pad, "stride": stride, "dilation": dilation, "local_bound": False}
    types, acc = ("f32", DType.F32) if floats else ("i8", DType.I32)
    found = result_of(op, types, x, w, bias, [zx], [zw], **window, acc_type=acc)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_transposed_convolution(seed):
    rng = np.random.default_rng(seed)
    sizes, kernel, stride = draw(rng, 3, 4, 2), draw(rng, 2, 6, 2), draw(rng, 1, 3, 2)
    pad = draw(rng, -1, 2, 4)
    x, w = rng.integers(-128, 128, (2, *sizes, 3)), rng.integers(-128, 128, (2, *kernel, 3))
    shape = [(sizes[a] - 1) * stride[a] + sum(pad[2 * a : 2 * a + 2]) + kernel[a] for a in (0, 1)]
    expected = np.full((2, *shape, 2), 7)
    for out, tap in product(np.ndindex(*shape), np.ndindex(*kernel)):
        at = [divmod(out[a] - pad[2 * a] - tap[a], stride[a]) for a in (0, 1)]
        if all(
            0 <= index < size and not rest for (index, rest), size in zip(at, sizes, strict=True)
        ):
            expected[:, *out] += (x[:, at[0][0], at[1][0]] + 5) @ (w[:, *tap] - 9).T
    window = {"out_pad": pad, "stride": stride, "local_bound": False, "acc_type": DType.I32}
    found = result_of("TRANSPOSE_CONV2D", "i8", x, w, [7], [-5], [9], **window)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_pooling(seed):
    rng = np.random.default_rng(seed)
    kernel, stride, pad = draw(rng, 2, 4, 2), draw(rng, 1, 3, 2), draw(rng, 0, 1, 4)
    outputs, sizes = geometry(rng, kernel, (1, 1), pad, stride)
    x = rng.integers(-128, 128, (1, *sizes, 1))
    largest, mean = np.zeros((2, 1, *outputs, 1), int)
    for oy, ox in np.ndindex(*outputs):
        y, left = oy * stride[0] - pad[0], ox * stride[1] - pad[2]
        window = x[0, max(y, 0) : y + kernel[0], max(left, 0) : left + kernel[1]]
        k = (window.size - 1).bit_length()
        multiplier, shift = (((1 << 30) + 1) << k) // window.size, 30 + k
        scaled = (int((window - 20).sum()) * multiplier + (1 << (shift - 1))) >> shift
        largest[0, oy, ox], mean[0, oy, ox] = window.max(), min(max(scaled - 3, -128), 127)
    window = {"kernel": kernel, "stride": stride, "pad": pad}
    np.testing.assert_array_equal(
        result_of("MAX_POOL2D", "i8", x, **window, nan_mode="IGNORE"), largest
    )
    np.testing.assert_array_equal(
        result_of("AVG_POOL2D", "i8", x, [20], [-3], **window, acc_type=DType.I32), mean
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_resize(seed):
    rng = np.random.default_rng(seed)
    ny, dy, nx, dx = scale = draw(rng, 1, 7, 4)
    offset = draw(rng, -ny, ny, 1) + draw(rng, -nx, nx, 1)
    border = [-((4 * ny - offset[0]) % dy), -((4 * nx - offset[1]) % dx)]
    x = rng.integers(-128, 128, (1, 5, 5, 1))
    bilinear = result_of("RESIZE", "i8 i32", x, scale, offset, border, mode="BILINEAR")
    nearest = result_of("RESIZE", "i8 i8", x, scale, offset, border, mode="NEAREST_NEIGHBOR")
    for oy, ox in np.ndindex(*bilinear.shape[1:3]):
        (iy, ry), (ix, rx) = divmod(oy * dy + offset[0], ny), divmod(ox * dx + offset[1], nx)
        ys, xs = (max(iy, 0), min(iy + 1, 4)), (max(ix, 0), min(ix + 1, 4))
        corners = x[0, :, :, 0][np.ix_(ys, xs)]
        assert bilinear[0, oy, ox, 0] == np.array([ny - ry, ry]) @ corners @ [nx - rx, rx]
        assert nearest[0, oy, ox, 0] == corners[int(2 * ry >= ny), int(2 * rx >= nx)]


@pytest.mark.parametrize(("height", "width"), [(1, 1), (1, 2), (2, 4), (8, 4), (4, 32)])
@pytest.mark.parametrize("inverse", [False, True])
def test_fft_and_its_bound(height, width, inverse):
    real, imag = np.random.default_rng(height).normal(size=(2, 2, height, width)).astype("f4")
    case = case_of("FFT2D", "f32", real, imag, inverse=inverse, local_bound=True)
    y, x = np.indices((height, width))
    angle = 2 * np.pi * (np.multiply.outer(y, y) / height + np.multiply.outer(x, x) / width)
    cos, sin = np.cos(angle), np.sin(-angle if inverse else angle)
    for expected, (a, b) in zip(
        case.invocations[0].expected, [(cos, sin), (-sin, cos)], strict=True
    ):
        band = expected.bands[0]
        np.testing.assert_allclose(
            band.reference, np.tensordot(real, a) + np.tensordot(imag, b), atol=1e-9
        )
        bound = np.tensordot(abs(real), abs(a)) + np.tensordot(abs(imag), abs(b))
        np.testing.assert_allclose(
            band.tolerance.above, bound * 2.0**-24 * 4 * height * width, rtol=1e-9
        )
