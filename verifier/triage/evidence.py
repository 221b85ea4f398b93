"""Describes failures by what they share, as far as the cases that passed bear it out."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.limits import MAX_RANK
from tosa_conformance.testcase.case import NEGATIVE
from tosa_conformance.testcase.traits import WITH_INPUT
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.triage.sightings import (
    IN_GROUP,
    TAGGED,
    Sighting,
    operators_of,
    traits_for,
)

_MOST_KEPT = 0.7  # a trait must rule out the rest of the passing cases
_LUCK = (0.02, 0.001)  # the chance of an accident that the first trait may leave, and the second
_SIZE = re.compile("axis of|axis that|longer than|with over")
_RANK, _TYPE = "at rank ", "for "
_FAMILIES = {
    "for floats": frozenset(f"for {each}" for each in DType if each.is_float),
    "for block-scaled types": frozenset(f"for {each}" for each in DType if each.is_block_scaled),
    "for integers": frozenset(f"for {each}" for each in DType if each.is_integer),
}


@dataclass(frozen=True)
class Trait:
    words: str
    any_of: frozenset[str]

    def holds_for(self, traits: frozenset[str]) -> bool:
        return not self.any_of.isdisjoint(traits)


@dataclass(frozen=True)
class Description:
    signs: tuple[str, ...]
    traits: tuple[Trait, ...]  # that every failure has
    implied: tuple[Trait, ...]  # those too, but the signs say as much
    passing: int  # how many cases with all these traits passed
    every_case: bool

    def __str__(self) -> str:
        only = " and ".join(trait.words for trait in self.traits)
        extent = "in every case" if self.every_case else only and f"only {only}"
        return ", ".join(filter(None, [*self.signs, extent]))

    @property
    def conditions(self) -> tuple[Trait, ...]:
        return (*self.traits, *self.implied)


class Cases:
    """Uses of operators, with a bit for each, so that counting those with some traits is quick."""

    def __init__(self, uses: Iterable[frozenset[str]]) -> None:
        uses = list(uses)
        digits: dict[str, bytearray] = defaultdict(lambda: bytearray(b"0" * len(uses)))
        for position, traits in enumerate(uses):
            for trait in traits:
                digits[trait][position] = ord("1")
        self.all = (1 << len(uses)) - 1
        self._bits = {trait: int(bits, 2) for trait, bits in digits.items()}

    def having(self, trait: Trait) -> int:
        return reduce(or_, (self._bits.get(each, 0) for each in trait.any_of), 0)

    def share(self, trait: str) -> float:
        return self._bits.get(trait, 0).bit_count() / max(1, self.all.bit_length())

    def count(self, traits: Iterable[Trait]) -> int:
        bits = self.all
        for trait in traits:
            bits &= self.having(trait)
        return bits.bit_count()


class Evidence:
    """The valid cases of a run that passed."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._passed: dict[str, list[Result]] = defaultdict(list)
        self._indexed: dict[tuple[str, bool], Cases] = {}
        for result in results:
            if result.outcome in (Outcome.PASS, Outcome.ACCEPTED) and NEGATIVE not in result.tags:
                for op in operators_of(result):
                    self._passed[op].append(result)

    def passing(self, op: str, *, graphs_only: bool = False) -> Cases:
        if (op, graphs_only) not in self._indexed:
            results = (r for r in self._passed[op] if len(r.traits) > 1 or not graphs_only)
            self._indexed[op, graphs_only] = Cases(traits_for(each, op) for each in results)
        return self._indexed[op, graphs_only]

    def describe(self, failures: Sequence[Sighting]) -> Description:
        passing = [self.passing(op) for op in {each.op for each in failures}]

        def count(*traits: Trait) -> int:
            return sum(cases.count(traits) for cases in passing)

        signs = shared_signs(failures)
        candidates = list(_shared_traits(failures))
        said = {WITH_INPUT + sign.partition("an input is ")[2] for sign in signs}
        implied = [trait for trait in candidates if trait.words in said]
        groups = frozenset(each.group for each in failures)
        siblings, chosen = Trait("", groups), list(implied)
        for luck in _LUCK:
            before, all_siblings, supported = count(*chosen), count(*chosen, siblings), []
            for trait in candidates:
                kept = count(*chosen, trait)
                # The cases of a group are alike by design, and count as one unless some passed.
                has_contrast = count(*chosen, siblings, trait) < all_siblings
                trials = len(failures) if has_contrast else len(groups)
                if kept < _MOST_KEPT * before and ((kept + 1) / (before + 2)) ** trials < luck:
                    supported.append(((kept + 1) * _doubt(trait), trait.words, trait))
            if not supported:
                break
            chosen.append(min(supported)[2])
        named = tuple(chosen[len(implied) :])
        every_case = len(failures) > 1 and not count() and not any(map(_is_place, signs))
        return Description(signs, named, tuple(implied), count(*chosen), every_case)


def types_of(sighting: Sighting) -> set[str]:
    return {trait for trait in sighting.traits if trait.startswith(_TYPE)}


def is_incidental(trait: str) -> bool:
    """Tags and sizes go with a fault more often than they cause it."""
    return trait.startswith((TAGGED, IN_GROUP, _RANK)) or bool(_SIZE.search(trait))


def _doubt(trait: Trait) -> float:
    if trait.words.startswith(TAGGED):
        return 4
    return 2 if is_incidental(trait.words) else 1


def share_with(sign: str, failures: Collection[Sighting]) -> float:
    return sum(sign in each.signs for each in failures) / len(failures)


def shared_signs(failures: Sequence[Sighting]) -> tuple[str, ...]:
    """Those that nearly every failure has, and that are no luck in a good part of them."""
    counts = Counter(sign for each in failures for sign in each.signs)
    telling = Counter(sign for each in failures for sign, tells in each.signs.items() if tells)
    fed = sum(each.is_fed_directly for each in failures)
    totals = {sign: fed if "an input is" in sign else len(failures) for sign in counts}
    shared = [
        s for s, n in totals.items() if counts[s] >= 0.9 * n and telling[s] >= max(1, 0.3 * n)
    ]
    shared.sort(key=lambda sign: (-counts[sign], -telling[sign], "input" not in sign, sign))
    places = [sign for sign in shared if _is_place(sign)]
    return (*[sign for sign in shared if sign not in places][:1], *places[:1])


def _is_place(sign: str) -> bool:
    return sign.startswith(("where", "at ", "in the "))


def _shared_traits(failures: Sequence[Sighting]) -> Iterator[Trait]:
    distinct = {each.traits for each in failures}
    seen = frozenset[str]().union(*distinct)
    ranks = [int(trait.removeprefix(_RANK)) for trait in seen if trait.startswith(_RANK)]
    types = sorted(trait for trait in seen if trait.startswith(_TYPE))
    wider = [Trait(words, members) for words, members in _FAMILIES.items()]
    if 1 < len(types) <= 3:
        names = ", ".join(each.removeprefix(_TYPE) for each in types)
        wider.append(Trait(_TYPE + names, frozenset(types)))
    if len(ranks) > 1:
        wider.append(_ranks(f"{min(ranks)} and above", range(min(ranks), MAX_RANK + 1)))
        wider.append(_ranks(f"{max(ranks)} and below", range(max(ranks) + 1)))
    yield from (trait for trait in wider if all(map(trait.holds_for, distinct)))
    for words in frozenset.intersection(*distinct):
        if not words.startswith(IN_GROUP):
            yield Trait(words, frozenset([words]))


def _ranks(words: str, ranks: range) -> Trait:
    return Trait(_RANK + words, frozenset(f"{_RANK}{rank}" for rank in ranks))
