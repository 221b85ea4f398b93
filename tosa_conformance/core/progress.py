"""What the program is busy with. The command line shows it, and the API does not."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(eq=False)
class Stage:
    doing: str
    total: int | None = None
    done: int = 0

    def __str__(self) -> str:
        if self.total is None:
            return f"{self.doing}: {self.done:,}" if self.done else self.doing
        return f"{self.doing}: {self.done:,} of {self.total:,}"


STAGES: list[Stage] = []  # each lies within the one before it
# It is open for as long as there is a stage.
display: Callable[[], AbstractContextManager[object]] = nullcontext


@contextmanager
def stage(doing: str, total: int | None = None) -> Iterator[Stage]:
    STAGES.append(current := Stage(doing, total))
    try:
        with display() if len(STAGES) == 1 else nullcontext():
            yield current
    finally:
        STAGES.remove(current)


def counted(doing: str, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
    with stage(doing, len(items) if isinstance(items, Sized) else total) as current:
        for item in items:
            yield item
            current.done += 1
