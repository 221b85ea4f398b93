"""Every data recipe by name. Importing a module of recipes registers them."""

from tosa_conformance.generators import dot_product_data, operand_data  # noqa: F401
from tosa_conformance.generators.data import DATA

__all__ = ["DATA"]
