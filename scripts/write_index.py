"""Rewrites the index of the edition that is not released yet, or of the editions that you name."""

import sys
import zipfile
from collections import defaultdict
from functools import partial
from multiprocessing import Pool

from tosa_conformance.core.editions import LATEST_EDITION
from tosa_conformance.generators.specs.expansion import expanded, keyed_groups
from tosa_conformance.generators.specs.index import Entry, members_for, path_of
from tosa_conformance.generators.specs.reader import load_specs
from tosa_conformance.generators.targets.cases import keyed_aims, planned_for
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.targets.reader import SHIPPED, read_target


def members_of(op: str, editions, entry_of=Entry.of) -> dict[int, dict[str, str]]:
    """The operator's files in the index of each edition."""
    groups = defaultdict(dict)
    for spec in load_specs((), op.__eq__):
        for key, group in keyed_groups(spec):
            if group.edition in editions:
                groups[group.edition][key] = list(map(entry_of, expanded(spec, group, 0)))
    for path in sorted(SHIPPED.glob("*.toml")):
        target = read_target(path)
        for key, edition, aims in keyed_aims(target, OPERATORS[op]):
            if edition in editions and aims:
                planned = (planned_for(target, aim, path, 0) for aim in aims)
                groups[edition][key] = [each and entry_of(each) for each in planned]
    return {edition: members_for(op, found) for edition, found in groups.items()}


if __name__ == "__main__":
    editions = list(map(int, sys.argv[1:])) or [LATEST_EDITION]
    with Pool() as pool:
        by_op = pool.map(partial(members_of, editions=editions), OPERATORS, chunksize=1)
    for edition in editions:
        with zipfile.ZipFile(path_of(edition), "w") as archive:
            for name, text in (pair for each in by_op for pair in each.get(edition, {}).items()):
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, 9)
