"""Finds a few globs that match some ids, and none of the others."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Generic, TypeAlias, TypeVar

from tosa_conformance.testcase.selection import id_matcher

Owner = TypeVar("Owner", bound=Hashable)
_Key: TypeAlias = tuple[str, ...]  # an operator, a group and parameters; "*" stands for any
_MOST_PARAMETERS = 10
_WIDE = 3  # operators or groups, below which a * for them would be an accident


class Patterns(Generic[Owner]):
    """`owners` has every id that a glob could meet, with None where none may match."""

    def __init__(self, owners: Mapping[str, Owner | None]) -> None:
        self.owners = owners
        self._by_op: dict[str, list[str]] = defaultdict(list)
        for case_id in owners:
            self._by_op[case_id.partition("/")[0]].append(case_id)

    def covering(
        self, ids: Collection[str], across_operators: Callable[[Owner], bool]
    ) -> dict[Owner, list[str]]:
        """For each owner, globs that match its share of `ids`, and no id of another."""
        waiting, globs = set(ids), defaultdict[Owner, list[str]](list)

        def in_any_operator(case_id: str) -> Iterator[_Key]:
            owner, parts = self.owners[case_id], case_id.split("/")
            if len(parts) == 3 and (case_id not in waiting or (owner and across_operators(owner))):
                yield "*", parts[1]

        # A whole operator says more than a group in all of them, which says more than the rest.
        rounds = [(each, _whole_operator) for each in self._by_op.values()]
        rounds.append((list(self.owners), in_any_operator))
        rounds += [(each, _keys) for each in self._by_op.values()]
        for among, keys_of in rounds:
            if not waiting.isdisjoint(among):
                for owner, glob in self._chosen(among, keys_of, waiting):
                    globs[owner].append(glob)
        for case_id in waiting:
            if (whole := self.owners[case_id]) is not None:
                globs[whole].append(case_id)
        return {owner: sorted(found) for owner, found in globs.items()}

    def _chosen(
        self, among: Sequence[str], keys_of: Callable[[str], Iterable[_Key]], waiting: set[str]
    ) -> Iterator[tuple[Owner, str]]:
        """Greedily, the globs that match the most of what is waiting."""
        members: dict[_Key, list[str]] = defaultdict(list)
        for case_id in among:
            for key in keys_of(case_id):
                members[key].append(case_id)
        queue = [
            (-len(ids), len(key), key[1:2] == ("*",), key)
            for key, ids in members.items()
            if len(ids) > 1 and len(found := {self.owners[each] for each in ids}) == 1
            if None not in found
        ]
        heapq.heapify(queue)
        while queue:
            count, *order, key = heapq.heappop(queue)
            covered, owner = waiting.intersection(members[key]), self.owners[members[key][0]]
            if len(covered) < 2 or owner is None:
                continue
            if "*" in key and len({each.split("/")[key.index("*")] for each in covered}) < _WIDE:
                continue
            if len(covered) < -count:
                heapq.heappush(queue, (-len(covered), len(key), bool(order[1]), key))
                continue
            others = [each for each in among if self.owners[each] != owner]
            for glob in _spellings(key):
                matches = id_matcher([glob])
                if all(map(matches, covered)) and not any(map(matches, others)):
                    waiting -= covered
                    yield owner, glob
                    break


def _whole_operator(case_id: str) -> Iterator[_Key]:
    yield (case_id.partition("/")[0],)


def _keys(case_id: str) -> Iterator[_Key]:
    op, *groups = case_id.split("/")
    if len(groups) > 1 and not re.search(r"[*?[]", case_id):
        group, parameters = "/".join(groups[:-1]), groups[-1].split(",")[:_MOST_PARAMETERS]
        yield op, group
        yield from ((op, where, each) for each in parameters for where in (group, "*"))
        yield from ((op, group, *pair) for pair in combinations(parameters, 2))


def _spellings(key: _Key) -> Iterator[str]:
    """The shortest first. It may match too much, as rank=1 does rank=10."""
    if len(key) <= 2:
        yield "/".join(key)
        return
    start = f"{key[0]}/" if key[1] == "*" else f"{key[0]}/{key[1]}/"
    for between, end in ("*", "*"), (",*", ""), (",*", ",*"):
        yield f"{start}*{between.join(key[2:])}{end}"
