"""Turns options into a selection, its cases, and a pool of workers for the backend."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.requirements import LEVEL_NONE, Claim
from tosa_conformance.generators.models.inputs import given_arrays, split_argument
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.backends.registry import BackendSpec
from tosa_conformance.verifier.run import Cases
from tosa_conformance.verifier.workers.pool import DEFAULT_TIMEOUT, MODEL_TIMEOUT, Pool
from tosa_conformance.workflows.case_sources import select_cases
from tosa_conformance.workflows.models.files import ModelFile
from tosa_conformance.workflows.options import BACKEND_KEYS, Options


def selection_from(options: Options) -> Selection:
    claim = Claim(
        _split(options.profile) or None,
        _split(options.extension) or None,
        options.tosa_version or "",
        options.level or LEVEL_NONE.name,
    )
    return Selection(
        options.cases,
        _split(options.op),
        _split(options.dtype),
        options.rank,
        _split(options.tag),
        options.tier,
        claim,
        LATEST_EDITION if options.edition is None else options.edition,
        options.target,
        options.exclude,
        _split(options.exclude_tag),
        options.valid_only,
    )


def _split(values: Sequence[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",")]


def model_from(options: Options) -> ModelFile | None:
    if options.model is None:
        if options.input or options.anonymous:
            raise InputError("--input and --anonymous need a model")
        return None
    given = list(given_arrays(options.input))
    return ModelFile(options.model, given, options.seed or 0, options.anonymous)


def cases_from(options: Options) -> Cases:
    selection, model = selection_from(options), model_from(options)
    return select_cases(selection, options.suite, options.specs, options.seed or 0, model)


def files_read(options: Options) -> list[Path]:
    inputs = (split_argument(each)[1] for each in options.input)
    results = Path(options.backend_folder or "", options.results) if options.results else None
    return [
        *options.expect,
        *options.specs,
        *filter(None, [options.model, options.target, options.suite, results]),
        *inputs,
    ]


def backend_from(options: Options) -> BackendSpec:
    named = {key: value for key in BACKEND_KEYS if (value := getattr(options, key)) is not None}
    if len(named) > 1:
        raise InputError(f"give only one of --{' and --'.join(named)}")
    kind, value = next(iter(named.items()), ("backend", "builtin"))
    if not value.strip():
        raise InputError(f"--{kind} is empty")
    arguments: dict[str, Any] = {}
    for pair in options.backend_option:
        key, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"a backend option is KEY=VALUE, not {pair!r}")
        arguments[key.strip().replace("-", "_")] = text
    exits = {"rejected": options.rejected_exit, "unsupported": options.unsupported_exit}
    for meaning, codes in exits.items():
        if codes and (kind != "command" or not all(0 < code < 256 for code in codes)):
            raise InputError(f"--{meaning}-exit takes codes from 1 to 255, and needs --command")
        if codes:
            arguments[meaning] = list(codes)
    device = {"name": options.device, "version": options.device_version}
    if kind != "results" and any(device.values()):
        raise InputError("--device and --device-version describe --results")
    arguments |= {key: text for key, text in device.items() if text}
    if kind != "backend":
        arguments["folder" if kind == "results" else "command"] = value
    name = value if kind == "backend" else kind
    return BackendSpec(name, arguments, options.partial, options.backend_folder)


def timeout_from(options: Options) -> float:
    usual = MODEL_TIMEOUT if options.model else DEFAULT_TIMEOUT
    return usual if options.timeout is None else options.timeout


def pool_from(options: Options) -> Pool:
    selection = selection_from(options)
    return Pool(
        backend_from(options),
        timeout=timeout_from(options),
        relax=options.relax,
        claim=selection.stated_claim,
        target=selection.device,
    )


def jobs_from(options: Options) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, options.jobs or cores or 1)
