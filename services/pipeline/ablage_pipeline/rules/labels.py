"""What the words before a date say about it. All patterns are matched against folded text."""

import re
from enum import IntEnum


class Claim(IntEnum):
    """How strongly a date claims to be the document's own."""

    # A birth, a deadline, a period, another letter.
    NONE = 0
    # At the end of a line, after words that say nothing about it.
    TRAILING = 35
    # When a form or a list was last changed, or when something was paid.
    AS_OF = 45
    WITH_TIME = 55
    PRINTED = 60
    # In the heading: "Rechnung Nr. 17 vom ...".
    HEADING = 64
    ALONE = 68
    # "Köln, den ...".
    PLACE = 84
    # "Datum".
    PLAIN = 85
    ISSUED = 90
    # "Rechnungsdatum" on an invoice.
    KIND = 100
    MAIL = 150


# Words that make "date" another thing's date, before it and after it.
_WHOSE = (
    "due|birth|start|starting|end|ending|expiry|expiration|delivery|ship|shipping|shipment|dispatch|despatch|order"
    "|invoice|statement|bill|billing|payment|pay|paid|service|effective|renewal|issue|issuing|letter|document|notice"
    "|report|print|receipt|purchase|transaction|posting|value|closing|opening|hire|joining|leaving|admission|discharge"
    "|appointment|hearing|arrival|departure|travel|booking|quote|quotation|estimate|collection|claim|loss|incident"
    "|commencement|termination|completion|maturity|review|registration|application|filing|visit|event|meeting|exam"
    "|test|reading|supply|tax|note|memo|check|check-in|check-out|move-in|sale|contract|agreement|policy|reminder|to"
    "|creation|mailing|return|inspection|installation|clinic|sample|accident|original|previous|last|next|po"
)
LABEL = re.compile(
    r"\b(?:"
    r"(?:(?:ihre?[mnrs]?|unsere?[mnrs]?) )(?:zeichen\W{1,3}(?:\w+ )?)?\w+ vom|(?:your|our) (?:\w+ )(?:of|dated)"
    r"|datum (?:de[rs]|ihre[rs]) \w+|(?:\w+- ?(?:und |/ ?)?)?\w*da[tl]u(?:m|rn)|\w+ (?:am|bis|ab|seit|zum|vom)"
    rf"|(?:(?:{_WHOSE}) ){{0,3}}date"
    r"(?: of (?:this |the |next |last )?\w+| (?:due|issued|paid|printed|received|sent|ordered|shipped))?"
    r"|\w+ed (?:on|at)|tax point|(?:valid|pay|due|payable) (?:until|from|to|by|on|through)|as (?:of|at)"
    r"|\w*(?:zeitraum|termin|beginn|ende|ablauf|frist|falligkeit|zahlungsziel|eintritt|austritt|laufzeit|eingang)"
    r"|(?:geburts|schadens?|stich|liefer|buchungs|tat|zahl|unfall|leistungs|ausstellungs|aufnahme)tag|tag de[rs] \w+"
    r"|fallig|geboren|geb|valuta|wertstellung|anreise|abreise|aufnahme|entlassung|erstzulassung|eingegangen|lieferung"
    r"|stand|gesendet|erstellt|ausgestellt|gedruckt|sent|dated|issued|printed|generated|created|received|due|dob|d\.o\.b"
    r"|born|period|expires|expiry|deadline|arrival|departure|check-in|check-out|admitted|discharged|since|fecha|data"
    r")\b"
)
PLAIN = re.compile(r"(\w+-)?da[tl]u(m|rn)|date|dated|sent|date sent|gesendet( am)?|fecha|data|unser datum")
ISSUED = re.compile(
    r"(ausstell|ausfertig|brief|beleg|dokument|schreib|bescheid|bon)\w*-? ?(datum|tag)|ausgestellt( am)?"
    r"|(datum|tag) de[rs] (ausstellung|schreibens|bescheid\w*)|(issue|issuing|letter|document|notice|mailing) date"
    r"|date (of (this )?(issue|issuance|letter|notice)|issued)|issued( on| at)?"
)
PRINTED = re.compile(
    r"(druck|erstell|abrechnungs|auszugs|berichts|befund)\w*-? ?datum|(erstellt|gedruckt)( am)?|tax point( date)?"
    r"|(print|creation|report|statement) date|date printed"
    r"|(printed|generated|created|prepared|signed|dictated|typed)( on)?"
)
AS_OF = re.compile(
    r"stand|as (of|at)|kaufdatum|(pay|payment|purchase|transaction|sale) date|date (paid|of purchase)|paid on"
)
INVOICE = re.compile(
    r"(rechnungs?|rechn|re|rg|faktura|factuur)\W{0,2}(\w+- ?(und |/ ?)?|/ ?\w+|und \w+)?datum|datum der rechnung"
    r"|(tax )?(invoice|bill|billing) date|date of invoice"
)
# Documents that quote the date of an invoice.
FOLLOW_UP = re.compile(r"mahnung|erinnerung|gutschrift|storno|widerspruch|reminder|credit|notice|remittance")
# Fields that are often left empty, or filled with something other than one date.
OPTIONAL = re.compile(r"(ihr|unser|your|our)\w* |.*(zeitraum|period|laufzeit|zahlungsziel|frist|austritt|lieferung)$")
# Where a label's word differs from the heading's.
STEMS = {"bestell": "bestellung", "liefer": "lieferschein", "auftrags": "auftragsbestatigung", "mahn": "erinnerung"}


def claim_of(label: str, kind: str) -> Claim:
    """For a label that LABEL matched, in a document whose heading names this kind."""
    if PLAIN.fullmatch(label):
        return Claim.PLAIN
    if ISSUED.fullmatch(label):
        return Claim.ISSUED
    if INVOICE.fullmatch(label):
        if FOLLOW_UP.search(kind):
            return Claim.NONE
        return Claim.KIND if re.search("rechnung|invoice|bill|^$", kind) else Claim.HEADING
    if named := re.fullmatch(r"(\w{4,})-? ?datum|(?:\w+ )??(\w+(?: note)?) date|(?:datum de[rs]|date of) (\w+)", label):
        stem = named[1] or named[2] or named[3]
        if stem.removesuffix("s") in kind or STEMS.get(stem, "?") in kind:
            # A delivery note is not always written on the day of delivery, nor a contract on the day it starts.
            return Claim.PRINTED if stem in ("liefer", "delivery", "renewal", "auftrags", "vertrags") else Claim.KIND
    if PRINTED.fullmatch(label):
        return Claim.PRINTED
    return Claim.AS_OF if AS_OF.fullmatch(label) or re.fullmatch("bestelldatum|order date", label) else Claim.NONE
