"""The operator records against the specification's own tables, and the specs against both."""

import json
import re

import pytest
from support import ROOT, cli

from tosa_conformance.core.dtypes import dtype_named
from tosa_conformance.core.requirements import needs_from
from tosa_conformance.ops import OPERATORS

# The draft splits MATMUL's in_t. Two other columns are not types of any tensor.
RENAMED = {
    ("MATMUL", "in_t"): ["A_t", "B_t"],
    ("RESIZE", "resize_t"): [],
    ("TABLE", "TABLE_SIZE"): [],
}


def test_the_released_rows_are_the_specifications():
    theirs = []
    for line in (ROOT / "tests/data/type-rows-1.0.2.txt").read_text().splitlines()[1:]:
        op, types, needs = line.split(";")
        pairs = (pair.split("=") for pair in types.split())
        named = {
            (name, dtype_named(label))
            for variable, label in pairs
            for name in RENAMED.get((op, variable), [variable])
        }
        theirs.append((op, frozenset(named), needs_from(needs)))
    ours = [
        (op, frozenset(row.types.items()), row.needs)
        for op, record in OPERATORS.items()
        for row in record.types
        if row.since == "1.0"
    ]
    assert len(ours) == len(theirs) == 389
    assert set(ours) == set(theirs)
    assert len({op for op, *_ in ours}) == 75


def test_opcodes_are_distinct_and_rules_have_wording():
    assert len({record.opcode for record in OPERATORS.values()}) == len(OPERATORS)
    assert all(rule.text for record in OPERATORS.values() for rule in record.rules)


@pytest.mark.long
def test_the_smoke_tier_touches_every_row_that_the_block_scaled_cases_do_not():
    found = json.loads(cli("coverage", "--tier", "smoke", "--json"))
    scaled = json.loads(cli("coverage", "--tag", "block-scaled", "--json"))["rows"]["covered"]
    assert set(found["rows"]["missing"]) <= set(scaled)
    assert all(re.search("bs32|mxint8|f[46]e|f8ue", row) for row in found["rows"]["missing"])
    assert list(found["rows"]["explained"]) == ["CUSTOM any"]


def test_every_rule_has_a_negative_case_or_a_reason():
    found = json.loads(cli("coverage", "--tag", "negative", "--json"))
    assert found["rules"]["missing"] == []
    assert "transpose.perms_repeat" in found["rules"]["covered"]
    assert "CAST_TO_BLOCK_SCALED" in found["out_of_scope"]


def test_coverage_names_what_a_suite_lacks(tmp_path):
    cli("generate", "reverse/basic", "--dtype", "f32", "-o", tmp_path / "suite")
    output = cli(
        "coverage", "--suite", tmp_path / "suite", "--op", "reverse", "--tosa-version", "1.0"
    )
    assert "1 of 9 covered" in output
    assert "missing: REVERSE i8" in output
    assert "missing: reverse.axis_range" in output
