"""A TOSA graph as a request to driver.cc.

TIM-VX lists dimensions innermost first, over the same bytes, so every per-axis list is reversed.
A use is `Unsupported` if TIM-VX's arguments cannot hold it, or give a meaning to what TOSA forbids.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Tensor
from tosa_conformance.verifier.backends.translation import Source, Use, need

_MOVED = "bool i8 i16 i32 f16 f32"

# The number of inputs, and the types on which TIM-VX's operation is TOSA's.
_SIGNATURES = {
    "TRANSPOSE": (1, _MOVED),
    "TILE": (2, _MOVED),
    "RESHAPE": (2, _MOVED),
    "REVERSE": (1, _MOVED),
    "SLICE": (3, _MOVED),
    "PAD": (3, _MOVED),
    "CONCAT": (None, _MOVED),
    "ADD": (2, "i32 f16 f32"),
    "REDUCE_SUM": (1, "i32 f16 f32"),
    "MAX_POOL2D": (1, "i8 i16 f16 f32"),
    "AVG_POOL2D": (3, "f16 f32"),
}


def _listed(values: Iterable[int]) -> list[int]:
    numbers = [int(value) for value in values]
    need(all(-(2**31) <= number < 2**31 for number in numbers), "more than 32 bits")
    return [len(numbers), *numbers]


class TimVxGraph:
    """Each operator has a method of its name."""

    def __init__(self, source: Source, infer_layout: bool) -> None:
        block = source.block
        self.block, self.constants, self.infer_layout = block, source.constants, infer_layout
        self.words: list[object] = []
        self.data: dict[int, Array] = {}  # of the constant tensors that operations read
        self.indices: dict[str, int] = {}
        self.count = 0
        self.inputs = [self.index(name) for name in block.inputs]
        for node in source.operators():
            need(node.op in _SIGNATURES, node.op)
            self.translate(Use(source, node))
        computed = self.indices.keys() - self.constants.keys() - set(block.inputs)
        need(computed.issuperset(block.outputs), "an output that no operation writes")
        self.outputs = [self.indices[name] for name in block.outputs]
        if infer_layout:
            self.words.append("infer_layout")
        self.request = " ".join(map(str, self.words))

    def translate(self, use: Use) -> None:
        count, dtypes = _SIGNATURES[use.op]
        need(count in (None, len(use.types)), "this number of inputs")
        need(use.dtype.label in dtypes.split(), f"{use.op} on {use.dtype}")
        # Its operations convert between types as they go.
        same = [*use.types, use.result] if use.op in ("ADD", "CONCAT") else [use.result]
        need(all(each.dtype is use.dtype for each in same), "the error of mixed types")
        getattr(self, use.op.lower())(use)
        use.decline_the_rest()

    def tensor(self, declared: Tensor, role: str) -> int:
        need(declared.dtype.label in _MOVED.split(), f"a tensor of {declared.dtype}")
        need(min(declared.shape, default=0) > 0, "rank 0 or an empty tensor")
        self.words += ["tensor", declared.dtype, role, *_listed(declared.shape[::-1])]
        self.count += 1
        return self.count - 1

    def index(self, name: str) -> int:
        if name not in self.indices:
            roles = {
                "input": self.block.inputs,
                "constant": self.constants,
                "output": self.block.outputs,
            }
            role = next((role for role, names in roles.items() if name in names), "transient")
            self.indices[name] = self.tensor(self.block.tensors[name], role)
            if name in self.constants:
                self.data[self.indices[name]] = self.constants[name]
        return self.indices[name]

    def operation(
        self, name: str, inputs: Sequence[int], output: int, *arguments: Iterable[int]
    ) -> None:
        self.words += ["op", name, *_listed(inputs), output, len(arguments)]
        for argument in arguments:
            self.words += _listed(argument)

    def emit(self, use: Use, name: str, *arguments: Iterable[int], inputs: int = 1) -> None:
        operands = [self.index(use.operand(position)) for position in range(inputs)]
        self.operation(name, operands, self.index(use.output), *arguments)

    def sizes(self, use: Use, position: int, length: int | None = None) -> Array:
        value = use.constant(position, DType.SHAPE)
        need(length is None or value.shape == (length,), "an argument of this length")
        return value

    def axis(self, use: Use) -> int:
        # Reversed, an axis beyond the rank is negative, and TIM-VX counts that from the end.
        axis: int = use.rank - 1 - use.attribute("axis")
        need(axis >= 0, "the error of an axis beyond the rank")
        return axis

    def transpose(self, use: Use) -> None:
        self.emit(use, "Transpose", [use.rank - 1 - axis for axis in use.attribute("perms")[::-1]])

    def tile(self, use: Use) -> None:
        self.emit(use, "Tile", self.sizes(use, 1)[::-1])

    def reshape(self, use: Use) -> None:
        shape = self.sizes(use, 1)
        need((shape > 0).all(), "the error of a size below 1")
        self.emit(use, "Reshape", shape[::-1])

    def reverse(self, use: Use) -> None:
        self.emit(use, "Reverse", [self.axis(use)])

    def slice(self, use: Use) -> None:
        # It reads one element for each dimension, however long the lists are.
        start, size = self.sizes(use, 1, use.rank), self.sizes(use, 2, use.rank)
        need((start >= 0).all(), "the error of a negative start")
        self.emit(use, "Slice", start[::-1], size[::-1])

    def pad(self, use: Use) -> None:
        padding, value = self.sizes(use, 1, 2 * use.rank), use.scalar(2)
        need((padding >= 0).all(), "negative padding")
        if use.dtype.is_float:
            name, value = "PadV2", np.float32(value).view(np.int32)
        else:
            name = "Pad"
        self.emit(use, name, padding[-2::-2], padding[::-2], [value])

    def concat(self, use: Use) -> None:
        count = len(use.types)
        self.emit(use, "Concat", [self.axis(use), count], inputs=count)

    def add(self, use: Use) -> None:
        need(len(use.types[1].shape) == use.rank, "the error of unequal ranks")
        self.emit(use, "Add", inputs=2)

    def reduce_sum(self, use: Use) -> None:
        self.emit(use, "ReduceSum", [self.axis(use)])

    def max_pool2d(self, use: Use) -> None:
        use.need_nan_mode()
        self.pool(use, "MaxPool")

    def avg_pool2d(self, use: Use) -> None:
        use.need_zeros(1, 2)
        use.need_accumulator(use.dtype, DType.F32)
        self.pool(use, "AvgPool")

    def pool(self, use: Use, name: str) -> None:
        pad, kernel, stride = map(use.attribute, ("pad", "kernel", "stride"))
        first, result = use.types[0], use.result
        lengths = list(map(len, (first.shape, result.shape, pad, kernel, stride)))
        need(lengths == [4, 4, 4, 2, 2], "these ranks or lengths")
        need(min(*pad, *kernel, *stride) >= 0, "a negative size")
        for size, extent, step, ends in zip(
            first.shape[1:3], kernel, stride, (pad[:2], pad[2:]), strict=True
        ):
            exact = step == 0 or (size + sum(ends) - extent) % step == 0
            need(exact, "the error of an inexact division")
        arguments = [*pad[2:], *pad[:2]], kernel[::-1], stride[::-1], [self.infer_layout]
        if self.infer_layout:
            self.emit(use, name, *arguments)
            return
        # Only layout inference reads an operation's layout. Without it, channels must come first.
        source, target = (
            self.tensor(Tensor(each.dtype, tuple(each.shape[i] for i in (0, 3, 1, 2))), "transient")
            for each in (first, result)
        )
        self.operation("Transpose", [self.index(use.operand())], source, [1, 2, 0, 3])
        self.operation(name, [source], target, *arguments)
        self.operation("Transpose", [target], self.index(use.output), [2, 0, 1, 3])
