"""A run that is limited in time."""

import re
import subprocess

import pytest
from support import ROOT, WITH_SCRIPTS, cli, report_lines, run_pytest, write

import tosa_conformance as tosa

BACKEND = """
    import time, tosa_conformance as tosa

    def run(model, inputs, pause="0.1", wrong=""):
        with open("starts", "a") as file:
            file.write(f"{time.time()}\\n")
        time.sleep(float(pause))
        outputs = tosa.evaluate(model, inputs)
        return [each * 0 for each in outputs] if wrong else outputs

    class Batched(tosa.Backend):
        batch_size = 4

        def prepare(self, models):
            time.sleep(0.4)

        def run(self, model, inputs):
            return tosa.evaluate(model, inputs)
"""
SOME = ("--op", "abs,exp,tile", "--valid-only", "--backend", "mine:run")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write(tmp_path / "mine.py", BACKEND)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def starts(folder):
    return list(map(float, (folder / "starts").read_text().split()))


@pytest.mark.parametrize("more", [[], ["-j2"], ["--shard", "2/3"], ["--pack", "4"]])
@pytest.mark.long
def test_it_gates_on_what_ran_and_names_the_sample_that_holds_it(folder, more):
    output = cli("verify", *SOME, *more, "--seconds", 6, "--report", "run.jsonl")
    assert starts(folder)[-1] - starts(folder)[0] < 6
    assert "Gate passed" in output and re.search(
        r"The time ran out, with [\d,]+ cases to go", output
    )
    assert "as the time ran out" in output
    size = re.search(r"`--sample (\d+)` in place of `--seconds`", output)[1]
    cli("verify", *SOME, *more, "--sample", size, "--backend-option=pause=0", "--report", "again")
    ran, again = report_lines("run.jsonl").keys(), report_lines("again").keys()
    assert ran <= again and (more or ran == again)
    if "--shard" not in more:
        assert f"--sample {size}" in cli("report", "run.jsonl")


@pytest.mark.long
def test_a_failure_fails_it_and_its_causes_are_sought_within_the_time(folder):
    output = cli("verify", *SOME, "--seconds", 6, "--backend-option=wrong=1", code=1)
    assert "Gate failed" in output and starts(folder)[-1] - starts(folder)[0] < 6


def test_with_no_time_for_a_case_there_is_no_verdict():
    assert "No verdict" in cli("verify", *SOME, "--seconds", 0.001, code=2)
    assert tosa.verify("mine:run", tosa.Selection(ops="abs"), seconds=0.001).exit_code == 2


@pytest.mark.long
def test_a_case_that_has_started_is_waited_for():
    words = ["--seconds", 6, "--timeout", 7, "--backend-option=pause=600"]
    assert "1 timeout" in cli("verify", *SOME, *words, code=1)


@pytest.mark.long
def test_timed_shards_merge_unless_one_was_cut_short_otherwise(folder):
    for number in 1, 2:
        cli("verify", *SOME, "--seconds", 6, "--shard", f"{number}/2", "--report", number)
    assert "The time ran out" in cli("report", 1, 2)
    assert "stopped early" in cli("report", 1, 2, "--write-baseline", "known.toml", code=2)
    (folder / "2").write_text("".join((folder / "2").read_text().splitlines(True)[:-1]))
    cli("report", 1, 2, code=2)


def test_a_baseline_takes_no_time_limit_and_one_in_the_settings_gives_way(folder):
    words = ["verify", "abs/basic", "--write-baseline", "known.toml"]
    assert "give --sample" in cli(*words, "--seconds", 100, code=2)
    write(folder / "pyproject.toml", "[tool.tosa-conformance]\nseconds = 0.001\nsample = 3")
    cli("verify", "abs/basic", code=2)
    assert "3 cases" in cli(*words)
    for bad in "0", "-1", "nan":
        assert "positive" in cli("verify", f"--seconds={bad}", code=2)


@pytest.mark.long
def test_under_pytest(folder):
    options = ["--tosa-op=abs,exp,tile", "--tosa-valid-only", "--tosa-backend=mine:run"]
    output = run_pytest(folder, *options, "--tosa-seconds=6", code=0)
    size = re.search(r"--tosa-sample (\d+) repeats what ran", output)[1]
    assert f"{size} passed" in output and "skipped" in output
    run_pytest(folder, *options, "--tosa-seconds=0.001", code=2)


def test_a_case_has_its_share_of_a_batchs_time():
    cli("verify", "abs/ranks", "--sample", 8, "--backend", "mine:Batched", "--report", "run")
    assert min(line["seconds"] for line in report_lines("run").values()) >= 0.1


@pytest.mark.long
def test_a_long_wait_shows_in_a_log(folder):
    write(folder / "late.py", "import time\ntime.sleep(5)\nfrom tosa_conformance import evaluate")
    assert "Starting the backend" in cli("verify", "abs/basic", "--backend", "late:evaluate")


@pytest.mark.long
def test_the_manual_bisects_with_no_verdict_as_a_skip(folder):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.run(
            ["git", *identity, *words], capture_output=True, text=True, check=True
        )

    right = "from tosa_conformance import evaluate as run"
    wrong = "import tosa_conformance as t\ndef run(m, x): return [t.evaluate(m, x)[0] * 0]"
    git("init")
    for number, code in enumerate([right, right, "not python", right, wrong, wrong]):
        write(folder / "mine.py", f"{code}\n# {number}")
        git("add", "mine.py")
        git("commit", "-m", f"change {number}")
    page = (ROOT / "docs/hunting.md").read_text()
    script = re.search(r"```sh\n(git bisect .*?)```", page, re.S)[1]
    environment = WITH_SCRIPTS | {"PYTHONDONTWRITEBYTECODE": "1"}
    script = script.replace("v1.4", "HEAD~5").replace("make", "true")
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=environment)
    assert re.search(r"is the first bad commit\n(.*\n)+? +change 4", done.stdout), done
