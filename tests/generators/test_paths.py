"""The conditions on which well-known libraries choose a kernel, each of which needs a case."""

from functools import cache
from math import prod

import pytest

import tosa_conformance as tosa
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.oracle.analysis import Analysis

pytestmark = pytest.mark.long
ONE, TWO, UNPADDED = (1, 1), (2, 2), (0, 0, 0, 0)


@cache
def uses(op):
    """Of the operator in its own cases for layers."""
    selection = tosa.Selection(ops=op, tags=["fast-path", "lanes", "long-axis", "network-layer"])
    graphs = (each.outline() for each in plan_cases(selection) if not each.negative)
    return [use for graph in graphs for use in Analysis(graph).check().uses if use.name == op]


def depth(op):
    return op.inputs[0].shape[-1]


def multiplier(op):
    return op.weight.shape[3]


def plain(op, kernel, stride=ONE):
    return (op.kernel, op.stride, getattr(op, "dilation", ONE)) == (kernel, stride, ONE)


def broadcast(op):
    return tuple(size > 1 for size in op.input2.shape) if op.input1.size == op.output.size else ()


def each(values, op, dtypes, name, test):
    return [(op, dtypes, f"{name} {v}", lambda use, v=v: test(use, v)) for v in values]


CONV, DEPTHWISE, TRANSPOSED, BOTH = "CONV2D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D", "i8 f32"
SQUARES = [(k, s) for k in (1, 3, 5, 7) for s in (1, 2)]
PAIRS = [(8, 1), (12, 1), (16, 1), (2, 8), (1, 20), (1, 32), (3, 2), (3, 3), (1, 4), (1, 16)]
CLASSES = [(0, 0, 0, 0), (0, 0, 0, 1), (1, 0, 0, 0), (0, 0, 1, 0), (0, 1, 1, 0), (1, 1, 1, 0)]
CONDITIONS = [
    *each(
        [*SQUARES, (4, 4)], CONV, BOTH, "square", lambda o, v: plain(o, (v[0],) * 2, (v[1],) * 2)
    ),
    *each(
        [1, 2], CONV, BOTH, "unpadded 1x1", lambda o, s: plain(o, ONE, (s, s)) and not any(o.pad)
    ),
    (
        CONV,
        "i8",
        "row",
        lambda o: o.input.shape[1] == o.kernel[0] == 1 < o.kernel[1] and depth(o) == 4,
    ),
    (CONV, BOTH, "one channel each", lambda o: plain(o, ONE) and depth(o) == o.channels == 1),
    (CONV, "f32", "winograd", lambda o: plain(o, (3, 3)) and min(depth(o), o.channels) >= 16),
    (
        CONV,
        "f32",
        "full width",
        lambda o: depth(o) == 1 and 1 < o.kernel[1] == o.input.shape[2] and o.pad == UNPADDED,
    ),
    (
        CONV,
        "f32",
        "full column",
        lambda o: depth(o) == 1 and o.kernel == (o.input.shape[1], 1) != ONE and o.pad == UNPADDED,
    ),
    (CONV, "f32", "few pixels", lambda o: o.channels > prod(o.output.shape[1:3]) > 1),
    (
        CONV,
        "i8",
        "symmetric",
        lambda o: depth(o) % 64 == o.channels % 16 == o.weight_zp.scalar == 0 and o.kernel != ONE,
    ),
    (
        CONV,
        "i8",
        "240 pixels",
        lambda o: prod(o.output.shape[1:3]) > 240 and depth(o) % 8 == o.channels % 8 == 0,
    ),
    (CONV, BOTH, "first layer", lambda o: depth(o) == 3 and o.channels >= 16),
    *each(
        SQUARES[2:6],
        DEPTHWISE,
        BOTH,
        "square",
        lambda o, v: (
            plain(o, (v[0],) * 2, (v[1],) * 2)
            and multiplier(o) == o.input.shape[0] == 1
            and depth(o) % 16 == 0
        ),
    ),
    *each(PAIRS, DEPTHWISE, BOTH, "channels", lambda o, v: (depth(o), multiplier(o)) == v),
    *each(
        [1, 3, 4, 9, 25, 49],
        DEPTHWISE,
        BOTH,
        "taps",
        lambda o, n: prod(o.kernel) == n and multiplier(o) == 1,
    ),
    *each([124, 125, 249, 2049], DEPTHWISE, "i8", "blocks", lambda o, n: depth(o) == n),
    *each([False, True], DEPTHWISE, "i16", "512 taps", lambda o, v: (prod(o.kernel) >= 512) == v),
    *each(
        [False, True],
        DEPTHWISE,
        "i8",
        "weight zero point",
        lambda o, v: plain(o, (3, 3)) and bool(o.weight_zp.scalar) == v,
    ),
    (
        DEPTHWISE,
        "i8",
        "padded row",
        lambda o: plain(o, (3, 3)) and o.input.shape[1] == 1 and depth(o) % 8 == 0,
    ),
    (
        DEPTHWISE,
        "i8",
        "equal pads",
        lambda o: plain(o, (3, 3), TWO) and o.pad == (1,) * 4 and depth(o) % 8 == 0,
    ),
    *each(
        [(3, 1), (3, 2), (4, 1), (4, 2), (2, 3)],
        TRANSPOSED,
        BOTH,
        "square",
        lambda o, v: plain(o, (v[0],) * 2, (v[1],) * 2),
    ),
    (TRANSPOSED, "i8", "reversed", lambda o: max(o.stride) <= 2 and depth(o) > 16),
    *(
        condition
        for op in ("MAX_POOL2D", "AVG_POOL2D")
        for condition in [
            *each(
                [(2, 2), (3, 2), (3, 1), (3, 3), (7, 1)],
                op,
                BOTH,
                "square",
                lambda o, v: plain(o, (v[0],) * 2, (v[1],) * 2),
            ),
            (op, BOTH, "global", lambda o: o.kernel == o.input.shape[1:3] == (7, 7)),
            *each([255, 256, 257, 513], op, "i8", "blocks", lambda o, n: depth(o) == n),
        ]
    ),
    *each(
        [1, 2, 4, 6, 16, 17],
        "MATMUL",
        BOTH,
        "rows",
        lambda o, n: o.A.shape[1] == n and o.B.shape[2] >= 16,
    ),
    *each(
        [8, 9, 20],
        "MATMUL",
        BOTH,
        "vector",
        lambda o, n: o.A.shape[1:] == (1, n) and o.B.shape[2] >= 4,
    ),
    *each(
        [128, 256], "MATMUL", BOTH, "panels", lambda o, n: o.B.shape[1] > n and o.B.shape[2] > 128
    ),
    *each([511, 512, 513], "MATMUL", "i16", "terms", lambda o, n: depth(o) == n),
    *each(CLASSES, "ADD", "i32 f32", "broadcast", lambda o, v: broadcast(o) == v),
    ("SUB", "i32 f32", "scalar first", lambda o: o.input1.size == 1 and o.output.shape[-1] >= 64),
    *each(
        [0, 1, 2, 3], "REDUCE_SUM", "i32 f32", "axis", lambda o, n: (o.input.rank, o.axis) == (4, n)
    ),
    *each([4, 16, 17], "ARGMAX", BOTH, "innermost", lambda o, n: o.input.shape[o.axis :] == (n,)),
    ("TRANSPOSE", "i8 i16 f32", "tiles", lambda o: o.input1.rank == 2 and min(o.input1.shape) > 32),
    *each(
        [(0, 1, 3, 2), (0, 2, 1, 3), (0, 3, 1, 2)],
        "TRANSPOSE",
        BOTH,
        "order",
        lambda o, v: o.perms == v,
    ),
    ("PAD", BOTH, "image", lambda o: o.padding.ints == (0, 0, 1, 1, 1, 1, 0, 0)),
    *each(
        [0, 1],
        "PAD",
        BOTH,
        "packed",
        lambda o, n: depth(o) % 8 == 0 and o.padding.ints[-2] == 8 - 7 * n,
    ),
    *each(
        [1, 4, 8], "SLICE", BOTH, "packed", lambda o, n: depth(o) % 8 == 0 and o.start.ints[-1] == n
    ),
    ("SLICE", BOTH, "unit axis", lambda o: o.input1.rank == 4 and o.size.ints[2] == 1),
    *each(
        [False, True],
        "CONCAT",
        BOTH,
        "packed",
        lambda o, v: o.axis == 3 and all(p.shape[3] % 8 == 0 for p in o.input1) == v,
    ),
    (
        "RESIZE",
        "f32",
        "twice",
        lambda o: o.mode == "BILINEAR" and o.scale.ints == (4, 2, 4, 2) and o.offset.ints == (0, 0),
    ),
    (
        "RESIZE",
        "i8",
        "eightfold",
        lambda o: (
            o.mode == "BILINEAR"
            and o.scale.ints[0] == 16
            and o.offset.ints[0] == -7
            and depth(o) == 8
        ),
    ),
    ("GATHER", BOTH, "rows", lambda o: depth(o) >= 256),
]


@pytest.mark.parametrize("op", sorted({condition[0] for condition in CONDITIONS}))
def test_each_condition_has_a_case(op):
    missing = [
        f"{name} in {dtype}"
        for subject, dtypes, name, holds in CONDITIONS
        for dtype in dtypes.split()
        if subject == op
        and not any(use.inputs[0].dtype.label == dtype and holds(use) for use in uses(op))
    ]
    assert missing == []
