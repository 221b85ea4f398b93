"""Which layers of a model a target cannot take, and why."""

from collections.abc import Iterator

from tosa_conformance.generators.models.layers import CutModel
from tosa_conformance.oracle.analysis import Analysis
from tosa_conformance.testcase.targets.target import Target


def layers_outside(cut: CutModel, target: Target) -> Iterator[str]:
    """Lines of text. Limits are judged in the whole model, where a layer has its readers."""
    breaches = list(target.breaches(cut.graph))
    of_model = target.unclaimed(Analysis(cut.graph).check().requirements)
    if not (breaches or of_model):
        yield f"The target {target.name} takes the whole model."
        return
    lines = []
    for layer in cut.layers:
        reasons = [breach for node, breach in breaches if any(node is n for n in layer.nodes)]
        breaches = [pair for pair in breaches if not any(pair[0] is n for n in layer.nodes)]
        if of_model:
            needs = Analysis(cut.part(layer.positions)).check().requirements
            reasons += filter(None, [target.unclaimed(needs)])
        if reasons:
            why = "; ".join(dict.fromkeys(map(str, reasons)))
            lines.append(f"  layer {layer.number}, {layer.ops}, which writes {layer.tensor}: {why}")
    yield f"The target {target.name} cannot take {len(lines):,} of the {len(cut.layers):,} layers:"
    yield from lines
    for node, breach in breaches:  # of constants, variables and the bodies of branches and loops
        yield f"  {node.op}, which writes {', '.join(node.outputs) or 'nothing'}: {breach}"
    if of_model and not lines:
        yield f"  the model as a whole: {of_model}"
