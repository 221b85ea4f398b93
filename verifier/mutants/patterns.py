"""Ways to look around an operator, as a compiler's pattern does."""

from typing import Any

from tosa_conformance.core.graph import Block, Node
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.data_layout import Reshape
from tosa_conformance.verifier.mutants.helpers import producer


def both_orders(op: Operator) -> list[tuple[Any, Any]]:
    first, second = op.inputs[:2]
    return [(first, second), (second, first)]


def before(value: Value, family: Any) -> Any:
    """The value from which a chain of such operators starts."""
    while isinstance(producer(value), family):
        value = producer(value).inputs[0]
    return value


def origin(value: Value, skipped: Any = Reshape) -> Any:
    """The producer, looking through operators of one family."""
    return producer(before(value, skipped))


def place(op: Any) -> tuple[Node, Block]:
    """Where the operator that is now running stands in the graph."""
    node, block = op.context.place
    return node, block


def users(block: Block, name: str, kind: str) -> list[Node]:
    return [node for node in block.readers(name) if node.op == kind]
