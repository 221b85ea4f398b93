"""A failure runs again alone in a fresh process, and a crash between cases counts."""

import json
import tomllib

import pytest
from support import ROOT, cli, files_of, python_command, run_pytest, write

import tosa_conformance as tosa
from tosa_conformance.suite.index import load_suite
from tosa_conformance.verifier.reports.jsonl import read_report

BACKEND = """
    import ctypes, os, threading, time, tosa_conformance as tosa

    def count(name):
        with open(name, "a") as file:
            file.write("x")
        return os.path.getsize(name)

    damaged = False

    def run(model, inputs, fault):
        global damaged
        (output,), dtype = tosa.evaluate(model, inputs), inputs[0].dtype.name
        if fault == "state":
            if damaged:
                os.abort()
            damaged = dtype == "float16"
        if dtype != "int32":
            return [output]
        if fault == "steady" or (fault.isdigit() and count("runs") <= int(fault)):
            return [output ^ 1]
        if fault == "varying":
            output.flat[: count("runs")] ^= 1
        if fault == "late":
            threading.Thread(target=lambda: time.sleep(0.02) or ctypes.string_at(0)).start()
        return [output]
"""
WRITE, EXPECT = ("--write-baseline", "known.toml"), ("--expect", "known.toml")
I32 = "abs/basic/dtype=i32,shape=3_5_7,data=mixed"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write(tmp_path / "mine.py", BACKEND)
    monkeypatch.chdir(tmp_path)


def verify(fault, *words, code):
    backend = "--backend=mine:run", f"--backend-option=fault={fault}"
    return cli(
        "verify", "-j1", *backend, *(words if I32 in words else ("abs/basic", *words)), code=code
    )


def listed(tmp_path):
    entries = tomllib.loads((tmp_path / "known.toml").read_text()).get("expect", [])
    return [glob for entry in entries for glob in entry["cases"]]


@pytest.mark.parametrize(
    ("fault", "repeat", "words"),
    [
        ("steady", "steady", "Gate failed on 1 case.\n"),
        ("1", "flaky", "is flaky"),
        ("state", "after-others", "only after the earlier case abs/basic/dtype=f16"),
    ],
)
@pytest.mark.long
def test_a_failure_fails_the_gate_and_is_told_apart(tmp_path, fault, repeat, words):
    assert words in verify(fault, "--report=r", code=1)
    assert words in cli("report", "r", code=1)
    assert [each.repeat for each in read_report(tmp_path / "r").failures] == [repeat]
    (tmp_path / "runs").unlink(missing_ok=True)
    report = tosa.verify("mine:run", tosa.Selection("abs/basic"), options={"fault": fault})
    assert [each.repeat for each in report.failures] == [repeat]
    (tmp_path / "runs").unlink(missing_ok=True)
    options = "--tosa-backend=mine:run", f"--tosa-backend-option=fault={fault}"
    output = run_pytest(tmp_path, "--tosa-cases=abs/basic", *options, code=1)
    assert words in output or fault == "steady"


@pytest.mark.parametrize("fault", ["1", "3", "state"])
def test_a_baseline_never_lists_one_that_does_not_repeat(tmp_path, fault):
    verify("steady", *WRITE, code=0)
    assert "leaves out" in verify(fault, *WRITE, code=1)
    assert listed(tmp_path) == []


def test_a_flaky_case_is_excused_only_by_an_entry_that_says_so(tmp_path):
    entry = f'[[expect]]\ncases = ["{I32}"]\noutcome = "wrong"\nreason = "Flaky"\nstrict = false'
    write(tmp_path / "known.toml", entry)
    verify("1", *WRITE, code=1)
    assert listed(tmp_path) == [I32]
    (tmp_path / "runs").unlink()
    for _ in range(2):
        verify("1", *EXPECT, code=0)


def test_a_result_that_varies_keeps_its_verdict():
    verify("varying", *WRITE, code=0)
    verify("varying", *EXPECT, code=0)


def test_thousands_of_failures_are_confirmed_by_a_sample(monkeypatch):
    monkeypatch.setattr("tosa_conformance.workflows.confirm._ALL_UP_TO", 10)
    monkeypatch.setattr("tosa_conformance.workflows.confirm._SAMPLE", 5)
    report = tosa.verify(f"{ROOT}/tests/faulty.py:zeros", tosa.Selection("abs/ranks"))
    confirmed = [each for each in report.failures if each.repeat]
    assert len(confirmed) == len({each.dtypes for each in confirmed}) == 5 < len(report.failures)


@pytest.mark.long
def test_a_finding_holds_the_run_that_failed(tmp_path):
    backend = "--backend=mine:run", "--backend-option=fault=1"
    for command, code in (["shrink"], 0), (["fuzz", "--count=5", "-j1"], 1):
        (tmp_path / "runs").unlink(missing_ok=True)
        assert "is flaky" in cli(*command, I32, *backend, "-o", command[0], code=code)
        saved = (files_of(stored.path) for stored in load_suite(tmp_path / command[0]).cases)
        (files,) = (each for each in saved if b"is flaky" in each["README.md"])
        assert files["actual_0.npy"] != files["expected_0.npy"]


@pytest.mark.long
def test_a_crash_after_the_last_case_fails_the_run_at_every_front_door(tmp_path):
    output = verify("late", I32, "--report=r", "--junit=j.xml", code=1)
    assert f"after {I32}: killed by SIGSEGV" in output
    assert "SIGSEGV" in (tmp_path / "j.xml").read_text()
    assert "between two cases" in cli("report", "r", code=1)
    assert "between two cases" in verify("late", I32, "--report=r", "--resume", code=1)
    assert not tosa.verify("mine:run", tosa.Selection(I32), options={"fault": "late"}).passed
    options = "--tosa-backend=mine:run", "--tosa-backend-option=fault=late"
    assert "between two cases" in run_pytest(tmp_path, f"--tosa-cases={I32}", *options, code=1)
    verify("late", I32, *WRITE, code=1)
    entry = f'[[expect]]\ncases = "{I32}"\noutcome = "crash"\nreason = ""\nstrict = false'
    write(tmp_path / "known.toml", entry)
    verify("late", I32, *EXPECT, code=0)


def test_so_does_one_while_the_next_case_is_built(tmp_path):
    groups = [{"name": "a", "dtype": "i32", "shape": [1]}]
    groups += [{"name": "b", "dtype": "f32", "shape": [2000, 2000]}]
    write(tmp_path / "s.json", json.dumps({"format_version": 2, "op": "ABS", "groups": groups}))
    report = tosa.verify("mine:run", specs=["s.json"], options={"fault": "late"})
    assert (report.counts, report.exit_code) == ({"pass": 2}, 1)
    assert [crash.id for crash in report.crashes] == [report.results[0].id]


def test_and_one_of_a_long_lived_process_as_it_ends(tmp_path):
    script = """
        import json, os, sys
        for line in sys.stdin:
            request = json.loads(line)
            reply = {"name": "p", "validates_only": True}
            if request["command"] == "run":
                reply = {"sequence": request["sequence"], "status": "ok"}
            print(json.dumps({"tosa_protocol": 1} | reply), flush=True)
        os.abort() if sys.argv[1] == "abort" else sys.exit(1)
    """
    for ending, code in ("abort", 1), ("exit", 0):
        cli(
            "verify",
            I32,
            "--process",
            python_command(write(tmp_path / "p.py", script), ending),
            code=code,
        )
