"""Every variation, by name. Importing a family registers its members."""

from tosa_conformance.verifier.mutants import unusual, unusual_sequences  # noqa: F401
from tosa_conformance.verifier.mutants.mistakes import (  # noqa: F401
    activations,
    arithmetic,
    bitwise,
    block_scaled,
    casts,
    comparisons,
    convolutions,
    dot_products,
    epilogues,
    folding,
    fusions,
    idioms,
    indexing,
    kernels,
    layout,
    pooling,
    reductions,
    rescaling,
    resizing,
    rewrites,
    shaped_kernels,
    state,
    tosa_1_1,
    unary,
    validation,
    views,
)
from tosa_conformance.verifier.mutants.skipped_rules import SKIPPERS
from tosa_conformance.verifier.mutants.variation import MISTAKES, UNUSUAL

__all__ = ["MISTAKES", "MUTANTS", "SKIPPERS", "UNUSUAL"]

MUTANTS = MISTAKES | SKIPPERS
