"""Exchanging a case with another program through files in Arm's layout."""

import json
import math
import os
import shutil
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, SetupError
from tosa_conformance.core.graph import DYNAMIC, Tensor
from tosa_conformance.core.rounding import Rounding
from tosa_conformance.formats import npy
from tosa_conformance.formats.others import PUBLIC_FORMATS, check_installed
from tosa_conformance.formats.tensor_files import decode_tensor, tensor_bytes
from tosa_conformance.formats.text import read_bytes
from tosa_conformance.suite import desc
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, BadOutput, Session


class Scratch:
    """A folder with all that a backend may see of a case. It lasts for every invocation."""

    def __init__(self, folder: Path, model: Model) -> None:
        self.folder, self.model, self.invocation = folder, model, -1
        self.graph, self.desc = folder / desc.GRAPH_FILE, folder / "desc.json"
        self.arrays: Sequence[Array] = ()  # of this invocation
        self.inputs: list[Path] = []
        self.outputs: list[Path] = []
        self.write(self.graph, model.flatbuffer)
        self.variables = {
            name: f"variable_{index}.npy" for index, name in enumerate(model.signature.variables)
        }
        for node in model.graph.nodes() if self.variables else ():
            if node.op == "VARIABLE" and node.attributes["initial_value"] is not None:
                path = folder / self.variables[node.attributes["variable"]]
                self.write(path, npy.encode(node.attributes["initial_value"]))

    def write(self, path: Path, data: bytes) -> None:
        try:
            path.write_bytes(data)
        except OSError as error:
            raise SetupError(f"cannot write the scratch file {path}: {error.strerror}") from None

    def next_invocation(self, inputs: Sequence[Array]) -> None:
        self.invocation, self.arrays = self.invocation + 1, inputs
        fields = desc.blind_desc(self.model.signature, self.invocation)
        if self.variables:
            fields["variable_name"] = list(self.variables)
            fields["variable_file"] = list(self.variables.values())
        self.write(self.desc, json.dumps(fields).encode())
        self.inputs = [self.folder / name for name in fields["ifm_file"]]
        self.outputs = [self.folder / name for name in fields["ofm_file"]]
        declared = self.model.signature.inputs.values()
        for path, array, tensor in zip(self.inputs, inputs, declared, strict=True):
            for name, contents in tensor_bytes(path.name, array, tensor.dtype).items():
                self.write(self.folder / name, contents)
        # A program with no room for its results would be blamed. A tmpfs may have no set size.
        disk = shutil.disk_usage(self.folder)
        if disk.total and disk.free < limits.MIN_SCRATCH_BYTES:
            raise SetupError(f"the disk of {self.folder} is nearly full; set TMPDIR to another")

    def translated(self, suffix: str) -> Path:
        """The graph as ONNX or TFLite. Raises Unsupported if it or its inputs are declined."""
        path = self.folder / f"model.{suffix}"
        self.write(path, self.model.file(suffix, self.arrays))
        return path

    def results(self) -> list[Array]:
        return list(map(read_result, self.outputs, self.model.signature.outputs.values()))


def read_result(path: Path, tensor: Tensor) -> Array:
    # There is room for a wrong type or shape, which makes a better message than a wrong size.
    count = limits.MAX_ELEMENTS if DYNAMIC in tensor.shape else abs(math.prod(tensor.shape))
    limit = 8 * count + (1 << 20)
    try:
        return decode_tensor(path.name, lambda name: read_bytes(path.parent / name, limit), tensor)
    except InputError as error:
        raise BadOutput(str(error).replace(f"{path.parent}{os.sep}", "")) from None
    except ValueError as error:
        raise BadOutput(f"{path.name}: {error}") from None


class FileBackend(Backend):
    """A backend that hands each invocation to another program, as files."""

    _folder: Path | None = None

    def take_formats(self, names: Collection[str]) -> None:
        """A program that reads ONNX or TFLite is judged by what those promise."""
        self.formats = [each for each in PUBLIC_FORMATS if each in names]
        for each in self.formats:
            check_installed(each)
            self.rounding = self.rounding or Rounding.DOUBLE

    def invoke(self, scratch: Scratch) -> None:
        """Have the program write `scratch.outputs`, or raise."""
        raise NotImplementedError

    def load(self, model: Model) -> Session:
        self._clear()
        try:
            self._folder = Path(tempfile.mkdtemp(prefix="case-"))
        except OSError as error:
            raise SetupError(f"cannot make a scratch folder: {error}") from None
        scratch = Scratch(self._folder, model)

        def session(inputs: Sequence[Array]) -> list[Array]:
            scratch.next_invocation(inputs)
            self.invoke(scratch)
            return scratch.results()

        return session

    def _clear(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        self._clear()
