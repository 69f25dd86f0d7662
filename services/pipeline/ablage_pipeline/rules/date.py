"""A document's own date, among all those that it mentions."""

import datetime
import re
from dataclasses import dataclass
from itertools import groupby

from ablage_pipeline.rules.kinds import heading_of
from ablage_pipeline.rules.labels import LABEL, Claim
from ablage_pipeline.rules.mentions import Mention, mentions_in
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.spellings import Order, spellings
from ablage_pipeline.rules.tables import label_from_above
from ablage_pipeline.rules.words import fold

# Letters are dated ahead to the day they should arrive, and payslips to the end of the month.
AHEAD = datetime.timedelta(days=31)
# A date this much older than a rival tells of a birth or of some other beginning.
LONG_BEFORE = datetime.timedelta(days=400)
YEARS_BEFORE = 5 * LONG_BEFORE
# What a claim loses by where it stands. The tools often read the right-hand side of a head after the body.
IN_BODY = 42
AFTER_BODY = 10
LATER_PAGE = 22
LEAST_WEIGHT = 25

# Kinds that seldom have a date of their own, so that a mere mention is not taken for it.
TIMELESS = re.compile("lebenslauf|curriculum vitae|anleitung|kalender|(speise|dienst|stunden|putz|termin|spiel)plan")
COLUMN_HEAD = re.compile(r"\w*datum|(\w+ )?date")
BIRTH = re.compile(r"\b(geb|geboren( am)?|geburts(datum|tag)|born( on)?|dob|date of birth|birth ?date)\W{0,3}$")


@dataclass(frozen=True)
class Candidate:
    # The earlier reading, where day and month can be either way round.
    date: datetime.date
    ambiguous: bool
    claim: int
    # The claim, less what it loses by where it stands.
    weight: int


def date_of(sheet: Sheet, language: str, received: datetime.date) -> datetime.date | None:
    heading = heading_of(sheet)
    mentions = mentions_in(sheet, heading, received)
    label_from_above(sheet, mentions, heading.kind if heading else "")
    _doubt_ledgers(sheet, mentions)
    _doubt_lists(mentions, sheet.salutation or (sheet.lines.index(heading.line) if heading else 0))

    order = Order([mention.spelling for mention in mentions], sheet.text, language)
    candidates: list[Candidate] = []
    for mention in mentions:
        last_day = received + (AHEAD if mention.claim >= Claim.ALONE else datetime.timedelta(days=1))
        if readings := {date for date in order.settle(mention.spelling) if date <= received + AHEAD}:
            weight = _weight(sheet, mention) if min(readings) <= last_day else 0
            candidates.append(Candidate(min(readings), len(readings) > 1, mention.claim, weight))
    best = max((each for each in candidates if not _is_outdated(each, candidates)), key=_rank, default=None)
    least = Claim.WITH_TIME if heading and TIMELESS.search(heading.kind) else LEAST_WEIGHT
    return best.date if best and best.weight >= least and not best.ambiguous else None


def _rank(candidate: Candidate) -> tuple[int, datetime.date]:
    """A document is written after what it tells of. But between dates with a label, the first on the page wins."""
    by_age = candidate.claim in (Claim.EVENT, Claim.POSSIBLE, Claim.PLACE)
    return candidate.weight, candidate.date if by_age else datetime.date.min


def _is_outdated(candidate: Candidate, others: list[Candidate]) -> bool:
    """A mere mention outdates only a weak claim, since an old policy may name the day it ends, decades later."""
    if candidate.claim >= Claim.KIND:
        return False
    rivals = [other for other in others if candidate.claim <= Claim.POSSIBLE or other.weight > Claim.WITH_TIME]
    if candidate.claim <= Claim.ALONE and any(o.weight and o.date - candidate.date > YEARS_BEFORE for o in others):
        return True
    return any(other.date - candidate.date > (LONG_BEFORE if other.weight else YEARS_BEFORE) for other in rivals)


def _doubt_lists(mentions: list[Mention], head_ends: int) -> None:
    """Several dates below the head that each stand alone, or each with a time, are the cells of a table."""
    for claim in (Claim.ALONE, Claim.WITH_TIME):
        alike = [mention for mention in mentions if mention.claim == claim and mention.row > head_ends]
        count = len({mention.spelling.day_first or mention.spelling.month_first for mention in alike})
        for mention in alike if count > 1 else ():
            mention.claim = Claim.POSSIBLE if count == 2 else Claim.NONE


def _doubt_ledgers(sheet: Sheet, mentions: list[Mention]) -> None:
    """Dates that begin line after line are entries, and so are those of a column that is headed "Datum"."""
    leading = [mention for mention in mentions if not mention.spelling.start]
    for _, run in groupby(enumerate(leading), lambda each: (each[1].row - each[0], sheet.lines[each[1].row].block)):
        entries = [mention for _, mention in run]
        top = entries[0].row
        block = [line.folded for line in sheet.lines[max(top - 2, 0) : top] if line.block == sheet.lines[top].block]
        labels = [line for line in block if LABEL.search(line)]
        is_headed = len(entries) > 1 and labels == block[-1:] and COLUMN_HEAD.fullmatch("".join(labels))
        for entry in entries:
            if is_headed or (len(entries) > 2 and entry.open and entry.spelling.end < len(sheet.lines[entry.row].text)):
                entry.claim = Claim.NONE


def _weight(sheet: Sheet, mention: Mention) -> int:
    if mention.claim == Claim.EVENT:
        return Claim.POSSIBLE if sheet.salutation is None and sheet.lines[mention.row].first_page else 0
    is_weak = mention.claim <= Claim.POSSIBLE
    if not sheet.lines[mention.row].first_page:
        loss = IN_BODY if sheet.in_body(mention.row) or is_weak else LATER_PAGE
    elif sheet.in_body(mention.row):
        loss = AFTER_BODY if mention.claim == Claim.PLACE else IN_BODY
    elif sheet.salutation is not None and mention.row > sheet.salutation:
        # With no closing, the body may not have ended.
        loss = IN_BODY if is_weak and sheet.closing is None else AFTER_BODY
    else:
        loss = 0
    return max(mention.claim - loss, 0)


def could_be_dated(text: str, date: datetime.date, language: str, received: datetime.date) -> bool:
    """Whether a short text states the date, in any spelling, other than as someone's birth."""
    # A line may break inside a date.
    line = " ".join(text.split())
    found = spellings(line, received)
    order = Order(found, text, language)
    return date <= received + AHEAD and any(
        date in order.settle(each) and not BIRTH.search(fold(line[max(each.start - 30, 0) : each.start]))
        for each in found
    )
