"""Naming the first layer of a model that is wrong."""

import json
import re
import shlex

import jsonschema
import numpy as np
import pytest
from support import ROOT, cli, needs_arm

import tosa_conformance as tosa
from tosa_conformance.verifier.reports.jsonl import SCHEMA_FILE

FAULTY = ROOT / "tests/faulty.py"
WHOLE = tosa.Selection("model/*/whole")
ALONE, TOGETHER, IN_CONTEXT = "by itself, in", "these operators together", "only in context"


def examined(models, name, backend, **options):
    files = {"model": models / f"{name}.tosa", "inputs": models / f"{name}.npy"}
    (result,) = tosa.verify(backend, WHOLE, **files, **options).results
    return result


@pytest.mark.parametrize(
    ("name", "backend", "op", "tensor", "how"),
    [
        ("int8", "mutant:conv-flips-kernel", "CONV2D", "t10", ALONE),
        ("int8", "mutant:max-pool-unsigned", "MAX_POOL2D", "t11", ALONE),
        ("int8", "mutant:avg-pool-truncates", "AVG_POOL2D", "t45", ALONE),
        ("int8", "mutant:rescale-truncates", "RESCALE", "t10", ALONE),
        ("int8", "mutant:clamp-after-rescale-dropped", "DEPTHWISE_CONV2D", "t22", TOGETHER),
        ("int8", f"{FAULTY}:fused_pooling", "DEPTHWISE_CONV2D", "t22", IN_CONTEXT),
        ("f32", f"{FAULTY}:fused_pooling", "DEPTHWISE_CONV2D", "t39", IN_CONTEXT),
        ("f32", "mutant:conv2d-uses-tf32", "CONV2D", "t6", ALONE),
        ("f32", "mutant:reciprocal-estimate", "RECIPROCAL", "t52", ALONE),
        ("f32", "mutant:conv-with-sum-and-relu-is-misplaced", "ADD", "t19", IN_CONTEXT),
        ("f16", "mutant:clamp-fused-before-bias", "CONV2D", "t6", TOGETHER),
    ],
)
def test_the_first_faulty_layer_is_named(models, name, backend, op, tensor, how):
    result = examined(models, name, backend)
    assert (result.outcome, result.op, result.tensor) == ("wrong", op, tensor)
    assert how in result.message


@pytest.mark.parametrize(
    ("fault", "outcome"), [("abort", "crash"), ("reject", "rejected-valid"), ("", "unsupported")]
)
def test_a_crash_or_a_refusal_is_traced_to_the_smallest_graph(models, fault, outcome):
    result = examined(models, "int8", f"{FAULTY}:after_pooling", options={"fault": fault})
    assert (result.outcome, result.tensor) == (outcome, "t22")
    assert "still fails: MAX_POOL2D (t11), DEPTHWISE_CONV2D (t16)." in result.message


def test_a_legal_rewrite_across_layers_is_not_blamed(models):
    assert examined(models, "f32", "unusual:division-for-reciprocal").outcome == "pass"


def test_a_model_that_does_not_run_fails_even_on_a_partial_backend(models, tmp_path):
    words = "verify", "--model", models / "int8.tosa", "--backend", f"{FAULTY}:WithoutPools"
    assert "is unsupported: AVG_POOL2D, which writes t45" in cli(*words, cwd=tmp_path, code=1)
    assert "Gate passed" in cli(*words, "--partial", cwd=tmp_path)


@pytest.mark.long
def test_the_printed_commands_reproduce_the_failure(models, tmp_path):
    files = "--model", models / "int8.tosa", "--input", models / "int8.npy"
    words = "verify", *files, "--backend", "mutant:avg-pool-truncates", "--report", "r.jsonl"
    output = cli(*words, cwd=tmp_path, code=1)
    assert re.search(r"#+\|#+ +wrong  AVG_POOL2D t45  <- first at fault", output)
    commands = re.findall(r"tosa-conformance (verify .*)", output)
    assert len(commands) == 3  # the small case, the model and the layer
    for command in commands:
        assert "wrong" in cli(*shlex.split(command), cwd=tmp_path, code=1)
    (small,) = tosa.cases(suite=next(tmp_path.glob("output/reproducers/*")))
    assert small.invocations[0].inputs[0].size < 16
    for line in (tmp_path / "r.jsonl").read_text().splitlines():
        jsonschema.validate(json.loads(line), json.loads(SCHEMA_FILE.read_text()))
    assert "<- first at fault" in cli("report", tmp_path / "r.jsonl", code=1)


def test_shrink_reaches_the_layer_and_says_when_its_time_ran_out(models, tmp_path):
    words = "shrink", "--model", models / "int8.tosa", "--backend", "mutant:avg-pool-truncates"
    assert "ran out of time" in cli(*words, "--shrink-seconds", "0", "-o", tmp_path / "small")
    (small,) = tosa.cases(suite=tmp_path / "small")
    assert [node.op for node in small.model.graph.nodes() if node.inputs] == ["AVG_POOL2D"]


def test_recorded_results_name_the_first_wrong_layer(models, tmp_path):
    tosa.generate(tmp_path / "suite", model=models / "int8.tosa")
    entries = json.loads((tmp_path / "suite/suite.json").read_text())["cases"]
    for entry in entries:
        right = np.load(tmp_path / "suite" / entry["folder"] / "expected_0.npy")
        (tmp_path / "lab" / entry["folder"]).mkdir(parents=True)
        is_wrong = entry["id"].endswith(("whole", "t22"))
        np.save(tmp_path / "lab" / entry["folder"] / "result_0.npy", ~right if is_wrong else right)
    for cases in ["--suite", "suite"], ["--model", models / "int8.tosa"]:
        output = cli("verify", *cases, "--results", "lab", cwd=tmp_path, code=1)
        assert "The first layer that is wrong: DEPTHWISE_CONV2D, which writes t22" in output


def test_the_page_charts_each_layer(models, tmp_path):
    words = "verify", "--model", models / "f32.tosa", "--backend", "mutant:reciprocal-estimate"
    cli(*words, "--html", "r.html", cwd=tmp_path, code=1)
    dom = (tmp_path / "r.html").read_text()
    assert len(re.findall(r'class="layer\b', dom)) == 18
    assert ">RECIPROCAL: wrong" in dom
    assert "not traced" not in dom
    assert re.search(r'class="layer blamed" [^>]*title="RECIPROCAL t52: ', dom)


@needs_arm
@pytest.mark.parametrize("name", ["int8", "f32", "f16"])
def test_arms_model_passes(models, name):
    assert tosa.verify("arm-ref", model=models / f"{name}.tosa").passed


def test_a_resumed_run_still_names_the_operators_that_fail_together(models, tmp_path):
    backend = "--backend=mutant:conv-with-sum-and-relu-is-misplaced"
    words = "verify", "--model", models / "f32.tosa", backend, "--report=r.jsonl"
    cli(*words, cwd=tmp_path, code=1)
    lines = (tmp_path / "r.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "r.jsonl").write_text("".join(lines[:3]))
    cli(*words, "--resume", "--markdown=r.md", cwd=tmp_path, code=1)
    assert "together with CONV2D, ADD" in (tmp_path / "r.md").read_text()
