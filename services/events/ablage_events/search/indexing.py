"""What the index holds about a document's text and about its details."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from ablage.v1.document_pb2 import Document
from ablage_events.search import analysis

# A snippet comes from one passage, so this bounds its cost.
PASSAGE_CHARACTERS = 4000
# A phrase of up to this many words is found across the end of a passage or page.
OVERLAP_TOKENS = 24
# Of aliases and different parts in one text. Past it, only the tokens themselves are indexed.
MAX_ALIASES = 1_500_000
# The details share one tsvector with the text.
MAX_DETAIL_BYTES = 400_000
REPEATED = 3
# Stands before the lexemes of the title.
IN_TITLE = "^"
# Every entry has this lexeme. Without it, a query that only excludes would read the whole index.
EVERY_ENTRY = "*"

# A position has one weight, so a word that the text and the details share needs two.
_PLACES = {"B": "2B", "C": "1C", "D": "1D"}
_CUTS = (re.compile(r".*[^-¬\s]\s*\n", re.DOTALL), re.compile(r".*[^\W\d]{5}[.,]? ", re.DOTALL), re.compile(r".*\s"))


@dataclass(frozen=True)
class IndexedText:
    # Each lexeme with its weight.
    lexemes: dict[str, str]
    # A line for each passage: "page:start:end", its lexemes in order, "|", and its aliases. Where a snippet has
    # several passages to choose from, also its parts.
    passages: str


@dataclass(frozen=True)
class IndexedDetails:
    lexemes: dict[str, str]
    lines: str


def passages(text: str) -> Iterator[tuple[int, int, int]]:
    """The page, start and end of each passage. No passage is blank or leaves its page."""
    page, position = 1, 0
    for match in re.finditer(r"[^\s][^\f]*", text):
        start, page_end = match.span()
        page += text.count("\f", position, start)
        position = page_end
        while start < page_end:
            end = min(start + PASSAGE_CHARACTERS, page_end)
            if end < page_end:
                cuts = (cut.match(text, end - PASSAGE_CHARACTERS // 8, end) for cut in _CUTS)
                end = next((cut.end() for cut in cuts if cut), end)
            yield page, start, end
            start = end


def index_text(text: str) -> IndexedText:
    counts: Counter[str] = Counter()
    lines = []
    overlap: list[str] = []
    allowance = MAX_ALIASES
    several = len(list(islice(passages(text), 2))) > 1
    for page, start, end in passages(text):
        ordered, aliases, parts = _lexemes(text[start:end], allowance)
        counts.update(ordered)
        known = len(counts)
        counts.update(aliases + parts)
        allowance = max(0, allowance - max(len(aliases), len(counts) - known))
        lines.append(
            " ".join([f"{page}:{start}:{end}", *overlap, *ordered, "|", *aliases, *(parts if several else ()), ""])
        )
        overlap = ordered[-OVERLAP_TOKENS:]
    return IndexedText({lexeme: "C" if n >= REPEATED else "D" for lexeme, n in counts.items()}, "\n".join(lines))


def _lexemes(text: str, max_aliases: int) -> tuple[list[str], list[str], list[str]]:
    """Those of the tokens in order, then those of the aliases and of the parts."""
    if not text:
        return [], [], []
    text = analysis.tidy(text)
    found = analysis.tokens(text)
    aliases = list(islice(analysis.aliases(text, found), max_aliases))
    parts = islice(analysis.parts(text, found + aliases), max_aliases)
    return [token[2] for token in found], _distinct(aliases), _distinct(parts)


def _distinct(found: Iterable[analysis.Token]) -> list[str]:
    return list(dict.fromkeys(token[2] for token in found))


def details(document: Document) -> list[str]:
    """Everything searchable but the text, the title first."""
    return [
        document.title,
        document.correspondent,
        *document.tags,
        document.document_type,
        document.filename,
        document.invoice.number,
        document.invoice.total,
        document.doc_date,
        document.summary,
        *(value for _, value in sorted(document.custom_values.items())),
        document.note,
    ]


def index_details(document: Document) -> IndexedDetails:
    fields = [_lexemes(field, MAX_ALIASES // 100) for field in details(document)]
    title = (IN_TITLE + lexeme for lexeme in chain(*fields[0]))
    # Aliases and parts come last, as they are the first to give way in details of extreme length.
    others = (lexeme for kind in zip(*fields, strict=True) for lexeme in chain(*kind))
    lexemes = dict.fromkeys(chain([EVERY_ENTRY], labels(document.tags, document.correspondent), title, others), "B")
    lines = "\n".join(f" {' '.join(ordered)} " for ordered, _, _ in fields if ordered)
    return IndexedDetails(next(batches(lexemes, MAX_DETAIL_BYTES), {}), lines)


def batches(lexemes: dict[str, str], max_bytes: int) -> Iterator[dict[str, str]]:
    """The lexemes, in parts that take at most so many bytes in a tsvector."""
    batch: dict[str, str] = {}
    size = 0
    for lexeme, weight in lexemes.items():
        cost = len(lexeme.encode()) + 9
        if size + cost > max_bytes:
            yield batch
            batch, size = {}, 0
        batch[lexeme] = weight
        size += cost
    if batch:
        yield batch


def tsvector(lexemes: dict[str, str]) -> str:
    return " ".join([f"'{lexeme}':{_PLACES[weight]}" for lexeme, weight in lexemes.items()])


def overflow_mark(document_id: str) -> str:
    """The lexeme that stands for all those of a document's text which are in the overflow table."""
    return f"#{document_id}"


def labels(tags: Iterable[str], correspondent: str) -> list[str]:
    """The lexemes by which filters find these. They ignore case, and how an umlaut is encoded."""
    named = [f"t{tag.strip()}" for tag in tags] + ([f"c{correspondent.strip()}"] if correspondent else [])
    names = (unicodedata.normalize("NFC", name.casefold()).encode() for name in named)
    return [f"={hashlib.blake2b(name, digest_size=8).hexdigest()}" for name in names]


def title_key(title: str) -> str:
    """Orders titles as a dictionary does, and "Brief 2" before "Brief 10"."""
    letters = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKD", title.casefold()).replace("\u0308", "")).strip()
    return re.sub(r"[0-9]+", lambda number: f"{len(number[0]):02}{number[0]}", letters)[:64]
