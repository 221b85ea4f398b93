"""Arm's reference model, run as its native executable."""

import os

from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.graph import DYNAMIC
from tosa_conformance.core.requirements import Claim
from tosa_conformance.verifier.backends.external.command import raise_for_exit
from tosa_conformance.verifier.backends.external.files import FileBackend, Scratch
from tosa_conformance.verifier.backends.installed import find_program, package_version
from tosa_conformance.verifier.backends.programs import run_program

_HOW_TO_GET = "Install the `tosa-tools` extra, or give --backend-option path=PROGRAM."


class ArmReference(FileBackend):
    name = "arm-ref"
    claim = Claim(level="8K")

    def __init__(self, path: str | None = None) -> None:
        self.program = find_program("tosa_reference_model", path, _HOW_TO_GET, "tosa_tools", "bin")
        packaged = "tosa_tools" in self.program.parts and path is None
        self.version = f"tosa-tools {package_version('tosa-tools')}" if packaged else "unknown"
        # On a fatal error, the model runs whatever debugger it finds on PATH against itself.
        self.environment = {**os.environ, "PATH": os.devnull}

    def invoke(self, scratch: Scratch) -> None:
        if any(DYNAMIC in tensor.shape for tensor in scratch.model.signature.inputs.values()):
            raise Unsupported("the model takes no dynamic sizes")
        words = [str(self.program), "--test_desc", str(scratch.desc)]
        if scratch.variables and scratch.invocation:
            words += ["--initialize_variable_tensor_from_numpy", "1"]
        raise_for_exit(run_program(words, env=self.environment), rejected=[2], unsupported=[])
