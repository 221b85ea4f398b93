"""One operator feeding another, directly or through a change of layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tosa_conformance.core.dtypes import Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.chain import Chain
from tosa_conformance.generators.graphs.links import Link, rank_of, type_in
from tosa_conformance.generators.graphs.operand_forms import DEPLOYED, INPUT, Form
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.steps import Seeds
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.ops.base.roles import Role

_ATTEMPTS = 200


@dataclass(frozen=True)
class Pair:
    name: str  # seeds the settings, which are the same for any data
    first: Link
    row: TypeRow
    between: Link | None
    second: Link
    form: Form  # of the second operator's other operands
    shapes: Sequence[Shape]

    def chain_for(self, seeds: Seeds) -> tuple[Chain, None]:
        random = Random(self.name)
        for attempt in range(_ATTEMPTS):
            if (chain := self._drawn(random, attempt)).is_valid():
                return chain, None
        raise InputError("no settings of the two links go together on these shapes")

    def _drawn(self, random: Random, attempt: int) -> Chain:
        dtype = type_in(self.row, self.first.record.output_operands[0])
        needed = rank_of(self.second.fed)
        shapes = [shape for shape in self.shapes if len(shape) <= 4 or len(shape) == needed]
        if needed and not regroups(self.between):
            # Only a few operators lose an axis, so the rank itself is tried first.
            shapes = [shape for shape in self.shapes if len(shape) == needed + attempt % 2]
        if rank_of(self.first.record.input_operands[0]):
            shapes = list(self.shapes)
        first = self.first.starting(random, self.row, shapes)
        steps = [replace(first, form=random.pick([INPUT, DEPLOYED]))]
        if self.between:
            steps.append(self._layout(self.between, random, needed))
        second = self.second.drawn(random, random.pick(self.second.rows_taking(dtype)))
        return Chain([*steps, replace(second, form=self.form)])

    def _layout(self, link: Link, random: Random, rank: int | None) -> StepSettings:
        dtype = type_in(self.row, self.first.record.output_operands[0])
        step = link.drawn(random, link.rows_taking(dtype)[0])
        if rank and regroups(link):
            return step.with_arguments({link.record.roles[Role.NEW_SHAPE].name: f"rank_{rank}"})
        return step


def regroups(link: Link | None) -> bool:
    return link is not None and Role.NEW_SHAPE in link.record.roles


def can_meet(first: Link, between: Link | None, second: Link) -> bool:
    """Whether the ranks allow it."""
    given, needed = rank_of(first.record.output_operands[0]), rank_of(second.fed)
    return regroups(between) or given is None or needed in (None, given)
