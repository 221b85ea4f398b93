"""An ONNX graph under construction, and a TOSA operator's operands as its tensors."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Node
from tosa_conformance.formats.translation import Original, Use, need

# Releases from 1.16 on run these, so that old ones can be compared with new.
OPSET, IR_VERSION = 19, 9
_INT16_OPSET, _INT16_IR_VERSION = 21, 10  # the first that quantise to 16 bits

_ONNX_TYPES = {DType.BOOL, DType.F16, DType.F32} | {each for each in DType if each.is_integer}


class Lowering:
    def __init__(self, original: Original) -> None:
        self.original = original
        self.nodes: list[NodeProto] = []
        self.constants: dict[str, Array] = {}
        self.names = {name: f"input_{index}" for index, name in enumerate(original.block.inputs)}
        self.quantises_int16 = False
        self._numbers = count()

    def name(self, tensor: str) -> str:
        if tensor not in self.names:
            self.check_type(self.original.block.tensors[tensor].dtype)
            self.names[tensor] = self.constant(self.original.constants[tensor])
        return self.names[tensor]

    def check_type(self, dtype: DType) -> None:
        need(dtype in _ONNX_TYPES, f"tensors of {dtype}")

    def constant(self, values: Any, storage: Any = None) -> str:
        name = f"constant_{next(self._numbers)}"
        self.constants[name] = np.array(values, storage, order="C")
        return name

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op}_{next(self._numbers)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def model(self) -> ModelProto:
        block, written = self.original.block, {node.output[0] for node in self.nodes}
        outputs: list[str] = []
        for name in map(self.name, block.outputs):
            is_own = name in written and name not in outputs
            outputs.append(name if is_own else self.node("Identity", name))
        names = {name: f"output_{index}" for index, name in enumerate(outputs)}
        for side in (side for node in self.nodes for side in (node.input, node.output)):
            side[:] = [names.get(name, name) for name in side]
        outputs = list(names.values())
        nodes, read = self._needed_for(outputs)
        graph = helper.make_graph(
            nodes,
            "main",
            [self._declared(self.names[tensor], tensor) for tensor in block.inputs],
            [self._declared(*pair) for pair in zip(outputs, block.outputs, strict=True)],
            [
                numpy_helper.from_array(x, name)
                for name, x in self.constants.items()
                if name in read
            ],
        )
        opset, version = OPSET, IR_VERSION
        if self.quantises_int16:
            opset, version = _INT16_OPSET, _INT16_IR_VERSION
        opsets = [helper.make_opsetid("", opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=version)

    def _needed_for(self, outputs: Sequence[str]) -> tuple[list[NodeProto], set[str]]:
        """Weights that were folded leave their operators behind."""
        nodes, read = [], set(outputs)
        for node in reversed(self.nodes):
            if node.output[0] in read:
                nodes.append(node)
                read.update(node.input)
        return nodes[::-1], read

    def _declared(self, name: str, tensor: str) -> ValueInfoProto:
        declared = self.original.block.tensors[tensor]
        self.check_type(declared.dtype)
        return helper.make_tensor_value_info(name, _code(declared.dtype.storage), declared.shape)


class OnnxUse(Use):
    """Methods that return a string give the name of an ONNX tensor."""

    def __init__(self, lowering: Lowering, node: Node) -> None:
        super().__init__(lowering.original, node)
        self.lowering, self.node, self.literal = lowering, lowering.node, lowering.constant
        lowering.check_type(self.result.dtype)

    def tensor(self, position: int = 0) -> str:
        return self.lowering.name(self.operand(position))

    def broadcast(self, *positions: int) -> list[str]:
        """Exporters leave out the leading 1s of a constant, and the optimiser counts on it."""
        if all(map(self.is_constant, positions)):
            return [self.tensor(position) for position in positions]
        return [self._without_leading_ones(position) for position in positions]

    def _without_leading_ones(self, position: int) -> str:
        if not self.is_constant(position):
            return self.tensor(position)
        values = self.constant(position, self.types[position].dtype)
        while values.shape[:1] == (1,):
            values = values[0, ...]
        return self.literal(values)

    def weights(self, position: int) -> str:
        data = self.original.weights(self.operand(position))
        self.lowering.check_type(self.types[position].dtype)
        return self.tensor(position) if data is None else self.literal(data)

    def ints(self, values: Any) -> str:
        return self.literal(values, np.int64)

    def cast(self, name: str, storage: Any) -> str:
        return self.node("Cast", name, to=_code(storage))

    def as_type(self, position: int, dtype: DType, name: str = "") -> str:
        name = name or self.tensor(position)
        is_same = self.types[position].dtype.storage == dtype.storage
        return name if is_same else self.cast(name, dtype.storage)

    def clip(self, name: str, low: Any, high: Any, storage: Any) -> str:
        return self.node("Clip", name, self.literal(low, storage), self.literal(high, storage))

    def reshape(self, name: str, shape: Sequence[int]) -> str:
        """This and `transpose` suit an operand to ONNX. An exporter folds them into a constant."""
        if name in self.lowering.constants:
            return self.literal(self.lowering.constants[name].reshape(shape))
        return self.node("Reshape", name, self.ints(shape))

    def transpose(self, name: str, *order: int) -> str:
        if name in self.lowering.constants:
            return self.literal(self.lowering.constants[name].transpose(order))
        return self.node("Transpose", name, perm=order)

    def channels_first(self, name: str) -> str:
        return self.transpose(name, 0, self.rank - 1, *range(1, self.rank - 1))

    def channels_last(self, name: str) -> str:
        return self.transpose(name, 0, *range(2, self.rank), 1)


def _code(storage: Any) -> TensorProto.DataType:
    return helper.np_dtype_to_tensor_dtype(np.dtype(storage))
