"""Makes a shape_t visible in a legal graph, whose outputs must be tensors.

The shape becomes the `start` of a SLICE of a ramp. The output's declared shape is the same for
every start, so a backend that skips the shape operator has nothing to go by.
"""

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.builder import GraphBuilder

_RAMP = 300


def probe(builder: GraphBuilder, shape: str, like: DType, seed: str) -> list[str]:
    """Tensors from which each element of the shape can be told."""
    dtype = DType.F32 if like.is_float else DType.I32
    ramp = builder.input(dtype, np.arange(_RAMP) + Random(seed).integer(1000, 9000))
    elements = builder.values[shape].ints
    outputs = []
    for index, value in enumerate(elements):
        start = shape
        if len(elements) > 1:
            at, one = (builder.constant(DType.I32, [number]) for number in (index, 1))
            start = builder.apply("SLICE_SHAPE", shape, at, one)
        if value >= _RAMP:
            # The difference below would come out right in arithmetic that wraps too early.
            quotient = builder.apply("DIV_FLOOR_SHAPE", start, builder.shape([value // 200 + 1]))
            outputs.append(builder.apply("SLICE", ramp, quotient, builder.shape([2])))
        if not 0 <= value < _RAMP - 1:
            excess = value - Random(f"{seed}/{index}").integer(1, _RAMP // 2)
            start = builder.apply("SUB_SHAPE", start, builder.shape([excess]))
        outputs.append(builder.apply("SLICE", ramp, start, builder.shape([2])))
    return outputs
