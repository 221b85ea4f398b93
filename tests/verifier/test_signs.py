"""The signs that wrong elements share, and when those are more than luck."""

import math

import numpy as np
import pytest
from support import case_of

import tosa_conformance as tosa
from tosa_conformance import DType
from tosa_conformance.verifier.judge.signs import signs_of
from tosa_conformance.verifier.signs import Sign

NAN, INF = math.nan, math.inf


def signs(dtype, wanted, got, padding=30):
    """Of wrong elements that stand before so many right ones."""
    wanted, got = (dtype.narrow([*each, *[7] * padding]) for each in (wanted, got))
    return signs_of(dtype, wanted, got, np.arange(wanted.size) < wanted.size - padding, None)


@pytest.mark.parametrize(
    ("dtype", "wanted", "got", "expected"),
    [
        (DType.F32, [2], [NAN], [Sign.NAN]),
        (DType.F32, [2], [-INF], [Sign.INFINITY]),
        (DType.F32, [64], [65], [Sign.SLIGHT]),
        (DType.F32, [64], [65.1], []),
        (DType.F16, [64], [66], [Sign.SLIGHT]),
        (DType.F16, [64], [66.1], []),
        (DType.F32, [1], [0], [Sign.ZERO]),
        (DType.F32, [1], [-1], [Sign.NEGATED]),
        (DType.F32, [0.0], [-0.0], [Sign.SLIGHT]),
        (DType.F32, [NAN], [2], [Sign.NAN_DUE]),
        (DType.F32, [INF], [2], [Sign.INFINITY_DUE]),
        (DType.F32, [1e-40], [2], [Sign.SUBNORMAL_DUE]),
        (DType.I8, [127, -128], [5, 5], [Sign.SATURATION_DUE]),
        (DType.F32, [10, 20, NAN], [NAN, 10, 20], [Sign.REORDERED]),
        (DType.I8, [10, 20], [20, 10], []),
        (DType.I32, [2**30 + 7], [2**30], [Sign.LOW_BITS]),
        (DType.I32, [2**20 + 7], [2**20], []),
        (DType.I8, [10, 20, 10], [20, 10, 10], []),
    ],
)
def test_the_values_that_are_wanted_and_given(dtype, wanted, got, expected):
    assert [name for name, tells in signs(dtype, wanted, got).items() if tells] == expected


def test_a_region_that_is_most_of_the_tensor_may_be_luck():
    assert [signs(DType.F32, [NAN], [2], n)[Sign.NAN_DUE] for n in (9, 10)] == [False, True]


def test_the_tail_of_a_row_and_the_border_of_an_image():
    def places(shape, index):
        where, ones = np.zeros(shape, bool), np.ones(shape, np.int32)
        where[index] = True
        return list(signs_of(DType.I32, ones, 9 * ones, where, None))

    assert places((64, 65), (0, 64)) == [Sign.TAIL]
    assert places((64, 65), (0, 63)) == []
    for row, is_border in (0, True), (1, False), (6, False), (7, True):
        assert places((1, 8, 8, 64), (0, row, 3, 0)) == [Sign.BORDER] * is_border


@pytest.mark.parametrize(
    ("wrong", "right", "expected"),
    [
        ([-1, -0.5], [0] * 3, {"negative": True}),
        ([-1, -0.5], [0] * 2, {"negative": False}),
        ([-1], [0] * 9, {"negative": False}),
        ([-1], [0.5] * 10, {"negative": True}),
        ([-1] * 3, [-1, 1, 1, 1], {"negative": True}),
        ([-1] * 3, [-1, -1, 1, 1], {"negative": False}),
        ([-1] * 20 + [1], [1] * 9, {}),
        ([-INF] * 3, [-1] * 4, {"infinity": True, "negative": False}),
    ],
)
def test_the_inputs_behind_the_wrong_elements(wrong, right, expected):
    case = case_of("ABS", "f32", wrong + right)
    result = tosa.judge(case, [np.float32([99] * len(wrong) + list(np.abs(right)))])
    found = result.mismatch["signs"]
    assert {sign.input: tells for sign, tells in found.items() if sign.input} == expected
    assert (result.mismatch["count"], result.mismatch["shape"]) == (
        len(wrong),
        [len(wrong + right)],
    )
