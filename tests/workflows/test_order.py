"""The order of a run, and the samples and shards that are cut from it."""

import hashlib
import json
import random
from collections import Counter
from functools import cache

import pytest
from support import ROOT, Net, cli, report_lines

import tosa_conformance as tosa
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.order import shard_of
from tosa_conformance.workflows.case_sources import Origin

FAULTY = ROOT / "tests/faulty.py"
ZEROS = ("--backend", f"{FAULTY}:zeros")
SOME = {"ops": ("ADD", "CONV2D", "SLICE", "EXP")}


@cache
def ordered(**selection):
    return Origin().select(tosa.Selection(**selection)).in_order


def ids(sources):
    return [each.info.id for each in sources]


def test_a_start_of_the_order_has_every_operator_and_favours_networks():
    every = ordered()
    assert {each.info.op for each in every[:120]} == OPERATORS.keys() - {"CUSTOM"}
    tags = Counter(tag for each in every[:2000] for tag in each.info.tags)
    assert min(tags[tag] for tag in ("idiom", "pair", "random-graph", "lanes")) > 100
    assert tags["negative"] > 25

    def share(sources):
        return sum(each.info.dtypes[:1] in [("i8",), ("f32",)] for each in sources) / len(sources)

    assert share(every[:2000]) > share(every) + 0.1


def test_the_order_is_the_same_on_every_machine():
    text = "\n".join(ids(ordered(edition=2, **SOME)))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "22762f299eb1abb9"


@pytest.mark.parametrize("size", [1, 7, 100, 555])
def test_a_sample_is_the_start_of_the_order_with_whole_families(size):
    every, sample = ordered(**SOME), ordered(sample=size, **SOME)
    assert ids(sample) == ids(every[: len(sample)])
    assert size <= len(sample) < size + 20 and not every[len(sample)].info.twin
    assert {each.info.twin for each in sample} <= {None, *ids(sample)}


@pytest.mark.parametrize("size", [10, 100, 1000])
def test_a_later_edition_brings_no_older_case_into_a_sample(size):
    later = [each for each in ordered(sample=size, edition=2, **SOME) if each.info.edition == 1]
    assert later and set(ids(later)) <= set(ids(ordered(sample=size, edition=1, **SOME)))


@pytest.mark.long
def test_a_sample_is_the_same_from_a_stored_suite_and_never_conforms(tmp_path):
    cli("generate", "--op", "reverse", "-o", tmp_path / "suite.zip")
    listed = cli("list", "--op", "reverse", "--sample", 30)
    assert cli("list", "--suite", tmp_path / "suite.zip", "--sample", 30) == listed
    output = cli(
        "verify", "--sample", 30, "--profile", "PRO-INT", "--backend", "tosa_conformance:evaluate"
    )
    assert "a sample of 30" in output and "no proof of conformance" in output
    assert "a sample is a number of cases from 1" in cli("list", "--sample", 0, code=2)


@pytest.mark.long
def test_a_baseline_of_a_sample_excuses_nothing_outside_it(tmp_path):
    words = ["verify", "--op", "slice", "--valid-only", "--backend", f"{FAULTY}:zeroed_slice"]
    cli(*words, "--sample", 40, "--write-baseline", tmp_path / "known.toml")
    cli(*words, "--sample", 40, "--expect", tmp_path / "known.toml")
    cli(*words, "--sample", 20, "--expect", tmp_path / "known.toml")
    cli(*words, "--sample", 60, "--expect", tmp_path / "known.toml", code=1)


def test_a_sample_of_a_model_has_the_whole_model(tmp_path):
    net = Net()
    value = net.input("f32", [1, 2, 3])
    for op in "ABS", "EXP", "CEIL", "SIGMOID":
        value = net.op(op, value)
    assert cli("list", "--model", net.saved(tmp_path, value), "--sample", 1) == "model/net/whole\n"


@pytest.mark.parametrize("count", [2, 5, 16])
def test_shards_are_balanced_and_few_cases_move_when_others_are_added(count):
    def places(sources):
        shards = [shard_of(sources, number, count) for number in range(1, count + 1)]
        assert sum(map(len, shards)) == len(sources)
        assert max(map(len, shards)) < 1.12 * len(sources) / count
        return {each.info.id: number for number, shard in enumerate(shards) for each in shard}

    before, after = places(ordered(edition=1, **SOME)), places(ordered(**SOME))
    assert sum(before[key] != after[key] for key in before) < 0.25 * len(before)
    assert all(
        after[each.info.twin] == after[each.info.id] for each in ordered(**SOME) if each.info.twin
    )


def test_no_shard_is_empty_and_that_of_a_sample_starts_that_of_the_whole():
    valid, rng = ordered(valid_only=True, **SOME), random.Random(0)
    for count in (rng.randint(2, 40) for _ in range(5)):
        for number in range(1, count + 1):
            (first,) = shard_of(valid[:count], number, count)
            assert shard_of(valid[:300], number, count)[0] is first


def test_fail_fast_meets_the_last_operator_early(tmp_path):
    backend = ("--backend", f"{FAULTY}:zeroed_slice")
    words = ["--op", "abs,add,slice", "--valid-only", "--fail-fast", "--report", tmp_path / "run"]
    cli("verify", *words, *backend, code=1)
    assert len(report_lines(tmp_path / "run")) < 100


def test_a_stopped_run_shows_its_causes_and_has_no_verdict(tmp_path):
    whole, cut = tmp_path / "whole.jsonl", tmp_path / "cut.jsonl"
    cli("verify", "abs/basic", "exp/basic", *ZEROS, "--report", whole, code=1)
    lines = whole.read_text().splitlines(keepends=True)
    for kept in lines[:5], lines[:-1]:
        cut.write_text("".join(kept))
        views = ["--junit", tmp_path / "junit.xml", "-o", tmp_path / "again.jsonl"]
        output = cli("report", cut, *views, code=2)
        assert "ABS" in output and "No verdict: the report is truncated" in output
        assert 'name="gate"' in (tmp_path / "junit.xml").read_text()
        cli("report", tmp_path / "again.jsonl", code=2)
        for more in ["--write-baseline", tmp_path / "known.toml"], ["--diff", whole]:
            assert "truncated" in cli("report", cut, *more, code=2)
    cli("verify", "abs/basic", "--report", whole)
    cut.write_text("".join(whole.read_text().splitlines(keepends=True)[:-1]))
    assert "Gate passed" not in cli("report", cut, code=2)
    assert json.loads(whole.read_text().splitlines()[-1])["passed"]
