"""Cuts from a passage the stretch that shows best why its document was found."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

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

    @cached_property
    def needles(self) -> list[str]:
        """A passage's line in the index holds one of these if it has a match."""
        if self.phrase:
            return [f" {self.phrase} "]
        return sorted([f" {one} " for one in self.lexemes.listed] + [f" {one}" for one in self.lexemes.beginnings])

    @cached_property
    def hint(self) -> re.Pattern[str]:
        """Finds most matches in folded text, and some things that are none."""
        return re.compile("|".join(map(_hint, self.needles)))


def _hint(needle: str) -> str:
    # Inside a compound the folding may have taken the part's first e.
    needle = needle.removeprefix(f" {analysis.INSIDE}e").removeprefix(f" {analysis.INSIDE}")
    # A pattern that begins with plain letters is searched for much faster, so the look behind comes after them.
    letters = re.escape(needle.strip())
    return letters + (rf"(?<![^\W_]{letters})" if needle[0] == " " else "") + (r"\b" if needle[-1] == " " else "")


# Where a match starts and ends, and the number of what was sought.
Mark = tuple[int, int, int]


def snippet(page: int, passage: str, sought: Sequence[Sought]) -> Snippet:
    text = " ".join(analysis.tidy(passage).split())
    marks = _marks_near_hints(text, sought) or _marks(text, sought)
    start, end = _window(text, marks)
    cuts = [start, *(min(cut, end) for span in _merged(marks) if start <= span[0] < end for cut in span), end]
    runs = [text[left:right] for left, right in pairwise(cuts)]
    runs[0] = ("… " if start else "") + runs[0]
    runs[-1] += " …" if end < len(text) else ""
    parts = [Snippet.Part(text=run, match=number % 2 == 1) for number, run in enumerate(runs) if run]
    return Snippet(page=page, text="".join(runs), parts=parts)


def _marks_near_hints(text: str, sought: Sequence[Sought]) -> list[Mark]:
    """Analysing a whole passage takes several times longer than to analyse only where its letters look right."""
    folded = analysis.fold(text)
    hints = sorted(
        (*match.span(), number)
        for number, one in enumerate(sought)
        for match in islice(one.hint.finditer(folded), MAX_MARKS)
    )
    if not hints or len(_different(hints)) < len(sought):
        return []
    anchor = _anchor(hints)
    # Folding keeps the spaces, so they lead back to the place in the text.
    before = len(text) - len(text.split(" ", folded.count(" ", 0, anchor))[-1])
    start = text.rfind(" ", 0, max(0, before - CHARACTERS // 2)) + 1
    end = text.find(" ", before + CHARACTERS + LEAD_CHARACTERS)
    marks = [(start + a, start + b, number) for a, b, number in _marks(text[start : max(end, 0) or None], sought)]
    return marks if len(_different(marks)) >= len(_different(_following(hints, anchor))) else []


def _marks(text: str, sought: Sequence[Sought]) -> list[Mark]:
    found = analysis.tokens(text)
    lexemes = [token[2] for token in found]
    everything = [*found, *analysis.aliases(text, found)]
    marks: list[Mark] = []
    for number, one in enumerate(sought):
        if one.phrase:
            words = one.phrase.split()
            starts = (i for i, lexeme in enumerate(lexemes) if lexeme == words[0])
            spans = [
                (found[i][0], found[i + len(words) - 1][1]) for i in starts if lexemes[i : i + len(words)] == words
            ]
        else:
            likely = [token for token in everything if one.hint.search(token[2])]
            likely += list(analysis.parts(text, likely))
            spans = sorted({(start, end) for start, end, lexeme in likely if lexeme in one.lexemes})
        marks += [(start, end, number) for start, end in spans[:MAX_MARKS]]
    return sorted(marks)


def _window(text: str, marks: Sequence[Mark]) -> tuple[int, int]:
    """The first stretch with the most different matches, cut at spaces where there are any."""
    anchor = _anchor(marks) if marks else 0
    start = max(0, min(anchor - LEAD_CHARACTERS, len(text) - CHARACTERS))
    if start and (space := text.find(" ", start - 1, anchor)) >= 0:
        start = space + 1
    end = start + CHARACTERS
    return start, min(len(text), end + len(text[end : end + 40].partition(" ")[0]))


def _anchor(marks: Sequence[Mark]) -> int:
    best, most, possible = 0, 0, len(_different(marks))
    for start, _, _ in marks:
        if most < possible and (found := len(_different(_following(marks, start)))) > most:
            best, most = start, found
    return best


def _following(marks: Sequence[Mark], anchor: int) -> Sequence[Mark]:
    return marks[bisect_left(marks, (anchor,)) : bisect_left(marks, (anchor + CHARACTERS - LEAD_CHARACTERS - 10,))]


def _different(marks: Sequence[Mark]) -> set[int]:
    return {number for _, _, number in marks}


def _merged(marks: Sequence[Mark]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, end, _ in marks:
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans
