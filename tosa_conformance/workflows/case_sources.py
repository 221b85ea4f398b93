"""Where the front doors get their cases: a stored suite, or specs that are built on demand."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tosa_conformance.core.errors import InputError, unknown, warn
from tosa_conformance.core.progress import stage
from tosa_conformance.core.requirements import Claim
from tosa_conformance.core.version import VERSION
from tosa_conformance.generators.specs.expansion import built_in_cases, plan_cases
from tosa_conformance.generators.specs.index import SpecCase
from tosa_conformance.generators.targets.cases import added_cases
from tosa_conformance.generators.targets.fitting import EDITION as FITTING_EDITION
from tosa_conformance.generators.targets.within import Within, before_fitting
from tosa_conformance.suite.case_files import digest
from tosa_conformance.suite.index import load_suite
from tosa_conformance.testcase.case import FITTED, TIERS, AnyCase, CaseSource, original_of
from tosa_conformance.testcase.order import in_run_order, start_of
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.testcase.tags import KNOWN_TAGS
from tosa_conformance.testcase.targets.sieve import Sieve
from tosa_conformance.testcase.targets.target import Breach, Target
from tosa_conformance.workflows.degeneracy import can_fail
from tosa_conformance.workflows.models.files import ModelFile


@dataclass(frozen=True)
class Cases:
    """The selected cases, and what a report must say of them."""

    sources: Sequence[CaseSource]
    identity: str  # of the stored suite, or of the specs and seed
    selection: Selection  # with the edition of a stored suite, if that is older
    origin: str  # in words
    is_built_in: bool  # they are all the built-in cases that the selection names, and no others
    outside_target: Mapping[str, int]  # how many, by the limit
    untested: Sequence[str]  # the edges of the target that have no case
    sampled: Sequence[CaseSource] = ()  # in the order of the cases that they were taken from

    @cached_property
    def in_order(self) -> Sequence[CaseSource]:
        """As they run."""
        return self.sampled or in_run_order(self.sources)

    def ordered(self, some: Sequence[CaseSource]) -> list[CaseSource]:
        ids = {source.info.id for source in some}
        return [source for source in self.in_order if source.info.id in ids]

    @property
    def whole(self) -> bool:
        """Whether nothing but a claim and an edition narrows them from the standard tier."""
        return self.is_built_in and self.selection.is_whole


@dataclass(frozen=True)
class Origin:
    """The built-in specs, unless it names others, a stored suite or a model."""

    suite: Path | None = None
    specs: Sequence[Path] = ()
    seed: int = 0
    model: ModelFile | None = None

    @stage("Choosing cases")
    def select(self, selection: Selection, *, for_run: bool = False) -> Cases:
        """Raises InputError if nothing is selected: an empty run is never a success.

        Only a run takes a flawed model, since it can say that it has no verdict.
        """
        sources: Sequence[CaseSource]
        untested: list[str] = []
        outside: dict[str, int] | None = None
        if self.model:
            if self.suite or self.specs:
                raise InputError("a model gives the cases; leave out the suite and the specs")
            sources = self.model.cases(selection, takes_flaws=for_run)
            identity, origin, is_built_in = self.model.identity(), self.model.origin, False
        elif self.suite is None:
            planned, outside, untested, files = _planned(selection, self.specs, self.seed)
            contents = sorted(digest(path.read_bytes()) for path in files)
            identity = digest(repr((VERSION, self.seed, contents)).encode())
            named = f"the specs {', '.join(map(str, self.specs))}"
            origin = f"{named if self.specs else 'the built-in specs'}, seed {self.seed}"
            sources, is_built_in = planned, not self.specs
        elif self.specs or self.seed:
            raise InputError(
                "a stored suite has its cases already; leave out the specs and the seed"
            )
        else:
            stored = load_suite(self.suite, _groups(selection))
            selection = replace(selection, edition=min(selection.edition, stored.edition))
            sources = selection.apply(stored.cases, stored=True)
            identity, origin = stored.identity, f"the stored suite {self.suite}"
            is_built_in = stored.whole
        if outside is None:
            breaches = Sieve(selection.device).sift(sources) if selection.device else {}
            sources, outside = _inside(selection, sources, breaches)
        sources, sampled = _sampled(selection, list[CaseSource](sources))
        selection = selection if sampled else replace(selection, sample=None)
        is_built_in &= selection.target is None and not sampled
        return Cases(sources, identity, selection, origin, is_built_in, outside, untested, sampled)

    def catalogue(self, selection: Selection, target: Target | None = None) -> list[CaseSource]:
        """An expectation file may be shared by runs of the built-in cases and of the user's own."""
        found = load_suite(self.suite, _groups(selection)).cases if self.suite else []
        stored = selection.apply(found, stored=True)
        own = plan_cases(selection, self.specs) if self.specs else []
        built_in = built_in_cases(selection)
        if not target:
            return [*stored, *own, *built_in]
        fitted: list[SpecCase] = []
        for cases, is_indexed in ((own, False), (built_in, True)) if _fits(selection) else ():
            within = Within(target, can_fail, is_indexed=is_indexed)
            breaches = within.sieve.sift([c for c in cases if c.info.tier != TIERS[-1]])
            fitted += within.fitted(cases, breaches)
        return [*stored, *own, *built_in, *fitted, *added_cases(selection, target, 0)[0]]


@stage("Choosing cases")
def planned_cases(selection: Selection, specs: Sequence[Path], seed: int) -> list[SpecCase]:
    planned = _planned(selection, specs, seed)
    for edge in planned.untested:
        warn(edge)
    return _sampled(selection, planned.cases)[0]


@stage("Choosing cases")
def fuzzing_templates(selection: Selection, specs: Sequence[Path]) -> list[SpecCase]:
    """Not yet held against a target or a claim, which would keep the first case waiting."""
    selection, target = replace(selection, claim=Claim()), selection.device
    if selection.sample or not target:
        return planned_cases(selection, specs, 0)
    wider = before_fitting(selection)
    cases: list[SpecCase] = [*plan_cases(wider, specs)] if specs else built_in_cases(wider)
    # Those that a target adds take seconds to plan, so they come only if the selection names them.
    if not specs and (not cases or wider.unused_terms([case.info for case in cases])):
        cases += added_cases(selection, target, 0)[0]
    _check_selected(wider, cases)
    return cases


class _Planned(NamedTuple):
    cases: list[SpecCase]
    outside_target: dict[str, int]
    untested: list[str]
    files: set[Path]  # the specs of the selected cases


def _planned(selection: Selection, specs: Sequence[Path], seed: int) -> _Planned:
    target = selection.device  # a mistake in it is reported before the long work
    fits = target and _fits(selection)
    wider = before_fitting(selection) if fits else selection
    planned: list[SpecCase] = (
        [*plan_cases(wider, specs, seed)] if specs else built_in_cases(wider, seed)
    )
    files = {case.place.file for case in planned}
    if not target:
        return _Planned(*_inside(selection, planned, {}), [], files)
    added, untested = ([], []) if specs else added_cases(selection, target, seed)
    within = Within(target, can_fail, is_indexed=not specs and not seed)
    breaches = within.sieve.sift(planned + added)
    if fits:
        planned = selection.apply(planned + within.fitted(planned, breaches), stored=False)
    return _Planned(*_inside(selection, planned + added, breaches), untested, files)


def _fits(selection: Selection) -> bool:
    return selection.edition >= FITTING_EDITION and FITTED not in selection.exclude_tags


def _inside(
    selection: Selection, sources: Sequence[AnyCase], breaches: Mapping[str, Breach]
) -> tuple[list[AnyCase], dict[str, int]]:
    """With how many each limit drops. A case that was fitted is not dropped."""
    _check_selected(selection, sources)
    inside = [each for each in sources if each.info.id not in breaches]
    kept = {original_of(each.info.id) for each in inside}
    dropped = Counter(
        breaches[each.info.id].limit
        for each in sources
        if each.info.id in breaches and each.info.id not in kept
    )
    if not inside:
        raise InputError(f"every selected case lies outside the target: {', '.join(dropped)}")
    return inside, dict(dropped.most_common())


def _groups(selection: Selection) -> tuple[str, ...]:
    """How the selected ids start, up to their group, which usually has their twins too."""
    return tuple({"/".join(start.split("/")[:2]) for start in selection.id_starts})


def _sampled(
    selection: Selection, sources: list[AnyCase]
) -> tuple[list[AnyCase], Sequence[AnyCase]]:
    """The sample as it is listed, and as it runs. The second is empty if it takes every case."""
    if selection.sample is None or selection.sample >= len(sources):
        return sources, ()
    sampled = start_of(in_run_order(sources), selection.sample)
    ids = {source.info.id for source in sampled}
    return [source for source in sources if source.info.id in ids], sampled


def _check_selected(selection: Selection, sources: Sequence[CaseSource]) -> None:
    if not sources:
        typos = "".join(
            f"; {unknown('tag', tag, KNOWN_TAGS)}"
            for tag in selection.tags
            if tag not in KNOWN_TAGS
        )
        raise InputError(f"no case matches the selection; `list` shows the ids{typos}")
    if unused := selection.unused_terms([source.info for source in sources]):
        warn(f"no selected case matches {', '.join(unused)}")
