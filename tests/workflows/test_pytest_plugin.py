"""The plugin, in real pytest runs, against the command line's outcomes."""

import socket
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from support import ROOT, cli, outcomes, run_pytest, write

BACKEND = """
    import tosa_conformance as tosa

    def run(model, inputs):
        dtype = next(iter(model.signature.outputs.values())).dtype.label
        if dtype == "i32":
            raise tosa.Rejected("no int32")
        if dtype == "f16":
            raise tosa.Unsupported("no fp16")
        outputs = tosa.evaluate(model, inputs)
        return [outputs[0][::-1]] if dtype == "i8" else outputs
"""
GLOBS = ("reverse/basic", "reverse/axis_range")
SELECTION = [word for glob in GLOBS for word in ("--tosa-cases", glob)]


def pytest_outcomes(folder):
    tests = ElementTree.parse(folder / "result.xml").findall(".//testcase")
    return {
        test.get("name").rstrip("]").rpartition("[")[2]: test.find(".//property").get("value")
        for test in tests
    }


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "mine.py", BACKEND)
    cli("verify", *GLOBS, "--backend", "mine:run", "--report", "cli.jsonl", code=1, cwd=tmp_path)
    assert len(set(outcomes(tmp_path / "cli.jsonl").values())) == 5
    return tmp_path


@pytest.mark.parametrize("spread", [[], ["-n", "2"]])
@pytest.mark.parametrize("own_test", [False, True])
@pytest.mark.long
def test_outcomes_equal_the_command_lines(project, spread, own_test):
    if own_test:
        write(
            project / "test_mine.py",
            "import mine\ndef test_it(tosa_case):\n    tosa_case.check(mine.run)",
        )
    backend = [] if own_test else ["--tosa-backend", "mine:run"]
    assert "elements differ" in run_pytest(project, *SELECTION, *backend, *spread, code=1)
    assert pytest_outcomes(project) == outcomes(project / "cli.jsonl")


@pytest.mark.long
def test_gateways_on_loopback(project):
    servers, gateways = [], []
    for _ in range(2):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        server = [sys.executable, "-um", "execnet.script.socketserver", address]
        servers.append(subprocess.Popen(server, cwd=project, stdout=subprocess.PIPE, text=True))
        while "Entering Accept loop" not in servers[-1].stdout.readline():
            assert servers[-1].poll() is None
            time.sleep(0.01)
        gateways += ["--tx", f"socket={address}//chdir={project}"]
    try:
        run_pytest(
            project, *SELECTION, "--tosa-backend", "mine:run", "--dist", "load", *gateways, code=1
        )
    finally:
        for server in servers:
            server.kill()
            server.communicate()
    assert pytest_outcomes(project) == outcomes(project / "cli.jsonl")


@pytest.mark.long
def test_expectations_are_strict_xfails(project):
    cli("verify", *GLOBS, "--backend", "mine:run", "--write-baseline", "known.toml", cwd=project)
    write(
        project / "pyproject.toml",
        '[tool.tosa-conformance]\nbackend = "mine:run"\nexpect = ["known.toml"]',
    )
    assert "12 xfailed" in run_pytest(project, "--tosa", *SELECTION, code=0)
    assert "XPASS(strict)" in run_pytest(project, *SELECTION, "--tosa-backend", "builtin", code=1)


def test_no_false_green(project):
    unsupported = ["--tosa-backend", "mine:run", "--tosa-partial", "--tosa-dtype", "f16"]
    assert "no case passed" in run_pytest(project, *SELECTION, *unsupported, code=1)
    assert "no case matches" in run_pytest(
        project, "--tosa-backend", "builtin", "--tosa-cases", "x/y", code=4
    )
    write(project / "test_lazy.py", "def test_it(tosa_case):\n    pass")
    assert "did not call tosa_case.check" in run_pytest(project, *SELECTION, code=1)


def test_it_is_inert_until_used(tmp_path):
    write(
        tmp_path / "test_other.py",
        """
        import sys
        def test_it():
            assert "tosa_conformance.pytest_plugin" in sys.modules
            assert not {"numpy", "click", "tosa_conformance.ops"} & set(sys.modules)
    """,
    )
    assert "1 passed" in run_pytest(tmp_path, code=0)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["--tosa-backend", "builtin", "-k", "test_unit"], 1),
        (["--tosa-backend", "builtin", "-k", "test_unit", "-n", "1"], 1),
        ([], 1),
        (["--tosa-backend", ""], 4),
        (["--tosa-backend", "narrow:Narrow"], 4),
        (["--tosa-backend", "builtin", "--collect-only"], 0),
    ],
)
def test_asking_for_cases_and_running_none_fails(tmp_path, words, code):
    write(tmp_path / "test_unit.py", "def test_unit():\n    assert __name__")
    narrow = """
        import tosa_conformance as tosa
        class Narrow(tosa.Backend):
            claim = tosa.Claim(profiles=[])
    """
    write(tmp_path / "narrow.py", narrow)
    run_pytest(tmp_path, "--tosa-cases", "abs/basic", *words, code=code)


UNRELATED = """
    import pytest
    @pytest.fixture
    def tosa_case():
        return 7
    def test_it(tosa_case):
        assert tosa_case == 7
"""


def test_a_fixture_of_the_users_with_our_name_is_left_alone(tmp_path):
    write(tmp_path / "test_other.py", UNRELATED)
    assert "1 passed" in run_pytest(tmp_path, code=0)


@pytest.mark.long
@pytest.mark.parametrize(
    "old", [["pytest==7.2.1", "pluggy==1.0.0"], ["pytest==6.2.5", "pluggy==0.13.1"]]
)
def test_an_older_pytest_runs_its_own_tests(tmp_path, monkeypatch, old):
    install = [sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path / ".old", *old]
    subprocess.run(install, check=True, capture_output=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / ".old"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # xdist needs a newer one
    write(tmp_path / "test_other.py", UNRELATED)
    ours = "-p", "tosa_conformance.pytest_plugin"
    assert old[0].replace("==", "-") in run_pytest(tmp_path, *ours, code=0)
    assert "needs pytest 8" in run_pytest(tmp_path, *ours, "--tosa-backend=builtin", code=4)


def test_a_run_without_a_verdict_exits_2_and_one_that_only_compiles_passes(tmp_path):
    (tmp_path / "lab").mkdir()
    assert "no verdict" in run_pytest(
        tmp_path, "--tosa-cases=abs/basic", "--tosa-results=lab", code=2
    )
    validator = f"--tosa-backend={ROOT}/tests/faulty.py:Validator"
    run_pytest(tmp_path, "--tosa-cases=abs/basic", validator, code=0)
