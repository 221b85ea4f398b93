"""A setting takes effect, or the user is told that it does not apply."""

import json
import re

import pytest
from support import cli

import tosa_conformance as tosa
from tosa_conformance.generators.graphs import steps

VOID = [
    ("CONV2D", {"shape": [1, 56, 56, 64]}, "shape"),
    ("CONV2D", {"rank": 3}, "rank"),
    ("ADD", {"shape": [2, 3, 4], "rank": 2}, "rank"),
    ("ABS", {"count": 3}, "count"),
    ("ABS", {"parameters": {"depth": 2}}, "parameters.depth"),
    ("ABS", {"broadcast": "crossed"}, "broadcast"),
    ("ABS", {"form": "each_const"}, "form"),
]
UNDRAWABLE = [
    ("ABS", {"data": "set1"}, "data"),
    ("ABS", {"data": "scalable"}, "data"),
    ("ABS", {"dtype": "i32", "data": "nans"}, "data"),
]


def spec_file(folder, op, group, **top):
    path = folder / "mine.json"
    path.write_text(json.dumps({"op": op, "groups": [{"name": "mine", **group}], **top}))
    return path


def ids(path):
    return [case.id for case in tosa.cases(specs=[path])]


@pytest.mark.parametrize(("op", "group", "key"), VOID + UNDRAWABLE)
def test_a_setting_without_effect_is_an_error(tmp_path, op, group, key):
    path = spec_file(tmp_path, op, group, format_version=2)
    place = re.escape(f"{path}: at groups[0].{key}: ")
    with pytest.raises(tosa.InputError, match=f"{place}.*does not apply"):
        ids(path)


@pytest.mark.parametrize(("op", "group", "key"), VOID[:3])
def test_the_first_format_gets_a_warning_and_its_cases(tmp_path, op, group, key):
    output = cli("verify", "-j1", "--specs", spec_file(tmp_path, op, group))
    assert re.search(rf"at groups\[0\]\.{key}: .*does not apply", output)
    assert "2 cases: 2 pass" in output


def test_a_bug_of_ours_is_not_blamed_on_the_spec(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "broadcast_from", lambda *_: {}["bug"])
    with pytest.raises(KeyError) as error:
        ids(spec_file(tmp_path, "ADD", {}))
    assert "a bug in tosa-conformance" in error.value.__notes__[0]


@pytest.mark.parametrize(
    ("op", "edit"),
    [("TILE", {"append_axis": "multiples"}), ("TILE", {"reshape": {"multiples": []}})],
)
def test_an_edit_that_cannot_be_made_is_named(tmp_path, op, edit):
    path = spec_file(tmp_path, op, {"expect_error": "types", "edits": {"bad": edit}})
    with pytest.raises(tosa.InputError, match="does not apply"):
        ids(path)


def test_a_whole_number_may_be_written_as_a_float(tmp_path):
    assert ids(spec_file(tmp_path, "ABS", {"dtype": "f32", "rank": 2.0})) == [
        "abs/mine/dtype=f32,rank=2"
    ]


def test_groups_are_shared_through_a_file_beside_the_spec(tmp_path):
    groups = [{"name": "a", "dtype": "f32"}, {"name": "b", "dtype": "f16"}]
    (tmp_path / "Ours.groups.json").write_text(json.dumps({"groups": groups}))
    path = spec_file(tmp_path, "ABS", {"dtype": "i32"}, use=["Ours.groups.json:b"])
    assert ids(path) == ["abs/b/dtype=f16", "abs/mine/dtype=i32"]


def test_a_spec_gets_a_later_editions_shared_groups_only_if_it_asks(tmp_path):
    assert len(ids(spec_file(tmp_path, "ADD", {}, use=["arithmetic:draft_bound"]))) == 2
    asking = spec_file(tmp_path, "ADD", {}, use=["arithmetic:draft_bound"], edition=2)
    assert len(ids(asking)) > 2
