"""The table that the mutants of this folder enter themselves in."""

from functools import partial

from tosa_conformance.verifier.mutants import variation

TABLE = {}
mutant = partial(variation.mutant, table=TABLE)
