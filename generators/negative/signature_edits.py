"""The edits that break an operator's Arguments and types tables, derived from its record."""

from collections.abc import Callable, Iterator
from typing import Any

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand, TypeRow

Edits = Iterator[tuple[str, dict[str, Any]]]

_WRONG_TYPES = (DType.I8, DType.I16, DType.F32, DType.I32, DType.F16, DType.I48)


def _operands(record: type[Operator]) -> tuple[Operand, ...]:
    return record.input_operands + record.output_operands


def _operand_count(record: type[Operator], row: TypeRow) -> Edits:
    inputs, outputs = record.input_operands, record.output_operands
    if not any(operand.is_list for operand in inputs):
        yield "extra_input", {"extra": "input"}
        if inputs:
            yield "missing_input", {"drop_inputs": 1}
    elif len(inputs) > 1:
        yield "no_input", {"drop_inputs": 1 << 10}
    if not any(operand.is_list for operand in outputs):
        yield "extra_output", {"extra": "output"}


def _types(record: type[Operator], row: TypeRow) -> Edits:
    """Only types that no version allows, so that a newer backend is not blamed."""
    operands = _operands(record)
    variables = [each.dtype for each in operands] + [a.type_variable for a in record.attributes]

    def is_legal(changes: dict[str, DType]) -> bool:
        types = {name: t for name, t in {**row.types, **changes}.items() if name in variables}
        return any(types.items() <= other.types.items() for other in record.types)

    if record.types[0].types:
        # Every variable that has the first one's type keeps in step with it.
        alike = [name for name, dtype in row.types.items() if dtype is row.first]
        wrong = next((t for t in _WRONG_TYPES if not is_legal(dict.fromkeys(alike, t))), None)
        if wrong:
            yield "unsupported", {"retype": {name.lower(): wrong.label for name in alike}}
    for operand in operands:
        variable = operand.dtype
        if variable and (len(operands) > 1 or variable not in row.types):
            alone = variable in row.types and variables.count(variable) == 1
            wrong = next(
                dtype
                for dtype in _WRONG_TYPES[2:]
                if dtype is not row.types.get(variable)
                and not (alone and is_legal({variable: dtype}))
            )
            yield f"type_of_{operand.name}", {"retype": {operand.name.lower(): wrong.label}}


def _operand_rank(record: type[Operator], row: TypeRow) -> Edits:
    tensors = [operand for operand in _operands(record) if not operand.is_shape]
    for operand in tensors:
        if operand.sizes:
            yield f"rank_of_{operand.name}", {"append_axis": operand.name.lower()}
    if scalars := {operand.name.lower(): () for operand in tensors if operand.min_rank}:
        yield "rank_0", {"reshape": scalars}


def _operand_shape(record: type[Operator], row: TypeRow) -> Edits:
    seen: set[str | None] = set()
    for operand in _operands(record):
        key = operand.name.lower()
        for axis, size in enumerate(operand.sizes or ()):
            if size in seen or size.isdigit():
                yield f"{key}_{size}", {"grow": {key: axis}}
            seen.add(size)
        if operand.shape and not operand.sizes:
            if operand.shape in seen:
                yield f"{key}_size", {"grow": {key: -1}}
                yield f"{key}_rank", {"append_axis": key}
            seen.add(operand.shape)


def _attribute(record: type[Operator], row: TypeRow) -> Edits:
    for attribute in record.attributes:
        name = attribute.name
        if attribute.length:
            yield f"short_{name}", {"drop_item": name}
            yield f"long_{name}", {"append_item": {name: 1}}
        elif attribute.enumeration and attribute.applies_to(row.first):
            yield f"unknown_{name}", {"set": {name: "unknown"}, "keep_output": True}


SIGNATURE_EDITS: dict[str, Callable[[type[Operator], TypeRow], Edits]] = {
    "operand_count": _operand_count,
    "types": _types,
    "operand_rank": _operand_rank,
    "operand_shape": _operand_shape,
    "attribute": _attribute,
}
