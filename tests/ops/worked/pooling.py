"""Pooling operators."""

from dataclasses import replace

import numpy as np
from ops.worked import GRID, IGNORE, INF, NAN, PROPAGATE, Worked, nhwc

from tosa_conformance import DType

INTEGER_SUM, FLOAT_SUM = {"acc_type": DType.I32}, {"acc_type": DType.F32}
ROW_NUMBERS = np.indices((1, 600, 1000, 1))[1]  # more than is gathered at a time


def window(kernel, stride=(1, 1), pad=(0, 0, 0, 0)):
    return {"kernel": kernel, "stride": stride, "pad": pad}


def adaptive(row):
    """The draft's ADAPTIVE operators differ only in taking the window as operands."""
    attributes = dict(row.attributes)
    geometry = [attributes.pop(name) for name in ("kernel", "stride", "pad")]
    operands = row.operands + geometry
    return replace(row, op=f"{row.op}_ADAPTIVE", operands=operands, attributes=attributes)


FIXED_WINDOWS = [
    # Padding is not zero, which would be the largest value here.
    Worked(
        "MAX_POOL2D",
        "i8",
        [nhwc([[-6, -2, -4], [-1, -5, -3]])],
        window((2, 2), pad=(1, 0, 0, 1)) | PROPAGATE,
        nhwc([[-2, -2, -4], [-1, -2, -3]]),
    ),
    Worked(
        "MAX_POOL2D",
        "i8",
        [[[[[1, 9], [7, 7], [3, -4]], [[2, 8], [7, 7], [-5, 6]]]]],
        window((2, 1), stride=(1, 2)) | IGNORE,
        [[[[2, 9], [3, 6]]]],
    ),
    Worked(
        "MAX_POOL2D",
        "f32",
        [nhwc([[NAN, -2, -INF]])],
        window((1, 2), pad=(0, 0, 1, 1)) | IGNORE,
        nhwc([[NAN, -2, -2, -INF]]),
    ),
    Worked(
        "MAX_POOL2D",
        "f32",
        [nhwc([[NAN, -2, -INF]])],
        window((1, 2), pad=(0, 0, 1, 1)) | PROPAGATE,
        nhwc([[NAN, NAN, -2, -INF]]),
    ),
    Worked("MAX_POOL2D", "i16", [ROW_NUMBERS], window((2, 1)) | IGNORE, ROW_NUMBERS[:, 1:]),
    # Padding does not count toward the divisor.
    Worked(
        "AVG_POOL2D",
        "f32",
        [nhwc(GRID), [0], [0]],
        window((2, 2), pad=(1, 0, 0, 1)) | FLOAT_SUM,
        nhwc([[1.5, 2.5, 3], [3, 4, 4.5]]),
    ),
    # The multiplier for 1/2 is 2^30 + 1, a little too large, so halves round away from zero.
    Worked(
        "AVG_POOL2D",
        "i8",
        [nhwc([[2, 3, -2, -3]]), [0], [0]],
        window((1, 2), stride=(1, 2)) | INTEGER_SUM,
        nhwc([[3, -3]]),
    ),
    Worked(
        "AVG_POOL2D",
        "i16",
        [nhwc([[1, 1, -1], [1, 2, -1], [2, 2, -2]]), [0], [0]],
        window((3, 1)) | INTEGER_SUM,
        nhwc([[1, 2, -1]]),
    ),
    # Each mean rises by 5 + 3, and padding has no zero point taken from it.
    Worked(
        "AVG_POOL2D",
        "i8",
        [nhwc([[10, 20, 126]]), [-5], [3]],
        window((1, 2), pad=(0, 0, 1, 1)) | INTEGER_SUM,
        nhwc([[18, 23, 81, 127]]),
    ),
]

WORKED = FIXED_WINDOWS + [adaptive(row) for row in FIXED_WINDOWS]
