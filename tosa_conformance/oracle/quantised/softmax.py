"""Tells whether integer operators compute a softmax, by running them."""

import math
from collections.abc import Sequence

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Graph, Node, Tensor
from tosa_conformance.core.rounding import nearest_integers
from tosa_conformance.ops import OPERATORS
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.oracle.quantised.group import softmax, softmax_slack

_ROWS = 256  # one for each difference between two int8 values


def softmax_scale(graph: Graph, nodes: Sequence[Node]) -> float | None:
    """The scale of the int8 input, if the operators give its softmax along the last axis."""
    source, result = nodes[0].inputs[0], nodes[-1].outputs[0]
    declared = graph.main.tensors[source]
    reductions = [node for node in nodes if not OPERATORS[node.op].elementwise]
    found = [(node.op, node.attributes.get("axis")) for node in reductions]
    rank = len(declared.shape)
    if found != [("REDUCE_MAX", rank - 1), ("REDUCE_SUM", rank - 1)] or rank < 2:
        return None
    if declared.dtype is not DType.I8 or (length := declared.shape[-1]) < 2:
        return None
    rows, powers = _rows(length), reductions[1].inputs[0]
    try:
        probe = Interpreter(_on_rows(graph, nodes)).check()
        values = probe.values_of([powers], [rows.reshape(*[1] * (rank - 2), *rows.shape)])
    except Violation:
        return None
    top, lower = values[powers].reshape(rows.shape)[:, :2].T.astype(np.float64)
    step = 1 + int(np.abs(lower - top / math.e)[1:].argmin())  # where it is read most exactly
    if not 0 < lower[step] < top[step]:
        return None
    scale = math.log(top[step] / lower[step]) / step
    real = softmax(rows * scale, rows * scale)
    nearest = nearest_integers(real, DType.I8.minimum, softmax_slack(length))
    given = values[result].reshape(rows.shape)
    is_right = (given >= np.minimum(nearest.low, DType.I8.maximum)) & (given <= nearest.high)
    return scale if is_right.all() else None


def _rows(length: int) -> Array:
    """Row k starts with the largest value, and then has the one that lies k below it."""
    steps = np.arange(_ROWS)[:, None] * np.arange(length) ** 2 % _ROWS
    return np.asarray(DType.I8.maximum - steps, np.int8)


def _on_rows(graph: Graph, nodes: Sequence[Node]) -> Graph:
    """The operators alone, with room for the rows."""
    read, own = {name for node in nodes for name in node.inputs}, set(map(id, nodes))
    positions = [
        at
        for at, node in enumerate(graph.main.nodes)
        if id(node) in own or (node.is_constant and node.outputs[0] in read)
    ]
    part = graph.extract(positions).giving(nodes[-1].outputs)
    for name in nodes[0].inputs[0], *(node.outputs[0] for node in nodes):
        tensor = part.main.tensors[name]
        ones = (1,) * (len(tensor.shape) - 2)
        part.main.tensors[name] = Tensor(tensor.dtype, (*ones, _ROWS, *tensor.shape[-1:]))
    return part
