"""Expands specs into cases. A case's parameters are its name."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from tosa_conformance.core import limits
from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.generators.specs.applicability import why_not
from tosa_conformance.generators.specs.axes import row_axis
from tosa_conformance.generators.specs.defaults import default_axes, defaults_of
from tosa_conformance.generators.specs.groups import GroupExpansion, possible_tags
from tosa_conformance.generators.specs.index import IndexedGroup, OperatorIndex, SpecCase
from tosa_conformance.generators.specs.planned_case import Negative, Plan, PlannedCase
from tosa_conformance.generators.specs.reader import Group, Spec, load_specs
from tosa_conformance.testcase.case import TIERS, CaseInfo
from tosa_conformance.testcase.selection import Selection

_Case = TypeVar("_Case", bound=SpecCase)
_Expand = Callable[[Spec, str, Group], Iterable[_Case]]  # given the group's key in the index


def plan_cases(
    selection: Selection, specs: Sequence[Path] = (), seed: int = 0
) -> list[PlannedCase]:
    """The selected cases of the given spec files and folders, or of the built-in specs."""
    return _selected(selection, specs, lambda spec, _, group: expanded(spec, group, seed))


def built_in_cases(selection: Selection, seed: int = 0) -> list[SpecCase]:
    """The same cases as `plan_cases` gives, from the index."""
    return _selected(selection, (), partial(_indexed, cache(OperatorIndex), seed))


def keyed_groups(spec: Spec) -> Iterator[tuple[str, Group]]:
    """Each with its key in the index. A later edition changes no key."""
    count = Counter[tuple[str, int]]()
    for group in spec.groups:
        count[group.name, group.edition] += 1
        yield f"{spec.place.file.stem}/{group.name}/{count[group.name, group.edition]}", group


def expanded(spec: Spec, group: Group, seed: int) -> Iterator[PlannedCase]:
    return GroupExpansion(spec, group, seed).cases()


def _indexed(
    index_of: Callable[[int, str], OperatorIndex], seed: int, spec: Spec, key: str, group: Group
) -> Iterable[SpecCase]:
    """Under another seed, a random graph is another graph."""
    index = index_of(group.edition, spec.record.name)
    are_random = "random_graphs" in group.own
    if key not in index or (seed and are_random):
        return expanded(spec, group, seed)

    @cache
    @standard_arithmetic()
    def plans() -> list[tuple[int, Plan, Negative | None]]:
        return [(hash(c.info.id), c.plan, c.negative) for c in expanded(spec, group, seed)]

    def planned(position: int, info: CaseInfo) -> PlannedCase:
        if position >= len(plans()) or plans()[position][0] != hash(info.id):
            raise group.place.error("the group has changed; run scripts/write_index.py")
        _, plan, negative = plans()[position]
        return PlannedCase(info, group.place, plan, seed, negative)

    return filter(
        None, index.cases(IndexedGroup(index, key, group.place, seed, are_random, planned))
    )


@standard_arithmetic()
def _selected(selection: Selection, specs: Sequence[Path], expand: _Expand[_Case]) -> list[_Case]:
    # A whole id names its case in any tier.
    highest = TIERS.index(selection.tier or TIERS[-1 if selection.ids else 1])
    cases: dict[str, _Case] = {}
    for spec in load_specs(specs, selection.may_include):
        for case in _cases_of(spec, highest, selection, expand):
            first = cases.setdefault(case.info.id, case)
            if first is not case and (other := first.place) != case.place:
                raise case.place.error(f"{case.info.id} is also made by {other.file}, {other.path}")
            if len(cases) > limits.MAX_CASES:
                raise case.place.error(f"the specs make over {limits.MAX_CASES:,} cases")
    return selection.apply(list(cases.values()), stored=False)


def _cases_of(
    spec: Spec, highest_tier: int, selection: Selection, expand: _Expand[_Case]
) -> Iterator[_Case]:
    op = spec.record.name.lower()
    if spec.is_checked:
        _check_defaults(spec)
    unseen = {f"{op}/{name}" for name in spec.smoke}
    promoted, their_groups = set(unseen), {name.partition("/")[0] for name in spec.smoke}
    demoted = spec.marks.get(TIERS[-1])
    for key, group in keyed_groups(spec):
        is_in_tier = TIERS.index(group.tier) <= highest_tier or group.name in their_groups
        # A user hears of every mistake in a spec, whatever is selected.
        if spec.is_checked or (
            is_in_tier
            and selection.may_include_group(op, group.name, group.edition, possible_tags(group))
        ):
            for case in expand(spec, key, group):
                if case.info.id in promoted:
                    unseen.discard(case.info.id)
                    case = _in_tier(case, TIERS[0])
                elif demoted and demoted(case.info.id):
                    case = _in_tier(case, TIERS[-1])
                yield case
    if unseen and spec.is_checked:
        raise (spec.place / "smoke").error(f"no group makes {min(unseen)}")


def _in_tier(case: _Case, tier: str) -> _Case:
    return replace(case, info=replace(case.info, tier=tier))


def _check_defaults(spec: Spec) -> None:
    """A default must apply to some row of the operator, alone."""
    rows = row_axis(spec.record, "all", spec.place).values
    plain = [replace(defaults_of(spec), row=row) for row in rows]
    for axis in default_axes(spec):
        reasons = [why_not(step, axis) for step in plain]
        if all(reasons):
            spec.object_to(axis.place, str(reasons[0]))
