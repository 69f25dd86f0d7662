"""A title as a person would write it: the subject line, or the kind of document and its number."""

import re
from pathlib import PurePosixPath

from ablage_pipeline.rules.correspondent import LEGAL_FORM
from ablage_pipeline.rules.kinds import KIND, Heading, heading_of
from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.sheet import POSTCODE, SENTENCE, STREET, Line, Sheet, is_address
from ablage_pipeline.rules.words import fold, shorten, words

MAX_CHARACTERS = 100
# How far above the salutation a subject line is looked for.
REACH = 12

SUBJECT = re.compile(
    r"(?i)(?:betreff|betrifft|betr\.?|subject|re|regarding|objet|oggetto|asunto|betreft)(?: ?:|(?<=betreff) ) *(\S.*)"
)
REPLY = re.compile(r"(?i)^((re|aw|wg|fwd?): *)+")
# Lines of a letter's head that are not its subject.
NOT_SUBJECT = re.compile(
    r"@|www\.|https?:|^(tel\b|telefon:? [\d(+]|fax\b|mobil\b|phone|e-?mail|seite \d|page \d|per |via |by \w+( \w+)?$"
    r"|date of |einschreiben|herrn?\b|frau\b|mrs?\b|ms\b|private\W+(and )?conf|personlich\b|vertraulich|confidential"
    r"|deutschland$|germany$|united \w+$|usa$|ansprechpartner|(ihr|unser|your|our)e? (zeichen|ref|ansprech))"
    r"|, (den )?\d\d?\. ?\w+\.? ?\d+$"
    r"|^[\w ./-]{0,20}(nummer|nr|number|no|zeichen|ref|reference|id)\b\.?:?( +\S*\d.*)?$"
)
FIELD = re.compile(r"[^:]{1,28}:(( +\S+){0,3}$|.*\d\.\d)")
CALENDAR = re.compile(
    r"\d\S* \w+,? \d{4}|\w+ \d\S* \d{4}|\w+(day|tag),|^(\w+, )?im \w+ \d{4}$|^[\w ]{1,25},(?= \w+ \d| \d)"
)
WORD = re.compile(r"[^\W\d_]{4,}")
NUMBER = re.compile(r"[ :.#]*([A-Z]{0,5}[-/ ]?\d[\w/-]{2,24})(?![.,]\d)(?:\s|$)")
TRAILING_DATE = re.compile(
    r" (vom|dated|issued (at|on)|Datum:?|Date:?) .*\d.*|(?<=\d) \d\d\.\d\d\.\d{4}\b(?! ?(-|–|bis)).*"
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
FROM = {"de": "von", "en": "from"}


def title_of(sheet: Sheet, filename: str, language: str, correspondent: str) -> str:
    """Empty where the file's name says more than the text does."""
    title = _stated_subject(sheet) or _subject_line(sheet, correspondent)
    heading = heading_of(sheet)
    if heading and (not title or words(title) == words(heading.text)):
        title = _numbered(heading, sheet)
    title = title or next((kind for kind, deed in DEEDS.items() if deed.search(sheet.text)), "")
    if not title and not _is_telling(filename):
        is_letter = sheet.salutation is not None and correspondent and language in LETTER
        title = LETTER[language] if is_letter else _first_words(sheet, correspondent)
    title = _recased(title.strip(" -*_=:,;|"))
    if len(title.split()) == 1 and not sheet.mail_headers and correspondent not in ("", title) and language in FROM:
        title = f"{title} {FROM[language]} {correspondent}"
    return shorten(title, MAX_CHARACTERS)


def _stated_subject(sheet: Sheet) -> str:
    # British letters put the subject below the salutation.
    lines = sheet.head[:40] if sheet.salutation is None else sheet.lines[: sheet.salutation + 2]
    for line in lines:
        # Doctors name their patient there.
        if (
            (stated := SUBJECT.match(line.text))
            and not re.search(r"\bgeb\b", line.folded)
            and WORD.search(subject := REPLY.sub("", stated[1]))
        ):
            return subject if line in sheet.mail_headers else subject.split("  ")[0]
    return ""


def _subject_line(sheet: Sheet, correspondent: str) -> str:
    """The line that stands between the address and the salutation, or by itself just below the salutation."""
    if sheet.salutation is None:
        return ""
    candidates: list[Line] = []
    for line in reversed(sheet.head[-REACH:]):
        if POSTCODE.search(line.text) and not KIND.search(line.folded) and len(line.text.split()) <= 6:
            break
        if _may_be_subject(line, is_nearest=line is sheet.head[-1]) and words(line.cells[0]) != words(correspondent):
            candidates.insert(0, line)
    named = [line for line in candidates if KIND.search(line.folded)]
    # "Gutachten vom ..." in a block of its own, with another line below, is a reference.
    if named and not (named[-1] is not candidates[-1] and re.search(r"\b(vom|dated|seit) \d", named[-1].folded)):
        # Above a subject stand references to other papers, and below it those to this one.
        near = [line for line in named if line.block == named[-1].block]
        return min(near, key=lambda line: bool(re.search(r"\b(vom|dated|datum|am)\b", line.folded))).cells[0]
    # British letters put it below.
    below = [line.text for line in sheet.lines[sheet.salutation + 1 : sheet.salutation + 3]]
    if len(below) == 2 and below[0][0].isupper() and below[1][0].isupper() and below[0][-1] not in ".,!?:":
        line = sheet.lines[sheet.salutation + 1]
        if len(line.text) < 60 and _may_be_subject(line) and not SENTENCE.search(line.folded):
            return line.text
    if not candidates:
        return ""
    row = sheet.lines.index(line := candidates[-1])
    distance = sheet.lines[sheet.salutation - 1].block - line.block
    above = sheet.lines[row - 1]
    # Under a label stands its value, and under a street a town.
    is_value = above.text.endswith(":") or (STREET.search(above.folded) and not POSTCODE.search(above.text))
    if not row or is_value or distance > (1 if len(line.text.split()) > 2 else 0):
        return ""
    # Of a subject in two lines, the first says more.
    block = [other for other in sheet.head if other.block == line.block]
    return (block[0] if block == candidates[-2:] and block[0] is not sheet.lines[0] else line).cells[0]


def _may_be_subject(line: Line, *, is_nearest: bool = False) -> bool:
    text = line.cells[0]
    folded = fold(text)
    if KIND.match(folded) and not re.match(r"\w+:|\w+ (date|nr\W+[a-z]{3})|.*\b(nr|no|number|to|vom)\W*$", folded):
        return True
    if NOT_SUBJECT.search(folded) or FIELD.match(text) or LEGAL_FORM.search(text[-8:]) or text[0].islower():
        return False
    if re.match(r"(ihre?|your) \w+ (vom|of) \d", folded):
        return True
    # Right above the salutation, a word such as "Liefertermin" is a subject. Elsewhere it is a label.
    is_label = len(text.split()) < 5 and (re.search(r": \d|datum|date|\b(geb|seit|bis)\b", folded) or not is_nearest)
    remains = CALENDAR.sub("", LABEL.sub("", folded) if is_label else folded)
    return bool(WORD.search(remains)) and not (is_address(text) and len(text.split()) <= 4)


def _numbered(heading: Heading, sheet: Sheet) -> str:
    """The heading without its date, and with the document's number if it lacks one."""
    title = TRAILING_DATE.sub("", heading.text)
    # OCR joins a letterhead and a heading that stand side by side.
    if (form := LEGAL_FORM.search(title)) and heading.kind in fold(title[form.end() :]):
        title = title[form.end() :]
    if re.search(r"\d", title):
        return title
    stem = "rechnung" if heading.kind.endswith("rechnung") else heading.kind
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
        return word[0].capitalize() if len(word[0]) > 3 or word[0] in ("TAX", "PAY") else word[0]

    if not title.isupper() or not KIND.search(fold(title)):
        return title
    return re.sub(r"(?<![\w/-])[^\W\d]{2,}(?![\w/]|-\d)", recase, title)
