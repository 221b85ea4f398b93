"""The named values of a type that an operand may be filled with."""

from functools import cache

import numpy as np

from tosa_conformance.generators.data.named_values import named_values
from tosa_conformance.generators.graphs.builder import GraphBuilder
from tosa_conformance.generators.graphs.operand_forms import data_operands
from tosa_conformance.generators.graphs.steps import Seeds, Step
from tosa_conformance.generators.specs.planned_case import built_in_defaults
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import RuleKind, TypeRow
from tosa_conformance.oracle.analysis import Unpredictable
from tosa_conformance.oracle.interpreter import Interpreter


@cache
def telling_values(op: str, row: TypeRow, key: str) -> list[str]:
    """Leaves out those that no other operand could make legal, such as a divisor of zero."""
    record = OPERATORS[op]
    named = [each for each in record.input_operands if key == f"arguments.{each.name}"]
    variable = next((each.dtype for each in named or data_operands(record)), None)
    dtype = row.types.get(variable or "") or (
        record([], [], {}, GraphBuilder().context).fixed_dtype(variable)
        if variable and named
        else row.first
    )
    names = list(named_values(dtype))
    if not (record.elementwise and any(rule.kind is RuleKind.REQUIRE for rule in record.rules)):
        return names
    return [name for name in names if _is_legal(op, row, {key: name, "rank": 0})]


@np.errstate(all="ignore")
def _is_legal(op: str, row: TypeRow, settings: dict[str, object]) -> bool:
    builder = GraphBuilder()
    Step(builder, OPERATORS[op], row, {**built_in_defaults(op), **settings}, {}).add(Seeds(""))
    try:
        Interpreter(builder.graph).run(builder.inputs)
    except Unpredictable:
        return False
    return True
