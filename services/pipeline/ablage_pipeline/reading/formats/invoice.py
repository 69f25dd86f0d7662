"""E-invoices after EN 16931, in CII (XRechnung, ZUGFeRD, Factur-X) or UBL (XRechnung, Peppol)."""

import copy
import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ablage_pipeline.reading import Page, Reading, Unreadable
from ablage_pipeline.reading.formats import Format
from ablage_pipeline.reading.text import tidy
from ablage_pipeline.reading.tools import libxml
from ablage_pipeline.reading.tools.libxml import Element


@dataclass(frozen=True)
class Term:
    """One thing that an invoice states. Of the paths between bars, the first that leads somewhere counts."""

    german: str
    english: str
    cii: str
    ubl: str
    # Those of its parts that come first, each after its own name, if it has one.
    parts: tuple["Term", ...] = ()


# The wildcards in the CII paths also let in ZUGFeRD 1, whose outer elements have other names.
FACTS = {
    "number": Term("Rechnungsnummer", "Invoice number", "ExchangedDocument/ID|HeaderExchangedDocument/ID", "ID"),
    "date": Term("Rechnungsdatum", "Invoice date", "*/IssueDateTime/*", "IssueDate"),
    "due_date": Term("Fällig am", "Due date", "*/*/*/DueDateDateTime/*", "DueDate|*/PaymentDueDate"),
    "seller": Term(
        "Verkäufer",
        "Seller",
        "*/*/SellerTradeParty/Name",
        "AccountingSupplierParty/*/PartyLegalEntity/RegistrationName|AccountingSupplierParty/*/PartyName/Name",
    ),
    "total": Term("Gesamtbetrag", "Total", "*/*/*/GrandTotalAmount", "LegalMonetaryTotal/TaxInclusiveAmount"),
    "currency": Term("Währung", "Currency", "*/*/InvoiceCurrencyCode", "DocumentCurrencyCode"),
}
PARTY = (
    Term("", "", "Name", "*/PartyLegalEntity/RegistrationName|*/PartyName/Name"),
    Term("", "", "*/LineOne", "*/PostalAddress/StreetName"),
    Term("", "", "*/PostcodeCode", "*/PostalAddress/PostalZone"),
    Term("", "", "*/CityName", "*/PostalAddress/CityName"),
)
ITEM = (
    Term("", "", "*/LineID", "ID"),
    Term("", "", "SpecifiedTradeProduct/Name", "Item/Name"),
    Term("Menge", "quantity", "*/BilledQuantity", "InvoicedQuantity|CreditedQuantity"),
    Term("Preis", "price", "*/NetPriceProductTradePrice/ChargeAmount", "Price/PriceAmount"),
    Term("Steuersatz", "VAT rate", "*/*/RateApplicablePercent|*/*/ApplicablePercent", "Item/*/Percent"),
    Term("Betrag", "amount", "*/*/LineTotalAmount", "LineExtensionAmount"),
)
COUNTRY = Term("", "", "*/*/SellerTradeParty/*/CountryID", "AccountingSupplierParty//IdentificationCode")
KIND = Term("", "", "*/TypeCode", "InvoiceTypeCode|CreditNoteTypeCode")
BODY = (
    Term("Referenz", "Reference", "*/*/BuyerReference", "BuyerReference"),
    Term("Verkäufer", "Seller", "*/*/SellerTradeParty", "AccountingSupplierParty", PARTY),
    Term("Käufer", "Buyer", "*/*/BuyerTradeParty", "AccountingCustomerParty", PARTY),
    Term("Hinweis", "Note", "*/IncludedNote/Content", "Note"),
    Term("Position", "Item", "*/IncludedSupplyChainTradeLineItem", "InvoiceLine|CreditNoteLine", ITEM),
    Term("Nettobetrag", "Net amount", "*/*/*/TaxBasisTotalAmount", "LegalMonetaryTotal/TaxExclusiveAmount"),
    Term("Umsatzsteuer", "VAT", "*/*/*/TaxTotalAmount", "TaxTotal/TaxAmount"),
    FACTS["total"],
    Term("Zu zahlen", "Amount due", "*/*/*/DuePayableAmount", "LegalMonetaryTotal/PayableAmount"),
    FACTS["currency"],
    Term("Zahlungsbedingungen", "Payment terms", "*/*/SpecifiedTradePaymentTerms", "PaymentTerms"),
    Term("Zahlung", "Payment", "*/*/SpecifiedTradeSettlementPaymentMeans", "PaymentMeans"),
)
IS_CII = {"CrossIndustryInvoice": True, "CrossIndustryDocument": True, "Invoice": False, "CreditNote": False}
# Meant for programs: codes from lists, names of standards, and attached files.
TECHNICAL = re.compile(
    r".*(Code|Indicator|BinaryObject|Context|Extensions)|TaxScheme|(Customization|Profile|UBLVersion)ID"
)
CREDIT_NOTES = ("81", "83", "261", "262", "381", "396", "532")


class InvoiceXml(Format):
    def read(self, path: Path) -> Reading:
        root = libxml.parse(path.read_bytes())
        # Peppol delivers it in an envelope. A copy is the root of a tree of its own.
        invoice = next(root.iter(*IS_CII), root)
        return read_invoice(root if invoice is root else copy.deepcopy(invoice))


def read_invoice(root: Element) -> Reading:
    if root.tag not in IS_CII:
        raise Unreadable("The XML is not an e-invoice in CII or UBL.")
    facts = {name: _first(root, term) for name, term in FACTS.items()}
    facts |= {name: _date(facts[name]) for name in ("date", "due_date")}
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", facts["total"]):
        facts["total"] = ""
    return Reading([Page(tidy("\n".join(_lines(root, facts))))], "lxml", {k: v for k, v in facts.items() if v})


def _lines(root: Element, facts: dict[str, str]) -> Iterator[str]:
    """Everything that it says to a person: first what has a name here, then the rest."""
    german = _first(root, COUNTRY) in ("DE", "AT", "CH", "LI", "")
    credit = _first(root, KIND) in CREDIT_NOTES
    kind = (("Invoice", "Credit note"), ("Rechnung", "Gutschrift"))[german][credit]
    yield from (facts["seller"], "", f"{kind} {facts['number']}", "")
    shown: set[Element] = set()
    for term in (FACTS["number"], FACTS["date"], FACTS["due_date"], *BODY):
        for element in _find(root, term):
            named = [
                f"{part.german if german else part.english} {value}".lstrip()
                for part in term.parts
                for inner in _find(element, part)
                for value in _leaf(inner, shown)
            ]
            values = dict.fromkeys([*named, *(_values(element, shown) if len(element) else _leaf(element, shown))])
            if values:
                yield f"{term.german if german else term.english}: {', '.join(values)}"
    if rest := dict.fromkeys(_values(root, shown)):
        yield f"\n{'Weitere Angaben' if german else 'Further details'}: {', '.join(rest)}"


def _values(element: Element, shown: set[Element]) -> Iterator[str]:
    for child in element:
        if child not in shown and not TECHNICAL.fullmatch(str(child.tag)):
            yield from _values(child, shown) if len(child) else _leaf(child, shown)


def _leaf(element: Element, shown: set[Element]) -> Iterator[str]:
    shown.add(element)
    if value := " ".join((element.text or "").split()):
        yield (_date(value) or value) if element.tag == "DateTimeString" else value


def _find(parent: Element, term: Term) -> list[Element]:
    paths = term.cii if IS_CII[str(parent.getroottree().getroot().tag)] else term.ubl
    return next(filter(None, map(parent.findall, paths.split("|"))), [])


def _first(root: Element, term: Term) -> str:
    return next((value for element in _find(root, term) for value in _leaf(element, set())), "")


def _date(value: str) -> str:
    """CII writes 20240131. UBL writes 2024-01-31, and may add a time zone."""
    try:
        return datetime.date.fromisoformat(value.replace("-", "")[:8]).isoformat()
    except ValueError:
        return ""
