"""How wrong a wrong result is, so that a known failure cannot get worse unnoticed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context

UNLIMITED = 1e99  # more than any error between two numbers; JSON has no infinity
_ROOM = 1.1  # for floats, whose last bits may differ from one processor to another
_SLIGHT, _SPREAD = 16, 4


@dataclass(frozen=True, slots=True)
class Extent:
    elements: float  # that are wrong
    error: float  # the largest, in ulp of the expected value; an integer's ulp is 1
    bits: float  # of all the errors together, since one error may dwarf the others
    data: str = ""  # a hash of the case's graph and inputs
    has_floats: bool = False

    @classmethod
    def of_unusable(cls, elements: int) -> "Extent":
        return cls(elements, UNLIMITED, elements * math.log2(UNLIMITED))

    @classmethod
    def total(cls, outputs: Iterable["Extent"], data: str) -> "Extent":
        outputs = list(outputs)
        return cls(
            sum(each.elements for each in outputs),
            max(each.error for each in outputs),
            round(sum(each.bits for each in outputs), 2),
            data,
            any(each.has_floats for each in outputs),
        )

    @property
    def figures(self) -> tuple[float, float, float]:
        return self.elements, self.error, self.bits

    def exceeds(self, limit: "Extent") -> bool:
        limit = limit if limit.data == self.data else limit.loosened()
        return any(own > most for own, most in zip(self.figures, limit.figures, strict=True))

    def as_limit(self) -> "Extent":
        """What a baseline permits from now on."""
        if not self.has_floats:
            return self
        elements, error, bits = (_rounded_up(each * _ROOM) for each in self.figures)
        return Extent(int(elements), min(error, UNLIMITED), bits, self.data)

    def loosened(self) -> "Extent":
        """What the same fault may do on other data, or in a backend whose errors vary."""
        if self.elements == UNLIMITED:
            return self
        error = self.error * _SPREAD if self.error <= _SLIGHT else UNLIMITED
        return Extent(UNLIMITED, error, UNLIMITED, self.data)

    def joined(self, other: "Extent") -> "Extent":
        """The worse of the two in each respect."""
        elements, error, bits = map(max, self.figures, other.figures)
        return replace(self, elements=elements, error=error, bits=bits)

    def __str__(self) -> str:
        count = "any number of" if self.elements == UNLIMITED else f"{self.elements:,.0f}"
        error = "any amount" if self.error == UNLIMITED else f"up to {self.error:.3g} ulp"
        bits = "" if self.bits == UNLIMITED else f" ({self.bits:,.0f} bits in all)"
        return f"{count} element{'' if self.elements == 1 else 's'} off by {error}{bits}"


def _rounded_up(value: float) -> float:
    return float(Context(3, ROUND_CEILING).create_decimal(repr(value)))
