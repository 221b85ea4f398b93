"""Runs backends that have ten mutants at once, and scores the causes that their reports name.

A failing case belongs to each mutant that fails it alone. Each title is printed with the mutants
of its cases, so that a reader can hold its traits against their code.
"""

import argparse
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import tosa_conformance as tosa
from tosa_conformance.suite.index import load_suite
from tosa_conformance.verifier.mutants.catalogue import MISTAKES
from tosa_conformance.verifier.mutants.trial import Finding, try_on, worth_trying
from tosa_conformance.verifier.triage.causes import Cause, likely_causes

AT_ONCE = 10


@dataclass(frozen=True)
class Score:
    mutants: int  # that fail some case
    groups: int
    pure: int  # groups in which one mutant fails every case
    named: int  # mutants with a group that is nearly all theirs, and names an operator of theirs


def drawn(seed: int) -> list[str]:
    names = [name for name, each in MISTAKES.items() if not (each.rule or each.equivalent)]
    return random.Random(seed).sample(sorted(names), AT_ONCE)


def owners_of(report: tosa.Report, names: Sequence[str], suite: Path) -> dict[str, list[str]]:
    failed, owners = {result.id for result in report.failures}, {}
    for stored in load_suite(suite).cases:
        if stored.info.id in failed:
            case = stored.load()
            tried = worth_trying([MISTAKES[name] for name in names], case)
            owners[case.id] = [m.name for m in tried if try_on(m, case)[0] is not Finding.NOTHING]
    return owners


def scored(causes: Sequence[Cause], owners: Mapping[str, Sequence[str]]) -> Score:
    pure, named = 0, set()
    for cause in causes:
        counts = Counter(name for result in cause.results for name in owners[result.id])
        pure += len(cause.results) in counts.values()
        titled = set(cause.title.partition(":")[0].replace(",", " ").split())
        theirs = [name for name, count in counts.most_common() if titled & set(MISTAKES[name].ops)]
        named.update(name for name in theirs[:1] if counts[name] >= 0.9 * len(cause.results))
    mutants = {name for names in owners.values() for name in names}
    return Score(len(mutants), len(causes), pure, len(named))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a stored suite")
    parser.add_argument("seeds", type=int, nargs="+", help="one for each draw of mutants")
    parser.add_argument("--reports", type=Path, default=Path("output/causes"))
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        names, path = drawn(seed), arguments.reports / f"{seed}.jsonl"
        backend = f"mutant:{'+'.join(names)}"
        report = tosa.verify(backend, suite=arguments.suite, jobs=arguments.jobs, report=path)
        causes = likely_causes(report.failures, report.results)
        owners = owners_of(report, names, arguments.suite)
        print(f"seed {seed}: {len(report.failures):,} failures, {scored(causes, owners)}")
        for cause in causes:
            counts = Counter(name for result in cause.results for name in owners[result.id])
            print(f"  {cause.title} ({len(cause.results):,}): {dict(counts.most_common(3))}")


if __name__ == "__main__":
    main()
