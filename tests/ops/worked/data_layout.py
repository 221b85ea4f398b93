"""Data layout operators."""

from ops.worked import GRID, NAN, Worked

WORKED = [
    Worked("TRANSPOSE", "i8", [[GRID]], {"perms": (2, 0, 1)}, [[[1, 4]], [[2, 5]], [[3, 6]]]),
    # Equal sizes, so that the inverse permutation would give the same shape.
    Worked(
        "TRANSPOSE",
        "i8",
        [[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]],
        {"perms": (1, 2, 0)},
        [[[1, 5], [2, 6]], [[3, 7], [4, 8]]],
    ),
    Worked("TILE", "i8", [[[1, 2]], [2, 2]], {}, [[1, 2, 1, 2], [1, 2, 1, 2]]),
    Worked("TILE", "i8", [[[1], [2]], [2, 3]], {}, [[1, 1, 1], [2, 2, 2], [1, 1, 1], [2, 2, 2]]),
    Worked("REVERSE", "i8", [GRID], {"axis": 1}, [[3, 2, 1], [6, 5, 4]]),
    Worked("REVERSE", "i8", [GRID], {"axis": 0}, [[4, 5, 6], [1, 2, 3]]),
    Worked("SLICE", "i8", [GRID, [1, 1], [1, 2]], {}, [[5, 6]]),
    Worked("SLICE", "i8", [GRID, [0, 1], [2, 1]], {}, [[2], [5]]),
    Worked("PAD", "i8", [[[1]], [0, 1, 2, 0], [9]], {}, [[9, 9, 1], [9, 9, 9]]),
    Worked("PAD", "f32", [[NAN, 2], [1, 2], [-0.5]], {}, [-0.5, NAN, 2, -0.5, -0.5]),
    Worked("CONCAT", "i8", [[[1], [2]], GRID], {"axis": 1}, [[1, 1, 2, 3], [2, 4, 5, 6]]),
    Worked("CONCAT", "i8", [[[1, 2]], [[3, 4]], [[5, 6]]], {"axis": 0}, [[1, 2], [3, 4], [5, 6]]),
    Worked("RESHAPE", "i8", [GRID, [3, 2]], {}, [[1, 2], [3, 4], [5, 6]]),
    Worked("RESHAPE", "i8", [[[7]], []], {}, 7),
]
