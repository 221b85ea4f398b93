"""What selection must know of each built-in case, so that choosing builds no graph.

Each edition has a zip file in test_specs/index, which scripts/write_index.py makes. For each
operator it holds the entries of its groups, and apart from them the sketches that targets read.
Each target that we ship has such a file too, for the cases that it adds and fits.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tosa_conformance.core.graph import Graph
from tosa_conformance.core.requirements import Requirements
from tosa_conformance.generators.specs.planned_case import PlannedCase
from tosa_conformance.generators.specs.reader import BUILT_IN, Place
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.case import TIERS, Case, CaseInfo
from tosa_conformance.testcase.sketch import Sketch, Sketched, uses_in
from tosa_conformance.testcase.targets.reader import SHIPPED
from tosa_conformance.testcase.targets.target import Breach, Target


class Entry(NamedTuple):
    info: CaseInfo
    requirements: Requirements
    sketch: Sketch

    @classmethod
    def of(cls, planned: PlannedCase, case: Case | None = None) -> "Entry":
        """`case` spares building it. The exhaustive tier is too large to get its data for this."""
        is_outlined = planned.info.tier == TIERS[-1] or planned.chain.later_shapes
        if is_outlined and not planned.negative:
            graph = planned.build(with_data=False)[0].graph
            sketch = Sketch(list(uses_in(graph)), has_scalars=False)
            return cls(planned.info, Analysis(graph).check().requirements, sketch)
        case = case or planned.load()
        sketch = Sketch(list(uses_in(case.model.graph)), has_scalars=True)
        return cls(planned.info, case.requirements, sketch)


# The groups of one operator, each under its key. None stands for an aim of a target without a case.
Groups: TypeAlias = Mapping[str, Sequence[Entry | None]]


def path_of(owner: int | str) -> Path:
    """Of the index of an edition, or of a shipped target."""
    return BUILT_IN / "index" / f"{'edition-' * isinstance(owner, int)}{owner}.zip"


def members_for(op: str, groups: Groups) -> dict[str, str]:
    """An operator's two files. What many cases share is written once, and referred to by number."""
    forms, uses = dict[str, int](), dict[str, int]()

    def row(entry: Entry) -> list[Any]:
        info = entry.info
        form = info.dtypes, info.rank, info.tags, info.tier, info.opt_in, info.corrected
        text = _json([*form, entry.requirements.to_json()])
        return [info.id, forms.setdefault(text, len(forms)), *filter(None, [info.twin])]

    def numbers(sketch: Sketch) -> list[int]:
        return [int(sketch.has_scalars), *(uses.setdefault(use, len(uses)) for use in sketch.uses)]

    rows = {key: [each and row(each) for each in entries] for key, entries in groups.items()}
    sketches = {key: [e and numbers(e.sketch) for e in entries] for key, entries in groups.items()}
    return {
        f"{op}/cases": "\n".join([_json(rows), *forms]),
        f"{op}/sketches": "\n".join([_json(sketches), *uses]),
    }


def _json(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"))


def breaches_for(op: str, breaches: Mapping[str, Breach | None]) -> dict[str, str]:
    """The file for an operator's cases that a target cannot judge by their types alone."""
    words = {name: each and [each.key, each.limit] for name, each in breaches.items()}
    return {f"{op}/breaches": _json(words)}


@cache
def _archive(owner: int | str) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(path_of(owner).read_bytes()))


def target_index(target: Target, edition: int, op: str) -> "OperatorIndex | None":
    """Its keys have the target's hash, so an edited copy of the file finds none."""
    is_shipped = any(path.stem == target.name for path in SHIPPED.glob("*.toml"))
    return OperatorIndex(edition, op, target.name) if is_shipped else None


class OperatorIndex:
    """One operator's part of the index of an edition, or of a target's cases of that edition."""

    def __init__(self, edition: int, op: str, target: str = "") -> None:
        self.edition, self.op, self.owner = edition, op, target or edition

    @cached_property
    def breaches(self) -> Mapping[str, list[str] | None]:
        return self._read("breaches")[0]

    def _read(self, name: str) -> tuple[dict[str, Any], list[str]]:
        archive, member = _archive(self.owner), f"{self.op}/{name}"
        if member not in archive.namelist():
            return {}, []
        first, *lines = archive.read(member).decode().split("\n")
        return json.loads(first), lines

    @cached_property
    def _cases(self) -> tuple[dict[str, Any], list[tuple[Any, ...]]]:
        rows, forms = self._read("cases")
        return rows, list(map(_form, forms))

    @cached_property
    def _sketches(self) -> tuple[dict[str, Any], list[str]]:
        return self._read("sketches")

    def __contains__(self, key: str) -> bool:
        return key in self._cases[0]

    def cases(self, group: "IndexedGroup") -> Iterator["IndexedCase | None"]:
        rows, forms = self._cases
        for position, row in enumerate(rows[group.key]):
            if row is None:
                yield None
                continue
            dtypes, rank, tags, tier, opt_in, corrected, requirements = forms[row[1]]
            twin = row[2] if len(row) > 2 else None
            about = self.op, dtypes, rank, tags, tier, twin, opt_in, self.edition, corrected
            yield IndexedCase(CaseInfo(row[0], *about), requirements, group, position)

    def sketch(self, key: str, position: int) -> Sketch:
        sketches, uses = self._sketches
        has_scalars, *numbers = sketches[key][position]
        return Sketch([uses[number] for number in numbers], bool(has_scalars))


@cache
def _form(text: str) -> tuple[Any, ...]:
    dtypes, rank, tags, *others, requirements = json.loads(text)
    return tuple(dtypes), rank, tuple(tags), *others, Requirements.from_json(requirements)


@dataclass(frozen=True, eq=False)
class IndexedGroup:
    index: OperatorIndex
    key: str
    place: Place
    seed: int
    has_random_graphs: bool
    plan: Callable[[int, CaseInfo], PlannedCase]  # the case at a position, when it is needed


@dataclass(eq=False, slots=True)
class IndexedCase(Sketched):
    info: CaseInfo
    requirements: Requirements
    group: IndexedGroup
    position: int

    @property
    def place(self) -> Place:
        return self.group.place

    @property
    def is_random_graph(self) -> bool:
        return self.group.has_random_graphs

    @property
    def planned(self) -> PlannedCase:
        return self.group.plan(self.position, self.info)

    def load(self) -> Case:
        return self.planned.load()

    def outline(self) -> Graph | tuple[str, ...]:
        return self.planned.outline()

    def sketch(self) -> Sketch:
        sketch = self.group.index.sketch(self.group.key, self.position)
        return sketch._replace(has_scalars=False) if self.group.seed else sketch

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets the plan, or each would expand every group again."""
        planned = self.planned
        return PlannedCase, (self.info, planned.place, planned.plan, planned.seed, planned.negative)


SpecCase: TypeAlias = PlannedCase | IndexedCase
