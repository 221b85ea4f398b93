"""Commands that read reports."""

from collections.abc import Sequence
from pathlib import Path

import click

from tosa_conformance.cli import shared
from tosa_conformance.core.errors import InputError
from tosa_conformance.workflows.options import Group, Options


@click.command()
@click.argument("files", nargs=-1, required=True, type=shared.PATH)
@shared.takes_options(Group.VIEWS)
@click.option("-o", "--output", type=shared.PATH, help="Write the merged shards as JSON Lines.")
@click.option("--diff", "earlier", type=shared.PATH, help="Compare with this earlier report.")
def report(
    options: Options, files: Sequence[Path], output: Path | None, earlier: Path | None
) -> None:
    """Render reports. Shards of one run are merged; different runs stand side by side.

    The exit code is the gate's. With --diff, it is 1 if any case regressed.
    """
    from tosa_conformance.formats.text import write_text
    from tosa_conformance.verifier.reports import diff, jsonl, terminal
    from tosa_conformance.workflows.outputs import check_outputs, write_views

    views = options.values_of(Group.VIEWS)
    check_outputs(views, [*files, earlier] if earlier else files)
    check_outputs(views | {"output": output})  # the merged run may replace one of its shards
    reports = jsonl.merge(files)
    if (output or earlier) and len(reports) > 1:
        raise InputError("--output and --diff take one run, or all of its shards")
    difference = diff.compare_runs(jsonl.merge([earlier])[0], reports[0]) if earlier else None
    write_views(reports, options)
    if output:
        write_text(output, jsonl.as_json_lines(reports[0]))
    if difference:
        click.echo(diff.render(difference), nl=False)
        raise SystemExit(1 if difference.regressions or not difference.new.is_complete else 0)
    click.echo("\n".join(map(terminal.render, reports)), nl=False)
    raise SystemExit(max(each.exit_code for each in reports))


COMMANDS = [report]
