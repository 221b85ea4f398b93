"""Mutants that do not ship with the package. New ones go here."""

from mutants import first_draw, others, past_edition_2, second_draw, third_draw  # noqa: F401
