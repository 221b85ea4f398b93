"""What the adapters share that turn a TOSA graph into another format.

An adapter reaches operands and attributes only through a `Use`, which notes what it took.
Whatever it left is declined, so that a backend is never blamed for something it was not told.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import NAN_MODE
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.verifier.backend import Unsupported


def need(condition: object, what: str) -> None:
    if not condition:
        raise Unsupported(f"the adapter cannot express {what}")


class Source:
    """The graph that is being translated, and the inputs that it is about to get."""

    def __init__(self, graph: Graph, inputs: Sequence[Array]) -> None:
        need(not graph.has_mx_types, "block-scaled and MX types")
        self.graph, self.block, self.inputs = graph, graph.main, inputs
        self.constants = self.block.constants()

    def operators(self) -> Iterator[Node]:
        """Those that compute something."""
        for node in self.block.nodes:
            if not node.is_constant:
                yield node
                continue
            need(not node.inputs and len(node.outputs) == 1, "this number of operands")
            is_shape = self.block.tensors[node.outputs[0]].dtype is DType.SHAPE
            need(is_shape == (node.op == "CONST_SHAPE"), f"this type for {node.op}")

    def value(self, name: str) -> Array | None:
        """What a tensor should hold, or None if the graph is invalid.

        This only tells whether another format's operator means the same on this data.
        """
        return self._given[name] if name in self._given else self._computed.get(name)

    @cached_property
    def _given(self) -> dict[str, Array]:
        return dict(zip(self.block.inputs, self.inputs, strict=True)) | self.constants

    @cached_property
    def _computed(self) -> dict[str, Array]:
        written = (name for node in self.block.nodes for name in node.outputs)
        names = [name for name in written if self.block.tensors[name].dtype is not DType.SHAPE]
        exposed = self.graph.blocks | {"main": replace(self.block, outputs=names)}
        try:
            values = Interpreter(replace(self.graph, blocks=exposed)).check().run(self.inputs)
        except Violation:
            return {}
        return dict(zip(names, values, strict=True))


class Use:
    """One operator of the graph, which may be invalid. Its operands are known by position."""

    def __init__(self, source: Source, node: Node) -> None:
        need(node.inputs and len(node.outputs) == 1, f"{node.op} with this number of operands")
        self.source, self.op, self._node = source, node.op, node
        self.output = node.outputs[0]
        self.types = [source.block.tensors[name] for name in node.inputs]
        self.result = source.block.tensors[self.output]
        self.dtype, self.shape = self.types[0].dtype, self.types[0].shape
        self.rank = len(self.shape)
        self._taken: set[int | str] = set()

    def operand(self, position: int = 0) -> str:
        """The name of an input's tensor."""
        need(position < len(self.types), f"{self.op} with this number of operands")
        self._taken.add(position)
        return self._node.inputs[position]

    def operands(self) -> list[str]:
        return [self.operand(position) for position in range(len(self.types))]

    def attribute(self, name: str) -> Any:
        self._taken.add(name)
        return self._node.attributes.get(name)

    def is_constant(self, position: int) -> bool:
        return position < len(self.types) and self._node.inputs[position] in self.source.constants

    def constant(self, position: int, dtype: DType | None = None) -> Array:
        """The value of an input, which has the first one's type unless another is given."""
        name = self.operand(position)
        need(name in self.source.constants, f"a run-time value for {self._called(position)}")
        is_right = self.types[position].dtype is (dtype or self.dtype)
        need(is_right, f"this type for {self._called(position)}")
        return self.source.constants[name]

    def scalar(self, position: int, dtype: DType | None = None) -> Any:
        value = self.constant(position, dtype)
        need(value.shape == (1,), f"this shape for {self._called(position)}")
        return (dtype or self.dtype).widen(value).item()

    def need_zeros(self, *positions: int, dtype: DType | None = None) -> None:
        """Zero points and shifts can be left out only if they do nothing."""
        for position in positions:
            need(self.scalar(position, dtype) == 0, f"{self._called(position)} other than 0")

    def need_accumulator(self, *dtypes: DType) -> None:
        """The other format has no such attribute, and adds in a type that serves for these."""
        need(self.attribute("acc_type") in dtypes, f"this acc_type of {self.op}")

    def need_nan_mode(self, defined: str | None = None) -> None:
        """The other format's operator has one way with NaN, or does not say which it has."""
        mode = self.attribute("nan_mode")
        if "nan_mode" in self._node.attributes and self.dtype.is_float and mode != defined:
            need(mode in NAN_MODE.values, "this nan_mode")
            need(not self.meets_nan(), f"nan_mode {mode} of {self.op}, given a NaN")

    def meets_nan(self) -> bool:
        values = map(self.source.value, self._node.inputs)
        return any(value is not None and np.isnan(value).any() for value in values)

    def decline_the_rest(self) -> None:
        for position in range(len(self.types)):
            need(position in self._taken, self._called(position))
        for name, value in self._node.attributes.items():
            # A flag that is off asks for nothing, and nor does a way with NaN on integers.
            is_idle = value is False or (name == "nan_mode" and not self.dtype.is_float)
            need(name in self._taken or is_idle, f"{name} of {self.op}")

    def _called(self, position: int) -> str:
        operands = OPERATORS[self.op].input_operands
        name = operands[position].name if position < len(operands) else f"input {position}"
        return f"{name} of {self.op}"
