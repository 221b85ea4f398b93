"""Options and output that several commands share."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tosa_conformance.errors import InputError

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)
_PLAIN_PROGRESS_SECONDS = 10


def combined(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def repeatable(name: str, metavar: str, about: str, kind: Any = str) -> Decorator:
    return click.option(
        name, multiple=True, type=kind, metavar=metavar, help=f"{about} Repeatable."
    )


selection_options = combined(
    click.argument("cases", nargs=-1, metavar="[ID_GLOB]..."),
    repeatable("--op", "NAME", "Cases of this operator."),
    repeatable("--dtype", "TYPE", "Cases with this type, such as i8 or f32."),
    repeatable("--rank", "N", "Cases whose first input has this rank.", click.IntRange(0)),
    repeatable("--tag", "TAG", "Cases with this tag, such as negative or constant."),
    click.option("--tier", metavar="TIER", help="smoke, standard (the default) or exhaustive."),
    click.option("--edition", type=int, metavar="N", help="Cases up to this edition, not later."),
    repeatable("--profile", "NAME", "Claim PRO-INT or PRO-FP, and no extension unless named."),
    repeatable("--extension", "NAME", "Claim an extension, such as EXT-BF16; or all, or none."),
    click.option("--level", metavar="LEVEL", help="Claim level 8K or none."),
    click.option("--tosa-version", metavar="VERSION", help="Claim TOSA 1.0, or 1.1 with 1.0."),
    repeatable("--specs", "PATH", "A spec file or folder to use instead of the built-in.", PATH),
)
seed_option = click.option("--seed", type=int, help="Draw other data for the same cases.")
suite_option = click.option("--suite", type=PATH, help="Use the cases of this stored suite.")
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(1, 1024), help="Worker processes. Default: one a core."
)
backend_options = combined(
    click.option("--backend", metavar="NAME", help="See `backends`; or module:attribute."),
    click.option(
        "--command",
        metavar="TEMPLATE",
        help="A program, with {desc}, {graph}, {mlir} or {mlir21}, and {out}.",
    ),
    click.option("--process", metavar="COMMAND", help="A long-lived program on JSON lines."),
    click.option(
        "--results", metavar="FOLDER", help="A folder of outputs that were made elsewhere."
    ),
    click.option("--backend-folder", type=PATH, help="Import and run the backend in this folder."),
    repeatable("--backend-option", "KEY=VALUE", "An argument for the backend."),
    repeatable("--rejected-exit", "CODE", "The command's exit code for rejected: 2.", int),
    repeatable("--unsupported-exit", "CODE", "The command's exit code for unsupported: 3.", int),
    click.option("--partial", is_flag=True, help="Unsupported cases do not fail the gate."),
    click.option("--timeout", type=float, metavar="SECONDS", help="For each case. Default: 60."),
    repeatable("--relax", "RULE", "Allow zero-sign, special-value, partial-flush or stricter."),
    click.option("--no-settings", is_flag=True, help="Ignore [tool.tosa-conformance]."),
)


def job_count(options: dict[str, Any]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(options.get("jobs") or cores or 1))


def with_settings(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed, over those of the nearest pyproject.toml that has any."""
    from tosa_conformance.settings import overlay, read_settings

    context = click.get_current_context()
    typed = {
        name: value
        for name, value in options.items()
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE and value != ()
    }
    return typed if options["no_settings"] else overlay(read_settings(Path()), typed)


def check_outputs(
    outputs: Mapping[str, Any], inputs: Iterable[Any] = (), suite: Path | None = None
) -> None:
    """Refuse, before any work, a file that cannot be written or would replace another of ours."""
    from tosa_conformance.formats.text import check_writable

    taken = {Path(path).resolve(): "an input of this command" for path in inputs}
    for name, path in outputs.items():
        if not path:
            continue
        flag, target = f"--{name.replace('_', '-')}", Path(path).resolve()
        check_writable(Path(path))
        if suite and target.is_relative_to(Path(suite).resolve()) and _is_suite_file(target):
            raise InputError(f"{flag} {path} would replace a file of the suite")
        if target.is_file() or not target.exists():  # a device takes any number of outputs
            if target in taken:
                raise InputError(f"{flag} {path} would replace {taken[target]}")
            taken[target] = f"the file of {flag}"


def _is_suite_file(path: Path) -> bool:
    return path.name == "suite.json" or (path.exists() and path.with_name("case.json").exists())


@contextmanager
def progress(verb: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (cases just done, total): a bar on a terminal, or plain lines."""
    if sys.stderr.isatty() and not os.environ.get("CI"):
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(verb, total=None)
            yield lambda count, total: bar.update(task, advance=count, total=total)
        return
    done, due = 0, time.monotonic() + _PLAIN_PROGRESS_SECONDS

    def print_now_and_then(count: int, total: int) -> None:
        nonlocal done, due
        done += count
        if time.monotonic() > due:
            click.echo(f"{verb}: {done:,} of {total:,}", err=True)
            due = time.monotonic() + _PLAIN_PROGRESS_SECONDS

    yield print_now_and_then
