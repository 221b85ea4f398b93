"""The rules that every operator has for its block-scaled operands."""

from collections.abc import Iterator

from tosa_conformance.core.blocks import BLOCK_SIZE
from tosa_conformance.core.dtypes import Shape
from tosa_conformance.ops.base.arguments import draft_error_if
from tosa_conformance.ops.base.operator import Operator


class TakesBlocks(Operator):
    @draft_error_if
    def partial_block(self) -> bool:
        """The last axis of a block-scaled tensor is no multiple of 32."""
        return any(shape[-1] % BLOCK_SIZE for shape in self.block_scaled_shapes() if shape)

    def block_scaled_shapes(self) -> Iterator[Shape]:
        return (each.shape for each in (*self.inputs, *self.outputs) if each.dtype.is_block_scaled)


class TakesBlocksOfAnyRank(TakesBlocks):
    @draft_error_if
    def scalar_block(self) -> bool:
        """A block-scaled tensor has rank 0."""
        return () in self.block_scaled_shapes()
