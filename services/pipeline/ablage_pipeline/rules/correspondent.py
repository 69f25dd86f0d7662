"""Who sent a document: the name in its letterhead, spelt as the archive knows it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ablage_pipeline.rules.kinds import KIND
from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.sheet import POSTCODE, SALUTATION, SENTENCE, Sheet, is_address
from ablage_pipeline.rules.words import fold, words

MAX_NAME_CHARACTERS = 80
MAX_NAME_WORDS = 8
LETTERHEAD_LINES = 6
# What OCR makes of a logo or of dirt before a name.
SPECKS = " .,:;|*©®@=~-_‘'"

LEGAL_FORM = re.compile(
    r"(?<=[\w)])[ ,]+(?:(?:g?GmbH|AG|SE)(?: (?:&|u\.) Co\.? ?(?:KG|OHG)(?:aA)?)?|GMBH|mbH|KG|KGaA|[Oo]HG|GbR"
    r"|UG(?: \(haftungsbeschränkt\))?|eG|e\. ?[VK]\.|a\. ?G\.|VVaG|AöR|PartG(?: ?mbB)?|(?i:ltd\.?|limited|plc|llc|llp"
    r"|inc\.?|corp\.?|corporation|company|sdn\.? bhd\.?)|S\.A\.|SARL|SAS|S\.p\.A\.|S\.r\.l\.|[BN]\.V\.)(?!\w)"
)
LEGAL_WORDS = frozenset(
    words("gmbh ggmbh mbh ag se kg kgaa ohg gbr ug eg e v k co ltd limited plc llc llp inc corp the")
)
INSTITUTION = re.compile(
    r"(amt|kasse|bank|werke?|versicherung(en)?|praxis|klinik(um)?|krankenhaus|kanzlei|verein|verband|schule|gymnasium"
    r"|universitat|gericht|verwaltung|apotheke|agentur|genossenschaft|kammer|schaft|institut|zentrum|behorde|ministerium|buro"
    r"|stiftung|autohaus|backerei|werkstatt|jobcenter|anwalte?|anwaltin|notar(in|iat)?|therapie|handlung|radiologie|beitragsservice"
    r"|bucherei|bibliothek|kita|kindergarten|kindertagesstatte|laden|tankstelle|prasidium|direktion|gemeinde)\b"
    r"|^(stadt|gemeinde|landkreis|landeshauptstadt|aok|hotel|labor|dr\.|city of|county of)\s"
    r"|\b(university|college|school|council|hospital|clinic|surgery|practice|insurance|association|associates|society"
    r"|department of|revenue|credit union|trust|agency|authority|solicitors|center|centre|services|utilities|group"
    r"|board of|nursery|office of|hotel|library|studio|management|motors|energy"
    r"|court of|administration)\b"
)
SEPARATOR = re.compile(r"\s[-–—+*»«.°©=/]\s|\s?[·•|●▪∙*]\s?|,\s(?!(?i:inc|llc|ltd))|\s\s")
SENDER = re.compile(
    r"(?i)(?:(?:from|von|absender|abs\.|seller|supplier|verkäufer|lieferant|rechnungssteller|aussteller):"
    r"|verkauft von|sold by:?) *(\S.*)"
)
RECIPIENT = re.compile(
    r"(an$|an:|to\b|herrn?|frau|firma|familie|eheleute|mr|mrs|ms|miss|flat|(bill|ship|sold|invoice)(ed)? to|attn"
    r"|kunde|kaufer|buyer|customer|empfanger|rechnungs(adresse|anschrift|empfanger))(?!\w)"
)
# A patient's line looks like a sender's but for the date in it.
BORN = re.compile(r"\d\.\d\d?\.\d\d")
# Clubs bear the year of their founding.
FOUNDED = re.compile(r" (?:18|19|20)\d\d(?= e\. ?V\.)")
# What OCR has joined to a name from the other side of the page.
BESIDE = re.compile(rf"(?!{FOUNDED.pattern}) (\d{{3,}}|\d\d?\.\d|Datum\b|Date\b).*")
GREETED = re.compile(r"\b(?:herr|frau|mrs?|ms|dr)\.? (?:\S+ )*?(\w{3,})\W*$")
TILL = re.compile(r"\b[0-2]?\d:[0-5]\d\b")
RECEIPT = re.compile(r"(?im)^\W*(summe|gesamt\w*|total|subtotal|zu zahlen)\b")
ACCOUNT = re.compile(r"\b(iban|bic|blz|bankverbindung|konto|sort code|swift|amtsgericht|registergericht)\b")


def correspondent_of(sheet: Sheet, known: Sequence[str]) -> str:
    sender = next(_senders(sheet), "")
    if sender:
        # A letterhead may give the name in full in one place and short in another.
        return known_in(sender, known) or sender
    return next((name for line in _own_lines(sheet) if (name := known_in(line, known))), "")


def known_in(text: str, known: Sequence[str]) -> str:
    """The longest known name that a line holds."""
    index = _index(frozenset(known))
    found = core(text)
    for length in range(min(len(found), MAX_NAME_WORDS), 0, -1):
        for start in range(len(found) - length + 1):
            if name := index.get(found[start : start + length]):
                return name
    return ""


def spelt_as_known(name: str, known: Sequence[str]) -> str:
    return name if name in known else _index(frozenset(known)).get(core(name), name)


def is_reader(name: str, text: str) -> bool:
    """Whether the name is that of the person whom the text addresses."""
    greeted = {word for line in fold(text).splitlines() if SALUTATION.match(line) for word in words(line[:60])[2:6]}
    addressed = re.search(rf"(?im)^(herrn|frau|mrs?|ms)\.?\s{re.escape(name)}\b", text)
    is_person = not _organisation(name)
    return is_person and bool(RECIPIENT.match(fold(name)) or addressed) and bool(greeted & set(words(name)))


def core(name: str) -> tuple[str, ...]:
    """The words of a name without its legal form."""
    return tuple(word for word in words(name) if word not in LEGAL_WORDS)


@lru_cache(maxsize=1)
def _index(known: frozenset[str]) -> dict[tuple[str, ...], str]:
    return {core(name): name for name in sorted(known)}


def _senders(sheet: Sheet) -> Iterator[str]:
    """Names that stand where a sender's does, the surest first."""
    for line in sheet.head[:20]:
        if named := SENDER.match(line.text):
            name, _, address = named[1].partition("<")
            if "@" in named[1] and line in sheet.mail_headers:
                yield (name.strip("\"' ") or address.strip("> "))[:MAX_NAME_CHARACTERS]
            elif _is_name(name := SEPARATOR.split(name.strip())[0]) and not re.match(r"\d|Herr |Frau ", name):
                yield name
    # The small line above the address, which shows in an envelope's window.
    for line in sheet.head[:25]:
        name, *address = SEPARATOR.split(line.text)
        is_one_line = 2 <= len(address) <= 5 and POSTCODE.search(" ".join(address[1:])) and not BORN.search(line.text)
        if is_one_line and _is_name(name) and not RECIPIENT.match(line.folded):
            yield name
    for line in sheet.head[:LETTERHEAD_LINES]:
        if RECIPIENT.match(line.folded):
            break
        if name := _organisation(BESIDE.sub("", SEPARATOR.split(line.text.lstrip(SPECKS))[0])):
            yield name
        if POSTCODE.search(line.text):
            # The first address has ended, and the next is the reader's.
            break
    top = BESIDE.sub("", sheet.lines[0].cells[0]) if sheet.lines else ""
    if sheet.closing is not None:
        for line in sheet.lines[sheet.closing + 1 : sheet.closing + 4]:
            name = re.sub(r"^(Ihre?|Your) ", "", line.cells[0])
            if not ACCOUNT.search(line.folded) and (name := _organisation(SEPARATOR.split(name)[0])):
                yield name
            # A private letter has the same name at its top and under its text.
            elif _is_name(line.text) and words(line.text) == words(top):
                yield line.text
    if _is_name(top) and _is_letterhead(top, sheet):
        yield top


def _is_letterhead(top: str, sheet: Sheet) -> bool:
    """Whether the first line names the sender: the reader has another name, or it is a till's receipt."""
    if not 1 < len(top.split()) < 6 or KIND.search(fold(top)) or RECIPIENT.match(fold(top)) or LABEL.search(fold(top)):
        return False
    if not all(word[0].isupper() or re.fullmatch("[a-zäöü&+]{1,3}", word) for word in top.split()):
        return False
    # A firm's address may name a person too, in the line under the firm.
    readers = [row for row, line in enumerate(sheet.head[:12]) if RECIPIENT.match(line.folded)]
    if readers and (readers[0] > 1 or sheet.lines[1].block or not LEGAL_FORM.search(top)):
        return True
    if sheet.salutation is not None and (greeted := GREETED.search(sheet.lines[sheet.salutation].folded)):
        return greeted[1] not in fold(" ".join(line.text for line in sheet.lines[:3]))
    addresses = [row for row, line in enumerate(sheet.lines) if POSTCODE.search(line.text)]
    return (
        sheet.salutation is None
        and addresses in ([1], [2], [3])
        and bool(TILL.search(sheet.text) and RECEIPT.search(sheet.text))
    )


def _own_lines(sheet: Sheet) -> Iterator[str]:
    """The lines in which a sender names itself: letterhead, signature and foot."""
    page = [line for line in sheet.lines if line.first_page]
    signature = sheet.lines[sheet.closing + 1 : sheet.closing + 4] if sheet.closing is not None else []
    letterhead = sheet.head[: 2 * LETTERHEAD_LINES]
    for row, line in enumerate(letterhead):
        if not any(RECIPIENT.match(above.folded) for above in letterhead[max(row - 1, 0) : row + 1]):
            yield line.text
        if row > 1 and POSTCODE.search(line.text):
            break
    for line in signature + page[-4:]:
        if not ACCOUNT.search(line.folded) and not SENTENCE.search(line.folded):
            yield line.text


def _organisation(text: str) -> str:
    if form := LEGAL_FORM.search(text):
        text = text[: form.end()]
    elif not INSTITUTION.search(fold(text)) or KIND.search(fold(text)) or LABEL.search(fold(text)):
        return ""
    elif text[0].islower() and len(text.split()) > 3:
        # A page that begins in the middle of a sentence.
        return ""
    return text if _is_name(text) else ""


def _is_name(text: str) -> bool:
    fits = 2 < len(text) <= MAX_NAME_CHARACTERS and len(text.split()) <= MAX_NAME_WORDS and text[0].isalnum()
    return fits and not (
        re.search(r"[:@]|\d{3}|^\d\. (?!FC)|^Zwischen | (am|vom|on)$", FOUNDED.sub("", text))
        or text.islower()
        or is_address(text)
        or SENTENCE.search(fold(text))
    )
