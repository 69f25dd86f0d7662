"""Cuts a text of any length into parts that a browser shows at once. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

PART_CHARACTERS = 40_000
PART_PAGES = 10


@dataclass(frozen=True)
class Passage:
    """A page, or a piece of one that is longer than a part."""

    page: int
    text: str


@dataclass(frozen=True)
class Excerpt:
    passages: list[Passage]
    # Counted from 1.
    part: int
    parts: int


def excerpt(text: str, part: int, page: int, marks: Sequence[str]) -> Excerpt:
    """The part with this number or else the one with this page, at its first mark."""
    parts = list(_parts(text))
    if not part:
        page = min(max(page, 1), parts[-1][-1].page)
        pieces = [(number, one.text) for number, some in enumerate(parts, 1) for one in some if one.page == page]
        part = next((number for number, piece in pieces if len(marked(piece, marks)) > 1), pieces[0][0])
    part = min(part, len(parts))
    return Excerpt(parts[part - 1], part, len(parts))


def marked(text: str, marks: Sequence[str]) -> list[str]:
    """The text, cut so that every second piece is one of the marks."""
    patterns = [r"\s+".join(map(re.escape, mark.split())) for mark in sorted(marks, key=len, reverse=True)]
    pattern = "|".join(filter(None, patterns))
    return re.split(rf"(?<!\w)({pattern})(?!\w)", text, flags=re.IGNORECASE) if pattern else [text]


def _parts(text: str) -> Iterator[list[Passage]]:
    part: list[Passage] = []
    for passage in _passages(text):
        if len(part) == PART_PAGES or sum(len(one.text) for one in (*part, passage)) > PART_CHARACTERS:
            yield part
            part = []
        part.append(passage)
    yield part


def _passages(text: str) -> Iterator[Passage]:
    for number, page in enumerate(text.split("\f"), 1):
        start = 0
        while len(page) - start > PART_CHARACTERS:
            limit = start + PART_CHARACTERS
            end = page.rfind("\n", start, limit) + 1 or page.rfind(" ", start, limit) + 1 or limit
            yield Passage(number, page[start:end])
            start = end
        yield Passage(number, page[start:])
