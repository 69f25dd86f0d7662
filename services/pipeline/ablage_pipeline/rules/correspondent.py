"""Who sent a document: the name in its letterhead, spelt as the archive knows it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ablage_pipeline.rules.kinds import kind_in
from ablage_pipeline.rules.labels import LABEL
from ablage_pipeline.rules.sheet import POSTCODE, SALUTATION, SENTENCE, STREET, Sheet, is_address
from ablage_pipeline.rules.words import fold, words

MAX_NAME_CHARACTERS = 80
MAX_NAME_WORDS = 8
LETTERHEAD_LINES = 6
FOOT_LINES = 16
# What OCR makes of a logo or of dirt before a name.
SPECKS = " .,:;|*©®@=~-_‘'"

LEGAL_FORM = re.compile(
    r"(?<=[\w)])[ ,]+(?:(?:g?GmbH|Ges\.?m\.?b\.?H\.?|AG|SE)"
    r"(?: (?:&|u\.) Co\.? ?(?:KG|OHG)(?:aA)?)?|GMBH|mbH|KG|KGaA|[Oo]HG|GbR"
    r"|UG(?: \(haftungsbeschränkt\))?|eG|e\. ?[VKU]\.|a\. ?G\.|VVaG|AöR|PartG(?: ?mbB)?|(?i:ltd\.?|limited|plc|llc|llp"
    r"|inc\.?|corp\.?|corporation|company|sdn\.? bhd\.?)|S\.A\.|SARL|SAS|S\.p\.A\.|S\.r\.l\.|[BN]\.V\.)(?!\w)"
)
LEGAL_WORDS = frozenset(
    words("gmbh ggmbh mbh ag se kg kgaa ohg gbr ug eg e v k co ltd limited plc llc llp inc corp the")
)
INSTITUTION = re.compile(
    r"(\Bamt(?<!gesamt)|kasse|bank|werke?|versicherung(en)?|praxis|klinik(um)?|kanzlei|verein|verband|schule|gymnasium"
    r"|universitat|gericht|verwaltung|apotheke|agentur|kammer|(?<!liegen)schaft|institut|zentrum|behorde|ministerium|buro"
    r"|stiftung|\Bhaus|[^b]erei|werkstatt|jobcenter|anwalte?|anwaltin|notar(in|iat)?|therapie|handlung|logie|service"
    r"|bibliothek|kita|kindergarten|kindertagesstatte|laden|stelle|prasidium|direktion|gemeinde|polizei|dienst|betriebe"
    r"|handel|beratung|technik|\Bbau|\Bhof|meister(in)?)\b"
    r"|^(stadt|landkreis|landeshauptstadt|aok|hotel|labor|dr\.|city of|county of)\s"
    r"|\b(university|college|school|council|hospital|clinic|surgery|practice|insurance|association|associates|society"
    r"|department of|revenue|credit union|trust|agency|authority|solicitors|center|centre|services|utilities|group"
    r"|board of|nursery|office of|hotel|library|studio|management|motors|energy|pharmacy|church|club|police|health"
    r"|court of|registr(ar|y) of|administration)\b"
)
# A part of a sender, or its trade, without its name.
UNIT = re.compile(
    r"(abteilung|bezirk|betreuung|buchhaltung|geschafts(leitung|stelle|fuhrung)|vorstand|kunden(service|dienst|center))\b"
    r"|\b(team|unit|division|desk|accounts|payroll|department$|customer \w+$|(?<=s )office$)\b|^(c/o|inh\b|abt\b)"
)
# Stamps, slogans and what else stands at the top of a page.
NO_NAME = re.compile(
    r"(ihre?|unsere?|meine?|deine?|your|our|my|an|fur|for|mit|with|seit|since|per|via|zwischen|between|from|letzte[rs]?|last|willkommen|welcome"
    r"|kopie|copy|original|duplikat|entwurf|draft|(tele)?fax|facsimile|einschreiben|vertraulich|personlich|private"
    r"|confidential|wichtige?|important|vorab|durch|im|seite|page|anlage|summe|total|name)\b"
)
SEPARATOR = re.compile(r"\s[-–—+*»«.°©=/]\s|\s?[·•|●▪∙*]\s?|,\s(?!(?i:inc|llc|ltd))|\s\s")
SENDER = re.compile(
    r"(?i)(?:(?:from|von|absender|abs\.|seller|supplier|verkäufer|lieferant|rechnungssteller|aussteller|vermieter(?:in)?):"
    r"|verkauft von|sold by:?) *(\S.*)"
)
MAILBOX = re.compile(r"[<\[]")
RECIPIENT = re.compile(
    r"(an$|an:|to\b|herrn?|frau|firma|familie|eheleute|mr|mrs|ms|miss|flat|(bill|ship|sold|invoice)(ed)? to|attn"
    r"|kunde|kaufer|buyer|customer|empfanger|rechnungs(adresse|anschrift|empfanger))(?!\w)"
)
SLOGAN = re.compile(r" (für|mit|aus|im|der|des|die|das|zu[mr]?|for|with|in|to|a)\b")
ATTENTION = re.compile(r"z\. ?hd?\.|zu handen|attn\b|fao\b")
# A patient's line looks like a sender's but for the date in it.
BORN = re.compile(r"\d\.\d\d?\.\d\d")
# Clubs bear the year of their founding.
FOUNDED = re.compile(r" (?:18|19|20)\d\d(?= e\. ?V\.)")
# What OCR has joined to a name from the other side of the page.
BESIDE = re.compile(rf"(?!{FOUNDED.pattern}) (\d{{3,}}|\d\d?\.\d|Datum\b|Date\b).*")
GREETED = re.compile(r"\b(?:herr|frau|mrs?|ms|dr)\.? (?:\S+ )*?(\w{3,})\W*$")
RECEIPT = re.compile(r"(?im)^\W*(summe|gesamt\w*|total|subtotal|zu zahlen)\b")
TIME = re.compile(r"\b[0-2]?\d:[0-5]\d\b")
REGISTER = re.compile(r"\b(sitz|hr[ab]|geschaftsfuhr\w+|registered (in|office))\b")
ACCOUNT = re.compile(r"\b(iban|bic|blz|bankverbindung|konto|sort code|swift|amtsgericht|registergericht)\b")


def correspondent_of(sheet: Sheet, known: Sequence[str]) -> str:
    sender = next(_senders(sheet), "")[:MAX_NAME_CHARACTERS]
    index = _index(frozenset(known))
    if sender:
        # A letterhead may give the name in full in one place and short in another.
        return _known_in(sender, index) or sender
    return next((name for line in _own_lines(sheet) if (name := _known_in(line, index))), "")


def _known_in(text: str, index: dict[tuple[str, ...], str]) -> str:
    """The longest known name that a line holds."""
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


def is_till(sheet: Sheet) -> bool:
    """Whether it is a till's receipt, with a time and a sum."""
    return sheet.salutation is None and bool(TIME.search(sheet.text) and RECEIPT.search(sheet.text))


def core(name: str) -> tuple[str, ...]:
    """The words of a name without its legal form."""
    return tuple(word for word in words(name) if word not in LEGAL_WORDS)


@lru_cache(maxsize=1)
def _index(known: frozenset[str]) -> dict[tuple[str, ...], str]:
    return {core(name): name for name in sorted(known)}


def _senders(sheet: Sheet) -> Iterator[str]:
    """Names that stand where a sender's does, the surest first."""
    stated = [(line, named[1]) for line in sheet.head[:20] if (named := SENDER.match(line.text))]
    mailed = [MAILBOX.split(value) for line, value in stated if "@" in value and line in sheet.mail_headers]
    yield from (name.strip("\"' ") for name, *_ in mailed if name.strip("\"' ") and "@" not in name)
    names = [SEPARATOR.split(value)[0] for _, value in stated]
    yield from filter(_organisation, names)
    top = _letterhead(sheet)
    yield from (name for name in _return_names(sheet) if not top or _outranks(name, top))
    yield from filter(None, [top])
    yield from (name for name in names if _is_name(name) and not re.match(r"\d|Herr |Frau ", name))
    yield from _signatures(sheet)
    yield from _imprints(sheet)
    yield from (next(part for part in parts if "@" in part).strip(">] ") for parts in mailed)


def _return_names(sheet: Sheet) -> Iterator[str]:
    """From the small line above the address, which shows in an envelope's window."""
    for above, line in zip([None, *sheet.head], sheet.head[:25], strict=False):
        if RECIPIENT.match(line.folded):
            break
        name, *address = SEPARATOR.split(line.text)
        is_one_line = 2 <= len(address) <= 5 and POSTCODE.search(" ".join(address[1:])) and not BORN.search(line.text)
        is_field = above and above.text.endswith(":")
        if is_one_line and not is_field and _is_name(name):
            yield name


def _outranks(name: str, top: str) -> bool:
    """A return address may begin with a department, a trade or the owner, and a letterhead may be a slogan."""
    if name in top or len(core(name)) < 2:
        return False
    return bool(LEGAL_FORM.search(name)) or (_is_proper(name) and not _organisation(top))


def _letterhead(sheet: Sheet) -> str:
    """The first name on the page, unless it may be the reader's."""
    is_top = True
    for row, line in enumerate(sheet.head[:LETTERHEAD_LINES]):
        if RECIPIENT.match(line.folded):
            break
        for cell in line.cells[:2] if row < 2 else line.cells[:1]:
            name = BESIDE.sub("", SEPARATOR.split(cell := cell.lstrip(SPECKS))[0])
            if firm := _organisation(name):
                return "" if _is_addressed(row, firm, sheet) else firm
            if is_top and _is_proper(cell) and _is_sender(row, cell, sheet):
                return cell
        if POSTCODE.search(line.text):
            # The first address has ended, and the next is the reader's.
            break
        is_top = is_top and bool(NO_NAME.match(line.folded) or TIME.search(line.text))
    return ""


def _is_addressed(row: int, firm: str, sheet: Sheet) -> bool:
    """Under a logo, the first name is the reader's. It has the only address then, and does not come again."""
    below = sheet.head[row + 1 :]
    if below and ATTENTION.match(below[0].folded):
        return True
    towns = [n for n, line in enumerate(below) if POSTCODE.search(line.text)]
    if len(towns) != 1 or sheet.text.count(firm) > 1 or any(RECIPIENT.match(line.folded) for line in below):
        return False
    others = (*_signatures(sheet), *_imprints(sheet))
    is_other = any(LEGAL_FORM.search(name) and not set(core(firm)) & set(core(name)) for name in others)
    return is_other or (towns == [1] and bool(STREET.search(below[0].folded)) and not is_till(sheet))


def _is_sender(row: int, name: str, sheet: Sheet) -> bool:
    """Whether a name at the top, which no word shows to be a firm's, is neither the reader's nor a heading."""
    below = sheet.head[row + 1 : row + 14]
    addresses = [n for n, line in enumerate(below) if is_address(line.text)]
    towns = [n for n in addresses if POSTCODE.search(below[n].text)]
    greeting = "" if sheet.salutation is None else sheet.lines[sheet.salutation].folded
    if SEPARATOR.search(name) or SLOGAN.search(name) or not re.search(r"\w{4}", name):
        return False
    if set(words(name)) & set(words(greeting)) - {"und", "and"}:
        return False
    if len(words(name)) < 2:
        # One word needs its domain, or an address of its own above the reader's.
        return bool(re.search(rf"[@.]{re.escape(fold(name))}\.", fold(sheet.text)) or (towns[:1] == [0] and towns[1:]))
    if any(RECIPIENT.match(line.folded) for line in below):
        return True
    if not addresses or addresses[0] > 1:
        # A reader's name has an address under it.
        is_headed = any(kind_in(line.folded) and not SENTENCE.search(line.folded) for line in below[:4])
        return is_headed or bool(greeting and len(below) > 1)
    # A reader's address takes several lines, and no other follows.
    is_one_line = towns[:1] == addresses[:1] and (towns[0] == 0 or STREET.search(below[towns[0]].folded))
    return bool(len(towns) > 1 or is_one_line or is_till(sheet) or GREETED.search(greeting))


def _signatures(sheet: Sheet) -> Iterator[str]:
    if sheet.closing is not None:
        for line in sheet.lines[sheet.closing + 1 : sheet.closing + 4]:
            name = re.sub(r"^(Ihre?|Your) ", "", line.cells[0])
            if not ACCOUNT.search(line.folded) and (name := _organisation(SEPARATOR.split(name)[0])):
                yield name
            # A private letter has the same name at its top and under its text.
            elif _is_name(line.text) and words(line.text) == words(BESIDE.sub("", sheet.lines[0].cells[0])):
                yield line.text


def _imprints(sheet: Sheet) -> Iterator[str]:
    """The firm that gives its address or its register at the foot of the first page."""
    page = [line for line in sheet.lines if line.first_page]
    foot = page[max(len(page) - FOOT_LINES, 2 * LETTERHEAD_LINES) :]
    for above, line, below in zip(foot, foot[1:], [*foot[2:], *foot[-1:]], strict=False):
        name = _organisation(SEPARATOR.split(line.text)[0]) if LEGAL_FORM.search(line.text) else ""
        seat = f"{line.text} {below.text}"
        is_seated = name and (is_address(seat) or REGISTER.search(fold(seat)))
        if is_seated and not re.search("bank|sparkasse", fold(name)) and not RECIPIENT.match(above.folded):
            yield name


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
    text = re.sub(r"(?i)^(zwischen( der)?|between|from|verkauft von) ", "", text)
    if (form := LEGAL_FORM.search(text)) and not re.match(r" (?i:warranty|liability)", text[form.end() :]):
        return text[: form.end()] if _is_name(text[: form.end()]) else ""
    # One word is a trade or a product, unless it is an office.
    is_full = " " in text or text.endswith(("amt", "gericht", "kasse", "bank"))
    return text if is_full and INSTITUTION.search(fold(text)) and _is_proper(text) else ""


def _is_proper(text: str) -> bool:
    """Whether it is written as names are, and is no heading or label."""
    folded = fold(text)
    if not _is_name(text) or NO_NAME.match(folded) or RECIPIENT.match(folded) or text[0].islower():
        return False
    is_phrase = re.search(r"[!?>]|(?<!\w)\d|(?<!\S)[a-zäöü]{4}|\b(Nr|No|Number)\b", FOUNDED.sub("", text))
    return not (is_phrase or kind_in(folded) or LABEL.match(folded))


def _is_name(text: str) -> bool:
    fits = 2 < len(text) <= MAX_NAME_CHARACTERS and len(text.split()) <= MAX_NAME_WORDS and text[0].isalnum()
    return fits and not (
        re.search(r"[:@]|\d{3}|^\d\. (?!FC)| (am|vom|on)$", FOUNDED.sub("", text))
        or text.islower()
        or is_address(text)
        or SENTENCE.search(fold(text))
        or (UNIT.search(fold(text)) and len(text.split()) < 4 and not LEGAL_FORM.search(text))
    )
