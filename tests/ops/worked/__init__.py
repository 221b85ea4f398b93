"""Results worked out from the specification, in one module for each family of operators.

To add one, append a `Worked` row to the family's WORKED list, or a `WorkedGraph` if the operator
needs a graph around it. Work it out from the pseudocode, never by running the oracle, and choose
values that a likely mistake would change. A family may also list `Broken` rows as UNPREDICTABLE
and as ERRORS. ../test_worked_results.py finds the modules and checks every row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

NAN, INF, MAX, MIN = math.nan, math.inf, 2**31 - 1, -(2**31)
T, F = True, False
IGNORE, PROPAGATE = {"nan_mode": "IGNORE"}, {"nan_mode": "PROPAGATE"}
GRID = [[1, 2, 3], [4, 5, 6]]


@dataclass(frozen=True)
class Use:
    """One operator with its arguments."""

    op: str
    types: str  # the start of its row of Supported Data Types
    operands: list
    attributes: dict


@dataclass(frozen=True)
class Worked(Use):
    """`expected` is a tuple unless there is exactly one output.

    Give floats to float64's precision: the check rounds them to the output's type.
    """

    expected: object
    unrounded: object = None  # the float64 reference, in a row whose subject is the rounding
    absolute_error: float = 0  # for sums of sines, whose zeros are inexact and have either sign


@dataclass(frozen=True)
class Broken(Use):
    rule: str


@dataclass(frozen=True)
class WorkedGraph:
    op: str
    build: Callable  # takes a GraphBuilder, and returns the names of the outputs
    invocations: list  # pairs of inputs and outputs, which run in order and share variables


def nhwc(rows):
    """One batch and one channel, in NHWC."""
    return [[[[pixel] for pixel in row] for row in rows]]
