"""The rules that follow from an operator's tables of arguments and types."""

from collections.abc import Sequence

from tosa_conformance.core.dtypes import Shape
from tosa_conformance.ops.base.arguments import Operand, Value

# The checks that tosa_execute_graph() makes against the Arguments and types tables.
SIGNATURE_RULES = {
    "operand_count": "The number of inputs or outputs is not the operator's.",
    "types": "The data types are in no row of the operator's Supported Data Types.",
    "operand_rank": "An operand has a rank that the operator does not take.",
    "operand_shape": "Sizes that the operator's arguments tie together differ.",
    "attribute": "An attribute has the wrong length, or a value outside its enumeration.",
}


def count_fits(operands: Sequence[Operand], values: Sequence[Value]) -> bool:
    if operands and operands[-1].is_list:
        return len(values) >= len(operands) - 1
    return len(values) == len(operands)


def rank_fits(operand: Operand, value: Value) -> bool:
    return value.rank == len(operand.sizes) if operand.sizes else value.rank >= operand.min_rank


def shapes_agree(operands: Sequence[tuple[Operand, Value]]) -> bool:
    named: dict[str, int | Shape] = {}
    for operand, value in operands:
        if operand.sizes:
            for name, size in zip(operand.sizes, value.shape, strict=True):
                if size != (int(name) if name.isdigit() else named.setdefault(name, size)):
                    return False
        elif operand.shape and named.setdefault(operand.shape, value.shape) != value.shape:
            return False
    return True
