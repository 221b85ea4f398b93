"""The backends mutant:NAME and unusual:NAME."""

from collections.abc import Mapping

from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backends.builtin import Builtin
from tosa_conformance.verifier.mutants.catalogue import MUTANTS, UNUSUAL
from tosa_conformance.verifier.mutants.interpreters import interpreter_for
from tosa_conformance.verifier.mutants.variation import Variation, together


class _Variant(Builtin):
    kind: str
    table: Mapping[str, Variation]

    def __init__(self, name: str) -> None:
        for each in (names := name.split("+")):
            if each not in self.table:
                raise InputError(unknown(f"{self.kind} backend", each, self.table))
        self.name = f"{self.kind}:{name}"
        self.variation = together([self.table[each] for each in names])

    def interpreter(self, model: Model) -> Interpreter:
        interpreter = interpreter_for(self.variation, model.graph)
        interpreter.check()
        return interpreter


class Mutant(_Variant):
    """The oracle with one mistake, or with several: mutant:NAME+NAME."""

    kind, table = "mutant", MUTANTS


class Unusual(_Variant):
    """An implementation that is legal, and differs from the oracle."""

    kind, table = "unusual", UNUSUAL
