"""Asks a backend for a case's outputs, and takes them out of its reach."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import STORAGE_TYPES, Array
from tosa_conformance.core.errors import SetupError, Unsupported
from tosa_conformance.verifier.backend import Rejected, Session


@dataclass(frozen=True)
class Unusable:
    """An output whose elements cannot be judged."""

    kind: str  # of wrong result
    complaint: str

    @classmethod
    def of_dtype(cls, array: Array) -> "Unusable":
        return cls("dtype", f"has dtype {array.dtype}")

    @classmethod
    def of_shape(cls, array: Array) -> "Unusable":
        return cls("shape", f"has shape {list(array.shape)}")


Output: TypeAlias = Array | Unusable


@dataclass(frozen=True)
class Answer:
    """The outputs of the invocations that ran, and the exception that ended them, if any."""

    outputs: list[list[Output]]
    error: Exception | None = None
    seconds: float = 0.0
    formats: Sequence[str] = ()  # other than TOSA's, in which the backend asked for the graph


def ask(
    load: Callable[[], Session], invocations: Sequence[Sequence[Array]], names: Collection[str]
) -> Answer:
    """Run each invocation on copies of its inputs. `names` are those of the graph's outputs."""
    started, outputs, error = time.perf_counter(), [], None
    try:
        session = load()
        for inputs in invocations:
            outputs.append(take_outputs(session([array.copy() for array in inputs]), names))
    except SetupError:
        raise
    except Exception as raised:
        error = raised
    return Answer(outputs, error, round(time.perf_counter() - started, 5))


def take_outputs(returned: Any, names: Collection[str]) -> list[Output]:
    """Plain arrays of our own, from a list, a mapping by name, or the only output alone.

    This is the backend's time: a lazy output is computed here, and it may reuse a buffer next.
    """
    if isinstance(returned, Mapping):
        returned = [returned[name] for name in names if name in returned]
    elif not isinstance(returned, list | tuple):
        returned = [] if returned is None else [returned]
    return [_take(output) for output in returned]


def _take(output: Any) -> Output:
    try:
        array = np.asarray(output)
    except (Rejected, Unsupported):
        raise
    except Exception as error:  # the backend's own object may raise anything
        return Unusable("output", f"is not an array: {error}")
    if array.dtype not in STORAGE_TYPES:
        return Unusable.of_dtype(array)
    if array.size > limits.MAX_ELEMENTS:
        return Unusable.of_shape(array)
    return array.copy()
