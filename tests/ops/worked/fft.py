"""Fourier transforms. With sizes up to 4, every coefficient is 1, -1, i or -i."""

from ops.worked import INF, NAN, Worked

FORWARD = {"inverse": False, "local_bound": False}
INVERSE = {"inverse": True, "local_bound": True}
REAL = {"local_bound": False}

# (1, 2, 3, 4) transforms to (10, -2 + 2i, -2, -2 - 2i), and (0, i, 0, 0) to (i, 1, -i, -1).
RAMP, IMPULSE = [[1, 2, 3, 4]], [[0, 1, 0, 0]]
FORWARD_REAL, FORWARD_IMAG = [[10, -1, -2, -3]], [[1, 2, -1, -2]]
# The inverse is not scaled, so it is the same with the outputs after the first reversed.
INVERSE_REAL, INVERSE_IMAG = [[10, -3, -2, -1]], [[1, -2, -1, 2]]
NANS, ZEROS = [[NAN] * 4], [[0] * 4]


def transform(op, operands, attributes, real, imag):
    return Worked(op, "f32", operands, attributes, (real, imag), absolute_error=1e-14)


WORKED = [
    transform("FFT2D", [[RAMP], [IMPULSE]], FORWARD, [FORWARD_REAL], [FORWARD_IMAG]),
    transform("FFT2D", [[RAMP], [IMPULSE]], INVERSE, [INVERSE_REAL], [INVERSE_IMAG]),
    # An impulse at (1, 1) gives (-1)^y * (-i)^x.
    transform(
        "FFT2D",
        [[ZEROS + IMPULSE], [ZEROS + ZEROS]],
        FORWARD,
        [[[1, 0, -1, 0], [-1, 0, 1, 0]]],
        [[[0, -1, 0, 1], [0, 1, 0, -1]]],
    ),
    # A NaN in one batch makes the oracle sum term by term in the other too.
    transform(
        "FFT2D",
        [[NANS, RAMP], [ZEROS, IMPULSE]],
        FORWARD,
        [NANS, FORWARD_REAL],
        [NANS, FORWARD_IMAG],
    ),
    transform(
        "FFT2D",
        [[NANS, RAMP], [ZEROS, IMPULSE]],
        INVERSE,
        [NANS, INVERSE_REAL],
        [NANS, INVERSE_IMAG],
    ),
    # INF * sin(0) is NaN. RFFT2D skips the terms whose sine is zero.
    transform("FFT2D", [[[[INF, 1]]], [[[0, 0]]]], FORWARD, [[[INF, INF]]], [[[NAN, NAN]]]),
    transform("RFFT2D", [[[[INF, 2, 3, 4]]]], REAL, [[[INF, INF, INF]]], [[[0, 2, 0]]]),
    transform(
        "RFFT2D",
        [[[[INF], [2], [3], [4]]]],
        REAL,
        [[[INF], [INF], [INF], [INF]]],
        [[[0], [2], [0], [-2]]],
    ),
    # The transforms of the rows' sum, (1, 3, 3, 4), and of their difference, (1, 1, 3, 4).
    transform(
        "RFFT2D", [[RAMP + IMPULSE]], REAL, [[[11, -2, -3], [9, -2, -1]]], [[[0, 1, 0], [0, 3, 0]]]
    ),
    transform(
        "RFFT2D",
        [[[[1], [2], [3], [4]]]],
        {"local_bound": True},
        [[[10], [-2], [-2], [-2]]],
        [[[0], [2], [0], [-2]]],
    ),
]
