"""Whether 03/04/2024 is in March or in April."""

import datetime
import re

from ablage_pipeline.rules.sheet import AUSTRALIAN_POSTCODE, CANADIAN_POSTCODE, IRISH_POSTCODE, UK_POSTCODE, US_POSTCODE
from ablage_pipeline.rules.spellings import Spelling

DAY_FIRST_COUNTRY = re.compile(
    r"[£€₹]|\b(GBP|EUR|CHF|AUD|NZD|INR|GmbH|IBAN|ABN|VAT|NHS|HMRC|(?i:United Kingdom|(?<!New )England|Scotland|Ireland"
    r"|Australia|New Zealand|India|Malaysia|Singapore|Germany|Sdn\.? Bhd|sort code))\b|\w\.(uk|ie|au|nz)\b"
    rf"|{UK_POSTCODE.pattern}|{AUSTRALIAN_POSTCODE.pattern}|{IRISH_POSTCODE.pattern}"
)
# Besides an address with a ZIP code. Canada has the same telephone numbers, and both orders.
AMERICA = re.compile(r"\b(United States|USA|Social Security|Internal Revenue)\b|, [A-Z][a-z]+( [A-Z][a-z]+)? \d{5}\b")
TELEPHONE = re.compile(r"(\([2-9]\d\d\) ?|\b[2-9]\d\d-)\d{3}-\d{4}\b")
CANADA = re.compile(rf"\b(Canada|CAD|[GH]ST)\b|{CANADIAN_POSTCODE.pattern}")
# The rows of an American statement.
MONTH_AND_DAY = re.compile(r"(?m)^(?:0[1-9]|1[0-2])/(?:1[3-9]|2\d|3[01])(?![/\d])")
FORMAT_HINT = re.compile(r"(?i)\b(?:(?P<day>dd|tt)[./-]mm|mm[./-]dd)[./-](yy|jj)")
# In days.
NEAR = 31


class Order:
    """What a document says about the order of day and month in its dates."""

    def __init__(self, found: list[Spelling], text: str, language: str) -> None:
        # For each mark, whether the day comes first. Both answers, or none, leave it open.
        self._day_first = {
            mark: {bool(hint["day"]) for hint in FORMAT_HINT.finditer(text)}
            or {
                bool(each.day_first)
                for each in found
                if each.mark == mark and not (each.day_first and each.month_first)
            }
            or _customary(mark, text, language)
            or _nearer(mark, found)
            for mark in {each.mark for each in found if len(each.readings) > 1}
        }

    def settle(self, spelling: Spelling) -> set[datetime.date]:
        """The readings that are left."""
        order = self._day_first.get(spelling.mark, set())
        if spelling.day_first and spelling.month_first and len(order) == 1:
            return {spelling.day_first if True in order else spelling.month_first}
        return spelling.readings


def _customary(mark: str, text: str, language: str) -> set[bool]:
    if language not in ("en", "es", ""):
        return {True}
    elsewhere = mark == "." or language == "es" or DAY_FIRST_COUNTRY.search(text)
    american = US_POSTCODE.search(text) or (mark == "/" and len(MONTH_AND_DAY.findall(text)) > 1)
    if not american and not elsewhere and not CANADA.search(text):
        return {False} if AMERICA.search(text) or TELEPHONE.search(text) else set()
    return ({False} if american else set()) | ({True} if elsewhere else set())


def _nearer(mark: str, found: list[Spelling]) -> set[bool]:
    """The dates of one document lie close together, and one may be written twice."""
    sure = [min(each.readings) for each in found if len(each.readings) == 1]
    unsure = {(e.day_first, e.month_first) for e in found if e.mark == mark and e.day_first and e.month_first}
    if repeated := {date == pair[0] for pair in unsure if pair[0] != pair[1] for date in pair if date in sure}:
        return repeated
    orders = set()
    for day_first in (True, False):
        dates = [pair[not day_first] for pair in unsure if pair[0] != pair[1]]
        if any(abs(date - other).days <= NEAR for n, date in enumerate(dates) for other in sure + dates[:n]):
            orders.add(day_first)
    return orders
