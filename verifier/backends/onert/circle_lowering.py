"""The operands of a TOSA operator, as the tensors of a Circle model."""

from collections.abc import Sequence
from typing import Any

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Node
from tosa_conformance.verifier.backends.onert.circle import CircleModel, table
from tosa_conformance.verifier.backends.translation import Original, Use, need


class Lowering:
    def __init__(self, original: Original) -> None:
        self.original, self.model = original, CircleModel()
        self.indices: dict[str, int] = {}

    def index(self, name: str) -> int:
        if name not in self.indices:
            declared, data = self.original.block.tensors[name], self.original.constants.get(name)
            if declared.dtype is DType.SHAPE and data is not None:
                self.indices[name] = self.model.ints(data)
            else:
                self.indices[name] = self.model.tensor(declared, data)
        return self.indices[name]


class CircleUse(Use):
    """`name` is that of the Circle operator."""

    def __init__(self, lowering: Lowering, node: Node, name: str) -> None:
        super().__init__(lowering.original, node)
        self.lowering, self.model, self.name = lowering, lowering.model, name

    def tensor(self, position: int = 0) -> int:
        name = self.operand(position)
        need(self.types[position].dtype is not DType.SHAPE, "a shape_t in place of a tensor")
        return self.lowering.index(name)

    def sizes(self, position: int) -> int:
        """A shape_t operand, in which Circle would read -1 as "all that is left"."""
        name = self.operand(position)
        need(self.types[position].dtype is DType.SHAPE, "a tensor in place of a shape_t")
        need(-1 not in self.original.constants.get(name, ()), "a size of -1")
        return self.lowering.index(name)

    def axis(self) -> int:
        """Circle would count a negative one from the end."""
        need(self.attribute("axis") >= 0, "a negative axis")
        return int(self.attribute("axis"))

    def emit(self, inputs: Sequence[int], options: str = "", **fields: Any) -> None:
        is_shape = self.result.dtype is DType.SHAPE
        need(is_shape == (self.op == "DIM"), "this type of result")
        output = self.lowering.index(self.output)
        self.model.operator(
            self.name, inputs, output, table(options, **fields) if options else None
        )
