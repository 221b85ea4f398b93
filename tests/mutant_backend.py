"""`--backend tests/mutant_backend.py:Backend --backend-option name=NAME` runs one of `mutants`."""

from mutants.table import TABLE

from tosa_conformance.verifier.mutants.backend import Mutant


class Backend(Mutant):
    table = TABLE
