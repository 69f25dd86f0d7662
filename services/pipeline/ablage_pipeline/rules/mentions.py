"""The dates on a sheet, each with the words that label it."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, groupby

from ablage_pipeline.rules.kinds import KIND
from ablage_pipeline.rules.labels import FOREIGN, LABEL, OTHER, OWN, sorts_of
from ablage_pipeline.rules.sheet import GAP, SENTENCE, Line, Sheet
from ablage_pipeline.rules.spellings import Spelling, spellings
from ablage_pipeline.rules.words import fold

# Past so many it is a ledger, of which only the last lines are still of interest.
MAX_MENTIONS = 40
LAST_LINES = 8
MAX_IN_A_LINE = 6
LABEL_WORDS = 4
# How many lines may lie between a label and its value, where a table was read column by column.
REACH = 14
# By how many characters a value may be set off from the label above it.
SLACK = 8

WEEKDAY = re.compile(
    r"(?i)\b((mon|diens|donners|frei|sams|sonn)tag|mittwoch|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tue|wed|thu|fri|sat|sun|mo|di|mi|do|fr|sa|so)\b[., ]*(den |der |the )?$"
)
_TO = r" {0,2}(?:-|–|—|bis(?: zum)?|to|through|until) {0,2}"
RANGE_BEFORE = re.compile(
    rf"(\d\d?\.(\d\d?\.(\d\d|\d{{4}})?)?|[/ -](19|20)\d\d|\d[/-]\d\d?|[a-z]{{3}} \d\d?|^\d\d?){_TO}$"
)
RANGE_AFTER = re.compile(
    rf"(?!-\S){_TO}(\d\d?[./ ]|\d\d?(st|nd|rd|th)|\d{{4}}-|(?!seite|page|blatt)[a-z]{{3,9}}\.? \d|$)|[-–]\d\d?[./]"
)
# The end of "Der Betrag ist am 5. März fällig" and of "Wir buchen ihn am 5. März von Ihrem Konto ab".
FALLS_DUE = re.compile(r"(zur Zahlung )?fällig|(vo[mn] [^.,]+ )?((ab|ein)([.,]|$)|abgebucht|abbuchen|eingezogen)")
JOINTS = (",", ";", "&", "and", "und", "or", "oder")
WORD = re.compile(r"[^\W\d_]{2}")
GOES_ON = re.compile(r" (vo[mn]|am|bis|ab|seit|zum|de[mn]|of|on|by|from|to|until|since|dated|before|after|the|is)$")
# A sentence, a field that has its value, a department, a way of sending, or a heading such as "Past Due Notice".
NO_LABEL = re.compile(
    r"(?:\S+ ){3,}\S+\.$|[^:]+: [^:]+$|.*(?:abteilung|team|services|department|office|cent(?:re|er)|\bby hand)$"
    rf"|(?!.*(?:dat|ihr|your|last|next|previous)).*{KIND.pattern}$"
)
TIME = re.compile(r"(?<![\d.:])[0-2]?\d:[0-5]\d\b|\d ?(?i:uhr|am|pm)\b")
DIGIT = re.compile(r"\d")
# A remark in brackets, or whatever ends before the label begins.
ASIDE = re.compile(r" ?\([^)]*\)|^.*(?:[a-z]{7}\.| [·•]) (?=[a-z]{4})(?!dat)")
# "Beleg-Nr./-Datum" is read as "Belegdatum".
NUMBER_AND_DATE = re.compile(r"(?:\.?-)?(?:nr|nummer|no|number)\.? ?/ ?-?(datum|date)\b.*")


@dataclass
class Mention:
    row: int
    spelling: Spelling
    # The column at which its cell begins.
    column: int
    # As written: what its own cell says before and after it, and the cells next to that.
    before: str
    after: str
    left: str
    above: str
    below: str
    weekday: bool
    timed: bool
    in_range: bool
    # Folded, and where it was found: "before", "left", "above", "column" or "run".
    label: str = ""
    source: str = ""

    @property
    def sorts(self) -> frozenset[str]:
        return sorts_of(self.label)

    def is_in_column_of(self, other: "Mention") -> bool:
        return abs(self.column - other.column) <= SLACK

    @property
    def is_foreign(self) -> bool:
        """Whether it is a birth, a deadline, the bound of a period or the date of the letter that is answered."""
        falls_due = self.label.endswith((" am", " zum")) and FALLS_DUE.match(self.after)
        return bool(self.in_range or falls_due or FOREIGN.search(self.label))

    @property
    def is_never_own(self) -> bool:
        """A label in another line may be that of another date."""
        return self.is_foreign and (self.in_range or self.source in ("before", "left"))


def mentions_in(sheet: Sheet, received: datetime.date) -> list[Mention]:
    mentions: list[Mention] = []
    for row, line in enumerate(sheet.lines):
        if len(mentions) < MAX_MENTIONS or row >= len(sheet.lines) - LAST_LINES:
            mentions += _in_line(sheet, row, spellings(line.text, received)[:MAX_IN_A_LINE])
    for mention in mentions:
        mention.source, words = _labelled_by(mention)
        mention.label = _label(words)
    # A label holds for all the dates of its list, or of its column.
    for upper, lower in combinations(mentions, 2):
        if upper.row == lower.row and upper.after in JOINTS and lower.before in JOINTS:
            lower.source, lower.label = upper.source, upper.label
        elif 0 < lower.row - upper.row < 3 and _continues_column(sheet, upper, lower):
            upper.source, lower.source, lower.label = "column", "column", upper.label
    for labels, values in _runs(sheet, mentions):
        for label, value in zip(labels, values, strict=True):
            value.source, value.label = "run", label
    return mentions


def _in_line(sheet: Sheet, row: int, found: list[Spelling]) -> Iterator[Mention]:
    line = sheet.lines[row]
    for place, spelling in enumerate(found):
        start = found[place - 1].end if place else 0
        end = found[place + 1].start if place + 1 < len(found) else None
        lead, weekdays = WEEKDAY.subn("", line.text[start : spelling.start][-110:])
        *others, before = lead.split(GAP)
        cell = line.text.count(GAP, 0, spelling.start)
        in_range = RANGE_BEFORE.search(fold(line.text[: spelling.start][-30:])) or RANGE_AFTER.match(
            fold(line.text[spelling.end :][:30])
        )
        yield Mention(
            row,
            spelling,
            column=line.start(cell),
            before=before.strip(),
            after=line.text[spelling.end : end][:80].split(GAP)[0].strip(),
            left=others[-1] if others else "",
            above=_above(sheet, row, cell),
            below=_in_column(line, cell, sheet.lines[row + 1 : row + 3]),
            weekday=bool(weekdays),
            timed=bool(TIME.search(line.text, max(spelling.start - 10, 0), spelling.end + 16)),
            in_range=bool(in_range),
        )


def _above(sheet: Sheet, row: int, cell: int) -> str:
    """The heads of a table may take two lines: "Due" over "Date", "Liefer-" over "datum"."""
    line, upper = sheet.lines[row], sheet.lines[max(row - 2, 0) : row]
    nearest = _in_column(line, cell, upper[::-1])
    is_table = len(upper) == 2 and all(GAP in each.text and not DIGIT.search(each.text) for each in upper)
    if is_table and upper[0].block == upper[1].block and " " not in nearest:
        top = _in_column(line, cell, upper[:1])
        return nearest if top == nearest else f"{top} {nearest}".replace("- ", "").strip()
    return nearest


def _in_column(line: Line, cell: int, others: list[Line]) -> str:
    """The cell of the nearest other line that is in this one's column. Columns may be flush left or right."""
    start, width = line.start(cell), len(line.cells[cell])
    for other in others:
        if len(other.cells) == len(line.cells) > 2 or (len(other.cells) == len(line.cells) and not line.starts):
            return other.cells[cell]
        offsets = [(other.start(number) - start, text) for number, text in enumerate(other.cells)]
        apart, text = min((min(abs(offset), abs(offset + len(text) - width)), text) for offset, text in offsets)
        if apart <= SLACK:
            return text
    return ""


def _labelled_by(mention: Mention) -> tuple[str, str]:
    """A known label in a cell nearby counts for more than unknown words in a nearer one."""
    before, left, above = mention.before, mention.left, mention.above
    if WORD.search(before):
        # "Münster," above "den 5. März", or a sentence that goes on.
        goes_on = before[0].islower() and len(before.split()) < LABEL_WORDS
        return "before", f"{left or above} {before}" if goes_on else before
    if not left and len(above.split()) > 4 and GOES_ON.search(above):
        return "before", above
    left, above = ("" if NO_LABEL.match(fold(cell)) else cell for cell in (left, above))
    if left.endswith(":") or _is_label(left):
        return "left", left
    if _is_label(above):
        return "above", above
    if WORD.search(left) and not DIGIT.search(left):
        return "left", left
    return ("above", above) if WORD.search(above) and not DIGIT.search(above) else ("", "")


def _continues_column(sheet: Sheet, upper: Mention, lower: Mention) -> bool:
    is_under = lower.is_in_column_of(upper) and sheet.lines[upper.row].block == sheet.lines[lower.row].block
    is_bare = not lower.before and DIGIT.search(lower.above) and not _is_label(lower.left)
    return bool(is_under and is_bare and upper.source in ("above", "column"))


def _is_label(cell: str) -> bool:
    label = _label(cell)
    return not DIGIT.search(label[-4:]) and bool(LABEL.search(label) or sorts_of(label) & (OWN | OTHER))


def _label(words: str) -> str:
    return " ".join(NUMBER_AND_DATE.sub(r"\1", ASIDE.sub("", fold(words))).split()[-LABEL_WORDS:])


def _runs(sheet: Sheet, mentions: list[Mention]) -> Iterator[tuple[list[str], list[Mention]]]:
    """Text that was read column by column, or without its gaps, has a run of labels and then as many bare dates."""
    bare = [each for each in mentions if not WORD.search(each.before) and GAP not in sheet.lines[each.row].text]
    dated = {mention.row for mention in mentions}
    near = {row for mention in bare for row in range(max(mention.row - REACH, 0), mention.row)} if bare[1:] else set()
    found = [(row, label) for row in near - dated for label in _labels_in(sheet.lines[row])]
    both = sorted([*found, *((mention.row, mention) for mention in bare)], key=lambda each: each[0])
    labels: list[str] = []
    for _, run in groupby((each for _, each in both), type):
        items = list(run)
        values = [item for item in items if isinstance(item, Mention)]
        if len(labels) == len(values) > 1:
            yield labels, values
        labels = [item for item in items if isinstance(item, str)]


def _labels_in(line: Line) -> list[str]:
    is_prose = line.text.endswith(".") or SENTENCE.search(line.folded)
    return [] if is_prose or DIGIT.search(line.text) else LABEL.findall(line.folded)
