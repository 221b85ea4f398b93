"""Vela, against the target that is written from its published limits."""

import pytest

import tosa_conformance as tosa

pytest.importorskip("ethosu.vela")


def test_it_tells_what_it_lacks_from_what_is_invalid():
    selection = tosa.Selection(["gather/basic", "add/not_broadcastable"], dtypes=["i8", "i32"])
    found = {
        (each.op, bool(each.twin)): each.outcome for each in tosa.verify("vela", selection).results
    }
    assert found["GATHER", False] == "unsupported"
    assert found["ADD", False] == "accepted"
    assert found["ADD", True] == "pass"


def test_it_compiles_what_lies_inside_the_target():
    cases = ["*/target_fit", "*/operand_count"]
    ops = ["CONV2D", "AVG_POOL2D", "RESIZE", "ARGMAX", "MUL"]
    report = tosa.verify("vela", tosa.Selection(cases, ops, target="ethos-u55"))
    assert {each.kind.partition(".")[2] for each in report.failures} == {"operand_count"}
    assert {each.op for each in report.results if each.outcome == "accepted"} == set(ops)
