"""Groups failures by likely cause, and puts the causes in the order in which to look at them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from tosa_conformance.core.turns import in_turns
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.case import NEGATIVE
from tosa_conformance.verifier.complaints import without_operators
from tosa_conformance.verifier.results import BY_VALUE, Outcome, Result, Status
from tosa_conformance.verifier.symptom import Symptom
from tosa_conformance.verifier.triage.clusters import Cluster, difficulty, divided
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.graphs import blamed_by_inference, by_suspect
from tosa_conformance.verifier.triage.joining import joined
from tosa_conformance.verifier.triage.sightings import Sighting, by_operator
from tosa_conformance.verifier.triage.wording import (
    condition_in_words,
    listed,
    named,
    sign_in_words,
)

_PREFIXES = {
    Status.CHANGED: "changed to ",
    Status.WORSE: "worse than before, and ",
    Status.UNEXPECTED_PASS: "unexpected ",
    Status.LOST: "passed before, and now ",
}
_URGENCY = {Outcome.WRONG: 0, Outcome.CRASH: 0, Outcome.TIMEOUT: 0, Outcome.REJECTED_VALID: 1}
_URGENCY |= {Outcome.UNSUPPORTED: 2, Outcome.ACCEPTED_INVALID: 4}
_ON_INVALID, _LEAST_URGENT = 3, 5


@dataclass(frozen=True, eq=False)
class Cause:
    title: str
    results: list[Result]
    cluster: Cluster | None = field(default=None, repr=False)  # None for a mere heading
    # For each graph that was blamed by inference, how many of the graphs like it fail.
    confidence: dict[str, float] = field(default_factory=dict, repr=False)

    @property
    def outcome(self) -> Outcome:
        return self.results[0].shown.outcome

    @property
    def left_out(self) -> list[str]:
        """The operators and rules that the title counts, and has no room to name."""
        if self.cluster:
            lists = [self.cluster.ops, () if self.cluster.partners else self.cluster.others]
        elif self.confidence:
            lists = []
        else:
            lists = [_operators(self.results), _rules(self.results)]
        return [name for names in lists for name in names[len(named(names)) :]]

    @property
    def example(self) -> Result:
        """The case that is easiest to look into, among those that show all of the title."""
        if self.cluster:
            return self.cluster.examples()[0].result
        return min(self.results, key=difficulty)


def likely_causes(failures: Iterable[Result], results: Iterable[Result] | Evidence) -> list[Cause]:
    """Wrong results, crashes and hangs come first. `results` are all those of the run."""
    by_symptom: dict[tuple[str, bool], list[Result]] = defaultdict(list)
    for result in sorted(failures, key=lambda result: result.id):
        by_symptom[_symptom(result), NEGATIVE in result.tags].append(result)
    if not by_symptom:
        return []
    evidence = results if isinstance(results, Evidence) else Evidence(results)
    causes: list[Cause] = []
    was_asked = any(result.trials for found in by_symptom.values() for result in found)
    for (symptom, is_invalid), found in by_symptom.items():
        if is_invalid or found[0].outcome not in _URGENCY:
            causes.append(Cause(_heading(symptom, found), found))
        else:
            causes += _causes_of(symptom, found, evidence, was_asked)
    return sorted(causes, key=_priority)


def foremost(causes: Sequence[Cause], count: int) -> list[Cause]:
    """That many, in their order, with each outcome getting its turn."""
    by_outcome: dict[Outcome, list[int]] = defaultdict(list)
    for position, cause in enumerate(causes):
        by_outcome[cause.outcome].append(position)
    turns = in_turns(by_outcome.values())
    return [causes[at] for at in sorted(turns[: max(count, len(by_outcome))])]


def _priority(cause: Cause) -> tuple[int, int, str]:
    urgency = _URGENCY.get(cause.outcome, _LEAST_URGENT)
    if NEGATIVE in cause.results[0].tags:
        urgency = max(urgency, _ON_INVALID)
    return urgency, -len(cause.results), cause.title


def _symptom(result: Result) -> str:
    """Of its part, if it has one. Wrong values come in several kinds, and so do wrong shape_ts."""
    symptom, record = Symptom.of(result.shown), OPERATORS.get(result.shown.op)
    gives_shapes = record and any(each.is_shape for each in record.output_operands)
    is_by_value = symptom.kind in ("", *BY_VALUE) or (gives_shapes and symptom.kind == "shape")
    detail = "" if is_by_value else f" ({symptom.kind})"
    return f"{_PREFIXES.get(result.status, '')}{symptom.outcome}{detail}"


def _operators(results: Sequence[Result]) -> list[str]:
    return [op for op, _ in Counter(result.op for result in results).most_common()]


def _rules(results: Sequence[Result]) -> list[str]:
    """Those that the backend does not check."""
    accepted = (each for each in results if each.outcome is Outcome.ACCEPTED_INVALID)
    return [rule for rule, _ in Counter(r.kind.rpartition(".")[2] for r in accepted).most_common()]


def _heading(symptom: str, results: Sequence[Result]) -> str:
    who = listed(_operators(results))
    if rules := _rules(results):
        return f"Missing validation: {symptom} in {who}, against the rules {listed(rules)}"
    if results[0].outcome is Outcome.INCONCLUSIVE:
        return f"{who}: {symptom}, as the valid twin was not accepted"
    return f"{who}: {symptom}{' on invalid graphs' if NEGATIVE in results[0].tags else ''}"


def _causes_of(
    symptom: str, failures: Sequence[Result], evidence: Evidence, was_asked: bool
) -> Iterator[Cause]:
    seen = [(result, Sighting.direct(result)) for result in failures]
    by_title: dict[str, list[Cluster]] = defaultdict(list)
    for cluster in _clustered([sighting for _, sighting in seen if sighting], evidence):
        by_title[_title(symptom, cluster, was_asked)].append(cluster)
    graphs = [result for result, sighting in seen if not sighting]
    blamed = blamed_by_inference(graphs, [*chain(*by_title.values())], evidence)
    for title, alike in by_title.items():
        found = [each for cluster in alike for each in cluster.sightings]
        whole = Cluster(found, evidence.describe(found)) if len(alike) > 1 else alike[0]
        inferred = [each for each in graphs if each.id in blamed and blamed[each.id][0] in alike]
        confidence = {result.id: blamed[result.id][1] for result in inferred}
        yield Cause(title, [each.result for each in found] + inferred, whole, confidence)
    for who, rest in by_suspect([each for each in graphs if each.id not in blamed], evidence):
        confidence = dict.fromkeys((result.id for result in rest), 0.0)
        yield Cause(f"{who}: {symptom}, and not traced to an operator", rest, None, confidence)


def _clustered(sightings: Iterable[Sighting], evidence: Evidence) -> list[Cluster]:
    wholes = (Cluster(found, evidence.describe(found)) for found in by_operator(sightings))
    return joined([part for whole in wholes for part in divided(whole, evidence)], evidence)


def _title(symptom: str, cluster: Cluster, was_asked: bool) -> str:
    """Where the backend `was_asked` about traits, it names only those that proved to matter."""
    kinds = {each.symptom.kind for each in cluster.sightings}
    if len(kinds) == 1 and (kind := kinds.pop()) in BY_VALUE[1:]:
        symptom += f" ({kind})"
    who, description = listed(cluster.ops), cluster.description
    conditions = cluster.proven if was_asked else cluster.nameable
    if cluster.is_fused:
        who += f" together with {', '.join(cluster.partners) or 'one of ' + listed(cluster.others)}"
    details = list(map(sign_in_words, description.signs))
    if cluster.complaint:
        first, *others = dict.fromkeys(each.symptom.quotation for each in cluster.sightings)
        details.append(f"saying “{without_operators(first) if others else first}”")
    if description.every_case:
        details.append("in every case")
    elif conditions:
        only = "only" if was_asked else "seen only"
        details.append(f"{only} {' and '.join(map(condition_in_words, conditions))}")
    return f"{who}: {symptom} {', '.join(details)}".strip()
