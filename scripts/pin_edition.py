"""Rewrites the pinned ids of the edition that is not released yet."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.case import CaseInfo
from tosa_conformance.testcase.selection import Selection


def every_case() -> list[CaseInfo]:
    usual = Selection(ops=list(OPERATORS), tier="exhaustive")
    opt_in = Selection(tags="dynamic-shape", tier="exhaustive")
    return list({case.info for each in (usual, opt_in) for case in plan_cases(each)})


def pins(edition: int, cases: list[CaseInfo]) -> Iterator[str]:
    """For each operator, the number of an edition's cases and a hash of their tiers and ids."""
    by_op = defaultdict(list)
    for case in cases:
        if case.edition == edition:
            by_op[case.op].append(f"{case.tier} {case.id}")
    for op, lines in sorted(by_op.items()):
        digest = hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()
        yield f"{op} {len(lines)} {digest[:16]}"


if __name__ == "__main__":
    path = Path(__file__).parent.parent / f"tests/data/edition-{LATEST_EDITION}.txt"
    path.write_text("".join(f"{line}\n" for line in pins(LATEST_EDITION, every_case())))
