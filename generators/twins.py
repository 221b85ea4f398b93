"""Finds twins for imported negative cases, or a backend could pass them by rejecting everything."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.requirements import LEVEL_8K
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.generators.writer import Writer
from tosa_conformance.ops import OPERATORS
from tosa_conformance.suite.index import StoredCase
from tosa_conformance.testcase.case import UNSETTLED, AnyCase, CaseSource
from tosa_conformance.testcase.selection import Selection

_NO_TWIN = {"negative", "unjudged", UNSETTLED}  # tags


def with_twins(cases: list[StoredCase], write: Writer) -> list[StoredCase]:
    """A twin is the most similar valid test of the operator, or else a built-in case of it."""
    valid = defaultdict(list)
    for case in filter(_can_be_twin, cases):
        valid[case.info.op].append(case)
    added: dict[str, StoredCase] = {}
    built_in = cache(_built_in)

    def twin_of(case: StoredCase) -> StoredCase:
        if valid[case.info.op]:
            return _nearest(case, valid[case.info.op])
        planned = _nearest(case, built_in(case.info.op))
        if planned.info.id not in added:
            (added[planned.info.id],) = write([planned])
        return added[planned.info.id]

    paired = [_paired(c, twin_of(c)) if "negative" in c.info.tags else c for c in cases]
    return [*added.values(), *paired]


def _can_be_twin(case: CaseSource) -> bool:
    return _NO_TWIN.isdisjoint(case.info.tags) and case.requirements.level == LEVEL_8K.name


def _built_in(op: str) -> Sequence[CaseSource]:
    op = "IDENTITY" if OPERATORS[op].untestable else op
    planned = plan_cases(Selection(ops=[op], tier="smoke", edition=FIRST_EDITION))
    return [case for case in planned if _can_be_twin(case)]


def _nearest(case: StoredCase, candidates: Sequence[AnyCase]) -> AnyCase:
    def distance(other: AnyCase) -> tuple[bool, ...]:
        return (
            other.requirements.version > case.requirements.version,
            other.info.dtypes[:1] != case.info.dtypes[:1],
            other.info.dtypes != case.info.dtypes,
            other.info.rank != case.info.rank,
        )

    return min(candidates, key=distance)


def _paired(case: StoredCase, twin: StoredCase) -> StoredCase:
    version = max(case.requirements.version, twin.requirements.version)
    requirements = replace(twin.requirements, version=version)
    return replace(case, info=replace(case.info, twin=twin.info.id), requirements=requirements)
