"""What is weighed of each date: its form, its words, its place on the page, and how it lies to the other dates.

A trait is a short text. After any change to them, `make weights` learns their weights anew.
"""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

from ablage_pipeline.rules.choice import step
from ablage_pipeline.rules.forms import GROUP_OF, is_prose
from ablage_pipeline.rules.kinds import Heading
from ablage_pipeline.rules.labels import sorts_of, stems_of
from ablage_pipeline.rules.mentions import Mention
from ablage_pipeline.rules.sheet import GAP, Sheet
from ablage_pipeline.rules.words import fold

FAMILIES = {
    # These quote the date of another paper.
    "follow-up": "mahnung|erinnerung|gutschrift|storno|spruch|reminder|credit|notice|remittance",
    "invoice": "rechnung|liquidation|honorar|invoice|bill|fa[ck]?t+u",
    "slip": "quittung|beleg|bon$|receipt|ticket|karte",
    "minutes": "protokoll|niederschrift|minutes",
    "timeless": "lebenslauf|curriculum|anleitung|kalender|plan$|ladung|invitation",
    "other": ".",
}
# Gaps between dates are rounded up to these numbers of days.
SPANS = (0, 3, 10, 35, 100, 400, 2000, 99999)
TERMS = {7, 10, 14, 21, 28, 30}
YEARS = datetime.timedelta(days=5 * 365)
TOKEN = re.compile(r"[^\W\d_]+|\d+|[:,(*/]")
BLANK_DATE = re.compile(r"(?i)dat(um|e)\W*___")
AMOUNT = re.compile(r"\d[.,]\d\d\b(?![.,/]\d)")
MEETING = re.compile(r"\b(uhrzeit|zeit|beginn|ort|raum|time|venue|location|room|treffpunkt|where|wo)\b(?!\W+datum)")
HOURS = re.compile(r"(?i)(\w+ )?[\d:.]+ ?(\w+ ){0,2}(- ?)?[\d:.]* ?(uhr|am|pm)\b")
INVITES = re.compile(r"ladung|invit|\btermin|appointment|ticket|eintrittskarte|ausflug|veranstaltung|\bevent")


class Dated(NamedTuple):
    mention: Mention
    date: datetime.date
    form: str


def traits_of(this: Dated, dated: list[Dated], sheet: Sheet, heading: Heading | None) -> Iterator[str]:
    """Where a date stands means something else for each form, so that is weighed in pairs too."""
    group = GROUP_OF[this.form]
    yield from ("any", f"form {this.form}", f"group {group}", *(f"sort {sort}" for sort in this.mention.sorts))
    yield from _words(this.mention)
    yield from _times(this, dated)
    if "___" in sheet.text and BLANK_DATE.search(sheet.text):
        yield "date left blank"
    for mark in _marks(this, dated, sheet, heading):
        yield from (mark, f"{this.form} & {mark}", f"{group} & {mark}")


def _marks(this: Dated, dated: list[Dated], sheet: Sheet, heading: Heading | None) -> Iterator[str]:
    mention, row, line = this.mention, this.mention.row, sheet.lines[this.mention.row]
    family = next((name for name, pattern in FAMILIES.items() if heading and re.search(pattern, heading.kind)), "none")
    yield from (f"zone {_zone(sheet, row)}", f"family {family}", f"source {mention.source or 'none'}")
    yield f"alike {min(len({other.date for other in dated if other.form == this.form}), 3)}"
    yield f"words {min(len(stems_of(mention.label)), 3)}"
    column = [each.mention for each in dated if not each.mention.before and each.mention.is_in_column_of(mention)]
    is_under = heading and row > sheet.lines.index(heading.line)
    marks = {
        "quoted": is_under and family == "follow-up" and mention.source != "before" and mention.label,
        "enclosed": not line.first_page and any(_dates_first_page(sheet, each) for each in dated),
        "in heading": heading and line is heading.line,
        "under heading": is_under,
        "named in the head": _is_named_in_head(sheet, mention),
        "at the top": row < 3,
        "at the end": row >= max(len(sheet.lines) - 4, 4),
        "at the right": mention.column > 40,
        "prose": is_prose(mention),
        "weekday": mention.weekday,
        "time": mention.timed,
        "amount": AMOUNT.search(line.text, mention.spelling.end),
        "date above": any(0 < row - other.row < 3 for other in column),
        "date below": any(0 < other.row - row < 3 for other in column),
        "many cells": len(line.cells) > 2,
        "meeting": any(MEETING.search(each.folded) for each in sheet.lines[max(row - 1, 0) : row + 3]),
        "hours below": HOURS.match(mention.below),
        "invited": any(INVITES.search(each.folded) for each in sheet.lines[max(row - 8, 0) : row]),
        "years before": any(each.date - this.date > YEARS and GROUP_OF[each.form] != "foreign" for each in dated),
    }
    yield from (name for name, holds in marks.items() if holds)


def _dates_first_page(sheet: Sheet, dated: Dated) -> bool:
    return sheet.lines[dated.mention.row].first_page and GROUP_OF[dated.form] in ("own", "likely", "bare")


def _zone(sheet: Sheet, row: int) -> str:
    if sheet.in_body(row):
        return "body"
    if not sheet.lines[row].first_page:
        return "later page"
    return "form" if sheet.salutation is None else "head" if row <= sheet.salutation else "foot"


def _is_named_in_head(sheet: Sheet, mention: Mention) -> bool:
    """For kinds that are not known: "Ack. Date" under "Order Acknowledgement"."""
    stems = [stem[:6] for stem in stems_of(mention.label) if stem[2:]] if mention.sorts & {"date", "done", "of"} else []
    cells = (cell for line in sheet.head[: min(mention.row, 15)] for cell in line.folded.split(GAP))
    names = (cell for cell in cells if cell.count(" ") < 4 and mention.label not in cell)
    return bool(stems) and any(stem in name for name in names for stem in stems)


def _words(mention: Mention) -> Iterator[str]:
    label = _tokens(mention.label)
    yield from (f"ends {token}" for token in label[-1:])
    yield from (f"then {token}" for token in _tokens(mention.after)[:1])
    yield from (f"stem {token[:5]}" for token in label if token.isalpha())
    for side, text in (("after", mention.after), ("below", mention.below)):
        yield from (f"{side} is {sort}" for sort in sorts_of(fold(text[:40])))


def _tokens(text: str) -> list[str]:
    return ["0" if token.isdigit() else token for token in TOKEN.findall(fold(text))]


def _times(this: Dated, dated: list[Dated]) -> Iterator[str]:
    """A document is written after what it tells of, and some round number of days before what it asks for."""
    gaps = {(other.date - this.date).days for other in dated}
    later = [other for other in dated if other.date > this.date]
    yield f"next in {step(min((gap for gap in gaps if gap > 0), default=0), SPANS)}"
    yield f"last before {step(min((-gap for gap in gaps if gap < 0), default=0), SPANS)}"
    yield f"latest in {step(max(gaps), SPANS)}"
    marks = {
        "a term before another": gaps & TERMS,
        "the only date": len(gaps) == 1,
        "repeated": sum(other.date == this.date for other in dated) > 1,
        "first": this is dated[0],
        # Offices seldom write then, but a plain label must not hang on it.
        "weekend": this.date.weekday() > 4 and GROUP_OF[this.form] != "own",
        "turn of the month": 1 in (this.date.day, (this.date + datetime.timedelta(1)).day),
        "nothing done later": not any(other.mention.sorts & {"done", "of", "past", "order"} for other in later),
        "latest that may be": all(GROUP_OF[other.form] == "foreign" for other in later),
    }
    yield from (name for name, holds in marks.items() if holds)
    for other in dated:
        if other is not this:
            side = "before" if other.date > this.date else "after" if other.date < this.date else "on"
            yield f"{side} group {GROUP_OF[other.form]}"
