"""Dates and amounts, however they are written. Their lexemes look like 2024-03-14 and 1234,56."""

import re
from collections.abc import Iterator

_DAY = r"(?:0?[1-9]|[12][0-9]|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"(?:19|20)[0-9]{2}"
_END = r"(?![^\W_]|[.,]\d)"
_THOUSANDS = r"[1-9][0-9]{0,2}"

# Each branch is a named group, and `lexeme` reads them.
PATTERN = (
    rf"(?P<day_first>{_DAY}(?:\. ?{_MONTH}\. ?{_YEAR}|\.{_MONTH}\.[0-9]{{2}}"
    rf"|/{_MONTH}/{_YEAR}|-{_MONTH}-{_YEAR})){_END}"
    rf"|(?P<month_first>{_MONTH}/{_DAY}/{_YEAR}){_END}"
    rf"|(?P<year_first>{_YEAR}-[01][0-9]-[0-3][0-9])(?!\d)"
    rf"|(?P<amount>(?:{_THOUSANDS}(?:(?:[.'’][0-9]{{3}}){{1,5}},|(?:[,'’][0-9]{{3}}){{1,5}}\.)|[0-9]{{1,18}}[.,])"
    r"(?:[0-9]{1,2}(?!\d|[.,]\d)|[-–—]{1,2}(?!\w)))"
    rf"|(?P<whole>{_THOUSANDS}(?:(?:[.'’][0-9]{{3}}){{1,5}}|(?:,[0-9]{{3}}){{2,5}}))(?!\d|[.,]\d)"
    r"|(?P<fraction>[0-9]{1,18},[0-9]{3,6})(?!\d|[.,]\d)"
)

_MONTH_NAMES = (
    "januar january jänner jaenner jan|februar february feb|märz maerz marz march mär mrz mar|april apr|mai may|"
    "juni june jun|juli july jul|august aug|september sept sep|oktober october okt oct|november nov|"
    "dezember december dez dec"
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split("|"), 1) for name in names.split()}
_NUMBER = re.compile("[0-9]+")
_ANY_YEAR = re.compile(rf"{_YEAR}(?![^\W_])")
_BEFORE_YEAR = re.compile(
    rf"(?<![\w.,/])(?:(?:(?P<day>{_DAY})(?:\.\s?|\s|(?:st|nd|rd|th)\s))?(?P<name>[^\W\d_]{{3,9}})\.?"
    rf"(?:\s(?P<late_day>{_DAY})(?:st|nd|rd|th)?)?,?\s|(?P<month>{_MONTH})[./])$"
)
_CURRENCY = re.compile(r"[€$£]|EUR|Euro|CHF|USD")
_BEFORE_CURRENCY = re.compile(r"(?<![\w.,])([1-9][0-9]{0,2}(?:[.,][0-9]{3})+|[0-9]{1,9}) ?$")
_AFTER_CURRENCY = re.compile(r" ?([1-9][0-9]{0,2}(?:[.,][0-9]{3})+|[0-9]{1,9})(?!\w|[.,][-\d])")
_SPACED_AMOUNT = re.compile(r"[1-9](?<![\w.,].)[0-9]{0,2}(?: [0-9]{3}){1,3},[0-9]{2}(?!\d)")
_TIED_BEFORE = re.compile(r"[^\W_][-/.]")
_TIED_AFTER = re.compile(r"[-/.][^\W_]")


def lexeme(match: re.Match[str]) -> str:
    numbers = _NUMBER.findall(match[0])
    match match.lastgroup:
        case "day_first":
            return _date(*reversed(numbers))
        case "month_first":
            return _date(numbers[2], numbers[0], numbers[1])
        case "year_first":
            return _date(*numbers)
        case "whole":
            return "".join(numbers)
    fraction = numbers.pop() if match[0][-1].isdigit() else ""
    return f"{''.join(numbers)},{fraction:0<2}"


def _date(year: str, month: str | int, day: str) -> str:
    if len(year) == 2:
        year = ("19" if year >= "60" else "20") + year
    return f"{year}-{month:0>2}-{day:0>2}"


def is_figure(lexeme: str) -> bool:
    return "," in lexeme or "-" in lexeme


def coarser(figure: str) -> list[str]:
    """What else finds a date or an amount: its month, its year and its day in any year; the sum without cents."""
    whole, _, fraction = figure.partition(",")
    if not fraction:
        return [figure[:7], figure[:4], figure[5:]]
    # 1,234 is a thousand in English.
    return [whole + fraction] if len(fraction) == 3 else [whole]


def months_and_dates(text: str) -> Iterator[tuple[int, int, str]]:
    """Those that take several tokens: 14. März 2024, March 14, 2024, März 2024, 03/2024."""
    for year in _ANY_YEAR.finditer(text):
        before = _BEFORE_YEAR.search(text, max(0, year.start() - 20), year.start())
        if before and (month := before["month"] or _MONTHS.get(before["name"].lower())):
            day = before["day"] or before["late_day"]
            yield before.start(), year.end(), _date(year[0], month, day) if day else f"{year[0]}-{month:0>2}"


def spaced_amounts(text: str) -> Iterator[tuple[int, int, str]]:
    """1 234,56, which may as well be a quantity and a price."""
    for match in _SPACED_AMOUNT.finditer(text):
        yield *match.span(), match[0].replace(" ", "")


def spelled_out(text: str) -> Iterator[tuple[int, int, str]]:
    """The dates and amounts that no single token shows."""
    for start, end, figure in (*months_and_dates(text), *spaced_amounts(text)):
        yield start, end, figure
        if figure.count("-") != 1:
            yield from ((start, end, alias) for alias in coarser(figure))
    for currency in _CURRENCY.finditer(text):
        before = _BEFORE_CURRENCY.search(text, max(0, currency.start() - 16), currency.start())
        if euros := before or _AFTER_CURRENCY.match(text, currency.end()):
            yield *euros.span(1), "".join(_NUMBER.findall(euros[1])) + ",00"


def is_tied(text: str, start: int, end: int) -> bool:
    return bool((start > 1 and _TIED_BEFORE.match(text, start - 2)) or _TIED_AFTER.match(text, end))
