"""Bounds a graph for a backend that rounds as ONNX or TFLite allow.

A RESCALE or an average has its own rule for that. A quantised sum, product or softmax may also be
computed whole, with none of the roundings that TOSA makes on the way.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from tosa_conformance.core.accuracy import rounded_between
from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.core.intervals import Interval
from tosa_conformance.core.rounding import HALF_ULP, Rounding, nearest_integers
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.oracle.bounds import Reading, permitted_interval, with_tolerance
from tosa_conformance.oracle.decisions import DecisionTracker
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.oracle.quantised.finding import quantised_groups
from tosa_conformance.oracle.quantised.group import Group, softmax, softmax_slack

# Of the larger scale of a sum. Kernels keep 20 bits of each scale, or 15 more of each operand.
_SUM_SLACK = 2.0**-12


def rounded_outputs(graph: Graph) -> list[bool]:
    """For each output, whether it can depend on how integers are rounded."""
    main, reached = graph.main, set[str]()
    rounding = [(node, block) for block in graph.blocks.values() for node in block.nodes]
    rounding = [(node, block) for node, block in rounding if _rounds(node, block)]
    for node in main.nodes if rounding else ():
        may_hide_one = OPERATORS[node.op].hands_on_tensors
        if may_hide_one or _rounds(node, main) or not reached.isdisjoint(node.inputs):
            reached.update(node.outputs)
    return [name in reached for name in main.outputs]


def _rounds(node: Node, block: Block) -> bool:
    return OPERATORS[node.op].rounds_integers and not block.tensors[node.outputs[0]].dtype.is_float


class RoundingTracker(DecisionTracker):
    def __init__(
        self, graph: Graph, reading: Reading, data_set: int | None, rounding: Rounding
    ) -> None:
        super().__init__(graph, reading, data_set)
        self.rounding = self._rule = rounding
        groups = [each for each in quantised_groups(graph) if not each.is_layer]
        self._ends = {id(group.nodes[-1]): group for group in groups}
        self._wanted = {term.tensor for group in groups for term in group.terms}
        self._given: dict[str, Value] = {}
        self._in_softmax = {
            id(node) for each in groups if _is_closed_softmax(each, graph) for node in each.nodes
        }

    def results_of(self, node: Node, block: Block, values: Mapping[str, Value]) -> list[Value]:
        if block is self.graph.main:
            self._given |= {name: values[name] for name in self._wanted.intersection(node.inputs)}
        if id(node) in self._in_softmax:  # intervals would not survive its shifts and tables
            plain = {name: Value(values[name].tensor, values[name].data) for name in node.inputs}
            results = Interpreter.apply(self, self.bind(node, block, plain))
        else:
            results = super().results_of(node, block, values)
        group = self._ends.get(id(node))
        return [self._or_whole(group, results[0])] if group else results

    def _or_whole(self, group: Group, stepwise: Value) -> Value:
        terms = [_real(permitted_interval(self._given[name]), *rest) for name, *rest in group.terms]
        real, slack = self._whole(group, terms)
        low = nearest_integers(real.low, group.zero_point, slack).low
        high = nearest_integers(real.high, group.zero_point, slack).high
        low, high = np.clip([low, high], stepwise.dtype.minimum, stepwise.dtype.maximum)
        steps, reference = permitted_interval(stepwise), stepwise.values
        ends = np.minimum(low, steps.low), np.maximum(high, steps.high)
        tolerance = rounded_between(reference, *ends, self._rule)
        return with_tolerance(Value(stepwise.tensor, stepwise.data), reference, tolerance)

    def _whole(self, group: Group, terms: Sequence[Interval]) -> tuple[Interval, Any]:
        """The real result in steps of the output, and what a kernel may lose before it rounds."""
        a, b, scales = terms[0], terms[-1], [term.scale for term in group.terms]
        if group.op == "SOFTMAX":
            ends = softmax(a.low, a.high), softmax(a.high, a.low)
            return Interval(*ends), softmax_slack(a.low.shape[-1])
        slack = self._rule.slack(scale := math.prod(scales) * group.scale)
        if group.op == "REDUCE_SUM":  # a mantissa that is divided by the count may lose one bit
            slack = np.maximum(slack, self._rule.slack(2 * scale))
            low, high = (end.sum(group.axes, keepdims=True) for end in (a.low, a.high))
        elif group.op == "MUL":
            corners = [x * y for x, y in product((a.low, a.high), (b.low, b.high))]
            low, high = np.min(corners, axis=0), np.max(corners, axis=0)
        else:
            b = Interval(-b.high, -b.low) if group.op == "SUB" else b
            low, high = a.low + b.low, a.high + b.high
            size = np.abs(a.farthest) + np.abs(b.farthest)
            slack = (_SUM_SLACK * max(scales) + 3 * HALF_ULP * size) * group.scale
        return Interval(low * group.scale, high * group.scale), slack


def _real(given: Interval, zero_point: Any, scale: Any) -> Interval:
    return Interval((given.low - zero_point) * scale, (given.high - zero_point) * scale)


def _is_closed_softmax(group: Group, graph: Graph) -> bool:
    """Nothing else sees what it computes on the way."""
    if group.op != "SOFTMAX":
        return False
    inner, own = {node.outputs[0] for node in group.nodes[:-1]}, set(map(id, group.nodes))
    read = (name for node in graph.main.nodes if id(node) not in own for name in node.inputs)
    return inner.isdisjoint([*read, *graph.main.outputs])
