"""Expands one group of a spec into its cases."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product, starmap
from typing import Any

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.argument_recipes import list_length
from tosa_conformance.generators.graphs.assembly import step_name
from tosa_conformance.generators.graphs.builder import first_row
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.near_misses import near_misses
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, FORM_TAGS
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.shapes import broadcast_choices
from tosa_conformance.generators.negative.signature_edits import SIGNATURE_EDITS
from tosa_conformance.generators.specs.applicability import grown_sizes, why_not, why_not_in_group
from tosa_conformance.generators.specs.axes import (
    Axis,
    Setting,
    with_choices,
)
from tosa_conformance.generators.specs.covers import COVERS, spread
from tosa_conformance.generators.specs.defaults import calibrated_defaults, stands_for_several
from tosa_conformance.generators.specs.linked import LINKED_KEYS, linked_cases
from tosa_conformance.generators.specs.planned_case import Negative, PlannedCase
from tosa_conformance.generators.specs.reader import Group, Place, Spec, Written, operators_at
from tosa_conformance.generators.specs.status import with_status
from tosa_conformance.generators.specs.step_reader import StepReader
from tosa_conformance.generators.specs.telling import telling_values
from tosa_conformance.generators.specs.variants import Choice, Frame, Framer, Key, variant_axes
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.testcase.case import (
    BLOCK_SCALED,
    NEGATIVE,
    STRICTER,
    UNSETTLED,
    WEAK,
    CaseInfo,
)
from tosa_conformance.testcase.selection import id_matcher

_CHAIN, _NEAR_MISS, _TWIN = "chain", "near-miss", "twin"  # tags
_MAX_PERMUTED_RANK = 8
_MANY_DRAFT_ROWS = 20  # the mixed-type products of the draft, which would swamp the tier
_SAFE = str.maketrans({"+": "", " ": "_", "*": "x", "/": "over"})


def spell(value: Any) -> str:
    """A value as it appears in an id, which is safe in a shell."""
    if isinstance(value, dict):
        return f"cycle_{spell(value['cycle'])}"
    if isinstance(value, list | tuple):
        return "_".join(map(spell, value)) or "empty"
    return str(getattr(value, "name", value)).lower().translate(_SAFE)


def possible_tags(group: Group) -> set[str]:
    variants = (data for axis in group.variants.values() for _, data in axis.values())
    tags = {*group.tags, *(tag for data in variants for tag in data.get("tags", ()))}
    tags |= {_CHAIN, _NEAR_MISS, WEAK, UNSETTLED, BLOCK_SCALED, group.opt_in or "", *FORM_TAGS}
    return tags | {NEGATIVE, _TWIN, STRICTER} if group.rule else tags


class GroupExpansion:
    def __init__(self, spec: Spec, group: Group, seed: int) -> None:
        self.spec, self.group, self.seed = spec, group, seed
        self.record, self.reader = spec.record, StepReader(spec, group)
        self.is_checked = self.reader.is_checked
        self.prefix = f"{self.record.name.lower()}/{group.name}/"  # of its ids
        # With no `edits`, the attributes are the fault, and the twin has the default ones.
        self.has_faulty_attributes = bool(group.rule) and group.edits is None

    def cases(self) -> Iterator[PlannedCase]:
        is_empty = True
        for case in self._cases():
            is_empty = False
            is_twin = case.negative is None
            yield self._marked(case, WEAK if is_twin else STRICTER)
        if is_empty and self.is_checked and not self.group.is_shared:
            message = f"the group does not apply to {self.record.name}: it makes no case"
            self.spec.object_to(self.group.place, message)

    def _cases(self) -> Iterator[PlannedCase]:
        group = self.group
        if group.own.keys() & LINKED_KEYS:
            yield from linked_cases(self.reader, self.seed)
        elif not group.rule or self._has_rule():
            settled = list(self._settled())
            for frame, choice in settled:
                yield from self._family(frame, choice)
            if "near_misses" in group.own:
                yield from self._near_misses(settled)

    def _settled(self) -> Iterator[tuple[Frame, Choice]]:
        """A value for every axis, case by case."""
        group, random = self.group, Random(self.prefix)
        operators = [
            [self.record] if index == group.subject_index else operators_at(*step)
            for index, step in enumerate(group.steps)
        ]
        for records in product(*operators):
            framer = Framer(self.reader, records)
            for choice in self._covering(records):
                frame, choice = framer.framed(choice, random)
                yield from ((frame, each) for each in self._settle(frame, choice))

    def _covering(self, records: Sequence[type[Operator]]) -> Iterator[Choice]:
        subject, variants = self.group.subject_index, list(variant_axes(self.reader))
        keys = [(at, axis) for at, record in enumerate(records) for axis in self._axes(at, record)]
        axes = {key: key[1].values for key in [*((subject, axis) for axis in variants), *keys]}
        rows = [key for key in keys if key[0] == subject and key[1].setting is Setting.ROW]
        typed = [each for each in self.group.variants.values() if _give_types(each)]
        if len(rows) + len(typed) > 1:
            raise self.group.place.error("`dtype` goes in the group, or in one axis of variants")
        if typed:
            yield from self._choices(axes, self.group.cover)
            return
        key = (
            rows[0] if rows else (subject, self.reader.rows(self.group.place, "main", self.record))
        )
        # Each version's rows are covered apart, so a draft never changes a release's cases.
        for version in VERSIONS:
            chosen = [row for row in key[1].values if row.since == version]
            are_many = version != VERSIONS[0] and len(chosen) > _MANY_DRAFT_ROWS
            yield from self._choices(
                {key: chosen} | axes | {key: chosen}, "each" if are_many else self.group.cover
            )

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

    def _axes(self, index: int, record: type[Operator]) -> list[Axis]:
        place, step = self.group.steps[index]
        axes = list(self.reader.axes((place, step), record, is_first=index == 0))
        if index != self.group.subject_index and isinstance(step.get("op"), list):
            axes.insert("dtype" in step, Axis(Setting.OP, "op", [record], place / "op"))
        return axes

    def _choices(
        self, axes: Mapping[Key, Sequence[Any]], cover: str | Sequence[str]
    ) -> Iterator[Choice]:
        lengths = [len(values) for values in axes.values()]
        labels = [_label(key, self.group.subject_index) for key in axes]
        if isinstance(cover, str):
            least = {"full": lengths, "pairwise": sorted(lengths)[-2:], "each": [max(lengths)]}[
                cover
            ]
        else:
            for label in set(cover) - set(labels):
                raise (self.group.place / "cover").error(unknown("axis", label, labels))
            crossed = list(map(labels.index, dict.fromkeys(cover)))
            least = [lengths[axis] for axis in crossed]
        if math.prod(least) > limits.MAX_CASES // (100 if cover == "pairwise" else 1):
            raise self.group.place.error("the group makes too many cases; see docs/limits.md")
        seeds = [self.prefix + label for label in labels]
        for indices in (
            COVERS[cover](lengths) if isinstance(cover, str) else spread(lengths, crossed, seeds)
        ):
            yield {key: values[at] for (key, values), at in zip(axes.items(), indices, strict=True)}

    def _settle(self, frame: Frame, choice: Choice) -> Iterator[Choice]:
        """Expand the values that stand for several, such as each axis of the chosen rank."""
        open_keys = [key for key, value in choice.items() if stands_for_several(value)]
        if not open_keys:
            yield choice
            return
        chain = Chain(_steps(frame, choice), frame.subject)
        options = [self._options(chain, key, choice[key]) for key in open_keys]
        for values in product(*options):
            yield choice | dict(zip(open_keys, values, strict=True))

    def _options(self, chain: Chain, key: Key, value: Any) -> Sequence[Any]:
        step, axis, rank = chain.steps[key[0]], key[1], _first_rank(chain.steps[0]) or 0
        if value == "telling":
            try:
                row = step.row or first_row(step.record, chain.row.first)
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

    def _id(self, frame: Frame, choice: Choice) -> str:
        rows = [key for key in choice if key[0] == frame.subject and key[1].setting is Setting.ROW]
        named = [key for key in choice if key not in rows and self._is_in_id(key[1])]
        parts = (f"{_label(key, frame.subject)}={spell(choice[key])}" for key in rows + named)
        return self.prefix + ",".join(parts)

    def _is_in_id(self, axis: Axis) -> bool:
        is_fixed = len(axis.values) == 1 and not stands_for_several(axis.values[0])
        return axis.setting in (Setting.OP, Setting.VARIANT) or not (
            is_fixed and self.group.is_brief
        )

    def _family(self, frame: Frame, choice: Choice) -> Iterator[PlannedCase]:
        """A valid case, and the negative ones that are edited from it."""
        group, faults = self.group, {}
        if self.has_faulty_attributes:
            faults = {
                key: value
                for key, value in choice.items()
                if key[0] == frame.subject and key[1].argument
            }
            if not faults:
                raise group.place.error("`expect_error` needs `edits`, or faulty `attributes`")
        twin = self._valid(
            frame, {key: value for key, value in choice.items() if key not in faults}
        )
        if faults:
            values = {axis.name.lower(): value for (_, axis), value in faults.items()}
            edits: Mapping[str, Any] = {self._id(frame, choice): {"set": values}}
        else:
            edits = {
                f"{twin.info.id},edit={name.lower()}": edit for name, edit in self._edits(twin)
            }
        if edits or not group.rule:
            yield twin
        also = [self.record.label(name) for name in group.also]
        inherited = [tag for tag in twin.info.tags if tag in (UNSETTLED, BLOCK_SCALED)]
        tags = (NEGATIVE, *group.tags, *inherited)
        for case_id, edit in edits.items():
            info = replace(
                twin.info, id=case_id, tags=tags, twin=twin.info.id, corrected=group.corrected
            )
            negative = Negative(edit, self.record.label(group.rule), also)
            yield replace(twin, info=info, negative=negative)

    def _edits(self, twin: PlannedCase) -> Iterable[tuple[str, Any]]:
        if isinstance(self.group.edits, str):
            return SIGNATURE_EDITS[self.group.rule](self.record, twin.chain.row)
        return (self.group.edits or {}).items()

    def _near_misses(self, settled: Sequence[tuple[Frame, Choice]]) -> Iterator[PlannedCase]:
        """Those of one case for each combination of the axes that `per` names: the one whose
        other values come first in their lists.
        """
        place, options = self.group.place / "near_misses", self.group.own["near_misses"]
        patterns: dict[tuple[str, ...], tuple[Frame, Choice]] = {}
        for frame, choice in sorted(settled, key=lambda each: _positions(each[1])):
            values = {_label(key, frame.subject): spell(value) for key, value in choice.items()}
            for label in set(options.get("per", ())) - values.keys():
                raise (place / "per").error(unknown("axis", label, values))
            patterns.setdefault(
                tuple(map(values.__getitem__, options.get("per", ()))), (frame, choice)
            )
        is_left_out = id_matcher(f"*{glob}" for glob in options.get("except", ()))
        is_wanted = id_matcher(f"*{glob}" for glob in options.get("only", ["*"]))
        for pattern in starmap(self._valid, patterns.values()):
            if not is_wanted(pattern.info.id):
                continue
            with pattern.naming_the_spec():
                misses = list(near_misses(pattern.chain, calibrated_defaults))
            for name, chain in misses:
                info = replace(
                    pattern.info,
                    id=f"{pattern.info.id},miss={name}",
                    tags=(*pattern.info.tags, _NEAR_MISS),
                )
                if not is_left_out(info.id):
                    yield replace(pattern, info=info, plan=chain)

    def _marked(self, case: PlannedCase, tag: str) -> PlannedCase:
        marks, info = self.spec.marks, case.info
        if tag in marks and marks[tag](info.id):
            return replace(case, info=replace(info, tags=(*info.tags, tag)))
        return case

    def _valid(self, frame: Frame, choice: Choice) -> PlannedCase:
        group, steps = self.group, _steps(frame, choice)
        grown = {}
        if group.is_brief or self.is_checked:
            grown = dict(grown_sizes(steps[0], [axis for index, axis in choice if index == 0]))
        if group.is_brief:  # its ids give the sizes that the cases have
            choice = choice | {(0, axis): size for axis, size in grown.items()}
        chain = Chain(steps, frame.subject, frame.outputs, group.later_shapes, group.version)
        tags = [*steps[0].form.tags, _CHAIN] if len(steps) > 1 else [*steps[0].form.tags]
        tags += [_TWIN] if group.rule else frame.tags
        if group.opt_in:
            tags.append(group.opt_in)
        info = CaseInfo(
            self._id(frame, choice),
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
            for axis, size in () if group.is_brief else grown.items():
                message = f"the window's steps do not end at the edge, so this size grows to {size}"
                self.spec.warn_once(axis.place, f"{message}, as in {case.info.id}")
        return case


def _label(key: Key, subject: int) -> str:
    index, axis = key
    return axis.label if index == subject else f"{step_name(index)}.{axis.label}"


def _positions(choice: Choice) -> list[int]:
    return [axis.values.index(value) for (_, axis), value in choice.items() if value in axis.values]


def _give_types(variants: Mapping[str, Written]) -> bool:
    untyped = [place for place, data in variants.values() if "dtype" not in data]
    if 0 < len(untyped) < len(variants):
        raise untyped[0].error("this variant needs a `dtype`, as others of its axis have one")
    return not untyped


def _steps(frame: Frame, choice: Choice) -> list[StepSettings]:
    """Where the subject is deployed, so is every step that has no form of its own."""
    values: list[list[tuple[Axis, Any]]] = [[] for _ in frame.bases]
    for (index, axis), value in choice.items():
        if axis.setting is not Setting.VARIANT:
            values[index].append((axis, value))
    bases = frame.bases
    if (
        len(bases) > 1
        and with_choices(bases[frame.subject], values[frame.subject]).form == DEPLOYED
    ):
        bases = [replace(base, form=DEPLOYED) for base in bases]
    return list(map(with_choices, bases, values))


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
