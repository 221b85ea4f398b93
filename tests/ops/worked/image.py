"""RESIZE. Its operands after the image are scale [y_n, y_d, x_n, x_d], offset and border."""

from ops.worked import Worked, nhwc

BILINEAR, NEAREST = {"mode": "BILINEAR"}, {"mode": "NEAREST_NEIGHBOR"}
SQUARE, ROW = nhwc([[1, 2], [3, 5]]), nhwc([[1, 2, 3, 4, 5, 6]])

WORKED = [
    # Integer results are not divided by y_n * x_n, which is 6.
    Worked(
        "RESIZE",
        "i8 i32",
        [SQUARE, [2, 1, 3, 1], [0, 0], [0, 0]],
        BILINEAR,
        nhwc([[6, 8, 10, 12], [12, 15, 18, 21], [18, 22, 26, 30]]),
    ),
    # Samples at -1/4, 1/4, 3/4 and 5/4. Those outside take the edge's value.
    Worked(
        "RESIZE",
        "f32",
        [nhwc([[1, 9]]), [1, 1, 4, 2], [0, -1], [0, 1]],
        BILINEAR,
        nhwc([[1, 3, 7, 9]]),
    ),
    Worked(
        "RESIZE",
        "f32",
        [nhwc([[4], [8]]), [4, 2, 1, 1], [-1, 0], [1, 0]],
        BILINEAR,
        nhwc([[4], [5], [7], [8]]),
    ),
    # The middle row is a tie, which goes to the later pixel.
    Worked(
        "RESIZE",
        "i8 i8",
        [SQUARE, [2, 1, 3, 1], [0, 0], [0, 0]],
        NEAREST,
        nhwc([[1, 1, 2, 2], [3, 3, 5, 5], [3, 3, 5, 5]]),
    ),
    Worked("RESIZE", "f32", [ROW, [1, 1, 1, 2], [0, 1], [0, 0]], NEAREST, nhwc([[2, 4, 6]])),
    Worked("RESIZE", "f32", [ROW, [1, 1, 1, 2], [0, 0], [0, -1]], NEAREST, nhwc([[1, 3, 5]])),
]
