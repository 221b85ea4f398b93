"""The shape of the project: its layers, its public API, and installing it elsewhere."""

import shutil
import site
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import ROOT, one_case

import tosa_conformance as tosa


def lint_imports(folder, changed_file=None, line=""):
    """import-linter cannot follow the folder mapping, so it gets a copy in the installed layout."""
    package = folder / "tosa_conformance"
    shutil.copytree(ROOT / "tosa_conformance", package)
    for name in "generators", "verifier":
        shutil.copytree(ROOT / name, package / name)
    if changed_file:
        with (package / changed_file).open("a") as file:
            file.write(f"\n{line}\n")
    program = Path(sys.executable).with_name("lint-imports")
    words = [program, "--no-cache", "--config", ROOT / "pyproject.toml"]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True)


def test_imports_keep_to_the_layers(tmp_path):
    done = lint_imports(tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("verifier/judge/tolerance.py", "from tosa_conformance import generators"),
        ("generators/writer.py", "from ..verifier import results"),
        ("ops/unary.py", "def late():\n    import tosa_conformance as tosa"),
    ],
)
def test_an_import_against_the_layers_is_found(tmp_path, file, line):
    assert "is not allowed to import" in lint_imports(tmp_path, file, line).stdout


def test_no_extra_asks_for_a_version_of_a_runtime():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    pins = "".join(path.read_text() for path in ROOT.glob("scripts/backends/pins*.txt"))
    for name in (each for key in extras.keys() - {"dev", "pytest"} for each in extras[key]):
        assert f"\n{name}==" in pins or name.startswith("tosa-conformance[")


def test_help_imports_no_numpy():
    script = "import sys, tosa_conformance.cli; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs/python-api.md").read_text()
    for name in tosa.__all__:
        assert getattr(tosa, name).__name__ == name
        assert f"`{name}" in manual


def test_validate_rejects_the_invalid_graphs_alone():
    for case in tosa.cases(
        tosa.Selection(["conv2d/attribute", "concat/operand_*", "pad/*"], tags="negative")
    ):
        if case.verdict == "valid":
            assert tosa.validate(case.model) is None
        else:
            with pytest.raises(tosa.Rejected, match=case.rules[0]):
                tosa.validate(case.model)


def test_a_backend_finds_operands_by_name_and_the_values_of_constants():
    main = one_case("pad/basic").model.graph.main
    named = tosa.operands(main.nodes[-1])
    assert list(named) == ["input1", "padding", "pad_const", "output"]
    assert main.constants().keys() == {named["padding"], named["pad_const"]}
    added = main.constants()[named["padding"]].reshape(-1, 2).sum(axis=1)
    assert tuple(added + main.tensors[named["input1"]].shape) == main.tensors[named["output"]].shape
    assert tosa.operands(tosa.Node("CONCAT", ["a", "b"], [])) == {"input1": ["a", "b"]}


def test_a_crash_names_the_error_that_caused_it():
    def run(model, inputs):
        raise RuntimeError("a pass failed") from ValueError("no scale")

    message = tosa.run(one_case("abs/basic"), run).message
    assert message.startswith("RuntimeError: a pass failed\nCaused by ValueError: no scale\n")


def test_a_rejection_needs_its_twin_in_the_api_too():
    twin, negative = tosa.cases(tosa.Selection("reverse/bad_axis"))
    assert tosa.run(negative, tosa.evaluate).outcome == "inconclusive"
    assert tosa.run(negative, tosa.evaluate, twin=twin).outcome == "pass"
    with pytest.raises(tosa.InputError):
        tosa.run(negative, tosa.evaluate, twin=one_case("abs/basic"))


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.long
def test_it_works_when_installed_outside_the_checkout(source, tmp_path):
    def run(*words, cwd=tmp_path):
        return subprocess.run(words, cwd=cwd, check=True, capture_output=True, text=True).stdout

    copy = tmp_path / "copy"
    shutil.copytree(
        ROOT,
        copy,
        ignore=shutil.ignore_patterns(".*", "output", "build", "*.egg-info", "__pycache__"),
    )
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", "dist", copy)
        (target,) = tmp_path.glob("dist/*.whl")
    else:
        author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for words in ["init"], ["add", "."], [*author, "commit", "-m", "test"]:
            run("git", *words, cwd=copy)
        target = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--no-deps", target)
    shutil.rmtree(copy)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    assert {path.name for path in packages.iterdir() if path.suffix != ".dist-info"} == {
        "tosa_conformance"
    }
    # Borrow the dependencies. A folder named this way has no say in where the project is found.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    run("venv/bin/tosa-conformance", "generate", "--op", "dim,exp", "--tier", "smoke")
    output = run(
        "venv/bin/tosa-conformance", "verify", "--suite", "output/suite", "--html", "r.html"
    )
    assert "Gate passed" in output
    data = [path for path in (ROOT / "verifier").rglob("*.*") if path.suffix != ".pyc"]
    assert all((packages / "tosa_conformance" / path.relative_to(ROOT)).exists() for path in data)
