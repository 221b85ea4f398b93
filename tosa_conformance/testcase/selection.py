"""Choosing cases: the SELECTION of the command line, the API and the pytest plugin."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tosa_conformance.core.cached import cached_property
from tosa_conformance.core.dtypes import dtype_named
from tosa_conformance.core.editions import LATEST_EDITION, checked_edition
from tosa_conformance.core.errors import InputError, unknown
from tosa_conformance.core.progress import counted
from tosa_conformance.core.requirements import Claim
from tosa_conformance.ops import operator_named
from tosa_conformance.testcase.case import (
    NEGATIVE,
    TIERS,
    WHOLE_MODEL,
    AnyCase,
    CaseInfo,
)
from tosa_conformance.testcase.targets.reader import read_target
from tosa_conformance.testcase.targets.target import Target

# The key under which each list of a selection is stored.
_STORED = {"cases": "ids", "op": "ops", "dtype": "dtypes", "rank": "ranks", "tag": "tags"}
_STORED |= {"exclude": "exclude", "exclude_tag": "exclude_tags"}


def id_matcher(globs: Iterable[str]) -> Callable[[str], object]:
    """Match whole ids against globs. A glob also names everything below it, as a folder does."""
    globs = [glob.strip().lower().removesuffix("/") for glob in globs]
    literal = {glob for glob in globs if not re.search(r"[*?[]", glob)}
    wild = [each for glob in globs if glob not in literal for each in (glob, f"{glob}/*")]
    pattern = re.compile("|".join(map(fnmatch.translate, wild)) or "(?!)")
    return lambda case_id: not literal.isdisjoint(id_and_parents(case_id)) or pattern.match(case_id)


def id_and_parents(case_id: str) -> list[str]:
    parts = case_id.split("/")
    return ["/".join(parts[: count + 1]) for count in range(len(parts))]


@dataclass(frozen=True)
class Selection:
    """Values of one field are alternatives; every field that is given must match.

    Without a tier, specs give the standard one and a stored suite gives all that it has.
    """

    ids: Sequence[str] = ()
    ops: Sequence[str] = ()
    dtypes: Sequence[str] = ()
    ranks: Sequence[int] = ()
    tags: Sequence[str] = ()
    tier: str | None = None
    claim: Claim = field(default_factory=Claim)
    edition: int = LATEST_EDITION  # the last whose cases are taken
    target: str | os.PathLike[str] | None = None  # a file, or the name of a shipped target
    exclude: Sequence[str] = ()  # id globs
    exclude_tags: Sequence[str] = ()
    valid_only: bool = False
    sample: int | None = None  # about so many, from the start of the order in which they run

    def __post_init__(self) -> None:
        def settle(name: str, normalise: Callable[[str], str]) -> None:
            values = getattr(self, name)
            values = [values] if isinstance(values, str) else values
            object.__setattr__(self, name, tuple(map(normalise, values)))

        checked_edition(self.edition)
        if self.sample is not None and (type(self.sample) is not int or self.sample < 1):
            raise InputError(f"a sample is a number of cases from 1, not {self.sample!r}")
        object.__setattr__(self, "ranks", tuple(self.ranks))
        settle("ids", str.lower)
        settle("ops", lambda name: operator_named(name).name)
        settle("dtypes", lambda name: dtype_named(name).label)
        settle("tags", str.lower)
        settle("exclude", str.lower)
        settle("exclude_tags", str.lower)
        if self.tier is not None:
            if self.tier.lower() not in TIERS:
                raise InputError(unknown("tier", self.tier, TIERS))
            object.__setattr__(self, "tier", self.tier.lower())

    @cached_property
    def device(self) -> Target | None:
        """What the target's file says. `apply` leaves its limits, and the sample, to the caller."""
        return None if self.target is None else read_target(self.target)

    @property
    def stated_claim(self) -> Claim:
        """What both `claim` and the target state."""
        return self.claim.narrowed_to(self.device.claim) if self.device else self.claim

    @property
    def is_whole(self) -> bool:
        """Whether nothing but a claim narrows it from the standard tier."""
        narrowed = self.ids or self.ops or self.dtypes or self.ranks or self.tags
        excludes = self.exclude or self.exclude_tags or self.valid_only
        return not (narrowed or excludes or self.target or self.sample) and self.tier != "smoke"

    def to_table(self) -> dict[str, Any]:
        """As a baseline or a report stores it, without the target."""
        table: dict[str, Any] = {"tier": self.tier} if self.tier else {}
        table |= {"edition": self.edition} | ({"sample": self.sample} if self.sample else {})
        lists = {key: list(getattr(self, name)) for key, name in _STORED.items()}
        if self.valid_only and NEGATIVE not in self.exclude_tags:
            lists["exclude_tag"].append(NEGATIVE)
        table |= {key: values for key, values in lists.items() if values}
        return table | ({"claim": self.claim.to_json()} if self.claim != Claim() else {})

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Selection":
        lists: dict[str, Any] = {name: table.get(key, ()) for key, name in _STORED.items()}
        claim, lists["sample"] = Claim(**table.get("claim", {})), table.get("sample")
        return cls(tier=table.get("tier"), claim=claim, edition=table["edition"], **lists)

    @cached_property
    def id_starts(self) -> tuple[str, ...]:
        """The id of each case that it names starts with one of these."""
        globs = (glob.strip().removesuffix("/") for glob in self.ids)
        return tuple(re.split(r"[*?[]", glob)[0] for glob in globs) or ("",)

    def may_include(self, op: str) -> bool:
        """False if no case of an operator can match, so that its spec need not be read."""
        heads = [re.split(r"[*?[/]", glob)[0] for glob in self.ids]
        named = not heads or any(op.lower().startswith(head) for head in heads)
        return named and (not self.ops or op in self.ops)

    def may_include_group(self, op: str, group: str, edition: int, tags: Set[str]) -> bool:
        """The same for a group whose cases have no tags but these, so that it is not expanded."""
        if self.tags and tags.isdisjoint(self.tags):
            return False
        start = f"{op}/{group}/"
        named = any(start.startswith(head) or head.startswith(start) for head in self.id_starts)
        return named and edition <= self.edition

    def matcher(self, *, stored: bool) -> Callable[[CaseInfo], bool]:
        """A test of everything but the claim and the target."""
        is_included, is_excluded = self._including(stored=stored), self._excluding()
        return lambda info: is_included(info) and not is_excluded(info)

    def _excluding(self) -> Callable[[CaseInfo], bool]:
        matches_id = id_matcher(self.exclude)
        tags = {*self.exclude_tags, NEGATIVE} if self.valid_only else set(self.exclude_tags)
        return lambda info: bool(
            not tags.isdisjoint(info.tags) or (self.exclude and matches_id(info.id))
        )

    def _including(self, *, stored: bool) -> Callable[[CaseInfo], bool]:
        matches_id = id_matcher(self.ids)
        whole_ids = set(self.ids)
        tiers = TIERS[: TIERS.index(self.tier or TIERS[-1 if stored else 1]) + 1]
        asked_for = {None, *self.tags, *(op.lower() for op in self.ops)}

        def wanted(info: CaseInfo) -> bool:
            usual = info.tier in tiers and (stored or info.opt_in in asked_for)
            return bool(
                (usual or (info.id in whole_ids and self.tier is None))
                and info.edition <= self.edition
                and (not self.ops or info.op in self.ops)
                and (not self.ranks or info.rank in self.ranks)
                and (not self.dtypes or not set(self.dtypes).isdisjoint(info.dtypes))
                and (not self.tags or not set(self.tags).isdisjoint(info.tags))
                and (not self.ids or matches_id(info.id))
            )

        return wanted

    def unused_terms(self, chosen: Sequence[CaseInfo]) -> list[str]:
        """The globs and tags that select nothing, which a typing mistake would leave unnoticed."""
        tags = {tag for info in chosen for tag in info.tags}
        names = {name for info in chosen for name in id_and_parents(info.id)} if self.ids else set()
        globs = [glob for glob in self.ids if glob not in names]
        unused = [glob for glob in globs if not any(map(id_matcher([glob]), names))]
        return unused + [f"--tag {tag}" for tag in self.tags if tag not in tags]

    def apply(self, sources: Sequence[AnyCase], *, stored: bool) -> list[AnyCase]:
        """The matching cases, in their order, with the twin of every negative one.

        If a twin is excluded, so are its negative cases.
        """
        wanted, is_excluded = self.matcher(stored=stored), self._excluding()
        excluded = {source.info.id for source in sources if is_excluded(source.info)}
        kept = [each for each in sources if wanted(each.info) and each.info.twin not in excluded]
        chosen = within(kept, self.claim)
        ids = {name for source in chosen for name in (source.info.id, source.info.twin)}
        return [source for source in sources if source.info.id in ids]


def within(sources: Sequence[AnyCase], claim: Claim) -> list[AnyCase]:
    """The cases that a claim covers. A model's layers never stand in for the model."""
    if claim == Claim():
        return list(sources)  # spares deriving each case's requirements
    for source in sources:
        if WHOLE_MODEL in source.info.tags and not claim.covers(source.requirements):
            raise InputError(
                f"{source.info.id} needs {source.requirements}, and the claim is {claim}. "
                "To test only the layers inside the claim, select 'model/*/[0-9]*'."
            )
    covers = cache(claim.covers)
    return [each for each in counted("Choosing cases", sources) if covers(each.requirements)]


def families(sources: Iterable[AnyCase]) -> list[list[AnyCase]]:
    """Group each valid case with the negative cases edited from it. These stay together."""
    grouped: dict[str, list[AnyCase]] = {}
    for source in sources:
        grouped.setdefault(source.info.twin or source.info.id, []).append(source)
    return [sorted(family, key=lambda s: s.info.twin is not None) for family in grouped.values()]
