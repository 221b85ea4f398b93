"""The settings that an operator has where a group says nothing."""

from functools import cache

from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.specs.axes import Axis, read_axes, with_choices
from tosa_conformance.generators.specs.reader import Spec, built_in_spec


def stands_for_several(value: object) -> bool:
    return value in ("each", "each_all", "telling") or (
        type(value) is dict and "each_axis" in value
    )


def default_axes(spec: Spec) -> list[Axis]:
    axes = list(read_axes(spec.record, spec.defaults, spec.place / "defaults"))
    for axis in axes:
        if len(axis.values) != 1 or stands_for_several(axis.values[0]):
            raise axis.place.error("a default needs exactly one value")
    return axes


@cache
def built_in_defaults(op: str) -> StepSettings:
    spec = built_in_spec(op)
    return _with_defaults(StepSettings(spec.record), spec)


def defaults_of(spec: Spec) -> StepSettings:
    return _with_defaults(built_in_defaults(spec.record.name), spec)


def _with_defaults(base: StepSettings, spec: Spec) -> StepSettings:
    return with_choices(base, ((axis, axis.values[0]) for axis in default_axes(spec)))
