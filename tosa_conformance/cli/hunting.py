"""Commands that look for bugs beyond the suite, and boil them down."""

import math
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from tosa_conformance.cli import shared
from tosa_conformance.core.errors import InputError
from tosa_conformance.workflows.options import CASES, TESTING, Options, OptionSet

if TYPE_CHECKING:
    from tosa_conformance.verifier.workers.pool import Pool
    from tosa_conformance.workflows.plan import RunPlan
    from tosa_conformance.workflows.reducer import Failure

_FUZZED_CASES = 1000
_SECONDS = click.FloatRange(0)


def _save(
    smaller: Sequence["Failure"], pool: "Pool", plan: "RunPlan", seconds: float, folder: Path
) -> None:
    from tosa_conformance.verifier.reports.summary import about_repeat
    from tosa_conformance.workflows import bug_report

    rerun = plan.rerun_command(folder)
    saved = bug_report.save(smaller, pool, folder, rerun)
    for failure, stored in zip(smaller, saved, strict=True):
        signature = failure.case.model.signature
        inputs = ", ".join(map(str, signature.inputs.values()))
        outputs = ", ".join(map(str, signature.outputs.values()))
        shared.echo(f"{stored.info.id}: ({inputs}) -> {outputs}")
        shared.echo(indent(f"{failure.result.outcome}: {failure.result.message}", "  | "))
        if failure.result.is_unsteady:
            shared.echo(f"  {about_repeat(failure.result)} So it was not shrunk.")
        if failure.ran_out:
            shared.echo(f"  Shrinking ran out of time; see --shrink-seconds, which is {seconds:g}.")
        shared.echo(f"  saved in {folder / stored.folder}")


def _saving_options(folder: str, seconds: int) -> shared.Decorator:
    def decorate(command: Any) -> Any:
        output = click.option("-o", "--output", type=shared.PATH, default=folder, show_default=True)
        return click.option(
            "--shrink-seconds",
            type=_SECONDS,
            default=seconds,
            show_default=True,
            help="Stop shrinking a case after this long.",
        )(output(command))

    return decorate


@click.command()
@shared.takes_options(CASES | TESTING)
@_saving_options("output/shrunk", 120)
def shrink(options: Options, shrink_seconds: float, output: Path) -> None:
    """Reduce the first selected case that fails, and save it for a bug report.

    The exit code is 0 if a case was saved, and 2 if none fails.
    """
    from tosa_conformance.suite.destination import check_extensible
    from tosa_conformance.workflows.findings import finding
    from tosa_conformance.workflows.run_setup import plan_from
    from tosa_conformance.workflows.shrink import first_failure

    check_extensible(output)
    plan = plan_from(options)
    with plan.pool() as pool:
        failure = first_failure(plan.origin.select(plan.selection).sources, pool)
        if failure is None:
            raise InputError(
                "no selected case fails on this backend, so there is nothing to shrink"
            )
        _save([finding(failure, pool, shrink_seconds)], pool, plan, shrink_seconds, output)


@click.command()
@shared.takes_options(
    OptionSet.SELECTION | OptionSet.SEED | TESTING | OptionSet.JOBS | OptionSet.EXPECT
)
@click.option("--count", type=click.IntRange(1), help="Stop after this many cases. Default: 1000.")
@click.option("--seconds", type=_SECONDS, help="End after this long, shrinking included.")
@_saving_options("output/fuzz", 20)
def fuzz(
    options: Options, count: int | None, seconds: float | None, shrink_seconds: float, output: Path
) -> None:
    """Run random valid cases and short chains, and save one shrunk case for each likely cause."""
    from tosa_conformance.suite.destination import check_extensible
    from tosa_conformance.verifier.reports import summary
    from tosa_conformance.workflows.fuzz import Fuzzing
    from tosa_conformance.workflows.run_setup import plan_from

    check_extensible(output)
    limit = count or (_FUZZED_CASES if seconds is None else sys.maxsize)
    plan = plan_from(options)
    with plan.pool() as pool:
        fuzzing = Fuzzing(plan, pool, math.inf if seconds is None else seconds)
        found = fuzzing.run(limit, shrink_seconds)
        examples = fuzzing.shrunk_examples(shrink_seconds)
        for cause in found.causes():
            shared.echo(f"{cause.title} ({summary.cases(len(cause.results))})")
        if examples:
            _save(examples, pool, plan, shrink_seconds, output)
    for reason, number in found.listed.most_common():
        shared.echo(
            f"{summary.cases(number)} failed like those listed as: {' '.join(reason.split())}"
        )
    for crash in found.crashes:
        shared.echo(f"The backend crashed between two cases, after {crash.id}:")
        shared.echo(indent(crash.message, "  | "))
    counts = Counter(result.outcome for result in found.results)
    tally = ", ".join(f"{number:,} {outcome}" for outcome, number in counts.most_common())
    click.echo(f"{summary.cases(len(found.results))}: {tally}; {len(found.failed):,} not expected.")
    if pool.backend.name == "builtin":
        click.echo(summary.SELF_CHECK)
    raise SystemExit(found.exit_code)


COMMANDS = [shrink, fuzz]
