"""Nobody tests the oracle by accident, and mistakes are refused before the run."""

import shlex

import pytest
from support import ROOT, cli, write

import tosa_conformance as tosa
from tosa_conformance.verifier.reports import summary
from tosa_conformance.workflows.settings import read_settings

BACKEND = """
    import numpy as np, tosa_conformance as tosa
    def zeros(model, inputs):
        open("ran", "w").close()
        return [np.zeros_like(each) for each in tosa.evaluate(model, inputs)]
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write(tmp_path / "mine.py", BACKEND)
    (tmp_path / "build").mkdir()
    monkeypatch.chdir(tmp_path)


def settings(folder, text):
    write(folder / "pyproject.toml", f"[tool.tosa-conformance]\n{text}")


def rerun_words(output):
    return shlex.split(output.split("rerun: tosa-conformance ")[1].splitlines()[0])


@pytest.mark.parametrize("flag", ["--backend", "--command", "--process", "--results"])
def test_an_empty_backend_is_an_error(flag):
    assert f"{flag} is empty" in cli("verify", "abs/basic", flag, "", code=2)


def test_so_it_is_in_settings_and_the_api(tmp_path):
    settings(tmp_path, 'backend = ""')
    with pytest.raises(tosa.InputError, match="backend is empty"):
        read_settings(tmp_path)
    with pytest.raises(tosa.InputError, match="name is empty"):
        tosa.verify("", tosa.Selection("abs/basic"))


def test_the_default_says_that_it_is_a_self_check():
    assert "This was a self-check" in cli("verify", "abs/basic")
    assert "This was a self-check" in cli("verify", "abs/basic", "--write-baseline", "k.toml")


def test_settings_are_found_from_a_subfolder_and_keep_their_paths(tmp_path):
    settings(tmp_path, 'backend = "mine:zeros"\nreport = "r.jsonl"')
    write(tmp_path / "build/pyproject.toml", "[tool.ruff]\n")
    output = cli("verify", "abs/basic", code=1, cwd="build")
    assert (tmp_path / "r.jsonl").exists()
    assert "1 case: 1 wrong" in cli(*rerun_words(output), code=1, cwd="build")


@pytest.mark.parametrize("table", ["tool.tosa_conformance", "Tool.TOSA-Conformance"])
def test_another_spelling_of_the_table_is_read(tmp_path, table):
    write(tmp_path / "pyproject.toml", f'[{table}]\nBackend = "mine:zeros"\njobs = 2.0')
    assert repr(read_settings(tmp_path)) == "{'backend': 'mine:zeros', 'jobs': 2}"


@pytest.mark.parametrize(
    "table",
    [
        "tool.tosa-conformence",
        "tools.tosa-conformance",
        "tosa-conformance",
        "tool.tosa",
        "tool.tosa.conformance",
        "tool.tosa-conformance]\n[tool.tosa_conformance",
    ],
)
def test_a_misspelt_table_is_refused(tmp_path, table):
    write(tmp_path / "pyproject.toml", f'[{table}]\nbackend = "mine:zeros"')
    with pytest.raises(tosa.InputError, match=r"write one \[tool.tosa-conformance\]"):
        read_settings(tmp_path / "build")


def test_other_tools_tables_are_left_alone(tmp_path):
    text = '[tool.tosa-tools]\nlevel = 1\n[dependency-groups]\ntosa-conformance = ["x"]'
    write(tmp_path / "pyproject.toml", text)
    assert read_settings(tmp_path) == {}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--html", "build"], "it is a folder"),
        (["--junit", "mine.py/j.xml"], "cannot write mine.py/j.xml"),
        (["--write-baseline", "build"], "it is a folder"),
        (["--markdown", "a", "--report", "a"], "would replace the file of --report"),
        (["--expect", "k.toml", "--report", "k.toml"], "would replace an input"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_the_run(tmp_path, words, message):
    write(tmp_path / "k.toml", "")
    assert message in cli("verify", "abs/basic", "--backend", "mine:zeros", *words, code=2)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("command", ["fuzz", "shrink"])
def test_so_is_a_folder_for_findings(tmp_path, command):
    words = [command, "abs/basic", "--backend", "mine:zeros", "-o", "."]
    assert "not part of a suite" in cli(*words, code=2)
    assert not (tmp_path / "ran").exists()


def test_a_rerun_command_works_under_any_settings_and_writes_nothing(tmp_path):
    text = 'backend = "mine:zeros"\ntier = "smoke"\nop = "add"\nreport = "r.jsonl"'
    settings(tmp_path, text)
    output = cli("verify", "--tier", "standard", "--op", "abs", "abs/ranks/dtype=i32*", code=1)
    report = (tmp_path / "r.jsonl").read_text()
    assert "1 case: 1 wrong" in cli(*rerun_words(output), code=1)
    assert (tmp_path / "r.jsonl").read_text() == report


def test_the_apis_rerun_command_names_its_backend():
    report = tosa.verify(f"{ROOT}/tests/faulty.py:zeros", tosa.Selection("abs/basic"), seed=3)
    _, *words = shlex.split(summary.rerun_command(report, report.results[0]))
    assert report.results[0].message.splitlines()[1] in cli(*words, code=1)


def test_a_term_that_selects_nothing_is_pointed_out():
    assert "no selected case matches abs/basik" in cli("list", "abs/basic", "abs/basik")
    assert "Warning" not in cli("list", "abs/basic", "ABS/bas*", "abs/")


@pytest.mark.parametrize("arguments", [{"timeout": 0}, {"timeout": float("nan")}, {"jobs": 0}])
def test_the_api_refuses_what_the_command_line_does(arguments):
    with pytest.raises(tosa.InputError):
        tosa.verify("builtin", tosa.Selection("abs/basic"), **arguments)
