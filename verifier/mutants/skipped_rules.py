"""For every ERROR_IF, a mutant that does not check it."""

from tosa_conformance.ops import OPERATORS
from tosa_conformance.verifier.mutants.variation import Variation

# Rules that no graph breaks alone, so that skipping one changes no verdict.
_REASONS = {
    "An input of rank 0 has no axis, and an output of rank 0 breaks a rule on its shape.": [
        f"{op}.operand_rank"
        for op in (
            "argmax",
            "concat",
            "dim",
            "reverse",
            *(op.lower() for op in OPERATORS if op.startswith("REDUCE_")),
        )
    ],
    "With a kernel below 1, any padding is either negative or too large.": [
        f"{op.lower()}.kernel_range" for op in OPERATORS if "POOL2D" in op
    ],
    "The output's size would have to be below 1 as well, and no tensor has such a size.": [
        "slice.empty_size",
        "row_gather.row_count_range",
    ],
    "If the ranks, the permutation and the sizes are right, so is the count.": [
        "transpose.element_count"
    ],
}
EQUIVALENT = {label: reason for reason, labels in _REASONS.items() for label in labels}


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
