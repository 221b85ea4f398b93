"""Whether a result can tell a wrong backend from a right one."""

from collections.abc import Sequence

import numpy as np

from tosa_conformance.core.accuracy import SEQUENCE, Band
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Graph
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.activation import Clamp

_NEARLY_ALL = 0.9
_NARROW = 1 / 4  # of the result's root mean square
_ENOUGH_NARROW = 3 / 4  # of the elements


def is_few(dtype: DType, size: int) -> bool:
    """So few elements are often all alike by chance."""
    return size < (16 if dtype is DType.BOOL else 8)


def saturation_limits(graph: Graph) -> list[float]:
    """The values at which a graph's operators saturate, besides the ends of each type."""
    # A CLAMP hides nothing in a graph that otherwise only moves data: there it is the subject.
    computes = any(
        node.inputs and not OPERATORS[node.op].moves_data and node.op != Clamp.name
        for node in graph.nodes()
    )
    limits = []
    for node in graph.nodes():
        if node.op == Clamp.name and computes:
            limits += [node.attributes["min_val"], node.attributes["max_val"]]
        if node.attributes.get("output_unsigned"):
            limits += [0, -1]  # the ends of the unsigned range, as signed bits
    return limits


def flatness(dtype: DType, data: Array, limits: Sequence[float] = ()) -> str | None:
    """How a result is flat, if it is. It saturates at `limits`, besides the ends of its type."""
    values = dtype.widen(data)
    first = values.flat[0]
    if (np.isnan(values) if np.isnan(first) else values == first).all():
        return f"always {first}"
    if dtype is DType.BOOL:
        return None
    between = (values > dtype.minimum) & (values < dtype.maximum)
    for limit in limits:
        between &= values != limit
    saturated = 1 - np.count_nonzero(between) / between.size
    return "nearly all saturated" if saturated >= _NEARLY_ALL else None


@np.errstate(all="ignore")
def has_grown_useless(dtype: DType, band: Band) -> bool:
    """Whether the bounds of a sequence have added up to much of its result."""
    if band.tolerance.rule != SEQUENCE.rule:
        return False
    values = dtype.widen(band.reference).astype(np.float64)
    if not dtype.is_float:
        may_be_zero = (values <= band.tolerance.below) & (-values <= band.tolerance.above)
        if values.any() and may_be_zero.all():
            return True
    finite = values[np.isfinite(values)]
    size = np.sqrt(np.mean(finite**2)) if finite.size else 0
    width = np.add(band.tolerance.below, band.tolerance.above)
    allowed = max(_NARROW * size, dtype.normal_min if dtype.is_float else 0)
    return bool(np.mean(width <= allowed) < _ENOUGH_NARROW)


def is_telling(dtype: DType, data: Array, band: Band, limits: Sequence[float] = ()) -> bool:
    is_flat = not is_few(dtype, data.size) and flatness(dtype, data, limits)
    return not (is_flat or has_grown_useless(dtype, band))
