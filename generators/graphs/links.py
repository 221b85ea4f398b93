"""Operators with settings that suit any earlier result, from which graphs are put together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tosa_conformance.core.dtypes import DType, Shape, dtype_named
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand, TypeRow


@dataclass(frozen=True, eq=False)
class Link:
    base: StepSettings  # with one feed
    options: Sequence[tuple[str, str, Sequence[Any]]]  # as `with_values` takes them, to pick from
    rows: Sequence[TypeRow]
    weight: int  # how often a random graph has it

    @property
    def record(self) -> type[Operator]:
        return self.base.record

    @cached_property
    def fed(self) -> Operand:
        """The operand that takes the earlier result."""
        return next(each for each in self.record.input_operands if each.name in self.base.feeds)

    @property
    def has_other_operands(self) -> bool:
        return len(self.record.data_operands) > 1 or self.fed.is_list

    def rows_taking(self, dtype: DType) -> list[TypeRow]:
        return [row for row in self.rows if type_in(row, self.fed) is dtype]

    def takes_rank(self, rank: int) -> bool:
        return rank == len(self.fed.sizes) if self.fed.sizes else rank >= self.fed.min_rank

    def drawn(self, random: Random, row: TypeRow) -> StepSettings:
        picked = ((key, name, random.pick(values)) for key, name, values in self.options)
        return self.base.with_values([*picked, ("row", "", row)])

    def starting(self, random: Random, row: TypeRow, shapes: Sequence[Shape]) -> StepSettings:
        """As the first step of a graph, on one of the shapes that it can take."""
        rank = rank_of(self.record.input_operands[0])
        shape = random.pick([shape for shape in shapes if rank in (None, len(shape))] or [None])
        settings = replace(self.drawn(random, row), feeds={})
        return settings if shape is None else settings.with_input_shape(shape)


def type_in(row: TypeRow, operand: Operand) -> DType:
    return row.types.get(operand.dtype or "") or dtype_named(operand.dtype or "")


def rank_of(operand: Operand) -> int | None:
    """None if it may have any."""
    return len(operand.sizes) if operand.sizes else None
