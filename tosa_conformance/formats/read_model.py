"""A model as a file gives it: the graph, and what a graph cannot hold."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Graph


class Flaw(NamedTuple):
    """An operator that keeps a model from having a result."""

    op: str  # empty for an input of the model
    tensor: str  # that it writes
    why: str
    is_invalid: bool = True  # or else valid, with an undefined result
    line: int = 0  # of a text


@dataclass
class ReadModel:
    # Without the flawed operators. What the others take from those is an input of the graph.
    graph: Graph
    flaws: list[Flaw] = field(default_factory=list)
    stand_ins: set[str] = field(default_factory=set)  # those inputs
    inputs: dict[str, Array] = field(default_factory=dict)  # for which the file has values
    checks: dict[str, Array] = field(default_factory=dict)  # what it expects of outputs
    elided: list[str] = field(default_factory=list)  # constants without data, which hold zeros
    unsigned: set[str] = field(default_factory=set)  # inputs that it declares so
    other_names: dict[str, str] = field(default_factory=dict)  # of inputs, to the graph's own
    converter: str = ""  # that made the graph, with its version
