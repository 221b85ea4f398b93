"""MLIR's constant folders and rewrites. Our oracle runs whatever they leave of a graph."""

from collections import Counter
from collections.abc import Sequence

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, Unsupported
from tosa_conformance.core.graph import Graph
from tosa_conformance.formats.mlir.reader import read_mlir
from tosa_conformance.ops import OPERATORS
from tosa_conformance.oracle.analysis import Violation, is_valid
from tosa_conformance.oracle.interpreter import Interpreter
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import BadOutput, Session, Unavailable
from tosa_conformance.verifier.backends.installed import find_program
from tosa_conformance.verifier.backends.mlir.opt import OptBackend, run_tool

_HOW_TO_GET = (
    "Install mlir=21.1.8 from conda-forge, and put its mlir-opt on PATH "
    "or give --backend-option path=MLIR_OPT."
)


class MlirFold(OptBackend):
    name = "mlir-fold"
    partial = True

    def __init__(
        self, path: str | None = None, passes: str = "canonicalize,tosa-layerwise-constant-fold"
    ) -> None:
        super().__init__(find_program("mlir-opt", path, _HOW_TO_GET))
        self.passes = passes.split(",")
        self.settings = {"passes": passes}
        code, _, diagnostics = run_tool([self.program, *self.flags("1.0")], "")
        if code:
            raise Unavailable(diagnostics.partition("  Try:")[0].strip())

    def flags(self, version: str) -> Sequence[str]:
        return [*(f"--{name}" for name in self.passes), "--mlir-print-op-generic"]

    def load(self, model: Model) -> Session:
        if model.graph.has_mx_types:
            raise Unsupported("the adapter cannot read block-scaled and MX types back")
        rewritten = read_back(self.transformed(model), model.graph.version)
        left = _operators(rewritten)
        if left and left == _operators(model.graph):
            raise Unsupported("nothing was folded or rewritten")
        if left and not is_valid(model.graph):
            raise Unsupported("what is left of an invalid graph is for a validator to judge")

        def session(inputs: Sequence[Array]) -> list[Array]:
            try:
                return Interpreter(Model(rewritten).sized_for(inputs)).check().run(inputs)
            except Violation as error:
                raise BadOutput(f"the rewritten graph breaks {error}") from None

        return session


def read_back(text: str, version: str) -> Graph:
    try:
        read = read_mlir(text, "the rewritten graph")
    except InputError as error:
        raise Unsupported(f"the adapter cannot read {error}") from None
    if read.flaws:
        raise Unsupported(f"the adapter cannot read {read.flaws[0].op} back")
    stateful = (node.op for node in read.graph.nodes() if OPERATORS[node.op].hands_on_tensors)
    if op := next(stateful, None):
        raise Unsupported(f"the adapter does not follow rewrites through {op}")
    return Graph(read.graph.blocks, version)


def _operators(graph: Graph) -> Counter[str]:
    """Each operator that computes something, with the types of its operands."""
    tensors = graph.main.tensors
    return Counter(
        f"{node.op} {sorted(str(tensors[name]) for name in node.inputs + node.outputs)}"
        for node in graph.main.nodes
        if not node.is_constant
    )
