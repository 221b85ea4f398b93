"""Where in a tensor the wrong elements lie, in a form that is small enough for a report."""

from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array

_ROWS, _COLUMNS = 12, 32
_RANGES = 6


def picture_of(where: Array) -> dict[str, Any]:
    """A window of single elements at the first wrong one, and the wrong indices on each axis.

    The last axis runs across the window, and all the others down.
    """
    cells = where.reshape(-1, where.shape[-1] if where.ndim else 1)
    row, column = divmod(int(cells.argmax()), cells.shape[1])
    top = max(0, min(row - _ROWS // 4, cells.shape[0] - _ROWS))
    left = max(0, min(column - _COLUMNS // 4, cells.shape[1] - _COLUMNS))
    window = np.where(cells[top : top + _ROWS, left : left + _COLUMNS], ord("x"), ord("."))
    axes = range(where.ndim)
    return {
        "map": [line.tobytes().decode() for line in window.astype(np.uint8)],
        "origin": [top, left],
        "axes": [_ranges(where.any(tuple(set(axes) - {axis}))) for axis in axes],
    }


def _ranges(marked: Array) -> str:
    if marked.all():
        return "all"
    runs = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    words = [f"{a}" if b == a + 1 else f"{a} to {b - 1}" for a, b in runs[:_RANGES]]
    more = f", and more up to {runs[-1, 1] - 1}" if len(runs) > _RANGES else ""
    return ", ".join(words) + more
