"""Matrix multiplication. The last two operands are the zero points."""

import numpy as np
from ops.worked import GRID, INF, NAN, Broken, Worked

WORKED = [
    Worked("MATMUL", "i8", [[[[1, 2]]], [[[3], [4]]], [-1], [1]], {}, [[[13]]]),
    Worked(
        "MATMUL",
        "f32",
        [[[[10, 1], [1, 100]]], [GRID], [0], [0]],
        {},
        [[[14, 25, 36], [401, 502, 603]]],
    ),
    Worked("MATMUL", "f32", [[[[1.5]], [[0]]], [[[3]], [[INF]]], [0], [0]], {}, [[[4.5]], [[NAN]]]),
    # A sum that neither int32 nor fp32 holds.
    Worked("MATMUL", "i16", [[[[32767] * 3]], [[[32767]] * 3], [0], [0]], {}, [[[3 * 32767**2]]]),
    Worked("MATMUL_T", "i8", [[[[1, 2]], [[0, 1]]], [[[3, 4]]], [0], [0]], {}, [[[11]], [[4]]]),
    # Less the zero points, (10, 1) times the rows (1, 2) and (3, 4).
    Worked("MATMUL_T", "i8", [[[[9, 0]]], [[[3, 4], [5, 6]]], [-1], [2]], {}, [[[12, 34]]]),
    Worked("MATMUL_T", "f32", [[[[2]], [[3]]], [[[5]], [[0.5]]], [0], [0]], {}, [[[10]], [[1.5]]]),
]

UNPREDICTABLE = [
    Broken(
        "MATMUL",
        "i8",
        [np.full((1, 1, 34000), -128), np.full((1, 34000, 1), -128), [127], [127]],
        {},
        "matmul.no_overflow",
    ),
]
