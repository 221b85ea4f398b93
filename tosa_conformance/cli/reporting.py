"""Commands that read reports."""

from collections.abc import Sequence
from pathlib import Path

import click

from tosa_conformance.cli import shared
from tosa_conformance.core.errors import InputError
from tosa_conformance.workflows.options import Options, OptionSet


@click.command()
@click.argument("files", nargs=-1, required=True, type=shared.PATH)
@shared.takes_options(OptionSet.VIEWS | OptionSet.EXPECT | OptionSet.BASELINE)
@click.option("-o", "--output", type=shared.PATH, help="Write the merged shards as JSON Lines.")
@click.option("--diff", "earlier", type=shared.PATH, help="Compare with this earlier report.")
def report(
    options: Options, files: Sequence[Path], output: Path | None, earlier: Path | None
) -> None:
    """Render reports. Shards of one run are merged; different runs stand side by side.

    With --expect or a baseline, those files replace the ones that the run was given.
    The exit code is the gate's, or 2 if a run was stopped.
    With --diff, it is 1 if any case regressed.
    """
    from tosa_conformance.formats.saving import write_text
    from tosa_conformance.verifier.reports import diff, jsonl
    from tosa_conformance.verifier.reports.merging import merge
    from tosa_conformance.workflows.baselines import gated_again
    from tosa_conformance.workflows.case_sources import Origin
    from tosa_conformance.workflows.outputs import check_outputs, write_views
    from tosa_conformance.workflows.run_setup import files_from

    baseline = options.values_of(OptionSet.BASELINE)
    if baseline and earlier:
        raise InputError("--diff compares two runs, and takes no baseline")
    outputs = baseline | options.values_of(OptionSet.VIEWS)
    gate_files, catalogue = files_from(options), Origin().catalogue
    expected = gate_files.only_read
    check_outputs(outputs, [*files, *expected, *filter(None, [earlier])])
    check_outputs(outputs | {"output": output}, expected)  # the merged run may replace a shard
    reports = merge(files)
    if (output or earlier or baseline) and len(reports) > 1:
        raise InputError("--output, --diff and a baseline take one run, or all of its shards")
    compared = merge([earlier])[:1] if earlier else []
    if (earlier or baseline) and not all(each.is_finished for each in reports + compared):
        raise InputError(
            "--diff and a baseline take no truncated report; finish its run with `verify --resume`"
        )
    if options.expect or baseline:
        reports = [gated_again(each, gate_files, catalogue) for each in reports]
    difference = diff.compare_runs(compared[0], reports[0]) if earlier else None
    if output:
        write_text(output, jsonl.as_json_lines(reports[0]))
    if difference:
        write_views(reports, options)
        click.echo(diff.render(difference), nl=False)
        raise SystemExit(difference.exit_code)
    raise SystemExit(shared.conclude(reports, options, gate_files, catalogue))


COMMANDS = [report]
