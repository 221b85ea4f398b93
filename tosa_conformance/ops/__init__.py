"""The operators, in the families of the specification. Importing a family registers it."""

from tosa_conformance.core.errors import InputError, unknown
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

__all__ = ["OPERATORS", "Operator", "operator_named"]


def operator_named(name: str) -> type[Operator]:
    try:
        return OPERATORS[name.upper().removeprefix("TOSA.")]
    except KeyError:
        raise InputError(unknown("operator", name, OPERATORS)) from None
