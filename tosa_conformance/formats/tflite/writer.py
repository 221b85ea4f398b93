"""The two dialects, and the way from a graph to the bytes of either."""

from collections.abc import Sequence
from functools import partial

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.formats.tflite.file import File
from tosa_conformance.formats.tflite.lowering import Dialect, LiteUse, Lowering
from tosa_conformance.formats.tflite.operators import GROUPS, OPERATORS
from tosa_conformance.formats.tflite.scales import Conflict
from tosa_conformance.formats.tflite.schema import ABSENT, TENSOR_TYPES
from tosa_conformance.formats.translation import Format, Original, need

TFLITE = Dialect(
    Format("TFLite", OPERATORS, has_group=lambda graph, group: True),
    b"TFL3",
    version=3,
    dtypes=TENSOR_TYPES,
    is_strict=True,
)
_ERRORS_IN_CIRCLE = (
    *("*.types", "*.not_broadcastable", "*.stride_range", "*.dilation_range", "*.kernel_range"),
    *("argmax.*", "reduce_*", "concat.*", "reverse.*", "reshape.*", "slice.*", "tile.*"),
    *("transpose.*", "pad.operand_rank", "pad.negative_padding", "*conv2d.operand_shape"),
    "matmul.operand_shape",
)
CIRCLE = Dialect(
    Format("Circle", OPERATORS, _ERRORS_IN_CIRCLE, True, TFLITE.format.has_group),
    b"CIR0",
    version=0,
    dtypes=TENSOR_TYPES.keys() - {DType.I16, DType.F16},
    is_strict=False,
)

# The ranks past which TFLite's converter refuses an operator: always, and where it broadcasts.
_MAX_RANK = dict.fromkeys(("PAD", "PADV2", "SLICE", "STRIDED_SLICE"), 5)
_MAX_BROADCAST_RANK = {
    **dict.fromkeys(("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "POW"), 4),
    **dict.fromkeys(("MAXIMUM", "MINIMUM", "SELECT_V2"), 5),
    **dict.fromkeys(("ADD", "SUB", "MUL", "DIV"), 6),
}


def write_model(graph: Graph, inputs: Sequence[Array] | None, dialect: Dialect) -> bytes:
    need(not (dialect.is_strict and graph.is_dynamic), "dynamic shapes")
    original = Original(graph, inputs, dialect.format)
    try:
        file = _lowered(Lowering(original, dialect, uses_relu6=True))
    except Conflict:
        file = _lowered(Lowering(original, dialect, uses_relu6=False))
    if dialect.is_strict:
        _check_ranks(file)
    return file.serialised(dialect.identifier, dialect.version)


def _lowered(lowering: Lowering) -> File:
    file, block = lowering.file, lowering.original.block
    file.inputs = [lowering.index(name) for name in block.inputs]
    lowering.original.translate(partial(_write, lowering))
    written = {operator.output for operator in file.operators}
    for index in map(lowering.index, block.outputs):
        is_own = index in written and index not in file.outputs
        shape = lowering.declared(index).shape
        file.outputs.append(index if is_own else lowering.reshaped(index, shape))
    for side, indices in ("input", file.inputs), ("output", file.outputs):
        for number, index in enumerate(indices):
            file.tensors[index].name = f"{side}_{number}"
    lowering.scales.settle()
    _pad_with_zeros(file)
    file.drop_unused()
    return file


def _write(lowering: Lowering, node: Node) -> LiteUse:
    use = LiteUse(lowering, node)
    if use.group and not use.group.is_layer:
        GROUPS[use.op](use, use.group)
        return use
    write, use.name, dtypes, shows_errors = OPERATORS[use.op]
    dtype = use.types[use.op == "SELECT"].dtype
    need(dtype.label in dtypes.split(), f"{use.op} on {dtype}")
    need(shows_errors or not lowering.original.broken_rule, f"{use.op} in an invalid graph")
    write(use)
    use.need_nan_mode()
    return use


def _pad_with_zeros(file: File) -> None:
    """Exporters write PAD where the value stands for 0, which the zero points now tell."""
    for operator in (each for each in file.operators if each.name == "PADV2"):
        value = file.tensors[operator.inputs[2]]
        assert value.data is not None
        if value.data.tobytes() == value.data.dtype.type(value.zero_point).tobytes():
            operator.name, operator.inputs = "PAD", operator.inputs[:2]


def _check_ranks(file: File) -> None:
    for operator in file.operators:
        shapes = {
            file.tensors[index].declared.shape for index in operator.inputs if index != ABSENT
        }
        limits = _MAX_RANK | (_MAX_BROADCAST_RANK if len(shapes) > 1 else {})
        rank = len(file.tensors[operator.output].declared.shape)
        need(rank <= limits.get(operator.name, rank), f"{operator.name} at rank {rank}")
