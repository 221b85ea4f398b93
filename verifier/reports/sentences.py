"""Reads the sentences in which reports of format 2 hold traits and signs."""

import re
from collections.abc import Mapping
from functools import cache

from tosa_conformance.testcase import traits
from tosa_conformance.testcase.traits import Trait, TraitValue
from tosa_conformance.verifier.signs import Sign

_INPUTS = {
    "NaN": "nan",
    "infinite": "infinity",
    "subnormal": "subnormal",
    "-0": "negative_zero",
    "at the type's minimum": "minimum",
    "negative": "negative",
}
_SIGNS = {
    "giving 0": Sign.ZERO,
    "in sign": Sign.NEGATED,
    "giving NaN": Sign.NAN,
    "giving infinity": Sign.INFINITY,
    "giving a saturated value": Sign.SATURATED,
    "by a little": Sign.SLIGHT,
    "by one": Sign.OFF_BY_ONE,
    "in order": Sign.REORDERED,
    "where NaN is due": Sign.NAN_DUE,
    "where infinity is due": Sign.INFINITY_DUE,
    "where the result is subnormal": Sign.SUBNORMAL_DUE,
    "where the result saturates": Sign.SATURATION_DUE,
    "in the tail of a row": Sign.TAIL,
    "at the border": Sign.BORDER,
    **{f"where an input is {words}": Sign.of_input(kind) for words, kind in _INPUTS.items()},
    **{str(sign): sign for sign in Sign},
}
_FIXED = {
    "with an axis of size 1": Trait(traits.UNIT_AXIS),
    "with several batches": Trait(traits.BATCHES),
    "with broadcasting": Trait(traits.BROADCAST),
    "on the last axis": Trait(traits.LAST_AXIS),
    "on an axis before the last": Trait(traits.LAST_AXIS, False),
    "with a stride": Trait(traits.STRIDE),
    "with a dilation": Trait(traits.DILATION),
    "with uneven padding": Trait(traits.LOPSIDED),
    "with an oblong kernel": Trait(traits.KERNEL, traits.OBLONG),
    "with an input that has other uses": Trait(traits.SHARED_INPUT),
    "with several invocations": Trait(traits.INVOCATIONS),
    "with dynamic sizes": Trait(traits.DYNAMIC_SIZES),
    **{
        f"with an input that is {words}": Trait(traits.SPECIAL_INPUT, kind)
        for words, kind in _INPUTS.items()
    },
}
_WITH_A_VALUE = {
    r"for (\w+)": traits.DTYPE,
    r"with a result in (\w+)": traits.RESULT_DTYPE,
    r"at rank (\d+)": traits.RANK,
    r"with a last axis that is a multiple of (\d+)": traits.WHOLE_VECTORS,
    r"with a last axis that is no multiple of (\d+)": traits.PARTIAL_VECTOR,
    r"with an axis longer than ([\d,]+)": traits.AXIS_PAST,
    r"with over ([\d,]+) elements": traits.ELEMENTS_PAST,
    r"with a (\d+)x\d+ kernel": traits.KERNEL,
    r"with a (\w+) that differs by axis": traits.UNEVEN,
    r"with a constant (\w+)": traits.CONSTANT,
    r"with a non-zero (\w+)": traits.NONZERO,
    r"after (\w+)": traits.AFTER,
}


def signs_in(stored: Mapping[str, bool]) -> dict[Sign, bool]:
    """It takes their names too. A later release may have more."""
    return {_SIGNS[words]: tells for words, tells in stored.items() if words in _SIGNS}


@cache
def traits_in_sentences(text: str) -> frozenset[Trait]:
    return frozenset(map(_trait, filter(None, text.split("; "))))


def _trait(words: str) -> Trait:
    if words in _FIXED:
        return _FIXED[words]
    for pattern, name in _WITH_A_VALUE.items():
        if found := re.fullmatch(pattern, words):
            return Trait(name, _value(found[1]))
    preposition, _, rest = words.partition(" ")  # of an attribute, or of the padding
    name, _, value = rest.partition(" ")
    return Trait(name, value or preposition == "with")


def _value(text: str) -> TraitValue:
    digits = text.replace(",", "")
    return int(digits) if digits.isdecimal() else text
