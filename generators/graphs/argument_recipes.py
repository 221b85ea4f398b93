"""Named values for attributes, sizes and shape_t operands, which follow from earlier choices."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.named_values import element
from tosa_conformance.generators.graphs.shapes import repeating
from tosa_conformance.ops.base.arguments import Attribute, Kind, TypeRow


@dataclass
class Known:
    """What has been settled when an argument is chosen."""

    shape: Shape  # of the first input
    dtype: DType
    row: TypeRow
    chosen: dict[str, Any]  # earlier arguments and sizes, by name

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def axes(self) -> list[int]:
        return list(range(self.rank))


def _split_first(known: Known) -> Shape:
    size = known.shape[0]
    factor = next((n for n in range(2, size) if size % n == 0), 1)
    return (factor, size // factor, *known.shape[1:])


def _room(known: Known) -> list[int]:
    """What is left of each axis after the start of a SLICE."""
    return [size - start for size, start in zip(known.shape, known.chosen["start"], strict=False)]


def _fitting_border(known: Known) -> list[int]:
    """The largest borders, up to 0, at which RESIZE's last sample lands."""
    scale, offset = known.chosen["scale"], known.chosen["offset"]
    return [
        -(((known.shape[1 + axis] - 1) * scale[2 * axis] - offset[axis]) % scale[2 * axis + 1])
        for axis in range(2)
    ]


def _output_channels(known: Known) -> int:
    return int(known.chosen.get("OC") or known.chosen["C"] * known.chosen["M"])


def _resize_mode(known: Known) -> str:
    same_integers = known.dtype.is_integer and known.dtype is known.row.types["out_t"]
    return "NEAREST_NEIGHBOR" if same_integers else "BILINEAR"


RECIPES: dict[str, dict[str, Callable[[Known], Any]]] = {
    "axis": {
        "first": lambda k: 0,
        "middle": lambda k: k.rank // 2,
        "last": lambda k: k.rank - 1,
        "rank": lambda k: k.rank,
    },
    "perms": {
        "identity": lambda k: k.axes,
        "reverse": lambda k: k.axes[::-1],
        "rotate": lambda k: k.axes[1:] + k.axes[:1],
        "rotate_back": lambda k: k.axes[-1:] + k.axes[:-1],
        "swap_last": lambda k: k.axes[:-2] + k.axes[-2:][::-1],
    },
    "shape": {
        "same": lambda k: k.shape,
        "flat": lambda k: (math.prod(k.shape),),
        "reversed": lambda k: k.shape[::-1],
        "squeezed": lambda k: tuple(size for size in k.shape if size != 1),
        "leading_1": lambda k: (1, *k.shape),
        "two_leading_1": lambda k: (1, 1, *k.shape),
        "trailing_1": lambda k: (*k.shape, 1),
        "merge_first": lambda k: (math.prod(k.shape[:2]), *k.shape[2:]),
        "merge_last": lambda k: (*k.shape[:-2], math.prod(k.shape[-2:])),
        "split_first": _split_first,
    },
    "start": {
        "origin": lambda k: [0] * k.rank,
        "inside": lambda k: [min(1 + axis % 2, size // 2) for axis, size in enumerate(k.shape)],
        "last": lambda k: [size - 1 for size in k.shape],
    },
    "size": {
        "to_end": _room,
        "short_of_end": lambda k: [max(1, room - 1) for room in _room(k)],
        "one": lambda k: [1] * k.rank,
    },
    "border": {"fit": _fitting_border},
    "mode": {"for_type": _resize_mode},
    "scale32": {"for_type": lambda k: k.dtype is not DType.I48},
    "BC": {"channels": _output_channels},
    "D": {"batches": lambda k: k.chosen["N"]},
    "NC": {"channels": lambda k: k.shape[-1] if k.chosen["per_channel"] else 1},
    "TABLE_SIZE": {"for_type": lambda k: 256 if k.dtype is DType.I8 else 513},
}


def resolve(name: str, value: Any, known: Known, length: int | None = None) -> Any:
    """Turn a recipe's name, or a pattern, into the number or list that it stands for."""
    if isinstance(value, str) and value in RECIPES.get(name, {}):
        return RECIPES[name][value](known)
    if isinstance(value, dict):
        return repeating(value["cycle"], length or list_length(name, known.rank))
    return value


def list_length(name: str, rank: int) -> int:
    """The length of an argument that has an element, or two, for each axis."""
    return 2 * rank if name == "padding" else rank


def attribute_value(attribute: Attribute, value: Any, known: Known) -> Any:
    """The value that a graph holds. An attribute that no spec mentions gets its neutral one."""
    value = resolve(attribute.name, value, known, attribute.length)
    if attribute.type_variable:
        return known.row.types[attribute.type_variable]
    if attribute.enumeration:
        return attribute.enumeration.values[0] if value is None else value.upper()
    if attribute.kind is Kind.BOOL:
        return bool(value)
    if attribute.kind is Kind.ELEMENT:
        return element(known.dtype, value)
    numbers = value if attribute.kind is Kind.INTS else [value]
    if not all(type(each) is int and -(1 << 31) <= each < 1 << 31 for each in numbers):
        raise InputError(f"{attribute.name} takes 32-bit integers, not {value!r}")
    return tuple(value) if attribute.kind is Kind.INTS else value
