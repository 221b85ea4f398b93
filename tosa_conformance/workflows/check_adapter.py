"""Graphs so simple that a failure points at the adapter, each with the likely mistake."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import indent

from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.generators.specs.index import SpecCase
from tosa_conformance.generators.targets.cases import added_cases
from tosa_conformance.testcase.selection import Selection, within
from tosa_conformance.testcase.targets.sieve import Sieve
from tosa_conformance.verifier.gate.expectations import Expectations
from tosa_conformance.verifier.gate.status import Gate, Policy
from tosa_conformance.verifier.reports.summary import SELF_CHECK
from tosa_conformance.verifier.results import SUCCESSES, Outcome, Result
from tosa_conformance.verifier.workers.pool import Pool

_FAIL, _TARGET_GROUP = "FAIL", "target_fit"
# Each group of cases tagged adapter-check: what it shows, and what to look at if it fails.
_STEPS = {
    "round_trip": (
        "A tensor goes in and comes back",
        "Return one array, or write one .npy file, for each output, in its own dtype and shape.",
    ),
    "input_order": ("Inputs arrive in order", "Inputs come in the order the graph lists them."),
    "output_order": ("Outputs return in order", "Return outputs in the order the graph lists."),
    "no_inputs": ("A graph of constants runs", "A graph may have no inputs at all."),
}
_REJECTION = "A rejection is passed on"
_HOW_TO_REJECT = (
    "If the backend checks graphs, raise Rejected or exit with the code for rejected. "
    "If it does not, give `verify` --valid-only."
)
_INSIDE = "A graph inside the target runs"
_HOW_TO_RUN = "Check the order of each operator's inputs, their layouts and their zero points."


def check(pool: Pool, selection: Selection) -> tuple[bool, list[str]]:
    """Whether the adapter looks sound, and a line or two for each step."""
    backend, gate = pool.backend, Gate(Expectations(), Policy())
    results = [gate.admit(result) for result in pool.run(within(_cases(selection), backend.claim))]
    lines = [f"ok    The backend starts: {backend.name} {backend.version}".rstrip()]
    for group, (shows, hint) in _STEPS.items():
        found = _of_group(results, f"adapter_{group}")
        lines += _step(shows, hint, found, list(filter(_is_adapter_fault, found)))
    if selection.device:  # one pass shows that the way there and back is sound
        found = _of_group(results, _TARGET_GROUP)
        has_passed = any(result.outcome in SUCCESSES for result in found)
        lines += _step(_INSIDE, _HOW_TO_RUN, found, [] if has_passed else found)
    if not selection.valid_only and (found := _of_group(results, "adapter_rejection")):
        lines += _step(_REJECTION, "", found, [])
        if any(result.outcome not in SUCCESSES for result in found):
            lines.append(indent(_HOW_TO_REJECT, "      "))
    sound = any(result.outcome in SUCCESSES and not result.twin for result in results)
    sound &= not any(line.startswith(_FAIL) for line in lines)
    blame = "The adapter works, so failures of `verify` are likely the backend's."
    if backend.name == "builtin":
        return sound, [*lines, SELF_CHECK]
    return sound, [*lines, blame if sound else "Mend the adapter before you trust `verify`."]


def _cases(selection: Selection) -> list[SpecCase]:
    trivial = Selection(ops=["RESHAPE", "CONCAT"], tags=["adapter-check"])
    cases: list[SpecCase] = [*plan_cases(replace(trivial, valid_only=selection.valid_only))]
    if not (target := selection.device):
        return cases
    plainest = Selection([f"*/{_TARGET_GROUP}"], tier="smoke", target=selection.target)
    cases += (c for c in added_cases(plainest, target, 0)[0] if _TARGET_GROUP in c.info.id)
    outside = Sieve(target).sift(cases)
    return [case for case in cases if case.info.id not in outside]


def _of_group(results: Sequence[Result], group: str) -> list[Result]:
    return [result for result in results if result.id.split("/")[1] == group]


def _step(shows: str, hint: str, found: Sequence[Result], faults: Sequence[Result]) -> list[str]:
    if faults:
        detail = f"{faults[0].id}\n{faults[0].outcome}: {faults[0].message}\n{hint}"
        return [f"{_FAIL}  {shows}", indent(detail, "      ")]
    if outcomes := {str(each.outcome) for each in found if each.outcome not in SUCCESSES}:
        return [f"note  {shows}: the backend answers {' and '.join(sorted(outcomes))}"]
    return [f"ok    {shows}" if found else f"skip  {shows}: it takes no such graph"]


def _is_adapter_fault(result: Result) -> bool:
    """A backend may lack a type; it does not get these graphs wrong."""
    return result.outcome not in (*SUCCESSES, Outcome.UNSUPPORTED)
