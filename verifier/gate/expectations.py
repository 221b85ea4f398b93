"""Expectation files: known failures, and what a baseline knows to have passed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tosa_conformance.core.editions import FIRST_EDITION, LATEST_EDITION, checked_edition
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.requirements import Claim
from tosa_conformance.formats.text import check_schema, check_version, read_json, read_toml
from tosa_conformance.testcase.case import CaseSource
from tosa_conformance.testcase.selection import Selection, id_matcher
from tosa_conformance.verifier.results import Outcome, Result

FORMAT_VERSION = 2
LATEST = "latest"
SCHEMA_FILE = Path(__file__).with_name("expectations.schema.json")
_FAILURES = [outcome for outcome in Outcome if outcome is not Outcome.PASS]


@dataclass(frozen=True)
class Entry:
    outcomes: tuple[Outcome, ...]
    reason: str
    kind: str = ""  # of a wrong result; empty for any
    strict: bool = True  # a listed case that passes fails the gate

    def describes(self, result: Result) -> bool:
        same_kind = result.outcome is not Outcome.WRONG or self.kind in ("", result.kind)
        return result.outcome in self.outcomes and same_kind

    def __str__(self) -> str:
        kind = f" ({self.kind})" if self.kind else ""
        return f"listed as {' or '.join(self.outcomes)}{kind}: {self.reason}"


@dataclass(frozen=True)
class Tested:
    """The cases of a run that wrote a baseline. Those that the file does not list passed."""

    selection: Selection
    validates_only: bool = False

    def to_table(self) -> dict[str, Any]:
        selection, claim = self.selection, self.selection.claim
        lists = {
            "cases": selection.ids,
            "op": selection.ops,
            "dtype": selection.dtypes,
            "rank": selection.ranks,
            "tag": selection.tags,
            "exclude": selection.exclude,
            "exclude_tag": selection.exclude_tags,
        }
        table: dict[str, Any] = {"tier": selection.tier, "edition": selection.edition}
        table |= {key: list(values) for key, values in lists.items() if values}
        if claim != Claim():
            table["claim"] = claim.to_json()
        if self.validates_only:
            table["validates_only"] = True
        return table

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> "Tested":
        ids, ops, dtypes, ranks, tags = (
            table.get(key, ()) for key in ("cases", "op", "dtype", "rank", "tag")
        )
        claim = Claim(**table.get("claim", {}))
        selection = Selection(ids, ops, dtypes, ranks, tags, table["tier"], claim, table["edition"])
        selection = replace(
            selection, exclude=table.get("exclude", ()), exclude_tags=table.get("exclude_tag", ())
        )
        return cls(selection, table.get("validates_only", False))


@dataclass(frozen=True)
class ExpectationFile:
    path: Path
    edition: int | None  # None follows the latest
    entries: list[tuple[Entry, list[str]]]  # each with its globs
    tested: list[Tested]
    declined: list[str]  # cases that did not pass, in a way that the gate tolerates


def read_expectations(path: Path) -> ExpectationFile:
    data = read_toml(path)
    check_version(data, FORMAT_VERSION, path)
    check_schema(data, read_json(SCHEMA_FILE), path)
    if data.get("format_version") == FORMAT_VERSION and "edition" not in data:
        raise InputError(f'{path}: state its edition: edition = {LATEST_EDITION}, or "{LATEST}"')
    place = "edition"
    try:
        stated = data.get("edition", FIRST_EDITION)
        edition = None if str(stated).strip().lower() == LATEST else checked_edition(stated)
        entries, tested = [], []
        for index, table in enumerate(data.get("expect", ())):
            place = f"expect[{index}].outcome"
            entries.append((_entry(table), globs_of(table["cases"])))
        for index, table in enumerate(data.get("tested", ())):
            place = f"tested[{index}]"
            tested.append(Tested.from_table(table))
    except InputError as error:
        raise InputError(f"{path}: at {place}: {error}") from None
    declined = globs_of(data.get("declined", {}).get("cases", []))
    return ExpectationFile(path, edition, entries, tested, declined)


def _entry(table: dict[str, Any]) -> Entry:
    names = [name.replace("_", "-") for name in globs_of(table["outcome"])]
    for name in names:
        if name not in _FAILURES:
            raise InputError(unknown("failing outcome", name, _FAILURES))
    kind, strict = table.get("kind", "").strip().lower(), table.get("strict", True)
    return Entry(tuple(map(Outcome, names)), table["reason"], kind, strict)


def globs_of(value: str | list[str]) -> list[str]:
    return [text.strip().lower() for text in ([value] if isinstance(value, str) else value)]


class Expectations:
    """Several files as one. The backend's own count for the edition only if the user has none."""

    def __init__(self, paths: Sequence[Path] = (), of_backend: Sequence[Path] = ()) -> None:
        users = [read_expectations(path) for path in paths]
        files = users + [read_expectations(path) for path in of_backend]
        stated = [file.edition for file in users or files if file.edition]
        self.edition = max(stated, default=LATEST_EDITION)
        # The user's globs that no case has met so far.
        self.unmatched = dict.fromkeys(
            glob for file in users for _, globs in file.entries for glob in globs
        )
        # Whole ids by themselves, and globs by the operator they start with, or "*".
        self._index: dict[str, list[tuple[str, Any, Entry]]] = defaultdict(list)
        for entry, globs in (pair for file in files for pair in file.entries):
            for glob in globs:
                self._add(glob, entry)
        self._tested = [
            (tested, tested.selection.matcher(stored=False))
            for file in files
            for tested in file.tested
        ]
        self._is_declined = id_matcher(glob for file in files for glob in file.declined)

    def _add(self, glob: str, entry: Entry) -> None:
        head = glob.partition("/")[0]
        if glob.count("/") >= 2 and not re.search(r"[*?[]", glob):
            self._index[glob].append((glob, glob.__eq__, entry))
        else:
            key = "*" if re.search(r"[*?[]", head) else head
            self._index[key].append((glob, id_matcher([glob]), entry))

    def entries_for(self, case_id: str) -> list[Entry]:
        found = []
        for key in (case_id, case_id.partition("/")[0], "*"):
            for glob, matches, entry in self._index.get(key, ()):
                if matches(case_id):
                    self.unmatched.pop(glob, None)
                    found.append(entry)
        return found

    def baseline_runs_of(self, source: CaseSource) -> list[Tested]:
        """The runs behind the baseline that had this case, unless the backend declined it."""
        if not self._tested or self._is_declined(source.info.id):
            return []
        return [
            tested
            for tested, matches in self._tested
            if matches(source.info) and tested.selection.claim.covers(source.requirements)
        ]
