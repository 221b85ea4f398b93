"""Runs a model with the ends of its layers exposed, and judges each on the backend's own inputs.

An error then counts against the layer that made it, and not against those that read it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.graph import Graph
from tosa_conformance.generators.models.cases import layer_id
from tosa_conformance.generators.models.layers import CutModel, Layer
from tosa_conformance.testcase.assess import assess, assess_with_budget
from tosa_conformance.testcase.case import Case, Invocation, Verdict
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.judge.answer import Answer
from tosa_conformance.verifier.judge.outcome import judge_answer
from tosa_conformance.verifier.judge.rounding import rounded_case
from tosa_conformance.verifier.judge.tolerance import Rules, share_of_bound
from tosa_conformance.verifier.results import OVER_BUDGET, Outcome, Result
from tosa_conformance.verifier.workers.runner import Runner
from tosa_conformance.workflows.reducer import Failure, attempt

_EXPOSED_ELEMENTS = 1 << 25  # in one run; a larger model is run several times


@dataclass(frozen=True)
class LayerError:
    layer: Layer
    share: float  # of its bound
    result: Result
    is_exact: bool  # it has no floats, which could have reached it with more bits than we saw

    def to_json(self) -> dict[str, Any]:
        share = {"share": float(f"{self.share:.3g}")} if math.isfinite(self.share) else {}
        layer = self.layer
        case = layer_id(self.result.id.rpartition("/")[0], layer)
        return {"ops": layer.ops, "tensor": layer.tensor, "case": case, **share}


def unjudged(whole: Case, graph: Graph, inputs: Sequence[Array]) -> Case:
    """A case that shows only whether the graph runs, and what it gives."""
    return Case(
        whole.info, Model(graph), whole.requirements, [Invocation(inputs)], Verdict.UNBOUNDED
    )


@dataclass(frozen=True)
class Profile:
    errors: Sequence[LayerError] = ()
    # The model with further outputs, if the backend did not get through it. It is as valid.
    stopped_by: Failure | None = None
    last: Sequence[Result] = ()  # of the layers that write outputs, on those of the plain run


def profile_of(plain: Failure, cut: CutModel, runner: Runner) -> Profile:
    whole, budgets = plain.case, plain.result.kind == OVER_BUDGET
    inputs, errors, last = whole.invocations[0].inputs, list[LayerError](), list[Result]()
    given = plain.result.outputs[0] if plain.result.rounded else ()
    outputs = dict(zip(cut.main.outputs, given, strict=False))
    for batch in _batches(cut):
        parts = [cut.part(layer.positions) for layer in batch]
        graph = cut.graph.exposing(
            name for part in parts for name in part.main.inputs + part.main.outputs
        )
        if not runner.takes(case := unjudged(whole, graph, inputs)):
            continue
        if (ran := attempt(case, runner)).result.outcome is not Outcome.UNJUDGED:
            return Profile(errors, ran)
        names = graph.main.inputs + graph.main.outputs
        seen = dict(zip(names, [*inputs, *ran.result.outputs[0]], strict=True))
        for layer, part in zip(batch, parts, strict=True):
            if judged := _judged(whole, part, seen, runner.rules, budgets):
                is_exact = not any(dtype.is_float for dtype in part.dtypes)
                errors.append(LayerError(layer, *judged, is_exact))
            if own := {name: outputs[name] for name in outputs.keys() & part.main.outputs}:
                judged = _judged(whole, part, seen | own, runner.rules, budgets)
                last += [judged[1]] if judged else []
    return Profile(errors, last=last)


def _batches(cut: CutModel) -> Iterator[list[Layer]]:
    batch: list[Layer] = []
    elements = 0
    for layer in cut.layers:
        size = math.prod(cut.main.tensors[layer.tensor].shape)
        if batch and elements + size > _EXPOSED_ELEMENTS:
            yield batch
            batch, elements = [], 0
        batch.append(layer)
        elements += size
    if batch:
        yield batch


def _judged(
    whole: Case, part: Graph, seen: Mapping[str, Array], rules: Rules, budgets: bool
) -> tuple[float, Result] | None:
    """None where an earlier fault has left the layer without a defined result."""
    inputs = [seen[name] for name in part.main.inputs]
    outputs = [seen[name] for name in part.main.outputs]
    if budgets:
        case = assess_with_budget(whole.info, Model(part), inputs)
    else:
        case = assess(whole.info, Model(part), [inputs], precision=rules.version)
    if case.verdict is not Verdict.VALID:
        return None
    result = judge_answer(case, Answer([list(outputs)]), rules)
    if rules.rounding and (result.rounded or result.mismatch):
        case = rounded_case(case, rules.rounding, rules.version)
    pairs = zip(case.invocations[0].expected, outputs, strict=True)
    share = max(share_of_bound(expected, actual, rules) for expected, actual in pairs)
    return share, result
