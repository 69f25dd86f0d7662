"""The dates on a sheet, each judged by the words in its own line."""

import datetime
import re
from dataclasses import dataclass

from ablage_pipeline.rules.kinds import SENTENCE, Heading
from ablage_pipeline.rules.labels import FOLLOW_UP, LABEL, Claim, claim_of
from ablage_pipeline.rules.sheet import GAP, Line, Sheet
from ablage_pipeline.rules.spellings import Spelling, spellings
from ablage_pipeline.rules.words import fold

# Past so many it is a ledger, of which only the last lines are still of interest.
MAX_MENTIONS = 80
LAST_LINES = 8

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
PREPOSITION = re.compile(
    r"\b(vo[mn]|am|bis|ab|seit|zum|dem|den|per|fur|und|of|on|by|from|to|until|till|since|dated|before|after|the|and"
    r"|through|effective|ending|ended|ends|starts|for|is|was)\W{0,2}$"
)
_TO = r" ?(?:-|–|—|bis(?: zum)?|to|through|until) ?"
RANGE_BEFORE = re.compile(rf"(\d\d?\.(\d\d?\.(\d\d|\d{{4}})?)?|[/ ](19|20)\d\d|\d/\d\d?|[a-z]{{3}} \d\d?|^\d\d?){_TO}$")
RANGE_AFTER = re.compile(rf"{_TO}(\d\d?[./ ]|\d{{4}}-|[a-z]{{3,9}}\.? \d|$)")
TIME = re.compile(r"(?<![\d.:])[0-2]?\d:[0-5]\d\b")
AMOUNT = re.compile(r"\d[.,]\d\d\b(?![.,/]\d)")
APPOINTMENT = re.compile(r"\W*(uhrzeit|zeit|beginn|ort|raum|time|venue|location|place|room)\b")
MADE = re.compile(r"\b(agreement|contract|lease|deed)\b.{0,40}\b(made|entered into|dated)( on| as of)?( this| the)? $")
# What may stand between a heading's kind and its date.
HEADING_DATE = re.compile(r"[^,;]{0,45}\b(vom|dated|of|from|du|del?) $")


@dataclass
class Mention:
    row: int
    spelling: Spelling
    claim: int
    # No word in its own line says what it is, so a label further up may.
    open: bool = False


def mentions_in(sheet: Sheet, heading: Heading | None, received: datetime.date) -> list[Mention]:
    mentions: list[Mention] = []
    for row, line in enumerate(sheet.lines):
        if len(mentions) < MAX_MENTIONS or row >= len(sheet.lines) - LAST_LINES:
            mentions += [_read(sheet, row, spelling, heading) for spelling in spellings(line.text, received)]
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
        if (in_sentence and claim != Claim.ISSUED) or refers or is_appointment(sheet, row):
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
    if not before.strip() and above and _runs_on(above) and not is_appointment(sheet, row):
        return mention(
            Claim.HEADING
            if heading and heading.line is above and _dates_heading(above.folded + " ", heading)
            else Claim.NONE
        )
    if TIME.search(line.text):
        return mention(Claim.NONE if "fax" in line.folded or is_appointment(sheet, row) else Claim.WITH_TIME, open=True)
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


def is_appointment(sheet: Sheet, row: int) -> bool:
    """Whether a letter's body sets the date beside a time or a place."""
    if sheet.salutation is None or row < sheet.salutation:
        return False
    return bool(TIME.search(sheet.lines[row].text)) or any(
        APPOINTMENT.match(line.folded) for line in sheet.lines[row - 1 : row + 3]
    )
