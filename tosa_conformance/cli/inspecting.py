"""Commands that describe cases and backends."""

from typing import Any

import click

from tosa_conformance.cli import shared


@click.command("list")
@shared.selection_options
@shared.suite_option
def list_cases(**options: Any) -> None:
    """Print the id of each selected case."""
    from tosa_conformance.options import sources_from

    click.echo("\n".join(source.info.id for source in sources_from(options).sources))


@click.command()
@shared.selection_options
@shared.suite_option
@shared.seed_option
@click.option("--full", is_flag=True, help="Print large tensors whole.")
def show(full: bool, **options: Any) -> None:
    """Print a case: its graph, inputs, and what must happen."""
    from tosa_conformance.describe import describe_case
    from tosa_conformance.options import sources_from
    from tosa_conformance.verifier.reports.summary import printable

    sources = sources_from(options).sources
    named = [source for source in sources if source.info.id in map(str.lower, options["cases"])]
    for source in named if len(named) == len(options["cases"]) > 0 else sources:
        click.echo(printable(describe_case(source.load(), full=full)) + "\n")


@click.command()
@shared.selection_options
@shared.suite_option
@click.option("--json", "as_json", is_flag=True, help="Print every row and rule as JSON.")
def coverage(as_json: bool, **options: Any) -> None:
    """Show which type rows and ERROR_IF rules the selected cases cover."""
    import json
    from dataclasses import asdict

    from tosa_conformance.coverage import OUT_OF_SCOPE, measure
    from tosa_conformance.ops import OPERATORS
    from tosa_conformance.options import selection_from, sources_from

    selection = selection_from(options)
    version = selection.claim.version
    found = measure(sources_from(options).sources, selection.ops or OPERATORS, version)
    out_of_scope = OUT_OF_SCOPE if version != "1.0" else None
    if as_json:
        click.echo(json.dumps({"version": version, **asdict(found), "out_of_scope": out_of_scope}))
        return
    for title, tally in ("Type rows", found.rows), ("ERROR_IF rules", found.rules):
        click.echo(f"{title} of TOSA {version}: {tally}")
        for name, excuse in tally.explained.items():
            click.echo(f"  explained: {name}. {excuse}")
        for name in tally.missing:
            click.echo(f"  missing: {name}")
    if out_of_scope:
        click.echo(f"Missing, and not counted: {out_of_scope}.")


@click.command()
def backends() -> None:
    """List the backends that have a name, and whether each is ready."""
    from concurrent.futures import ThreadPoolExecutor

    from tosa_conformance.errors import InputError
    from tosa_conformance.verifier.backends import BackendSpec, installed_names
    from tosa_conformance.verifier.pool import Pool
    from tosa_conformance.verifier.reports.summary import printable

    def state(name: str) -> str:
        try:
            with Pool(BackendSpec(name)) as pool:
                return f"ready: {pool.backend.version}"
        except InputError as error:
            return f"not ready: {str(error).removeprefix(f'backend {name} is not available: ')}"

    names = installed_names()
    with ThreadPoolExecutor(shared.job_count({})) as threads:
        for (name, about), found in zip(names.items(), threads.map(state, names), strict=True):
            click.echo(printable(f"{name:<14} {about}\n{'':<14} {found}"))


COMMANDS = [list_cases, show, coverage, backends]
