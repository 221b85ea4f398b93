import subprocess
import sys

import numpy as np
import pytest
from support import case_of, cli, one_case

import tosa_conformance as tosa
from tosa_conformance.verifier.backends.onnxruntime import backend

pytest.importorskip("onnxruntime")

from onnx.reference import ReferenceEvaluator

from tosa_conformance.verifier.backends.onnxruntime.operators import to_onnx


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
    results = [tosa.run(case, on_the_reference_evaluator) for case in tosa.cases(selection)]
    assert [(r.id, r.message) for r in results if r.outcome not in ("pass", "unsupported")] == []
    assert {r.op for r in results if r.outcome == "pass"} >= {"CONV2D", "RESCALE", "TABLE", "PAD"}


@pytest.mark.parametrize("optimisation", ["on", "off"])
def test_the_smoke_tier_fails_only_in_operators_with_a_catalogued_fault(optimisation):
    selection = tosa.Selection(tier="smoke", claim=tosa.Claim(version="1.0"))
    report = tosa.verify("onnxruntime", selection, options={"optimisation": optimisation})
    assert {(each.op, each.outcome) for each in report.failures} <= {
        ("SELECT", "wrong"),
        ("SIGMOID", "wrong"),
    }
    assert report.counts[tosa.Outcome.PASS] > 500


@pytest.mark.parametrize(("value", "has_quantise"), [(4, True), (-7, True), (1, False)])
def test_a_rescale_is_quantised_only_where_onnx_rounds_as_tosa_does(value, has_quantise):
    """Half of 1 is 1 in TOSA and 0 in ONNX. Both take a quarter of -7 to -2."""
    flags = dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False)
    operands = [value], [1 << 30], [32 if value < 0 else 31], [0], [3]
    case = case_of(
        "RESCALE", "i32 i8", *operands, scale32=True, rounding_mode="SINGLE_ROUND", **flags
    )
    assert ("QuantizeLinear" in operators_of(case)) == has_quantise
    assert tosa.run(case, backend.OnnxRuntime()).outcome == "pass"


def test_integer_layers_reach_both_kinds_of_kernel():
    cases = tosa.cases(tosa.Selection("conv2d/uneven_padding/*int8_clamp,kernel=1x1*"))
    found = set().union(*map(operators_of, cases))
    assert found >= {"QLinearConv", "ConvInteger"}


def test_a_nan_is_given_only_to_operators_that_say_what_they_do_with_it():
    operands = np.float32([np.nan, 1]), np.float32([2, 3])
    outcomes = [
        tosa.run(case_of("MAXIMUM", "f32", *operands, nan_mode=mode), backend.OnnxRuntime()).outcome
        for mode in ("PROPAGATE", "IGNORE")
    ]
    assert outcomes == ["pass", "unsupported"]


def test_a_type_that_onnx_does_not_allow_is_no_rejection():
    result = tosa.run(one_case("reduce_max/basic/dtype=i16*"), backend.OnnxRuntime())
    assert result.outcome == "unsupported"


def test_a_failure_is_saved_with_a_script_that_needs_only_onnx_runtime(tmp_path):
    cli("shrink", "reduce_sum/basic/dtype=i64*", "--backend=onnxruntime", "-o", tmp_path / "out")
    (script,) = tmp_path.rglob("reproduce.py")
    assert "tosa" not in script.read_text()
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    reference, plain, optimised = done.stdout.splitlines()
    assert reference.endswith("is as expected")
    assert "differs in 1 of 1" in plain and "differs in 1 of 1" in optimised


def test_an_unknown_option_value_is_refused():
    with pytest.raises(tosa.InputError, match="unknown optimisation"):
        backend.OnnxRuntime("fast")
