"""MLIR's verifier and `--tosa-validate` pass. They accept or reject, and compute nothing."""

from collections.abc import Sequence

from tosa_conformance.core.requirements import EXTENSIONS, MX_EXTENSIONS
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Session
from tosa_conformance.verifier.backends.installed import find_program
from tosa_conformance.verifier.backends.mlir.opt import OptBackend

_HOW_TO_GET = "Install the `tosa-tools` extra, or give --backend-option path=MLIR_OPT."
_DRAFT_EXTENSIONS = ("EXT-SHAPE", "EXT-INT64", *MX_EXTENSIONS)
_VERSION_NAMES = {"1.0": "1.0", "1.1": "1.1.draft"}


class MlirValidate(OptBackend):
    name = "mlir-validate"
    validates_only = True
    partial = True  # some invalid graphs have no MLIR text

    def __init__(self, path: str | None = None) -> None:
        super().__init__(find_program("tosa-opt", path, _HOW_TO_GET, "tosa_tools", "bin"))
        self.settings = {"flags": self.flags(self.claim.version)}

    def flags(self, version: str) -> Sequence[str]:
        extensions = ",".join(
            name.removeprefix("EXT-").lower().replace("-", "_")
            for name in EXTENSIONS
            if version != "1.0" or name not in _DRAFT_EXTENSIONS
        )
        if version != "1.0":
            extensions += ",mxfp"  # LLVM's name for what the plain MX types need
        if self.llvm == 21:
            target = f"profile=pro_int,pro_fp extension={extensions} level=none"
            return [f"--tosa-validate={target} strict-op-spec-alignment"]
        target = f"profiles=pro_int,pro_fp extensions={extensions} level=none"
        return [
            f"--tosa-attach-target=specification_version={_VERSION_NAMES[version]} {target}",
            "--tosa-validate=strict-op-spec-alignment validate-function-signature",
        ]

    def load(self, model: Model) -> Session:
        self.transformed(model)
        return lambda inputs: None
