"""The names that exporters give to a function's arguments and results."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from tosa_conformance.formats.mlir.outline import Function
from tosa_conformance.formats.mlir.syntax import RETURNS

_KEYS = ("tosa.tensor_name", "iree.abi.name", "ml_program.identifier", "tf_saved_model.index_path")


def plain_name(value: str) -> str:
    """A number keeps its %, so that it can be found in the text."""
    return value if value[1:2].isdigit() else value.removeprefix("%")


def input_names(function: Function) -> Iterator[list[str]]:
    """For each argument, the best first."""
    listed = _entry_names(function, "inputs")
    for argument, name in zip(function.region().arguments, listed, strict=False):
        located = function.section.name_at(argument.location)
        names = name, *_stated(argument.attributes), located, plain_name(argument.name)
        yield list(dict.fromkeys(filter(None, names))) or ["input"]


def output_names(function: Function) -> dict[str, str]:
    """By the values that are returned."""
    returned = (op.operands for op in function.region().operations[-1:] if op.name in RETURNS)
    stated = chain(map(_stated, function.results), repeat([]))
    listed = zip(chain(*returned), _entry_names(function, "outputs"), stated, strict=False)
    return {value: name or others[0] for value, name, others in listed if name or others}


def _stated(attributes: dict[str, Any]) -> list[str]:
    values = (attributes.get(key) for key in _KEYS)
    texts = (each[0] if type(each) is list and each else each for each in values)
    return [each.decode(errors="replace") for each in texts if type(each) is bytes and each]


def _entry_names(function: Function, side: str) -> Iterator[str]:
    """TensorFlow's, and then empty ones without end."""
    entry = function.attributes.get("tf.entry_function")
    names = entry.get(side) if type(entry) is dict else None
    return chain(
        names.decode(errors="replace").split(",") if type(names) is bytes else (), repeat("")
    )
