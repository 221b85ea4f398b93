"""Counts the mutants of public reports that `--sample` catches, beside random samples."""

import argparse
import random
from statistics import mean

from tosa_conformance import Selection
from tosa_conformance.verifier.mutants.catalogue import MISTAKES
from tosa_conformance.verifier.mutants.score import score_suite
from tosa_conformance.workflows.case_sources import Origin

RANDOM_SAMPLES = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    names = [name for name, each in MISTAKES.items() if each.source and not each.equivalent]

    def caught(sources) -> int:
        return len(score_suite(sources, names, arguments.jobs).failed)

    def selected(**selection):
        return Origin().select(Selection(**selection)).sources

    print(f"Of {len(names)} mutants that model public reports:")
    print(f"--sample {arguments.size} catches {caught(selected(sample=arguments.size))}")
    print(f"The smoke tier catches {caught(selected(tier='smoke'))}")
    every = selected()
    draws = (random.Random(seed).sample(every, arguments.size) for seed in range(RANDOM_SAMPLES))
    counts = list(map(caught, draws))
    print(f"Random samples catch {mean(counts):.1f} on average: {counts}")


if __name__ == "__main__":
    main()
