"""Elementwise unary operators."""

from math import e, sqrt

from ops.worked import INF, MAX, MIN, NAN, Broken, F, T, Worked

SPECIAL = [-INF, INF, -0.0, 0.0, NAN]  # the columns of each Floating-point behavior table
FRACTIONS = [-2.75, -1.25, 1.25, 2.75, 3]
LN_2, LN_10 = 0.6931471805599453, 2.302585092994046
SIN_1, COS_1 = 0.8414709848078965, 0.5403023058681398

WORKED = [
    Worked("ABS", "i32", [[-3, 0, 4, -MAX]], {}, [3, 0, 4, MAX]),
    Worked("ABS", "f32", [[-0.5, 2.5]], {}, [0.5, 2.5]),
    Worked("ABS", "f32", [SPECIAL], {}, [INF, INF, 0.0, 0.0, NAN]),
    Worked("NEGATE", "i8", [[-128, 10], [3], [5]], {}, [127, -2]),
    Worked("NEGATE", "i8", [[127, -10], [-3], [-5]], {}, [-128, 2]),
    Worked("NEGATE", "i16", [[-32768, 300], [0], [0]], {}, [32767, -300]),
    Worked("NEGATE", "f32", [[1.5, -2], [0], [0]], {}, [-1.5, 2]),
    Worked("NEGATE", "f32", [SPECIAL, [0], [0]], {}, [INF, -INF, 0.0, -0.0, NAN]),
    Worked("BITWISE_NOT", "i8", [[0, -1, 5, -128]], {}, [-1, 0, -6, 127]),
    Worked("BITWISE_NOT", "i32", [[MAX, 256]], {}, [MIN, -257]),
    Worked("LOGICAL_NOT", "bool", [[T, F, F]], {}, [F, T, T]),
    Worked("CLZ", "i32", [[0, 1, -1, 2**24 + 1]], {}, [32, 31, 0, 7]),
    Worked("CLZ", "i64", [[0, 2**62 - 1]], {}, [64, 2]),
    Worked("CEIL", "f32", [FRACTIONS], {}, [-2, -1, 2, 3, 3]),
    Worked("CEIL", "f32", [SPECIAL], {}, SPECIAL),
    Worked("FLOOR", "f32", [FRACTIONS], {}, [-3, -2, 1, 2, 3]),
    Worked("FLOOR", "f32", [SPECIAL], {}, SPECIAL),
    Worked("RECIPROCAL", "f32", [[4, -0.5, 3]], {}, [0.25, -2, 1 / 3]),
    Worked("RECIPROCAL", "f32", [SPECIAL], {}, [-0.0, 0.0, -INF, INF, NAN]),
    Worked("RSQRT", "f32", [[16, 0.25, 2, -4]], {}, [0.25, 2, 0.7071067811865476, NAN]),
    Worked("RSQRT", "f32", [SPECIAL], {}, [NAN, 0.0, -INF, INF, NAN]),
    Worked("EXP", "f32", [[1, -2, 0.5]], {}, [e, 1 / e**2, sqrt(e)]),
    Worked("EXP", "f32", [SPECIAL], {}, [0.0, INF, 1, 1, NAN]),
    Worked("LOG", "f32", [[1, 10, 0.125, -2]], {}, [0, LN_10, -3 * LN_2, NAN]),
    Worked("LOG", "f32", [SPECIAL], {}, [NAN, INF, -INF, -INF, NAN]),
    # By the double-angle formulae.
    Worked("SIN", "f32", [[1, -2]], {}, [SIN_1, -2 * SIN_1 * COS_1]),
    Worked("COS", "f32", [[1, -2]], {}, [COS_1, 2 * COS_1**2 - 1]),
    Worked("SIN", "f32", [[4]], {}, [4 * SIN_1 * COS_1 * (2 * COS_1**2 - 1)]),
    Worked("COS", "f32", [[4]], {}, [1 - 8 * (SIN_1 * COS_1) ** 2]),
    Worked("SIN", "f32", [SPECIAL], {}, [NAN, NAN, -0.0, 0.0, NAN]),
    Worked("COS", "f32", [SPECIAL], {}, [NAN, NAN, 1, 1, NAN]),
]

UNPREDICTABLE = [Broken("ABS", "i32", [[MIN]], {}, "abs.no_overflow")]
