"""The conditions and helpers that variations are written with."""

import copy
from typing import Any, TypeVar

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.dtypes import Array, DType, dtype_named
from tosa_conformance.core.graph import Tensor
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.base.arguments import Value
from tosa_conformance.ops.control_flow import ControlFlow
from tosa_conformance.verifier.backend import Rejected
from tosa_conformance.verifier.mutants.interpreters import Traced, is_constant
from tosa_conformance.verifier.mutants.variation import Condition

Op = TypeVar("Op", bound=Operator)

GITHUB = "https://github.com/"
LLVM = "https://github.com/llvm/llvm-project/"
IREE = "https://github.com/iree-org/iree/"
EXECUTORCH = "https://github.com/pytorch/executorch/"
ONEDNN = "https://github.com/uxlfoundation/oneDNN/"
MLX = "https://github.com/ml-explore/mlx/"
COREML = "https://github.com/apple/coremltools/"
TIM_VX = "https://github.com/VeriSilicon/TIM-VX/"


def reads(labels: str) -> Condition:
    """The first input has one of these types."""
    dtypes = set(map(dtype_named, labels.split()))
    return lambda op: op.inputs[0].dtype in dtypes


def writes(labels: str) -> Condition:
    dtypes = set(map(dtype_named, labels.split()))
    return lambda op: op.outputs[0].dtype in dtypes


def given(**attributes: Any) -> Condition:
    return lambda op: all(getattr(op, name) == value for name, value in attributes.items())


def after(family: Any) -> Condition:
    """The first input is the result of such an operator."""
    return lambda op: isinstance(producer(op.inputs[0]), family)


def floats(op: Operator) -> bool:
    return op.inputs[0].dtype.is_float


def computes_floats(op: Operator) -> bool:
    return (
        bool(op.inputs and op.outputs)
        and op.outputs[0].dtype.is_float
        and not isinstance(op, ControlFlow)
    )


def reads_blocks(op: Operator) -> bool:
    return any(each.dtype.is_block_scaled for each in op.inputs)


def writes_blocks(op: Operator) -> bool:
    return op.outputs[0].dtype.is_block_scaled


def draft(op: Operator) -> bool:
    """The graph is stamped 1.1."""
    return op.is_draft


def integers(op: Operator) -> bool:
    return op.inputs[0].dtype.is_integer


def constant(op: Operator) -> bool:
    """A constant folder sees this use."""
    return all(map(is_constant, op.inputs))


def splat(op: Operator) -> bool:
    """A folder that knows only all-equal constants sees this use."""
    return all(splat_value(v) is not None for v in op.inputs if v.dtype is not DType.SHAPE)


ignoring, propagating = given(nan_mode="IGNORE"), given(nan_mode="PROPAGATE")


def splat_value(value: Value) -> Any:
    """The element of an all-equal constant, or None for any other value."""
    if is_constant(value) and value.data.tobytes() == value.data.flat[:1].tobytes() * value.size:
        return value.scalar
    return None


def producer(value: Value) -> Any:
    return value.producer if isinstance(value, Traced) else None


def readers(value: Value) -> list[str]:
    """The operators that read a result."""
    if not isinstance(value, Traced):
        return []
    return [node.op for node in value.block.readers(value.name)]


def is_exported(value: Value) -> bool:
    return isinstance(value, Traced) and value.name in value.block.outputs


def is_private(value: Value) -> bool:
    """One operator reads the result and nothing else does, so that the two may be fused."""
    return len(readers(value)) == 1 and not is_exported(value)


def memory(op: Any) -> Any:
    """A dictionary that lasts as long as the loaded graph."""
    return op.context.memory


def altered(op: Op, **changes: Any) -> Op:
    """A copy with other attributes, methods or operand data, which need not fit its type."""
    other = copy.copy(op)
    vars(other).pop("reference", None)
    inputs = list(op.inputs)
    positions = {operand.name: position for position, operand in enumerate(op.input_operands)}
    for name, new in changes.items():
        old = getattr(op, name)
        if name in positions and isinstance(old, Value):
            data = np.full(old.shape, new) if np.isscalar(new) else np.asarray(new)
            new = inputs[positions[name]] = Value(Tensor(old.dtype, data.shape), data)
        setattr(other, name, new)
    other.inputs = inputs
    return other


def redo(op: Operator, **changes: Any) -> Any:
    """The result of the `altered` operator."""
    return altered(op, **changes).compute()


def again(value: Value, **changes: Any) -> Array:
    """The value, had its producer been `altered`."""
    op = producer(value)
    plain = OPERATORS[op.name](op.inputs, op.outputs, op.attribute_values, op.context)
    return value.dtype.narrow(redo(plain, **changes))


def with_data(op: Op, *arrays: Any) -> Op:
    """A copy with other data in its first inputs."""
    pairs = zip(op.inputs, map(np.asarray, arrays), strict=False)
    changed = [Value(Tensor(old.dtype, data.shape), data) for old, data in pairs]
    return op.with_inputs([*changed, *op.inputs[len(changed) :]])


def poured(op: Operator, data: Any) -> Array:
    """Elements written one after the other into the output's buffer."""
    return np.resize(data, op.outputs[0].shape)


def spread(op: Operator, data: Any) -> Array:
    return np.broadcast_to(data, op.outputs[0].shape)


def wrap(values: Any, bits: int) -> Any:
    """What a signed register of this width keeps."""
    return np.asarray(values, np.int64) << (64 - bits) >> (64 - bits)


def unsigned(value: Value) -> Any:
    return value.values & ((1 << value.dtype.bits) - 1)


def saturated(dtype: DType, values: Any) -> Any:
    return np.clip(values, dtype.minimum, dtype.maximum)


def rounded(dtype: DType, values: Any) -> Any:
    return dtype.widen(dtype.narrow(values))


def single(values: Any) -> Any:
    return np.asarray(values).astype(np.float32)


def toward_zero(dtype: DType, values: Any) -> Any:
    """Drop the fraction bits that a floating-point type lacks."""
    wide = np.asarray(values, np.float64)
    return np.trunc(wide / dtype.spacing(wide)) * dtype.spacing(wide)


def half_away(values: Any) -> Any:
    return np.trunc(values + np.copysign(0.5, values))


def c_divide(a: Any, b: Any) -> Any:
    """Integer division toward zero."""
    return (a - np.fmod(a, b)) // b


def reject_if(condition: Any) -> None:
    if condition:
        raise Rejected("the mutant's own check failed")


def coarse(values: Any, bits: int) -> Any:
    """Round to this many significant bits, at any exponent."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2**bits), exponent - bits)


def right_scale(dtype: DType, values: Array) -> Array:
    """For each block, as the reference has it."""
    return dtype.block_scale(blocks.max_abs(values))


def ocp_scale(dtype: DType, values: Array) -> Array:
    """For each block, as the OCP's Microscaling formats have it: from the exponents alone."""
    largest = blocks.max_abs(values)
    scale = np.ldexp(1.0, np.frexp(largest)[1] - np.frexp(dtype.value_t.maximum)[1])
    right = dtype.block_scale(largest)
    return np.where(
        np.isfinite(largest) & (largest > 0), np.maximum(scale, DType.F8UE8M0.minimum), right
    )


def quantised(dtype: DType, values: Array, scales: Array) -> Array:
    """With one given scale for each block. The values saturate."""
    scales = np.clip(scales, DType.F8UE8M0.minimum, DType.F8UE8M0.maximum)
    scaled = saturated(dtype.value_t, values / blocks.for_each_element(scales, values.shape))
    return blocks.join_blocks(dtype.value_t.narrow(scaled), DType.F8UE8M0.narrow(scales))
