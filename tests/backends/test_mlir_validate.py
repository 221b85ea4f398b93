"""MLIR's validator, as tosa-opt runs it."""

from contextlib import suppress

import pytest

import tosa_conformance as tc
from tosa_conformance import InputError, Outcome, Selection
from tosa_conformance.verifier.backends.mlir.fold import read_back
from tosa_conformance.verifier.backends.mlir.validate import MlirValidate

pytest.importorskip("tosa_tools")


def test_a_batch_gives_each_graph_its_own_verdict():
    report = tc.verify("mlir-validate", Selection(["transpose/perms_*", "dim/bad_axis"]))
    assert report.passed
    assert {(r.twin is None, r.outcome) for r in report.results} == {
        (True, Outcome.ACCEPTED),
        (False, Outcome.PASS),
    }


def test_it_accepts_a_tile_of_the_wrong_shape():
    selection = Selection(["tile/wrong_output", "tile/multiples_length"])
    failures = tc.verify("mlir-validate", selection).failures
    assert {(r.kind, r.outcome) for r in failures} == {
        ("tile.output_size", Outcome.ACCEPTED_INVALID)
    }


def test_a_graph_without_mlir_text_is_unsupported():
    report = tc.verify("mlir-validate", Selection(["clamp/attribute/dtype=f32*"]))
    assert report.counts == {Outcome.UNSUPPORTED: 1, Outcome.ACCEPTED: 1}


def test_another_program_is_refused():
    with pytest.raises(InputError, match="not from LLVM 21 or later"):
        tc.verify("mlir-validate", Selection(["abs/basic"]), options={"path": "true"})


def test_the_text_that_mlir_prints_is_read_back_as_the_same_graph():
    backend, ops = MlirValidate(), set()
    cases = tc.cases(Selection("*/basic", dtypes=["f16", "i8", "bool"], tier="smoke"))
    cases = [case for case in cases if len(case.model.graph.blocks) == len(case.invocations) == 1]
    flags = ["--mlir-print-op-generic", "--mlir-print-elementsattrs-with-hex-if-larger=-1"]
    backend.flags = lambda version: flags
    backend.prepare([case.model for case in cases])
    for case in cases:
        with suppress(tc.Unsupported):
            graph = read_back(backend.transformed(case.model), case.model.graph.version)
            outputs = tc.evaluate(tc.Model(graph), case.invocations[0].inputs)
            assert tc.judge(case, outputs).outcome == "pass", case.id
            ops.add(case.info.op)
    assert ops >= {"CONV2D", "CLAMP", "RESCALE", "RESIZE", "TRANSPOSE", "PAD"}
