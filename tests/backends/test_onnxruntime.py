import subprocess
import sys
from contextlib import suppress

import pytest
from support import cli, one_case

import tosa_conformance as tosa
from tosa_conformance.verifier.backends.onnx import onnxruntime as backend

pytest.importorskip("onnxruntime")

from onnx.reference import ReferenceEvaluator

from tosa_conformance.formats.onnx.operators import to_onnx


def translated(case):
    return to_onnx(case.model.graph, case.invocations[0].inputs)


def operators_of(case):
    return {node.op_type for node in translated(case).graph.node}


def on_the_reference_evaluator(model, inputs):
    evaluator = ReferenceEvaluator(to_onnx(model.graph, inputs))
    return evaluator.run(None, {f"input_{i}": x for i, x in enumerate(inputs)})


def test_the_translation_is_right_on_the_reference_evaluator_of_onnx():
    """So a failure in ONNX Runtime is not the translation's."""
    selection = tosa.Selection("*/basic", dtypes=["bool", "i8", "i32"], tier="smoke")
    results = [
        tosa.run(case, on_the_reference_evaluator, relax=["float-rounding"])
        for case in tosa.cases(selection)
    ]
    assert [(r.id, r.message) for r in results if r.outcome not in ("pass", "unsupported")] == []
    assert {r.op for r in results if r.outcome == "pass"} >= {"CONV2D", "RESCALE", "TABLE", "PAD"}


@pytest.mark.parametrize("optimisation", ["on", "off"])
@pytest.mark.long
def test_the_smoke_tier_fails_only_in_operators_with_a_catalogued_fault(optimisation):
    selection = tosa.Selection(tier="smoke", claim=tosa.Claim(version="1.0"))
    report = tosa.verify("onnxruntime", selection, options={"optimisation": optimisation})
    assert {(each.op, each.outcome) for each in report.failures} <= {
        ("SELECT", "wrong"),
        ("SIGMOID", "wrong"),
    }
    assert report.counts[tosa.Outcome.PASS] > 500


def test_int8_layers_pass_on_its_quantised_kernel(count=200):
    selection = tosa.Selection(
        ["conv2d/*layer=int8_[rc]*", "depthwise_conv2d/*spelling=int8*"],
        valid_only=True,
        sample=count,
    )
    runtime, quantised = backend.OnnxRuntime(), 0
    for case in tosa.cases(selection):
        assert tosa.run(case, runtime).outcome in ("pass", "unsupported"), case.id
        with suppress(tosa.Unsupported):
            quantised += "QLinearConv" in operators_of(case)
    assert quantised > 0.85 * count


def test_a_provider_that_leaves_all_to_the_cpu_passes_nothing():
    """That for Azure has only operators of its own, and is in every build from PyPI."""
    selection = tosa.Selection(["add/crossed/dtype=f32,*", "add/integer_splats/dtype=i32,*"])
    report = tosa.verify("onnxruntime", selection, options={"provider": "azure"})
    assert {each.message for each in report.results} == {
        "AzureExecutionProvider left a part to the CPU"
    }
    assert not report.passed
    with pytest.raises(tosa.InputError, match="no provider 'CUDA'"):
        tosa.verify("onnxruntime", selection, options={"provider": "CUDA"})


def test_a_type_that_onnx_does_not_allow_is_no_rejection():
    result = tosa.run(one_case("reduce_max/basic/dtype=i16*"), backend.OnnxRuntime())
    assert result.outcome == "unsupported"


def test_a_failure_is_saved_with_a_script_that_needs_only_onnx_runtime(tmp_path):
    cli("shrink", "reduce_sum/basic/dtype=i64*", "--backend=onnxruntime", "-o", tmp_path / "out")
    (script,) = tmp_path.rglob("reproduce.py")
    assert "tosa" not in script.read_text()
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    reference, plain, optimised, *_ = done.stdout.splitlines()
    assert reference.endswith("is as expected")
    assert "differs in 1 of 1" in plain and "differs in 1 of 1" in optimised


def test_an_unknown_option_value_is_refused():
    with pytest.raises(tosa.InputError, match="unknown optimisation"):
        backend.OnnxRuntime("fast")
