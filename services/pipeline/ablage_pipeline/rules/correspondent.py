"""Who sent a document: the likeliest of the names on it, spelt as the archive knows it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from ablage_pipeline.rules.cells import ACCOUNT, Cell, sort_of
from ablage_pipeline.rules.choice import Candidate, chances, weights_in
from ablage_pipeline.rules.names import MAX_CHARACTERS, MAX_WORDS, RECIPIENT, core
from ablage_pipeline.rules.senders import senders_in
from ablage_pipeline.rules.sheet import POSTCODE, SALUTATION, SENTENCE, Sheet
from ablage_pipeline.rules.words import fold, words

WEIGHTS_FILE = Path(__file__).with_name("sender_weights.tsv")
# A wrong correspondent is worse than none.
LEAST_CHANCE = 0.6
LETTERHEAD_LINES = 12
MAILBOX = re.compile(r'(?i)(?:from|von): *["\']?([^<\[@]*?)["\']? *[<\[]?([^\s<\[]+@[^\s>\]]+)')


def correspondent_of(sheet: Sheet, cells: list[Cell], known: Sequence[str]) -> str:
    name, mailbox = next(
        (found.groups() for line in sheet.mail_headers if (found := MAILBOX.match(line.text))), ("", "")
    )
    sender = (name or likeliest(senders_in(sheet, cells), weights_in(WEIGHTS_FILE)) or mailbox)[:MAX_CHARACTERS]
    if sender:
        return spelt_as_known(sender, known)
    index = _index(frozenset(known))
    return next((name for line in _own_lines(sheet) if (name := _known_in(line, index))), "")


def likeliest(candidates: list[Candidate[str]], weights: dict[str, float]) -> str:
    """The longer and shorter forms of a name speak for it too."""
    names = {name: chance for readings, chance in chances(candidates, weights).items() for name in readings}
    best = max(names, key=lambda name: names[name], default="")
    return best if sum(chance for name, chance in names.items() if are_akin(name, best)) >= LEAST_CHANCE else ""


def are_akin(name: str, other: str) -> bool:
    shorter, longer = sorted((set(core(name)), set(core(other))), key=len)
    return bool(shorter) and shorter <= longer


def spelt_as_known(name: str, known: Sequence[str]) -> str:
    """An archive that knows "Telekom" files "Telekom Deutschland GmbH" there too."""
    return name if name in known else _known_in(name, _index(frozenset(known))) or name


def is_reader(name: str, text: str) -> bool:
    """Whether the name is that of the person whom the text addresses."""
    greeted = {word for line in fold(text).splitlines() if SALUTATION.match(line) for word in words(line[:60])[2:6]}
    addressed = re.search(rf"(?im)^(herrn|frau|mrs?|ms)\.?\s{re.escape(name)}\b", text)
    is_person = sort_of(name) not in ("firm", "house")
    return is_person and bool(RECIPIENT.match(fold(name)) or addressed) and bool(greeted & set(words(name)))


@lru_cache(maxsize=1)
def _index(known: frozenset[str]) -> dict[tuple[str, ...], str]:
    return {core(name): name for name in sorted(known)}


def _known_in(text: str, index: dict[tuple[str, ...], str]) -> str:
    """The longest known name that a line holds."""
    found = core(text)
    for length in range(min(len(found), MAX_WORDS), 0, -1):
        for start in range(len(found) - length + 1):
            if name := index.get(found[start : start + length]):
                return name
    return ""


def _own_lines(sheet: Sheet) -> Iterator[str]:
    """The lines in which a sender names itself: letterhead, signature and foot."""
    page = [line for line in sheet.lines if line.first_page]
    signature = sheet.lines[sheet.closing + 1 : sheet.closing + 4] if sheet.closing is not None else []
    letterhead = sheet.head[:LETTERHEAD_LINES]
    for row, line in enumerate(letterhead):
        if not any(RECIPIENT.match(above.folded) for above in letterhead[max(row - 1, 0) : row + 1]):
            yield line.text
        if row > 1 and POSTCODE.search(line.text):
            break
    for line in signature + page[-4:]:
        if not ACCOUNT.search(line.folded) and not SENTENCE.search(line.folded):
            yield line.text
