"""The order in which cases run. Any start of it is spread over all of them.

A family's place follows from its own group alone, and an edition only ever adds groups. So a later
edition moves no older case forward.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.testcase.case import WEAK, WHOLE_MODEL, AnyCase, CaseInfo
from tosa_conformance.testcase.selection import families

_DEPLOYED_TYPES = ("i8", "f32")
_LIKE_A_NETWORK = ("chain", "deployed")  # tags
_SLACK = 20  # a shard may have one family in so many beyond its share


def in_run_order(sources: Iterable[AnyCase]) -> list[AnyCase]:
    """A whole model is first, then a case of each operator. A twin leads its negative cases."""
    groups: dict[tuple[int, str], list[list[AnyCase]]] = defaultdict(list)
    for family in families(sources):
        info = family[0].info
        groups[info.edition, "/".join(info.id.split("/", 2)[:2])].append(family)
    placed = []
    for (_, name), members in groups.items():
        weights = {each[0].info.id: _weight(each[0].info, len(each)) for each in members}
        members.sort(key=lambda each: _drawn(each[0].info.id) / weights[each[0].info.id])
        # A group four times the size has twice as many turns.
        step = math.sqrt(len(members)) / math.fsum(weights.values())
        offset = _drawn(name) / 2**64
        placed += [((turn + offset) * step, each) for turn, each in enumerate(members)]
    placed.sort(key=lambda pair: (pair[0], pair[1][0].info.id))
    ordered = [family for _, family in placed]
    oldest_first = sorted(ordered, key=lambda each: (each[0].info.edition, len(each) > 1))
    leaders = {each[0].info.op: each for each in reversed(oldest_first)}
    ordered.sort(
        key=lambda each: (
            WHOLE_MODEL not in each[0].info.tags,
            leaders[each[0].info.op] is not each,
        )
    )
    return [source for family in ordered for source in family]


def _drawn(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "big")


def _weight(info: CaseInfo, family_size: int) -> float:
    return _favour(info.op, info.dtypes[:1], info.tags) / family_size


@cache
def _favour(op: str, first_type: tuple[str, ...], tags: tuple[str, ...]) -> float:
    """Public bugs gather in what networks deploy."""
    roles = OPERATORS[op].roles if op in OPERATORS else {}
    factors = [
        (3, any(label in _DEPLOYED_TYPES for label in first_type)),
        (2, any(tag in _LIKE_A_NETWORK for tag in tags)),
        (2, Role.STRIDE in roles or Role.WEIGHT in roles),
        (2, "combined" in tags),
        (1 / 4, WEAK in tags),
    ]
    return math.prod(factor for factor, applies in factors if applies)


def start_of(ordered: Sequence[AnyCase], count: int) -> Sequence[AnyCase]:
    """So many cases, and the rest of the last one's family."""
    while count < len(ordered) and ordered[count].info.twin:
        count += 1
    return ordered[:count]


def shard_of(ordered: Sequence[AnyCase], number: int, count: int) -> list[AnyCase]:
    """A family goes to the shard that its id names, or to the next if that one is ahead.

    So few families move when cases are added, and a sample's shard starts the whole's.
    """
    loads, chosen = Counter[int](), list[AnyCase]()
    for dealt, family in enumerate(families(ordered)):
        share, shard = dealt // count, _drawn(f"shard {family[0].info.id}") % count
        while loads[shard] > share + share // _SLACK:
            shard = (shard + 1) % count
        loads[shard] += 1
        chosen += family if shard == number - 1 else ()
    return chosen
