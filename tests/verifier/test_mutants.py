"""The mutants on a sample of cases. `tosa-conformance score` makes the claims about whole tiers."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner
from mutants.table import TABLE
from support import ROOT

import tosa_conformance as tosa
from tosa_conformance.cli import commands
from tosa_conformance.core.errors import InputError
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.backends.registry import BackendSpec, create_backend
from tosa_conformance.verifier.mutants import trial
from tosa_conformance.verifier.mutants.catalogue import MISTAKES, SKIPPERS, UNUSUAL
from tosa_conformance.verifier.mutants.score import score_cases
from tosa_conformance.verifier.mutants.trial import Finding, try_on
from tosa_conformance.verifier.results import Outcome
from tosa_conformance.workflows.case_sources import Origin

TAGS = [
    "block-scaled",
    *("permutation", "identity", "high-rank", "unit-axis", "long-axis", "view", "layout-rewrite"),
    *("padding-rewrite", "operator-rewrite", "fusion", "broadcast", "special-values"),
    *("rounding-tie", "zero-point", "unsigned", "per-channel", "nan-mode", "initial-value"),
    *("first-match", "accumulator", "overflow", "padding", "pad-value", "dot-product"),
    *("negative-offset", "shared-value", "several-outputs", "repeated-run", "constant", "splat"),
    *("mixed-operands", "dynamic-operands", "rank-0", "every-value", "shape-chain"),
    *("fast-path", "lanes", "idiom"),
]


@cache
def standard_tier():
    return Origin().select(Selection()).sources


def cases_of(op):
    return [source for source in standard_tier() if source.info.op == op]


def run(*arguments):
    return CliRunner().invoke(commands, [*arguments])


def test_every_mistake_is_described():
    assert sum(not mistake.equivalent for mistake in MISTAKES.values()) == 729
    for each in (MISTAKES | UNUSUAL).values():
        assert each.ops and each.clause and each.about.endswith("."), each.name
        assert set(each.tags) <= set(TAGS), each.name


def test_the_catalogue_has_every_module_of_mistakes():
    modules = {path.stem for path in (ROOT / "verifier/mutants/mistakes").glob("[a-z]*.py")}
    assert modules <= {
        mistake.change.__module__.rpartition(".")[2] for mistake in MISTAKES.values()
    }


@pytest.mark.long
def test_every_rule_that_a_case_breaks_has_a_skipper():
    broken = {source.outline()[0] for source in standard_tier() if source.info.twin}
    assert len(broken) > 400
    assert {f"skip-{rule}" for rule in broken} <= SKIPPERS.keys()


@pytest.mark.parametrize("tag", TAGS)
@pytest.mark.long
def test_a_tagged_case_catches_a_mutant_with_that_tag(tag):
    hunted = [mistake for mistake in MISTAKES.values() if tag in mistake.tags]
    tagged = [s for s in standard_tier() if tag in s.info.tags]
    assert any(score_cases([source], [each.name for each in hunted]).failed for source in tagged)


@pytest.mark.long
def test_no_mistake_is_simply_always_wrong():
    unproven = {name: mistake for name, mistake in MISTAKES.items() if not mistake.always_wrong}
    by_op = {op: [s for s in cases_of(op) if not s.info.twin] for op in OPERATORS}
    load = cache(lambda op, number: by_op[op][number].load())

    def passes_a_case(mistake):
        for op in mistake.ops:
            for number in range(len(by_op[op])):
                if try_on(mistake, load(op, number))[1].outcome is Outcome.PASS:
                    return True
        return False

    assert [name for name, mistake in unproven.items() if not passes_a_case(mistake)] == []


def test_unusual_implementations_pass_a_sample():
    sample = [source for source in standard_tier() if source.info.tier == "smoke"][::4]
    score = score_cases(sample, UNUSUAL)
    assert (score.failed, score.broke) == ({}, {})


def test_a_skipper_accepts_only_what_its_rule_alone_forbids():
    skipper = SKIPPERS["skip-transpose.perms_repeat"]
    negatives = [source.load() for source in cases_of("TRANSPOSE") if source.info.twin]
    outcomes = {case.rules: try_on(skipper, case)[1].outcome for case in negatives}
    assert outcomes.pop(("transpose.perms_repeat",)) is Outcome.ACCEPTED_INVALID
    assert set(outcomes.values()) == {Outcome.PASS}


def spin(op):
    while True:
        pass


@pytest.mark.parametrize(
    "change", [lambda op: op.no_such_thing, spin, lambda op: np.empty(1 << 30)]
)
def test_an_error_in_a_mutants_own_code_is_no_catch(change, monkeypatch):
    monkeypatch.setattr(trial, "CPU_SECONDS", 0.2)
    broken = replace(MISTAKES["intdiv-floors"], change=change)
    case = next(source for source in cases_of("INTDIV") if not source.info.twin).load()
    with trial.bounded_memory():
        assert try_on(broken, case)[0] is Finding.BROKE


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'intdiv-floors'"):
        create_backend(BackendSpec("mutant:intdiv-floor"))


@pytest.mark.parametrize(
    ("backend", "code"), [("mutant:intdiv-floors", 1), ("unusual:other-zero", 0)]
)
def test_variations_run_as_backends(backend, code):
    result = run("verify", "--op", "intdiv,maximum", "--tier", "smoke", "-j1", "--backend", backend)
    assert result.exit_code == code, result.output


def test_score_names_catches_and_survivors():
    result = run("score", "--op", "intdiv", "-j1", "--catches", "--at-least", "50")
    assert result.exit_code == 1
    assert "caught intdiv-floors: wrong on intdiv/" in result.output
    assert "caught skip-intdiv.types: accepted-invalid on intdiv/" in result.output
    assert "survived cast-truncates:" in result.output


def test_score_reads_a_folder_in_arms_layout(tmp_path):
    assert run("generate", "--op", "clz", "-j1", "-o", str(tmp_path)).exit_code == 0
    result = run("score", "--arm-suite", str(tmp_path), "-j1", "--catches")
    assert result.exit_code == 0
    assert re.search(r"caught clz-of-magnitude: wrong on \w+/imported/", result.output)
    assert "caught skip-clz.types: accepted-invalid" in result.output


def test_list_gives_each_clause():
    assert (
        "mutant:intdiv-floors [INTDIV: the quotient is truncated]" in run("score", "--list").output
    )


CAUGHT_BY = dict(map(str.split, (ROOT / "tests/mutants/caught-by.txt").read_text().splitlines()))


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name, each in TABLE.items() if not each.equivalent])
def test_each_mutant_beside_the_tests_is_caught_by_its_case(name):
    (case,) = tosa.cases(Selection(CAUGHT_BY[name], tier="exhaustive"))
    assert try_on(TABLE[name], case)[0] is Finding.FAILS
