"""onert, the runtime of Samsung ONE, on its `cpu` backend."""

import os
import pickle
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing import get_context
from pathlib import Path

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.graph import Graph
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Crashed
from tosa_conformance.verifier.backends.installed import import_runtime, package_version
from tosa_conformance.verifier.backends.limits import StatedLimits
from tosa_conformance.verifier.backends.programs import Finished
from tosa_conformance.verifier.backends.refusals import refusal

_MODEL, _LOG, _OUTPUTS = "model.circle", "stderr.txt", "outputs.pickle"
_REFUSED = 2


class Onert(Backend):
    name = "onert"
    partial = True
    rounding = "double"

    def __init__(self) -> None:
        self.runtime = import_runtime("onert", extra="onert")
        self.limits = StatedLimits(Path(__file__).with_name("target.toml"))
        self.version = package_version("onert")
        self.settings = {"backend": "cpu"}

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        graph = model.graph
        if any(not tensor.shape for tensor in graph.main.input_types):
            raise Unsupported("onert takes no input of rank 0")
        circle = model.file("circle", inputs)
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
                # One status code stands for "invalid" and for "not implemented".
                raise Unsupported(log) if _is_beyond_its_kernels(graph, log) else refusal(log)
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


def _is_beyond_its_kernels(graph: Graph, log: str) -> bool:
    """Limits for which its log gives no reason, and that no target can state."""
    constants, tensors = graph.main.constants(), graph.main.tensors
    for node in graph.nodes():
        if node.op == "MATMUL" and node.inputs[0] in constants:
            return True
        if node.op == "TRANSPOSE_CONV2D" and "number of input" in log:  # it takes no bias
            return True
        reads_int32 = node.op == "RESCALE" and tensors[node.inputs[0]].dtype is DType.I32
        if reads_int32 and "OperationValidator" in log:  # its QUANTIZE takes none
            return True
    return False
