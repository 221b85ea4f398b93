"""Writing, reading and importing suites."""

import json
import re
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from support import CLI, assert_same_band, cli, files_of, one_case, outcomes, start_cli

import tosa_conformance as tosa
from tosa_conformance.formats import npy
from tosa_conformance.generators.importer import find_cases
from tosa_conformance.ops import OPERATORS, REMOVED
from tosa_conformance.suite import desc
from tosa_conformance.suite.index import index_hash, index_line, load_suite

SOME = ("--tier", "smoke", "--op", "transpose,exp,matmul,variable,while_loop,rescale,const,dim")


@pytest.fixture
def suite(tmp_path):
    tosa.generate(tmp_path / "a süite", tosa.Selection("exp/basic"))
    return tmp_path / "a süite"


def test_bytes_do_not_depend_on_jobs_or_selection_but_on_the_seed(tmp_path):
    for name, words in {
        "one": (*SOME, "-j1"),
        "two": (*SOME, "-j2"),
        "part": ("exp/basic",),
    }.items():
        cli("generate", *words, "-o", tmp_path / name)
    whole, part = files_of(tmp_path / "one"), files_of(tmp_path / "part")
    assert whole == files_of(tmp_path / "two")
    assert all(whole[name] == data for name, data in part.items() if name != "suite.json")
    cli("generate", "exp/basic", "--seed", "1", "-o", tmp_path / "seeded")
    assert files_of(tmp_path / "seeded").keys() == part.keys()
    assert load_suite(tmp_path / "seeded").identity != load_suite(tmp_path / "part").identity


@pytest.mark.long
def test_the_smoke_tier_passes_from_disk_and_stays_untouched(tmp_path):
    cli("generate", "--tier", "smoke", "-o", tmp_path / "suite")
    before = files_of(tmp_path / "suite")
    assert "Gate passed." in cli("verify", "--suite", tmp_path / "suite")
    assert files_of(tmp_path / "suite") == before
    assert max(map(len, before)) < 100


def test_a_stored_case_is_judged_like_one_in_memory(tmp_path):
    selection = tosa.Selection(
        tier="smoke", ops=["exp", "cast", "matmul", "greater", "rescale", "maximum"]
    )
    tosa.generate(tmp_path, selection)
    for built, stored in zip(tosa.cases(selection), tosa.cases(suite=tmp_path), strict=True):
        for ours, theirs in zip(
            built.invocations[0].expected, stored.invocations[0].expected, strict=True
        ):
            for a, b in zip(ours.bands, theirs.bands, strict=True):
                # Only a dot product's band is stored in less than its full precision.
                assert_same_band(ours.dtype, a, b, 2.0**-22 if a.tolerance.dot_product else 0)


def test_a_suite_is_replaced_but_nothing_else_is(suite, tmp_path):
    cli("generate", "abs/basic", "-o", suite)
    assert not (suite / "exp").exists()
    for stranger in suite / "notes.txt", load_suite(suite).cases[0].path / "result_0.npy":
        stranger.write_text("mine")
        before = files_of(suite)
        assert stranger.name in cli("generate", "exp/basic", "-o", suite, code=2)
        assert files_of(suite) == before
        stranger.unlink()
    (tmp_path / "other").mkdir()
    (tmp_path / "other/suite.json").write_text('{"mine": true}')
    cli("generate", "exp/basic", "-o", tmp_path / "other", code=2)
    assert (tmp_path / "other/suite.json").read_text() == '{"mine": true}'


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_the_old_suite(suite, stop):
    before = files_of(suite)
    run = start_cli("generate", "--op", "transpose,cast", "-j2", "-o", suite)
    while not list(suite.glob(".*partial*/new/*/*")):
        assert run.poll() is None
        time.sleep(0.01)
    run.send_signal(stop)
    assert run.wait() in (2, -signal.SIGKILL)
    assert {name: data for name, data in files_of(suite).items() if name[0] != "."} == before
    assert not list(suite.glob(".*partial*/new/suite.json"))
    time.sleep(0.5)  # for the workers to notice
    cli("generate", "abs/basic", "-o", suite)
    assert sorted(path.name for path in suite.iterdir()) == ["abs", "suite.json"]


def test_a_write_that_fails_loses_nothing(suite):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    before = files_of(suite)
    assert "cannot write" in cli(
        "generate", "add/special_pairs", "-o", suite, code=2, preexec_fn=no_room
    )
    assert files_of(suite) == before
    assert list(suite.parent.iterdir()) == [suite]


@pytest.mark.long
def test_two_runs_at_once_leave_one_whole_suite(tmp_path):
    runs = [
        subprocess.Popen([*CLI, "generate", "--op", op, "-o", tmp_path / "s"])
        for op in ("abs", "exp")
    ]
    assert 0 in [run.wait() for run in runs]
    assert len({case.info.op for case in tosa.cases(suite=tmp_path / "s")}) == 1


@pytest.mark.parametrize(
    "name",
    ["test.tosa", "desc.json", "input_0.npy", "expected_0.npy", "tolerance_0.npy", "case.json"],
)
def test_damage_is_not_blamed_on_the_backend(suite, name):
    path = load_suite(suite).cases[1].path / name
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert f"damaged: {path}" in cli("verify", "--suite", suite, code=2)


def test_a_changed_index_is_refused(suite):
    index = json.loads((suite / "suite.json").read_text())
    escape = [index["cases"][0] | {"folder": "../.."}, *index["cases"][1:]]

    def hash_of(cases):
        return index_hash(map(index_line, cases), whole=index["whole"], edition=index["edition"])

    for change, message in [
        ({"cases": index["cases"][1:]}, "match its hash"),
        ({"identity": "0" * 64}, "identity hash"),
        ({"cases": escape, "sha256": hash_of(escape)}, "not a folder inside"),
        ({"cases": [each | {"tags": []} for each in index["cases"]]}, "match its hash"),
        ({"whole": True}, "match its hash"),
        ({"edition": 1}, "match its hash"),
        ({"format_version": 99}, "upgrade"),
    ]:
        (suite / "suite.json").write_text(json.dumps(index | change))
        with pytest.raises(tosa.InputError, match=message):
            load_suite(suite)


def foreign(folder, case):
    folder.mkdir(parents=True)
    fields = desc.blind_desc(case.model.signature, 0)
    (folder / "desc.json").write_text(json.dumps(fields))
    (folder / "test.tosa").write_bytes(case.model.flatbuffer)
    for name, array in zip(fields["ifm_file"], case.invocations[0].inputs, strict=True):
        (folder / name).write_bytes(npy.encode(array))
    return fields


def test_import_gives_a_users_graph_its_expected_outputs(tmp_path):
    case = one_case("conv2d/quantised")
    foreign(tmp_path / "in/My Graph", case)
    foreign(tmp_path / "in/custom", next(tosa.cases(tosa.Selection(ops="custom"))))
    assert "leaves the result of CUSTOM to the implementation" in cli(
        "import", tmp_path / "in", "-o", tmp_path / "out"
    )
    imported = one_case("conv2d/imported/my_graph", suite=tmp_path / "out")
    np.testing.assert_array_equal(
        imported.invocations[0].expected[0].value, case.invocations[0].expected[0].value
    )
    cli("verify", "--suite", tmp_path / "out", "--report", tmp_path / "r")
    assert sorted(outcomes(tmp_path / "r").values()) == ["pass", "unjudged"]
    cli("verify", "--suite", tmp_path / "out", "--op", "custom", code=2)


def test_import_skips_removed_operators_only_when_asked(tmp_path, monkeypatch):
    foreign(tmp_path / "in/plain", one_case("abs/basic/dtype=i32*"))
    monkeypatch.setattr(OPERATORS["ABS"], "opcode", min(REMOVED))
    foreign(tmp_path / "in/scaled", one_case("abs/basic/dtype=f32*"))
    words = ["import", tmp_path / "in", "-o", tmp_path / "out"]
    assert "--skip-unsupported" in cli(*words, code=2)
    assert "Left out 1 case" in cli(*words, "--skip-unsupported")
    assert [case.info.id for case in load_suite(tmp_path / "out").cases] == ["abs/imported/plain"]
    (tmp_path / "in/plain/test.tosa").write_bytes(b"damaged")
    assert "not a TOSA flatbuffer" in cli(*words, "--skip-unsupported", code=2)


def test_import_reads_nothing_outside_its_folder_and_no_pickle(tmp_path):
    folder = tmp_path / "in/case"
    fields = foreign(folder, one_case("abs/basic"))
    shutil.move(folder / "input_0.npy", tmp_path / "secret.npy")
    (folder / "link.npy").symlink_to(tmp_path / "secret.npy")
    np.save(folder / "pickle.npy", np.array([{}], object))
    names = {
        "../../secret.npy": "outside",
        str(tmp_path / "secret.npy"): "outside",
        "link.npy": "outside",
    }
    for name, message in (names | {"pickle.npy": "holds no tensor"}).items():
        (folder / "desc.json").write_text(json.dumps(fields | {"ifm_file": [name]}))
        assert message in cli("import", tmp_path / "in", "-o", tmp_path / "out", code=2)
    assert not (tmp_path / "out").exists()


def test_show_prints_the_graph_and_the_rule():
    output = cli("show", "dim/bad_axis/dtype=f32,form=input,edit=rank")
    assert "DIM(t0, axis=2)" in output
    assert "must be rejected: dim.axis_range" in output


@pytest.mark.parametrize(
    ("glob", "change", "message"),
    [
        ("abs/basic/dtype=i32*", np.transpose, "it has shape [7, 5, 3]"),
        ("abs/basic/dtype=i32*", np.ravel, "it has shape [105]"),
        ("abs/basic/dtype=f32*", np.float64, "it holds float64"),
        ("abs/basic/dtype=i32*", lambda x: np.full(x.shape, 2**31), "outside -2147483648 to"),
        ("reverse/basic/dtype=i8*", lambda x: np.full(x.shape, 200, "u1"), "outside -128 to 127"),
        ("identity/basic/dtype=i4,*", lambda x: np.full(x.shape, 9, "i1"), "outside -8 to 7"),
        ("identity/basic/dtype=i48*", lambda x: np.full(x.shape, 2**47), "which is outside"),
    ],
)
def test_import_makes_no_input_fit(tmp_path, glob, change, message):
    case = one_case(glob)
    foreign(tmp_path / "in", case)
    np.save(tmp_path / "in/input_0.npy", change(case.invocations[0].inputs[0]))
    with pytest.raises(tosa.InputError, match=re.escape(message)):
        find_cases(tmp_path / "in")[0].load()


def test_import_takes_unsigned_values_where_the_graph_reads_them_so(tmp_path):
    case = one_case("cast/unsigned_basic/dtype=i8_i32*")
    foreign(tmp_path / "in", case)
    np.save(tmp_path / "in/input_0.npy", np.full(case.invocations[0].inputs[0].shape, 200, "u1"))
    (expected,) = find_cases(tmp_path / "in")[0].load().invocations[0].expected
    assert (expected.value == 200).all()


@pytest.mark.parametrize("with_valid_test", [False, True])
def test_rejecting_everything_passes_no_imported_test(tmp_path, with_valid_test):
    valid, negative = tosa.cases(tosa.Selection("reverse/bad_axis"))
    foreign(tmp_path / "in/bad", negative)
    if with_valid_test:
        foreign(tmp_path / "in/good", valid)
    assert "Wrote 2 cases" in cli("import", tmp_path / "in", "-o", tmp_path / "out")
    words = ["verify", "--suite", tmp_path / "out", "reverse/imported/bad"]
    assert "1 inconclusive" in cli(*words, "--command", "sh -c 'exit 2'", code=1)
    assert "2 pass" in cli(*words)
