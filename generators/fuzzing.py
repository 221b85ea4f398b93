"""Random valid cases: a case of the specs with other sizes, arguments, data and neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tosa_conformance.core.errors import InputError
from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import Claim, Requirements
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.operand_forms import form_choices, form_tags
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.specs.status import with_status
from tosa_conformance.ops import OPERATORS, Operator
from tosa_conformance.ops.fft import Transform
from tosa_conformance.testcase.case import Case, CaseInfo

_ATTEMPTS = 40
_DATA = ("random", "distinct", "any_size", "wide", "mixed", "special", "neighbours", "ties", "tiny")
_FOLLOWERS = (
    *("TRANSPOSE", "SLICE", "REVERSE", "TILE", "PAD", "CONCAT", "RESHAPE", "IDENTITY", "CLAMP"),
    *("ADD", "SUB", "MUL", "MAXIMUM", "NEGATE", "ABS", "GREATER", "REDUCE_MAX", "ARGMAX"),
)
# The range of each list's elements.
_LISTS = {
    **{"stride": (1, 3), "dilation": (1, 3), "kernel": (1, 4), "pad": (0, 2), "out_pad": (-1, 2)},
    **{"multiples": (1, 3), "padding": (0, 2), "start": (0, 1)},
}


@dataclass(frozen=True)
class FuzzedCase:
    template: PlannedCase
    seed: int
    number: int
    claim: Claim

    @property
    def info(self) -> CaseInfo:
        row = self.template.steps[self.template.subject]["row"]
        old = self.template.info
        name = f"{old.op.lower()}/fuzz/dtype={row.name},seed={self.seed},n={self.number}"
        return CaseInfo(name, old.op, old.dtypes, old.rank, ("fuzz",))

    @property
    def requirements(self) -> Requirements:
        return self.load().requirements

    def outline(self) -> Graph:
        return self.load().model.graph

    def load(self) -> Case:
        """Draw until the oracle finds a case valid. The last resort is new data alone."""
        random = Random(self.info.id)
        for _ in range(_ATTEMPTS):
            try:
                case = self._varied(random).load()
            except InputError:
                continue
            if self.claim.covers(case.requirements):
                return case
        return replace(self.template, info=with_status(self.info, self.template.steps)).load()

    def _varied(self, random: Random) -> PlannedCase:
        template = self.template
        steps = [
            _varied_step(step, random, is_first=n == 0) for n, step in enumerate(template.steps)
        ]
        if "program" not in steps[0] and list(template.outputs) == ["previous"]:
            for _ in range(random.pick([0, 0, 1, 2])):
                steps.append(_varied_step({"op": random.pick(_FOLLOWERS)}, random, is_first=False))
        tags = ("fuzz", *form_tags(steps[0].get("form", "input")), *["chain"] * (len(steps) > 1))
        rank = len(steps[0]["shape"]) if "shape" in steps[0] else template.info.rank
        info = with_status(replace(self.info, tags=tags, rank=rank), steps)
        return replace(template, info=info, steps=steps)


def _varied_step(step: Mapping[str, Any], random: Random, *, is_first: bool) -> dict[str, Any]:
    record, varied = OPERATORS[step["op"]], dict(step)
    first = record.input_operands[0] if record.input_operands else None
    varied.pop("shape", None)
    if is_first and not (first and (first.sizes or first.dtype == "shape")):
        rank = random.integer(0, 6)
        largest = (0, 70, 20, 9, 6, 4, 3)[rank]
        varied["shape"] = random.integers(1, max(largest, 1), rank).tolist()
        varied["broadcast"] = (
            random.pick(["none", "none", "crossed"]) if _broadcasts(record) else "none"
        )
    for key, value in step.items():
        if key.startswith("sizes.") and type(value) is int:
            varied[key] = (
                random.pick([1, 2, 4, 8])
                if issubclass(record, Transform)
                else random.integer(1, min(value, 8) + 2)
            )
    if "program" not in step:
        varied["form"] = random.pick(
            ["input", *(f for f, v in form_choices(record).items() if v == [f])]
        )
        # Other operators are accurate only on the data that their specs choose for them.
        if record.elementwise or record.moves_data:
            varied["data"] = random.pick([step.get("data", "random"), *_DATA])
        varied |= _arguments(record, step, random, len(varied.get("shape", ())))
    return varied


def _broadcasts(record: type[Operator]) -> bool:
    return any(operand.shape == "shape2" for operand in record.input_operands)


def _arguments(record: type[Operator], step: Mapping[str, Any], random: Random, rank: int) -> Any:
    chosen: dict[str, Any] = {}
    for attribute in record.attributes:
        if attribute.name == "nan_mode" and attribute.enumeration:
            chosen["nan_mode"] = random.pick(attribute.enumeration.values)
    for name in [each.name for each in record.attributes] + [o.name for o in record.input_operands]:
        if name in _LISTS and not record.name.endswith("_SHAPE"):
            chosen[name] = {"cycle": random.integers(*_LISTS[name], 12).tolist()}
        elif name == "axis":
            chosen[name] = random.integer(0, rank - 1) if rank else random.pick(["first", "last"])
        elif name == "perms":
            chosen[name] = random.permutation(rank).tolist() if rank else "rotate_back"
        elif name == "local_bound" and issubclass(record, Transform):
            chosen[name] = False  # on some data, the pseudocode itself misses the local bound
        elif name in ("round", "inverse", "local_bound", "per_channel"):
            chosen[name] = random.pick([False, True])
        elif name.endswith("_zp") and step.get(f"arguments.{name}"):
            chosen[name] = random.integer(-128, 127)
    return {f"arguments.{name}": value for name, value in chosen.items()}
