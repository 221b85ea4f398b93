"""Groups failures by likely cause, and puts the causes in the order in which to look at them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from tosa_conformance.testcase.case import NEGATIVE
from tosa_conformance.testcase.traits import AFTER
from tosa_conformance.verifier.results import BY_VALUE, Outcome, Result, Status
from tosa_conformance.verifier.triage.evidence import Evidence
from tosa_conformance.verifier.triage.graphs import blamed_by_inference, by_suspect
from tosa_conformance.verifier.triage.groups import Group, divided
from tosa_conformance.verifier.triage.joining import joined
from tosa_conformance.verifier.triage.sightings import Sighting

_NAMED_OPERATORS = 4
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
    group: Group | None = field(default=None, repr=False)  # None for a mere heading
    # For each graph that was blamed by inference, how many of the graphs like it fail.
    confidence: dict[str, float] = field(default_factory=dict, repr=False)

    @property
    def outcome(self) -> Outcome:
        return self.results[0].outcome

    @property
    def left_out(self) -> list[str]:
        """The operators and rules that the title counts, and has no room to name."""
        if self.group:
            lists = [self.group.ops, () if self.group.partners else self.group.others]
        elif self.confidence:
            lists = []
        else:
            lists = [_operators(self.results), _rules(self.results)]
        return [name for names in lists for name in names[len(_named(names)) :]]

    @property
    def example(self) -> Result:
        """The case that is easiest to look into, among those that show all of the title."""
        signs = set(self.group.description.signs if self.group else ())
        seen = self.group.sightings if self.group else ()
        typical = [each.result for each in seen if each.signs.keys() >= signs]
        return min(typical or self.results, key=_difficulty)


def _difficulty(result: Result) -> tuple[int, int, int, int, str]:
    shape = (result.mismatch or {}).get("shape")
    size = len(str(shape)) if shape else 0
    return len(result.traits), result.rank or 0, size, len(result.id), result.id


def likely_causes(failures: Iterable[Result], results: Iterable[Result] | Evidence) -> list[Cause]:
    """Wrong results, crashes and hangs come first. `results` are all those of the run."""
    by_symptom: dict[tuple[str, bool], list[Result]] = defaultdict(list)
    for result in sorted(failures, key=lambda result: result.id):
        by_symptom[_symptom(result), NEGATIVE in result.tags].append(result)
    if not by_symptom:
        return []
    evidence = results if isinstance(results, Evidence) else Evidence(results)
    causes: list[Cause] = []
    for (symptom, is_invalid), found in by_symptom.items():
        if is_invalid or found[0].outcome not in _URGENCY:
            causes.append(Cause(_heading(symptom, found), found))
        else:
            causes += _causes_of(symptom, found, evidence)
    return sorted(causes, key=_priority)


def foremost(causes: Sequence[Cause], count: int) -> list[Cause]:
    """That many, in their order, with each outcome getting its turn."""
    by_outcome: dict[Outcome, list[int]] = defaultdict(list)
    for position, cause in enumerate(causes):
        by_outcome[cause.outcome].append(position)
    turns = [at for at in chain(*zip_longest(*by_outcome.values())) if at is not None]
    return [causes[at] for at in sorted(turns[: max(count, len(by_outcome))])]


def _priority(cause: Cause) -> tuple[int, int, str]:
    urgency = _URGENCY.get(cause.outcome, _LEAST_URGENT)
    if NEGATIVE in cause.results[0].tags:
        urgency = max(urgency, _ON_INVALID)
    return urgency, -len(cause.results), cause.title


def _symptom(result: Result) -> str:
    is_misshapen = result.outcome is Outcome.WRONG and result.kind not in BY_VALUE
    detail = f" ({result.kind})" if is_misshapen else ""
    return f"{_PREFIXES.get(result.status, '')}{result.outcome}{detail}"


def _operators(results: Sequence[Result]) -> list[str]:
    return [op for op, _ in Counter(result.op for result in results).most_common()]


def _rules(results: Sequence[Result]) -> list[str]:
    """Those that the backend does not check."""
    accepted = (each for each in results if each.outcome is Outcome.ACCEPTED_INVALID)
    return [rule for rule, _ in Counter(r.kind.rpartition(".")[2] for r in accepted).most_common()]


def _heading(symptom: str, results: Sequence[Result]) -> str:
    who = _listed(_operators(results))
    if rules := _rules(results):
        return f"Missing validation: {symptom} in {who}, against the rules {_listed(rules)}"
    if results[0].outcome is Outcome.INCONCLUSIVE:
        return f"{who}: {symptom}, as the valid twin was not accepted"
    return f"{who}: {symptom}{' on invalid graphs' if NEGATIVE in results[0].tags else ''}"


def _named(names: Sequence[str]) -> Sequence[str]:
    return names if len(names) <= _NAMED_OPERATORS else names[: _NAMED_OPERATORS - 1]


def _listed(names: Sequence[str]) -> str:
    more = len(names) - len(named := _named(names))
    return ", ".join(named) + (f" and {more} more" if more else "")


def _causes_of(symptom: str, failures: Sequence[Result], evidence: Evidence) -> Iterator[Cause]:
    seen = [(result, Sighting.direct(result)) for result in failures]
    groups = _grouped([sighting for _, sighting in seen if sighting], evidence)
    graphs = [result for result, sighting in seen if not sighting]
    blamed = blamed_by_inference(graphs, groups, evidence)
    inferred: dict[Group, list[Result]] = defaultdict(list)
    for result in graphs:
        if result.id in blamed:
            inferred[blamed[result.id][0]].append(result)
    for group in groups:
        results = [each.result for each in group.sightings] + inferred[group]
        confidence = {result.id: blamed[result.id][1] for result in inferred[group]}
        yield Cause(_title(symptom, group), results, group, confidence)
    for who, found in by_suspect([each for each in graphs if each.id not in blamed], evidence):
        confidence = dict.fromkeys((result.id for result in found), 0.0)
        yield Cause(f"{who}: {symptom}, and not traced to an operator", found, None, confidence)


def _grouped(sightings: Iterable[Sighting], evidence: Evidence) -> list[Group]:
    by_op: dict[tuple[str, bool], list[Sighting]] = defaultdict(list)
    for each in sightings:
        by_op[each.op, bool(each.fused)].append(each)
    wholes = (Group(found, evidence.describe(found)) for found in by_op.values())
    return joined([part for whole in wholes for part in divided(whole, evidence)], evidence)


def _title(symptom: str, group: Group) -> str:
    kinds = {(each.result.part or each.result).kind for each in group.sightings}
    if len(kinds) == 1 and (kind := kinds.pop()) in BY_VALUE[1:]:
        symptom += f" ({kind})"
    who, description = _listed(group.ops), group.description
    if group.is_fused:
        who += f" together with {', '.join(group.partners) or 'one of ' + _listed(group.others)}"
        said = {AFTER + partner for partner in group.partners}
        traits = tuple(each for each in description.traits if each.words not in said)
        description = replace(description, traits=traits)
    return f"{who}: {symptom} {description}".strip()
