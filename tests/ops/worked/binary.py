"""Elementwise binary operators, and TABLE."""

import numpy as np
from ops.worked import IGNORE, INF, MAX, MIN, NAN, PROPAGATE, Broken, F, T, Worked

ROOT_2 = 1.4142135623730951
EVERY_PAIR = [[F, F, T, T], [F, T, F, T]]
BITS = [[0b1100, -1, -128], [0b1010, 5, 127]]
ZIGZAG = np.arange(513) % 2 * 100

WORKED = [
    Worked("ADD", "i32", [[[1], [-20]], [[3, 400]]], {}, [[4, 401], [-17, 380]]),
    Worked("ADD", "i32", [[MAX - 1, MIN], [1, MAX]], {}, [MAX, -1]),
    Worked("ADD", "i64", [[2**62], [1]], {}, [2**62 + 1]),
    Worked("ADD", "f32", [[1.5, INF, -0.0], [-0.25, -INF, -0.0]], {}, [1.25, NAN, -0.0]),
    # From 2048 up, fp16 has only even numbers, and a tie goes to a multiple of 4.
    Worked("ADD", "f16", [[2048, 2048], [1, 3]], {}, [2048, 2052], unrounded=[2049, 2051]),
    Worked("SUB", "i32", [[[1], [-20]], [[3, 400]]], {}, [[-2, -399], [-23, -420]]),
    Worked("SUB", "i64", [[2**62], [1]], {}, [2**62 - 1]),
    Worked("SUB", "f32", [[1.5, INF, 2, -0.0], [0.25, INF, 2, 0.0]], {}, [1.25, NAN, 0.0, -0.0]),
    Worked("MUL", "i32", [[3, -3, 5], [1, 1, 1], [1]], {}, [2, -1, 3]),
    # 5/4, 6/4 and -7/4, and a product that fits only after its shift.
    Worked("MUL", "i32", [[5, 2, -7, 2**30], [1, 3, 1, 4], [2]], {}, [1, 2, -2, 2**30]),
    Worked("MUL", "i32", [[MAX], [2], [0]], {}, [-2]),
    Worked("MUL", "i8", [[-128], [-128], [0]], {}, [16384]),
    Worked("MUL", "f32", [[1.5, INF, -2], [-2.5, 0, 0], [0]], {}, [-3.75, NAN, -0.0]),
    Worked("INTDIV", "i32", [[7, -7, 7, MIN], [2, 2, -2, 2]], {}, [3, -3, -3, -(2**30)]),
    Worked("INTDIV", "i64", [[2**62 + 2, -7], [2, -2]], {}, [2**61 + 1, 3]),
    Worked("POW", "f32", [[2, 4, 2, 0, 5], [3, -0.5, 0.5, 2, 0]], {}, [8, 0.5, ROOT_2, 0, 1]),
    Worked("ARITHMETIC_RIGHT_SHIFT", "i8", [[-3, 3, 5], [1, 1, 0]], {"round": True}, [-1, 2, 5]),
    # Only the highest bit that is shifted out counts: 5/4, 6/4 and -7/4.
    Worked("ARITHMETIC_RIGHT_SHIFT", "i16", [[5, 6, -7], [2]], {"round": True}, [1, 2, -2]),
    Worked("ARITHMETIC_RIGHT_SHIFT", "i8", [[-3, 3], [1, 1]], {"round": False}, [-2, 1]),
    Worked("LOGICAL_RIGHT_SHIFT", "i8", [[-1, -1], [1, 0]], {}, [127, -1]),
    Worked("LOGICAL_RIGHT_SHIFT", "i32", [[MIN, 20], [30, 2]], {}, [2, 5]),
    Worked("LOGICAL_RIGHT_SHIFT", "i64", [[-1], [63]], {}, [1]),
    Worked("LOGICAL_LEFT_SHIFT", "i16", [[3], [15]], {}, [-32768]),
    Worked("LOGICAL_LEFT_SHIFT", "i32", [[5, -1, 7, 1], [2, 4, 0, 31]], {}, [20, -16, 7, MIN]),
    Worked("BITWISE_AND", "i8", BITS, {}, [0b1000, 5, 0]),
    Worked("BITWISE_OR", "i8", BITS, {}, [0b1110, -1, -1]),
    Worked("BITWISE_XOR", "i8", BITS, {}, [0b0110, -6, -1]),
    Worked("BITWISE_AND", "i64", [[2**62 + 3], [2**62 + 5]], {}, [2**62 + 1]),
    Worked("BITWISE_OR", "i64", [[2**62 + 3], [2**62 + 5]], {}, [2**62 + 7]),
    Worked("BITWISE_XOR", "i64", [[2**62 + 3], [2**61 + 5]], {}, [2**62 + 2**61 + 6]),
    Worked("LOGICAL_AND", "bool", EVERY_PAIR, {}, [F, F, F, T]),
    Worked("LOGICAL_OR", "bool", EVERY_PAIR, {}, [F, T, T, T]),
    Worked("LOGICAL_XOR", "bool", EVERY_PAIR, {}, [F, T, T, F]),
    Worked("MAXIMUM", "i32", [[-5, 7, MAX], [3, -9, MIN]], PROPAGATE, [3, 7, MAX]),
    Worked("MAXIMUM", "f32", [[NAN, 1, NAN], [2, NAN, NAN]], IGNORE, [2, 1, NAN]),
    Worked("MAXIMUM", "f32", [[-5, 7], [3, -9]], IGNORE, [3, 7]),
    Worked("MAXIMUM", "f32", [[NAN, 1, -1], [2, NAN, -INF]], PROPAGATE, [NAN, NAN, -1]),
    Worked("MINIMUM", "i32", [[-5, 7, MAX], [3, -9, MIN]], PROPAGATE, [-5, -9, MIN]),
    Worked("MINIMUM", "f32", [[NAN, 1], [2, -INF]], PROPAGATE, [NAN, -INF]),
    Worked("MINIMUM", "f32", [[1], [NAN]], PROPAGATE, [NAN]),
    Worked("MINIMUM", "f32", [[NAN, 1, NAN, 3], [2, NAN, NAN, 4]], IGNORE, [2, 1, NAN, 3]),
    # Entry x + 128 of a table that falls from 127.
    Worked("TABLE", "i8", [[-128, -1, 5, 127], 127 - np.arange(256)], {}, [127, 0, -6, -128]),
    Worked("TABLE", "i16", [[-32768, 32767], np.arange(513) * 2], {}, [0, 1022 * 128 + 2 * 127]),
    # -1 lies 127/128 of the way down from entry 255, and 2 lies 2/128 up from entry 256.
    Worked("TABLE", "i16", [[-1, 2, 128], ZIGZAG], {}, [100, 200, 100 * 128]),
]

UNPREDICTABLE = [
    Broken("ADD", "i32", [[MAX], [1]], {}, "add.no_overflow"),
    Broken("ADD", "i64", [[2**63 - 1], [1]], {}, "add.no_overflow"),
    Broken("SUB", "i32", [[0], [MIN]], {}, "sub.no_overflow"),
    Broken("INTDIV", "i32", [[1], [0]], {}, "intdiv.nonzero_divisor"),
    Broken("INTDIV", "i32", [[MIN], [-1]], {}, "intdiv.no_overflow"),
    Broken("MUL", "i8", [[1], [1], [1]], {}, "mul.shift_only_i32"),
    Broken("MUL", "i32", [[MIN], [MIN], [63]], {}, "mul.no_overflow"),
    Broken("POW", "f32", [[-1], [2]], {}, "pow.base_not_negative"),
    Broken("POW", "f32", [[0], [0]], {}, "pow.zero_base_positive_exponent"),
    Broken("LOGICAL_LEFT_SHIFT", "i8", [[1], [8]], {}, "logical_left_shift.shift_range"),
    Broken("TABLE", "i16", [[-32768], [-32768, 1] + [0] * 511], {}, "table.slope_range"),
]
