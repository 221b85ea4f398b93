"""Reads the axes of a group or a step, and checks each value against the operator's record."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from tosa_conformance.core.dtypes import DType, dtype_named
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.generators.data import DATA, named_values
from tosa_conformance.generators.graphs.argument_recipes import recipes_for, size_recipes
from tosa_conformance.generators.graphs.assembly import PREVIOUS, SOURCE
from tosa_conformance.generators.graphs.formulas import is_formula
from tosa_conformance.generators.graphs.operand_forms import Arrival, Form, form_choices
from tosa_conformance.generators.graphs.programs import PARAMETERS, PROGRAMS
from tosa_conformance.generators.graphs.settings import StepSettings
from tosa_conformance.generators.graphs.shapes import SHAPES
from tosa_conformance.generators.specs.reader import Place
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import (
    BS32,
    Attribute,
    Kind,
    Operand,
    TypeRow,
    deployed_rows,
)
from tosa_conformance.ops.base.operator import Argument
from tosa_conformance.ops.base.roles import Role

_MX = re.compile("block_scaled|bs32|mxint8|fp?[46]e|fp?8ue")
_WILDCARDS = {"bs32": BS32, "any": [dtype.label for dtype in DType]}


class Setting(StrEnum):
    """What an axis sets. The values are the fields of `StepSettings`."""

    OP = "record"
    ROW = "row"
    RANK = "rank"
    SHAPE = "shape"
    COUNT = "count"
    BROADCAST = "broadcast"
    PROGRAM = "program"
    FORM = "form"
    DATA = "data"
    RUNS = "runs"
    TO = "to"
    SIZE = "sizes"
    PARAMETER = "parameters"
    ARGUMENT = "arguments"
    VARIANT = "variant"  # no field: its value stands for further settings and steps


@dataclass(frozen=True, eq=False)
class Axis:
    setting: Setting
    label: str  # in ids
    values: Sequence[Any]
    place: Place
    name: str = ""  # of the size, parameter or argument, as the record spells it
    argument: Argument | None = None
    # The values that were typed, and that stand for nothing with this operator.
    void: Sequence[str] = ()


def with_choices(base: StepSettings, choices: Iterable[tuple[Axis, Any]]) -> StepSettings:
    return base.with_values((axis.setting.value, axis.name, value) for axis, value in choices)


def listed(value: Any, *, is_list: bool = False) -> list[Any]:
    """An axis with one value may leave out its brackets."""
    one_list = is_list and isinstance(value, list) and all(type(v) is int for v in value)
    return value if isinstance(value, list) and not one_list else [value]


def row_axis(
    record: type[Operator], selectors: Any, place: Place, *, for_several: bool = False
) -> Axis:
    """The type rows that a spec's `dtype` names. One type names the rows that start with it.

    A list that is written `for_several` operators may have types that this one lacks.
    """
    distinct = {row.name: row for row in reversed(record.types)}
    rows = [row for row in record.types if distinct[row.name] is row]
    try:
        selected = {
            selector: _select(record, rows, selector, for_several) for selector in listed(selectors)
        }
    except InputError as error:
        raise place.error(error) from None
    chosen = {row.name: row for some in selected.values() for row in some}
    void = [selector for selector, some in selected.items() if not some]
    return Axis(Setting.ROW, "dtype", list(chosen.values()), place, void=void)


def _select(
    record: type[Operator], rows: list[TypeRow], selector: str, for_several: bool
) -> list[TypeRow]:
    if not rows[0].types:  # the operator takes any type, and the case's tensors get this one
        labels = {"all": "i32 f32", "main": "i32 f32", "integer": "i32", "float": "f32"}
        dtypes = [dtype_named(label) for label in labels.get(selector, selector).split(" ")]
        if DType.SHAPE in dtypes:
            raise InputError("shape is not the type of a tensor")
        return [TypeRow({"t": dtype}, rows[0].needs, rows[0].since) for dtype in dtypes]
    if _MX.search(selector):
        return _select_mx(record, [row for row in rows if row.is_mx], selector, for_several)
    rows = [row for row in rows if not row.is_mx]  # so that `all` keeps its cases
    integer = [row for row in rows if not row.first.is_float]
    floating = [row for row in rows if row.first.is_float]
    if selector == "main":  # one row for each profile, the most widely implemented
        usual = (DType.F32, DType.I32, DType.I8, DType.BOOL)
        ranked = [
            r for dtype in usual for r in rows if r.first is dtype and r.since == rows[0].since
        ]
        return [row for kind in (integer, floating) for row in [r for r in ranked if r in kind][:1]]
    classes = {"all": rows, "integer": integer, "float": floating}
    classes["deployed"] = deployed_rows(rows)
    classes["others"] = [row for row in rows if row not in classes["deployed"]]
    classes |= {f"{bits}bit": [row for row in rows if row.first.bits == bits] for bits in (8, 16)}
    if selector in classes:
        return classes[selector]
    try:
        dtypes = [dtype_named(label) for label in selector.removesuffix("_t").split("_")]
    except InputError:
        dtypes = []
    found = [row for row in rows if dtypes and list(row.types.values())[: len(dtypes)] == dtypes]
    if not found and not (for_several and dtypes):
        names = [*(row.first.label for row in rows), *(row.name for row in rows), *classes, "main"]
        raise InputError(unknown(f"dtype for {record.name}", selector, [*names, "block_scaled"]))
    return found


def _select_mx(
    record: type[Operator], rows: list[TypeRow], selector: str, for_several: bool
) -> list[TypeRow]:
    """`bs32` stands for each block-scaled type, and `any` for each type."""
    if selector == "block_scaled":
        return rows
    wanted = [
        _WILDCARDS.get(label) or [dtype_named(label).label]
        for label in selector.removesuffix("_t").split("_")
    ]
    found = [
        row
        for row in rows
        if len(wanted) <= len(row.types)
        and all(
            dtype.label in some for dtype, some in zip(row.types.values(), wanted, strict=False)
        )
    ]
    if not found and not for_several:
        raise InputError(unknown(f"dtype for {record.name}", selector, (row.name for row in rows)))
    return found


def read_axes(record: type[Operator], step: Mapping[str, Any], place: Place) -> Iterator[Axis]:
    """Everything but `op` and `dtype`, in the order in which later values can depend on earlier."""
    names: dict[Setting, Collection[str] | None] = {
        Setting.RANK: (),
        Setting.SHAPE: [*SHAPES, PREVIOUS, SOURCE],
        Setting.COUNT: (),
        Setting.BROADCAST: None,
        Setting.PROGRAM: PROGRAMS,
        Setting.FORM: None,
        Setting.DATA: _contents_names(),
        Setting.RUNS: (),
        Setting.TO: [SOURCE, *(dtype.label for dtype in DType)],
    }
    for setting, known in names.items():
        if setting in step:
            chosen, here = listed(step[setting], is_list=setting is Setting.SHAPE), place / setting
            _check_names(setting, chosen, known, here)
            if setting is Setting.SHAPE and any(type(each) is int for each in chosen):
                raise here.error("a shape is a name or a list of sizes, and not a number")
            yield (
                _form_axis(record, chosen, here)
                if setting is Setting.FORM
                else Axis(setting, setting, chosen, here)
            )

    sizes = {name.lower(): name for each in record.input_operands for name in each.sizes or ()}
    for key, value in step.get("sizes", {}).items():
        _check_names("size", [key], list(filter(str.isidentifier, sizes)), place / "sizes")
        here = place / "sizes" / key
        _check_names("value", listed(value), size_recipes(record, sizes[key]), here)
        yield Axis(Setting.SIZE, key, listed(value), here, sizes[key])

    for key, value in step.get("parameters", {}).items():
        _check_names("parameter", [key], PARAMETERS, place / "parameters")
        yield Axis(Setting.PARAMETER, key, listed(value), place / "parameters" / key, key)

    entries: list[Argument] = [*record.attributes, *record.input_operands]
    arguments = {each.name.lower(): each for each in entries}
    for section in "attributes", "operands":
        for key, value in step.get(section, {}).items():
            _check_names(f"argument of {record.name}", [key], arguments, place / section)
            yield _argument_axis(arguments[key], value, place / section / key)


def _form_axis(record: type[Operator], chosen: Sequence[Any], place: Place) -> Axis:
    known, forms, void = form_choices(record), list[Form](), []
    _check_names(Setting.FORM, chosen, known, place)
    for each in chosen:
        if isinstance(each, dict):
            forms.append(_form_by_operand(record, each, place))
        else:
            forms += known[each]
            void += [] if known[each] else [each]
    return Axis(Setting.FORM, Setting.FORM, forms, place, void=void)


def _form_by_operand(record: type[Operator], arrivals: Mapping[str, str], place: Place) -> Form:
    operands = {each.name.lower(): each for each in record.input_operands}
    _check_names(f"input of {record.name}", list(arrivals), operands, place)
    first, *others = forms = [Form(Arrival(how), name) for name, how in arrivals.items()]
    for form in forms:
        if not form.concerns(operands[form.operand]):
            raise place.error(f"{form.arrival!s} does not apply to {record.name}'s {form.operand}")
    return replace(first, others=tuple(others))


def _contents_names() -> list[str]:
    return [*DATA, *named_values.NAMES, "telling"]


def _argument_axis(argument: Argument, value: Any, place: Place) -> Axis:
    known = [*recipes_for(argument)]
    takes: tuple[type, ...]
    if isinstance(argument, Operand) and not argument.is_shape:
        known, takes = _contents_names(), (int, float, bool, list)
    elif isinstance(argument, Operand) or argument.kind is Kind.INTS:
        known, takes = (
            [*known, "each"] if argument.role is Role.PERMUTATION else known,
            (list, dict),
        )
    elif argument.kind is Kind.ELEMENT:
        known, takes = [*known, *named_values.NAMES], (int, float)
    elif argument.enumeration:
        known, takes = [*known, "each", *map(str.lower, argument.enumeration.values)], ()
    elif argument.kind in (Kind.BOOL, Kind.INT):
        known, takes = [*known, "each"], (bool if argument.kind is Kind.BOOL else int,)
    else:
        raise place.error(f"{argument.name} follows from the dtype or the program")

    chosen = listed(value, is_list=dict in takes)
    if isinstance(argument, Operand) and argument.is_shape:
        known += filter(is_formula, chosen)
    _check_names("value", chosen, known, place)
    for each in chosen:
        if type(each) not in (str, *takes):
            raise place.error(f"{each!r} is not the kind of value that {argument.name} takes")
    if isinstance(argument, Attribute) and argument.kind in (Kind.BOOL, Kind.ENUM):
        options = argument.enumeration.values if argument.enumeration else (False, True)
        chosen = [option for each in chosen for option in (options if each == "each" else [each])]
    label = "new_shape" if argument.role is Role.NEW_SHAPE else argument.name.lower()
    return Axis(Setting.ARGUMENT, label, chosen, place, argument.name, argument)


def _check_names(
    kind: str, chosen: Sequence[Any], known: Collection[str] | None, place: Place
) -> None:
    for value in chosen:
        if isinstance(value, str) and known is not None and value not in known:
            raise place.error(unknown(kind, value, known))
