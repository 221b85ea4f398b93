"""The functions of the public Python API. The package itself exports them."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.core.requirements import Claim
from tosa_conformance.generators.models.inputs import Given, given_arrays
from tosa_conformance.generators.writer import write_suite
from tosa_conformance.testcase.case import Case, Loaded
from tosa_conformance.testcase.model import Model
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.backend import Backend
from tosa_conformance.verifier.backends.registry import BackendSpec, as_backend
from tosa_conformance.verifier.judge.answer import Answer, take_outputs
from tosa_conformance.verifier.judge.outcome import judge_answer
from tosa_conformance.verifier.judge.tolerance import Rules, relaxations
from tosa_conformance.verifier.reports.report import Report
from tosa_conformance.verifier.results import Result
from tosa_conformance.verifier.workers.runner import InProcess
from tosa_conformance.workflows.baselines import GateFiles
from tosa_conformance.workflows.case_sources import Origin
from tosa_conformance.workflows.generate import generate_suite
from tosa_conformance.workflows.models.files import ModelFile
from tosa_conformance.workflows.outputs import check_outputs
from tosa_conformance.workflows.plan import RunPlan
from tosa_conformance.workflows.verify import verify as verify_plan

PathLike: TypeAlias = str | os.PathLike[str]
Inputs: TypeAlias = Sequence[Array | PathLike] | Mapping[str, Array | PathLike]
RunFunction: TypeAlias = Callable[[Model, Sequence[Array]], Any]


def generate(
    folder: PathLike,
    selection: Selection | None = None,
    *,
    specs: Sequence[PathLike] = (),
    seed: int = 0,
    jobs: int = 1,
    model: PathLike | None = None,
    inputs: Inputs = (),
    anonymous: bool = False,
    function: str | None = None,
) -> str:
    """Write a suite, and return its identity hash."""
    write = partial(write_suite, destination=Path(folder), jobs=jobs)
    if file := _model(model, inputs, seed, anonymous, function):
        found = Origin(None, _paths(specs), seed, file).select(selection or Selection())
        return write(found.sources).identity
    return generate_suite(selection or Selection(), _paths(specs), seed, write).identity


def cases(
    selection: Selection | None = None,
    *,
    suite: PathLike | None = None,
    specs: Sequence[PathLike] = (),
    seed: int = 0,
    model: PathLike | None = None,
    inputs: Inputs = (),
    anonymous: bool = False,
    function: str | None = None,
) -> Iterator[Case]:
    """Load cases from a suite, or build them from specs or a model, one at a time."""
    file = _model(model, inputs, seed, anonymous, function)
    found = Origin(_path(suite), _paths(specs), seed, file).select(selection or Selection())
    return (source.load() for source in found.sources)


def judge(
    case: Case, *outputs: Any, relax: Sequence[str] = (), claim: Claim | None = None
) -> Result:
    """Judge the outputs that an implementation gave: one argument for each invocation."""
    if len(outputs) != len(case.invocations):
        raise InputError(f"{case.id} has {len(case.invocations)} invocations, not {len(outputs)}")
    answer = Answer([take_outputs(each, case.model.signature.outputs) for each in outputs])
    return judge_answer(case, answer, Rules(relaxations(relax), (claim or Claim()).precision))


def run(
    case: Case,
    backend: Backend | RunFunction,
    *,
    twin: Case | None = None,
    relax: Sequence[str] = (),
) -> Result:
    """Run one case in this process. A rejection is `inconclusive` without the valid twin."""
    if twin and twin.id != case.info.twin:
        raise InputError(f"{twin.id} is not the twin of {case.id}")
    runner = InProcess(as_backend(backend), relax=relax)
    (result,) = runner.run([Loaded(case)])
    result.apply_twin_rule(runner.attempt(twin).outcome if twin else None)
    return result


def verify(
    backend: str | type[Backend] | RunFunction = "builtin",
    selection: Selection | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    suite: PathLike | None = None,
    specs: Sequence[PathLike] = (),
    seed: int = 0,
    jobs: int = 1,
    timeout: float | None = None,
    relax: Sequence[str] = (),
    expect: Sequence[PathLike] = (),
    report: PathLike | None = None,
    model: PathLike | None = None,
    inputs: Inputs = (),
    anonymous: bool = False,
    function: str | None = None,
    reproducers: PathLike | None = None,
    seconds: float | None = None,
    pack: int = 1,
) -> Report:
    """Run a backend in worker processes, as the `verify` command does."""
    name = backend if isinstance(backend, str) else _import_path(backend)
    plan = RunPlan(
        BackendSpec(name, options or {}),
        selection or Selection(),
        Origin(_path(suite), _paths(specs), seed, _model(model, inputs, seed, anonymous, function)),
        files=GateFiles(_paths(expect)),
        relax=relax,
        timeout=timeout,
        jobs=jobs,
        seconds=seconds,
        pack=pack,
        report=_path(report),
        reproducers=_path(reproducers),
    )
    check_outputs({"report": plan.report}, plan.files_read())
    found = verify_plan(plan, diagnoses=report is not None)  # only a report shows the causes
    for line in found.header.untested:
        warn(line)
    return found


def _model(
    path: PathLike | None, inputs: Inputs, seed: int, anonymous: bool, function: str | None
) -> ModelFile | None:
    given, arguments = list[Given](), []
    for number, (name, each) in enumerate(_named(inputs)):
        arguments.append(_argument(name, each if _is_file(each) else f"SAVE_ARRAY_{number}_AS.npy"))
        if _is_file(each):
            given += given_arrays(arguments[-1:])
        else:
            given.append(Given.of_array(name, f"input {name or number}", np.asarray(each)))
    if path is None and (given or anonymous or function):
        raise InputError("`inputs`, `function` and `anonymous` need a model")
    return (
        None if path is None else ModelFile(Path(path), given, seed, anonymous, arguments, function)
    )


def _named(inputs: Inputs) -> list[tuple[str | None, Any]]:
    if isinstance(inputs, Mapping):
        return list(inputs.items())
    is_one = _is_file(inputs) or isinstance(inputs, np.ndarray)
    return [(None, inputs)] if is_one else [(None, each) for each in inputs]


def _is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _argument(name: str | None, file: PathLike) -> str:
    return f"{name}={os.fspath(file)}" if name else os.fspath(file)


def _import_path(target: Any) -> str:
    name = getattr(target, "__qualname__", "")
    if not name.isidentifier():
        raise InputError("a worker imports its backend, so give a top-level class or function")
    module = inspect.getfile(target) if target.__module__ == "__main__" else target.__module__
    return f"{module}:{name}"


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _paths(paths: Sequence[PathLike] | PathLike) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
