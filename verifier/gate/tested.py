"""The cases that a baseline's runs had. Those that its file does not list passed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tosa_conformance.testcase.case import (
    FITTED,
    FUZZED,
    IMPORTED,
    MODEL,
    TARGET,
    CaseInfo,
    CaseSource,
)
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.results import Result

_NOT_BUILT_IN = frozenset([MODEL, TARGET, FITTED, IMPORTED, FUZZED])
_FLAGS = ("built_in", "validates_only", "within_target", "rounded")


@dataclass(frozen=True)
class Tested:
    selection: Selection
    ran: frozenset[str] = frozenset()  # their ids, where the selection would name others too
    built_in: bool = False  # the selection is one of the built-in cases
    validates_only: bool = False
    within_target: bool = False
    rounded: bool = False  # a rule of rounding was in force

    @cached_property
    def _matches(self) -> Callable[[CaseInfo], bool]:
        return self.selection.matcher(stored=False)

    def selects(self, info: CaseInfo) -> bool:
        if self.ran:
            return info.id in self.ran
        is_foreign = FUZZED in info.tags or (self.built_in and _NOT_BUILT_IN & set(info.tags))
        return not is_foreign and self._matches(info)

    def had(self, case: CaseSource | Result) -> bool:
        return self.selects(case.info) and self.selection.claim.covers(case.requirements)

    def to_table(self) -> dict[str, Any]:
        table = self.selection.to_table() | {flag: True for flag in _FLAGS if getattr(self, flag)}
        return table | ({"ran": sorted(self.ran)} if self.ran else {})

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Tested":
        flags = (table.get(flag, False) for flag in _FLAGS)
        return cls(Selection.from_table(table), frozenset(table.get("ran", ())), *flags)
