"""Cuts from a passage the stretch that shows best why its document was found."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ablage.v1.document_pb2 import Snippet
from ablage_events.search import analysis
from ablage_events.search.vocabulary import Lexemes

CHARACTERS = 200
LEAD_CHARACTERS = 50
MAX_MARKS = 60


@dataclass(frozen=True)
class Sought:
    """One thing to mark: any of some lexemes, or else a phrase."""

    lexemes: Lexemes
    phrase: str = ""


# Where a match starts and ends, and the number of what was sought.
Mark = tuple[int, int, int]


def snippet(page: int, passage: str, sought: Sequence[Sought]) -> Snippet:
    text = " ".join(analysis.tidy(passage).split())
    marks = _marks(text, sought)
    start, end = _window(text, marks)
    result = Snippet(page=page)
    position = start
    for mark_start, mark_end in _merged(marks):
        if position <= mark_start < end:
            result.parts.add(text=text[position:mark_start])
            result.parts.add(text=text[mark_start : min(mark_end, end)], match=True)
            position = min(mark_end, end)
    result.parts.add(text=text[position:end])
    result.parts[0].text = ("… " if start else "") + result.parts[0].text
    result.parts[-1].text += " …" if end < len(text) else ""
    return Snippet(page=page, text="".join(p.text for p in result.parts), parts=[p for p in result.parts if p.text])


def _marks(text: str, sought: Sequence[Sought]) -> list[Mark]:
    found = analysis.tokens(text)
    lexemes = [token[2] for token in found]
    everything = [*found, *analysis.aliases(text, found), *analysis.parts(text, found)]
    marks: list[Mark] = []
    for number, one in enumerate(sought):
        if one.phrase:
            words = one.phrase.split()
            starts = (i for i, lexeme in enumerate(lexemes) if lexeme == words[0])
            spans = [
                (found[i][0], found[i + len(words) - 1][1]) for i in starts if lexemes[i : i + len(words)] == words
            ]
        else:
            spans = [(start, end) for start, end, lexeme in everything if lexeme in one.lexemes]
        marks += [(start, end, number) for start, end in spans[:MAX_MARKS]]
    return sorted(marks)


def _window(text: str, marks: Sequence[Mark]) -> tuple[int, int]:
    """The first stretch with the most different matches, cut at spaces where there are any."""

    def different(anchor: Mark) -> int:
        return len({number for start, _, number in marks if 0 <= start - anchor[0] < CHARACTERS - LEAD_CHARACTERS - 10})

    anchor = max(marks, key=different)[0] if marks else 0
    start = max(0, min(anchor - LEAD_CHARACTERS, len(text) - CHARACTERS))
    if start and (space := text.find(" ", start - 1, anchor)) >= 0:
        start = space + 1
    end = start + CHARACTERS
    rest = re.compile(r"\S{0,40}").match(text, end)
    return start, rest.end() if rest else end


def _merged(marks: Sequence[Mark]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, end, _ in marks:
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans
