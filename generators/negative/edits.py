"""The one edit that turns a valid case into a negative one."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, DType, Shape, dtype_named
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.graph import Block, Node, Tensor
from tosa_conformance.generators.data.named_values import element
from tosa_conformance.generators.graphs.argument_recipes import (
    attribute_value,
    shape_elements,
)
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.known import Known
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Kind, Operand, TypeRow, Value
from tosa_conformance.ops.base.roles import Role


class Editor:
    """Changes one operator of a finished graph. Each public method is a key of a spec's edit."""

    KEYS = (
        "set", "set_item", "drop_item", "append_item", "retype", "reshape", "grow", "append_axis",
        "drop_inputs", "extra", "replace_graph", "nest", "isolate",
    )  # fmt: skip

    def __init__(self, builder: GraphBuilder, node: Node, row: TypeRow) -> None:
        self.builder, self.node, self.row = builder, node, row
        self.record, self.block = OPERATORS[node.op], builder.graph.main

    def apply(self, edit: Mapping[str, Any]) -> None:
        for key in self.KEYS:
            if key in edit:
                getattr(self, key)(edit[key])
                if key.endswith(("set", "item")) and not edit.get("keep_output"):
                    self._infer_outputs()

    def set(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self._put(name, value)

    def set_item(self, items: Mapping[str, list[Any]]) -> None:
        """Give one element of a list, by index, a new value. "rank" stands for the input's."""
        for name, (index, value) in items.items():
            elements = self._get(name)
            _check_index(index, elements, name)
            elements[index] = self._known().rank if value == "rank" else value
            self._put(name, elements)

    def drop_item(self, name: str) -> None:
        self._put(name, self._get(name)[:-1])

    def append_item(self, items: Mapping[str, Any]) -> None:
        for name, value in items.items():
            self._put(name, [*self._get(name), self._known().rank if value == "rank" else value])

    def retype(self, types: Mapping[str, str]) -> None:
        """Change the type of an operand, or of all that share a type variable."""
        for key, label in types.items():
            dtype = dtype_named(label)
            for attribute in self.record.attributes:
                variable = attribute.type_variable
                if variable and key in (attribute.name, variable.lower()):
                    self.node.attributes[attribute.name] = dtype
            for name in self._tensors(key, required=False):
                self._redeclare(name, Tensor(dtype, self.block.tensors[name].shape))
        for attribute in self.record.attributes:
            value = self.node.attributes[attribute.name]
            if attribute.kind is Kind.ELEMENT:
                self.node.attributes[attribute.name] = element(self._known().dtype, int(value > 0))
            elif attribute.role is Role.INITIAL_VALUE:
                self.node.attributes[attribute.name] = None

    def reshape(self, shapes: Mapping[str, Shape]) -> None:
        for key, shape in shapes.items():
            for name in self._tensors(key):
                self._redeclare(name, Tensor(self.block.tensors[name].dtype, tuple(shape)))

    def grow(self, axes: Mapping[str, int]) -> None:
        """Make an axis one longer. Of a list of tensors, only the last changes."""
        for key, axis in axes.items():
            name = self._tensors(key)[-1]
            shape = list(self.block.tensors[name].shape)
            _check_index(axis, shape, key)
            shape[axis] += 1
            self._redeclare(name, Tensor(self.block.tensors[name].dtype, tuple(shape)))

    def append_axis(self, key: str) -> None:
        name = self._tensors(key)[-1]
        tensor = self.block.tensors[name]
        self._redeclare(name, Tensor(tensor.dtype, (*tensor.shape, 1)))

    def drop_inputs(self, count: int) -> None:
        del self.node.inputs[-count:]

    def extra(self, side: str) -> None:
        if side == "input":
            spare = self.node.inputs[-1:] or [self.builder.input(DType.BOOL, [True])]
            self.node.inputs += spare
        else:
            like = [self.block.tensors[name] for name in self.node.outputs or self.node.inputs]
            self.block.tensors["extra"] = like[-1] if like else Tensor(DType.BOOL, ())
            self.node.outputs.append("extra")

    def replace_graph(self, faults: Mapping[str, str]) -> None:
        """Swap a sub-graph for one that is valid in itself, but has one other type."""
        for attribute, fault in faults.items():
            if attribute not in self._sub_graphs():
                raise InputError(unknown("sub-graph", attribute, self._sub_graphs()))
            old = self.builder.graph.blocks[self.node.attributes[attribute]]
            inputs, outputs = old.input_types, old.output_types
            side = inputs if fault == "input_shape" else outputs
            if not side:
                raise InputError(f"{attribute} has no input to change")
            side[-1] = (
                Tensor(DType.I32, side[-1].shape)
                if fault == "output_type"
                else Tensor(side[-1].dtype, (2, *side[-1].shape))
            )
            self.node.attributes[attribute] = self._stub(inputs, outputs)
        self._drop_unreachable_blocks()

    def nest(self, depth: int) -> None:
        """Wrap the operator's last sub-graph in more of its kind, until it runs `depth` deep."""
        builder, attributes = self.builder, self.node.attributes
        first, last = self._sub_graphs()
        like = builder.graph.blocks[attributes[first]]
        is_branch = Role.CONDITION in self.record.roles
        if is_branch:
            self.set({self.record.roles[Role.CONDITION].name: False})
        for _ in range(depth - 1):
            # Loops share one condition, so the innermost does the work and then all of them end.
            other = (
                self._stub(like.input_types, like.output_types) if is_branch else self._copy(like)
            )
            graphs = {first: other, last: attributes[last]}
            with builder.sub_graph(like.input_types) as (name, block):
                condition = [builder.constant(DType.BOOL, False)] if is_branch else []
                block.outputs = builder.add(self.node.op, condition + block.inputs, graphs).outputs
            attributes[last] = name

    def isolate(self, wanted: bool) -> None:
        """Remove the operators after this one, which its fault would make invalid too."""
        if wanted:
            position = next(at for at, node in enumerate(self.block.nodes) if node is self.node)
            for node in self.block.nodes[position + 1 :]:
                for name in node.outputs:
                    del self.block.tensors[name]
            del self.block.nodes[position + 1 :]
            self.block.outputs = [self.builder.constant(DType.BOOL, [True])]

    def _sub_graphs(self) -> list[str]:
        names = [each.name for each in self.record.attributes if each.kind is Kind.GRAPH]
        if not names:
            raise InputError(f"the edit does not apply: {self.record.name} has no sub-graph")
        return names

    def _stub(self, inputs: list[Tensor], outputs: list[Tensor]) -> str:
        with self.builder.sub_graph(inputs) as (name, block):
            block.outputs = [self.builder.constant(t.dtype, np.zeros(t.shape)) for t in outputs]
        return name

    def _copy(self, block: Block) -> str:
        with self.builder.sub_graph([]) as (name, _):
            self.builder.graph.blocks[name] = block.copy()
        return name

    def _drop_unreachable_blocks(self) -> None:
        graph = self.builder.graph
        called = {v for node in graph.nodes() for v in node.attributes.values() if type(v) is str}
        for name in graph.blocks.keys() - called - {"main"}:
            del graph.blocks[name]

    def _operands(self) -> list[tuple[Operand, list[str]]]:
        sides = (
            (self.record.input_operands, self.node.inputs),
            (self.record.output_operands, self.node.outputs),
        )
        return [
            (operand, names[at:] if operand.is_list else names[at : at + 1])
            for operands, names in sides
            for at, operand in enumerate(operands)
        ]

    def _tensors(self, key: str, *, required: bool = True) -> list[str]:
        """The tensors of the operand with this name, or else of this type variable."""
        operands = self._operands()
        named = [names for each, names in operands if each.name.lower() == key]
        named = named or [names for each, names in operands if (each.dtype or "").lower() == key]
        if required and not named:
            raise InputError(unknown("operand", key, (each.name for each, _ in operands)))
        tensors = [name for names in named for name in names]
        if required and not tensors:
            raise InputError(f"the edit does not apply: the operator has no {key}")
        return tensors

    def _known(self) -> Known:
        operands = self.node.inputs + self.node.outputs
        first = self.block.tensors[operands[0]] if operands else Tensor(self.row.first, ())
        chosen = {
            operand.name: self._data(names[0]).tolist()
            for operand, names in self._operands()
            if operand.is_shape and names and self.builder.values[names[0]].known is not None
        }
        return Known(
            self.record, self.row, first.shape, first.dtype, self.node.attributes | chosen, {}
        )

    def _get(self, name: str) -> list[Any]:
        attributes = self.node.attributes
        value = attributes[name] if name in attributes else self._data(self._tensors(name)[-1])
        if np.ndim(value) != 1:
            raise InputError(f"the edit does not apply: {name} is no list")
        return list(np.asarray(value).tolist())

    def _put(self, name: str, value: Any) -> None:
        for attribute in self.record.attributes:
            if attribute.name == name:
                self.node.attributes[name] = attribute_value(attribute, value, self._known())
                return
        target = self._tensors(name)[-1]
        tensor = self.block.tensors[target]
        if tensor.dtype is DType.SHAPE:
            operand = next(each for each, names in self._operands() if target in names)
            data = np.array(shape_elements(operand, value, self._known()), np.int64)
        else:
            data = np.full(tensor.shape, element(tensor.dtype, value))
        self._redeclare(target, Tensor(tensor.dtype, data.shape), data)

    def _data(self, name: str) -> Array:
        if name in self.block.inputs:
            return self.builder.inputs[self.block.inputs.index(name)]
        if (data := self.builder.values[name].known) is None:
            raise InputError("an edit cannot change the result of an operator")
        return data

    def _redeclare(self, name: str, tensor: Tensor, data: Array | None = None) -> None:
        """Give a tensor a new type. A constant or an input gets data to match."""
        old, producer = self.block.tensors[name], self.block.producer(name)
        if math.prod(tensor.shape) > limits.MAX_ELEMENTS:
            raise InputError(f"{tensor} has over {limits.MAX_ELEMENTS:,} elements")
        if tensor.dtype is DType.SHAPE and len(tensor.shape) != 1 and old.dtype is DType.SHAPE:
            raise InputError("the edit does not apply: a shape_t has a length, and no other axis")
        self.block.tensors[name] = tensor
        if producer and "values" not in producer.attributes:
            if producer is not self.node:
                raise InputError("an edit cannot change the result of another operator")
            return
        if data is None:
            values = old.dtype.widen(self._data(name))
            # 0 and 1 exist in every type, and keep a zero point at 0.
            data = np.resize(values if old.dtype is tensor.dtype else values > 0, tensor.shape)
        data = tensor.dtype.narrow(data)
        self.builder.values[name] = Value(tensor, data if producer else None)
        if not producer:
            self.builder.inputs[self.block.inputs.index(name)] = data
            return
        producer.attributes["values"] = data
        if producer is not self.node:
            producer.op = "CONST_SHAPE" if tensor.dtype is DType.SHAPE else "CONST"

    def _infer_outputs(self) -> None:
        """Where the new arguments still imply a shape, declare that, so only one rule breaks."""
        inputs = [self.builder.values[name] for name in self.node.inputs]
        op = self.record(inputs, [], self.node.attributes, self.builder.context)
        with suppress(IndexError, ValueError, ZeroDivisionError):
            for name, shape in zip(self.node.outputs, op.output_shapes(), strict=True):
                old = self.block.tensors[name]
                if old.dtype is not DType.SHAPE and all(0 < size < 1 << 31 for size in shape):
                    self.block.tensors[name] = Tensor(old.dtype, tuple(shape))


def _check_index(index: int, elements: Sequence[Any], name: str) -> None:
    if not -len(elements) <= index < len(elements):
        raise InputError(f"the edit does not apply: {name} has no position {index}")
