"""What the judge accepts and what it labels, at the edges that the specification draws."""

import json
import math

import numpy as np
import pytest
from support import case_of, one_case

import tosa_conformance as tosa
from tosa_conformance import DType
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import CaseInfo

TINY, NAN, INF = 1e-40, math.nan, math.inf


def kind(case, values, relax=()):
    dtype = case.invocations[0].expected[0].dtype
    result = tosa.judge(case, [dtype.narrow(values)], relax=relax)
    return result.kind or str(result.outcome)


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([TINY, -TINY, -0.0, NAN], "pass"),
        ([0.0, -0.0, -0.0, NAN], "pass"),
        ([0.0, -TINY, -0.0, NAN], "partial-flush"),
        ([0.0, 0.0, -0.0, NAN], "zero-sign"),
        ([TINY, -TINY, 0.0, NAN], "zero-sign"),
        ([TINY, -TINY, -0.0, 1], "value"),
        ([2 * TINY, -TINY, 0.0, NAN], "value"),
    ],
)
def test_exact_data_movement(values, verdict):
    case = case_of("IDENTITY", "f32", [TINY, -TINY, -0.0, NAN])
    assert kind(case, values) == verdict
    if verdict not in ("pass", "value"):
        assert kind(case, values, [verdict]) == "pass"


def test_any_nan_payload_passes_and_fp8_may_not_flush():
    payload = np.array([0xFF800001], np.uint32).view(np.float32)
    assert kind(case_of("IDENTITY", "f32", [NAN]), payload) == "pass"
    assert kind(case_of("IDENTITY", "f8e4m3", [2**-9]), [0.0]) == "value"


def test_flushed_inputs_may_change_any_result_but_only_all_together():
    comparison = case_of("GREATER", "f32", [TINY, TINY, 1], [0, 0, 0])
    assert kind(comparison, [1, 1, 1]) == kind(comparison, [0, 0, 1]) == "pass"
    assert kind(comparison, [1, 0, 1]) == "value"
    ceiling = case_of("CEIL", "f16", [1e-7])
    assert kind(ceiling, [1]) == kind(ceiling, [0]) == "pass"


@pytest.mark.parametrize(
    ("op", "x", "wrong"),
    [("EXP", INF, -7), ("COS", 0, 0.9997), ("ABS", -0.0, -0.0), ("TANH", 0, 1e-8)],
)
def test_special_value_tables(op, x, wrong):
    case = case_of(op, "f32", [x])
    assert kind(case, [wrong]) == "special-value"
    assert kind(case, [wrong], ["special-value"]) == "pass"


def test_maximum_may_give_either_zero():
    case = case_of("MAXIMUM", "f32", [0.0, TINY], [-0.0, -1], nan_mode="PROPAGATE")
    assert kind(case, [-0.0, -0.0]) == "pass"


def test_a_cast_may_round_toward_zero_but_not_away():
    case = case_of("CAST", "f32 f16", [1 + 0.9 * 2**-10, -1 - 0.1 * 2**-10])
    assert kind(case, [1, -1]) == kind(case, [1 + 2**-10, -1]) == "pass"
    assert kind(case, [1, -1 - 2**-10]) == "value"


def test_a_failure_shows_inputs_result_and_range():
    result = tosa.judge(case_of("RECIPROCAL", "f32", [4, 8]), [np.float32([0.25, 0.13])])
    assert "1 of 2 elements differ (1 ulp)" in result.message
    assert (
        "at [1]: expected 0.125, got 0.13; permitted 0.1249999851 to 0.1250000149; inputs 8.0"
        in result.message
    )
    assert result.mismatch["map"] == [".x"]


@pytest.mark.parametrize(
    ("outputs", "verdict"),
    [
        ([np.zeros(2)], "dtype"),
        ([np.zeros((1, 2), "f4")], "shape"),
        ([], "output"),
        (None, "output"),
    ],
)
def test_type_shape_and_count_must_match(outputs, verdict):
    assert tosa.judge(case_of("IDENTITY", "f32", [0, 0]), outputs).kind == verdict


@pytest.mark.parametrize(
    ("units", "signs", "verdict"),
    [(1, 1, "statistics"), (-1, 1, "statistics"), (1, -1, "pass"), (9, -1, "statistics")],
)
def test_dot_product_bias_and_variance(units, signs, verdict):
    case = one_case("matmul/data_set")
    band = case.invocations[0].expected[0].bands[0]
    unit = band.tolerance.above / band.tolerance.dot_product.abs_bound
    pattern = signs ** np.arange(unit.size).reshape(unit.shape)
    assert kind(case, band.reference + units * unit * pattern) == verdict


@pytest.mark.parametrize(
    ("factors", "result", "verdict"),
    [
        ([4096, 4096, 2**-12], INF, "pass"),
        ([2**-14, 2**-14, 2**15], 0, "pass"),
        ([4096, 2**-12, 4096], INF, "value"),
        ([4096, 4096, 4096], 4096, "value"),
        ([2**-10, 2**-10, 2**-10], 1, "value"),
        ([4096, 4096, NAN], INF, "value"),
        ([3], 4, "value"),
    ],
)
def test_a_product_has_no_bound_only_if_it_leaves_its_range_and_returns(factors, result, verdict):
    assert kind(case_of("REDUCE_PRODUCT", "f16", factors, axis=0), [result]) == verdict


@pytest.mark.parametrize(
    ("settings", "has_statistics"),
    [
        ({}, True),
        ({"form": "splat"}, False),
        ({"before": [{"op": "ABS", "shape": [1000, 3]}]}, False),
    ],
)
def test_bias_and_variance_are_limited_only_on_the_appendix_data(
    settings, has_statistics, tmp_path
):
    group = {"name": "g", "dtype": "f32", "shape": [1000, 3], "data": "set5", **settings}
    spec = {"op": "REDUCE_SUM", "groups": [group | {"attributes": {"axis": 1}}]}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    band = one_case("*", specs=[tmp_path / "spec.json"]).invocations[0].expected[0].bands[0]
    assert (band.tolerance.dot_product.error_sum is not None) == has_statistics


def test_a_data_set_gives_the_bias_too():
    _, _, bias = one_case("conv2d/data_set").invocations[0].inputs
    assert bias.tolist() == [0] * 7


@pytest.mark.parametrize("nan", [NAN, -NAN])
def test_readings_that_differ_only_in_the_sign_of_a_nan_are_one(nan):
    # If TINY is flushed, the first product is a new NaN, with the sign that the processor gives.
    case = case_of("REDUCE_PRODUCT", "f32", [[TINY, INF, nan], [1, 2, 3]], axis=1)
    assert len(case.invocations[0].expected[0].bands) == 1


def chain(*ops):
    builder = GraphBuilder()
    value = builder.input(DType.F32, [[0.1, 0.7, 3.3]])
    for op, attributes in ops:
        value = builder.apply(op, value, **attributes)
    builder.block.outputs = [value]
    return assess(CaseInfo("a/b/c", "EXP", (), 2), tosa.Model(builder.graph), [builder.inputs])


def test_a_bound_follows_its_element_through_a_chain():
    clamp = {"min_val": 0, "max_val": 6, "nan_mode": "PROPAGATE"}
    case = chain(("EXP", {}), ("REVERSE", {"axis": 1}), ("CLAMP", clamp))
    right = case.invocations[0].expected[0].value
    assert kind(case, np.nextafter(right, np.float32([6, 9, 0]))) == "pass"
    assert kind(case, np.nextafter(right, np.float32(9))) == "value"


def test_an_integer_made_from_a_zero_of_either_sign_is_exact():
    clamp = {"min_val": -1, "max_val": 0, "nan_mode": "PROPAGATE"}
    case = chain(("CLAMP", clamp), ("ARGMAX", {"axis": 0, "nan_mode": "PROPAGATE"}), ("CLZ", {}))
    assert kind(case, [32, 32, 32]) == "pass"
    assert kind(case, [32, 31, 32]) == "value"


def test_two_inexact_operators_have_a_bound():
    case = chain(("EXP", {}), ("LOG", {}))
    (given,) = case.invocations[0].inputs
    assert kind(case, given) == "pass"
    assert kind(case, given + np.float32(1e-4)) == "value"
