"""What a baseline keeps of a cause, so that `fuzz` knows it again in a case with another id."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import attrgetter
from typing import Any

from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.testcase.traits import DTYPE, RANK, Trait
from tosa_conformance.verifier.extent import UNLIMITED, Extent
from tosa_conformance.verifier.results import Result
from tosa_conformance.verifier.signs import Sign
from tosa_conformance.verifier.triage.conditions import Condition, values_of
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.sightings import Sighting, by_operator

_TELLING = 2  # cases, as one shows nothing of what a cause covers


@dataclass(frozen=True)
class Trigger:
    op: str
    conditions: tuple[Condition, ...]
    partners: frozenset[str] = frozenset()  # it fails only together with some of these
    sign: Sign | None = None
    complaint: str = ""
    max_error: float = UNLIMITED  # in ulp

    def explains(self, seen: Sighting) -> bool:
        partners, extent = set(seen.partners), seen.shown.extent
        is_placed_alike = bool(partners) == bool(self.partners) and partners <= self.partners
        return (
            seen.op == self.op
            and is_placed_alike
            and all(each.holds_for(seen.traits) for each in self.conditions)
            and (self.sign is None or self.sign in seen.signs)
            and self.complaint in ("", seen.symptom.complaint)
            and (extent is None or extent.error <= self.max_error)
        )

    def to_table(self) -> dict[str, Any]:
        table = {
            "op": self.op,
            "together_with": sorted(self.partners),
            "traits": [{each.name: sorted(each.values, key=str)} for each in self.conditions],
            "sign": self.sign and str(self.sign),
            "complaint": self.complaint,
        }
        limit = {"max_error": self.max_error} if self.max_error < UNLIMITED else {}
        return {key: value for key, value in table.items() if value} | limit

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Trigger":
        if "sign" in table and table["sign"] not in list(Sign):
            raise InputError(unknown("sign", table["sign"], Sign))
        pairs = (pair for each in table["traits"] for pair in each.items())
        return cls(
            table["op"].strip().upper(),
            tuple(Condition(name, frozenset(values)) for name, values in pairs),
            frozenset(op.strip().upper() for op in table.get("together_with", ())),
            Sign(table["sign"]) if "sign" in table else None,
            table.get("complaint", ""),
            table.get("max_error", UNLIMITED),
        )


def triggers_of(failures: Iterable[Result], evidence: Evidence) -> Iterator[Trigger]:
    """Of the cases that one entry lists. It says nothing of a type in which none of them failed."""
    for seen in by_operator(
        filter(None, map(Sighting.direct, sorted(failures, key=attrgetter("id"))))
    ):
        if len(seen) >= _TELLING:
            description = evidence.describe(seen)
            traits = frozenset[Trait]().union(*(each.traits for each in seen))
            dtypes = Condition(DTYPE, values_of(DTYPE, traits))
            others = (_as_seen(c, traits) for c in description.conditions if c.name != DTYPE)
            partners = frozenset(partner for each in seen for partner in each.partners)
            # How far a result is off depends on its data, so only the last sign must be there.
            sign = next(reversed(description.signs), None)
            op, complaint = seen[0].op, seen[0].symptom.complaint
            yield Trigger(op, (dtypes, *others), partners, sign, complaint, _max_error(seen))


def _as_seen(condition: Condition, traits: frozenset[Trait]) -> Condition:
    """A span of ranks ends with the highest that failed."""
    if condition.name != RANK:
        return condition
    highest = max(map(int, values_of(RANK, traits)))
    return Condition(RANK, frozenset(each for each in condition.values if int(each) <= highest))


def _max_error(seen: Sequence[Sighting]) -> float:
    extents = [each.shown.extent for each in seen if each.shown.extent]
    return reduce(Extent.joined, extents).loosened().error if extents else UNLIMITED
