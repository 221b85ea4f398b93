"""TOSA's operators as PyTorch calls, for the types on which both mean the same."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.formats.translation import Use, need

TORCH_DTYPES = {
    DType.BOOL: torch.bool,
    DType.I8: torch.int8,
    DType.I16: torch.int16,
    DType.I32: torch.int32,
    DType.F16: torch.float16,
    DType.BF16: torch.bfloat16,
    DType.F32: torch.float32,
}
BOOL = {DType.BOOL}
INTEGERS = {DType.I8, DType.I16, DType.I32}
FLOATS = {DType.F16, DType.BF16, DType.F32}
WIDE = FLOATS | {DType.I32}
NUMBERS = INTEGERS | FLOATS
ANY = NUMBERS | BOOL


def sizes(use: Use, position: int) -> list[int]:
    return list(use.constant(position, DType.SHAPE).tolist())


def _axis(use: Use) -> int:
    return int(use.attribute("axis"))


Call: TypeAlias = Callable[..., Any]


@dataclass(frozen=True)
class Translation:
    """`call` takes the Use, then a tensor for each of the first `tensors` inputs."""

    dtypes: Collection[DType]
    call: Call
    tensors: int | None = 1  # None for a list of any length
    image: bool = False  # it takes and gives channels first
    relay: Callable[[Use, Array, Array], list[Array]] | None = None  # weight and bias, as PyTorch's


def torch_padding(padding: Sequence[int]) -> list[int]:
    """PyTorch starts with the last axis."""
    return [size for axis in range(len(padding) - 2, -1, -2) for size in padding[axis : axis + 2]]


def _unary(dtypes: Collection[DType], function: Call) -> Translation:
    return Translation(dtypes, lambda use, x: function(x))


def _binary(dtypes: Collection[DType], function: Call) -> Translation:
    return Translation(dtypes, lambda use, x, y: function(x, y), 2)


def _reduction(dtypes: Collection[DType], function: Call, *, widens: bool = False) -> Translation:
    def call(use: Use, x: Any) -> Any:
        if widens:
            return function(x, _axis(use), keepdim=True, dtype=x.dtype)
        return function(x, _axis(use), keepdim=True)

    return Translation(dtypes, call)


def _mul(use: Use, x: Any, y: Any) -> Any:
    use.need_zeros(2, dtype=DType.I8)
    return x.int() * y.int() if use.dtype.is_integer else x * y


def _negate(use: Use, x: Any) -> Any:
    use.need_zeros(1, 2)
    return -x


def _clamp(use: Use, x: Any) -> Any:
    low, high = (float(use.attribute(name)) for name in ("min_val", "max_val"))
    return x.clamp(low, high) if use.dtype.is_float else x.clamp(int(low), int(high))


def _cast(use: Use, x: Any) -> Any:
    source, target = use.dtype, use.result.dtype
    need(target.is_float or not source.is_float, "a CAST that rounds to an integer")
    return x.to(TORCH_DTYPES[target])


def _concat(use: Use, *tensors: Any) -> Any:
    return torch.cat(tensors, _axis(use))


def _pad(use: Use, x: Any) -> Any:
    return torch.constant_pad_nd(x, torch_padding(sizes(use, 1)), use.scalar(2))


def _slice(use: Use, x: Any) -> Any:
    starts, lengths = sizes(use, 1), sizes(use, 2)
    for axis, (start, size) in enumerate(zip(starts, lengths, strict=True)):
        x = x.narrow(axis, start, size)
    return x


def _matmul(use: Use, x: Any, y: Any) -> Any:
    use.need_zeros(2, 3)
    return torch.bmm(x, y)


TRANSLATIONS = {
    "IDENTITY": _unary(ANY, torch.clone),
    "CONCAT": Translation(ANY, _concat, None),
    "PAD": Translation(ANY, _pad),
    "RESHAPE": Translation(ANY, lambda use, x: x.reshape(sizes(use, 1))),
    "REVERSE": Translation(ANY, lambda use, x: x.flip(_axis(use))),
    "SLICE": Translation(ANY, _slice),
    "TILE": Translation(ANY, lambda use, x: x.repeat(sizes(use, 1))),
    "TRANSPOSE": Translation(ANY, lambda use, x: x.permute(use.attribute("perms"))),
    "ADD": _binary(WIDE, torch.add),
    "SUB": _binary(WIDE, torch.sub),
    "MUL": Translation(NUMBERS, _mul, 2),
    "INTDIV": _binary({DType.I32}, lambda x, y: torch.div(x, y, rounding_mode="trunc")),
    "POW": _binary(FLOATS, torch.pow),
    "MAXIMUM": _binary(WIDE, torch.maximum),
    "MINIMUM": _binary(WIDE, torch.minimum),
    "ARITHMETIC_RIGHT_SHIFT": _binary(INTEGERS, torch.bitwise_right_shift),
    "LOGICAL_LEFT_SHIFT": _binary(INTEGERS, torch.bitwise_left_shift),
    "BITWISE_AND": _binary(INTEGERS, torch.bitwise_and),
    "BITWISE_OR": _binary(INTEGERS, torch.bitwise_or),
    "BITWISE_XOR": _binary(INTEGERS, torch.bitwise_xor),
    "LOGICAL_AND": _binary(BOOL, torch.logical_and),
    "LOGICAL_OR": _binary(BOOL, torch.logical_or),
    "LOGICAL_XOR": _binary(BOOL, torch.logical_xor),
    "EQUAL": _binary(WIDE, torch.eq),
    "GREATER": _binary(WIDE, torch.gt),
    "GREATER_EQUAL": _binary(WIDE, torch.ge),
    "SELECT": Translation(BOOL, lambda use, *tensors: torch.where(*tensors), 3),
    "ABS": _unary(WIDE, torch.abs),
    "NEGATE": Translation(WIDE, _negate),  # TOSA saturates the narrow integers
    "BITWISE_NOT": _unary(INTEGERS, torch.bitwise_not),
    "LOGICAL_NOT": _unary(BOOL, torch.logical_not),
    **{
        name.upper(): _unary(FLOATS, getattr(torch, name))
        for name in "ceil floor reciprocal rsqrt exp log sin cos erf sigmoid tanh".split()  # noqa: SIM905
    },
    "CLAMP": Translation(NUMBERS - {DType.I32}, _clamp),
    "CAST": Translation(ANY, _cast),
    "ARGMAX": Translation(NUMBERS - {DType.I32}, lambda use, x: x.argmax(_axis(use)).int()),
    "REDUCE_ALL": _reduction(BOOL, torch.all),
    "REDUCE_ANY": _reduction(BOOL, torch.any),
    "REDUCE_MAX": _reduction(NUMBERS, torch.amax),
    "REDUCE_MIN": _reduction(NUMBERS, torch.amin),
    "REDUCE_PRODUCT": _reduction(FLOATS, torch.prod),
    "REDUCE_SUM": _reduction(WIDE, torch.sum, widens=True),
    "MATMUL": Translation(FLOATS - {DType.BF16}, _matmul, 2),
}
