"""Commands that read reports."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tosa_conformance.cli import shared
from tosa_conformance.errors import InputError

if TYPE_CHECKING:
    from tosa_conformance.verifier.reports.stream import Report

VIEWS = ("junit", "markdown", "html")

view_options = shared.combined(
    click.option("--junit", type=shared.PATH, help="Write JUnit XML here."),
    click.option("--markdown", type=shared.PATH, help="Write a Markdown summary here."),
    click.option("--html", type=shared.PATH, help="Write one self-contained HTML page here."),
)


def write_views(reports: Sequence["Report"], options: Mapping[str, Any]) -> None:
    from tosa_conformance.formats.text import write_text
    from tosa_conformance.verifier.reports import html, junit, markdown

    for name, view in ("junit", junit), ("markdown", markdown), ("html", html):
        if options.get(name):
            write_text(Path(options[name]), view.render(reports))


@click.command()
@click.argument("files", nargs=-1, required=True, type=shared.PATH)
@view_options
@click.option("-o", "--output", type=shared.PATH, help="Write the merged shards as JSON Lines.")
@click.option("--diff", "baseline", type=shared.PATH, help="Compare with this earlier report.")
def report(files: Sequence[Path], output: Path | None, baseline: Path | None, **views: Any) -> None:
    """Render reports. Shards of one run are merged; different runs stand side by side.

    The exit code is the gate's. With --diff, it is 1 if any case regressed.
    """
    from tosa_conformance.formats.text import write_text
    from tosa_conformance.verifier.reports import diff, stream, terminal

    shared.check_outputs(views, [*files, baseline] if baseline else files)
    shared.check_outputs({"output": output, **views})
    reports = stream.merge(files)
    if (output or baseline) and len(reports) > 1:
        raise InputError("--output and --diff take one run, or all of its shards")
    write_views(reports, views)
    if output:
        write_text(output, stream.as_json_lines(reports[0]))
    if baseline:
        difference = diff.compare_runs(stream.merge([baseline])[0], reports[0])
        click.echo(diff.render(difference), nl=False)
        if not reports[0].is_complete:
            click.echo("The new run stopped early, so it may hide regressions.")
        raise SystemExit(1 if difference.regressions or not reports[0].is_complete else 0)
    click.echo("\n".join(map(terminal.render, reports)), nl=False)
    raise SystemExit(max(each.exit_code for each in reports))


COMMANDS = [report]
