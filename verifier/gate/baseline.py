"""Writes a run's failures into an expectation file, an entry for each cause, or prunes one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit

from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.requirements import Claim
from tosa_conformance.formats.saving import write_text
from tosa_conformance.formats.text import printable
from tosa_conformance.testcase.case import CaseSource
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.gate.expectations import (
    FORMAT_VERSION,
    LATEST,
    Catalogue,
    Entry,
    ExpectationFile,
    Expectations,
    Tested,
    is_whole_id,
    operator_part,
    read_expectations,
)
from tosa_conformance.verifier.gate.patterns import Patterns
from tosa_conformance.verifier.gate.status import NO_FAULT
from tosa_conformance.verifier.gate.toml_edits import as_table, edited, joined, new_table
from tosa_conformance.verifier.results import Outcome, Result, Status
from tosa_conformance.verifier.triage.causes import likely_causes

_ABOUT_TESTED = "A case of this selection passed, unless the file lists it."
_ABOUT_DECLINED = "The gate tolerates these. A case that joins them is lost ground."
_UNREAD = ": not looked into yet"  # the end of each reason that release 0.1 wrote


@dataclass(frozen=True)
class Run:
    results: Sequence[Result]
    tested: Tested
    claim: Claim  # the backend's own
    catalogue: Catalogue


def write_baseline(path: Path, run: Run) -> int:
    """List every failure of a run that did not apply the file, and return how many there are.

    A file that exists keeps its comments, its reasons, and what it says of cases that did not run.
    """
    edition, exists = run.tested.selection.edition, path.is_file()
    old = read_expectations(path) if exists else ExpectationFile(path, edition, [], [], [])
    revision, new = _Revision(old, run, trusts_typed_globs=False), []
    for result in run.results:
        listings = list(revision.previous.matching(result.id))
        read = [each for each in listings if not each.entry.reason.endswith(_UNREAD)]
        if same := next((each for each in read if each.entry.describes(result)), None):
            revision.owners[result.id] = same.entry
            continue
        revision.outdated.update((each.entry, each.glob) for each in listings if each.entry.strict)
        if result.status in (Status.NEW, Status.CHANGED):
            new.append(replace(result, status=Status.NEW))
    by_cause = dict(_by_cause(new, run.results))
    revision.owners.update(by_cause)
    revision.new_entries += dict.fromkeys(by_cause.values())
    count = sum(entry is not None for entry in revision.owners.values())

    document, pieces = revision.spelled_out()
    document["format_version"] = FORMAT_VERSION
    document["edition"] = max(edition, old.edition) if old.edition else LATEST
    for each in _all_tested(old.tested, run.tested, run.claim):
        pieces.append(new_table("[[tested]]", each.to_table(), _ABOUT_TESTED))
    tolerated = (Status.TOLERATED, Status.LOST)
    declined = {r.id for r in run.results if r.status in tolerated and r.outcome not in NO_FAULT}
    declined |= set(old.declined) - {result.id for result in run.results}
    write_text(path, joined([tomlkit.dumps(document), *pieces, _declined_table(declined)]))
    return count


def prune_baseline(path: Path, run: Run) -> int:
    """Take the cases that now pass out of a file, and return how many there are. It adds none."""
    old = read_expectations(path)
    revision, fixed = _Revision(old, run, trusts_typed_globs=True), set()
    for result in run.results:
        listings = revision.previous.listings_of(result)
        same = next((each for each in listings if each.entry.describes(result)), None)
        strict = [each for each in listings if each.entry.strict]
        if strict and not same and result.outcome in NO_FAULT:
            fixed.add(result.id)
            revision.outdated.update((each.entry, each.glob) for each in strict)
        elif same or strict:
            revision.owners[result.id] = (same or strict[0]).entry
    regained = {r.id for r in run.results if r.outcome is Outcome.PASS}.intersection(old.declined)
    if fixed or regained:
        document, pieces = revision.spelled_out()
        pieces += [new_table("[[tested]]", each.to_table(), _ABOUT_TESTED) for each in old.tested]
        pieces.append(_declined_table(set(old.declined) - regained))
        write_text(path, joined([tomlkit.dumps(document), *pieces]))
    return len(fixed | regained)


class _Revision:
    """Which entry each case must have, and which of a file's globs no longer say so."""

    def __init__(self, old: ExpectationFile, run: Run, *, trusts_typed_globs: bool) -> None:
        """`trusts_typed_globs`: one that a result contradicts still holds for what did not run."""
        self.trusts_typed_globs = trusts_typed_globs
        self.old, self.run, self.previous = old, run, Expectations([old])
        self.widened = replace(old, tested=[*old.tested, run.tested])  # with this run in its scope
        self.owners: dict[str, Entry | None] = dict.fromkeys(result.id for result in run.results)
        self.outdated: set[tuple[Entry, str]] = set()
        self.new_entries: list[Entry] = []  # the most urgent first

    def spelled_out(self) -> tuple[tomlkit.TOMLDocument, list[str]]:
        """The file without its tables, and the text of each entry as it must now be."""
        path = self.old.path
        document = tomlkit.parse(path.read_text("utf-8-sig") if path.is_file() else "")
        added, pieces = self._added_globs(), []
        tables = document.pop("expect", ())
        for key in "tested", "declined":
            document.pop(key, None)
        for table, (entry, globs) in zip(tables, self.old.entries, strict=True):
            kept = [glob for glob in globs if (entry, glob) not in self.outdated]
            pieces.append(edited(as_table(table), kept + added.pop(entry, [])))
        for entry in filter(added.__contains__, self.new_entries):
            pieces.append(new_table("[[expect]]", _fields(entry) | {"cases": added[entry]}))
        return document, pieces

    def _added_globs(self) -> dict[Entry, list[str]]:
        cases: list[CaseSource | Result] = [*self.run.results]
        patterns_are_needed = any(not is_whole_id(glob) for _, glob in self.outdated)
        if patterns_are_needed or not all(map(self._is_settled, cases)):
            for source in self._not_run():
                if source.info.id not in self.owners:
                    cases.append(source)
                    self.owners[source.info.id] = self._old_entry(source)
        waiting = {case.info.id: case for case in cases if not self._is_settled(case)}
        whole = defaultdict(list)
        for case_id, case in list(waiting.items()):
            entry = self.owners[case_id]
            # A twin may have run though the selection does not have it.
            if (
                entry
                and entry.only_tested
                and not any(run.had(case) for run in self.widened.tested)
            ):
                whole[entry].append(case_id)
                del waiting[case_id]
        globs = Patterns(self.owners).covering(waiting, lambda entry: entry.only_tested)
        return {entry: sorted(globs.get(entry, []) + whole[entry]) for entry in [*globs, *whole]}

    def _is_settled(self, case: CaseSource | Result) -> bool:
        """Whether the globs that stay say all that must be said of it."""
        entry = self.owners[case.info.id]
        return entry is None or any(
            each.entry == entry
            and (entry, each.glob) not in self.outdated
            and self.widened.applies(entry, each.glob, case)
            for each in self.previous.matching(case.info.id)
        )

    def _old_entry(self, case: CaseSource) -> Entry | None:
        """A typed glob is not kept for the sake of cases that the backend does not claim."""
        listings = [
            each
            for each in self.previous.listings_of(case)
            if each.entry.only_tested
            or self.trusts_typed_globs
            or (each.entry, each.glob) not in self.outdated
        ]
        claim = self.run.tested.selection.claim
        if listings and (listings[0].entry.only_tested or claim.covers(case.requirements)):
            return listings[0].entry
        return None

    def _not_run(self) -> Iterator[CaseSource]:
        """The other cases that a new glob could meet, or that an outdated one stood for."""
        for tested in self.old.tested:
            if tested != self.run.tested:
                yield from self.run.catalogue(replace(tested.selection, claim=Claim()))
        typed = [glob for entry, glob in self.outdated if not entry.only_tested]
        if heads := {operator_part(glob) for glob in typed if not is_whole_id(glob)}:
            yield from self.run.catalogue(Selection(sorted(heads)))


def _by_cause(failures: Sequence[Result], results: Sequence[Result]) -> Iterator[tuple[str, Entry]]:
    """Each kind of wrong result has its own entry, so that a case cannot get worse unnoticed."""
    for cause in likely_causes(failures, results):
        for result in cause.results:
            kind = result.kind if result.outcome is Outcome.WRONG else ""
            yield (
                result.id,
                Entry((result.outcome,), printable(cause.title), kind, only_tested=True),
            )


def _all_tested(earlier: Sequence[Tested], tested: Tested, claim: Claim) -> list[Tested]:
    """Rewriting a baseline accepts what the backend now says of itself, for earlier runs too."""
    updated = [
        replace(
            each,
            selection=replace(each.selection, claim=each.selection.claim.narrowed_to(claim)),
            validates_only=tested.validates_only,
        )
        for each in earlier
    ]
    repeated = [
        replace(tested, selection=replace(tested.selection, edition=edition))
        for edition in range(FIRST_EDITION, tested.selection.edition + 1)
    ]
    return [*(each for each in dict.fromkeys(updated) if each not in repeated), tested]


def _declined_table(ids: Collection[str]) -> str:
    return new_table("[declined]", {"cases": sorted(ids)}, _ABOUT_DECLINED) if ids else ""


def _fields(entry: Entry) -> dict[str, Any]:
    fields = {"reason": entry.reason, "outcome": str(entry.outcomes[0]), "kind": entry.kind}
    return {key: value for key, value in fields.items() if value} | {"only_tested": True}
