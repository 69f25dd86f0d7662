"""A title as a person would write it: the subject line, or the kind of document and its number."""

import re
from pathlib import PurePosixPath

from ablage_pipeline.rules.correspondent import LEGAL_FORM
from ablage_pipeline.rules.kinds import KIND, SENTENCE, Heading, heading_of
from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.sheet import POSTCODE, Line, Sheet, is_address
from ablage_pipeline.rules.words import fold, shorten, words

MAX_CHARACTERS = 100
# How far above the salutation a subject line is looked for.
REACH = 12

SUBJECT = re.compile(r"(?i)(?:betreff|betrifft|betr\.?|subject|re|regarding|objet|oggetto|asunto|betreft) ?: *(\S.*)")
REPLY = re.compile(r"(?i)^((re|aw|wg|fwd?): *)+")
# Lines of a letter's head that are not its subject.
NOT_SUBJECT = re.compile(
    r"@|www\.|https?:|^(tel|fax|mobil|phone|e-?mail|seite \d|page \d|per |via |by (e-?mail|post|hand)|einschreiben|herrn?\b"
    r"|frau\b|mrs?\b|ms\b|private|personlich|vertraulich|confidential|deutschland$|germany$|united |usa$|ansprechpartner"
    r"|(ihr|unser|your|our)e? (zeichen|ref|nachricht|schreiben|ansprech))|, (den )?\d\d?\. ?\w+\.? ?\d+$"
    r"|^[\w ./-]{0,20}(nummer|nr|number|no|zeichen|ref|reference|id)\b\.?:?( +\S*\d.*)?$"
)
WORD = re.compile(r"[^\W\d_]{4,}")
NUMBER = r"[ :.#]*([A-Z]{0,5}[-/ ]?\d[\w/-]{2,24})(?![.,]\d)(?:\s|$)"
# What scanners, cameras and downloads call their files.
IDLE_WORDS = frozenset(
    words(
        """scan scans scanned gescannt gescanntes img image images bild foto photo picture pxl dsc dscn dcim doc docs
        document dokument file datei page seite untitled unbenannt unnamed download attachment anhang anlage copy kopie
        new neu neues screenshot bildschirmfoto whatsapp camscanner adobe pdf print output export upload temp tmp test
        sample letter brief mail message nachricht final epson canon brother scanner scansnap skm von from"""
    )
)
LETTER_FROM = {"de": "Schreiben von {}", "en": "Letter from {}"}


def title_of(sheet: Sheet, filename: str, language: str, correspondent: str) -> str:
    """Empty where the file's name says more than the text does."""
    title = _stated_subject(sheet) or _subject_line(sheet, correspondent)
    if heading := heading_of(sheet):
        if not title or words(title) == words(heading.text):
            title = _numbered(heading, sheet)
    if not title and not _is_telling(filename):
        if sheet.salutation is not None and correspondent and language in LETTER_FROM:
            title = LETTER_FROM[language].format(correspondent)
        else:
            title = _first_words(sheet)
    title = title.strip(" -*_=:,;|")
    return shorten(_recased(title, language), MAX_CHARACTERS)


def _stated_subject(sheet: Sheet) -> str:
    # British letters put the subject below the salutation.
    lines = sheet.head[:40] if sheet.salutation is None else sheet.lines[: sheet.salutation + 2]
    for line in lines:
        if (stated := SUBJECT.match(line.text)) and WORD.search(subject := REPLY.sub("", stated[1])):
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
        if _may_be_subject(line) and words(line.cells[0]) != words(correspondent):
            candidates.insert(0, line)
    if named := [line for line in candidates if KIND.search(line.folded)]:
        return named[0].cells[0]
    nearest = sheet.lines[sheet.salutation - 1].block
    for line in candidates:
        above = sheet.lines[sheet.lines.index(line) - 1]
        if (
            nearest - line.block <= (1 if len(line.text.split()) > 2 else 0)
            and not above.text.endswith(":")
            and line is not sheet.lines[0]
        ):
            return line.cells[0]
    below = sheet.lines[sheet.salutation + 1 : sheet.salutation + 3]
    if len(below) == 2 and below[0].text[0].isupper() and below[1].text[0].isupper() and len(below[0].text) < 70:
        if _may_be_subject(below[0]) and not SENTENCE.search(below[0].folded) and below[0].text[-1] not in ".,!?":
            return below[0].text
    return ""


def _may_be_subject(line: Line) -> bool:
    text = line.cells[0]
    folded = fold(text)
    if KIND.match(folded) and not LABEL.match(folded) and not re.match(r"\w+:|.*(nr|no|number|date|to)\W*$", folded):
        return True
    if NOT_SUBJECT.search(folded) or re.match(r"[^:]{1,28}:( +\S+){0,3}$", text) or LEGAL_FORM.search(text[-8:]):
        return False
    remains = re.sub(
        r"(?i)\d\S* \w+,? \d{4}|\w+ \d\S* \d{4}|\w+day,",
        "",
        LABEL.sub("", folded, 1) if len(text.split()) < 5 else folded,
    )
    return bool(WORD.search(remains)) and not text[0].islower() and not (is_address(text) and len(text.split()) <= 4)


def _numbered(heading: Heading, sheet: Sheet) -> str:
    """The heading without its date, and with the document's number if it lacks one."""
    title = re.sub(r" (vom|dated|issued (at|on)|Datum:?|Date:?) .*\d.*", "", heading.text)
    if re.search(r"\d", title):
        return title
    stem = "rechnung" if heading.kind.endswith("rechnung") else heading.kind
    found = re.search(rf"(?im)\b{stem}s?[ -]?(?:nummer|nr|number|no|#){NUMBER}", sheet.text.replace("\n", " "))
    return f"{title.rstrip(' -*:')} {found[1].strip()}" if found else title


def _is_telling(filename: str) -> bool:
    stem = PurePosixPath(filename).stem
    # Runs of hexadecimal digits hold letters by chance.
    stem = re.sub(r"(?i)(?=[a-f]*\d)[\da-f]{8,}", "", stem)
    return any(words(word)[0] not in IDLE_WORDS for word in WORD.findall(stem) if words(word))


def _first_words(sheet: Sheet) -> str:
    lines = sheet.lines[0 if sheet.salutation is None else sheet.salutation + 1 :][:20]
    for line in lines:
        letters = sum(map(len, WORD.findall(line.text)))
        if (
            letters >= max(5, len(line.text) * 0.4)
            and not is_address(line.text)
            and not NOT_SUBJECT.search(line.folded)
        ):
            return shorten(line.text[0].upper() + line.text[1:], 70)
    return ""


def _recased(title: str, language: str) -> str:
    """A heading that begins with a kind in capitals gets ordinary ones. Other capitals may be abbreviations."""
    if not title.isupper() or not KIND.search(fold(title)):
        return title
    small = {"für", "über", "und", "der", "des", "zur", "zum", "von", "of", "for", "and", "to", "the"}
    return re.sub(
        r"(?<![\w/-])[^\W\d]{2,}(?![\w/]|-\d)",
        lambda word: (
            word[0].lower()
            if word[0].lower() in small and word.start()
            else word[0].capitalize()
            if len(word[0]) > 3 or word[0] == "TAX"
            else word[0]
        ),
        title,
    )
