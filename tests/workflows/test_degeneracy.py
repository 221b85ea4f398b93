"""Which cases count as degenerate, and what a user hears of them."""

import json

import numpy as np
import pytest
from support import case_of, cli, run_pytest

import tosa_conformance as tosa
from tosa_conformance.workflows.degeneracy import why_degenerate

RAMP = np.arange(1, 33)
NAN_MODE = {"nan_mode": "PROPAGATE"}
LAYER = {
    "name": "layer",
    "dtype": "i8_i8",
    "after": [{"op": "RESCALE", "dtype": "i32_i8"}, {"op": "CLAMP"}],
}


def rescaled(values, multiplier, shift):
    flags = dict.fromkeys(["per_channel", "input_unsigned", "output_unsigned"], False)
    operands = values, [multiplier], [shift], [0], [0]
    return case_of(
        "RESCALE", "i32 i8", *operands, scale32=True, rounding_mode="SINGLE_ROUND", **flags
    )


def spec_file(tmp_path, op, *groups, **top):
    path = tmp_path / "spec.json"
    path.write_text(json.dumps({"format_version": 1, "op": op, "groups": groups, **top}))
    return path


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (rescaled(RAMP, 1 << 30, 53), "the result of its RESCALE is always 0"),
        (
            rescaled((RAMP - 16) * 999, 1 << 30, 30),
            "the result of its RESCALE is nearly all saturated",
        ),
        (case_of("EQUAL", "i32", RAMP, -RAMP), "the result of its EQUAL is always False"),
        (case_of("REDUCE_SUM", "f16", np.ones(1024), axis=0), "its bound accepts all zeros"),
        (case_of("CAST", "f32 f8e4m3", [1e9, 0]), None),
        (case_of("REDUCE_SUM", "f16", np.ones(512), axis=0), None),
        (rescaled(RAMP, 1 << 30, 30), None),
    ],
)
def test_the_reason_is_named(case, reason):
    assert why_degenerate(case) == reason


def test_a_bound_that_accepts_the_negation_or_nan_is_loose():
    # The first product has no bound. The second is 0 in one case and NaN in the other.
    for last, reason in (0, "all zeros"), (np.nan, "its negation"):
        case = case_of("REDUCE_PRODUCT", "f32", [[np.inf, 2], [1, last]], axis=1)
        assert why_degenerate(case) == f"its bound accepts {reason}"


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(rescaled(RAMP[:7], 1 << 30, 53), id="few elements"),
        pytest.param(case_of("EQUAL", "i32", RAMP[:15], -RAMP[:15]), id="few bools"),
        pytest.param(case_of("MUL", "f32", RAMP, RAMP * 0, [0]), id="an operand is one value"),
        pytest.param(case_of("COS", "f32", RAMP * 1e-40), id="an operand is about zero"),
        pytest.param(case_of("CEIL", "f32", [1e-40]), id="flushing gives zero"),
        pytest.param(rescaled(RAMP, 0, 30), id="a multiplier of zero"),
        pytest.param(case_of("ARGMAX", "i8", [RAMP], axis=0, **NAN_MODE), id="one candidate"),
        pytest.param(
            case_of("CLAMP", "i8", RAMP, min_val=16, max_val=17, **NAN_MODE), id="a lone clamp"
        ),
    ],
)
def test_a_case_that_is_meant_to_be_flat_is_excused(case):
    assert why_degenerate(case) is None


def test_generate_warns_of_a_layer_that_rounds_to_zero(tmp_path):
    # A bias of one value is no excuse.
    path = spec_file(tmp_path, "CONV2D", LAYER | {"operands": {"bias": 0}})
    output = cli("generate", "--specs", path, "-o", tmp_path / "suite")
    assert "is degenerate" in output
    assert f"{path}: at groups[0]: conv2d/layer/dtype=i8_i8_i32_i32," in output
    assert "the result of its RESCALE is always 0" in output


def test_the_warning_is_short_however_many_cases_there_are(tmp_path):
    groups = [LAYER | {"name": f"g{n}", "sizes": {"N": [1, 2, 3]}} for n in range(9)]
    output = cli(
        "generate", "--specs", spec_file(tmp_path, "CONV2D", *groups), "-o", tmp_path / "s"
    )
    assert output.count("(and 2 more in this group)") == 5
    assert "and 4 more groups" in output
    assert len(output.splitlines()) == 8


def test_a_weak_case_gets_no_warning_and_does_not_cover_its_row(tmp_path):
    weak = [{"reason": "The shift is too large.", "cases": ["layer/*"]}]
    path = spec_file(tmp_path, "CONV2D", LAYER, weak=weak)
    assert "degenerate" not in cli("generate", "--specs", path, "-o", tmp_path / "suite")
    assert cli("list", "--suite", tmp_path / "suite", "--tag", "weak").startswith("conv2d/layer/")
    rows = json.loads(cli("coverage", "--specs", path, "--op", "conv2d", "--json"))["rows"]
    assert rows["covered"] == []
    assert list(rows["explained"]) == ["CONV2D i8_i8_i32_i32"]


@pytest.mark.parametrize("op", ["conv2d", "conv3d", "transpose_conv2d"])
def test_the_variance_limit_fails_zeros_where_the_absolute_bound_cannot(op):
    cases = list(tosa.cases(tosa.Selection(f"{op}/fp8_variance", tier="smoke")))
    assert len(cases) == 8
    for case in cases:
        zeros = np.zeros_like(case.invocations[0].expected[0].value)
        assert tosa.judge(case, [zeros]).kind == "statistics"


def test_a_depthwise_weight_is_really_infinite():
    cases = list(tosa.cases(tosa.Selection("depthwise_conv2d/infinite_weight")))
    assert [np.isinf(case.invocations[0].inputs[1]).sum() for case in cases] == [1, 1, 1]


def test_a_run_names_them_too_at_every_front_door(tmp_path, caplog):
    path = spec_file(tmp_path, "CONV2D", LAYER)
    views = [tmp_path / name for name in ("report.md", "report.html")]
    output = cli("verify", "--specs", path, "--markdown", views[0], "--html", views[1])
    tosa.verify(specs=[path])
    in_pytest = run_pytest(tmp_path, "--tosa-backend=builtin", f"--tosa-specs={path}", code=0)
    for text in output, caplog.text, in_pytest, *(view.read_text() for view in views):
        assert "is degenerate" in text
