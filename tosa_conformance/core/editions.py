"""Editions: each release's cases and corrections, numbered so that a gate can stay on one."""

from enum import Enum

from tosa_conformance.core.errors import InputError

FIRST_EDITION = 1
LATEST_EDITION = 3


class Correction(Enum):
    """A rule or a case that a later edition mended. A gate of an earlier edition is not held to it.

    A group of cases that was replaced says so itself, with `corrected` in its spec.
    """

    CAST_OVERFLOW = 2, "Whether a cast overflows was left to its error bound."
    DRAFT_FREEDOMS = 2, "The draft's wider bounds and ordered zeros were missing."
    COARSE_ACCUMULATOR = 2, "ksb was too large where the accumulator is coarser than the output."
    COMPATIBILITY_TABLE = 2, "A file with one of the draft's flags lacked the compatibility table."
    DECISIONS = 3, "Every value between the outcomes of a decision in doubt passed."

    def __init__(self, edition: int, mistake: str) -> None:
        self.edition, self.mistake = edition, mistake


def checked_edition(edition: object) -> int:
    if type(edition) is not int or edition < FIRST_EDITION:
        raise InputError(f"an edition is a number from {FIRST_EDITION}, not {edition!r}")
    if edition > LATEST_EDITION:
        raise InputError(
            f"edition {edition} is newer than this release's ({LATEST_EDITION}); "
            "upgrade tosa-conformance"
        )
    return edition
