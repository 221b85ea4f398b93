"""Errors that every layer may raise, warnings, and help with wording them."""

import difflib
import logging
from collections.abc import Iterable

LOGGER = logging.getLogger("tosa_conformance")


class InputError(Exception):
    """Something the user supplied cannot be used. The message names the file and the place."""


class OutOfScopeError(InputError):
    """A graph that may well be valid uses a type or operator that we do not know."""


class SetupError(InputError):
    """We lack a package or room for scratch files, which is no fault of the backend."""


class Unsupported(Exception):
    """Raise this when the implementation does not cover the graph, valid or not."""


def warn(message: object) -> None:
    """Tell the user of something that does not change the exit code."""
    LOGGER.warning("%s", message)


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """Word the complaint about a mistyped name, with the nearest valid choice."""
    by_lower_case = {choice.lower(): str(choice) for choice in choices}
    if not by_lower_case:
        return f"unknown {kind} {name!r}; there is none to choose from here"
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0)[0]
    return f"unknown {kind} {name!r}; did you mean {by_lower_case[nearest]!r}?"
