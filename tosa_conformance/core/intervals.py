"""For each element of a tensor, the values that it may have."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array


@dataclass(frozen=True)
class Interval:
    """The ends are bool, int64 or float64.

    A float whose ends are both NaN is NaN. One whose ends are both infinities is *open*: it may
    be anything, NaN included.
    """

    low: Array
    high: Array

    @classmethod
    def around(cls, middle: Array, radius: Any) -> "Interval":
        """Open wherever an end is not finite."""
        low, high = middle - radius, middle + radius
        return cls(low, high).opened(~(np.isfinite(low) & np.isfinite(high)))

    @property
    def is_point(self) -> bool:
        return self.low is self.high

    @property
    def is_open(self) -> Array:
        return np.asarray((self.low == -np.inf) & (self.high == np.inf))

    @property
    def middle(self) -> Array:
        return np.asarray((self.low + self.high) / 2)

    @property
    def radius(self) -> Array:
        return np.asarray((self.high - self.low) / 2)

    @property
    def farthest(self) -> Array:
        """The end that is farther from zero."""
        return np.where(np.abs(self.low) > np.abs(self.high), self.low, self.high)

    def includes(self, values: Any) -> Array:
        return np.asarray((self.low <= values) & (values <= self.high))

    def opened(self, where: Array) -> "Interval":
        if not where.any():
            return self
        return Interval(np.where(where, -np.inf, self.low), np.where(where, np.inf, self.high))

    def less(self, amount: Any) -> "Interval":
        return Interval(self.low - amount, self.high - amount) if amount else self
