"""The gate's promises, over random histories of a baseline.

A backend that has not changed keeps its verdict. One that got worse on a case that ran fails.
A `Ledger` knows what the baseline should hold. The quick histories run in this process, and a
few more go through the command line, the API and pytest.
"""

import json
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import pytest
from forked_cli import run_forked
from support import ROOT
from wavering import WRONGS, Wavering, key_of

import tosa_conformance as tosa
from tosa_conformance.testcase.case import Loaded
from tosa_conformance.testcase.order import shard_of
from tosa_conformance.verifier.backends.registry import BackendSpec
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.workflows.baselines import GateFiles, gated_again, update_baseline
from tosa_conformance.workflows.case_sources import Origin
from tosa_conformance.workflows.plan import RunPlan
from tosa_conformance.workflows.run import Run
from tosa_conformance.workflows.verify import chosen_cases

GROUPS = (
    "reverse/every_axis",
    "reverse/basic",
    "abs/basic",
    "abs/ranks",
    "clz/basic",
    "clz/ranks",
    "clz/twice",
)
STATES = ("right", "declines", "crashes", *WRONGS[:-1])
KNOWN, STATE = Path("known.toml"), Path("state.json")


@cache
def cases_of(selection):
    found = Origin().select(selection)
    return replace(found, sources=[Loaded(source.load()) for source in found.sources])


def keys(selection):
    return {each.info.id: key_of(each.case.model) for each in cases_of(selection).sources}


def selection_of(*ids, **more):
    return tosa.Selection(ids, dtypes=more.pop("dtypes", ("i8", "i32")), **more)


SELECTIONS = [
    selection_of(*GROUPS),
    selection_of(*GROUPS, tier="smoke"),
    selection_of(*GROUPS, ranks=[1, 3]),
    selection_of(*GROUPS, dtypes=["i32"]),
    selection_of(*GROUPS[2:4]),
    selection_of(*GROUPS, exclude=["*rank=2*"]),
]


class Ledger:
    def __init__(self, random):
        self.random, self.recorded = random, {}
        self.state = dict.fromkeys(keys(SELECTIONS[0]).values(), "right")
        for _ in range(3):
            self.change()

    def change(self):
        """As a fault or a fix does: for an operator, and perhaps only one type or rank."""
        like, state = self.random.choice(sorted(self.state)), self.random.choice([*STATES, "right"])
        count = self.random.randint(1, 3)
        alike = (key for key in self.state if key.split()[:count] == like.split()[:count])
        # A scalar stays right, so that most runs have a pass.
        self.state |= {key: state for key in alike if not key.endswith(" 0")}
        STATE.write_text(json.dumps(self.state))

    def now(self, ran):
        return {case_id: self.state[key] for case_id, key in ran.items()}

    def passes(self, ran, *, prunes=False):
        now = self.now(ran)
        is_fine = all(self.is_excused(self.recorded.get(i), now[i], prunes) for i in now)
        return is_fine and "right" in now.values()

    def is_excused(self, then, now, prunes=False):
        if then is None or then == "declines":
            return now in ("right", "declines")
        if then in WRONGS and now in WRONGS:
            return WRONGS.index(now) <= WRONGS.index(then)
        return then == now or (prunes and now == "right")

    def write(self, ran):
        self.recorded |= self.now(ran)

    def prune(self, ran):
        for case_id, now in self.now(ran).items():
            then = self.recorded.get(case_id)
            is_less_wrong = then in WRONGS[:-1] and now in WRONGS and self.is_excused(then, now)
            if then and (now == "right" or is_less_wrong):
                self.recorded[case_id] = now

    def downgrade(self):
        """The file becomes one of the last release, which does not say how wrong a case is."""
        text = KNOWN.read_text().partition("[errors]")[0].replace("built_in = true", "")
        KNOWN.write_text(
            text.replace("format_version = 3\nedition = 3", "format_version = 2\nedition = 2")
        )
        self.recorded = {i: WRONGS[-1] if s in WRONGS else s for i, s in self.recorded.items()}


class InThisProcess:
    def __init__(self, random):
        self.random = random

    def report(self, selection, files, shard):
        plan = RunPlan(BackendSpec(), selection, Origin(), files, shard=shard)
        run = Run(plan, cases_of(selection), plan.in_process(Wavering()))
        header, sources = chosen_cases(run)
        return Report(header, list(run.results(list(sources.values()))))

    def run(self, selection, files, shard):
        if self.random.random() < 0.5:
            report = self.report(selection, files, shard)
        else:
            report = gated_again(self.report(selection, GateFiles(), shard), files, catalogue)
        if files.written or files.pruned:
            return update_baseline(report, files, catalogue)[1]
        return report.exit_code


def catalogue(selection):
    matches = selection.matcher(stored=False)
    return [each for each in cases_of(SELECTIONS[0]).sources if matches(each.info)]


class FrontDoors:
    BACKEND = f"{ROOT}/tests/wavering.py:Wavering"

    def __init__(self, random):
        self.random, self.turn = random, 0

    def run(self, selection, files, shard):
        self.turn += 1
        lists = {"dtype": selection.dtypes, "rank": selection.ranks, "exclude": selection.exclude}
        flags = [f"{key}={each}" for key, values in lists.items() for each in values]
        flags += [f"backend={self.BACKEND}", f"tier={selection.tier or 'standard'}"]
        use = "expect" if files.expect else "write-baseline" if files.written else "prune-baseline"
        words = ["verify", "-j1", *selection.ids, *(f"--{flag}" for flag in flags)]
        if shard != (1, 1):
            return self.cli(*words, f"--{use}={KNOWN}", "--shard={}/{}".format(*shard))
        match self.turn % (5 if use == "expect" else 3):
            case 0:
                return self.cli(*words, f"--{use}={KNOWN}")
            case 1:
                for number in 1, 2:
                    self.cli(*words, f"--shard={number}/2", f"--report={number}.jsonl")
                return self.cli("report", "1.jsonl", "2.jsonl", f"--{use}={KNOWN}")
            case 2:
                self.cli(*words, "--report=stopped.jsonl")
                lines = Path("stopped.jsonl").read_text().splitlines(keepends=True)
                Path("stopped.jsonl").write_text(
                    "".join(lines[: self.random.randrange(1, len(lines))])
                )
                return self.cli(*words, "--report=stopped.jsonl", "--resume", f"--{use}={KNOWN}")
            case 3:
                return tosa.verify(self.BACKEND, selection, expect=[KNOWN]).exit_code
        flags += [f"expect={KNOWN}", *(f"cases={glob}" for glob in selection.ids)]
        words = [sys.executable, "-m", "pytest", *(f"--tosa-{flag}" for flag in flags)]
        return subprocess.run(words, capture_output=True).returncode

    def cli(self, *words):
        return run_forked(words, None, timeout=500).returncode


def follow(door, random, steps):
    ledger = Ledger(random)
    for step in [
        "write",
        *random.choices(["write", "prune", "change", "change", "downgrade"], k=steps),
    ]:
        selection, shard = random.choice(SELECTIONS), random.choice([(1, 1)] * 3 + [(1, 2), (2, 2)])
        ids = {each.info.id for each in shard_of(cases_of(selection).in_order, *shard)}
        ran = {case_id: key for case_id, key in keys(selection).items() if case_id in ids}
        if step == "write":
            has_pass = "right" in ledger.now(ran).values()
            assert door.run(selection, GateFiles(written=KNOWN), shard) == (0 if has_pass else 1)
            ledger.write(ran)
        elif step == "prune":
            expected = int(not ledger.passes(ran, prunes=True))
            assert door.run(selection, GateFiles(pruned=KNOWN), shard) == expected
            ledger.prune(ran)
        else:
            getattr(ledger, step)()
        yield ledger
        other = random.choice([selection, *SELECTIONS])
        assert door.run(other, GateFiles([KNOWN]), (1, 1)) == int(not ledger.passes(keys(other)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("seed", range(30))
def test_each_case_has_the_status_that_its_history_gives_it(seed):
    door = InThisProcess(random := Random(seed))
    for ledger in follow(door, random, steps=8):
        now = ledger.now(keys(SELECTIONS[0]))
        for result in door.report(SELECTIONS[0], GateFiles([KNOWN]), (1, 1)).results:
            then = ledger.recorded.get(result.id)
            assert result.status.fails != ledger.is_excused(then, now[result.id]), (result, then)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in (1, 2))])
def test_every_front_door_gives_the_verdict_that_the_history_does(seed):
    random = Random(seed)
    assert len(list(follow(FrontDoors(random), random, steps=6))) == 7
