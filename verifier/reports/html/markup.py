"""Small pieces of HTML. Whatever comes from a report passes through `text`."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from urllib.parse import urlencode

from tosa_conformance.formats.text import printable


def text(words: str) -> str:
    return escape(printable(words))


def address(**view: object) -> str:
    """Of a view of the list of cases."""
    return escape(f"#{urlencode({key: printable(str(view[key])) for key in view}, safe='/')}")


def link(words: str, **view: object) -> str:
    return f'<a href="{address(**view)}">{text(words)}</a>'


def items(lines: Iterable[str], kind: str = "plain") -> str:
    joined = "".join(f"<li>{line}</li>\n" for line in lines)
    return f'<ul class="{kind}">\n{joined}</ul>' if joined else "<p>None.</p>"


def definitions(pairs: Mapping[str, str]) -> str:
    rows = (f"<dt>{text(term)}</dt><dd>{text(meaning)}</dd>\n" for term, meaning in pairs.items())
    return f"<dl>\n{''.join(rows)}</dl>"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    top = "".join(f"<th>{text(head)}</th>" for head in heads)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return f'<div class="sideways"><table class="figures">\n<tr>{top}</tr>\n{body}</table></div>'
