"""Expectation files: known failures, and what a baseline knows to have passed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from tosa_conformance.core import limits
from tosa_conformance.core.editions import FIRST_EDITION, LATEST_EDITION, checked_edition
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.formats.text import check_schema, check_version, read_json, read_toml
from tosa_conformance.testcase.case import TIERS, CaseSource
from tosa_conformance.testcase.selection import Selection, id_matcher
from tosa_conformance.verifier.extent import UNLIMITED, Extent
from tosa_conformance.verifier.gate.tested import Tested
from tosa_conformance.verifier.results import Outcome, Result
from tosa_conformance.verifier.symptom import Symptom
from tosa_conformance.verifier.triage.sightings import Sighting
from tosa_conformance.verifier.triage.triggers import Trigger

# Gives the cases that exist, whether they ran or not.
Catalogue: TypeAlias = Callable[[Selection], Sequence[CaseSource]]

FORMAT_VERSION = 3
LATEST = "latest"
SCHEMA_FILE = Path(__file__).with_name("expectations.schema.json")
SHIPPED = {"arm-ref": Path(__file__).parent.parent / "backends/arm_ref/known.toml"}
_LOOKED_UP = 100  # whole ids
_FAILURES = [outcome for outcome in Outcome if outcome not in (Outcome.PASS, Outcome.UNANSWERED)]


@dataclass(frozen=True)
class Entry:
    outcomes: tuple[Outcome, ...]
    reason: str
    kind: str = ""  # of a wrong result; empty for any
    strict: bool = True  # a listed case that passes fails the gate
    only_tested: bool = False  # its patterns stand only for cases that its file's runs had
    max_error: float | None = None  # of a wrong result, in ulp
    triggers: tuple[Trigger, ...] = field(default=(), compare=False)  # by which `fuzz` knows it

    def names(self, result: Result) -> bool:
        """Whether it has this failure, however wrong the result is."""
        return any(Symptom(outcome, self.kind).matches(result) for outcome in self.outcomes)

    def describes(self, result: Result) -> bool:
        if self.max_error is None or result.outcome is not Outcome.WRONG:
            return self.names(result)
        return self.names(result) and extent_of(result).error <= self.max_error

    def __str__(self) -> str:
        kind = f" ({self.kind})" if self.kind else ""
        limit = "" if self.max_error is None else f", by up to {self.max_error:g} ulp"
        return f"listed as {' or '.join(self.outcomes)}{kind}{limit}: {self.reason}"


def extent_of(result: Result) -> Extent:
    """Of a wrong result. One that was not measured may be as wrong as can be."""
    return result.extent or Extent(UNLIMITED, UNLIMITED, UNLIMITED)


@dataclass(frozen=True)
class ExpectationFile:
    path: Path
    edition: int | None  # None follows the latest
    entries: Sequence[tuple[Entry, list[str]]] = ()  # each with its globs
    tested: Sequence[Tested] = ()
    declined: Sequence[str] = ()  # cases that did not pass, in a way that the gate tolerates
    errors: Mapping[str, Extent] = field(default_factory=dict)  # how wrong a listed case may be

    def applies(self, entry: Entry, glob: str, case: CaseSource | Result) -> bool:
        """Whether a glob that matches a case's id stands for that case."""
        is_limited = entry.only_tested and glob != case.info.id
        return not is_limited or any(tested.had(case) for tested in self.tested)

    def without_built_in_runs(self) -> "ExpectationFile":
        return replace(self, tested=[each for each in self.tested if not each.built_in])


def find_expectations(path: Path) -> Path:
    """A file, or the name of one that comes with this package."""
    return path if path.is_file() else SHIPPED.get(path.name.lower(), path)


def read_expectations(path: Path) -> ExpectationFile:
    data = read_toml(path, limits.MAX_EXPECTATION_BYTES)
    check_version(data, FORMAT_VERSION, path)
    errors = data.pop("errors", {})  # the schema would take seconds over a long list
    check_schema(data, read_json(SCHEMA_FILE), path)
    version = data.get("format_version")
    if version not in (None, 1) and "edition" not in data:
        raise InputError(f'{path}: state its edition: edition = {LATEST_EDITION}, or "{LATEST}"')
    place = "edition"
    try:
        stated = data.get("edition", FIRST_EDITION if version == 1 else LATEST_EDITION)
        edition = None if str(stated).strip().lower() == LATEST else checked_edition(stated)
        entries, tested = [], []
        for index, table in enumerate(data.get("expect", ())):
            place = f"expect[{index}].triggers"
            triggers = tuple(map(Trigger.from_table, table.get("triggers", ())))
            place = f"expect[{index}].outcome"
            entries.append((replace(_entry(table), triggers=triggers), globs_of(table["cases"])))
        for index, table in enumerate(data.get("tested", ())):
            place = f"tested[{index}]"
            tested.append(Tested.from_table(table))
        place = "errors"
        extents = dict(_extents(errors))
    except InputError as error:
        raise InputError(f"{path}: at {place}: {error}") from None
    declined = globs_of(data.get("declined", {}).get("cases", []))
    return ExpectationFile(path, edition, entries, tested, declined, extents)


def _extents(table: Any) -> Iterator[tuple[str, Extent]]:
    if not isinstance(table, dict):
        raise InputError("it must be a table")
    for case_id, row in table.items():
        match row:
            case [*figures, str(data)] if len(figures) == 3 and all(map(_is_amount, figures)):
                elements, error, bits = (min(each, UNLIMITED) for each in figures)
                yield case_id.strip().lower(), Extent(elements, error, bits, data)
            case _:
                raise InputError(f'{case_id} must be [elements, ulp, bits, "hash of its data"]')


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and value >= 0


def _entry(table: dict[str, Any]) -> Entry:
    names = [name.replace("_", "-") for name in globs_of(table["outcome"])]
    for name in names:
        if name not in _FAILURES:
            raise InputError(unknown("failing outcome", name, _FAILURES))
    return Entry(
        tuple(map(Outcome, names)),
        table["reason"],
        table.get("kind", "").strip().lower(),
        table.get("strict", True),
        table.get("only_tested", False),
        table.get("max_error"),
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
    """Several files as one. The gate follows the highest edition that one of them states."""

    def __init__(self, files: Sequence[ExpectationFile] = ()) -> None:
        self.files = files
        editions = (file.edition or LATEST_EDITION for file in files)
        self.edition = max(editions, default=LATEST_EDITION)
        self.tested = [tested for file in files for tested in file.tested]
        # The globs that the user typed, and no case has met so far.
        typed = (file for file in files if file.path not in SHIPPED.values())
        entries = (pair for file in typed for pair in file.entries)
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
    def read(cls, paths: Sequence[Path]) -> "Expectations":
        return cls([read_expectations(find_expectations(path)) for path in paths])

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

    def entry_like(self, result: Result) -> Entry | None:
        """The entry that a random case's failure would have, had the file known its id."""
        if (seen := Sighting.direct(result)) is None:
            return None
        entries = (entry for file in self.files for entry, _ in file.entries)
        alike = (each for each in entries if each.describes(result) or each.describes(seen.shown))
        return next((e for e in alike if any(each.explains(seen) for each in e.triggers)), None)

    def listings_of(self, case: CaseSource | Result) -> list[Listing]:
        found = self.matching(case.info.id)
        return [each for each in found if each.file.applies(each.entry, each.glob, case)]

    def knows_of(self, case: CaseSource) -> bool:
        """Whether a file says that the case does not pass."""
        return bool(self.listings_of(case) or self._is_declined(case.info.id))

    def exceeded_by(self, result: Result) -> Extent | None:
        """What a baseline permits of a wrong result, if this one is worse."""
        if result.outcome is not Outcome.WRONG:
            return None
        recorded = (file.errors[result.id] for file in self.files if result.id in file.errors)
        return next(filter(extent_of(result).exceeds, recorded), None)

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
