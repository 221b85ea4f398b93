"""IREE's compiler and runtime."""

import numpy as np
import pytest

import tosa_conformance as tc
from tosa_conformance import DType, Graph, InputError, Model, Outcome, Selection
from tosa_conformance.core.graph import DYNAMIC, Block, Node, Tensor
from tosa_conformance.verifier.backends.iree.backend import Iree

pytest.importorskip("iree.compiler")


def test_every_type_and_a_variable_pass_through():
    report = tc.verify("iree", Selection(["identity/basic", "variable/basic/dtype=f32*"]))
    assert list(report.counts) == [Outcome.PASS]


def test_no_fault_is_repaired_or_taken_for_a_limit():
    wanted = {
        "const/basic/dtype=i48,rank=3": Outcome.WRONG,
        "conv2d/zero_point_i16/*weight_zp=-128": Outcome.CRASH,
        "matmul/zero_point/*form=dynamic*": Outcome.UNSUPPORTED,
    }
    for glob, outcome in wanted.items():
        assert list(tc.verify("iree", Selection([glob], tier="standard")).counts) == [outcome]


@pytest.mark.parametrize("target", ["llvm-cpu", "vmvx"])
def test_reduce_max_loses_negative_infinity(target):
    selection = Selection(["reduce_max/lines/dtype=f32*propagate"])
    (failure,) = tc.verify("iree", selection, options={"target": target}).failures
    assert "expected -inf, got -3.4028235e+38" in failure.message


def test_functions_that_fail_do_not_spoil_their_batch():
    globs = ["reverse/bad_axis", "rescale/modes/*inexact_round*", "abs/basic/dtype=i32*"]
    results = tc.verify("iree", Selection(globs, tier="smoke")).results
    assert {(r.op, r.twin is None, r.outcome) for r in results} == {
        ("ABS", True, Outcome.PASS),
        ("REVERSE", True, Outcome.PASS),
        ("REVERSE", False, Outcome.PASS),
        ("RESCALE", True, Outcome.UNSUPPORTED),
    }


def test_an_error_that_is_signalled_at_run_time_is_a_rejection():
    report = tc.verify("iree", Selection(["pad/negative_padding/dtype=i32,rank=1,edit=after"]))
    assert report.counts == {Outcome.PASS: 2}


def test_one_session_takes_several_shapes():
    tensors = dict.fromkeys("xy", Tensor(DType.I32, (DYNAMIC, 2)))
    block = Block(["x"], ["y"], tensors, [Node("ABS", ["x"], ["y"])])
    session = Iree().load(Model(Graph({"main": block})))
    assert session([np.int32([[-1, 2]])])[0].tolist() == [[1, 2]]
    assert session([np.int32([[3, -4], [-5, 6]])])[0].tolist() == [[3, 4], [5, 6]]


def test_an_unknown_target_is_refused():
    with pytest.raises(InputError, match="vmvx"):
        Iree("vmx")


def test_it_takes_your_own_compiler_and_flags(tmp_path):
    wrapper = tmp_path / "my compiler"
    wrapper.write_text(f'#!/bin/sh\necho "$@" >> "$0.log"\nexec {Iree().compiler} "$@"\n')
    wrapper.chmod(0o755)
    options = {"path": str(wrapper), "flags": "--iree-opt-level=O3 --iree-opt-const-eval=true"}
    assert tc.verify("iree", Selection("abs/basic/dtype=i32*"), options=options).passed
    used = (tmp_path / "my compiler.log").read_text()
    assert options["flags"] in used and "const-eval=false" not in used


def test_a_wrong_flag_or_program_blames_no_case():
    for options, words in [
        ({"flags": "--no-such-flag"}, "no-such-flag"),
        ({"path": "/bin/true"}, "not IREE's compiler"),
        ({"flags": "'"}, "cannot be split"),
    ]:
        with pytest.raises(InputError, match=words):
            tc.verify("iree", Selection("abs/basic"), options=options)
