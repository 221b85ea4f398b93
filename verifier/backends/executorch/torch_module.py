"""A TOSA graph as a PyTorch module that can be exported."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.graph import Graph
from tosa_conformance.formats.translation import Format, Original, Use, need
from tosa_conformance.verifier.backends.executorch.torch_ops import (
    TORCH_DTYPES,
    TRANSLATIONS,
    Translation,
)
from tosa_conformance.verifier.backends.executorch.torch_windows import WINDOW_TRANSLATIONS

_TRANSLATIONS = TRANSLATIONS | WINDOW_TRANSLATIONS
_FROM_NUMPY = {dtype.storage: in_torch for dtype, in_torch in TORCH_DTYPES.items()}
_TO_NUMPY = {in_torch: storage for storage, in_torch in _FROM_NUMPY.items()}


def to_torch(array: Array) -> Any:
    """A contiguous copy. It goes by way of bytes, since PyTorch cannot read ml_dtypes."""
    data = torch.from_numpy(np.frombuffer(array.tobytes(), np.uint8).copy())
    return data.view(_FROM_NUMPY[array.dtype]).reshape(array.shape)


def to_numpy(tensor: Any) -> Array:
    flat = tensor.detach().clone(memory_format=torch.contiguous_format).view(-1)
    data: Array = flat.view(torch.uint8).numpy()
    return data.view(_TO_NUMPY[tensor.dtype]).reshape(tuple(tensor.shape))


def _channels_first(tensor: Any) -> Any:
    return tensor.permute(0, -1, *range(1, tensor.dim() - 1))


def _channels_last(tensor: Any) -> Any:
    return tensor.permute(0, *range(2, tensor.dim()), 1)


@dataclass(frozen=True)
class _Step:
    use: Use
    translation: Translation
    operands: list[str]
    weights: list[str]  # names of buffers


class GraphModule(torch.nn.Module):  # type: ignore[misc]
    """One invocation of a graph: call it with `arguments`, and give its outputs to `results`.

    As in a model written for PyTorch, images come and go with channels first, and the weights of
    convolutions are part of the module even where the graph has them as inputs.
    """

    def __init__(self, graph: Graph, inputs: Sequence[Array]) -> None:
        super().__init__()
        original = Original(graph, inputs, Format("PyTorch", _TRANSLATIONS))
        self.block = graph.main
        self.known = dict(zip(self.block.inputs, inputs, strict=True)) | original.constants
        self.constants: dict[str, str] = {}
        self.steps: list[_Step] = []
        try:
            original.translate(lambda node: self._add(Use(original, node)), self._run_once)
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            raise Unsupported(f"PyTorch cannot express the graph: {error}") from None

    def _run_once(self) -> None:
        """This tells what PyTorch refuses from what a compiler fails on."""
        self._choose_arguments()
        self(*self.arguments)

    def _add(self, use: Use) -> Use:
        translation = _TRANSLATIONS[use.op]
        count = translation.tensors or len(use.types)
        need(use.dtype in translation.dtypes, f"{use.op} on {use.dtype}")
        operands = [use.operand(position) for position in range(count)]
        weights = [use.operand(1), use.operand(2)] if translation.relay else []
        for tensor in (self.block.tensors[name] for name in [*operands, *weights, use.output]):
            need(tensor.dtype in TORCH_DTYPES, str(tensor.dtype))
        use.need_nan_mode("PROPAGATE")
        if use.op == "TILE":
            operands = [self._without_leading_ones(operands[0])]
        for name in set(operands) & self.known.keys() - set(self.block.inputs):
            self.constants[name] = self._buffer(self.known[name])
        if translation.relay:
            need(self.known.keys() >= set(weights), "computed weights")
            relaid = translation.relay(use, *(self.known[name] for name in weights))
            weights = list(map(self._buffer, relaid))
        self.steps.append(_Step(use, translation, operands, weights))
        return use

    def _buffer(self, array: Array) -> str:
        name = f"constant_{len(self._buffers)}"
        self.register_buffer(name, to_torch(array))
        return name

    def _without_leading_ones(self, name: str) -> str:
        """The input of a RESHAPE that only adds leading axes, which `repeat` does by itself."""
        producer = self.block.producer(name)
        if producer is None or producer.op != "RESHAPE":
            return name
        before, after = (self.block.tensors[each].shape for each in (producer.inputs[0], name))
        return producer.inputs[0] if after == (1,) * (len(after) - len(before)) + before else name

    def _choose_arguments(self) -> None:
        computed = {step.use.output for step in self.steps}
        need(computed >= set(self.block.outputs), "an output that no operator computes")
        images = [step for step in self.steps if step.translation.image]
        others = [step for step in self.steps if not step.translation.image]
        read = {name for step in self.steps for name in step.operands}
        self.argument_names = [name for name in self.block.inputs if name in read]
        # The values that are held with channels first.
        self.images = {step.use.output for step in images} | (
            set(self.argument_names) - {name for step in others for name in step.operands}
        )
        tensors = {name: to_torch(self.known[name]) for name in self.argument_names}
        self.arguments = tuple(
            _channels_first(x).clone(memory_format=torch.contiguous_format)
            if name in self.images
            else x
            for name, x in tensors.items()
        )

    def forward(self, *arguments: Any) -> tuple[Any, ...]:
        values = {name: getattr(self, buffer) for name, buffer in self.constants.items()}
        values |= dict(zip(self.argument_names, arguments, strict=True))
        for step in self.steps:
            image, declared = step.translation.image, step.use.result
            turn = _channels_first if image else _channels_last
            operands = [
                values[name] if image == (name in self.images) else turn(values[name])
                for name in step.operands
            ]
            weights = [getattr(self, name) for name in step.weights]
            result = step.translation.call(step.use, *operands, *weights)
            shape = tuple(result.shape)
            need(
                (result.dtype, (shape[0], *shape[2:], shape[1]) if image else shape)
                == (TORCH_DTYPES[declared.dtype], declared.shape),
                f"the result {declared}",
            )
            values[step.use.output] = result
        return tuple(values[name] for name in self.block.outputs)

    def results(self, outputs: Sequence[Any]) -> list[Array]:
        return [
            to_numpy(_channels_last(tensor) if name in self.images else tensor)
            for name, tensor in zip(self.block.outputs, outputs, strict=True)
        ]
