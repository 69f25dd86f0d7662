"""The kinds of document, and the heading that names one."""

import re
from dataclasses import dataclass

from ablage_pipeline.rules.sheet import Line, Sheet, is_address
from ablage_pipeline.rules.words import fold

# German words are matched by their ending, so that "rechnung" stands for "Schlussrechnung" too.
KIND = re.compile(
    r"\b(?:\w*?(?:rechnung|mahnung|erinnerung|gutschrift|angebot|bestatigung|bescheinigung|bescheid|vertrag|kundigung"
    r"|quittung|beleg|auszug|mitteilung|schein|police|zeugnis|urkunde|protokoll|bericht|befund|arztbrief|attest"
    r"|entlass(?:ungs)?brief|einladung|antrag|vollmacht|vereinbarung|nachweis|erklarung|voranschlag|bestellung"
    r"|widerspruch|einspruch|gutachten|kassenbon|ubersicht|information|anpassung|erhohung|anderung|anleitung|rezept"
    r"|aufforderung|ankundigung|benachrichtigung|verordnung|bewerbung|beschluss|urteil|fahrkarte|anhorung|storno"
    r"|liquidation|honorarnote|in sachen)"
    r"|invoice|receipt|statement|bill|reminder|notice|credit note|credit memo|delivery note|packing slip|quote"
    r"|quotation|estimate|confirmation|purchase order|agreement|contract|certificate|payslip|pay stub|pay advice"
    r"|remittance advice|report|minutes|memo|memorandum|summary|schedule|renewal|invitation|ticket|prescription"
    r"|assessment|lease|facture|factura|fattura|factuur|faktura|fatura)\b"
)
# What follows a kind's name where it only labels a field: "Invoice date", "Bill to", "Rechnung Nr.:".
FIELD = re.compile(
    r"[ -]?(date|datum|reference|to|an|address|period|total|amount|from|details|holder|start|end|term)\b"
)
NUMBER_FIELD = re.compile(r"[ -]?(no|nr|number|nummer|id|ref|#)\W*$")
SENTENCE = re.compile(
    r"\b(wir|sie|ich|ist|sind|wird|werden|wurde|bitte|dank|diese[rs]?|we|you|is|are|was|will|has|have|please|this)\b"
)
MAX_HEADING_WORDS = 12


@dataclass(frozen=True)
class Heading:
    line: Line
    # The cell of the line that names the kind.
    text: str
    # Folded, such as "schlussrechnung".
    kind: str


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
            is_field = ":" in before or after.startswith(":")
            is_reference = bool(re.search(r"\b(ihre?|unsere?|your|our|zur?|laut|gemass)\b", before))
            doubt = (
                2 * is_field
                + 2 * is_reference
                + (len(before.split()) > 3)
                + (not cell.lstrip("-*1234. ")[:1].isupper())
            )
            found.append((doubt, Heading(line, cell, kind[0])))
    return min(found, key=lambda each: each[0])[1] if found else None
