"""The text of docs/operators.md, which `references.py` writes."""

from collections.abc import Iterator
from itertools import groupby

from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Attribute, Kind, Operand, RuleKind, TypeRow
from tosa_conformance.ops.base.signature import SIGNATURE_RULES

_INTRODUCTION = """\
# Operators

`scripts/references.py` writes this page from the code. [The glossary](glossary.md) has its terms.

- **Inputs and outputs** are in the order of `node.inputs` and `node.outputs`. Each has a type, or a
  variable of the type rows, and then the names of its sizes if its rank is fixed. A *constant*
  operand comes from a CONST, unless the backend has EXT-DYNAMIC. A `shape` is a shape_t: a list of
  sizes that is known at compile time.
- **Attributes** are the keys of `node.attributes`, with the Python type of each value.
- **Type rows** are the combinations of types that the operator takes. Each is listed under the
  profile or extensions that a backend must claim to get such cases.
- **Rules** have the labels that reports use. A graph that breaks an ERROR_IF must be rejected. One
  that breaks a REQUIRE has no defined result, so no case does.

Besides its own rules, an operator has those of these ERROR_IFs that its arguments allow:
"""
_PYTHON_TYPES = {
    Kind.INT: "`int`",
    Kind.INTS: "`tuple[int, ...]`",
    Kind.BOOL: "`bool`",
    Kind.DTYPE: "`DType`",
    Kind.ELEMENT: "`int` or `float`, a value of the input's type",
    Kind.STRING: "`str`",
    Kind.BYTES: "`bytes`",
    Kind.GRAPH: "`str`, a key of `graph.blocks`",
    Kind.VALUES: "`numpy.ndarray`",
    Kind.SHAPE: "`tuple[int, ...]`",
}


def page() -> str:
    lines = [_INTRODUCTION, *(f"- `{name}`: {text}" for name, text in SIGNATURE_RULES.items())]
    for name in sorted(OPERATORS):
        lines += _section(OPERATORS[name])
    return "\n".join(lines) + "\n"


def _section(record: type[Operator]) -> Iterator[str]:
    yield f"\n## {record.name}\n"
    for title, operands in ("Inputs", record.input_operands), ("Outputs", record.output_operands):
        yield f"- {title}: {'; '.join(map(_operand, operands)) or 'none'}"
    if record.attributes:
        yield f"- Attributes: {'; '.join(map(_attribute, record.attributes))}"
    variables = ", ".join(f"`{name}`" for name in record.types[0].types)
    yield f"- Type rows ({variables}):" if variables else "- It takes any type, and needs:"
    for needs, rows in groupby(sorted(record.types, key=_needs), _needs):
        names = ", ".join(f"`{row.name}`" for row in rows)
        yield f"  - {needs[1]}: {names}" if variables else f"  - {needs[1]}"
    for rule in record.rules:
        kind = "ERROR_IF" if rule.kind is RuleKind.ERROR_IF else "REQUIRE"
        yield f"- {kind} `{rule.name}`{_since(rule.since)}: {' '.join(rule.text.split())}"


def _since(version: str) -> str:
    return "" if version == "1.0" else f" (TOSA {version})"


def _operand(operand: Operand) -> str:
    sizes = f"[{', '.join(operand.sizes)}]" if operand.sizes else ""
    notes = [f"`{operand.dtype}{sizes}`" if operand.dtype else "any type"]
    notes += ["a list"] if operand.is_list else []
    notes += ["constant"] if operand.constant else []
    return f"**{operand.name}** {', '.join(notes)}"


def _attribute(attribute: Attribute) -> str:
    if attribute.enumeration:
        kind = "`str`, " + " or ".join(f'`"{value}"`' for value in attribute.enumeration.values)
    else:
        kind = _PYTHON_TYPES[attribute.kind]
    length = f" of {attribute.length}" if attribute.length else ""
    return f"**{attribute.name}** {kind}{length}{_since(attribute.since)}"


def _needs(row: TypeRow) -> tuple[str, str]:
    options = sorted(" + ".join(sorted(option, reverse=True)) for option in row.needs)
    return row.since, " or ".join(options) + _since(row.since)
