"""Parts of a graph, each on the oracle's inputs to it.

A longer prefix of a graph is not always more wrong, so these are only proposals: each is run.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

from tosa_conformance.core.dtypes import DType
from tosa_conformance.core.graph import Node
from tosa_conformance.generators.models.layers import CutModel
from tosa_conformance.generators.relatives.candidate import Candidate

# Operators by their positions. Those of one tuple are kept or dropped together.
Stretch: TypeAlias = Sequence[tuple[int, ...]]

FEW_LAYERS = 4  # as many as a compiler fuses as a rule
_FEW_OPERATORS = 32


def parts(whole: Candidate, cut: CutModel, stretches: Iterable[Stretch]) -> Iterator[Candidate]:
    return (whole.fed(cut.part(list(chain(*stretch)))) for stretch in stretches if stretch)


def fewer_operators(whole: Candidate) -> Iterator[Candidate]:
    """Whole layers go first, and the end before the start, which favours early faults."""
    if whole.can_be_cut:
        cut = CutModel(whole.graph)
        layers = [layer.positions for layer in cut.layers]
        single = [(at,) for at in sorted(chain(*layers))]
        stretches = _trimmed(layers), _windows(layers), _trimmed(single), _thinned(single)
        yield from parts(whole, cut, chain(*stretches))


def _trimmed(stretch: Stretch) -> Iterator[Stretch]:
    step = len(stretch)
    while step := step // 2:
        yield from (stretch[:-step], stretch[step:])


def _windows(stretch: Stretch) -> Iterator[Stretch]:
    """For a fault that shows only close to where it is made."""
    starts = range(len(stretch) - FEW_LAYERS + 1) if len(stretch) > FEW_LAYERS else ()
    return (stretch[at : at + FEW_LAYERS] for at in starts)


def _thinned(stretch: Stretch) -> Iterator[Stretch]:
    inner = range(1, len(stretch) - 1) if len(stretch) <= _FEW_OPERATORS else ()
    return ([*stretch[:at], *stretch[at + 1 :]] for at in inner)


def fewer_outputs(whole: Candidate) -> Iterator[Candidate]:
    if whole.can_be_cut and len(whole.main.outputs) > 1:
        yield from (whole.fed(whole.graph.giving([name])) for name in whole.main.outputs)


def fewer_foldable_operators(whole: Candidate) -> Iterator[Candidate]:
    """Stop at a result that a compiler could fold, or give it as a constant."""
    if not whole.can_be_cut:
        return
    nodes = whole.main.nodes
    foldable = [at for at in sorted(CutModel(whole.graph).support) if nodes[at].inputs]
    yield from _alone(whole, (nodes[at] for at in foldable))
    for at in reversed(foldable):
        if set(nodes[at].outputs).isdisjoint(whole.main.outputs):
            graph = whole.graph.copy()
            graph.main.nodes[at : at + 1] = (_constant(whole, name) for name in nodes[at].outputs)
            yield whole.fed(graph.giving(graph.main.outputs))


def _constant(whole: Candidate, name: str) -> Node:
    op = "CONST_SHAPE" if whole.main.tensors[name].dtype is DType.SHAPE else "CONST"
    return Node(op, [], [name], {"values": whole.value(name)})


def constants_alone(whole: Candidate) -> Iterator[Candidate]:
    if whole.can_be_cut:
        yield from _alone(whole, (node for node in whole.main.nodes if node.is_constant))


def _alone(whole: Candidate, nodes: Iterable[Node]) -> Iterator[Candidate]:
    for node in nodes:
        if any(whole.main.tensors[name].dtype is not DType.SHAPE for name in node.outputs):
            part = whole.graph.giving(node.outputs)
            if len(part.main.nodes) < len(whole.main.nodes):
                yield whole.fed(part)


def fewer_invocations(whole: Candidate) -> Iterator[Candidate]:
    runs = whole.invocations
    for first, *later in (runs[:1], runs[-1:], runs[:-1]) if whole.later else ():
        yield Candidate(whole.graph, dict(zip(whole.main.inputs, first, strict=True)), later)


CUTS = (fewer_operators, fewer_foldable_operators)
