"""A failure, as far as it bears on one operator."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tosa_conformance.testcase.traits import AFTER, DTYPE, RANK, Trait, Traits
from tosa_conformance.verifier.results import Result
from tosa_conformance.verifier.signs import Sign
from tosa_conformance.verifier.symptom import Symptom
from tosa_conformance.verifier.triage.conditions import GROUP, TAG

_PLAIN_TAGS = {"runtime-input", "negative", "twin", "imported", "model", "chain", "fuzz", "weak"}


@dataclass(frozen=True, eq=False)
class Sighting:
    result: Result
    op: str
    traits: frozenset[Trait]
    partners: tuple[str, ...] = ()  # the other operators that it needs to fail

    @classmethod
    def direct(cls, result: Result) -> "Sighting | None":
        """None for a graph in which any of several operators may be at fault."""
        if (part := result.part) and part.op in part.traits:
            traits = traits_for(result, part.op, part.traits)
            partners = (op for op in part.traits if op != part.op or Trait(AFTER, op) in traits)
            return cls(result, part.op, traits, tuple(partners))
        ops = tuple(operators_of(result))
        if result.tensor and result.op in ops:  # a model whose layer is named
            return cls(result, result.op, traits_for(result, result.op))
        return cls(result, ops[0], traits_for(result, ops[0])) if not is_graph(result) else None

    @property
    def shown(self) -> Result:
        return self.result.shown

    @cached_property
    def symptom(self) -> Symptom:
        return Symptom.of(self.shown)

    @cached_property
    def signs(self) -> dict[Sign, bool]:
        """Each with whether it is more than luck."""
        return dict((self.shown.mismatch or {}).get("signs", {}))

    @cached_property
    def is_fed_directly(self) -> bool:
        """The inputs of an operator that follows another are not known."""
        return not any(trait.name == AFTER for trait in self.traits)

    @property
    def group(self) -> str:
        return self.result.id.rpartition("/")[0]


def by_operator(sightings: Iterable[Sighting]) -> list[list[Sighting]]:
    """Those of a fusion stay apart from the rest, and so do those with different complaints."""
    alike = defaultdict(list)
    for each in sightings:
        alike[each.op, bool(each.partners), each.symptom.complaint].append(each)
    return list(alike.values())


def is_graph(result: Result) -> bool:
    """Whether its case has several operators, or one that reads another of its kind."""
    return len(result.traits) > 1 or any(
        Trait(AFTER, op) in use for op, use in result.traits.items()
    )


def operators_of(result: Result) -> Traits:
    """A report of format 1 has no traits but the type and the rank."""
    if result.traits:
        return result.traits
    known = [Trait(RANK, result.rank or 0), *(Trait(DTYPE, each) for each in result.dtypes[:1])]
    return {result.op: frozenset(known)}


def traits_for(result: Result, op: str, traits: Traits | None = None) -> frozenset[Trait]:
    own = (traits or operators_of(result))[op]
    return _with_labels(own, result.tags, result.id.rpartition("/")[0])


@lru_cache(1 << 14)
def _with_labels(own: frozenset[Trait], tags: tuple[str, ...], group: str) -> frozenset[Trait]:
    tagged = (Trait(TAG, tag) for tag in tags if tag not in _PLAIN_TAGS)
    return own | {*tagged, Trait(GROUP, group)}
