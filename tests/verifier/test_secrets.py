"""Passwords and tokens stay out of all that we write, and the rest of a command stays in."""

import json
import shlex

import pytest
from support import ROOT, cli, files_of, run_pytest, write

import tosa_conformance as tosa
from tosa_conformance.core.redaction import Secrets

SECRET = "made-up-9xq"


@pytest.mark.parametrize(
    "command",
    [
        "run --password {}",
        "run --api-key={} --fast",
        "run --authToken '{} and more'",
        "env BOARD_PASSWORD={} run",
        "run -token {}",
        "run --url https://me:{}@board.invalid/run",
        "run 'https://board.invalid/?a=1&access_token={}&b=2'",
        "curl -H 'Authorization: Bearer {}'",
        "curl -H 'X-Api-Key: {}'",
        "curl -u me:{}",
        "sshpass -p {} ssh board",
        "sshpass -p{} ssh board",
        "sh -c 'run --secret {}'",
        """run --json '{{"password": "{}"}}'""",
        "run ghp_{}0123456789",
    ],
)
def test_a_secret_is_found_by_its_place_or_its_form(command):
    options = {"command": command.format(SECRET)}
    hidden = Secrets(options).hidden_in_options(options)["command"]
    assert SECRET not in hidden
    assert "***" in hidden and shlex.split(hidden)[0] == command.split()[0]


@pytest.mark.parametrize(
    "command",
    [
        "opt --pass-pipeline=builtin.module(cse) {mlir} -o {out}",
        "run --token-file /run/token --max-tokens 4096 --no-auth {desc}",
        "ssh -p 2222 me@board run --keyword spotting",
        "run --url https://board.invalid:8080/run",
    ],
)
def test_what_is_no_secret_stays(command):
    assert Secrets(command).hidden_in_options(command) == command


def test_a_short_one_and_one_from_the_environment_are_hidden(monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", SECRET)
    options = {"pin": 123, "command": f"run -x {SECRET} --password abc abc.tosa"}
    hidden = {"pin": "***", "command": "run -x *** --password *** abc.tosa"}
    assert Secrets(options).hidden_in_options(options) == hidden


@pytest.mark.parametrize(
    "backend",
    [
        ["backend=mine:run", f"backend-option=password={SECRET}"],
        ["backend=mine:Device"],
        [f"command=sh -c 'echo $0 $1; exit 1' --token {SECRET}"],
    ],
)
@pytest.mark.long
def test_no_file_and_no_output_has_it(tmp_path, backend):
    script = f"""
        import tosa_conformance as tosa
        def run(model, inputs, password):
            raise RuntimeError(f"cannot log in with {{password}}")
        class Device(tosa.Backend):
            settings = {{"lab": {{"api_key": "-".join({SECRET.split("-")})}}}}
            def run(self, model, inputs):
                run(model, inputs, self.settings["lab"]["api_key"])
    """
    write(tmp_path / "mine.py", script)
    words = ["abs/basic/dtype=i32*", *(f"--{word}" for word in backend)]
    views = [f"--{view}=out/{view}" for view in ("report", "html", "junit", "markdown")]
    printed = cli("verify", *words, *views, "--write-baseline=out/k.toml", cwd=tmp_path, code=1)
    printed += cli("shrink", *words, "--shrink-seconds=0", "-o", "out/bug", cwd=tmp_path)
    options = (f"--tosa-{word}" for word in [f"cases={words[0]}", *backend])
    printed += run_pytest(tmp_path, *options, code=1)
    files = files_of(tmp_path / "out") | {"xml": (tmp_path / "result.xml").read_bytes()}
    assert [name for name, data in files.items() if SECRET.encode() in data] == []
    assert SECRET not in printed and "***" in printed


def test_nor_has_an_error(tmp_path):
    for words in ["--command", f"missing --password {SECRET}"], ["--backend-option", SECRET]:
        assert SECRET not in cli("verify", "abs/basic", *words, code=2)
    write(tmp_path / "pyproject.toml", f'[tool.tosa-conformance]\ncommand = "run --token={SECRET}')
    assert SECRET not in cli("verify", cwd=tmp_path, code=2)
    with pytest.raises(tosa.InputError) as error:
        tosa.verify(
            "command",
            tosa.Selection("abs/basic"),
            options={"command": f"missing --password {SECRET}"},
        )
    assert SECRET not in str(error.value)


def test_nor_has_a_view_of_an_older_report(tmp_path):
    header, *rest = (ROOT / "tests/data/format-2/report.jsonl").read_text().splitlines()
    header = json.loads(header)
    header["backend"]["settings"] = {"password": SECRET}
    header["rerun"] += f" --backend-option password={SECRET}"
    write(tmp_path / "old", "\n".join([json.dumps(header), *rest]))
    printed = cli("report", "old", "-o", "new", cwd=tmp_path, code=1)
    assert SECRET not in printed + (tmp_path / "new").read_text()
