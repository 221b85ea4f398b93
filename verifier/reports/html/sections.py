"""The part of the page that reads and prints without a script."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any

from tosa_conformance.formats.text import printable
from tosa_conformance.verifier.reports import statement, summary
from tosa_conformance.verifier.reports.html.data import Groups
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Result, Status
from tosa_conformance.verifier.triage.causes import Cause

_DECADES_BELOW, _DECADES = 4, 6  # of the chart, below a layer's bound and in all


def text(words: str) -> str:
    return escape(printable(words))


def outcomes() -> str:
    return _definitions({str(name): meaning for name, meaning in statement.MEANINGS.items()})


def run(number: int, report: Report, name: str, groups: Groups) -> str:
    title = name + report.header.title.removeprefix(report.header.backend_name)
    return f"""<section class="run{"" if report.passed else " failed"}">
<h2>{text(title)}</h2>
<p><strong>{text(summary.verdict(report))}</strong> {text(summary.totals(report))}.</p>
<div class="columns">
<div>{"".join(_findings(number, report, groups))}</div>
<div>{"".join(_statement(report))}</div>
</div>
{"".join(_chart(result) for result in report.results if result.layers)}
</section>"""


def _findings(number: int, report: Report, groups: Groups) -> Iterator[str]:
    positions = {cause: f"{number}.{at}" for at, cause in enumerate(groups.all)}

    def links(causes: Sequence[Cause]) -> str:
        return _list((_link(cause, positions[cause]) for cause in causes), "causes")

    yield f"<h3>Causes that fail the gate ({len(groups.failing):,})</h3>{links(groups.failing)}"
    for heading, lines in summary.outside_causes(report):
        yield f"<h3>{heading} ({len(lines):,})</h3>{_list(map(text, lines))}"
    if groups.newer:
        since = f"New since edition {report.header.gated_edition}, and not yet in the gate"
        yield f"<h3>{since} ({len(groups.newer):,})</h3>{links(groups.newer)}"
    yield f"<h3>Known failures and other deviations ({len(groups.deviations):,})</h3>"
    yield links(groups.deviations)
    if report.unmatched:
        yield f"<h3>Expectations that match no case ({len(report.unmatched):,})</h3>"
        yield _list(map(text, report.unmatched))


def _link(cause: Cause, address: str) -> str:
    status = cause.results[0].status
    state = "fail" if status.fails else "tolerated" if status is Status.TOLERATED else "known"
    count = statement.outcomes_of(cause.results)
    link = f'<a href="#cause={address}">{text(cause.title)}</a>'
    return f'<span class="chip {state}">{count}</span> {link}'


def _statement(report: Report) -> Iterator[str]:
    yield f"<h3>What was tested</h3>{_definitions(statement.facts(report))}"
    limits = report.header.outside_target.items()
    parts = [*statement.not_run(report), *(f"{summary.cases(n)}: {limit}" for limit, n in limits)]
    yield f"<h3>What was not run</h3>{_list(map(text, parts))}"


def _list(items: Iterable[str], kind: str = "plain") -> str:
    joined = "".join(f"<li>{item}</li>\n" for item in items)
    return f'<ul class="{kind}">\n{joined}</ul>' if joined else "<p>None.</p>"


def _definitions(pairs: Mapping[str, str]) -> str:
    rows = (f"<dt>{text(term)}</dt><dd>{text(meaning)}</dd>\n" for term, meaning in pairs.items())
    return f"<dl>\n{''.join(rows)}</dl>"


def _chart(model: Result) -> str:
    layers = model.layers or []
    blamed = next((_name(each) for each in layers if each["tensor"] == model.tensor), "")
    return f"""<h3>{text(model.id)}</h3>
<p>{f"The first layer at fault, outlined: {blamed}" if blamed else ""}</p>
<div class="chart">{"".join(_bar(each, each["tensor"] == model.tensor) for each in layers)}</div>
<p class="faint">The error of each layer, in the model's order, on a logarithmic scale.
The line is the layer's bound. Point at a bar for its name.</p>"""


def _name(layer: Mapping[str, Any]) -> str:
    return text(f"{layer['ops']} {layer['tensor']}")


def _bar(layer: Mapping[str, Any], is_blamed: bool) -> str:
    share = layer.get("share", math.inf)
    decades = math.log10(share) + _DECADES_BELOW if share > 0 else 0
    height = 100 * min(1, max(0, decades / _DECADES))
    bar = f'<span class="bar{" over" if share > 1 else ""}" style="height:{height:.1f}%"></span>'
    title = f"{_name(layer)}: {f'{share:.2g}' if math.isfinite(share) else 'wrong'}"
    return f'<span class="layer{" blamed" if is_blamed else ""}" title="{title}">{bar}</span>'
