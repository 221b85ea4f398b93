"""Generates a suite from specs, for the command line and the API alike."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tosa_conformance.core.requirements import Claim
from tosa_conformance.generators.writer import Written
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.workflows.case_sources import planned_cases
from tosa_conformance.workflows.degeneracy import warn_of_degenerate


def generate_suite(
    selection: Selection, specs: Sequence[Path], seed: int, write: Callable[..., Written]
) -> Written:
    """`write` is `write_suite`, with its destination given."""
    planned = planned_cases(selection, specs, seed)
    # Only then can the suite show that a backend conforms, whatever its claim.
    claim = selection.claim
    is_all = claim.has_every_extension(selection.edition) and claim == Claim(None, claim.extensions)
    whole = selection.is_whole and not specs and is_all
    suite = write(planned, whole=whole, edition=selection.edition)
    if specs:
        warn_of_degenerate(planned)
    return suite
