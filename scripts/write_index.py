"""Rewrites the indices of the coming edition and of the shipped targets, or those that you name.

An edition is named by its number. A target's index follows from those of the editions.
"""

import sys
import zipfile
from functools import partial
from multiprocessing import Pool

from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.generators.specs.expansion import built_in_cases, expanded, keyed_groups
from tosa_conformance.generators.specs.index import Entry, breaches_for, members_for, path_of
from tosa_conformance.generators.specs.reader import load_specs
from tosa_conformance.generators.targets.cases import keyed_aims, planned_for
from tosa_conformance.generators.targets.within import Within, fitted_key
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.selection import Selection
from tosa_conformance.testcase.sketch import Sketch
from tosa_conformance.testcase.targets.reader import SHIPPED, read_target
from tosa_conformance.workflows.degeneracy import can_fail

TARGETS = sorted(path.stem for path in SHIPPED.glob("*.toml"))


def members_of(op: str, owner: int | str, entry_of=Entry.of) -> dict[str, str]:
    """The operator's files in the index of an edition or a target."""
    if isinstance(owner, str):
        return _members_for_target(op, owner, entry_of)
    groups = {
        key: list(map(entry_of, expanded(spec, group, 0)))
        for spec in load_specs((), op.__eq__)
        for key, group in keyed_groups(spec)
        if group.edition == owner
    }
    return members_for(op, groups) if groups else {}


def _members_for_target(op: str, name: str, entry_of) -> dict[str, str]:
    target, groups = read_target(name), {}
    if op not in target.operators:
        return {}
    added = []
    for key, aims in keyed_aims(target, OPERATORS[op]):
        if aims:
            planned = [planned_for(target, aim, SHIPPED, 0) for aim in aims]
            groups[key] = [each and entry_of(each) for each in planned]
            added += filter(None, planned)
    within, cases = Within(target, can_fail, is_indexed=False), built_in_cases(Selection(ops=op))
    outside = within.sieve.sift(cases + added)
    fitted = within.built(cases, outside)
    unneeded = Sketch([], has_scalars=True)  # they are known to lie inside
    groups[fitted_key(target)] = [Entry(c.info, c.requirements, unneeded) for _, c in fitted]
    return members_for(op, groups) | breaches_for(op, dict(sorted(within.sieve.by_uses.items())))


if __name__ == "__main__":
    named = [int(word) if word.isdigit() else word for word in sys.argv[1:]]
    for owner in named or [LATEST_EDITION, *TARGETS]:
        with Pool() as pool:
            by_op = pool.map(partial(members_of, owner=owner), OPERATORS, chunksize=1)
        with zipfile.ZipFile(path_of(owner), "w") as archive:
            for name, text in (pair for each in by_op for pair in each.items()):
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, 9)
