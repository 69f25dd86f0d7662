"""A document's own date, among all those that it mentions."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ablage_pipeline.rules.kinds import SENTENCE, Heading, heading_of
from ablage_pipeline.rules.labels import FOLLOW_UP, LABEL, OPTIONAL, Claim, claim_of
from ablage_pipeline.rules.sheet import GAP, Line, Sheet
from ablage_pipeline.rules.spellings import Spelling, settle, spellings
from ablage_pipeline.rules.words import fold

# Letters are dated ahead to the day they should arrive, and payslips to the end of the month.
AHEAD = datetime.timedelta(days=31)
# A date this much older than another in the document, with no label to vouch for it, is taken for a birth date.
LIFETIME = datetime.timedelta(days=10 * 365)
BELOW_SALUTATION = 30
LATER_PAGE = 22
LEAST_CLAIM = 30
# How many lines may lie between a label and its value when a table is read column by column.
REACH = 14
MAX_MENTIONS = 80

WEEKDAY = re.compile(
    r"\b((mon|diens|donners|frei|sams|sonn)tag|mittwoch|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tue|wed|thu|fri|sat|sun|mo|di|mi|do|fr|sa|so)\b[., ]*(den |der |the )?$"
)
# What may stand between a label and its value.
FILLER = re.compile(
    r"(?: ?\([^)]{0,20}\)| ?(?:/|und|and|&) ?(?:uhrzeit|zeit|time|date|datum|tax point))?[\s:;.,|=_'‘-]*"
)
PLACE = re.compile(
    r"(?:^|\s)(?:[A-ZÄÖÜ][^\s,\d]+(?: (?:am|an der|im|ob der|[ai]\. ?(?:d\. ?)?)? ?[A-Z(][^\s,\d]+)?)"
    r"(?:, ?(?:den|am|d\.|dem|le|op|il|dnia|a)?|[.;]? den) ?$"
)
PERSON = re.compile(
    r"\b(herrn?|frau|patient\w*|name|kind|versicherte\w*|mitarbeiter\w*|mr|mrs|ms|re|betr\w*)\b[.:]|\*\s*$"
)
BIRTH = re.compile(r"\b(geb|geboren( am)?|geburts(datum|tag)|born( on)?|dob|date of birth|birth ?date)\W{0,3}$")
PREPOSITION = re.compile(
    r"\b(vo[mn]|am|bis|ab|seit|zum|dem|den|per|fur|und|of|on|by|from|to|until|till|since|dated|before|after|the|and"
    r"|through|effective|ending|ended|ends|starts|for|is|was)\W{0,2}$"
)
_TO = r" ?(?:-|–|—|bis(?: zum)?|to|through|until) ?"
RANGE_BEFORE = re.compile(rf"(\d\d?\.(\d\d?\.(\d\d|\d{{4}})?)?|[/ ](19|20)\d\d|\d/\d\d?|[a-z]{{3}} \d\d?|^\d\d?){_TO}$")
RANGE_AFTER = re.compile(rf"{_TO}(\d\d?[./ ]|\d{{4}}-|[a-z]{{3,9}}\.? \d|$)")
TIME = re.compile(r"(?<![\d.:])[0-2]?\d:[0-5]\d\b")
AMOUNT = re.compile(r"\d[.,]\d\d\b(?![.,/]\d)")
LEDGER = re.compile(
    r"\b(betrag|buchungstext|vorgang|verwendungszweck|leistung|ziffer|soll|description|details|amount|debit|balance|paid out)\b"
)
APPOINTMENT = re.compile(r"\W*(uhrzeit|zeit|beginn|ort|raum|time|venue|location|place|room)\b")
MADE = re.compile(
    r"\b(agreement|contract|lease|deed)\b.{0,40}\b(made|entered into|dated)( and entered into)?( on| as of)?( this| the)? $"
)
# What may stand between a heading's kind and its date.
HEADING_DATE = re.compile(r"[^,;]{0,45}\b(vom|dated|of|from|du|del?) $")


@dataclass
class Mention:
    row: int
    spelling: Spelling
    claim: Claim
    # No word in its own line says what it is, so a label further up may.
    open: bool = False


def date_of(sheet: Sheet, language: str, received: datetime.date) -> datetime.date | None:
    mentions = mentions_in(sheet, received)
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


def mentions_in(sheet: Sheet, received: datetime.date) -> list[Mention]:
    """The sheet's dates, each with its claim to be the document's own."""
    heading = heading_of(sheet)
    kind = heading.kind if heading else ""
    mentions: list[Mention] = []
    dated = [spellings(line.text, received) for line in sheet.lines]
    for row, found in enumerate(dated):
        if len(mentions) < MAX_MENTIONS or row > len(dated) - REACH:
            mentions += [_read(sheet, row, spelling, heading) for spelling in found]
    for labels, values in _tables(sheet, dated, mentions):
        _match(sheet, labels, values, kind)
    return mentions


def _read(sheet: Sheet, row: int, spelling: Spelling, heading: Heading | None) -> Mention:
    """Judge a date by its own line."""
    line = sheet.lines[row]
    lead = line.text[: spelling.start]
    before, after = WEEKDAY.sub("", fold(lead[-90:])), fold(line.text[spelling.end :])
    rest = after.split(GAP)[0].strip(" .,|")

    def mention(claim: Claim, open: bool = False) -> Mention:
        return Mention(row, spelling, claim, open)

    if RANGE_BEFORE.search(before.replace(GAP, " ")) or RANGE_AFTER.match(after.replace(GAP, " ")):
        return mention(Claim.NONE)
    if MADE.search(before):
        return mention(Claim.PRINTED)
    if heading and heading.line is line and _dates_heading(before, heading):
        return mention(Claim.HEADING)
    if label := _label_ending(before):
        claim = claim_of(label[0], heading.kind if heading else "")
        if claim == Claim.PLAIN and line in sheet.mail_headers:
            return mention(Claim.MAIL)
        in_sentence = SENTENCE.search(before.split(GAP)[-1]) and ":" not in before[label.end() :]
        refers = label[0] == "dated" and before[: label.start()].split(GAP)[-1].strip()
        if (in_sentence and claim != Claim.ISSUED) or refers or _is_appointment(sheet, row):
            return mention(Claim.NONE)
        return mention(claim)
    if PLACE.search(lead[-90:]) and before.endswith(fold(lead[-3:])) and len(rest.split()) <= 2:
        other = SENTENCE.search(before) or PERSON.search(before.split(GAP)[-1]) or before.count(",") > 1
        return mention(Claim.NONE if other else Claim.PLACE)
    if (
        PREPOSITION.search(before.split(GAP)[-1])
        or before.rstrip().endswith((":", "*", "("))
        or SENTENCE.search(line.folded)
    ):
        return mention(Claim.NONE)
    above = sheet.lines[row - 1] if row else None
    if not before.strip() and above and _runs_on(above) and not _is_appointment(sheet, row):
        return mention(
            Claim.HEADING
            if heading and heading.line is above and _dates_heading(above.folded + " ", heading)
            else Claim.NONE
        )
    if TIME.search(line.text):
        return mention(
            Claim.NONE if "fax" in line.folded or _is_appointment(sheet, row) else Claim.WITH_TIME, open=True
        )
    if AMOUNT.search(after) or len(rest.split()) > 3:
        return mention(Claim.NONE, open=True)
    alone = not rest and not before.split(GAP)[-1].strip(" |")
    return mention(Claim.ALONE if alone else Claim.TRAILING if len(rest) < 12 else Claim.NONE, open=True)


def _label_ending(before: str) -> re.Match[str] | None:
    return next((label for label in LABEL.finditer(before) if FILLER.fullmatch(before, label.end())), None)


def _dates_heading(before: str, heading: Heading) -> bool:
    """Whether the date is that of the kind itself, and not of something that the heading refers to."""
    lead, _, between = before.partition(heading.kind)
    refers = re.search(
        r"\b(ihre?[mnrs]?|unsere?[mnrs]?|your|our|zu[rm]?|gegen|fur|for|to|uber|re|des|der)\b", lead + between
    )
    other_kind = FOLLOW_UP.search(heading.kind) and re.search("rechnung|invoice|bescheid", between)
    return bool(HEADING_DATE.fullmatch(between)) and not refers and not other_kind and "zeit" not in between


def _runs_on(above: Line) -> bool:
    """Whether the line is a sentence that goes on in the next."""
    return (
        len(above.text.split()) > 4
        and bool(SENTENCE.search(above.folded) or len(above.text) > 60)
        and bool(PREPOSITION.search(above.folded) or above.text.endswith(":"))
    )


def _is_appointment(sheet: Sheet, row: int) -> bool:
    """Whether a letter's body sets the date beside a time or a place."""
    if sheet.salutation is None or row < sheet.salutation:
        return False
    return bool(TIME.search(sheet.lines[row].text)) or any(
        APPOINTMENT.match(line.folded) for line in sheet.lines[row - 1 : row + 3]
    )


def _tables(
    sheet: Sheet, dated: list[list[Spelling]], mentions: list[Mention]
) -> Iterator[tuple[list[tuple[int, str]], list[Mention]]]:
    """Runs of labels that have no date beside them, each with the run of open dates that follows it."""
    open_rows: dict[int, list[Mention]] = {}
    for mention in mentions:
        if mention.open:
            open_rows.setdefault(mention.row, []).append(mention)
    labels: list[tuple[int, str]] = []
    values: list[Mention] = []
    for row, line in enumerate(sheet.lines):
        if row in open_rows:
            if values and (
                row - values[-1].row > REACH // 2 or (len(values) >= len(labels) and row - values[-1].row > 3)
            ):
                yield labels, values
                labels, values = [], []
            labels = [label for label in labels if values or row - label[0] <= REACH]
            values += open_rows[row]
        elif (
            not dated[row]
            and any(near in open_rows for near in range(row + 1, row + REACH + 1))
            and (found := _labels_in(line))
        ):
            if values:
                yield labels, values
                labels, values = [], []
            labels += [(row, label) for label in found]
    yield labels, values


def _labels_in(line: Line) -> list[str]:
    if SENTENCE.search(line.folded) or len(line.text) > 160:
        return []
    # "Lieferdatum: März 2024" has its value already.
    return [
        label[0]
        for label in LABEL.finditer(line.folded)
        if not re.match(r":? {1,2}(\w+ )?\d|: \w+$", line.folded[label.end() :])
    ]


def _match(sheet: Sheet, labels: list[tuple[int, str]], values: list[Mention], kind: str) -> None:
    """Give each date the claim of the label that it stands under."""
    for value in values:
        above = sheet.lines[value.row - 1]
        if not labels and value.row and above.text.endswith(":") and value.spelling.start == 0:
            value.claim = Claim.NONE
    if not labels or not values:
        return
    for label in list(labels):
        if len(labels) > len(values) and OPTIONAL.match(label[1]) and (len(labels) > 1):
            labels.remove(label)
    claims = [claim_of(label, kind) for _, label in labels]
    around = " ".join(line.folded for line in sheet.lines[max(labels[0][0] - 1, 0) : labels[-1][0] + 4])
    if len(values) > len(labels) and LEDGER.search(around):
        claims = [Claim.NONE] * len(values)
    elif len(labels) > len(values):
        # The nearest labels are the likeliest, unless the row of labels begins with the document's own date.
        claims = claims[: len(values)] if claims[0] >= Claim.PLAIN else claims[-len(values) :]
    for value, claim in zip(values, claims, strict=False):
        value.claim = Claim.NONE if _is_appointment(sheet, value.row) else claim
