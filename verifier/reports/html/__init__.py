"""The report as one self-contained page. Its script builds the view from embedded JSON."""

import base64
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from tosa_conformance.verifier.reports import summary
from tosa_conformance.verifier.reports.causes import likely_causes
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Result, Status


def render(reports: Sequence[Report]) -> str:
    cases = {result.id: result for report in reports for result in report.results}
    position = {case_id: index for index, case_id in enumerate(cases)}
    data = {
        "cases": [
            [r.id, r.op, r.dtypes[0] if r.dtypes else "any", " ".join(r.tags)]
            for r in cases.values()
        ],
        "runs": [_run(report, position) for report in reports],
    }
    page, style, script = (
        Path(__file__).with_name(f"page.{suffix}").read_text("utf-8")
        for suffix in ("html", "css", "js")
    )
    return Template(page).substitute(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Without a "<", nothing in the data can end its script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _run(report: Report, position: dict[str, int]) -> dict[str, Any]:
    results: list[Any] = [None] * len(position)
    for result in report.results:
        results[position[result.id]] = 0 if result.status is Status.OK else _result(result)
    causes = likely_causes(report.failures, report.results)
    known = [result for result in report.results if result.status is Status.KNOWN]
    by_reason: dict[str, list[Result]] = {}
    for result in known:
        by_reason.setdefault(result.reason, []).append(result)
    groups = [(cause.title, True, cause.results) for cause in causes]
    for cause in likely_causes(summary.newer_failures(report), report.results):
        groups.append((f"New, and not yet in the gate: {cause.title}", False, cause.results))
    groups += [(f"Known: {reason}", False, found) for reason, found in by_reason.items()]
    return {
        "name": summary.printable(report.header.title),
        "settings": summary.printable(json.dumps(report.header.backend.get("settings", {}))),
        "passed": report.passed,
        "verdict": summary.verdict(report),
        "totals": summary.totals(report),
        "outside": [
            summary.printable(f"{summary.cases(count)}: {limit}")
            for limit, count in report.header.outside_target.items()
        ],
        "rerun": summary.printable(report.header.rerun),
        "causes": [
            {
                "title": summary.printable(title),
                "fails": fails,
                "cases": [position[r.id] for r in found],
            }
            for title, fails, found in groups
        ],
        "results": results,
        "models": [_model(result) for result in report.results if result.layers],
    }


def _model(result: Result) -> dict[str, Any]:
    layers = [
        {
            "name": summary.printable(f"{each['ops']} {each['tensor']}"),
            "share": each.get("share"),
            "blamed": each["tensor"] == result.tensor,
        }
        for each in result.layers or ()
    ]
    return {"id": summary.printable(result.id), "layers": layers}


def _result(result: Result) -> dict[str, Any]:
    status = Status.KNOWN if result.status is Status.NEWER else result.status
    state = "fail" if status.fails else str(status)
    text = summary.printable(summary.explanation(result))
    return {"outcome": result.outcome, "state": state, "text": text, "mismatch": result.mismatch}
