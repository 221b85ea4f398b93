"""A baseline notices lost ground, and keeps its verdict when an upgrade adds cases."""

import json
import subprocess
import time
import tomllib
from itertools import product
from random import Random
from subprocess import PIPE

import pytest
from support import CLI, ROOT, cli, one_case, outcomes, run_pytest, write

import tosa_conformance as tosa
from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.formats.saving import locked
from tosa_conformance.testcase.selection import id_matcher
from tosa_conformance.verifier.gate.patterns import Patterns

BACKEND = """
    import numpy as np, tosa_conformance as tosa

    class Device(tosa.Backend):
        partial = True

        def __init__(self, lacks="", wrong="", profile="all", validates=""):
            self.lacks, self.wrong = lacks.split(), wrong.split()
            self.claim = tosa.Claim(profiles=[profile], extensions=["all"])
            self.validates_only = bool(validates)

        def run(self, model, inputs):
            if inputs[0].dtype.name in self.lacks:
                raise tosa.Unsupported("no such type")
            outputs = tosa.evaluate(model, inputs)
            return [np.zeros_like(x) if x.dtype.name in self.wrong else x for x in outputs]
"""
CASES = ("reverse/basic", "reverse/axis_range")
EVERYTHING = '[[expect]]\ncases = "*"\noutcome = "wrong"\nreason = ""\nstrict = false'
WRITE, EXPECT = ("--write-baseline", "known.toml"), ("--expect", "known.toml")


@pytest.fixture(autouse=True)
def known(tmp_path, monkeypatch):
    write(tmp_path / "mine.py", BACKEND)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "known.toml"


def verify(*words, code=0, **options):
    pairs = [f"--backend-option={key}={value}" for key, value in options.items()]
    return cli("verify", "-j1", "--backend", "mine:Device", *pairs, *words, code=code)


@pytest.mark.parametrize(
    ("loss", "outcome"),
    [
        ({"lacks": "int8 float16"}, "unsupported"),
        ({"lacks": "int8", "profile": "pro-int"}, "unsupported"),
        ({"lacks": "int8", "validates": "yes"}, "accepted"),
    ],
)
@pytest.mark.long
def test_a_pass_that_is_lost_fails_the_gate_until_the_baseline_accepts_it(tmp_path, loss, outcome):
    verify(*CASES, *WRITE, lacks="int8")
    assert f"passed before, and now {outcome}" in verify(*CASES, *EXPECT, code=1, **loss)
    words = [f"--tosa-backend-option={key}={value}" for key, value in loss.items()]
    words += ["--tosa-backend=mine:Device", "--tosa-expect=known.toml"]
    output = run_pytest(tmp_path, *words, *(f"--tosa-cases={glob}" for glob in CASES), code=1)
    assert "it passed when the baseline was written" in output
    verify(*CASES, *WRITE, **loss)
    verify(*CASES, *EXPECT, **loss)


def test_gains_and_cases_that_the_baseline_never_ran_are_no_loss():
    verify(*CASES, *WRITE, lacks="int8")
    verify(*CASES, "reverse/ranks/*form=input*", *EXPECT, lacks="int8")
    verify(*CASES, *EXPECT)
    verify(*CASES, *WRITE)
    verify(*CASES, *EXPECT, lacks="int8", code=1)


def test_a_baseline_of_one_shard_knows_only_that_shard():
    verify("abs/basic", "--shard", "1/2", *WRITE)
    verify("abs/basic", *EXPECT, lacks="int64")
    verify("abs/basic", *EXPECT, lacks="int32", code=1)


def test_a_diff_notices_a_claim_that_shrank():
    verify("abs/basic", "--report", "old")
    verify("abs/basic", "--report", "new", profile="pro-int")
    assert "Regressions: 3 cases" in cli("report", "--diff", "old", "new", code=1)


def test_entries_that_are_not_strict_are_pointed_out(known):
    write(known, '[[expect]]\ncases = "*"\noutcome = "wrong"\nreason = ""\nstrict = false')
    assert "would hide a failure of 4 cases" in verify("abs/basic", *EXPECT, wrong="int32")


def test_rewriting_keeps_comments(known):
    text = """\
        # Ask before you edit this.
        format_version = 1

        # Fixed soon.
        [[expect]]
        reason = "Bug 1"
        outcome = "wrong"
        cases = "abs/basic/dtype=f16*"

        # The integer unit.
        [[expect]]
        reason = "Bug 2"  # since March
        outcome = "wrong"
        cases = [
          "abs/basic/dtype=i32*",  # the common one
          "neg/other",  # not run
        ]
    """
    write(known, text)
    verify("abs/basic", *WRITE, wrong="int32 float32")
    written = known.read_text()
    assert "Bug 1" not in written
    for line in text.splitlines():
        assert "#" not in line or line.strip() in written
    assert "# The integer unit.\n[[expect]]" in written
    verify("abs/basic", *WRITE, wrong="int32 float32")
    assert known.read_text() == written
    verify("abs/basic", *EXPECT, wrong="int32 float32")


@pytest.fixture
def two_editions(tmp_path):
    old = {"name": "old", "dtype": ["i32", "f16"]}
    new = {"name": "new", "edition": 2, "dtype": ["f32", "bf16"]}
    spec = {"format_version": 2, "op": "ABS", "groups": [old, new]}
    return "--specs", write(tmp_path / "abs.json", json.dumps(spec))


@pytest.mark.parametrize(
    ("head", "code"),
    [
        ("format_version = 1", 0),
        ("format_version = 2\nedition = 1", 0),
        ("format_version = 2\nedition = 2", 1),
        ('format_version = 2\nedition = "Latest"', 1),
        ("format_version = 2", 2),
        ("format_version = 2\nedition = 99", 2),
        ("# known failures: none yet", 1),
        ("edition = 1", 0),
    ],
)
def test_cases_newer_than_the_file_are_reported_and_do_not_gate(two_editions, known, head, code):
    write(known, head)
    output = verify(*two_editions, *EXPECT, wrong="float32", code=code)
    assert ("New since edition 1: 2 cases, 1 failing" in output) == (code == 0)


def test_an_old_glob_does_not_demand_that_new_cases_fail(two_editions, known):
    entry = '[[expect]]\ncases = "abs/*/dtype=f*"\noutcome = "wrong"\nreason = "Bug 3"'
    write(known, f"format_version = 1\n{entry}")
    verify(*two_editions, *EXPECT, wrong="float16")
    verify(*two_editions, *EXPECT, wrong="float16 int32", code=1)


def test_rewriting_the_file_brings_the_new_cases_into_the_gate(two_editions, known):
    verify(*two_editions, wrong="float32", code=1)
    assert "2 cases: 2 pass" in verify(*two_editions, "--edition", "1", *WRITE, wrong="float32")
    verify(*two_editions, *EXPECT, wrong="float32 bfloat16")
    verify(*two_editions, *WRITE, wrong="float32")
    assert f"edition = {LATEST_EDITION}" in known.read_text().splitlines()[:3]
    verify(*two_editions, *EXPECT, wrong="float32")
    verify(*two_editions, *EXPECT, wrong="float32 bfloat16", code=1)


def test_an_edition_that_does_not_exist_is_refused():
    for edition in 0, 99, "1":
        with pytest.raises(tosa.InputError, match="edition"):
            tosa.Selection(edition=edition)


def entries(known):
    return tomllib.loads(known.read_text()).get("expect", [])


def test_a_cause_has_one_entry_whose_patterns_match_no_pass(known):
    verify("abs/ranks", "abs/basic", "abs/special*", *WRITE, "--report=run", wrong="float16")
    (entry,) = (each for each in entries(known) if each.get("kind") == "value")
    assert entry["reason"].startswith("ABS") and "only for f16" in entry["reason"]
    failed = {case_id for case_id, outcome in outcomes("run").items() if outcome != "pass"}
    globs = [glob for each in entries(known) for glob in each["cases"]]
    assert set(filter(id_matcher(globs), outcomes("run"))) == failed
    assert len(globs) < len(failed) / 2


def test_a_pattern_says_nothing_of_cases_that_were_not_tested(known):
    verify("abs/ranks", "--dtype=f16", *WRITE, wrong="float16", code=1)
    assert entries(known)[0]["cases"] == ["abs"]
    verify("abs/ranks", *EXPECT, wrong="float16")
    verify("abs/ranks", *EXPECT, wrong="float16 float32", code=1)


@pytest.mark.parametrize(
    ("command", "is_typed"),
    list(product(["--write-baseline", "--prune-baseline"], [False, True])),
)
@pytest.mark.long
def test_a_narrower_run_changes_only_its_own_cases(known, command, is_typed):
    if is_typed:
        write(known, '[[expect]]\ncases = "abs/ranks/dtype=f16*"\noutcome = "wrong"\nreason = "B"')
    else:
        verify("abs/ranks", *WRITE, wrong="float16")
    (before,) = entries(known)
    verify("abs/ranks", "--rank=2", command, known)
    (after,) = entries(known)
    assert after["reason"] == before["reason"]
    verify("abs/ranks", "--rank=2", *EXPECT)
    verify("abs/ranks", "--rank=2", *EXPECT, wrong="float16", code=1)
    verify("abs/ranks", "--exclude=*rank=2*", *EXPECT, wrong="float16")


@pytest.mark.long
def test_pruning_drops_what_is_fixed_and_absorbs_nothing(known):
    verify("abs/basic", *WRITE, wrong="float16 float32", lacks="int32")
    write(known, f"# Mine.\n{known.read_text()}")
    prune = "abs/basic", "--prune-baseline", known
    assert "Took 2 cases" in verify(*prune, wrong="float32 bfloat16", code=1)
    assert known.read_text().startswith("# Mine.")
    verify("abs/basic", *EXPECT, wrong="float32")
    for worse in {"wrong": "float32 bfloat16"}, {"wrong": "float32 float16"}, {"lacks": "int32"}:
        verify("abs/basic", *EXPECT, **{"wrong": "float32"} | worse, code=1)
    unchanged = known.read_text()
    verify(*prune, lacks="float32", code=1)
    assert known.read_text() == unchanged
    verify(*prune)
    assert not entries(known)


@pytest.mark.long
def test_report_writes_applies_and_prunes_as_verify_does(known):
    def shards(**faults):
        for n in 1, 2:
            words = (
                "--shard",
                f"{n}/2",
                "--report",
                n,
                "--expect",
                write(known.with_name("all"), EVERYTHING),
            )
            verify(*CASES, *words, **faults)
        return "report", 1, 2

    verify(*CASES, *WRITE, wrong="float16", lacks="int8")
    by_verify = known.read_text()
    known.unlink()
    merged = shards(wrong="float16", lacks="int8")
    cli(*merged, *WRITE)
    assert known.read_text() == by_verify
    cli(*merged, *EXPECT)
    assert "passed before" in cli(*shards(wrong="float16", lacks="int8 int16"), *EXPECT, code=1)
    assert "claims less" in cli(*shards(profile="pro-int"), *EXPECT, code=2)
    assert "unexpected pass" in cli(*shards(), *EXPECT, code=1)
    cli(*merged, "--prune-baseline", known)
    cli(*merged, *EXPECT)


def test_a_released_report_makes_a_baseline_that_it_passes():
    report = ROOT / "tests/data/format-1/report.jsonl"
    cli("report", report, *WRITE)
    cli("report", report, *EXPECT)


def test_only_entries_that_match_no_case_at_all_are_pointed_out(known):
    globs = '["abs/ranks/*rank=3*", "clz/basic", "abs/rnaks"]'
    write(known, f'[[expect]]\ncases = {globs}\noutcome = "wrong"\nreason = ""')
    assert "selection:\n  abs/rnaks\n\n" in verify("abs/basic", *EXPECT)


@pytest.mark.parametrize("seed", range(20))
def test_patterns_match_exactly_the_ids_that_they_are_made_for(seed):
    random = Random(seed)
    ids = [
        f"{op}/{group}/n={n},in={m},k={k}"
        for op, group in product(["add", "add_shape", "sub", "mul"], ["a", "ab", "b"])
        for n, m, k in product([1, 10, 2], [1, 2], ["x", "xy"])
    ]
    words = random.sample(["n=1,", "in=1", "/ab/", "add/", "k=xy", "n=10", "/b/n=2"], 3)
    owners = {i: next((w for w in words if w in i and random.random() < 0.97), None) for i in ids}
    globs = Patterns(owners).covering([i for i in ids if owners[i]], lambda owner: True)
    for word in set(words) & set(owners.values()):
        assert list(filter(id_matcher(globs[word]), ids)) == [i for i in ids if owners[i] == word]


@pytest.mark.parametrize("origin", ["suite", "specs", "model", "target"])
@pytest.mark.long
def test_a_baseline_of_other_cases_says_nothing_of_the_built_in_ones(tmp_path, origin):
    spec = {"format_version": 2, "op": "ABS", "groups": [{"name": "own", "dtype": ["f16", "i32"]}]}
    target = 'format_version = 1\nname = "t"\ndtypes = ["f16", "i32"]'
    cli("generate", "abs/basic", "--dtype=f16,i32", "-o", "suite")
    write(tmp_path / "specs", json.dumps(spec))
    write(tmp_path / "target", target)
    (tmp_path / "model.tosa").write_bytes(one_case("abs/basic/dtype=i32*").model.flatbuffer)
    words = [f"--{origin}", "model.tosa" if origin == "model" else origin]
    words += ["abs/basic"] * (origin == "target")
    verify(*words, *WRITE, wrong="float16")
    verify(*words, *EXPECT, wrong="float16")
    others = "abs/basic", "--dtype=f32,bf16", *EXPECT
    verify(*others, lacks="float32")
    verify(*others, wrong="float32", code=1)


@pytest.mark.long
def test_nor_does_a_baseline_of_the_built_in_ones_speak_of_a_users_specs(tmp_path):
    spec = {"format_version": 2, "op": "ABS", "groups": [{"name": "own", "dtype": ["f16", "i32"]}]}
    own = "--specs", write(tmp_path / "own.json", json.dumps(spec)), *EXPECT
    verify("--op=abs", "--dtype=f16", "--tier=smoke", *WRITE, wrong="float16", code=1)
    verify("--op=abs", "--dtype=i32", "--exclude-tag=chain", *WRITE)
    verify(*own, lacks="int32")
    verify(*own, wrong="float16", code=1)


def test_the_cases_that_a_target_adds_gate_under_an_old_file(tmp_path, known):
    write(known, "format_version = 1")
    target = write(tmp_path / "t.toml", 'format_version = 1\nname = "t"\noperators = ["ABS"]')
    verify("--target", target, "--tag=target", *EXPECT, wrong="int32", code=1)


def test_a_backends_own_file_does_not_apply(tmp_path):
    write(tmp_path / "all.toml", EVERYTHING)
    write(tmp_path / "mine.py", BACKEND.replace("partial = True", 'expectations = "all.toml"'))
    verify("abs/basic", wrong="int32", code=1)


@pytest.mark.long
def test_runs_that_update_one_baseline_at_once_lose_nothing(tmp_path):
    ops = "abs", "ceil", "floor", "negate"
    wrong = "--backend=mine:Device", "--backend-option=wrong=float16"
    for op in ops:
        cli("verify", f"{op}/basic", "-j1", *wrong, "--report", op, code=1)
    with locked(tmp_path / "known.toml"):
        runs = [subprocess.Popen([*CLI, "report", op, *WRITE], stdout=PIPE) for op in ops]
        for run in runs:  # each has printed its report, and is about to write
            run.stdout.readline()
        time.sleep(0.3)
        assert not (tmp_path / "known.toml").exists()
    assert [run.communicate() and run.returncode for run in runs] == [0] * len(ops)
    verify(*(f"{op}/basic" for op in ops), *EXPECT, wrong="float16")
    assert not list(tmp_path.glob(".*"))
