"""Compiles each graph with Vela. Nothing runs the result, so it only accepts or refuses."""

import io
import re
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from tosa_conformance.core.errors import InputError, Unsupported, unknown
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Crashed, Rejected, Session, Unavailable
from tosa_conformance.verifier.backends.installed import package_version

_ACCELERATORS = [
    *(f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)),
    *(f"ethos-u65-{macs}" for macs in (256, 512)),
    *(f"ethos-u85-{macs}" for macs in (128, 256, 512, 1024, 2048)),
]
_INVALID = re.compile("Validation error|TOSA FB Reader error")
_BEYOND_THE_DEVICE = re.compile("could not run on NPU")


class Vela(Backend):
    name = "vela"
    claim = Claim(["PRO-INT"], ["EXT-INT16", "EXT-INT4", "EXT-DOUBLEROUND"], "1.0", "8K")
    validates_only = True
    partial = True

    def __init__(self, accelerator: str = "ethos-u55-128") -> None:
        try:
            from ethosu.vela import vela
        except ImportError:
            raise Unavailable("Install the `vela` extra.") from None
        if accelerator.lower() not in _ACCELERATORS:
            raise InputError(unknown("accelerator", accelerator, _ACCELERATORS))
        self.compile, self.accelerator = vela.main, accelerator.lower()
        self.version = package_version("ethos-u-vela")
        self.settings = {"accelerator": self.accelerator}

    def load(self, model: Model) -> Session:
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()) as printed:
            flags = ["--accelerator-config", self.accelerator, "--output-dir", folder]
            try:
                code = self.compile([*flags, str(model.path)])
            except RuntimeError as error:
                raise _meaning(str(error)) from None
            if code or not any(Path(folder).glob("*_vela.*")):
                raise _meaning(printed.getvalue()[-1000:])
        return lambda inputs: None


def _meaning(message: str) -> Exception:
    if _INVALID.search(message):
        return Rejected(message)
    return Unsupported(message) if _BEYOND_THE_DEVICE.search(message) else Crashed(message)
