"""The command that measures how many faulty backends a suite catches."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tosa_conformance.cli import shared
from tosa_conformance.core import limits
from tosa_conformance.workflows.options import CASES, Options, OptionSet

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tosa_conformance.core.graph import Graph
    from tosa_conformance.generators.importer import ForeignCase
    from tosa_conformance.testcase.case import Case, CaseSource
    from tosa_conformance.verifier.mutants.score import Scored


@dataclass(frozen=True)
class _ArmCase:
    """One of Arm's tests, whose inputs are read only if some mutant needs them."""

    foreign: "ForeignCase"

    def load(self) -> "Case":
        return self.foreign.load()

    def outline(self) -> "Graph | tuple[str, ...]":
        from tosa_conformance.formats.flatbuffer.reader import read_graph
        from tosa_conformance.formats.text import read_bytes, read_json

        fields, folder = read_json(self.foreign.desc_path), self.foreign.desc_path.parent
        if isinstance(fields, dict) and not fields.get("expected_failure"):
            graphs = [path for path in folder.glob("*.tosa") if not path.is_symlink()]
            if [path.name for path in graphs] == [fields.get("tosa_file")]:
                return read_graph(read_bytes(graphs[0], limits.MAX_GRAPH_BYTES), graphs[0])
        case = self.load()
        return case.rules or case.model.graph


def _most_varied_first(sources: "Sequence[CaseSource]") -> "list[CaseSource]":
    """The smoke tier, and then the groups in turn. That soon leaves few mutants for the rest."""
    turns: defaultdict[str, Iterator[int]] = defaultdict(count)

    def order(source: "CaseSource") -> tuple[bool, int]:
        return source.info.tier != "smoke", next(turns[source.info.id.rpartition("/")[0]])

    return sorted(sources, key=order)


def _sources(options: Options, arm_suite: Path | None) -> "Sequence[Scored]":
    from tosa_conformance.generators.importer import find_cases
    from tosa_conformance.workflows.run_setup import cases_from

    if not arm_suite:
        return _most_varied_first(cases_from(options).sources)
    if options.values_of(CASES):
        raise click.UsageError("--arm-suite takes no selection; name a folder inside the suite")
    return [_ArmCase(case) for case in find_cases(arm_suite)]


@click.command()
@shared.takes_options(CASES | OptionSet.JOBS)
@click.option("--arm-suite", type=shared.PATH, help="Use a folder of tests in Arm's layout.")
@click.option("--list", "listing", is_flag=True, help="Print the catalogue, and run nothing.")
@click.option("--catches", is_flag=True, help="Name a case that catches each mutant.")
@click.option("--unusual", is_flag=True, help="Run the legal but unusual implementations instead.")
@click.option(
    "--at-least",
    type=click.FloatRange(0, 100),
    default=0,
    metavar="PERCENT",
    help="Exit 1 if a smaller share of the mistakes, or of the skipped rules, is caught.",
)
def score(
    options: Options,
    arm_suite: Path | None,
    at_least: float,
    *,
    listing: bool,
    catches: bool,
    unusual: bool,
) -> None:
    """Count the deliberately faulty backends that the selected cases catch."""
    from tosa_conformance.verifier.mutants import score as scoring
    from tosa_conformance.verifier.mutants.catalogue import MISTAKES, MUTANTS, SKIPPERS, UNUSUAL
    from tosa_conformance.workflows.run_setup import jobs_from

    if listing:
        click.echo("\n".join(scoring.catalogue_lines()))
        return
    sources = _sources(options, arm_suite)
    names = [
        name for name, each in (UNUSUAL if unusual else MUTANTS).items() if not each.equivalent
    ]
    found = scoring.score_suite(sources, names, jobs_from(options))
    if unusual:
        lines, failed = scoring.unusual_lines(found), bool(found.failed or found.broke)
    else:
        lines = scoring.mutant_lines(found, catches=catches)
        tallies = map(found.tally, (MISTAKES, SKIPPERS))
        failed = any(100 * caught < at_least * total for caught, total in tallies)
    for line in lines:
        shared.echo(line)
    click.get_current_context().exit(int(failed))


COMMANDS = [score]
