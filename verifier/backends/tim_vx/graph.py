"""A TOSA graph as a request to driver.cc.

TIM-VX lists dimensions innermost first, over the same bytes, so every per-axis list is reversed.
A use is `Unsupported` if TIM-VX's arguments cannot hold it, or give it another meaning.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Graph, Node, Tensor
from tosa_conformance.formats.translation import Format, Original, Use, need

_MOVED = "bool i8 i16 i32 f16 f32"

# The types on which TIM-VX's operation is TOSA's.
_TYPES = {
    **dict.fromkeys(("TRANSPOSE", "TILE", "RESHAPE", "REVERSE", "SLICE", "PAD", "CONCAT"), _MOVED),
    **dict.fromkeys(("ADD", "REDUCE_SUM"), "i32 f16 f32"),
    "MAX_POOL2D": "i8 i16 f16 f32",
    "AVG_POOL2D": "f16 f32",
}
_TIM_VX = Format(
    "TIM-VX",
    _TYPES,
    [
        *("*.output_size", "*.output_rank", "*.output_axis_size", "*.axis_range"),
        *("*.element_count", "*.not_broadcastable", "*.multiples_length", "*.perms_*"),
        *("*pool2d.operand_shape", "*.stride_range", "*.kernel_range", "*.padding_too_large"),
        *("concat.input_*", "concat.axis_sum", "reverse.operand_shape", "reshape.shape_operand"),
        *("slice.empty_size", "slice.past_end"),
    ],
)


def _listed(values: Iterable[int]) -> list[int]:
    numbers = [int(value) for value in values]
    need(all(-(2**31) <= number < 2**31 for number in numbers), "more than 32 bits")
    return [len(numbers), *numbers]


class TimVxGraph:
    """Each operator has a method of its name."""

    def __init__(self, graph: Graph, inputs: Sequence[Array], infer_layout: bool) -> None:
        self.original, block = Original(graph, inputs, _TIM_VX), graph.main
        self.block, self.constants, self.infer_layout = block, self.original.constants, infer_layout
        self.words: list[object] = []
        self.data: dict[int, Array] = {}  # of the constant tensors that operations read
        self.indices: dict[str, int] = {}
        self.count = 0
        self.inputs = [self.index(name) for name in block.inputs]
        self.original.translate(self.write)
        computed = self.indices.keys() - self.constants.keys() - set(block.inputs)
        need(computed.issuperset(block.outputs), "an output that no operation writes")
        self.outputs = [self.indices[name] for name in block.outputs]
        if infer_layout:
            self.words.append("infer_layout")
        self.request = " ".join(map(str, self.words))

    def write(self, node: Node) -> Use:
        use = Use(self.original, node)
        need(use.dtype.label in _TYPES[use.op].split(), f"{use.op} on {use.dtype}")
        getattr(self, use.op.lower())(use)
        return use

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

    def sizes(self, use: Use, position: int) -> Array:
        return use.constant(position, DType.SHAPE)

    def axis(self, use: Use) -> int:
        # Reversed, an axis beyond the rank is negative, and TIM-VX counts that from the end.
        axis: int = use.rank - 1 - use.attribute("axis")
        need(axis >= 0, "an axis that is negative once it is reversed")
        return axis

    def transpose(self, use: Use) -> None:
        self.emit(use, "Transpose", [use.rank - 1 - axis for axis in use.attribute("perms")[::-1]])

    def tile(self, use: Use) -> None:
        self.emit(use, "Tile", self.sizes(use, 1)[::-1])

    def reshape(self, use: Use) -> None:
        shape = self.sizes(use, 1)
        need((shape > 0).all(), "a size below 1")  # which TIM-VX would infer
        self.emit(use, "Reshape", shape[::-1])

    def reverse(self, use: Use) -> None:
        self.emit(use, "Reverse", [self.axis(use)])

    def slice(self, use: Use) -> None:
        start, size = self.sizes(use, 1), self.sizes(use, 2)
        self.emit(use, "Slice", start[::-1], size[::-1])

    def pad(self, use: Use) -> None:
        padding, value = self.sizes(use, 1), use.scalar(2)
        if use.dtype.is_float:
            name, value = "PadV2", np.float32(value).view(np.int32)
        else:
            name = "Pad"
        self.emit(use, name, padding[-2::-2], padding[::-2], [value])

    def concat(self, use: Use) -> None:
        count = len(use.types)
        self.emit(use, "Concat", [self.axis(use), count], inputs=count)

    def add(self, use: Use) -> None:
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
        need(min(*kernel, *stride) >= 0, "a negative number in an unsigned argument")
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
