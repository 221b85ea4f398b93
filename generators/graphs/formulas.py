"""Lists of sizes that follow from an operator's input, such as "d0 d1*d2 rest"."""

import math
import operator
import re

from tosa_conformance.core.dtypes import Shape
from tosa_conformance.core.errors import InputError

_FACTOR = r"(?:d\d{1,2}|\d{1,9})"
_SIZE = rf"(?:rest|{_FACTOR}(?:[-+*/]{_FACTOR})*)"
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}
_FORMULA = re.compile(rf"{_SIZE}(?: +{_SIZE})*")


def is_formula(text: object) -> bool:
    return isinstance(text, str) and bool(_FORMULA.fullmatch(text))


def evaluate(formula: str, shape: Shape) -> list[int]:
    """`d1` is the input's size on axis 1, and `rest` what the other sizes leave of its elements.

    Each size is worked out from left to right.
    """
    sizes = [None if term == "rest" else _size(term, shape) for term in formula.split()]
    rest = math.prod(shape) // max(1, math.prod(size for size in sizes if size is not None))
    return [rest if size is None else size for size in sizes]


def _size(term: str, shape: Shape) -> int:
    size = 1
    for sign, factor in re.findall(r"([-+*/]?)(\w+)", term):
        if factor.startswith("d") and int(factor[1:]) >= len(shape):
            raise InputError(f"{list(shape)} has no size {factor}")
        number = shape[int(factor[1:])] if factor.startswith("d") else int(factor)
        if sign == "/" and (number == 0 or size % number):
            raise InputError(f"{term} is not a whole number for {list(shape)}")
        size = _OPERATIONS[sign or "*"](size, number)
    return size
