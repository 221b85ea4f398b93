"""The paths of an operator: the properties of a use by which implementations choose a kernel."""

from collections.abc import Iterator, Mapping, Sequence
from operator import le
from typing import TypeAlias

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import deployed_rows
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.fft import Transform
from tosa_conformance.testcase.features import LANES, LONG_AXES, Features
from tosa_conformance.testcase.targets.target import Target

_SQUARES = (1, 2, 3, 5, 7)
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


def paths_of(use: Features) -> Iterator[str]:
    op = use.op
    if op.data_operands and op.inputs and op.matching_rows[0].types:
        dtype = op.matching_rows[0].first
        yield from (_named(type(op), dtype, path) for path in _taken(use))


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
    for n in reversed(LANES):
        yield f"channels a multiple of {n}", {"max_channels": [n], "max_size": [n]}
    if not issubclass(record, Transform):
        yield "channels odd", {}
    for size in LONG_AXES:
        yield _axis_past(size), {"max_size": [size + 1], "max_tensor_bytes": [size + 1]}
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


def _axis_past(size: int) -> str:
    return f"an axis past 2^{size.bit_length() - 1}"


def _taken(use: Features) -> Iterator[str]:
    if Role.STRIDE in use.op.roles:
        yield from _window(use)
    yield from (f"channels a multiple of {n}" for n in LANES if use.row_length % n == 0)
    if use.row_length % 2 and use.row_length > 1:
        yield "channels odd"
    yield from (_axis_past(size) for size in LONG_AXES if max(use.sizes, default=1) > size)
    yield from (f"a tensor past {n}" for n, size in _LARGE.items() if max(use.byte_counts) > size)
    first, *others = (value.known is not None for value in use.data)
    if all(others):
        yield "operands all constants" if first else "operands deployed"
    if not (first or any(others)):
        yield "operands all inputs"


def _window(use: Features) -> Iterator[str]:
    """The height and the width, which are a volume's last two axes."""
    height, width = use.kernel[-2:]
    if height == width:
        yield f"kernel {height}x{width}"
    elif 1 in (height, width):
        yield "kernel 1xN" if height == 1 else "kernel Nx1"
    stride = max(use.stride)
    yield f"stride {stride}" if stride < 3 else "stride 3 or more"
