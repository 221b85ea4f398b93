"""The part of the API that backends call. Each of their processes imports it, so it stays light."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Node
from tosa_conformance.ops import OPERATORS
from tosa_conformance.oracle.analysis import Analysis, Invalid, Unpredictable
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Rejected
from tosa_conformance.verifier.backends.builtin import Builtin


@standard_arithmetic()
def evaluate(model: Model, inputs: Sequence[Array]) -> list[Array]:
    """Run a graph once on the oracle. Raises Rejected if it is invalid."""
    return [output.copy() for output in Builtin().run(model, inputs)]


@standard_arithmetic()
def validate(model: Model, inputs: Sequence[Array] | None = None) -> None:
    """Raise Rejected if the graph breaks an ERROR_IF, as far as that shows without running it.

    A graph with dynamic sizes needs its inputs.
    """
    if model.graph.is_dynamic and inputs is None:
        raise InputError("the graph has dynamic sizes, so `validate` needs its inputs")
    try:
        with suppress(Unpredictable):  # such a graph need not be rejected
            Analysis(model.sized_for(inputs or ())).check()
    except Invalid as error:
        raise Rejected(str(error)) from None


def operands(node: Node) -> dict[str, Any]:
    """The tensor that each input and output is, by the specification's name for the operand.

    An operand that is a list gives a list. One that an invalid graph lacks is left out.
    """
    record, named = OPERATORS[node.op], dict[str, Any]()
    for side, tensors in (
        (record.input_operands, node.inputs),
        (record.output_operands, node.outputs),
    ):
        for position, operand in enumerate(side):
            if operand.is_list:
                named[operand.name] = tensors[position:]
            elif position < len(tensors):
                named[operand.name] = tensors[position]
    return named
