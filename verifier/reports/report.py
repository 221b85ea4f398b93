"""A run's results, with what was run, and the verdict that follows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.requirements import VERSIONS, Claim
from tosa_conformance.core.rounding import Rounding, rounding_in_force
from tosa_conformance.testcase.case import STRICTER, UNSETTLED
from tosa_conformance.verifier.build import CodeFile, changed_file
from tosa_conformance.verifier.results import SUCCESSES, Outcome, Result, Status


@dataclass(frozen=True)
class Header:
    tool: str
    backend: dict[str, Any]
    claim: dict[str, Any]
    suite: str  # an identity hash
    selection: str  # a hash of the ids of all shards
    cases: int  # in this shard
    outside_claim: int
    whole: bool
    shard: list[int]
    relax: list[str]
    rerun: str
    # Reports of format 1 lack the rest.
    edition: int = FIRST_EDITION  # the last whose cases were taken
    gated_edition: int = FIRST_EDITION  # the last whose cases can fail the gate
    precision: str = VERSIONS[0]  # the version of TOSA whose bounds older graphs could meet
    earlier_failures: list[str] = field(default_factory=list)  # that --last-failed set out to rerun
    target: dict[str, str] = field(default_factory=dict)  # its name and hash, if there is one
    outside_target: dict[str, int] = field(default_factory=dict)  # cases not run, by the limit
    fitted: int = 0  # cases of all shards that were changed to lie inside the target
    date: str = ""  # when the run started, in ISO 8601
    origin: str = ""  # where the cases came from, in words
    selected: dict[str, Any] = field(default_factory=dict)  # as a baseline's `tested` table has it
    untested: list[str] = field(default_factory=list)  # what no case can show, though it should
    pack: int = 1  # the most cases that shared a graph
    # What it takes to apply other expectation files later, or to write one.
    needs_models: bool = False
    own_specs: bool = False  # the cases come from the user's specs
    is_built_in: bool = False  # `selected` names just these cases among the built-in ones

    @property
    def backend_name(self) -> str:
        return f"{self.backend.get('name', '')} {self.backend.get('version', '')}".strip()

    @property
    def backend_claim(self) -> Claim:
        """Its own, before the user's narrowed it."""
        return Claim(**self.backend.get("claim", {}))

    @property
    def rounding(self) -> Rounding | None:
        return rounding_in_force(self.relax, self.backend.get("rounding"))

    @property
    def relaxed(self) -> list[str]:
        """By the user, or by the backend's own word on how it rounds."""
        others = set(self.relax) - {each.relaxation for each in Rounding}
        return sorted([*others, self.rounding.relaxation] if self.rounding else others)

    @property
    def title(self) -> str:
        within = f" within the target {self.target['name']}" if self.target else ""
        return self.backend_name + within

    @property
    def is_self_check(self) -> bool:
        """Whether the backend was our own oracle."""
        return self.backend.get("name") == "builtin"

    def difference(self, other: "Header") -> str | None:
        """What makes two reports parts of different runs."""
        if self.backend_name != other.backend_name:
            return "backend"
        for key in "settings", "partial", "validates_only", "rounding":
            if self.backend.get(key) != other.backend.get(key):
                return "backend settings"
        if len({each.backend.get("fingerprint") for each in (self, other)} - {None}) > 1:
            return "build of the backend (its code, program or results have changed)"
        keys = ("target", "suite", "claim", "precision", "selection", "relax", "pack")
        return next((key for key in keys if getattr(self, key) != getattr(other, key)), None)


@dataclass(frozen=True)
class Report:
    header: Header
    results: list[Result]
    unmatched: list[str] = field(default_factory=list)  # globs of expectations that met no case
    crashes: list[Result] = field(default_factory=list)  # between two cases, under the first's id
    build: list[CodeFile] = field(default_factory=list)
    # If --seconds ended the run: the size of the least sample that holds every case that ran.
    out_of_time: int | None = None
    is_finished: bool = True  # or else the run was stopped from outside, and has no verdict

    @property
    def counts(self) -> dict[Outcome, int]:
        counts = Counter(result.outcome for result in self.results)
        return {outcome: counts[outcome] for outcome in Outcome if counts[outcome]}

    @property
    def failures(self) -> list[Result]:
        """The results that fail the gate."""
        return [result for result in self.results if result.status.fails]

    @property
    def failing_crashes(self) -> list[Result]:
        return [crash for crash in self.crashes if crash.status.fails]

    @property
    def unsteady(self) -> list[Result]:
        """The failures that did not repeat alone."""
        return [result for result in self.failures if result.is_unsteady]

    @property
    def open(self) -> list[Result]:
        """The cases to which the backend's answer never came."""
        return [result for result in self.results if result.status is Status.OPEN]

    @property
    def has_success(self) -> bool:
        return any(result.outcome in SUCCESSES for result in self.results)

    @property
    def has_verdict(self) -> bool:
        if not self.is_finished:
            return False
        if self.failures or self.failing_crashes or self.not_rerun:
            return True
        if self.out_of_time is not None and not self.has_success:
            return False
        return not self.open and list(self.counts) != [Outcome.UNJUDGED]

    def difference(self, other: "Report") -> str | None:
        """What makes two reports parts of different runs."""
        changed = changed_file(self.build, other.build)
        return self.header.difference(other.header) or (
            changed and f"build of the backend ({changed} has changed)"
        )

    @property
    def not_rerun(self) -> list[str]:
        """The ids of an earlier run's failures that are still open, because they were not run."""
        run = {result.id for result in self.results} if self.header.earlier_failures else set()
        return [case_id for case_id in self.header.earlier_failures if case_id not in run]

    @property
    def is_complete(self) -> bool:
        return self.is_finished and len(self.results) == self.header.cases and not self.not_rerun

    @property
    def has_run_its_course(self) -> bool:
        """Whether it had all of its cases, or all of its time."""
        is_timed = self.out_of_time is not None and self.is_finished and not self.not_rerun
        return self.is_complete or is_timed

    @property
    def passed(self) -> bool:
        """Whether the gate passed. A run in which no case succeeds never does."""
        has_fault = self.failures or self.failing_crashes or self.open
        return self.has_run_its_course and self.has_success and not has_fault

    @property
    def conforms(self) -> bool:
        """Whether every case that the specification demands, inside the claim, passed unrelaxed."""
        header = self.header
        everything = header.whole and header.shard[1] == 1 and self.is_complete
        everything &= not self.crashes and not self.open and header.pack == 1
        is_tested = bool(header.claim.get("profiles")) and not header.is_self_check
        if not (everything and is_tested and set(header.relaxed) <= {STRICTER}):
            return False
        demanded = [r for r in self.results if STRICTER not in r.tags]
        return any(result.outcome is Outcome.PASS for result in demanded) and all(
            not result.status.fails and (result.outcome is Outcome.PASS or UNSETTLED in result.tags)
            for result in demanded
        )

    @property
    def exit_code(self) -> int:
        if self.passed:
            return 0
        return 1 if self.has_verdict else 2
