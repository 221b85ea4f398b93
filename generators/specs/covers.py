"""Which combinations of a group's axes become cases. Each is a tuple of indices, one an axis."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import combinations, product

from tosa_conformance.generators.data.randomness import Random

Combination = tuple[int, ...]


def full(lengths: Sequence[int]) -> Iterable[Combination]:
    return product(*map(range, lengths))


def each(lengths: Sequence[int]) -> Iterable[Combination]:
    """Every value of every axis at least once."""
    count = max(lengths, default=1) if all(lengths) else 0
    return (tuple(row % length for length in lengths) for row in range(count))


def pairwise(lengths: Sequence[int]) -> Iterable[Combination]:
    """Every pair of values from two axes at least once."""
    if sum(length > 1 for length in lengths) <= 2 or not all(lengths):
        return full(lengths)
    return _greedy_pairs(tuple(lengths))


@cache
def _greedy_pairs(lengths: tuple[int, ...]) -> list[Combination]:
    axes = sorted((a for a, n in enumerate(lengths) if n > 1), key=lambda axis: -lengths[axis])
    missing = {
        (first, i, second, j): None
        for first, second in combinations(axes, 2)
        for i, j in product(range(lengths[first]), range(lengths[second]))
    }
    rows: list[Combination] = []
    while missing:
        first, i, second, j = next(iter(missing))
        row = {first: i, second: j}
        for axis in (axis for axis in axes if axis not in row):
            # Starting from another value in each row spreads the ties.
            values = [(value + len(rows)) % lengths[axis] for value in range(lengths[axis])]
            gains = [
                sum(
                    (a, v, axis, value) in missing or (axis, value, a, v) in missing
                    for a, v in row.items()
                )
                for value in values
            ]
            row[axis] = values[gains.index(max(gains))]
        for first, second in combinations(axes, 2):
            missing.pop((first, row[first], second, row[second]), None)
        rows.append(tuple(row.get(axis, 0) for axis in range(len(lengths))))
    return rows


def spread(
    lengths: Sequence[int], crossed: Sequence[int], seeds: Sequence[str]
) -> list[Combination]:
    """Every combination of the `crossed` axes. The values of each other axis are dealt out over
    those in shuffled rounds, so that all of them occur and no two axes keep step.
    """
    if not all(lengths):
        return []
    rows = list(full([lengths[axis] for axis in crossed]))
    count = max(len(rows), *lengths)
    columns = []
    for axis, length in enumerate(lengths):
        if axis in crossed:
            columns.append([rows[row % len(rows)][crossed.index(axis)] for row in range(count)])
        else:
            keys = Random(seeds[axis]).bits(-(-count // length) * length).reshape(-1, length)
            columns.append(keys.argsort(kind="stable").ravel()[:count].tolist())
    return list(zip(*columns, strict=True))


COVERS: dict[str, Callable[[Sequence[int]], Iterable[Combination]]] = {
    "full": full,
    "pairwise": pairwise,
    "each": each,
}
