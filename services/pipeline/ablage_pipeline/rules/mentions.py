"""The dates on a sheet, each judged by the words around it."""

import datetime
import re
from dataclasses import dataclass

from ablage_pipeline.rules.kinds import KIND, Heading
from ablage_pipeline.rules.labels import FOLLOW_UP, LABEL, OTHERS, Claim, claim_of
from ablage_pipeline.rules.places import names_a_person
from ablage_pipeline.rules.sheet import GAP, SENTENCE, Line, Sheet
from ablage_pipeline.rules.spellings import Spelling, spellings
from ablage_pipeline.rules.words import fold

# Past so many it is a ledger, of which only the last lines are still of interest.
MAX_MENTIONS = 60
LAST_LINES = 8
MAX_IN_A_LINE = 6

WEEKDAY = re.compile(
    r"\b((mon|diens|donners|frei|sams|sonn)tag|mittwoch|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tue|wed|thu|fri|sat|sun|mo|di|mi|do|fr|sa|so)\b[., ]*(den |der |the )?$"
)
# What may stand between a label and its value: a remark, a second label, punctuation.
FILLER = re.compile(r"(?: ?\([^)]{0,30}\)|-? ?(?:/|=|und|and|&) ?[a-z-]+(?: date| point)?)?[\s:;.,|=_'‘-]*")
# "Beleg-Nr./-Datum 4711 / " is read as "Belegdatum".
NUMBER_AND_DATE = re.compile(r"(?:\.?-)?(?:nr|nummer|no|number)\.? ?/ ?-?(datum|date):? +\S+ ?(?:/|vom)? *$")
PLACE = re.compile(r"(?:^|\s)[A-ZÄÖÜ(][^\s,\d]+(?:, ?(?:den|am|d\.|dem|le|op|il|dnia|a)?|[.;]? den) {0,2}$")
PERSON = re.compile(r"\b(patient\w*|name|kind|versicherte\w*|mitarbeiter\w*|schuler\w*|student|re|betr\w*|fur)[.:]")
PREPOSITION = re.compile(
    r"\b(vo[mn]|am|bis|ab|seit|zum|dem|den|per|fur|und|spatestens|of|on|by|from|to|until|till|since|dated|before|after"
    r"|the|and|through|effective|ending|ended|ends|starts|for|is|was)\W{0,2}$"
)
_TO = r" {0,2}(?:-|–|—|bis(?: zum)?|to|through|until) {0,2}"
RANGE_BEFORE = re.compile(
    rf"(\d\d?\.(\d\d?\.(\d\d|\d{{4}})?)?|[/ -](19|20)\d\d|\d[/-]\d\d?|[a-z]{{3}} \d\d?|^\d\d?){_TO}$"
)
RANGE_AFTER = re.compile(
    rf"(?!-\S){_TO}(\d\d?[./ ]|\d\d?(st|nd|rd|th)|\d{{4}}-|(?!seite|page|blatt)[a-z]{{3,9}}\.? \d|$)|[-–]\d\d?[./]"
)
TIME = re.compile(r"(?<![\d.:])[0-2]?\d:[0-5]\d\b")
AMOUNT = re.compile(r"\d[.,]\d\d\b(?![.,/]\d)")
APPOINTMENT = re.compile(
    r"\W*(uhrzeit|zeit|beginn|ort|raum|time|venue|location|place|room|treffpunkt|destination|where|wo(?=:))"
    r"\b(?!, datum)"
)
HOURS = re.compile(r"((ab|um|from|at) |(von )?[\d:.]+ ?(uhr|am|pm)? ?(bis|to|-|–) ?)[\d:.]+ ?(uhr|am|pm)\b")
INVITES = re.compile(r"ladung|invit|\btermin|appointment|ticket|eintrittskarte|\btrip\b|ausflug|veranstaltung|\bevent")
# Sentences in which a document dates itself.
THIS = re.compile(r"\b(this|diese[rs]?)\b")
MADE = re.compile(
    r"\b(made|entered into|dated|issued|generated|printed|prepared|signed|executed)( on| as of)?( this| the)? $"
)
MADE_BY = re.compile(
    r"(\w+(ly|isch|al|ell) )?(completed|prepared|issued|signed|generated|printed|dictated|approved|verified|erstellt"
    r"|ausgestellt|gedruckt|diktiert|verhandelt|geschehen|freigegeben|signiert|validiert|unterschrieben)"
    r"( (by|at|in|von|durch|zu) .{1,40})? (on|am):? $"
)
# "Your letter dated", "Survey Date". After more words, a capital starts a label of its own.
QUALIFIED = re.compile(r"(\w dated?|^[A-Za-z-]+ Date)\W*$")
ANOTHER_PAPER = re.compile(
    r"\b(ihre?|your) (schreiben|nachricht|letter),? $|ausweis|pass\b|passport|\b(first|erstmals) $"
    r"|abschlag|anzahlung|teilrechnung"
)
MADE_AFTER = re.compile(r"( um [\d:.]+( uhr)?)?( \w+)? (erstellt|ausge(stell|fertig)t|gedruckt|erzeugt|geschlossen)\b")
OWN_NUMBER = re.compile(r"(nr|nummer|no|number)\b[.: ]+\S+ (vom|dated):?")
OWN_REFERENCE = re.compile(r"(az|aktenzeichen|geschaftszeichen)\b[.: ]+\S+( \S+)? vom")
SIGNER = re.compile(r"(gez\. )?([A-ZÄÖÜ][a-zäöüß]*\.? ){1,2}[A-ZÄÖÜ][a-zäöüß-]+")
# The formulas of courts and seals.
SEALED = re.compile(r"\b(witness (my|our) hand|in witness whereof|given (under|at)|so ordered)\b")
RULED = re.compile(r" (beschlossen|verfugt|fur recht erkannt):")
# What may stand between a heading's kind and its date.
HEADING_DATE = re.compile(r"[^;]{0,60}\b(vom|v\.|dated|of|from|du|del?):? {1,2}$")
# They bear the date of their meeting.
MINUTES = re.compile("protokoll|niederschrift|minutes")
REFERS = re.compile(r"\b(ihre?[mnrs]?|unsere?[mnrs]?|your|our|zu[rm]?|gegen|fur|for|to|uber|re|aus)\b|zeit|period")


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
            found = spellings(line.text, received)[:MAX_IN_A_LINE]
            for spelling, previous in zip(found, [None, *found], strict=False):
                lead = line.text[previous.end if previous else 0 : spelling.start][-110:]
                before = NUMBER_AND_DATE.sub(r"\1 ", WEEKDAY.sub("", fold(lead)))
                after = fold(line.text[spelling.end :][:80])
                in_range = RANGE_BEFORE.search(fold(line.text[: spelling.start][-30:])) or RANGE_AFTER.match(after)
                claim = Claim.NONE if in_range else _stated(sheet, row, before, after, lead, heading)
                is_open = claim is None and not _is_of_other(before)
                claim = _unstated(sheet, row, before, after, len(found)) if claim is None else claim
                mentions.append(
                    Mention(row, spelling, Claim.NONE if is_appointment(sheet, row, claim) else claim, is_open)
                )
    return mentions


def is_appointment(sheet: Sheet, row: int, claim: int) -> bool:
    """Whether a letter's body, or an invitation under its heading, sets the date beside a time or a place."""
    if claim > Claim.PLAIN or claim == Claim.PRINTED:
        return False
    near = sheet.lines[max(row - 1, 0) : row + 3]
    if not sheet.in_body(row):
        is_invited = claim != Claim.PLACE and any(INVITES.search(line.folded) for line in sheet.head[:row][-8:])
        is_listed = claim == Claim.WITH_TIME and WEEKDAY.match(re.split(r"\d", sheet.lines[row].folded)[0])
        has_hours = claim == Claim.ALONE and any(HOURS.match(line.folded) for line in near[2:3])
        return has_hours or (is_invited and (bool(is_listed) or any(APPOINTMENT.match(line.folded) for line in near)))
    return bool(TIME.search(sheet.lines[row].text)) or any(APPOINTMENT.match(line.folded) for line in near)


def _stated(sheet: Sheet, row: int, before: str, after: str, lead: str, heading: Heading | None) -> Claim | None:
    """What the words say about a date, if they say anything. `lead` is `before` as it was written."""
    line, above = sheet.lines[row], sheet.lines[row - 1] if row else None
    cell, rest = before.rstrip().split(GAP)[-1], after.split(GAP)[0]
    is_signed = (MADE_BY.match(before) and len(before.split()) > 2) or SEALED.search(before) or RULED.match(after)
    if is_signed or (THIS.search(before) and (MADE.search(before) or MADE_AFTER.match(after))):
        return Claim.PRINTED
    if heading and _dates_heading(f"{above.folded} {before}" if above is heading.line else before, heading, line):
        # A letter's subject mostly speaks of another paper.
        if sheet.salutation is not None:
            return Claim.POSSIBLE if re.search("rechnung|bescheid|angebot|brief|rund", heading.kind) else Claim.NONE
        return Claim.HEADING
    is_numbered = OWN_NUMBER.fullmatch(before.strip()) or (above and OWN_NUMBER.fullmatch(f"{above.folded} {cell}"))
    if cell and is_numbered and heading and not FOLLOW_UP.search(heading.kind):
        return Claim.NUMBERED
    if OWN_REFERENCE.fullmatch(cell):
        return Claim.POSSIBLE
    unsure = Claim.NONE if OTHERS.search(" ".join(cell.split()[-3:])) or PERSON.search(cell) else Claim.POSSIBLE
    in_sentence = not cell.endswith(":") and _is_sentence(cell, rest)
    if labels := [label for label in LABEL.finditer(before) if FILLER.fullmatch(before, label.end())]:
        claim = max(claim_of(label[0], heading.kind if heading else "") for label in labels)
        ahead = before[: labels[0].start()].split(GAP)[-1]
        if claim == Claim.PLAIN and line in sheet.mail_headers:
            return Claim.MAIL
        if in_sentence and labels[0][0] != "datum" and (ahead or claim <= Claim.POSSIBLE):
            return Claim.NONE
        is_qualified = claim == Claim.PLAIN and ahead and QUALIFIED.search(lead)
        if claim and ahead and (claim <= Claim.POSSIBLE or is_qualified or ANOTHER_PAPER.search(ahead)):
            return min(claim, unsure)
        return claim
    if re.fullmatch(r"den|am|d\.", cell) and not rest and above and re.fullmatch(r"\D{3,30},", above.text):
        return Claim.PLACE
    place = PLACE.search(lead[-60:][: len(lead[-60:]) - _weekday_length(lead)])
    if place and not SENTENCE.search(re.split(r"\d", cell)[-1]) and not re.match(r",? [a-z]+ [a-z]+ [a-z]", rest):
        # "Meier, Anna, 1.2.1980" has a comma more than "Köln, den" and "Boston, MA,".
        is_list = re.search(r"\D, (?![A-Z]{2},)[^,:]+, ?$", lead) and not _weekday_length(lead)
        if PERSON.search(cell) or names_a_person(lead, sheet, row):
            return Claim.NONE
        return Claim.EVENT if is_list else Claim.PLACE
    if PREPOSITION.search(cell) or cell.endswith("*") or (cell and in_sentence):
        return Claim.NONE
    if cell.endswith((":", "(")):
        # A label that is not known, unless it is one that OCR has garbled.
        return min(unsure, Claim.POSSIBLE if re.search(r"\b\w?a[tl][ue]\w{0,2}:$", cell) else Claim.EVENT)
    return Claim.NONE if not cell and above and _runs_on(above) else None


def _is_of_other(before: str) -> bool:
    cell = before.rstrip().split(GAP)[-1]
    return not cell.endswith("/") and bool(OTHERS.search(" ".join(cell.split()[-2:])))


def _is_sentence(before: str, after: str) -> bool:
    words = len(re.findall(r"\b[a-z]{2,}\b(?! \d{4})", before))
    return bool(
        (words > 2 and SENTENCE.search(before)) or (words > 2 and re.match(r"( [a-z]+)*\.( |$)", after)) or words > 9
    )


def _unstated(sheet: Sheet, row: int, before: str, after: str, dates_in_line: int) -> Claim:
    """What its place on the page says about a date."""
    line, rest = sheet.lines[row], after.split(GAP)[0].strip(" .,|")
    cell = before.rstrip().split(GAP)[-1]
    if _is_of_other(before) or SENTENCE.search(rest) or PERSON.search(cell):
        return Claim.NONE
    if TIME.search(after[:14]) or TIME.search(before[-14:]):
        return Claim.NONE if "fax" in line.folded else Claim.WITH_TIME
    is_row = AMOUNT.search(after) or (dates_in_line > 2 and ":" not in line.text)
    if is_row or len(rest.split()) > 5 or re.search(r" [a-z]{4,}\.$", line.text):
        return Claim.NONE
    if not cell and SIGNER.fullmatch(line.text[-len(rest) :] if rest else "") and row >= max(len(sheet.lines) - 3, 4):
        return Claim.PRINTED
    above = sheet.lines[row - 1]
    if row > 1 and not before and above.block == line.block and _labels_other(above):
        return Claim.NONE
    # A word right above it may be a label that is not known.
    is_value = row > 1 and above.block == line.block and re.fullmatch(r"[^\d\s]+|\D+:", above.text)
    alone = not rest and not before.split(GAP)[-1].strip(" |") and dates_in_line == 1
    return Claim.ALONE if alone and not is_value and not (cell and len(cell.split()) < 3) else Claim.POSSIBLE


def _labels_other(line: Line) -> bool:
    """Whether a few words name some other date. "Vorab per Fax" says how the letter is sent."""
    is_short = len(line.text.split()) < 4 and re.fullmatch(r"\D{3,30}", line.text)
    is_remark = KIND.search(line.folded) or re.search(r"\b(per|by|to|ihre?|your) ", line.folded)
    return bool(is_short and not is_remark and OTHERS.search(line.folded))


def _weekday_length(lead: str) -> int:
    weekday = WEEKDAY.search(lead[-30:].lower())
    return len(weekday[0]) if weekday else 0


def _dates_heading(before: str, heading: Heading, line: Line) -> bool:
    """Whether the date is that of the kind itself, and not of something that the heading refers to."""
    # The document's number may stand apart from the heading: "Rechnungsnummer 17 vom ...".
    number = re.match(r"(\w+?)s?-?(nummer|nr)\b", line.folded)
    if number and (number[1] in heading.kind or (number[1] == "rechnung" and not FOLLOW_UP.search(heading.kind))):
        return bool(HEADING_DATE.fullmatch(before[-40:]))
    lead, kind, between = before.partition(heading.kind)
    if kind and MINUTES.search(kind) and re.search(r"\b(am|on):? $", between):
        return True
    if not kind or (line is not heading.line and not re.match("vom |dated ", line.folded)):
        return False
    other_kind = FOLLOW_UP.search(kind) and re.search("rechnung|invoice|bescheid|vertrag", between)
    refers = REFERS.search(lead) or (REFERS.search(between) and not re.search(r"\d{4}\b.{0,25}$", between))
    return bool(HEADING_DATE.fullmatch(between)) and not refers and not other_kind and "zeit" not in between


def _runs_on(above: Line) -> bool:
    """Whether the line is a sentence that goes on in the next."""
    words = above.text.split()
    is_small = sum(word.islower() for word in words) > 3
    is_prose = len(words) > 4 and (SENTENCE.search(above.folded) or len(above.text) > 60 or is_small)
    goes_on = PREPOSITION.search(above.folded) or above.text.endswith(":")
    return bool(is_prose and goes_on and len(LABEL.findall(above.folded)) < 2 and not LABEL.match(above.folded))
