"""Writes a run's failures into an expectation file, an entry for each cause, or prunes one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import tomlkit

from tosa_conformance.core.requirements import Claim
from tosa_conformance.formats.saving import locked, write_text
from tosa_conformance.formats.text import printable
from tosa_conformance.testcase.case import TIERS, CaseSource
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.extent import UNLIMITED, Extent
from tosa_conformance.verifier.gate.expectations import (
    FORMAT_VERSION,
    LATEST,
    Catalogue,
    Entry,
    ExpectationFile,
    Expectations,
    is_whole_id,
    operator_part,
    read_expectations,
)
from tosa_conformance.verifier.gate.patterns import Patterns
from tosa_conformance.verifier.gate.tested import Tested
from tosa_conformance.verifier.gate.toml_edits import (
    as_table,
    edited,
    joined,
    new_table,
    set_tables,
    without_table,
)
from tosa_conformance.verifier.results import NO_FAULT, Outcome, Result, Status
from tosa_conformance.verifier.symptom import Symptom
from tosa_conformance.verifier.triage.causes import likely_causes
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.triggers import Trigger, triggers_of

_ABOUT_TESTED = "A case of this run passed, unless the file lists it."
_ABOUT_DECLINED = "The gate tolerates these. A case that joins them is lost ground."
_ABOUT_ERRORS = 'How wrong each case may be: [elements, ulp, bits in all, "hash of its data"].'
_TO_LIST = (Status.NEW, Status.CHANGED, Status.WORSE)


@dataclass(frozen=True)
class Run:
    results: Sequence[Result]
    tested: Tested
    claim: Claim  # the backend's own
    catalogue: Catalogue


def write_baseline(path: Path, run: Run) -> int:
    """List every steady failure of a run that did not apply the file, and return how many.

    A file that exists keeps its comments, its reasons, and what it says of cases that did not run.
    """
    with locked(path):
        edition = run.tested.selection.edition
        old = read_expectations(path) if path.is_file() else ExpectationFile(path, edition)
        revision = _Revision(old, run)
        revision.list_failures()
        listed = {r.id: r for r in run.results if revision.owners[r.id]}
        ran = {result.id for result in run.results}
        declined = {r.id for r in run.results if _is_declined(r)} | (set(old.declined) - ran)
        errors = {case_id: each for case_id, each in old.errors.items() if case_id not in ran}
        for case_id, result in listed.items():
            if result.limit and (entry := revision.owners[case_id]) and entry.strict:
                errors[case_id] = result.limit

        document, pieces = revision.spelled_out()
        document["format_version"] = FORMAT_VERSION
        document["edition"] = max(edition, old.edition) if old.edition else LATEST
        records = _records(_all_tested(old.tested, run.tested, run.claim), declined, errors)
        write_text(path, joined([tomlkit.dumps(document), *pieces, *records]))
    return len(listed)


def prune_baseline(path: Path, run: Run) -> int:
    """Take the cases that now pass out of a file, and return how many there are. It adds none."""
    with locked(path):
        old = read_expectations(path)
        revision = _Revision(old, run)
        fixed = revision.drop_fixes()
        regained = {r.id for r in run.results if r.outcome is Outcome.PASS} & set(old.declined)
        errors = {case_id: each for case_id, each in old.errors.items() if case_id not in fixed}
        for result in run.results:
            if result.limit and _is_better(result.limit, errors.get(result.id)):
                errors[result.id] = result.limit
        if fixed or regained or errors != old.errors:
            document, pieces = revision.spelled_out()
            records = _records(old.tested, set(old.declined) - regained, errors)
            write_text(path, joined([tomlkit.dumps(document), *pieces, *records]))
    return len(fixed | regained)


def _is_declined(result: Result) -> bool:
    return result.status in (Status.TOLERATED, Status.LOST) and result.outcome not in NO_FAULT


def _is_better(now: Extent, limit: Extent | None) -> bool:
    """One run says nothing new of a result that varies, or that had other data."""
    if limit is None or limit.data != now.data or limit.elements == UNLIMITED:
        return False
    return not now.exceeds(limit)


class _Revision:
    """Which entry each case must have, and which of a file's globs no longer say so."""

    def __init__(self, old: ExpectationFile, run: Run) -> None:
        self.old, self.run, self.previous = old, run, Expectations([old])
        self.widened = replace(old, tested=[*old.tested, run.tested])  # with this run in its scope
        self.owners: dict[str, Entry | None] = dict.fromkeys(result.id for result in run.results)
        self.outdated: set[tuple[Entry, str]] = set()
        self.new_entries: list[Entry] = []  # the most urgent first
        self.evidence = Evidence(run.results)
        self.redescribed: set[Entry] = set()  # whose triggers follow from this run

    def list_failures(self) -> None:
        new = []
        for result in self.run.results:
            listings = list(self.previous.matching(result.id))
            fitting = (each.entry for each in listings if each.entry.describes(result))
            if same := next((e for e in fitting if not (e.strict and result.is_unsteady)), None):
                self.owners[result.id] = same
                continue
            self.outdated.update((each.entry, each.glob) for each in listings if each.entry.strict)
            if result.status in _TO_LIST and not result.is_unsteady:
                new.append(replace(result, status=Status.NEW))
        by_cause = dict(_by_cause(new, self.evidence))
        self.owners.update(by_cause)
        self.new_entries = list(dict.fromkeys(by_cause.values()))
        self.redescribed = {*filter(None, self.owners.values()), *(e for e, _ in self.outdated)}

    def drop_fixes(self) -> set[str]:
        fixed = set()
        for result in self.run.results:
            listings = self.previous.listings_of(result)
            same = next((each for each in listings if each.entry.describes(result)), None)
            strict = [each for each in listings if each.entry.strict]
            if strict and not same and result.outcome in NO_FAULT:
                fixed.add(result.id)
                self.outdated.update((each.entry, each.glob) for each in strict)
            elif same or strict:
                self.owners[result.id] = (same or strict[0]).entry
        self.redescribed = {entry for entry, _ in self.outdated}
        return fixed

    def spelled_out(self) -> tuple[tomlkit.TOMLDocument, list[str]]:
        """The file without its tables, and the text of each entry as it must now be."""
        text = self.old.path.read_text("utf-8-sig") if self.old.path.is_file() else ""
        for record in _records(self.old.tested, self.old.declined, self.old.errors):
            text = without_table(text, record)  # tomlkit would take minutes over the long ones
        document = tomlkit.parse(text)
        added, pieces = self._added_globs(), []
        tables = document.pop("expect", ())
        for table, (entry, globs) in zip(tables, self.old.entries, strict=True):
            kept = [glob for glob in globs if (entry, glob) not in self.outdated]
            table = as_table(table)
            if (triggers := self._triggers(entry)) != entry.triggers:
                set_tables(table, "triggers", list(map(Trigger.to_table, triggers)))
            pieces.append(edited(table, kept + added.pop(entry, [])))
        for entry in filter(added.__contains__, self.new_entries):
            fields = _fields(replace(entry, triggers=self._triggers(entry)))
            pieces.append(new_table("[[expect]]", fields | {"cases": added[entry]}))
        for key in "tested", "declined", "errors":
            document.pop(key, None)
        return document, pieces

    def _triggers(self, entry: Entry) -> tuple[Trigger, ...]:
        """What this run shows of an operator replaces what an earlier one did."""
        if not (entry.only_tested and entry in self.redescribed):
            return entry.triggers
        kept = (each for each in entry.triggers if each.op not in self._operators)
        return (*kept, *triggers_of(filter(entry.describes, self._listed[entry]), self.evidence))

    @cached_property
    def _operators(self) -> set[str]:
        return {op for result in self.run.results for op in result.traits}

    @cached_property
    def _listed(self) -> dict[Entry | None, list[Result]]:
        listed = defaultdict(list)
        for result in self.run.results:
            listed[self.owners[result.id]].append(result)
        return listed

    def _added_globs(self) -> dict[Entry, list[str]]:
        cases: list[CaseSource | Result] = [*self.run.results]
        patterns_are_needed = any(not is_whole_id(glob) for _, glob in self.outdated)
        if patterns_are_needed or not all(map(self._is_settled, cases)):
            for case in self._not_run():
                if case.info.id not in self.owners:
                    cases.append(case)
                    listings = self.previous.listings_of(case)
                    self.owners[case.info.id] = listings[0].entry if listings else None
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

    def _not_run(self) -> Iterator[CaseSource | Result]:
        """The other cases that a new glob could meet, or that an outdated one stood for."""
        for tested in self.old.tested:
            if tested.ran:
                yield from (Result(case_id, Outcome.UNANSWERED) for case_id in sorted(tested.ran))
            elif tested != self.run.tested:
                yield from self.run.catalogue(replace(tested.selection, claim=Claim()))
        typed = [glob for entry, glob in self.outdated if not entry.only_tested]
        if heads := {operator_part(glob) for glob in typed if not is_whole_id(glob)}:
            yield from self.run.catalogue(Selection(sorted(heads), tier=TIERS[-1]))


def _by_cause(failures: Sequence[Result], evidence: Evidence) -> Iterator[tuple[str, Entry]]:
    """Each kind of wrong result has its own entry, so that a case cannot get worse unnoticed."""
    for cause in likely_causes(failures, evidence):
        for result in cause.results:
            outcome, kind = result.outcome, Symptom.of(result).kind
            yield result.id, Entry((outcome,), printable(cause.title), kind, only_tested=True)


def _all_tested(earlier: Sequence[Tested], tested: Tested, claim: Claim) -> list[Tested]:
    """Rewriting a baseline accepts what the backend now says of itself, for earlier runs too."""
    updated = [
        replace(
            each,
            selection=replace(each.selection, claim=each.selection.claim.narrowed_to(claim)),
            validates_only=tested.validates_only,
            rounded=tested.rounded,
        )
        for each in earlier
    ]
    return [*(each for each in dict.fromkeys(updated) if not _repeats(tested, each)), tested]


def _repeats(new: Tested, old: Tested) -> bool:
    """Whether a run had all the cases of an earlier one."""
    if new.ran:
        return bool(old.ran) and old.ran <= new.ran
    selection = replace(old.selection, edition=max(old.selection.edition, new.selection.edition))
    return not old.ran and selection == new.selection


def _records(
    tested: Sequence[Tested], declined: Collection[str], errors: Mapping[str, Extent]
) -> list[str]:
    """The tables that no one types."""
    tables = [new_table("[[tested]]", each.to_table(), _ABOUT_TESTED) for each in tested]
    if declined:
        tables.append(new_table("[declined]", {"cases": sorted(declined)}, _ABOUT_DECLINED))
    if errors:
        rows = {
            key: [*map(_plain, each.figures), each.data] for key, each in sorted(errors.items())
        }
        tables.append(new_table("[errors]", rows, _ABOUT_ERRORS))
    return tables


def _plain(figure: float) -> float:
    return int(figure) if figure < 2**53 and figure == int(figure) else figure


def _fields(entry: Entry) -> dict[str, Any]:
    fields = {"reason": entry.reason, "outcome": str(entry.outcomes[0]), "kind": entry.kind}
    more = {"only_tested": True, "triggers": list(map(Trigger.to_table, entry.triggers))}
    return {key: value for key, value in (fields | more).items() if value}
