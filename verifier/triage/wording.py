"""The words of a cause's title."""

from collections.abc import Sequence

from tosa_conformance.core.dtypes import DType
from tosa_conformance.testcase import traits
from tosa_conformance.verifier.signs import Sign
from tosa_conformance.verifier.triage.conditions import BLOCK_SCALED, FLOATS, INTEGERS, Condition

_NAMED = 4
_INPUTS = {
    "nan": "NaN",
    "infinity": "infinite",
    "subnormal": "subnormal",
    "negative_zero": "-0",
    "minimum": "at the type's minimum",
    "negative": "negative",
}
_SIGNS = {
    Sign.ZERO: "giving 0",
    Sign.NEGATED: "in sign",
    Sign.NAN: "giving NaN",
    Sign.INFINITY: "giving infinity",
    Sign.SATURATED: "giving a saturated value",
    Sign.SLIGHT: "by a little",
    Sign.OFF_BY_ONE: "by one",
    Sign.LOW_BITS: "in the low bits of large values",
    Sign.REORDERED: "in order",
    Sign.NAN_DUE: "where NaN is due",
    Sign.INFINITY_DUE: "where infinity is due",
    Sign.SUBNORMAL_DUE: "where the result is subnormal",
    Sign.SATURATION_DUE: "where the result saturates",
    Sign.TAIL: "in the tail of a row",
    Sign.BORDER: "at the border",
}
_FAMILIES = {FLOATS: "floats", INTEGERS: "integers", BLOCK_SCALED: "block-scaled types"}
_TRAITS = {
    traits.RESULT_DTYPE: "with a result in {}",
    traits.RANK: "at rank {}",
    traits.WHOLE_VECTORS: "with a last axis that is a multiple of {}",
    traits.PARTIAL_VECTOR: "with a last axis that is no multiple of {}",
    traits.AXIS_PAST: "with an axis longer than {:,}",
    traits.ELEMENTS_PAST: "with over {:,} elements",
    traits.UNIT_AXIS: "with an axis of size 1",
    traits.BATCHES: "with several batches",
    traits.BROADCAST: "with broadcasting",
    traits.KERNEL: "with a {0}x{0} kernel",
    traits.STRIDE: "with a stride",
    traits.DILATION: "with a dilation",
    traits.UNEVEN: "with uneven {}",
    traits.LOPSIDED: "with more padding at one end of an axis",
    traits.CONSTANT: "with a constant {}",
    traits.RUN_TIME: "with a run-time {}",
    traits.NONZERO: "with a non-zero {}",
    traits.SPLAT: "with a constant whose elements are all equal",
    traits.SHARED_INPUT: "with an input that has other uses",
    traits.INVOCATIONS: "with several invocations",
    traits.DYNAMIC_SIZES: "with dynamic sizes",
}


def sign_in_words(sign: Sign) -> str:
    """They can follow "wrong"."""
    return f"where an input is {_INPUTS[sign.input]}" if sign.input else _SIGNS[sign]


def condition_in_words(condition: Condition) -> str:
    """They can follow "only"."""
    name, values = condition.name, sorted(condition.values)
    match name, values:
        case traits.DTYPE, _:
            labels = ", ".join(each.label for each in DType if each.label in values)
            return f"for {_FAMILIES.get(condition.values, labels)}"
        case traits.RANK, [lowest, *_, highest]:
            return f"at rank {lowest} and above" if lowest else f"at rank {highest} and below"
        case traits.SPECIAL_INPUT, [kind]:
            return f"with an input that is {_INPUTS.get(str(kind), kind)}"
        case traits.LAST_AXIS, [is_last]:
            return "on the last axis" if is_last else "on an axis before the last"
        case traits.KERNEL, [traits.OBLONG]:
            return "with an oblong kernel"
        case _ if name in _TRAITS:
            return _TRAITS[name].format(*values)
        case _, [bool(is_set)]:
            return f"{'with' if is_set else 'without'} {name}"
    return f"with {name} {values[0]}"


def named(names: Sequence[str]) -> Sequence[str]:
    """Those that a title has room for."""
    return names if len(names) <= _NAMED else names[: _NAMED - 1]


def listed(names: Sequence[str]) -> str:
    more = len(names) - len(named(names))
    return ", ".join(named(names)) + (f" and {more} more" if more else "")
