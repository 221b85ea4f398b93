"""Comparison operators, and SELECT."""

from ops.worked import INF, MAX, MIN, NAN, F, T, Worked

# The last two pairs go wrong if they are compared as fp32, or by a difference that wraps.
INTEGERS = [[-1, 2, 3, MAX, MIN], [1, 2, -4, MAX - 1, MAX]]
FLOATS = [[NAN, 1, NAN, -0.0, 0.0, INF, 1.5], [1, NAN, NAN, 0.0, -0.0, INF, 1.25]]

WORKED = [
    Worked("EQUAL", "i32", INTEGERS, {}, [F, T, F, F, F]),
    Worked("GREATER", "i32", INTEGERS, {}, [F, F, T, T, F]),
    Worked("GREATER_EQUAL", "i32", INTEGERS, {}, [F, T, T, T, F]),
    Worked("EQUAL", "f32", FLOATS, {}, [F, F, F, T, T, T, F]),
    Worked("GREATER", "f32", FLOATS, {}, [F, F, F, F, F, F, T]),
    Worked("GREATER_EQUAL", "f32", FLOATS, {}, [F, F, F, T, T, T, T]),
    Worked("SELECT", "i8", [[[T], [F]], [[1, 2]], [[9]]], {}, [[1, 2], [9, 9]]),
    Worked("SELECT", "f32", [[T, F, F], [1, NAN, 3], [INF, -0.0, NAN]], {}, [1, -0.0, NAN]),
]
