"""Each way to plug a backend in, and backends that misbehave in every way we know."""

import json
import os
import subprocess
import sys
import time

import jsonschema
import pytest
from support import CLI, ROOT, cli, is_gone, one_case, outcomes, python_command, report_lines, write

import tosa_conformance as tosa
from tosa_conformance.core import limits
from tosa_conformance.verifier.backends.external.files import Scratch
from tosa_conformance.verifier.backends.external.process import SCHEMA_FILE

FAULTY, EXAMPLES = ROOT / "tests/faulty.py", ROOT / "examples"
ABS = ("abs/basic", "--tosa-version", "1.0")  # i32, f16, bf16 and f32, in that order


def verify(tmp_path, *words, code):
    cli("verify", *words, "-j1", "--report", tmp_path / "r.jsonl", code=code, cwd=tmp_path)
    return list(outcomes(tmp_path / "r.jsonl").values())


@pytest.mark.long
def test_a_command_that_applies_the_inverse_permutation(tmp_path):
    script = """
        import json, sys, numpy as np, tosa_conformance as tosa
        desc, graph, out = json.load(open(sys.argv[1])), open(sys.argv[2], "rb").read(), sys.argv[3]
        perms = tosa.Model(graph).graph.main.nodes[0].attributes["perms"]
        x = np.load(f"{out}/{desc['ifm_file'][0]}")
        np.save(f"{out}/{desc['ofm_file'][0]}", x.transpose(np.argsort(perms)))
    """
    command = python_command(
        write(tmp_path / "my backend.py", script), "{desc}", "{graph}", "{out}"
    )
    output = cli("verify", "transpose/layouts/dtype=i32,*", "--command", command, code=1)
    assert "4 cases: 4 wrong" in output
    assert "has shape" in output
    assert "elements differ" in output
    rerun = output.split("rerun: tosa-conformance ")[1].splitlines()[0]
    again = subprocess.run(
        f"{sys.executable} -m tosa_conformance {rerun}", shell=True, capture_output=True
    )
    assert b"1 case: 1 wrong" in again.stdout


@pytest.mark.parametrize(
    ("script", "valid", "invalid"),
    [
        ("exit 2", "rejected-valid", "inconclusive"),
        ("exit 3", "unsupported", "unsupported"),
        ("exit 1", "crash", "crash"),
        ("kill -SEGV $$", "crash", "crash"),
        ("sleep 600", "timeout", "timeout"),
        ("yes", "timeout", "timeout"),
        ("true", "wrong", "accepted-invalid"),
        ("echo junk > $0/result_0.npy", "wrong", "accepted-invalid"),
        ("head -c 130 $0/input_0.npy > $0/result_0.npy", "wrong", "accepted-invalid"),
        ("truncate -s 50G $0/result_0.npy", "wrong", "accepted-invalid"),
        ("mkfifo $0/result_0.npy", "wrong", "accepted-invalid"),
        ("ln -s /dev/zero $0/result_0.npy", "wrong", "accepted-invalid"),
        ("rm -r $0", "wrong", "accepted-invalid"),
    ],
)
@pytest.mark.long
def test_a_command_that_misbehaves(tmp_path, script, valid, invalid):
    words = ["reverse/bad_axis", "--timeout", "2", "--command", f"sh -c '{script}' {{out}}"]
    assert verify(tmp_path, *words, code=1) == [valid, invalid]


@pytest.mark.parametrize("ending", ["exit 0", "wait"])
@pytest.mark.long
def test_a_command_leaves_no_process_behind(tmp_path, ending):
    script = f"sleep 600 & echo $! >> pids; setsid sleep 600 & echo $! >> pids; {ending}"
    assert "pass" not in verify(
        tmp_path, "reverse/bad_axis", "--timeout", "2", "--command", f"sh -c '{script}'", code=1
    )
    pids = list(map(int, (tmp_path / "pids").read_text().split()))
    assert len(pids) == 8  # each of the two failures is confirmed
    assert all(map(is_gone, pids))


def test_killing_the_verifier_kills_the_backend(tmp_path):
    command = "sh -c 'echo $$ > pid; sleep 600'"
    run = subprocess.Popen([*CLI, "verify", "reverse/bad_axis", "--command", command], cwd=tmp_path)
    while not (tmp_path / "pid").exists() or not (tmp_path / "pid").read_text():
        time.sleep(0.05)
    run.kill()
    run.wait()
    assert is_gone(int((tmp_path / "pid").read_text()))


def test_a_command_sees_nothing_that_tells_the_answer(tmp_path):
    script = "ls $0 >> seen; echo $0 >> seen; cat $0/desc.json $0/test.tosa >> seen"
    verify(tmp_path, "reverse/bad_axis", "--command", f"sh -c '{script}' {{out}}", code=1)
    seen = (tmp_path / "seen").read_bytes()
    assert b"ifm_file" in seen
    assert not any(
        word in seen for word in (b"expected", b"bad_axis", b"reverse", b"case.json", b"compliance")
    )


def test_exit_codes_can_be_chosen(tmp_path):
    words = ["reverse/bad_axis", "--command", "sh -c 'exit 7'"]
    assert verify(tmp_path, *words, "--rejected-exit", "7", code=1)[0] == "rejected-valid"
    assert verify(tmp_path, *words, "--unsupported-exit", "7", code=1)[0] == "unsupported"


@pytest.mark.parametrize(
    "words",
    [
        ["no/such/case"],
        ["--op", "dim", "--rank", "9"],
        [*ABS, "--command", "no-such-program"],
        [*ABS, "--command", "true {dsec}"],
        [*ABS, "--backend", "no_such_module:run"],
        [*ABS, "--backend", "builtin", "--command", "true"],
        [*ABS, "--process", "true"],
        [*ABS, "--suite", "nowhere"],
        [*ABS, "--shard", "3/2"],
        ["exp/basic", "--backend", f"{FAULTY}:Stateless"],
    ],
)
def test_no_verdict(words):
    assert "Error" in cli("verify", *words, code=2)


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        *((fault, "crash") for fault in ("exit", "sys.exit", "abort", "children")),
        *((fault, "timeout") for fault in ("hang", "flood")),
        *((fault, "wrong") for fault in ("none", "text")),
    ],
)
@pytest.mark.long
def test_a_python_backend_that_misbehaves_costs_one_case(tmp_path, fault, outcome):
    options = {"fault": fault, "log": str(tmp_path / "pid")}
    selection = tosa.Selection("abs/basic", claim=tosa.Claim(version="1.0"))
    report = tosa.verify(f"{FAULTY}:on_f16", selection, options=options, timeout=3)
    assert [result.outcome for result in report.results] == ["pass", outcome, "pass", "pass"]
    assert fault != "children" or is_gone(int((tmp_path / "pid").read_text()))


def test_a_case_that_spoils_a_batch_is_isolated(tmp_path):
    assert verify(tmp_path, *ABS, "--backend", f"{FAULTY}:Batching", code=1) == [
        "pass",
        "crash",
        "pass",
        "pass",
    ]


def test_a_validator_accepts_valid_graphs_and_passes_the_gate_with_them(tmp_path):
    backend = ["--backend", f"{FAULTY}:Validator"]
    assert verify(tmp_path, "reverse/bad_axis", *backend, code=0) == ["accepted", "pass"]
    assert set(verify(tmp_path, *ABS, *backend, code=0)) == {"accepted"}


def test_the_claim_deselects_and_variables_must_persist(tmp_path):
    assert verify(tmp_path, "variable/basic", "--backend", f"{FAULTY}:Stateless", code=1) == [
        "wrong"
    ]
    (line,) = report_lines(tmp_path / "r.jsonl").values()
    assert line["message"].startswith("invocation 2")


def test_the_python_examples(tmp_path):
    function = ["--backend", f"{EXAMPLES}/numpy_function.py:run", "--partial"]
    found = verify(tmp_path, "--op", "reverse", "--tier", "smoke", *function, code=0)
    assert set(found) == {"pass", "unsupported"}
    found = verify(
        tmp_path, "*/basic", "--backend", f"{EXAMPLES}/numpy_class.py:Interpreter", code=0
    )
    assert set(found) == {"pass", "unsupported"}


def test_an_entry_point(tmp_path):
    (tmp_path / "mine-1.dist-info").mkdir()
    write(tmp_path / "mine-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    write(
        tmp_path / "mine-1.dist-info/entry_points.txt",
        "[tosa_conformance.backends]\nmine = tosa_conformance:evaluate\n",
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert "mine: 4 cases: 4 pass" in cli("verify", *ABS, "--backend", "mine", env=environment)


MIXED = ("identity/basic/dtype=[bf]*", "reverse/bad_axis", "cond_if/twice")


@pytest.mark.long
def test_the_command_and_process_examples(tmp_path):
    command = python_command(EXAMPLES / "command.py", "{desc}", "{out}")
    assert set(verify(tmp_path, *MIXED, "--command", command, code=0)) == {"pass"}
    process = python_command(EXAMPLES / "process.py")
    assert verify(tmp_path, *MIXED, "--process", process, code=0) == ["pass"] * 6
    assert "The adapter works" in cli("check-adapter", "--process", process)


@pytest.mark.long
def test_a_noisy_process_is_restarted_and_gets_requests_that_fit_the_schema(tmp_path):
    script = f"""
        import json, os, sys, time
        sys.path.append({str(EXAMPLES)!r})
        from command import main
        for line in sys.stdin:
            request = json.loads(line)
            open("requests", "a").write(line)
            print(line, "{{not json", "x" * 200_000, end="", flush=True)
            print("y" * 200_000, file=sys.stderr)
            reply = {{"name": "noisy"}}
            if request["command"] == "run":
                header = open(request["inputs"][0], "rb").read(40)
                if b"<f2" in header: os._exit(0)
                if b"<V2" in header: time.sleep(600)
                main(request["desc"], os.path.dirname(request["desc"]))
                reply = {{"sequence": request["sequence"], "status": "ok"}}
            print(json.dumps({{"tosa_protocol": 1, **reply}}), flush=True)
    """
    process = python_command(write(tmp_path / "noisy.py", script))
    found = verify(tmp_path, *ABS, "--process", process, "--timeout", "10", code=1)
    assert found == ["pass", "crash", "timeout", "pass"]
    for line in (tmp_path / "requests").read_text().splitlines():
        jsonschema.validate(json.loads(line), json.loads(SCHEMA_FILE.read_text()))


def test_recorded_results(tmp_path):
    cli("generate", *MIXED, "-o", tmp_path / "suite")
    subprocess.run(
        [sys.executable, EXAMPLES / "record_results.py", "suite", "lab"], cwd=tmp_path, check=True
    )
    words = ["--suite", "suite", "--results", "lab"]
    assert set(verify(tmp_path, *words, code=0)) == {"pass"}
    next(tmp_path.glob("lab/*/*/rejected.txt")).unlink()
    next(tmp_path.glob("lab/*/*/result_0.2.npy")).unlink()
    assert sorted(set(verify(tmp_path, *words, code=1))) == ["pass", "unanswered", "wrong"]


def test_the_adapter_check_tells_adapter_from_backend(tmp_path):
    script = """
        import tosa_conformance as tosa
        def run(model, inputs):
            return tosa.evaluate(model, inputs[::-1])
    """
    write(tmp_path / "swapped.py", script)
    output = cli("check-adapter", "--backend", "swapped:run", code=1, cwd=tmp_path)
    assert "ok    A tensor goes in and comes back" in output
    assert "FAIL  Inputs arrive in order" in output
    assert "The adapter works" in cli("check-adapter", "--backend", f"{FAULTY}:rank_5_slice")


def test_a_full_scratch_disk_is_not_blamed_on_the_backend(tmp_path, monkeypatch):
    case = one_case("abs/basic/dtype=i32,*")
    monkeypatch.setattr(limits, "MIN_SCRATCH_BYTES", 1 << 62)
    with pytest.raises(tosa.InputError, match="nearly full"):
        Scratch(tmp_path, case.model).next_invocation(case.invocations[0].inputs)
