"""The JSON Lines report: a header, a line for each case, and a closing line."""

import fcntl
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import IO, Any, Self

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.requirements import VERSIONS, Claim, Requirements
from tosa_conformance.formats.saving import write_text
from tosa_conformance.formats.text import check_schema, check_version, read_json
from tosa_conformance.verifier.reports.report import Header, Report
from tosa_conformance.verifier.results import LEAST_REQUIREMENTS, Outcome, Result, Status

FORMAT_VERSION = 2
SCHEMA_FILE = Path(__file__).with_name("report.schema.json")
_MAPS = ("traits", "signs")  # whose keys are free


def _line(data: dict[str, Any]) -> str:
    return json.dumps(data) + "\n"


def _opening(header: Header, results: Sequence[Result]) -> str:
    first = {"type": "header", "format_version": FORMAT_VERSION, **asdict(header)}
    return "".join(map(_line, [first, *(result.to_json() for result in results)]))


def _closing(report: Report) -> str:
    totals = {"results": len(report.results), "counts": report.counts, "passed": report.passed}
    parts = {result.id: result.part.to_json() for result in report.results if result.part}
    return _line({"type": "end", **totals, "unmatched": report.unmatched, "parts": parts})


def as_json_lines(report: Report) -> str:
    return _opening(report.header, report.results) + _closing(report)


class ReportWriter:
    """Each line reaches the operating system at once, so a killed run loses no result."""

    def __init__(self, path: Path | None, header: Header, earlier: Sequence[Result]) -> None:
        self.path, self.file = path, None
        if path is not None:
            if path.is_file():
                self._open_locked(path).close()  # leave another run's report alone
            write_text(path, _opening(header, earlier))
            self.file = self._open_locked(path)

    def _open_locked(self, path: Path) -> IO[bytes]:
        try:
            file = path.open("ab", buffering=0)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise InputError(f"another run is writing {path}; give this one its own") from None
        return file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.file:
            self.file.close()

    def add(self, result: Result) -> None:
        if self.file:
            self._append(_line(result.to_json()))

    def finish(self, report: Report) -> None:
        self._append(_closing(report))

    def _append(self, text: str) -> None:
        data = text.encode()
        try:
            while self.file and data:
                data = data[self.file.write(data) :]
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None


def read_report(path: Path, *, unfinished: bool = False) -> Report:
    """`unfinished` allows the report of a run that was interrupted."""
    header, closing = None, None
    results: dict[str, Result] = {}
    checked_forms: set[Any] = set()
    for number, line in _lines(path):
        place = f"{path}: line {number}"
        try:
            data = json.loads(line.decode("utf-8-sig"))
            form = _form(data)
        except (ValueError, RecursionError) as error:
            if header and not line.endswith(b"\n") and closing is None:
                break  # the run was killed, or the file cut, in the middle of this line
            raise InputError(f"{place}: not a line of a report: {error}") from None
        if closing is not None:
            raise InputError(f"{place} follows the closing one; use `report` to merge shards")
        if header is None:
            check_version(data, FORMAT_VERSION, path)
            header = _header(data, place)
        elif isinstance(data, dict) and data.get("type") == "end":
            check_schema(data, _schema_of("end"), place)
            closing = data
            for case_id in closing.get("parts", {}).keys() & results.keys():
                results[case_id].part = _result(closing["parts"][case_id], place)
        else:
            if form not in checked_forms:
                check_schema(data, _schema_of("result"), place)
                checked_forms.add(_form(data))
            if results.setdefault(data["id"], result := _result(data, place)) is not result:
                raise InputError(f"{place}: {result.id} appears twice")
    if header is None:
        raise InputError(f"{path}: the report is empty")
    if not unfinished and (closing is None or closing["results"] != len(results)):
        raise InputError(f"{path}: the report is truncated; finish its run with `verify --resume`")
    return Report(header, list(results.values()), closing["unmatched"] if closing else [])


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        with path.open("rb") as file:
            lines = iter(lambda: file.readline(limits.MAX_TEXT_BYTES), b"")
            for number, line in enumerate(lines, start=1):
                if len(line) == limits.MAX_TEXT_BYTES:
                    raise InputError(f"{path}: line {number} is over {len(line):,} bytes long")
                if line.strip():
                    yield number, line
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@cache
def _schema_of(line: str) -> dict[str, Any]:
    definitions = read_json(SCHEMA_FILE)["$defs"]
    return {"$defs": definitions, **definitions[line]}


def _form(data: Any) -> Any:
    """All that the schema can tell of a result. Checking each of 70,000 would take ten seconds."""
    if isinstance(data, dict):
        chosen = repr(data.get("outcome")), repr(data.get("status")), repr(data.get("tier"))
        inner = {key: [*data[key].values()] for key in _MAPS if isinstance(data.get(key), dict)}
        forms = ((key, key in inner, _form(value)) for key, value in (data | inner).items())
        return (*chosen, *forms)
    return frozenset(map(_form, data)) if isinstance(data, list) else type(data)


def _fields_of(kind: type, data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name in kind.__annotations__}


def _header(data: Any, place: str) -> Header:
    check_schema(data, _schema_of("header"), place)
    header = Header(**_fields_of(Header, data))
    try:
        Claim(**header.claim)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if header.shard[0] > header.shard[1]:
        raise InputError(f"{place}: the shard is not I of N")
    return header


def _result(data: dict[str, Any], place: str) -> Result:
    values = _fields_of(Result, data | {"part": None})
    values["traits"] = {op: sys.intern(text) for op, text in data.get("traits", {}).items()}
    version = data.get("version", VERSIONS[0])
    needs = data.get("requirements") or LEAST_REQUIREMENTS.to_json() | {"version": version}
    try:
        values["requirements"] = Requirements.from_json(needs)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    values |= {key: tuple(data.get(key, ())) for key in ("dtypes", "tags")}
    values |= {"outcome": Outcome(data["outcome"]), "status": Status(data["status"])}
    return Result(**values)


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
    for path, report in shards:
        number, of = report.header.shard
        if difference := first.header.difference(report.header) or (of != count and "shard count"):
            raise InputError(f"{path} and {first_path} differ in their {difference}")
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
    return Report(header, [result for r in reports for result in r.results], sorted(unmatched))
