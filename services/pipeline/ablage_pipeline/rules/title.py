"""A title as a person would write it: the subject line, or the kind of document and its number."""

import re
from pathlib import Path, PurePosixPath

from ablage_pipeline.rules.cells import Cell
from ablage_pipeline.rules.choice import Candidate, chances, weights_in
from ablage_pipeline.rules.headlines import NOT_SUBJECT, OWN_NUMBER, WORD, headlines_in
from ablage_pipeline.rules.kinds import KIND, kind_in
from ablage_pipeline.rules.names import LEGAL_FORM
from ablage_pipeline.rules.sheet import Sheet, is_address
from ablage_pipeline.rules.words import fold, shorten, words

WEIGHTS_FILE = Path(__file__).with_name("title_weights.tsv")
MAX_CHARACTERS = 100
LEAST_CHANCE = 0.15
# What it takes to replace a name that a person may have given to the file.
SURE_CHANCE = 0.4

SUBJECT = re.compile(
    r"(?i)(?:betreff|betrifft|betr\.?|subject|re|regarding|objet|oggetto|asunto|betreft)(?: ?:|(?<=betreff) ) *(\S.*)"
)
REPLY = re.compile(r"(?i)^((re|aw|wg|fwd?): *)+")
PATIENT = re.compile(r"[a-z], \*? ?\d\d[./]\d\d[./]19\d\d")
BIRTH = re.compile(r"(?i),? (geb\b|d\.o\.b|dob\b|born \d).*")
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


def title_of(sheet: Sheet, cells: list[Cell], filename: str, language: str, correspondent: str) -> str:
    """Empty where the file's name says more than the text does."""
    is_telling = _is_telling(filename)
    headlines = headlines_in(sheet, cells, correspondent)
    headline = likeliest(headlines, weights_in(WEIGHTS_FILE), SURE_CHANCE if is_telling else LEAST_CHANCE)
    # A note's first line says less than a name that a person has given to its file.
    if is_telling and not (kind_in(fold(headline)) or correspondent or sheet.salutation is not None):
        headline = ""
    title = _stated_subject(sheet) or _numbered(headline, cells)
    if correspondent and language in RECEIPT and not kind_in(fold(title)) and sheet.is_till:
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


def likeliest(candidates: list[Candidate[str]], weights: dict[str, float], least: float = LEAST_CHANCE) -> str:
    likely = {
        text: chance for texts, chance in chances(candidates, weights).items() for text in texts if chance >= least
    }
    return max(likely, key=lambda text: likely[text], default="")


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
            and not (BIRTH.search(line.text) or PATIENT.search(line.text))
            and WORD.search(subject := REPLY.sub("", stated[1]))
            and not subject.endswith(":")
        ):
            return subject if line in sheet.mail_headers else subject.split("  ")[0]
    return ""


def _numbered(heading: str, cells: list[Cell]) -> str:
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
    for cell in cells:
        if found := label.search(cell.text):
            # Under a column of labels could be the value of any.
            is_alone = cell.below and not (cell.above and cell.above.text.endswith(":"))
            beside = cell.right if re.match(r"\S*\d", cell.right) or not (cell.below and is_alone) else cell.below.text
            value = cell.text[found.end() :].strip(" .:#") or beside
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
