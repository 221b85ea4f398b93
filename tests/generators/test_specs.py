"""The built-in specs, users' own, and the messages for mistakes in them."""

import fnmatch
import json
import re
import shlex
import zipfile
from itertools import combinations, permutations

import jsonschema
import numpy as np
import pytest
from past_the_error import breaks_a_require
from support import ROOT, cli
from write_index import TARGETS, members_of

import tosa_conformance as tosa
from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.generators.specs import reader as specs
from tosa_conformance.generators.specs.covers import pairwise
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.generators.specs.index import Entry, path_of
from tosa_conformance.generators.specs.status import is_unsettled
from tosa_conformance.ops import OPERATORS
from tosa_conformance.oracle.analysis import Analysis, Invalid
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.workflows.degeneracy import why_degenerate

EDITIONS = range(1, LATEST_EDITION + 1)
DIM_SPEC = {
    "op": "DIM",
    "groups": [
        {"name": "every_axis", "rank": [1, 2, 3], "dtype": "all", "attributes": {"axis": "each"}},
        {
            **{"name": "bad_axis", "rank": [1, 4], "dtype": ["i8", "f32"]},
            **{"attributes": {"axis": [-1, "rank"]}, "expect_error": "dim.axis_range"},
        },
    ],
}


def spec_file(tmp_path, op="TRANSPOSE", **group):
    path = tmp_path / "my spec é.json"
    path.write_text(json.dumps({"op": op, "groups": [{"name": "mine", **group}]}))
    return path


@pytest.mark.long
def test_every_operator_has_a_spec_that_fits_the_schema():
    jsonschema.Draft202012Validator.check_schema(specs.schema())
    assert specs.built_in_files().keys() == OPERATORS.keys()
    for op, path in specs.built_in_files().items():
        assert [spec.record.name for spec in specs.read_specs(path)] == [op]
    for path in specs.BUILT_IN.glob("shared/*.json"):
        jsonschema.validate(
            {"op": "ADD", **specs._lower_case(json.loads(path.read_text()))}, specs.schema()
        )


@pytest.mark.short
@pytest.mark.parametrize("op", OPERATORS)
def test_each_smoke_case_builds_can_fail_and_passes_a_plain_evaluation(op):
    for planned in plan_cases(tosa.Selection(ops=op, tier="smoke")):
        check_case(planned, planned.load())


@pytest.mark.long
@pytest.mark.parametrize("op", OPERATORS)
def test_every_case_does_so_and_is_as_the_index_says(op):
    def entry_of(planned):
        if planned.info.tier == "exhaustive" or planned.info.opt_in == "dynamic-shape":
            return Entry.of(planned)
        entry = Entry.of(planned, case := planned.load())
        if "target" not in planned.info.tags:
            check_case(planned, case)
        return entry

    for owner in *EDITIONS, *TARGETS:
        with zipfile.ZipFile(path_of(owner)) as index:
            stored = {n: index.read(n).decode() for n in index.namelist() if n.startswith(f"{op}/")}
        is_current = stored == members_of(op, owner, entry_of)
        assert is_current, "run scripts/write_index.py"


def check_case(planned, case):
    op = case.info.op
    assert shlex.quote(case.id) == case.id == case.id.lower()
    assert case.id.startswith(f"{op.lower()}/")
    assert case.requirements.level == "8K"
    tags = case.info.tags
    assert ("weak" in tags) == bool(why_degenerate(case)), (case.id, why_degenerate(case))
    if not planned.negative:
        assert ("unsettled" in tags) == is_unsettled(case.model.graph), case.id
    if case.verdict == "valid":
        # The plain interpreter knows nothing of bounds.
        interpreter = Interpreter(case.model.graph).check()
        answers = [interpreter.run(run.inputs) for run in case.invocations]
        assert tosa.judge(case, *answers).outcome == "pass", case.id
    elif case.verdict == "error":
        # A backend that implements the draft must be able to reject it too.
        case.model.graph.version = "1.1"
        with pytest.raises(Invalid):
            Interpreter(case.model.graph).check().run(case.invocations[0].inputs)
        assert ("stricter" in tags) == breaks_a_require(case), case.id


@pytest.mark.long
@pytest.mark.parametrize("op", OPERATORS)
def test_every_setting_of_a_built_in_spec_applies(op):
    as_a_users = plan_cases(tosa.Selection(tier="smoke"), [specs.built_in_files()[op]])
    built_in = plan_cases(tosa.Selection(tier="smoke", ops=op))
    from_the_file = [
        case for case in built_in if case.place.file not in specs.several_operator_files()
    ]
    assert [case.info for case in as_a_users] == [case.info for case in from_the_file]


@pytest.mark.long
def test_every_pattern_of_weak_or_stricter_cases_names_some():
    selection = tosa.Selection(tier="exhaustive", tags=["weak", "stricter"])
    marked = [planned.info for planned in plan_cases(selection)]
    for op, path in specs.built_in_files().items():
        spec = json.loads(path.read_text())
        for tag in "weak", "stricter":
            ids = [info.id for info in marked if info.op == op and tag in info.tags]
            for glob in (glob for entry in spec.get(tag, ()) for glob in entry["cases"]):
                assert fnmatch.filter(ids, f"{op.lower()}/{glob}"), (op, glob)


def test_transpose_has_every_permutation():
    perms = {}
    for planned in plan_cases(tosa.Selection("transpose/every_perm*")):
        perms.setdefault(planned.info.dtypes[0], set()).add(
            tuple(planned.chain.subject.arguments["perms"])
        )
    assert len(set.union(*perms.values())) == 873
    up_to_4 = {each for rank in range(1, 5) for each in permutations(range(rank))}
    assert len(perms) == 10
    assert all(found >= up_to_4 for found in perms.values())


def test_layout_data_uses_the_whole_range():
    def data(dtype):
        (case,) = tosa.cases(tosa.Selection(f"transpose/ranks/dtype={dtype},rank=4,form=input"))
        return case.invocations[0].inputs[0]

    floats, integers = data("f32"), data("i32")
    assert len(np.unique(integers)) == integers.size
    assert 2**24 + 1 in integers
    assert np.isnan(floats).any()
    assert {np.inf, -np.inf} <= set(floats.flat)
    assert tosa.DType.F32.is_subnormal(floats).any()
    assert (np.signbit(floats) & (floats == 0)).any()


def test_the_shape_of_a_dim_case_does_not_give_its_answer_away():
    cases = list(tosa.cases(tosa.Selection("dim/every_axis", dtypes="f32")))
    assert len({str(list(case.model.signature.outputs.values())) for case in cases}) == 1
    assert {"constant", "runtime-input"} <= {tag for case in cases for tag in case.info.tags}


def test_a_users_spec_with_faulty_attributes_gets_twins(tmp_path):
    (tmp_path / "dim.json").write_text(json.dumps(DIM_SPEC))
    ids = cli("list", "--specs", tmp_path, "*/bad_axis/*axis=*").split()
    assert ids[:3] == [
        f"dim/bad_axis/dtype=i8,rank=1{axis}" for axis in ("", ",axis=-1", ",axis=rank")
    ]
    assert "72 cases: 72 pass" in cli("verify", "--specs", tmp_path)


def test_a_spec_as_windows_saves_it(tmp_path):
    clean, saved = tmp_path / "clean.json", tmp_path / "saved.json"
    clean.write_text(json.dumps(spec := DIM_SPEC | {"format_version": 2}))
    saved.write_bytes(
        json.dumps(spec, indent=1).upper().replace("\n", "\r\n\r\n").encode("utf-8-sig")
    )
    assert cli("list", "--specs", saved) == cli("list", "--specs", clean)


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ({"op": "TRANSPOS"}, "at op: unknown operator 'transpos'; did you mean 'TRANSPOSE'"),
        (
            {"dtype": ["f32", "f23"]},
            "at groups[0].dtype: unknown dtype for TRANSPOSE 'f23'; did you mean",
        ),
        ({"rnak": 2}, "at groups[0]: unknown key 'rnak'; did you mean 'rank'"),
        (
            {"attributes": {"perm": "each"}},
            "at groups[0].attributes: unknown argument of TRANSPOSE 'perm'; did you mean 'perms'",
        ),
        (
            {"data": "distinkt"},
            "at groups[0].data: unknown data 'distinkt'; did you mean 'distinct'",
        ),
        ({"tier": "smok"}, "did you mean 'smoke'"),
        ({"expect_error": "perms_repeats"}, "did you mean 'perms_repeat'"),
        ({"attributes": {"perms": [0, 0]}}, "transpose.perms_repeat"),
        ({"attributes": {"perms": [1, 0]}, "expect_error": "perms_repeat"}, "it breaks no rule"),
        ({"shape": [2**20, 2**20]}, "over 268,435,456 elements"),
        ({"rank": 12, "attributes": {"perms": "each"}}, "ranks up to 8"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(tmp_path, group, message):
    path = spec_file(tmp_path, **group)
    with pytest.raises(tosa.InputError, match=re.escape(message)) as error:
        list(tosa.cases(specs=[path]))
    assert str(error.value).startswith(f"{path}: at ")


def test_a_negative_size_that_feeds_another_operator_is_named(tmp_path):
    sizes = dict.fromkeys(["N", "IH", "IW", "IC", "OC", "KH", "KW", "BC"], 1)
    attributes = {"out_pad": [[-1, -1, 0, 0]], "stride": [[1, 1]]}
    group = {"dtype": "f32", "sizes": sizes, "attributes": attributes, "after": [{"op": "ADD"}]}
    path = spec_file(tmp_path, op="TRANSPOSE_CONV2D", **group)
    with pytest.raises(tosa.InputError, match=re.escape("f32[1, -1, 1, 1] has a negative size")):
        list(tosa.cases(specs=[path]))


def test_mistyped_options():
    assert "did you mean 'TRANSPOSE'" in cli("list", "--op", "tranpose", code=2)
    assert "did you mean 'bf16'" in cli("list", "--dtype", "bfl16", code=2)
    assert "did you mean 'builtin'" in cli("verify", "dim/basic", "--backend", "bultin", code=2)


def test_requirements_come_from_the_graph():
    def count(glob, **claim):
        return len(plan_cases(tosa.Selection(glob, claim=tosa.Claim(**claim))))

    assert count("pad/pad_value", profiles=["PRO-INT"]) == 2
    assert count("pad/pad_value", profiles=["PRO-INT"], extensions=["EXT-DYNAMIC"]) == 4
    assert count("cast/basic/dtype=bf16_f8e4m3*", extensions=["bf16"]) == 0
    assert count("dim", version="1.0") == count("add/ranks/dtype=i64*", version="1.0.2") == 0


def test_a_draft_feature_in_a_released_graph_is_invalid():
    for glob in "dim/basic", "add/ranks/dtype=i64*", "cast/unsigned_basic/dtype=i8_i32*":
        graph = next(tosa.cases(tosa.Selection(glob))).model.graph
        assert graph.version == "1.1"
        graph.version = "1.0"
        with pytest.raises(Invalid):
            Analysis(graph).check()


@pytest.mark.long
def test_dynamic_sizes_are_opt_in_and_run_on_several_shapes():
    assert "dynamic" not in cli("list", "--op", "dim")
    report = tosa.verify("builtin", tosa.Selection(tags="dynamic-shape"))
    assert report.passed
    assert not report.conforms
    (case,) = tosa.cases(tosa.Selection("dim/dynamic_slice", tags="dynamic-shape", dtypes="f32"))
    assert [run.inputs[0].shape for run in case.invocations] == [(6, 7), (4, 9), (10, 5)]
    assert "tensor<?x?xf32>" in case.model.mlir()


@pytest.mark.parametrize("seed", range(10))
def test_a_pairwise_cover_has_every_pair(seed):
    lengths = np.random.default_rng(seed).integers(1, 6, 5).tolist()
    rows = list(pairwise(lengths))
    for a, b in combinations(range(5), 2):
        assert len({(row[a], row[b]) for row in rows}) == lengths[a] * lengths[b]


def test_the_manuals_example_specs_pass(tmp_path):
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs/spec-format.md").read_text(), re.S)
    for number, text in enumerate(examples):
        (tmp_path / f"{number}.json").write_text(text)
    assert tosa.verify(specs=[tmp_path]).passed
