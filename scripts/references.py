"""Writes the manual's reference pages from the code. A test checks that they are current."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import key_reference
import operator_reference

from tosa_conformance.core.dtypes import DType
from tosa_conformance.generators.data import DATA, named_values
from tosa_conformance.generators.graphs.argument_recipes import recipes_for
from tosa_conformance.generators.graphs.programs import PROGRAMS
from tosa_conformance.generators.graphs.shapes import SHAPES
from tosa_conformance.generators.specs.reader import schema
from tosa_conformance.ops import OPERATORS
from tosa_conformance.testcase.tags import TAGS

DOCS = Path(__file__).parent.parent / "docs"
_NOTE = "`scripts/references.py` writes this page from the code."


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    header = list(header)
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(' '.join(str(c).split()) for c in line)} |" for line in lines)


def tags() -> Iterator[str]:
    yield "# Tags"
    yield (
        "A tag is a word that marks a case. `--tag` selects the cases that have it, and "
        f"`--exclude-tag` leaves them out. Your own specs may use any other word. {_NOTE}"
    )
    for title, group in TAGS.items():
        yield f"## {title}"
        yield table(("Tag", "Meaning"), ((f"`{tag}`", text) for tag, text in group.items()))


def keys() -> Iterator[str]:
    yield "# The keys of specs and targets"
    yield f"[Specs](spec-format.md) and [NPUs](npus.md) explain these files. {_NOTE}"
    for title, rows in key_reference.sections():
        yield f"## {title}"
        yield table(("Key", "Meaning"), rows)


def recipes() -> Iterator[str]:
    yield "# Recipes"
    yield (
        "A recipe is a name that [a spec](spec-format.md) can give in place of literal values. "
        f"{_NOTE}"
    )
    yield "## Data\n\nThese fill a tensor. Give one as `data`, or for one operand in `operands`."
    rows = ((f"`{name}`", summary(r.draw), r.domain.words) for name, r in sorted(DATA.items()))
    yield table(("Name", "Contents", "Applies to"), rows)
    yield (
        "## Single values\n\nEach of these fills a whole tensor with one value. `telling` makes a "
        "case for each of them that the operator accepts, since compilers simplify such constants."
    )
    columns = [named_values.named_values(dtype) for dtype in (DType.I8, DType.F16)]
    rows = ((f"`{n}`", *(each.get(n, "") for each in columns)) for n in named_values.NAMES)
    yield table(("Name", "In i8", "In f16"), rows)
    yield "## Shapes\n\nGive one as `shape`, together with a `rank`."
    rows = ((f"`{name}`", list(shape(2)), list(shape(4))) for name, shape in SHAPES.items())
    yield table(("Name", "At rank 2", "At rank 4"), rows)
    yield "## Attributes\n\nGive one in `attributes`. Its value follows from the rest of the case."
    yield table(("Attribute", "Name", "Value"), dict.fromkeys(attribute_rows()))
    yield "## Programs\n\nA `program` is a whole graph, for constants, control flow and variables."
    rows = (
        (f"`{name}`", summary(each.build), ", ".join(f"`{key}`" for key in each.parameters))
        for name, each in PROGRAMS.items()
    )
    yield table(("Name", "Graph", "Its `parameters`"), rows)
    yield "## Edits\n\nAn entry of `edits` has one or more of these keys."
    edits = schema()["$defs"]["edit"]["properties"]
    yield table(
        ("Key", "Change"), ((f"`{key}`", each["description"]) for key, each in edits.items())
    )


def attribute_rows() -> Iterator[tuple[str, str, str]]:
    for record in OPERATORS.values():
        for argument in (*record.attributes, *record.input_operands):
            for name, recipe in recipes_for(argument).items():
                yield f"`{argument.name}`", f"`{name}`", recipe.about


def summary(function: object) -> str:
    assert function.__doc__, f"{function} needs a docstring, for the manual"
    return function.__doc__.partition("\n\n")[0]


def pages() -> dict[Path, str]:
    written = {
        DOCS / f"{page.__name__}.md": "\n\n".join(page()) + "\n" for page in (tags, keys, recipes)
    }
    return written | {DOCS / "operators.md": operator_reference.page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
