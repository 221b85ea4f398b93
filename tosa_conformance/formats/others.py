"""The formats other than TOSA's in which a graph can be written. Each is imported when needed."""

from collections.abc import Sequence
from importlib.util import find_spec

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import SetupError
from tosa_conformance.core.graph import Graph

PUBLIC_FORMATS = ("onnx", "tflite")


def check_installed(suffix: str) -> None:
    if suffix == "onnx" and not find_spec("onnx"):
        raise SetupError("writing ONNX needs the package onnx. Install the `onnx` extra.")


def translated(graph: Graph, suffix: str, inputs: Sequence[Array] | None) -> bytes:
    """As onnx, tflite or circle. Raises Unsupported if that format cannot say the same."""
    check_installed(suffix)
    if suffix == "onnx":
        from tosa_conformance.formats.onnx.operators import to_onnx

        return bytes(to_onnx(graph, inputs).SerializeToString())
    from tosa_conformance.formats.tflite.writer import CIRCLE, TFLITE, write_model

    return write_model(graph, inputs, {"tflite": TFLITE, "circle": CIRCLE}[suffix])
