"""The interface between the verifier and an implementation of TOSA."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import partial as with_arguments
from typing import Any, TypeAlias

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.model import Model

# Runs a loaded graph once: one array for each input, to one for each output.
Session: TypeAlias = Callable[[Sequence[Array]], Any]


class Rejected(Exception):
    """Raise this when the implementation says that the graph is invalid."""


class Unavailable(Exception):
    """Raise this from `__init__` when the implementation is not installed. Say how to get it."""


class Crashed(Exception):
    """The implementation failed without a verdict. Any other exception means the same."""


class BadOutput(Exception):
    """The implementation reported success, but left no readable result."""


class Unanswered(Exception):
    """The answer was recorded elsewhere, and is missing or damaged. That blames no backend."""


class NoRoom(Unsupported):
    """The case was left out of what the board ran."""


def describe(error: BaseException) -> str:
    if isinstance(error, Crashed):
        return str(error)
    # Compilers often wrap the error that matters in one that only names the pass.
    errors = filter(None, [error, error.__cause__])
    summary = "Caused by ".join("".join(traceback.format_exception_only(each)) for each in errors)
    frames = traceback.format_tb(error.__traceback__)[-3:]
    return "\n".join(map(str.rstrip, [summary, *frames]))


class Backend:
    """Subclass this and write `run`, or `load` if the graph is compiled or has state.

    Each worker process makes one instance, with `--backend-option`s as keyword arguments.
    """

    name: str = ""
    version: str = ""
    settings: Mapping[str, Any] = {}  # anything else that reports should record
    claim: Claim = Claim()
    partial: bool = False  # `unsupported` does not fail the gate
    validates_only: bool = False  # it accepts or rejects, and returns no outputs
    rounding: str | None = None  # "double" or "float", if it requantises as TOSA does not
    batch_size: int = 1  # how many models `prepare` would like at a time
    max_jobs: int | None = None

    def run(self, model: Model, inputs: Sequence[Array]) -> Any:
        """Return the graph's outputs, in order."""
        raise NotImplementedError("a backend needs a `run` or a `load` method")

    def load(self, model: Model) -> Session:
        """Return a function that is called once for each invocation of the graph."""
        return with_arguments(self.run, model)

    def prepare(self, models: Sequence[Model]) -> None:
        """Work ahead on the models that are loaded next. If this raises, they come in halves."""

    def close(self) -> None:
        """Release whatever `__init__` acquired."""
