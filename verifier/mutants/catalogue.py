"""Every variation, by name. Importing a family registers its members."""

from tosa_conformance.verifier.mutants import (  # noqa: F401
    activations,
    arithmetic,
    bitwise,
    casts,
    comparisons,
    convolutions,
    dot_products,
    draft,
    folding,
    fusions,
    indexing,
    layout,
    pooling,
    reductions,
    rescaling,
    resizing,
    rewrites,
    state,
    unary,
    unusual,
    validation,
)
from tosa_conformance.verifier.mutants.skippers import SKIPPERS
from tosa_conformance.verifier.mutants.variation import FAULTS, UNUSUAL

__all__ = ["FAULTS", "MUTANTS", "SKIPPERS", "UNUSUAL"]

MUTANTS = FAULTS | SKIPPERS
