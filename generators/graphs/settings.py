"""What a spec has chosen for one operator of one case."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from tosa_conformance.core.dtypes import Shape
from tosa_conformance.generators.graphs.operand_forms import INPUT, Form
from tosa_conformance.generators.graphs.shapes import SHAPES
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import TypeRow

# The name of a recipe or of a value, a number, or a list of those.
Contents: TypeAlias = str | float | list[Any]


@dataclass(frozen=True)
class StepSettings:
    record: type[Operator]
    row: TypeRow | None = None  # None follows from the result that feeds the step
    rank: int = 2
    shape: str | Sequence[int] = "varied"  # of operands that take any rank
    count: int = 2  # of a list of operands
    broadcast: str = "none"
    form: Form = INPUT
    data: Contents | None = None
    sizes: Mapping[str, int | str] = field(default_factory=dict)  # of operands of fixed rank
    arguments: Mapping[str, Any] = field(default_factory=dict)  # by the record's names
    program: str | None = None
    parameters: Mapping[str, int | list[int]] = field(default_factory=dict)
    runs: int = 1
    to: str | None = None  # the type of its result, where the row follows from an earlier one
    calibrated: bool = False
    name: str | None = None  # of its result, for later steps
    # For each input that is not drawn, the names of the earlier results that feed it.
    feeds: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def base_shape(self) -> Shape:
        return SHAPES[self.shape](self.rank) if isinstance(self.shape, str) else tuple(self.shape)

    def with_arguments(self, arguments: Mapping[str, Any]) -> "StepSettings":
        return replace(self, arguments={**self.arguments, **arguments})

    def with_values(self, values: Iterable[tuple[str, str, Any]]) -> "StepSettings":
        """Each is for a field, or for a named entry of one."""
        changes: dict[str, Any] = {}
        for key, name, value in values:
            if name:
                changes.setdefault(key, dict(getattr(self, key)))[name] = value
            else:
                changes[key] = value
        changed = object.__new__(StepSettings)  # `replace` would take a tenth of all planning
        vars(changed).update(vars(self), **changes)
        return changed

    def with_input_shape(self, shape: Shape) -> "StepSettings":
        if names := self.record.input_operands[0].sizes:
            return replace(self, sizes={**self.sizes, **dict(zip(names, shape, strict=True))})
        return replace(self, shape=shape)
