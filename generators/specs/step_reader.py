"""Reads the steps of a group, of its variants and of its links, as settings and axes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from tosa_conformance.core.errors import unknown
from tosa_conformance.generators.graphs.assembly import PREVIOUS
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.specs.axes import Axis, Setting, listed, read_axes, row_axis
from tosa_conformance.generators.specs.defaults import (
    built_in_defaults,
    calibrated_defaults,
    calibrated_defaults_of,
    defaults_of,
)
from tosa_conformance.generators.specs.reader import Group, Place, Spec, Written, operators_at
from tosa_conformance.ops import Operator


class StepReader:
    def __init__(self, spec: Spec, group: Group) -> None:
        self.spec, self.group = spec, group
        self.is_checked = spec.is_checked and not group.is_built_in
        self._axes: dict[tuple[Place, type[Operator]], list[Axis]] = {}
        self._subject_defaults = cache(
            lambda calibrated: (calibrated_defaults_of if calibrated else defaults_of)(spec)
        )

    def base(
        self, written: Written, record: type[Operator] | None, *, is_first: bool, calibrated: bool
    ) -> StepSettings:
        """A step's settings before its axes. With no record, it is the subject."""
        place, step = written
        if record is None:
            defaults = self._subject_defaults(calibrated)
        else:
            defaults = (calibrated_defaults if calibrated else built_in_defaults)(record.name)
        inputs = {operand.name.lower(): operand.name for operand in defaults.record.input_operands}
        wiring = step.get("from", {} if is_first else dict.fromkeys(list(inputs)[:1], PREVIOUS))
        for key in wiring.keys() - inputs.keys():
            raise (place / "from").error(unknown(f"input of {defaults.record.name}", key, inputs))
        feeds = {inputs[key]: listed(sources) for key, sources in wiring.items()}
        return replace(defaults, name=step.get("as"), feeds=feeds)

    def axes(self, written: Written, record: type[Operator], *, is_first: bool) -> list[Axis]:
        """All but `op`."""
        key = written[0], record
        if key not in self._axes:
            self._axes[key] = list(self._read(*written, record, is_first))
        return self._axes[key]

    def rows(self, place: Place, selectors: Any, record: type[Operator]) -> Axis:
        group = self.group
        axis = row_axis(record, selectors, place / "dtype", for_several=self._is_for_several)
        if group.has_draft_rows:
            return axis
        return replace(axis, values=[r for r in axis.values if r.since == record.types[0].since])

    @property
    def _is_for_several(self) -> bool:
        return self.group.is_shared and "op" in self.group.own

    def _read(
        self, place: Place, step: Mapping[str, Any], record: type[Operator], is_first: bool
    ) -> Iterator[Axis]:
        step = self._without_others_settings(place, step, record)
        rows = [self.rows(place, step["dtype"], record)] if "dtype" in step else []
        for axis in [*rows, *read_axes(record, step, place)]:
            if self.group.is_shared:  # it may list what only some operators take
                yield _without_low_ranks(axis, record) if is_first else axis
                continue
            for name in axis.void if self.is_checked else ():
                self.spec.object_to(axis.place, f"{name!r} does not apply to {record.name}")
            yield axis

    def _without_others_settings(
        self, place: Place, step: Mapping[str, Any], record: type[Operator]
    ) -> Mapping[str, Any]:
        """A step for several operators may have sizes and arguments that only some of them take."""
        written = (place, step) if "op" in step else (self.group.place, self.group.own)
        if not isinstance(written[1].get("op"), list):
            return step
        foreign = set().union(*map(_names, operators_at(*written))) - _names(record)
        return {
            key: {name: each for name, each in value.items() if name not in foreign}
            if key in ("sizes", "attributes", "operands")
            else value
            for key, value in step.items()
        }


def _names(record: type[Operator]) -> set[str]:
    sizes = [size for operand in record.input_operands for size in operand.sizes or ()]
    arguments = [each.name for each in record.input_operands] + [a.name for a in record.attributes]
    return {name.lower() for name in sizes + arguments}


def _without_low_ranks(axis: Axis, record: type[Operator]) -> Axis:
    if axis.setting is not Setting.RANK or not record.input_operands:
        return axis
    least = record.input_operands[0].min_rank
    return replace(axis, values=[rank for rank in axis.values if rank >= least])
