"""Seeded inputs for a model."""

import math
from collections.abc import Mapping

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import DYNAMIC, Graph
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.models.purposes import purposes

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
    elif attempt == 0 and (rows := purposes(graph.main)[name].rows):
        # Neighbours differ, as those of a SCATTER must.
        values = np.resize(random.permutation(min(rows, dtype.maximum + 1)), size)
    elif attempt == 0 and dtype.bits <= 16:
        values = random.integers(dtype.minimum, dtype.maximum, size)
    else:
        low, high = _INTEGER_RANGES[attempt]
        values = random.integers(low, min(high, dtype.maximum), size)
    return dtype.narrow(values).reshape(tensor.shape)
