"""Which type rows, ERROR_IF rules and paths a set of cases covers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tosa_conformance.core.graph import Graph
from tosa_conformance.ops import OPERATORS, REMOVED, Operator
from tosa_conformance.testcase.case import OUTSIDE_TARGET, WEAK, CaseSource
from tosa_conformance.testcase.features import features_in
from tosa_conformance.testcase.paths import paths_of, possible_paths
from tosa_conformance.testcase.targets.target import Target

_ONLY_WEAK = "Its only cases are tagged weak, and do not count."

OUT_OF_SCOPE = f"the operators that the draft marks as removed: {', '.join(REMOVED.values())}"


@dataclass
class Tally:
    covered: list[str] = field(default_factory=list)
    explained: dict[str, str] = field(default_factory=dict)  # why no case counts
    missing: list[str] = field(default_factory=list)

    def count(self, name: str, *, seen: bool, excuse: str | None) -> None:
        if seen:
            self.covered.append(name)
        elif excuse:
            self.explained[name] = excuse
        else:
            self.missing.append(name)

    def __str__(self) -> str:
        total = len(self.covered) + len(self.explained) + len(self.missing)
        counts = f"{len(self.explained)} explained, {len(self.missing)} missing"
        return f"{len(self.covered)} of {total} covered, {counts}"


@dataclass
class Coverage:
    rows: Tally
    rules: Tally
    paths: Tally


def measure(
    sources: Iterable[CaseSource], ops: Iterable[str], version: str, target: Target | None = None
) -> Coverage:
    """A row or a path counts if a valid case that is not weak has it, a rule if one breaks it."""
    rows: set[tuple[str, str]] = set()
    weak_rows: set[tuple[str, str]] = set()
    rules: set[str] = set()
    paths: set[str] = set()
    for source in sources:
        outline = () if OUTSIDE_TARGET in source.info.tags else source.outline()
        if isinstance(outline, Graph):
            uses = [] if outline.is_dynamic else list(features_in(outline))
            found = weak_rows if WEAK in source.info.tags else rows
            found.update((use.op.name, row.name) for use in uses for row in use.op.matching_rows)
            paths.update(path for use in uses if found is rows for path in paths_of(use))
        else:
            rules.update(outline)
    coverage = Coverage(Tally(), Tally(), Tally())
    for record in (OPERATORS[op] for op in ops):
        possible = (row for row in record.types if not target or target.takes(record, row))
        names = dict.fromkeys(row.name for row in possible if row.since <= version)
        for name in names:
            seen = (record.name, name) in rows
            excuse = _ONLY_WEAK if (record.name, name) in weak_rows else record.untestable
            coverage.rows.count(f"{record.name} {name}", seen=seen, excuse=excuse)
        for path in possible_paths(record, target) if names else ():
            coverage.paths.count(path, seen=path in paths, excuse=None)
        for rule in _rules_in(record, version) if names else ():
            excuse = record.unbreakable.get(rule)
            coverage.rules.count(
                record.label(rule), seen=record.label(rule) in rules, excuse=excuse
            )
    return coverage


def _rules_in(record: type[Operator], version: str) -> Iterator[str]:
    later = {rule.name for rule in record.rules if rule.since > version}
    return (name for name in record.error_rules() if name not in later)
