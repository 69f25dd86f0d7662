"""A document's own date, among all those that it mentions."""

import datetime
from pathlib import Path

from ablage_pipeline.rules.choice import Candidate, chances, weights_in
from ablage_pipeline.rules.forms import form_of
from ablage_pipeline.rules.kinds import heading_of
from ablage_pipeline.rules.mentions import mentions_in
from ablage_pipeline.rules.order import Order
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.spellings import spellings
from ablage_pipeline.rules.traits import Dated, traits_of

WEIGHTS_FILE = Path(__file__).with_name("date_weights.tsv")
# Letters are dated ahead to the day they should arrive, and payslips to the end of the month.
AHEAD = datetime.timedelta(days=31)
# A wrong date is worse than none.
LEAST_CHANCE = 0.5
# This trait outweighs all that are learnt.
IN_HEADER = {"in a mail's header": 30.0}


def date_of(sheet: Sheet, language: str, received: datetime.date) -> datetime.date | None:
    return likeliest(candidates_in(sheet, language, received), weights_in(WEIGHTS_FILE))


def candidates_in(sheet: Sheet, language: str, received: datetime.date) -> list[Candidate[datetime.date]]:
    mentions = mentions_in(sheet, received)
    order = Order([mention.spelling for mention in mentions], sheet.text, language)
    heading = heading_of(sheet)
    kind = heading.kind if heading else ""
    dated = [Dated(each, min(order.settle(each.spelling)), form_of(sheet, each, kind)) for each in mentions]
    possible = [each for each in dated if each.form != "never" and each.date <= received + AHEAD]
    # An e-mail is dated by its header, whatever it quotes.
    sent = [each for each in possible if each.form == "plain" and sheet.lines[each.mention.row] in sheet.mail_headers]
    candidates = []
    for each in sent[:1] or possible:
        readings = frozenset(day for day in order.settle(each.mention.spelling) if day <= received + AHEAD)
        arrival = ["after its arrival"] if (each.date - received).days > 1 else []
        traits = [*traits_of(each, dated, sheet, heading), *arrival, *(IN_HEADER if sent else ())]
        candidates.append(Candidate(readings, frozenset(traits)))
    return candidates


def likeliest(candidates: list[Candidate[datetime.date]], weights: dict[str, float]) -> datetime.date | None:
    readings, chance = max(chances(candidates, weights | IN_HEADER).items(), key=lambda each: each[1])
    return min(readings) if len(readings) == 1 and chance >= LEAST_CHANCE else None


def could_be_dated(text: str, date: datetime.date, language: str, received: datetime.date) -> bool:
    """Whether a short text states the date, other than as a birth, a deadline, a period or the letter it answers."""
    # A line may break inside a date.
    line = " ".join(text.split())
    found = spellings(line, received)
    order = Order(found, text, language)
    stated = sum(date in order.settle(each) for each in found)
    foreign = sum(
        each.is_foreign and date in order.settle(each.spelling) for each in mentions_in(Sheet.of(text), received)
    )
    return date <= received + AHEAD and stated > foreign
