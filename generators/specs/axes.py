"""Reads the axes of a group or a step, and checks each value against the operator's record."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tosa_conformance.core.dtypes import DType, dtype_named
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.generators.data import DATA, named_values
from tosa_conformance.generators.graphs.argument_recipes import RECIPES
from tosa_conformance.generators.graphs.operand_forms import form_choices
from tosa_conformance.generators.graphs.programs import PARAMETERS, PROGRAMS
from tosa_conformance.generators.graphs.shapes import SHAPES
from tosa_conformance.generators.specs.reader import Place
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Attribute, Kind, Operand, TypeRow


@dataclass(frozen=True)
class Axis:
    key: str  # as in a step's settings: "rank", "sizes.N" or "arguments.perms"
    values: Sequence[Any]


def listed(value: Any, *, is_list: bool = False) -> list[Any]:
    """An axis with one value may leave out its brackets."""
    one_list = is_list and isinstance(value, list) and all(type(v) is int for v in value)
    return value if isinstance(value, list) and not one_list else [value]


def select_rows(record: type[Operator], selectors: Any, place: Place) -> list[TypeRow]:
    """The type rows that a spec's `dtype` names. One type names the rows that start with it."""
    distinct = {row.name: row for row in reversed(record.types)}
    rows = [row for row in record.types if distinct[row.name] is row]
    chosen: dict[str, TypeRow] = {}
    for selector in listed(selectors):
        try:
            chosen |= {row.name: row for row in _select(record, rows, selector)}
        except InputError as error:
            raise place.error(error) from None
    return list(chosen.values())


def _select(record: type[Operator], rows: list[TypeRow], selector: str) -> list[TypeRow]:
    if not rows[0].types:  # the operator takes any type, and the case's tensors get this one
        labels = {"all": "i32 f32", "main": "i32 f32", "integer": "i32", "float": "f32"}
        dtypes = list(map(dtype_named, labels.get(selector, selector).split()))
        return [TypeRow({"t": dtype}, rows[0].needs, rows[0].since) for dtype in dtypes]
    integer = [row for row in rows if not row.first.is_float]
    floating = [row for row in rows if row.first.is_float]
    if selector == "main":  # one row for each profile, the most widely implemented
        usual = (DType.F32, DType.I32, DType.I8, DType.BOOL)
        ranked = [
            r for dtype in usual for r in rows if r.first is dtype and r.since == rows[0].since
        ]
        return [row for kind in (integer, floating) for row in [r for r in ranked if r in kind][:1]]
    classes = {"all": rows, "integer": integer, "float": floating}
    classes |= {f"{bits}bit": [row for row in rows if row.first.bits == bits] for bits in (8, 16)}
    if selector in classes:
        return classes[selector]
    try:
        dtypes = [dtype_named(label) for label in selector.removesuffix("_t").split("_")]
    except InputError:
        dtypes = []
    found = [row for row in rows if dtypes and list(row.types.values())[: len(dtypes)] == dtypes]
    if not found:
        names = [*(row.first.label for row in rows), *(row.name for row in rows), *classes, "main"]
        raise InputError(unknown(f"dtype for {record.name}", selector, names))
    return found


def read_axes(record: type[Operator], step: Mapping[str, Any], place: Place) -> Iterator[Axis]:
    """Everything but `op` and `dtype`, in the order in which later values can depend on earlier."""
    forms = form_choices(record)
    names: dict[str, Collection[str] | None] = {
        "rank": (),
        "shape": SHAPES,
        "count": (),
        "broadcast": None,
        "program": PROGRAMS,
        "form": forms,
        "data": [*DATA, *named_values.NAMES, "telling"],
        "runs": (),
    }
    for key, known in names.items():
        if key in step:
            chosen = listed(step[key], is_list=key == "shape")
            _check_names(key, chosen, known, place / key)
            yield Axis(
                key, [f for name in chosen for f in forms[name]] if key == "form" else chosen
            )

    sizes = {name.lower(): name for each in record.input_operands for name in each.sizes or ()}
    for key, value in step.get("sizes", {}).items():
        _check_names(
            "size", [key], [name for name in sizes if name.isidentifier()], place / "sizes"
        )
        _check_names("value", listed(value), RECIPES.get(sizes[key], ()), place / "sizes" / key)
        yield Axis(f"sizes.{sizes[key]}", listed(value))

    for key, value in step.get("parameters", {}).items():
        _check_names("parameter", [key], PARAMETERS, place / "parameters")
        yield Axis(f"parameters.{key}", listed(value))

    entries: list[Attribute | Operand] = [*record.attributes, *record.input_operands]
    arguments = {each.name.lower(): each for each in entries}
    for section in "attributes", "operands":
        for key, value in step.get(section, {}).items():
            _check_names(f"argument of {record.name}", [key], arguments, place / section)
            yield _argument_axis(arguments[key], value, place / section / key)


def _argument_axis(argument: Attribute | Operand, value: Any, place: Place) -> Axis:
    known = [*RECIPES.get(argument.name, ())]
    takes: tuple[type, ...]
    if isinstance(argument, Operand) and argument.dtype != "shape":
        known, takes = [*DATA, *named_values.NAMES, "telling"], (int, float, bool, list)
    elif isinstance(argument, Operand) or argument.kind is Kind.INTS:
        known, takes = known + ["each"] * (argument.name == "perms"), (list, dict)
    elif argument.kind is Kind.ELEMENT:
        known, takes = [*named_values.NAMES], (int, float)
    elif argument.enumeration:
        known, takes = [*known, "each", *map(str.lower, argument.enumeration.values)], ()
    elif argument.kind in (Kind.BOOL, Kind.INT):
        known, takes = [*known, "each"], (bool if argument.kind is Kind.BOOL else int,)
    else:
        raise place.error(f"{argument.name} follows from the dtype or the program")

    chosen = listed(value, is_list=dict in takes)
    _check_names("value", chosen, known, place)
    for each in chosen:
        if type(each) not in (str, *takes):
            raise place.error(f"{each!r} is not the kind of value that {argument.name} takes")
    if isinstance(argument, Attribute) and argument.kind in (Kind.BOOL, Kind.ENUM):
        options = argument.enumeration.values if argument.enumeration else (False, True)
        chosen = [option for each in chosen for option in (options if each == "each" else [each])]
    return Axis(f"arguments.{argument.name}", chosen)


def _check_names(
    kind: str, chosen: Sequence[Any], known: Collection[str] | None, place: Place
) -> None:
    for value in chosen:
        if isinstance(value, str) and known is not None and value not in known:
            raise place.error(unknown(kind, value, known))
