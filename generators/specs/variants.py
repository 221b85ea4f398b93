"""Variants: named values of an axis, which stand for several settings and for further steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.specs.axes import Axis, Setting
from tosa_conformance.generators.specs.reader import Place, Written, operators_at, steps_at
from tosa_conformance.generators.specs.step_reader import StepReader
from tosa_conformance.ops import Operator

Key: TypeAlias = tuple[int, Axis]  # with the index of its step
Choice: TypeAlias = dict[Key, Any]  # a value for each axis


class Frame(NamedTuple):
    """The steps of a case before its axes have values."""

    bases: Sequence[StepSettings]
    subject: int
    outputs: Sequence[str]
    tags: Sequence[str]


@dataclass(frozen=True, eq=False)
class Variant:
    name: str
    place: Place
    data: Mapping[str, Any]
    axes: Sequence[Axis]  # of the subject
    before: Sequence[Written]
    after: Sequence[Written]


def variant_axes(reader: StepReader) -> Iterator[Axis]:
    """A variant for types that the operator lacks is left out."""
    record, group = reader.spec.record, reader.group
    for label, written in group.variants.items():
        variants = []
        for name, (place, data) in written.items():
            axes = reader.axes((place, data), record, is_first=True)
            steps = steps_at(place, data, "before"), steps_at(place, data, "after")
            if all(axis.values for axis in axes):
                variants.append(Variant(name, place, data, axes, *steps))
        yield Axis(Setting.VARIANT, label, variants, group.place / "variants" / label)


def _one_of(values: Sequence[Any], random: Random) -> Any:
    return values[0] if len(values) == 1 else random.pick(values)


class Framer:
    """Puts the steps of a group together with those of the variants that a case has."""

    def __init__(self, reader: StepReader, records: Sequence[type[Operator]]) -> None:
        self.reader, self.group, self.records = reader, reader.group, records
        self._frames: dict[tuple[Any, ...], Frame] = {}

    def framed(self, choice: Choice, random: Random) -> tuple[Frame, Choice]:
        """The choice gains the variants' axes. Where one has several values, `random` picks."""
        variants = [value for (_, axis), value in choice.items() if axis.setting is Setting.VARIANT]
        before = [step for variant in variants for step in variant.before]
        after = [step for variant in variants for step in variant.after]
        added = [(index, step) for index, step in enumerate(before)]
        added += enumerate(after, len(before) + len(self.records))
        subject = len(before) + self.group.subject_index
        choice = {(index + len(before), axis): value for (index, axis), value in choice.items()}
        for axis in (axis for variant in variants for axis in variant.axes):
            choice[subject, axis] = _one_of(axis.values, random)
        records = []
        for index, step in added:
            options = operators_at(*step)
            records.append(record := _one_of(options, random))
            if len(options) > 1:
                choice[index, Axis(Setting.OP, "op", options, step[0] / "op")] = record
            for axis in self.reader.axes(step, record, is_first=index == 0):
                if not axis.values:
                    raise axis.place.error(f"`{axis.label}` does not apply to {record.name}")
                choice[index, axis] = _one_of(axis.values, random)
        key = (*variants, *records)
        if key not in self._frames:
            all_records = [*records[: len(before)], *self.records, *records[len(before) :]]
            steps = [*before, *self.group.steps, *after]
            self._frames[key] = self._frame(steps, all_records, subject, variants)
        return self._frames[key], choice

    def _frame(
        self,
        steps: list[Written],
        records: Sequence[type[Operator]],
        subject: int,
        variants: Sequence[Variant],
    ) -> Frame:
        group, outputs, tags = self.group, self.group.outputs, list(self.group.tags)
        for variant in variants:
            if wiring := {key: variant.data[key] for key in ("as", "from") if key in variant.data}:
                steps[subject] = variant.place, {**steps[subject][1], **wiring}
            outputs = variant.data.get("outputs", outputs)
            tags += variant.data.get("tags", ())
        calibrated = len(steps) > 1 if group.calibrates is None else group.calibrates
        bases = [
            self.reader.base(
                step, None if at == subject else record, is_first=at == 0, calibrated=calibrated
            )
            for at, (step, record) in enumerate(zip(steps, records, strict=True))
        ]
        return Frame(bases, subject, outputs, tags)
