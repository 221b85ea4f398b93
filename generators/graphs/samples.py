"""What a graph under construction computes, for the operators that are calibrated on it."""

from functools import partial

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.recipe import Activation
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.reduction import ReduceSum
from tosa_conformance.oracle.analysis import check_errors, check_signature
from tosa_conformance.oracle.interpreter import Interpreter


class Samples:
    """Results are computed when they are asked for. Without an interpreter, all are zeros."""

    def __init__(self, builder: GraphBuilder, interpreter: Interpreter | None) -> None:
        self.builder, self.interpreter = builder, interpreter
        self.values: dict[str, Value] = {}
        self.zero_points: dict[str, int] = {}  # of the int8 tensors

    def source(self, name: str, attempt: int) -> Activation:
        zero_point = self.zero_points.get(name, 0)
        return Activation(
            zero_point, partial(self._data, name), partial(self._summed, name), attempt
        )

    def value(self, name: str) -> Value:
        if name not in self.values:
            self._compute(name)
        return self.values[name]

    def forget_removed(self) -> None:
        for known in self.values, self.zero_points:
            for name in known.keys() - self.builder.values.keys():
                del known[name]

    def _data(self, name: str) -> Array:
        return self.value(name).data

    def _compute(self, name: str) -> None:
        block, declared = self.builder.block, self.builder.values[name]
        if declared.known is not None:
            self.values[name] = declared
        elif self.interpreter is None:
            if min(declared.shape, default=0) < 0:
                raise InputError(f"a result would be {declared.tensor}, with a negative size")
            self.values[name] = Value(
                declared.tensor, np.zeros(declared.shape, declared.dtype.storage)
            )
        elif node := block.producer(name):
            op = self.interpreter.bind(
                node, block, {each: self.value(each) for each in node.inputs}
            )
            check_signature(op)  # the graph as a whole is checked only once it is built
            check_errors(op)
            self.values.update(zip(node.outputs, self.interpreter.apply(op), strict=True))
        else:
            self.values[name] = Value(
                declared.tensor, self.builder.inputs[block.inputs.index(name)]
            )

    def _summed(self, name: str) -> int:
        node, values = self.builder.block.producer(name), self.builder.values
        if node is None or node.op not in (ReduceSum.name, "RESHAPE"):
            return 1
        return values[node.inputs[0]].size // values[name].size * self._summed(node.inputs[0])
