"""What may set failures apart: a trait, or any of several values of one."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.limits import MAX_RANK
from tosa_conformance.testcase import traits
from tosa_conformance.testcase.traits import Trait, TraitValue

# These say which cases are alike. No backend sees them, so no fault can depend on them.
TAG, GROUP = "tag", "group"
FLOATS, INTEGERS, BLOCK_SCALED = (
    frozenset[TraitValue](each.label for each in DType if getattr(each, kind))
    for kind in ("is_float", "is_integer", "is_block_scaled")
)
_LISTED_TYPES = 3
_INCIDENTAL = (
    *(TAG, GROUP, traits.RANK, traits.UNIT_AXIS, traits.AXIS_PAST, traits.ELEMENTS_PAST),
    *(traits.WHOLE_VECTORS, traits.PARTIAL_VECTOR),
)


@dataclass(frozen=True)
class Condition:
    name: str
    values: frozenset[TraitValue]

    @classmethod
    def of(cls, trait: Trait) -> "Condition":
        return cls(trait.name, frozenset([trait.value]))

    @cached_property
    def traits(self) -> frozenset[Trait]:
        return frozenset(Trait(self.name, value) for value in self.values)

    def holds_for(self, use: frozenset[Trait]) -> bool:
        return not self.traits.isdisjoint(use)


def is_incidental(name: str) -> bool:
    """Sizes go with a fault more often than they cause it."""
    return name in _INCIDENTAL


def values_of(name: str, use: Collection[Trait]) -> frozenset[TraitValue]:
    return frozenset(trait.value for trait in use if trait.name == name)


def shared_by(uses: Collection[frozenset[Trait]]) -> Iterator[Condition]:
    """Each condition that holds for all of these."""
    seen = frozenset[Trait]().union(*uses)
    dtypes = values_of(traits.DTYPE, seen)
    ranks = [[int(each) for each in values_of(traits.RANK, use)] for use in uses]
    wider = [Condition(traits.DTYPE, family) for family in (FLOATS, INTEGERS, BLOCK_SCALED)]
    if 1 < len(dtypes) <= _LISTED_TYPES and any(dtypes <= each.values for each in wider):
        wider.append(Condition(traits.DTYPE, dtypes))
    if all(ranks) and len(values_of(traits.RANK, seen)) > 1:
        for span in range(min(map(max, ranks)), MAX_RANK + 1), range(max(map(min, ranks)) + 1):
            wider.append(Condition(traits.RANK, frozenset(span)))
    yield from (each for each in wider if all(map(each.holds_for, uses)))
    common = frozenset.intersection(*uses)
    yield from (Condition.of(trait) for trait in common if trait.name not in (TAG, GROUP))
