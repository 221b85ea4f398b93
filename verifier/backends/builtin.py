"""Our own oracle as a backend. It checks the suite and the tool, and nothing else."""

from collections.abc import Sequence

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.version import VERSION
from tosa_conformance.oracle.analysis import Invalid
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Rejected, Session


class Builtin(Backend):
    name = "builtin"
    version = VERSION

    def interpreter(self, model: Model) -> Interpreter:
        # Reading the flatbuffer, even of a graph made in memory, checks the file format too.
        interpreter = Interpreter(Model(model.flatbuffer).graph)
        interpreter.check()
        return interpreter

    def load(self, model: Model) -> Session:
        if model.graph.is_dynamic:
            return lambda inputs: self.run(
                Model(Interpreter(model.graph).specialise(inputs)), inputs
            )
        try:
            interpreter = self.interpreter(model)
        except Invalid as error:
            raise Rejected(str(error)) from None

        def session(inputs: Sequence[Array]) -> list[Array]:
            try:
                return interpreter.run(inputs)
            except Invalid as error:
                raise Rejected(str(error)) from None

        return session

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        return list(self.load(model)(inputs))
