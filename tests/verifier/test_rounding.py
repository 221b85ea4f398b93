"""The rules of rounding pass what ONNX and TFLite allow, and nothing coarser."""

import json

import numpy as np
import pytest
from requantising import rescaling
from support import ROOT, Net, case_of, cli, report_lines, short_and_long

import tosa_conformance as tosa


def outcomes(cases, name, *relax):
    return [str(tosa.run(case, rescaling(name), relax=relax).outcome) for case in cases]


@pytest.fixture(scope="module", params=short_and_long(40, 100))
def layers(request):
    globs = [
        "*conv2d/*layer=int8_[rc]*",
        "*conv2d/quantised_layer/dtype=i8*",
        "*/residual_block/*i8*",
    ]
    return list(tosa.cases(tosa.Selection(globs, valid_only=True, sample=request.param)))


@pytest.mark.long
def test_each_rule_passes_its_own_rounding(layers):
    assert set(outcomes(layers, "to_even", "float-rounding")) == {"pass"}
    assert set(outcomes(layers, "twice", "rounding")) == {"pass"}
    assert "wrong" in outcomes(layers, "to_even")
    assert "wrong" in outcomes(layers, "twice", "float-rounding")


@pytest.mark.parametrize("fault", ["truncating", "flooring", "one_more"])
def test_an_error_of_one_still_fails(layers, fault):
    assert outcomes(layers, fault, "rounding").count("wrong") > 0.8 * len(layers)


def one_rescale(value, scale):
    net = Net()
    return net.case(net.rescale(net.input("i32", [value]), scale, 0, 0))


@pytest.mark.parametrize(
    ("value", "scale", "by_float", "by_double"),
    [
        (5, 1 / 2, {2, 3}, {2, 3}),  # a tie
        (9, 1 / 4, {2}, {2, 3}),  # 2.25, and the scale is 0.5 * 2^-1
        (17, 1 / 8, {2}, {2}),  # 2.125 is more than 0.5 + 2^-3 from 3
        (19, 1 / 8, {2}, {2, 3}),
        (7, 3 / 4, {5}, {5}),  # no shift follows the product
        (1000, 1 / 2, {127}, {127}),
    ],
)
def test_the_window_around_one_result(value, scale, by_float, by_double):
    case = one_rescale(value, scale)
    own = case.invocations[0].expected[0].value.item()
    for relax, permitted in ("float-rounding", by_float), ("rounding", by_double):
        results = {x: tosa.judge(case, [np.int8([x])], relax=[relax]) for x in range(128)}
        assert {x for x, result in results.items() if result.outcome == "pass"} == permitted | {own}


@pytest.mark.parametrize(("values", "permitted"), [([2, 3], {2, 3}), ([2, 2, 2, 3], {2})])
def test_an_average_may_differ_only_at_a_tie(values, permitted):
    window = {"kernel": (1, len(values)), "stride": (1, 1), "pad": (0,) * 4}
    image = np.reshape(values, (1, 1, -1, 1))
    case = case_of("AVG_POOL2D", "i8", image, [0], [0], acc_type=tosa.DType.I32, **window)
    results = (tosa.judge(case, [np.int8([[[[x]]]])], relax=["rounding"]) for x in range(6))
    assert {x for x, result in enumerate(results) if result.outcome == "pass"} == permitted


def test_a_quantised_sum_is_also_judged_whole():
    """Step by step, 10.4 and 10.4 are 20. Whole, they are 20.8."""
    net = Net()
    terms = [net.rescale(net.input("i8", [100]), 0.104, 0, 0, "i32") for _ in range(2)]
    case = net.case(net.rescale(net.op("ADD", *terms), 5, 0, 0))
    results = (tosa.judge(case, [np.int8([x])], relax=["rounding"]) for x in (99, 100, 104, 105))
    assert [each.outcome for each in results] == ["wrong", "pass", "pass", "wrong"]


def test_an_output_that_rounds_nothing_stays_exact():
    net = Net()
    source = net.input("i8", [5])
    case = net.case(net.rescale(source, 0.5, 0, 0), net.op("BITWISE_NOT", source))
    assert tosa.judge(case, [np.int8([2]), np.int8([-6])], relax=["rounding"]).outcome == "pass"
    assert tosa.judge(case, [np.int8([2]), np.int8([-5])], relax=["rounding"]).outcome == "wrong"


def test_a_bound_that_would_take_anything_gives_no_pass():
    net = Net()
    halves = net.rescale(net.input("i8", np.arange(1, 33, 2)), 0.5, 0, 0)
    case = net.case(net.op("TABLE", halves, net.const("i8", [-100, 100] * 128), shape=(16,)))
    right = case.invocations[0].expected[0].value
    assert tosa.judge(case, [right], relax=["rounding"]).outcome == "pass"
    assert tosa.judge(case, [-right], relax=["rounding"]).outcome == "unjudged"
    assert tosa.judge(case, [right * 0], relax=["rounding"]).outcome == "wrong"


TIES = "conv2d/quantised_layer/dtype=i8*", "rescale/modes/dtype=i32_i8,*per_channel=true"


@pytest.fixture
def verify(tmp_path):
    def run(*words, code=0, **options):
        given = (f"--backend-option={key}={value}" for key, value in options.items())
        backend = f"--backend={ROOT}/tests/requantising.py:Requantising"
        return cli("verify", backend, *given, *words, code=code, cwd=tmp_path)

    return run


def test_a_stored_suite_is_judged_by_the_rule_and_a_report_states_it(verify, tmp_path):
    cli("generate", *TIES, "-o", tmp_path / "suite")
    assert "`--relax rounding` accepts" in verify("--suite=suite", scaling="twice", code=1)
    assert "Relaxed: rounding" in verify("--suite=suite", "--relax=rounding", scaling="twice")
    said = verify("--suite=suite", "--report=r.jsonl", scaling="to_even", rounding="Float")
    assert "Relaxed rules: float-rounding" in said and "Passing only by the float rule" in said
    header = json.loads((tmp_path / "r.jsonl").read_text().splitlines()[0])
    assert header["backend"]["rounding"] == "float"
    assert any(line.get("rounded") for line in report_lines(tmp_path / "r.jsonl").values())


def test_the_user_s_rule_counts_before_the_backend_s(verify):
    verify(*TIES, "--relax=float-rounding", scaling="twice", rounding="double", code=1)
    assert "did you mean 'double'" in verify(*TIES, rounding="doubel", code=2)


def test_a_backend_cannot_loosen_its_baseline_by_declaring_a_rule(verify):
    verify(*TIES, "--write-baseline=known.toml")
    changed = {"scaling": "twice", "rounding": "double"}
    assert "TOSA's own result" in verify(*TIES, "--expect=known.toml", **changed, code=1)
    verify(*TIES, "--expect=known.toml", "--relax=rounding", **changed)
    verify(*TIES, "--write-baseline=known.toml", **changed)
    verify(*TIES, "--expect=known.toml", **changed)
