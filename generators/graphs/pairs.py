"""One operator feeding another, directly or through a change of layout."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.assembly import step_name
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.links import Link, rank_of, type_in
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, INPUT, Arrival, Form
from tosa_conformance.generators.graphs.quantised import quantised_rows, with_quantised
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.shapes import broadcast_from
from tosa_conformance.generators.graphs.steps import Seeds, contents_of
from tosa_conformance.ops.base.arguments import Operand, TypeRow
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import Windowed
from tosa_conformance.ops.comparison import Equal
from tosa_conformance.oracle.analysis import Violation

_ATTEMPTS = 200
_ATTEMPTS_WITH_TWIN = 40


class Other(StrEnum):
    """Where the second operator's other operands come from."""

    INPUT = "input"
    CONST = "const"  # of any shape that the link allows
    TENSOR = "const_tensor"  # with more than one element
    SCALAR = "const_scalar"
    COMPUTED = "computed"  # by a twin of the first operator if that can be, or else by a TRANSPOSE

    def suits(self, link: Link) -> bool:
        if self is Other.SCALAR:
            return link.record.broadcasts
        return self is Other.INPUT or link.has_other_operands


class Member(NamedTuple):
    """One of the two operators."""

    link: Link
    rescale: Link | None = None  # if it is quantised

    def rows_taking(self, dtype: DType) -> list[TypeRow]:
        if self.rescale and dtype is DType.I8:
            return quantised_rows(self.link)
        return self.link.rows_taking(dtype)

    def result_in(self, row: TypeRow) -> DType:
        dtype = type_in(row, self.link.record.output_operands[0])
        is_narrowed = self.rescale and dtype is DType.I32 and row in quantised_rows(self.link)
        return DType.I8 if is_narrowed else dtype


@dataclass(frozen=True)
class Pair:
    name: str  # seeds the settings, which are the same for any data
    first: Member
    row: TypeRow
    between: Link | None
    second: Member
    other: Other
    shapes: Sequence[Shape]

    @property
    def passing(self) -> DType:
        return self.first.result_in(self.row)

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the types that its first operator has for a user."""
        is_widened = self.passing.label not in self.row.labels
        return (self.passing.label,) * is_widened + self.row.labels

    def chain_for(self, seeds: Seeds) -> tuple[Chain, None]:
        random = Random(self.name)
        for attempt in range(_ATTEMPTS):
            with suppress(InputError, Violation):
                if (chain := self._drawn(random, attempt)).is_valid():
                    return chain, None
        raise InputError("no settings of the two links go together on these shapes")

    def _drawn(self, random: Random, attempt: int) -> Chain:
        first = self._first(random, attempt)
        steps = self._with([], self.first, first, random)
        subject = max(at for at, step in enumerate(steps) if step.row is self.row)
        if self.between:
            steps.append(self._layout(self.between, random))
        link = self.second.link
        second = link.drawn(random, random.pick(self.second.rows_taking(self.passing)))
        second = replace(second, feeds={link.fed.name: [step_name(len(steps) - 1)]})
        wants_twin = self.other is Other.COMPUTED and attempt < _ATTEMPTS_WITH_TWIN
        if wants_twin and (partner := self._partner(second)):
            twin = first if attempt % 2 == 0 else self._first(random, attempt)
            steps = self._with(steps, self.first, twin, random)
            keys = [*second.feeds.get(partner.name, ()), step_name(len(steps) - 1)]
            second = replace(second, feeds={**second.feeds, partner.name: keys}, form=DEPLOYED)
        else:
            second = self._with_other(steps, second)
        return Chain(self._with(steps, self.second, second, random), subject)

    def _first(self, random: Random, attempt: int) -> StepSettings:
        needed = rank_of(self.second.link.fed)
        shapes = [shape for shape in self.shapes if len(shape) <= 4 or len(shape) == needed]
        if needed and not regroups(self.between):
            # Only a few operators lose an axis, so the rank itself is tried first.
            shapes = [shape for shape in self.shapes if len(shape) == needed + attempt % 2]
        if rank_of(self.first.link.record.input_operands[0]):
            shapes = list(self.shapes)
        first = self.first.link.starting(random, self.row, shapes)
        return replace(first, form=random.pick([INPUT, DEPLOYED]))

    def _with(
        self, steps: list[StepSettings], member: Member, step: StepSettings, random: Random
    ) -> list[StepSettings]:
        if not (member.rescale and self.passing is DType.I8):
            return [*steps, step]
        shape = _shape_fed(steps, step) if step.feeds else step.base_shape
        return with_quantised(steps, step, shape, member.rescale, random)

    def _layout(self, link: Link, random: Random) -> StepSettings:
        step = link.drawn(random, link.rows_taking(self.passing)[0])
        if (rank := rank_of(self.second.link.fed)) and regroups(link):
            return step.with_arguments({link.record.roles[Role.NEW_SHAPE].name: f"rank_{rank}"})
        return step

    def _partner(self, second: StepSettings) -> Operand | None:
        """The other operand that may hold whatever the first operator gives."""
        fed, record = self.second.link.fed, second.record
        if issubclass(record, Equal):  # two results would hardly ever be equal
            return None
        if issubclass(record, Windowed):  # its kernel would always be as large as its image
            return None
        assert second.row
        may_be_zero = self.second.rescale or self.passing.is_float  # unlike an integer divisor
        free = ("calibrated", "factors") if may_be_zero else ("calibrated",)
        partners = (
            each
            for each in record.data_operands
            if each.is_list
            or (each.name != fed.name and type_in(second.row, each) is type_in(second.row, fed))
            if contents_of(each, second) in free
        )
        return next(partners, None)

    def _with_other(self, steps: Sequence[StepSettings], second: StepSettings) -> StepSettings:
        if self.other not in (Other.TENSOR, Other.SCALAR):
            return replace(second, form=Form(Arrival(self.other)))
        second = replace(second, form=Form(Arrival.CONST))
        if not second.record.broadcasts:
            return second
        names = [each.name for each in second.record.data_operands]
        name = next(each for each in reversed(names) if each not in second.feeds)
        if self.other is Other.SCALAR:
            return replace(second, broadcast=f"{name}_all")
        shape = broadcast_from(_shape_fed(steps, second), name, names, second.broadcast)
        return second if math.prod(shape) > 1 else replace(second, broadcast="none")


def _shape_fed(steps: Sequence[StepSettings], step: StepSettings) -> Shape:
    keys = next(iter(step.feeds.values()))
    builder = Chain(steps, outputs=keys).build(Seeds("", with_data=False))[0]
    return builder.values[builder.block.outputs[0]].shape


def regroups(link: Link | None) -> bool:
    return link is not None and Role.NEW_SHAPE in link.record.roles


def can_meet(first: Link, between: Link | None, second: Link) -> bool:
    """Whether the ranks allow it."""
    given, needed = rank_of(first.record.output_operands[0]), rank_of(second.fed)
    return regroups(between) or given is None or needed in (None, given)
