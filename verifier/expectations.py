"""Known failures: a TOML file of id globs, each with an outcome and a reason."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tosa_conformance.errors import InputError, unknown
from tosa_conformance.formats.text import check_schema, check_version, read_toml, write_text
from tosa_conformance.selection import id_matcher
from tosa_conformance.verifier.results import Outcome, Result, Status

FORMAT_VERSION = 1

_TEXTS = {"type": ["string", "array"], "items": {"type": "string"}, "minItems": 1}
_ENTRY = {
    "type": "object",
    "required": ["cases", "outcome", "reason"],
    "additionalProperties": False,
    "properties": {
        "cases": _TEXTS,
        "outcome": _TEXTS,
        "kind": {"type": "string"},
        "reason": {"type": "string"},
        "strict": {"type": "boolean"},
    },
}
_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "format_version": {"const": FORMAT_VERSION},
        "expect": {"type": "array", "items": _ENTRY},
    },
}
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


class Expectations:
    def __init__(self, paths: Sequence[Path] = ()) -> None:
        self.unmatched: dict[str, Path] = {}  # globs that no case has met so far
        # Whole ids by themselves, and globs by the operator they start with, or "*".
        self._index: dict[str, list[tuple[str, Any, Entry]]] = defaultdict(list)
        for path in paths:
            for glob, entry in _read(path):
                self.unmatched[glob] = path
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

    def classify(self, result: Result, *, partial: bool, twin: Result | None = None) -> None:
        """Set a result's status for the gate."""
        entries = self.entries_for(result.id)
        harmless = result.outcome in (Outcome.ACCEPTED, Outcome.UNJUDGED)
        skipped = result.outcome is Outcome.UNSUPPORTED or (
            result.outcome is Outcome.INCONCLUSIVE and twin and twin.outcome is Outcome.UNSUPPORTED
        )
        matching = [entry for entry in entries if entry.describes(result)]
        strict = [entry for entry in entries if entry.strict]
        tolerated = harmless or (partial and skipped)
        if matching:
            result.status, result.reason = Status.KNOWN, matching[0].reason
        elif result.outcome is Outcome.PASS and not strict:
            result.status, result.reason = Status.OK, ""
        elif tolerated and not strict:
            result.status, result.reason = Status.TOLERATED, ""
        elif entries:
            entry = (strict or entries)[0]
            passed = result.outcome is Outcome.PASS or harmless
            result.status = Status.UNEXPECTED_PASS if passed else Status.CHANGED
            listed = " or ".join(entry.outcomes) + (f" ({entry.kind})" if entry.kind else "")
            result.reason = f"listed as {listed}: {entry.reason}"
        else:
            result.status, result.reason = Status.NEW, ""


def _read(path: Path) -> list[tuple[str, Entry]]:
    data = read_toml(path)
    check_version(data, FORMAT_VERSION, path)
    check_schema(data, _SCHEMA, path)
    entries = []
    for index, item in enumerate(data.get("expect", ())):
        names = [name.replace("_", "-") for name in _texts(item["outcome"])]
        for name in names:
            if name not in _FAILURES:
                message = unknown("failing outcome", name, _FAILURES)
                raise InputError(f"{path}: at expect[{index}].outcome: {message}")
        kind, strict = item.get("kind", "").lower(), item.get("strict", True)
        entry = Entry(tuple(map(Outcome, names)), item["reason"], kind, strict)
        entries += [(glob, entry) for glob in _texts(item["cases"])]
    return entries


def _texts(value: str | list[str]) -> list[str]:
    return [text.strip().lower() for text in ([value] if isinstance(value, str) else value)]


def write_baseline(path: Path, results: Sequence[Result]) -> int:
    """List every failure of a run by its whole id, and return how many there are.

    The run did not apply the file. If it exists, it keeps its reasons, and its entries for cases
    that were not run.
    """
    old = _read(path) if path.exists() else []
    previous = Expectations([path] if old else [])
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
    count = sum(map(len, listed.values()))
    # An entry that still holds stays as it was typed. Another is spelled out again, id by id.
    kept: dict[Entry, list[str]] = defaultdict(list)
    for glob, entry in old:
        if entry not in outdated or glob in previous.unmatched:
            kept[entry].append(glob)
    for entry, ids in listed.items():
        covered = id_matcher(kept[entry])
        kept[entry] += sorted(case_id for case_id in ids if not covered(case_id))
    write_text(path, "".join([f"format_version = {FORMAT_VERSION}\n", *_tables(kept.items())]))
    return count


def _tables(entries: Iterable[tuple[Entry, list[str]]]) -> Iterable[str]:
    def quote(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

    for entry, globs in sorted(entries, key=lambda pair: pair[1]):
        outcome = entry.outcomes[0] if len(entry.outcomes) == 1 else entry.outcomes
        lines = ["", "[[expect]]", f"reason = {quote(entry.reason)}", f"outcome = {quote(outcome)}"]
        lines += [f"kind = {quote(entry.kind)}"] * bool(entry.kind)
        lines += ["strict = false"] * (not entry.strict)
        yield "\n".join([*lines, "cases = [", *(f"  {quote(glob)}," for glob in globs), "]\n"])
