"""Cases that are changed a little, so that they lie inside a target."""

import json
import os

import numpy as np
import pytest
from support import ROOT, cli, write

import tosa_conformance as tosa
from tosa_conformance.workflows.degeneracy import why_degenerate

LIBRARY = """
    format_version = 1
    name = "library"
    tosa_version = "1.0"
    profiles = ["PRO-INT"]
    extensions = ["EXT-INT16"]
    max_rank = 4
    [ops.CONV2D]
    constant = ["weight", "bias"]
    followed_by = ["RESCALE"]
    allowed.weight_zp = [0]
    [ops.MATMUL]
    followed_by = ["RESCALE"]
    conditions = ["not next.per_channel"]
    [ops.AVG_POOL2D]
    conditions = ["input_zp == output_zp", "pad == same or pad == valid"]
"""
SOME = ["conv2d/basic", "conv2d/forms", "conv2d/input_lanes"]


@pytest.fixture
def target(tmp_path):
    return write(tmp_path / "library.toml", LIBRARY)


def fitted(target, *ids, **options):
    return list(tosa.cases(tosa.Selection(ids, tags="fitted", target=target, **options)))


def uses(case):
    main = case.model.graph.main
    for node in (each for each in main.nodes if not each.is_constant):
        named = tosa.operands(node).items()
        known = {name: main.constants().get(t) for name, t in named if isinstance(t, str)}
        yield node.op, known | node.attributes


def test_a_fitted_convolution_lies_inside_can_fail_and_says_what_changed(target):
    cases = fitted(target, *SOME)
    for case in cases:
        (_, conv), (follower, rescale), *_ = uses(case)
        assert (follower, rescale["rounding_mode"]) == ("RESCALE", "SINGLE_ROUND")
        assert conv["weight"] is not None and conv["weight_zp"] == 0
        assert (case.verdict, case.info.edition, why_degenerate(case)) == ("valid", 3, None)
    changes = {word for case in cases for word in case.id.split(",fitted.")[1:]}
    assert changes >= {
        "const=weight",
        "then=rescale_i32_i8",
        "then=rescale_i48_i16",
        "weight_zp=0",
        "step2.rounding_mode=single_round",
    }


def test_a_fitted_case_keeps_the_data_of_its_original(target):
    case = fitted(target, "conv2d/basic/dtype=i8_i8*")[0]
    (original,) = tosa.cases(tosa.Selection(case.id.partition(",fitted.")[0]))
    assert np.array_equal(case.invocations[0].inputs[0], original.invocations[0].inputs[0])


def test_conditions_are_met_by_fitted_and_by_added_cases(target):
    selection = tosa.Selection(["avg_pool2d/target_fit", "avg_pool2d/lanes"], target=target)
    pools = {c.id: dict(uses(c))["AVG_POOL2D"] for c in tosa.cases(selection)}
    assert all(pool["input_zp"] == pool["output_zp"] for pool in pools.values())
    for mark in "target_fit", ",fitted.":
        assert any(pool["input_zp"] != 0 for name, pool in pools.items() if mark in name)
    products = fitted(target, "matmul/*lanes*")
    assert any(",fitted.step2.per_channel=false" in case.id for case in products)
    assert not any(dict(uses(case))["RESCALE"]["per_channel"] for case in products)


def spec(folder, op, **group):
    groups = [{"name": "mine", **group}]
    return write(
        folder / "spec.json", json.dumps({"format_version": 2, "op": op, "groups": groups})
    )


def test_leading_axes_of_size_1_are_dropped_and_no_others(target, tmp_path):
    shapes = [[1, 1, 2, 3, 4, 5], [2, 1, 3, 4, 5]]
    file = spec(tmp_path, "REVERSE", dtype="i8", shape=shapes, attributes={"axis": 3})
    (case,) = tosa.cases(tosa.Selection(target=target), specs=[file])
    assert case.id.endswith(",fitted.rank=4") and case.info.rank == 4
    (x,) = case.invocations[0].inputs
    assert x.shape == (2, 3, 4, 5)
    assert np.array_equal(case.invocations[0].expected[0].value, x[:, ::-1])


def test_two_that_become_the_same_count_once_whatever_is_selected(target, tmp_path):
    file = spec(tmp_path, "CONV2D", dtype="i8_i8", operands={"weight_zp": [3, 4, 0]})
    words = "--specs", file, "--target", target
    assert len(cli("list", *words).split()) == 1
    output = cli("verify", *words)
    assert "1 case fitted to it and 2 dropped" in output
    whole = {case.id for case in fitted(target, "conv2d/forms")}
    assert {case.id for case in fitted(target, "conv2d/forms/*form=[cd]*")} < whole


def test_a_case_is_not_robbed_of_its_purpose(target, tmp_path):
    operands = {"weight_zp": 5, "input_zp": [0, 7]}
    file = spec(tmp_path, "CONV2D", dtype="i8_i8", operands=operands, tags=["zero-point"])
    target.write_text(LIBRARY.replace('followed_by = ["RESCALE"]', "", 1))
    (case_id,) = cli("list", "--specs", file, "--target", target).split()
    assert "input_zp=7" in case_id


def test_a_case_that_could_no_longer_fail_is_dropped(target, tmp_path):
    operands = {"weight": [0, 1], "weight_zp": 5, "bias": 0}
    file = spec(tmp_path, "CONV2D", dtype="i8_i8", operands=operands)
    target.write_text(LIBRARY + "[ops.RESCALE]\nallowed.per_channel = [false]")
    ids = cli("list", "--specs", file, "--target", target).split()
    assert ["weight=0" in case_id for case_id in ids] == [False]


@pytest.mark.long
def test_a_wrong_backend_fails_on_fitted_cases_and_an_older_gate_is_not_held_to_them(
    target, tmp_path
):
    script = """
        import tosa_conformance as tosa
        def run(model, inputs):
            is_fused = any(node.op == "RESCALE" for node in model.graph.nodes())
            return [each * (not is_fused) for each in tosa.evaluate(model, inputs)]
    """
    write(tmp_path / "zeros.py", script)
    env = {**os.environ, "PYTHONPATH": str(tmp_path)}
    words = "verify", "conv2d/basic", "abs/basic", "--target", target, "--backend", "zeros:run"
    cli(*words, "--edition", 2, "--write-baseline", tmp_path / "old.toml", env=env)
    cli(*words, "--expect", tmp_path / "old.toml", env=env)
    output = cli(*words, code=1, env=env)
    rerun = next(line for line in output.splitlines() if "rerun:" in line).split()[2:]
    assert ",fitted." in rerun[-1] and "1 case: 1 wrong" in cli(*rerun, code=1, env=env)
    cli(*words, "--write-baseline", tmp_path / "new.toml", env=env)
    output = cli("verify", "abs/basic", *words[3:], "--expect", tmp_path / "new.toml", env=env)
    assert "match no case" not in output


def test_a_stored_suite_has_the_fitted_cases_that_it_was_generated_with(target, tmp_path):
    cli("generate", *SOME[:2], "--target", target, "-o", tmp_path / "suite")
    listed = cli("list", *SOME[:2], "--target", target)
    assert ",fitted." in listed
    assert cli("list", "--suite", tmp_path / "suite", "--target", target) == listed
    assert ",fitted." not in cli("list", *SOME, "--target", target, "--exclude-tag", "fitted")


def test_the_index_of_a_shipped_target_has_what_a_renamed_copy_builds(tmp_path):
    text = (ROOT / "test_specs/targets/ethos-u55.toml").read_text()
    copy = write(tmp_path / "copy.toml", text.replace('"ethos-u55"', '"copy"'))
    ours, built = (
        fitted(each, *SOME[:2], "conv2d/large_sums", "conv2d/twice") for each in ("ethos-u55", copy)
    )
    assert [case.model.flatbuffer for case in ours] == [case.model.flatbuffer for case in built]
    assert len(ours) > 3


def test_the_adapter_check_keeps_to_a_target_and_demands_no_rejection(tmp_path):
    script = """
        import tosa_conformance as tosa
        def careless(model, inputs):
            try:
                return tosa.evaluate(model, inputs)
            except Exception:
                raise MemoryError from None
        def only_clamp(model, inputs):
            (node,) = model.graph.main.nodes
            return [inputs[0].clip(node.attributes["min_val"], node.attributes["max_val"])]
        def idle(model, inputs):
            return inputs
    """
    write(tmp_path / "mine.py", script)
    assert "--valid-only" in cli("check-adapter", "--backend", "mine:careless", cwd=tmp_path)
    text = 'format_version = 1\nname = "t"\noperators = ["CLAMP"]\ndtypes = ["i8"]'
    words = "check-adapter", "--target", write(tmp_path / "t.toml", text), "--backend"
    assert "ok    A graph inside the target" in cli(*words, "mine:only_clamp", cwd=tmp_path)
    assert "FAIL  A graph inside the target" in cli(*words, "mine:idle", cwd=tmp_path, code=1)
