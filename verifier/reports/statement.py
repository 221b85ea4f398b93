"""What a run tested and what it did not, for a reader who has nothing but the report."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.case import MODEL, OUTSIDE_TARGET, STRICTER, TIERS, UNSETTLED
from tosa_conformance.verifier.reports.report import Header, Report
from tosa_conformance.verifier.reports.summary import cases
from tosa_conformance.verifier.results import Outcome, Result, Status

_UNKNOWN = "not recorded"  # in format 1
_FLAGS = {
    "cases": "ids",
    "op": "operators",
    "dtype": "types",
    "rank": "ranks",
    "tag": "tags",
    "exclude": "without the ids",
    "exclude_tag": "without the tags",
}
_EXCUSES = {
    UNSETTLED: "the specification does not settle whether the graph is valid",
    OUTSIDE_TARGET: "the graph lies outside the target",
    STRICTER: "the case is stricter than the specification",
}
_LISTED = 10

MEANINGS = {
    Outcome.PASS: "A right result, or a right rejection.",
    Outcome.WRONG: "The result is outside what the specification permits.",
    Outcome.REJECTED_VALID: "The backend called a valid graph invalid.",
    Outcome.ACCEPTED_INVALID: "The backend ran a graph that it must reject.",
    Outcome.CRASH: "The backend died, or raised an error that is no rejection.",
    Outcome.TIMEOUT: "The backend gave no answer in time.",
    Outcome.UNSUPPORTED: "The backend said that it does not cover the case.",
    Outcome.INCONCLUSIVE: "It rejected an invalid graph, but did not accept its valid twin.",
    Outcome.ACCEPTED: "A backend that computes nothing accepted a valid graph.",
    Outcome.UNJUDGED: "There is no defined result, or no bound that could tell right from wrong.",
    Outcome.UNANSWERED: "The recorded answer is missing or damaged.",
}


def facts(report: Report) -> dict[str, str]:
    header = report.header
    return {
        "Backend": header.backend_name,
        "Settings": ", ".join(_settings(header)) or "none",
        "Claim": _claim(Claim(**header.claim), header.edition),
        **({"Target": _target(header)} if header.target else {}),
        "Tier": str(header.selected.get("tier", "none") if header.selected else _UNKNOWN),
        "Edition": str(header.edition),
        "Selection": _selection(header),
        "Relaxed rules": ", ".join(header.relaxed) or "none",
        **({"Packs": f"of up to {header.pack} cases"} if header.pack > 1 else {}),
        "Suite": ", ".join(filter(None, [header.origin, f"identity {header.suite}"])),
        "Tool": header.tool,
        "Date": header.date or _UNKNOWN,
    }


def _target(header: Header) -> str:
    name, dropped = header.target["name"], sum(header.outside_target.values())
    counts = f"{cases(header.fitted)} fitted to it and {dropped:,} dropped"
    return f"{name}, hash {header.target.get('sha256', '')}, with {counts}"


def _claim(claim: Claim, edition: int) -> str:
    if not claim.has_every_extension(edition):
        return str(claim)
    return f"{replace(claim, extensions=())} + all extensions"


def _settings(header: Header) -> Iterator[str]:
    for key, value in header.backend.get("settings", {}).items():
        yield f"{key} = {value if isinstance(value, str) else json.dumps(value)}"
    if header.backend.get("partial"):
        yield "partial (unsupported cases are tolerated)"
    if header.backend.get("validates_only"):
        yield "validates only (no result is computed)"


def _selection(header: Header) -> str:
    parts = list(_filters(header))
    if header.earlier_failures:
        parts.append("the last run's failures")
    if header.shard[1] > 1:
        parts.append(f"shard {header.shard[0]} of {header.shard[1]}")
    return "; ".join(parts) or ("all cases" if header.selected or header.whole else _UNKNOWN)


def _filters(header: Header) -> Iterator[str]:
    for key, name in _FLAGS.items():
        if isinstance(values := header.selected.get(key), list):
            more = f" and {len(values) - _LISTED:,} more" if len(values) > _LISTED else ""
            yield f"{name} {', '.join(map(str, values[:_LISTED]))}{more}"
    if sample := header.selected.get("sample"):
        yield f"a sample of {sample:,}"


def not_run(report: Report) -> list[str]:
    """Each part of the suite that the run says nothing about."""
    header, found = report.header, []
    if unrun := header.cases - len(report.results):
        why = "the run stopped early" if report.out_of_time is None else "the time ran out"
        found.append(f"{cases(unrun)}, as {why}")
    if (tier := header.selected.get("tier")) in TIERS[:-1]:
        found.append(f"every case beyond the {tier} tier")
    if any(_filters(header)) or header.earlier_failures:
        found.append("every case outside the selection")
    elif report.results and all(MODEL in result.tags for result in report.results):
        found.append("every built-in case, as only a model ran")
    elif not header.whole and not header.target and tier != TIERS[0]:
        found.append("every built-in case that this suite lacks")
    if header.shard[1] > 1:
        found.append("the other shards")
    if header.edition < LATEST_EDITION:
        found.append(f"every case after edition {header.edition}")
    if header.outside_claim:
        found.append(f"{cases(header.outside_claim)} outside the backend's own claim")
    if Claim(**header.claim) != header.backend_claim:
        found.append("every case outside the stated claim")
    if outside := sum(header.outside_target.values()):
        found.append(f"{cases(outside)} outside the target")
    return found


def deviations(report: Report) -> list[tuple[str, list[Result]]]:
    """The cases that fall short of a pass without failing the gate, by the reason."""
    found: dict[str, list[Result]] = {}
    for result in report.results:
        if result.status in (Status.KNOWN, Status.TOLERATED):
            found.setdefault(_reason(result), []).append(result)
    ordered = sorted(found.items(), key=lambda pair: -len(pair[1]))
    return sorted(ordered, key=lambda pair: pair[1][0].status is not Status.KNOWN)


def _reason(result: Result) -> str:
    if result.status is Status.KNOWN:
        return " ".join(result.reason.split()) or "Listed without a reason"
    if result.outcome not in (Outcome.ACCEPTED, Outcome.UNJUDGED, Outcome.UNSUPPORTED):
        for tag, why in _EXCUSES.items():
            if tag in result.tags:
                return f"Tolerated: {why}."
    return f"Tolerated: {MEANINGS[result.outcome][0].lower()}{MEANINGS[result.outcome][1:]}"


def outcomes_of(results: list[Result]) -> str:
    counts = Counter(result.outcome for result in results)
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common())
