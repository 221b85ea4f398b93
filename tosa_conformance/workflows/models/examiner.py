"""Runs a whole model, and names the layer that is wrong."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tosa_conformance.core.arithmetic import standard_arithmetic
from tosa_conformance.core.errors import InputError, warn
from tosa_conformance.generators.models.cases import ModelCase
from tosa_conformance.generators.models.layers import CutModel, Layer
from tosa_conformance.generators.relatives.cuts import FEW_LAYERS
from tosa_conformance.suite.case_files import digest
from tosa_conformance.testcase.assess import assess_with_budget
from tosa_conformance.testcase.case import WHOLE_MODEL, CaseSource, Verdict
from tosa_conformance.verifier.complaints import shortened
from tosa_conformance.verifier.judge.answer import Answer
from tosa_conformance.verifier.judge.outcome import judge_answer
from tosa_conformance.verifier.judge.tolerance import Rules
from tosa_conformance.verifier.results import NO_FAULT, OVER_BUDGET, Outcome, Result
from tosa_conformance.verifier.workers.runner import Runner
from tosa_conformance.workflows import bug_report
from tosa_conformance.workflows.models.profile import Profile, profile_of
from tosa_conformance.workflows.models.search import SEARCH_SECONDS, Search
from tosa_conformance.workflows.plan import RunPlan
from tosa_conformance.workflows.reducer import Failure, attempt
from tosa_conformance.workflows.shrink import shrunk

_SHRINK_SECONDS = 10
_WHAT = {
    Outcome.WRONG: "is wrong",
    Outcome.CRASH: "crashes",
    Outcome.TIMEOUT: "hangs",
    Outcome.REJECTED_VALID: "is rejected",
    Outcome.UNSUPPORTED: "is unsupported",
}


@dataclass(frozen=True)
class Examiner:
    runner: Runner
    sources: Sequence[CaseSource]
    plan: RunPlan  # for the folder of reproducers, if any, and the command that reruns one

    @standard_arithmetic()
    def __call__(self, whole: Failure) -> Result:
        """The result of a whole model that has run, once its layers have been looked at."""
        result = replace(whole.result, outputs=None)
        if self.runner.spec.is_recorded:
            return self._from_cut_cases(result) if result.outcome in _WHAT else result
        cut = _cut(whole, self.runner)
        profile = _profile(whole, cut, self.runner)
        errors, stopped = profile.errors, profile.stopped_by
        result.layers = [each.to_json() for each in errors] or None
        if result.outcome in NO_FAULT and stopped and _is_a_fault(stopped.result):
            whole, errors = stopped, ()
            result.outcome, result.kind = stopped.result.outcome, stopped.result.kind
            result.message = f"with the ends of its layers as outputs: {stopped.result.message}"
            cut = _cut(whole, self.runner)
        if result.rounded and result.outcome in NO_FAULT:
            _settle_by_layers(result, profile, cut, self.runner.rules)
            if result.outcome is Outcome.WRONG:
                return result  # no layer is at fault
        if result.outcome in NO_FAULT and not errors:
            return result
        search = Search(whole, cut, errors, self.runner)
        certain = (e.result for e in errors if e.is_exact and e.result.outcome is Outcome.WRONG)
        found = search.failure.result if search.failure else next(certain, result)
        if found.outcome in NO_FAULT:
            return result
        if result.outcome in NO_FAULT or result.kind == OVER_BUDGET:
            # A part that breaks the specification is wrong, whatever becomes of the budget.
            result.outcome, result.kind = found.outcome, found.kind
            result.extent, result.rounded = result.extent or found.extent, False
        own = result.message or "its outputs alone do not show this fault"
        lines = *self._explanation(result, search), f"The whole model: {own}"
        result.message = shortened("\n".join(lines))
        return result

    def _explanation(self, result: Result, search: Search) -> Iterator[str]:
        """It also gives the result the layer's operator and tensor, and the part that fails."""
        nodes, layers = search.nodes, search.layers
        suspects = [each for each in search.suspects if each in layers or not layers]
        if search.reducer.ran_out:
            yield f"The search for the layer stopped after {SEARCH_SECONDS} s."
        if not (layers or suspects) and (folded := search.constant):
            result.op, result.tensor = folded.op, folded.outputs[0]
            what = f"{folded.op}, which writes {result.tensor}"
            yield f"The first operator on constants that {_WHAT[result.outcome]}: {what}"
            yield from self._reproduced(result, search.reducer.failure)
            return
        if not (layers or suspects):
            yield "No part of the model fails by itself."
            return
        is_small = 0 < len(layers) <= FEW_LAYERS
        layer = suspects[0] if suspects and not is_small else layers[-1]
        result.op, result.tensor = nodes[0].op if len(nodes) == 1 else layer.op, layer.tensor
        yield f"The first layer that {_WHAT[result.outcome]}: {_named(layer, search.cut)}"
        steps = ", ".join(f"{node.op} ({node.outputs[0]})" for node in nodes[:12])
        if not search.failure:
            yield "It fails only in context, inside the whole model."
            return
        if constant := search.constant:
            result.op = constant.op
            yield f"One of its constants is wrong by itself: {constant.op} ({constant.outputs[0]})."
        elif len(layers) > 1:
            more = f" and {len(nodes) - 12} more operators" if len(nodes) > 12 else ""
            yield f"It fails only in context. The smallest graph that still fails: {steps}{more}."
        elif len(nodes) > 1:
            yield f"It fails by itself, but only with these operators together: {steps}."
        else:
            yield f"It fails by itself, in {steps}."
        if len(nodes) > 1 and not constant:
            ops = [node.op for node in nodes]
            result.part = search.failure.result.as_part(ops[-1], ops)
        yield from self._reproduced(result, search.failure)

    def _reproduced(self, result: Result, failure: Failure) -> Iterator[str]:
        yield from failure.result.message.splitlines()[:7]
        parent = self.plan.reproducers
        if parent and (folder := self._saved(_judged_part(failure), parent)):
            result.reproducer, place = self.plan.rerun_command(folder), shlex.quote(str(folder))
            yield f"A small case that reproduces it is in {place}: {result.reproducer}"

    def _saved(self, failure: Failure, parent: Path) -> Path | None:
        """The folder is named after the failing part, so that no other finding is replaced."""
        case = failure.case
        inputs = (array.tobytes() for array in case.invocations[0].inputs)
        key = digest(case.model.flatbuffer, self.plan.rerun_command(parent).encode(), *inputs)
        folder = parent / f"{case.id.split('/')[1]}-{key[:8]}"
        rerun = self.plan.rerun_command(folder)
        if not folder.exists():
            try:
                bug_report.save(
                    [shrunk(failure, self.runner, _SHRINK_SECONDS)], self.runner, folder, rerun
                )
            except InputError as error:
                warn(error)
                return None
        return folder

    def _from_cut_cases(self, result: Result) -> Result:
        """Results that were made elsewhere cannot be asked for more."""
        prefix = result.id.rpartition("/")[0] + "/"
        layers = [each for each in self.sources if each.info.id.startswith(prefix)]
        for source in (each for each in layers if WHOLE_MODEL not in each.info.tags):
            case = source.load()
            if (found := self.runner.attempt(case)).outcome is result.outcome:
                result.op, result.tensor = case.info.op, next(iter(case.model.signature.outputs))
                lines = (
                    f"The first layer that {_WHAT[result.outcome]}: {result.op}, which writes "
                    f"{result.tensor}, in the case {case.id}",
                    found.message,
                    f"The whole model: {result.message}",
                )
                result.message = shortened("\n".join(lines))
                break
        return result


def judged_whole(source: CaseSource, runner: Runner) -> Failure:
    """The whole budget is worked out only for a result that a part of it does not pass."""
    narrow = source.load_narrowly() if isinstance(source, ModelCase) else None
    first = attempt(narrow or source.load(), runner)
    if not narrow or first.result.outcome is Outcome.PASS:
        return first
    case, result = source.load(), first.result
    if not result.outputs:
        return Failure(case, result)
    # The same outputs are judged again. Another run would give a flaky backend a second chance.
    again = judge_answer(case, Answer(result.outputs, seconds=result.seconds), runner.rules)
    return Failure(case, replace(again, traits=result.traits, outputs=result.outputs))


@standard_arithmetic()
def smallest_part(whole: Failure, runner: Runner) -> Failure:
    """Of a failing model; or the model, if no part of it fails."""
    cut = _cut(whole, runner)
    search = Search(whole, cut, _profile(whole, cut, runner).errors, runner)
    return _judged_part(search.failure) if search.failure else whole


def _profile(whole: Failure, cut: CutModel, runner: Runner) -> Profile:
    """A model that passes gets one too, since a later layer may hide an earlier one's fault."""
    result = whole.result
    has_outputs = result.outcome in (Outcome.WRONG, Outcome.PASS) or result.rounded
    return profile_of(whole, cut, runner) if has_outputs else Profile()


def _cut(whole: Failure, runner: Runner) -> CutModel:
    """A backend that rounds otherwise may have no int32 values to show inside a quantised sum."""
    return CutModel(whole.case.model.graph, as_quantised=bool(runner.rules.rounding))


def _settle_by_layers(result: Result, profile: Profile, cut: CutModel, rules: Rules) -> None:
    """Other rounding grows from layer to layer, so the model's own bound says little.

    It is right if each layer is, and if it gives the same when no layer is exposed.
    """
    right = [each.layer for each in profile.errors if each.result.outcome is Outcome.PASS]
    checked = cut.support.union(*(layer.positions for layer in right))
    if len(checked) < len(cut.main.nodes):
        return
    result.outcome, result.message = Outcome.PASS, ""
    differing = [each for each in profile.last if each.outcome is not Outcome.PASS]
    if differing and OVER_BUDGET not in rules.relax:
        result.outcome, result.kind, result.rounded = Outcome.WRONG, OVER_BUDGET, False
        result.extent, result.mismatch = differing[0].extent, differing[0].mismatch
        result.message = (
            "with its layers exposed it is right, but without that it gives other outputs: "
            + differing[0].message
        )


def _is_a_fault(result: Result) -> bool:
    """A backend may decline so many outputs. The layers are then checked by their own cases."""
    return result.outcome is not Outcome.UNSUPPORTED


def _judged_part(failure: Failure) -> Failure:
    """The search for a crash needs no expected results, but a saved case does."""
    case = failure.case
    if case.verdict is not Verdict.VALID:
        case = assess_with_budget(case.info, case.model, case.invocations[0].inputs)
    return replace(failure, case=case)


def _named(layer: Layer, cut: CutModel) -> str:
    return f"{layer.ops}, which writes {layer.tensor} (layer {layer.number} of {cut.count})"
