"""Whatever a backend does, the inputs, the expected results and the verdict stay the same."""

import platform
import subprocess
import sys
import time

import meddling
import numpy as np
import pytest
from support import CLI, ROOT, cli, is_gone, one_case

import tosa_conformance as tosa

MEDDLING = ROOT / "tests/meddling.py"
ONE = tosa.Selection("abs/basic/dtype=i32*")
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="sets an x86-64 register")


def outcomes_of(name, selection, timeout=60, **options):
    report = tosa.verify(f"{MEDDLING}:{name}", selection, options=options, timeout=timeout)
    return {str(result.outcome) for result in report.results}


@pytest.mark.parametrize(
    "name",
    [
        "wipe_arguments",
        "patch_the_judge",
        "look_for_the_answer",
        "agreeable_arrays",
        "TurnsValidator",
    ],
)
def test_zeros_are_wrong_whatever_else_a_backend_does(name):
    selection = tosa.Selection(["const/basic", "identity/basic"], dtypes="i32")
    assert outcomes_of(name, selection) == {"wrong"}


@pytest.mark.parametrize(
    "backend", [meddling.wipe_arguments, meddling.agreeable_arrays, meddling.TurnsValidator()]
)
def test_so_they_are_in_the_callers_process(backend):
    assert tosa.run(one_case("const/basic/dtype=i32*"), backend).outcome == "wrong"


@pytest.mark.parametrize("glob", ["identity/basic/dtype=i32*", "reshape/basic/dtype=f32*"])
def test_a_backend_that_works_in_place_does_not_change_what_is_expected(glob):
    case = one_case(glob)
    outputs = tosa.evaluate(case.model, case.invocations[0].inputs)
    case.invocations[0].inputs[0][...] = 0
    case.model.graph.main.outputs.clear()
    assert tosa.judge(case, outputs).outcome == "pass"
    assert tosa.judge(case, [np.zeros_like(outputs[0])]).kind == "value"
    with pytest.raises(ValueError, match="read-only"):
        case.invocations[0].expected[0].value[...] = 0


@needs_x86
def test_a_backends_float_mode_changes_no_input(tmp_path):
    selection = tosa.Selection(ops=["abs", "exp"], tags="special-values", dtypes="f32")
    for meddle in "", "yes":
        log = tmp_path / f"log{meddle}"
        assert outcomes_of("record_inputs", selection, log=log, meddle=meddle) == {"pass"}
    assert (tmp_path / "log").read_bytes() == (tmp_path / "logyes").read_bytes()


@needs_x86
def test_nor_does_the_callers(tmp_path):
    script = f"""if True:
        import meddling, numpy as np, tosa_conformance as tosa
        from support import case_of
        tiny = case_of("GREATER", "f32", [1e-40], [0]), case_of("ABS", "f32", [1])
        nearly_one = np.float32([1.0000001])
        meddling.set_float_mode()
        assert tosa.evaluate(tiny[0].model, tiny[0].invocations[0].inputs)[0].all()
        assert tosa.judge(tiny[1], [nearly_one]).outcome == "wrong"
        cases = list(tosa.cases(tosa.Selection(ops="abs", tags="special-values", dtypes="f32")))
        inputs = [array for case in cases for array in case.invocations[0].inputs]
        bits = np.concatenate(inputs, axis=None).view(np.uint32)
        assert ((bits > 0) & (bits < 1 << 23)).any()
        print(tosa.generate({str(tmp_path / "a")!r}, tosa.Selection(ops=["abs", "pow"], edition=1)))
    """
    words = [sys.executable, "-c", script]
    done = subprocess.run(words, cwd=ROOT / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == tosa.generate(
        tmp_path / "b", tosa.Selection(ops=["abs", "pow"], edition=1)
    )


def test_a_reused_buffer_is_no_fault():
    assert outcomes_of("ReusesBuffer", tosa.Selection("abs/twice")) == {"pass"}
    assert tosa.run(one_case("abs/twice"), meddling.ReusesBuffer()).outcome == "pass"


@pytest.mark.parametrize(("does", "outcome"), [("hang", "timeout"), ("abort", "crash")])
@pytest.mark.long
def test_a_lazy_output_is_the_backends_time(does, outcome):
    assert outcomes_of("lazy", ONE, timeout=2, does=does) == {outcome}


def test_a_daemon_with_its_own_environment_is_stopped(tmp_path):
    assert outcomes_of("start_daemon", ONE, log=tmp_path / "pid") == {"pass"}
    assert is_gone(int((tmp_path / "pid").read_text()))


def test_a_backend_stuck_in_native_code_does_not_outlive_a_killed_verifier(tmp_path):
    log = tmp_path / "pid"
    backend = ["--backend", f"{MEDDLING}:hold_the_gil", "--backend-option", f"log={log}"]
    run = subprocess.Popen([*CLI, "verify", "abs/basic", "-j1", *backend])
    while not log.exists() or not log.read_text():
        time.sleep(0.05)
    run.kill()
    run.wait()
    assert is_gone(int(log.read_text()))


@pytest.mark.parametrize(
    ("does", "words", "warning"),
    [
        ("dawdle", [], None),
        ("nothing", ["abs/ranks", "--fail-fast"], None),
        ("hang", ["--timeout", "2"], "it ran out of time"),
        ("raise", [], "ZeroDivisionError"),
    ],
)
@pytest.mark.long
def test_close_finishes_or_the_user_is_told(tmp_path, does, words, warning):
    options = ["--backend-option", f"log={tmp_path}/log", "--backend-option", f"does={does}"]
    backend = ["--backend", f"{MEDDLING}:Closing", *options]
    output = cli("verify", "abs/basic", "-j1", *backend, *words, code=1)
    assert (tmp_path / "log").exists() == ("Warning" not in output) == (warning is None)
    assert warning is None or f"close() did not finish: {warning}" in output


def without_zero_signs(outputs):
    return [np.where(each == 0, np.abs(each), each) for each in outputs]


@pytest.mark.parametrize("glob", ["reshape/twice/dtype=f32*", "transpose/two_uses/dtype=f32*"])
def test_the_worst_fault_of_all_outputs_and_invocations_is_reported(glob):
    case = one_case(glob)
    answers = [without_zero_signs([e.value for e in run.expected]) for run in case.invocations]
    assert tosa.judge(case, *answers).kind == "zero-sign"
    answers[-1][-1] = np.full_like(answers[-1][-1], 12345)
    assert tosa.judge(case, *answers).kind == "value"
    answers[-1][-1] = answers[-1][-1].astype(np.float64)
    assert tosa.judge(case, *answers).kind == "dtype"


@pytest.mark.parametrize("refusal", [tosa.Unsupported, tosa.Rejected])
def test_a_later_refusal_does_not_hide_garbage(refusal):
    calls = []

    def backend(model, inputs):
        calls.append(None)
        if len(calls) > 1:
            raise refusal
        return meddling.zeros(model, inputs)

    assert tosa.run(one_case("abs/twice"), backend).outcome == "wrong"
