"""A model passes only if its layers do, whatever hides them, and at every front door."""

import numpy as np
import pytest
from support import Net, cli, run_pytest, write

import tosa_conformance as tosa
from tosa_conformance.generators.models.layers import CutModel

BACKEND = """
    import os, tosa_conformance as tosa

    class Device(tosa.Backend):
        partial = True

        def __init__(self, fault):
            self.fault = fault

        def run(self, model, inputs):
            graph = model.graph.copy()
            ops = [node.op for node in graph.nodes() if node.inputs]
            if self.fault == "declines" and "REDUCE_MAX" in ops:
                raise tosa.Unsupported("no reduction")
            if len(graph.main.outputs) > 1:
                if self.fault == "aborts":
                    os.abort()
                if self.fault == "rejects":
                    raise tosa.Rejected("too many outputs")
                if "one-output" in self.fault:
                    raise tosa.Unsupported("too many outputs")
            if "constants" in self.fault or (self.fault == "in-context" and len(ops) == 3):
                for node in graph.nodes():
                    if node.op == "CONST":
                        node.attributes["values"] = node.attributes["values"].clip(0)
            return tosa.evaluate(tosa.Model(graph), inputs)
"""


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    """Two sums of one shape, and a maximum that hides the second one's negative results."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "mine.py", BACKEND)
    net, steps = Net(), np.arange(64)[None]
    first = net.op("ADD", net.input("i32", 0 * steps), net.const("i32", steps))
    second = net.op("ADD", first, net.const("i32", (steps - 48) * 1000))
    return net.saved(
        tmp_path, net.op("REDUCE_MAX", second, shape=(1, 1), axis=1, nan_mode="IGNORE")
    )


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        ("constants", "wrong"),
        ("in-context", "wrong"),
        ("aborts", "crash"),
        ("rejects", "rejected-valid"),
        ("declines", "unsupported"),
        ("one-output", "pass"),
    ],
)
@pytest.mark.long
def test_the_whole_model_at_every_front_door(model, tmp_path, fault, outcome):
    code = int(outcome != "pass")
    report = tosa.verify("mine:Device", model=model, options={"fault": fault})
    assert (report.results[0].outcome, report.exit_code) == (outcome, code)
    words = f"model={model}", "backend=mine:Device", f"backend-option=fault={fault}"
    assert "smoke" not in cli("verify", "-j1", *(f"--{word}" for word in words), code=code)
    run_pytest(tmp_path, *(f"--tosa-{word}" for word in words), code=code)


def test_in_a_test_of_ones_own_too(model, tmp_path):
    test = "import mine\ndef test_it(tosa_case):\n    tosa_case.check(mine.Device('in-context'))"
    write(tmp_path / "test_own.py", test)
    assert "1 failed, 3 passed" in run_pytest(tmp_path, f"--tosa-model={model}", code=1)


def test_where_the_layers_cannot_be_exposed_their_own_cases_check_them(model):
    report = tosa.verify("mine:Device", model=model, options={"fault": "one-output constants"})
    assert [each.id for each in report.failures] == ["model/net/002-add-t4"]


def test_a_part_keeps_an_output_that_both_it_and_the_rest_read():
    net = Net()
    shared = net.op("ABS", net.input("f32", [1]))
    inside = net.op("CEIL", shared)
    graph = net.model(net.op("ADD", shared, inside)).graph
    assert CutModel(graph).part([0, 1]).main.outputs == [shared, inside]


def test_a_model_that_can_hardly_fail_is_named(model, tmp_path):
    assert "degenerate" not in cli("verify", "--model", model)
    x = (net := Net()).input("f32", np.zeros(64))
    saturated = net.saved(tmp_path, net.op("CLAMP", x, min_val=5.0, max_val=6.0, nan_mode="IGNORE"))
    assert "model/net/whole: on these inputs it is degenerate" in cli(
        "verify", "--model", saturated
    )
