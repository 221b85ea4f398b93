"""Runs random valid cases on a backend until a count or a time is used up."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count as numbers
from itertools import islice

from tosa_conformance.errors import InputError
from tosa_conformance.generators.fuzzing import FuzzedCase
from tosa_conformance.generators.plan import PlannedCase
from tosa_conformance.generators.randomness import Random
from tosa_conformance.requirements import Claim
from tosa_conformance.verifier.pool import Pool
from tosa_conformance.verifier.results import Result

_ROUND_SECONDS = 2


def draw_cases(templates: Sequence[PlannedCase], claim: Claim, seed: int) -> Iterator[FuzzedCase]:
    """An endless stream in which each operator is as likely as another."""
    by_op = defaultdict(list)
    for template in templates:
        if not template.negative and not template.info.opt_in:
            by_op[template.info.op].append(template)
    random, number = Random(f"fuzz/{seed}"), numbers()
    while by_op:
        op = random.pick(list(by_op))
        at = random.integer(0, len(by_op[op]) - 1)
        if claim == Claim() or claim.covers(by_op[op][at].requirements):
            yield FuzzedCase(by_op[op][at], seed, next(number), claim)
            continue
        del by_op[op][at]
        if not by_op[op]:
            del by_op[op]
    raise InputError("the selection has no valid case inside the backend's claim to start from")


def run_for(
    cases: Iterator[FuzzedCase], pool: Pool, jobs: int, count: int, seconds: float
) -> Iterator[tuple[FuzzedCase, Result]]:
    """Rounds grow while they are quick, so that a slow backend overshoots the time by little."""
    deadline, size = time.monotonic() + seconds, 2 * jobs
    while count > 0 and (started := time.monotonic()) < deadline:
        batch = {case.info.id: case for case in islice(cases, min(size, count))}
        count -= len(batch)
        yield from ((batch[result.id], result) for result in pool.run(list(batch.values()), jobs))
        size *= 2 if time.monotonic() - started < _ROUND_SECONDS else 1
