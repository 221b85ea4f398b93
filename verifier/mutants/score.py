"""Finds which variations a suite tells from a correct implementation."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Protocol

from tosa_conformance.core.graph import Graph
from tosa_conformance.core.parallel import process_pool
from tosa_conformance.core.progress import stage
from tosa_conformance.testcase.case import Case
from tosa_conformance.verifier.mutants.catalogue import MISTAKES, MUTANTS, SKIPPERS, UNUSUAL
from tosa_conformance.verifier.mutants.trial import (
    Finding,
    bounded_memory,
    subjects,
    try_on,
    worth_trying,
)
from tosa_conformance.verifier.mutants.variation import Variation
from tosa_conformance.verifier.results import Result

_VARIATIONS = MUTANTS | UNUSUAL
_CHUNK = 100  # cases that a worker takes before it hears of the others' catches


class Scored(Protocol):
    def load(self) -> Case: ...

    def outline(self) -> Graph | tuple[str, ...]: ...


@dataclass
class Score:
    """By the name of a variation: a case that it fails, and one on which its own code broke."""

    failed: dict[str, Result] = field(default_factory=dict)
    broke: dict[str, Result] = field(default_factory=dict)

    def add(self, other: "Score") -> None:
        self.failed, self.broke = other.failed | self.failed, other.broke | self.broke

    def survivors(self, table: Mapping[str, Variation]) -> list[Variation]:
        return [v for v in table.values() if v.name not in self.failed and not v.equivalent]

    def tally(self, table: Mapping[str, Variation]) -> tuple[int, int]:
        """How many mutants were caught, and how many can be."""
        total = sum(not mutant.equivalent for mutant in table.values())
        return total - len(self.survivors(table)), total


def score_cases(sources: Sequence[Scored], names: Collection[str]) -> Score:
    """In this process. Each variation runs until a case fails it."""
    score, alive = Score(), {name: _VARIATIONS[name] for name in names}
    for source in sources:
        present = subjects(source.outline())
        if not any(variation.targets & present for variation in alive.values()):
            continue
        case = source.load()
        with bounded_memory():
            for variation in worth_trying(alive.values(), case):
                finding, result = try_on(variation, case)
                if finding is Finding.FAILS:
                    score.failed[alive.pop(variation.name).name] = result
                elif finding is Finding.BROKE:
                    score.broke.setdefault(variation.name, result)
    return score


def score_suite(sources: Sequence[Scored], names: Collection[str], jobs: int) -> Score:
    score = Score()
    running: dict[Future[Score], int] = {}

    def collect() -> None:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            score.add(future.result())
            scoring.done += running.pop(future)

    with process_pool(jobs) as pool, stage("Scoring", len(sources)) as scoring:
        for first in range(0, len(sources), _CHUNK):
            chunk = sources[first : first + _CHUNK]
            alive = [name for name in names if name not in score.failed]
            if not alive:
                break
            running[pool.submit(score_cases, chunk, alive)] = len(chunk)
            if len(running) == jobs:
                collect()
        while running:
            collect()
    return score


def mutant_lines(score: Score, *, catches: bool) -> Iterator[str]:
    for name, result in score.failed.items() if catches else ():
        yield f"caught {name}: {result.outcome} on {result.id}"
    for mutant in score.survivors(MUTANTS):
        yield f"survived {mutant.name}: {mutant.about} [{mutant.clause}]"
        if result_of_error := score.broke.get(mutant.name):
            yield f"  its own error on {result_of_error.id} is no catch: {_gist(result_of_error)}"
    for title, table in ("Mistakes", MISTAKES), ("Skipped rules", SKIPPERS):
        caught, total = score.tally(table)
        left_out = f"; {len(table) - total} equivalent to the oracle" if len(table) > total else ""
        yield f"{title}: caught {caught}/{total} ({caught / total:.1%}){left_out}"


def unusual_lines(score: Score) -> Iterator[str]:
    alarms = score.broke | score.failed
    for name, result in alarms.items():
        yield f"{name}: {result.outcome} on {result.id}: {_gist(result)}"
    yield f"Legal but unusual: passed {len(UNUSUAL) - len(alarms)}/{len(UNUSUAL)}"


def catalogue_lines() -> Iterator[str]:
    for kind, table in ("mutant", MUTANTS), ("unusual", UNUSUAL):
        for each in table.values():
            tags = f"Tags: {', '.join(each.tags)}." if each.tags else ""
            equivalent = f"Equivalent: {each.equivalent}" if each.equivalent else ""
            parts = f"{kind}:{each.name} [{each.clause}]", each.about, tags, equivalent, each.source
            yield " ".join(filter(None, parts))


def _gist(result: Result) -> str:
    return result.message.partition("\n")[0]
