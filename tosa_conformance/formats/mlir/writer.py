"""Writes a graph, valid or not, as MLIR text in the generic form."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from tosa_conformance.core.blocks import split_blocks
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import DYNAMIC, Block, Graph, Node, Tensor
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Attribute, Enumeration, Kind
from tosa_conformance.ops.base.roles import Role

LLVM_VERSIONS = (21, 24)

ELEMENT_TYPES = {dtype: dtype.label for dtype in DType} | {
    DType.BOOL: "i1",
    DType.F8E4M3: "f8E4M3FN",
    DType.F8E5M2: "f8E5M2",
    DType.SHAPE: "index",
    DType.F4E2M1: "f4E2M1FN",
    DType.F6E2M3: "f6E2M3FN",
    DType.F6E3M2: "f6E3M2FN",
    DType.F8UE8M0: "f8E8M0FNU",
    DType.MXINT8: "mxi8",
}
ELEMENT_TYPES |= {
    dtype: f"!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:{ELEMENT_TYPES[dtype.value_t]}>"
    for dtype in DType
    if dtype.is_block_scaled
}

# A block is printed once for each use, so a small graph can have a text of any size.
_MAX_REGIONS = 100_000


def write_mlir(graph: Graph, llvm: int = 24, name: str = "main") -> str:
    """The graph's variables and one function. Texts with different names can be joined.

    Raises ValueError for a graph that MLIR has no way to say.
    """
    if llvm not in LLVM_VERSIONS:
        raise ValueError(f"the MLIR of LLVM {llvm} is not known: choose 21 or 24")
    if llvm < 24 and graph.has_mx_types:
        raise ValueError(f"the MLIR of LLVM {llvm} has no block-scaled or MX types")
    return "".join(f"{line}\n" for line in _Printer(graph, llvm, name).lines())


def type_text(tensor: Tensor) -> str:
    if tensor.dtype is not DType.SHAPE:
        return _tensor_type(tensor.dtype, tensor.shape)
    if len(tensor.shape) != 1 or tensor.shape[0] < 0:
        raise ValueError(f"MLIR has no type for {tensor}")
    return f"!tosa.shape<{tensor.shape[0]}>"


def _tensor_type(dtype: DType, shape: Sequence[int]) -> str:
    if any(size < DYNAMIC for size in shape):
        raise ValueError(f"MLIR has no type with the sizes {list(shape)}")
    sizes = "".join("?x" if size == DYNAMIC else f"{size}x" for size in shape)
    return f"tensor<{sizes}{ELEMENT_TYPES[dtype]}>"


def _types(block: Block, names: Iterable[str]) -> str:
    return f"({', '.join(type_text(_tensor(block, name)) for name in names)})"


def _tensor(block: Block, name: str) -> Tensor:
    if name not in block.tensors:
        raise ValueError(f"the tensor {name!r} has no type")
    return block.tensors[name]


def _string(text: str | bytes) -> str:
    data = text.encode() if isinstance(text, str) else text
    # Escaping "/" keeps the marker of --split-input-file out of names.
    escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\/' else f"\\{b:02X}" for b in data)
    return f'"{"".join(escaped)}"'


def _dense(values: Array, dtype: DType) -> str:
    if dtype.is_block_scaled or dtype is DType.MXINT8:
        return _typed_dense(values, dtype)
    if not values.size:
        body = ""
    elif dtype.is_float:  # only the bytes keep every NaN as it is
        body = f'"0x{values.tobytes().hex().upper()}"'
    else:  # the bytes of a bool tensor differ between versions
        body = json.dumps(values.tolist())
    return f"dense<{body}> : {_tensor_type(dtype, values.shape)}"


def _typed_dense(values: Array, dtype: DType) -> str:
    """For element types that MLIR has not built in. The scales are a part of the type."""
    kind = _tensor_type(dtype, values.shape)
    if dtype.is_block_scaled:
        values, scales = split_blocks(values)
        factors = DType.F8UE8M0.widen(scales)
        if np.isnan(factors).any():  # it reads any scale in hexadecimal as the least one
            raise ValueError("MLIR has no way to say that the scale of a constant's block is NaN")
        listed = ", ".join(f"{factor:.8e}" for factor in factors.flat)
        kind = f"{kind.removesuffix('>>')}, {{{listed}}}>>"
    if dtype.value_t is DType.MXINT8:
        words = [f"{code} : i8" for code in values.flat]
    else:
        name = ELEMENT_TYPES[dtype.value_t]
        words = [f"0x{code:02X} : {name}" for code in values.view(np.uint8).flat]
    nested = json.dumps(np.array(words).reshape(values.shape).tolist()).replace('"', "")
    return f"dense<{kind} : {nested}>"


def _element(value: Any, dtype: DType) -> str:
    stored = dtype.narrow([value])
    if dtype is DType.BOOL:
        return json.dumps(stored.item())
    number = f"0x{stored.tobytes()[::-1].hex().upper()}" if dtype.is_float else stored.item()
    return f"{number} : {ELEMENT_TYPES[dtype]}"


def _dtype_of(values: Array, declared: DType | None) -> DType:
    """The declared type, unless an invalid graph holds values of another."""
    if declared and declared.storage == values.dtype:
        return declared
    fitting = (dtype for dtype in reversed(DType) if dtype is not DType.MXINT8)
    return next(dtype for dtype in fitting if dtype.storage == values.dtype)


class _Printer:
    def __init__(self, graph: Graph, llvm: int, name: str) -> None:
        self.graph, self.llvm, self.name = graph, llvm, name
        self.numbers = count()

    def lines(self) -> Iterator[str]:
        main = self.graph.main
        for node in self.graph.nodes():
            if _is_declaration(node):
                yield f"{self.opening(node, main, {})} : () -> ()"
        properties = [
            f"sym_name = {_string(self.name)}",
            f"function_type = {_types(main, main.inputs)} -> {_types(main, main.outputs)}",
        ]
        for key, names in ("arg_attrs", main.inputs), ("res_attrs", main.outputs):
            entries = ", ".join(f"{{tosa.tensor_name = {_string(name)}}}" for name in names)
            if names:
                properties.append(f"{key} = [{entries}]")
        yield f'"func.func"() <{{{", ".join(properties)}}}> ({{'
        yield from self.nested_lines()
        yield "}) : () -> ()"

    def nested_lines(self) -> Iterator[str]:
        """Control flow can be nested more deeply than Python's calls, so this keeps a stack."""
        stack, regions = {"main": self.region(self.graph.main, "func.return")}, 0
        while stack:
            item = next(stack[next(reversed(stack))], None)
            if item is None:
                stack.popitem()
            elif isinstance(item, str):
                yield "  " * (len(stack) - 1) + item
            else:
                (name,) = item
                if name in stack or name not in self.graph.blocks:
                    raise ValueError(f"the block {name!r} is missing, or calls itself")
                if (regions := regions + 1) > _MAX_REGIONS:
                    raise ValueError(f"the graph needs more than {_MAX_REGIONS} MLIR regions")
                stack[name] = self.region(self.graph.blocks[name], "tosa.yield")

    def region(self, block: Block, terminator: str) -> Iterator[str | tuple[str]]:
        """The lines of a block, and in a tuple the name of each block that goes in between."""
        values: dict[str, str] = {}
        arguments = (
            f"{self.define(name, values)}: {type_text(_tensor(block, name))}"
            for name in block.inputs
        )
        yield f"^bb0({', '.join(arguments)}):"
        for node in block.nodes:
            if _is_declaration(node):
                continue
            line = self.opening(node, block, values)
            if node.outputs:
                line = f"{', '.join(self.define(name, values) for name in node.outputs)} = {line}"
            called = [each for each in OPERATORS[node.op].attributes if each.kind is Kind.GRAPH]
            for position, attribute in enumerate(called):
                yield "  }, {" if position else f"  {line} ({{"
                yield (node.attributes[attribute.name],)
                line = "})"
            yield f"  {line} : {_types(block, node.inputs)} -> {_types(block, node.outputs)}"
        returned = f"{_operands(block.outputs, values)} : {_types(block, block.outputs)}"
        yield f'  "{terminator}"{returned} -> ()'

    def define(self, name: str, values: dict[str, str]) -> str:
        if name in values:
            raise ValueError(f"the tensor {name!r} is written twice")
        values[name] = f"%{next(self.numbers)}"
        return values[name]

    def opening(self, node: Node, block: Block, values: dict[str, str]) -> str:
        """An operation's name, operands and properties."""
        properties = ", ".join(
            f"{self.key(node, attribute)} = {text}"
            for attribute in OPERATORS[node.op].attributes
            if (text := self.attribute(attribute, node, block))
        )
        call = f'"tosa.{node.op.lower()}"{_operands(node.inputs, values)}'
        return f"{call} <{{{properties}}}>" if properties else call

    def key(self, node: Node, attribute: Attribute) -> str:
        if attribute.name != "variable":
            return attribute.name
        return "sym_name" if self.llvm >= 24 and _is_declaration(node) else "name"

    def attribute(self, attribute: Attribute, node: Node, block: Block) -> str | None:
        value = node.attributes.get(attribute.name)
        if value is None or (attribute.since != "1.0" and not value):
            return None
        operands = node.outputs if attribute.kind is Kind.VALUES else node.inputs + node.outputs
        dtype = _tensor(block, operands[0]).dtype if operands else node.attributes.get("type")
        if attribute.enumeration:
            is_unset = value not in attribute.enumeration.values
            if is_unset and dtype and not attribute.applies_to(dtype):
                return None
            return self.enumerator(attribute.enumeration, value)
        match attribute.kind:
            case Kind.INT:
                return f"{value} : i32"
            case Kind.INTS:
                element = "i32" if attribute.role is Role.PERMUTATION else "i64"
                numbers = ", ".join(map(str, value))
                return f"array<{element}: {numbers}>" if numbers else f"array<{element}>"
            case Kind.BOOL:
                return json.dumps(bool(value))
            case Kind.DTYPE:
                return ELEMENT_TYPES[value]
            case Kind.ELEMENT:
                return _element(value, (dtype or DType.F32).value_t)
            case Kind.STRING if attribute.name == "variable" and self.name != "main":
                return _string(f"{self.name}.{value}")  # variables belong to the whole module
            case Kind.STRING | Kind.BYTES:
                return _string(value)
            case Kind.VALUES:
                return _dense(value, _dtype_of(value, dtype))
            case Kind.SHAPE:
                return _dense(np.array(value, np.int64), DType.SHAPE)
        return None  # a block is a region, not a property

    def enumerator(self, enumeration: Enumeration, value: str) -> str:
        if self.llvm < 24:
            return _string(value)
        if value not in enumeration.values:
            raise ValueError(f"MLIR has no {enumeration.name} outside the enumeration")
        return f"#tosa.{enumeration.name}<{value}>"


def _is_declaration(node: Node) -> bool:
    """Whether it is a variable's, which stands outside the function."""
    return node.op == "VARIABLE" and not node.inputs and not node.outputs


def _operands(names: Sequence[str], values: dict[str, str]) -> str:
    for name in names:
        if name not in values:
            raise ValueError(f"the tensor {name!r} is read before it is written")
    return f"({', '.join(values[name] for name in names)})"
