"""A graph under edit, with its inputs. The oracle decides afterwards whether it is valid."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Graph, Tensor
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import NotKnownYet, Value
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.testcase.case import Case
from tosa_conformance.testcase.model import Signature

Pass: TypeAlias = Callable[["Candidate"], Iterable["Candidate"]]


@dataclass
class Candidate:
    graph: Graph
    inputs: dict[str, Array]
    later: Sequence[Sequence[Array]] = ()  # the inputs of further invocations
    _values: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, case: Case) -> "Candidate":
        graph, (first, *later) = case.model.graph, (each.inputs for each in case.invocations)
        return cls(graph, dict(zip(graph.main.inputs, first, strict=True)), later)

    @property
    def main(self) -> Block:
        return self.graph.main

    @property
    def invocations(self) -> list[Sequence[Array]]:
        return [[self.inputs[name] for name in self.main.inputs], *self.later]

    @property
    def can_be_cut(self) -> bool:
        return not (self.later or self.graph.is_dynamic or Signature.of(self.graph).variables)

    @property
    def can_be_edited(self) -> bool:
        """Sub-graphs tie the types down, as variables and later invocations do."""
        return self.can_be_cut and len(self.graph.blocks) == 1

    def copy(self) -> "Candidate":
        return Candidate(self.graph.copy(), dict(self.inputs), self.later)

    def value(self, name: str) -> Array:
        """Of any tensor, by the oracle."""
        if name not in self.inputs and not self._values:
            names = (each for node in self.main.nodes for each in node.outputs)
            self._values |= Interpreter(self.graph).values_of(names, self.invocations[0])
        return self.inputs[name] if name in self.inputs else self._values[name]

    def fed(self, part: Graph) -> "Candidate":
        """A part of this graph, whose tensors hold what they hold here."""
        inputs = {name: self.value(name) for name in part.main.inputs}
        return Candidate(part, inputs, (), self._values)

    def roots(self) -> dict[str, Array]:
        """Every input and constant."""
        return self.inputs | self.main.constants()

    def tensors(self) -> dict[str, Array]:
        return {name: data for name, data in self.roots().items() if not self._is_shape(name)}

    def lists(self) -> Iterator[tuple[dict[str, Any], str, list[int]]]:
        """Each list of integers that steers an operator, with the mapping and key that hold it."""
        for node in self.main.nodes:
            for key, value in node.attributes.items():
                if node.op == "CONST_SHAPE" or isinstance(value, tuple):
                    yield node.attributes, key, [int(each) for each in value]

    def _is_shape(self, name: str) -> bool:
        return self.main.tensors[name].dtype is DType.SHAPE

    def set_root(self, name: str, data: Array) -> None:
        data = np.array(data)
        if blocks.has_scales(data):  # a cut may have brought the elements of two blocks together
            data = blocks.join_blocks(*blocks.split_blocks(data))
        self.main.tensors[name] = Tensor(self.main.tensors[name].dtype, data.shape)
        if producer := self.main.producer(name):
            producer.attributes["values"] = data
        else:
            self.inputs[name] = data

    def set_list(self, which: int, numbers: Sequence[int]) -> None:
        """Replace one of the `lists`."""
        holder, key, _ = list(self.lists())[which]
        is_attribute = isinstance(holder[key], tuple)
        holder[key] = tuple(numbers) if is_attribute else np.array(numbers, np.int64)

    def data_tensors(self) -> dict[str, Array]:
        """The roots, without parameters such as zero points."""
        parameters = {
            name
            for node in self.main.nodes
            for operand, name in zip(OPERATORS[node.op].input_operands, node.inputs, strict=False)
            if operand.constant
        }
        return {name: data for name, data in self.tensors().items() if name not in parameters}

    @np.errstate(all="ignore")
    def infer_shapes(self) -> None:
        main, analysis = self.main, Analysis(self.graph)
        values = {name: Value(main.tensors[name], data) for name, data in self.inputs.items()}
        for node in main.nodes:
            op = analysis.bind(node, main, values)
            types = op.output_types(op.matching_rows[0])
            for name, tensor in zip(node.outputs, types, strict=True):
                main.tensors[name] = tensor
                known = node.is_constant or tensor.dtype is DType.SHAPE
                values[name] = Value(tensor, tensor.dtype.narrow(op.compute()) if known else None)


def settled(edits: Pass, candidate: Candidate) -> Iterator[Candidate]:
    """Each edit of a candidate, with its shapes inferred again."""
    for edited in edits(candidate) if candidate.can_be_edited else ():
        try:
            edited.infer_shapes()
        except (LookupError, ValueError, ArithmeticError, NotKnownYet):
            continue  # most blind edits leave arguments that contradict each other
        yield edited
