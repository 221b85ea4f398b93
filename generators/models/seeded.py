"""Seeded values for a model's inputs, and for the constants that its file leaves out."""

import math
from collections.abc import Collection

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Block, Graph, Tensor
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.models.purposes import Purpose, purposes
from tosa_conformance.ops.base.roles import Role

# Wide integers may be counts, masks or parts of an index, and floats may feed a LOG. So if one
# draw leaves the model without a finite result, the next is tamer.
_INTEGER_RANGES = ((0, 100), (1, 8), (0, 1), (1, 1), (0, 0))
_FLOAT_RANGES = ((-2, 2), (0.1, 1))
ATTEMPTS = len(_INTEGER_RANGES)
_SHIFT = 31  # of a RESCALE, which makes a multiplier of 32 bits a fraction


def seeded_inputs(
    block: Block, names: Collection[str], seed: int, attempt: int
) -> dict[str, Array]:
    used_for = purposes(block) if names else {}
    return {
        name: seeded_values(block.tensors[name], used_for[name], f"{seed}/{name}", attempt)
        for name in names
    }


def seeded_values(tensor: Tensor, purpose: Purpose, seed: str, attempt: int) -> Array:
    dtype, size, random = tensor.dtype, math.prod(tensor.shape), Random(f"model/{seed}")
    values: Array
    if purpose.is_best_zero:
        values = np.zeros(size)
    elif dtype.is_float:
        low, high = _FLOAT_RANGES[min(attempt, len(_FLOAT_RANGES) - 1)]
        values = low + (high - low) * random.uniform(size)
    elif Role.SHIFT in purpose.roles:
        values = np.full(size, _SHIFT)
    elif Role.MULTIPLIER in purpose.roles:
        values = random.integers(dtype.maximum // 4, dtype.maximum // 2, size)
    elif attempt == 0 and purpose.rows:
        # Neighbours differ, as those of a SCATTER must.
        values = np.resize(random.permutation(min(purpose.rows, dtype.maximum + 1)), size)
    elif purpose.is_scattered and 0 < attempt <= len(tensor.shape):
        values = np.indices(tensor.shape, sparse=True)[-attempt] + np.zeros(tensor.shape, int)
    elif attempt == 0 and dtype.bits <= 16:
        values = random.integers(dtype.minimum, dtype.maximum, size)
    else:
        low, high = _INTEGER_RANGES[attempt]
        values = random.integers(low, min(high, dtype.maximum), size)
    return dtype.narrow(values.reshape(tensor.shape))


def with_seeded_constants(graph: Graph, names: Collection[str], seed: int) -> Graph:
    """A float vector may be a variance, so it is positive. Weights keep a layer's size."""
    graph = graph.copy()
    for block in graph.blocks.values():
        used_for = purposes(block)
        for node in block.nodes:
            if node.op == "CONST" and (name := node.outputs[0]) in names:
                tensor = block.tensors[name]
                has_rows = tensor.dtype.is_float and sum(size > 1 for size in tensor.shape) > 1
                attempt = int(tensor.dtype.is_float and not has_rows)
                values = seeded_values(tensor, used_for[name], f"{seed}/{name}", attempt)
                if has_rows:
                    rows = next(size for size in tensor.shape if size > 1)
                    scaled = tensor.dtype.widen(values) * math.sqrt(rows / values.size)
                    values = tensor.dtype.narrow(scaled)
                node.attributes["values"] = values
    return graph
