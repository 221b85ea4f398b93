"""The entries of an operator's Arguments and Supported Data Types tables.

The helpers are used like `dataclasses.field`: they describe an argument on the class, and an
instance has the argument's value under the same name.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import product
from typing import Any

import numpy as np

from tosa_conformance.core import blocks
from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import Array, DType, Shape, dtype_named, scales_of
from tosa_conformance.core.graph import Tensor
from tosa_conformance.core.requirements import Needs, needs_from
from tosa_conformance.ops.base.roles import Role


class NotKnownYet(Exception):
    """A rule asked for data that arrives only when the graph is run."""


class Value:
    """An operand of one application of an operator."""

    def __init__(self, tensor: Tensor, data: Array | None = None) -> None:
        self.tensor = tensor
        self.dtype = tensor.dtype
        self.shape: Shape = tensor.shape
        self.rank = len(tensor.shape)
        self.known = data

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def data(self) -> Array:
        """The elements as they are stored."""
        if self.known is None:
            raise NotKnownYet
        return self.known

    @cached_property
    def values(self) -> Array:
        """The elements as bool, int64 or float64."""
        return self.dtype.widen(self.data)

    def cut(self, axis: int, start: int, stop: int) -> "Value":
        """A stretch of one axis."""
        shape = (*self.shape[:axis], stop - start, *self.shape[axis + 1 :])
        place = (slice(None),) * axis + (slice(start, stop),)
        return Value(Tensor(self.dtype, shape), None if self.known is None else self.known[place])

    @property
    def scales(self) -> Array:
        """For each element of a block-scaled tensor, its block's scale.

        The end of an interval has none, and gets the largest that its values could be given.
        """
        if blocks.has_scales(self.data):
            return scales_of(self.data)
        return np.asarray(2 * scales_of(self.dtype.narrow(self.data)))

    @property
    def scalar(self) -> Any:
        return self.values.item(0)

    @cached_property
    def ints(self) -> tuple[int, ...]:
        """The elements of a shape_t."""
        return tuple(self.data.tolist())


@dataclass
class Operand:
    """An input or output.

    `dtype` is a type variable of the operator's rows, a type's name, or None for any tensor.
    `shape` names the whole shape ("shape1"), or each size ("N,H,W"); equal names must agree.
    """

    dtype: str | None
    shape: str | None
    min_rank: int = 0
    is_output: bool = False
    is_list: bool = False
    constant: bool = False  # must be known at compile time
    liftable: bool = False  # unless the backend has EXT-DYNAMIC
    role: Role | None = None
    unsigned_by: str | None = None  # the attribute that has it read as unsigned
    name: str = ""

    @cached_property
    def sizes(self) -> tuple[str, ...] | None:
        """The names of the sizes, for an operand of fixed rank."""
        if self.shape is None or self.shape.startswith("shape"):
            return None
        return tuple(self.shape.split(","))

    @cached_property
    def is_shape(self) -> bool:
        """Whether it is a shape_t, and no tensor."""
        return self.dtype == "shape"

    @cached_property
    def is_data(self) -> bool:
        """Whether it is a tensor that may arrive at run time in every profile."""
        return not self.is_shape and not self.constant


class Kind(Enum):
    """The types that attributes have."""

    __hash__ = object.__hash__  # Enum's own is slow

    INT = auto()
    INTS = auto()
    BOOL = auto()
    ENUM = auto()
    DTYPE = auto()
    ELEMENT = auto()  # one value of the first input's type
    STRING = auto()
    BYTES = auto()
    GRAPH = auto()  # the name of a block
    VALUES = auto()  # a whole tensor
    SHAPE = auto()


@dataclass(frozen=True)
class Enumeration:
    """The values of an enumerated attribute in the schema's order, with what each needs."""

    name: str
    values: tuple[str, ...]
    role: Role | None = None
    needs: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Attribute:
    kind: Kind
    length: int | None = None
    enumeration: Enumeration | None = None
    type_variable: str | None = None
    since: str = "1.0"  # a later attribute is optional, and false where a graph lacks it
    role: Role | None = None
    name: str = ""

    def applies_to(self, dtype: DType) -> bool:
        """Producers leave nan_mode unset for integers, on which it has no effect."""
        return self.role is not Role.NAN_MODE or dtype.is_float


def tensor(
    dtype: str,
    shape: str = "shape",
    role: Role | None = None,
    *,
    min_rank: int = 0,
    constant: bool = False,
    unsigned_by: str | None = None,
) -> Any:
    return Operand(
        dtype,
        shape,
        min_rank,
        constant=constant,
        liftable=constant,
        role=role,
        unsigned_by=unsigned_by,
    )


def scalar(dtype: str, role: Role | None = None, *, liftable: bool = True) -> Any:
    """A compile-time constant of one element."""
    return Operand(dtype, "1", constant=True, liftable=liftable, role=role)


def zero_point(dtype: str, *, unsigned_by: str | None = None) -> Any:
    return replace(scalar(dtype, Role.ZERO_POINT), unsigned_by=unsigned_by)


def result_zero_point(dtype: str, *, unsigned_by: str | None = None) -> Any:
    return replace(scalar(dtype, Role.OUTPUT_ZERO_POINT), unsigned_by=unsigned_by)


def shape_value(length: str | None = None, role: Role | None = None) -> Any:
    """An input of type shape_t."""
    return Operand("shape", length, role=role)


def shape_list() -> Any:
    return Operand("shape", None, is_list=True)


def tensor_list(dtype: str | None = None, *, min_rank: int = 0) -> Any:
    return Operand(dtype, None, min_rank, is_list=True)


def result(dtype: str, shape: str | None = "shape", *, min_rank: int = 0) -> Any:
    return Operand(dtype, shape, min_rank, is_output=True)


def result_list() -> Any:
    return Operand(None, None, is_output=True, is_list=True)


def attribute(kind: Kind, role: Role | None = None) -> Any:
    return Attribute(kind, role=role)


def draft_flag() -> Any:
    return Attribute(Kind.BOOL, since="1.1")


def ints(length: int | None, role: Role) -> Any:
    return Attribute(Kind.INTS, length, role=role)


def one_of(enumeration: Enumeration) -> Any:
    return Attribute(Kind.ENUM, enumeration=enumeration, role=enumeration.role)


def type_attribute(type_variable: str) -> Any:
    return Attribute(Kind.DTYPE, type_variable=type_variable)


NAN_MODE = Enumeration("nan_mode", ("PROPAGATE", "IGNORE"), Role.NAN_MODE)


@dataclass(frozen=True, eq=False)
class TypeRow:
    """One row of Supported Data Types."""

    types: Mapping[str, DType]
    needs: Needs
    since: str
    unsettled: bool = False  # one published draft has the row, and another does not
    corrected: int | None = None  # the edition that made the row's bound tighter

    @cached_property
    def first(self) -> DType:
        return next(iter(self.types.values()))

    @cached_property
    def is_mx(self) -> bool:
        return any(dtype.is_mx for dtype in self.types.values())

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The types of the row's tensors, which are not always those it computes in."""
        return tuple(dict.fromkeys(t.label for name, t in self.types.items() if name != "acc_t"))

    @cached_property
    def name(self) -> str:
        """As in case ids: "f32" if every type is that, else all of them, as in "i8_i32"."""
        labels = [dtype.label for dtype in self.types.values()] or ["any"]
        return labels[0] if len(set(labels)) == 1 else "_".join(labels)


def rows(variables: str, *lines: str, since: str = "1.0") -> tuple[TypeRow, ...]:
    """Read rows such as "i8 i32: PRO-INT". A row with one type gives it to every variable."""
    names = variables.split()
    table = []
    for line in lines:
        labels, needs = line.split(":")
        dtypes = [dtype_named(label) for label in labels.split()]
        if len(dtypes) == 1:
            dtypes *= len(names)
        table.append(TypeRow(dict(zip(names, dtypes, strict=True)), needs_from(needs), since))
    return tuple(table)


def draft_rows(variables: str, *lines: str) -> tuple[TypeRow, ...]:
    return rows(variables, *lines, since="1.1")


def mx_rows(variables: str, *lines: str) -> tuple[TypeRow, ...]:
    """Those of the given draft rows that have a block-scaled or MX type."""
    return tuple(row for row in draft_rows(variables, *lines) if row.is_mx)


def deployed_rows(table: Sequence[TypeRow]) -> list[TypeRow]:
    """The rows that networks use most: int8, or else the nearest to it, and fp32."""
    firsts = {row.first: row for row in reversed(table) if row.since == table[0].since}
    integer = [firsts[dtype] for dtype in (DType.I8, DType.I32, DType.BOOL) if dtype in firsts]
    return integer[:1] + [firsts[dtype] for dtype in firsts if dtype is DType.F32]


def deduced(*columns: Sequence[str], profile: str = "PRO-FP") -> list[str]:
    """Every combination of types, as rows whose extensions follow from them (DEDUCE-EXT)."""
    lines = []
    for labels in product(*columns):
        needs = [profile, *(_DEDUCED[label] for label in labels if label in _DEDUCED)]
        lines.append(f"{' '.join(labels)}: {' + '.join(needs)}")
    return lines


_DEDUCED = {
    "i16": "EXT-INT16",
    "i64": "EXT-INT64",
    "bf16": "EXT-BF16",
    "f8e4m3": "EXT-FP8E4M3",
    "f8e5m2": "EXT-FP8E5M2",
    "f8ue8m0": "EXT-MX-COMMON",
    "f4e2m1": "EXT-MX-FP4E2M1",
    "f6e2m3": "EXT-MX-FP6E2M3",
    "f6e3m2": "EXT-MX-FP6E3M2",
    "mxint8": "EXT-MX-INT8",
    "bs32f4e2m1": "EXT-MX-COMMON + EXT-MX-FP4E2M1",
    "bs32f6e2m3": "EXT-MX-COMMON + EXT-MX-FP6E2M3",
    "bs32f6e3m2": "EXT-MX-COMMON + EXT-MX-FP6E3M2",
    "bs32f8e4m3": "EXT-MX-COMMON + EXT-MX-FP8E4M3",
    "bs32f8e5m2": "EXT-MX-COMMON + EXT-MX-FP8E5M2",
    "bs32mxint8": "EXT-MX-COMMON + EXT-MX-INT8",
}
BS32 = tuple(dtype.label for dtype in DType if dtype.is_block_scaled)
MX_TYPES = tuple(dtype.label for dtype in DType if dtype.is_mx)
NARROW_FLOATS = ("f8e4m3", "f8e5m2", "f16", "bf16")
INT64 = "i64: EXT-INT64"
BOOL = "bool: PRO-INT | PRO-FP"
INTEGERS = ("i8: PRO-INT", "i16: PRO-INT", "i32: PRO-INT")
FLOAT8S = ("f8e4m3: EXT-FP8E4M3", "f8e5m2: EXT-FP8E5M2")
FLOATS = ("f16: PRO-FP", "bf16: EXT-BF16", "f32: PRO-FP")


class RuleKind(Enum):
    ERROR_IF = "ERROR_IF"  # the graph must be rejected if the test is true
    REQUIRE = "REQUIRE"  # the result is unpredictable wherever the test is false


@dataclass(frozen=True)
class Rule:
    """A labelled check. Its method's name is the label and its docstring is the wording."""

    kind: RuleKind
    test: Callable[[Any], Any]
    since: str = "1.0"

    @property
    def name(self) -> str:
        return self.test.__name__

    @property
    def text(self) -> str:
        return " ".join((self.test.__doc__ or "").split())


def error_if(test: Callable[[Any], Any]) -> Rule:
    return Rule(RuleKind.ERROR_IF, test)


def draft_error_if(test: Callable[[Any], Any]) -> Rule:
    return Rule(RuleKind.ERROR_IF, test, since="1.1")


def require(test: Callable[[Any], Any]) -> Rule:
    return Rule(RuleKind.REQUIRE, test)
