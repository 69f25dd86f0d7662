"""A document's own date, among all those that it mentions."""

import datetime
import re

from ablage_pipeline.rules.kinds import SENTENCE, heading_of
from ablage_pipeline.rules.labels import Claim
from ablage_pipeline.rules.mentions import Mention, mentions_in
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.spellings import settle, spellings
from ablage_pipeline.rules.tables import label_from_above
from ablage_pipeline.rules.words import fold

# Letters are dated ahead to the day they should arrive, and payslips to the end of the month.
AHEAD = datetime.timedelta(days=31)
# A date this much older than another in the document, with no label to vouch for it, is taken for a birth date.
LIFETIME = datetime.timedelta(days=10 * 365)
# What a claim loses by where it stands.
IN_BODY = 30
AFTER_BODY = 10
LATER_PAGE = 22
LEAST_CLAIM = 30

BIRTH = re.compile(r"\b(geb|geboren( am)?|geburts(datum|tag)|born( on)?|dob|date of birth|birth ?date)\W{0,3}$")


def date_of(sheet: Sheet, language: str, received: datetime.date) -> datetime.date | None:
    heading = heading_of(sheet)
    mentions = mentions_in(sheet, heading, received)
    label_from_above(sheet, mentions, heading.kind if heading else "")
    alone = [mention for mention in mentions if mention.claim == Claim.ALONE]
    for mention in alone if len({min(each.spelling.readings) for each in alone}) > 2 else ():
        # So many are the cells of a table.
        mention.claim = Claim.POSSIBLE if sheet.salutation is None or mention.row > sheet.salutation else Claim.ALONE
    past = [(min(each.spelling.readings), each.claim) for each in mentions if min(each.spelling.readings) <= received]
    latest = max((date for date, _ in past), default=received)
    latest_claimed = max((date for date, claim in past if claim), default=received)

    def weight(mention: Mention) -> int:
        earliest = min(mention.spelling.readings)
        if earliest > received + (AHEAD if mention.claim >= Claim.ALONE else datetime.timedelta(days=1)):
            return 0
        # An old policy may name the day it ends, decades later.
        newest = latest if mention.claim <= Claim.POSSIBLE else latest_claimed
        if earliest < newest - LIFETIME and mention.claim <= Claim.PLACE:
            return 0
        return mention.claim - _remoteness(sheet, mention.row)

    def rank(mention: Mention) -> tuple[int, datetime.date]:
        # A document is written after what it tells of. Between dates with a label, the first on the page wins.
        by_age = mention.claim in (Claim.POSSIBLE, Claim.PLACE)
        return weight(mention), min(mention.spelling.readings) if by_age else datetime.date.min

    best = max(mentions, key=rank, default=None)
    if best is None or weight(best) < LEAST_CLAIM:
        return None
    readings = settle(best.spelling, [mention.spelling for mention in mentions], sheet.text, language)
    readings = {date for date in readings if date <= received + AHEAD}
    return readings.pop() if len(readings) == 1 else None


def _remoteness(sheet: Sheet, row: int) -> int:
    """What a date loses by standing below the head. The tools often read a head's right-hand side after the body."""
    line = sheet.lines[row]
    if sheet.salutation is None or row <= sheet.salutation:
        return 0 if line.first_page else LATER_PAGE
    if sheet.closing is not None and row > sheet.closing:
        return AFTER_BODY if line.first_page else LATER_PAGE
    block = [other for other in sheet.lines[sheet.salutation :] if other.block == line.block]
    in_body = sheet.closing is not None or any(SENTENCE.search(other.folded) for other in block)
    return IN_BODY if in_body or not line.first_page else AFTER_BODY


def could_be_dated(text: str, date: datetime.date, language: str, received: datetime.date) -> bool:
    """Whether a short text states the date, in any spelling, other than as someone's birth."""
    # A line may break inside a date.
    line = " ".join(text.split())
    found = spellings(line, received)
    return date <= received + AHEAD and any(
        date in each.readings
        and date in settle(each, found, line, language)
        and not BIRTH.search(fold(line[max(each.start - 30, 0) : each.start]))
        for each in found
    )
