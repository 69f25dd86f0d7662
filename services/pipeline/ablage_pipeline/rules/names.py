"""The names in a line, and what their words say: a firm, an office, one of its departments, or the reader."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ablage_pipeline.rules.sheet import SENTENCE, is_address
from ablage_pipeline.rules.words import fold, words

MAX_CHARACTERS = 80
MAX_WORDS = 8
MAX_PARTS = 4
# What OCR makes of a logo or of dirt before a name.
SPECKS = " .,:;|*©®@=~-_‘'"

LEGAL_FORM = re.compile(
    r"(?<=[\w)])[ ,]+(?:(?:g?GmbH|Ges\.?m\.?b\.?H\.?|AG|SE)"
    r"(?: (?:&|u\.) Co\.? ?(?:KG|OHG)(?:aA)?)?|GMBH|mbH|KG|KGaA|[Oo]HG|GbR"
    r"|UG(?: \(haftungsbeschränkt\))?|eG|e\. ?[VKU]\.|a\. ?G\.|VVaG|AöR|PartG(?: ?mbB)?|mbB|(?i:ltd\.?|limited|plc|llc"
    r"|llp|inc\.?|corp\.?|corporation|company|sdn\.? bhd\.?)|S\.A\.|SARL|SAS|S\.p\.A\.|S\.r\.l\.|[BN]\.V\.)"
    r"(?!\w| (?:(?i:warranty|liability|secretary|no\b|number)))"
)
LEGAL_WORDS = frozenset(
    words("gmbh ggmbh mbh ag se kg kgaa ohg gbr ug eg e v k co ltd limited plc llc llp inc corp the")
)
INSTITUTION = re.compile(
    r"(\Bamt(?<!gesamt)|kass[ae]|bank|werke?|versicherung(en)?|praxis|klinik(um)?|kanzlei|verein|verband|schule|gymnasium"
    r"|universitat|gericht|verwaltung|apotheke|agentur|kammer|(?<!liegen)schaft|institut|zentrum|behorde|ministerium|buro"
    r"|stiftung|\Bhaus|[^b]erei|werkstatt|jobcenter|anwalte?|anwaltin|notar(in|iat)?|therapie|handlung|logie|service"
    r"|bibliothek|kita|kindergarten|kindertagesstatte|laden|stelle|prasidium|direktion|gemeinde|polizei|dienst|betriebe?"
    r"|handel|beratung|technik|\Bbau|\Bhof|meister(in)?|spital|anstalt|akademie|markt|heim|verlag|restaurant)\b"
    r"|^(stadt|landkreis|kreis|kanton|magistrat|landeshauptstadt|aok|bkk|ikk|hotel|labor)\s"
    r"|\b(university|college|school|council|hospital|clinic|surgery|practice|insurance|association|associates|society"
    r"|revenue|credit union|trust|agency|authority|solicitors|center|centre|services|utilities|group|academy|institute"
    r"|board of|nursery|hotel|library|studio|management|motors|energy|pharmacy|church|club|police|health|mutual|court"
    r"|registr(ar|y) of|administration|(city|county|town|township|borough) of|foundation|partners|dental|water|power)\b"
)
# Words of which departments and trades are made, and names seldom.
COMMON = re.compile(
    r"\w{3,}(ing|ung|tions?|ments?|ances?|ences?|heit|keit|dienste?|lich\w{0,2})|\w*services?|office|cent(re|er)|property"
    r"|mortgage|personal|business|general|public|sales|support|help|finance|financial|legal|medical|\w*patients?|guest"
    r"|pensions?|benefits|control|approved|regulatory|residential|gemeinschaftspraxis|meisterbetrieb|rechtsanwalte|notare"
    r"|steuerberater|wirtschaftsprufer|solicitors|attorneys|und|and|at|law"
)
# A part of a sender, an office in it or its trade, without its name.
UNIT = re.compile(
    r"(abteilung|bezirk|betreuung|buchhaltung|geschafts(leitung|stelle|fuhrung|fuhrer(in)?)|vorstand|bereich|referat"
    r"|dezernat|sachgebiet|fach(gebiet|dienst|amt|zentrum|gruppe)|sekretariat|leitung|leiter(in)?|filiale|niederlassung"
    r"|(kunden|mitglieder|abo|service)-?(service|dienst|center|zentrum)|wesen|team|ambulanz|vertrieb|fakultat|lehrstuhl"
    r"|(haupt|personal|mitglieder|vertrags)verwaltung|(aussen|zweig|dienst)stelle|dienstort|standort|eigenbetrieb"
    r"|(nachlass|familien|vollstreckungs)gericht)\b"
    r"|\b(unit|division|desk|accounts|payroll|section|branch|directorate|dept|faculty|human resources|(?<=s )office$"
    r"|(?<!police )(?<!fire )(?<!health )department$|claims|billing|admissions|enquiries"
    r"|(customer|member|client|patient|student) (services?|care|relations|support|operations|records)"
    r"|director|manager|officer|secretary|president|head of|board of (directors|trustees)|chief)\b"
    r"|^(c/o|inh\b|inhaber|abt\b|(der|die) \w+$|(fach|chef|ober)\w*(arzt|anwalt)|(klinik|zentrum|amt|institut) fur"
    r"|(department|office|school|member|part|state|commonwealth|on behalf) of|korperschaft|anstalt des|mitglied de"
    rf"|im auftrag|freistaat|beim? |station |(({COMMON.pattern})( & | |$))+$)"
)
RECIPIENT = re.compile(
    r"(an$|an:|an (die|den|das|alle)|the (manager|occupier|parents?|secretary)|to\b|herrn?|frau|firma|familie|eheleute"
    r"|mr|mrs|ms|miss|flat|attn|z\. ?hd?|zu handen|fao|(bill|ship|sold|invoice|deliver|issue)(e?d)? to|kunde|kaufer"
    r"|buyer|customer(?! [a-z]{4})|empfanger|(rechnungs|liefer|billing |shipping |delivery )(add?resse?|anschrift"
    r"|empfanger))(?!\w)"
)
SEPARATOR = re.compile(r"\s[-–—+*»«.°©=/]\s|\s?[·•|●▪∙*]\s?|,\s(?!(?i:inc|llc|ltd))")
# What is said before a name: a label, or the words that sign for it.
LEAD = re.compile(
    r"(?i)[^:\d]{2,30}: |(?:ihr|dein|euer) (?:\w+-?)?team (?:vo[mn]|de[rs]) "
    r"|(?:ihre?|deine?|euer|eure|your|abs\.|gez\.|i\. ?[av]\.|ppa\.) "
    r"|(?:zwischen(?: der)?|between|from|for(?: and on behalf of)?|in the|\w+(?:ed|en) by|sold by|verkauft von) "
    r"|the (?=.* team$)"
)
# Clubs bear the year of their founding.
FOUNDED = re.compile(r" (?:18|19|20)\d\d(?= e\. ?V\.)")
# What follows a name, or OCR has joined to it from the other side of the page.
BESIDE = re.compile(
    rf"(?!{FOUNDED.pattern}) (\d{{3,}}|\d\d?\.\d|Datum\b|Date\b|\(|(und|and) (Herrn?|Frau|Familie|Mrs?|Ms)\b).*"
    r"|[ -][Tt]eam$"
)
NO_NAME = re.compile(
    r"[:@!?>]|\d{3}|^\d\. (?!FC)|\d[.,]\d\d|(?i:www\.)|\b(Nr|No|Number)\b| (am|vom|on|of|the|für|und|and|de[rs]|&|Box)$"
    # Stamps, and what else stands at the top of a page.
    r"|^(?i:seit|since|ab|bis|mit|with|per|via|willkommen|welcome|einschreiben|wichtige?|important|vorab|seite|page)\b"
    r"|\b(?i:kopie|copy|duplikat|abschrift|entwurf|draft|(tele)?fax|facsimile|vertraulich|confidential)$"
)
# So many words in lower case are part of a sentence.
PHRASE = re.compile(r"(?<!\S)([a-zäöüß]+ ){3}[a-zA-Z]")


class Name(NamedTuple):
    text: str
    # Folded, what stood before it.
    lead: str
    # Which part of its cell it is, and what the cell says after it.
    part: int
    rest: str


def names_in(cell: str) -> Iterator[Name]:
    """A dash or a comma may part a name from an address, or belong to it. So the first two parts come as one too."""
    cell = cell.lstrip(SPECKS)
    marks = [mark.span() for mark in SEPARATOR.finditer(cell)][:MAX_PARTS]
    starts, ends = [0, *(end for _, end in marks)], [*(start for start, _ in marks), len(cell)]
    spans = [*enumerate(zip(starts, ends, strict=True))][:MAX_PARTS]
    if marks and not LEGAL_FORM.search(cell, 0, ends[0]):
        spans.append((-1, (0, ends[1])))
    for part, (start, end) in spans:
        lead = found[0] if (found := LEAD.match(cell, start, end)) else ""
        text = cell[start + len(lead) : end]
        text = text[: form.end()] if (form := LEGAL_FORM.search(text)) else BESIDE.sub("", text).rstrip(" ,;·•-")
        if _is_name(text):
            yield Name(text, fold(lead).strip(), part, cell[start + len(lead) + len(text) :])


def core(name: str) -> tuple[str, ...]:
    """The words of a name without its legal form."""
    return tuple(word for word in words(name) if word not in LEGAL_WORDS)


def _is_name(text: str) -> bool:
    fits = 2 < len(text) <= MAX_CHARACTERS and len(text.split()) <= MAX_WORDS and text[0].isalnum()
    return fits and not (
        NO_NAME.search(FOUNDED.sub("", text))
        or not re.search(r"[^\W\d]{3}", text)
        or (text[0].islower() and " " in text and not LEGAL_FORM.search(text))
        or PHRASE.search(text)
        or is_address(text)
        or SENTENCE.search(fold(text))
    )
