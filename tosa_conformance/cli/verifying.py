"""Commands that run a backend."""

import re
import shlex
from pathlib import Path
from typing import Any

import click

from tosa_conformance.cli import shared
from tosa_conformance.cli.reporting import view_options, write_views
from tosa_conformance.errors import InputError

# The options that decide what a single case does.
_FOR_RERUN = (
    *("backend", "command", "process", "results", "backend_option", "rejected_exit"),
    *("unsupported_exit", "partial", "timeout", "relax", "suite", "specs", "seed"),
)


def rerun_command(options: dict[str, Any]) -> str:
    words = ["tosa-conformance", "verify"]
    for name in _FOR_RERUN:
        value, flag = options.get(name), f"--{name.replace('_', '-')}"
        for each in value if isinstance(value, list | tuple) else [value] * bool(value):
            words += [flag] if each is True else [flag, str(each)]
    return shlex.join(words)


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
    from tosa_conformance.options import pool_from, sources_from
    from tosa_conformance.verifier.expectations import Expectations, write_baseline
    from tosa_conformance.verifier.reports import summary, terminal
    from tosa_conformance.verifier.run import RunOptions, run_cases

    options = shared.with_settings(typed)
    if options.get("resume") and (options.get("last_failed") or not options.get("report")):
        raise InputError("--resume needs the --report of the interrupted run, and no --last-failed")
    baseline: Path | None = options.get("write_baseline")
    expect = [Path(path) for path in options.get("expect", ())]
    if baseline:
        Expectations([baseline] if baseline.exists() else [])  # refuse now, not after the run
        expect = [path for path in expect if path.resolve() != baseline.resolve()]
    run_options = RunOptions(
        jobs=shared.job_count(options),
        expectations=expect,
        report=Path(options["report"]) if options.get("report") else None,
        shard=_shard(options.get("shard", "1/1")),
        fail_fast=options.get("fail_fast", False) and not baseline,
        resume=options.get("resume", False),
        last_failed=options.get("last_failed", False),
        rerun_command=rerun_command(options),
    )
    with pool_from(options) as pool, shared.progress("Verifying") as advance:
        pool.start()
        cases = sources_from(options)
        report = run_cases(cases, pool, run_options, lambda _, total: advance(1, total))
    write_views([report], options)
    if baseline:
        count = write_baseline(baseline, report.results)
        click.echo(terminal.render(report, verdict=False), nl=False)
        click.echo(f"Listed {summary.cases(count)} in {baseline}. Gate on it with --expect.")
        raise SystemExit(0 if "pass" in report.counts else report.exit_code)
    click.echo(terminal.render(report), nl=False)
    raise SystemExit(report.exit_code)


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
