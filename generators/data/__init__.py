"""The contents of tensors. Importing a module of recipes registers them."""

from tosa_conformance.generators.data import appendix_a, blocks, calibrated, general, operands  # noqa: F401
from tosa_conformance.generators.data.recipe import DATA

__all__ = ["DATA"]
