"""What to try next when several graphs have failed together."""

from collections.abc import Collection, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def split(batch: Sequence[Item], blamed: Collection[int] = ()) -> list[Sequence[Item]]:
    """Each blamed item alone, and the rest together. If none is blamed, the two halves."""
    if not blamed:
        return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    rest = [item for position, item in enumerate(batch) if position not in blamed]
    return [*([batch[position]] for position in sorted(blamed)), *filter(None, [rest])]
