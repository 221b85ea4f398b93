"""The operators, in the families of the specification. Importing a family registers it."""

import re

from tosa_conformance.core.errors import InputError, OutOfScopeError, unknown
from tosa_conformance.ops import (  # noqa: F401
    activation,
    binary,
    comparison,
    control_flow,
    convolution,
    data_layout,
    data_nodes,
    fft,
    image,
    matmul,
    pooling,
    reduction,
    scatter_gather,
    shape,
    type_conversion,
    unary,
    variable,
)
from tosa_conformance.ops.base.operator import OPERATORS, Operator

__all__ = ["OPERATORS", "REMOVED", "Operator", "operator_named"]

# The operators that the draft marks as removed in 1.1, by their codes in the flatbuffer.
REMOVED = {
    76: "MATMUL_T_BLOCK_SCALED",
    77: "CAST_FROM_BLOCK_SCALED",
    78: "CAST_TO_BLOCK_SCALED",
    94: "CONV2D_BLOCK_SCALED",
    97: "RESHAPE_BLOCK_SCALED",
    98: "ROW_GATHER_BLOCK_SCALED",
}


def operator_named(name: str) -> type[Operator]:
    spelling = name.upper().removeprefix("TOSA.")
    if spelling in REMOVED.values():
        successor = re.sub("(_FROM|_TO)?_BLOCK_SCALED", "", spelling)
        raise OutOfScopeError(
            f"the draft marks {spelling} as removed in 1.1; use {successor} with a bs32 type"
        )
    if spelling not in OPERATORS:
        raise InputError(unknown("operator", name, OPERATORS))
    return OPERATORS[spelling]
