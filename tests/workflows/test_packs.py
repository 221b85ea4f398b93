"""Several cases in one graph. That changes no outcome, and gives no fault a second chance."""

import random
from dataclasses import replace

import pytest
from support import cli, outcomes, report_lines, run_pytest, write

import tosa_conformance as tosa
from tosa_conformance.verifier.mutants.catalogue import MISTAKES

BACKEND = """
    import os, time, numpy as np, tosa_conformance as tosa

    def counted(model):
        with open("graphs", "a") as file:
            file.write(f"{len(model.graph.main.outputs)}\\n")
        return len(open("graphs").readlines())

    def misbehave(fault, outputs):
        if fault == "wrong":
            return [*outputs[:-1], np.logical_not(outputs[-1]).astype(outputs[-1].dtype)]
        if fault == "short":
            return outputs[:-1]
        if fault == "abort":
            os.abort()
        if fault == "hang":
            time.sleep(600)
        raise {"reject": tosa.Rejected, "decline": tosa.Unsupported}.get(fault, RuntimeError)("no")

    def run(model, inputs, fault="", when=""):
        number, outputs = counted(model), tosa.evaluate(model, inputs)
        is_pack = len(outputs) > 1
        has_f16 = any(each.dtype == np.float16 for each in inputs)
        acts = {"": False, "f16": has_f16, "once": number == 1, "packed": is_pack}[when]
        if acts and fault == "wrong" and when == "f16":
            return [each * 0 if each.dtype == np.float16 else each for each in outputs]
        return misbehave(fault, outputs) if acts else outputs

    class Batched(tosa.Backend):
        batch_size = 8

        def prepare(self, models):
            self.ready = models
            if any(tosa.DType.F16 in model.graph.dtypes for model in models):
                self.ready = []
                raise RuntimeError("no f16")

        def run(self, model, inputs):
            print(model in getattr(self, "ready", []), file=open("prepared", "a"))
            return tosa.evaluate(model, inputs)
"""
SOME = ("abs/basic", "exp/basic", "--tosa-version", "1.0")
FAULTS = ["wrong", "short", "raise", "reject", "abort"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write(tmp_path / "mine.py", BACKEND)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def verify(fault, when, *more, code):
    options = [f"--backend-option=fault={fault}", f"--backend-option=when={when}"]
    return cli("verify", *SOME, "--backend", "mine:run", *options, *more, code=code)


def graphs(folder):
    return list(map(int, (folder / "graphs").read_text().split()))


def test_cases_share_a_graph_only_if_asked_and_the_report_says_so(folder):
    assert "shared a graph" not in verify("", "", code=0)
    count = len(graphs(folder))
    assert set(graphs(folder)) == {1}
    assert "Up to 32 cases shared a graph" in verify("", "", "--pack", 32, code=0)
    assert graphs(folder)[count:] == [count]


@pytest.mark.parametrize("fault", [*FAULTS, "decline"])
@pytest.mark.long
def test_each_case_of_a_failing_pack_gets_its_own_outcome(fault):
    verify(fault, "f16", "--report", "alone", code=1)
    verify(fault, "f16", "--report", "packed", "--pack", 8, code=1)
    assert outcomes("packed") == outcomes("alone")
    assert list(outcomes("packed").values()).count("pass") == len(outcomes("packed")) - 2


@pytest.mark.parametrize("fault", [*FAULTS, "hang"])
def test_a_fault_that_comes_once_is_not_lost_in_the_splitting(fault):
    output = verify(fault, "once", "--pack", 8, "--timeout", 4, code=1)
    assert "Flaky, and not failing every time: 1 case" in output and "in one graph with" in output


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_packs_alone_is_told_and_blames_no_case(fault):
    output = verify(fault, "packed", "--pack", 4, "--report", "run", code=0)
    assert set(outcomes("run").values()) == {"pass"}
    for text in output, cli("report", "run"):
        assert "Packs that failed twice, though each of their cases passes" in text


@pytest.mark.long
def test_a_pack_that_fails_as_the_time_runs_out_is_followed_up():
    verify("hang", "f16", "--pack", 2, "--timeout", 6, "--seconds", 6, "--dtype", "f16", code=1)


def test_a_listed_case_runs_alone(folder):
    verify("raise", "f16", "--write-baseline", "known.toml", "--pack", 8, code=0)
    (folder / "graphs").unlink()
    verify("raise", "f16", "--expect", "known.toml", "--pack", 32, code=0)
    assert sorted(graphs(folder))[:-1] == [1, 1]


def test_a_packed_run_never_conforms_nor_becomes_another_by_resuming(folder):
    report = tosa.verify("mine:run", tosa.Selection("abs/basic"), pack=4, report="run")
    for pack, conforms in (4, False), (1, True):
        whole = replace(report, header=replace(report.header, whole=True, pack=pack))
        assert whole.conforms is conforms
    words = ["verify", "abs/basic", "--backend", "mine:run", "--report", "run", "--resume"]
    assert "another pack" in cli(*words, code=2)
    assert "no --pack" in cli("verify", "--results", ".", "--pack", 2, code=2)
    assert "from 1 to 1,024" in cli("verify", "--pack", 0, code=2)


@pytest.mark.long
def test_packing_changes_no_outcome_of_several_mutants():
    names = sorted(name for name, each in MISTAKES.items() if not (each.rule or each.equivalent))
    backend = f"mutant:{'+'.join(random.Random(0).sample(names, 10))}"
    alone, packed = (tosa.verify(backend, tosa.Selection(sample=400), pack=n) for n in (1, 16))
    assert [(r.id, r.outcome, r.kind, r.traits, r.extent) for r in packed.results] == [
        (r.id, r.outcome, r.kind, r.traits, r.extent) for r in alone.results
    ]
    assert packed.failures


def test_under_pytest(folder):
    options = ["--tosa-cases=abs/basic", "--tosa-version=1.0", "--tosa-backend=mine:run"]
    assert "shared a graph" in run_pytest(folder, *options, "--tosa-pack=32", code=0)
    assert len(graphs(folder)) == 1
    faulty = ["--tosa-backend-option=fault=raise", "--tosa-backend-option=when=f16"]
    assert "1 failed" in run_pytest(folder, *options, *faulty, "--tosa-pack=32", code=1)


def test_a_batch_that_cannot_be_prepared_is_halved(folder):
    cli("verify", *SOME, "--backend", "mine:Batched", "--report", "run")
    assert 2 <= (folder / "prepared").read_text().count("False") < len(report_lines("run")) - 1
