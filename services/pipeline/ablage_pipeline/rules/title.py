"""A title as a person would write it: the subject line, or the kind of document and its number."""

import re
from pathlib import PurePosixPath

from ablage_pipeline.rules.correspondent import INSTITUTION, LEGAL_FORM, RECIPIENT, UNIT, is_till
from ablage_pipeline.rules.kinds import KIND, doubt, kind_in
from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.sheet import CLOSING, POSTCODE, SENTENCE, STREET, Line, Sheet, is_address
from ablage_pipeline.rules.words import fold, shorten, words

MAX_CHARACTERS = 100
MAX_WORDS = 14
MAX_HEAD_LINES = 60
KIND_POINTS = 6
LEAST_POINTS = 2
# What it takes to replace a name that a person may have given to the file.
SURE_POINTS = 3

SUBJECT = re.compile(
    r"(?i)(?:betreff|betrifft|betr\.?|subject|re|regarding|objet|oggetto|asunto|betreft)(?: ?:|(?<=betreff) ) *(\S.*)"
)
REPLY = re.compile(r"(?i)^((re|aw|wg|fwd?): *)+")
# Lines of a letter's head that are not its subject.
NOT_SUBJECT = re.compile(
    r"@|www\.|https?:|^(tel\b|telefon(:? [\d(+]|$)|fax\b|mobil\b|phone|e-?mail|seite \d|page \d|per |via "
    r"|by \w+( \w+)?$|date of |an (die|den|das|alle|unsere) |einschreiben|herrn?\b|frau\b|mrs?\b|ms\b"
    r"|private\W+(and )?conf|personlich\b|vertraulich|confidential"
    r"|deutschland$|germany$|united \w+$|usa$|ansprechpartner|(ihr|unser|your|our)e? (zeichen|ref|ansprech))"
    r"|^[^(]*\)|, (den )?\d\d?\. ?\w+\.? ?\d+$"
    r"|^[\w ./-]{0,20}(nummer|nr|number|no|zeichen|ref|reference|\bid)\b\.?:?( +\S*\d.*)?$"
)
FIELD = re.compile(r"[^:]{1,28}:(( +\S+){0,3}$|.*\d\.\d)")
# "Invoice date", "Bill to", "Ihr Antrag vom".
FIELD_NAME = re.compile(
    r"\b(nr|no|number|to|vom|am|from|by|on|of|ab|since|date|datum)\W*$|:$|^re:"
    r"|^\w+ (date|total|period|address|starts?|ends?|begins|number \S+$)\b"
)
# What follows the name of another paper: "Antrag 16.02.2026", "Vertrag seit 2017".
QUOTED = re.compile(
    r":? ((vom |v\. |dated )?\d\d?\.\d\d?\.\d|(seit|gultig|erhalten|eingegangen|erteilt|received|issued|produced)\b)"
    r"|.*\d, "
)
# E-invoices may print the code of their kind: "Handelsrechnung (380) Nr. 17".
OWN_NUMBER = re.compile(r"( \(\w+\))? (nr\W+|no\W+|# ?)[a-z-]*\d")
# "Cedar Rapids, Iowa".
NAMES = re.compile(r"([A-ZÄÖÜ\d]\S* )*[A-ZÄÖÜ\d]\S*,( [A-ZÄÖÜ\d]\S*)+")
PROSE = re.compile(r"(?=.{60})(\S+ ){8}")
AMOUNT = re.compile(r"\d[.,]\d\d(?![.\d])")
NO_LINE = Line("", "", -1, first_page=True)
VALUE = re.compile(r"\S*\d\S*|\d\d? \w+ \d+")
BIRTH = re.compile(r"(?i),? (geb\b|d\.o\.b|dob\b|born \d).*")
CALENDAR = re.compile(
    r"\w+day \d\S* \w+ \d{4}|\d\S* \w+,? \d{4}|\w+ \d\S* \d{4}|\w+(day|tag),"
    r"|^(\w+, )?im \w+ \d{4}$|^[\w ]{1,25},(?= \w+ \d| \d)"
)
WORD = re.compile(r"[^\W\d_]{4,}")
NUMBER = re.compile(r"[ :.#]*([A-Z]{0,5}[-/ ]?\d[\w/-]{2,24}(?: \d{3,4}\b)*)(?![.,]\d)(?:\s|$)")
TRAILING_DATE = re.compile(
    r" (vom|dated|issued (at|on)|Datum:?|Date:?) .*\d.*|(?<=\d) \d\d\.\d\d\.\d{4}\b(?! ?(-|–|bis)).*"
    r"|(?<=\w) [A-ZÄÖÜ][a-zäöüß]+, (am |den )?\d\d?\.\d\d?\.\d+$"
)
SLASHED_DATE = re.compile(r"\d\d?/\d\d?/\d+|\d{4}-\d\d-\d\d")
# What scanners, cameras and downloads call their files.
IDLE_WORDS = frozenset(
    words(
        """scan scans scanned gescannt gescanntes img image images bild foto photo picture pxl dsc dscn dcim doc docs
        document dokument file datei page seite untitled unbenannt unnamed download attachment anhang anlage copy kopie
        new neu neues screenshot bildschirmfoto whatsapp camscanner adobe pdf print output export upload temp tmp test
        sample letter brief mail message nachricht final epson canon brother scanner scansnap skm von from"""
    )
)
SMALL_WORDS = ("für", "über", "und", "der", "des", "zur", "zum", "von", "of", "for", "and", "to", "the")
# Private letters often have no subject line, and say in their first sentence what they are.
DEEDS = {
    "Kündigung": re.compile(r"\b(kündigen? (ich|wir)|(ich kündige|wir kündigen) (hiermit|mein|unser|de[nr]|das))"),
    "Widerspruch": re.compile(r"\b(Widerspruch ein\b|widerspreche ich)"),
    "Bewerbung": re.compile(r"\b(bewerbe (ich )?mich)"),
}
LETTER = {"de": "Schreiben", "en": "Letter"}
RECEIPT = {"de": "Kassenbon", "en": "Receipt"}
FROM = {"de": "von", "en": "from"}


def title_of(sheet: Sheet, filename: str, language: str, correspondent: str) -> str:
    """Empty where the file's name says more than the text does."""
    is_telling = _is_telling(filename)
    title = _stated_subject(sheet) or _headline(sheet, correspondent, SURE_POINTS if is_telling else LEAST_POINTS)
    if correspondent and language in RECEIPT and not kind_in(fold(title)) and is_till(sheet):
        title = RECEIPT[language]
    title = title or next((kind for kind, deed in DEEDS.items() if deed.search(sheet.text)), "")
    if not title and not is_telling:
        is_letter = sheet.salutation is not None and not sheet.mail_headers and correspondent and language in LETTER
        title = LETTER[language] if is_letter else _first_words(sheet, correspondent)
    title = _recased(BIRTH.sub("", title).strip(" -*_=:,;|#"))
    # Every firm's "Tax Invoice" is called so.
    parts = fold(title).split()
    is_bare = len(parts) == 1 or (len(parts) in (2, 3) and kind_in(parts[-1]))
    if is_bare and not sheet.mail_headers and correspondent not in title and language in FROM:
        title = f"{title} {FROM[language]} {correspondent}"
    return shorten(title, MAX_CHARACTERS)


def _stated_subject(sheet: Sheet) -> str:
    # British letters put the subject below the salutation.
    lines = sheet.head[:40] if sheet.salutation is None else sheet.lines[: sheet.salutation + 2]
    for line in lines:
        # On a form, below a heading with a number, it is one field among others.
        if sheet.salutation is None and (kind := KIND.match(line.folded)) and OWN_NUMBER.match(line.folded, kind.end()):
            break
        # Doctors name their patient there.
        if (
            (stated := SUBJECT.match(line.text))
            and not BIRTH.search(line.text)
            and WORD.search(subject := REPLY.sub("", stated[1]))
            and not subject.endswith(":")
        ):
            return subject if line in sheet.mail_headers else subject.split("  ")[0]
    return ""


def _headline(sheet: Sheet, correspondent: str, least: int) -> str:
    """The subject line or the heading: the first of the cells with the most points for their words and their place."""
    best, prose = "", 0
    lines = sheet.head if sheet.salutation is None else sheet.lines[: sheet.salutation + 2]
    for row, line in enumerate(lines[:MAX_HEAD_LINES]):
        # Without a salutation, the head ends where the running text begins.
        prose += sheet.salutation is None and bool(PROSE.match(line.text)) and not is_address(line.text)
        standing = _standing(sheet, row, correspondent) - 3 * min(prose, 2)
        # Most lines cannot win, whatever they say.
        for cell in filter(_may_be_subject, line.cells if standing + KIND_POINTS + 1 >= least else ()):
            points = standing + _wording(cell, _is_in_address(sheet, row))
            if points >= least and words(cell) != words(correspondent):
                best, least = cell, points + 1
    return _numbered(best, sheet)


def _may_be_subject(text: str) -> bool:
    folded = fold(text)
    if not WORD.search(folded) or text[0].islower() or FIELD_NAME.search(folded) or len(text.split()) > MAX_WORDS:
        return False
    if kind_in(folded.split()[0]) and not POSTCODE.search(text):
        return True
    is_place = is_address(text) and (len(text.split()) <= 4 or POSTCODE.search(text))
    is_other = is_place or NOT_SUBJECT.search(folded) or LEGAL_FORM.search(text[-8:]) or CLOSING.match(folded)
    return not is_other and bool(WORD.search(CALENDAR.sub("", folded)))


def _wording(text: str, is_in_address: bool) -> int:
    """A kind of document speaks for a cell. A name, a field, a sentence or an amount speaks against it."""
    folded, length = fold(text), len(text.split())
    points = 0
    if kind := kind_in(folded):
        before, after = folded[: kind.start()], folded[kind.end() :]
        points = KIND_POINTS - (kind.re is not KIND) - min(doubt(text, before, after), 4)
        points += bool(" " not in before and OWN_NUMBER.match(after)) - 4 * bool(QUOTED.match(after))
        points -= 2 * bool(re.match(r"(ihre?|your|unsere?|our) ", before) and re.match(r":? \S*\d", after))
    elif is_in_address or NAMES.fullmatch(text):
        points = -5
    elif UNIT.search(folded) or (INSTITUTION.search(folded) and length < 5):
        points = -3
    elif length < 7 and (FIELD.match(text) or (LABEL.search(folded) and len(WORD.findall(text)) < 3)):
        points = -5 if re.search(r": .*\d|datum|date\b", folded) else -3 if re.search(r"\d", text) else -(length < 3)
    is_prose = length > 3 and re.search(r"\.$|[a-z]{4}\. [A-Z]|[a-z],$", text)
    is_spoken = length > 3 and SENTENCE.search(folded)
    return points - 6 * bool(is_prose) - 2 * bool(is_spoken) - 3 * bool(AMOUNT.search(text))


def _standing(sheet: Sheet, row: int, correspondent: str) -> int:
    """A subject stands next to the salutation, and a heading under the letterhead or the address."""
    above, line, below = _around(sheet, row)
    begins = above.block != line.block
    points = begins - 4 * (len(line.cells) > 2) - (len(line.cells) == 2 and row > 1) - 3 * above.text.endswith(":")
    # The head of a table's column, read from the top down.
    is_short = row > 1 and len(line.text.split()) < 3 and not re.search(r"\d", line.text)
    points -= 4 * bool(is_short and below.block == line.block and VALUE.fullmatch(below.text))
    if sheet.salutation is None:
        follows = above.cells[0] == correspondent != "" or is_address(above.text)
        return points + (row < 12 and begins) + 2 * follows - row // 12
    if row >= sheet.salutation:
        # British letters put it below. The text goes on with a new sentence.
        stands_alone = below.text[:1].isupper() and len(line.text) < 75 and line.text[-1] not in ".,!?:"
        return points + (5 if row > sheet.salutation and stands_alone and not SENTENCE.search(line.folded) else -20)
    distance = sheet.salutation - row - 1
    return points + max(5 - distance * 2, 0) - 3 * (not row) - distance // 8


def _is_in_address(sheet: Sheet, row: int) -> bool:
    """A name has an address under it, and a street a town."""
    above, line, below = _around(sheet, row)
    length = len(line.cells[0].split())
    is_name = below.block == line.block and (is_address(below.cells[0]) or RECIPIENT.match(below.folded))
    is_town = above.block == line.block and STREET.search(above.folded) and not POSTCODE.search(above.text)
    return bool((is_name and length < 6) or (is_town and length < 4) or above.folded in ("herrn", "herr", "frau"))


def _around(sheet: Sheet, row: int) -> tuple[Line, Line, Line]:
    lines = sheet.lines
    return lines[row - 1] if row else NO_LINE, lines[row], lines[row + 1] if row + 1 < len(lines) else NO_LINE


def _numbered(heading: str, sheet: Sheet) -> str:
    """A kind of document without its date, and with its number if it lacks one."""
    if not (named := KIND.search(fold(heading))):
        return heading
    kind = named[0]
    title = TRAILING_DATE.sub("", heading)
    # OCR joins a letterhead and a heading that stand side by side.
    if (form := LEGAL_FORM.search(title)) and kind in fold(title[form.end() :]):
        title = title[form.end() :]
    if re.search(r"\d", title):
        return title
    stem = "rechnung" if kind.endswith("rechnung") else kind
    label = re.compile(rf"(?i)\b{stem}s?[ -]{{0,2}}(?:(?:nummer|nr|number|no)\b|#)")
    for row, line in enumerate(sheet.lines):
        if found := label.search(line.text):
            value = line.text[found.end() :].strip(" .:#")
            # Under a label that stands alone is its value. Under a row or a column of labels it could be any.
            if not value and not found.start() and not sheet.lines[row - 1].text.endswith(":"):
                value = "".join(below.text for below in sheet.lines[row + 1 : row + 2])
            if (number := NUMBER.match(value)) and not SLASHED_DATE.fullmatch(number[1]):
                return f"{title.rstrip(' -*:')} {number[1].strip()}"
    return title


def _is_telling(filename: str) -> bool:
    stem = PurePosixPath(filename).stem
    # Runs of hexadecimal digits hold letters by chance.
    stem = re.sub(r"(?i)(?=[a-f]*\d)[\da-f]{8,}", "", stem)
    return any(words(word)[0] not in IDLE_WORDS for word in WORD.findall(stem) if words(word))


def _first_words(sheet: Sheet, correspondent: str) -> str:
    lines = sheet.lines[0 if sheet.salutation is None else sheet.salutation + 1 :][:20]
    # Right under the sender's name may stand a heading. A till's receipt has its address there, and no better title.
    if len(lines) > 1 and lines[0].text == correspondent and not re.search(r"\d\d|:", lines[1].text):
        lines[0], lines[1] = lines[1], lines[0]
    for line in lines:
        letters = sum(map(len, WORD.findall(line.text)))
        if (
            letters >= max(5, len(line.text) * 0.4)
            and not is_address(line.text)
            and not NOT_SUBJECT.search(line.folded)
        ):
            return shorten(line.text[0].upper() + line.text[1:], 70)
    return ""


def _recased(title: str) -> str:
    """A heading in capitals gets ordinary ones. Its short words may be abbreviations."""

    def recase(word: re.Match[str]) -> str:
        if word[0].lower() in SMALL_WORDS and word.start():
            return word[0].lower()
        return word[0].capitalize() if len(word[0]) > 3 or word[0] in ("TAX", "PAY", "DAY", "DUE", "GAS") else word[0]

    if not title.isupper() or not kind_in(fold(title)):
        return title
    return re.sub(r"(?<![\w/-])[^\W\d]{2,}(?![\w/]|-\d)", recase, title)
