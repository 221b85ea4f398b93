"""The operands of a TOSA operator, as the tensors of a Circle model."""

from collections.abc import Sequence
from typing import Any

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Node
from tosa_conformance.verifier.backend import Unsupported
from tosa_conformance.verifier.backends.onert.circle import CircleModel, table


def need(condition: Any, otherwise: str) -> None:
    if not condition:
        raise Unsupported(f"Circle has no equivalent of {otherwise}")


class Lowering:
    def __init__(self, block: Block) -> None:
        self.block, self.model = block, CircleModel()
        self.constants: dict[str, Array] = {}
        self.indices: dict[str, int] = {}

    def index(self, name: str) -> int:
        if name not in self.indices:
            declared, data = self.block.tensors[name], self.constants.get(name)
            if declared.dtype is DType.SHAPE and data is not None:
                self.indices[name] = self.model.ints(data)
            else:
                self.indices[name] = self.model.tensor(declared, data)
        return self.indices[name]


class Use:
    """One TOSA operator. Its operands are known by position."""

    def __init__(self, lowering: Lowering, node: Node, name: str) -> None:
        self.lowering, self.model, self.node, self.name = lowering, lowering.model, node, name
        self.attributes = node.attributes
        self.types = [lowering.block.tensors[each] for each in node.inputs]
        self.result = lowering.block.tensors[node.outputs[0]]
        self.dtype, self.shape = self.types[0].dtype, self.types[0].shape

    def tensor(self, position: int = 0) -> int:
        need(self.types[position].dtype is not DType.SHAPE, "a shape_t in place of a tensor")
        return self.lowering.index(self.node.inputs[position])

    def tensors(self) -> list[int]:
        return [self.tensor(position) for position in range(len(self.types))]

    def sizes(self, position: int) -> int:
        """A shape_t operand, in which Circle would read -1 as "all that is left"."""
        name = self.node.inputs[position]
        need(self.types[position].dtype is DType.SHAPE, "a tensor in place of a shape_t")
        need(-1 not in self.lowering.constants.get(name, ()), "the error of a size of -1")
        return self.lowering.index(name)

    def constant(self, position: int, dtype: DType) -> Array:
        name = self.node.inputs[position]
        need(name in self.lowering.constants, f"a run-time value for operand {position}")
        need(self.types[position].dtype is dtype, f"this type for operand {position}")
        return self.lowering.constants[name]

    def drop_zeros(self, *positions: int, dtype: DType | None = None) -> None:
        """Zero points and shifts can be left out only if they do nothing."""
        for position in positions:
            value = self.constant(position, dtype or self.dtype)
            need(value.shape == (1,) and not value.any(), "a zero point or shift")

    def axis(self) -> int:
        need(self.attributes["axis"] >= 0, "the error of a negative axis")
        return int(self.attributes["axis"])

    def pair(self, attribute: str) -> Sequence[int]:
        need(len(self.attributes[attribute]) == 2, f"this length of {attribute}")
        return list(self.attributes[attribute])

    def emit(self, inputs: Sequence[int], options: str = "", **fields: Any) -> None:
        is_shape = self.result.dtype is DType.SHAPE
        need(is_shape == (self.node.op == "DIM"), "this type of result")
        output = self.lowering.index(self.node.outputs[0])
        self.model.operator(
            self.name, inputs, output, table(options, **fields) if options else None
        )
