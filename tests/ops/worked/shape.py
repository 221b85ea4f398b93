"""Shape operators."""

import numpy as np
from ops.worked import GRID, Broken, Worked

STRICT, BROADCAST = {"allow_broadcast": False}, {"allow_broadcast": True}
LARGE = 2**60  # where float64 cannot tell neighbours apart

WORKED = [
    Worked("CONST_SHAPE", "", [], {"values": np.array([3, 0, -1, LARGE])}, [3, 0, -1, LARGE]),
    Worked("DIM", "i8", [GRID], {"axis": 1}, [3]),
    Worked("DIM", "i8", [GRID], {"axis": 0}, [2]),
    Worked("ADD_SHAPE", "", [[3, 2, LARGE], [5, -7, 1]], {}, [8, -5, LARGE + 1]),
    Worked("SUB_SHAPE", "", [[9, 2, LARGE], [5, 7, 1]], {}, [4, -5, LARGE - 1]),
    Worked("MUL_SHAPE", "", [[3, -2, 2**30 + 1], [5, 7, 2**30]], {}, [15, -14, LARGE + 2**30]),
    Worked("MAX_SHAPE", "", [[3, 9, -7], [5, 2, 1]], {}, [5, 9, 1]),
    Worked("MIN_SHAPE", "", [[3, 9, -7], [5, 2, 1]], {}, [3, 2, -7]),
    Worked("MOD_SHAPE", "", [[11, 8, 2, LARGE + 1], [4, 4, 5, 2]], {}, [3, 0, 2, 1]),
    Worked("DIV_CEIL_SHAPE", "", [[0, 8, 9], [4, 4, 4]], {}, [0, 2, 3]),
    Worked("DIV_CEIL_SHAPE", "", [[1, LARGE + 1], [9, LARGE]], {}, [1, 2]),
    Worked("DIV_FLOOR_SHAPE", "", [[3, 8, 11, LARGE - 1], [4, 4, 4, LARGE]], {}, [0, 2, 2, 0]),
    Worked("EXP2_SHAPE", "", [[0, 1, 5, 60]], {}, [1, 2, 32, LARGE]),
    Worked("LOG2_CEIL_SHAPE", "", [[1, 8, 9]], {}, [0, 3, 4]),
    Worked("LOG2_CEIL_SHAPE", "", [[LARGE, LARGE + 1]], {}, [60, 61]),
    Worked("LOG2_FLOOR_SHAPE", "", [[1, 7, 8]], {}, [0, 2, 3]),
    Worked("LOG2_FLOOR_SHAPE", "", [[LARGE - 1, LARGE]], {}, [59, 60]),
    Worked("SLICE_SHAPE", "", [[5, 6, 7], [1], [2]], {}, [6, 7]),
    Worked("SLICE_SHAPE", "", [[5, 6, 7, 8], [2], [1]], {}, [7]),
    Worked("CONCAT_SHAPE", "", [[1, 2], [3, 4], [5, 6]], {}, [1, 2, 3, 4, 5, 6]),
    # It has no output: its result is that the graph runs, or is one of the ERRORS.
    Worked("ASSERT_EQUAL_SHAPE", "", [[2, 3], [2, 3]], STRICT, ()),
    Worked("ASSERT_EQUAL_SHAPE", "", [[1, 3, 4], [2, 1, 4]], BROADCAST, ()),
]

ERRORS = [
    Broken("ASSERT_EQUAL_SHAPE", "", [[2, 1], [2, 3]], STRICT, "assert_equal_shape.not_equal"),
    Broken(
        "ASSERT_EQUAL_SHAPE",
        "",
        [[1, 2], [5, 4]],
        BROADCAST,
        "assert_equal_shape.not_broadcastable",
    ),
]
