"""Writing keeps a folder, its permissions, and whatever else is in it."""

import shlex
import subprocess
import sys
import zipfile

import pytest
from support import CLI, cli, files_of, write

import tosa_conformance as tosa
from tosa_conformance.formats.saving import staged_files, write_text

ABS = tosa.Selection("abs/basic")


@pytest.mark.parametrize(("name", "mode"), [("suite", 0o2750), ("suite.zip", 0o640)])
def test_a_suite_keeps_its_permissions(tmp_path, name, mode):
    tosa.generate(tmp_path / name, ABS)
    (tmp_path / name).chmod(mode)
    tosa.generate(tmp_path / name, tosa.Selection("ceil/basic"))
    assert (tmp_path / name).stat().st_mode & 0o7777 == mode
    assert {case.info.op for case in tosa.cases(suite=tmp_path / name)} == {"CEIL"}


def test_so_does_a_file_and_an_empty_folder_stays(tmp_path):
    write(tmp_path / "private", "old").chmod(0o600)
    write_text(tmp_path / "private", "new")
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    (tmp_path / "suite/lost+found").mkdir(parents=True)
    tosa.generate(tmp_path / "suite", ABS)
    assert (tmp_path / "suite/lost+found").is_dir()


def test_edited_mlir_is_not_replaced(tmp_path):
    for _ in range(2):
        cli("generate", "abs/basic", "--mlir", "-o", tmp_path)
    next(tmp_path.rglob("test.mlir")).write_text("// mine")
    assert "test.mlir" in cli("generate", "abs/basic", "-o", tmp_path, code=2)


def test_mount_points_take_a_suite_and_a_report(tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    (tmp_path / "volume").mkdir()
    write(tmp_path / "outside", ""), write(tmp_path / "inside", "")
    steps = "generate abs/basic -o volume", "generate ceil/basic -o volume"
    steps += ("verify --suite volume --markdown inside",)
    script = "mount -t tmpfs none volume && mount --bind outside inside"
    script += "".join(f" && {shlex.join(CLI)} {step}" for step in steps)
    subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=tmp_path, check=True)
    assert "Gate passed" in (tmp_path / "outside").read_text()


@pytest.mark.parametrize("renames", range(2, 7))
def test_a_kill_in_the_middle_of_the_exchange_is_undone_or_finished(tmp_path, renames):
    script = f"""if True:
        import os, pathlib, sys
        from tosa_conformance.formats.saving import staged_files
        left = iter(range({renames}))
        def kill(event, _):
            if event == "os.rename" and next(left, None) is None:
                os._exit(9)
        sys.addaudithook(kill)
        with staged_files(pathlib.Path("index").absolute(), lambda: ["index", "a"]) as new:
            for name in "index", "b":
                (new / name).write_text("new")
    """
    for name in "index", "a", "mine":
        write(tmp_path / name, "old")
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    with staged_files(tmp_path / "index", list):
        pass
    old, new = {"index": b"old", "a": b"old"}, {"index": b"new", "b": b"new"}
    assert files_of(tmp_path) in [each | {"mine": b"old"} for each in (old, new)]


def test_a_zip_file_with_backslashes_is_read(tmp_path):
    identity = tosa.generate(tmp_path / "suite", ABS)
    with zipfile.ZipFile(tmp_path / "suite.zip", "w") as archive:
        for name, data in files_of(tmp_path / "suite").items():
            archive.writestr(f"suite/{name}".replace("/", "\\"), data)
    report = tosa.verify(suite=tmp_path / "suite.zip")
    assert report.passed and report.header.suite == identity


def test_generating_in_parallel_does_not_run_the_callers_script_again(tmp_path):
    script = """
        import multiprocessing, tosa_conformance as tosa
        multiprocessing.set_start_method("forkserver")  # as Python 3.14 has it
        print(tosa.generate("suite", tosa.Selection("abs/ranks"), jobs=2))
    """
    printed = subprocess.check_output(
        [sys.executable, write(tmp_path / "s.py", script)], cwd=tmp_path
    )
    assert printed.decode().split() == [
        tosa.generate(tmp_path / "one", tosa.Selection("abs/ranks"))
    ]
