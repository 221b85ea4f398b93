"""For every ERROR_IF, a mutant that does not check it."""

from tosa_conformance.verifier.mutants.variation import Variation

from tosa_conformance.ops import OPERATORS

# Rules that no graph breaks alone, so that skipping one changes no verdict.
EQUIVALENT: dict[str, str] = {}


def _never(op: object) -> bool:
    return False


def _skipper(op: str, rule: str, text: str) -> Variation:
    label = OPERATORS[op].label(rule)
    return Variation(
        f"skip-{label}",
        f"It accepts this: {text}",
        f"{op}: ERROR_IF {rule}",
        (op,),
        _never,
        tags=("negative",),
        rule=rule,
        equivalent=EQUIVALENT.get(label, ""),
    )


SKIPPERS = {
    skipper.name: skipper
    for name, op in OPERATORS.items()
    for rule, text in op.error_rules().items()
    if rule not in op.unbreakable
    for skipper in [_skipper(name, rule, text)]
}
