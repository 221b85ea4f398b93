"""The folders of MLIR 21, from PATH or where scripts/backends/mlir-fold.sh installs it."""

import os
import shutil
from pathlib import Path

import pytest

import tosa_conformance as tc
from tosa_conformance import Outcome, Selection

INSTALLED = Path(os.environ.get("TOSA_BACKENDS", ".venv-backends"), "llvm21/bin/mlir-opt")
PROGRAM = shutil.which(INSTALLED.absolute()) or shutil.which("mlir-opt")

pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs mlir-opt 21")


def fold(*globs, **options):
    selection = Selection(globs, tags=["constant"])
    return tc.verify("mlir-fold", selection, options={"path": PROGRAM, **options})


def test_constants_of_every_type_are_read_back():
    report = fold("const/basic", "const/special_values", "transpose/special_values")
    assert list(report.counts) == [Outcome.PASS]


def test_what_is_not_folded_is_unsupported():
    assert list(fold("transpose/folded").counts) == [Outcome.PASS]
    report = fold("transpose/folded", passes="cse")
    assert {(r.outcome, r.message) for r in report.results} == {
        (Outcome.UNSUPPORTED, "nothing was folded or rewritten")
    }


def test_an_identity_folds_to_its_input():
    selection = Selection(["transpose/pair/*"])
    report = tc.verify("mlir-fold", selection, options={"path": PROGRAM})
    assert report.passed


def test_a_wrong_pass_name_is_refused():
    with pytest.raises(tc.InputError, match="no-such-pass"):
        fold("transpose/folded", passes="no-such-pass")


def test_a_rewrite_that_leaves_operators_is_judged():
    selection = Selection(["avg_pool2d/after_pad", "clamp/clamps"], exclude_tags=["near-miss"])
    results = tc.verify("mlir-fold", selection, options={"path": PROGRAM}).results
    found = {(r.op, r.outcome) for r in results}
    assert found >= {("AVG_POOL2D", Outcome.WRONG), ("CLAMP", Outcome.PASS)}
    assert ("CLAMP", Outcome.WRONG) not in found


def test_true_is_cast_to_minus_one():
    (failure,) = fold("cast/true_folded").failures
    assert "expected 1, got -1" in failure.message
