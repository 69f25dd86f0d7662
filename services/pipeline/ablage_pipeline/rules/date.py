"""A document's own date, among all those that it mentions."""

import datetime
import re

from ablage_pipeline.rules.kinds import heading_of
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
BELOW_SALUTATION = 30
LATER_PAGE = 22
LEAST_CLAIM = 30

BIRTH = re.compile(r"\b(geb|geboren( am)?|geburts(datum|tag)|born( on)?|dob|date of birth|birth ?date)\W{0,3}$")


def date_of(sheet: Sheet, language: str, received: datetime.date) -> datetime.date | None:
    heading = heading_of(sheet)
    mentions = mentions_in(sheet, heading, received)
    label_from_above(sheet, mentions, heading.kind if heading else "")
    past = [date for mention in mentions for date in mention.spelling.readings if date <= received]
    latest = max(past, default=received)

    def weight(mention: Mention) -> int:
        earliest = min(mention.spelling.readings)
        if earliest > received + (AHEAD if mention.claim >= Claim.ALONE else datetime.timedelta(days=1)):
            return 0
        if earliest < latest - LIFETIME and mention.claim <= Claim.PLACE:
            return 0
        in_body = sheet.salutation is not None and mention.row > sheet.salutation
        return mention.claim - max(BELOW_SALUTATION * in_body, LATER_PAGE * (not sheet.lines[mention.row].first_page))

    best = max(mentions, key=weight, default=None)
    if best is None or weight(best) < LEAST_CLAIM:
        return None
    readings = settle(best.spelling, [mention.spelling for mention in mentions], sheet.text, language)
    readings = {date for date in readings if date <= received + AHEAD}
    return readings.pop() if len(readings) == 1 else None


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
