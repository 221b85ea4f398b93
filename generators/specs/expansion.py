"""Expands specs into cases. A case's parameters are its name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tosa_conformance.core import limits
from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.generators.specs.applicability import why_not
from tosa_conformance.generators.specs.axes import row_axis
from tosa_conformance.generators.specs.defaults import default_axes, defaults_of
from tosa_conformance.generators.specs.groups import GroupExpansion, possible_tags
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.specs.reader import Spec, load_specs
from tosa_conformance.testcase.case import TIERS
from tosa_conformance.testcase.selection import Selection


@standard_arithmetic()
def plan_cases(
    selection: Selection, specs: Sequence[Path] = (), seed: int = 0
) -> list[PlannedCase]:
    """The selected cases of the given spec files and folders, or of the built-in specs."""
    # A whole id names its case in any tier.
    highest = TIERS.index(selection.tier or TIERS[-1 if selection.ids else 1])
    cases: dict[str, PlannedCase] = {}
    for spec in load_specs(specs, selection.may_include):
        for case in _cases_of(spec, seed, highest, selection):
            if (other := cases.setdefault(case.info.id, case).place) != case.place:
                raise case.place.error(f"{case.info.id} is also made by {other.file}, {other.path}")
            if len(cases) > limits.MAX_CASES:
                raise case.place.error(f"the specs make over {limits.MAX_CASES:,} cases")
    return selection.apply(list(cases.values()), stored=False)


def _cases_of(
    spec: Spec, seed: int, highest_tier: int, selection: Selection
) -> Iterator[PlannedCase]:
    op = spec.record.name.lower()
    if spec.is_checked:
        _check_defaults(spec)
    unseen = {f"{op}/{name}" for name in spec.smoke}
    promoted, their_groups = set(unseen), {name.partition("/")[0] for name in spec.smoke}
    demoted = spec.marks.get(TIERS[-1])
    for group in spec.groups:
        is_in_tier = TIERS.index(group.tier) <= highest_tier or group.name in their_groups
        # A user hears of every mistake in a spec, whatever is selected.
        if spec.is_checked or (
            is_in_tier
            and selection.may_include_group(op, group.name, group.edition, possible_tags(group))
        ):
            for case in GroupExpansion(spec, group, seed).cases():
                if case.info.id in promoted:
                    unseen.discard(case.info.id)
                    case = replace(case, info=replace(case.info, tier=TIERS[0]))
                elif demoted and demoted.match(case.info.id):
                    case = replace(case, info=replace(case.info, tier=TIERS[-1]))
                yield case
    if unseen and spec.is_checked:
        raise (spec.place / "smoke").error(f"no group makes {min(unseen)}")


def _check_defaults(spec: Spec) -> None:
    """A default must apply to some row of the operator, alone."""
    rows = row_axis(spec.record, "all", spec.place).values
    plain = [replace(defaults_of(spec), row=row) for row in rows]
    for axis in default_axes(spec):
        reasons = [why_not(step, axis) for step in plain]
        if all(reasons):
            spec.object_to(axis.place, str(reasons[0]))
