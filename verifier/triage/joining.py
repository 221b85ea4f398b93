"""Joins the clusters of several operators, where one cause seems to lie behind them."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from tosa_conformance.core.graph import CONSTANTS
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.dot_product import DotProduct
from tosa_conformance.ops.base.elementwise import Broadcasting, FloatFunction
from tosa_conformance.ops.control_flow import ControlFlow
from tosa_conformance.ops.data_layout import DataLayout
from tosa_conformance.ops.fft import Transform
from tosa_conformance.ops.pooling import Pooling
from tosa_conformance.ops.reduction import AlongAxis
from tosa_conformance.ops.scatter_gather import Indexed
from tosa_conformance.ops.shape import ShapeResult
from tosa_conformance.ops.unary import SameType
from tosa_conformance.ops.variable import Named
from tosa_conformance.testcase.traits import CONSTANT, DTYPE, SHARED_INPUT, Trait
from tosa_conformance.verifier.signs import Sign
from tosa_conformance.verifier.triage.clusters import Cluster
from tosa_conformance.verifier.triage.conditions import GROUP, is_incidental, values_of
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.sightings import Sighting

_MANY_OPERATORS = 8  # from here on, one cause of a sign is likelier than one for each
_MANY_SHARING = 4
_STRANGERS, _KIN, _KIN_OF_MANY, _SAME_CONDITION = 0.95, 0.92, 0.5, 0.3  # how alike two must be
_FEW_OPERATORS = 2
# A backend is likely to use one piece of code for the members of each.
_FAMILIES = (
    *(Broadcasting, FloatFunction, SameType, DotProduct, Pooling, AlongAxis, Transform),
    *(DataLayout, Indexed, ShapeResult, Named, ControlFlow),
)


def joined(clusters: Sequence[Cluster], evidence: Evidence) -> list[Cluster]:
    """Each joins the larger ones that it is most like, if it is like enough."""
    clusters = _without_false_fusions(clusters, evidence)
    likeness, unions = _Likeness(clusters, evidence), list[list[Cluster]]()
    for cluster in sorted(clusters, key=lambda c: (c.ops[0] not in CONSTANTS, -len(c.sightings))):
        margins = [likeness.margin(union, cluster) for union in unions]
        if max(margins, default=0) > 0:
            unions[margins.index(max(margins))].append(cluster)
        else:
            unions.append([cluster])
    united = ([each for cluster in union for each in cluster.sightings] for union in unions)
    return [Cluster(found, evidence.describe(found)) for found in united]


def _without_false_fusions(clusters: Sequence[Cluster], evidence: Evidence) -> list[Cluster]:
    """A part may need its other operators only to meet the conditions of one operator's fault."""
    members = {cluster: list(cluster.sightings) for cluster in clusters}
    known = [each for each in clusters if not each.is_fused and each.description.supported]
    for cluster in (each for each in clusters if each.is_fused):
        for seen in cluster.sightings:
            if owner := next((each for each in known if _is_completed_by(each, seen)), None):
                members[cluster].remove(seen)
                members[owner].append(Sighting(seen.result, owner.ops[0], _of_all_operators(seen)))
    return [
        cluster if found == cluster.sightings else Cluster(found, evidence.describe(found))
        for cluster, found in members.items()
        if found
    ]


def _is_completed_by(cause: Cluster, seen: Sighting) -> bool:
    own, description = seen.shown.traits.get(cause.ops[0]), cause.description
    looks_alike = seen.signs.keys() >= set(description.signs) if description.signs else False
    if own is None or not (looks_alike or (cause.complaint == seen.symptom.complaint != "")):
        return False
    meets = [
        all(c.holds_for(each) for c in description.conditions)
        for each in (own, _of_all_operators(seen))
    ]
    return meets == [False, True]


def _of_all_operators(seen: Sighting) -> frozenset[Trait]:
    return seen.traits.union(*seen.shown.traits.values())


class _Likeness:
    def __init__(self, clusters: Sequence[Cluster], evidence: Evidence) -> None:
        self.profiles = {cluster: _profile(cluster, evidence) for cluster in clusters}
        pairs = {(_pattern(cluster), cluster.ops[0]) for cluster in clusters}
        self.operators_with = Counter(pattern for pattern, _ in pairs if pattern)
        constants = [each for c in clusters for each in c.sightings if each.op in CONSTANTS]
        # The types of which no constant is right.
        self.wrong_constants = {
            dtype
            for each in constants
            for dtype in values_of(DTYPE, each.traits)
            if not evidence.passing(each.op).share(Trait(DTYPE, dtype))
        }
        self.are_many_fused = sum(each.is_fused for each in clusters) >= _MANY_OPERATORS
        # A fault in reusing buffers, or in reading views, belongs to no one operator.
        self.sharing = set(filter(_shares_inputs, clusters))

    def margin(self, union: Sequence[Cluster], cluster: Cluster) -> float:
        """Above 0 if the cluster belongs to the union."""
        if union[0].complaint != cluster.complaint:
            return 0
        if self._have_a_common_root(union[0], cluster):
            return 1
        if union[0].is_fused != cluster.is_fused:
            return 0
        likeness = max(_cosine(self.profiles[each], self.profiles[cluster]) for each in union)
        return likeness - _likeness_needed(union, cluster)

    def _have_a_common_root(self, first: Cluster, other: Cluster) -> bool:
        """One that lies outside the operators, however little these are alike."""
        pattern, both = _pattern(other), {first, other}
        return (
            (first.ops[0] in CONSTANTS and all(map(self._reads_wrong_constant, other.sightings)))
            or (pattern == _pattern(first) and self.operators_with[pattern] >= _MANY_OPERATORS)
            or all(Sign.LOW_BITS in each.description.signs for each in both)
            or (len(self.sharing) >= _MANY_SHARING and self.sharing >= both)
            or (self.are_many_fused and _follow_alike(first, other))
        )

    def _reads_wrong_constant(self, seen: Sighting) -> bool:
        """A guess, until the case has been cut up."""
        has_type = not self.wrong_constants.isdisjoint(seen.result.dtypes)
        return has_type and not seen.result.part and bool(values_of(CONSTANT, seen.traits))


def _likeness_needed(union: Sequence[Cluster], cluster: Cluster) -> float:
    ops = {each.ops[0] for each in union}
    shared = set(union[0].description.supported) & set(cluster.description.supported)
    has_condition = any(each.name != DTYPE and not is_incidental(each.name) for each in shared)
    if has_condition and (cluster.is_fused or cluster.ops[0] in ops):
        return _SAME_CONDITION
    if not any(_are_kin(op, cluster.ops[0]) for op in ops):
        return _STRANGERS
    if cluster.complaint:
        return 0
    return _KIN_OF_MANY if len(ops) > _FEW_OPERATORS else _KIN


def _pattern(cluster: Cluster) -> Hashable:
    """What a fault of many operators repeats: a complaint, or a sign under the same conditions."""
    description = cluster.description
    if cluster.complaint or not description.signs or description.passing > len(cluster.sightings):
        return cluster.complaint
    return description.signs[0], frozenset(each.name for each in description.supported) - {DTYPE}


def _follow_alike(first: Cluster, second: Cluster) -> bool:
    are_fused = first.is_fused and second.is_fused
    return are_fused and len(first.others) > 1 and set(second.others) <= set(first.others)


def _shares_inputs(cluster: Cluster) -> bool:
    sharing = [Trait(SHARED_INPUT) in _of_all_operators(each) for each in cluster.sightings]
    return 2 * sum(sharing) > len(sharing)


def _profile(cluster: Cluster, evidence: Evidence) -> dict[Hashable, float]:
    """How much more common each trait and sign is among the failures than among the passes."""
    passing, sightings = evidence.passing(cluster.ops[0]), cluster.sightings
    traits = Counter(trait for each in sightings for trait in each.traits)
    signs = Counter(sign for each in sightings for sign, tells in each.signs.items() if tells)
    profile: dict[Hashable, float] = {sign: n / len(sightings) for sign, n in signs.items()}
    profile[cluster.complaint] = bool(cluster.complaint)
    for trait, count in traits.items():
        # Operators have groups of cases with the same names.
        key = (GROUP, str(trait.value).rpartition("/")[2]) if trait.name == GROUP else trait
        profile[key] = max(0, count / len(sightings) - passing.share(trait))
    return profile


def _cosine(first: Mapping[Hashable, float], second: Mapping[Hashable, float]) -> float:
    product = sum(value * second.get(key, 0) for key, value in first.items())
    return product and product / math.hypot(*first.values()) / math.hypot(*second.values())


def _are_kin(first: str, second: str) -> bool:
    records = [OPERATORS.get(op, object) for op in (first, second)]
    return first == second or any(all(issubclass(r, each) for r in records) for each in _FAMILIES)
