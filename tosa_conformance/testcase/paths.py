"""The paths of an operator: the properties of a use by which implementations choose a kernel."""

from collections.abc import Iterator

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import deployed_rows
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.ops.base.window import Windowed
from tosa_conformance.ops.convolution import TransposeConv2d
from tosa_conformance.ops.fft import Transform

_SQUARES = (1, 2, 3, 5, 7)
_MULTIPLES = (64, 32, 16, 8, 4)
_LONG_AXES = (8, 13, 15, 16)  # as powers of two
_LARGE = {"64 KB": 1 << 16, "1 MB": 1 << 20}


def possible_paths(record: type[Operator]) -> Iterator[str]:
    """For the types that networks deploy."""
    if record.data_operands and record.types[0].types and not record.hands_on_tensors:
        for row in deployed_rows(record.types):
            yield from (_named(record, row.first, path) for path in _possible(record))


def paths_of(op: Operator) -> Iterator[str]:
    if op.data_operands and op.inputs and op.matching_rows[0].types:
        dtype = op.matching_rows[0].first
        yield from (_named(type(op), dtype, path) for path in _taken(op))


def _named(record: type[Operator], dtype: DType, path: str) -> str:
    return f"{record.name} {dtype}: {path}"


def _possible(record: type[Operator]) -> Iterator[str]:
    if record.output_operands and record.output_operands[0].is_shape:
        return
    if Role.STRIDE in record.roles:
        yield from (f"kernel {side}x{side}" for side in _SQUARES)
        yield from ("kernel 1xN", "kernel Nx1", "stride 1", "stride 2", "stride 3 or more")
    yield from (f"channels a multiple of {multiple}" for multiple in _MULTIPLES)
    if not issubclass(record, Transform):
        yield "channels odd"
    yield from (f"an axis past 2^{power}" for power in _LONG_AXES)
    yield from (f"a tensor past {size}" for size in _LARGE)
    yield from ("operands all inputs", "operands all constants")
    if len(record.data_operands) > 1:
        yield "operands deployed"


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
