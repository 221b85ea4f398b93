"""Variable operators."""

import numpy as np
from ops.worked import WorkedGraph

from tosa_conformance import DType


def declare(builder, name, initial=None):
    value = None if initial is None else np.array(initial, np.int8)
    attributes = {"variable": name, "var_shape": (2,), "type": DType.I8, "initial_value": value}
    builder.add("VARIABLE", [], attributes)


def read(builder, name):
    return builder.apply("VARIABLE_READ", variable=name)


def write(builder, name, value):
    builder.add("VARIABLE_WRITE", [value], {"variable": name})


def previous_input(builder):
    declare(builder, "state", [7, -8])
    previous = read(builder, "state")
    write(builder, "state", builder.input(DType.I8, [0, 0]))
    return [previous]


def write_then_read(builder):
    declare(builder, "state")
    write(builder, "state", builder.input(DType.I8, [0, 0]))
    return [read(builder, "state")]


def two_stage_delay(builder):
    """The input passes through `first` and then `second`. Both are read before they change."""
    declare(builder, "first", [1, 2])
    declare(builder, "second", [3, 4])
    first, second = read(builder, "first"), read(builder, "second")
    write(builder, "second", first)
    write(builder, "first", builder.input(DType.I8, [0, 0]))
    return [first, second]


WORKED = [
    # The initial value is given only once.
    WorkedGraph("VARIABLE", previous_input, [([[1, 2]], [[7, -8]]), ([[3, 4]], [[1, 2]])]),
    WorkedGraph("VARIABLE_WRITE", write_then_read, [([[1, 2]], [[1, 2]]), ([[3, 4]], [[3, 4]])]),
    WorkedGraph(
        "VARIABLE_READ",
        two_stage_delay,
        [
            ([[5, 6]], [[1, 2], [3, 4]]),
            ([[7, 8]], [[5, 6], [1, 2]]),
            ([[9, 9]], [[7, 8], [5, 6]]),
        ],
    ),
]
