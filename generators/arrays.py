"""Reads a user's array as one input of a graph. Nothing is reshaped or wrapped to fit."""

from collections.abc import Callable

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph
from tosa_conformance.formats.tensor_files import decode_tensor
from tosa_conformance.ops import OPERATORS

MAX_FILE_BYTES = 8 * limits.MAX_ELEMENTS + 4096


def as_input(
    graph: Graph, name: str, file: str, read: Callable[[str], bytes], *, unsigned: bool = False
) -> Array:
    """`read` gives the contents of the `.npy` file, and of the one with its scales."""
    tensor = graph.main.tensors[name]
    try:
        array = decode_tensor(file, read, tensor)
        if not tensor.admits(array.shape):
            raise ValueError(f"it has shape {list(array.shape)}")
        return _stored_as(
            tensor.dtype, array, unsigned=unsigned or _is_read_as_unsigned(graph, name)
        )
    except ValueError as error:
        raise InputError(f"{file}: it cannot be {name!r}, a {tensor}: {error}") from None


def _stored_as(dtype: DType, array: Array, *, unsigned: bool) -> Array:
    """Arm's tools keep narrow integers in wider files, and unsigned ones as they are."""
    if not (dtype.is_integer and array.dtype.kind in "iu"):
        if array.dtype != dtype.storage:
            raise ValueError(f"it holds {array.dtype}")
        return array
    least, most = -(1 << (dtype.bits - 1)), (1 << dtype.bits) - 1 if unsigned else dtype.maximum
    for value in (int(array.min()), int(array.max())) if array.size else ():
        if not least <= value <= most:
            raise ValueError(f"it holds {value}, which is outside {least} to {most}")
    return dtype.narrow(array)


def _is_read_as_unsigned(graph: Graph, name: str) -> bool:
    """Tensors have no sign of their own: RESCALE and CAST have flags for their operands'."""
    return any(
        node.attributes.get(operand.unsigned_by or "")
        for node in graph.main.nodes
        for operand, given in zip(OPERATORS[node.op].input_operands, node.inputs, strict=False)
        if given == name
    )
