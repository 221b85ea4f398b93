"""An upgrade renames no case, and opens what earlier releases stored."""

from collections import Counter

import numpy as np
import pytest
from pin_edition import every_case, pins
from support import ROOT, Net, case_of, cli, one_case, write

import tosa_conformance as tosa
from tosa_conformance.core.editions import LATEST_EDITION, Correction
from tosa_conformance.suite.index import load_suite
from tosa_conformance.verifier.gate.expectations import Expectations
from tosa_conformance.verifier.gate.status import Gate, Policy

DATA = ROOT / "tests/data"
ZEROS = ("--backend", f"{ROOT}/tests/faulty.py:zeros")


@pytest.mark.long
def test_the_ids_of_each_edition_are_pinned_and_fit_their_tiers():
    """Only the edition that is not released yet may get new lines in its file."""
    cases = every_case()
    for edition in range(1, LATEST_EDITION + 1):
        pinned = (DATA / f"edition-{edition}.txt").read_text().splitlines()
        assert list(pins(edition, cases)) == pinned
    tiers = Counter(case.tier for case in cases if not case.opt_in)
    assert 0 < tiers["smoke"] < 2000 and tiers["smoke"] + tiers["standard"] <= 90_000


@pytest.mark.parametrize("version", [1, 2, 3])
def test_stored_files_of_each_format_open(version, tmp_path):
    folder = DATA / f"format-{version}"
    suite = ("--suite", folder / "suite")
    assert tosa.generate(tmp_path, specs=[folder / "spec.json"]) == load_suite(suite[1]).identity
    assert tosa.verify(suite=suite[1]).passed
    assert "1 wrong" in cli("report", folder / "report.jsonl", code=1)
    cli("report", folder / "report.jsonl", "--expect", folder / "known.toml", code=1)
    output = cli("verify", *suite, *ZEROS, "--expect", folder / "known.toml", code=1)
    assert "Gate failed on 1 case." in output
    assert "It returns zeros." in output


def test_an_outcome_that_a_correction_changes_does_not_fail_an_older_gate(tmp_path):
    script = """
        import numpy as np, tosa_conformance as tosa
        def saturating(model, inputs):
            (output,) = tosa.evaluate(model, inputs)
            return [np.where(inputs[0] == 65536, np.float16(65504), output)]
    """
    write(tmp_path / "mine.py", script)
    spec = """{"op": "CAST", "groups": [
        {"name": "edge", "dtype": "f32_f16", "operands": {"input": [[65536, 1], [1, 2]]}}
    ]}"""
    write(tmp_path / "spec.json", spec)
    write(tmp_path / "old.toml", "format_version = 1")
    words = ["verify", "--specs", "spec.json", "--backend", "mine:saturating"]
    cli(*words, code=1, cwd=tmp_path)
    for older in ["--expect", "old.toml"], ["--edition", "1"]:
        assert "New since edition 1: 1 case, 1 failing" in cli(*words, *older, cwd=tmp_path)


@pytest.mark.parametrize("edition", range(1, LATEST_EDITION + 1))
def test_a_correction_counts_from_its_own_edition_however_many_follow(edition):
    def saturating(model, inputs):
        return [np.float16([65504])]

    cast = tosa.run(case_of("CAST", "f32 f16", [65536]), saturating)
    net = Net()
    floor = net.case(net.op("FLOOR", net.op("EXP", net.input("f32", [0]))))
    between = tosa.judge(floor, [np.float32([0.5])])
    for result, correction in (cast, Correction.CAST_OVERFLOW), (between, Correction.DECISIONS):
        status = Gate(Expectations(), Policy(edition=edition)).admit(result).status
        assert status == ("new" if edition >= correction.edition else "newer")


def test_only_a_stated_claim_of_the_draft_gets_its_bounds():
    case = one_case("add/ranks/dtype=bf16,rank=4*")
    exact = case.invocations[0].expected[0].bands[0].reference.astype(np.float32)
    truncated = (
        (exact.view(np.uint32) & 0xFFFF0000).view(np.float32).astype(tosa.DType.BF16.storage)
    )

    class Truncating(tosa.Backend):
        def run(self, model, inputs):
            return [truncated]

    backend = Truncating()
    assert tosa.run(case, backend).outcome == "wrong"
    backend.claim = tosa.Claim(version="1.1")
    assert tosa.run(case, backend).outcome == "pass"
    assert tosa.judge(case, [truncated], claim=backend.claim).outcome == "pass"


def test_cases_outside_conformance_in_the_gate():
    words = ["verify", "slice/past_end", "--backend", "mutant:skip-slice.past_end"]
    assert "stricter than the specification" in cli(*words, code=1)
    assert "Relaxed: stricter." in cli(*words, "--relax", "stricter")
    rows = ["conv2d/basic/dtype=f32,*", "conv2d/basic/dtype=f16_f16_f16_bf16*"]
    backend = ["--backend", f"{ROOT}/tests/faulty.py:no_bf16_accumulator"]
    assert "1 pass, 1 rejected-valid" in cli("verify", *rows, *backend)
    assert "1.1 draft; `--tosa-version 1.0`" in cli("verify", rows[1], *ZEROS, code=1)
