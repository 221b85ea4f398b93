"""Named values for attributes, sizes and shape_t operands, which follow from earlier choices."""

import math
from functools import partial
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.generators.data.named_values import element
from tosa_conformance.generators.data.ranges import clamp_limit
from tosa_conformance.generators.graphs.formulas import evaluate, is_formula
from tosa_conformance.generators.graphs.image_recipes import IMAGE_RECIPES
from tosa_conformance.generators.graphs.known import Known, Recipe, Recipes
from tosa_conformance.generators.graphs.shapes import repeating
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Attribute, Kind, Operand
from tosa_conformance.ops.base.operator import Argument
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.signature import SIGNATURE_RULES
from tosa_conformance.oracle.analysis import Invalid


def _split_first(known: Known) -> Shape:
    size = known.shape[0] if known.shape else 1
    factor = next((n for n in range(2, size) if size % n == 0), 1)
    return (factor, size // factor, *known.shape[1:])


def _room(known: Known) -> list[int]:
    """What is left of each axis after the start."""
    starts = known.argument(Role.START)
    return [size - start for size, start in zip(known.shape, starts, strict=False)]


def _with_rank(rank: int, known: Known) -> Shape:
    """Another grouping of the same elements, which keeps the last axis."""
    *outer, last = known.shape or (1,)
    if rank == 1:
        return (math.prod(known.shape),)
    if rank == known.rank > 2:
        return (*outer[:-2], outer[-1], outer[-2], last)
    if rank == known.rank:
        return known.shape[::-1]
    outer = [1] * (rank - known.rank) + outer
    return (*outer[: rank - 2], math.prod(outer[rank - 2 :]), last)


def _upper_limit(known: Known) -> float:
    return max(clamp_limit(known.source, known.dtype, 0.85), known.argument(Role.LOWER_LIMIT))


def _interpolation(known: Known) -> str:
    same_integers = known.dtype.is_integer and known.dtype is known.row.types["out_t"]
    return "NEAREST_NEIGHBOR" if same_integers or known.dtype.is_block_scaled else "BILINEAR"


def _scaled_channels(known: Known) -> int:
    return known.shape[-1] if known.shape and known.argument(Role.PER_CHANNEL) else 1


_BY_ROLE: dict[Role | None, Recipes] = IMAGE_RECIPES | {
    Role.AXIS: {
        "first": Recipe("Axis 0", lambda k: 0),
        "middle": Recipe("Half the rank, rounded down", lambda k: k.rank // 2),
        "last": Recipe("The last axis", lambda k: k.rank - 1),
        "rank": Recipe("The rank, which is one past the last axis", lambda k: k.rank),
        "again": Recipe("The axis of an earlier step", lambda k: k.latest_attribute(Role.AXIS)),
    },
    Role.PERMUTATION: {
        "identity": Recipe("No change", lambda k: k.axes),
        "reverse": Recipe("The axes in reverse", lambda k: k.axes[::-1]),
        "rotate": Recipe("The first axis goes last", lambda k: k.axes[1:] + k.axes[:1]),
        "rotate_back": Recipe("The last axis goes first", lambda k: k.axes[-1:] + k.axes[:-1]),
        "swap_last": Recipe(
            "The last two axes change places", lambda k: k.axes[:-2] + k.axes[-2:][::-1]
        ),
        "swap_first": Recipe(
            "The first two axes change places", lambda k: k.axes[:2][::-1] + k.axes[2:]
        ),
        "channels_first": Recipe(
            "From NHWC to NCHW", lambda k: k.axes[:1] + k.axes[1:][-1:] + k.axes[1:-1]
        ),
        "channels_last": Recipe(
            "From NCHW to NHWC", lambda k: k.axes[:1] + k.axes[2:] + k.axes[1:2]
        ),
        "again": Recipe(
            "The permutation of an earlier step", lambda k: k.latest_attribute(Role.PERMUTATION)
        ),
        "inverse": Recipe(
            "What undoes an earlier step",
            lambda k: np.argsort(k.latest_attribute(Role.PERMUTATION)).tolist(),
        ),
    },
    Role.NEW_SHAPE: {
        "same": Recipe("The input's shape", lambda k: k.shape),
        "flat": Recipe("One axis", lambda k: (math.prod(k.shape),)),
        "reversed": Recipe("The sizes in reverse", lambda k: k.shape[::-1]),
        "squeezed": Recipe(
            "Without the axes of size 1", lambda k: tuple(size for size in k.shape if size != 1)
        ),
        "leading_1": Recipe("A new first axis of size 1", lambda k: (1, *k.shape)),
        "two_leading_1": Recipe("Two such axes", lambda k: (1, 1, *k.shape)),
        "trailing_1": Recipe("A new last axis of size 1", lambda k: (*k.shape, 1)),
        "merge_first": Recipe(
            "The first two axes as one", lambda k: (math.prod(k.shape[:2]), *k.shape[2:])
        ),
        "merge_last": Recipe(
            "The last two axes as one", lambda k: (*k.shape[:-2], math.prod(k.shape[-2:]))
        ),
        "split_first": Recipe("The first axis as two", _split_first),
        "restored": Recipe(
            "The shape before an earlier RESHAPE",
            lambda k: k.shape_before(k.latest(Role.NEW_SHAPE)),
        ),
        "without_axis": Recipe(
            "Without the axis that a step reduced",
            lambda k: np.delete(k.shape, k.latest_attribute(Role.AXIS)).tolist(),
        ),
        **{
            f"rank_{rank}": Recipe(f"The same elements at rank {rank}", partial(_with_rank, rank))
            for rank in range(1, 7)
        },
    },
    Role.START: {
        "origin": Recipe("0 on every axis", lambda k: [0] * k.rank),
        "inside": Recipe(
            "1 or 2 on every axis that has room",
            lambda k: [min(1 + axis % 2, size // 2) for axis, size in enumerate(k.shape)],
        ),
        "last": Recipe("The last element", lambda k: [size - 1 for size in k.shape]),
        "halfway": Recipe(
            "The middle of the last axis", lambda k: [0] * (k.rank - 1) + [k.shape[-1] // 2]
        ),
    },
    Role.EXTENT: {
        "to_end": Recipe("All that follows the start", _room),
        "short_of_end": Recipe(
            "One less than that", lambda k: [max(1, room - 1) for room in _room(k)]
        ),
        "one": Recipe("One element", lambda k: [1] * k.rank),
        "column": Recipe("One element of the last axis", lambda k: [*_room(k)[:-1], 1]),
        "row": Recipe(
            "One element of the axis before the last",
            lambda k: [*_room(k)[:-2], 1, *_room(k)[-1:]][-k.rank :],
        ),
        "half": Recipe(
            "Half of the last axis", lambda k: [*_room(k)[:-1], max(1, k.shape[-1] // 2)]
        ),
    },
    Role.LOWER_LIMIT: {
        "calibrated": Recipe(
            "Cuts off about 15% of the values", lambda k: clamp_limit(k.source, k.dtype, 0.15)
        ),
        "zero_point": Recipe("The input's zero point, as in a ReLU", lambda k: k.source.zero_point),
    },
    Role.UPPER_LIMIT: {"calibrated": Recipe("Cuts off about 15% of the values", _upper_limit)},
    Role.INTERPOLATION: {"for_type": Recipe("BILINEAR if the types allow it", _interpolation)},
    Role.WIDE_MULTIPLIER: {
        "for_type": Recipe("True, unless the input is int48", lambda k: k.dtype is not DType.I48)
    },
}
# For the one size of an operand that has this role.
_SIZES_BY_ROLE: dict[Role | None, Recipes] = {
    Role.MULTIPLIER: {
        "channels": Recipe("The number of channels that are scaled", _scaled_channels)
    },
    Role.TABLE: {
        "for_type": Recipe(
            "The size that the type needs", lambda k: 256 if k.dtype is DType.I8 else 513
        )
    },
}


def recipes_for(argument: Argument) -> Recipes:
    return _BY_ROLE.get(argument.role, {})


def size_recipes(record: type[Operator], size: str) -> Recipes:
    """A size may also name one that comes before it, as OC may name IC."""
    names = [name for each in record.input_operands for name in each.sizes or ()]
    earlier = [name for name in names[: names.index(size)] if name.isidentifier()]
    copies = {name.lower(): Recipe(name, partial(_size_named, name)) for name in earlier}
    return {**copies, **_derived_sizes(record, size)}


def _size_named(name: str, known: Known) -> int:
    return known.sizes[name]


def _derived_sizes(record: type[Operator], size: str) -> Recipes:
    if factors := record.broadcast_sizes.get(size):
        name = "batches" if factors == ("N",) else "channels"
        return {name: Recipe(name, lambda known: math.prod(known.sizes[each] for each in factors))}
    owner = next(each for each in record.input_operands if size in (each.sizes or ()))
    return _SIZES_BY_ROLE.get(owner.role, {})


def list_length(argument: Argument, rank: int) -> int:
    """A list without a length of its own has an element, or two, for each axis."""
    if isinstance(argument, Attribute) and argument.length:
        return argument.length
    if isinstance(argument, Operand) and argument.shape and argument.shape.isdigit():
        return int(argument.shape)
    return 2 * rank if argument.role is Role.AXIS_PADDING else rank


def resolve(argument: Argument, value: Any, known: Known) -> Any:
    """Turn a recipe's name, or a pattern, into the number or list that it stands for."""
    if isinstance(value, str) and value in recipes_for(argument):
        if known.rank < known.record.input_operands[0].min_rank:  # a recipe may read an axis
            raise Invalid({known.record.label("operand_rank"): SIGNATURE_RULES["operand_rank"]})
        return recipes_for(argument)[value].value(known)
    if isinstance(argument, Operand) and is_formula(value):
        return evaluate(value, known.shape)
    if isinstance(value, dict) and "cycle" in value:
        return repeating(value["cycle"], list_length(argument, known.rank))
    return value


def shape_elements(operand: Operand, value: Any, known: Known) -> list[int]:
    return _integers(operand, resolve(operand, value, known), bits=64)


def attribute_value(attribute: Attribute, value: Any, known: Known) -> Any:
    """The value that a graph holds. An attribute that no spec mentions gets its neutral one."""
    value = resolve(attribute, value, known)
    if attribute.type_variable:
        return known.row.types[attribute.type_variable]
    if attribute.enumeration:
        return attribute.enumeration.values[0] if value is None else str(value).upper()
    if attribute.kind is Kind.BOOL:
        return bool(value)
    if attribute.kind is Kind.ELEMENT:
        return element(known.dtype, value)
    if attribute.kind is Kind.INTS:
        return tuple(_integers(attribute, value, bits=32))
    if attribute.kind is Kind.INT:
        return _integers(attribute, [value], bits=32)[0]
    raise InputError(f"{attribute.name} follows from the program")


def _integers(argument: Argument, values: Any, bits: int) -> list[int]:
    if isinstance(values, str) and recipes_for(argument):
        raise InputError(unknown(f"value of {argument.name}", values, recipes_for(argument)))
    limit = 1 << (bits - 1)
    if not isinstance(values, list | tuple) or not all(
        isinstance(each, int | float) and -limit <= each < limit and each == int(each)
        for each in values
    ):
        raise InputError(f"{argument.name} takes {bits}-bit integers, not {values!r}")
    return list(map(int, values))
