"""A model as MLIR text, for a backend."""

from tosa_conformance.verifier.backend import Unsupported

from tosa_conformance.model import Model


def mlir_text(model: Model, llvm: int, name: str = "main") -> str:
    try:
        return model.mlir(llvm, name)
    except ValueError as error:
        raise Unsupported(f"not expressible in MLIR: {error}") from None
