"""MLIR's validator, as tosa-opt runs it."""

from pathlib import Path

import pytest

import tosa_conformance as tc
from tosa_conformance import InputError, Outcome, Selection
from tosa_conformance.verifier.backends import mlir

pytest.importorskip("tosa_tools")
KNOWN = Path(mlir.__file__).with_name("known-validate.toml")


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
    assert tc.verify("mlir-validate", selection, expect=[KNOWN]).passed


def test_a_graph_without_mlir_text_is_unsupported():
    report = tc.verify("mlir-validate", Selection(["clamp/attribute/dtype=f32*"]))
    assert report.counts == {Outcome.UNSUPPORTED: 1, Outcome.ACCEPTED: 1}


def test_another_program_is_refused():
    with pytest.raises(InputError, match="not from LLVM 21 or later"):
        tc.verify("mlir-validate", Selection(["abs/basic"]), options={"path": "true"})
