"""The settings that an operator has where a group says nothing."""

from dataclasses import replace
from functools import cache

from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.specs.axes import Axis, read_axes, with_choices
from tosa_conformance.generators.specs.reader import Spec, built_in_spec
from tosa_conformance.ops.base.roles import Role

_DERIVED = {Role.FILL: "zero_point"} | dict.fromkeys(
    [
        *(Role.BIAS, Role.LOWER_LIMIT, Role.UPPER_LIMIT),
        *(Role.ZERO_POINT, Role.OUTPUT_ZERO_POINT, Role.MULTIPLIER, Role.SHIFT),
    ],
    "calibrated",
)


def stands_for_several(value: object) -> bool:
    return value in ("each", "each_all", "telling") or (
        type(value) is dict and "each_axis" in value
    )


def default_axes(spec: Spec, section: str = "defaults") -> list[Axis]:
    axes = list(read_axes(spec.record, spec.defaults.get(section, {}), spec.place / section))
    for axis in axes:
        if len(axis.values) != 1 or stands_for_several(axis.values[0]):
            raise axis.place.error("a default needs exactly one value")
    return axes


@cache
def built_in_defaults(op: str) -> StepSettings:
    spec = built_in_spec(op)
    return _with_section(StepSettings(spec.record), spec, "defaults")


def defaults_of(spec: Spec) -> StepSettings:
    return _with_section(built_in_defaults(spec.record.name), spec, "defaults")


def _with_section(base: StepSettings, spec: Spec, section: str) -> StepSettings:
    return with_choices(base, ((axis, axis.values[0]) for axis in default_axes(spec, section)))


@cache
def calibrated_defaults(op: str) -> StepSettings:
    """What is not given follows from the data, where an argument's role allows that."""
    spec = built_in_spec(op)
    roles = spec.record.roles
    derived = {roles[role].name: value for role, value in _DERIVED.items() if role in roles}
    base = replace(built_in_defaults(op), data="calibrated", calibrated=True)
    return _with_section(base.with_arguments(derived), spec, "calibrated")


def calibrated_defaults_of(spec: Spec) -> StepSettings:
    base = calibrated_defaults(spec.record.name)
    return _with_section(_with_section(base, spec, "defaults"), spec, "calibrated")
