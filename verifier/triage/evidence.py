"""Describes failures by what they share, as far as the cases that passed bear it out."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from tosa_conformance.testcase.case import NEGATIVE
from tosa_conformance.testcase.traits import SPECIAL_INPUT, Trait
from tosa_conformance.verifier.results import SUCCESSES, Result, Trial
from tosa_conformance.verifier.signs import Sign
from tosa_conformance.verifier.triage.conditions import GROUP, Condition, is_incidental, shared_by
from tosa_conformance.verifier.triage.sightings import Sighting, is_graph, operators_of, traits_for

_MOST_KEPT = 0.7  # a condition must rule out the rest of the passing cases
_LUCK = (0.02, 0.001)  # the chance of an accident that the first one may leave, and the second


@dataclass(frozen=True)
class Description:
    signs: tuple[Sign, ...]
    supported: tuple[Condition, ...]  # every failure meets them, and few of the passes do
    implied: tuple[Condition, ...]  # every failure meets them, and the signs say as much
    passing: int  # how many cases that meet them all passed
    every_case: bool

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (*self.supported, *self.implied)


class Cases:
    """Uses of operators, with a bit for each, so that counting those with some traits is quick."""

    def __init__(self, uses: Iterable[frozenset[Trait]]) -> None:
        uses = list(uses)
        digits: dict[Trait, bytearray] = defaultdict(lambda: bytearray(b"0" * len(uses)))
        for position, traits in enumerate(uses):
            for trait in traits:
                digits[trait][position] = ord("1")
        self.all = (1 << len(uses)) - 1
        self._bits = {trait: int(bits, 2) for trait, bits in digits.items()}

    def having(self, condition: Condition) -> int:
        return reduce(or_, (self._bits.get(each, 0) for each in condition.traits), 0)

    def share(self, trait: Trait) -> float:
        return self._bits.get(trait, 0).bit_count() / max(1, self.all.bit_length())

    def count(self, conditions: Iterable[Condition]) -> int:
        bits = self.all
        for condition in conditions:
            bits &= self.having(condition)
        return bits.bit_count()


class Evidence:
    """The valid cases of a run that passed."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._passed: dict[str, list[Result]] = defaultdict(list)
        self._indexed: dict[tuple[str, bool], Cases] = {}
        for result in results:
            if result.outcome in SUCCESSES and NEGATIVE not in result.tags:
                for op in operators_of(result):
                    self._passed[op].append(result)

    def passing(self, op: str, *, graphs_only: bool = False) -> Cases:
        if (op, graphs_only) not in self._indexed:
            results = (r for r in self._passed[op] if not graphs_only or is_graph(r))
            self._indexed[op, graphs_only] = Cases(traits_for(each, op) for each in results)
        return self._indexed[op, graphs_only]

    def describe(self, failures: Sequence[Sighting]) -> Description:
        passing = [self.passing(op) for op in {each.op for each in failures}]

        def count(*conditions: Condition) -> int:
            return sum(cases.count(conditions) for cases in passing)

        signs, trials = shared_signs(failures), trials_of(failures)
        # A case that still failed without a trait has shown that the fault does not need it.
        changed = (each.traits for each in trials if each.fails)
        candidates = sorted(shared_by({*(each.traits for each in failures), *changed}), key=_order)
        said = [Condition.of(Trait(SPECIAL_INPUT, sign.input)) for sign in signs]
        implied = [each for each in candidates if each in said]
        groups = frozenset(each.group for each in failures)
        siblings, chosen = Condition(GROUP, groups), list(implied)
        for luck in _LUCK:
            before, all_siblings, doubts = count(*chosen), count(*chosen, siblings), {}
            for condition in candidates:
                kept = count(*chosen, condition)
                # The cases of a group are alike by design, and count as one unless some passed.
                has_contrast = count(*chosen, siblings, condition) < all_siblings
                draws = len(failures) if has_contrast else len(groups)
                if kept < _MOST_KEPT * before and ((kept + 1) / (before + 2)) ** draws < luck:
                    doubts[condition] = _doubt(condition, kept, trials)
            if not doubts:
                break
            chosen.append(min(doubts, key=doubts.__getitem__))
        supported = tuple(chosen[len(implied) :])
        every_case = len(failures) > 1 and not count() and not any(s.is_place for s in signs)
        return Description(signs, supported, tuple(implied), count(*chosen), every_case)


def trials_of(failures: Iterable[Sighting]) -> list[Trial]:
    return [trial for each in failures for trial in each.result.trials]


def is_proven(condition: Condition, trials: Iterable[Trial]) -> bool:
    """Whether a failing case has passed without it."""
    passed = (each for each in trials if not each.fails and each.changed == condition.name)
    return any(not condition.holds_for(each.traits) for each in passed)


def _doubt(condition: Condition, kept: int, trials: Sequence[Trial]) -> tuple[bool, int]:
    """One that was tried in vain gives way to any other."""
    was_tried = any(each.changed == condition.name for each in trials)
    weight = 2 if is_incidental(condition.name) else 1
    return was_tried and not is_proven(condition, trials), weight * (kept + 1)


def _order(condition: Condition) -> tuple[str, bool, int, list[str]]:
    """Of those that fit alike, one value reads best, and then a whole family."""
    values = sorted(map(str, condition.values))
    return condition.name, len(values) > 1, -len(values), values


def share_with(sign: Sign, failures: Collection[Sighting]) -> float:
    return sum(sign in each.signs for each in failures) / len(failures)


def shared_signs(failures: Sequence[Sighting]) -> tuple[Sign, ...]:
    """Those that nearly every failure has, and that are no luck in a good part of them."""
    counts = Counter(sign for each in failures for sign in each.signs)
    telling = Counter(sign for each in failures for sign, tells in each.signs.items() if tells)
    fed = sum(each.is_fed_directly for each in failures)
    totals = {sign: fed if sign.input else len(failures) for sign in Sign}
    shared = [
        s for s, n in totals.items() if counts[s] >= 0.9 * n and telling[s] >= max(1, 0.3 * n)
    ]
    shared.sort(key=lambda sign: (-counts[sign], -telling[sign], not sign.input))
    places = [sign for sign in shared if sign.is_place]
    return (*[sign for sign in shared if sign not in places][:1], *places[:1])
