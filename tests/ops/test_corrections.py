"""What the second edition corrected, each with the value that the specification gives."""

import math

import numpy as np
import pytest
from support import case_of, one_case

import tosa_conformance as tosa
from tosa_conformance import DType
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.suite.index import load_suite
from tosa_conformance.testcase.assess import assess
from tosa_conformance.verifier.judge.tolerance import Rules, correcting_editions, wrong_elements

NAN, INF = math.nan, math.inf
DRAFT = Rules(version="1.1")


def output(case):
    return case.invocations[0].expected[0]


def passes(case, values, rules=None):
    expected = output(case)
    return wrong_elements(expected, expected.dtype.narrow(values), rules or Rules()) is None


def stamped_draft(case):
    graph = case.model.graph.copy()
    graph.version = "1.1"
    return assess(case.info, tosa.Model(graph), [case.invocations[0].inputs])


def negative_case(glob):
    return next(case for case in tosa.cases(tosa.Selection(glob)) if case.info.twin)


@pytest.mark.parametrize("op", ["cond_if", "while_loop"])
def test_the_nesting_case_runs_too_deep(op):
    case = negative_case(f"{op}/nesting")
    assert case.rules == (f"{op}.nesting",)
    assert case.info.corrected == 2
    assert one_case(f"{op}/nesting").info.corrected is None


@pytest.mark.parametrize(("op", "first_input"), [("cond_if", True), ("while_loop", 0)])
def test_a_deep_path_that_is_not_taken_is_valid(op, first_input):
    case = negative_case(f"{op}/nesting")
    first, *others = case.invocations[0].inputs
    shallow = assess(case.info, case.model, [[np.full_like(first, first_input), *others]])
    assert (shallow.verdict, shallow.requirements.level) == ("valid", "none")


@pytest.mark.parametrize(("op", "key"), [("cond_if", "else_graph"), ("while_loop", "body_graph")])
def test_one_level_less_is_valid_and_ends(op, key):
    case, twin = negative_case(f"{op}/nesting"), one_case(f"{op}/nesting")
    graph = case.model.graph.copy()
    outer = graph.main.nodes[-1]
    outer.attributes[key] = graph.blocks[outer.attributes[key]].nodes[-1].attributes[key]
    found = assess(case.info, tosa.Model(graph), [case.invocations[0].inputs])
    assert found.verdict == "valid"
    assert output(found).value.shape == output(twin).value.shape


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("target", "x", "right", "wrong"),
    [
        ("f16", 65500, [65472, 65504], [INF]),
        ("f16", 65504, [65504], [INF]),
        ("f16", 65536, [INF], [65504, 65472]),
        ("f8e4m3", 448, [448], [NAN]),
        ("f8e4m3", 480, [NAN], [448]),
        ("f8e5m2", 57344, [57344], [INF]),
        ("f8e5m2", 65536, [INF], [57344, 49152]),
        ("bf16", DType.BF16.maximum, [DType.BF16.maximum], [INF]),
    ],
)
def test_a_cast_overflows_only_past_the_largest_value(target, x, right, wrong, sign):
    case = case_of("CAST", f"f32 {target}", [sign * x])
    assert set(correcting_editions(output(case), Rules())) == {2}
    for value in right:
        assert passes(case, [sign * value])
    for value in wrong:
        assert not passes(case, [sign * value])
        assert passes(case, [sign * value], Rules(edition=1))


@pytest.mark.parametrize("x", [65505, 65520, 65535])
def test_just_past_the_largest_value_the_rounding_mode_decides(x):
    case = case_of("CAST", "f32 f16", [x])
    assert passes(case, [65504])
    assert passes(case, [INF])
    assert not passes(case, [65472])
    assert not set(correcting_editions(output(case), Rules()))


def test_the_bounds_of_the_draft_are_for_those_who_claim_it():
    case, truncated = case_of("ADD", "bf16", [1.0], [0.75 * 2**-7]), [1.0]
    assert not passes(case, truncated)
    assert passes(case, truncated, DRAFT)
    assert not passes(case, truncated, Rules(version="1.1", edition=1))
    assert not passes(case, [1 + 2**-6], DRAFT)
    assert passes(stamped_draft(case), truncated)


def test_the_draft_triples_the_bound_of_an_fp32_sum():
    case = case_of("REDUCE_SUM", "f32", [1, 1, 1, 1], axis=0)
    unit = 4 * 2**-24  # ksb is 5, so version 1.0 allows 10 of these
    units = [10, 12, 30, 32]
    assert [passes(case, [4 + n * unit]) for n in units] == [True, False, False, False]
    assert [passes(case, [4 + n * unit], DRAFT) for n in units] == [True, True, True, False]


def test_a_rule_that_the_draft_keeps_or_tightens_has_one_band():
    for glob in "add/ranks/dtype=f32*", "matmul/basic/dtype=f16", "resize/basic/dtype=f32":
        assert len(output(one_case(glob)).bands) == 1


def test_nearest_resize_is_exact_in_the_draft_alone():
    operands = [[[[1.0], [2.0]]]], [1, 1, 1, 1], [0, 0], [0, 0]
    case, near = case_of("RESIZE", "f32", *operands, mode="NEAREST_NEIGHBOR"), [[[[1.001], [2]]]]
    assert passes(case, near, DRAFT)
    assert not passes(stamped_draft(case), near)
    assert one_case("resize/draft_nearest/dtype=f32*").requirements.version == "1.1"


@pytest.mark.parametrize(
    ("case", "ignored", "ordered"),
    [
        (case_of("ARGMAX", "f32", [[-0.0, 0.0]], axis=1, nan_mode="IGNORE"), [0], [1]),
        (case_of("EQUAL", "f16", [0.0], [-0.0]), [True], [False]),
        (case_of("GREATER", "f32", [0.0], [-0.0]), [False], [True]),
        (case_of("GREATER_EQUAL", "bf16", [-0.0], [0.0]), [True], [False]),
    ],
)
def test_the_draft_may_order_the_zeros(case, ignored, ordered):
    assert passes(case, ignored)
    assert not passes(case, ordered)
    assert passes(case, ordered, DRAFT)
    assert passes(stamped_draft(case), ignored)
    assert passes(stamped_draft(case), ordered)


def test_flushed_values_may_be_ordered_as_zeros():
    case = case_of("EQUAL", "f32", [1e-40, 1e-40], [-1e-40, 2e-40])
    assert passes(case, [False, True], DRAFT)
    assert not passes(case, [False, True])


def test_a_suite_keeps_the_version_and_edition_of_bands_and_stores_a_reference_once(tmp_path):
    tosa.generate(tmp_path, tosa.Selection("matmul/basic/dtype=f32"))
    (stored,) = load_suite(tmp_path).cases
    bands = output(stored.load()).bands
    assert [(band.version, band.edition) for band in bands] == [("1.0", 1), ("1.1", 2)]
    assert {band["reference"] for band in stored.manifest()["invocations"][0][0]} == {"reference_0"}


def test_the_exponent_of_ksb_is_truncated_toward_zero():
    case = one_case("conv2d/basic/dtype=f16_f16_f16_bf16,*")
    assert output(case).bands[0].tolerance.rule == "dot product with ksb 37"
    assert case.info.corrected == 2


def test_only_the_casts_whose_files_gained_a_compatibility_table_are_corrected():
    for case in tosa.cases(tosa.Selection(["cast/unsigned*", "cast/basic"])):
        is_unsigned = case.model.graph.main.nodes[-1].attributes["input_unsigned"]
        assert (case.info.corrected == 2) == is_unsigned, case.id


@pytest.mark.parametrize(
    ("glob", "tags"),
    [
        ("dim/bad_axis/dtype=f32,form=input,edit=rank", [{"unsettled"}, {"unsettled"}]),
        ("dim/bad_axis/dtype=f32,form=const,edit=rank", [set(), set()]),
        ("slice/past_end/dtype=f32,*edit=size", [set(), {"stricter"}]),
        ("conv2d/basic/dtype=bf16_f16_f16_f32,*", [{"unsettled"}]),
        ("conv2d/basic/dtype=bf16_f16_f32_f32,*", [set()]),
    ],
)
def test_the_tags_of_a_twin_and_its_negative_case(glob, tags):
    planned = plan_cases(tosa.Selection(glob))
    assert [set(each.info.tags) & {"unsettled", "stricter"} for each in planned] == tags
