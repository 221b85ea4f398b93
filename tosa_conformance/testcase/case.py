"""A test case: a graph, what to feed it, and what must happen."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import Any, Protocol, TypeVar

from tosa_conformance.core.accuracy import Expected
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import Requirements
from tosa_conformance.testcase.model import Model
from tosa_conformance.testcase.traits import Traits, traits_in

TIERS = ("smoke", "standard", "exhaustive")

WEAK = "weak"  # the tag of a degenerate case, which shows little more than that its graph runs
MODEL, WHOLE_MODEL = "model", "whole-model"  # of the cases that are cut from a user's model
FLAWED = "flawed"  # of a whole model that has an invalid or undefined operator
NEGATIVE = "negative"  # of a graph that must be rejected
BLOCK_SCALED = "block-scaled"  # of a case with a block-scaled or MX type
TARGET = "target"  # of the cases that a target adds
FITTED = "fitted"  # of a case that was changed a little, to lie inside a target
FITTED_MARK = f",{FITTED}."  # in its id, before each change
IMPORTED, FUZZED = "imported", "fuzz"  # of Arm's tests, and of random cases
OUTSIDE_TARGET = "outside-target"  # of a graph that the device may decline, but not get wrong
# Tags of cases that have no part in "conforms".
STRICTER = "stricter"  # it asks for more than the specification does
UNSETTLED = "unsettled"  # valid on one reading of the specification, and invalid on another


def original_of(case_id: str) -> str:
    """The id of the case from which one was fitted, or else its own."""
    return case_id.partition(FITTED_MARK)[0]


class Verdict(StrEnum):
    """What the specification says about a graph and its inputs."""

    VALID = "valid"
    ERROR = "error"  # it must be rejected
    UNBOUNDED = "unbounded"  # it must run, but no bound on the result is defined
    UNPREDICTABLE = "unpredictable"  # anything may happen


@dataclass(unsafe_hash=True, slots=True)  # a frozen one takes four times as long to make
class CaseInfo:
    """What selection and reports know about a case without building or reading it."""

    id: str
    op: str
    dtypes: tuple[str, ...]
    rank: int | None
    tags: tuple[str, ...] = ()
    tier: str = "standard"
    twin: str | None = None  # of a negative case: the id of the valid case it was edited from
    opt_in: str | None = None  # the tag that selection must name to include it
    edition: int = FIRST_EDITION  # that added the case
    corrected: int | None = None  # the edition that replaced the case, because it was wrong

    def __reduce__(self) -> tuple[Any, ...]:
        """Several times as quick as a dataclass's own way, for the trip to a worker."""
        return CaseInfo, attrgetter(*self.__slots__)(self)


@dataclass(frozen=True)
class Invocation:
    inputs: Sequence[Array]
    expected: Sequence[Expected] = ()


@dataclass(frozen=True)
class Case:
    info: CaseInfo
    model: Model
    requirements: Requirements
    invocations: Sequence[Invocation]
    verdict: Verdict = Verdict.VALID
    rules: tuple[str, ...] = ()  # the labels of the rules that the graph breaks
    reason: str = ""  # the same in words, or why there is no bound
    stored_traits: Traits | None = None  # a suite's, which spare reading the graph

    @property
    def id(self) -> str:
        return self.info.id

    @property
    def size(self) -> int:
        """About the bytes of its graph, inputs and expected values."""
        given = (array for each in self.invocations for array in each.inputs)
        expected = (output.value for each in self.invocations for output in each.expected)
        return self.model.size + sum(array.nbytes for array in (*given, *expected))

    def traits(self) -> Traits:
        """An invalid graph has none: its rule says all."""
        if self.stored_traits is not None:
            return self.stored_traits
        if self.verdict not in (Verdict.VALID, Verdict.UNBOUNDED):
            return {}
        return traits_in(self.model, [each.inputs for each in self.invocations])

    @property
    def is_run(self) -> bool:
        """A backend is not asked where nothing could be held against it."""
        return self.verdict is not Verdict.UNPREDICTABLE


@dataclass(frozen=True)
class Loaded:
    """A case in memory, as a source of itself."""

    case: Case

    @property
    def info(self) -> CaseInfo:
        return self.case.info

    @property
    def requirements(self) -> Requirements:
        return self.case.requirements

    def load(self) -> Case:
        return self.case

    def outline(self) -> Graph | tuple[str, ...]:
        return self.case.rules or self.case.model.graph


class CaseSource(Protocol):
    """A case that has not been built, or read from disk, yet."""

    @property
    def info(self) -> CaseInfo: ...

    @property
    def requirements(self) -> Requirements: ...

    def load(self) -> Case: ...

    def outline(self) -> Graph | tuple[str, ...]:
        """More cheaply than `load`: a valid case's graph, or the rules that another breaks."""


AnyCase = TypeVar("AnyCase", bound=CaseSource)
