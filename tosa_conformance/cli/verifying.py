"""Commands that run a backend."""

import re
from dataclasses import replace
from pathlib import Path

import click

from tosa_conformance.cli import shared
from tosa_conformance.core.errors import InputError
from tosa_conformance.workflows.options import IN_SETTINGS, TESTING, Group, Options

_REPRODUCERS = Path("output/reproducers")


def _shard(text: str | None) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", "1/1" if text is None else text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"a shard is I/N with I from 1 to N, not {text!r}")
    return int(found[1]), int(found[2])


@click.command()
@shared.takes_options(IN_SETTINGS | Group.BASELINE | Group.ONE_OFF)
def verify(options: Options) -> None:
    """Run a backend on the selected cases, and gate on the outcomes."""
    from tosa_conformance.verifier.run import RunOptions, run_cases
    from tosa_conformance.workflows.baselines import files_to_apply
    from tosa_conformance.workflows.blame import blame_graphs
    from tosa_conformance.workflows.models.examiner import Examiner
    from tosa_conformance.workflows.outputs import check_outputs
    from tosa_conformance.workflows.run_setup import cases_from, files_read, jobs_from, pool_from

    if options.resume and (options.last_failed or not options.report):
        raise InputError("--resume needs the --report of the interrupted run, and no --last-failed")
    outputs = {"report": options.report, **options.values_of(Group.BASELINE | Group.VIEWS)}
    expectations = files_to_apply(options)
    others = [path for path in expectations if path != options.prune_baseline]
    check_outputs(outputs, files_read(replace(options, expect=others)))
    run_options = RunOptions(
        jobs=jobs_from(options),
        expectations=expectations,
        report=options.report,
        shard=_shard(options.shard),
        fail_fast=options.fail_fast and not options.write_baseline,
        resume=options.resume,
        last_failed=options.last_failed,
        for_baseline=options.write_baseline is not None,
        pruned=options.prune_baseline,
        blame=blame_graphs,
        rerun_command=options.rerun_command(),
    )
    with pool_from(options) as pool, shared.progress("Verifying") as advance:
        pool.start()
        cases = cases_from(options)
        saving = replace(options, reproducers=options.reproducers or _REPRODUCERS)
        run_options = replace(run_options, examine=Examiner(pool, cases.sources, saving))
        report = run_cases(cases, pool, run_options, lambda _, total: advance(1, total))
    raise SystemExit(shared.conclude([report], options, cases.catalogue))


@click.command("check-adapter")
@shared.takes_options(TESTING)
def check_adapter(options: Options) -> None:
    """Tell a broken adapter from a broken backend, with a few trivial graphs."""
    from tosa_conformance.workflows.check_adapter import check
    from tosa_conformance.workflows.run_setup import pool_from

    with pool_from(options) as pool:
        sound, lines = check(pool)
    shared.echo("\n".join(lines))
    raise SystemExit(0 if sound else 1)


COMMANDS = [verify, check_adapter]
