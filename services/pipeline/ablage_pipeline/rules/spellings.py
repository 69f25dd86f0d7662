"""The ways in which dates are written, and misread."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass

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
_ORDINAL = r"""(?i:st|nd|rd|th|er|ten|["”'°*]{1,2})?"""
_START = r"(?<![\w/])(?<!\d[.,])"
_END = r"(?:(?=/?\d\d:\d\d)|(?!/?\d|[.,:]\d|[A-SU-Ya-z]| ?(?:%|€|Uhr\b)))"
NUMERIC = re.compile(
    rf"(?:{_START}|(?<=[a-z]{{3}})(?=\d)|(?<=\w/)(?=\d\d\.\d\d\.\d{{4}}))"
    rf"(?P<day>{_N}{{1,2}}) ?(?P<mark>[./,-]) ?(?P<month>{_N}{{1,2}})"
    rf" ?(?P<second_mark>[./, -]) ?['’]?{_YEAR}{_END}"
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
    rf"\b{_MONTH}(?![^\W\d])[./-]? {{0,2}}(?:the )?(?P<day>{_N}{{1,2}}){_ORDINAL} ?[,./ -] {{0,2}}['’]?{_YEAR}{_END}"
)
# "2024-Mar-05", and the "Mar 5 10:15:00 CET 2024" of Unix.
YEAR_AND_NAME = re.compile(rf"{_START}(?P<year>(?:19|20)\d\d)([ /-]){_MONTH}\2(?P<day>\d\d?){_END}(?!,? \d{{4}})")
UNIX = re.compile(rf"\b{_MONTH} +(?P<day>\d\d?) \d\d:\d\d:\d\d (?:[A-Z]{{3,4}} )?(?P<year>\d{{4}}){_END}")
SHORT_YEAR = re.compile(r"[a-zA-Z][/-]\d|['’]\d|\d/\d\d$")
NUMBERED = re.compile(r"(?i)(\b(version|firmware|release|abschnitt|kapitel|section|ziffer|artikel)|§):? *$")
TWO_DIGITS = re.compile(r"\d\d")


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
    for pattern in (DAY_FIRST, MONTH_FIRST, YEAR_AND_NAME, UNIX):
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
