"""The one table of options, for the command line, settings and the pytest plugin.

It imports nothing heavy, so that `--help` and an unrelated pytest run start quickly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Flag, auto
from pathlib import Path
from typing import Any


class OptionSet(Flag):
    """A command takes whole sets of options."""

    NARROWING = auto()
    DEVICE = auto()  # what it can take
    SELECTION = NARROWING | DEVICE
    SUITE = auto()
    INPUTS = auto()  # of a model
    SEED = auto()
    BACKEND = auto()  # which one, and how to talk to it
    JUDGING = auto()
    JOBS = auto()
    PACE = auto()
    EXPECT = auto()
    RUN = auto()
    VIEWS = auto()
    BASELINE = auto()
    ONE_OFF = auto()  # would make no sense in a settings file


CASES = OptionSet.SELECTION | OptionSet.SUITE | OptionSet.INPUTS | OptionSet.SEED
TESTING = OptionSet.BACKEND | OptionSet.JUDGING
IN_PYTEST = CASES | TESTING | OptionSet.PACE | OptionSet.EXPECT
IN_SETTINGS = ~(OptionSet.BASELINE | OptionSet.ONE_OFF)

# Each names the backend in its own way.
BACKEND_KEYS = ("backend", "command", "process", "results")


@dataclass(frozen=True)
class Option:
    part_of: OptionSet
    type: type  # of one value
    metavar: str
    help: str
    is_repeatable: bool = False
    name: str = ""  # with underscores

    @property
    def key(self) -> str:
        """As it is typed."""
        return self.name.replace("_", "-")


def _one(part_of: OptionSet, kind: type, metavar: str, about: str) -> Any:
    return field(default=None, metadata={"option": Option(part_of, kind, metavar, about)})


def _many(part_of: OptionSet, kind: type, metavar: str, about: str) -> Any:
    option = Option(part_of, kind, metavar, f"{about} Repeatable.", is_repeatable=True)
    return field(default=(), metadata={"option": option})


def _flag(part_of: OptionSet, about: str) -> Any:
    return field(default=False, metadata={"option": Option(part_of, bool, "", about)})


@dataclass(frozen=True)
class Options:
    cases: Sequence[str] = _many(OptionSet.SELECTION, str, "ID_GLOB", "Cases with such an id.")
    op: Sequence[str] = _many(OptionSet.SELECTION, str, "NAME", "Cases of this operator.")
    dtype: Sequence[str] = _many(
        OptionSet.SELECTION, str, "TYPE", "Cases with this type, such as i8."
    )
    rank: Sequence[int] = _many(
        OptionSet.SELECTION, int, "N", "Cases whose first input has this rank."
    )
    tag: Sequence[str] = _many(
        OptionSet.SELECTION, str, "TAG", "Cases with this tag, such as negative."
    )
    exclude: Sequence[str] = _many(OptionSet.SELECTION, str, "ID_GLOB", "Leave out such ids.")
    exclude_tag: Sequence[str] = _many(OptionSet.SELECTION, str, "TAG", "Leave out this tag.")
    valid_only: bool = _flag(OptionSet.DEVICE, "Leave out the graphs that must be rejected.")
    tier: str | None = _one(
        OptionSet.SELECTION, str, "TIER", "smoke, standard (the default) or exhaustive."
    )
    sample: int | None = _one(
        OptionSet.SELECTION, int, "N", "About N of the selected cases, spread over all of them."
    )
    edition: int | None = _one(
        OptionSet.SELECTION, int, "N", "Cases up to this edition. Default: the latest."
    )
    profile: Sequence[str] = _many(
        OptionSet.SELECTION, str, "NAME", "Claim PRO-INT or PRO-FP, and no extension unless named."
    )
    extension: Sequence[str] = _many(
        OptionSet.SELECTION, str, "NAME", "Claim an extension, such as EXT-BF16; or all, or none."
    )
    level: str | None = _one(OptionSet.SELECTION, str, "LEVEL", "Claim level 8K or none.")
    tosa_version: str | None = _one(
        OptionSet.SELECTION, str, "VERSION", "Claim TOSA 1.0, or 1.1 with 1.0."
    )
    target: Path | None = _one(
        OptionSet.DEVICE, Path, "FILE", "A device's claim and limits; or ethos-u55."
    )
    specs: Sequence[Path] = _many(
        OptionSet.SELECTION, Path, "PATH", "A spec file or folder to use instead of the built-in."
    )
    suite: Path | None = _one(
        OptionSet.SUITE, Path, "PATH", "Use the cases of this stored suite: a folder or a zip file."
    )
    model: Path | None = _one(
        OptionSet.SUITE,
        Path,
        "FILE",
        "Use this model and its layers: .tosa, .mlir, .json, .tflite, .onnx or .pt2.",
    )
    input: Sequence[str] = _many(
        OptionSet.INPUTS, str, "[NAME=]FILE", "A .npy or .npz file with inputs of the model."
    )
    function: str | None = _one(
        OptionSet.INPUTS, str, "NAME", "The model's function or signature, if it has several."
    )
    anonymous: bool = _flag(
        OptionSet.INPUTS, "Replace the model's weights and inputs by seeded ones."
    )
    seed: int | None = _one(OptionSet.SEED, int, "N", "Draw other data for the same cases.")

    backend: str | None = _one(
        OptionSet.BACKEND, str, "NAME", "See `backends`; or module:attribute."
    )
    command: str | None = _one(
        OptionSet.BACKEND,
        str,
        "TEMPLATE",
        "A program, with {desc}, {graph}, {mlir}, {mlir21}, {onnx} or {tflite}, and {out}.",
    )
    process: str | None = _one(
        OptionSet.BACKEND, str, "COMMAND", "A long-lived program on JSON lines."
    )
    results: str | None = _one(
        OptionSet.BACKEND,
        str,
        "PATH",
        "Outputs that were made elsewhere: a folder, or a board's log.",
    )
    device: str | None = _one(
        OptionSet.BACKEND, str, "NAME", "What made the --results, for reports."
    )
    device_version: str | None = _one(OptionSet.BACKEND, str, "VERSION", "The device's version.")
    backend_folder: Path | None = _one(
        OptionSet.BACKEND, Path, "FOLDER", "Import and run the backend in this folder."
    )
    backend_option: Sequence[str] = _many(
        OptionSet.BACKEND, str, "KEY=VALUE", "An argument for the backend."
    )
    rejected_exit: Sequence[int] = _many(
        OptionSet.BACKEND, int, "CODE", "The command's exit code for rejected: 2."
    )
    unsupported_exit: Sequence[int] = _many(
        OptionSet.BACKEND, int, "CODE", "The command's exit code for unsupported: 3."
    )
    partial: bool = _flag(OptionSet.BACKEND, "Unsupported cases do not fail the gate.")
    timeout: float | None = _one(
        OptionSet.JUDGING, float, "SECONDS", "For each case. Default: 60, or 1800 with --model."
    )
    relax: Sequence[str] = _many(
        OptionSet.JUDGING,
        str,
        "RULE",
        "Allow rounding, float-rounding, zero-sign, special-value, partial-flush, block-scale, "
        "stricter or budget.",
    )

    jobs: int | None = _one(OptionSet.JOBS, int, "N", "Worker processes. Default: one a core.")
    seconds: float | None = _one(
        OptionSet.PACE, float, "S", "Start no case after S seconds, and gate on those that ran."
    )
    pack: int | None = _one(
        OptionSet.PACE, int, "N", "Join up to N valid cases into one graph, which is quicker."
    )
    expect: Sequence[Path] = _many(
        OptionSet.EXPECT, Path, "FILE", "A TOML file of known failures; or arm-ref."
    )
    report: Path | None = _one(
        OptionSet.RUN, Path, "FILE", "Write each result here, as JSON Lines."
    )
    fail_fast: bool = _flag(OptionSet.RUN, "Stop at the first case that fails the gate.")
    reproducers: Path | None = _one(
        OptionSet.RUN, Path, "FOLDER", "For a model's failing layer. Default: output/reproducers."
    )
    junit: Path | None = _one(OptionSet.VIEWS, Path, "FILE", "Write JUnit XML here.")
    markdown: Path | None = _one(OptionSet.VIEWS, Path, "FILE", "Write a Markdown summary here.")
    html: Path | None = _one(
        OptionSet.VIEWS, Path, "FILE", "Write one self-contained HTML page here."
    )

    write_baseline: Path | None = _one(
        OptionSet.BASELINE, Path, "FILE", "List this run's failures in a file."
    )
    prune_baseline: Path | None = _one(
        OptionSet.BASELINE, Path, "FILE", "Gate on this file, and take out the cases that now pass."
    )
    shard: str | None = _one(
        OptionSet.ONE_OFF, str, "I/N", "Run the Ith of N parts, counted from 1."
    )
    last_failed: bool = _flag(OptionSet.ONE_OFF, "Run the cases that failed in the --report.")
    resume: bool = _flag(OptionSet.ONE_OFF, "Finish the interrupted run in the --report.")

    @classmethod
    def of(cls, *, settings: Mapping[str, Any], given: Mapping[str, Any]) -> "Options":
        """Given options win. Naming another backend replaces that of the settings entirely."""
        dropped: set[str] = set()
        names_another = any(settings.get(key) != given.get(key) for key in BACKEND_KEYS)
        if given.keys() & BACKEND_KEYS and names_another:
            dropped |= {option.name for option in options_in(OptionSet.BACKEND)}
        if given.keys() & {"suite", "specs", "model"}:
            dropped |= {"suite", "specs", "model", "input", "function", "seed"}
        if "model" not in given and ("model" in dropped or "model" not in settings):
            dropped.add("anonymous")  # there is nothing to replace
        if "write_baseline" in given:
            dropped.add("seconds")  # a baseline needs all of its cases
        kept = {name: value for name, value in settings.items() if name not in dropped}
        return cls(**(kept | dict(given)))

    def values_of(self, sets: OptionSet) -> dict[str, Any]:
        """The options of these sets that are set, by the keys that users type."""
        values = {option.key: getattr(self, option.name) for option in options_in(sets)}
        return {key: value for key, value in values.items() if value}


def options_in(sets: OptionSet) -> list[Option]:
    table = (replace(each.metadata["option"], name=each.name) for each in fields(Options))
    return [option for option in table if option.part_of in sets]
