"""Editions: each release's cases and corrections, numbered so that a gate can stay on one."""

from tosa_conformance.core.errors import InputError

FIRST_EDITION = 1
LATEST_EDITION = 2


def checked_edition(edition: object) -> int:
    if type(edition) is not int or edition < FIRST_EDITION:
        raise InputError(f"an edition is a number from {FIRST_EDITION}, not {edition!r}")
    if edition > LATEST_EDITION:
        raise InputError(
            f"edition {edition} is newer than this release's ({LATEST_EDITION}); "
            "upgrade tosa-conformance"
        )
    return edition
