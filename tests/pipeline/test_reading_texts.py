"""Office files, mail, plain text and e-invoices."""

import base64
import io
import zipfile
from email.message import EmailMessage

import pikepdf
import pytest
from google.protobuf.json_format import MessageToDict
from PIL import Image

from ablage_pipeline.work import GiveUp
from tests import paper
from tests.desk import Desk

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
ODT = "application/vnd.oasis.opendocument.text"
GREETING = "Grüße aus Köln für 5 €"


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def word_part(body):
    return f'<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{body}</document>'


def paragraph(text):
    return f"<p><r><t>{text}</t></r></p>"


def test_a_docx_gives_its_header_body_tables_boxes_and_footer():
    box = f"<txbxContent>{paragraph('Im Kasten')}</txbxContent>"
    body = f"""
        <p><pPr><tabs><tab/></tabs></pPr><r><t>Miet</t></r><del><r><delText>kauf</delText></r></del>
           <ins><r><t>vertrag</t></r></ins><r><instrText>PAGE</instrText></r></p>
        <tbl><tr><tc>{paragraph("Miete")}</tc><tc>{paragraph("640 €")}</tc></tr></tbl>
        <p><AlternateContent><Choice><posOffset>1234</posOffset>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></p>"""
    parts = {"document": body, "footer1": paragraph("Fuß"), "header1": paragraph("Kopf"), "header2": paragraph("Kopf")}
    desk = Desk(zipped({f"word/{name}.xml": word_part(part) for name, part in parts.items()}), DOCX).read()
    assert list(filter(None, desk.words.splitlines())) == ["Kopf", "Mietvertrag", "Miete\t640 €", "Im Kasten", "Fuß"]
    assert desk.methods == ["text"]


def test_an_alignment_tab_parts_the_words_of_a_docx():
    body = word_part("<p><r><t>Firma</t><ptab/><t>Seite</t></r></p>")
    assert Desk(zipped({"word/document.xml": body}), DOCX).read().words == "Firma\tSeite"


@pytest.mark.parametrize("format", ["png", "tiff"])
def test_a_scan_pasted_into_a_docx_is_read(format):
    scan = paper.saved(paper.page_image("Quittung über zwölf Euro", 500), format)
    desk = Desk(zipped({"word/document.xml": word_part(paragraph("Anlage")), f"word/media/1.{format}": scan}), DOCX)
    assert desk.read().words.split() == ["Quittung", "über", "zwölf", "Euro", "Anlage"]


def test_an_odt_gives_its_body_and_footer():
    def part(body):
        return f'<document xmlns="urn:oasis:names:tc:opendocument:xmlns:text:1.0">{body}</document>'

    body = "<tracked-changes><p>gelöscht</p></tracked-changes><h>Titel</h>"
    body += "<p>Ein<s/><span>fett</span>es Wort<line-break/>mehr</p>"
    content = zipped({"content.xml": part(body), "styles.xml": part("<footer><p>Fuß</p></footer>")})
    assert Desk(content, ODT).read().words == "Titel\nEin fettes Wort\nmehr\n\nFuß"


def test_an_odt_keeps_its_date_field_but_not_the_date_of_a_comment():
    comment = "<annotation><creator>Anna</creator><date>2025-01-01T10:00:00</date><p>Prüfen</p></annotation>"
    content = zipped({"content.xml": f"<document><p>Lindau, <date>12.03.2024</date>{comment}</p></document>"})
    assert Desk(content, ODT).read().words == "Lindau, 12.03.2024\nPrüfen"


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"content.xml": "<document>"}, "corrupt"),
        ({"other.xml": "<document/>"}, "corrupt"),
        ({"content.xml": b"\x8f\x02", "META-INF/manifest.xml": "<encryption-data/>"}, "password-protected"),
    ],
)
def test_an_unreadable_office_file_says_why(parts, cause):
    with pytest.raises(GiveUp, match=cause):
        Desk(zipped(parts), ODT).read()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_plain_text_is_read_as_windows_saves_it(encoding):
    assert Desk(f"{GREETING}\r\nEnde\r\n".encode(encoding), "text/plain").read().words == f"{GREETING}\nEnde"


@pytest.mark.parametrize(("text", "encoding"), [("5 €", "utf-8"), ("Tür", "cp1252"), ("Grüße aus Köln", "cp850")])
def test_a_short_text_is_not_taken_for_another_encoding(text, encoding):
    assert Desk(text.encode(encoding), "text/plain").read().words == text


def test_a_terminals_colours_are_left_out():
    assert Desk(b"\x1b[1;32mbezahlt\x1b[0m [32m]", "text/plain").read().words == "bezahlt [32m]"


def test_form_feeds_in_plain_text_make_pages():
    desk = Desk(b"eins\f\fdrei\f", "text/plain").read()
    assert (desk.pages, desk.extracted.page_count) == (["eins", "", "drei"], 3)


def test_text_gets_a_preview_and_survives_forced_ocr():
    desk = Desk(GREETING.encode(), "text/plain").read()
    desk.index()
    assert Image.open(io.BytesIO(desk.preview)).getextrema()[0] < 128
    assert desk.ocr().words == GREETING


def test_a_mail_gives_its_headers_its_fuller_body_and_what_is_attached():
    forwarded = EmailMessage()
    forwarded["Subject"] = "Alte Frage"
    forwarded.set_content("Wann kommt der Maler?")
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Rückfrage", "Jörg <joerg@example.org>"
    mail.set_content("Siehe HTML")
    html = f"<style>p {{}}</style><p>{GREETING}<br>und <b>Bo</b>nn<!-- x -->.</p><script>alert()</script>"
    mail.add_alternative(html, subtype="html", charset="iso-8859-15")
    mail.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="Angebot für Sie.pdf")
    mail.add_attachment(forwarded)
    assert list(filter(None, Desk(mail.as_bytes(), "message/rfc822").read().words.splitlines())) == [
        "Subject: Rückfrage",
        "From: Jörg <joerg@example.org>",
        GREETING,
        "und Bonn.",
        "Attachment: Angebot für Sie.pdf",
        "Subject: Alte Frage",
        "Wann kommt der Maler?",
    ]


@pytest.mark.parametrize("declared", ["", "; charset=iso-8859-1", "; charset=us-ascii", "; charset=unknown-8bit"])
def test_a_mail_that_breaks_the_rules_is_read(declared):
    mail = f'Subject: Gebühr\nFrom: "a" <@\nDate: gestern\nContent-Type: text/plain{declared}\n\n{GREETING}'
    text = Desk(mail.encode("cp1252"), "message/rfc822").read().words
    assert text == f'Subject: Gebühr\nFrom: "a" <@\nDate: gestern\n\n{GREETING}'


FORWARDED = base64.encodebytes(b"Subject: Alte Frage\n\nWann kommt der Maler?").decode()
ODD_MAILS = {
    "a footer after the html's end": ("text/html", "<html><body>Eins</body></html><p>Zwei</p>", "Eins\nZwei"),
    "preformatted html": ("text/html", "<p>Ihre\nPosten</p><pre>Strom 5\nGas 7</pre>", "Ihre Posten\nStrom 5\nGas 7"),
    "empty html": ("text/html", "", ""),
    "utf-8 that is called latin-1": ("text/plain; charset=iso-8859-1", GREETING, GREETING),
    "a parameter that is cut off": ("text/plain; name*", GREETING, GREETING),
    "a lost boundary": ("multipart/alternative; boundary=lost", GREETING, GREETING),
    "an encoded forward": (
        "message/rfc822\nContent-Transfer-Encoding: base64",
        FORWARDED,
        "Subject: Alte Frage\n\nWann kommt der Maler?",
    ),
}


@pytest.mark.parametrize("case", ODD_MAILS)
def test_an_odd_mail_gives_its_whole_body(case):
    kind, body, text = ODD_MAILS[case]
    assert Desk(f"Content-Type: {kind}\n\n{body}".encode(), "message/rfc822").read().words == text


def test_a_memo_that_looks_like_a_mail_loses_no_line():
    memo = "From: Anna\nSent: 1 March 2024\nTo: Staff\nSubject: Parking\nRe: Gebühren\n\nThey rise in May."
    assert Desk(memo.encode(), "message/rfc822").read().words == memo


CII = """<?xml version="1.0" encoding="UTF-8"?>
<r:CrossIndustryInvoice xmlns:r="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100">
  <r:ExchangedDocument><ID>RE 2025/07</ID><IssueDateTime><DateTimeString>20250131</DateTimeString></IssueDateTime>
  </r:ExchangedDocument>
  <r:SupplyChainTradeTransaction>
    <IncludedSupplyChainTradeLineItem><SpecifiedTradeProduct><Name>Dachrinne</Name></SpecifiedTradeProduct>
      <SpecifiedLineTradeDelivery><BilledQuantity>4</BilledQuantity></SpecifiedLineTradeDelivery>
    </IncludedSupplyChainTradeLineItem>
    <ApplicableHeaderTradeAgreement>
      <BuyerTradeParty><Name>Kunde AG</Name></BuyerTradeParty>
      <SellerTradeParty><Name>Müller &amp; Söhne</Name></SellerTradeParty>
      <AdditionalReferencedDocument><IssuerAssignedID>Aufmaß</IssuerAssignedID>
        <AttachmentBinaryObject>QW5sYWdl</AttachmentBinaryObject></AdditionalReferencedDocument>
    </ApplicableHeaderTradeAgreement>
    <ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
      <SpecifiedTradePaymentTerms><DueDateDateTime><DateTimeString>20250214</DateTimeString></DueDateDateTime>
      </SpecifiedTradePaymentTerms>
      <SpecifiedTradeSettlementHeaderMonetarySummation><GrandTotalAmount>1190.10</GrandTotalAmount>
        <DuePayableAmount>190.10</DuePayableAmount></SpecifiedTradeSettlementHeaderMonetarySummation>
    </ApplicableHeaderTradeSettlement>
  </r:SupplyChainTradeTransaction>
</r:CrossIndustryInvoice>"""
UBL = """<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">
  <ID>RE 2025/07</ID><IssueDate>2025-01-31+01:00</IssueDate><DueDate>2025-02-14</DueDate>
  <DocumentCurrencyCode>EUR</DocumentCurrencyCode>
  <AdditionalDocumentReference><ID>Aufmaß</ID>
    <Attachment><EmbeddedDocumentBinaryObject>QW5sYWdl</EmbeddedDocumentBinaryObject></Attachment>
  </AdditionalDocumentReference>
  <AccountingSupplierParty><Party><PartyName><Name>Dach-Müller</Name></PartyName>
    <PartyLegalEntity><RegistrationName>Müller &amp; Söhne</RegistrationName></PartyLegalEntity>
  </Party></AccountingSupplierParty>
  <AccountingCustomerParty><Party><PartyName><Name>Kunde AG</Name></PartyName></Party></AccountingCustomerParty>
  <LegalMonetaryTotal><TaxInclusiveAmount>1190.10</TaxInclusiveAmount><PayableAmount>190.10</PayableAmount>
  </LegalMonetaryTotal>
  <InvoiceLine><InvoicedQuantity>4</InvoicedQuantity><Item><Name>Dachrinne</Name></Item></InvoiceLine>
</Invoice>"""
FACTS = {
    "number": "RE 2025/07",
    "date": "2025-01-31",
    "dueDate": "2025-02-14",
    "seller": "Müller & Söhne",
    "total": "1190.10",
    "currency": "EUR",
}


INVOICES = {
    "cii": CII.encode(),
    "ubl": UBL.encode("utf-8-sig"),
    "utf-16": UBL.encode("utf-16"),
    "behind an empty line": f"\n{CII}".encode("utf-8-sig"),
    "in peppol's envelope": f"<StandardBusinessDocument><ID>7</ID>{UBL}</StandardBusinessDocument>".encode(),
}


@pytest.mark.parametrize("case", INVOICES)
def test_an_e_invoice_gives_its_facts_and_a_readable_text(case):
    desk = Desk(INVOICES[case], "application/xml").read()
    assert MessageToDict(desk.extracted.invoice) == FACTS
    lines = {"Käufer: Kunde AG", "Position: Dachrinne, Menge 4", "Zu zahlen: 190.10", "Weitere Angaben: Aufmaß"}
    assert lines <= set(desk.words.splitlines())
    assert "QW5sYWdl" not in desk.words


def test_an_e_invoice_that_was_saved_in_another_encoding_says_so():
    with pytest.raises(GiveUp, match="encoding that it declares"):
        Desk(CII.encode("cp1252"), "application/xml").read()


def carrying(*attachments):
    with pikepdf.open(io.BytesIO(paper.text_pdf("Rechnung für das Dach"))) as pdf:
        for index, attachment in enumerate(attachments):
            pdf.attachments[f"{index}.xml"] = attachment.encode()
        return paper.saved_pdf(pdf)


def test_a_pdf_gives_the_facts_of_the_invoice_among_its_attachments():
    desk = Desk(carrying("<other/>", "<Invoice><Nr>7</Nr></Invoice>", CII)).read()
    assert (MessageToDict(desk.extracted.invoice), desk.words) == (FACTS, "Rechnung für das Dach")


def test_a_broken_attachment_does_not_fail_its_pdf():
    desk = Desk(carrying(CII[:300], "")).read()
    assert (desk.extracted.HasField("invoice"), desk.words) == (False, "Rechnung für das Dach")


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "private").write_text("not for invoices")
    definition = f'<!DOCTYPE Invoice [<!ENTITY number SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    with pytest.raises(GiveUp, match="entities"):
        Desk((definition + UBL.replace("RE 2025/07", "&number;")).encode(), "application/xml").read()
