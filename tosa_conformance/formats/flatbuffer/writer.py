"""Writes a graph, valid or not, as a `.tosa` flatbuffer."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

from tosa_conformance.core.blocks import BLOCK_SIZE, split_blocks
from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Block, Graph, Node, Tensor
from tosa_conformance.formats.flatbuffer import schema
from tosa_conformance.formats.flatbuffer.buffer import Buffer, Byte, Long, Offset
from tosa_conformance.formats.flatbuffer.schema import (
    BlockField,
    CompatibilityField,
    Feature,
    GraphField,
    OperatorField,
    RegionField,
    ShapeField,
    TensorField,
)
from tosa_conformance.formats.flatbuffer.variables import StateTensor, without_variable_operators
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Attribute, Kind


def write_graph(graph: Graph) -> bytes:
    writer = _Writer()
    # Arm's model looks for a called block in the region of the same name.
    regions = [
        writer.table(
            {
                RegionField.NAME: writer.string(name),
                RegionField.BLOCKS: writer.vector([writer.block(name, graph.blocks[name])]),
            }
        )
        for name in sorted(graph.blocks, key=lambda name: name != "main")
    ]
    *numbers, draft = schema.STAMPS[graph.version]
    version = writer.table(dict(enumerate([*numbers, Byte(draft)])))
    root = {GraphField.VERSION: version, GraphField.REGIONS: writer.vector(regions)}
    if features := list(_features_of(graph)):
        root[GraphField.COMPATIBILITY] = writer.compatibility(features)
    return writer.finished(writer.table(root), schema.IDENTIFIER)


def _features_of(graph: Graph) -> Iterator[Feature]:
    """What an older reader would overlook, and so must refuse the file for."""
    if any(dtype.is_block_scaled for dtype in graph.dtypes):
        yield Feature.MXFP
    if any(node.op == "CAST" and node.attributes.get("input_unsigned") for node in graph.nodes()):
        yield Feature.CAST_INPUT_UNSIGNED


class _Writer(Buffer):
    def compatibility(self, features: Sequence[Feature]) -> Offset:
        release = max(schema.FIRST_READERS[feature] for feature in features)
        reader = self.table(dict(enumerate([*release, self.string("")])))
        bits = Long(sum(1 << feature for feature in features))
        return self.table(
            {CompatibilityField.FEATURES: bits, CompatibilityField.MIN_READER_VERSION: reader}
        )

    def strings(self, texts: Sequence[str]) -> Offset:
        return self.vector([self.string(text) for text in texts])

    def ints(self, values: Sequence[int]) -> Offset:
        return self.array(struct.pack(f"<{len(values)}i", *values), len(values))

    def data(self, raw: bytes) -> Offset:
        return self.array(raw, len(raw), 8)  # the schema's force_align

    def block(self, name: str, block: Block) -> Offset:
        block, state = without_variable_operators(block)
        constants = {
            node.outputs[0]: node.attributes["values"]
            for node in block.nodes
            if "values" in node.attributes
        }
        tensors, shapes = [], []
        for key, tensor in block.tensors.items():
            if tensor.dtype is DType.SHAPE:
                shapes.append(self.shape(key, tensor, constants.get(key)))
            else:
                tensors.append(self.tensor(key, tensor, constants.get(key), state.get(key)))
        return self.table(
            {
                BlockField.NAME: self.string(name),
                BlockField.OPERATORS: self.vector([self.operator(n, block) for n in block.nodes]),
                BlockField.TENSORS: self.vector(tensors),
                BlockField.INPUTS: self.strings(block.inputs),
                BlockField.OUTPUTS: self.strings(block.outputs),
                BlockField.SHAPES: self.vector(shapes),
            }
        )

    def tensor(self, name: str, tensor: Tensor, values: Any, state: StateTensor | None) -> Offset:
        fields = {
            TensorField.NAME: self.string(name),
            TensorField.SHAPE: self.ints(tensor.shape),
            TensorField.TYPE: schema.DTYPE_CODES[tensor.dtype],
        }
        if state:
            values = state.initial_value
            fields[TensorField.VARIABLE_NAME] = self.string(state.variable)
            fields[TensorField.VARIABLE] = Byte(True)
        if tensor.dtype.is_block_scaled:
            fields[TensorField.SCALE_TYPE] = schema.DTYPE_CODES[DType.F8UE8M0]
            fields[TensorField.BLOCK_SHAPE] = BLOCK_SIZE
            if values is not None:
                values, scales = split_blocks(values)
                fields[TensorField.SCALE_DATA] = self.data(scales.tobytes())
        if values is not None:
            fields[TensorField.DATA] = self.data(schema.pack(tensor.dtype, values))
        return self.table(fields)

    def shape(self, name: str, tensor: Tensor, values: Any) -> Offset:
        fields = {ShapeField.NAME: self.string(name), ShapeField.RANK: tensor.shape[0]}
        if values is not None:
            fields[ShapeField.DATA] = self.data(values.tobytes())
        return self.table(fields)

    def operator(self, node: Node, block: Block) -> Offset:
        record = OPERATORS[node.op]
        # A constant's values are stored in its output tensor.
        stored = [each for each in record.attributes if each.kind is not Kind.VALUES]
        fields = {
            slot: self.attribute(each, node, block)
            for slot, each in enumerate(stored)
            if each.since == "1.0" or node.attributes.get(each.name)
        }
        return self.table(
            {
                OperatorField.OP: record.opcode,
                OperatorField.ATTRIBUTE: self.table(fields),
                OperatorField.INPUTS: self.strings(node.inputs),
                OperatorField.OUTPUTS: self.strings(node.outputs),
                OperatorField.ATTRIBUTE_TYPE: Byte(record.opcode),
            }
        )

    def attribute(self, attribute: Attribute, node: Node, block: Block) -> int:
        value = node.attributes[attribute.name]
        if attribute.enumeration:
            names = attribute.enumeration.values
            return names.index(value) + 1 if value in names else 0
        match attribute.kind:
            case Kind.BOOL:
                return Byte(value)
            case Kind.INTS:
                return self.ints(value)
            case Kind.DTYPE:
                return schema.DTYPE_CODES[value]
            case Kind.ELEMENT:
                dtype = block.tensors[(node.inputs + node.outputs)[0]].dtype.value_t
                return self.data(schema.pack(dtype, dtype.narrow([value])).ljust(8, b"\0"))
            case Kind.STRING | Kind.GRAPH:
                return self.string(value)
            case Kind.BYTES:
                return self.data(value)
        return int(value)
