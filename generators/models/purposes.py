"""What each tensor of a model is used for, by the operators that it reaches."""

from collections import defaultdict
from dataclasses import dataclass, field

from tosa_conformance.core.graph import Block
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.reduction import ReduceSum
from tosa_conformance.ops.scatter_gather import Scatter

_LEGAL_AS_ZERO = (Role.ZERO_POINT, Role.OUTPUT_ZERO_POINT, None)  # the last is MUL's shift


@dataclass
class Purpose:
    roles: set[Role | None] = field(
        default_factory=set
    )  # of the operands that it, or a copy of it, is
    is_best_zero: bool = False  # it is a zero point or the like, for which only 0 is always legal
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
            found[name].is_best_zero |= operand.constant and operand.role in _LEGAL_AS_ZERO
            if operand.role is Role.INDICES and len(block.tensors[node.inputs[0]].shape) > 1:
                rows = block.tensors[node.inputs[0]].shape[1]
                found[name].leads_like(Purpose(rows=rows, is_scattered=record is Scatter))
            elif record.moves_data or (record.elementwise and is_integer):
                for later in (found[output] for output in node.outputs):
                    found[name].leads_like(later)
                    found[name].roles |= later.roles if record.moves_data else set()
                    found[name].is_best_zero |= later.is_best_zero and record.moves_data
            elif record is ReduceSum and is_integer:  # as exporters flatten an index
                found[name].is_scattered |= any(found[each].is_scattered for each in node.outputs)
    return found
