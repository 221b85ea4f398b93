"""TOSA's integers have no sign of their own. Where MLIR's have one, the result must not change."""

from tosa_conformance.formats.mlir.syntax import Operation
from tosa_conformance.ops import Operator

# They give the same bits, whichever way their operands are read.
_SIGNLESS = {"CONST", "CUSTOM", "EQUAL", "SELECT", "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT"}
_SIGNLESS |= {"BITWISE_AND", "BITWISE_OR", "BITWISE_XOR", "BITWISE_NOT", "CLZ", "DIM"}


def why_not_unsigned(record: type[Operator], op: Operation) -> str | None:
    """None if the operation means the same on the types that store its tensors."""
    unsigned = [each for each in (*op.operand_types, *op.result_types) if each.is_unsigned]
    if not unsigned or record.name in _SIGNLESS or record.moves_data or record.hands_on_tensors:
        return None
    if record.name == "RESCALE":
        sides = ("input_unsigned", op.operand_types[:1]), ("output_unsigned", op.result_types[:1])
        unset = (
            key
            for key, kinds in sides
            if op.attributes.get(key) != "true"
            for each in kinds
            if each.is_unsigned
        )
        return next((f"A tensor is unsigned, but {key} is false." for key in unset), None)
    from_floats = any(each.tensor and each.tensor.dtype.is_float for each in op.operand_types)
    if record.name == "CAST" and not from_floats:
        return None  # it has a flag for its input, and keeps an integer's low bits
    return f"It has the type {unsigned[0].element}, but TOSA computes it on signed integers."
