"""Turns the options that users type into a selection, its cases, and the plan of a run."""

import os
import re
from collections.abc import Sequence
from typing import Any

from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.core.errors import InputError
from tosa_conformance.core.requirements import LEVEL_NONE, Claim
from tosa_conformance.generators.models.inputs import given_arrays
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.verifier.backends.registry import BackendSpec
from tosa_conformance.workflows.baselines import GateFiles
from tosa_conformance.workflows.case_sources import Cases, Origin
from tosa_conformance.workflows.models.files import ModelFile
from tosa_conformance.workflows.options import BACKEND_KEYS, Options
from tosa_conformance.workflows.plan import RunPlan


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
        options.sample,
    )


def _split(values: Sequence[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",")]


def model_from(options: Options) -> ModelFile | None:
    if options.model is None:
        if options.input or options.anonymous or options.function:
            raise InputError("--input, --function and --anonymous need a model")
        return None
    given = list(given_arrays(options.input))
    return ModelFile(
        options.model, given, options.seed or 0, options.anonymous, options.input, options.function
    )


def origin_from(options: Options) -> Origin:
    return Origin(options.suite, options.specs, options.seed or 0, model_from(options))


def cases_from(options: Options) -> Cases:
    selection = selection_from(options)
    return origin_from(options).select(selection)


def plan_from(options: Options) -> RunPlan:
    return RunPlan(
        backend_from(options),
        selection_from(options),
        origin_from(options),
        files=files_from(options),
        relax=options.relax,
        timeout=options.timeout,
        jobs=jobs_from(options),
        seconds=options.seconds,
        pack=1 if options.pack is None else options.pack,
        report=options.report,
        shard=_shard(options.shard),
        fail_fast=options.fail_fast,
        resume=options.resume,
        last_failed=options.last_failed,
        reproducers=options.reproducers,
    )


def files_from(options: Options) -> GateFiles:
    return GateFiles(options.expect, options.write_baseline, options.prune_baseline)


def _shard(text: str | None) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", "1/1" if text is None else text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"a shard is I/N with I from 1 to N, not {text!r}")
    return int(found[1]), int(found[2])


def backend_from(options: Options) -> BackendSpec:
    named = {key: value for key in BACKEND_KEYS if (value := getattr(options, key)) is not None}
    if len(named) > 1:
        raise InputError(f"give only one of --{' and --'.join(named)}")
    kind, value = next(iter(named.items()), ("backend", "builtin"))
    if not value.strip():
        raise InputError(f"--{kind} is empty")
    arguments: dict[str, Any] = {}
    for number, pair in enumerate(options.backend_option, start=1):
        key, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"a backend option is KEY=VALUE, but number {number} has no =")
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


def jobs_from(options: Options) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, options.jobs or cores or 1)
