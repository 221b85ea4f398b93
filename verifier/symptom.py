"""What makes two failures the same. The gate, the causes and the reducer all ask this."""

from dataclasses import dataclass, field

from tosa_conformance.verifier.complaints import complaint_in, without_operators
from tosa_conformance.verifier.results import Outcome, Result

_SPOKEN = (Outcome.CRASH, Outcome.REJECTED_VALID, Outcome.UNSUPPORTED)
_TELLING_WORDS = 10  # after these, a message tends to quote the graph


@dataclass(frozen=True)
class Symptom:
    """An empty kind or complaint stands for any."""

    outcome: Outcome
    kind: str = ""  # of a wrong result
    complaint: str = ""  # of a crash or a refusal: how its reason starts, for any operator
    quotation: str = field(default="", compare=False)  # all of that reason

    @classmethod
    def of(cls, result: Result) -> "Symptom":
        if result.outcome not in _SPOKEN:
            return cls(result.outcome, result.kind if result.outcome is Outcome.WRONG else "")
        reason = complaint_in(result.message)
        words = without_operators(reason).split()
        return cls(result.outcome, "", " ".join(words[:_TELLING_WORDS]), reason)

    @property
    def gated(self) -> "Symptom":
        """As the gate sees it. A damaged heap makes another complaint each time."""
        return Symptom(self.outcome, self.kind)

    def matches(self, result: Result) -> bool:
        if result.outcome is not self.outcome:
            return False
        if self.outcome is Outcome.WRONG:
            return self.kind in ("", result.kind)
        return not self.complaint or self.complaint == Symptom.of(result).complaint
