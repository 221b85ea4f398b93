"""A result belongs to the exact backend that produced it."""

import subprocess
import sys

import pytest
from support import CLI, ROOT, cli, outcomes, python_command, write

BACKEND = """
    import numpy as np, tosa_conformance as tosa
    from kernels import WRONG

    class Device(tosa.Backend):
        name, version, settings = "device", "1", {"wrong": "masked"}

        def __init__(self, wrong=WRONG):
            self.wrong = wrong.split()

        def run(self, model, inputs):
            outputs = tosa.evaluate(model, inputs)
            return [np.zeros_like(x) if x.dtype.name in self.wrong else x for x in outputs]

    class Other(Device):
        pass
"""
ABS = ("verify", "abs/basic", "-j1")
DEVICE = (*ABS, "--backend", "mine:Device")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write(tmp_path / "mine.py", BACKEND)
    write(tmp_path / "kernels.py", "WRONG = ''")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "other",
    [
        ["--backend", "mine:Device", "--backend-option", "wrong=int32"],
        ["--backend", "mine:Other"],
        ["--backend", "mine:Device", "--partial"],
        ["--backend", "mine:Device", "--tosa-version", "1.1"],
    ],
)
@pytest.mark.long
def test_another_backend_neither_resumes_nor_merges(other):
    first = ["--shard", "1/2", "--report", "first"]
    cli(*DEVICE, *first)
    assert "cannot resume" in cli(*ABS, *other, *first, "--resume", code=2)
    subprocess.run([*CLI, *ABS, *other, "--shard", "2/2", "--report", "second"])
    assert "differ in their" in cli("report", "first", "second", code=2)


def test_a_change_to_a_module_that_the_backend_imports_makes_it_another(tmp_path):
    cli(*DEVICE, "--report", "r")
    cli(*DEVICE, "--report", "r", "--resume")
    write(tmp_path / "kernels.py", "WRONG = 'int32'")
    assert "another build" in cli(*DEVICE, "--report", "r", "--resume", code=2)


def test_a_change_to_a_commands_script_makes_it_another_but_its_log_does_not(tmp_path):
    script = write(tmp_path / "run.py", "import sys; open(sys.argv[1], 'a').write('x'); exit(3)")
    words = [*ABS, "--command", python_command(script, "log.txt"), "--report", "r"]
    cli(*words, code=1)
    cli(*words, "--resume", code=1)
    write(script, "exit(3)")
    assert "another build" in cli(*words, "--resume", code=2)


def test_other_recorded_results_are_another_backend(tmp_path):
    cli("generate", "abs/basic", "-o", "suite")
    subprocess.run(
        [sys.executable, ROOT / "examples/record_results.py", "suite", "lab"], check=True
    )
    words = ["verify", "--suite", "suite", "--results", "lab", "--report", "r"]
    cli(*words)
    next(tmp_path.glob("lab/*/*/result_0.npy")).write_bytes(b"junk")
    assert "another build" in cli(*words, "--resume", code=2)


def test_the_same_backend_in_another_folder_merges_and_whole_runs_stand_side_by_side(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    for name in "mine.py", "kernels.py":
        write(tmp_path / "elsewhere" / name, (tmp_path / name).read_text())
    cli(*DEVICE, "--shard", "1/2", "--report", "a1")
    cli(*DEVICE, "--shard", "2/2", "--report", "../a2", cwd="elsewhere")
    wrong = ["--backend-option", "wrong=int32"]
    cli(*DEVICE, *wrong, "--shard", "1/2", "--report", "b1", code=1)
    cli(*DEVICE, *wrong, "--shard", "2/2", "--report", "b2")
    output = cli("report", "a1", "b2", "b1", "a2", code=1)
    assert "5 cases: 5 pass" in output
    assert "5 cases: 4 pass, 1 wrong" in output


def test_a_backend_that_changes_during_the_run_gets_no_verdict(tmp_path):
    script = """
        import os, tosa_conformance as tosa
        class Device(tosa.Backend):
            validates_only = os.path.exists("crashed")
            def run(self, model, inputs):
                open("crashed", "w").close()
                os.abort()
    """
    write(tmp_path / "mine.py", script)
    assert "validates_only changed during the run" in cli(*DEVICE, code=2)


def test_last_failed_keeps_the_failures_that_it_does_not_rerun():
    cli(*DEVICE, "--backend-option", "wrong=int32 float32 float16", "--report", "r", code=1)
    again = [*DEVICE, "--last-failed", "--report", "r"]
    assert "2 cases did not run again" in cli(*again, "--dtype", "i32", code=1)
    assert "2 cases did not run again" in cli("report", "r", code=1)
    cli(*again, "--backend-option", "wrong=float32", "--fail-fast", code=1)
    cli(*again)
    assert [case_id.split("=")[1][:3] for case_id in outcomes("r")] == ["f32", "f16"]


def test_last_failed_reruns_all_of_a_shards_failures():
    words = [*DEVICE, "--shard", "1/2", "--report", "r"]
    cli(*words, "--backend-option", "wrong=int32 float32 float16", code=1)
    output = cli(*words, "--backend-option", "wrong=float16", "--last-failed", code=1)
    assert "3 cases: 2 pass, 1 wrong" in output


def compile_library(gain):
    source = f"int gain(void) {{ return {gain}; }}"
    words = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", "libk.so"]
    subprocess.run(words, input=source, text=True, check=True)


def link_program():
    source = "int gain(void); int main(void) { return gain() < 0; }"
    words = ["cc", "-xc", "-", "-o", "tool", "-L.", "-lk", "-Wl,-rpath,$ORIGIN"]
    subprocess.run(words, input=source, text=True, check=True)


@pytest.mark.parametrize(
    ("at_start", "in_run", "changed"),
    [
        ("ctypes.CDLL('./libk.so')", "pass", "libk.so"),
        ("pass", "ctypes.CDLL('./libk.so')", "libk.so"),
        ("pass", "subprocess.run(['./tool'], check=True)", "libk.so"),
        ("pass", "import kernels", "kernels"),
    ],
)
@pytest.mark.long
def test_a_library_or_a_late_import_is_part_of_the_build(tmp_path, at_start, in_run, changed):
    script = f"""
        import ctypes, subprocess, tosa_conformance as tosa
        {at_start}
        def run(model, inputs):
            {in_run}
            return tosa.evaluate(model, inputs)
    """
    write(tmp_path / "mine.py", script)
    compile_library(1)
    link_program()

    def shard(number, *more, code=0):
        words = "--backend=mine:run", f"--shard={number}/2", f"--report={number}"
        return cli(*ABS, *words, *more, code=code)

    shard(1), shard(2), shard(1, "--resume")
    cli("report", "1", "2")
    compile_library(2)
    write(tmp_path / "kernels.py", "WRONG = None")
    assert f"{changed} has changed" in shard(1, "--resume", code=2)
    shard(2)
    assert f"{changed} has changed" in cli("report", "1", "2", code=2)


def test_code_that_is_made_for_each_case_is_no_part_of_it(tmp_path):
    script = """
        import ctypes, os, subprocess, tosa_conformance as tosa
        def run(model, inputs):
            source = f"int made = {os.getpid()};"
            subprocess.run(["cc", "-shared", "-xc", "-", "-o", "case.so"], input=source, text=True)
            ctypes.CDLL("./case.so")
            return tosa.evaluate(model, inputs)
    """
    write(tmp_path / "mine.py", script)
    for number in 1, 2:
        cli(*ABS, "--backend=mine:run", f"--shard={number}/2", f"--report={number}")
    cli("report", "1", "2")


def test_resuming_notices_a_change_that_no_file_shows(tmp_path, monkeypatch):
    write(tmp_path / "kernels.py", "import os; WRONG = os.environ.get('BROKEN', '')")
    cli(*DEVICE, "--report", "r")
    finished = (tmp_path / "r").read_text()
    monkeypatch.setenv("BROKEN", "float16")
    assert "was `pass` and is now `wrong`" in cli(*DEVICE, "--report", "r", "--resume", code=2)
    assert (tmp_path / "r").read_text() == finished
