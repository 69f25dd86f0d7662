"""The kinds of document, and the heading that names one."""

import re
from dataclasses import dataclass

from ablage_pipeline.rules.sheet import SENTENCE, Line, Sheet, is_address
from ablage_pipeline.rules.words import fold

# German words are matched by their ending, so that "rechnung" stands for "Schlussrechnung" too.
KIND = re.compile(
    r"\b(?:\w*?(?:rechnung|mahnung|erinnerung|gutschrift|angebot|bestatigung|bescheinigung|bescheid|vertrag|kundigung"
    r"|quittung|beleg|auszug|mitteilung|(?<!gut)schein|police|zeugnis|urkunde|protokoll|bericht|befund|arztbrief|attest"
    r"|entlass(?:ungs)?brief|antrag|vollmacht|vereinbarung|nachweis|erklarung|voranschlag|bestellung"
    r"|widerspruch|einspruch|gutachten|kassenbon|ubersicht|information|anpassung|erhohung|anderung|anleitung|rezept"
    r"|aufforderung|ankundigung|benachrichtigung|verordnung|bewerbung|beschluss|urteil|fahrkarte|anhorung|storno"
    r"|liquidation|genehmigung|ladung|nachtrag|honorarnote|lebenslauf|in sachen|niederschrift"
    r"|eintrittskarte|bekanntmachung|\wplan|kalender|rundbrief|elternbrief|rundschreiben)"
    r"|invoice|receipt|statement|bill|reminder|notice|credit note|credit memo|delivery note|packing slip|quote"
    r"|quotation|estimate|confirmation|purchase order|agreement|contract|certificate|payslip|pay stub|pay advice"
    r"|remittance advice|report|minutes|memo|memorandum|summary|schedule|renewal|invitation|ticket|prescription"
    r"|assessment|transcript|lease|curriculum vitae|facture|factura|fattura|factuur|faktura|fatura)\b"
)
# Lesser kinds. They make a title, but say nothing about a document's dates.
LESSER_KIND = re.compile(
    r"(?:ordnung|fugung|warnung|meldung|willigung|erlaubnis|liste|zettel|ausweis|vermerk|notiz|auftrag|brief|karte"
    r"|merkblatt|ergebnis|befehl|anzeige|polizze|offerte|ruckruf|bedingungen|testament|programm|zusage|hinweise?"
    r"|gutschein|zertifikat|avis|reklamation|beschwerde)\b"
    r"|\b(?:form|record|permit|permission|summons|instructions|itinerary|application|review|results|warranty|recall"
    r"|order|slip|letter|decision|notes?|programme|policy|(?<!health )plan|update|proposal|acknowledge?ment|tickets"
    r"|offer|terms|list|request|referral|agenda|newsletter|voucher|folio|licen[cs]e|guide|manual|demand|verification)\b"
)
# What follows a kind's name where it only labels a field: "Invoice date", "Bill to", "Rechnung Nr.:".
FIELD = re.compile(
    r"\.?[ -]?(gultig bis|valid|date|datum|reference|to|an|address|period|total|amount|from|details|holder|start|ends?"
    r"|starts|term|effective|expires)\b"
)
NUMBER_FIELD = re.compile(r"[ -]?(no|nr|number|nummer|id|ref|#)\W*$")
MAX_HEADING_WORDS = 12


@dataclass(frozen=True)
class Heading:
    line: Line
    # The cell of the line that names the kind.
    text: str
    # Folded, such as "schlussrechnung".
    kind: str


def kind_in(folded: str) -> re.Match[str] | None:
    return KIND.search(folded) or LESSER_KIND.search(folded)


def heading_of(sheet: Sheet) -> Heading | None:
    """The line of the head that most plainly says what kind of document this is."""
    found: list[tuple[int, Heading]] = []
    for line in sheet.head[:80]:
        if not KIND.search(line.folded):
            continue
        for cell in line.cells:
            folded = fold(cell)
            kind = KIND.search(folded)
            if not kind or len(cell.split()) > MAX_HEADING_WORDS or SENTENCE.search(folded) or is_address(cell):
                continue
            before, after = folded[: kind.start()], folded[kind.end() :]
            if FIELD.match(after) or NUMBER_FIELD.match(after) or re.search(r"@|www\.|\b(gmbh|ltd|inc)\b", after):
                continue
            found.append((doubt(cell, before, after), Heading(line, cell, kind[0])))
    return min(found, key=lambda each: each[0])[1] if found else None


def doubt(cell: str, before: str, after: str) -> int:
    """How much speaks against a heading, given the folded words before and after its kind."""
    is_field = ":" in before or after.startswith(":") or bool(re.search(r":.*\d", after))
    refers = bool(re.search(r"\b(zur?|mit|per|laut|gemass|aus|ursprungliche|original)\b", before))
    is_dated = bool(re.search(r"\b(vom|dated|of) \d", after))
    is_owned = bool(re.search(r"\b(ihre?|unsere?|your|our)\b", before))
    is_buried = len(before.split()) > 3 or not cell.lstrip("-*1234. ")[:1].isupper()
    return 3 * is_field + 3 * refers + is_dated * (1 + 2 * is_owned) + 2 * is_buried
