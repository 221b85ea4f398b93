"""The text that writing and pruning leave, from results alone."""

import tomllib
from dataclasses import replace
from textwrap import dedent

import pytest
import tomlkit

from tosa_conformance import Claim, Selection
from tosa_conformance.core.requirements import Requirements
from tosa_conformance.verifier.extent import UNLIMITED, Extent
from tosa_conformance.verifier.gate.baseline import Run, prune_baseline, write_baseline
from tosa_conformance.verifier.gate.expectations import Expectations, read_expectations
from tosa_conformance.verifier.gate.patterns import Patterns
from tosa_conformance.verifier.gate.status import Gate, Policy
from tosa_conformance.verifier.gate.tested import Tested
from tosa_conformance.verifier.gate.toml_edits import edited, joined, without_table
from tosa_conformance.verifier.results import Outcome, Repeat, Result

SMOKE = Tested(Selection(tier="smoke"), built_in=True)
FP = Requirements.from_json({"version": "1.0", "level": "8K", "any_of": [["PRO-FP"]]})
BY_TWO = Extent(2, 2, 3, "data")


def result(name, outcome="pass", **fields):
    case_id = name if "/" in name else f"abs/g/n={name}"
    wrong = {"kind": "value", "extent": BY_TWO} if outcome == "wrong" else {}
    return Result(case_id, Outcome(outcome), case_id.partition("/")[0].upper(), **wrong | fields)


def only(*results, **fields):
    return Tested(Selection(), frozenset(each.id for each in results), **fields)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "known.toml"


@pytest.fixture
def update(path):
    """Returns the count, and the file's data. `others` are the cases that exist but did not run."""

    def updated(how, results, text=None, tested=None, others=(), claim=None):
        if text is not None:
            path.write_text(dedent(text), encoding="utf-8-sig")

        def catalogue(selection):
            matches = selection.matcher(stored=False)
            covered = (each for each in others if selection.claim.covers(each.requirements))
            return [each for each in covered if matches(each.info)]

        gate = Gate(Expectations(), Policy(partial=True))
        admitted = [gate.admit(replace(each)) for each in results]
        count = how(path, Run(admitted, tested or only(*results), claim or Claim(), catalogue))
        return count, tomllib.loads(path.read_text("utf-8-sig"))

    return updated


def cases_of(data):
    return [entry["cases"] for entry in data.get("expect", [])]


def test_a_new_file(update, path):
    results = [result("1", "wrong"), result("2", "crash"), result("3", "unsupported"), result("4")]
    results += [result("5", "accepted"), result("6", "wrong", repeat=Repeat.FLAKY)]
    assert (
        update(
            write_baseline,
            results,
            tested=replace(
                SMOKE,
                selection=Selection(
                    tier="smoke", ranks=[1, 2], claim=Claim(["int"], version="1.0")
                ),
            ),
        )[0]
        == 2
    )
    assert path.read_text() == dedent(
        """\
        format_version = 3
        edition = 3

        [[expect]]
        reason = "ABS: crash"
        outcome = "crash"
        only_tested = true
        cases = [
          "abs/g/n=2",
        ]

        [[expect]]
        reason = "ABS: wrong"
        outcome = "wrong"
        kind = "value"
        only_tested = true
        cases = [
          "abs/g/n=1",
        ]

        [[tested]]
        # A case of this run passed, unless the file lists it.
        tier = "smoke"
        edition = 3
        rank = [1, 2]
        claim.version = "1.0"
        claim.level = "none"
        claim.profiles = ["PRO-INT"]
        claim.extensions = []
        built_in = true

        [declined]
        # The gate tolerates these. A case that joins them is lost ground.
        cases = [
          "abs/g/n=3",
        ]

        [errors]
        # How wrong each case may be: [elements, ulp, bits in all, "hash of its data"].
        "abs/g/n=1" = [2, 2, 3, "data"]
        """
    )


def test_a_narrower_rewrite_keeps_the_records_of_other_cases(update):
    first = [result("1", "unsupported"), result("2", "unsupported")]
    update(write_baseline, [*first, result("3", "wrong"), result("4", "wrong")])
    _, data = update(write_baseline, [result("1"), result("3")])
    assert data["declined"]["cases"] == ["abs/g/n=2"]
    assert (cases_of(data), list(data["errors"])) == ([["abs/g/n=4"]], ["abs/g/n=4"])
    assert [len(each["ran"]) for each in data["tested"]] == [4, 2]


def test_a_new_glob_meets_no_case_that_an_earlier_run_passed(update):
    passed, wrong = [result("abs/g/n=1")], [result("2", "wrong"), result("3", "wrong")]
    narrow = Tested(Selection(["abs/g/n=2", "abs/g/n=3"], tier="smoke"))
    for earlier, others in (only(*passed), ()), (SMOKE, passed):
        update(write_baseline, passed, "", earlier)
        _, data = update(write_baseline, wrong, tested=narrow, others=others)
        assert cases_of(data) == [["abs/g/n=2", "abs/g/n=3"]]
    assert cases_of(update(write_baseline, wrong, "", narrow)[1]) == [["abs"]]


def test_a_twin_from_outside_the_selection_is_listed_by_its_id(update):
    twins = [result(name, "wrong", tier="standard") for name in "12"]
    for _ in range(2):
        _, data = update(write_baseline, twins, tested=SMOKE)
        assert cases_of(data) == [[each.id for each in twins]]


def test_a_new_failure_joins_the_entry_of_its_cause(update):
    update(write_baseline, [result("1", "crash")])
    _, data = update(write_baseline, [result("1", "crash"), result("2", "crash")])
    assert cases_of(data) == [["abs/g/n=1", "abs/g/n=2"]]


@pytest.mark.parametrize("how", [write_baseline, prune_baseline])
def test_a_typed_glob_stays_for_every_case_that_did_not_run(update, how):
    text = '[[expect]]\nreason = "Mine"\noutcome = "wrong"\ncases = "abs/g/*"'
    others = [result("2", tier="exhaustive"), result("abs/other/n=1")]
    count, data = update(how, [result("1")], text, others=others)
    assert data["expect"] == [{"reason": "Mine", "outcome": "wrong", "cases": ["abs/g/n=2"]}]
    assert count == (how is prune_baseline)


def test_how_wrong_a_case_may_be(update):
    floats = Extent(20, 1234.5, 100, "data", has_floats=True)
    results = [
        result("1", "wrong", extent=floats),
        result("2", "wrong", repeat=Repeat.VARYING),
        result("3", "wrong", extent=Extent(1, 17, 1, "data"), repeat=Repeat.VARYING),
        result("4", "wrong"),
    ]
    text = '[[expect]]\nreason = ""\noutcome = "wrong"\ncases = "abs/g/n=4"\nstrict = false'
    assert update(write_baseline, results, text)[1]["errors"] == {
        "abs/g/n=1": [22, 1360, 111, "data"],
        "abs/g/n=2": [UNLIMITED, 8, UNLIMITED, "data"],
        "abs/g/n=3": [UNLIMITED, UNLIMITED, UNLIMITED, "data"],
    }


@pytest.mark.parametrize(
    ("then", "now", "recorded"),
    [
        ({}, Extent(1, 1, 1, "data"), [1, 1, 1, "data"]),
        ({}, Extent(1, 3, 1, "data"), [2, 2, 3, "data"]),
        ({}, Extent(1, 1, 1, "other"), [2, 2, 3, "data"]),
        ({"repeat": Repeat.VARYING}, Extent(1, 1, 1, "data"), [UNLIMITED, 8, UNLIMITED, "data"]),
    ],
)
def test_pruning_only_tightens_it(update, then, now, recorded):
    update(write_baseline, [result("1", "wrong", **then)])
    count, data = update(prune_baseline, [result("1", "wrong", extent=now), result("2", "wrong")])
    assert (count, data["errors"]) == (0, {"abs/g/n=1": recorded})


def test_pruning_takes_out_fixes_and_regained_cases_and_nothing_else(update, path):
    first = [result(name, "wrong") for name in "123"] + [result(n, "unsupported") for n in "45"]
    update(write_baseline, first)
    path.write_text(f"{path.read_text()}\n\n")
    before = path.read_text()
    assert update(prune_baseline, first)[0] == 0
    assert path.read_text() == before
    assert update(prune_baseline, [result("4")])[0] == 1
    count, data = update(prune_baseline, [result("1", "accepted"), result("2", "crash"), first[4]])
    assert (count, cases_of(data)) == (1, [["abs/g/n=2", "abs/g/n=3"]])
    assert (list(data["errors"]), data["declined"]["cases"]) == (cases_of(data)[0], ["abs/g/n=5"])


def test_an_entry_that_is_not_strict_outlasts_a_pass(update):
    text = '[[expect]]\nreason = ""\noutcome = "wrong"\ncases = ["abs/g/n=1"]\nstrict = false'
    for how in write_baseline, prune_baseline:
        assert cases_of(update(how, [result("1")], text)[1]) == [["abs/g/n=1"]]


def test_a_case_past_a_typed_limit_or_of_another_kind_gets_an_entry_of_its_own(update):
    text = '[[expect]]\nreason = "Mine"\noutcome = "wrong"\ncases = "abs/g"\nmax_error = 1'
    results = [result("1", "wrong", extent=Extent(1, 1, 1)), result("2", "wrong")]
    _, data = update(write_baseline, [*results, result("3", "wrong", kind="zero-sign")], text)
    found = [(each.get("kind"), each["cases"]) for each in data["expect"]]
    assert found == [(None, ["abs/g/n=1"]), ("value", ["abs/g/n=2"]), ("zero-sign", ["abs/g/n=3"])]


@pytest.mark.parametrize(
    ("head", "run", "written"),
    [("edition = 1", 2, 2), ("edition = 3", 2, 3), ('edition = "latest"', 1, "latest"), ("", 1, 3)],
)
def test_the_edition_never_falls(update, head, run, written):
    tested = Tested(Selection(tier="smoke", edition=run))
    assert update(write_baseline, [result("1")], head, tested)[1]["edition"] == written


def test_a_run_replaces_the_records_that_it_repeats(update, path):
    def after(*runs, claim=None):
        path.unlink(missing_ok=True)
        for each in runs:
            update(
                write_baseline,
                [result("1")],
                tested=each,
                claim=claim if each is runs[-1] else None,
            )
        return list(read_expectations(path).tested)

    older = replace(SMOKE, selection=Selection(tier="smoke", edition=2))
    one, two = only(result("1")), only(result("1"), result("2"))
    assert after(older, SMOKE) == [SMOKE]
    assert after(SMOKE, older) == [SMOKE, older]
    assert after(one, one) == [one] and after(one, two) == [two]
    assert after(two, one) == [two, one] and after(SMOKE, one) == [SMOKE, one]
    assert after(one, Tested(Selection())) == [one, Tested(Selection())]
    validator, narrow = replace(one, validates_only=True), Claim(["int"])
    accepted = Tested(Selection(tier="smoke", claim=narrow), built_in=True, validates_only=True)
    assert after(SMOKE, validator, claim=narrow) == [accepted, validator]


def test_records_that_were_edited_are_still_replaced(update, path):
    results = [result("1", "wrong"), result("2", "unsupported")]
    update(write_baseline, results)
    written = path.read_text()
    update(write_baseline, results, written.replace("# ", "#  "))
    assert path.read_text() == written


def test_comments_and_layout_stay(update, path):
    text = """\
        # On top.
        format_version = 3
        edition = 3

        # About one.
        [[expect]]
        reason = "One"  # why
        outcome = "wrong"
        cases = [
          "abs/g/n=1",  # fixed
          " ABS/g/n=2",  # still
        ]

        [[expect]]
        reason = "Gone"
        outcome = "timeout"
        cases = "abs/g/n=3"

        # About the next.
        [[expect]]
        reason = "Untouched"
        outcome = "crash"
        cases = ["abs/g/n=5",   "abs/g/n=4"]

        [[expect]]
        reason = "Split"
        outcome = "crash"
        cases = [
          "ceil/g/*",  # all
        ]
    """
    results = [result("1"), result("2", "wrong"), result("3"), result("ceil/g/a")]
    update(prune_baseline, results, text, others=[result("ceil/g/b")])
    kept = dedent(text).replace('  "abs/g/n=1",  # fixed\n', "").replace("ceil/g/*", "ceil/g/b")
    gone = '[[expect]]\nreason = "Gone"\noutcome = "timeout"\ncases = "abs/g/n=3"\n\n'
    assert path.read_text() == kept.replace(gone, "")


def test_an_inline_entry_is_edited_too(update):
    text = 'expect = [{reason = "", outcome = "wrong", cases = ["abs/g/n=1", "abs/g/n=2"]}]'
    assert cases_of(update(prune_baseline, [result("1")], text)[1]) == [["abs/g/n=2"]]


def grid(ops="a", groups="g", **axes):
    rows = [""]
    for name, values in axes.items():
        rows = [f"{row},{name}={value}".lstrip(",") for row in rows for value in values]
    return [f"{op}/{group}/{row}" for op in ops for group in groups for row in rows]


@pytest.mark.parametrize(
    ("ids", "word", "across", "globs"),
    [
        (grid("ab", "gh", n="12"), "a/", True, ["a"]),
        (grid("abc", "gh", n="12"), "/g/", True, ["*/g"]),
        (grid("abc", "gh", n="12"), "/g/", False, ["a/g", "b/g", "c/g"]),
        (grid("ab", "gh", n="12"), "/g/", True, ["a/g", "b/g"]),
        (grid("a", "ghi", n="12", k="12"), "n=1", True, ["a/*n=1*"]),
        (grid("a", "gh", n="12", k="12"), "n=1", True, ["a/g/*n=1*", "a/h/*n=1*"]),
        (grid(n="12", k="12", m="12"), "n=1,k=2", True, ["a/g/*n=1*k=2*"]),
        (grid(k="12", n=["1", "10"]), "n=1$", True, ["a/g/*n=1"]),
        (grid(n=["1", "10"], k="12"), "n=1,", True, ["a/g/*n=1,*"]),
        (grid(n=["1", "10"], k="12", m="12"), "n=1,k=2", True, ["a/g/*n=1,*k=2,*"]),
        (grid(n="12"), "n=1", True, ["a/g/n=1"]),
        (["a/g/x/n=1", "a/g/x/n=2", "a/g/y/n=1"], "/x/", True, ["a/g/x"]),
    ],
)
def test_the_shortest_globs(ids, word, across, globs):
    owners = {each: "bug" if word in f"{each}$" else None for each in ids}
    wanted = [each for each in ids if owners[each]]
    assert Patterns(owners).covering(wanted, lambda owner: across) == {"bug": globs}


def test_pruning_keeps_the_other_cases_of_a_glob_that_it_splits(update):
    text = '[[expect]]\nreason = ""\noutcome = "wrong"\ncases = "abs/g"\n'
    results = [result("1"), result("2", "wrong"), result("3", "crash")]
    assert cases_of(update(prune_baseline, results, text)[1]) == [["abs/g/n=2", "abs/g/n=3"]]
    text += '[[expect]]\nreason = ""\noutcome = "accepted"\ncases = "abs/g/n=4"'
    assert update(prune_baseline, [result("4", "accepted")], text)[0] == 0


def test_a_new_cause_is_titled_as_new_and_may_span_operators(update):
    crashes = [result(f"{op}/g/n=1", "crash", kind="rule") for op in ("abs", "ceil", "clz")]
    passes = [result(f"{op}/h/n=1") for op in ("abs", "ceil", "clz")]
    (entry,) = update(write_baseline, [replace(c, tags=("negative",)) for c in crashes] + passes)[
        1
    ]["expect"]
    assert entry == {
        "reason": "ABS, CEIL, CLZ: crash on invalid graphs",
        "outcome": "crash",
        "only_tested": True,
        "cases": ["*/g"],
    }


def test_an_earlier_run_keeps_the_cases_that_its_claim_had(update):
    wrong = [result(name, "wrong", requirements=FP) for name in "12"]
    update(write_baseline, wrong, tested=SMOKE)
    (_, data) = update(write_baseline, [result("1", requirements=FP)], others=wrong)
    assert cases_of(data) == [["abs/g/n=2"]]


def test_figures_and_ids_are_written_plainly(update, path):
    update(
        write_baseline,
        [
            result("1", "wrong", extent=Extent(1, UNLIMITED, 2.0, "a")),
            result("2", "wrong", extent=Extent(1, 1.0, 2.5, "a")),
        ],
    )
    assert path.read_text().endswith('n=1" = [1, 1e+99, 2, "a"]\n"abs/g/n=2" = [1, 1, 2.5, "a"]\n')
    assert 'ran = [\n  "abs/g/n=1",\n' in path.read_text()


def test_a_table_is_cut_out_only_where_it_stands_whole():
    table = "\n[[t]]\na = 1\n"
    assert (
        without_table(f"x{table}{table}b = 2\n{table}\n[u]\n{table}", table)
        == f"x{table}b = 2\n\n[u]\n"
    )


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["a\n", " \n", "[b]"], "a\n\n[b]\n"),
        (["a\n  # about b\n", "[b]\n\n"], "a\n  # about b\n[b]\n"),
        (["a\n# about a\n\n", "[b]"], "a\n# about a\n\n[b]\n"),
        (["# about a\n", "\n  [b]  "], "# about a\n\n  [b]  \n"),
        (["X \nX \n", "X"], "X \nX \n\nX\n"),
        (["X", "X"], "X\n\nX\n"),
    ],
)
def test_a_comment_stays_with_its_table(pieces, text):
    assert joined(pieces) == text


def test_the_comments_after_an_entry_outlast_it_and_a_plain_list_is_laid_out_anew():
    def table(text):
        return tomlkit.parse(f"[[expect]]\n{text}")["expect"][0]

    assert edited(table('cases = "a"\n# one\n\n# two\n'), []) == "# one\n\n# two\n"
    assert edited(table('cases = ["a", "b"]\n'), ["b"]) == '[[expect]]\ncases = [\n  "b",\n]\n'


def test_the_largest_glob_is_taken_first_and_the_others_still_follow():
    ids = grid(n="123", k="123", m="1")
    owners = {each: "bug" if "n=1" in each or "k=1" in each else None for each in ids}
    assert Patterns(owners).covering([each for each in ids if owners[each]], bool) == {
        "bug": ["a/g/*k=1*", "a/g/*n=1*"]
    }
    odd = ["a/g/n=[1]", "a/g/n=[2]", "a/h/n=1", "a/b"]
    assert Patterns(dict.fromkeys(odd[:2], "bug") | dict.fromkeys(odd[2:])).covering(
        odd[:2], bool
    ) == {"bug": odd[:2]}
