"""The report as one self-contained page.

The statement of each run is plain HTML. A script builds the grid and the cases from embedded JSON.
"""

import base64
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from string import Template

from tosa_conformance.verifier.reports.html import sections
from tosa_conformance.verifier.reports.html.data import causes_listed, page_data
from tosa_conformance.verifier.reports.html.markup import text
from tosa_conformance.verifier.reports.report import Report

_SCRIPTS = ("common.js", "grid.js", "case.js", "search.js", "browser.js")


def render(reports: Sequence[Report]) -> str:
    page, style, *scripts = (
        Path(__file__).with_name(name).read_text("utf-8")
        for name in ("page.html", "page.css", *_SCRIPTS)
    )
    script, names = "".join(scripts), _names(reports)
    listed = [causes_listed(report) for report in reports]
    data = page_data(reports, names, listed)
    return Template(page).substitute(
        title=text(f"{', '.join(names)}: TOSA test report"),
        joint=sections.side_by_side(reports, names) if len(reports) > 1 else "",
        runs="\n".join(map(sections.run, range(len(reports)), reports, names, listed)),
        outcomes=sections.outcomes(),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Without a "<", nothing in the data can end its script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _names(reports: Sequence[Report]) -> list[str]:
    """One backend may have been run several times."""
    names = [report.header.backend_name for report in reports]
    return [
        name if names.count(name) == 1 else f"{name} (run {number})"
        for number, name in enumerate(names, start=1)
    ]
