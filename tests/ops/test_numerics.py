"""Single results, each worked out from the specification's pseudocode."""

import math

import numpy as np
import pytest
from support import one_case, result_of

from tosa_conformance import DType
from tosa_conformance.ops.activation import erf
from tosa_conformance.testcase.assess import assess


@pytest.mark.parametrize("size", [1, 3, 17])
@pytest.mark.parametrize(
    ("dtype", "bits"), [("f16", 0x7C01), ("bf16", 0x7F81), ("f32", 0x7F800001)]
)
def test_a_signalling_nan_is_a_nan_like_any_other(dtype, bits, size):
    storage = np.dtype(DType[dtype.upper()].storage)
    nans, ones = np.full(size, bits, f"u{storage.itemsize}").view(storage), np.ones(size, storage)
    for op in "MAXIMUM", "MINIMUM":
        assert np.array_equal(result_of(op, dtype, nans, ones, nan_mode="IGNORE"), ones)
    line = np.concatenate([nans, ones[:1]])
    assert np.ravel(result_of("REDUCE_MAX", dtype, line, axis=0, nan_mode="IGNORE")) == 1
    assert result_of("ARGMAX", dtype, line, axis=0, nan_mode="IGNORE") == size
    assert np.isnan(np.float32(result_of("ERF", dtype, nans))).all()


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
