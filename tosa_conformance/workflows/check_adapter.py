"""Graphs so simple that a failure points at the adapter, each with the likely mistake."""

from textwrap import indent

from tosa_conformance.generators.specs.expansion import plan_cases
from tosa_conformance.testcase.selection import Selection, within
from tosa_conformance.verifier.gate.expectations import Expectations
from tosa_conformance.verifier.gate.status import Gate, Policy
from tosa_conformance.verifier.reports.summary import SELF_CHECK
from tosa_conformance.verifier.results import SUCCESSES, Outcome, Result
from tosa_conformance.verifier.workers.pool import Pool

# Each group of cases tagged adapter-check: what it shows, and what to look at if it fails.
_STEPS = {
    "round_trip": (
        "A tensor goes in and comes back",
        "Return one array, or write one .npy file, for each output, in its own dtype and shape.",
    ),
    "input_order": ("Inputs arrive in order", "Inputs come in the order the graph lists them."),
    "output_order": ("Outputs return in order", "Return outputs in the order the graph lists."),
    "no_inputs": ("A graph of constants runs", "A graph may have no inputs at all."),
    "rejection": (
        "A rejection is passed on",
        "If the backend refuses a graph, raise Rejected or exit with the code for rejected.",
    ),
}


def check(pool: Pool) -> tuple[bool, list[str]]:
    """Whether the adapter looks sound, and a line or two for each step."""
    backend = pool.backend
    sources = within(
        plan_cases(Selection(ops=["RESHAPE", "CONCAT"], tags=["adapter-check"])), backend.claim
    )
    gate = Gate(Expectations(), Policy())
    results = [gate.admit(result) for result in pool.run(sources)]
    lines = [f"ok    The backend starts: {backend.name} {backend.version}".rstrip()]
    sound = any(result.outcome in SUCCESSES and not result.twin for result in results)
    for group, (shows, hint) in _STEPS.items():
        found = [result for result in results if result.id.split("/")[1] == f"adapter_{group}"]
        faults = [result for result in found if _is_adapter_fault(result)]
        if faults:
            sound = False
            detail = f"{faults[0].id}\n{faults[0].outcome}: {faults[0].message}\n{hint}"
            lines += [f"FAIL  {shows}", indent(detail, "      ")]
        elif outcomes := {str(r.outcome) for r in found if r.outcome not in SUCCESSES}:
            lines.append(f"note  {shows}: the backend answers {' and '.join(sorted(outcomes))}")
        else:
            lines.append(f"ok    {shows}")
    blame = "The adapter works, so failures of `verify` are likely the backend's."
    if backend.name == "builtin":
        return sound, [*lines, SELF_CHECK]
    return sound, [*lines, blame if sound else "Mend the adapter before you trust `verify`."]


def _is_adapter_fault(result: Result) -> bool:
    """A backend may lack a type, or a check of its own; it does not get these graphs wrong."""
    theirs = (Outcome.UNSUPPORTED, Outcome.ACCEPTED_INVALID, Outcome.INCONCLUSIVE)
    return result.outcome not in (*SUCCESSES, *theirs)
