"""The named values of a type that an operand may be filled with."""

from dataclasses import replace
from functools import cache

from tosa_conformance.generators.data.named_values import named_values
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.steps import Seeds, Step
from tosa_conformance.generators.specs.defaults import built_in_defaults
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import RuleKind, TypeRow
from tosa_conformance.oracle.analysis import Violation
from tosa_conformance.oracle.interpreter import Interpreter


@cache
def telling_values(op: str, row: TypeRow, name: str) -> list[str]:
    """For the named operand, or with no name for all data operands.

    It leaves out those that no other operand could make legal, such as a divisor of zero.
    """
    record = OPERATORS[op]
    named = [each for each in record.input_operands if each.name == name]
    variable = next((each.dtype for each in named or record.data_operands), None)
    dtype = row.types.get(variable or "")
    if dtype is None and variable and named:
        dtype = record([], [], {}, GraphBuilder().context).fixed_dtype(variable)
    values = list(named_values(dtype or row.first))
    if not (record.elementwise and any(rule.kind is RuleKind.REQUIRE for rule in record.rules)):
        return values
    scalar = replace(built_in_defaults(record.name), rank=0)

    def filled_with(value: str) -> StepSettings:
        return scalar.with_arguments({name: value}) if name else replace(scalar, data=value)

    return [value for value in values if _is_legal(filled_with(value), row)]


def _is_legal(settings: StepSettings, row: TypeRow) -> bool:
    builder = GraphBuilder()
    try:
        Step(builder, settings, row, {}).add(Seeds(""))
        Interpreter(builder.graph).run(builder.inputs)
    except Violation:
        return False
    return True
