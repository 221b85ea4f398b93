"""Saves failures as a suite in which each case folder is ready to attach to a bug report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tosa_conformance.core.errors import Unsupported
from tosa_conformance.formats import reproduce
from tosa_conformance.formats.tensor_files import tensor_bytes
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.generators.writer import extend_suite
from tosa_conformance.suite import desc
from tosa_conformance.suite.case_files import MLIR_FILE, NOTES
from tosa_conformance.suite.index import StoredCase
from tosa_conformance.testcase.describe import describe_array, describe_case
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.reports.markdown import block, code
from tosa_conformance.verifier.reports.summary import about_repeat
from tosa_conformance.verifier.results import Outcome
from tosa_conformance.verifier.workers.runner import Runner
from tosa_conformance.workflows.reducer import Failure

_SCRIPT = Path(reproduce.__file__)


def save(failures: Sequence[Failure], runner: Runner, folder: Path, rerun: str) -> list[StoredCase]:
    files = {failure.case.id: dict(_files(failure, runner, rerun)) for failure in failures}
    # A twin would only be needed to credit a rejection, and these cases got none.
    cases = [replace(f.case, info=replace(f.case.info, twin=None)) for f in failures]
    return extend_suite(cases, folder, lambda case: files[case.id])


def _files(failure: Failure, runner: Runner, rerun: str) -> Iterator[tuple[str, bytes]]:
    case, result, backend = failure.case, failure.result, runner.backend
    with suppress(ValueError):  # MLIR cannot express every invalid graph
        yield MLIR_FILE, case.model.mlir().encode()
    paragraphs = [
        f"# {case.info.op}: {result.outcome} on {code(f'{backend.name} {backend.version}')}",
        block(result.message or result.outcome),
        *filter(None, [about_repeat(result) and code(about_repeat(result))]),
        "## The case",
        block(describe_case(case)),
    ]
    declared = list(case.model.signature.outputs.values())
    for number, outputs in enumerate(result.outputs or ()):
        for index, array in enumerate(outputs):
            name = desc.file_name("actual", index, number)
            dtype = declared[index].dtype if index < len(declared) else None
            yield from tensor_bytes(name, array, dtype).items()
            paragraphs += [f"## What it gave for output {index}", block(describe_array(array))]
    paragraphs += [
        "## To reproduce",
        "The graph is in `test.tosa` and `test.mlir`, and `desc.json` names its inputs. "
        "Arm's reference model runs it with `--test_desc desc.json`. With tosa-conformance:",
        block(rerun),
    ]
    if given := dict(_as_given(failure, runner)):
        yield from (*given.items(), (_SCRIPT.name, _SCRIPT.read_bytes()))
        paragraphs.append(
            f"The backend was given {' and '.join(map(code, given))}. "
            f"{code(_SCRIPT.name)} runs that with only NumPy and the runtime."
        )
    yield NOTES, ("\n\n".join(paragraphs) + "\n").encode()


def _as_given(failure: Failure, runner: Runner) -> Iterator[tuple[str, bytes]]:
    """The graph in each other format that the backend asked for."""
    formats = failure.result.formats
    if not formats and failure.result.outcome in (Outcome.CRASH, Outcome.TIMEOUT):
        # That was lost with its process, so a graph that gives no trouble has to tell.
        (simplest, *_) = plan_cases(Selection("reshape/adapter_round_trip"))
        formats = runner.attempt(simplest.load()).formats
    for suffix in formats:
        with suppress(Unsupported):  # that may be the very failure
            yield f"model.{suffix}", failure.case.model.file(suffix)
