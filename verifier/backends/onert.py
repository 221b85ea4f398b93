"""onert, the runtime of Samsung ONE, on its `cpu` backend."""

import importlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tosa_conformance.verifier.backend import (
    Backend,
    Crashed,
    Rejected,
    Session,
    Unavailable,
    Unsupported,
)
from tosa_conformance.verifier.backends.circle_operators import to_circle
from tosa_conformance.verifier.backends.tools import package_version

from tosa_conformance.dtypes import Array
from tosa_conformance.graph import Block
from tosa_conformance.model import Model

# One status code stands for "invalid" and for "not implemented". Only the log tells them apart.
_NOT_IMPLEMENTED = re.compile(r"unsupported|not supported|NYI|not implemented", re.IGNORECASE)


class Onert(Backend):
    name = "onert"
    partial = True

    def __init__(self) -> None:
        try:
            importlib.import_module("circle_schema.v0_10.circle")
            self.runtime = importlib.import_module("onert.infer")
        except ImportError as error:
            raise Unavailable(f"{error}. Install the `onert` extra.") from None
        self.version = package_version("onert")
        self.settings = {"backend": "cpu", "circle-schema": package_version("circle-schema")}

    def load(self, model: Model) -> Session:
        block = model.graph.main
        if any(not tensor.shape for tensor in block.input_types):
            raise Unsupported("onert takes no input of rank 0")
        with tempfile.TemporaryDirectory(prefix="onert-") as folder:
            path = Path(folder, "model.circle")
            path.write_bytes(to_circle(block))
            with _verdict_from_log():
                loaded = self.runtime.session(str(path), "cpu")

        def session(inputs: Sequence[Array]) -> Any:
            _refuse_nan_modes(block, inputs)
            with _verdict_from_log():
                return [np.array(output) for output in loaded.infer(list(inputs))]

        return session


def _refuse_nan_modes(block: Block, inputs: Sequence[Array]) -> None:
    if any("nan_mode" in node.attributes for node in block.nodes):
        constants = [node.attributes["values"] for node in block.nodes if node.op == "CONST"]
        if any(np.isnan(array).any() for array in (*inputs, *constants)):
            raise Unsupported("Circle has no nan_mode, and the data has a NaN")


@contextmanager
def _verdict_from_log() -> Iterator[None]:
    """onert gives its reason for a failure only on file descriptor 2."""
    with tempfile.TemporaryFile() as log:
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield
        except Exception as error:
            log.seek(0)
            reason = log.read().decode(errors="replace").strip()
            if not reason:
                raise Crashed(f"{type(error).__name__}: {error}") from None
            raise (Unsupported if _NOT_IMPLEMENTED.search(reason) else Rejected)(reason) from None
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
