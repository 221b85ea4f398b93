"""Joins the groups of several operators, where one cause seems to lie behind them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from tosa_conformance.core.graph import CONSTANTS
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.traits import WITH_CONSTANT
from tosa_conformance.verifier.triage.evidence import Evidence, is_incidental
from tosa_conformance.verifier.triage.groups import Group

_MANY_OPERATORS = 8  # from here on, one cause of a sign is likelier than one for each
# How alike two groups must be. A small group has many traits by chance, and so seems less alike.
_STRANGERS, _KIN, _KIN_OF_FEW_CASES = 0.9, 0.85, 0.5
_FEW_CASES, _FEW_OPERATORS = 3, 2


def joined(groups: Sequence[Group], evidence: Evidence) -> list[Group]:
    """Each group joins the larger ones that it is most like, if it is like enough."""
    likeness, clusters = _Likeness(groups, evidence), list[list[Group]]()
    for group in sorted(groups, key=lambda g: (g.ops[0] not in CONSTANTS, -len(g.sightings))):
        margins = [likeness.margin(cluster, group) for cluster in clusters]
        if max(margins, default=0) > 0:
            clusters[margins.index(max(margins))].append(group)
        else:
            clusters.append([group])
    united = ([each for group in cluster for each in group.sightings] for cluster in clusters)
    return [Group(found, evidence.describe(found)) for found in united]


class _Likeness:
    def __init__(self, groups: Sequence[Group], evidence: Evidence) -> None:
        self.profiles = {group: _profile(group, evidence) for group in groups}
        pairs = {(group.description.signs[:1], group.ops[0]) for group in groups}
        self.operators_with = Counter(signs for signs, _ in pairs if signs)

    def margin(self, cluster: Sequence[Group], group: Group) -> float:
        """Above 0 if the group belongs to the cluster."""
        first, sign = cluster[0], group.description.signs[:1]
        if first.ops[0] in CONSTANTS and _reads_constants(group):
            return 1
        if sign == first.description.signs[:1] and self.operators_with[sign] >= _MANY_OPERATORS:
            return 1
        if first.is_fused != group.is_fused:
            return 0
        ops, needed = {each.ops[0] for each in cluster}, _STRANGERS
        named = {each for each in first.description.traits if not each.words.startswith("for ")}
        named = {each for each in named if not is_incidental(each.words)}
        if named & set(group.description.traits) and (group.is_fused or group.ops[0] in ops):
            needed = 0.3
        elif any(_are_kin(op, group.ops[0]) for op in ops):
            is_slight = len(group.sightings) <= _FEW_CASES or group.is_fused
            needed = _KIN_OF_FEW_CASES if is_slight or len(ops) > _FEW_OPERATORS else _KIN
        return max(_cosine(self.profiles[each], self.profiles[group]) for each in cluster) - needed


def _reads_constants(group: Group) -> bool:
    return all(
        any(trait.startswith(WITH_CONSTANT) for trait in each.traits) for each in group.sightings
    )


def _profile(group: Group, evidence: Evidence) -> dict[str, float]:
    """How much more common each trait and sign is among the failures than among the passes."""
    passing, total = evidence.passing(group.ops[0]), len(group.sightings)
    traits = Counter(trait for each in group.sightings for trait in each.traits)
    signs = Counter(sign for each in group.sightings for sign, tells in each.signs.items() if tells)
    profile = {sign: count / total for sign, count in signs.items()}
    for trait, count in traits.items():
        # Operators have groups of cases with the same names.
        name = trait.rpartition("/")[2]
        profile[name] = max(0, count / total - passing.share(trait))
    return profile


def _cosine(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    product = sum(value * second.get(key, 0) for key, value in first.items())
    return product and product / math.hypot(*first.values()) / math.hypot(*second.values())


def _are_kin(first: str, second: str) -> bool:
    """Whether a backend is likely to use one piece of code for both."""
    if first not in OPERATORS or second not in OPERATORS:
        return False
    one, other = OPERATORS[first], OPERATORS[second]
    return (
        one.__module__ == other.__module__
        or (one.broadcasts and other.broadcasts)
        or (one.sums_products and other.sums_products)
    )
