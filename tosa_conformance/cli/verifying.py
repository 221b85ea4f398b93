"""Commands that run a backend."""

import re
from pathlib import Path
from typing import Any

import click

from tosa_conformance.cli import shared
from tosa_conformance.cli.reporting import VIEWS, view_options, write_views
from tosa_conformance.errors import InputError


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"a shard is I/N with I from 1 to N, not {text!r}")
    return int(found[1]), int(found[2])


@click.command()
@shared.selection_options
@shared.suite_option
@shared.seed_option
@shared.backend_options
@shared.jobs_option
@shared.repeatable("--expect", "FILE", "A TOML file of known failures.", shared.PATH)
@click.option("--write-baseline", type=shared.PATH, help="List this run's failures in a file.")
@click.option("--report", type=shared.PATH, help="Write each result here, as JSON Lines.")
@view_options
@click.option("--shard", metavar="I/N", help="Run the Ith of N parts, counted from 1.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first case that fails the gate.")
@click.option("--last-failed", is_flag=True, help="Run the cases that failed in the --report.")
@click.option("--resume", is_flag=True, help="Finish the interrupted run in the --report.")
def verify(**typed: Any) -> None:
    """Run a backend on the selected cases, and gate on the outcomes."""
    from tosa_conformance.options import pool_from, rerun_command, sources_from
    from tosa_conformance.verifier.baseline import write_baseline
    from tosa_conformance.verifier.expectations import read_expectations
    from tosa_conformance.verifier.reports import summary, terminal
    from tosa_conformance.verifier.run import RunOptions, run_cases, what_was_tested

    options = shared.with_settings(typed)
    if options.get("resume") and (options.get("last_failed") or not options.get("report")):
        raise InputError("--resume needs the --report of the interrupted run, and no --last-failed")
    baseline: Path | None = options.get("write_baseline")
    expect = [Path(path) for path in options.get("expect", ())]
    if baseline:
        expect = [path for path in expect if path.resolve() != baseline.resolve()]
    outputs = {name: options.get(name) for name in ("write_baseline", "report", *VIEWS)}
    shared.check_outputs(outputs, [*expect, *options.get("specs", ())], options.get("suite"))
    if baseline and baseline.is_file():
        read_expectations(baseline)  # refuse now, not after the run
    run_options = RunOptions(
        jobs=shared.job_count(options),
        expectations=expect,
        report=Path(options["report"]) if options.get("report") else None,
        shard=_shard(options.get("shard", "1/1")),
        fail_fast=options.get("fail_fast", False) and not baseline,
        resume=options.get("resume", False),
        last_failed=options.get("last_failed", False),
        for_baseline=baseline is not None,
        rerun_command=rerun_command(options),
    )
    with pool_from(options) as pool, shared.progress("Verifying") as advance:
        pool.start()
        cases = sources_from(options)
        report = run_cases(cases, pool, run_options, lambda _, total: advance(1, total))
    # The verdict and the baseline come first, so that a disk that has filled up loses neither.
    click.echo(terminal.render(report, verdict=not baseline), nl=False)
    if baseline:
        tested = what_was_tested(cases, pool, run_options, report)
        count = write_baseline(baseline, report.results, tested, pool.backend.claim)
        click.echo(f"Listed {summary.cases(count)} in {baseline}. Gate on it with --expect.")
        if report.header.is_self_check:
            click.echo(summary.SELF_CHECK)
    write_views([report], options)
    raise SystemExit(0 if baseline and "pass" in report.counts else report.exit_code)


@click.command("check-adapter")
@shared.backend_options
def check_adapter(**typed: Any) -> None:
    """Tell a broken adapter from a broken backend, with a few trivial graphs."""
    from tosa_conformance.adapter_check import check
    from tosa_conformance.options import pool_from
    from tosa_conformance.verifier.reports.summary import printable

    with pool_from(shared.with_settings(typed)) as pool:
        sound, lines = check(pool)
    click.echo(printable("\n".join(lines)))
    raise SystemExit(0 if sound else 1)


COMMANDS = [verify, check_adapter]
