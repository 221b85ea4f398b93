"""The memory that tosa_runner.c watches, and its faults in words."""

import struct
from typing import NamedTuple

from tosa_conformance.core.graph import Block
from tosa_conformance.formats.raw import byte_size
from tosa_conformance.ops import OPERATORS

GUARD_BYTES = 32  # on each side, as in tosa_runner.h
_WROTE_BEFORE, _CHANGED, _IN_SCRATCH = 1, 3, 4
_FAULT = struct.Struct(">BII")


class Region(NamedTuple):
    tensor: str
    is_given: bool  # it holds an input or a constant, and no result


def regions_of(main: Block) -> list[Region]:
    """In the order by which a log names them. An output that is also given has two."""
    given = dict.fromkeys([*main.inputs, *main.constants()])
    results = (name for name in main.tensors if name not in given or name in main.outputs)
    known = (name for name in given if name in main.tensors)
    return [*(Region(name, False) for name in results), *(Region(name, True) for name in known)]


def interface_of(main: Block) -> Block:
    """All that a board sees of a graph that comes as a .tflite file."""
    tensors = {name: main.tensors[name] for name in (*main.inputs, *main.outputs)}
    return Block(main.inputs, main.outputs, tensors)


def describe_fault(fault: bytes, main: Block) -> str:
    """The first line names the kind of fault, and the second its place."""
    if len(fault) != _FAULT.size:
        return "memory fault"
    kind, number, offset = _FAULT.unpack(fault)
    regions, where = regions_of(main), f"It is buffer {number} of those that the case asked for."
    what, size = "a scratch buffer", None
    if kind < _IN_SCRATCH and number < len(regions):
        name = regions[number].tensor
        what, size = _role_of(regions[number], main), byte_size(main.tensors[name])
        where = f"The tensor is {name}, {main.tensors[name]}."
    if kind == _CHANGED:
        first = "" if offset == size else f" The first byte that differs is at {offset}."
        return f"memory fault: it changed {what}\n{where}{first}"
    side = "before the start" if kind % _IN_SCRATCH == _WROTE_BEFORE else "past the end"
    return f"memory fault: it wrote {side} of {what}\n{where} The nearest byte is {offset} outside."


def _role_of(region: Region, main: Block) -> str:
    if not region.is_given:
        writer = main.producer(region.tensor)
        return f"the result of {writer.op}" if writer else "an output"
    for node in main.readers(region.tensor):
        for operand, name in zip(OPERATORS[node.op].input_operands, node.inputs, strict=False):
            if name == region.tensor:
                return f"the {operand.name} of {node.op}"
    return "an input"
