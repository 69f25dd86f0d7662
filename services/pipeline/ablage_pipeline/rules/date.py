"""A document's own date, among all those that it mentions."""

import datetime
import re

from ablage_pipeline.rules.kinds import heading_of
from ablage_pipeline.rules.labels import Claim
from ablage_pipeline.rules.mentions import Mention, mentions_in
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.spellings import Order, spellings
from ablage_pipeline.rules.tables import label_from_above
from ablage_pipeline.rules.words import fold

# Letters are dated ahead to the day they should arrive, and payslips to the end of the month.
AHEAD = datetime.timedelta(days=31)
# A date this much older than another in the document, with no label to vouch for it, is taken for a birth date.
LIFETIME = datetime.timedelta(days=10 * 365)
# What a claim loses by where it stands. The tools often read the right-hand side of a head after the body.
IN_BODY = 42
AFTER_BODY = 10
LATER_PAGE = 22
LEAST_WEIGHT = 25

BIRTH = re.compile(r"\b(geb|geboren( am)?|geburts(datum|tag)|born( on)?|dob|date of birth|birth ?date)\W{0,3}$")


def date_of(sheet: Sheet, language: str, received: datetime.date) -> datetime.date | None:
    heading = heading_of(sheet)
    mentions = mentions_in(sheet, heading, received)
    label_from_above(sheet, mentions, heading.kind if heading else "")
    _doubt_lists(mentions, sheet.salutation or (sheet.lines.index(heading.line) if heading else 0))

    order = Order([mention.spelling for mention in mentions], sheet.text, language)
    dated = [(mention, {d for d in order.settle(mention.spelling) if d <= received + AHEAD}) for mention in mentions]
    past = [(min(dates), mention.claim) for mention, dates in dated if dates and min(dates) <= received]
    latest = max((date for date, _ in past), default=received)
    latest_claimed = max((date for date, claim in past if claim), default=received)

    def rank(mention: Mention, date: datetime.date) -> tuple[int, datetime.date]:
        # An old policy may name the day it ends, decades later.
        newest = latest if mention.claim <= Claim.POSSIBLE else latest_claimed
        is_birth = mention.claim <= Claim.PLACE and date < newest - LIFETIME
        is_ahead = mention.claim < Claim.ALONE and date > received + datetime.timedelta(days=1)
        # A document is written after what it tells of. Between dates with a label, the first on the page wins.
        by_age = mention.claim in (Claim.POSSIBLE, Claim.PLACE)
        return 0 if is_birth or is_ahead else _weight(sheet, mention), date if by_age else datetime.date.min

    ranked = [(rank(mention, min(dates)), dates) for mention, dates in dated if dates and mention.claim]
    (weight, _), dates = max(ranked, key=lambda each: each[0], default=((0, received), set()))
    return dates.pop() if weight >= LEAST_WEIGHT and len(dates) == 1 else None


def _doubt_lists(mentions: list[Mention], head_ends: int) -> None:
    """Several dates that each stand alone below the head are the cells of a table."""
    alone = [mention for mention in mentions if mention.claim == Claim.ALONE and mention.row > head_ends]
    if len({mention.spelling.day_first or mention.spelling.month_first for mention in alone}) > 1:
        for mention in alone:
            mention.claim = Claim.POSSIBLE


def _weight(sheet: Sheet, mention: Mention) -> int:
    if sheet.in_body(mention.row):
        return mention.claim - IN_BODY
    if not sheet.lines[mention.row].first_page:
        return mention.claim - LATER_PAGE if mention.claim > Claim.POSSIBLE else 0
    if sheet.salutation is None or mention.row <= sheet.salutation:
        return mention.claim
    return mention.claim - AFTER_BODY if mention.claim > Claim.POSSIBLE or sheet.closing is not None else 0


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
