"""Random numbers that depend on a seed alone. NumPy's own streams may change between releases."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array


class Random:
    def __init__(self, seed: str) -> None:
        self.seed = seed
        self._draws = 0

    def bits(self, count: int) -> Array:
        return np.frombuffer(self._bytes(8 * count), "<u8")

    def _bytes(self, count: int) -> bytes:
        self._draws += 1
        return hashlib.shake_128(f"{self.seed}#{self._draws}".encode()).digest(count)

    def integers(self, low: int, high: int, count: int) -> Array:
        """From `low` to `high`, both included."""
        span = high - low + 1
        offsets = self.bits(count) if span >= 1 << 64 else self.bits(count) % np.uint64(span)
        return offsets.view(np.int64) + low

    def integer(self, low: int, high: int) -> int:
        return low + int.from_bytes(self._bytes(8), "little") % (high - low + 1)

    def uniform(self, count: int) -> Array:
        """From 0 up to 1."""
        return (self.bits(count) >> np.uint64(11)) * 2.0**-53

    def chance(self, share: float) -> bool:
        return (int.from_bytes(self._bytes(8), "little") >> 11) * 2.0**-53 < share

    def signs(self, count: int) -> Array:
        return 2 * self.integers(0, 1, count) - 1

    def permutation(self, count: int) -> Array:
        return np.argsort(self.bits(count), kind="stable")

    def choices(self, values: Array, count: int) -> Array:
        return np.asarray(values[self.integers(0, len(values) - 1, count)])

    def pick(self, options: Sequence[Any]) -> Any:
        return options[self.integer(0, len(options) - 1)]
