"""Several cases as one graph, for a backend that pays for each graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from tosa_conformance.core.graph import Block, Graph, Node
from tosa_conformance.core.requirements import LEVELS, Requirements, both
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Kind
from tosa_conformance.testcase.case import Case, CaseInfo, CaseSource, Invocation, Verdict
from tosa_conformance.testcase.model import Model
from tosa_conformance.testcase.traits import Traits
from tosa_conformance.verifier.judge.answer import Answer

_MAX_BYTES = 1 << 18  # of one member. A larger case costs more than its graph does.


@dataclass(frozen=True)
class Pack:
    """Cases of one version of TOSA. Those that cannot share a graph are left out as it loads."""

    info: CaseInfo
    members: Sequence[CaseSource]

    @property
    def requirements(self) -> Requirements:
        return _together([member.requirements for member in self.members])

    def outline(self) -> Graph:
        return self.load().model.graph

    def load(self) -> "PackedCase":
        cases = list(filter(_can_share, (member.load() for member in self.members)))
        if len(cases) < 2:
            unrun = Model(_joined([])), self.requirements, [Invocation(())], Verdict.UNPREDICTABLE
            return PackedCase(self.info, *unrun)
        inputs = [array for case in cases for array in case.invocations[0].inputs]
        graph = _joined([case.model.graph for case in cases])
        needs = _together([case.requirements for case in cases])
        about = self.info, Model(graph), needs, [Invocation(inputs)], Verdict.UNBOUNDED
        return PackedCase(*about, members=cases)


@dataclass(frozen=True)
class PackedCase(Case):
    """By itself it shows only whether the graph runs. Its members judge their own outputs."""

    members: Sequence[Case] = ()

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    def traits(self) -> Traits:
        return {}

    def answers_of_members(self, answer: Answer) -> list[Answer] | None:
        """None if the backend gave no outputs to share out."""
        outputs, counts = answer.outputs, [len(c.model.signature.outputs) for c in self.members]
        if answer.error or not outputs or len(outputs[0]) not in (0, sum(counts)):
            return None
        given = iter(outputs[0])
        shares = [[each for _, each in zip(range(count), given, strict=False)] for count in counts]
        return [replace(answer, outputs=[each], seconds=0.0) for each in shares]


def members_of(source: CaseSource) -> Sequence[CaseSource]:
    return source.members if isinstance(source, Pack) else [source]


def _together(each: Sequence[Requirements]) -> Requirements:
    level = max((one.level for one in each), key=LEVELS.index)
    return Requirements(each[0].version, level, reduce(both, {one.needs for one in each}))


def _can_share(case: Case) -> bool:
    """A graph with state, or with open sizes, is about more than one run."""
    if case.verdict is not Verdict.VALID or len(case.invocations) > 1 or case.size > _MAX_BYTES:
        return False
    return not (case.model.signature.variables or case.model.graph.is_dynamic)


def _joined(graphs: Sequence[Graph]) -> Graph:
    main = Block()
    joined = Graph({"main": main}, max((graph.version for graph in graphs), default="1.0"))
    for number, graph in enumerate(graphs):
        for name, block in graph.blocks.items():
            prefix = f"c{number}_"
            target = main if name == "main" else joined.blocks.setdefault(prefix + name, Block())
            target.inputs += [prefix + each for each in block.inputs]
            target.outputs += [prefix + each for each in block.outputs]
            target.tensors |= {prefix + key: tensor for key, tensor in block.tensors.items()}
            target.nodes += [_renamed(node, prefix) for node in block.nodes]
    return joined


def _renamed(node: Node, prefix: str) -> Node:
    called = (each.name for each in OPERATORS[node.op].attributes if each.kind is Kind.GRAPH)
    return Node(
        node.op,
        [prefix + name for name in node.inputs],
        [prefix + name for name in node.outputs],
        node.attributes | {name: prefix + node.attributes[name] for name in called},
    )
