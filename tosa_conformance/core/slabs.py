"""Works through large arrays a slab at a time, so that what lies between stays in the cache."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array

SLAB = 1 << 15  # elements


def slabs(*arrays: Any) -> Iterable[list[Array]]:
    """The same stretch of each array. They have one size."""
    flat = [array.reshape(-1) for array in arrays]
    if 0 < flat[0].size <= SLAB:
        return [flat]
    return ([each[at : at + SLAB] for each in flat] for at in range(0, flat[0].size, SLAB))


def mapped(function: Callable[..., Any], dtype: Any, *arrays: Any) -> Array:
    """An elementwise function's result, as `dtype`."""
    result = np.empty(np.shape(arrays[0]), dtype)
    for target, *parts in slabs(result, *arrays):
        target[:] = function(*parts)
    return result
