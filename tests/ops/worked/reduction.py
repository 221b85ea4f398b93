"""Reduction operators, and ARGMAX."""

from ops.worked import GRID, IGNORE, INF, MAX, NAN, PROPAGATE, Broken, F, T, Worked

DOWN, ACROSS = {"axis": 0}, {"axis": 1}
EVERY_PAIR = [[F, F, T, T], [F, T, F, T]]
MIXED = [[-1, -8, 3], [-4, -5, -6]]
WITH_NANS = [[NAN, -2, -3], [4, 5, NAN], [NAN, NAN, NAN], [-7, -9, -8]]
CUBE = [[[1, 2], [10, 20]], [[400, 300], [40, 30]]]

WORKED = [
    Worked("ARGMAX", "i8", [MIXED], DOWN | PROPAGATE, [0, 1, 0]),
    Worked("ARGMAX", "i16", [CUBE], ACROSS | IGNORE, [[1, 1], [0, 0]]),
    Worked("ARGMAX", "f32", [[[1, NAN, 3, NAN], [2, 7, 7, 0]]], ACROSS | PROPAGATE, [1, 1]),
    Worked("ARGMAX", "f32", [[[NAN, -INF], [NAN, NAN]]], ACROSS | IGNORE, [1, 0]),
    Worked("ARGMAX", "f32", [[1, NAN, 7, 7]], DOWN | IGNORE, 2),
    Worked("REDUCE_ALL", "bool", [EVERY_PAIR], DOWN, [[F, F, F, T]]),
    Worked("REDUCE_ALL", "bool", [[[T, T, F], [T, T, T]]], ACROSS, [[F], [T]]),
    Worked("REDUCE_ANY", "bool", [EVERY_PAIR], DOWN, [[F, T, T, T]]),
    Worked("REDUCE_ANY", "bool", [[[F, F, T], [F, F, F]]], ACROSS, [[T], [F]]),
    Worked("REDUCE_MAX", "i8", [MIXED], DOWN | PROPAGATE, [[-1, -5, 3]]),
    Worked("REDUCE_MAX", "f32", [[-INF, -INF]], DOWN | PROPAGATE, [-INF]),
    Worked("REDUCE_MAX", "f32", [WITH_NANS], ACROSS | IGNORE, [[-2], [5], [NAN], [-7]]),
    Worked("REDUCE_MAX", "f32", [WITH_NANS], ACROSS | PROPAGATE, [[NAN], [NAN], [NAN], [-7]]),
    Worked("REDUCE_MIN", "i8", [MIXED], DOWN | PROPAGATE, [[-4, -8, -6]]),
    Worked("REDUCE_MIN", "f32", [[INF, INF]], DOWN | PROPAGATE, [INF]),
    Worked("REDUCE_MIN", "f32", [WITH_NANS], ACROSS | IGNORE, [[-3], [4], [NAN], [-9]]),
    Worked("REDUCE_MIN", "f32", [WITH_NANS], ACROSS | PROPAGATE, [[NAN], [NAN], [NAN], [-9]]),
    Worked("REDUCE_PRODUCT", "f32", [GRID], DOWN, [[4, 10, 18]]),
    Worked("REDUCE_PRODUCT", "f32", [[[-2, 3, 0.25], [INF, 0, 1]]], ACROSS, [[-1.5], [NAN]]),
    Worked("REDUCE_SUM", "i32", [CUBE], ACROSS, [[[11, 22]], [[440, 330]]]),
    Worked("REDUCE_SUM", "i32", [[MAX, -5, 1]], DOWN, [MAX - 4]),
    Worked("REDUCE_SUM", "f32", [[[1.5, INF, NAN], [-4, -INF, 1]]], DOWN, [[-2.5, NAN, NAN]]),
    # The accumulator is fp32. One of bf16 would lose each 1.
    Worked("REDUCE_SUM", "bf16", [[256, 1, 1]], DOWN, [258]),
]

UNPREDICTABLE = [Broken("REDUCE_SUM", "i32", [[MAX, 1, -5]], DOWN, "reduce_sum.no_overflow")]
