"""Expands specs into cases. A case's parameters are its name."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path
from typing import Any

from tosa_conformance.core import limits
from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.requirements import VERSIONS
from tosa_conformance.generators.graphs.argument_recipes import list_length
from tosa_conformance.generators.graphs.operand_forms import data_operands, form_tags
from tosa_conformance.generators.graphs.shapes import broadcast_choices
from tosa_conformance.generators.negative.signature_edits import SIGNATURE_EDITS
from tosa_conformance.generators.specs.axes import Axis, listed, read_axes, select_rows
from tosa_conformance.generators.specs.covers import COVERS
from tosa_conformance.generators.specs.planned_case import (
    Negative,
    PlannedCase,
    built_in_defaults,
    defaults_in,
)
from tosa_conformance.generators.specs.reader import Place, Spec, load_specs
from tosa_conformance.generators.specs.status import with_status
from tosa_conformance.generators.specs.telling import telling_values
from tosa_conformance.ops import OPERATORS, Operator, operator_named
from tosa_conformance.testcase.case import STRICTER, TIERS, UNSETTLED, WEAK, CaseInfo
from tosa_conformance.testcase.selection import Selection

Choice = dict[tuple[int, str], Any]  # a value for each axis, by step and key
_PLAIN_SETTINGS = ("as", "from", "later_shapes", "tosa_version")  # those that are no axes
_MAX_PERMUTED_RANK = 8
_MANY_DRAFT_ROWS = 20  # the mixed-type products of the draft, which would swamp the tier


@standard_arithmetic()
def plan_cases(
    selection: Selection, specs: Sequence[Path] = (), seed: int = 0
) -> list[PlannedCase]:
    """The selected cases of the given spec files and folders, or of the built-in specs."""
    # A whole id names its case in any tier.
    highest = TIERS.index(selection.tier or TIERS[-1 if selection.ids else 1])
    cases: dict[str, PlannedCase] = {}
    for spec in load_specs(specs, selection.may_include):
        for case in _cases_of(spec, seed, len(TIERS) if specs else highest):
            if (other := cases.setdefault(case.info.id, case).place) != case.place:
                raise case.place.error(f"{case.info.id} is also made by {other.file}, {other.path}")
            if len(cases) > limits.MAX_CASES:
                raise case.place.error(f"the specs make over {limits.MAX_CASES:,} cases")
    return selection.apply(list(cases.values()), stored=False)


def _cases_of(spec: Spec, seed: int, highest_tier: int) -> Iterator[PlannedCase]:
    defaults = {**built_in_defaults(spec.record.name), **defaults_in(spec)}
    promoted = {f"{spec.record.name.lower()}/{name}" for name in spec.smoke}
    unseen, their_groups = set(promoted), {name.partition("/")[0] for name in spec.smoke}
    for place, group in spec.groups:
        if (
            TIERS.index(group.get("tier", "standard")) <= highest_tier
            or group["name"] in their_groups
        ):
            for case in _Group(spec, defaults, place, group, seed).cases():
                if case.info.id in promoted:
                    unseen.discard(case.info.id)
                    case = replace(case, info=replace(case.info, tier=TIERS[0]))
                yield case
    if unseen:
        raise (spec.place / "smoke").error(f"no group makes {min(unseen)}")


def spell(value: Any) -> str:
    """A value as it appears in an id, which is safe in a shell."""
    if isinstance(value, dict):
        return f"cycle_{spell(value['cycle'])}"
    if isinstance(value, list | tuple):
        return "_".join(map(spell, value)) or "empty"
    return str(getattr(value, "name", value)).lower().replace("+", "")


class _Group:
    def __init__(
        self,
        spec: Spec,
        defaults: Mapping[str, Any],
        place: Place,
        group: Mapping[str, Any],
        seed: int,
    ) -> None:
        self.record, self.defaults, self.place, self.seed = spec.record, defaults, place, seed
        self.group, self.marks = group, spec.marks
        self.subject = len(group.get("before", ()))
        self.steps = [
            *((place / "before" / n, step) for n, step in enumerate(group.get("before", ()))),
            (place, group),
            *((place / "after" / n, step) for n, step in enumerate(group.get("after", ()))),
        ]
        self.rule = group.get("expect_error", "").rpartition(".")[2]
        # With no `edits`, the attributes are the fault, and the twin has the default ones.
        self.faulty_attributes = bool(self.rule) and "edits" not in group

    def cases(self) -> Iterator[PlannedCase]:
        if self.rule and not self._has_rule():
            return
        options = [self._operators(index) for index in range(len(self.steps))]
        for records in product(*options):
            axes = {
                (index, axis.key): axis.values
                for index, record in enumerate(records)
                for axis in self._axes(index, record)
            }
            rows = axes.pop((self.subject, "row"))
            # Each version's rows are covered apart, so a draft never changes a release's cases.
            for version in VERSIONS:
                axes_now = {(self.subject, "row"): [r for r in rows if r.since == version]} | axes
                many = (
                    version != VERSIONS[0] and len(axes_now[self.subject, "row"]) > _MANY_DRAFT_ROWS
                )
                for choice in self._choices(
                    axes_now, "each" if many else self.group.get("cover", "full")
                ):
                    for settled in self._settle(records, choice, list(choice)):
                        yield from self._family(records, settled)

    def _has_rule(self) -> bool:
        rules = self.record.error_rules()
        if self.group.get("edits") == "each" and self.rule in SIGNATURE_EDITS:
            return self.rule in rules and self.rule not in self.record.unbreakable
        for name in (self.rule, *self.group.get("also", ())):
            if name not in rules:
                message = unknown(f"rule of {self.record.name}", name, rules)
                raise (self.place / "expect_error").error(message)
        if self.group.get("edits") == "each":
            raise (self.place / "edits").error(f"only {', '.join(SIGNATURE_EDITS)} have `each`")
        return True

    def _operators(self, index: int) -> list[type[Operator]]:
        place, step = self.steps[index]
        try:
            return (
                [self.record]
                if index == self.subject
                else list(map(operator_named, listed(step["op"])))
            )
        except InputError as error:
            raise (place / "op").error(error) from None

    def _axes(self, index: int, record: type[Operator]) -> Iterator[Axis]:
        place, step = self.steps[index]
        if index == self.subject or "dtype" in step:
            yield Axis("row", select_rows(record, step.get("dtype", "main"), place / "dtype"))
        if isinstance(step.get("op"), list):
            yield Axis("op", [record.name])
        for axis in read_axes(record, step, place):
            if axis.key == "rank":
                yield Axis("rank", self._ranks(axis.values, record if index == 0 else None))
            else:
                yield axis

    def _ranks(self, ranks: Sequence[int], record: type[Operator] | None) -> Sequence[int]:
        """A shared group may list ranks that this operator does not take."""
        first = record.input_operands[0] if record and record.input_operands else None
        if first is None or not self.place.file.name.endswith(".groups.json"):
            return ranks
        return [rank for rank in ranks if rank >= first.min_rank]

    def _choices(
        self, axes: Mapping[tuple[int, str], Sequence[Any]], cover: str
    ) -> Iterator[Choice]:
        lengths = [len(values) for values in axes.values()]
        least = {"full": lengths, "pairwise": sorted(lengths)[-2:], "each": [max(lengths)]}[cover]
        if math.prod(least) > limits.MAX_CASES // (100 if cover == "pairwise" else 1):
            raise self.place.error("the group makes too many cases; see docs/limits.md")
        for indices in COVERS[cover](lengths):
            yield {key: values[at] for (key, values), at in zip(axes.items(), indices, strict=True)}

    def _settle(
        self, records: Sequence[type[Operator]], choice: Choice, keys: Sequence[tuple[int, str]]
    ) -> Iterator[Choice]:
        """Expand the values that stand for several, such as each axis of the chosen rank."""
        for position, key in enumerate(keys):
            value = choice[key]
            if value in ("each", "each_all", "telling") or (
                type(value) is dict and "each_axis" in value
            ):
                for option in self._options(records[key[0]], choice, key):
                    yield from self._settle(records, choice | {key: option}, keys[position + 1 :])
                return
        yield choice

    def _options(
        self, record: type[Operator], choice: Choice, key: tuple[int, str]
    ) -> Sequence[Any]:
        value, name = choice[key], key[1].rpartition(".")[2]
        rank = self._rank(choice) or 0
        if value == "telling":
            row = choice.get((key[0], "row")) or choice[self.subject, "row"]
            return telling_values(record.name, row, key[1])
        if name == "broadcast":
            operands = [operand.name for operand in data_operands(record)]
            whole = [f"{operand}_all" for operand in operands]
            return whole if value == "each_all" else broadcast_choices(operands, rank)
        if name == "perms":
            if rank > _MAX_PERMUTED_RANK:
                raise self.place.error(f"each permutation is for ranks up to {_MAX_PERMUTED_RANK}")
            return [list(perms) for perms in permutations(range(rank))]
        if isinstance(value, dict):
            places = range(list_length(name, rank))
            return [[value["each_axis" if i == at else "others"] for i in places] for at in places]
        return range(rank)

    def _rank(self, choice: Choice) -> int | None:
        """Of the chain's first input."""
        shape = choice.get((0, "shape"), self.defaults.get("shape"))
        if isinstance(shape, list):
            return len(shape)
        if (0, "rank") in choice:
            return int(choice[0, "rank"])
        step = self.steps[0][1]
        name = choice.get((0, "op")) or (step["op"].upper() if self.subject else self.record.name)
        for first in OPERATORS[name].input_operands[:1]:
            if first.dtype == "shape":
                return None
            if first.sizes:
                return len(first.sizes)
        return int(
            built_in_defaults(name).get("rank", 2) if self.subject else self.defaults.get("rank", 2)
        )

    def _id(self, choice: Choice) -> str:
        parts = []
        for (index, key), value in choice.items():
            name = {"row": "dtype", "arguments.shape": "new_shape"}.get(key, key.rpartition(".")[2])
            step = "" if index == self.subject else f"step{index + 1}."
            parts.append(f"{step}{name.lower()}={spell(value)}")
        return f"{self.record.name.lower()}/{self.group['name']}/{','.join(parts)}"

    def _family(self, records: Sequence[type[Operator]], choice: Choice) -> Iterator[PlannedCase]:
        """A valid case, and the negative ones that are edited from it."""
        faults = {
            key: value
            for key, value in choice.items()
            if self.faulty_attributes and key[0] == self.subject and key[1].startswith("arguments.")
        }
        twin = self._valid(records, {k: value for k, value in choice.items() if k not in faults})
        edits = self.group.get("edits", {})
        if edits == "each":
            edits = dict(SIGNATURE_EDITS[self.rule](self.record, choice[self.subject, "row"]))
        named = {f"{twin.info.id},edit={name.lower()}": edit for name, edit in edits.items()}
        if self.faulty_attributes:
            if not faults:
                raise self.place.error("`expect_error` needs `edits`, or faulty `attributes`")
            values = {key.rpartition(".")[2].lower(): value for (_, key), value in faults.items()}
            named = {self._id(choice): {"set": values}}
        if named or not self.rule:
            yield replace(twin, info=self._marked(twin.info, WEAK))
        also = [self.record.label(name) for name in self.group.get("also", ())]
        inherited = [tag for tag in twin.info.tags if tag == UNSETTLED]
        tags = ("negative", *self.group.get("tags", ()), *inherited)
        corrected = self.group.get("corrected")
        for case_id, edit in named.items():
            info = replace(twin.info, id=case_id, tags=tags, twin=twin.info.id, corrected=corrected)
            negative = Negative(edit, self.record.label(self.rule), also)
            yield replace(twin, info=self._marked(info, STRICTER), negative=negative)

    def _marked(self, info: CaseInfo, tag: str) -> CaseInfo:
        if tag in self.marks and self.marks[tag].match(info.id.partition("/")[2]):
            return replace(info, tags=(*info.tags, tag))
        return info

    def _valid(self, records: Sequence[type[Operator]], choice: Choice) -> PlannedCase:
        steps: list[dict[str, Any]] = [
            {"op": record.name} | {key: step[key] for key in _PLAIN_SETTINGS if key in step}
            for record, (_, step) in zip(records, self.steps, strict=True)
        ]
        steps[self.subject] |= self.defaults
        for (index, key), value in choice.items():
            steps[index][key] = value
        subject = steps[self.subject]
        tags = [*form_tags(steps[0].get("form", "input")), *["chain"] * (len(steps) > 1)]
        tags += ["twin"] if self.rule else self.group.get("tags", ())
        opt_in = self.group.get("opt_in")
        info = CaseInfo(
            self._id(choice),
            self.record.name,
            subject["row"].labels,
            self._rank(choice),
            tuple(dict.fromkeys([*tags, *([opt_in] if opt_in else [])])),
            self.group.get("tier", "standard"),
            opt_in=opt_in,
            edition=self.group.get("edition", FIRST_EDITION),
            corrected=None if self.rule else self.group.get("corrected"),
        )
        info = with_status(info, steps)
        outputs = self.group.get("outputs", ["previous"])
        return PlannedCase(info, self.place, steps, self.subject, outputs, self.seed)
