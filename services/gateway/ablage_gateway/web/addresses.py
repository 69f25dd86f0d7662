"""The addresses of pages."""

import re
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import QueryParams

from ablage.v1.document_pb2 import Document

MAX_MARKS = 10


def address(base: str, /, **changes: object) -> str:
    """With these parameters replaced. An empty value removes one, and a list repeats it."""
    parts = urlsplit(base)
    given = QueryParams(parts.query)
    merged = {name: given.getlist(name) for name in given} | changes
    pairs = [(name, v) for name, value in merged.items() for v in (value if isinstance(value, list) else [value]) if v]
    return f"{parts.path}?{urlencode(pairs)}" if pairs else parts.path


def local(given: str) -> str:
    """An address from a form or a link must not lead to another site."""
    return given if re.fullmatch(r"/(?!/)[!-\[\]-~]*", given) else "/"


def of_hit(document: Document) -> str:
    """Opens at the page that matched, with the matching words marked."""
    marks = list(dict.fromkeys(part.text for part in document.snippet.parts if part.match))[:MAX_MARKS]
    page = document.snippet.page
    return address(f"/documents/{document.id}", page=page if page > 1 else None, mark=marks)
