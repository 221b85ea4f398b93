"""A failure, as far as it bears on one operator."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.traits import AFTER, SEPARATOR, Traits
from tosa_conformance.verifier.results import Outcome, Result

TAGGED, IN_GROUP = "in cases tagged ", "in the group "
_KNOCK_ON = "further on in the graph, after its own wrong result"
_PLAIN_TAGS = {"runtime-input", "negative", "twin", "imported", "model", "chain", "fuzz", "weak"}
_OPERATOR = re.compile(rf"(?<![a-z])({'|'.join(sorted(OPERATORS, key=len)[::-1])})(?![a-z])", re.I)
_PARTICULARS = re.compile(r"\S*[\d/]\S*")
_COMPLAINT = re.compile("error|assert|fail|exception|support|abort|fault", re.I)


@dataclass(frozen=True, eq=False)
class Sighting:
    result: Result
    op: str
    traits: frozenset[str]
    signs: dict[str, bool]  # as `signs_of` gives them; or what the backend said
    fused: tuple[str, ...] = ()  # the operators that fail only together, with `op` the last

    @cached_property
    def is_fed_directly(self) -> bool:
        """The inputs of an operator that follows another are not known."""
        return not any(trait.startswith(AFTER) for trait in self.traits)

    @cached_property
    def group(self) -> str:
        return IN_GROUP + self.result.id.rpartition("/")[0]

    @classmethod
    def of(cls, result: Result, op: str) -> "Sighting":
        return cls(result, op, traits_for(result, op), _signs(result))

    @classmethod
    def direct(cls, result: Result) -> "Sighting | None":
        """None for a graph in which any of several operators may be at fault."""
        if (part := result.part) and part.op in part.traits:
            ops = tuple(part.traits)
            traits = traits_for(result, part.op, part.traits)
            signs = _signs(part) if part.outcome is result.outcome else {_KNOCK_ON: True}
            return cls(result, part.op, traits, signs, ops if len(ops) > 1 else ())
        ops = tuple(operators_of(result))
        if result.tensor and result.op in ops:  # a model whose layer is named
            return cls.of(result, result.op)
        return cls.of(result, ops[0]) if len(ops) == 1 else None


def operators_of(result: Result) -> Traits:
    """A report of format 1 has no traits but the type and the rank."""
    if result.traits:
        return result.traits
    known = [f"at rank {result.rank or 0}", *(f"for {dtype}" for dtype in result.dtypes[:1])]
    return {result.op: SEPARATOR.join(known)}


def traits_for(result: Result, op: str, traits: Traits | None = None) -> frozenset[str]:
    text = (traits or operators_of(result))[op]
    return _parsed(text, result.tags, result.id.rpartition("/")[0])


@lru_cache(1 << 14)
def _parsed(text: str, tags: tuple[str, ...], group: str) -> frozenset[str]:
    tagged = (TAGGED + tag for tag in tags if tag not in _PLAIN_TAGS)
    return frozenset([*filter(None, text.split(SEPARATOR)), *tagged, IN_GROUP + group])


def _signs(result: Result) -> dict[str, bool]:
    if result.outcome is Outcome.WRONG:
        return dict((result.mismatch or {}).get("signs", {}))
    return {f"saying “{gist}”": True} if (gist := gist_of(result.message)) else {}


@lru_cache(1 << 10)
def gist_of(message: str) -> str:
    """A message's main line, without the names and numbers that differ from case to case."""
    lines = [line[:300] for line in message.splitlines() if line[:1].strip()] or [""]
    lines = [line for line in lines if not line.startswith("Traceback")] or lines
    line = next(filter(_COMPLAINT.search, lines), lines[0])
    general = _PARTICULARS.sub("…", _OPERATOR.sub("…", line))
    return " ".join(re.sub(r"…(\W*…)+", "…", general).split())[:120]
