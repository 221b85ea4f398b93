"""The backends mutant:NAME and unusual:NAME."""

from collections.abc import Mapping

from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backends.builtin import Builtin
from tosa_conformance.verifier.mutants.catalogue import MUTANTS, UNUSUAL
from tosa_conformance.verifier.mutants.interpreters import interpreter_for
from tosa_conformance.verifier.mutants.variation import Variation


class _Variant(Builtin):
    kind: str
    table: Mapping[str, Variation]

    def __init__(self, name: str) -> None:
        if name not in self.table:
            raise InputError(unknown(f"{self.kind} backend", name, self.table))
        self.name, self.variation = f"{self.kind}:{name}", self.table[name]

    def interpreter(self, model: Model) -> Interpreter:
        interpreter = interpreter_for(self.variation, model.graph)
        interpreter.check()
        return interpreter


class Mutant(_Variant):
    """The oracle with one mistake."""

    kind, table = "mutant", MUTANTS


class Unusual(_Variant):
    """An implementation that is legal, and differs from the oracle."""

    kind, table = "unusual", UNUSUAL
