"""The cells that may be a document's subject line or heading, and what is weighed of each: its words and its place.

A trait is a short text. After any change to them, `make weights` learns their weights anew.
"""

import re
from collections.abc import Iterator

from ablage_pipeline.rules.cells import AMOUNT, HEAD_LINES, Cell, surroundings
from ablage_pipeline.rules.choice import Candidate, step
from ablage_pipeline.rules.columns import LIKE_A_DATE
from ablage_pipeline.rules.kinds import KIND, doubt, kind_in
from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.names import LEGAL_FORM, core
from ablage_pipeline.rules.sheet import CLOSING, POSTCODE, SENTENCE, Sheet, is_address
from ablage_pipeline.rules.words import fold, words

MAX_WORDS = 14

# Lines of a letter's head that are not its subject.
NOT_SUBJECT = re.compile(
    r"@|www\.|https?:|^(tel\b|telefon(:? [\d(+]|$)|fax\b|mobil\b|phone|e-?mail|seite \d|page \d|(vorab )?per |via "
    r"|by \w+( \w+)?$|date of |an (die|den|das|alle|unsere) |einschreiben|herrn?\b|frau\b|mrs?\b|ms\b"
    r"|private\W+(and )?conf|personlich\b|vertraulich|confidential"
    r"|deutschland$|germany$|united \w+$|usa$|ansprechpartner|(ihr|unser|your|our)e? (zeichen|ref|ansprech))"
    r"|^[^(]*\)|, (den )?\d\d?\. ?\w+\.? ?\d+$"
    r"|^[\w ./-]{0,20}(nummer|nr|number|no|zeichen|ref|reference|\bid)\b\.?:?( +\S*\d.*)?$"
)
FIELD = re.compile(r"[^:]{1,28}:(( +\S+){0,3}$|.*\d\.\d)")
# "Invoice date", "Bill to", "Ihr Antrag vom".
FIELD_NAME = re.compile(
    r"\b(nr|no|number|to|vom|am|from|by|on|of|ab|since|date|datum)\W*$|:$|^re:"
    r"|^\w+ (date|total|period|address|starts?|ends?|begins|number \S+$)\b"
)
# What follows the name of another paper: "Antrag 16.02.2026", "Vertrag seit 2017".
QUOTED = re.compile(
    r":? ((vom |v\. |dated )?\d\d?\.\d\d?\.\d|(seit|gultig|erhalten|eingegangen|erteilt|received|issued|produced)\b)"
    r"|.*\d, "
)
# E-invoices may print the code of their kind: "Handelsrechnung (380) Nr. 17".
OWN_NUMBER = re.compile(r"( \(\w+\))? (nr\W+|no\W+|# ?)[a-z-]*\d")
# "Cedar Rapids, Iowa".
NAMES = re.compile(r"([A-ZÄÖÜ\d]\S* )*[A-ZÄÖÜ\d]\S*,( [A-ZÄÖÜ\d]\S*)+")
CALENDAR = re.compile(
    r"\w+day \d\S* \w+ \d{4}|\d\S* \w+,? \d{4}|\w+ \d\S* \d{4}|\w+(day|tag),"
    r"|^(\w+, )?im \w+ \d{4}$|^[\w ]{1,25},(?= \w+ \d| \d)"
)
WORD = re.compile(r"[^\W\d_]{4,}")
HOUSE_NUMBER = re.compile(r"(?!20[0-3]\d)\d{3,5} [A-Z]")
OWNED = re.compile(r"(ihre?|your|unsere?|our) ")
SPOKEN = re.compile(r"^(We|I|Wir|Ich|Thank|Please|This) |[.,!?:]$|.{75}")
# The second line of "Bescheid für 2019", "über Einkommensteuer".
GOES_ON = re.compile(r"über [^\d.:]{4,50}$")


def headlines_in(sheet: Sheet, cells: list[Cell], correspondent: str) -> list[Candidate[str]]:
    head = _head(sheet, cells)
    sender = set(core(correspondent))
    # A subject comes up again in the text.
    stems = [word[:6] for word in words(sheet.text) if len(word) > 4]
    candidates = []
    for number, cell in enumerate(head):
        if _may_be_subject(cell.text) and not _is_in_address(cell, sheet) and set(core(cell.text)) != sender:
            own = [word[:6] for word in words(cell.text) if len(word) > 4]
            marks = {
                "names the sender": sender.intersection(core(cell.text)),
                "under the sender": sender and cell.above and set(core(cell.above.text)) == sender,
                "comes up again": any(stems.count(stem) > own.count(stem) for stem in own),
            }
            place = [*_place(cell, head[:number], sheet), *surroundings(cell), *(name for name in marks if marks[name])]
            wording = list(_wording(cell))
            form, kind = "form" if sheet.salutation is None else "letter", "kind" if kind_in(cell.folded) else "no kind"
            traits = [
                "any",
                *place,
                *wording,
                *(f"{form} & {each}" for each in place),
                *(f"{kind} & {each}" for each in place + wording),
            ]
            candidates.append(Candidate(frozenset([_whole(cell)]), frozenset(traits)))
    return candidates


def _head(sheet: Sheet, cells: list[Cell]) -> list[Cell]:
    if sheet.salutation is None:
        # What follows a heading and its figures belongs to them.
        first = next((cell.row for cell in cells if cell.sort == "heading"), HEAD_LINES)
        figures = sorted({cell.row for cell in cells if cell.sort == "amount" and cell.row > first})
        return [cell for cell in cells if cell.row < min([HEAD_LINES, *figures[3:]])]
    # British letters put the subject below the salutation. The text goes on with a new sentence.
    following = sheet.lines[sheet.salutation + 1 : sheet.salutation + 3]
    is_subject = following[1:] and following[1].text[0].isupper() and not SPOKEN.search(following[0].text)
    return [cell for cell in cells if cell.row < sheet.salutation or (is_subject and cell.row == sheet.salutation + 1)]


def _is_in_address(cell: Cell, sheet: Sheet) -> bool:
    below = [each.sort for each in cell.column(2) if each.line.block == cell.line.block]
    upper = [each for each in (cell, *cell.column(-1)) if each.line.block == cell.line.block]
    is_short = cell.sort == "words" and cell.text.count(" ") < 3
    is_greeted = is_short and any(sheet.greeted.intersection(words(each.text)[-1:]) for each in upper)
    is_part = is_greeted or below[:1] == ["town"] or below == ["street", "town"] or HOUSE_NUMBER.match(cell.text)
    return cell.sort == "reader" or (cell.sort != "heading" and bool(is_part))


def _whole(cell: Cell) -> str:
    goes_on = (
        cell.sort == "heading" and cell.below and cell.below.row == cell.row + 1 and GOES_ON.match(cell.below.text)
    )
    return f"{cell.text} {cell.below.text}" if cell.below and goes_on else cell.text


def _may_be_subject(text: str) -> bool:
    folded = fold(text)
    if not WORD.search(folded) or text[0].islower() or FIELD_NAME.search(folded) or len(text.split()) > MAX_WORDS:
        return False
    if kind_in(folded.split()[0]) and not POSTCODE.search(text):
        return True
    is_place = is_address(text) and (len(text.split()) <= 4 or POSTCODE.search(text))
    is_place = is_place or (NAMES.fullmatch(text) and not kind_in(folded))
    is_other = is_place or NOT_SUBJECT.search(folded) or LEGAL_FORM.search(text[-8:]) or CLOSING.match(folded)
    return not is_other and bool(WORD.search(CALENDAR.sub("", folded)))


def _place(cell: Cell, earlier: list[Cell], sheet: Sheet) -> Iterator[str]:
    """A subject stands next to the salutation, and a heading under the letterhead or the address."""
    yield f"row {step(cell.row, (0, 1, 2, 4, 8, 16, 17))}"
    if sheet.salutation is not None:
        yield f"to the salutation {step(sheet.salutation - cell.row, (-1, 1, 2, 3, 6, 7))}"
    sorts = [each.sort for each in earlier if each.row < cell.row]
    yield from (f"{min(sorts.count(sort), 2)} {sort} before" for sort in ("heading", "prose", "amount"))
    if "town" in sorts or "address" in sorts:
        yield "after an address"
    if cell.below and cell.below.text[0].islower():
        yield "goes on"


def _wording(cell: Cell) -> Iterator[str]:
    """A kind of document speaks for a cell. A name, a field, a sentence or an amount speaks against it."""
    text, folded, parts = cell.text, cell.folded, words(cell.text)
    kind = kind_in(folded)
    before, after = (folded[: kind.start()], folded[kind.end() :]) if kind else ("", "")
    if OWN_NUMBER.match(after) and not doubt(text, before, "") and not OWNED.match(before):
        # Whatever follows its number, such as its date, is cut off.
        yield from ("sort heading", "kind", "doubt 0", "numbered")
        return
    yield from (f"sort {cell.sort}", f"words {step(len(text.split()), (1, 2, 3, 6, 9, 10))}")
    yield from (f"first {parts[0]}", f"first ends {parts[0][-3:]}", f"last {re.sub('[0-9]+', '0', parts[-1])}")
    if kind:
        yield from ("kind" if kind.re is KIND else "lesser kind", f"doubt {min(doubt(text, before, after), 4)}")
        if QUOTED.match(after) or (OWNED.match(before) and re.match(r":? \S*\d", after)):
            yield "quoted"
    marks = {
        "capitals": text.isupper(),
        "field": FIELD.match(text),
        "label": LABEL.search(folded),
        "dated": LIKE_A_DATE.search(text),
        "amount": AMOUNT.search(text),
        "spoken": SENTENCE.search(folded),
        "ended": re.search(r"[.,]$|[a-z]{4}\. [A-Z]", text),
        "small words": re.search(r" [a-zäöü]{2}", text),
    }
    yield from (f"is {name}" for name, holds in marks.items() if holds)
