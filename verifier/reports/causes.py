"""Groups failures by likely cause: what the failing cases share that the passing ones lack."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tosa_conformance.verifier.results import Outcome, Result, Status

_MANY_OPERATORS = 8  # from here on, one shared cause is likelier than one for each
_PREFIXES = {
    Status.CHANGED: "changed to ",
    Status.UNEXPECTED_PASS: "unexpected ",
    Status.LOST: "passed before, and now ",
}
_PLAIN_TAGS = {"runtime-input", "negative", "twin", "imported", "model"}


@dataclass(frozen=True)
class Cause:
    title: str
    results: list[Result]

    @property
    def example(self) -> Result:
        """The case that is easiest to look into."""
        return min(self.results, key=_difficulty)


def _difficulty(result: Result) -> tuple[bool, int, int, int]:
    shape = (result.mismatch or {}).get("shape")
    size = len(str(shape)) if shape else 0
    return "chain" in result.tags, result.rank or 0, size, len(result.id)


def likely_causes(failures: Iterable[Result], results: Sequence[Result]) -> list[Cause]:
    """The most telling first: wrong single operators, then the rest by size."""
    by_symptom: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in failures:
        by_symptom[_symptom(result)][result.op].append(result)
    passing = defaultdict(list)
    for result in results:
        if result.outcome is Outcome.PASS:
            passing[result.op, "negative" in result.tags].append(result)

    causes = []
    for symptom, by_op in by_symptom.items():
        alone = [op for op, found in by_op.items() if _unchained(found)]
        shared = len(alone) >= _MANY_OPERATORS and symptom != Outcome.WRONG
        for ops in [list(by_op)] if shared else [[op] for op in by_op]:
            failing = [result for op in ops for result in by_op[op]]
            others = [r for op in ops for r in passing[op, "negative" in failing[0].tags]]
            who = f"{len(ops)} operators" if shared else ops[0]
            plain = _unchained(failing)
            traits = _traits(plain, _unchained(others)) if plain else " only in chains"
            causes.append(Cause(f"{who}: {symptom}{traits}", failing))
    return sorted(causes, key=_priority)


def _unchained(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if "chain" not in result.tags]


def _priority(cause: Cause) -> tuple[int, int, str]:
    first, plain = cause.results[0], len(_unchained(cause.results))
    follows = first.outcome in (Outcome.INCONCLUSIVE, Outcome.PASS)
    return 2 if follows else not plain, -(plain or len(cause.results)), cause.title


def _symptom(result: Result) -> str:
    detail = ""
    if result.outcome is Outcome.ACCEPTED_INVALID:
        detail = f" ({result.kind.rpartition('.')[2]})"
    elif result.outcome is Outcome.WRONG and result.kind != "value":
        detail = f" ({result.kind})"
    return f"{_PREFIXES.get(result.status, '')}{result.outcome}{detail}"


Trait = tuple[str, Callable[[Result], bool]]


def _traits(failing: Sequence[Result], passing: Sequence[Result]) -> str:
    """Up to two traits of every failure, each of which rules out many passing cases."""
    if not passing:
        return " in every case" if len(failing) > 1 else ""
    candidates = list(_shared_traits(failing))
    words: list[str] = []
    while candidates and passing and len(words) < 2:
        kept = [[result for result in passing if has(result)] for _, has in candidates]
        best = min(range(len(kept)), key=lambda index: len(kept[index]))
        if len(kept[best]) > 0.7 * len(passing):
            break
        words.append(candidates.pop(best)[0])
        passing = kept[best]
    return f" only {' and '.join(words)}" if words else ""


def _shared_traits(failing: Sequence[Result]) -> Iterable[Trait]:
    ranks = {result.rank or 0 for result in failing}
    low, high = min(ranks), max(ranks)
    if low == high:
        yield f"at rank {low}", lambda result: (result.rank or 0) == low
    else:
        yield f"at rank {low} and above", lambda result: (result.rank or 0) >= low
        yield f"at rank {high} and below", lambda result: (result.rank or 0) <= high
    dtypes = {result.dtypes[:1] for result in failing}
    if len(dtypes) <= 3:
        names = ", ".join(sorted(name for first in dtypes for name in first))
        yield f"for {names}", lambda result: result.dtypes[:1] in dtypes
    for trait in sorted(set.intersection(*map(_labels, failing))):
        yield trait, lambda result, trait=trait: trait in _labels(result)  # type: ignore[misc]


def _labels(result: Result) -> set[str]:
    parameters = result.id.rpartition("/")[2].split(",")
    named = {f"with {each}" for each in parameters if "=" in each}
    general = {label for label in named if not label.startswith(("with rank=", "with dtype="))}
    return general | {f"in cases tagged {tag}" for tag in set(result.tags) - _PLAIN_TAGS}
