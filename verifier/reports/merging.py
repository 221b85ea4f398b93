"""Joins the reports of a run's shards."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.verifier.reports.jsonl import read_report
from tosa_conformance.verifier.reports.report import Report


def merge(paths: Sequence[Path]) -> list[Report]:
    """Read reports, and join the shards of each run. Different backends' runs stay apart."""
    runs: dict[str, list[tuple[Path, Report]]] = {}
    for path in paths:
        report = read_report(path)
        key = report.header.backend_name if report.header.shard[1] > 1 else str(path)
        runs.setdefault(key, []).append((path, report))
    return [_joined(shards) for named in runs.values() for shards in _by_settings(named)]


def _by_settings(shards: list[tuple[Path, Report]]) -> list[list[tuple[Path, Report]]]:
    """One backend may have been run in full under each of several settings."""
    parts: dict[str, list[tuple[Path, Report]]] = {}
    for path, report in shards:
        key = json.dumps(report.header.backend, sort_keys=True)
        parts.setdefault(key, []).append((path, report))
    are_whole = all(len(part) == part[0][1].header.shard[1] for part in parts.values())
    return list(parts.values()) if are_whole else [shards]


def _joined(shards: Sequence[tuple[Path, Report]]) -> Report:
    first_path, first = shards[0]
    count = first.header.shard[1]
    by_number: dict[int, Report] = {}
    for position, (path, report) in enumerate(shards):
        number, of = report.header.shard
        for other_path, other in shards[:position]:  # two may share code that the first lacks
            if difference := other.difference(report) or (of != count and "shard count"):
                raise InputError(f"{path} and {other_path} differ in their {difference}")
        if by_number.setdefault(number, report) is not report:
            raise InputError(f"{path}: shard {number}/{count} is given twice")
    if len(by_number) < count:
        missing = next(number for number in range(1, count + 1) if number not in by_number)
        raise InputError(f"shard {missing}/{count} of the run in {first_path} is missing")
    reports = [by_number[number] for number in sorted(by_number)]
    ids = Counter(result.id for report in reports for result in report.results)
    if repeated := next((case_id for case_id, count in ids.items() if count > 1), None):
        raise InputError(f"{repeated} is in several shards of the run in {first_path}")
    header = replace(
        first.header,
        shard=[1, 1],
        cases=sum(report.header.cases for report in reports),
        date=min(report.header.date for report in reports),
        gated_edition=min(report.header.gated_edition for report in reports),
    )
    unmatched = set.intersection(*(set(report.unmatched) for report in reports))
    # Only if the time ended each shard that is short of cases.
    timed = [report.out_of_time for report in reports if report.out_of_time is not None]
    timed *= all(report.has_run_its_course for report in reports)
    return Report(
        header,
        [result for report in reports for result in report.results],
        sorted(unmatched),
        [crash for report in reports for crash in report.crashes],
        list(dict.fromkeys(file for report in reports for file in report.build)),
        max(timed) if timed else None,
        all(report.is_finished for report in reports),
    )
