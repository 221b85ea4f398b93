"""What happened to one case: a line of a report."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.requirements import ANY_PROFILE, LEVELS, VERSIONS, Requirements
from tosa_conformance.testcase.case import TIERS, CaseInfo
from tosa_conformance.testcase.traits import Traits

# Kinds of failure that the specification's prose demands but its check function lets through.
FINE_POINTS = ("special-value", "partial-flush", "zero-sign", "block-scale")
OVER_BUDGET = "budget"  # of a whole model, and no demand of the specification
RELAXABLE = (OVER_BUDGET, *FINE_POINTS)
BY_VALUE = ("value", "statistics", *RELAXABLE)
KINDS = ("output", "dtype", "shape", *BY_VALUE)  # of wrong result, the worst first

MESSAGE_LIMIT = 4000
LEAST_REQUIREMENTS = Requirements(VERSIONS[0], LEVELS[0], ANY_PROFILE)


def shortened(text: str) -> str:
    half = MESSAGE_LIMIT // 2
    text = text.strip()
    return text if len(text) <= MESSAGE_LIMIT else f"{text[:half]}\n[...]\n{text[-half:]}"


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


class Status(StrEnum):
    """What an outcome means for the gate."""

    OK = "ok"
    TOLERATED = "tolerated"  # no pass, and no fault either
    KNOWN = "known"  # a failure that an expectation lists
    NEW = "new"
    CHANGED = "changed"  # listed, but with another outcome
    UNEXPECTED_PASS = "unexpected-pass"
    LOST = "lost"  # it would be tolerated, but it passed when the baseline was written
    NEWER = "newer"  # it would fail, but it belongs to a later edition than the gate

    @property
    def fails(self) -> bool:
        return self in (Status.NEW, Status.CHANGED, Status.UNEXPECTED_PASS, Status.LOST)

    @property
    def is_news(self) -> bool:
        """Whether a report looks for its cause."""
        return self.fails or self is Status.NEWER


_TWIN_ACCEPTED = (Outcome.PASS, Outcome.WRONG, Outcome.ACCEPTED, Outcome.UNJUDGED)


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
    version: str = VERSIONS[0]  # of TOSA that the case needs
    edition: int = FIRST_EDITION  # that added the case, or the correction that decided its outcome
    # Of a whole model: the error of each layer, and the tensor of the first one that is wrong.
    layers: list[dict[str, Any]] | None = field(default=None, repr=False)
    tensor: str = ""
    # What a baseline needs to know of a case, to tell whether its runs had it.
    tier: str = TIERS[0]
    opt_in: str | None = None
    requirements: Requirements = field(default=LEAST_REQUIREMENTS, repr=False)
    traits: Traits = field(default_factory=dict, repr=False)
    part: "Result | None" = field(default=None, repr=False)  # the smallest that fails by itself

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

    def needing(self, requirements: Requirements) -> "Result":
        self.requirements, self.version = requirements, requirements.version
        return self

    def apply_twin_rule(self, twin: Outcome | None) -> None:
        """A backend that rejects the valid twin too has not shown that it found the fault."""
        if self.twin and self.outcome is Outcome.PASS and twin not in _TWIN_ACCEPTED:
            self.outcome = Outcome.INCONCLUSIVE
            self.message = f"rejected, but its valid twin {self.twin} got `{twin or 'no result'}`"

    def to_json(self) -> dict[str, Any]:
        """A part is found after its case's line is written, and is left to the closing line."""
        values = {name: getattr(self, name) for name in self.__slots__}
        values |= {"outputs": None, "part": None, "requirements": self.requirements.to_json()}
        return {name: value for name, value in values.items() if value or value == 0}
