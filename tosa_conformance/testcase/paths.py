"""The paths of an operator: the properties of a use by which implementations choose a kernel."""

from collections.abc import Iterator, Mapping, Sequence
from operator import le
from typing import TypeAlias

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import deployed_rows
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import Windowed
from tosa_conformance.ops.convolution import TransposeConv2d
from tosa_conformance.ops.fft import Transform
from tosa_conformance.testcase.targets.target import Target

_SQUARES = (1, 2, 3, 5, 7)
_MULTIPLES = (64, 32, 16, 8, 4)
_LONG_AXES = (8, 13, 15, 16)  # as powers of two
_LARGE = {"64 KB": 1 << 16, "1 MB": 1 << 20}
# For the limits of a target that could rule a path out, the least values that it needs.
_Needs: TypeAlias = Mapping[str, Sequence[int]]


def possible_paths(record: type[Operator], target: Target | None = None) -> Iterator[str]:
    """For the types that networks deploy, and inside a target's limits."""
    if record.data_operands and record.types[0].types and not record.hands_on_tensors:
        rows = [row for row in record.types if not target or target.takes(record, row)]
        for row in deployed_rows(rows) if rows else ():
            paths = (path for path, needs in _possible(record) if _permits(target, record, needs))
            yield from (_named(record, row.first, path) for path in paths)


def paths_of(op: Operator) -> Iterator[str]:
    if op.data_operands and op.inputs and op.matching_rows[0].types:
        dtype = op.matching_rows[0].first
        yield from (_named(type(op), dtype, path) for path in _taken(op))


def _named(record: type[Operator], dtype: DType, path: str) -> str:
    return f"{record.name} {dtype}: {path}"


def _possible(record: type[Operator]) -> Iterator[tuple[str, _Needs]]:
    if record.output_operands and record.output_operands[0].is_shape:
        return
    if Role.STRIDE in record.roles:
        for side in _SQUARES:
            yield f"kernel {side}x{side}", {"max_kernel": [side] * 2, "max_kernel_area": [side**2]}
        yield from [("kernel 1xN", {"max_kernel": [1, 2]}), ("kernel Nx1", {"max_kernel": [2, 1]})]
        for stride, words in enumerate(("1", "2", "3 or more"), start=1):
            yield f"stride {words}", {"max_stride": [stride]}
    for n in _MULTIPLES:
        yield f"channels a multiple of {n}", {"max_channels": [n], "max_size": [n]}
    if not issubclass(record, Transform):
        yield "channels odd", {}
    for power in _LONG_AXES:
        size = [(1 << power) + 1]
        yield f"an axis past 2^{power}", {"max_size": size, "max_tensor_bytes": size}
    yield from ((f"a tensor past {n}", {"max_tensor_bytes": [s + 1]}) for n, s in _LARGE.items())
    yield from [("operands all inputs", {"constant": []}), ("operands all constants", {})]
    if len(record.data_operands) > 1:
        yield "operands deployed", {}


def _permits(target: Target | None, record: type[Operator], needs: _Needs) -> bool:
    if not target:
        return True
    if "constant" in needs:
        data = {operand.name for operand in record.data_operands}
        tables = target.own.get(record.name, [{}])
        return any(data.isdisjoint(table.get("constant", ())) for table in tables)
    return all(
        all(map(le, least, target.most(record, key, len(least)))) for key, least in needs.items()
    )


def _taken(op: Operator) -> Iterator[str]:
    if isinstance(op, Windowed | TransposeConv2d):
        yield from _window(op)
    data = [value for operand, value in op.operands() if operand.is_data and not operand.is_output]
    channels = data[0].shape[-1] if data[0].shape else 1
    yield from (f"channels a multiple of {n}" for n in _MULTIPLES if channels % n == 0)
    if channels % 2 and channels > 1:
        yield "channels odd"
    tensors = [*data, *op.outputs]
    longest = max((size for value in tensors for size in value.shape), default=1)
    yield from (f"an axis past 2^{power}" for power in _LONG_AXES if longest > 1 << power)
    largest = max(value.size * value.dtype.storage.itemsize for value in tensors)
    yield from (f"a tensor past {name}" for name, size in _LARGE.items() if largest > size)
    first, *others = (value.known is not None for value in data)
    if all(others):
        yield "operands all constants" if first else "operands deployed"
    if not (first or any(others)):
        yield "operands all inputs"


def _window(op: Windowed | TransposeConv2d) -> Iterator[str]:
    """The height and the width, which are a volume's last two axes."""
    height, width = op.kernel[-2:]
    if height == width:
        yield f"kernel {height}x{width}"
    elif 1 in (height, width):
        yield "kernel 1xN" if height == 1 else "kernel Nx1"
    stride = max(op.stride)
    yield f"stride {stride}" if stride < 3 else "stride 3 or more"
