"""The ways in which dates are written, and misread."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ablage_pipeline.rules.sheet import UK_POSTCODE, US_POSTCODE
from ablage_pipeline.rules.words import fold

# German and English, then French, Spanish, Italian, Dutch, Portuguese, Polish and Turkish.
MONTH_NAMES = (
    "januar january jan janner jaenner janvier janv enero gennaio januari janeiro stycznia ocak",
    "februar february feb febr feber fevrier fevr febrero febbraio februari fevereiro lutego subat",
    "marz maerz mar mrz march miarz merz mars marzo maart marco marca mart",
    "april apr apri avril abril aprile kwietnia nisan",
    "mai may mal mayo maggio mei maio maja mayıs",
    "juni june jun juin junio giugno junho czerwca haziran",
    "juli july jul juii juillet julio luglio julho lipca temmuz",
    "august aug aout agosto augustus sierpnia agustos",
    "september sep sept septembre septiembre settembre setembro wrzesnia eylul",
    "oktober october okt oct octobre octubre ottobre outubro pazdziernika ekim",
    "november nov novembre noviembre novembro listopada kasım",
    "dezember december dez dec decembre diciembre dicembre dezembro grudnia aralık",
)
MONTHS = {name: number for number, names in enumerate(MONTH_NAMES, 1) for name in names.split()}
# What OCR makes of 0 and 1.
SLIPS = str.maketrans("OoIl|", "00111")
_N = "[0-9OoIl|]"
_YEAR = rf"(?P<year>(?:[1Il]9|2[0Oo]){_N}{{2}}|[\dO]\d)"
_MONTH = r"(?P<month>[^\W\d_]{3,12})"
_ORDINAL = r"""(?i:st|nd|rd|th|er|["”'°*]{1,2})?"""
_START = r"(?<![\w/])(?<!\d[.,])"
_END = r"(?!/?\d|[.,:]\d|[A-SU-Za-z]| ?(?:%|€|Uhr\b))"
NUMERIC = re.compile(
    rf"(?:{_START}|(?<=[a-z]{{3}})(?=\d)|(?<=\w/)(?=\d\d\.\d\d\.\d{{4}}))"
    rf"(?P<day>{_N}{{1,2}}) ?(?P<mark>[./,-]) ?(?P<month>{_N}{{1,2}})"
    rf" ?(?P<second_mark>[./, -]) ?{_YEAR}{_END}"
)
YEAR_FIRST = re.compile(
    rf"{_START}(?<!\w-)(?P<year>(?:19|20)\d\d)([./-])(?P<month>\d\d?)\2(?P<day>\d\d?){_END}(?!-\d\d?\b)"
)
EAST_ASIAN = re.compile(r"(?P<year>(?:19|20)\d\d) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]")
ROMAN = re.compile(rf"{_START}(?P<day>\d\d?)\. ?(?P<month>[IVX]{{1,4}})\. ?{_YEAR}{_END}")
ROMAN_MONTHS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
DAY_FIRST = re.compile(
    rf"{_START}(?P<day>{_N}{{1,2}}){_ORDINAL} ?[.,/-]? {{0,2}}(?:(?i:day of|of|de) )?{_MONTH}"
    rf"\.? ?[,/-]? {{0,2}}(?:de |['’])?{_YEAR}{_END}"
)
MONTH_FIRST = re.compile(
    rf"\b{_MONTH}(?![^\W\d])[./-]? {{0,2}}(?P<day>{_N}{{1,2}}){_ORDINAL} ?[,./ -] {{0,2}}['’]?{_YEAR}{_END}"
)
SHORT_YEAR = re.compile(r"[a-zA-Z][/-]\d|['’]\d")
NUMBERED = re.compile(r"(?i)(\b(version|firmware|release|abschnitt|kapitel|section|ziffer|artikel)|§):? *$")
TWO_DIGITS = re.compile(r"\d\d")
DAY_FIRST_COUNTRY = re.compile(
    r"[£€₹]|\b(GBP|EUR|CHF|AUD|NZD|INR|GmbH|IBAN|ABN|(?i:United Kingdom|Ireland|Australia|New Zealand|India|Malaysia"
    rf"|Singapore|Germany|Sdn\.? Bhd|sort code))\b|{UK_POSTCODE.pattern}"
)
# The rows of an American statement.
MONTH_AND_DAY = re.compile(r"(?m)^(?:0[1-9]|1[0-2])/(?:1[3-9]|2\d|3[01])(?![/\d])")
FORMAT_HINT = re.compile(r"(?i)\b(?:(?P<day>dd|tt)[./-]mm|mm[./-]dd)[./-](yy|jj)")


@dataclass(frozen=True)
class Spelling:
    start: int
    end: int
    # How it reads with the day first and with the month first. Where both are set, the order is open.
    day_first: datetime.date | None
    month_first: datetime.date | None = None
    # What separates its numbers, if it has only numbers and the year comes last.
    mark: str = ""

    @property
    def readings(self) -> set[datetime.date]:
        return {date for date in (self.day_first, self.month_first) if date}


def spellings(line: str, received: datetime.date) -> list[Spelling]:
    """The dates in a line, from left to right."""
    found: list[Spelling] = []
    if TWO_DIGITS.search(line):
        for spelling in sorted(_candidates(line, received), key=lambda each: (each.start, -each.end)):
            if spelling.readings and (not found or spelling.start >= found[-1].end):
                found.append(spelling)
    return found


class Order:
    """What a document says about the order of day and month in its dates."""

    def __init__(self, found: list[Spelling], text: str, language: str) -> None:
        # For each mark, whether the day comes first. Both answers, or none, leave it open.
        self._day_first: dict[str, set[bool]] = {}
        for mark in {each.mark for each in found if len(each.readings) > 1}:
            proven = {bool(e.day_first) for e in found if e.mark == mark and not (e.day_first and e.month_first)}
            proven = proven or _repeated_order(mark, found)
            self._day_first[mark] = _stated_order(text) or proven or _customary_order(mark, text, language)

    def settle(self, spelling: Spelling) -> set[datetime.date]:
        """The readings that are left."""
        order = self._day_first.get(spelling.mark, set())
        if spelling.day_first and spelling.month_first and len(order) == 1:
            return {spelling.day_first if True in order else spelling.month_first}
        return spelling.readings


def _repeated_order(mark: str, found: list[Spelling]) -> set[bool]:
    """03/04/2024 may be written again as 4 March."""
    sure = {min(each.readings) for each in found if len(each.readings) == 1}
    unsure = (each for each in found if each.mark == mark and len(each.readings) > 1)
    return {day == each.day_first for each in unsure for day in each.readings & sure}


def _stated_order(text: str) -> set[bool]:
    return {bool(hint["day"]) for hint in FORMAT_HINT.finditer(text)}


def _customary_order(mark: str, text: str, language: str) -> set[bool]:
    if language not in ("en", "es", ""):
        return {True}
    american = US_POSTCODE.search(text) or (mark == "/" and len(MONTH_AND_DAY.findall(text)) > 1)
    elsewhere = mark == "." or language == "es" or DAY_FIRST_COUNTRY.search(text)
    return ({False} if american else set()) | ({True} if elsewhere else set())


def _candidates(line: str, received: datetime.date) -> Iterator[Spelling]:
    for found in (*YEAR_FIRST.finditer(line), *EAST_ASIAN.finditer(line)):
        yield Spelling(*found.span(), _date(found["year"], found["month"], found["day"], received))
    for found in ROMAN.finditer(line):
        if found["month"] in ROMAN_MONTHS:
            month = str(ROMAN_MONTHS.index(found["month"]) + 1)
            yield Spelling(*found.span(), _date(found["year"], month, found["day"], received))
    for found in NUMERIC.finditer(line):
        day, mark, month, second_mark, year = found.groups()
        # OCR turns a point into a comma or loses it. With a short year, that looks too much like an amount.
        slipped = len(year) == 4 and mark in ".," and second_mark in "., "
        # 1.2.10 is a section or a version.
        section = mark == "." and len(year) == 2 and len(day + month) == 2 and int(year) < 20
        if (slipped or mark == second_mark != ",") and not section and not _inside_number(line, found):
            readings = _date(year, month, day, received), _date(year, day, month, received)
            yield Spelling(*found.span(), *readings, mark="." if slipped else mark)
    for pattern in (DAY_FIRST, MONTH_FIRST):
        position = 0
        while named := pattern.search(line, position):
            position = named.start() + 1
            # "May 13 - 19" is a week, and "May 13, 14 and 15" a list.
            is_days = pattern is MONTH_FIRST and len(named["year"]) == 2 and not SHORT_YEAR.search(line, *named.span())
            if not is_days and (number := MONTHS.get(fold(named["month"]))):
                yield Spelling(*named.span(), _date(named["year"], str(number), named["day"], received))


def _inside_number(line: str, found: re.Match[str]) -> bool:
    """Whether it is part of a reference such as RE-12-03-24, a version or a British sort code."""
    before, after = line[: found.start()], line[found.end() :]
    if len(found["year"]) == 2 and NUMBERED.search(before[-20:]):
        return True
    if found["mark"] != "-":
        return False
    return bool(re.search(r"(?i)(\w-|sort code\W*)$", before[-20:]) or re.match(r"-\w", after))


def _date(year: str, month: str, day: str, received: datetime.date) -> datetime.date | None:
    number = int(year.translate(SLIPS))
    if number < 100:
        # Expiry dates lie some years ahead.
        number += 2000 if 2000 + number <= received.year + 10 else 1900
    try:
        return datetime.date(number, int(month.translate(SLIPS)), int(day.translate(SLIPS)))
    except ValueError:
        return None
