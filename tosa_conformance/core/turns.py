"""Merges queues fairly."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TypeVar

Item = TypeVar("Item")


def in_turns(queues: Iterable[Iterable[Item]]) -> list[Item]:
    """The first of each queue, then the second of each, and so on."""
    return [each for each in chain(*zip_longest(*queues)) if each is not None]
