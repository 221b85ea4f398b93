"""The groups whose graphs are put together from a file's links: pairs, and random graphs."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from tosa_conformance.core.dtypes import DType, Shape, dtype_named
from tosa_conformance.core.errors import InputError
from tosa_conformance.generators.data.randomness import Random
from tosa_conformance.generators.graphs.links import Link, rank_of
from tosa_conformance.generators.graphs.pairs import Member, Other, Pair, can_meet
from tosa_conformance.generators.graphs.random_graphs import RandomGraph
from tosa_conformance.generators.specs.axes import Setting, listed
from tosa_conformance.generators.specs.defaults import stands_for_several
from tosa_conformance.generators.specs.planned_case import Plan, PlannedCase
from tosa_conformance.generators.specs.reader import (
    Group,
    Written,
    operators_at,
    several_operator_specs,
)
from tosa_conformance.generators.specs.step_reader import StepReader
from tosa_conformance.ops import Operator
from tosa_conformance.ops.base.arguments import TypeRow
from tosa_conformance.testcase.case import CaseInfo
from tosa_conformance.testcase.selection import id_matcher

LINKED_KEYS = {"pairs", "random_graphs"}
_DIRECT = "none"


def linked_cases(reader: StepReader, seed: int) -> Iterator[PlannedCase]:
    """Those that start with the spec's operator."""
    group, record = reader.group, reader.spec.record
    if not {"dtype", "shape"} <= group.own.keys() or not group.links:
        raise group.place.error("this group needs a `dtype`, a `shape`, and `links` in its file")
    if not group.read_links:
        group.read_links.extend(_links(reader))
    firsts = [link for link in group.read_links if link.record is record]
    plans = _pairs if "pairs" in group.own else _random_graphs
    prefix = f"{record.name.lower()}/{group.name}/"
    for row, words, plan in plans(group, firsts, prefix):
        info = CaseInfo(
            f"{prefix}dtype={row.name},{words}",
            record.name,
            plan.labels if isinstance(plan, Pair) else row.labels,
            rank_of(record.input_operands[0]),
            ("chain", *group.tags),
            group.tier,
            edition=group.edition,
        )
        yield PlannedCase(info, group.place, plan, seed)


@cache
def built_in_links() -> dict[str, list[Link]]:
    """By operator, those that take the earlier result as their first input."""
    spec, group = next(
        (spec, group)
        for spec in several_operator_specs()
        for group in spec.groups
        if "pairs" in group.own
    )
    found: dict[str, list[Link]] = {}
    for link in _links(StepReader(spec, group)):
        if link.fed is link.record.input_operands[0]:
            found.setdefault(link.record.name, []).append(link)
    return found


def _types(group: Group) -> list[DType]:
    try:
        return list(map(dtype_named, listed(group.own["dtype"])))
    except InputError as error:
        raise (group.place / "dtype").error(error) from None


def _shapes(group: Group) -> list[Shape]:
    shapes = listed(group.own["shape"], is_list=True)
    if not all(isinstance(shape, list) for shape in shapes):
        raise (group.place / "shape").error("this group takes lists of sizes, and no names")
    return list(map(tuple, shapes))


def _links(reader: StepReader) -> Iterator[Link]:
    for written in reader.group.links:
        for record in operators_at(*written):
            if (link := _link(reader, written, record)).rows:
                yield link


def _link(reader: StepReader, written: Written, record: type[Operator]) -> Link:
    place, step = written
    base = reader.base(written, record, is_first=False, calibrated=True)
    if len(base.feeds) != 1 or not record.output_operands or record.hands_on_tensors:
        raise place.error(f"a link takes one earlier result and gives one; {record.name} does not")
    options = []
    rows = reader.rows(place, "all", record).values
    for axis in reader.axes(written, record, is_first=False):
        if any(map(stands_for_several, axis.values)) or not axis.values:
            raise axis.place.error("a link lists the values that it may have")
        if axis.setting is Setting.ROW:
            rows = axis.values
        else:
            options.append((axis.setting.value, axis.name, axis.values))
    labels = {dtype.label for dtype in _types(reader.group)}
    rows = [row for row in rows if labels.issuperset(row.labels)]
    return Link(base, options, rows, step.get("weight", 1))


def _random_graphs(
    group: Group, firsts: Sequence[Link], prefix: str
) -> Iterator[tuple[TypeRow, str, Plan]]:
    """They start from the first of the group's types."""
    start, shapes, random = _types(group)[0], _shapes(group), Random(prefix)
    starts = [link for link in firsts for _ in range(link.weight) if link.rows_taking(start)]
    for number, link in enumerate(starts * group.own["random_graphs"]):
        row = random.pick(link.rows_taking(start))
        yield row, f"n={number}", RandomGraph(link, row, group.read_links, shapes)


def _pairs(
    group: Group, firsts: Sequence[Link], prefix: str
) -> Iterator[tuple[TypeRow, str, Plan]]:
    options, shapes, random = group.own["pairs"], _shapes(group), Random(prefix)
    betweens = {
        name: None if name == _DIRECT else _link_for(group, "between", name)
        for name in listed(options.get("between", _DIRECT))
    }
    others = list(map(Other, options.get("forms", [Other.INPUT, Other.CONST])))
    is_wanted = id_matcher(options.get("only", ["*"]))
    producers: dict[DType, list[tuple[Member, TypeRow]]] = {}
    for first in _members(group, firsts):
        for row in first.link.rows:
            if (dtype := first.result_in(row)).label in options.get("passing", [dtype.label]):
                producers.setdefault(dtype, []).append((first, row))
    consumers: dict[str, list[Member]] = {}
    for second in _members(group, group.read_links):
        consumers.setdefault(second.link.record.name.lower(), []).append(second)
    for op, seconds in consumers.items():
        forms = [other for other in others if other.suits(seconds[0].link)]
        ways = [
            (dtype, name, form, takers)
            for dtype, name, form in product(producers, betweens, forms)
            if (takers := [second for second in seconds if second.rows_taking(dtype)])
            and can_meet(producers[dtype][0][0].link, betweens[name], takers[0].link)
        ]
        chosen = _most_varied([way[:3] for way in ways], options.get("at_most"), random)
        for dtype, name, form, takers in (ways[at] for at in chosen):
            (first, row), second = random.pick(producers[dtype]), random.pick(takers)
            words = f"passing={dtype}," * ("passing" in options)
            words += f"then={op},between={name},form={form}"
            seed = f"{prefix}{row.name},{words}"
            if is_wanted(f"{first.link.record.name.lower()}>{op}"):
                yield row, words, Pair(seed, first, row, betweens[name], second, form, shapes)


def _members(group: Group, links: Sequence[Link]) -> Iterator[Member]:
    names = group.own["pairs"].get("quantised", ())
    records = {_link_for(group, "quantised", name).record for name in names}
    rescale = _link_for(group, "quantised", "rescale") if names else None
    return (Member(link, rescale if link.record in records else None) for link in links)


def _most_varied(
    ways: Sequence[tuple[object, ...]], count: int | None, random: Random
) -> list[int]:
    """The positions of so many ways, each of which differs most from those before it."""
    left, chosen, seen = random.permutation(len(ways)).tolist(), list[int](), set[object]()
    while left and len(chosen) != count:
        chosen.append(max(left, key=lambda at: len(set(ways[at]) - seen)))
        left.remove(chosen[-1])
        seen.update(ways[chosen[-1]])
    return sorted(chosen)


def _link_for(group: Group, key: str, name: str) -> Link:
    for link in group.read_links:
        if link.record.name.lower() == name:
            return link
    raise (group.place / "pairs" / key).error(f"the file has no link for {name.upper()}")
