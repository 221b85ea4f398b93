"""Named shapes for operands that take any rank."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice

from tosa_conformance.core.dtypes import Shape
from tosa_conformance.core.errors import InputError, unknown

LONG = 259  # past 256 and odd, so that it ends in a partial vector or tile
SAME_TENSOR = "same_tensor"  # in place of a broadcast: the first input is the second too
_VARIED = [(), (7,), (3, 5), (2, 5, 3), (2, 3, 5, 4), (2, 3, 2, 4, 3), (2, 3, 2, 3, 2, 4)]


def repeating(sizes: Sequence[int], length: int) -> Shape:
    return tuple(islice(cycle(sizes), length))


def varied(rank: int) -> Shape:
    """Small, with different sizes on neighbouring axes."""
    return _VARIED[rank] if rank < len(_VARIED) else _VARIED[-1] + (1,) * (rank - 6)


def _with_size(shape: Shape, axis: int, size: int) -> Shape:
    return tuple(size if index == axis % len(shape) else old for index, old in enumerate(shape))


SHAPES: dict[str, Callable[[int], Shape]] = {
    "varied": varied,
    "distinct": lambda rank: (3, 2, 5, 4, 7, 6, *range(8, rank + 2))[:rank],
    "equal": lambda rank: (3 if rank <= 4 else 2,) * rank,
    "roomy": lambda rank: repeating((4, 5, 3) if rank <= 4 else (3, 4, 3), rank),
    "ones": lambda rank: (1,) * rank,
    "first_1": lambda rank: _with_size(varied(rank), 0, 1),
    "last_1": lambda rank: _with_size(varied(rank), -1, 1),
    "alternate_1": lambda rank: repeating((3, 1, 4, 1, 2, 1), rank),
    "long_first": lambda rank: _with_size(repeating((1, 2), rank), 0, LONG),
    "long_middle": lambda rank: _with_size(repeating((2, 1, 2, 1, 1, 1), rank), rank // 2, LONG),
    "long_last": lambda rank: _with_size(repeating((2, 1), rank), -1, LONG),
}


def broadcast_choices(operands: Sequence[str], rank: int) -> list[str]:
    """Each operand with size 1 on each axis."""
    return [f"{operand}_{axis}" for operand in operands for axis in range(rank)]


def broadcast_from(shape: Shape, operand: str, operands: Sequence[str], choice: str) -> Shape:
    """The shape of one operand, given the result's and a spec's `broadcast`."""
    if choice == "crossed":  # the operands take turns
        turn = operands.index(operand)
        return tuple(1 if axis % len(operands) == turn else n for axis, n in enumerate(shape))
    if choice == f"{operand}_all":
        return (1,) * len(shape)
    if choice == SAME_TENSOR:
        return shape
    name, _, pattern = choice.partition("_")
    if name in operands and (pattern == "wider" or pattern.startswith("only_")):
        return _patterned(shape, pattern) if name == operand else shape
    known = ["none", *broadcast_choices(operands, len(shape)), *(f"{o}_all" for o in operands)]
    if choice not in known:
        raise InputError(
            unknown("broadcast", choice, [*known, "crossed", SAME_TENSOR, "each", "each_all"])
        )
    name, _, axis = choice.rpartition("_")
    return _with_size(shape, int(axis), 1) if name == operand else shape


def _patterned(shape: Shape, pattern: str) -> Shape:
    """`only_1_2` keeps those axes alone. `wider` fills the first axis of size 1."""
    if pattern == "wider":
        if 1 not in shape:
            raise InputError(f"{list(shape)} has no axis of size 1 for an operand to be wider on")
        return _with_size(shape, shape.index(1), 3)
    axes = {str(axis): axis for axis in range(len(shape))} | {"last": len(shape) - 1}
    names = pattern.split("_")[1:]
    for name in set(names) - axes.keys():
        raise InputError(unknown("axis to broadcast along", name, axes))
    return tuple(n if axis in map(axes.get, names) else 1 for axis, n in enumerate(shape))
