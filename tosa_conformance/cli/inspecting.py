"""Commands that describe cases and backends."""

import click

from tosa_conformance.cli import shared
from tosa_conformance.workflows.options import CASES, Options, OptionSet


@click.command("list")
@shared.takes_options(OptionSet.SELECTION | OptionSet.SUITE | OptionSet.INPUTS)
def list_cases(options: Options) -> None:
    """Print the id of each selected case."""
    from tosa_conformance.workflows.run_setup import cases_from

    click.echo("\n".join(source.info.id for source in cases_from(options).sources))


@click.command()
@shared.takes_options(CASES)
@click.option("--full", is_flag=True, help="Print large tensors whole.")
def show(options: Options, full: bool) -> None:
    """Print a case: its graph, inputs, and what must happen. Or sum up a --model."""
    from tosa_conformance.core.errors import InputError
    from tosa_conformance.generators.models.flaws import described
    from tosa_conformance.generators.models.layers import CutModel
    from tosa_conformance.testcase.describe import describe_case, describe_model
    from tosa_conformance.workflows.models.suitability import layers_outside
    from tosa_conformance.workflows.run_setup import cases_from, model_from, selection_from

    if not options.cases and (file := model_from(options)):
        cut, flaws = CutModel(file.model.graph), file.flaws()
        count = len(cut.layers) + len(cut.folded_layers)
        if count or not file.model.flaws:
            layers = f"{count:,} {'valid ' * bool(file.model.flaws)}layer{'s' * (count != 1)}"
            shared.echo(f"{file.path}: {layers}\n{describe_model(cut.graph)}")
        if any(flaw.is_invalid for flaw in flaws):
            raise InputError(f"{file.path}: {described(flaws)}")
        if flaws:
            shared.echo(described(flaws))
        if target := selection_from(options).device:
            shared.echo("\n".join(layers_outside(cut, target)))
        return
    sources = cases_from(options).sources
    named = [source for source in sources if source.info.id in map(str.lower, options.cases)]
    for source in named if len(named) == len(options.cases) > 0 else sources:
        shared.echo(describe_case(source.load(), full=full) + "\n")


@click.command()
@shared.takes_options(OptionSet.SELECTION | OptionSet.SUITE | OptionSet.INPUTS)
@click.option("--json", "as_json", is_flag=True, help="Print every row, rule and path as JSON.")
def coverage(options: Options, as_json: bool) -> None:
    """Show which type rows, ERROR_IF rules and paths the selected cases cover."""
    import json
    from dataclasses import asdict
    from itertools import groupby

    from tosa_conformance.ops import OPERATORS
    from tosa_conformance.testcase.coverage import OUT_OF_SCOPE, measure
    from tosa_conformance.workflows.run_setup import cases_from, selection_from

    selection = selection_from(options)
    version, target = selection.stated_claim.version, selection.device
    found = measure(cases_from(options).sources, selection.ops or OPERATORS, version, target)
    out_of_scope = OUT_OF_SCOPE if version != "1.0" else None
    if as_json:
        click.echo(json.dumps({"version": version, **asdict(found), "out_of_scope": out_of_scope}))
        return
    if target:
        shared.echo(f"Only what lies inside the target {target.name} is counted.")
    for title, tally in ("Type rows", found.rows), ("ERROR_IF rules", found.rules):
        click.echo(f"{title} of TOSA {version}: {tally}")
        for name, excuse in tally.explained.items():
            click.echo(f"  explained: {name}. {excuse}")
        for name in tally.missing:
            click.echo(f"  missing: {name}")
    click.echo(f"Paths of implementations: {found.paths}")
    for subject, paths in groupby(found.paths.missing, lambda path: path.partition(": ")[0]):
        click.echo(
            f"  no case of {subject}: {', '.join(path.partition(': ')[2] for path in paths)}"
        )
    if out_of_scope:
        click.echo(f"Left out, and not counted: {out_of_scope}.")


@click.command()
def backends() -> None:
    """List the backends that have a name, and whether each is ready."""
    from concurrent.futures import ThreadPoolExecutor

    from tosa_conformance.core.errors import InputError
    from tosa_conformance.verifier.backends.registry import BackendSpec, installed_names
    from tosa_conformance.verifier.workers.pool import Pool
    from tosa_conformance.workflows.run_setup import jobs_from

    def state(name: str) -> str:
        try:
            with Pool(BackendSpec(name)) as pool:
                return f"ready: {pool.backend.version}"
        except InputError as error:
            return f"not ready: {str(error).removeprefix(f'backend {name} is not available: ')}"

    names = installed_names()
    with ThreadPoolExecutor(jobs_from(Options())) as threads:
        for (name, about), found in zip(names.items(), threads.map(state, names), strict=True):
            shared.echo(f"{name:<14} {about}\n{'':<14} {found}")


COMMANDS = [list_cases, show, coverage, backends]
