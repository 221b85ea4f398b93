"""Seeded inputs for a model, and seeded weights for one that may not be shared."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import DYNAMIC, Block, Graph, Node
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Operand
from tosa_conformance.ops.base.roles import Role

# Wide integers may be counts, masks or parts of an index, and floats may feed a LOG. So if one
# draw leaves the model without a finite result, the next is tamer.
_INTEGER_RANGES = ((0, 100), (1, 8), (0, 1), (1, 1), (0, 0))
_FLOAT_RANGES = ((-2, 2), (0.1, 1))
ATTEMPTS = len(_INTEGER_RANGES)


def input_shapes(graph: Graph, given: Mapping[str, Array]) -> dict[str, Shape]:
    """An open size is that of a given input which leaves the same axis open, or else 1."""
    tensors = graph.main.tensors
    sizes: dict[int, int] = {}
    for name, array in given.items():
        sizes |= {a: n for a, n in enumerate(array.shape) if tensors[name].shape[a] == DYNAMIC}
    shapes = {}
    for name in graph.main.inputs:
        declared = enumerate(tensors[name].shape)
        shapes[name] = tuple(sizes.get(axis, 1) if n == DYNAMIC else n for axis, n in declared)
        if min(shapes[name], default=1) < 1 or math.prod(shapes[name]) > limits.MAX_ELEMENTS:
            limit = f"from 1 to {limits.MAX_ELEMENTS:,} elements"
            raise InputError(f"the input {name!r}, a {tensors[name]}, must have {limit}")
    return shapes | {name: array.shape for name, array in given.items()}


def seeded_input(graph: Graph, name: str, seed: int, attempt: int) -> Array:
    tensor, random = graph.main.tensors[name], Random(f"model/{seed}/{name}")
    dtype, size = tensor.dtype, math.prod(tensor.shape)
    if dtype.is_float:
        low, high = _FLOAT_RANGES[min(attempt, len(_FLOAT_RANGES) - 1)]
        values = low + (high - low) * random.uniform(size)
    elif attempt == 0 and (rows := _rows_indexed(graph.main, name)):
        # Neighbours differ, as those of a SCATTER must.
        values = np.resize(random.permutation(min(rows, dtype.maximum + 1)), size)
    elif attempt == 0 and dtype.bits <= 16:
        values = random.integers(dtype.minimum, dtype.maximum, size)
    else:
        low, high = _INTEGER_RANGES[attempt]
        values = random.integers(low, min(high, dtype.maximum), size)
    return dtype.narrow(values).reshape(tensor.shape)


def _rows_indexed(block: Block, name: str) -> int:
    """The size of the smallest table into which these integers lead, or 0 if there is none."""
    uses = _uses(block, name, integers_only=True)
    tables = (node.inputs[0] for node, operand in uses if operand.role is Role.INDICES)
    return min((block.tensors[table].shape[1] for table in tables), default=0)


def _uses(block: Block, name: str, *, integers_only: bool) -> Iterator[tuple[Node, Operand]]:
    """Each use of a tensor or a copy of it; or, of any wide integer that is computed from it."""
    reached = {name}
    for node in block.nodes:
        record = OPERATORS[node.op]
        for position, each in enumerate(node.inputs):
            if each in reached:
                operand = record.input_operands[min(position, len(record.input_operands) - 1)]
                yield node, operand
                is_integer = all(block.tensors[out].dtype.is_integer for out in node.outputs)
                goes_on = record.moves_data or (integers_only and record.elementwise and is_integer)
                if goes_on and operand.role is not Role.INDICES:
                    reached.update(node.outputs)


def with_seeded_weights(graph: Graph, seed: int) -> Graph:
    """Constants that steer an operator stay: zero points, multipliers, tables and indices."""
    graph = graph.copy()
    for block in graph.blocks.values():
        for node in block.nodes:
            if node.op == "CONST" and _is_weight(block, node.outputs[0]):
                name = node.outputs[0]
                dtype, random = block.tensors[name].dtype, Random(f"weights/{seed}/{name}")
                node.attributes["values"] = _resembling(dtype, node.attributes["values"], random)
    return graph


def _is_weight(block: Block, name: str) -> bool:
    steers = any(not operand.is_data for _, operand in _uses(block, name, integers_only=False))
    return not steers and not _rows_indexed(block, name)


def _resembling(dtype: DType, data: Array, random: Random) -> Array:
    """New values with about the same mean and spread. One value throughout is no secret."""
    values = dtype.widen(data).astype(np.float64)
    if (values == values.flat[0]).all():
        return data
    if dtype is DType.BOOL:
        return (random.uniform(data.size) < _roughly(values.mean())).reshape(data.shape)
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    noise = math.sqrt(12) * (random.uniform(data.size) - 0.5)
    drawn = _roughly(finite.mean()) + _roughly(finite.std()) * noise
    drawn = np.abs(drawn) if finite.min() >= 0 else drawn
    if dtype.is_float:
        drawn = np.clip(drawn, dtype.minimum, dtype.maximum)
    else:
        drawn = np.clip(np.rint(drawn), finite.min(), finite.max())  # a shift must stay legal
    return dtype.narrow(drawn).reshape(data.shape)


def _roughly(value: Any) -> float:
    return float(f"{value:.2g}")
