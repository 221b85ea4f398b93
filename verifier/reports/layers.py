"""The error of each layer along a model, as a chart of text."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_ROWS = 50
_DECADES, _CELLS = 4, 4  # below the bound, and in each decade
_BEYOND = 6  # cells past the bound


def chart(layers: Sequence[Mapping[str, Any]], blamed: str) -> Iterator[str]:
    stretch = math.ceil(len(layers) / _ROWS)
    which = f"the worst of every {stretch} layers" if stretch > 1 else "each layer"
    yield f"The error of {which}, as a share of its bound (|), on a logarithmic scale:"

    def importance(layer: Mapping[str, Any]) -> tuple[bool, float]:
        return layer["tensor"] == blamed, layer.get("share", math.inf)

    for first in range(0, len(layers), stretch):
        layer = max(layers[first : first + stretch], key=importance)
        is_blamed, share = importance(layer)
        figure = f"{share:.2g}" if math.isfinite(share) else "wrong"
        name = " ".join(f"{layer['ops']} {layer['tensor']}".split())
        yield f"  {_bar(share)} {figure:>7}  {name}{'  <- first at fault' if is_blamed else ''}"


def _bar(share: float) -> str:
    inside = _DECADES * _CELLS
    cells = (
        math.ceil(min(inside + _CELLS * math.log10(share), inside + _BEYOND)) if share > 0 else 0
    )
    bar = ("#" * cells).ljust(inside + _BEYOND)
    return f"{bar[:inside]}|{bar[inside:]}"
