"""Commands that run a backend."""

from dataclasses import replace
from pathlib import Path

import click

from tosa_conformance.cli import shared
from tosa_conformance.workflows.options import IN_SETTINGS, TESTING, Options, OptionSet

_REPRODUCERS = Path("output/reproducers")


@click.command()
@shared.takes_options(IN_SETTINGS | OptionSet.BASELINE | OptionSet.ONE_OFF)
def verify(options: Options) -> None:
    """Run a backend on the selected cases, and gate on the outcomes."""
    from tosa_conformance.workflows import verify as workflow
    from tosa_conformance.workflows.outputs import check_outputs
    from tosa_conformance.workflows.run_setup import plan_from

    plan = plan_from(replace(options, reproducers=options.reproducers or _REPRODUCERS))
    outputs = {"report": options.report, **options.values_of(OptionSet.BASELINE | OptionSet.VIEWS)}
    check_outputs(outputs, plan.files_read())
    report = workflow.verify(plan)
    raise SystemExit(shared.conclude([report], options, plan.files, plan.catalogue))


@click.command("check-adapter")
@shared.takes_options(TESTING | OptionSet.DEVICE)
def check_adapter(options: Options) -> None:
    """Tell a broken adapter from a broken backend, with a few trivial graphs."""
    from tosa_conformance.workflows.check_adapter import check
    from tosa_conformance.workflows.run_setup import plan_from

    plan = plan_from(options)
    with plan.pool() as pool:
        sound, lines = check(pool, plan.selection)
    shared.echo("\n".join(lines))
    raise SystemExit(0 if sound else 1)


COMMANDS = [verify, check_adapter]
