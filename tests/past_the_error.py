"""Carries a negative case on past its ERROR_IF, as the pseudocode does, to see if a REQUIRE fails.

Where the pseudocode has no meaning, as when it reads past the end of a list, the error stands.
"""

import math
from contextlib import suppress

import numpy as np

from tosa_conformance.ops.base.arguments import NotKnownYet, RuleKind, Value
from tosa_conformance.oracle.interpreter import Interpreter

NO_MEANING = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, NotKnownYet)


def reaches_outside(lasts, shape):
    """The REQUIRE of tensor_index_to_offset(), given the greatest index on each axis."""
    return any(last >= size for last, size in zip(lasts, shape, strict=False))


def argmax(op):
    kept = [size - 1 for axis, size in enumerate(op.input.shape) if axis != op.axis]
    return 0 <= op.axis < op.input.rank and reaches_outside(kept, op.output.shape)


def average_pool(op):
    """reciprocal_scale() requires that a window holds some input."""
    for axis in range(2):
        starts = np.arange(op.output.shape[1 + axis]) * op.stride[axis] - op.pad[2 * axis]
        ends = np.minimum(starts + op.kernel[axis], op.input.shape[1 + axis])
        if (ends <= np.maximum(starts, 0)).any():
            return op.input.dtype.is_integer
    return False


def clamp(op):
    """apply_clip_s() requires limits that are in order and are not NaN."""
    return not op.min_val <= op.max_val


def matmul_t(op):
    return 1 < op.B.shape[0] < op.A.shape[0]


def reshape(op):
    return math.prod(op.output.shape) > math.prod(op.input1.shape)


def resize(op):
    for axis, count in zip(op.axes, op.output.shape[1:3], strict=True):
        for sample in range(count):
            pixel, rest = divmod(sample * axis.denominator + axis.offset, axis.numerator)
            read = [max(pixel, 0), min(pixel + 1, axis.size - 1)]
            if op.mode != "BILINEAR":
                is_float = op.input.dtype.is_float
                later = rest / axis.numerator >= 0.5 if is_float else 2 * rest >= axis.numerator
                read = [read[later]]
            if not all(0 <= index < axis.size for index in read):
                return op.mode in ("BILINEAR", "NEAREST_NEIGHBOR")
    return False


def slice_(op):
    starts = op.start.ints[: op.output.rank]
    lasts = [start + size - 1 for start, size in zip(starts, op.output.shape, strict=True)]
    return min(starts) < 0 or reaches_outside(lasts, op.input1.shape)


def transpose(op):
    lasts = [size - 1 for size in op.output.shape]
    for axis, size in enumerate(op.output.shape):
        if op.perms[axis] < 0:
            raise IndexError
        lasts[op.perms[axis]] = size - 1
    return reaches_outside(lasts, op.input1.shape)


# The REQUIREs of the helper functions, which an operator's ERROR_IFs otherwise keep out of reach.
IN_HELPERS = {
    "ARGMAX": argmax,
    "AVG_POOL2D": average_pool,
    "AVG_POOL2D_ADAPTIVE": average_pool,
    "CLAMP": clamp,
    "MATMUL_T": matmul_t,
    "RESHAPE": reshape,
    "RESIZE": resize,
    "SLICE": slice_,
    "TRANSPOSE": transpose,
}
# The first is a reading of ours. TABLE_SIZE has no value for types outside TABLE's rows.
LEFT_OUT = ("output_fits", "table_size")


@np.errstate(all="ignore")
def breaks_a_require(case):
    op = faulty_operator(case)
    tests = [r.test for r in op.rules if r.kind is RuleKind.REQUIRE and r.name not in LEFT_OUT]
    for test in tests:
        with suppress(*NO_MEANING):
            if not np.all(test(op)):
                return True
    # With a wrong rank, count or tied size, the pseudocode's names for the sizes mean nothing.
    if op.name in IN_HELPERS and op.broken_signature_rule() in (None, "types", "attribute"):
        with suppress(*NO_MEANING):
            return bool(IN_HELPERS[op.name](op))
    return False


def faulty_operator(case):
    interpreter, main = Interpreter(case.model.graph), case.model.graph.main
    inputs = zip(main.inputs, case.invocations[0].inputs, strict=True)
    values = {name: Value(main.tensors[name], data) for name, data in inputs}
    for node in main.nodes:
        op = interpreter.bind(node, main, values)
        if node.op == case.info.op:
            return op
        values.update(zip(node.outputs, interpreter.apply(op), strict=True))
    raise AssertionError(f"{case.id} has no {case.info.op}")
