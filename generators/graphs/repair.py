"""Replaces the few elements for which an elementwise operator would be unpredictable."""

from collections.abc import Sequence

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import RuleKind, Value


def failing(op: Operator) -> Array:
    """The result elements at which some REQUIRE fails."""
    fails = np.zeros(op.outputs[0].shape, bool)
    for rule in op.rules:
        if rule.kind is RuleKind.REQUIRE:
            holds = np.asarray(rule.test(op))
            if not holds.all():
                fails |= ~holds if holds.shape in ((), fails.shape) else True
                if holds.ndim == 0:
                    break  # later rules may rest on this one
    return fails


def repaired(op: Operator, changeable: Sequence[int]) -> Operator:
    """Try 1, then 0, in each operand that may change, and last 1 in all of them together."""
    attempts = [([at], value) for value in (1, 0) for at in reversed(changeable)]
    for positions, value in [*attempts, (list(changeable), 1)]:
        fails = failing(op)
        if not fails.any():
            break
        still_fails = failing(_with_value(op, positions, fails, value))
        op = _with_value(op, positions, fails & ~still_fails, value)
    return op


def _with_value(op: Operator, positions: Sequence[int], where: Array, value: int) -> Operator:
    inputs = list(op.inputs)
    for position in positions:
        old = inputs[position]
        broadcast_axes = tuple(axis for axis, size in enumerate(old.shape) if size == 1)
        mask = where.any(axis=broadcast_axes, keepdims=True)
        inputs[position] = Value(old.tensor, old.dtype.narrow(np.where(mask, value, old.values)))
    return op.with_inputs(inputs)
