"""Expands one group of a spec into its cases."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any, TypeAlias

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.generators.graphs.argument_recipes import list_length
from tosa_conformance.generators.graphs.builder import first_row
from tosa_conformance.generators.graphs.chain import PREVIOUS, Chain
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.shapes import broadcast_choices
from tosa_conformance.generators.negative.signature_edits import SIGNATURE_EDITS
from tosa_conformance.generators.specs.applicability import grown_sizes, why_not, why_not_in_group
from tosa_conformance.generators.specs.axes import (
    Axis,
    Setting,
    listed,
    read_axes,
    row_axis,
    with_choices,
)
from tosa_conformance.generators.specs.covers import COVERS
from tosa_conformance.generators.specs.defaults import built_in_defaults, stands_for_several
from tosa_conformance.generators.specs.planned_case import Negative, PlannedCase
from tosa_conformance.generators.specs.reader import Group, Place, Spec
from tosa_conformance.generators.specs.status import with_status
from tosa_conformance.generators.specs.telling import telling_values
from tosa_conformance.ops import Operator, operator_named
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.testcase.case import STRICTER, UNSETTLED, WEAK, CaseInfo

Key: TypeAlias = tuple[int, Axis]  # with the index of its step
Choice: TypeAlias = dict[Key, Any]  # a value for each axis
_MAX_PERMUTED_RANK = 8
_MANY_DRAFT_ROWS = 20  # the mixed-type products of the draft, which would swamp the tier


def spell(value: Any) -> str:
    """A value as it appears in an id, which is safe in a shell."""
    if isinstance(value, dict):
        return f"cycle_{spell(value['cycle'])}"
    if isinstance(value, list | tuple):
        return "_".join(map(spell, value)) or "empty"
    return str(getattr(value, "name", value)).lower().replace("+", "")


class GroupExpansion:
    def __init__(self, spec: Spec, defaults: StepSettings, group: Group, seed: int) -> None:
        self.spec, self.defaults, self.group, self.seed = spec, defaults, group, seed
        self.record, self.subject = spec.record, group.subject_index
        self.is_checked = spec.is_checked and not group.is_built_in
        # With no `edits`, the attributes are the fault, and the twin has the default ones.
        self.has_faulty_attributes = bool(group.rule) and group.edits is None

    def cases(self) -> Iterator[PlannedCase]:
        is_empty = True
        if not self.group.rule or self._has_rule():
            for records in product(*map(self._operators, range(len(self.group.steps)))):
                for case in self._cases_with(records):
                    is_empty = False
                    yield case
        if is_empty and self.is_checked and not self.group.is_shared:
            message = f"the group does not apply to {self.record.name}: it makes no case"
            self.spec.object_to(self.group.place, message)

    def _cases_with(self, records: Sequence[type[Operator]]) -> Iterator[PlannedCase]:
        bases = [self._base(index, record) for index, record in enumerate(records)]
        keys = [
            (index, axis)
            for index, record in enumerate(records)
            for axis in self._axes(index, record)
        ]
        rows = next(key for key in keys if key[0] == self.subject and key[1].setting is Setting.ROW)
        others = {key: key[1].values for key in keys if key is not rows}
        # Each version's rows are covered apart, so a draft never changes a release's cases.
        for version in VERSIONS:
            chosen = [row for row in rows[1].values if row.since == version]
            are_many = version != VERSIONS[0] and len(chosen) > _MANY_DRAFT_ROWS
            cover = "each" if are_many else self.group.cover
            for choice in self._choices({rows: chosen} | others, cover):
                for settled in self._settle(bases, choice):
                    yield from self._family(bases, settled)

    def _has_rule(self) -> bool:
        group, rules = self.group, self.record.error_rules()
        if group.edits == "each" and group.rule in SIGNATURE_EDITS:
            return group.rule in rules and group.rule not in self.record.unbreakable
        for name in (group.rule, *group.also):
            if name not in rules:
                message = unknown(f"rule of {self.record.name}", name, rules)
                raise (group.place / "expect_error").error(message)
        if group.edits == "each":
            raise (group.place / "edits").error(f"only {', '.join(SIGNATURE_EDITS)} have `each`")
        return True

    def _operators(self, index: int) -> list[type[Operator]]:
        place, step = self.group.steps[index]
        if index == self.subject:
            return [self.record]
        try:
            return list(map(operator_named, listed(step["op"])))
        except InputError as error:
            raise (place / "op").error(error) from None

    def _base(self, index: int, record: type[Operator]) -> StepSettings:
        """A step's settings before its axes."""
        place, step = self.group.steps[index]
        inputs = {operand.name.lower(): operand.name for operand in record.input_operands}
        wiring = step.get("from", dict.fromkeys(list(inputs)[:1], PREVIOUS) if index else {})
        for key in wiring.keys() - inputs.keys():
            raise (place / "from").error(unknown(f"input of {record.name}", key, inputs))
        feeds = {inputs[key]: listed(sources) for key, sources in wiring.items()}
        if index == self.subject:
            return replace(self.defaults, name=step.get("as"), feeds=feeds)
        return replace(built_in_defaults(record.name), name=step.get("as"), feeds=feeds)

    def _axes(self, index: int, record: type[Operator]) -> Iterator[Axis]:
        place, step = self.group.steps[index]
        axes = []
        if index == self.subject or "dtype" in step:
            axes.append(row_axis(record, step.get("dtype", "main"), place / "dtype"))
        if isinstance(step.get("op"), list):
            axes.append(Axis(Setting.OP, "op", [record], place / "op"))
        for axis in [*axes, *read_axes(record, step, place)]:
            if self.group.is_shared:  # it may list what only some operators take
                yield self._without_low_ranks(axis, record) if index == 0 else axis
                continue
            for name in axis.void if self.is_checked else ():
                self.spec.object_to(axis.place, f"{name!r} does not apply to {record.name}")
            yield axis

    @staticmethod
    def _without_low_ranks(axis: Axis, record: type[Operator]) -> Axis:
        if axis.setting is not Setting.RANK or not record.input_operands:
            return axis
        least = record.input_operands[0].min_rank
        return replace(axis, values=[rank for rank in axis.values if rank >= least])

    def _choices(self, axes: Mapping[Key, Sequence[Any]], cover: str) -> Iterator[Choice]:
        lengths = [len(values) for values in axes.values()]
        least = {"full": lengths, "pairwise": sorted(lengths)[-2:], "each": [max(lengths)]}[cover]
        if math.prod(least) > limits.MAX_CASES // (100 if cover == "pairwise" else 1):
            raise self.group.place.error("the group makes too many cases; see docs/limits.md")
        for indices in COVERS[cover](lengths):
            yield {key: values[at] for (key, values), at in zip(axes.items(), indices, strict=True)}

    def _settle(self, bases: Sequence[StepSettings], choice: Choice) -> Iterator[Choice]:
        """Expand the values that stand for several, such as each axis of the chosen rank."""
        open_keys = [key for key, value in choice.items() if stands_for_several(value)]
        if not open_keys:
            yield choice
            return
        steps = self._steps(bases, choice)
        options = [self._options(steps, key, choice[key]) for key in open_keys]
        for values in product(*options):
            yield choice | dict(zip(open_keys, values, strict=True))

    def _options(self, steps: Sequence[StepSettings], key: Key, value: Any) -> Sequence[Any]:
        step, axis, rank = steps[key[0]], key[1], _first_rank(steps[0]) or 0
        if value == "telling":
            try:
                row = step.row or first_row(step.record, Chain(steps, self.subject).row.first)
                if not row.types:
                    raise InputError(f"`telling` does not apply to {step.record.name}")
                return telling_values(step.record.name, row, axis.name)
            except InputError as error:
                raise axis.place.error(error) from None
        if axis.argument is None:
            operands = [operand.name for operand in step.record.data_operands]
            whole = [f"{operand}_all" for operand in operands]
            return whole if value == "each_all" else broadcast_choices(operands, rank)
        if isinstance(value, dict):
            places = range(list_length(axis.argument, rank))
            return [[value["each_axis" if i == at else "others"] for i in places] for at in places]
        if axis.argument.role is Role.PERMUTATION:
            if rank > _MAX_PERMUTED_RANK:
                raise axis.place.error(f"each permutation is for ranks up to {_MAX_PERMUTED_RANK}")
            return [list(perms) for perms in permutations(range(rank))]
        return range(rank)

    @staticmethod
    def _steps(bases: Sequence[StepSettings], choice: Choice) -> list[StepSettings]:
        return [
            with_choices(
                base, ((axis, value) for (at, axis), value in choice.items() if at == index)
            )
            for index, base in enumerate(bases)
        ]

    def _id(self, choice: Choice) -> str:
        parts = []
        for (index, axis), value in choice.items():
            step = "" if index == self.subject else f"step{index + 1}."
            parts.append(f"{step}{axis.label}={spell(value)}")
        return f"{self.record.name.lower()}/{self.group.name}/{','.join(parts)}"

    def _family(self, bases: Sequence[StepSettings], choice: Choice) -> Iterator[PlannedCase]:
        """A valid case, and the negative ones that are edited from it."""
        group, faults = self.group, {}
        if self.has_faulty_attributes:
            faults = {
                key: value
                for key, value in choice.items()
                if key[0] == self.subject and key[1].argument
            }
            if not faults:
                raise group.place.error("`expect_error` needs `edits`, or faulty `attributes`")
        twin = self._valid(
            bases, {key: value for key, value in choice.items() if key not in faults}
        )
        if faults:
            values = {axis.name.lower(): value for (_, axis), value in faults.items()}
            edits: Mapping[str, Any] = {self._id(choice): {"set": values}}
        else:
            edits = {
                f"{twin.info.id},edit={name.lower()}": edit for name, edit in self._edits(twin)
            }
        if edits or not group.rule:
            yield replace(twin, info=self._marked(twin.info, WEAK))
        also = [self.record.label(name) for name in group.also]
        inherited = [tag for tag in twin.info.tags if tag == UNSETTLED]
        tags = ("negative", *group.tags, *inherited)
        for case_id, edit in edits.items():
            info = replace(
                twin.info, id=case_id, tags=tags, twin=twin.info.id, corrected=group.corrected
            )
            negative = Negative(edit, self.record.label(group.rule), also)
            yield replace(twin, info=self._marked(info, STRICTER), negative=negative)

    def _edits(self, twin: PlannedCase) -> Iterable[tuple[str, Any]]:
        if isinstance(self.group.edits, str):
            return SIGNATURE_EDITS[self.group.rule](self.record, twin.chain.row)
        return (self.group.edits or {}).items()

    def _marked(self, info: CaseInfo, tag: str) -> CaseInfo:
        marks = self.spec.marks
        if tag in marks and marks[tag].match(info.id.partition("/")[2]):
            return replace(info, tags=(*info.tags, tag))
        return info

    def _valid(self, bases: Sequence[StepSettings], choice: Choice) -> PlannedCase:
        group, steps = self.group, self._steps(bases, choice)
        chain = Chain(steps, self.subject, group.outputs, group.later_shapes, group.version)
        tags = [*steps[0].form.tags, "chain"] if len(steps) > 1 else [*steps[0].form.tags]
        tags += ["twin"] if group.rule else group.tags
        if group.opt_in:
            tags.append(group.opt_in)
        info = CaseInfo(
            self._id(choice),
            self.record.name,
            chain.row.labels,
            _first_rank(steps[0]),
            tuple(dict.fromkeys(tags)),
            group.tier,
            opt_in=group.opt_in,
            edition=group.edition,
            corrected=None if group.rule else group.corrected,
        )
        case = PlannedCase(with_status(info, steps), group.place, chain, self.seed)
        if self.is_checked:
            for place, reason in _objections(case, choice, group):
                self.spec.object_to(place, reason)
            for axis, size in grown_sizes(case, [axis for index, axis in choice if index == 0]):
                message = f"the window's steps do not end at the edge, so this size grows to {size}"
                self.spec.warn_once(axis.place, f"{message}, as in {case.info.id}")
        return case


def _objections(case: PlannedCase, choice: Choice, group: Group) -> Iterator[tuple[Place, str]]:
    for index, axis in choice:
        if axis.label not in group.inert and (reason := why_not(case.chain.steps[index], axis)):
            yield axis.place, reason
    for key, reason in why_not_in_group(group, case.chain):
        yield group.place / key, reason


def _first_rank(step: StepSettings) -> int | None:
    """Of the step's first input."""
    first = next(iter(step.record.input_operands), None)
    if first and first.sizes:
        return len(first.sizes)
    if not isinstance(step.shape, str):
        return len(step.shape)
    if first and first.is_shape:
        return step.rank if type(step.arguments.get(first.name)) is dict else None
    return step.rank
