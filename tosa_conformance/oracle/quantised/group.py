"""One quantised operator, and the real numbers that it stands for."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Node

NARROW = (DType.I8, DType.I16)
SOFTMAX_STEPS = 256  # of its int8 result, from 0 to 1


class Term(NamedTuple):
    """An operand, which stands for `(tensor - zero_point) * scale`."""

    tensor: str
    zero_point: int
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Group:
    """Its result is `op` of the terms, times `scale`, rounded, plus `zero_point`.

    `op` is a convolution, MATMUL, ADD, SUB, MUL, REDUCE_SUM or SOFTMAX.
    """

    op: str
    nodes: tuple[Node, ...]  # the last is a RESCALE
    core: Node  # the one that is most like `op`
    terms: tuple[Term, ...]
    scale: Array  # for each channel if it has an axis, which only a layer's may
    zero_point: int
    bias: str | None = None  # the tensor that a layer adds to its sums
    axes: tuple[int, ...] = ()  # of a REDUCE_SUM

    @property
    def output(self) -> str:
        return self.nodes[-1].outputs[0]

    @property
    def is_layer(self) -> bool:
        """Nothing is rounded before its RESCALE."""
        return self.op.endswith(("CONV2D", "CONV3D", "MATMUL"))

    @property
    def inputs(self) -> list[str]:
        return [*(term.tensor for term in self.terms), *filter(None, [self.bias])]


def softmax(own: Array, others: Array) -> Any:
    """Along the last axis, in steps of the result. Each element meets the rest as `others`."""
    peak = np.maximum(own, others).max(axis=-1, keepdims=True)
    mine, theirs = np.exp(own - peak), np.exp(others - peak)
    rest = np.maximum(theirs.sum(axis=-1, keepdims=True) - theirs, 0)
    return SOFTMAX_STEPS * mine / np.maximum(mine + rest, np.finfo(np.float64).tiny)


def softmax_slack(length: int) -> float:
    """A kernel in fixed point adds up its exponentials with 19 bits after the point."""
    return (length + 8) * SOFTMAX_STEPS * 2.0**-20
