"""How operands reach an operator. Compilers take a different path for each form."""

from dataclasses import dataclass
from enum import StrEnum

from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import Operand


class Arrival(StrEnum):
    INPUT = "input"
    CONST = "const"
    SPLAT = "splat"  # a constant whose elements are all equal
    DYNAMIC = "dynamic"  # an input where a constant is usual, as EXT-DYNAMIC allows
    DEPLOYED = "deployed"  # a constant, unless it is the activation that enters the graph
    COMPUTED = "computed"  # an input that another operator has moved into place


@dataclass(frozen=True)
class Form:
    """One way to arrive, for all operands that can take it or for just one."""

    arrival: Arrival
    operand: str = ""  # in lower case
    others: tuple["Form", ...] = ()  # for further operands

    @property
    def name(self) -> str:
        own = f"{self.arrival}_{self.operand}" if self.operand else str(self.arrival)
        return "_".join([own, *(other.name for other in self.others)])

    def concerns(self, operand: Operand) -> bool:
        can_take_it = operand.liftable if self.arrival is Arrival.DYNAMIC else operand.is_data
        return can_take_it and self.operand in ("", operand.name.lower())

    def of(self, operand: Operand, item: int = 0, *, enters: bool = False) -> Arrival:
        """INPUT, COMPUTED, CONST or SPLAT. Where a form names a list, its items alternate.

        An operand `enters` if it is the first of an operator that no earlier result feeds.
        """
        for other in self.others:
            if other.concerns(operand):
                return other.of(operand, item)
        if self.arrival is Arrival.DEPLOYED:
            return Arrival.INPUT if enters and operand.is_data else Arrival.CONST
        if not self.concerns(operand) or (self.operand and item % 2):
            return Arrival.INPUT if operand.is_data else Arrival.CONST
        return Arrival.INPUT if self.arrival is Arrival.DYNAMIC else self.arrival

    @property
    def tags(self) -> tuple[str, ...]:
        constants = "mixed-operands" if self.operand else "constant"
        return {
            Arrival.INPUT: ("runtime-input",),
            Arrival.COMPUTED: ("runtime-input",),
            Arrival.DYNAMIC: ("runtime-input", "dynamic-operands"),
            Arrival.CONST: (constants,),
            Arrival.SPLAT: (constants, "splat"),
            Arrival.DEPLOYED: ("deployed",),
        }[self.arrival]


INPUT, DEPLOYED = Form(Arrival.INPUT), Form(Arrival.DEPLOYED)
FORM_TAGS = {tag for how in Arrival for name in ("", "any") for tag in Form(how, name).tags}


def form_choices(record: type[Operator]) -> dict[str, list[Form]]:
    """Every name that a spec may give as `form`, and the forms that it stands for."""
    data = [operand.name.lower() for operand in record.data_operands]
    liftable = [each.name.lower() for each in record.input_operands if each.liftable]
    several = len(data) > 1 or any(operand.is_list for operand in record.input_operands)
    sets = {
        "each_const": [Form(Arrival.CONST, name) for name in data if several],
        "each_splat": [Form(Arrival.SPLAT, name) for name in data if several],
        "each_dynamic": [Form(Arrival.DYNAMIC, name) for name in liftable if len(liftable) > 1],
        "dynamic": [Form(Arrival.DYNAMIC)] if liftable else [],
    }
    single = [INPUT, Form(Arrival.CONST), Form(Arrival.SPLAT), DEPLOYED]
    single += [form for forms in sets.values() for form in forms]
    return {form.name: [form] for form in single} | sets
