"""Expectation files: known failures, and what a baseline knows to have passed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from tosa_conformance.core.editions import FIRST_EDITION, LATEST_EDITION, checked_edition
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.requirements import Claim
from tosa_conformance.formats.text import check_schema, check_version, read_json, read_toml
from tosa_conformance.testcase.case import TIERS, CaseInfo, CaseSource
from tosa_conformance.testcase.selection import Selection, id_matcher
from tosa_conformance.verifier.results import Outcome, Result

# Gives the cases that exist, whether they ran or not.
Catalogue: TypeAlias = Callable[[Selection], Sequence[CaseSource]]

FORMAT_VERSION = 2
LATEST = "latest"
SCHEMA_FILE = Path(__file__).with_name("expectations.schema.json")
_LOOKED_UP = 100  # whole ids
_FAILURES = [outcome for outcome in Outcome if outcome is not Outcome.PASS]


@dataclass(frozen=True)
class Entry:
    outcomes: tuple[Outcome, ...]
    reason: str
    kind: str = ""  # of a wrong result; empty for any
    strict: bool = True  # a listed case that passes fails the gate
    only_tested: bool = False  # its patterns stand only for cases that its file's runs had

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
    within_target: bool = False  # then it had only some of the selection

    @cached_property
    def selects(self) -> Callable[[CaseInfo], bool]:
        return self.selection.matcher(stored=False)

    def had(self, case: CaseSource | Result) -> bool:
        return self.selects(case.info) and self.selection.claim.covers(case.requirements)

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
        flags = {"validates_only": self.validates_only, "within_target": self.within_target}
        return table | {key: True for key, is_set in flags.items() if is_set}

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
        return cls(selection, table.get("validates_only", False), table.get("within_target", False))


@dataclass(frozen=True)
class ExpectationFile:
    path: Path
    edition: int | None  # None follows the latest
    entries: list[tuple[Entry, list[str]]]  # each with its globs
    tested: list[Tested]
    declined: list[str]  # cases that did not pass, in a way that the gate tolerates

    def applies(self, entry: Entry, glob: str, case: CaseSource | Result) -> bool:
        """Whether a glob that matches a case's id stands for that case."""
        is_limited = entry.only_tested and glob != case.info.id
        return not is_limited or any(tested.had(case) for tested in self.tested)


def read_expectations(path: Path) -> ExpectationFile:
    return expectations_from(read_toml(path), path)


def expectations_from(data: Any, path: Path) -> ExpectationFile:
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
    return Entry(
        tuple(map(Outcome, names)), table["reason"], kind, strict, table.get("only_tested", False)
    )


def globs_of(value: str | list[str]) -> list[str]:
    return [text.strip().lower() for text in ([value] if isinstance(value, str) else value)]


@dataclass(frozen=True, slots=True)
class Listing:
    """One glob of one entry."""

    file: ExpectationFile
    entry: Entry
    glob: str
    matches: Callable[[str], object]


class Expectations:
    """Several files as one. The backend's own count for the edition only if the user has none."""

    def __init__(
        self, users: Sequence[ExpectationFile], of_backend: Sequence[ExpectationFile] = ()
    ) -> None:
        files = [*users, *of_backend]
        stated = [file.edition for file in users or files if file.edition]
        self.edition = max(stated, default=LATEST_EDITION)
        self.tested = [tested for file in files for tested in file.tested]
        # The globs that the user typed, and no case has met so far.
        entries = (pair for file in users for pair in file.entries)
        self._unmatched = dict.fromkeys(
            glob for entry, globs in entries for glob in globs if not entry.only_tested
        )
        # Whole ids by themselves, and globs by the operator they start with, or "*".
        self._index: dict[str, list[Listing]] = defaultdict(list)
        for file in files:
            for entry, globs in file.entries:
                for glob in globs:
                    self._add(file, entry, glob)
        self._is_declined = id_matcher(glob for file in files for glob in file.declined)

    @classmethod
    def read(cls, paths: Sequence[Path], of_backend: Sequence[Path] = ()) -> "Expectations":
        return cls(list(map(read_expectations, paths)), list(map(read_expectations, of_backend)))

    def _add(self, file: ExpectationFile, entry: Entry, glob: str) -> None:
        if is_whole_id(glob):
            self._index[glob].append(Listing(file, entry, glob, glob.__eq__))
        else:
            self._index[operator_part(glob)].append(Listing(file, entry, glob, id_matcher([glob])))

    def matching(self, case_id: str) -> Iterator[Listing]:
        """By the id alone."""
        for key in dict.fromkeys([case_id, case_id.partition("/")[0], "*"]):
            for listing in self._index.get(key, ()):
                if listing.matches(case_id):
                    self._unmatched.pop(listing.glob, None)
                    yield listing

    def mentions(self, op: str) -> bool:
        """Whether some glob could match a case of an operator."""
        return any(operator_part(key) in ("*", op.lower()) for key in self._index)

    def listings_of(self, case: CaseSource | Result) -> list[Listing]:
        found = self.matching(case.info.id)
        return [each for each in found if each.file.applies(each.entry, each.glob, case)]

    def stale_globs(
        self, selected: Sequence[CaseSource], catalogue: Catalogue, *, is_whole_run: bool
    ) -> list[str]:
        """The typed globs that match no case, in or outside the selection.

        A partial run passes over those that it would take long to look up.
        """

        def meet(sources: Sequence[CaseSource]) -> None:
            for source in sources:
                list(self.matching(source.info.id))

        if self._unmatched:
            meet(selected)
        doubtful = list(self._unmatched)
        if not is_whole_run:
            has_many_ids = sum(map(is_whole_id, doubtful)) > _LOOKED_UP
            slow = (
                g for g in doubtful if operator_part(g) == "*" or (has_many_ids and is_whole_id(g))
            )
            doubtful = sorted(set(doubtful).difference(slow))
        if groups := {"/".join(g.split("/")[:2]) if is_whole_id(g) else g for g in doubtful}:
            meet(catalogue(Selection(sorted(groups), tier=TIERS[-1])))
        return [glob for glob in doubtful if glob in self._unmatched]

    def baseline_runs_of(self, case: CaseSource | Result) -> list[Tested]:
        """The runs behind the baseline that had this case, unless the backend declined it.

        Inside a target no refusal is tolerated, so such a run has no lost ground to show.
        """
        if not self.tested or self._is_declined(case.info.id):
            return []
        return [each for each in self.tested if not each.within_target and each.had(case)]


def is_whole_id(glob: str) -> bool:
    return glob.count("/") >= 2 and not re.search(r"[*?[]", glob)


def operator_part(glob: str) -> str:
    """What comes before the first slash, or "*" if that could be several things."""
    head = glob.partition("/")[0]
    return "*" if re.search(r"[*?[]", head) else head
