"""Convolutions. Their operands are the input, weight, bias and the two zero points.

Most weights are powers of ten, so that the digits of a result spell out its window.
"""

import numpy as np
from ops.worked import GRID, INF, Worked, nhwc

from tosa_conformance import DType

NINE = nhwc([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
DIGITS = nhwc([[1000, 100], [10, 1]])
DEPTHWISE_DIGITS = np.reshape(DIGITS, (2, 2, 1, 1))
CUBE = np.arange(1, 9).reshape(1, 2, 2, 2, 1)
LARGE_IMAGE = np.arange(400 * 400).reshape(1, 400, 400, 1)  # more than is gathered at a time

# Less their zero points of 1 and -2, the pixels are (2, 4) and (-2, 1), and the filters (6, 3)
# and (2, -3). With padding on the left, the first output is the bias alone.
PIXELS, FILTERS = [[[[3, 5], [-1, 2]]]], [[[[4, 1]]], [[[0, -5]]]]
QUANTISED = [PIXELS, FILTERS, [100, 200], [1], [-2]]
QUANTISED_RESULT = [[[[100, 200], [124, 192], [91, 193]]]]


def floats(values, weights, bias=0):
    return [values, weights, [bias], [0], [0]]


def window(axes=2, **changes):
    geometry = {"pad": (0, 0) * axes, "stride": (1,) * axes, "dilation": (1,) * axes}
    return {**geometry, "local_bound": False, "acc_type": DType.F32, **changes}


def transposed(**changes):
    geometry = {"out_pad": (0, 0, 0, 0), "stride": (1, 1)}
    return {**geometry, "local_bound": False, "acc_type": DType.F32, **changes}


# With one channel, CONV2D and DEPTHWISE_CONV2D give the same results.
GEOMETRY = [
    (NINE, window(local_bound=True), [[1245, 2356], [4578, 5689]]),
    (nhwc(GRID), window(pad=(1, 0, 0, 1)), [[12, 23, 30], [1245, 2356, 3060]]),
    (NINE, window(pad=(0, 0, 1, 0), stride=(1, 2)), [[104, 2356], [407, 5689]]),
    (NINE, window(dilation=(2, 1)), [[1278, 2389]]),
]

WORKED = [
    Worked(op, "f32", floats(values, weights), attributes, nhwc(expected))
    for op, weights in (("CONV2D", DIGITS), ("DEPTHWISE_CONV2D", DEPTHWISE_DIGITS))
    for values, attributes, expected in GEOMETRY
]

WORKED += [
    Worked(
        "CONV2D", "i8", QUANTISED, window(pad=(0, 0, 1, 0), acc_type=DType.I32), QUANTISED_RESULT
    ),
    # Two batches, and one bias for both output channels.
    Worked(
        "CONV2D",
        "f32",
        floats([[[[1]]], [[[2]]]], [[[[10]]], [[[100]]]], bias=0.5),
        window(),
        [[[[10.5, 100.5]]], [[[20.5, 200.5]]]],
    ),
    # Padding is skipped, not multiplied: 0 * INF would be NaN.
    Worked(
        "CONV2D",
        "f32",
        floats(nhwc([[2]]), nhwc([[INF, 3]])),
        window(pad=(0, 0, 1, 1)),
        nhwc([[6, INF]]),
    ),
    # The stride steps over the only pixel.
    Worked(
        "CONV2D",
        "f32",
        floats(nhwc([[5]]), nhwc([[3]]), bias=7),
        window(pad=(1, 1, 0, 0), stride=(2, 1)),
        nhwc([[7], [7]]),
    ),
    # A sum that neither int32 nor fp32 holds.
    Worked(
        "CONV2D",
        "i16",
        [np.full((1, 1, 1, 601), 32767), np.full((1, 1, 1, 601), 127), [2], [0], [0]],
        window(acc_type=DType.I48),
        nhwc([[601 * 32767 * 127 + 2]]),
    ),
    Worked("CONV2D", "f32", floats(LARGE_IMAGE, nhwc([[2]])), window(), 2 * LARGE_IMAGE),
    # Less the zero points, (2, 4) times ((2, 3), (4, 5)). The output channel is c * M + m.
    Worked(
        "DEPTHWISE_CONV2D",
        "i8",
        [[[[[3, 5]]]], [[[[1, 2], [3, 4]]]], [100, 200, 300, 400], [1], [-1]],
        window(acc_type=DType.I32),
        [[[[104, 206, 316, 420]]]],
    ),
    Worked(
        "CONV3D",
        "f32",
        floats(CUBE, 10 ** (8 - CUBE)),
        window(3),
        [nhwc([[12345678]])],
    ),
    # Padding in front and at the bottom.
    Worked(
        "CONV3D",
        "f32",
        floats(CUBE, np.reshape([10, 1], (1, 2, 1, 1, 1)), bias=100),
        window(3, pad=(1, 0, 0, 1, 0, 0)),
        [nhwc([[101, 102], [103, 104], [100, 100]]) + nhwc([[115, 126], [137, 148], [100, 100]])],
    ),
    # The first plane, 1 to 9, is paired with the last, 19 to 27. The middle column is passed over.
    Worked(
        "CONV3D",
        "f32",
        floats(np.arange(1, 28).reshape(1, 3, 3, 3, 1), np.reshape([100, 1], (1, 2, 1, 1, 1))),
        window(3, dilation=(2, 1, 1), stride=(1, 1, 2)),
        [nhwc([[119, 321], [422, 624], [725, 927]])],
    ),
    Worked(
        "CONV3D",
        "i8",
        [[PIXELS], np.expand_dims(FILTERS, 1), [100, 200], [1], [-2]],
        window(3, pad=(0, 0, 0, 0, 1, 0), acc_type=DType.I32),
        [QUANTISED_RESULT],
    ),
    # Each pixel adds a copy of the kernel, times its value, at its position times the stride.
    Worked(
        "TRANSPOSE_CONV2D",
        "f32",
        floats(nhwc([[1, 2], [3, 4]]), nhwc([[1, 10]]), bias=100),
        transposed(stride=(2, 1)),
        nhwc([[101, 112, 120], [100, 100, 100], [103, 134, 140]]),
    ),
    Worked(
        "TRANSPOSE_CONV2D",
        "f32",
        floats(nhwc([[1, 2], [3, 4]]), nhwc([[1, 10]])),
        transposed(stride=(1, 2), out_pad=(1, 0, -1, 0)),
        nhwc([[0, 0, 0], [10, 2, 20], [30, 4, 40]]),
    ),
    # The oracle takes another path when the kernel is larger than the image.
    Worked(
        "TRANSPOSE_CONV2D",
        "f32",
        floats(nhwc([[1, 10]]), nhwc(GRID)),
        transposed(stride=(1, 2), out_pad=(-1, 0, 0, 1)),
        nhwc([[4, 5, 46, 50, 60, 0]]),
    ),
    Worked(
        "TRANSPOSE_CONV2D",
        "f32",
        floats(nhwc([[1], [10]]), nhwc(GRID)),
        transposed(stride=(2, 1)),
        nhwc([[1, 2, 3], [4, 5, 6], [10, 20, 30], [40, 50, 60]]),
    ),
    Worked(
        "TRANSPOSE_CONV2D",
        "i8",
        QUANTISED,
        transposed(out_pad=(0, 0, 1, 0), acc_type=DType.I32),
        QUANTISED_RESULT,
    ),
]
