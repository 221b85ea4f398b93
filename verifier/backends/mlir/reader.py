"""Reads back the function that `mlir-opt` prints in the generic form, if it has no regions."""

import re
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.graph import DYNAMIC, Block, Graph, Node, Tensor
from tosa_conformance.formats.mlir import ELEMENT_TYPES
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Attribute, Kind

_DTYPES = {text: dtype for dtype, text in ELEMENT_TYPES.items()}
_TYPE = r"tensor<[^>]*>|!tosa\.shape<\d+>"
_ARGUMENT = re.compile(rf"(%arg\d+): ({_TYPE})")
_OPERATION = re.compile(
    r'^ *(?:%(?P<result>\w+)(?::\d+)? = )?"(?P<name>[\w.]+)"\((?P<operands>[^)]*)\)'
    r"(?: <\{(?P<properties>.*)\}>)?(?P<rest>.*)$",
    re.MULTILINE,
)


def read_function(text: str, version: str) -> Graph:
    block = Block()
    for name, declared in _ARGUMENT.findall(text):
        block.inputs.append(name)
        block.tensors[name] = _tensor(declared)
    for found in _OPERATION.finditer(text):
        operands = re.findall(r"%[\w#]+", found["operands"])
        if found["name"] == "func.return":
            block.outputs = operands
        elif found["name"] not in ("builtin.module", "func.func"):
            block.nodes.append(_node(found, operands, block))
    return Graph({"main": block}, version)


def _node(found: re.Match[str], operands: list[str], block: Block) -> Node:
    op = found["name"].removeprefix("tosa.").upper()
    if op not in OPERATORS or not found["result"] or "({" in found["rest"] or "VARIABLE" in op:
        raise Unsupported(f"the adapter cannot read {found['name']} back")
    results = [_tensor(each) for each in re.findall(_TYPE, found["rest"].rpartition("->")[2])]
    first = f"%{found['result']}"
    outputs = [first] if len(results) == 1 else [f"{first}#{i}" for i in range(len(results))]
    block.tensors.update(zip(outputs, results, strict=True))
    pieces = re.split(r"(?:^|, )(\w+) = ", found["properties"] or "")
    properties = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    attributes = {
        each.name: _attribute(each, properties.get(each.name), results[0])
        for each in OPERATORS[op].attributes
    }
    return Node(op, operands, outputs, attributes)


def _tensor(text: str) -> Tensor:
    kind, _, inside = text.removesuffix(">").partition("<")
    if kind == "!tosa.shape":
        return Tensor(DType.SHAPE, (int(inside),))
    *sizes, element = inside.split("x")
    if element not in _DTYPES:
        raise Unsupported(f"the adapter cannot read {text} back")
    return Tensor(_DTYPES[element], tuple(DYNAMIC if n == "?" else int(n) for n in sizes))


def _attribute(attribute: Attribute, text: str | None, result: Tensor) -> Any:
    if attribute.enumeration:
        return re.findall(r"[A-Z][A-Z_]+", text)[0] if text else attribute.enumeration.values[0]
    if text is None:
        return False
    literal = text.partition(" : ")[0]
    match attribute.kind:
        case Kind.BOOL:
            return literal == "true"
        case Kind.INT:
            return int(literal)
        case Kind.INTS:
            return tuple(map(int, re.findall(r"-?\d+", literal.partition(":")[2])))
        case Kind.DTYPE:
            return _DTYPES[literal]
        case Kind.ELEMENT:
            return result.dtype.widen(result.dtype.narrow([_number(literal, result.dtype)])).item()
        case Kind.VALUES:
            return _array(literal.removeprefix("dense<").removesuffix(">"), result)
    raise Unsupported(f"the adapter cannot read {attribute.name} back")


def _array(body: str, declared: Tensor) -> Array:
    words = re.findall(r"[^][, ]+", body)
    values = declared.dtype.narrow([_number(word, declared.dtype) for word in words])
    if len(words) == 1:
        return np.full(declared.shape, values[0], declared.dtype.storage)
    return values.reshape(declared.shape)


def _number(word: str, dtype: DType) -> float:
    if dtype is DType.BOOL:
        return word == "true"
    if word.startswith("0x"):  # a float that has no exact decimal form, as its bits
        bits = int(word, 16).to_bytes(dtype.storage.itemsize, "little")
        return float(np.frombuffer(bits, dtype.storage)[0])
    return float(word) if dtype.is_float else int(word)
