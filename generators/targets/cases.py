"""Plans the cases that a target adds. They follow from the target alone, whatever is selected."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.progress import counted
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.links import type_in
from tosa_conformance.generators.graphs.operand_forms import FORM_TAGS
from tosa_conformance.generators.specs.index import IndexedGroup, SpecCase, target_index
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.specs.reader import Place
from tosa_conformance.generators.specs.status import with_status
from tosa_conformance.generators.targets import aims
from tosa_conformance.generators.targets.aims import Aim
from tosa_conformance.generators.targets.drawing import (
    Proposal,
    Proposer,
    can_be_drawn,
    usable_rows,
)
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import TypeRow, deployed_rows
from tosa_conformance.testcase.case import OUTSIDE_TARGET, TARGET, UNSETTLED, CaseInfo
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.testcase.targets.target import Target

_EDITION = 2
_OUTSIDE = "target_outside"
_GROUPS = ("target_limits", "target_lanes", "target_tiles", "target_fit", _OUTSIDE)
_TAGS = {TARGET, OUTSIDE_TARGET, UNSETTLED, "chain", *FORM_TAGS}  # that they can have
_FITTED, _FITTED_IF_LIMITED = 4, 24  # cases of each type row, with nothing else in mind
_THINNING = 5  # the rows that networks use least take one aim in so many


class RowAim(NamedTuple):
    group: str
    record: type[Operator]
    row: TypeRow
    aim: Aim


@standard_arithmetic()
def added_cases(
    selection: Selection, target: Target, seed: int
) -> tuple[list[SpecCase], list[str]]:
    """The cases, and a line for each edge of the target at which some operator gets none."""
    cases: dict[str, SpecCase] = {}
    is_reached: dict[str, dict[str, bool]] = defaultdict(dict)  # by the edge and the operator
    records = [each for each in OPERATORS.values() if selection.may_include(each.name)]
    for record in counted("Adding cases for the target", records):
        for aim, case in _selected(selection, target, record, seed):
            if aim.edge:
                reached = is_reached[aim.edge]
                reached[record.name] = bool(case or reached.get(record.name))
            if case and (aim.is_smoke or case.info.id not in cases):
                cases[case.info.id] = case
    untested = [
        f"{target.name}: no case of {', '.join(missed)} is at the edge of {edge}, as it would be "
        "too large or break another limit"
        for edge, ops in is_reached.items()
        if (missed := [op for op in ops if not ops[op]])
    ]
    return selection.apply(list(cases.values()), stored=False), untested


def keyed_aims(target: Target, record: type[Operator]) -> Iterator[tuple[str, list[RowAim]]]:
    """Each group's key in the index, and its aims."""
    for group in _GROUPS if can_be_drawn(record) else ():
        wanted = [RowAim(group, record, *each) for each in _aims(target, record, group)]
        yield f"{target.sha256}/{group}", wanted


@standard_arithmetic()
def planned_for(target: Target, wanted: RowAim, file: Path, seed: int) -> PlannedCase | None:
    group, record, row, aim = wanted
    proposal = Proposer(target, record, row, _random(record, row, aim)).fit(aim)
    if proposal is None:
        return None
    info = _info(f"{record.name.lower()}/{group}", aim, proposal)
    return PlannedCase(info, Place(file, aim.key), proposal.chain, seed)


def _selected(
    selection: Selection, target: Target, record: type[Operator], seed: int
) -> Iterator[tuple[Aim, SpecCase | None]]:
    """The index has the cases of the targets that we ship."""
    op, file = record.name.lower(), Path(selection.target or "")
    index = target_index(target, _EDITION, record.name)
    for key, wanted in keyed_aims(target, record):
        if not wanted or not selection.may_include_group(op, wanted[0].group, _EDITION, _TAGS):
            continue
        plan = partial(_planned_at, target, wanted, file, seed)
        known = None
        if index and key in index:
            known = list(index.cases(IndexedGroup(index, key, Place(file), seed, False, plan)))
        for at, each in enumerate(wanted):
            if each.aim.is_smoke or selection.tier != "smoke":
                yield each.aim, known[at] if known else planned_for(target, each, file, seed)


def _planned_at(
    target: Target, wanted: Sequence[RowAim], file: Path, seed: int, position: int, info: CaseInfo
) -> PlannedCase:
    planned = planned_for(target, wanted[position], file, seed)
    if planned is None or planned.info != info:
        raise InputError(f"{info.id} has changed; run scripts/write_index.py")
    return planned


def _random(record: type[Operator], row: TypeRow, aim: Aim) -> Random:
    """Seeded from the aim, so that a change to one limit leaves the cases of the others."""
    return Random(f"target/{record.name}/{row.name}/{aim!r}")


def _aims(target: Target, record: type[Operator], group: str) -> Iterator[tuple[TypeRow, Aim]]:
    if group == _OUTSIDE and not target.tests_outside:
        return
    rows = usable_rows(target, record)
    main = (deployed_rows(rows) or rows[:1]) if rows else []
    for number, row in enumerate(rows):
        found = list(_aims_of_row(target, record, row, group))
        if row in main:
            yield from ((row, aim) for aim in found)
        else:
            thinned = found[number % _THINNING :: _THINNING] or found[:1]
            yield from ((row, replace(aim, is_smoke=False)) for aim in thinned)
    for row in filter(target.claims, record.types) if group == _OUTSIDE else ():
        if not row.is_mx and (key := target.key_against(record, row)):
            yield row, Aim(key, is_outside=True)


def _aims_of_row(target: Target, record: type[Operator], row: TypeRow, group: str) -> Iterator[Aim]:
    if group == "target_limits":
        return aims.at_limits(target, record)
    if group == "target_lanes":
        return aims.around_lanes(target, record)
    if group == "target_tiles":
        return aims.around_tiles(target, record, type_in(row, record.input_operands[0]))
    if group == _OUTSIDE:
        return aims.outside_limits(target, record)
    is_limited = record.name in target.own or len(target.tables_for(record)[0]) > 1
    count = _FITTED_IF_LIMITED if is_limited else _FITTED
    return (Aim("fit", draw=number, is_smoke=number < 2) for number in range(count))


def _info(prefix: str, aim: Aim, proposal: Proposal) -> CaseInfo:
    chain = proposal.chain
    tags = [TARGET, *chain.subject.form.tags]
    tags += ["chain"] if len(chain.steps) > 1 else []
    tags += [OUTSIDE_TARGET] if aim.is_outside else []
    info = CaseInfo(
        f"{prefix}/{','.join(proposal.words())}",
        chain.subject.record.name,
        chain.row.labels,
        len(proposal.input_shape),
        tuple(tags),
        "smoke" if aim.is_smoke else "standard",
        edition=_EDITION,
    )
    return with_status(info, chain.steps)
