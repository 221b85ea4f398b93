"""ExecuTorch's lowering to TOSA for Arm's devices. Arm's reference model runs what it emits."""

import importlib.metadata
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import Unsupported
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Crashed, Rejected
from tosa_conformance.verifier.backends.arm_ref.backend import ArmReference
from tosa_conformance.verifier.backends.executorch.torch_module import to_numpy, to_torch

# With FP alone, integers would be moved as floats.
_TARGET = "TOSA-1.0+FP+INT+bf16+int16"


class Route:
    def __init__(self) -> None:
        # The release that ExecuTorch pins keeps its programs outside any Python package.
        tools = importlib.metadata.distribution("tosa-tools")
        self.reference = ArmReference(str(tools.locate_file("bin/tosa_reference_model")))
        self.settings = {"target": _TARGET, "tosa-tools": tools.version}

    def run(self, exported: Any, arguments: Sequence[Any]) -> list[Any]:
        program = to_edge_transform_and_lower(
            exported,
            partitioner=[TOSAPartitioner(TosaCompileSpec(_TARGET))],
            compile_config=EdgeCompileConfig(_check_ir_validity=False),
        ).exported_program()
        delegate = _only_delegate(program.graph)
        lowered, *operands = delegate.args
        model = Model(getattr(program.graph_module, lowered.target).processed_bytes)
        values = dict(zip(program.graph_signature.user_inputs, arguments, strict=True))
        inputs = [
            _in_memory_order(values[operand.name], declared.shape)
            for operand, declared in zip(operands, model.signature.inputs.values(), strict=True)
        ]
        try:
            outputs = self.reference.load(model)(inputs)
        except Rejected as error:
            raise Crashed(f"the reference model rejects the lowered graph: {error}") from None
        return [
            _in_logical_order(outputs[node.args[1]], node.meta["val"])
            for node in program.graph.output_node().args[0]
        ]

    def close(self) -> None:
        self.reference.close()


def _only_delegate(graph: Any) -> Any:
    """The one call that does all the work. ExecuTorch leaves operators behind in silence."""
    calls = [node for node in graph.nodes if node.op == "call_function"]
    delegates = [n for n in calls if n.target is torch.ops.higher_order.executorch_call_delegate]
    left = [n.target.__name__ for n in calls if n not in delegates and n.target != operator.getitem]
    if left:
        raise Unsupported(f"not lowered to TOSA: {', '.join(left)}")
    outputs = graph.output_node().args[0]
    if len(delegates) != 1 or any(node.target != operator.getitem for node in outputs):
        raise Unsupported("the outputs do not all come from one TOSA graph")
    return delegates[0]


def _in_memory_order(tensor: Any, declared: tuple[int, ...]) -> Array:
    array = to_numpy(tensor.permute(tensor.dim_order()))
    return array.reshape(declared) if array.size == 1 else array  # a scalar may have got an axis


def _in_logical_order(array: Array, promised: Any) -> Any:
    """Read a buffer as the runtime would: with the shape and layout that the program states."""
    order = promised.dim_order()
    stored = to_torch(array).reshape([promised.shape[axis] for axis in order])
    return stored.permute(np.argsort(order).tolist())
