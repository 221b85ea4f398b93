"""onert, the runtime of Samsung ONE, on its `cpu` backend."""

import importlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing import get_context
from pathlib import Path

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Graph
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Crashed, Rejected, Unavailable, Unsupported
from tosa_conformance.verifier.backends.installed import package_version
from tosa_conformance.verifier.backends.limits import StatedLimits
from tosa_conformance.verifier.backends.onert.circle_operators import to_circle
from tosa_conformance.verifier.backends.programs import Finished

_MODEL, _LOG, _OUTPUTS = "model.circle", "stderr.txt", "outputs.pickle"
_REFUSED = 2
# One status code stands for "invalid" and for "not implemented". Only the log tells them apart.
_NOT_IMPLEMENTED = re.compile(r"unsupported|not supported|NYI|not implemented", re.IGNORECASE)


class Onert(Backend):
    name = "onert"
    partial = True

    def __init__(self) -> None:
        try:
            importlib.import_module("circle_schema.v0_10.circle")
            self.runtime = importlib.import_module("onert")
        except ImportError as error:
            raise Unavailable(f"{error}. Install the `onert` extra.") from None
        self.limits = StatedLimits(Path(__file__).with_name("target.toml"))
        self.version = package_version("onert")
        self.settings = {"backend": "cpu", "circle-schema": package_version("circle-schema")}

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        graph = model.graph
        if any(not tensor.shape for tensor in graph.main.input_types):
            raise Unsupported("onert takes no input of rank 0")
        circle = to_circle(graph, inputs)
        with tempfile.TemporaryDirectory(prefix="onert-") as name:
            folder = Path(name)
            (folder / _MODEL).write_bytes(circle)
            # Some graphs corrupt onert's heap. In a shared process, a later case would be blamed.
            child = get_context("fork").Process(target=self._infer, args=(folder, inputs))
            child.start()
            child.join()
            log = (folder / _LOG).read_text(errors="replace").strip()
            if child.exitcode == _REFUSED:
                self.limits.decline_beyond(graph)
                is_limit = _NOT_IMPLEMENTED.search(log) or _multiplies_a_constant(graph)
                raise (Unsupported if is_limit else Rejected)(log)
            if child.exitcode:
                raise Crashed(str(Finished(child.exitcode, log)))
            return list(pickle.loads((folder / _OUTPUTS).read_bytes()))

    def _infer(self, folder: Path, inputs: Sequence[Array]) -> None:
        with (folder / _LOG).open("wb") as log:
            os.dup2(log.fileno(), 2)
        try:
            session = self.runtime.infer.session(str(folder / _MODEL), "cpu")
            outputs = session.infer(list(inputs))
        except Exception as error:
            if not (folder / _LOG).stat().st_size:
                (folder / _LOG).write_text(f"not supported by onert's Python wrapper: {error!r}")
            sys.exit(_REFUSED)
        (folder / _OUTPUTS).write_bytes(pickle.dumps(outputs))


def _multiplies_a_constant(graph: Graph) -> bool:
    """onert's validator wants the left side of a product at run time. No target can say that."""
    constants = graph.main.constants()
    return any(node.op == "MATMUL" and node.inputs[0] in constants for node in graph.nodes())
