"""The error of each layer of a model, as a chart and as tables."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from tosa_conformance.verifier.reports.html.markup import address, link, table, text
from tosa_conformance.verifier.results import Result

_DECADES_BELOW, _DECADES = 4, 6  # of the chart, below a layer's bound and in all
_SCALE = ("100", "bound", "0.01", "0.0001")
_LISTED = 20  # layers past their bound; the table of all layers has the rest


def chart(model: Result, results: Sequence[Result], backend: int) -> str:
    layers, by_id = model.layers or [], {result.id: result for result in results}

    def row(layer: Mapping[str, Any]) -> list[str]:
        note = " <strong>(first at fault)</strong>" if layer["tensor"] == model.tensor else ""
        if not (alone := by_id.get(layer.get("case", ""))):
            return [text(_name(layer)) + note, _figure(layer), "not run"]
        name = link(_name(layer), backend=backend, case=alone.id)
        return [name + note, _figure(layer), alone.outcome]

    def bar(layer: Mapping[str, Any]) -> str:
        case = layer["case"] if layer.get("case") in by_id else model.id
        return _bar(layer, address(backend=backend, case=case), layer["tensor"] == model.tensor)

    heads = "Layer", "Error in the model", "When run alone"
    over = [each for each in layers if _share(each) > 1]
    shown = [each for each in layers if each in over[:_LISTED] or each["tensor"] == model.tensor]
    return f"""<h3>{text(model.id)}</h3>
<p class="faint">The error of each layer inside the model, in the model's order, as a share of its
bound. The scale is logarithmic. Layers past their bound: {len(over):,} of {len(layers):,}.</p>
<div class="plot" aria-hidden="true">
<div class="scale">{"".join(f"<span>{mark}</span>" for mark in _SCALE)}</div>
<div class="chart">{"".join(map(bar, layers))}</div>
</div>
{table(heads, map(row, shown)) if shown else ""}
<details class="layers"><summary>All layers</summary>{table(heads, map(row, layers))}</details>"""


def _name(layer: Mapping[str, Any]) -> str:
    return f"{layer['ops']} {layer['tensor']}"


def _share(layer: Mapping[str, Any]) -> float:
    return float(layer.get("share", math.inf))


def _figure(layer: Mapping[str, Any]) -> str:
    return f"{share:.2g}" if math.isfinite(share := _share(layer)) else "wrong"


def _bar(layer: Mapping[str, Any], href: str, is_blamed: bool) -> str:
    share = _share(layer)
    decades = math.log10(share) + _DECADES_BELOW if share > 0 else 0
    height = 100 * min(1, max(0, decades / _DECADES))
    bar = f'<span class="bar{" over" if share > 1 else ""}" style="height:{height:.1f}%"></span>'
    kind, title = "layer blamed" if is_blamed else "layer", f"{_name(layer)}: {_figure(layer)}"
    return f'<a class="{kind}" href="{href}" tabindex="-1" title="{text(title)}">{bar}</a>'
