"""Turns the options that the command line and the pytest plugin share into objects."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tosa_conformance.editions import LATEST_EDITION
from tosa_conformance.errors import InputError
from tosa_conformance.requirements import Claim
from tosa_conformance.selection import Selection
from tosa_conformance.settings import BACKEND_KEYS
from tosa_conformance.sources import select_cases
from tosa_conformance.verifier.backends import BackendSpec
from tosa_conformance.verifier.pool import DEFAULT_TIMEOUT, Pool
from tosa_conformance.verifier.run import Cases

# The options that decide what a single case does.
_FOR_RERUN = (
    "backend", "command", "process", "results", "backend_folder", "backend_option", "rejected_exit",
    "unsupported_exit", "partial", "timeout", "relax", "tosa_version", "suite", "specs", "seed",
)  # fmt: skip


def selection_from(options: Mapping[str, Any]) -> Selection:
    def listed(key: str) -> list[str]:
        return [part.strip() for value in options.get(key) or () for part in value.split(",")]

    limits = {"version": options.get("tosa_version"), "level": options.get("level")}
    claim = Claim(
        listed("profile") or None,
        listed("extension") or None,
        **{key: value for key, value in limits.items() if value},
    )
    ids, ranks = options.get("cases") or (), options.get("rank") or ()
    edition = LATEST_EDITION if options.get("edition") is None else options["edition"]
    tags, tier = listed("tag"), options.get("tier")
    return Selection(ids, listed("op"), listed("dtype"), ranks, tags, tier, claim, edition)


def backend_from(options: Mapping[str, Any]) -> BackendSpec:
    named = [key for key in BACKEND_KEYS if options.get(key) is not None]
    if len(named) > 1:
        raise InputError(f"give only one of --{' and --'.join(named)}")
    kind = named[0] if named else "backend"
    if named and not str(options[kind]).strip():
        raise InputError(f"--{kind} is empty")
    arguments: dict[str, Any] = {}
    for pair in options.get("backend_option") or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"a backend option is KEY=VALUE, not {pair!r}")
        arguments[key.strip().replace("-", "_")] = value
    for meaning in "rejected", "unsupported":
        if codes := options.get(f"{meaning}_exit"):
            if kind != "command" or not all(0 < code < 256 for code in codes):
                raise InputError(f"--{meaning}-exit takes codes from 1 to 255, and needs --command")
            arguments[meaning] = list(codes)
    if kind != "backend":
        arguments["folder" if kind == "results" else "command"] = str(options[kind])
    name = options.get("backend", "builtin") if kind == "backend" else kind
    folder = Path(options["backend_folder"]) if options.get("backend_folder") else None
    return BackendSpec(name, arguments, bool(options.get("partial")), folder)


def sources_from(options: Mapping[str, Any]) -> Cases:
    if options.get("suite") == "":
        raise InputError("--suite is empty")
    suite = Path(options["suite"]) if options.get("suite") else None
    specs = list(map(Path, options.get("specs") or ()))
    return select_cases(selection_from(options), suite, specs, options.get("seed") or 0)


def pool_from(options: Mapping[str, Any]) -> Pool:
    return Pool(
        backend_from(options),
        timeout=options.get("timeout", DEFAULT_TIMEOUT),
        relax=options.get("relax") or (),
        claim=selection_from(options).claim,
    )


def rerun_command(options: Mapping[str, Any]) -> str:
    """With an id added, it runs that case alike from this folder, and writes no file."""
    words = ["tosa-conformance", "verify", "--no-settings"]
    for name in _FOR_RERUN:
        value, flag = options.get(name), f"--{name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif value:
            for each in value if isinstance(value, list | tuple) else [value]:
                words += [flag, str(each)]
    return shlex.join(words)
