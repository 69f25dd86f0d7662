"""The cells of a sheet's first page: what each seems to be, and which stand above and below it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from ablage_pipeline.rules.columns import LIKE_A_DATE
from ablage_pipeline.rules.kinds import kind_in
from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.names import INSTITUTION, LEGAL_FORM, RECIPIENT, UNIT
from ablage_pipeline.rules.sheet import CLOSING, POSTCODE, SALUTATION, SENTENCE, STREET, Line, Sheet
from ablage_pipeline.rules.words import fold

# A letter says who sent it and what it is about in so many lines at its top, at its foot, and under its closing.
HEAD_LINES = 40
FOOT_LINES = 12
SIGNATURE_LINES = 4
MAX_IN_A_LINE = 5
# How many lines of other columns may lie between two cells of one.
REACH = 3

CONTACT = re.compile(r"@|www\.|https?:|\b(tel|telefon|telefax|fax|phone|mobil)\b|\(\d{3}\) ?\d")
ACCOUNT = re.compile(r"\b(iban|bic|blz|bankverbindung|konto|sort code|swift|registergericht)\b")
REGISTER = re.compile(
    r"\b(sitz|hr[ab]|geschaftsfuhrer\w*:|registered (in|office)|ust\W{0,2}id\w*|vat (no|reg\w*)|abn)\b"
)
AMOUNT = re.compile(r"\d[.,]\d\d(?![.\d])")
DIGIT = re.compile(r"\d")


@dataclass(eq=False)
class Cell:
    text: str
    folded: str
    line: Line
    row: int
    # Which of its line's cells it is, and the column at which it begins.
    place: int
    start: int
    sort: str
    above: "Cell | None" = field(default=None, repr=False)
    below: "Cell | None" = field(default=None, repr=False)

    @property
    def left(self) -> str:
        return self.line.cells[self.place - 1] if self.place else ""

    @property
    def right(self) -> str:
        return "".join(self.line.cells[self.place + 1 : self.place + 2])

    def column(self, count: int) -> list["Cell"]:
        """So many cells below it, or above it for a negative count. The nearest is first."""
        cells = [self]
        while len(cells) <= abs(count) and (near := cells[-1].below if count > 0 else cells[-1].above):
            cells.append(near)
        return cells[1:]


def cells_of(sheet: Sheet) -> list[Cell]:
    length = sum(line.first_page for line in sheet.lines)
    rows = {*range(min(HEAD_LINES, length)), *range(max(length - FOOT_LINES, 0), length)}
    if sheet.closing is not None:
        rows |= {*range(sheet.closing, min(sheet.closing + 1 + SIGNATURE_LINES, len(sheet.lines)))}
    cells: list[Cell] = []
    for row in sorted(rows):
        line = sheet.lines[row]
        uppers = [cell for cell in cells[-REACH * MAX_IN_A_LINE :] if row - cell.row <= REACH]
        for place, text in enumerate(line.cells[:MAX_IN_A_LINE]):
            cell = Cell(text, fold(text), line, row, place, line.start(place), sort_of(text))
            # Lines that are flush left, flush right or centred all overlap.
            over = (up for up in uppers if -len(text) < cell.start - up.start < len(up.text))
            cell.above = min(over, key=lambda up: (-up.row, abs(up.start - cell.start)), default=None)
            if cell.above and not cell.above.below:
                cell.above.below = cell
            cells.append(cell)
    return cells


def surroundings(cell: Cell) -> Iterator[str]:
    """What stands around a cell, as traits."""
    above, below = ([each.sort for each in cell.column(count)] + ["none"] * 2 for count in (-2, 2))
    yield from (f"above {above[0]}", f"below {below[0]}", f"below {below[0]} {below[1]}", f"far above {above[1]}")
    yield f"cell {min(cell.place, 2)} of {min(len(cell.line.cells), 3)}"
    yield from (f"{side} {sort_of(text)}" for side, text in (("left", cell.left), ("right", cell.right)) if text)
    for side, other in (("begins", cell.above), ("ends", cell.below)):
        if not other or other.line.block != cell.line.block:
            yield f"{side} a block"
    if cell.start > 40:
        yield "at the right"


@lru_cache(maxsize=512)
def sort_of(text: str) -> str:
    folded = fold(text)
    if CLOSING.match(folded):
        return "closing"
    if SALUTATION.match(folded):
        return "salutation"
    if RECIPIENT.match(folded):
        return "reader"
    if DIGIT.search(text):
        is_street = STREET.search(folded)
        if town := POSTCODE.search(text):
            return "address" if is_street or re.search(r"\d.*\w{3}|[·,].{4}", text[: town.start()]) else "town"
        if is_street:
            return "street"
    for sort, pattern in (("contact", CONTACT), ("account", ACCOUNT), ("register", REGISTER)):
        if pattern.search(folded):
            return sort
    if text.endswith(":") or (LABEL.fullmatch(folded) and not kind_in(folded)):
        return "label"
    if text.count(" ") > 8 or (text.count(" ") > 2 and SENTENCE.search(folded)):
        return "prose"
    if LEGAL_FORM.search(text):
        return "firm"
    return "field" if ": " in text else _sort_of_words(folded)


def _sort_of_words(folded: str) -> str:
    if kind_in(folded):
        return "heading"
    for sort, pattern in (
        ("date", LIKE_A_DATE),
        ("amount", AMOUNT),
        ("number", DIGIT),
        ("unit", UNIT),
        ("house", INSTITUTION),
    ):
        if pattern.search(folded):
            return sort
    return "words" if " " in folded else "word"
