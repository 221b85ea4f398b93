"""What is wrong with an operator of a model, in words that say how to mend it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Node
from tosa_conformance.formats.read_model import Flaw
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.oracle.analysis import Invalid, Violation

_POWERS = {2: "MUL(x, x)", 1: "IDENTITY(x)", -1: "RECIPROCAL(x)"}
_ON_BOOLS = {
    "EQUAL": "LOGICAL_NOT(LOGICAL_XOR(a, b))",
    "MUL": "LOGICAL_AND",
    "MINIMUM": "LOGICAL_AND",
    "MAXIMUM": "LOGICAL_OR",
    "REDUCE_MIN": "REDUCE_ALL",
    "REDUCE_MAX": "REDUCE_ANY",
    **{f"BITWISE_{name}": f"LOGICAL_{name}" for name in ("AND", "OR", "XOR", "NOT")},
}
_WIDENED = ("ADD", "SUB", "MAXIMUM", "MINIMUM", "ABS", "INTDIV", "REDUCE_SUM")
_WIDENED_INPUTS = ("EQUAL", "GREATER", "GREATER_EQUAL")


def flaw_of(node: Node, op: Operator | None, violation: Violation) -> Flaw:
    """`op` is None if the operands do not even exist."""
    sentences = [str(violation)]
    if op and op.inputs:
        inputs, outputs = (
            ", ".join(str(v.tensor) for v in side) for side in (op.inputs, op.outputs)
        )
        sentences.append(f"It got ({inputs}) -> ({outputs}).")
        if op.label("types") in violation.rules and op.types[0].types:
            row = max(op.types, key=lambda row: _nearness(op, row))
            spelled = ", ".join(f"{name} = {dtype}" for name, dtype in row.types.items())
            sentences.append(f"The nearest legal row has {spelled}.")
        sentences += (
            f"The exact legal spelling is {each}." for each in _legal_spelling(op, violation)
        )
    tensor = next(iter(node.outputs), "")
    return Flaw(node.op, tensor, " ".join(sentences), isinstance(violation, Invalid))


def _nearness(op: Operator, row: TypeRow) -> tuple[int, ...]:
    pairs = [(value.dtype, op.dtype_in(row, o)) for o, value in op.operands() if o.dtype]
    return (
        sum(mine is legal for mine, legal in pairs),
        sum(mine.is_float == legal.is_float for mine, legal in pairs),
        row.since == "1.0",
        sum(mine.bits <= legal.bits for mine, legal in pairs),
        -sum(abs(mine.bits - legal.bits) for mine, legal in pairs),
    )


def _legal_spelling(op: Operator, violation: Violation) -> Iterator[str]:
    """For the habits of exporters."""
    dtype = op.inputs[0].dtype
    if op.label("base_not_negative") in violation.rules:
        exponents = np.unique(op.inputs[1].values)
        if exponents.size == 1 and exponents[0] in _POWERS:
            yield f"{_POWERS[exponents[0]]}, in place of pow(x, {exponents[0]:g})"
    elif op.broadcasts and len({value.rank for value in op.inputs[:2]}) > 1:
        yield "a RESHAPE that gives the operands the same rank"
    elif op.label("types") not in violation.rules or not op.outputs:
        return
    elif op.name == "CAST":
        yield from _legal_cast(dtype, op.outputs[0].dtype)
    elif dtype is DType.BOOL and op.name in _ON_BOOLS:
        yield _ON_BOOLS[op.name]
    elif op.name == "CLAMP" and dtype is DType.I32:
        yield "MINIMUM(MAXIMUM(x, min_val), max_val)"
    elif dtype in (DType.I8, DType.I16) and op.name in _WIDENED + _WIDENED_INPUTS:
        yield f"a CAST to i32 before it{', and a CAST back after it' * (op.name in _WIDENED)}"


def _legal_cast(source: DType, result: DType) -> Iterator[str]:
    if source is result:
        yield "IDENTITY"
    elif source is DType.BOOL and result.is_float:
        yield f"a CAST to i8, and then one to {result}"
    elif source.is_float and result is DType.BOOL:
        yield "LOGICAL_NOT(EQUAL(x, 0))"
    elif source is DType.I64:
        yield f"a CAST to i32 and then one to {result}, if the values fit into i32"
    elif result is DType.I64:
        yield "a CAST to i32 and then one to i64, if the values fit into i32"


def described(flaws: Sequence[Flaw]) -> str:
    """A line for each kind of flaw, with every operator that has it."""
    alike: dict[tuple[str, str, bool], list[Flaw]] = defaultdict(list)
    for flaw in flaws:
        alike[flaw.op, flaw.why, flaw.is_invalid].append(flaw)
    lines = []
    for (op, why, is_invalid), some in alike.items():
        tensors = ", ".join(
            repr(each.tensor) + f" (line {each.line})" * bool(each.line) for each in some
        )
        what = "is invalid" if is_invalid else "has no defined result"
        where = (
            f"{op}, which writes" if len(some) == 1 else f"{len(some):,} uses of {op}, which write"
        )
        where = where if op else "the input"
        lines.append(f"the model {what} at {where} {tensors}: {why}")
    return "\n".join(lines)
