"""Reads a `.tosa` flatbuffer. The file may be damaged or hostile."""

import heapq
import math
import struct
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from tosa_conformance.core import blocks, limits
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.errors import InputError, OutOfScopeError
from tosa_conformance.core.graph import Block, Graph, Node, Tensor
from tosa_conformance.formats.flatbuffer import schema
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
from tosa_conformance.formats.flatbuffer.variables import StateTensor, with_variable_operators
from tosa_conformance.ops import OPERATORS, REMOVED, operator_named
from tosa_conformance.ops.base.arguments import Attribute, Kind

_INT32, _UINT8, _UINT16, _UINT32, _UINT64 = (struct.Struct(f"<{code}") for code in "iBHIQ")
_BY_OPCODE = {record.opcode: record for record in OPERATORS.values()}


def read_graph(data: bytes, source: object = "graph") -> Graph:
    try:
        if data[4:8] != schema.IDENTIFIER:
            raise ValueError("not a TOSA flatbuffer")
        file = _File(data)
        return _graph(_Table(file, file.follow(0)))
    except OutOfScopeError as error:
        raise OutOfScopeError(f"{source}: {error}") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
    except (struct.error, TypeError, IndexError, OverflowError):
        raise InputError(f"{source}: the flatbuffer is damaged or cut short") from None


class _Contents(NamedTuple):
    data: bytes
    scales: bytes = b""


class _File:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._vtables: dict[int, tuple[int, ...]] = {}
        # Offsets may share their target, so a small file could otherwise take hours to read.
        self.budget = 64 * len(data)

    def follow(self, position: int) -> int:
        return int(position + _UINT32.unpack_from(self.data, position)[0])

    def fields_of(self, table: int) -> tuple[int, ...]:
        """Where each field lies in a table, by its slot. Alike tables share this list."""
        start = table - _INT32.unpack_from(self.data, table)[0]
        if start not in self._vtables:
            if start < 0:
                raise IndexError
            count = max(0, _UINT16.unpack_from(self.data, start)[0] // 2 - 2)
            self.spend(2 * count)
            self._vtables[start] = struct.unpack_from(f"<{count}H", self.data, start + 4)
        return self._vtables[start]

    def spend(self, size: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise ValueError("the flatbuffer refers to the same data far too often")

    def vector(self, position: int, item_size: int) -> tuple[int, int]:
        """The start and end of the vector that the offset at `position` points to."""
        start = self.follow(position) + 4
        end = start + item_size * _UINT32.unpack_from(self.data, start - 4)[0]
        if end > len(self.data):
            raise IndexError
        self.spend(64 + end - start)
        return start, end

    def text(self, position: int) -> str:
        return self.data[slice(*self.vector(position, 1))].decode()


class _Table:
    def __init__(self, file: _File, position: int) -> None:
        file.spend(64)
        self.file, self.start, self.fields = file, position, file.fields_of(position)

    def _position(self, slot: int) -> int:
        offset = self.fields[slot] if slot < len(self.fields) else 0
        return offset and offset + self.start

    def _span(self, slot: int, item_size: int) -> tuple[int, int]:
        position = self._position(slot)
        return self.file.vector(position, item_size) if position else (0, 0)

    def number(self, slot: int, kind: struct.Struct = _INT32, default: int = 0) -> int:
        position = self._position(slot)
        return kind.unpack_from(self.file.data, position)[0] if position else default

    def flag(self, slot: int) -> bool:
        return self.number(slot, _UINT8) != 0

    def data(self, slot: int, item_size: int = 1) -> bytes:
        return self.file.data[slice(*self._span(slot, item_size))]

    def string(self, slot: int) -> str:
        return self.data(slot).decode()

    def ints(self, slot: int) -> tuple[int, ...]:
        data = self.data(slot, 4)
        return struct.unpack(f"<{len(data) // 4}i", data)

    def strings(self, slot: int) -> list[str]:
        return [self.file.text(position) for position in range(*self._span(slot, 4), 4)]

    def child(self, slot: int) -> "_Table | None":
        position = self._position(slot)
        return _Table(self.file, self.file.follow(position)) if position else None

    def children(self, slot: int) -> list["_Table"]:
        positions = range(*self._span(slot, 4), 4)
        return [_Table(self.file, self.file.follow(position)) for position in positions]


def _graph(root: _Table) -> Graph:
    stamp = root.child(GraphField.VERSION)
    version = ".".join(str(stamp.number(slot, default=-1)) for slot in (0, 1)) if stamp else "none"
    if version not in schema.STAMPS:
        raise ValueError(f"the graph's TOSA version is {version}; 1.0 and 1.1 are supported")
    _check_features(root.child(GraphField.COMPATIBILITY))
    blocks = {}
    for region in root.children(GraphField.REGIONS):
        for table in region.children(RegionField.BLOCKS):
            # MLIR's serializer refers to a region, and calls its block <region>_bb0.
            name, outer = table.string(BlockField.NAME), region.string(RegionField.NAME)
            blocks[outer if name == f"{outer}_bb0" else name] = _block(table)
    if "main" not in blocks:
        raise ValueError("the graph has no block named 'main'")
    return Graph(blocks, version)


def _check_features(compatibility: _Table | None) -> None:
    """The features that we know also show in the tensors or operators that use them."""
    if compatibility:
        features = compatibility.number(CompatibilityField.FEATURES, _UINT64)
        if features >> len(Feature):
            newest = features.bit_length() - 1
            raise OutOfScopeError(
                f"the file needs compatibility feature {newest}, which is unknown"
            )


def _block(table: _Table) -> Block:
    block = Block(table.strings(BlockField.INPUTS), table.strings(BlockField.OUTPUTS))
    contents: dict[str, _Contents] = {}
    state: dict[str, StateTensor] = {}
    for entry in table.children(BlockField.TENSORS):
        name = entry.string(TensorField.NAME)
        block.tensors[name] = tensor = _tensor(entry, name)
        contents[name] = _Contents(*map(entry.data, (TensorField.DATA, TensorField.SCALE_DATA)))
        if entry.flag(TensorField.VARIABLE):
            initial_value = _values(tensor, contents[name], name) if contents[name].data else None
            variable = entry.string(TensorField.VARIABLE_NAME) or name
            state[name] = StateTensor(variable, initial_value)
    for entry in table.children(BlockField.SHAPES):
        name = entry.string(ShapeField.NAME)
        length = entry.number(ShapeField.RANK, _UINT32)
        block.tensors[name] = Tensor(DType.SHAPE, (length,))
        contents[name] = _Contents(entry.data(ShapeField.DATA))
    for name in block.inputs + block.outputs:
        if name not in block.tensors:
            raise ValueError(f"the graph's input or output {name!r} is not declared")
    nodes = [_node(entry, block, contents) for entry in table.children(BlockField.OPERATORS)]
    block.nodes = _in_execution_order(nodes, state)
    return with_variable_operators(block, state) if state else block


def _tensor(entry: _Table, name: str) -> Tensor:
    shape = entry.ints(TensorField.SHAPE)
    if entry.flag(TensorField.IS_UNRANKED) or len(shape) > limits.MAX_RANK:
        raise ValueError(f"tensor {name!r} has no rank, or one above {limits.MAX_RANK}")
    offsets = TensorField.OFFSET, TensorField.SCALE_OFFSET
    if any(entry.number(slot, _UINT64) > 1 for slot in offsets):
        raise ValueError(f"tensor {name!r} is stored outside the flatbuffer, which is unsupported")
    dtype = _dtype(entry, name)
    if dtype is None or (dtype is DType.SHAPE and len(shape) != 1):
        raise ValueError(f"tensor {name!r} has no valid type")
    return Tensor(dtype, shape)


def _dtype(entry: _Table, name: str) -> DType | None:
    code = entry.number(TensorField.TYPE)
    scaling = entry.number(TensorField.SCALE_TYPE), entry.number(TensorField.BLOCK_SHAPE)
    if not any(scaling):
        return schema.DTYPES.get(code)
    is_bs32 = scaling == (schema.DTYPE_CODES[DType.F8UE8M0], blocks.BLOCK_SIZE)
    if not is_bs32 or code not in schema.BLOCK_SCALED_DTYPES:
        raise OutOfScopeError(f"tensor {name!r} has a block-scaled type that the draft lacks")
    return schema.BLOCK_SCALED_DTYPES[code]


def _values(tensor: Tensor, contents: _Contents, name: str) -> Any:
    def unpacked(dtype: DType, data: bytes, shape: Shape) -> Array:
        return schema.unpack(dtype, data, math.prod(shape)).reshape(shape)

    try:
        values = unpacked(tensor.dtype.value_t, contents.data, tensor.shape)
        if not tensor.dtype.is_block_scaled:
            return values
        scales = unpacked(DType.F8UE8M0, contents.scales, blocks.scale_shape(tensor.shape))
        return blocks.join_blocks(values, scales)
    except ValueError as error:
        raise ValueError(f"constant {name!r}: {error}") from None


def _node(entry: _Table, block: Block, contents: dict[str, _Contents]) -> Node:
    opcode = entry.number(OperatorField.OP)
    record = operator_named(REMOVED[opcode]) if opcode in REMOVED else _BY_OPCODE.get(opcode)
    if record is None:
        raise OutOfScopeError(f"operator code {opcode} is unknown")
    if record.name.startswith("VARIABLE"):
        raise ValueError(f"{record.name} cannot be stored as an operator; mark the tensor instead")
    inputs, outputs = entry.strings(OperatorField.INPUTS), entry.strings(OperatorField.OUTPUTS)
    node = Node(record.name, inputs, outputs)
    first = next((name for name in inputs + outputs if name in block.tensors), None)
    fields = entry.child(OperatorField.ATTRIBUTE)
    for slot, attribute in enumerate(record.attributes):
        if attribute.kind is Kind.VALUES:
            name = outputs[0] if outputs else None
            known = name is not None and name in block.tensors
            value = _values(block.tensors[name], contents[name], name) if name and known else None
        elif fields is None and attribute.since != "1.0":
            value = False
        elif fields is None:
            raise ValueError(f"a {record.name} operator has no attributes")
        else:
            value = _attribute(attribute, fields, slot, block.tensors.get(first or ""))
        node.attributes[attribute.name] = value
    return node


def _attribute(attribute: Attribute, fields: _Table, slot: int, first: Tensor | None) -> Any:
    if attribute.enumeration:
        return dict(enumerate(attribute.enumeration.values, 1)).get(fields.number(slot), "UNKNOWN")
    match attribute.kind:
        case Kind.BOOL:
            return fields.flag(slot)
        case Kind.INTS:
            return fields.ints(slot)
        case Kind.DTYPE:
            return schema.DTYPES.get(fields.number(slot))
        case Kind.ELEMENT:
            data = fields.data(slot)
            if first is None or len(data) * 8 < first.dtype.bits:
                return None
            dtype = first.dtype.value_t
            return dtype.widen(schema.unpack(dtype, data, 1)).item()
        case Kind.STRING | Kind.GRAPH:
            return fields.string(slot)
        case Kind.BYTES:
            return fields.data(slot)
    return fields.number(slot)


def _in_execution_order(nodes: list[Node], state: Collection[str]) -> list[Node]:
    """Writers may list operators in any order. Keep the file's wherever it is possible."""
    written = {name for node in nodes for name in node.outputs if name not in state}
    waiting = [set(node.inputs) & written for node in nodes]
    readers = defaultdict(list)
    for index, names in enumerate(waiting):
        for name in names:
            readers[name].append(index)
    ready = [index for index, names in enumerate(waiting) if not names]
    order = []
    while ready:
        order.append(nodes[heapq.heappop(ready)])
        for name in order[-1].outputs:
            for index in readers.pop(name, ()):
                waiting[index].remove(name)
                if not waiting[index]:
                    heapq.heappush(ready, index)
    # What is left forms a cycle, which the oracle will report.
    return order + [node for node, names in zip(nodes, waiting, strict=True) if names]
