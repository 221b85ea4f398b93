"""Finds the quantised operators in a valid graph, by the RESCALE that ends each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.oracle.quantised.group import NARROW, Group, Term
from tosa_conformance.oracle.quantised.softmax import softmax_scale

_CONVOLUTIONS = ("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D")


class Scaling(NamedTuple):
    """What a RESCALE of signed integers does, apart from rounding."""

    scale: Array
    input_zp: int
    output_zp: int


def quantised_groups(graph: Graph) -> list[Group]:
    """Those of `main`. Two may share a RESCALE that widens their input."""
    ends = [node for node in graph.main.nodes if node.op == "RESCALE"]
    finder = _Finder(graph) if ends else None
    return [group for last in ends if finder and (group := finder.ending_in(last))]


class _Finder:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.tensors = graph, graph.main.tensors
        self.constants = graph.main.constants()
        self.writers = {name: node for node in graph.main.nodes for name in node.outputs}

    def ending_in(self, last: Node) -> Group | None:
        scaling, core = self.scaling(last), self.writers.get(last.inputs[0])
        if not (scaling and core) or self.tensors[last.outputs[0]].dtype not in NARROW:
            return None
        bare = Group(core.op, (core, last), core, (), scaling.scale, scaling.output_zp)
        if layer := self.layer(bare) or self.dense_layer(bare):
            return layer
        if scaling.scale.ndim or self.tensors[last.inputs[0]].dtype is not DType.I32:
            return None
        return self.binary(bare) or self.reduction(bare) or self.softmax(bare)

    def scaling(self, node: Node | None) -> Scaling | None:
        if not node or node.op != "RESCALE" or not self.constants.keys() >= set(node.inputs[1:]):
            return None
        if node.attributes["input_unsigned"] or node.attributes["output_unsigned"]:
            return None
        multiplier, shift, *zero_points = (self.constants[name] for name in node.inputs[1:])
        scale = multiplier / 2.0 ** shift.astype(np.int64)
        if not (scale > 0).all():
            return None
        is_uniform = (scale == scale[0]).all() and not node.attributes["per_channel"]
        return Scaling(scale[0, ...] if is_uniform else scale, *(zp.item() for zp in zero_points))

    def layer(self, bare: Group) -> Group | None:
        core = bare.core
        if core.op not in (*_CONVOLUTIONS, "MATMUL"):
            return None
        if not self.constants.keys() >= set(core.inputs[-2:]):
            return None
        zero_points = (int(self.constants[name].item()) for name in core.inputs[-2:])
        terms = tuple(map(Term, core.inputs[:2], zero_points))
        return replace(bare, terms=terms, bias=None if core.op == "MATMUL" else core.inputs[2])

    def dense_layer(self, bare: Group) -> Group | None:
        """A MATMUL, and an ADD of one constant for each column."""
        for sums, bias in (bare.core.inputs, bare.core.inputs[::-1]) if bare.op == "ADD" else ():
            core, columns = self.writers.get(sums), self.tensors[sums].shape[-1:]
            is_bias = bias in self.constants and self.tensors[bias].shape == (1, 1, *columns)
            if core and core.op == "MATMUL" and is_bias:
                layer = self.layer(replace(bare, op=core.op, nodes=(core, *bare.nodes), core=core))
                return layer and replace(layer, bias=bias)
        return None

    def widened(self, name: str) -> tuple[Term, tuple[Node, ...]] | None:
        """The narrow tensor that RESCALEs have made this int32 one of, and those RESCALEs."""
        nodes, scale = list[Node](), 1.0
        while self.tensors[name].dtype is DType.I32:
            scaling = self.scaling(node := self.writers.get(name))
            if not (node and scaling) or scaling.scale.ndim:
                return None
            nodes.insert(0, node)
            name, scale = node.inputs[0], scale * float(scaling.scale)
            if self.tensors[name].dtype in NARROW:
                return Term(name, scaling.input_zp, scale), tuple(nodes)
        return None

    def binary(self, bare: Group) -> Group | None:
        if bare.op not in ("ADD", "SUB", "MUL"):
            return None
        first, second = map(self.widened, bare.core.inputs[:2])
        shift = self.constants.get(bare.core.inputs[2]) if bare.op == "MUL" else np.zeros(1)
        if not (first and second) or shift is None:
            return None
        nodes, scale = (*first[1], *second[1], *bare.nodes), bare.scale / 2.0 ** shift.item()
        return replace(bare, nodes=nodes, terms=(first[0], second[0]), scale=np.asarray(scale))

    def reduction(self, bare: Group) -> Group | None:
        """Sums over one axis after another, which is how a mean is written."""
        sums = list(self.chain_of("REDUCE_SUM", bare.core))[::-1]
        if not sums or not (found := self.widened(sums[0].inputs[0])):
            return None
        axes = tuple(sorted({each.attributes["axis"] for each in sums}))
        nodes = *found[1], *sums, bare.nodes[-1]
        return replace(bare, nodes=nodes, core=sums[0], terms=(found[0],), axes=axes)

    def chain_of(self, op: str, node: Node | None) -> Iterator[Node]:
        while node and node.op == op:
            yield node
            node = self.writers.get(node.inputs[0])

    def softmax(self, bare: Group) -> Group | None:
        """It is known by what it computes, since its forty operators have many spellings."""
        last = bare.nodes[-1]
        if bare.op != "ARITHMETIC_RIGHT_SHIFT" or self.tensors[bare.output].dtype is not DType.I8:
            return None
        written, sources, waiting = set[str](), set[str](), [last.inputs[0]]
        while waiting:
            name = waiting.pop()
            if name in written or name in self.constants:
                continue
            if self.tensors[name].dtype is DType.I8 or name not in self.writers:
                sources.add(name)
            else:
                written.add(name)
                waiting += self.writers[name].inputs
        inside = (node for node in self.graph.main.nodes if written.intersection(node.outputs))
        nodes = *inside, last
        first = self.scaling(nodes[0])
        if len(sources) != 1 or not first or bare.zero_point != DType.I8.minimum:
            return None
        if not (scale := softmax_scale(self.graph, nodes)):
            return None
        term = Term(sources.pop(), first.input_zp, scale)
        return Group("SOFTMAX", nodes, nodes[0], (term,), np.ones(()), bare.zero_point)
