"""Writes a run's results into an expectation file, and keeps what the user has typed there."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, Table

from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.requirements import Claim
from tosa_conformance.formats.text import write_text
from tosa_conformance.testcase.selection import id_matcher
from tosa_conformance.verifier.gate.expectations import (
    FORMAT_VERSION,
    LATEST,
    Entry,
    ExpectationFile,
    Expectations,
    Tested,
    globs_of,
    read_expectations,
)
from tosa_conformance.verifier.results import Outcome, Result, Status

_NO_FAULT = (Outcome.PASS, Outcome.ACCEPTED, Outcome.UNJUDGED)
_ABOUT_TESTED = "A case of this selection passed, unless the file lists it."
_ABOUT_DECLINED = "The gate tolerates these. A case that joins them is lost ground."


def write_baseline(path: Path, results: Sequence[Result], tested: Tested, claim: Claim) -> int:
    """List every failure of a run by its whole id, and return how many there are.

    The run did not apply the file. If it exists, it keeps its comments, its reasons, and its
    entries for cases that were not run. `claim` is the backend's own.
    """
    edition = tested.selection.edition
    exists = path.is_file()
    old = read_expectations(path) if exists else ExpectationFile(path, edition, [], [], [])
    previous = Expectations([path] if exists else [])
    listed, outdated = _failures_by_entry(results, previous)
    count = sum(map(len, listed.values()))

    document = tomlkit.parse(path.read_text("utf-8-sig") if exists else "")
    tables = [_as_table(each) for each in document.pop("expect", ())]
    for key in "tested", "declined":
        document.pop(key, None)
    document["format_version"] = FORMAT_VERSION
    document["edition"] = max(edition, old.edition) if old.edition else LATEST

    # An entry that still holds stays as it was typed. Another is spelled out again, id by id.
    kept = [
        [glob for glob in globs if entry not in outdated or glob in previous.unmatched]
        for entry, globs in old.entries
    ]
    for (entry, _), globs in zip(old.entries, kept, strict=True):
        pairs = zip(old.entries, kept, strict=True)
        covered = id_matcher(glob for (other, _), some in pairs if other == entry for glob in some)
        globs += sorted(case_id for case_id in listed.pop(entry, ()) if not covered(case_id))
    pieces = [_edited(table, globs) for table, globs in zip(tables, kept, strict=True)]
    for entry, ids in sorted(listed.items(), key=lambda pair: min(pair[1])):
        pieces.append(_new_table("[[expect]]", _fields(entry) | {"cases": sorted(ids)}))
    for each in _all_tested(old.tested, tested, claim):
        pieces.append(_new_table("[[tested]]", each.to_table(), _ABOUT_TESTED))
    if declined := _declined(old.declined, results):
        pieces.append(_new_table("[declined]", {"cases": declined}, _ABOUT_DECLINED))
    write_text(path, _joined([tomlkit.dumps(document), *pieces]))
    return count


def _failures_by_entry(
    results: Sequence[Result], previous: Expectations
) -> tuple[dict[Entry, list[str]], set[Entry]]:
    """The ids that each entry must list, and the old entries that some result contradicts."""
    listed: dict[Entry, list[str]] = defaultdict(list)
    outdated: set[Entry] = set()
    for result in results:
        entries = previous.entries_for(result.id)
        same = [entry for entry in entries if entry.describes(result)]
        outdated.update(entry for entry in entries if entry.strict and not same)
        if same:
            listed[same[0]].append(result.id)
        elif result.status in (Status.NEW, Status.CHANGED):
            kind = result.kind if result.outcome is Outcome.WRONG else ""
            reason = f"{result.op}: not looked into yet"
            listed[Entry((result.outcome,), reason, kind)].append(result.id)
    return listed, outdated


def _all_tested(earlier: Sequence[Tested], tested: Tested, claim: Claim) -> list[Tested]:
    """Rewriting a baseline accepts what the backend now says of itself, for earlier runs too."""
    updated = [
        Tested(
            replace(each.selection, claim=each.selection.claim.narrowed_to(claim)),
            tested.validates_only,
        )
        for each in earlier
    ]
    repeated = [
        replace(tested, selection=replace(tested.selection, edition=edition))
        for edition in range(FIRST_EDITION, tested.selection.edition + 1)
    ]
    kept = [each for each in dict.fromkeys(updated) if each not in repeated]
    # Inside a target no refusal is tolerated, so there is no lost ground to record.
    return kept if tested.selection.target else [*kept, tested]


def _declined(earlier: Collection[str], results: Sequence[Result]) -> list[str]:
    tolerated = {
        result.id
        for result in results
        if result.status in (Status.TOLERATED, Status.LOST) and result.outcome not in _NO_FAULT
    }
    return sorted(set(earlier) - {result.id for result in results} | tolerated)


def _fields(entry: Entry) -> dict[str, Any]:
    fields = {"reason": entry.reason, "outcome": str(entry.outcomes[0])}
    return fields | {"kind": entry.kind} if entry.kind else fields


def _as_table(table: Any) -> Table:
    """An entry may have been typed as an inline table."""
    return table if isinstance(table, Table) else tomlkit.item(table.unwrap())


def _edited(table: Table, globs: Sequence[str]) -> str:
    """The table's text, with these cases. Without any, only the comments after it are left."""
    if not globs:
        lines = table.as_string().splitlines(keepends=True)
        after = takewhile(lambda line: line.strip()[:1] in ("", "#"), reversed(lines))
        return "".join(reversed(list(after)))
    cases: Any = table["cases"]
    typed = globs_of(cases.unwrap())
    if typed != globs and isinstance(cases, Array) and "#" in cases.as_string():
        wanted = set(globs)
        for index in reversed(range(len(typed))):
            if typed[index] not in wanted:
                del cases[index]
        cases.extend(sorted(wanted - set(typed)))
    elif typed != globs:
        table["cases"] = tomlkit.array(_list_text(globs))
    return tomlkit.dumps({"expect": AoT([table])})


def _new_table(heading: str, fields: Mapping[str, Any], comment: str = "") -> str:
    lines = ["", heading, f"# {comment}"] if comment else ["", heading]
    for key, value in fields.items():
        if isinstance(value, dict):
            lines += [f"{key}.{name} = {_value_text(each)}" for name, each in value.items()]
        else:
            lines.append(f"{key} = {_list_text(value) if key == 'cases' else _value_text(value)}")
    return "\n".join(lines) + "\n"


def _list_text(globs: Sequence[str]) -> str:
    """tomlkit takes quadratic time to build an array, and a baseline may have 50,000 ids."""
    return "[\n" + "".join(f"  {_value_text(glob)},\n" for glob in globs) + "]"


def _value_text(value: Any) -> str:
    return str(tomlkit.item(value).as_string())


def _joined(pieces: Sequence[str]) -> str:
    """A comment stays directly above the table that follows it; other tables get a blank line."""
    text = ""
    for piece in filter(str.strip, pieces):
        last_line = text.rstrip("\n").rpartition("\n")[2]
        is_attached = last_line.lstrip().startswith("#") and not text.endswith("\n\n")
        gap = "\n" if is_attached and not piece.startswith("\n") else "\n\n"
        text = text.rstrip("\n") + gap + piece.lstrip("\n") if text else piece
    return text.rstrip("\n") + "\n"
