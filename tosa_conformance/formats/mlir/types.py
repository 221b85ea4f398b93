"""MLIR's types as ours. A quantised or unsigned type is the type that stores it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import DType, Shape
from tosa_conformance.core.graph import DYNAMIC, UNRANKED, Tensor
from tosa_conformance.formats.mlir.writer import ELEMENT_TYPES

_DTYPES = {text: dtype for dtype, text in ELEMENT_TYPES.items()} | {"!tosa.mxint8": DType.MXINT8}
_SIZES = re.compile(r"\*x|(?:(?:\d{1,18}+|\?)x)*+")
_TORCH = re.compile(r"!torch\.vtensor<(?:\*|\[(?P<sizes>[\d?,]*+)\]),(?P<element>.*)>")
_SHAPE = re.compile(r"!tosa\.shape<(\d{1,9})>")
_STORAGE = re.compile(r"(?:!quant\.(?:uniform|any)<|!torch\.q)?(ui|u|si|i)(?:nt)?(\d++)\b")
_BLOCK_SCALED = re.compile(r"(!tosa\.block_scaled<[^,>]*+)(?:,\{(?P<scales>[^}]*+)\})?>")


class Type(NamedTuple):
    tensor: Tensor | None = None  # None if TOSA has no such type
    is_tensor: bool = False  # to MLIR, whatever its elements are
    element: str = ""  # as the text has it
    is_unsigned: bool = False
    scales: str = ""  # which the type of a block-scaled constant holds


def type_from(text: str, aliases: Mapping[str, str]) -> Type:
    text = "".join(text.split())
    if text in aliases:
        return type_from(aliases[text], aliases)
    if found := _SHAPE.fullmatch(text):
        return Type(Tensor(DType.SHAPE, (int(found[1]),)), is_tensor=True, element="index")
    if found := _TORCH.fullmatch(text):
        sizes = "*x" if found["sizes"] is None else f"{found['sizes']},".replace(",", "x")
        text = f"tensor<{sizes.lstrip('x')}{found['element']}>"
    if not text.startswith("tensor<"):
        return Type(element=text)
    found = _SIZES.match(text, len("tensor<"))
    assert found
    element = element_from(text[found.end() : -1], aliases)
    shape = _shape(found[0])
    if not element.tensor or (shape is not UNRANKED and len(shape) > limits.MAX_RANK):
        return Type(is_tensor=True, element=text[:60] if element.tensor else element.element[:60])
    return element._replace(tensor=Tensor(element.tensor.dtype, shape), is_tensor=True)


def _shape(sizes: str) -> Shape:
    if sizes == "*x":
        return UNRANKED
    return tuple(DYNAMIC if size == "?" else int(size) for size in sizes.split("x")[:-1])


def element_from(text: str, aliases: Mapping[str, str]) -> Type:
    """As a tensor of rank 0."""
    if text in aliases:
        return element_from("".join(aliases[text].split()), aliases)
    name, is_unsigned, scales = text.partition(",")[0], False, ""  # an encoding may follow
    if found := _BLOCK_SCALED.fullmatch(text.replace("!tosa.mxint8", "mxi8")):
        name, scales = f"{found[1]}>", found["scales"] or ""
    elif found := _STORAGE.match(text):
        name, is_unsigned = f"i{found[2]}", found[1].startswith("u")
    tensor = Tensor(_DTYPES[name], ()) if name in _DTYPES else None
    return Type(tensor, element=text, is_unsigned=is_unsigned, scales=scales)
