"""Options and output that several commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click
from click.core import ParameterSource

from tosa_conformance.workflows.options import Option, Options, OptionSet, options_in

if TYPE_CHECKING:
    from tosa_conformance.verifier.gate.expectations import Catalogue
    from tosa_conformance.verifier.reports.report import Report
    from tosa_conformance.workflows.baselines import GateFiles

Decorator: TypeAlias = Callable[[Any], Any]
PATH = click.Path(path_type=Path)
_RANGES = {"rank": click.IntRange(0), "jobs": click.IntRange(1, 1024)}


def takes_options(
    sets: OptionSet, further: Callable[[dict[str, Any]], dict[str, Any]] = lambda arguments: {}
) -> Decorator:
    """The command gets these options as its first argument, an `Options`.

    A command that runs a backend gets them on top of the settings. Any other that reads a model
    takes only `anonymous` from there, which must hold wherever weights could get out.
    `further` gives the options that the command's own arguments stand for.
    """
    table = options_in(sets)

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_options(*, no_settings: bool = True, **values: Any) -> None:
            from tosa_conformance.workflows.settings import read_settings

            source_of = click.get_current_context().get_parameter_source
            ours = {option.name: values.pop(option.name) for option in table}
            given = {
                name: value
                for name, value in ours.items()
                if source_of(name) is ParameterSource.COMMANDLINE and value != ()
            }
            settings = {} if no_settings else read_settings(Path())
            if OptionSet.BACKEND not in sets:
                settings = {"anonymous": settings.get("anonymous", False)}
            given |= further(values)
            command(Options.of(settings=settings, given=given), **values)

        parameters = [_parameter(option) for option in table]
        if sets & (OptionSet.BACKEND | OptionSet.INPUTS):
            about = "Ignore [tool.tosa-conformance] in pyproject.toml."
            parameters.append(click.option("--no-settings", is_flag=True, help=about))
        decorated: Callable[..., None] = with_options
        for parameter in reversed(parameters):
            decorated = parameter(decorated)
        return decorated

    return decorate


def _parameter(option: Option) -> Decorator:
    if option.name == "cases":
        return click.argument("cases", nargs=-1, metavar=f"[{option.metavar}]...")
    flags = ["-j", "--jobs"] if option.name == "jobs" else [f"--{option.key}"]
    if option.type is bool:
        return click.option(*flags, is_flag=True, help=option.help)
    return click.option(
        *flags,
        type=_RANGES.get(option.name, PATH if option.type is Path else option.type),
        multiple=option.is_repeatable,
        metavar=option.metavar,
        help=option.help,
    )


def echo(text: str) -> None:
    """Print text that may hold a user's or a backend's own."""
    from tosa_conformance.formats.text import printable

    click.echo(printable(text))


def conclude(
    reports: Sequence["Report"], options: Options, files: "GateFiles", catalogue: "Catalogue"
) -> int:
    """Print the reports, update a baseline, write the views, and return the exit code."""
    from tosa_conformance.verifier.reports import summary, terminal
    from tosa_conformance.workflows.baselines import update_baseline
    from tosa_conformance.workflows.outputs import write_views

    # The verdict and the baseline come first, so that a disk that has filled up loses neither.
    texts = (terminal.render(each, verdict=not files.written) for each in reports)
    click.echo("\n".join(texts), nl=False)
    code = max(each.exit_code for each in reports)
    if files.written or files.pruned:
        done, code = update_baseline(reports[0], files, catalogue)
        echo(done)
    if files.written and reports[0].header.is_self_check:
        click.echo(summary.SELF_CHECK)
    write_views(reports, options)
    return code
