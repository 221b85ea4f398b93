"""A model's file with its inputs, from reading it to its cases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tosa_conformance.core import limits
from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.core.progress import stage
from tosa_conformance.core.version import VERSION
from tosa_conformance.formats.read_model import Flaw, ReadModel
from tosa_conformance.formats.text import read_bytes
from tosa_conformance.generators.models.anonymous import KEPT, anonymous
from tosa_conformance.generators.models.cases import ModelCase, ModelCases
from tosa_conformance.generators.models.flaws import described
from tosa_conformance.generators.models.inputs import Given, matched_inputs
from tosa_conformance.generators.models.running import ModelRun, run_model
from tosa_conformance.generators.models.seeded import with_seeded_constants
from tosa_conformance.generators.models.settling import settled
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.case import WHOLE_MODEL
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.workflows.models.converters import SUFFIXES, read_model

_ONLY_LAYERS = "`verify` still tests its valid layers, and 'model/*/[0-9]*' selects them."
_CHECK_TOLERANCE = 1e-3  # for a float that a test's author has rounded


@dataclass(frozen=True)
class ModelFile:
    path: Path
    given: Sequence[Given] = ()
    seed: int = 0
    seeded_weights: bool = False
    arguments: Sequence[str] = ()  # that give the same inputs on the command line
    function: str | None = None  # or signature, if the file has several

    @cached_property
    def model(self) -> ReadModel:
        """With a valid graph of static sizes, and with the given inputs among its own."""
        with stage("Reading the model"):
            model = read_model(self.path, self.function, self.given)
            given = matched_inputs(model, self.given)
            if self.seeded_weights or given:
                model.checks = {}
            model.inputs |= given
            with self._named_in_errors():
                model = settled(model, model.inputs)
        if model.elided:
            warn(
                f"{self.path} lacks the data of {len(model.elided):,} constant(s), so it is made up"
            )
            model.graph = with_seeded_constants(model.graph, set(model.elided), self.seed)
        return model

    @property
    def origin(self) -> str:
        model, words = self.model, f"the model {self.path}"
        words += f", function {self.function}" if self.function else ""
        if model.converter:
            words = f"the TOSA graph that {model.converter} made of {words}, and not that file"
        return words + ", with made-up constants" * bool(model.elided)

    @stage("Running the model on the oracle")
    def cases(self, selection: Selection, *, takes_flaws: bool = False) -> list[ModelCase]:
        """Raises InputError for a flawed model, unless only layers are selected or it may be."""
        model, inputs = self._to_run()
        with self._named_in_errors():
            cases, run = ModelCases(self.path.stem, model, inputs, self.seed).select(selection)
        self._compare_with_checks(run)
        if not (flaws := model.flaws + run.flaws):
            return cases
        text, layers = described(flaws), [c for c in cases if WHOLE_MODEL not in c.info.tags]
        if not layers or (len(layers) < len(cases) and not takes_flaws):
            has_layers = layers or (
                any(not node.is_constant for node in model.graph.main.nodes) and not run.broken
            )
            raise InputError(f"{self.path}: {text}" + f"\n{_ONLY_LAYERS}" * bool(has_layers))
        warn(f"{self.path}: {text}")
        return [c.with_flaws(text) if WHOLE_MODEL in c.info.tags else c for c in cases]

    @stage("Running the model on the oracle")
    def flaws(self) -> list[Flaw]:
        model, inputs = self.model, self.model.inputs
        try:
            run = run_model(model.graph, inputs, self.seed, (), model.stand_ins)
        except InputError as error:
            warn(f"{self.path} was not run, so it may have an undefined result: {error}")
            return model.flaws
        self._compare_with_checks(run)
        return model.flaws + run.flaws

    def _to_run(self) -> tuple[ReadModel, dict[str, Array]]:
        model = self.model
        if self.seeded_weights:
            if self.given:
                warn("with --anonymous, only the shapes of the given inputs are used")
            warn(f"--anonymous replaces the model's values, but keeps {KEPT}")
            return replace(model, graph=anonymous(model.graph, self.seed)), {}
        absent = [n for n in model.graph.main.inputs if n not in {*model.inputs, *model.stand_ins}]
        if self.given and absent:
            warn(f"no file is given for {', '.join(map(repr, absent))}, so seeded values are used")
        return model, model.inputs

    @np.errstate(all="ignore")
    def _compare_with_checks(self, run: ModelRun) -> None:
        """A test that expects what the specification does not give would blame a right backend."""
        model = self.model
        is_as_written = model.inputs.keys() >= set(model.graph.main.inputs) and not model.elided
        for name, stated in model.checks.items() if is_as_written and not run.broken else ():
            if (found := run.values.get(name)) is not None and not _is_close(found, stated):
                warn(f"{self.path} expects other values of {name!r} than the specification gives")

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None

    def identity(self) -> str:
        inputs = [(each.name, digest(*each.contents())) for each in self.given]
        settings = repr((VERSION, inputs, self.seed, self.seeded_weights, self.function)).encode()
        return digest(read_bytes(self.path, limits.MAX_GRAPH_BYTES), settings)


def _is_close(found: Array, stated: Array) -> bool:
    if (found.shape, found.dtype) != (stated.shape, stated.dtype) or found.dtype.names:
        return False
    margin = 0 if found.dtype.kind in "biu" else _CHECK_TOLERANCE
    wide = (each.astype(np.float64) for each in (found, stated))
    return bool(np.allclose(next(wide), next(wide), margin, margin, equal_nan=True))


def is_model(path: Path) -> bool:
    """As against Arm's tests: a folder of them, or one desc.json under any name."""
    if not path.is_file() or path.suffix.lower() not in SUFFIXES or path.name == "desc.json":
        return False
    could_be_desc = path.suffix.lower() == ".json" and path.stat().st_size <= limits.MAX_TEXT_BYTES
    return not (could_be_desc and b'"tosa_file"' in read_bytes(path, limits.MAX_TEXT_BYTES))
