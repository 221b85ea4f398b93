"""Failures are grouped by their cause, and named by what sets them apart."""

import re
from random import Random

import numpy as np
import pytest
from support import case_of, cli

import tosa_conformance as tosa
from tosa_conformance.testcase.traits import Trait
from tosa_conformance.verifier.judge.picture import picture_of
from tosa_conformance.verifier.mutants.catalogue import SKIPPERS
from tosa_conformance.verifier.reports import markdown, terminal
from tosa_conformance.verifier.reports.jsonl import read_report
from tosa_conformance.verifier.reports.report import Header, Report
from tosa_conformance.verifier.results import Outcome, Result, Status
from tosa_conformance.verifier.signs import Sign
from tosa_conformance.verifier.triage.causes import likely_causes
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.graphs import blamed_by_inference
from tosa_conformance.verifier.triage.sightings import Sighting
from tosa_conformance.verifier.triage.triggers import triggers_of

PADDED, STRIDED, BROADCASTING = map(Trait, ("padding", "stride", "broadcast"))
INT8 = Trait("dtype", "i8")


def titles(report):
    return [cause.title for cause in likely_causes(report.failures, report.results)]


def run(folder, mutants, *ids):
    """The report is read back, as a merge would."""
    tosa.verify(f"mutant:{mutants}", tosa.Selection(ids, valid_only=True), report=folder / "run")
    return read_report(folder / "run")


@pytest.mark.long
def test_a_graph_is_blamed_on_its_operator_and_a_fusion_on_both(tmp_path):
    mutants = "floor-truncates+pad-merged-into-max-pool+slice-shape-ignores-start"
    report = run(tmp_path, mutants, "floor/basic", "floor/feeds", "pad/feeds", "slice_shape")
    assert sorted(title.partition(":")[0] for title in titles(report)) == [
        "FLOOR",
        "MAX_POOL2D together with PAD",
        "SLICE_SHAPE",
    ]
    assert "FLOOR: wrong where an input is negative" in titles(report)


def test_a_crash_that_follows_from_a_wrong_shape_is_blamed_on_the_shape(tmp_path):
    report = run(tmp_path, "slice-squeezes-unit-axes", "slice/random_*/*n=1*")
    assert Outcome.CRASH in report.counts
    assert all(title.startswith("SLICE") for title in titles(report))


@pytest.mark.long
def test_a_fault_with_nan_is_not_named_after_its_rank(tmp_path):
    (title,) = titles(
        run(tmp_path, "argmax-nan-ties-with-infinity", "argmax/lines*", "argmax/every_axis")
    )
    assert "where an input is NaN" in title
    assert "rank" not in title


def made_up(op, number, outcome, traits, signs=(), **fields):
    result = Result(f"{op.lower()}/group{number % 7}/n={number}", outcome, op, **fields)
    result.status = Status.OK if outcome is Outcome.PASS else Status.NEW
    result.traits = {op: frozenset(traits)}
    if outcome is Outcome.WRONG:
        result.kind = "value"
        result.mismatch = {"shape": [1], "signs": dict.fromkeys(signs, True)}
    return result


@pytest.mark.parametrize("seed", range(10))
def test_two_causes_in_one_operator_are_told_apart_and_one_in_two_is_joined(seed):
    random, results = Random(seed), []
    for number in range(900):
        op = random.choice(["CONV2D", "ADD", "SUB"])
        marks = [PADDED, STRIDED, BROADCASTING, INT8, Trait("rank", 4)]
        traits = [mark for mark in marks if random.random() < 0.2]
        faults = {BROADCASTING: Sign.REORDERED}
        if op == "CONV2D":
            faults = {PADDED: Sign.BORDER, INT8: Sign.OFF_BY_ONE}
        signs = [sign for trait, sign in faults.items() if trait in traits][:1]
        results.append(made_up(op, number, Outcome.WRONG if signs else Outcome.PASS, traits, signs))
    found = {title.replace("SUB, ADD", "ADD, SUB") for title in titles(Report(None, results))}
    assert found == {
        "ADD, SUB: wrong in order, seen only with broadcasting",
        "CONV2D: wrong at the border, seen only with padding",
        "CONV2D: wrong by one, seen only for i8",
    }


def test_a_trait_that_the_passing_cases_do_not_bear_out_is_not_named():
    results = [made_up("ABS", 0, Outcome.WRONG, [Trait("rank", 2)])]
    results += [made_up("ABS", n, Outcome.PASS, [Trait("rank", n % 3)]) for n in range(1, 30)]
    assert titles(Report(None, results)) == ["ABS: wrong"]


def test_no_kind_of_outcome_is_cut_off_and_missing_validation_is_one_heading():
    results = [
        made_up(f"OP{n}", 2 * n + k, Outcome.WRONG, [Trait("own", n)])
        for n in range(60)
        for k in (0, 1)
    ]
    results += [made_up("ABS", 1, Outcome.CRASH, []), made_up("CLZ", 1, Outcome.TIMEOUT, [])]
    for n in range(200):
        invalid = {"tags": ("negative",), "kind": f"op.rule{n % 9}"}
        results.append(made_up(f"OP{n % 50}", 1000 + n, Outcome.ACCEPTED_INVALID, [], **invalid))
    for result in results[:120]:
        result.id = f"{result.op.lower()}/{result.op.lower()}/{result.id.rpartition('/')[2]}"
    header = Header("t", {"name": "b"}, {}, "s", "s", len(results), 0, False, [1, 1], [], "")
    for text in (
        terminal.render(Report(header, results)),
        markdown.render([Report(header, results)]),
    ):
        assert text.count("Missing validation") == 1
        assert text.index("ABS: crash") < text.index("CLZ: timeout") < text.index("Missing")
        assert re.search(r"\d+ more causes \(\d+ wrong\)", text)


def judged(case, change):
    (output,) = tosa.evaluate(case.model, case.invocations[0].inputs)
    change(output)
    return tosa.judge(case, [output])


def spoil(index, value):
    return lambda output: output.__setitem__(index, value)


def test_a_mismatch_shows_the_inputs_that_fed_it():
    nan = {"nan_mode": "PROPAGATE"}
    lines = [[1, 5, 3], [4, 2, 6]]
    window = {"kernel": (2, 2), "stride": (1, 1), "pad": (1, 0, 0, 0)}
    image = np.reshape(lines, (1, 2, 3, 1))
    for case, index, inputs in (
        (case_of("ARGMAX", "i8", lines, axis=0, **nan), 1, "[5, 2]"),
        (case_of("REDUCE_SUM", "i32", lines, axis=1), (1, 0), "[4, 2, 6]"),
        (case_of("MAX_POOL2D", "i8", image, **window, **nan), (0, 0, 1, 0), "[5, 3]"),
        (case_of("MAX_POOL2D", "i8", image, **window, **nan), (0, 1, 0, 0), "[1, 5, 4, 2]"),
    ):
        assert judged(case, spoil(index, 1)).message.endswith(f"; inputs {inputs}")
    long = case_of("ARGMAX", "i8", np.arange(100) * 7 % 100, axis=0, **nan)
    message = judged(long, spoil((), 30)).message
    assert "100 values, among them [0] = 0, [30] = 10, [57] = 99, [99] = 93" in message


@pytest.mark.parametrize(
    ("sign", "index", "change"),
    [
        (Sign.TAIL, np.s_[..., 8:], lambda x: x + 9),
        (Sign.BORDER, np.s_[:, 0], lambda x: x + 9),
        (Sign.OFF_BY_ONE, np.s_[:, 2, 2], lambda x: x + 1),
        (Sign.ZERO, np.s_[:, 2, 2], lambda x: 0),
        (Sign.NEGATED, np.s_[:, 2, 2], lambda x: -x),
        (Sign.REORDERED, np.s_[:, 2, 2], lambda x: x[..., ::-1].copy()),
        (Sign.SATURATED, np.s_[:, 2, 2], lambda x: 2**31 - 1),
    ],
)
def test_the_wrong_elements_have_their_sign_and_no_other(sign, index, change):
    case = case_of("ABS", "i32", 3 * np.arange(1, 491).reshape(1, 7, 7, 10))
    result = judged(case, lambda output: output.__setitem__(index, change(output[index])))
    assert [name for name, tells in result.mismatch["signs"].items() if tells] == [sign]


@pytest.mark.parametrize("seed", range(20))
def test_a_picture_has_one_element_in_each_cell(seed):
    random = np.random.default_rng(seed)
    where = np.asarray(random.random(random.integers(1, 45, seed % 4)) < 0.02)
    where.flat[random.integers(where.size)] = True
    picture = picture_of(where)
    (top, left), cells = picture["origin"], np.array([list(row) for row in picture["map"]]) == "x"
    rows = where.reshape(-1, where.shape[-1] if where.ndim else 1)
    assert cells.any()
    assert (cells == rows[top : top + len(cells), left : left + cells.shape[1]]).all()


def test_a_mutant_of_a_rule_does_not_combine():
    assert "cannot be combined" in cli(
        "verify", "abs/basic", "--backend", "mutant:floor-truncates+" + next(iter(SKIPPERS)), code=2
    )


def group_of(op, traits, signs=()):
    results = [made_up(op, n, Outcome.WRONG, traits, signs) for n in range(30)]
    results += [made_up(op, n, Outcome.PASS, [INT8]) for n in range(30, 90)]
    return likely_causes(results[:30], results)[0].cluster, results


def test_a_cause_explains_only_a_failure_with_its_traits_and_its_sign():
    _, results = group_of("CONV2D", [PADDED, INT8], [Sign.BORDER])
    (trigger,) = triggers_of(results[:30], Evidence(results))

    def explains(traits, signs):
        return trigger.explains(
            Sighting.direct(made_up("CONV2D", 99, Outcome.WRONG, traits, signs))
        )

    assert explains([PADDED, INT8], [Sign.BORDER])
    assert not explains([STRIDED, INT8], [Sign.BORDER])
    assert not explains([PADDED, Trait("dtype", "f32")], [Sign.BORDER])
    assert not explains([PADDED, INT8], [Sign.OFF_BY_ONE])


@pytest.mark.parametrize(("likely", "unlikely"), [("ADD", "SUB"), ("SUB", "ADD")])
def test_a_graph_joins_the_cause_that_fits_it_best(likely, unlikely):
    def graph(number, outcome, *ops):
        result = made_up("ABS", number, outcome, [])
        result.traits = dict.fromkeys(ops, frozenset([BROADCASTING]))
        return result

    results = [each for op in ("ADD", "SUB") for each in group_of(op, [BROADCASTING])[1]]
    results += [graph(number, Outcome.PASS, "ABS", unlikely) for number in range(5)]
    results.append(both := graph(5, Outcome.WRONG, "ADD", "SUB"))
    groups = [group_of(op, [BROADCASTING])[0] for op in ("ADD", "SUB")]
    assert blamed_by_inference([both], groups, Evidence(results))[both.id][0].ops == [likely]
