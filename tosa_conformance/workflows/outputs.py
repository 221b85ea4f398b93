"""The files that a run writes beside its report: checked before it starts, and written after."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tosa_conformance.core.errors import InputError
from tosa_conformance.formats.saving import append_text, check_writable, write_text
from tosa_conformance.suite.case_files import MANIFEST
from tosa_conformance.suite.index import INDEX
from tosa_conformance.verifier.reports import html, junit, markdown
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.workflows.options import Options


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path] = ()) -> None:
    """Refuse a file that cannot be written, or that would replace another of ours."""
    taken = {path.resolve(): "an input of this command" for path in inputs}
    for key, path in outputs.items():
        if path is None:
            continue
        check_writable(path)
        target = path.resolve()
        if target.is_file() and (target.name == INDEX or _is_in_case_folder(target)):
            raise InputError(f"--{key} {path} would replace a file of a suite")
        if target.is_file() or not target.exists():  # a device takes any number of outputs
            if target in taken:
                raise InputError(f"--{key} {path} would replace {taken[target]}")
            taken[target] = f"the file of --{key}"


def _is_in_case_folder(path: Path) -> bool:
    return path.suffix in (".json", ".npy", ".tosa") and path.with_name(MANIFEST).exists()


def write_views(reports: Sequence[Report], options: Options) -> None:
    for path, view in (options.junit, junit), (options.markdown, markdown), (options.html, html):
        if path and view is markdown and _is_step_summary(path):
            append_text(path, "\n" + view.render(reports))
        elif path:
            write_text(path, view.render(reports))


def _is_step_summary(path: Path) -> bool:
    """Other commands of a GitHub step write to that file too."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    return bool(summary and Path(summary).resolve() == path.resolve())
