"""A TOSA graph as a request to driver.cc.

TIM-VX lists dimensions innermost first, over the same bytes, so every per-axis list is reversed.
A use is `Unsupported` if TIM-VX's arguments cannot hold it, or give a meaning to what TOSA forbids.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Node, Tensor
from tosa_conformance.verifier.backend import Unsupported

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


def _expressible(condition: object, what: str) -> None:
    if not condition:
        raise Unsupported(f"TIM-VX cannot express {what}")


def _listed(values: Iterable[int]) -> list[int]:
    numbers = [int(value) for value in values]
    _expressible(all(-(2**31) <= number < 2**31 for number in numbers), "more than 32 bits")
    return [len(numbers), *numbers]


class TimVxGraph:
    """Each operator has a method of its name, which takes the node and its first input's type."""

    def __init__(self, block: Block, infer_layout: bool) -> None:
        self.block, self.infer_layout = block, infer_layout
        self.words: list[object] = []
        self.constants: dict[str, Array] = {}
        self.data: dict[int, Array] = {}  # of the constant tensors that operations read
        self.indices: dict[str, int] = {}
        self.count = 0
        self.inputs = [self.index(name) for name in block.inputs]
        for node in block.nodes:
            self.translate(node)
        computed = self.indices.keys() - self.constants.keys() - set(block.inputs)
        _expressible(computed.issuperset(block.outputs), "an output that no operation writes")
        self.outputs = [self.indices[name] for name in block.outputs]
        if infer_layout:
            self.words.append("infer_layout")
        self.request = " ".join(map(str, self.words))

    def translate(self, node: Node) -> None:
        _expressible(len(node.outputs) == 1, "this number of outputs")
        result = self.block.tensors[node.outputs[0]]
        if node.op == ("CONST_SHAPE" if result.dtype is DType.SHAPE else "CONST"):
            self.constants[node.outputs[0]] = node.attributes["values"]
            return
        if node.op not in _SIGNATURES:
            raise Unsupported(f"the adapter has no TIM-VX operation for {node.op}")
        count, dtypes = _SIGNATURES[node.op]
        _expressible(node.inputs and count in (None, len(node.inputs)), "this number of inputs")
        first = self.block.tensors[node.inputs[0]]
        _expressible(first.dtype.label in dtypes.split(), f"{node.op} on {first.dtype}")
        # Its operations convert between types as they go.
        same = node.inputs + node.outputs if node.op in ("ADD", "CONCAT") else node.outputs
        mixed = any(self.block.tensors[name].dtype is not first.dtype for name in same)
        _expressible(not mixed, "the error of mixed types")
        getattr(self, node.op.lower())(node, first)

    def tensor(self, declared: Tensor, role: str) -> int:
        _expressible(declared.dtype.label in _MOVED.split(), f"a tensor of {declared.dtype}")
        _expressible(min(declared.shape, default=0) > 0, "rank 0 or an empty tensor")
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

    def emit(self, node: Node, name: str, *arguments: Iterable[int], inputs: int = 1) -> None:
        operands = [self.index(each) for each in node.inputs[:inputs]]
        self.operation(name, operands, self.index(node.outputs[0]), *arguments)

    def constant(self, name: str, dtype: DType = DType.SHAPE, length: int | None = None) -> Array:
        _expressible(name in self.constants, "an argument that is not a constant")
        value = self.constants[name]
        right = self.block.tensors[name].dtype is dtype
        _expressible(right, "an argument of this type")
        _expressible(length is None or value.shape == (length,), "an argument of this length")
        return value

    def axis(self, node: Node, first: Tensor) -> int:
        # Reversed, an axis beyond the rank is negative, and TIM-VX counts that from the end.
        axis: int = len(first.shape) - 1 - node.attributes["axis"]
        _expressible(axis >= 0, "the error of an axis beyond the rank")
        return axis

    def transpose(self, node: Node, first: Tensor) -> None:
        last = len(first.shape) - 1
        self.emit(node, "Transpose", [last - axis for axis in node.attributes["perms"][::-1]])

    def tile(self, node: Node, first: Tensor) -> None:
        self.emit(node, "Tile", self.constant(node.inputs[1])[::-1])

    def reshape(self, node: Node, first: Tensor) -> None:
        shape = self.constant(node.inputs[1])
        _expressible((shape > 0).all(), "the error of a size below 1")
        self.emit(node, "Reshape", shape[::-1])

    def reverse(self, node: Node, first: Tensor) -> None:
        self.emit(node, "Reverse", [self.axis(node, first)])

    def slice(self, node: Node, first: Tensor) -> None:
        # It reads one element for each dimension, however long the lists are.
        start, size = (self.constant(name, length=len(first.shape)) for name in node.inputs[1:])
        _expressible((start >= 0).all(), "the error of a negative start")
        self.emit(node, "Slice", start[::-1], size[::-1])

    def pad(self, node: Node, first: Tensor) -> None:
        padding = self.constant(node.inputs[1], length=2 * len(first.shape))
        _expressible((padding >= 0).all(), "negative padding")
        value = self.constant(node.inputs[2], first.dtype, 1)
        name = "PadV2" if first.dtype.is_float else "Pad"
        value = value.astype(np.float32).view(np.int32) if first.dtype.is_float else value
        self.emit(node, name, padding[-2::-2], padding[::-2], value)

    def concat(self, node: Node, first: Tensor) -> None:
        count = len(node.inputs)
        self.emit(node, "Concat", [self.axis(node, first), count], inputs=count)

    def add(self, node: Node, first: Tensor) -> None:
        second = self.block.tensors[node.inputs[1]]
        _expressible(len(second.shape) == len(first.shape), "the error of unequal ranks")
        self.emit(node, "Add", inputs=2)

    def reduce_sum(self, node: Node, first: Tensor) -> None:
        self.emit(node, "ReduceSum", [self.axis(node, first)])

    def max_pool2d(self, node: Node, first: Tensor) -> None:
        known = node.attributes["nan_mode"] in ("PROPAGATE", "IGNORE")
        _expressible(known or not first.dtype.is_float, "this nan_mode")
        self.pool(node, first, "MaxPool")

    def avg_pool2d(self, node: Node, first: Tensor) -> None:
        zero_points = [self.constant(name, first.dtype, 1) for name in node.inputs[1:]]
        _expressible(not np.any(zero_points), "a zero point")
        _expressible(node.attributes["acc_type"] in (first.dtype, DType.F32), "this accumulator")
        self.pool(node, first, "AvgPool")

    def pool(self, node: Node, first: Tensor, name: str) -> None:
        pad, kernel, stride = (node.attributes[key] for key in ("pad", "kernel", "stride"))
        result = self.block.tensors[node.outputs[0]]
        lengths = list(map(len, (first.shape, result.shape, pad, kernel, stride)))
        _expressible(lengths == [4, 4, 4, 2, 2], "these ranks or lengths")
        _expressible(min(*pad, *kernel, *stride) >= 0, "a negative size")
        for size, extent, step, ends in zip(
            first.shape[1:3], kernel, stride, (pad[:2], pad[2:]), strict=True
        ):
            exact = step == 0 or (size + sum(ends) - extent) % step == 0
            _expressible(exact, "the error of an inexact division")
        arguments = [*pad[2:], *pad[:2]], kernel[::-1], stride[::-1], [self.infer_layout]
        if self.infer_layout:
            self.emit(node, name, *arguments)
            return
        # Only layout inference reads an operation's layout. Without it, channels must come first.
        source, target = (
            self.tensor(Tensor(each.dtype, tuple(each.shape[i] for i in (0, 3, 1, 2))), "transient")
            for each in (first, result)
        )
        self.operation("Transpose", [self.index(node.inputs[0])], source, [1, 2, 0, 3])
        self.operation(name, [source], target, *arguments)
        self.operation("Transpose", [target], self.index(node.outputs[0]), [2, 0, 1, 3])
