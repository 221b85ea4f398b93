"""Commands that look for bugs beyond the suite, and boil them down."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tosa_conformance.cli import shared
from tosa_conformance.errors import InputError

if TYPE_CHECKING:
    from tosa_conformance.shrinking import Failure
    from tosa_conformance.verifier.pool import Pool

_SAVED_CAUSES = 20
_SECONDS = click.FloatRange(0)


def _shrink_and_save(failures: Sequence["Failure"], pool: "Pool", options: dict[str, Any]) -> None:
    from textwrap import indent

    from tosa_conformance import bug_report, shrinking
    from tosa_conformance.options import rerun_command
    from tosa_conformance.verifier.reports.summary import printable

    shrunk = [shrinking.shrink(failure, pool, options["shrink_seconds"]) for failure in failures]
    folder: Path = options["output"]
    rerun = rerun_command(options | {"suite": folder, "specs": (), "seed": None})
    suite = bug_report.save(shrunk, pool.backend, folder, rerun)
    for failure, stored in zip(shrunk, suite.cases, strict=True):
        signature = failure.case.model.signature
        types = (
            ", ".join(map(str, side.values())) for side in (signature.inputs, signature.outputs)
        )
        click.echo(printable("{}: ({}) -> {}".format(failure.case.id, *types)))
        click.echo(printable(indent(f"{failure.result.outcome}: {failure.result.message}", "  | ")))
        click.echo(f"  saved in {folder / stored.folder}")


def _saving_options(default: str, seconds: int) -> shared.Decorator:
    about = "Stop shrinking a case after this long."
    return shared.combined(
        click.option(
            "--shrink-seconds", type=_SECONDS, default=seconds, show_default=True, help=about
        ),
        click.option("-o", "--output", type=shared.PATH, default=default, show_default=True),
    )


def _with_settings(typed: dict[str, Any]) -> dict[str, Any]:
    from tosa_conformance.generators.writer import check_destination

    check_destination(typed["output"])
    return shared.with_settings(typed) | {key: typed[key] for key in ("shrink_seconds", "output")}


@click.command()
@shared.selection_options
@shared.suite_option
@shared.seed_option
@shared.backend_options
@_saving_options("output/shrunk", 120)
def shrink(**typed: Any) -> None:
    """Reduce the first selected case that fails, and save it for a bug report.

    The exit code is 0 if a case was saved, and 2 if none fails.
    """
    from tosa_conformance.options import pool_from, sources_from
    from tosa_conformance.shrinking import NOT_FAILURES, attempt

    options = _with_settings(typed)
    with pool_from(options) as pool:
        for source in sources_from(options).sources:
            if pool.backend.claim.covers(source.requirements):
                failure = attempt(source.load(), pool)
                if failure.result.outcome not in NOT_FAILURES:
                    _shrink_and_save([failure], pool, options)
                    return
    raise InputError("no selected case fails on this backend, so there is nothing to shrink")


@click.command()
@shared.selection_options
@shared.seed_option
@shared.backend_options
@shared.jobs_option
@shared.repeatable("--expect", "FILE", "A TOML file of known failures.", shared.PATH)
@click.option("--count", type=click.IntRange(1), help="Stop after this many cases. Default: 1000.")
@click.option("--seconds", type=_SECONDS, help="Stop after this long.")
@_saving_options("output/fuzz", 20)
def fuzz(**typed: Any) -> None:
    """Run random valid cases and short chains, and save one shrunk case for each likely cause."""
    import math
    import sys
    from collections import Counter
    from dataclasses import replace

    from tosa_conformance.fuzz import draw_cases, run_for
    from tosa_conformance.generators.expansion import plan_cases
    from tosa_conformance.options import pool_from, selection_from
    from tosa_conformance.requirements import Claim
    from tosa_conformance.shrinking import attempt
    from tosa_conformance.verifier.expectations import Expectations
    from tosa_conformance.verifier.gate import Gate
    from tosa_conformance.verifier.reports import summary
    from tosa_conformance.verifier.reports.causes import likely_causes
    from tosa_conformance.verifier.results import Status

    options = _with_settings(typed)
    selection, seconds = selection_from(options), options.get("seconds", math.inf)
    count = options.get("count", 1000 if seconds == math.inf else sys.maxsize)
    templates = plan_cases(
        replace(selection, claim=Claim()), list(map(Path, options.get("specs", ())))
    )
    with pool_from(options) as pool:
        backend, failed = pool.backend, {}
        known = Expectations(list(map(Path, options.get("expect", ()))), backend.expectations)
        gate = Gate(known, partial=backend.partial, relax=pool.relax)
        cases = draw_cases(templates, pool.claim, options.get("seed", 0))
        with shared.progress("Fuzzing") as advance:
            for case, result in run_for(cases, pool, shared.job_count(options), count, seconds):
                advance(1, min(count, max(options.get("count", 1000), len(gate.results) + 1)))
                # An expectation cannot know which random cases will pass.
                if gate.admit(result, case).status in (Status.NEW, Status.CHANGED):
                    failed[result.id] = case
        results = list(gate.results.values())
        causes = likely_causes([gate.results[case_id] for case_id in failed], results)
        for cause in causes:
            click.echo(summary.printable(f"{cause.title} ({summary.cases(len(cause.results))})"))
        examples = [
            attempt(failed[cause.example.id].load(), pool) for cause in causes[:_SAVED_CAUSES]
        ]
        if examples:
            _shrink_and_save(examples, pool, options)
    counts = Counter(result.outcome for result in results)
    tally = ", ".join(f"{number:,} {outcome}" for outcome, number in counts.most_common())
    click.echo(f"{summary.cases(len(results))}: {tally}; {len(failed):,} not expected.")
    if backend.name == "builtin":
        click.echo(summary.SELF_CHECK)
    raise SystemExit(2 if not results else 1 if failed or "pass" not in counts else 0)


COMMANDS = [shrink, fuzz]
