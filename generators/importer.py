"""Reads tests made elsewhere: a folder with desc.json, a graph and inputs for each."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tosa_conformance.core import limits
from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.errors import InputError, OutOfScopeError
from tosa_conformance.core.graph import Graph, Node
from tosa_conformance.formats.flatbuffer.reader import read_graph
from tosa_conformance.formats.text import check_schema, read_bytes, read_json
from tosa_conformance.generators.arrays import MAX_FILE_BYTES, as_input
from tosa_conformance.generators.specs.status import is_unsettled
from tosa_conformance.suite import desc
from tosa_conformance.testcase.assess import assess
from tosa_conformance.testcase.case import (
    BLOCK_SCALED,
    IMPORTED,
    NEGATIVE,
    UNSETTLED,
    Case,
    CaseInfo,
    Verdict,
)
from tosa_conformance.testcase.model import Model

_SUPPORTING = ("CONST", "CONST_SHAPE")


@dataclass(frozen=True)
class ForeignCase:
    root: Path  # nothing outside it is read
    desc_path: Path
    name: str

    def is_in_scope(self) -> bool:
        try:
            self._read()
        except OutOfScopeError:
            return False
        return True

    @standard_arithmetic()
    def load(self) -> Case:
        fields, path, model = self._read()
        graph = model.graph
        inputs = [self._input(fields, name, graph) for name in graph.main.inputs]
        try:
            case = assess(self._info(graph), model, [inputs], _data_set(fields))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        tags = [IMPORTED, NEGATIVE] if case.verdict is Verdict.ERROR else [IMPORTED]
        if case.verdict in (Verdict.UNBOUNDED, Verdict.UNPREDICTABLE):
            tags.append("unjudged")
        if fields.get("expected_failure", False) != (case.verdict is Verdict.ERROR):
            tags.append("disputed")
        if is_unsettled(graph):
            tags.append(UNSETTLED)
        if graph.has_mx_types:
            tags.append(BLOCK_SCALED)
        return replace(case, info=replace(case.info, tags=tuple(tags)))

    def _read(self) -> tuple[dict[str, Any], Path, Model]:
        """The fields of desc.json, and the graph that it names."""
        fields = read_json(self._inside(self.desc_path.name))
        if not _is_well_formed(fields):
            check_schema(fields, desc.SCHEMA, self.desc_path)
        path = self._inside(fields["tosa_file"])
        if path.suffix.lower() == ".json":
            raise InputError(f"{path}: graphs as JSON are not read; use --output-type binary")
        flatbuffer = read_bytes(path, limits.MAX_GRAPH_BYTES)
        model = Model(flatbuffer)
        model.graph = read_graph(flatbuffer, path)
        return fields, path, model

    def _inside(self, name: str) -> Path:
        try:
            path = (self.desc_path.parent / name).resolve()
        except (ValueError, OSError, RuntimeError) as error:
            raise InputError(f"{self.desc_path}: {name!r}: {error}") from None
        if not path.is_relative_to(self.root):
            raise InputError(f"{self.desc_path}: {name!r} lies outside {self.root}")
        return path

    def _input_files(self, fields: dict[str, Any]) -> dict[str, str]:
        names, files = fields["ifm_name"], fields["ifm_file"]
        if not len(set(names)) == len(names) == len(files):
            raise InputError(f"{self.desc_path}: ifm_name and ifm_file must pair up one to one")
        return dict(zip(names, files, strict=True))

    def _input(self, fields: dict[str, Any], name: str, graph: Graph) -> Array:
        files = self._input_files(fields)
        if name not in files:
            raise InputError(f"{self.desc_path}: no file is given for the graph's input {name!r}")
        path = str(self._inside(files[name]))
        return as_input(graph, name, path, lambda at: read_bytes(self._inside(at), MAX_FILE_BYTES))

    def _info(self, graph: Graph) -> CaseInfo:
        subject = _subject(graph)
        tensors = graph.main.tensors
        names = subject.inputs + subject.outputs if subject else graph.main.outputs
        known = [tensors[name] for name in names if name in tensors]
        dtypes = dict.fromkeys(t.dtype.label for t in known if t.dtype is not DType.SHAPE)
        op = subject.op if subject else "IDENTITY"
        rank = len(known[0].shape) if known else None
        return CaseInfo(f"{op.lower()}/imported/{self.name}", op, tuple(dtypes), rank)


def find_cases(folder: Path) -> list[ForeignCase]:
    root = folder.resolve()
    if root.is_file():
        root, found = root.parent, [root]
    else:
        found = sorted(root.rglob("desc.json"))
    if not found:
        raise InputError(f"{folder}: no desc.json here or in any folder below")
    names = [re.sub(r"[^a-z0-9_.-]", "_", path.parent.name.lower()) for path in found]
    uses: Counter[str] = Counter()
    cases = []
    for path, name in zip(found, names, strict=True):
        uses[name] += 1
        cases.append(ForeignCase(root, path, name if uses[name] == 1 else f"{name},{uses[name]}"))
    return cases


def _is_well_formed(fields: Any) -> bool:
    """A quick test for the usual case; the schema words the complaint about any other."""
    lists = [fields.get(key) for key in desc.LISTS] if isinstance(fields, dict) else [None]
    return all(
        isinstance(names, list) and all(isinstance(name, str) for name in names) for names in lists
    ) and isinstance(fields.get("tosa_file"), str)


def _subject(graph: Graph) -> Node | None:
    """The operator that a test is about: its first that is not a constant."""
    nodes = graph.main.nodes
    return next(
        (node for node in nodes if node.op not in _SUPPORTING), nodes[-1] if nodes else None
    )


def _data_set(fields: dict[str, Any]) -> int | None:
    try:
        first = next(iter(fields["meta"]["compliance"]["tensors"].values()))
        number = first["dot_product_info"]["s"]
    except (KeyError, TypeError, AttributeError, StopIteration):
        return None
    return number if number in range(6) else None
