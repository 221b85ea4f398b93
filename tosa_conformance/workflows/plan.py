"""All that decides a run. The command line, the API and pytest each make one, and no more."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tosa_conformance.core import limits
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.redaction import Secrets
from tosa_conformance.generators.models.inputs import split_argument
from tosa_conformance.testcase.case import CaseSource
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.backend import Backend
from tosa_conformance.verifier.backends.registry import BackendSpec
from tosa_conformance.verifier.judge.tolerance import relaxations
from tosa_conformance.verifier.workers.pool import DEFAULT_TIMEOUT, MODEL_TIMEOUT, Pool
from tosa_conformance.verifier.workers.runner import InProcess
from tosa_conformance.workflows.baselines import GateFiles
from tosa_conformance.workflows.case_sources import Origin

# The options of the backends that have flags of their own, and the flag that gives each.
_FLAGS = {
    "command": {
        "command": "command",
        "rejected": "rejected-exit",
        "unsupported": "unsupported-exit",
    },
    "process": {"command": "process"},
    "results": {"folder": "results", "name": "device", "version": "device-version"},
}


@dataclass(frozen=True)
class RunPlan:
    backend: BackendSpec
    selection: Selection
    origin: Origin
    files: GateFiles = field(default_factory=GateFiles)
    relax: Sequence[str] = ()
    timeout: float | None = None
    jobs: int = 1
    seconds: float | None = None  # after which no case starts
    pack: int = 1  # the most cases in one graph
    report: Path | None = None
    shard: tuple[int, int] = (1, 1)
    fail_fast: bool = False
    resume: bool = False
    last_failed: bool = False
    reproducers: Path | None = None  # where a model's failing layer is saved

    def __post_init__(self) -> None:
        object.__setattr__(self, "relax", relaxations(self.relax))
        if self.seconds is not None and not self.seconds > 0:
            raise InputError(f"--seconds takes a positive number, not {self.seconds}")
        if type(self.pack) is not int or not 1 <= self.pack <= limits.MAX_PACK:
            raise InputError(f"--pack takes from 1 to {limits.MAX_PACK:,} cases, not {self.pack}")
        if self.pack > 1 and self.backend.is_recorded:
            raise InputError("--results has an answer for each case, so it takes no --pack")
        if self.seconds and self.files.written:
            raise InputError(
                "--seconds runs other cases each time, so it cannot make a baseline; "
                "give --sample instead"
            )
        if self.resume and (self.last_failed or not self.report):
            raise InputError(
                "--resume needs the --report of the interrupted run, and no --last-failed"
            )

    def pool(self) -> Pool:
        usual = MODEL_TIMEOUT if self.origin.model else DEFAULT_TIMEOUT
        return Pool(
            self.backend,
            timeout=usual if self.timeout is None else self.timeout,
            records_build=self.report is not None,
            **self._judging(),
        )

    def in_process(self, backend: Backend) -> InProcess:
        return InProcess(backend, partial=self.backend.partial, **self._judging())

    def _judging(self) -> dict[str, Any]:
        selection = self.selection
        return {"relax": self.relax, "claim": selection.stated_claim, "target": selection.device}

    def catalogue(self, selection: Selection) -> list[CaseSource]:
        """The cases that exist for such a run, whether this one has them or not."""
        return self.origin.catalogue(selection, self.selection.device)

    def files_read(self) -> list[Path]:
        origin, spec = self.origin, self.backend
        paths = [*self.files.only_read, *origin.specs, origin.suite, self.selection.target]
        if origin.model:
            paths += [origin.model.path, *(split_argument(a)[1] for a in origin.model.arguments)]
        if spec.is_recorded:
            paths.append(Path(spec.folder or "", spec.options.get("folder", "")))
        return [Path(path) for path in paths if path]

    def rerun_command(self, suite: Path | None = None) -> str:
        """With an id added, it runs that case alike from this folder, and replaces no file.

        It takes the cases of `suite` instead, if that is given.
        """
        plan = replace(self, origin=Origin(suite)) if suite else self
        words = ["tosa-conformance", "verify", "--no-settings"]
        for flag, value in (*plan._origin_flags(), *plan._backend_flags(), *plan._judging_flags()):
            for each in filter(None, value if isinstance(value, list | tuple) else [value]):
                words += [f"--{flag}"] if each is True else [f"--{flag}", str(each)]
        return shlex.join(map(Secrets(self.backend.options).hidden_in, words))

    def _origin_flags(self) -> Iterator[tuple[str, Any]]:
        origin = self.origin
        yield from (("suite", origin.suite), ("specs", list(origin.specs)), ("seed", origin.seed))
        if model := origin.model:
            yield from (("model", model.path), ("input", list(model.arguments)))
            yield from (("anonymous", model.seeded_weights), ("function", model.function))

    def _backend_flags(self) -> Iterator[tuple[str, Any]]:
        spec, flags = self.backend, _FLAGS.get(self.backend.name, {})
        yield "backend", not flags and spec.name
        for key, value in spec.public_options.items():
            yield (flags[key], value) if key in flags else ("backend-option", f"{key}={value}")
        yield from (("backend-folder", spec.folder), ("partial", spec.partial))

    def _judging_flags(self) -> Iterator[tuple[str, Any]]:
        claim = self.selection.claim
        yield from (("timeout", self.timeout), ("relax", self.relax))
        yield "tosa-version", claim.states_version and claim.version
        yield "target", self.selection.target
