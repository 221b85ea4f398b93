"""Expectations, baselines, settings, shards and resuming."""

import signal
import subprocess
import time
from dataclasses import replace

import pytest
from support import CLI, ROOT, cli, outcomes, start_cli, write

import tosa_conformance as tosa
from tosa_conformance.generators.specs import expansion, reader
from tosa_conformance.verifier.reports.summary import verdict
from tosa_conformance.verifier.results import Outcome, Status

FAULTY = ROOT / "tests/faulty.py"
SLICE = ("--op", "slice", "--tier", "smoke", "--backend", f"{FAULTY}:rank_5_slice")


def expect(tmp_path, cases, outcome="wrong", more=""):
    text = f'[[expect]]\ncases = "{cases}"\noutcome = "{outcome}"\nreason = "Bug 12"\n{more}'
    return "--expect", write(tmp_path / "known.toml", text)


def test_a_team_adopts_the_gate_and_sees_its_next_bug_first(tmp_path):
    backend = """
        import tosa_conformance as tosa

        def run(model, inputs):
            for node in model.graph.nodes():
                if node.op == "MAXIMUM":
                    node.attributes["nan_mode"] = "IGNORE"
                # more
            return tosa.evaluate(tosa.Model(model.graph), inputs)
    """
    settings = (
        '[tool.tosa-conformance]\nbackend = "mine:run"\ntier = "smoke"\nexpect = "known.toml"\n'
        'op = ["maximum", "sub", "abs"]\n'
    )
    write(tmp_path / "pyproject.toml", settings)
    write(tmp_path / "mine.py", backend)
    assert "known.toml" in cli("verify", code=2, cwd=tmp_path)
    assert "MAXIMUM: wrong" in cli("verify", "--write-baseline", "known.toml", cwd=tmp_path)
    assert "Gate passed" in cli("verify", cwd=tmp_path)
    write(
        tmp_path / "mine.py",
        backend.replace("# more", 'node.op = "ADD" if node.op == "SUB" else node.op'),
    )
    assert cli("verify", code=1, cwd=tmp_path).startswith("SUB: wrong")


@pytest.mark.long
def test_what_fails_the_gate(tmp_path):
    assert "Bug 12" in cli("verify", *SLICE, *expect(tmp_path, "SLICE/High_Rank"))
    assert "Gate failed on 2" in cli(
        "verify", *SLICE, *expect(tmp_path, "*/high_rank/*rank=5"), code=1
    )
    assert "changed to wrong" in cli(
        "verify", *SLICE, *expect(tmp_path, "*/high_rank", "crash"), code=1
    )
    other_kind = expect(tmp_path, "*/high_rank", more='kind = "zero-sign"')
    assert "changed to wrong" in cli("verify", *SLICE, *other_kind, code=1)
    assert "unexpected pass" in cli("verify", *SLICE, *expect(tmp_path, "slice"), code=1)
    cli("verify", *SLICE, *expect(tmp_path, "slice", more="strict = false"))


def test_entries_that_match_nothing_are_reported(tmp_path):
    output = cli("verify", "abs/basic", *expect(tmp_path, "abs/renamed/*"))
    assert "match no case, in or outside the selection:\n  abs/renamed/*" in output


def test_mistakes_in_expectations_and_settings(tmp_path):
    assert "did you mean 'wrong'" in cli("verify", "abs", *expect(tmp_path, "abs", "worng"), code=2)
    assert "did you mean 'strict'" in cli(
        "verify", "abs", *expect(tmp_path, "abs", more="strikt = true"), code=2
    )
    for typed, plain in ('format_version = "2"', "2"), ('strict = "False"', "false"):
        words = (
            expect(tmp_path, "abs", more=typed)
            if "strict" in typed
            else ("--expect", write(tmp_path / "k.toml", typed))
        )
        assert f"write {plain} without the quotes" in cli("verify", "abs", *words, code=2)
    write(tmp_path / "pyproject.toml", "[tool.tosa-conformance]\ntimout = 3\n")
    assert "did you mean 'timeout'" in cli("verify", code=2, cwd=tmp_path)


def test_a_run_without_a_pass_never_exits_0(tmp_path):
    unsupported = ["abs/basic", "--command", "sh -c 'exit 3'"]
    assert "No case passed" in cli("verify", *unsupported, "--partial", code=1)
    cli("verify", *unsupported, *expect(tmp_path, "abs", "unsupported"), code=1)
    cli("verify", *unsupported, "--write-baseline", tmp_path / "new.toml", code=1)


@pytest.mark.long
def test_a_new_baseline_keeps_reasons_and_other_cases_and_drops_fixes(tmp_path):
    _, path = expect(
        tmp_path,
        "slice/*",
        more='[[expect]]\ncases = "abs/x/y"\noutcome = "crash"\nreason = "Bug 7"',
    )
    cli("verify", *SLICE, "--write-baseline", path)
    text = path.read_text()
    assert (text.count("Bug 12"), text.count("abs/x/y"), text.count('"slice/*"')) == (1, 1, 0)
    cli("verify", *SLICE, "--expect", path)
    cli("verify", *SLICE[:4], "--write-baseline", path)
    cli("verify", *SLICE[:4], "--expect", path)
    beyond_smoke = "slice/ranks/dtype=f32,rank=6,form=input"
    assert "Bug 12" in cli(
        "verify",
        beyond_smoke,
        "slice/basic",
        *SLICE[4:],
        "--tier=standard",
        "--dtype=f32",
        "--expect",
        path,
    )


@pytest.mark.long
def test_only_a_whole_and_clean_run_conforms(tmp_path, monkeypatch):
    # Other tests run every case. Here the tier is that of a release with three operators.
    specs = list(map(reader.built_in_spec, ("ABS", "DIM", "REVERSE")))
    monkeypatch.setattr(expansion, "load_specs", lambda paths, wanted: specs)
    claim = tosa.Claim(profiles=["PRO-INT"], version="1.0")
    report = tosa.verify(tosa.evaluate, tosa.Selection(claim=claim, edition=1), jobs=2)
    assert "conforms, by edition 1, to its claim: TOSA 1.0, level none, PRO-INT." in verdict(report)
    assert report.conforms
    assert not tosa.verify(tosa.evaluate, tosa.Selection(ops="dim")).conforms
    tosa.generate(tmp_path, tosa.Selection("abs/basic"))
    assert not tosa.verify(tosa.evaluate, suite=tmp_path).conforms

    def conforms(**header):
        return replace(report, header=replace(report.header, **header)).conforms

    assert not conforms(backend={"name": "builtin"})
    assert not conforms(relax=["zero-sign"])
    assert not conforms(claim=tosa.Claim(profiles=[], extensions=["EXT-SHAPE"]).to_json())
    assert conforms(relax=["stricter"])

    def conforms_with(outcome, status, *tags):
        result = replace(report.results[0], outcome=Outcome(outcome), status=status, tags=tags)
        return replace(report, results=[result, *report.results[1:]]).conforms

    assert not conforms_with("unsupported", Status.TOLERATED)
    assert not conforms_with("wrong", Status.NEWER)
    assert not conforms_with("wrong", Status.NEW, "unsettled")
    assert conforms_with("rejected-valid", Status.TOLERATED, "unsettled")
    assert conforms_with("accepted-invalid", Status.NEW, "stricter")


@pytest.mark.long
def test_shards_merge_into_the_whole_run(tmp_path):
    cli("verify", *SLICE, "--report", tmp_path / "whole", code=1)
    shards = [tmp_path / f"shard{number}" for number in (1, 2, 3)]
    for number, path in enumerate(shards, start=1):
        subprocess.run([*CLI, "verify", *SLICE, "--shard", f"{number}/3", "--report", path])
    cli("report", *shards, "-o", tmp_path / "merged", code=1)
    assert outcomes(tmp_path / "merged") == outcomes(tmp_path / "whole")

    assert "shard 2/3" in cli("report", shards[0], shards[2], code=2)
    assert "twice" in cli("report", *shards, shards[0], code=2)
    subprocess.run(
        [*CLI, "verify", *SLICE, "--shard", "3/3", "--seed", "1", "--report", tmp_path / "other"]
    )
    assert "differ in their suite" in cli("report", *shards[:2], tmp_path / "other", code=2)
    shards[2].write_text(shards[2].read_text()[:-20])
    assert "truncated" in cli("report", *shards, code=2)


def test_fail_fast_and_last_failed(tmp_path):
    report = ("--report", tmp_path / "r")
    assert "stopped early" in cli("verify", *SLICE, "-j1", "--fail-fast", *report, code=1)
    assert list(outcomes(tmp_path / "r").values()).count("wrong") == 1
    cli("verify", *SLICE, *report, code=1)
    assert "4 cases: 4 pass" in cli("verify", *SLICE[:4], "--last-failed", *report)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.long
def test_resume_loses_no_result(tmp_path, stop):
    log, report = tmp_path / "log", tmp_path / "r"
    words = ["verify", "reverse/ranks/dtype=i*", "--backend", f"{FAULTY}:slow", "-j2"]
    words += ["--backend-option", f"log={log}", "--report", report]
    run = start_cli(*words)
    while not report.exists() or report.read_text().count("\n") < 10:
        time.sleep(0.02)
    run.send_signal(stop)
    assert run.wait() in (2, -signal.SIGKILL)
    time.sleep(0.5)  # for the workers to notice
    finished = len(outcomes(report))
    log.unlink()
    assert "truncated" in cli("report", report, code=2)
    assert "another suite" in cli(*words, "--resume", "--seed", "1", code=2)
    assert "72 cases: 72 pass" in cli(*words, "--resume")
    assert finished < len(log.read_text().split()) == 72  # the finished ones ran again, as a check


@pytest.mark.long
def test_two_runs_do_not_share_a_report(tmp_path):
    words = ["verify", "abs/basic", "--report", tmp_path / "r"]
    run = subprocess.Popen(
        [*CLI, *words, "--command", "sh -c 'touch began; sleep 600'"], cwd=tmp_path
    )
    while not (tmp_path / "began").exists():
        time.sleep(0.02)
    try:
        assert "another run is writing" in cli(*words, code=2)
    finally:
        run.terminate()
        run.wait()
