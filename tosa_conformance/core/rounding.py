"""How far a runtime may round from the real result of scaling or averaging integers.

TOSA states one result. Runtimes for ONNX and TFLite scale in float32, or round twice.
"""

from collections.abc import Collection
from enum import StrEnum
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.intervals import Interval

HALF_ULP = 2.0 ** (-DType.F32.normal_frac - 1)  # relative, in float32


class Rounding(StrEnum):
    FLOAT = "float"  # to nearest, with ties either way, after scaling in float32
    DOUBLE = "double"  # also a rounded product with the scale's mantissa, and then a rounded shift

    @property
    def relaxation(self) -> str:
        """Its name for `--relax`."""
        return "rounding" if self is Rounding.DOUBLE else "float-rounding"

    def slack(self, scale: Any) -> Any:
        """Half a step of the first rounding, where a right shift follows it."""
        if self is Rounding.FLOAT:
            return 0.0
        # In float32, a scale just below a power of two may become that power.
        exponent = np.minimum(np.frexp(scale * (1 + 4 * HALF_ULP))[1], -1)
        return np.where(scale < 0.5, np.ldexp(0.5, exponent), 0.0)


def rounding_in_force(relax: Collection[str], declared: str | None) -> Rounding | None:
    """The user's word counts before the backend's, and of two the tighter."""
    stated = (each for each in Rounding if each.relaxation in relax)
    return next(stated, Rounding(declared) if declared else None)


def nearest_integers(scaled: Any, zero_point: Any, slack: Any = 0.0) -> Interval:
    """The results that INEXACT_ROUND permits before it saturates, and `slack` more."""
    ideal = scaled + zero_point
    error = 0.5 + (3 * np.abs(scaled) + np.abs(ideal)) * HALF_ULP + slack
    return Interval(np.ceil(ideal - error), np.floor(ideal + error))
