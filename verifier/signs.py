"""What all the wrong elements of an output may share."""

from enum import StrEnum, auto


class Sign(StrEnum):
    # The values that were given
    ZERO = auto()
    NEGATED = auto()
    NAN = auto()
    INFINITY = auto()
    SATURATED = auto()
    SLIGHT = auto()  # a float has lost the last half of its significand at most
    OFF_BY_ONE = auto()
    LOW_BITS = auto()  # a large integer has lost what fp32 cannot hold
    REORDERED = auto()

    # Where they are, by the right result
    NAN_DUE = auto()
    INFINITY_DUE = auto()
    SUBNORMAL_DUE = auto()
    SATURATION_DUE = auto()
    TAIL = auto()
    BORDER = auto()

    # Where they are, by an input. The rest of each name is that of a special value.
    INPUT_NAN = auto()
    INPUT_INFINITY = auto()
    INPUT_SUBNORMAL = auto()
    INPUT_NEGATIVE_ZERO = auto()
    INPUT_MINIMUM = auto()
    INPUT_NEGATIVE = auto()

    @classmethod
    def of_input(cls, kind: str) -> "Sign":
        return cls(f"input_{kind}")

    @property
    def input(self) -> str:
        """The kind of input that it names, if any."""
        return self.partition("input_")[2]

    @property
    def is_place(self) -> bool:
        return bool(self.input) or self in _PLACES


_PLACES = (
    *(Sign.NAN_DUE, Sign.INFINITY_DUE, Sign.SUBNORMAL_DUE, Sign.SATURATION_DUE),
    *(Sign.TAIL, Sign.BORDER),
)
