"""Where the front doors get their cases: a stored suite, or specs that are built on demand."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tosa_conformance.core.errors import InputError, unknown, warn
from tosa_conformance.core.version import VERSION
from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.targets.cases import added_cases
from tosa_conformance.suite.case_files import digest
from tosa_conformance.suite.index import load_suite
from tosa_conformance.testcase.case import TARGET, CaseSource
from tosa_conformance.testcase.selection import Selection, Source
from tosa_conformance.testcase.tags import KNOWN_TAGS
from tosa_conformance.verifier.run import Cases
from tosa_conformance.workflows.models.files import ModelFile


def select_cases(
    selection: Selection,
    suite: Path | None,
    specs: Sequence[Path],
    seed: int,
    model: ModelFile | None = None,
) -> Cases:
    """Raises InputError if nothing is selected: an empty run is never a success."""
    sources: Sequence[CaseSource]
    if model:
        if suite or specs:
            raise InputError("a model gives the cases; leave out the suite and the specs")
        sources, identity, whole = model.cases(selection), model.identity(), False
        origin = f"the model {model.path}"
    elif suite is None:
        sources = planned = _planned(selection, specs, seed)
        files = {case.place.file for case in planned if TARGET not in case.info.tags}
        contents = sorted(digest(path.read_bytes()) for path in files)
        identity, whole = digest(repr((VERSION, seed, contents)).encode()), not specs
        named = f"the specs {', '.join(map(str, specs))}" if specs else "the built-in specs"
        origin = f"{named}, seed {seed}"
    elif specs or seed:
        raise InputError("a stored suite has its cases already; leave out the specs and the seed")
    else:
        stored = load_suite(suite)
        selection = replace(selection, edition=min(selection.edition, stored.edition))
        sources = selection.apply(stored.cases, stored=True)
        identity, whole, origin = stored.identity, stored.whole, f"the stored suite {suite}"
    sources, outside = _inside_target(selection, sources)
    catalogue = partial(existing_cases, suite=suite, specs=specs)
    whole = whole and selection.is_whole
    return Cases(sources, identity, selection, whole, outside, origin, catalogue)


def existing_cases(
    selection: Selection, suite: Path | None = None, specs: Sequence[Path] = ()
) -> list[CaseSource]:
    """An expectation file may be shared by runs of the built-in cases and of the user's own."""
    stored = selection.apply(load_suite(suite).cases, stored=True) if suite else []
    return [*stored, *(plan_cases(selection, specs) if specs else ()), *plan_cases(selection)]


def planned_cases(selection: Selection, specs: Sequence[Path], seed: int) -> list[PlannedCase]:
    return _inside_target(selection, _planned(selection, specs, seed))[0]


def _planned(selection: Selection, specs: Sequence[Path], seed: int) -> list[PlannedCase]:
    target = selection.device  # a mistake in it is reported before the long work
    planned = plan_cases(selection, specs, seed)
    return planned + added_cases(selection, target, seed) if target and not specs else planned


def _inside_target(
    selection: Selection, sources: Sequence[Source]
) -> tuple[list[Source], dict[str, int]]:
    _check_selected(selection, sources)
    inside, outside = selection.device.split(sources) if selection.device else (list(sources), {})
    if not inside:
        raise InputError(f"every selected case lies outside the target: {', '.join(outside)}")
    return inside, outside


def _check_selected(selection: Selection, sources: Sequence[CaseSource]) -> None:
    if not sources:
        typos = "".join(
            f"; {unknown('tag', tag, KNOWN_TAGS)}"
            for tag in selection.tags
            if tag not in KNOWN_TAGS
        )
        raise InputError(f"no case matches the selection; `list` shows the ids{typos}")
    if unused := selection.unused_terms([source.info for source in sources]):
        warn(f"no selected case matches {', '.join(unused)}")
