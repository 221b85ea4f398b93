"""Leads the reducer to the first layer of a model that fails, starting from the suspects."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tosa_conformance.core.graph import Node
from tosa_conformance.generators.models.cases import info_of
from tosa_conformance.generators.models.layers import CutModel, Layer
from tosa_conformance.generators.relatives.candidate import Candidate
from tosa_conformance.generators.relatives.cuts import (
    FEW_LAYERS,
    constants_alone,
    fewer_foldable_operators,
    fewer_operators,
    parts,
)
from tosa_conformance.testcase.assess import assess_with_budget
from tosa_conformance.testcase.case import Case
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.results import NO_FAULT, OVER_BUDGET, Outcome
from tosa_conformance.verifier.workers.runner import Runner
from tosa_conformance.workflows.models.profile import LayerError, unjudged
from tosa_conformance.workflows.reducer import BEYOND_BOUNDS, Failure, Reducer

SEARCH_SECONDS = 900
_SUSPECTS = 12


class Search:
    def __init__(
        self, whole: Failure, cut: CutModel, errors: Sequence[LayerError], runner: Runner
    ) -> None:
        self.cut, self._errors = cut, errors
        self.reducer = Reducer(whole, runner, SEARCH_SECONDS, self._as_case)
        if whole.result.outcome in NO_FAULT:  # a later layer has hidden an earlier one's fault
            self.reducer.symptom = BEYOND_BOUNDS
        self.layers: list[Layer] = []  # that the smallest failing part touches
        self.nodes: list[Node] = []  # of those layers, in that part
        self.constant: Node | None = None  # of that part, if it is wrong even alone
        self._run()

    @property
    def failure(self) -> Failure | None:
        return self.reducer.failure if self.reducer.has_moved else None

    @property
    def suspects(self) -> list[Layer]:
        """Layers that break the specification come before those that are only over a budget."""
        wrong = [each for each in self._errors if self.reducer.is_alike(each.result)]
        return [each.layer for each in sorted(wrong, key=lambda e: e.result.kind == OVER_BUDGET)]

    def _run(self) -> None:
        reducer, layers = self.reducer, [layer.positions for layer in self.cut.layers]
        of_model = partial(parts, reducer.candidate, self.cut)
        # A suspect may only have been rewritten, legally, together with the layers before it.
        ends = (layers.index(suspect.positions) + 1 for suspect in self.suspects[:_SUSPECTS])
        starts = [layers[max(0, end - count) : end] for end in ends for count in (1, FEW_LAYERS)]
        starts += [layers] * (reducer.first.result.outcome not in NO_FAULT)
        while reducer.move_to(of_model(starts)):
            reducer.reduce([fewer_operators])
            kept = reducer.candidate.main.tensors.keys() - reducer.candidate.inputs.keys()
            pairs = [(each, node) for each in self.cut.layers for node in each.nodes]
            pairs = [(layer, node) for layer, node in pairs if node.outputs[0] in kept]
            self.layers = list({layer.positions: layer for layer, _ in pairs}.values())
            self.nodes = [node for _, node in pairs]
            # Exposing the ends of layers may have hidden an earlier fault.
            starts = [layers[: layers.index(self.layers[-1].positions)]]
        if self.failure or not layers:
            reducer.reduce([fewer_foldable_operators, constants_alone])
            if not CutModel(reducer.candidate.graph).layers:
                self.constant = reducer.candidate.main.nodes[-1]

    def _as_case(self, part: Candidate) -> Case:
        whole, (inputs,) = self.reducer.first.case, part.invocations
        case_id = f"{whole.id.rpartition('/')[0]}/reproducer"
        info = info_of(case_id, part.main.nodes[-1].op, part.graph)
        if self.reducer.symptom.outcome is Outcome.WRONG:
            return assess_with_budget(info, Model(part.graph), inputs)
        return replace(unjudged(whole, part.graph, inputs), info=info)
