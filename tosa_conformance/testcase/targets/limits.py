"""The limits that a target can state, and how each is held against one use of an operator."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import accumulate
from typing import Any, TypeAlias

from tosa_conformance.core.dtypes import DType
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import TypeRow, Value
from tosa_conformance.ops.base.roles import Role
from tosa_conformance.testcase.features import Features
from tosa_conformance.testcase.sketch import argument_of
from tosa_conformance.testcase.targets.conditions import Measured, size_names

Limits: TypeAlias = Mapping[str, Any]  # by the keys of LIMITS
Bound: TypeAlias = int | Sequence[int]
CONDITIONS = "conditions"


@dataclass(frozen=True)
class Limit:
    applies_to: Callable[[type[Operator]], bool]
    # Given the stated value, it says what lies beyond the limit, or None.
    excess: Callable[[Features, Any], str | None]


def bounds_on(count: int, bound: Bound) -> list[float]:
    """One number bounds each of `count` entries, and a list bounds the last ones."""
    if isinstance(bound, int):
        return [bound] * count
    return [*[math.inf] * count, *bound][len(bound) :]


def _at_most(
    what: str, measure: Callable[[Features], Sequence[int]], use: Features, bound: Bound
) -> str | None:
    found = measure(use)
    if isinstance(bound, int):
        return what.format(max(found)) if found and max(found) > bound else None
    if all(each <= most for each, most in zip(found, bounds_on(len(found), bound), strict=True)):
        return None
    return what.format(list(found))


def _most(
    what: str, measure: Callable[[Features], Sequence[int]], role: Role | None = None
) -> Limit:
    return Limit(
        lambda record: role is None or role in record.roles, partial(_at_most, what, measure)
    )


def _named_sizes(use: Features, bounds: Mapping[str, int]) -> str | None:
    beyond = ((name, size) for name, size in use.named_sizes if size > bounds.get(name, size))
    return next((f"{name} is {size}" for name, size in beyond), None)


def _dtypes(use: Features, labels: Sequence[str]) -> str | None:
    others = (value.dtype for value in use.tensors if value.dtype.label not in labels)
    return next((f"a tensor has the type {dtype}" for dtype in others), None)


def is_named(row: TypeRow, names: Sequence[str]) -> bool:
    """As in a spec, some types stand for every row that starts with them."""
    return not _names_of(row).isdisjoint(names)


@cache
def _names_of(row: TypeRow) -> set[str]:
    labels = [dtype.label for dtype in row.types.values()]
    return {row.name, *accumulate(labels, "{}_{}".format)}


def _type_rows(use: Features, names: Sequence[str]) -> str | None:
    rows = use.op.matching_rows
    if any(is_named(row, names) for row in rows):
        return None
    return f"the types are {rows[0].name if rows else 'in no row'}"


def _constant(use: Features, names: Sequence[str]) -> str | None:
    late = (operand.name for operand in use.run_time_operands if operand.name in names)
    return next((f"{name} is not a constant" for name in late), None)


def _allowed(use: Features, choices: Mapping[str, Sequence[Any]]) -> str | None:
    for name, allowed in choices.items():
        for found in _values_of(use.op, name):
            is_axis = use.op.roles.get(Role.AXIS) and use.op.roles[Role.AXIS].name == name
            if found not in allowed and not (is_axis and found - use.op.inputs[0].rank in allowed):
                return f"{name} is {found}"
    return None


def _values_of(op: Operator, name: str) -> list[Any]:
    """As a target file spells them. Each element of a tensor counts by itself."""
    value = argument_of(op, name)
    if isinstance(value, Value):
        if value.known is None:
            return ["not a constant"]
        is_shape = value.dtype is DType.SHAPE
        return [list(value.ints)] if is_shape else sorted(set(value.values.ravel().tolist()))
    if isinstance(value, str | DType):
        return [str(value).lower()]
    return [list(value) if isinstance(value, tuple) else value]


def _scales(use: Features, ratios: Sequence[float]) -> str | None:
    scale = use.op.argument(Role.SCALE).ints
    for ratio in map(Fraction, scale[::2], scale[1::2]):
        if float(ratio) not in ratios:
            return f"an axis is scaled by {ratio}"
    return None


def _followed_by(use: Features, ops: Sequence[str]) -> str | None:
    for name in use.node.outputs:
        readers = use.readers_of(name)
        if len(readers) != 1 or readers[0] not in ops:
            return f"its result is not read by one {' or '.join(ops)} alone"
    return None


def _preceded_by(use: Features, ops: Sequence[str]) -> str | None:
    writer = use.writers[0]
    return None if writer and writer.op in ops else f"its input is not from a {' or '.join(ops)}"


def _conditions(use: Features, condition: str) -> str | None:
    return None if Measured(use).meets(condition) else "it does not meet a condition"


def _any_operator(record: type[Operator]) -> bool:
    return True


LIMITS = {
    "dtypes": Limit(_any_operator, _dtypes),
    "type_rows": Limit(lambda record: bool(record.types[0].types), _type_rows),
    "max_rank": _most("a tensor has rank {}", lambda use: [each.rank for each in use.tensors]),
    "max_size": _most("an axis has size {}", lambda use: use.sizes),
    "max_sizes": Limit(lambda record: bool(size_names(record)), _named_sizes),
    "max_batch": _most("the batch is {}", lambda use: use.batches),
    "max_channels": _most("a tensor has {} channels", lambda use: use.channels),
    "max_tensor_bytes": _most("a tensor has {:,} bytes", lambda use: use.byte_counts),
    "max_kernel": _most("the kernel is {}", lambda use: use.kernel, Role.STRIDE),
    "max_kernel_area": _most(
        "the kernel has {} taps", lambda use: [math.prod(use.kernel)], Role.STRIDE
    ),
    "max_dilated_kernel": _most(
        "the dilated kernel is {}", lambda use: use.dilated_kernel, Role.DILATION
    ),
    "max_stride": _most("the stride is {}", lambda use: use.stride, Role.STRIDE),
    "max_dilation": _most("the dilation is {}", lambda use: use.dilation, Role.DILATION),
    "max_padding": _most("the padding is {}", lambda use: use.padding, Role.PADDING),
    "scales": Limit(lambda record: Role.SCALE in record.roles, _scales),
    "constant": Limit(lambda record: bool(record.input_operands), _constant),
    "allowed": Limit(_any_operator, _allowed),
    "preceded_by": Limit(lambda record: bool(record.input_operands), _preceded_by),
    "followed_by": Limit(lambda record: bool(record.output_operands), _followed_by),
    CONDITIONS: Limit(_any_operator, _conditions),
}
