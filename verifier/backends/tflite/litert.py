"""LiteRT, which was called TensorFlow Lite, on its own kernels or on a delegate."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, Unsupported, unknown
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Unavailable
from tosa_conformance.verifier.backends.installed import import_runtime, package_version
from tosa_conformance.verifier.backends.refusals import refusal

_RESOLVERS = {
    "default": "BUILTIN",  # XNNPACK, and the built-in kernels for what it leaves
    "xnnpack": "BUILTIN",
    "builtin": "BUILTIN_WITHOUT_DEFAULT_DELEGATES",
    "reference": "BUILTIN_REF",
}
_XNNPACK_STEPS = 256  # its QUANTIZE of int8 rounds the scale to so many


class LiteRt(Backend):
    name = "litert"
    partial = True
    rounding = "double"

    def __init__(self, kernels: str = "", delegate: str = "", delegate_options: str = "") -> None:
        if (kernels and delegate) or (delegate_options and not delegate):
            raise InputError("give `kernels`, or else a `delegate` with any `delegate_options`")
        kernels = kernels.lower() or ("builtin" if delegate else "default")
        if kernels not in _RESOLVERS:
            raise InputError(unknown("kernels", kernels, _RESOLVERS))
        self.runtime = import_runtime("ai_edge_litert.interpreter", extra="litert")
        self.resolver = getattr(self.runtime.OpResolverType, _RESOLVERS[kernels])
        self.delegates = [self._loaded(delegate, delegate_options)] if delegate else []
        self.has_xnnpack = _RESOLVERS[kernels] == "BUILTIN"
        self.tests_delegate = bool(delegate) or kernels == "xnnpack"
        if kernels == "xnnpack":
            self.rounding = "float"
        self.version = package_version("ai-edge-litert")
        self.settings = {} if delegate else {"kernels": kernels}

    def _loaded(self, library: str, options: str) -> Any:
        """The options are spelled as for LiteRT's own tools: KEY:VALUE;KEY:VALUE."""
        pairs = [each.partition(":") for each in options.split(";") if each.strip()]
        if not all(colon for _, colon, _ in pairs):
            raise InputError("`delegate_options` are KEY:VALUE, with ; between them")
        try:
            return self.runtime.load_delegate(library, {k.strip(): v.strip() for k, _, v in pairs})
        except (OSError, ValueError, AttributeError) as error:
            raise Unavailable(f"the delegate did not load: {error}") from None

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        file = model.tflite(inputs)
        try:
            interpreter = self.runtime.Interpreter(
                model_content=file,
                experimental_delegates=self.delegates,
                experimental_op_resolver_type=self.resolver,
                num_threads=1,  # the verifier has a process for each core
            )
            interpreter.allocate_tensors()
            self._check_delegation(interpreter)
            for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
                interpreter.set_tensor(details["index"], array)
            interpreter.invoke()
        except (RuntimeError, ValueError) as error:
            raise refusal(str(error)) from None
        return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]

    def _check_delegation(self, interpreter: Any) -> None:
        if not (self.has_xnnpack or self.tests_delegate):
            return
        nodes = interpreter._get_ops_details()  # nothing public tells what a delegate took
        left = {node["index"]: node["op_name"] for node in _not_delegated(interpreter, nodes)}
        if left and self.tests_delegate:
            raise Unsupported(f"the delegate left {', '.join(sorted({*left.values()}))} to LiteRT")
        for node in nodes if self.has_xnnpack else ():
            if node["op_name"] == "QUANTIZE" and node["index"] not in left:
                _need_coarse_scale(interpreter, node)


def _not_delegated(interpreter: Any, nodes: Sequence[Any]) -> Iterator[Any]:
    """A node that was replaced stays in the list, before the delegate's node for its result."""
    writers = {int(tensor): node for node in nodes for tensor in node["outputs"]}
    waiting = [each["index"] for each in interpreter.get_output_details()]
    while waiting:
        if node := writers.pop(waiting.pop(), None):
            waiting += node["inputs"].tolist()
            if node["op_name"] != "DELEGATE":
                yield node


def _need_coarse_scale(interpreter: Any, node: Any) -> None:
    """TFLite does not say how precise a scale is, so XNNPACK's choice is no fault."""
    tensors = {each["index"]: each for each in interpreter.get_tensor_details()}
    source, result = tensors[node["inputs"][0]], tensors[node["outputs"][0]]
    steps = _XNNPACK_STEPS * source["quantization"][0] / result["quantization"][0]
    if source["dtype"] is result["dtype"] is np.int8 and not steps.is_integer():
        raise Unsupported("XNNPACK rounds the scale of this QUANTIZE to a multiple of 1/256")
