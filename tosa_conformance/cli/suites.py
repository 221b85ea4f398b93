"""Commands that write a suite."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tosa_conformance.cli import shared
from tosa_conformance.core.errors import warn
from tosa_conformance.core.progress import counted
from tosa_conformance.workflows.options import CASES, Options, OptionSet

if TYPE_CHECKING:
    from tosa_conformance.generators.writer import Buildable, Written
    from tosa_conformance.testcase.case import Case

_output_option = click.option(
    "-o",
    "--output",
    type=shared.PATH,
    default="output/suite",
    show_default=True,
    help="A new or empty folder, a new .zip file, or a suite to replace.",
)
_mlir_option = click.option(
    "--mlir",
    type=click.Choice(["21", "24"]),
    is_flag=False,
    flag_value="24",
    help="Add each graph as test.mlir, as this version of LLVM spells it: 24 unless given.",
)


def _mlir_file(llvm: int, case: "Case") -> dict[str, bytes]:
    from tosa_conformance.suite.case_files import MLIR_FILE

    try:
        return {MLIR_FILE: case.model.mlir(llvm).encode()}
    except ValueError:
        return {}  # `_write` says how many cases have no such file


def _write(
    sources: Sequence["Buildable"],
    options: Options,
    output: Path,
    mlir: str | None,
    **settings: Any,
) -> "Written":
    from tosa_conformance.generators.writer import write_suite
    from tosa_conformance.suite.case_files import MLIR_FILE
    from tosa_conformance.suite.index import load_suite
    from tosa_conformance.verifier.reports.summary import cases
    from tosa_conformance.workflows.run_setup import jobs_from

    extra_files = partial(_mlir_file, int(mlir)) if mlir else None
    suite = write_suite(
        sources, output, jobs=jobs_from(options), extra_files=extra_files, **settings
    )
    click.echo(f"Wrote {cases(suite.size)} to {output} (suite {suite.identity[:12]}).")
    if mlir:
        stored = load_suite(suite.path).cases
        left_out = sum(MLIR_FILE not in case.manifest()["files"] for case in stored)
        if left_out:
            click.echo(f"No {MLIR_FILE} for {cases(left_out)} that MLIR cannot express.")
    return suite


@click.command()
@shared.takes_options(OptionSet.SELECTION | OptionSet.SEED | OptionSet.JOBS)
@_output_option
@_mlir_option
def generate(options: Options, output: Path, mlir: str | None) -> None:
    """Write the selected cases as a suite, with their expected outputs."""
    from tosa_conformance.workflows.generate import generate_suite
    from tosa_conformance.workflows.run_setup import selection_from

    write = partial(_write, options=options, output=output, mlir=mlir)
    generate_suite(selection_from(options), options.specs, options.seed or 0, write)


def _model_to_import(arguments: dict[str, Any]) -> dict[str, Any]:
    from tosa_conformance.workflows.models.files import is_model

    return {"model": arguments["folder"]} if is_model(arguments["folder"]) else {}


@click.command("import")
@click.argument("folder", metavar="MODEL_OR_FOLDER", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--skip-unsupported",
    is_flag=True,
    help="Leave out tests with removed or unknown operators, and count them.",
)
@shared.takes_options(OptionSet.INPUTS | OptionSet.SEED | OptionSet.JOBS, _model_to_import)
@_output_option
@_mlir_option
def import_tests(
    options: Options, folder: Path, output: Path, mlir: str | None, *, skip_unsupported: bool
) -> None:
    """Make a suite of a model and its layers, or of tests in Arm's layout."""
    from collections import Counter

    from tosa_conformance.core.errors import InputError, OutOfScopeError
    from tosa_conformance.generators.importer import find_cases
    from tosa_conformance.generators.twins import with_twins
    from tosa_conformance.suite.index import load_suite
    from tosa_conformance.verifier.reports.summary import cases
    from tosa_conformance.workflows.run_setup import cases_from

    if options.model:
        _write(cases_from(options).sources, options, output, mlir)
        return
    if given := options.values_of(OptionSet.INPUTS | OptionSet.SEED):
        raise InputError(f"--{next(iter(given))} is for a model, and {folder} is none")
    found = find_cases(folder)
    kept = [case for case in found if case.is_in_scope()] if skip_unsupported else found
    if skipped := len(found) - len(kept):
        click.echo(f"Left out {cases(skipped)} with removed or unknown operators.")
    try:
        suite = _write(kept, options, output, mlir, complete=with_twins)
    except OutOfScopeError as error:
        raise InputError(f"{error}; --skip-unsupported leaves such tests out") from None
    notes: Counter[str] = Counter()
    for case in load_suite(suite.path).cases:
        if {"disputed", "unjudged"} & set(case.info.tags):
            manifest = case.manifest()
            dispute = ", though desc.json says otherwise" if "disputed" in case.info.tags else ""
            notes[f"{manifest['verdict']}{dispute}. {manifest['reason']}".strip()] += 1
    for note, count in notes.most_common():
        shared.echo(f"{cases(count)} with the verdict {note}")


def _byte_count(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,10}) ?([km]?)(i?b)?", text.strip().lower())
    if not found:
        raise click.BadParameter(f"{text!r} is no size such as 65536, 512K or 2M")
    return int(found[1]) << {"": 0, "k": 10, "m": 20}[found[2]]


def _budget_option(memory: str, usual: str, about: str) -> shared.Decorator:
    about += f" Default: {usual}, or as much as a case inside the --target needs."
    return click.option(f"--{memory}", callback=_byte_count, help=about, metavar="BYTES")


@click.command()
@shared.takes_options(CASES)
@click.option(
    "--format",
    "suffix",
    type=click.Choice(["c", "onnx", "tflite"], case_sensitive=False),
    default="c",
    show_default=True,
)
@_budget_option("flash", "1M", "The room for one chunk's constant data and the runner.")
@_budget_option("ram", "256K", "The room for the tensors of one case.")
@click.option("--tflite", is_flag=True, help="With --format c, carry each graph as a .tflite file.")
@click.option("-o", "--output", type=shared.PATH, help="A folder. Default: output/FORMAT.")
def export(
    options: Options,
    suffix: str,
    flash: int | None,
    ram: int | None,
    output: Path | None,
    *,
    tflite: bool,
) -> None:
    """Write the selected cases as C for a board, or as ONNX or TFLite files for a lab."""
    from tosa_conformance.workflows.run_setup import cases_from

    if suffix != "c" and (flash, ram, tflite) != (None, None, False):
        raise click.UsageError("--flash, --ram and --tflite are for --format c")
    found, output = cases_from(options), output or Path("output", suffix)
    for edge in found.untested:
        warn(edge)
    loaded = (source.load() for source in counted("Exporting", found.sources))
    if suffix == "c":
        _export_c(loaded, options, flash, ram, output, as_tflite=tflite)
    else:
        _export_files(loaded, suffix, output)


def _export_files(loaded: Iterable["Case"], suffix: str, output: Path) -> None:
    from tosa_conformance.suite.lab import INDEX, export_files
    from tosa_conformance.verifier.reports.summary import cases

    done = export_files(loaded, output, suffix)
    shared.echo(f"Wrote {cases(len(done.cases))} to {output}.")
    if done.declined:
        shared.echo(
            f"The format cannot express {cases(len(done.declined))}, so give `verify --results` "
            f"--partial too. {output / INDEX} has the reasons."
        )


def _export_c(
    loaded: Iterable["Case"],
    options: Options,
    flash: int | None,
    ram: int | None,
    output: Path,
    *,
    as_tflite: bool,
) -> None:
    from tosa_conformance.suite.board.export import INDEX, Budget, export_c
    from tosa_conformance.verifier.reports.summary import cases

    # A device must take every case inside its target, so our own guess may leave none out.
    budget = Budget(
        1 << 20 if flash is None else flash,
        256 << 10 if ram is None else ram,
        flash_stretches=flash is None and options.target is not None,
        ram_stretches=ram is None and options.target is not None,
    )
    done = export_c(loaded, output, budget, as_tflite=as_tflite)
    chunks = "1 chunk" if len(done.chunks) == 1 else f"{len(done.chunks):,} chunks"
    shared.echo(f"Wrote {cases(done.exported)} to {output}, in {chunks}.")
    most_flash, most_ram = max(c.flash for c in done.chunks), max(c.ram for c in done.chunks)
    shared.echo(f"A chunk needs up to {most_flash:,} bytes of flash, and {most_ram:,} of RAM.")
    if done.declined:
        shared.echo(
            f"TFLite cannot express {cases(len(done.declined))}, so the board will report them as "
            f"unsupported. {output / INDEX} has the reasons."
        )
    if done.unfit:
        shared.echo(
            f"No chunk has room for {cases(len(done.unfit))}, so `verify` will have no "
            f"answer to them. {output / INDEX} lists them. Give more room, or select fewer."
        )


COMMANDS = [generate, import_tests, export]
