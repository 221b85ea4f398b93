"""Sightings that seem to have one cause, and how to divide those that have two."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tosa_conformance.core.graph import CONSTANTS
from tosa_conformance.testcase.traits import AFTER, Trait
from tosa_conformance.verifier.results import Result
from tosa_conformance.verifier.signs import Sign
from tosa_conformance.verifier.triage.conditions import Condition, is_incidental
from tosa_conformance.verifier.triage.evidence import (
    Description,
    Evidence,
    is_proven,
    share_with,
    trials_of,
)
from tosa_conformance.verifier.triage.sightings import Sighting

# The share of the blur that a division may leave, with signs that differ and without.
_WITH_SIGNS, _BY_TRAITS_ALONE = 0.95, 0.75
_COST_OF_A_CLUSTER = 3
_RARE = 0.1
_NOT_NUMBERS = (Sign.NAN, Sign.INFINITY)  # these take their own way through a kernel
_ENOUGH = 5  # cases, to show that


@dataclass(eq=False)
class Cluster:
    sightings: list[Sighting]
    description: Description

    @cached_property
    def ops(self) -> list[str]:
        """A wrong constant comes first, as it makes others wrong; then the most frequent."""
        counts = Counter(each.op for each in self.sightings)
        return sorted(counts, key=lambda op: (op not in CONSTANTS, -counts[op]))

    @cached_property
    def partners(self) -> list[str]:
        """The operators that every failing part needs beside the one at fault."""
        first, *others = self.sightings
        return [op for op in first.partners if all(op in each.partners for each in others)]

    @property
    def others(self) -> list[str]:
        """Those that some part needs, the most frequent first."""
        found = Counter(op for each in self.sightings for op in each.partners)
        return [op for op, _ in found.most_common()]

    @property
    def is_fused(self) -> bool:
        return all(each.partners for each in self.sightings)

    @property
    def complaint(self) -> str:
        return self.sightings[0].symptom.complaint

    @property
    def nameable(self) -> list[Condition]:
        """Its partners say what it comes after."""
        return [each for each in self.description.supported if each.name != AFTER]

    @property
    def proven(self) -> list[Condition]:
        trials = trials_of(self.sightings)
        return [each for each in self.nameable if is_proven(each, trials)]

    def examples(self) -> list[Sighting]:
        """Those that show all of its signs come first, and then the easiest to look into."""
        signs = set(self.description.signs)
        return sorted(
            self.sightings,
            key=lambda each: (not signs <= each.signs.keys(), difficulty(each.result)),
        )


def difficulty(result: Result) -> tuple[int, int, int, int, str]:
    shape = (result.mismatch or {}).get("shape")
    size = len(str(shape)) if shape else 0
    return len(result.traits), result.rank or 0, size, len(result.id), result.id


def divided(cluster: Cluster, evidence: Evidence) -> list[Cluster]:
    """Two causes show in that each part has a sharper description than the whole."""
    if cluster.is_fused or not cluster.description.passing:
        return [cluster]
    found = []
    for halves in _divisions(cluster.sightings):
        first, second = (Cluster(each, evidence.describe(each)) for each in halves)
        if first.description.signs and first.description.signs == second.description.signs:
            continue
        own_signs = _own_signs(first, second) + _own_signs(second, first)
        is_apart = min(map(len, halves)) >= _ENOUGH and any(s in _NOT_NUMBERS for s in own_signs)
        blur = _blur(first) + _blur(second) + _COST_OF_A_CLUSTER
        if is_apart or blur <= _blur(cluster) * (_WITH_SIGNS if own_signs else _BY_TRAITS_ALONE):
            found.append((blur, (first, second)))
    if not found:
        return [cluster]
    _, parts = min(found, key=lambda pair: pair[0])
    return [each for part in parts for each in divided(part, evidence)]


def _divisions(sightings: Sequence[Sighting]) -> Iterator[tuple[list[Sighting], list[Sighting]]]:
    having: dict[Sign | Trait, list[Sighting]] = defaultdict(list)
    for each in sightings:
        for sign in each.signs:
            having[sign].append(each)
        for trait in (t for t in each.traits if not is_incidental(t.name)):
            having[trait].append(each)
    marks = sorted(having, key=lambda mark: (isinstance(mark, Trait), str(mark)))
    for marked in dict.fromkeys(tuple(having[mark]) for mark in marks):
        if 1 < len(marked) < len(sightings) - 1:
            taken = set(marked)
            yield list(marked), [each for each in sightings if each not in taken]


def _blur(cluster: Cluster) -> float:
    """How badly the traits tell the failures from the passes: the entropy that is left."""
    counts = len(cluster.sightings), cluster.description.passing
    return -sum(count * math.log(count / sum(counts)) for count in counts if count)


def _own_signs(cluster: Cluster, other: Cluster) -> list[Sign]:
    return [
        sign for sign in cluster.description.signs if share_with(sign, other.sightings) <= _RARE
    ]
