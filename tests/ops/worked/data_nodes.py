"""Data nodes. CUSTOM has no result, and so has a test of its own."""

import numpy as np
from ops.worked import GRID, INF, NAN, F, T, Worked

SPECIAL = [-0.0, NAN, -INF, 2**-149]

WORKED = [
    Worked("CONST", "i8", [], {"values": np.array(GRID, np.int8)}, GRID),
    Worked("CONST", "i4", [], {"values": np.array([-7, 7, -1], np.int8)}, [-7, 7, -1]),
    Worked("CONST", "i48", [], {"values": np.array([-(2**47), 5])}, [-(2**47), 5]),
    Worked("CONST", "bool", [], {"values": np.array([T, F, F])}, [T, F, F]),
    Worked("CONST", "f32", [], {"values": np.array(SPECIAL, np.float32)}, SPECIAL),
    Worked("IDENTITY", "i8", [GRID], {}, GRID),
    Worked("IDENTITY", "f32", [SPECIAL], {}, SPECIAL),
]
