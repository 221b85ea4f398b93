"""What the gate makes of each outcome, tag and entry, without running a backend."""

import json
from dataclasses import replace

import pytest

from tosa_conformance import Claim, InputError, Selection
from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.core.requirements import Requirements
from tosa_conformance.verifier.extent import UNLIMITED, Extent
from tosa_conformance.verifier.gate.expectations import Expectations
from tosa_conformance.verifier.gate.status import Gate, Policy
from tosa_conformance.verifier.gate.tested import Tested
from tosa_conformance.verifier.results import Outcome, Result, Uncorrected

ID = "abs/basic/dtype=i32"
BY_ONE = Extent(2, 1, 2, "data")
HEAD = "format_version = 3\nedition = 3\n"
TESTED = '[[tested]]\ntier = "smoke"\nedition = 3\n'
RECORDED = f'[errors]\n"{ID}" = [2, 1, 2, "data"]\n'


def entry(outcome="wrong", cases=ID, **more):
    fields = {"cases": cases, "outcome": outcome, "reason": "Bug 1", **more}
    return "[[expect]]\n" + "".join(f"{key} = {json.dumps(each)}\n" for key, each in fields.items())


def result(outcome, *tags, **fields):
    wrong = {"kind": "value", "extent": BY_ONE} if outcome == "wrong" else {}
    return Result(
        **{"id": ID, "outcome": Outcome(outcome), "op": "ABS", "tags": tags} | wrong | fields
    )


@pytest.fixture
def files(tmp_path):
    def read(*texts):
        paths = [tmp_path / f"{number}.toml" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return Expectations.read(paths)

    return read


@pytest.fixture
def status(files):
    def admitted(found, text="", twin=None, **policy):
        gate = Gate(files(HEAD + text), Policy(**policy))
        if twin:
            found.twin = gate.admit(replace(twin, id="abs/twin/a")).id
        return gate.admit(found).status

    return admitted


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("tag", ["", "unsettled", "outside-target", "stricter", "whole-model"])
@pytest.mark.parametrize("outcome", Outcome)
def test_each_outcome_without_a_file(status, outcome, tag, partial):
    tolerated = {"accepted", "unjudged"} | ({"unsupported"} if partial else set())
    if tag in ("unsettled", "outside-target"):
        tolerated |= {"unsupported", "rejected-valid"}
    expected = {"pass": "ok", "unanswered": "open"} | dict.fromkeys(tolerated, "tolerated")
    assert status(result(outcome, tag), partial=partial) == expected.get(outcome, "new")


def test_what_only_the_user_can_excuse(status):
    assert status(result("unsupported", "whole-model"), partial=True, needs_models=True) == "new"
    assert status(result("unsupported"), partial=True, needs_models=True) == "tolerated"
    assert status(result("unsupported", "target"), partial=True) == "new"
    assert status(result("wrong", "stricter"), TESTED, relax=["stricter"]) == "tolerated"
    assert status(result("wrong"), relax=["stricter"]) == "new"


@pytest.mark.parametrize(
    ("twin", "partial", "expected"),
    [
        (result("pass"), False, "ok"),
        (result("wrong"), False, "ok"),
        (result("crash"), True, "new"),
        (result("unsupported"), False, "new"),
        (result("unsupported"), True, "tolerated"),
        (result("rejected-valid", "unsettled"), False, "tolerated"),
        (result("unanswered"), False, "open"),
        (result("unsupported", kind="no-room"), False, "open"),
        (result("unsupported", kind="no-room"), True, "tolerated"),
    ],
)
def test_a_rejection_is_as_good_as_its_twin(status, twin, partial, expected):
    assert status(result("pass"), twin=twin, partial=partial) == expected
    assert status(result("accepted-invalid"), twin=twin, partial=partial) == "new"


@pytest.mark.parametrize(
    ("found", "text", "expected"),
    [
        (result("wrong"), entry(), "known"),
        (result("wrong"), entry(cases=" ABS/* ", kind=" Value "), "known"),
        (result("wrong"), entry(cases="*/basic"), "known"),
        (result("wrong"), entry(cases="abs/basic/dtype=i3"), "new"),
        (result("wrong"), entry(kind="zero-sign"), "changed"),
        (result("wrong"), entry("crash"), "changed"),
        (result("wrong"), entry("crash", strict=False), "changed"),
        (result("wrong"), entry("crash") + entry(["timeout", "Wrong"]), "known"),
        (result("rejected-valid"), entry("rejected_valid", kind="value", max_error=0), "known"),
        (result("pass"), entry(), "unexpected-pass"),
        (result("accepted"), entry(), "unexpected-pass"),
        (result("pass"), entry(strict=False), "ok"),
        (result("unanswered"), entry("crash"), "open"),
        (result("wrong"), entry(max_error=1), "known"),
        (result("wrong"), entry(max_error=0.5), "worse"),
        (result("wrong", extent=None), entry(max_error=1e9), "worse"),
        (result("wrong"), entry() + RECORDED, "known"),
        (result("wrong", extent=Extent(1, 1, 1, "data")), entry() + RECORDED, "known"),
        (result("wrong", extent=Extent(3, 1, 2, "data")), entry() + RECORDED, "worse"),
        (result("wrong", extent=Extent(2, 2, 2, "data")), entry() + RECORDED, "worse"),
        (result("wrong", extent=Extent(2, 1, 3, "data")), entry() + RECORDED, "worse"),
        (result("wrong", extent=Extent(99, 4, 99, "other")), entry() + RECORDED, "known"),
        (result("wrong", extent=Extent(1, 5, 1, "other")), entry() + RECORDED, "worse"),
        (result("crash"), entry(["wrong", "crash"]) + RECORDED, "known"),
        (result("wrong"), entry(cases="abs", only_tested=True), "new"),
        (result("wrong"), entry(only_tested=True), "known"),
        (result("wrong"), entry(cases="abs", only_tested=True) + TESTED, "known"),
        (result("wrong", tier="standard"), entry(cases="abs", only_tested=True) + TESTED, "new"),
        (result("wrong", "fuzz"), entry(cases="abs", only_tested=True) + TESTED, "new"),
    ],
)
def test_an_entry_excuses_only_what_it_records(status, found, text, expected):
    assert status(replace(found), text) == expected


FP = Requirements.from_json({"version": "1.0", "level": "8K", "any_of": [["PRO-FP"]]})


@pytest.mark.parametrize(
    ("found", "text", "expected"),
    [
        (result("unsupported"), TESTED, "lost"),
        (result("accepted"), TESTED, "lost"),
        (result("unjudged"), TESTED, "tolerated"),
        (result("unsupported", kind="no-room"), TESTED, "open"),
        (result("accepted"), TESTED + "validates_only = true", "tolerated"),
        (result("unsupported"), TESTED + "validates_only = true", "lost"),
        (result("unsupported"), TESTED + "within_target = true", "tolerated"),
        (result("unsupported"), TESTED + f'[declined]\ncases = ["{ID}"]', "tolerated"),
        (result("unsupported"), TESTED + 'op = ["CEIL"]', "tolerated"),
        (result("unsupported"), TESTED + f'ran = ["{ID}"]', "lost"),
        (result("unsupported"), TESTED + 'ran = ["abs/basic"]', "tolerated"),
        (result("unsupported", "model"), TESTED, "lost"),
        (result("accepted", "target"), TESTED + "built_in = true", "tolerated"),
        (result("unsupported"), TESTED + "built_in = true", "lost"),
        *(
            (result("unsupported", tag), TESTED + "built_in = true", "tolerated")
            for tag in ("model", "imported")
        ),
        (result("unsupported", requirements=FP), TESTED + 'claim.profiles = ["int"]', "tolerated"),
    ],
)
def test_lost_ground(status, found, text, expected):
    assert status(replace(found), text, partial=True) == expected


def corrected(*steps):
    return result(
        "wrong", uncorrected=[Uncorrected(n, Outcome(was), kind, BY_ONE) for n, was, kind in steps]
    )


@pytest.mark.parametrize(
    ("found", "text", "by_edition"),
    [
        (result("wrong"), "", "new new new"),
        (result("wrong", edition=2), "", "newer new new"),
        (result("wrong", edition=3), "", "newer newer new"),
        (result("wrong", "target", edition=2), "", "new new new"),
        (result("pass", edition=3), "", "ok ok ok"),
        (corrected((2, "pass", "")), "", "newer new new"),
        (corrected((3, "pass", "")), "", "newer newer new"),
        (corrected((2, "pass", ""), (3, "wrong", "zero-sign")), "", "newer new new"),
        (corrected((3, "wrong", "zero-sign")), entry(kind="zero-sign"), "newer newer changed"),
    ],
)
def test_editions(status, found, text, by_edition):
    assert [status(replace(found), text, edition=n) for n in (1, 2, 3)] == by_edition.split()


@pytest.mark.parametrize(
    ("texts", "edition"),
    [
        ([], LATEST_EDITION),
        ([""], LATEST_EDITION),
        (["format_version = 1"], 1),
        (["format_version = 1", "format_version = 2\nedition = 2"], 2),
        (["format_version = 2\nedition = 2", "format_version = 1"], 2),
        (["format_version = 1", 'edition = " Latest "'], LATEST_EDITION),
    ],
)
def test_the_highest_edition_of_several_files_applies(files, texts, edition):
    assert files(*texts).edition == edition


def test_pruning_excuses_only_the_passes_of_its_own_file(files, tmp_path):
    def pruning(found, *texts):
        return Gate(files(*texts), Policy(pruned=tmp_path / "0.toml")).admit(found)

    assert pruning(result("pass"), entry()).status == "ok"
    assert pruning(result("pass"), entry(), entry()).status == "unexpected-pass"
    assert pruning(result("crash"), entry()).status == "changed"
    assert "Bug 1" in pruning(result("pass"), entry(strict=False)).reason


@pytest.mark.parametrize(
    ("found", "text", "reason"),
    [
        (result("wrong"), entry(), "Bug 1"),
        (result("wrong"), "", ""),
        (result("pass"), "", ""),
        (result("accepted"), "", ""),
        (result("unanswered"), entry(), ""),
        (result("accepted"), TESTED, "it passed when the baseline was written"),
        (
            result("pass"),
            entry(["wrong", "crash"], kind="value"),
            "listed as wrong or crash (value): Bug 1",
        ),
        (result("crash"), entry(strict=False), "listed as wrong: Bug 1"),
        (
            result("wrong"),
            entry(max_error=0.5),
            "2 elements off by up to 1 ulp (2 bits in all); "
            "it is listed as wrong, by up to 0.5 ulp: Bug 1",
        ),
        (
            result("wrong", extent=Extent(1, UNLIMITED, 329, "data")),
            entry() + RECORDED,
            "1 element off by any amount (329 bits in all); "
            "the baseline permits 2 elements off by up to 1 ulp (2 bits in all)",
        ),
    ],
)
def test_the_reason(files, found, text, reason):
    assert Gate(files(text), Policy()).admit(replace(found)).reason == reason


def test_a_crash_between_cases_needs_an_entry_for_a_crash(files):
    for text, expected in (
        ("", ("new", "")),
        (entry(), ("new", "")),
        (entry("crash"), ("known", "Bug 1")),
    ):
        crash = Gate(files(text), Policy(partial=True)).admit_crash(result("crash", "unsettled"))
        assert (crash.status, crash.reason) == expected


def test_a_case_that_left_the_claim_is_missed_only_if_it_had_passed(files):
    source = result("pass", requirements=FP)

    def dropped(text, claimed=()):
        return Gate(files(text), Policy()).dropped([source], claimed)

    lost = dropped(TESTED)[ID]
    assert (lost.outcome, lost.requirements) == ("unsupported", FP)
    assert lost.message == "the backend's claim no longer covers it"
    assert dropped(entry(strict=False) + TESTED)
    assert dropped("") == dropped(TESTED, [source]) == dropped(entry() + TESTED) == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format_version = 3", "state its edition"),
        ("format_version = 2", "state its edition"),
        ("format_version = 4", "format version 4 is newer"),
        ("edition = 0", "at edition: an edition is a number"),
        (entry("pass"), "at expect[0].outcome: unknown failing outcome 'pass'"),
        (entry("unanswered"), "unknown failing outcome"),
        (entry(max_error=-1), "at expect[0].max_error"),
        (TESTED + 'op = ["ASB"]', "at tested[0]: unknown operator"),
        ("errors = 1", "at errors: it must be a table"),
        *(
            (f"[errors]\na = {row}", "at errors: a must be [")
            for row in (
                "1",
                '[1, 1, "a"]',
                '[1, -1, 1, "a"]',
                '[1, true, 1, "a"]',
                "[1, 1, 1, 1]",
                '[1, nan, 1, "a"]',
            )
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(files, tmp_path, text, message):
    with pytest.raises(InputError) as error:
        files(text)
    assert str(error.value).startswith(f"{tmp_path / '0.toml'}: ")
    assert message in str(error.value)


def test_a_row_of_errors_may_be_retyped(files):
    (file,) = files('[errors]\n" ABS/a/b " = [inf, 0, 2.5, "a"]').files
    assert file.errors == {"abs/a/b": Extent(UNLIMITED, 0, 2.5, "a")}


def test_a_shipped_file_is_named_unless_the_user_has_one_of_that_name(tmp_path):
    shipped = Expectations.read([tmp_path / "Arm-Ref"])
    assert shipped.files[0].entries
    assert shipped.stale_globs([], lambda selection: [], is_whole_run=True) == []
    (tmp_path / "arm-ref").write_text("")
    assert not Expectations.read([tmp_path / "arm-ref"]).files[0].entries
    with pytest.raises(InputError, match="other: No such file"):
        Expectations.read([tmp_path / "other"])


def test_only_typed_globs_that_meet_no_case_are_stale(files):
    exists, asked = [result("pass"), result("pass", id="ceil/a/b")], []

    def stale(text, selected=(), *, is_whole_run=False):
        def catalogue(selection):
            asked.append(selection)
            return exists

        return files(text).stale_globs(selected, catalogue, is_whole_run=is_whole_run)

    text = entry(cases=[ID, "ceil/*", "clz/a/b", "*/none"]) + entry(cases="exp", only_tested=True)
    assert stale(text, exists[:1]) == ["clz/a/b"]
    assert asked == [Selection(["ceil/*", "clz/a"], tier="exhaustive")]
    assert stale(text, is_whole_run=True) == ["clz/a/b", "*/none"]
    for count, looked_up in (100, 101), (101, 1):
        assert len(stale(entry(cases=[*(f"a/b/{n}" for n in range(count)), "clz"]))) == looked_up


@pytest.mark.parametrize(
    "tested",
    [
        Tested(Selection(tier="smoke"), built_in=True),
        Tested(Selection(claim=Claim(["int"]), edition=2), frozenset("ab"), False, True, True),
        Tested(Selection("a", "abs", "i8", [1], "b", "standard", exclude="c", exclude_tags="d")),
    ],
)
def test_what_was_tested_is_stored_whole(tested):
    assert Tested.from_table(json.loads(json.dumps(tested.to_table()))) == tested


def test_a_users_specs_are_not_among_the_built_in_cases_that_ran(files):
    (file,) = files(f"{TESTED}built_in = true\n{TESTED}").files
    assert file.without_built_in_runs() == replace(file, tested=file.tested[1:])


def test_a_baseline_may_be_larger_than_other_text_files(files):
    assert files("#" * (17 << 20)).edition == LATEST_EDITION
