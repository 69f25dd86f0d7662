"""What the words before a date say about it. All patterns are matched against folded text."""

import re
from enum import IntEnum


class Claim(IntEnum):
    """How strongly a date claims to be the document's own."""

    # A birth, a deadline, a period, another letter.
    NONE = 0
    # The day of a purchase, an order or a test. A slip may have no other, but a letter has.
    EVENT = 44
    # Nothing speaks for it or against it.
    POSSIBLE = 45
    WITH_TIME = 55
    PRINTED = 60
    # In the heading: "Rechnung Nr. 17 vom ...".
    HEADING = 64
    ALONE = 68
    # "Nr. 17 vom ..." in a line of its own.
    NUMBERED = 70
    # "Rechnungsdatum" where no heading says what the document is.
    INVOICE = 80
    # "Köln, den ...".
    PLACE = 84
    # "Datum".
    PLAIN = 85
    ISSUED = 90
    # "Rechnungsdatum" on an invoice.
    KIND = 100
    MAIL = 150


# There is no end to the names for a document's own date, but the other dates are of a few sorts.
OTHERS = re.compile(
    # Births, and the starts of long things.
    r"geb(urt|oren|\.?dat|\b)|\b(dob|d\.o\.b|born|birth|seit|since|hired?|join|enrol|opened|regist)|eintritt|zul(assung|\b)"
    # What lies ahead.
    r"|fallig|termin|frist|ziel\b|schluss\b|ablauf|gultig|beginn|endet?\b|austritt|nachste|spatest|\b(bis|ab|zum|per)\b"
    r"|abbuch|einzug|valuta|wertstellung|stichtag|veranstalt|wirksam|kundig|abhol|ruckgabe|verfall|voraussicht|geplant"
    r"|vorstellung|einlass|sperr|\b(shut|cut)-?off|disconnect|pick-?up|zugestellt|zustellung|\b(rate|instal+ment|return)\b|ruck(zahl|kehr)"
    r"|\b(due|by\b|until|to\b|next|expir|valid|effective|start|begin|incep"
    r"|end(s|ing)?\b|deadline|renew|required|estimated|expected|matur|commence|leaving|completion|hearing|appointment)"
    # Periods, deliveries, stays and journeys.
    r"|zeitraum|laufzeit|leistung|liefer|behandl|aufnahme|entlass|reise|flug|fahrt|umzug|\b(period|from|deliver|ship"
    r"|service|supply|admi[st]|discharge|arriv|depart|check-|travel|flight|visit|move|retire|trial)"
    # Other papers, and what they were about.
    r"|\b(vom|dated|ihre?[mnrs]?|your|letzte[nrs]?|last|previous|prior|original|received|loss|incident|accident)\b"
    r"|\b(vor|vorher|bisher)ig|eing(ang|eg|elangt)"
    r"|storben|sterbe|\b(died|death|balance)|saldo|schaden|unfall|\btat|antrag|able(se|sung)|\bv\.$"
    # The same in French, Italian, Spanish and Dutch.
    r"|echeance|scadenza|vencimiento|verval|naissance|nascita|nacimiento|geboorte|livraison"
)
# Words that make "date" the date of something.
_WHOSE = (
    "due|birth|start|starting|end|ending|expiry|expiration|delivery|ship|shipping|shipment|dispatch|despatch|order"
    "|invoice|statement|bill|billing|payment|pay|paid|service|effective|renewal|issue|issuing|letter|document|notice"
    "|report|print|receipt|purchase|transaction|posting|value|closing|opening|hire|joining|leaving|admission|discharge"
    "|appointment|hearing|arrival|departure|travel|booking|quote|quotation|estimate|collection|claim|loss|incident"
    "|commencement|termination|completion|maturity|review|registration|application|filing|visit|event|meeting|exam"
    "|test|reading|supply|tax|note|memo|check|check-in|check-out|move-in|sale|contract|agreement|policy|reminder|to"
    "|creation|mailing|return|inspection|installation|clinic|sample|accident|original|previous|last|next|po|job|work"
    "|run|process|processing|mail|release|decision|assessment|certificate|credit|debit|target|required|cancellation"
)
LABEL = re.compile(
    r"\b(?:"
    r"(?:ihre?[mnrs]?|unsere?[mnrs]?) (?:zeichen\W{1,3}(?:\w+ )?)?(?:\w+ vom|nachricht|schreiben|bestellung|auftrag)"
    r"|(?:datum|tag|zeichen)(?: und |, | ?/ ?)(?:zeichen|datum) ihre[rs] \w+|date d(?:e |u |['’])\w+"
    r"|(?:your|our) \w+ (?:of|dated)|(?:datum|tag) (?:de[rs]|ihre[rs]) \w+"
    r"|(?:\w+(?:- (?:und|u\.) |-? ?/ ?(?=\w+datum)|\.?- ?|\.))?\w*da[tl]u(?:m|rn)"
    r"|\w+(?:t|en|ig|bar|ung|me) am|\w+ (?:bis|ab|seit|zum|vom)|[a-z]+\.-?dat"
    rf"|(?:(?:original|previous|last|next|tax|credit|delivery(?= note)|payment(?= due)|statement(?= closing)) )?"
    rf"(?:{_WHOSE}) date(?! of\b)"
    r"|date(?: of (?:this |the |next |last )?\w+| (?:due|sent|paid|[a-z]+ed)\b)?"
    r"|today.s date|sent on|ihr datum|\w+tag(?=:)"
    r"|\w+ed (?:on|at)|required by|(?:next|last|previous) (?:bill|statement|payment)(?! \w*date)"
    r"|tax point|(?:valid|pay|due|payable) (?:until|from|to|by|on|through)|as (?:of|at)"
    r"|\w*(?:zeitraum|termin|beginn|ende|ablauf|frist|falligkeit(?:en)?|zahlungsziel|eintritt|austritt|laufzeit)"
    r"|(?:\w+-|\w+s|\w*stich|schaden|liefer|tat|zahl|unfall|aufnahme)?tag(?<!dienstag)(?<!donnerstag)(?<!samstag)"
    r"|fallig|geboren|geb|valuta|wertstellung|anreise|abreise|aufnahme|entlassung|erstzul(?:assung)?|\w*eingang"
    r"|eingegangen|lieferung|(?<!-)stand|gesendet|erstellt|ausgestellt|gedruckt|ausgang|sent|dated|issued|printed"
    r"|generated|created|received|due|dob|d\.o\.b|born|period|expires|expiry|deadline|arrival|departure|check-in"
    r"|check-out|mailed|admitted|discharged|since|dat(?=\.)|fecha|data|typed|prepared|dictated|signed|written"
    r"|diktiert|geschrieben|freigegeben|fertiggestellt|ausgefertigt|ausgedruckt|erteilt|besichtigt|bestellt|gepruft"
    r"|produced|invoiced|ordered|shipped|delivered|reported|collected|(?:aus)?druck(?=:)|erstellung(?=:)|ausfertigung(?=:)"
    r"|brief(?=:)"
    r")\b"
)
PLAIN = re.compile(r"da[tl]u(m|rn)|dat|date|today.s date|dated|sent( on)?|date sent|gesendet( am)?|fecha|data")
ISSUED = re.compile(
    r"(ausstell|ausfertig|brief|beleg|dokument|schreib|bescheid|bon)\w*(datum|tag)|(ausgestellt|ausgefertigt)( am)?"
    r"|(datum|tag) de[rs] (ausstellung|schreibens|bescheid\w*)|(issue|issuing|letter|document|notice|mail|mailing) date"
    r"|date (of (this )?(issue|issuance|letter|notice|mailing|sending|posting|writing)|issued|mailed)|issued( on| at)?"
)
PRINTED = re.compile(
    r"(druck|erstell|abrechnungs|auszugs|berichts|befund|ausgabe|ausgangs|versand|bearbeitungs|sende)\w*datum|tag|ausgang"
    r"|(aus)?druck|erstellung|ausfertigung|brief|(erstellt|(aus)?gedruckt|verfasst|geschrieben|gefertigt|freigegeben"
    r"|unterschrieben|unterzeichnet|fertiggestellt|erzeugt|generiert|verkundet|diktiert)( am)?"
    r"|bearbeitet( am)?|(aus)?druck vom"
    r"|tax point|(print|creation|report|statement( closing)?|run) date"
    r"|(date )?(printed|generated|created|prepared|signed|dictated|typed|written|mailed|produced|published)( on)?"
)
INVOICE = re.compile(
    r"(rechnungs?|rechn|re|rg|faktura|factuur)dat(um)?|datum der rechnung|(tax )?(invoice|bill|billing) date"
    r"|date of (invoice|bill)|(invoiced|billed)( on)?|date de factur\w+"
)
NAMED = re.compile(r"(\w+)datum|(?:\w+[ -])??(\w+(?: note)?) date|(?:datum de[rs]|tag de[rs]|date of(?: this)?) (\w+)")
# Documents that quote the date of an invoice.
FOLLOW_UP = re.compile(r"mahnung|erinnerung|gutschrift|storno|widerspruch|einspruch|reminder|credit|notice|remittance")
# Fields that are often left empty, or filled with something other than one date.
OPTIONAL = re.compile(r"(ihr|unser|your|our)\w* |.*(zeitraum|period|laufzeit|zahlungsziel|frist|austritt|lieferung)$")
# Where a label's word differs from the heading's.
STEMS = {"mahn": "erinnerung", "po": "order", "order": "confirmation", "quotation": "quote", "quote": "quotation"}


def claim_of(label: str, kind: str) -> Claim:
    """For the words before a date, in a document whose heading names this kind."""
    # Of "Rechnungs- und Lieferdatum", the first counts.
    label = re.sub(r"(datum)?(- (und|u\.) |-? ?/ ?)\w+(?=datum$)", "", label)
    label = re.sub(r"(\.? ?- ?|\.)(?=dat)", "", label)
    if label.startswith(("previous ", "last ", "next ", "original ")):
        return Claim.NONE
    if PLAIN.fullmatch(label):
        return Claim.PLAIN
    if ISSUED.fullmatch(label):
        return Claim.NONE if "bescheid" in label and kind.endswith("spruch") else Claim.ISSUED
    if INVOICE.fullmatch(label):
        if FOLLOW_UP.search(kind):
            return Claim.POSSIBLE if re.search("gutschrift|credit|storno", kind) else Claim.NONE
        if re.search("rechnung|liquidation|honorar|invoice|bill|fa[ck]?t+u", kind):
            return Claim.KIND
        return Claim.POSSIBLE if kind else Claim.INVOICE
    if named := NAMED.fullmatch(label):
        stem = named[1] or named[2] or named[3]
        if (len(stem) > 3 and stem.removesuffix("s") in kind) or STEMS.get(stem, "?") in kind:
            # A delivery note is not always written on the day of delivery, nor a confirmation on that of the order.
            return Claim.PRINTED if OTHERS.search(label) or stem in ("auftrags", "vertrags", "order") else Claim.KIND
        # "KV-Datum" on a Kostenvoranschlag.
        if len(stem) <= 3 and kind and re.fullmatch(".*".join(stem) + ".*", kind):
            return Claim.PRINTED
    if (
        own := re.fullmatch(r"(\w*rechnung|bescheid|angebot|auszug|bericht|befund|quittung|beleg) vom", label)
    ) and kind.endswith(own[1]):
        return Claim.HEADING
    if PRINTED.fullmatch(label):
        return Claim.PRINTED
    # Without "Ihr" or "unser", it may be this very letter.
    if OTHERS.search(label) and not re.fullmatch("((rund)?schreiben|aushang|elternbrief) vom", label):
        return Claim.NONE
    return Claim.EVENT if named or label.endswith(("tag", "ung am", "me am")) else Claim.POSSIBLE
