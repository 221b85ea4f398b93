"""What each tensor of a model is used for, by the operators that it reaches."""

from collections import defaultdict
from dataclasses import dataclass, field

from tosa_conformance.core.graph import Block
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.scatter_gather import Scatter


@dataclass
class Purpose:
    roles: set[Role | None] = field(
        default_factory=set
    )  # of the operands that it, or a copy of it, is
    # Of it, or of any integer that is computed from it:
    rows: int = 0  # the size of the smallest table into which it leads, if there is one
    is_scattered: bool = False  # it says where SCATTER writes

    def leads_like(self, other: "Purpose") -> None:
        self.rows = min(filter(None, (self.rows, other.rows)), default=0)
        self.is_scattered |= other.is_scattered


def purposes(block: Block) -> dict[str, Purpose]:
    """One pass from the last operator to the first, so each result is known before its inputs."""
    found: dict[str, Purpose] = defaultdict(Purpose)
    for node in reversed(block.nodes):
        record = OPERATORS[node.op]
        is_integer = all(block.tensors[name].dtype.is_integer for name in node.outputs)
        for position, name in enumerate(node.inputs):
            operand = record.input_operands[min(position, len(record.input_operands) - 1)]
            found[name].roles.add(operand.role)
            if operand.role is Role.INDICES:
                rows = block.tensors[node.inputs[0]].shape[1]
                found[name].leads_like(Purpose(rows=rows, is_scattered=record is Scatter))
            elif record.moves_data or (record.elementwise and is_integer):
                for later in (found[output] for output in node.outputs):
                    found[name].leads_like(later)
                    found[name].roles |= later.roles if record.moves_data else set()
    return found
