"""What the words before a date say about it. All patterns are matched against folded text."""

import re
from functools import lru_cache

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
    r"|produced|abgerechnet|invoiced|ordered|shipped|delivered|reported|collected|(?:aus)?druck(?=:)|erstellung(?=:)|ausfertigung(?=:)"
    r"|brief(?=:)"
    r")\b"
)
# The sorts of date that a label may name. What each is worth has been learnt.
SORTS = {
    "birth": r"geb(urt|oren|\.?-?dat|\b)|\b(dob|d\.o\.b|born|birth)|naissance|nascita|nacimiento|geboorte|\*$",
    "ahead": r"fallig|(?<!de)termin|frist|ziel\b|(?<!ab)(?<!be)schluss\b|ablauf|gultig|(\b|s|zeit|miet|reise)ende\b"
    r"|\b(be)?endet\b|austritt|nachste|spatest|\b(bis|zum)\b|zahlbar|abbuch|einzug|valuta|wertstellung|veranstalt"
    r"|wirksam|abhol|ruck(gabe|zahl|kehr)|verfall|haltbar|voraussicht|geplant|sperr|einlass|wiedervorlage|auszahlung"
    r"|\b(shut|cut)-?off|disconnect|pick-?up|auto-?pay|\b(by|to|before)\W*$|\b(rate|instal+ment|return|until|till"
    r"|through|thru|will|should|ca)\b|\b(due|next|expir|valid\b|end(s|ing)?\b|deadline|renew|required|estimated"
    r"|expected|scheduled|promise|runs out|matur|leaving|completion|hearing|appointment)|echeance|scadenza|vencimiento"
    r"|verval",
    "start": r"beginn|eintritt|zul(assung|\b)|stichtag|eroffn|eingezogen|\b(ab|per|seit|since|from)\W*$|\b(hired?|join"
    r"|enrol|open(ed|ing)|regist(ered|ration)|effective|start|begin|incep|commence)",
    "service": r"zeitraum|laufzeit|leistung|liefer|behandl|aufnahme|entlass|reise|flug|fahrt|umzug|vorstellung"
    r"|au[sf]+(ge)?fuhr|montage|abnahme|besichtig|livraison|\b(period|deliver|ship|d[ie]spatch|serviced?\b|supply"
    r"|admi[st]|discharge|arriv|depart(?!m)|check-|travel|flight|visit|move|trial|install|inspect|clinic|seen)|wartung"
    r"|reparatur|einsatz|einbau|operation|\bop\b|diagnos|impf|prufung|besuch|aufenthalt|\b(surgery|procedure|vaccin"
    r"|exam(?!ple)|test|survey|stay|treat|repair|fitted)",
    "past": r"\b(letzte[nrs]?|last|previous|prior|orig\w*|erstmals|received|loss|incident|accident|died|death)\b"
    r"|\b(vor|vorher|bisher)ig|ursprung|eing(ang|eg|elangt)|zugestellt|zustellung|erhalten|storben|sterbe|†|balance"
    r"|saldo|schaden|unfall|\btat|antrag|ab(ge)?le(se|sung)|abschlag|anzahlung|entnahme|probe|collect|sampl|untersuch"
    r"|ausweis|pass\b|passport|offen[cs]e|violation|contravention|zuletzt|vor(jahr|monat|befund)|zahler|kursdat"
    r"|bewertung|heirat|eheschl|hergestellt|geeicht|\b\d\. ?(mahn|erinner)|\b(compar|read(ing)?\b|meter|onset|injur"
    r"|valuation|marri|manufactur|applica|applied|request|referr)",
    "yours": r"\b(ihre?[mnrs]?|your)\b",
    "of": r"\b(vom|v|dated|of|du|del)\W*$",
    "order": r"bestell|auftrag|kauf|buchung|gebucht|order|purchase|book|transaction|paid|payment|zahlung|bezahlt"
    r"|\b(sale|sold)\b",
    "date": r"da[tl]u(m|rn)|\b(date|dat|fecha|data)\b|(s|-|\b)tag\W*$",
    "done": r"(\w\w(t|en) am|ge\w+(t|en)|iert|\b(auf|ab|an)?(be|er|ver|ent|uber)\w{3,}t|\wed( on)?)\W*$",
    "plain": r"(^|(ort|place)\W+(und |and )?|[\d|·] |today.s |heutiges |tages)(da[tl]u(m|rn)|dat|dated?|tag|fecha|data"
    r"|(date )?sent|gesendet)( ?(/|und|and|&|,) ?(date|datum|\w*zeit|time))?\W*$|^(am|on):$",
    "issued": r"ausstell|(\baus|^)ge(stell|fertig)t|ausfertig|(brief|beleg|dokument|schreib|bescheid"
    r"|bon)\w*\W{0,2}(dat|tag)|\bissu|(datum|tag) de[rs] (schreibens|bescheid)|\b(letter|doc|document|notice|mail"
    r"|mailing)\.? date|mailed|(decision|determination|response|reply) date|date of (this|letter|notice|mailing"
    r"|sending|posting|writing)|erlassen|festgesetzt|entschieden|bewilligt|ausgest\b|verfugt|erteilt|abgesandt"
    r"|^(sent to|aushang|ausgehangt|posted|raised)\b|versendet|verschickt|veroffentlicht|\bseite \d.*vom$|ausgegeben"
    r"|zur post|verordnet|\b(prescribed|granted|rendered)",
    "made": r"druck|erstell|verfasst|geschrieben|erzeugt|generiert|diktiert|bearbeitet|bearbeitungsdat|ausgang"
    r"|versanddat|versandt|fertiggestellt|aufgenommen|\b(print|creat|generated|prepared|dictated|typed|written"
    r"|produced|published|made|entered into|run date|lauf\b|processed|drawn up|completed by)|aufgestellt|angefertigt"
    r"|ausgefullt|protokolliert|abgerufen|exportiert|angelegt|erfasst|ubermittelt|angenommen|\b(held|placed|submitted"
    r"|filed|lodged|recorded|logged|drafted|compiled|transcribed|retrieved|downloaded|exported)",
    "signed": r"unterschri|unterzeichn|signiert|freig(egeben|abe)|validiert|verkundet|verhandelt|geschehen|beschlossen"
    r"|bestatigt|\b(signed|executed|approved|verified|authori[sz]ed|confirmed|sworn|witness my|in witness|given|seal"
    r"|so ordered)|beurkundet|beglaubigt|bescheinigt|gegeben zu|erledigt|quittiert|abgeschlossen|verliehen|\bgez\b"
    r"|\b(finali[sz]ed|released|certified|attested|notari[sz]ed|awarded|conferred|accepted|agreed)",
    "invoice": r"(rechnungs?|rechn|\bre|\brg|faktura|factuur)\W{0,2}(dat|tag)|datum der rechnung|\b(invoice|inv|bill"
    r"|billing)\.? date|date of (invoice|bill)|invoiced|billed|date de factur|tax point|fakturiert|berechnet"
    r"|faktura vom",
    "report": r"(abrechnungs|auszugs|berichts|befund|ausgabe)dat|(report|statement( closing)?) date|reported",
    "state": r"\b((daten)?stand|as of|as at|updated)\b",
    "edition": r"formular|vordruck|\b(neu)?fassung|gesetz(es)?\b|satzung|\b(revis\w+|rev|version|edition|form|agb)\b",
    "number": r"(nr|nummer|\bno|number|\baz|zeichen|\bref)\b",
    "person": r"\b(patient\w*|name|kind|versicherte\w*|mitarbeiter\w*|schuler\w*|student|herrn?|frau|mrs?|ms|dr)\b",
    "this": r"\b(this|diese[rs]?|heute|heutige\w*|today)\b",
    "planned": r"\bfertig\b|bereit\b|abgabe|wunsch|\bvsl|vorauss|kontroll|wieder|folge|kundbar|kundigung z|bindung"
    r"|garantie|gewahrleist|verjahr|skonto|lastschrift|belastung|erfullung|zuteilung|hochzeit|feier|verhandlung\b"
    r"|ubergabe|raumung|umstellung|wechsel|verlanger|\b(erste[rs]?|neue[rs]?|mhd|hu|tuv)\b|\b(ready|final|first|new"
    r"|eta|planned|target|proposed|retest|review|follow-up|recall|lapses|closes|starts|warranty|guarantee|discount"
    r"|debit|payable|settlement|event|wedding|court|handover|switch|change|retire\w*|terminat\w*|vacate)\b",
}
_SORTS = {name: re.compile(pattern) for name, pattern in SORTS.items()}
OWN = frozenset(["plain", "issued", "made", "signed", "invoice", "report"])
OTHER = frozenset(["birth", "ahead", "planned", "start", "service", "past", "yours", "edition"])
# Labels that leave no doubt: a birth, a deadline, a period's bound, the letter that is answered.
FOREIGN = re.compile(
    r"\b(geb|geboren|geburts(datum|tag)|geb\W{1,2}dat(um)?|born|dob|d\.o\.b|date of birth|birth ?date"
    r"|fallig|\w*falligkeit(sdatum|stag)?|zahlungs(ziel|termin)|zahlbar|bis|spatestens|\w*frist|\w*ablauf(datum)?"
    r"|due( date)?|(due|pay|payable|payment|reply|respond|return(ed)?|paid)( \S+){0,2} (by|before)|no later than|until"
    r"|be (debited|collected|charged)"
    r"|deadline|expires|(expiry|expiration)( date)?|(\w*zeitraum|period)( (vo[mn]|from|end(e|s|ed|ing)?))?"
    r"|ihre?[mnrs]? (\w+ )?(schreibens?|nachricht|briefe?s?|anfrage|e?-?mail|antrage?s?)( vom)?"
    r"|your (\w+ )?(letter|e-?mail|message|enquiry|inquiry|request|application) (of|dated))( (am|zum|on))?\W{0,3}$"
)


@lru_cache(maxsize=256)
def sorts_of(label: str) -> frozenset[str]:
    return frozenset(name for name, pattern in _SORTS.items() if label and pattern.search(label))


def stems_of(label: str) -> list[str]:
    """What a label is the date of."""
    return re.findall("[a-z]{2,}", re.sub(r"s?(dat(um|e)|tag)\b|\b(de[rs]|of|vom|am|on|ihre?|your)\b", " ", label))


def names_kind(label: str, kind: str) -> bool:
    """Whether the label speaks of this kind of document: "Angebotsdatum", "Abgerechnet am", "KV-Datum"."""
    stems = (stem.replace("ge", "", 1) if stem.endswith("t") else stem for stem in stems_of(label))
    return any(stem[:-1][:6] in kind if len(stem) > 3 else re.match(".*".join(stem), kind) for stem in stems)
