"""The attributes of a TOSA operation, as its record types them."""

import math
from typing import Any

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import warn
from tosa_conformance.core.graph import DYNAMIC
from tosa_conformance.formats.mlir import elements
from tosa_conformance.formats.mlir.outline import Section
from tosa_conformance.formats.mlir.syntax import Dense, Number, Operation
from tosa_conformance.formats.mlir.types import element_from
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Attribute, Kind
from tosa_conformance.ops.base.roles import Role

# Attributes that TOSA 1.0 renamed or made operands, beyond those that kept their name.
_BEFORE_1_0 = {"value", "quantization_info", "new_shape", "double_round", "out_shape"}
_BEFORE_1_0 |= {"min_fp", "max_fp", "min_int", "max_int"}
_OPTIONAL = (Role.NAN_MODE, Role.LOCAL_BOUND, Role.INITIAL_VALUE)
_RESOURCE_HEAD = 4  # bytes, which give a blob's alignment
OLDER = "This text is from before TOSA 1.0; convert the model again with LLVM 21 or later."


class AttributeReader:
    def __init__(self, section: Section) -> None:
        self.section, self._elements = section, 0
        self._ignored: set[str] = set()

    def of(self, op: Operation, record: type[Operator], dtype: DType | None) -> dict[str, Any]:
        """Without the blocks. `dtype` is that of the first operand. An elided constant is None."""
        given = dict(op.attributes)
        if "sym_name" in given or "name" in given:
            given["variable"] = given.pop("sym_name", None) or given.pop("name", None)
        if record.name == "VARIABLE":
            given = self._declared(op, given) | given
        own = [each for each in record.attributes if each.kind is not Kind.GRAPH]
        self._check_complete(op, record, given, own)
        for key in given.keys() - {each.name for each in own} - self._ignored:
            if "." not in key:  # those of other dialects mean nothing to TOSA
                self._ignored.add(key)
                warn(f"{self.section.text.name}: {op.name} has no attribute {key!r}; it is ignored")
        found = {}
        for each in own:
            try:
                value = given.get(each.name)
                found[each.name] = (
                    _unset(each) if value is None else self._typed(each, value, dtype)
                )
            except ValueError as error:
                raise self.section.text.error(op.start, f"{each.name}: {error}") from None
        return found

    @staticmethod
    def _declared(op: Operation, given: dict[str, Any]) -> dict[str, Any]:
        """A variable's custom form gives its type, or only a value of that type."""
        initial = given.get("initial_value")
        kinds = [initial.type] if isinstance(initial, Dense) else op.result_types
        if not (kinds and (tensor := kinds[0].tensor)):
            return {}
        return {"type": tensor.dtype, "var_shape": [Number(str(n), "") for n in tensor.shape]}

    def _check_complete(
        self, op: Operation, record: type[Operator], given: dict[str, Any], own: list[Attribute]
    ) -> None:
        needed = (each for each in own if each.since == "1.0" and each.role not in _OPTIONAL)
        missing = [each.name for each in needed if given.get(each.name) is None]
        absent = [each for each in record.input_operands[len(op.operands) :] if not each.is_list]
        has_old_names = not _BEFORE_1_0.isdisjoint(given) or any(o.name in given for o in absent)
        has_old_operands = len(op.operands) > len(record.input_operands) and "perms" in missing
        lacks_new_operands = bool(absent and op.operands) and not any(o.is_data for o in absent)
        if missing or lacks_new_operands:
            names = ", ".join([*missing, *(each.name for each in absent)])
            is_old = has_old_names or has_old_operands or lacks_new_operands
            raise self.section.text.error(
                op.start, f"{op.name} lacks {names}. {OLDER * is_old}".strip()
            )

    def _typed(self, attribute: Attribute, value: Any, dtype: DType | None) -> Any:
        match attribute.kind, value:
            case (Kind.ENUM | Kind.STRING, bytes()):
                return value.decode(errors="replace")
            case (Kind.ENUM, str()) | (Kind.BYTES, bytes()) | (Kind.DTYPE, DType()):
                return value
            case Kind.BOOL, "true" | "false":
                return value == "true"
            case Kind.BOOL, Number(text):
                return bool(elements.numbers([text], DType.BOOL).item())
            case Kind.INT, Number():
                return _integers([value])[0]
            case (Kind.INTS | Kind.SHAPE, list()):
                return _integers(value)
            case (Kind.INTS | Kind.SHAPE, Dense()) if (data := self.array(value)) is not None:
                return _integers([Number(str(each), "") for each in data.ravel()[:4096]])
            case Kind.DTYPE, str():
                return self._dtype(value)
            case Kind.ELEMENT, Number(text, spelled) if dtype:
                return self._element(
                    text, self._dtype(spelled) if spelled else dtype, dtype.value_t
                )
            case Kind.ELEMENT, "true" | "false":
                return value == "true"
            case Kind.VALUES, Dense():
                return self.array(value)
        raise ValueError("it is not of the kind that the operator takes")

    def _dtype(self, spelled: str) -> DType:
        if not (tensor := element_from(spelled, self.section.aliases).tensor):
            raise ValueError(f"TOSA has no type {spelled}")
        return tensor.dtype

    @staticmethod
    def _element(text: str, spelled: DType, dtype: DType) -> Any:
        value = spelled.widen(elements.numbers([text], spelled.value_t))
        with np.errstate(all="ignore"):
            stored = dtype.widen(dtype.narrow(value))
        if not np.array_equal(stored, value, equal_nan=dtype.is_float):
            raise ValueError(f"{text} is no value of {dtype}, which is the operand's type")
        return stored.item()

    def array(self, dense: Dense) -> Array | None:
        """None if the file has left the data out. Raises ValueError."""
        tensor, contents = dense.type.tensor, self.section.contents
        if not tensor:
            raise ValueError(f"TOSA has no type {dense.type.element}")
        size = math.prod(tensor.shape)
        self._elements += size
        if DYNAMIC in tensor.shape or max([size, *tensor.shape]) > limits.MAX_ELEMENTS:
            raise ValueError(
                f"a constant needs fixed sizes, and at most {limits.MAX_ELEMENTS:,} elements"
            )
        if self._elements > limits.MAX_COMPUTED_ELEMENTS:
            raise ValueError(f"the constants have over {limits.MAX_COMPUTED_ELEMENTS:,} elements")
        if size and contents.startswith('"0x"', dense.start):  # the converter's empty buffer
            return None
        if not dense.is_resource:
            return elements.listed(contents, dense.start, dense.end, dense.type)
        blob = self.section.resources.get(contents[dense.start : dense.end].strip().strip('"'))
        if not blob:
            return None
        return elements.from_hex(contents[slice(*blob)], tensor, skipped=_RESOURCE_HEAD)


def _unset(attribute: Attribute) -> Any:
    if attribute.enumeration:
        return attribute.enumeration.values[0]
    return False if attribute.kind is Kind.BOOL else None


def _integers(items: list[Any]) -> tuple[int, ...]:
    if not all(isinstance(each, Number) for each in items):
        raise ValueError("it is no list of integers")
    values = tuple(int(each.text, 16 if "x" in each.text else 10) for each in items)
    if not all(DType.I32.minimum <= value <= DType.I32.maximum for value in values):
        raise ValueError("TOSA's attributes are integers of 32 bits")
    return values
