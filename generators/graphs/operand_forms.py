"""How operands reach an operator. Compilers take a different path for each form."""

from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand


def data_operands(record: type[Operator]) -> list[Operand]:
    """The inputs that are run-time tensors in every profile."""
    return [each for each in record.input_operands if each.dtype != "shape" and not each.constant]


def form_choices(record: type[Operator]) -> dict[str, list[str]]:
    """Every name that a spec may give as `form`, and the forms that it stands for."""
    data = [operand.name.lower() for operand in data_operands(record)]
    liftable = [each.name.lower() for each in record.input_operands if each.liftable]
    several = len(data) > 1 or any(operand.is_list for operand in record.input_operands)
    groups = {
        "each_const": [f"const_{name}" for name in data if several],
        "each_splat": [f"splat_{name}" for name in data if several],
        "each_dynamic": [f"dynamic_{name}" for name in liftable if len(liftable) > 1],
        "dynamic": ["dynamic"] if liftable else [],
    }
    single = ["input", "const", "splat", *(form for forms in groups.values() for form in forms)]
    return {form: [form] for form in single} | groups


def form_of(operand: Operand, form: str, item: int = 0) -> str:
    """Whether one operand is an "input", a "const" or a "splat". In a list, they alternate."""
    kind, _, name = form.partition("_")
    named = not name or (name == operand.name.lower() and item % 2 == 0)
    if operand.constant:
        return "input" if kind == "dynamic" and named and operand.liftable else "const"
    return kind if kind in ("const", "splat") and named else "input"


def form_tags(form: str) -> tuple[str, ...]:
    kind, _, name = form.partition("_")
    if kind in ("const", "splat"):
        return ("mixed-operands" if name else "constant", *["splat"] * (kind == "splat"))
    return ("runtime-input", *["dynamic-operands"] * (kind == "dynamic"))
