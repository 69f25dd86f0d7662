"""The names that may be the sender's, and what is weighed of each: its words, its place, and where it comes again.

A trait is a short text. After any change to them, `make weights` learns their weights anew.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ablage_pipeline.rules.cells import Cell, sort_of, surroundings
from ablage_pipeline.rules.choice import Candidate, step
from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.names import COMMON, INSTITUTION, LEGAL_FORM, SEPARATOR, UNIT, Name, core, names_in
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.words import fold, words

MAX_NAMES = 60
TOP_CELLS = 8
ADDRESSES = ("town", "address")
NAMES = ("firm", "house", "words", "address")
# With none of these, and no kind of document or day at its top, a page is a note or a manual under its heading.
POST = (*ADDRESSES, "street", "account", "register", "salutation", "closing")
DAY = re.compile(r"\d[./]\d\d?[./]\d\d|\b\d\d?(\.? \w{3,9}|,) (19|20)\d\d\b")
NO_NAMES = ("closing", "salutation", "amount", "label")
SENDER = re.compile(
    r"(from|von|absender|abs\.|seller|verkaufer|rechnungssteller|aussteller|vermieter(in)?|verkauft von|verfasser"
    r"|(sold|issued|prepared|underwritten) by|for and on behalf of|arbeitgeber|employer|postanschrift):?$"
)
# A name that goes on in the next line.
BROKEN = re.compile(r" (of|of the|for|and|für|und|de[rs]|&)$")
DOMAIN = re.compile(r"(?:@|www\.|//)([\w.-]+)\.[a-z]{2}")
TOWN = re.compile(
    r"\b\d{4,5} ([A-ZÄÖÜ][\w-]+)|([A-Z]\w+),? [A-Z]{1,3}[ \d]+[A-Z]? ?\d|^([A-ZÄÖÜ]\w+), (?:den )?\d", re.M
)
ATTENTION = re.compile(r"z\. ?hd?\.|zu handen|attn\b|fao\b")
BANK = re.compile("bank|sparkasse")
SLOGAN = re.compile(r" (für|mit|aus|im|der|des|die|das|for|with|in|to|a) ")
TITLE = re.compile(r"(dr|prof|dipl|mag|ing)\b")


class Named(NamedTuple):
    name: Name
    cell: Cell
    zone: str
    words: frozenset[str]


def senders_in(sheet: Sheet, cells: list[Cell]) -> list[Candidate[str]]:
    page = _Page(sheet, cells)
    return [
        Candidate(frozenset([each.name.text]), frozenset(page.traits_of(each)))
        for each in page.names
        if page.may_be(each)
    ]


class _Page:
    def __init__(self, sheet: Sheet, cells: list[Cell]) -> None:
        self.sheet = sheet
        self.length = sum(line.first_page for line in sheet.lines)
        # Without a salutation, the head ends where the text or the figures begin.
        body = (cell.row for cell in cells if cell.sort in ("prose", "amount") and cell.row > 1)
        self.body = next(body, self.length) if sheet.salutation is None else sheet.salutation
        head = [cell for cell in cells if cell.row < self.body]
        self.addresses = [cell for cell in head if cell.sort in ADDRESSES]
        self.reader = next((cell for cell in head if cell.sort == "reader"), None)
        self.heading = next((cell for cell in head if cell.sort == "heading"), None)
        self.is_post = (
            sheet.is_till
            or any(cell.sort in POST for cell in cells)
            or any(cell.sort == "heading" or DAY.search(cell.text) for cell in head[:TOP_CELLS])
        )
        self.domains = "".join(words(" ".join(DOMAIN.findall(sheet.text.lower()))))
        self.towns = set(words(" ".join(map("".join, TOWN.findall(sheet.text)))))
        self.text = f" {' '.join(words(sheet.text))} "
        names = [
            Named(name, cell, self._zone(cell), frozenset(core(name.text)))
            for cell in cells
            if cell.sort not in NO_NAMES and len(cell.line.cells) < 5
            for name in names_in(_whole(cell))
        ]
        # In a ledger, those at the top and at the foot count.
        self.names = names[: MAX_NAMES // 2] + names[MAX_NAMES // 2 :][-MAX_NAMES // 2 :]

    def may_be(self, this: Named) -> bool:
        """A name that comes only once may be a slogan, the sender's bank or, with the only address, the reader's."""
        below = this.cell.column(2)
        if this.cell.sort == "account" or (below and ATTENTION.match(below[0].folded)):
            return False
        if not self.is_post and sort_of(this.name.text) not in ("firm", "house") and not SENDER.match(this.name.lead):
            return False
        if self._is_repeated(this):
            return True
        if this.zone in ("body", "foot"):
            return not BANK.search(fold(this.name.text))
        if sort_of(this.name.text) == "words" and any(self._returns_to(other, this) for other in self.names):
            return False
        if sort_of(this.name.text) == "words" and SLOGAN.search(this.name.text):
            return any(cell.sort in (*ADDRESSES, "street") for cell in (this.cell, *below[:1]))
        is_window = [cell.sort for cell in below] == ["street", "town"] and self.addresses == below[1:]
        return not is_window or bool(self.reader or this.name.lead) or self.sheet.is_till or self._greets_another(this)

    def _returns_to(self, other: Named, this: Named) -> bool:
        """Whether the small line above the reader's address begins with another name."""
        is_return = other.cell.sort == "address" and other.name.part == 0 and other.cell.below is self.reader
        is_name = len(other.words) > 1 and sort_of(other.name.text) in ("firm", "words") and not other.name.lead
        return bool(self.reader and is_return and is_name and not other.words & this.words)

    def _is_repeated(self, this: Named) -> bool:
        spelt = core(this.name.text)
        return self.text.count(f" {' '.join(spelt)} ") > 1 or "".join(spelt) in self.domains

    def _greets_another(self, this: Named) -> bool:
        """A firm is greeted by the name of whoever works there."""
        is_private = sort_of(this.name.text) == "words" and not this.words & self.sheet.greeted
        return is_private and bool(self.sheet.greeted)

    def traits_of(self, this: Named) -> Iterator[str]:
        """What a place means depends on the sort of name, and on the part of the page."""
        sort = sort_of(this.name.text)
        yield from ("any", f"sort {sort}", f"zone {this.zone}", f"{sort} & {this.zone}", *_wording(this.name.text))
        for mark in (*self._place(this), *surroundings(this.cell), *_in_cell(this), *self._echoes(this)):
            yield from (mark, f"{sort} & {mark}", f"{this.zone} & {mark}")

    def _zone(self, cell: Cell) -> str:
        closing = self.sheet.closing
        if closing is not None and 0 < cell.row - closing < 5:
            return "signature"
        if cell.row >= self.body:
            is_foot = cell.row >= self.length - 5 or (closing is not None and cell.row > closing)
            return "foot" if is_foot else "body"
        ends = [each.row for each in (self.reader, *self.addresses[:1]) if each]
        return "top" if cell.row <= min([*ends, 5]) else "head"

    def _place(self, this: Named) -> Iterator[str]:
        cell = this.cell
        yield f"row {step(cell.row, (0, 1, 2, 4, 8, 16))}"
        yield f"from the end {step(abs(self.length - 1 - cell.row), (0, 1, 3, 4))}"
        earlier = {each.cell for each in self.names if each.cell.row < cell.row and each.cell.sort in NAMES}
        yield f"names before {min(len(earlier), 3)}"
        yield "no reader" if not self.reader else f"reader {'below' if self.reader.row > cell.row else 'above'}"
        if this.zone in ("top", "head"):
            own = next((each for each in (cell, *cell.column(4)) if each in self.addresses), None)
            number = self.addresses.index(own) + 1 if own else 0
            addressed = own and self.reader and self.reader in (*own.column(-4), own)
            count = f"{min(number, 3)} of {min(len(self.addresses), 3)}"
            yield f"address {count}, {own.sort if own else ''}{', addressed' if addressed else ''}"
            if own and own is not cell:
                # The last address of a head is the reader's, unless it is the only one and a reader is named elsewhere.
                last = "last" if own is self.addresses[-1] else "earlier"
                is_apart = cell.above is None or cell.above.line.block != cell.line.block
                yield f"{last} {own.sort}, {'with' if self.reader else 'no'} reader, {'later' if earlier else 'first'}"
                yield f"{last} {own.sort} {own.row - cell.row} below, {'apart' if is_apart else 'joined'}"
        if self.heading and self.heading.row < cell.row:
            yield "under the heading"

    def _echoes(self, this: Named) -> Iterator[str]:
        """A sender names itself more than once, and a reader is greeted."""
        spelt = core(this.name.text)
        telling = [word for word in spelt if len(word) > 3 and word not in self.towns]
        marks = {
            "greeted": this.words & self.sheet.greeted,
            "another is greeted": not this.words & self.sheet.greeted
            and any(other.words & self.sheet.greeted for other in self.names),
            "in a domain": self.domains and any(word in self.domains for word in telling),
            "in no domain": self.domains and not any(word in self.domains for word in spelt),
            "names a town": this.words & self.towns and telling,
            "is a town": this.words <= self.towns,
            "repeated": self._is_repeated(this),
        }
        yield from (name for name, holds in marks.items() if holds)
        for other in self.names:
            if other.cell is this.cell or not other.words:
                continue
            if other.words == this.words:
                yield f"again in {other.zone}"
            elif this.words < other.words:
                yield f"longer in {other.zone}"
            elif other.zone in ("signature", "foot") and other.words.intersection(telling):
                yield "partly signed"
            elif other.zone in ("signature", "foot") and LEGAL_FORM.search(other.name.text):
                yield f"another firm in {other.zone}"


def _whole(cell: Cell) -> str:
    goes_on = cell.below and (BROKEN.search(cell.text) or LEGAL_FORM.fullmatch(f"x {cell.below.text}", 1))
    return f"{cell.text} {cell.below.text}" if cell.below and goes_on else cell.text


def _in_cell(this: Named) -> Iterator[str]:
    name, cell = this.name, this.cell
    rest = name.rest.strip(" ,.")
    yield f"part {min(name.part, 2)}, then {sort_of(rest) if rest else 'nothing'}"
    if name.part > 0:
        yield f"after {sort_of(SEPARATOR.split(cell.text)[0])}"
    # A label may stand before, beside or above it.
    near = (fold(text) for text in (cell.left, cell.above.text if cell.above else "") if text.endswith(":"))
    if label := name.lead or next(near, ""):
        sort = "sender" if SENDER.match(label) else "reader" if sort_of(label) == "reader" else ""
        yield f"led by {sort or ('a label' if label.endswith(':') else label.split()[0][:3])}"


def _sort_of_word(word: str) -> str:
    """A trade needs a name beside it: "Parking Services" and "Pfarramt" have none."""
    return "common" if COMMON.fullmatch(word) else "house" if INSTITUTION.search(f"{word} ") else "other"


def _wording(text: str) -> Iterator[str]:
    folded, parts = fold(text), words(text)
    yield f"words {min(len(parts), 6)}"
    if parts:
        yield from (f"first {parts[0]}", f"last {parts[-1]}", f"first ends {parts[0][-4:]}", f"ends {parts[-1][-3:]}")
        yield f"{min(len(parts), 3)} words, {_sort_of_word(parts[0])} first, {_sort_of_word(parts[-1])} last"
    yield from (f"has {mark}" for mark in ("&", ",", " - ", " + ", " / ", "·", "(", "'") if mark in text)
    marks = {
        "capitals": text.isupper(),
        "small": text[0].islower(),
        "small words": re.search(r"(?<!\S)[a-zäöü]{4}", text),
        "joining words": SLOGAN.search(text),
        "ends a sentence": re.search(r"[a-z]{4}\.$", text),
        "titled": TITLE.match(folded),
        "initial": re.match(r"[A-Z]\.? ", text),
        "label": LABEL.search(folded),
        "unit": UNIT.search(folded),
        "house": INSTITUTION.search(folded),
        "bank": BANK.search(folded),
    }
    yield from (f"is {name}" for name, holds in marks.items() if holds)
