"""Scatter and gather operators."""

from ops.worked import GRID, Broken, Worked

TWO_BATCHES = [[[1], [2], [3]], [[4], [5], [6]]]

WORKED = [
    Worked("GATHER", "i8", [[GRID], [[1, 1, 0]]], {}, [[GRID[1], GRID[1], GRID[0]]]),
    Worked("GATHER", "i8", [TWO_BATCHES, [[2, 0], [1, 2]]], {}, [[[3], [1]], [[5], [6]]]),
    Worked("SCATTER", "i8", [[GRID], [[1]], [[[7, 8, 9]]]], {}, [[GRID[0], [7, 8, 9]]]),
    Worked(
        "SCATTER",
        "i8",
        [TWO_BATCHES, [[2, 0], [1, 2]], [[[10], [20]], [[30], [40]]]],
        {},
        [[[20], [2], [10]], [[4], [30], [40]]],
    ),
    Worked("ROW_GATHER", "i8", [[[[1], [2], [3]]], [[1, 0]], [2]], {}, [[[2], [3], [1], [2]]]),
    Worked("ROW_GATHER", "i8", [TWO_BATCHES, [[0], [1]], [2]], {}, [[[1], [2]], [[5], [6]]]),
    Worked("ROW_GATHER", "i8", [[GRID], [[0, 0]], [2]], {}, [GRID + GRID]),
]

UNPREDICTABLE = [
    Broken("GATHER", "i8", [[GRID], [[2]]], {}, "gather.index_range"),
    Broken("SCATTER", "i8", [[GRID], [[1, 1]], [GRID]], {}, "scatter.unique_indices"),
]
