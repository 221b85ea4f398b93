"""Activation functions."""

from math import e, factorial, pi, sqrt

from ops.worked import IGNORE, INF, NAN, PROPAGATE, Worked

LIMITS = {"min_val": -1, "max_val": 2}
SPECIAL = [-INF, INF, -0.0, 0.0, NAN]
ERF_HALF, ERF_1, ERF_2 = 0.5204998778130465, 0.8427007929497149, 0.9953222650189527
# The oracle's erf starts from a table with steps of 1/256. These lie between its points.
OFF_TABLE = [2**-10, 0.5 + 2**-10, -1 + 2**-9]


def erf_by_maclaurin_series(x):
    terms = ((-1) ** n * x ** (2 * n + 1) / (factorial(n) * (2 * n + 1)) for n in range(20))
    return 2 / sqrt(pi) * sum(terms)


WORKED = [
    Worked("CLAMP", "i8", [[-128, -1, 1, 2, 3]], LIMITS | PROPAGATE, [-1, -1, 1, 2, 2]),
    Worked("CLAMP", "f32", [[NAN, 9]], LIMITS | IGNORE, [-1, 2]),
    Worked("CLAMP", "f32", [[NAN, -INF, 0.5, INF]], LIMITS | PROPAGATE, [NAN, -1, 0.5, 2]),
    Worked("ERF", "f32", [[0.5, -1, 2]], {}, [ERF_HALF, -ERF_1, ERF_2]),
    Worked("ERF", "f32", [OFF_TABLE], {}, [erf_by_maclaurin_series(x) for x in OFF_TABLE]),
    Worked("ERF", "f32", [SPECIAL], {}, [-1, 1, -0.0, 0.0, NAN]),
    Worked("SIGMOID", "f32", [[1, -2, -40]], {}, [e / (e + 1), 1 / (e**2 + 1), e**-40]),
    Worked("SIGMOID", "f32", [SPECIAL], {}, [0, 1, 0.5, 0.5, NAN]),
    Worked("TANH", "f32", [[0.5, -1]], {}, [(e - 1) / (e + 1), (1 - e**2) / (1 + e**2)]),
    Worked("TANH", "f32", [[100, -1000, 2**-40]], {}, [1, -1, 2**-40]),
    Worked("TANH", "f32", [SPECIAL], {}, [-1, 1, -0.0, 0.0, NAN]),
]
