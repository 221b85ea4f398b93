"""Sightings that seem to have one cause, and how to divide those that have two."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tosa_conformance.core.graph import CONSTANTS
from tosa_conformance.verifier.triage.evidence import (
    Description,
    Evidence,
    is_incidental,
    share_with,
)
from tosa_conformance.verifier.triage.sightings import Sighting

# The share of the blur that a division may leave, with signs that differ and without.
_WITH_SIGNS, _BY_TRAITS_ALONE = 0.95, 0.75
_COST_OF_A_GROUP = 3
_RARE = 0.1


@dataclass(eq=False)
class Group:
    sightings: list[Sighting]
    description: Description

    @cached_property
    def ops(self) -> list[str]:
        """A wrong constant comes first, as it makes others wrong; then the most frequent."""
        counts = Counter(each.op for each in self.sightings)
        return sorted(counts, key=lambda op: (op not in CONSTANTS, -counts[op]))

    @cached_property
    def partners(self) -> list[str]:
        """The operators that every failing part needs before the one at fault."""
        first, *others = self.sightings
        return [op for op in first.fused if op != first.op and all(op in o.fused for o in others)]

    @property
    def others(self) -> list[str]:
        """Those that some part needs, the most frequent first."""
        found = Counter(op for each in self.sightings for op in each.fused if op != each.op)
        return [op for op, _ in found.most_common()]

    @property
    def is_fused(self) -> bool:
        return all(each.fused for each in self.sightings)

    def explains(self, other: Sighting) -> bool:
        has_partners = all(partner in other.fused for partner in self.partners)
        is_placed_alike = other.op in self.ops and bool(other.fused) == self.is_fused
        return is_placed_alike and has_partners and self.admits(other)

    def admits(self, other: Sighting) -> bool:
        """How far a result is off depends on its data, so only the last sign must be there."""
        has_sign = all(sign in other.signs for sign in self.description.signs[-1:])
        return has_sign and all(
            each.holds_for(other.traits) for each in self.description.conditions
        )


def divided(group: Group, evidence: Evidence) -> list[Group]:
    """Two causes show in that each part has a sharper description than the whole."""
    if group.is_fused or not group.description.passing:
        return [group]
    found = []
    for halves in _divisions(group.sightings):
        first, second = (Group(each, evidence.describe(each)) for each in halves)
        if first.description.signs and first.description.signs == second.description.signs:
            continue
        look_different = _has_own_sign(first, second) or _has_own_sign(second, first)
        blur = _blur(first) + _blur(second) + _COST_OF_A_GROUP
        if blur <= _blur(group) * (_WITH_SIGNS if look_different else _BY_TRAITS_ALONE):
            found.append((blur, (first, second)))
    if not found:
        return [group]
    _, parts = min(found, key=lambda pair: pair[0])
    return [each for part in parts for each in divided(part, evidence)]


def _divisions(sightings: Sequence[Sighting]) -> Iterator[tuple[list[Sighting], list[Sighting]]]:
    having: dict[str, list[Sighting]] = defaultdict(list)
    for each in sightings:
        for mark in (*each.signs, *each.traits):
            having[mark].append(each)
    marks = sorted(mark for mark in having if not is_incidental(mark))
    for marked in dict.fromkeys(tuple(having[mark]) for mark in marks):
        if 1 < len(marked) < len(sightings) - 1:
            taken = set(marked)
            yield list(marked), [each for each in sightings if each not in taken]


def _blur(group: Group) -> float:
    """How badly the traits tell the failures from the passes: the entropy that is left."""
    counts = len(group.sightings), group.description.passing
    return -sum(count * math.log(count / sum(counts)) for count in counts if count)


def _has_own_sign(group: Group, other: Group) -> bool:
    return any(share_with(sign, other.sightings) <= _RARE for sign in group.description.signs)
