"""What happened to one case: a line of a report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.requirements import ANY_PROFILE, LEVELS, VERSIONS, Requirements
from tosa_conformance.testcase.case import TIERS, CaseInfo
from tosa_conformance.testcase.traits import AFTER, Trait, Traits, traits_to_json
from tosa_conformance.verifier.extent import Extent

# Kinds of failure that the specification's prose demands but its check function lets through.
FINE_POINTS = ("special-value", "partial-flush", "zero-sign", "block-scale")
OVER_BUDGET = "budget"  # of a whole model, and no demand of the specification
RELAXABLE = (OVER_BUDGET, *FINE_POINTS)
BY_VALUE = ("value", "statistics", *RELAXABLE)
KINDS = ("output", "dtype", "shape", *BY_VALUE)  # of wrong result, the worst first

NO_ROOM = "no-room"  # the kind of an `unsupported` case that `export` had to leave out

LEAST_REQUIREMENTS = Requirements(VERSIONS[0], LEVELS[0], ANY_PROFILE)


class Outcome(StrEnum):
    PASS = "pass"
    WRONG = "wrong"
    REJECTED_VALID = "rejected-valid"
    ACCEPTED_INVALID = "accepted-invalid"
    CRASH = "crash"
    TIMEOUT = "timeout"
    UNSUPPORTED = "unsupported"
    INCONCLUSIVE = "inconclusive"
    ACCEPTED = "accepted"
    UNJUDGED = "unjudged"
    UNANSWERED = "unanswered"


SUCCESSES = (Outcome.PASS, Outcome.ACCEPTED)  # all that a backend can do with a case
NO_FAULT = (*SUCCESSES, Outcome.UNJUDGED)


class Status(StrEnum):
    """What an outcome means for the gate."""

    OK = "ok"
    TOLERATED = "tolerated"  # no pass, and no fault either
    KNOWN = "known"  # a failure that an expectation lists
    NEW = "new"
    CHANGED = "changed"  # listed, but with another outcome
    WORSE = "worse"  # listed, but less wrong than it is now
    UNEXPECTED_PASS = "unexpected-pass"
    LOST = "lost"  # it would be tolerated, but it passed when the baseline was written
    NEWER = "newer"  # it would fail, but it belongs to a later edition than the gate
    OPEN = "open"  # the backend's answer never reached us, so the run has no verdict

    @property
    def fails(self) -> bool:
        return self in _FAILING

    @property
    def is_news(self) -> bool:
        """Whether a report looks for its cause."""
        return self.fails or self is Status.NEWER


_FAILING = (Status.NEW, Status.CHANGED, Status.WORSE, Status.UNEXPECTED_PASS, Status.LOST)
_TWIN_ACCEPTED = (*NO_FAULT, Outcome.WRONG)


class Repeat(StrEnum):
    """What a failure did when it ran again, alone and in a fresh process."""

    STEADY = "steady"
    VARYING = "varying"  # it was wrong again, by another amount
    FLAKY = "flaky"
    AFTER_OTHERS = "after-others"  # it fails only when earlier cases have run in its process


@dataclass(frozen=True, slots=True)
class Uncorrected:
    """What an answer came to before an edition corrected the rules that judge it."""

    edition: int
    outcome: Outcome
    kind: str
    extent: Extent | None


@dataclass(frozen=True, slots=True)
class Trial:
    """A run of a failing case with one thing changed, to see whether the failure needs that."""

    changed: str  # the name of a trait
    op: str
    traits: frozenset[Trait]  # that the operator then had
    fails: bool  # in the same way; or else it passed

    def to_json(self) -> dict[str, Any]:
        traits = traits_to_json({self.op: self.traits})
        return {"changed": self.changed, "traits": traits, "fails": self.fails}


@dataclass(slots=True)
class Result:
    id: str
    outcome: Outcome
    op: str = ""
    dtypes: tuple[str, ...] = ()
    rank: int | None = None
    tags: tuple[str, ...] = ()
    twin: str | None = None
    kind: str = ""  # of a wrong result, what is wrong; of a negative case, its rule
    message: str = ""
    mismatch: dict[str, Any] | None = field(default=None, repr=False)
    seconds: float = 0.0
    status: Status = Status.OK
    reason: str = ""  # from the expectation that lists the case, even if it passed
    outputs: Any = field(default=None, repr=False, compare=False)  # if the pool keeps them
    formats: Sequence[str] = field(default=(), repr=False, compare=False)  # as in its Answer
    version: str = VERSIONS[0]  # of TOSA that the case needs
    edition: int = FIRST_EDITION  # that added the case, or replaced it
    uncorrected: tuple[Uncorrected, ...] = field(default=(), repr=False)  # the earliest first
    extent: Extent | None = field(default=None, repr=False)  # of a wrong result
    repeat: Repeat | None = None  # None if it did not run again
    after: str = ""  # the earlier case that it needs to fail, if one is enough
    # Of a whole model: the error of each layer, and the tensor of the first one that is wrong.
    layers: list[dict[str, Any]] | None = field(default=None, repr=False)
    tensor: str = ""
    reproducer: str = field(default="", repr=False)  # the command that runs its saved small case
    # What a baseline needs to know of a case, to tell whether its runs had it.
    tier: str = TIERS[0]
    opt_in: str | None = None
    requirements: Requirements = field(default=LEAST_REQUIREMENTS, repr=False)
    traits: Traits = field(default_factory=dict, repr=False)
    part: "Result | None" = field(default=None, repr=False)  # the smallest that fails by itself
    trials: tuple[Trial, ...] = field(default=(), repr=False)  # of its part, or else of itself
    members: "Sequence[Result] | None" = field(default=None, repr=False)  # of a pack that ran
    rounded: bool = False  # it is not TOSA's result, but other rounding explains it
    only_packed: str = field(default="", repr=False)  # how a pack failed whose cases all pass

    @classmethod
    def of(cls, info: CaseInfo, outcome: Outcome, message: str = "", kind: str = "") -> "Result":
        about = info.op, info.dtypes, info.rank, info.tags, info.twin
        edition = max(info.edition, info.corrected or info.edition)
        result = cls(info.id, outcome, *about, kind, message, edition=edition)
        result.tier, result.opt_in = info.tier, info.opt_in
        return result

    @property
    def info(self) -> CaseInfo:
        about = self.op, self.dtypes, self.rank, self.tags, self.tier, self.twin, self.opt_in
        return CaseInfo(self.id, *about, self.edition)

    @property
    def shown(self) -> "Result":
        """Later operators may enlarge an error, or turn it into a crash. Its part has none."""
        return self.part or self

    @property
    def newest_edition(self) -> int:
        """Whose case or correction has a part in the outcome."""
        return max([self.edition, *(each.edition for each in self.uncorrected)])

    @property
    def can_be_confirmed(self) -> bool:
        """Whether running its case alone would show the same fault, if that is steady."""
        is_own = self.outcome not in (*NO_FAULT, Outcome.INCONCLUSIVE, Outcome.UNANSWERED)
        return is_own and not self.tensor  # a model's layers have been run already

    @property
    def is_unsteady(self) -> bool:
        return self.repeat in (Repeat.FLAKY, Repeat.AFTER_OTHERS)

    @property
    def limit(self) -> Extent | None:
        """How wrong the case may be in a later run, if that is to be no worse than this one."""
        if self.extent is None:
            return None
        return self.extent.loosened() if self.repeat is Repeat.VARYING else self.extent.as_limit()

    def as_in(self, edition: int) -> "Result":
        """By the rules of an earlier edition."""
        for each in self.uncorrected:
            if each.edition > edition:
                return replace(self, outcome=each.outcome, kind=each.kind, extent=each.extent)
        return self

    def as_part(self, op: str, ops: Sequence[str]) -> "Result":
        """As the `part` of a graph that fails in these operators, of which `op` is at fault."""
        traits = {each: self.traits.get(each, frozenset()) for each in ops}
        if len(ops) == 1:
            traits[op] = frozenset(each for each in traits[op] if each.name != AFTER)
        return replace(self, op=op, traits=traits, status=Status.NEW, outputs=None)

    def needing(self, requirements: Requirements) -> "Result":
        self.requirements, self.version = requirements, requirements.version
        return self

    def apply_twin_rule(self, twin: Outcome | None) -> None:
        """A backend that rejects the valid twin too has not shown that it found the fault."""
        if self.twin and self.outcome is Outcome.PASS and twin not in _TWIN_ACCEPTED:
            self.outcome = Outcome.INCONCLUSIVE
            self.message = f"rejected, but its valid twin {self.twin} got `{twin or 'no result'}`"

    def to_json(self) -> dict[str, Any]:
        """What is found after its line is written goes into the closing line."""
        values = {name: getattr(self, name) for name in self.__slots__}
        values |= {"outputs": None, "formats": None, "requirements": self.requirements.to_json()}
        values["part"] = self.part.to_json() if self.part and self.tensor else None
        values |= {"trials": None, "traits": traits_to_json(self.traits)}
        values["rounded"] = self.rounded or None
        values["extent"] = self.extent and asdict(self.extent)
        values["uncorrected"] = list(map(asdict, self.uncorrected))
        return {name: value for name, value in values.items() if value or value == 0}
