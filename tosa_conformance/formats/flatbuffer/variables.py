"""Variables as Arm's model runs them: marked tensors, read and written through IDENTITY."""

from collections.abc import Mapping
from typing import NamedTuple

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Block, Node, Tensor


class StateTensor(NamedTuple):
    variable: str
    initial_value: Array | None


def without_variable_operators(block: Block) -> tuple[Block, dict[str, StateTensor]]:
    """The block as it is stored, and its marked tensors. Each is named after its variable."""
    stored = Block(block.inputs, block.outputs, dict(block.tensors))
    state = {}
    for node in block.nodes:
        name = node.attributes.get("variable", "")
        if node.op == "VARIABLE":
            stored.tensors[name] = Tensor(node.attributes["type"], node.attributes["var_shape"])
            state[name] = StateTensor(name, node.attributes["initial_value"])
        elif node.op == "VARIABLE_READ":
            stored.nodes.append(Node("IDENTITY", [name], node.outputs))
        elif node.op == "VARIABLE_WRITE":
            stored.nodes.append(Node("IDENTITY", node.inputs, [name]))
        else:
            stored.nodes.append(node)
    return stored, state


def with_variable_operators(stored: Block, state: Mapping[str, StateTensor]) -> Block:
    """The reverse. Any operator may touch a marked tensor; each use becomes a read or a write."""
    tensors = {name: tensor for name, tensor in stored.tensors.items() if name not in state}
    block = Block(stored.inputs, [], tensors)
    for name, (variable, initial_value) in state.items():
        declared = stored.tensors[name]
        attributes = {"var_shape": declared.shape, "type": declared.dtype}
        attributes_with_value = {**attributes, "initial_value": initial_value}
        block.nodes.append(Node("VARIABLE", [], [], {"variable": variable} | attributes_with_value))

    def copy_of(name: str) -> str:
        copy = f"{name}:{len(tensors)}"
        tensors[copy] = stored.tensors[name]
        return copy

    def read(name: str, into: str | None = None) -> str:
        if name not in state:
            return name
        into = into or copy_of(name)
        block.nodes.append(Node("VARIABLE_READ", [], [into], {"variable": state[name].variable}))
        return into

    def write(name: str, source: str) -> None:
        block.nodes.append(Node("VARIABLE_WRITE", [source], [], {"variable": state[name].variable}))

    for node in stored.nodes:
        is_copy = node.op == "IDENTITY" and len(node.inputs) == len(node.outputs) == 1
        if is_copy and node.outputs[0] in state:
            write(node.outputs[0], read(node.inputs[0]))
        elif is_copy and node.inputs[0] in state:
            read(node.inputs[0], into=node.outputs[0])
        else:
            outputs = [copy_of(name) if name in state else name for name in node.outputs]
            inputs = [read(name) for name in node.inputs]
            block.nodes.append(Node(node.op, inputs, outputs, node.attributes))
            for name, source in zip(node.outputs, outputs, strict=True):
                if name in state:
                    write(name, source)
    block.outputs = [read(name) for name in stored.outputs]
    return block
