"""Single results, each worked out from the specification's pseudocode."""

import math

import numpy as np
import pytest
from support import case_of, one_case, result_of

from tosa_conformance import DType
from tosa_conformance.ops.activation import erf
from tosa_conformance.oracle.cases import assess

NAN, INF, MAX, MIN = math.nan, math.inf, 2**31 - 1, -(2**31)
IGNORE, PROPAGATE = {"nan_mode": "IGNORE"}, {"nan_mode": "PROPAGATE"}
GRID = [[1, 2, 3], [4, 5, 6]]


def rescale(**changes):
    flags = dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False)
    return {"scale32": True, "rounding_mode": "SINGLE_ROUND", **flags, **changes}


WORKED = [
    ("TRANSPOSE", "i8", [[GRID]], {"perms": (2, 0, 1)}, [[[1, 4]], [[2, 5]], [[3, 6]]]),
    ("TILE", "i8", [[[1, 2]], [2, 2]], {}, [[1, 2, 1, 2], [1, 2, 1, 2]]),
    ("REVERSE", "i8", [GRID], {"axis": 1}, [[3, 2, 1], [6, 5, 4]]),
    ("SLICE", "i8", [GRID, [1, 1], [1, 2]], {}, [[5, 6]]),
    ("PAD", "i8", [[[1]], [0, 1, 2, 0], [9]], {}, [[9, 9, 1], [9, 9, 9]]),
    ("CONCAT", "i8", [[[1], [2]], GRID], {"axis": 1}, [[1, 1, 2, 3], [2, 4, 5, 6]]),
    ("RESHAPE", "i8", [GRID, [3, 2]], {}, [[1, 2], [3, 4], [5, 6]]),
    ("DIM", "i8", [GRID], {"axis": 1}, [3]),
    ("MUL", "i32", [[3, -3, 5], [1, 1, 1], [1]], {}, [2, -1, 3]),
    ("MUL", "i32", [[MAX], [2], [0]], {}, [-2]),
    ("MUL", "i8", [[-128], [-128], [0]], {}, [16384]),
    ("INTDIV", "i32", [[7, -7, 7, MIN], [2, 2, -2, 2]], {}, [3, -3, -3, -(2**30)]),
    ("ARITHMETIC_RIGHT_SHIFT", "i8", [[-3, 3, 5], [1, 1, 0]], {"round": True}, [-1, 2, 5]),
    ("ARITHMETIC_RIGHT_SHIFT", "i8", [[-3, 3], [1, 1]], {"round": False}, [-2, 1]),
    ("LOGICAL_RIGHT_SHIFT", "i8", [[-1, -1], [1, 0]], {}, [127, -1]),
    ("LOGICAL_RIGHT_SHIFT", "i64", [[-1], [63]], {}, [1]),
    ("LOGICAL_LEFT_SHIFT", "i16", [[3], [15]], {}, [-32768]),
    ("CLZ", "i32", [[0, 1, -1, 2**24 + 1]], {}, [32, 31, 0, 7]),
    ("CLZ", "i64", [[0, 2**62 - 1]], {}, [64, 2]),
    ("NEGATE", "i8", [[-128, 10], [3], [5]], {}, [127, -2]),
    ("MAXIMUM", "f32", [[NAN, 1, NAN], [2, NAN, NAN]], IGNORE, [2, 1, NAN]),
    ("MINIMUM", "f32", [[NAN, 1], [2, -INF]], PROPAGATE, [NAN, -INF]),
    ("CLAMP", "f32", [[NAN, 9]], {"min_val": -1, "max_val": 2, **IGNORE}, [-1, 2]),
    ("ARGMAX", "f32", [[[1, NAN, 3, NAN], [2, 7, 7, 0]]], {"axis": 1, **PROPAGATE}, [1, 1]),
    ("ARGMAX", "f32", [[[NAN, -INF], [NAN, NAN]]], {"axis": 1, **IGNORE}, [1, 0]),
    ("REDUCE_MAX", "f32", [[-INF, -INF]], {"axis": 0, **PROPAGATE}, [-INF]),
    ("CAST", "f32 i8", [[0.5, 1.5, -2.5, 300, -INF]], {}, [0, 2, -2, 127, -128]),
    ("CAST", "i32 i8", [[257, 128]], {}, [1, -128]),
    ("CAST", "bool i32", [[True]], {}, [1]),
    ("CAST", "f32 f8e4m3", [[464, 465, 2**-10, 1.1 * 2**-10]], {}, [448, NAN, 0, 2**-9]),
    # Through fp32, this would first round down to a tie and then to the even neighbour.
    ("CAST", "i32 bf16", [[2**30 + 2**22 + 1]], {}, [2**30 + 2**23]),
    ("CAST", "i8 i32", [[-1]], {"input_unsigned": True}, [255]),
    ("TABLE", "i16", [[-32768, 32767], np.arange(513) * 2], {}, [0, 1022 * 128 + 2 * 127]),
    ("RESCALE", "i32 i8", [[3, -3, 999], [2**30], [31], [0], [1]], rescale(), [3, 0, 127]),
    ("RESCALE", "i32 i32", [[1, -2], [2**30], [32], [0], [0]], rescale(), [0, 0]),
    (
        *("RESCALE", "i32 i32", [[1, -2], [2**30], [32], [0], [0]]),
        *(rescale(rounding_mode="DOUBLE_ROUND"), [1, -1]),
    ),
    ("RESCALE", "i8 i16", [[-1], [2**30], [30], [-128], [0]], rescale(input_unsigned=True), [127]),
    (
        "RESCALE",
        "i8 i8",
        [[-5, 100], [2**30], [29], [0], [0]],
        rescale(output_unsigned=True),
        [0, -56],
    ),
    ("MATMUL", "i8", [[[[1, 2]]], [[[3], [4]]], [-1], [1]], {}, [[[13]]]),
    ("MATMUL_T", "i8", [[[[1, 2]], [[0, 1]]], [[[3, 4]]], [0], [0]], {}, [[[11]], [[4]]]),
    ("GATHER", "i8", [[GRID], [[1, 1, 0]]], {}, [[GRID[1], GRID[1], GRID[0]]]),
    ("SCATTER", "i8", [[GRID], [[1]], [[[7, 8, 9]]]], {}, [[GRID[0], [7, 8, 9]]]),
    ("ROW_GATHER", "i8", [[[[1], [2], [3]]], [[1, 0]], [2]], {}, [[[2], [3], [1], [2]]]),
    ("DIV_CEIL_SHAPE", "", [[0, 8, 9], [4, 4, 4]], {}, [0, 2, 3]),
    ("LOG2_CEIL_SHAPE", "", [[1, 8, 9]], {}, [0, 3, 4]),
    ("LOG2_FLOOR_SHAPE", "", [[1, 7, 8]], {}, [0, 2, 3]),
    ("SLICE_SHAPE", "", [[5, 6, 7], [1], [2]], {}, [6, 7]),
]


@pytest.mark.parametrize(("op", "types", "operands", "attributes", "expected"), WORKED)
def test_worked_result(op, types, operands, attributes, expected):
    found = result_of(op, types, *operands, **attributes)
    assert found.shape == np.shape(expected)
    np.testing.assert_array_equal(found, expected)


UNPREDICTABLE = [
    ("ADD", "i32", [[MAX], [1]], {}, "add.no_overflow"),
    ("ADD", "i64", [[2**63 - 1], [1]], {}, "add.no_overflow"),
    ("SUB", "i32", [[0], [MIN]], {}, "sub.no_overflow"),
    ("ABS", "i32", [[MIN]], {}, "abs.no_overflow"),
    ("INTDIV", "i32", [[1], [0]], {}, "intdiv.nonzero_divisor"),
    ("INTDIV", "i32", [[MIN], [-1]], {}, "intdiv.no_overflow"),
    ("MUL", "i8", [[1], [1], [1]], {}, "mul.shift_only_i32"),
    ("MUL", "i32", [[MIN], [MIN], [63]], {}, "mul.no_overflow"),
    ("POW", "f32", [[-1], [2]], {}, "pow.base_not_negative"),
    ("POW", "f32", [[0], [0]], {}, "pow.zero_base_positive_exponent"),
    ("LOGICAL_LEFT_SHIFT", "i8", [[1], [8]], {}, "logical_left_shift.shift_range"),
    ("CAST", "f32 i8", [[NAN]], {}, "cast.not_nan"),
    ("REDUCE_SUM", "i32", [[MAX, 1, -5]], {"axis": 0}, "reduce_sum.no_overflow"),
    ("GATHER", "i8", [[GRID], [[2]]], {}, "gather.index_range"),
    ("SCATTER", "i8", [[GRID], [[1, 1]], [GRID]], {}, "scatter.unique_indices"),
    ("TABLE", "i16", [[-32768], [-32768, 1, *[0] * 511]], {}, "table.slope_range"),
    ("RESCALE", "i32 i8", [[2], [1], [2], [0], [0]], rescale(), "rescale.value_range"),
    (
        *(
            "MATMUL",
            "i8",
            [np.full((1, 1, 34000), -128), np.full((1, 34000, 1), -128), [127], [127]],
        ),
        *({}, "matmul.no_overflow"),
    ),
]


@pytest.mark.parametrize(("op", "types", "operands", "attributes", "rule"), UNPREDICTABLE)
def test_a_broken_require_is_unpredictable(op, types, operands, attributes, rule):
    case = case_of(op, types, *operands, **attributes)
    assert (case.verdict, case.rules) == ("unpredictable", (rule,))


def test_erf_is_accurate_to_float64():
    x = np.concatenate([np.linspace(-7, 7, 5001), 2.0 ** -np.arange(150)])
    np.testing.assert_allclose(erf(x), [math.erf(each) for each in x], rtol=1e-14)


@pytest.mark.parametrize("dtype", [DType.BF16, DType.F8E4M3, DType.F8E5M2, DType.F16])
def test_rounding_goes_to_the_nearest_value_and_ties_to_even(dtype):
    bits = np.arange(2 ** (dtype.bits - 1)).astype(f"u{dtype.bits // 8}")
    values = dtype.widen(bits.view(dtype.storage))
    values = values[np.isfinite(values)]
    ties = (values[:-1] + values[1:]) / 2
    even = np.where(np.arange(len(ties)) % 2, values[1:], values[:-1])
    for points, nearest in (
        (ties, even),
        (np.nextafter(ties, 0), values[:-1]),
        (ties * (1 + 1e-15), values[1:]),
    ):
        np.testing.assert_array_equal(dtype.widen(dtype.narrow(points)), nearest)


def test_a_shape_operator_that_breaks_a_require_is_unpredictable():
    case = one_case("div_floor_shape/basic")
    case.model.graph.main.nodes[0].attributes["values"] = np.array([-4, 1, 1])
    found = assess(case.info, case.model, [case.invocations[0].inputs])
    assert (found.verdict, found.rules) == ("unpredictable", ("div_floor_shape.dividend_range",))
