"""A graph as a backend receives it, in whichever form it wants."""

import tempfile
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, dtype_named
from tosa_conformance.core.graph import Graph, Tensor
from tosa_conformance.formats.flatbuffer.reader import read_graph
from tosa_conformance.formats.flatbuffer.writer import write_graph
from tosa_conformance.formats.mlir.writer import write_mlir
from tosa_conformance.formats.others import translated
from tosa_conformance.oracle.analysis import Analysis


@dataclass(frozen=True)
class Signature:
    """The names and types that a graph shows to the outside."""

    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    variables: dict[str, Tensor]

    @classmethod
    def of(cls, graph: Graph) -> "Signature":
        main = graph.main
        declared = (node.attributes for node in graph.nodes() if node.op == "VARIABLE")
        return cls(
            dict(zip(main.inputs, main.input_types, strict=True)),
            dict(zip(main.outputs, main.output_types, strict=True)),
            {each["variable"]: Tensor(each["type"], each["var_shape"]) for each in declared},
        )

    def to_json(self) -> dict[str, Any]:
        return {
            side: [
                {"name": name, "dtype": tensor.dtype.label, "shape": tensor.shape}
                for name, tensor in tensors.items()
            ]
            for side, tensors in vars(self).items()
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Signature":
        return cls(
            *(
                {t["name"]: Tensor(dtype_named(t["dtype"]), tuple(t["shape"])) for t in data[side]}
                for side in ("inputs", "outputs", "variables")
            )
        )


class Model:
    """One TOSA graph. Each form is made when it is first asked for."""

    def __init__(self, source: Graph | bytes, signature: Signature | None = None) -> None:
        self._source, self._signature = source, signature
        self.asked_for: set[str] = set()  # other formats, which a bug report should then have

    @cached_property
    def graph(self) -> Graph:
        """The graph as Python objects."""
        return self._source if isinstance(self._source, Graph) else read_graph(self._source)

    @cached_property
    def flatbuffer(self) -> bytes:
        """The contents of a `.tosa` file."""
        return write_graph(self._source) if isinstance(self._source, Graph) else self._source

    @property
    def size(self) -> int:
        """About the bytes that it takes, without making another form of it."""
        if not isinstance(self._source, Graph):
            return len(self._source)
        return sum(
            node.attributes["values"].nbytes for node in self.graph.nodes() if node.is_constant
        )

    @cached_property
    def signature(self) -> Signature:
        return self._signature or Signature.of(self.graph)

    @cached_property
    def path(self) -> Path:
        """A scratch `.tosa` file that lasts as long as this object."""
        self._folder = tempfile.TemporaryDirectory(prefix="tosa-")
        path = Path(self._folder.name, "test.tosa")
        path.write_bytes(self.flatbuffer)
        return path

    def mlir(self, llvm: int = 24, name: str = "main") -> str:
        """MLIR text for LLVM 21 or 24. Raises ValueError if MLIR cannot express the graph."""
        return write_mlir(self.graph, llvm, name)

    def onnx(self, inputs: Sequence[Array] | None = None) -> bytes:
        """The contents of an `.onnx` file. Raises Unsupported if ONNX cannot say the same.

        The file does not depend on `inputs`. With them, data of which ONNX promises less than
        TOSA does is declined too.
        """
        return self.file("onnx", inputs)

    def tflite(self, inputs: Sequence[Array] | None = None) -> bytes:
        """The contents of a `.tflite` file. It declines as `onnx` does."""
        return self.file("tflite", inputs)

    def file(self, suffix: str, inputs: Sequence[Array] | None = None) -> bytes:
        """In one of the formats of `translated`."""
        self.asked_for.add(suffix)
        return translated(self.graph, suffix, inputs)

    def sized_for(self, inputs: Sequence[Array]) -> Graph:
        """The graph, with any dynamic sizes as they follow from these inputs."""
        return Analysis(self.graph).specialise(inputs) if self.graph.is_dynamic else self.graph

    def copy(self) -> "Model":
        """A model for a backend, which is free to rewrite the graph and its constants."""
        source = self._source.deep_copy() if isinstance(self._source, Graph) else self._source
        return Model(source, deepcopy(self._signature))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._source, self._signature)
