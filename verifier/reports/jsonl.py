"""The JSON Lines report: a header, a line for each case, and a closing line."""

import fcntl
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import IO, Any, Self

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.progress import stage
from tosa_conformance.core.redaction import Secrets
from tosa_conformance.core.requirements import VERSIONS, Claim, Requirements
from tosa_conformance.formats.saving import write_text
from tosa_conformance.formats.text import check_schema, check_version, read_json
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.testcase.traits import Traits, traits_from_json
from tosa_conformance.verifier.build import CodeFile
from tosa_conformance.verifier.extent import Extent
from tosa_conformance.verifier.reports.report import Header, Report
from tosa_conformance.verifier.reports.sentences import signs_in, traits_in_sentences
from tosa_conformance.verifier.results import (
    LEAST_REQUIREMENTS,
    Outcome,
    Repeat,
    Result,
    Status,
    Trial,
    Uncorrected,
)

FORMAT_VERSION = 3
SCHEMA_FILE = Path(__file__).with_name("report.schema.json")
_OF_A_REPEAT = ("repeat", "after", "extent")


def _line(data: dict[str, Any]) -> str:
    return json.dumps(data) + "\n"


def _news(build: Sequence[CodeFile], crashes: Sequence[Result]) -> dict[str, Any]:
    """What is learnt of the backend during a run goes onto whichever line is next."""
    news = {"build": [each._asdict() for each in build], "crashes": [c.to_json() for c in crashes]}
    return {key: value for key, value in news.items() if value}


def _opening(report: Report) -> str:
    first = {"type": "header", "format_version": FORMAT_VERSION, **asdict(report.header)}
    first |= _news(report.build, report.crashes)
    return "".join(map(_line, [first, *(result.to_json() for result in report.results)]))


def _closing(report: Report) -> dict[str, Any]:
    totals = {"results": len(report.results), "counts": report.counts, "passed": report.passed}
    parts = {result.id: result.part.to_json() for result in report.results if result.part}
    repeats = {
        result.id: {key: value for key, value in result.to_json().items() if key in _OF_A_REPEAT}
        for result in report.results
        if result.repeat
    }
    later: dict[str, Any] = {"unmatched": report.unmatched, "parts": parts, "repeats": repeats}
    later["trials"] = {r.id: list(map(Trial.to_json, r.trials)) for r in report.results if r.trials}
    if report.out_of_time is not None:
        later["out_of_time"] = report.out_of_time
    return {"type": "end", **totals, **later}


def as_json_lines(report: Report) -> str:
    return _opening(report) + (_line(_closing(report)) if report.is_finished else "")


class ReportWriter:
    """Each line reaches the operating system at once, so a killed run loses no result."""

    def __init__(self, path: Path | None, report: Report) -> None:
        """`report` has what is known at the start. Its lists grow as the run goes on."""
        self.path, self.report, self.file = path, report, None
        self._written = len(report.build), len(report.crashes)
        if path is not None:
            if path.is_file():
                self._open_locked(path).close()  # leave another run's report alone
            write_text(path, _opening(report))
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
            self._append(result.to_json())

    def finish(self, report: Report) -> None:
        self._append(_closing(report))

    def _append(self, line: dict[str, Any]) -> None:
        (files, crashes), report = self._written, self.report
        data = _line(line | _news(report.build[files:], report.crashes[crashes:])).encode()
        self._written = len(report.build), len(report.crashes)
        try:
            while self.file and data:
                data = data[self.file.write(data) :]
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None


@stage("Reading the report")
def read_report(path: Path) -> Report:
    """Without its closing line, it is that of a run that was stopped."""
    header, closing = None, None
    results: dict[str, Result] = {}
    checked_forms: set[Any] = set()
    build, crashes = list[CodeFile](), list[Result]()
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
            for case_id in closing.get("trials", {}).keys() & results.keys():
                results[case_id].trials = _trials(closing["trials"][case_id], place)
            for case_id in closing.get("repeats", {}).keys() & results.keys():
                results[case_id] = replace(results[case_id], **_repeat(closing["repeats"][case_id]))
        else:
            if form not in checked_forms:
                check_schema(data, _schema_of("result"), place)
                checked_forms.add(_form(data))
            if results.setdefault(data["id"], result := _result(data, place)) is not result:
                raise InputError(f"{place}: {result.id} appears twice")
        build += (CodeFile(**each) for each in data.get("build", ()))
        crashes += (_result(each, place) for each in data.get("crashes", ()))
    if header is None:
        raise InputError(f"{path}: the report is empty")
    if closing and closing["results"] != len(results):
        counts = f"{len(results):,} results, and its closing line counts {closing['results']:,}"
        raise InputError(f"{path}: the report is truncated: it has {counts}")
    ending = closing or {"unmatched": []}
    report = Report(header, list(results.values()), ending["unmatched"], crashes, build)
    report = replace(report, out_of_time=ending.get("out_of_time"), is_finished=bool(closing))
    return _without_secrets(report)


def _without_secrets(report: Report) -> Report:
    """Formats 1 and 2 hold the backend's options as they were given."""
    header = report.header
    secrets = Secrets(header.backend.get("settings", {}), header.rerun)
    for result in filter(None, (each for r in report.results for each in (r, r.part))):
        result.message = secrets.hidden_in(result.message)
    backend, rerun = secrets.hidden_in_options([header.backend, header.rerun])
    return replace(report, header=replace(header, backend=backend, rerun=rerun))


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
        chosen = (repr(data.get(key)) for key in ("outcome", "status", "tier", "repeat"))
        return (*chosen, *((key, _form_at(key, value)) for key, value in data.items()))
    return frozenset(map(_form, data)) if isinstance(data, list) else type(data)


def _form_at(key: str, value: Any) -> Any:
    """The schema leaves the many keys of traits and signs free, and asks only for a type."""
    if key in ("traits", "signs") and isinstance(value, dict):
        return "free keys", frozenset(map(type, value.values()))
    return _form(value)


def _fields_of(kind: type, data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name in kind.__annotations__}


def _header(data: Any, place: str) -> Header:
    check_schema(data, _schema_of("header"), place)
    header = Header(**_fields_of(Header, data))
    try:
        Claim(**header.claim)
        Selection.from_table({"edition": header.edition} | header.selected)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if header.shard[0] > header.shard[1]:
        raise InputError(f"{place}: the shard is not I of N")
    return header


def _result(data: dict[str, Any], place: str) -> Result:
    values = _fields_of(Result, data | {"trials": (), "members": None})
    values["part"] = _result(data["part"], place) if "part" in data else None
    values["traits"] = _traits(data.get("traits", {}), place)
    if "signs" in data.get("mismatch", ()):
        values["mismatch"]["signs"] = signs_in(data["mismatch"]["signs"])
    version = data.get("version", VERSIONS[0])
    needs = data.get("requirements") or LEAST_REQUIREMENTS.to_json() | {"version": version}
    try:
        values["requirements"] = Requirements.from_json(needs)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    values |= {key: tuple(data.get(key, ())) for key in ("dtypes", "tags")}
    values |= {"outcome": Outcome(data["outcome"]), "status": Status(data["status"])}
    values["uncorrected"] = tuple(
        Uncorrected(each["edition"], Outcome(each["outcome"]), each["kind"], _extent(each))
        for each in data.get("uncorrected", ())
    )
    return Result(**values | _repeat(data))


def _traits(data: dict[str, Any], place: str) -> Traits:
    if all(isinstance(each, str) for each in data.values()):
        return {op: traits_in_sentences(text) for op, text in data.items()}
    try:
        return traits_from_json(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"{place}: the traits are damaged: {error}") from None


def _trials(data: Sequence[dict[str, Any]], place: str) -> tuple[Trial, ...]:
    return tuple(
        Trial(each["changed"], op, traits, each["fails"])
        for each in data
        for op, traits in _traits(each["traits"], place).items()
    )


def _repeat(data: dict[str, Any]) -> dict[str, Any]:
    repeat = Repeat(data["repeat"]) if "repeat" in data else None
    return {"repeat": repeat, "after": data.get("after", ""), "extent": _extent(data)}


def _extent(data: dict[str, Any]) -> Extent | None:
    return Extent(**data["extent"]) if data.get("extent") else None
