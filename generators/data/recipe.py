"""What a data recipe is given, and what it declares that it applies to."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, DType, Shape
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.named_values import element
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand
from tosa_conformance.ops.base.roles import Role


class Slot(NamedTuple):
    """What a recipe would fill. A program's tensor has no operand, and the bare `Operator`."""

    record: type[Operator]
    operand: Operand | None
    dtype: DType


class Activation(NamedTuple):
    """The tensor that an operator works on, as a quantiser would see it."""

    zero_point: int = 0
    read: Callable[[], Array] | None = None  # gives its data, if it is an earlier result
    summed: Callable[[], int] | None = None  # how many elements each of its elements adds up
    attempt: int = 0  # how often the case's data has been drawn in vain


@dataclass
class Request:
    dtype: DType
    shape: Shape
    random: Random  # this operand's own
    shared_seed: str  # the same for all of the operator's operands
    position: int  # among the operands that hold data
    op: Operator  # with its attributes, shapes and compile-time constants
    operand: Operand | None = None
    source: Activation = Activation()

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def line_length(self) -> int:
        """The size of the operator's axis, or else of the first."""
        return int(self.shape[self.op.argument(Role.AXIS, 0)]) if self.shape else 1


class Domain(NamedTuple):
    words: str
    has: Callable[[Slot], object]


Draw: TypeAlias = Callable[[Request], Any]

ANYTHING = Domain("anything", lambda slot: True)
FLOATS = Domain("floating-point types", lambda slot: slot.dtype.is_float)
INTEGERS = Domain("integer types", lambda slot: slot.dtype.is_integer)


def operands_for(role: Role) -> Domain:
    words = f"an operand that holds the {role.name.lower()}"
    return Domain(words, lambda slot: slot.operand and slot.operand.role is role)


@dataclass(frozen=True)
class Recipe:
    name: str
    draw: Draw  # gives as many values as the tensor has elements, in any shape and type
    domain: Domain
    knows_blocks: bool = False  # else a block-scaled tensor gets fp32 values, quantised
    is_uniform: bool = False  # any stretch of its values is like any other

    def why_not(self, slot: Slot) -> str | None:
        if self.domain.has(slot):
            return None
        what = f"{slot.record.name}'s {slot.operand.name}" if slot.operand else "a program"
        subject = f"data {self.name!r} does not apply to {what} in {slot.dtype}"
        return f"{subject}: it is for {self.domain.words}"


DATA: dict[str, Recipe] = {}


def recipe_for(domain: Domain, **traits: bool) -> Callable[[Draw], Draw]:
    def register(function: Draw) -> Draw:
        DATA[function.__name__] = Recipe(function.__name__, function, domain, **traits)
        return function

    return register


recipe = recipe_for(ANYTHING)
uniform_recipe = recipe_for(ANYTHING, is_uniform=True)

# A larger tensor is drawn in stretches, since a draw takes many times the memory of its values.
_LARGEST_DRAW, _STRETCH = 1 << 22, 1 << 18


def is_recipe(contents: Any) -> bool:
    return isinstance(contents, str) and contents in DATA


@lru_cache(1 << 10)
def _scalar(dtype: DType, spelling: str, value: Any) -> Array:
    """Most are zero points of 0. `spelling` tells -0.0 from 0.0."""
    return dtype.narrow(dtype.access_t.narrow([element(dtype.access_t, value)]))


def draw(contents: Any, request: Request, *, with_data: bool = True) -> Array:
    """The data that a recipe's name, a value's name, a number or a list stands for."""
    dtype, shape = request.dtype, request.shape
    if min(shape, default=1) < 1:
        sign = "negative" if min(shape) else "zero"
        raise InputError(f"{dtype}{list(shape)} has a {sign} size")
    if request.size > limits.MAX_ELEMENTS:
        raise InputError(f"{dtype}{list(shape)} has over {limits.MAX_ELEMENTS:,} elements")
    if not is_recipe(contents):
        if isinstance(contents, int | float | str) and shape == (1,):
            return _scalar(dtype, repr(contents), contents).copy()
        listed = contents if isinstance(contents, list) else [contents]
        elements = [element(dtype.access_t, value) for value in listed]
        return dtype.narrow(np.resize(dtype.access_t.narrow(elements), shape))
    # Indices are drawn anyway, since some sizes have none that are legal.
    if not with_data and not (request.operand and request.operand.role is Role.INDICES):
        return np.broadcast_to(dtype.narrow(0), shape)
    if dtype.is_block_scaled and not DATA[contents].knows_blocks:
        request = replace(request, dtype=dtype.access_t)
    if request.size > _LARGEST_DRAW and DATA[contents].is_uniform:
        data = np.empty(request.size, dtype.storage)
        for part in np.split(data, range(_STRETCH, request.size, _STRETCH)):
            part[:] = dtype.narrow(DATA[contents].draw(replace(request, shape=part.shape)))
        return data.reshape(shape)
    try:
        return dtype.narrow(np.asarray(DATA[contents].draw(request)).reshape(shape))
    except (AttributeError, LookupError, TypeError, ValueError):
        # A spec of format 1 gets only a warning for this, as some such recipes give data anyway.
        if why := DATA[contents].why_not(Slot(type(request.op), request.operand, dtype)):
            raise InputError(why) from None
        raise
