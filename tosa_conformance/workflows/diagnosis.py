"""Asks the backend what the titles of a run's causes need, for a share of the run's own time."""

import math
from collections.abc import Mapping, Sequence

from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.core.progress import stage
from tosa_conformance.testcase.case import CaseSource
from tosa_conformance.verifier.results import Result
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.workers.pool import Pool
from tosa_conformance.workflows.blame import blame_graphs
from tosa_conformance.workflows.trials import try_traits

_LEAST_SECONDS, _SHARE_OF_RUN = 30, 0.15  # for each of the two steps


@stage("Looking for the causes")
def diagnose(
    failures: Sequence[Result],
    results: Sequence[Result],
    sources: Mapping[str, CaseSource],
    pool: Pool,
    run_seconds: float,
    seconds_left: float = math.inf,
) -> None:
    """Give failures their `part` and their `trials`."""
    if pool.spec.is_recorded or not failures or seconds_left <= 0:
        return
    evidence, seconds = Evidence(results), max(_LEAST_SECONDS, _SHARE_OF_RUN * run_seconds)
    seconds = min(seconds, seconds_left / 2)
    try:
        blame_graphs(failures, evidence, sources, pool, seconds)
        try_traits(failures, evidence, sources, pool, seconds)
    except InputError as error:  # the run's verdict stands without it
        warn(f"the causes were not looked into any further: {error}")
