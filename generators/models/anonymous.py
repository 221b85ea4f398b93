"""Replaces all that a model has learnt, so that it may be shared."""

import math
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.models.purposes import Purpose, purposes
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Kind
from tosa_conformance.ops.base.roles import Role

KEPT = "its names, shapes and zero points, and the rough size of each tensor's values"

_STRUCTURAL = (Role.ZERO_POINT, Role.OUTPUT_ZERO_POINT, Role.ROW_COUNT)
_LEADING_BITS = 7  # of a number, which say how large it is


def anonymous(graph: Graph, seed: int) -> Graph:
    graph = graph.copy()
    for block in graph.blocks.values():
        used_for = purposes(block)
        for node in block.nodes:
            if node.op == "CONST":
                name = node.outputs[0]
                dtype, random = block.tensors[name].dtype, Random(f"weights/{seed}/{name}")
                data = node.attributes["values"]
                node.attributes["values"] = _replaced(dtype, data, used_for[name], random)
            elif node.inputs:
                _blur_limits(node, block.tensors[node.inputs[0]].dtype)
            elif (data := node.attributes.get("initial_value")) is not None:
                random = Random(f"variable/{seed}/{node.attributes['variable']}")
                node.attributes["initial_value"] = _resembling(
                    node.attributes["type"], data, random
                )
    return graph


def _blur_limits(node: Node, dtype: DType) -> None:
    """Those of a CLAMP can be trained, or measured on private data."""
    for attribute in OPERATORS[node.op].attributes:
        if attribute.kind is Kind.ELEMENT and dtype.is_float:
            limit = _blurred_floats(dtype, np.float64(node.attributes[attribute.name]))
            node.attributes[attribute.name] = float(dtype.widen(dtype.narrow(limit)))


def _replaced(dtype: DType, data: Array, purpose: Purpose, random: Random) -> Array:
    if purpose.roles.intersection(_STRUCTURAL):
        return data
    if purpose.is_scattered and data.ndim:  # no two of a row may be the same
        return data[..., random.permutation(data.shape[-1])]
    new = _resembling(dtype, data, random)
    steps = np.diff(dtype.widen(data)) if Role.TABLE in purpose.roles and data.ndim == 1 else None
    if steps is not None and ((steps >= 0).all() or (steps <= 0).all()):
        return np.sort(new)[:: 1 if steps.sum() > 0 else -1].copy()  # as an activation would be
    return new


def _resembling(dtype: DType, data: Array, random: Random) -> Array:
    """New values with about the same mean and spread."""
    exact = dtype.widen(data)
    values = exact.astype(np.float64)
    if (exact == exact.flat[0]).all():
        return _blurred(dtype, data, random)
    if dtype is DType.BOOL:
        return (random.uniform(data.size) < _roughly(values.mean())).reshape(data.shape)
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    noise = math.sqrt(12) * (random.uniform(data.size) - 0.5) * _roughly(finite.std())
    if dtype.is_float:
        drawn = _roughly(finite.mean()) + noise
        drawn = np.clip(np.abs(drawn) if finite.min() >= 0 else drawn, dtype.minimum, dtype.maximum)
    else:  # within the same range, since an index or a shift must stay legal
        low, span = finite.min(), np.ptp(finite)
        drawn = np.rint(_roughly(finite.mean() - low) + noise)
        # What falls outside is folded back in, as the ends themselves would give two values away.
        drawn = low + np.abs((drawn + span) % (2 * span) - span)
    return dtype.narrow(drawn).reshape(data.shape)


def _blurred(dtype: DType, data: Array, random: Random) -> Array:
    """One value throughout keeps its size. A round one, such as 0.5 or a mask, stays."""
    if dtype.is_float:
        return dtype.narrow(_blurred_floats(dtype, dtype.widen(data)))
    value = int(data.flat[0])
    if abs(value) < 256 or _leading_bits(value + 1) == value + 1:
        return data
    if (kept := _leading_bits(value)) != value:
        room = (1 << abs(value).bit_length() - _LEADING_BITS) - 1
        kept += random.integer(0, room) * (1 if value > 0 else -1)
    return dtype.narrow(np.full(data.shape, kept))


def _blurred_floats(dtype: DType, values: Any) -> Array:
    """Of one value throughout."""
    value = float(np.asarray(values).flat[0])
    is_round = not math.isfinite(value) or abs(value) >= dtype.maximum
    is_round = is_round or math.ldexp(math.frexp(value)[0], _LEADING_BITS + 1).is_integer()
    rough = value if is_round else np.clip(_roughly(value), dtype.minimum, dtype.maximum)
    return np.full(np.shape(values), rough)


def _leading_bits(value: int) -> int:
    dropped = max(0, abs(value).bit_length() - _LEADING_BITS)
    return (abs(value) >> dropped << dropped) * (1 if value >= 0 else -1)


def _roughly(value: Any) -> float:
    return float(f"{value:.2g}")
