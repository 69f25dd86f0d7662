"""Which of a document's dates is its own."""

import datetime
import io
import random

import pytest
from reportlab.pdfgen.canvas import Canvas

from ablage_pipeline.reading.formats.pdf import Pdf
from ablage_pipeline.rules import describe
from benchmarks.rules import Letter, described, printed, scanned
from tests import paper

RECEIVED = datetime.date(2026, 6, 1)
OWN = datetime.date(2024, 3, 5)
GERMAN = (
    "Sehr geehrte Frau Adler,\n\nwir danken Ihnen für die Nachricht und melden uns bald.\n\nMit freundlichen Grüßen\n"
)
ENGLISH = "Dear Ms Adler,\n\nThank you for the letter. We will be in touch with you soon.\n\nYours sincerely\n"


def date_of(text):
    return describe(text, "scan.pdf", [], RECEIVED).doc_date


@pytest.mark.parametrize(
    "spelling",
    [
        *("05.03.2024", "5.3.24", "05. 03. 2024", "2024-03-05", "2024/03/05", "05/03/2024", "05-03-2024"),
        *("5. März 2024", "5.März 24", "05. Mrz. 2024", "5. MAERZ 2024", "5. Ma\u0308rz\xa02024", "Di., 5. März 2024"),
        *("March 5, 2024", "Mar. 5th 2024", "5th of March, 2024", "05-Mar-24", "05MAR2024", "March 5 '24"),
        *(
            "05.03.'24",
            "2024-Mar-05",
            "Tue Mar 5 10:15:00 CET 2024",
            "Mar 5/24",
            "05.03.24/14:22",
            "March the 5th, 2024",
        ),
        *("O5.O3.2O24", "05,03.2024", "05.03 2024", "5. Marz 2024", "2024-03-05T10:15:00", "5.III.2024"),
    ],
)
def test_a_date_is_read_however_it_is_spelt_or_misread(spelling):
    assert date_of(f"Datum: {spelling}\n\n{GERMAN}") == "2024-03-05"


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ("", ""),
        ("Due: 04/25/2024", "2024-03-04"),
        ("Due: 25/04/2024", "2024-04-03"),
        ("Portland, OR 97204", "2024-03-04"),
        ("Leeds LS1 2HL", "2024-04-03"),
        ("Portland, OR 97204\nLeeds LS1 2HL", ""),
        ("Parramatta NSW 2150", "2024-04-03"),
        ("Call (512) 555-0142", "2024-03-04"),
        ("Toronto ON M5V 2T6, (416) 555-0142", ""),
        ("Due: 03/11/2024", "2024-03-04"),
        ("Due: 04/04/2024", ""),
        ("All dates are DD/MM/YYYY", "2024-04-03"),
    ],
)
def test_day_and_month_are_told_apart_by_the_rest_or_not_at_all(context, expected):
    assert date_of(f"Date: 03/04/2024\n{context}\n\n{ENGLISH}") == expected


@pytest.mark.parametrize(
    "line",
    [
        *("Datum: 31.02.2024", "Datum: 05.03.2031", "Abschnitt 3.2.11", "Nr. RE-05-03-24", "Version 1.05.03.24"),
        *("Sort code 05-03-24", "Week of March 5 - 19", "01.02.2024 - 29.02.2024", "Anna Adler, geb. 05.03.1980"),
        *("Kind: Ida Adler, 05.03.2020", "Ihr Schreiben vom 05.03.2024", "Mahnung zur Rechnung 7 vom 05.03.2024"),
    ],
)
def test_without_a_date_of_its_own_it_has_none(line):
    assert date_of(f"{line}\n\n{GERMAN}") == ""


@pytest.mark.parametrize(
    "text",
    [
        "Mahnung\nRechnungsdatum: 01.02.2024\nDatum: 05.03.2024",
        "Rechnung\nDatum Leistung Betrag\n01.02.2024 Pflege 9,00\nRechnungsdatum/Lieferdatum 05.03.2024",
        "Rechnung Nr. 7 vom 05.03.2024\nDatum\n01.02.2024\n02.02.2024\n03.02.2024",
        "Liebe Eltern,\nwir laden Sie ein:\nDatum: 20.03.2024\nUhrzeit: 19 Uhr\n\nViele Grüße\nKöln, 05.03.2024",
        "From: a@example.org\nDate: Tue, 5 Mar 2024 23:59:00 -0800\n\nInvoice\nInvoice date: 1 March 2024",
        "Mietvertrag\nDie Miete beginnt am 01.04.2024.\f" + "Text\n" * 9000 + "\fKöln, den 05.03.2024\nOrt, Datum",
        "Prüfbericht\nProbenahme: 01.03.2024\nGeprüft: 05.03.2024\nGültig bis: 05.03.2025",
        "\f \fKöln, 05.03.2024",
    ],
    ids=["reminder", "ledger", "heading", "invitation", "mail", "contract", "unknown labels", "blank pages"],
)
def test_each_kind_of_paper_is_dated_in_its_own_way(text):
    assert date_of(text) == "2024-03-05"


OWN_AMONG_OTHERS = {
    "town of two words": f"Bad Tölz, 05.03.2024\n\n{GERMAN}",
    "town joined to the reader": f"Anna Adler Lindau, 05.03.2024\nSeeweg 4\n88131 Lindau\n\n{GERMAN}",
    "signer": f"{GERMAN}Max Meier, 05.03.2024",
    "doctor": "05.03.2024\n\nRechnung\nVerordnung: Dr. Weis, 01.02.2024\nMassage\nFango\nSumme",
    "department": f"Weber Ltd\nCustomer Services\n5 March 2024\n\n{ENGLISH}",
    "filled field": f"Your ref: AB    5 March 2024\n\n{ENGLISH}",
    "bare birth date": "Befund\n\n11.11.1958\n\nEntnahme: 05.03.2024",
    "previous statement": "Statement\nPrevious Statement Date 5 Feb 2024\nStatement Closing Date 5 Mar 2024",
    "number and date": "Rechnung\nBestelldatum 01.03.2024\nRe.-Nr./-Datum 7718 / 05.03.2024",
    "reference": f"Unser Zeichen: ab/jk/05.03.2024\n\n{GERMAN}",
    "short vom": "Liquidation Nr. 31 v. 05.03.2024",
    "own kind": "Kreditkartenabrechnung\nAbrechnung vom 05.03.2024\nVorige Abrechnung 05.02.2024",
    "initials of the kind": "Kostenvoranschlag\nKV-Datum: 05.03.2024\nMontage: 08.03.2024",
    "invitation's head": f"Einladung\nDatum: 12.04.2024\nBeginn: 19:30 Uhr\n\n{GERMAN}Köln, 05.03.2024",
    "ticket": "Vorstellung: 09.03.2024 20:15\nGekauft am 05.03.2024",
    "deed": "Kaufvertrag\nVerhandelt zu Münster am 5. März 2024",
    "ruling": "Beschluss\nErna Timm, verstorben am 12.01.2024,\nhat das Gericht am 05.03.2024 beschlossen:",
    "seal": "Witness my hand and seal on March 5, 2024.",
    "release": f"{GERMAN}Elektronisch freigegeben am 05.03.2024 durch Dr. Pohl",
    "minutes": "Niederschrift über die Sitzung\nam 05.03.2024 im Rathaus",
    "private closing": "Lieber Jo,\nwir sind gut angekommen.\nAlles Liebe\n(geschrieben am 5.3.2024)",
    "reminder's table": "Mahnung\n\nDatum\n01.02.2024\n\n05.03.2024\nFällig\n15.02.2024",
    "column of entries": "Erstellt am 05.03.2024\nLieferung\n\nDatum\n01.01.2024\n14.02.2024",
    "instalment": "Schlussrechnung\n1. Abschlag, Rechnungsdatum 09.01.2024\n\nKöln, 05.03.2024",
    "unknown label above": "Weber Ltd\nLeeds\nPolicy Inception\n5 April 2024\n\nPrinted 5 March 2024",
    "deadline in the heading": "Weber Ltd\n\nPast Due Notice\nMarch 5, 2024",
    "place in the line above": "Urkunde\nMünster,\nden 5. März 2024",
    "signature": "Darlehensvertrag\nAnke leiht Ben Geld.\nBetrag\nAuszahlung: 01.04.2024\n05.03.2024 Anke Thom",
    "circular": f"Rundbrief Nr. 4 vom 5. März 2024\n\n{GERMAN}",
    "file number": f"Zugestellt am: 07.03.2024\nAz. 63-118 vom 05.03.2024\n\n{GERMAN}",
    "number apart from the heading": "Rechnung\n01.02.2024\n02.02.2024\n\nNr. 5521 vom 05.03.2024",
    "column of vouchers": "Erstellt: 05.03.2024\n\nBelegdatum\n01.02.2024\n12.02.2024",
    "sentence above": "Receipt\nReceived from Ty Boone the sum of $1,250.00\nRent\n\nMarch 5, 2024",
    "appeal": f"Bescheiddatum: 05.02.2024\nLahr, 05.03.2024\n\nEinspruch\n{GERMAN}",
    "date of something": "Notice\n\nSwitch date\n26 March 2024\n\nMail date\n5 March 2024",
}


@pytest.mark.parametrize("case", OWN_AMONG_OTHERS)
def test_the_own_date_is_told_from_its_rivals(case):
    assert date_of(OWN_AMONG_OTHERS[case]) == "2024-03-05"


UNDATED = {
    "name and birth": f"Max Meier, 01.02.1980\n\n{GERMAN}",
    "life": "Lebenslauf\n20.07.2018 Gesellenprüfung",
    "menu": "Speiseplan\nMontag, 04.03.2024\nNudeln mit Tomaten\nDienstag, 05.03.2024\nFisch",
    "version": "Firmware 2.10.14",
    "rota": "06.01.2024 Familie Alt\n13.01.2024 Frau Benz\n20.01.2024 Herr Cem",
    "appointments": "Ihre Termine\nMo 08.01.2024 09:30\nDo 25.01.2024 14:00",
    "fete": "Sommerfest der Schule\nSamstag, 13. Juli 2024\n10 bis 17 Uhr",
    "broken sentence": "Liebe Mieter,\nwegen einer Reparatur gibt es am\n13.05.2024\nkein Wasser.",
}


@pytest.mark.parametrize("case", UNDATED)
def test_a_paper_that_only_mentions_dates_has_none(case):
    assert date_of(UNDATED[case]) == ""


def test_an_old_policy_keeps_its_date():
    assert date_of(f"Köln, 05.03.98\nAblauf: 01.04.2023\n\n{GERMAN}") == "1998-03-05"


# Each label with how many days its date lies after the document's own.
FIELDS = {
    "de": (
        ["Datum", "Rechnungsdatum", "Belegdatum", "Ausstellungsdatum", "Ausgestellt am", "Erstellt am", "Rechn.-Datum"],
        {"Geburtsdatum": -15000, "Ihre Nachricht vom": -9, "Fällig am": 14, "Lieferdatum": -3, "Vertragsbeginn": -200}
        | {"Zahlbar bis": 30, "Fälligkeitsdatum": 10, "Bestelldatum": -20, "Leistungsdatum": -5, "Termin": 21},
        ("Rechnung", "Kundennummer", GERMAN, "%d.%m.%Y"),
    ),
    "en": (
        [
            "Date",
            "Invoice date",
            "Invoice Date",
            "Issue date",
            "Date of issue",
            "Issued",
            "INVOICE DATE",
            "Date issued",
        ],
        {"Date of birth": -15000, "Your letter of": -9, "Due date": 14, "Delivery date": -3, "Start Date": -200}
        | {"Pay by": 30, "Payment due": 10, "Order date": -20, "Date of service": -5, "DOB": -9000},
        ("Invoice", "Account number", ENGLISH, "%d %b %Y"),
    ),
}
# The ways in which the tools read a table of labels and values.
LAYOUTS = {
    "beside": lambda labels, values: "\n".join(f"{a} {b}" for a, b in zip(labels, values, strict=True)),
    "pairs": lambda labels, values: "\n\n".join(f"{a}\n{b}" for a, b in zip(labels, values, strict=True)),
    "cells": lambda labels, values: "\n\n".join(f"{a}\n\n{b}" for a, b in zip(labels, values, strict=True)),
    "lines": lambda labels, values: "\n".join(f"{a}\n{b}" for a, b in zip(labels, values, strict=True)),
    "columns": lambda labels, values: "\n".join([*labels, "", *values]),
    "loose columns": lambda labels, values: "\n\n".join([*labels, *values]),
    "rows": lambda labels, values: f"{' '.join(labels)}\n{' '.join(values)}",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("language", FIELDS)
def test_the_own_date_is_found_among_others_in_any_order(language, layout):
    chance = random.Random(1)
    own_labels, others, (heading, number, body, spelling) = FIELDS[language]
    for _ in range(60):
        dates = [(chance.choice(own_labels), 0), *chance.sample(sorted(others.items()), chance.randint(1, 3))]
        fields = [(label, (OWN + datetime.timedelta(days)).strftime(spelling)) for label, days in dates]
        fields = chance.sample([*fields, (number, "771204")], len(fields) + 1)
        colon = chance.choice(["", ":"])
        table = LAYOUTS[layout]([label + colon for label, _ in fields], [value for _, value in fields])
        parts = chance.choice([[table, heading, body], [heading, table], [heading, body, table]])
        assert date_of(text := "\n\n".join(["Weber GmbH", *parts])) == "2024-03-05", text


TOWNS = ["Köln", "Bad Kissingen", "Frankfurt am Main", "Halle (Saale)", "St. Gallen", "Castrop-Rauxel", "Alt Ruppin"]
PARTS = {
    "de": {
        "spellings": ["%d.%m.%Y", "%d.%m.%y", "%Y-%m-%d", "%-d.%-m.%Y"],
        "own": ["{}", "Datum: {}", "Datum\n{}", "Ausgestellt am {}", "{town}, {}", "{town}, den {}"],
        "earlier": ["Ihr Schreiben vom {}", "Lieferdatum {}", "Kunde seit {}", "Antrag vom {}"],
        "order": "Bestelldatum: {}",
        "later": ["Fällig am {}", "Gültig bis: {}", "Nächster Termin: {}", "Vertragsende {}"],
        "birth": ["Geburtsdatum: {}", "Anna Adler, geb. {}", "Versicherte: Anna Adler, {}"],
        "told": ["Ihre Zahlung ist am {earlier} bei uns eingegangen.", "Wir buchen den Betrag am {later} ab."],
        "frame": ("Weber GmbH\nAm Bach 2\n29614 Soltau", "Sehr geehrte Frau Adler,", "Mit freundlichen Grüßen"),
    },
    "en": {
        "spellings": ["%-d %B %Y", "%B %-d, %Y", "%d-%b-%y", "%d/%m/%Y"],
        "own": ["{}", "Date: {}", "Date\n{}", "Date of issue: {}", "Issued {}"],
        "earlier": ["Your letter of {}", "Delivered: {}", "Member since {}", "Last payment {}"],
        "order": "Order date: {}",
        "later": ["Due date: {}", "Valid until {}", "Next appointment: {}", "Renewal date {}"],
        "birth": ["Date of birth: {}", "DOB {}", "Anna Adler, born {}"],
        "told": ["We received your payment on {earlier}.", "We will collect the amount on {later}."],
        "frame": ("Weber Ltd\n2 Mill Lane\nLeeds LS1 2HL", "Dear Ms Adler,", "Yours sincerely"),
    },
}


def generated(chance, language, own, *, dated):
    """A letter with other dates around its own, and up to 30 further pages."""
    parts = PARTS[language]
    spelling = chance.choice(parts["spellings"])

    def day(least, most):
        return (own + datetime.timedelta(chance.randint(least, most))).strftime(spelling)

    def told():
        return chance.choice(parts["told"]).format(earlier=day(-90, -1), later=day(1, 90))

    spans = {"earlier": (-400, -1), "later": (1, 400), "birth": (-25_000, -7000)}
    head = [chance.choice(parts[role]).format(day(*span)) for role, span in spans.items() if chance.random() < 0.5]
    if dated:
        head.append(chance.choice(parts["own"]).format(day(0, 0), town=chance.choice(TOWNS)))
        # With no other, an order's date may well be that of its confirmation.
        head += [parts["order"].format(day(-30, -1))] * chance.randint(0, 1)
    chance.shuffle(head)
    sender, salutation, closing = parts["frame"]
    body = [told() for _ in range(chance.randint(0, 2))]
    pages = ["\n".join(told() for _ in range(20)) for _ in range(chance.choice([0, 0, 1, 30]))]
    return "\f".join(["\n\n".join([sender, *head, salutation, *body, closing]), *pages])


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("language", PARTS)
def test_a_plain_letter_has_its_own_date_and_never_another(language, dated):
    chance = random.Random(1)
    for _ in range(300):
        own = RECEIVED - datetime.timedelta(chance.choice([chance.randint(0, 10), chance.randint(0, 5000)]))
        text = generated(chance, language, own, dated=dated)
        assert date_of(text) == (own.isoformat() if dated else ""), text[:600]


@pytest.mark.parametrize(
    "text",
    [
        "05.03.2024",
        "5 March 2024\nBoiler checked",
        "Quittung 05.03.2024",
        "Aktennotiz\nAnruf bei der Bank\n\n05.03.2024",
        "Von: Ida\nGesendet: Dienstag, 5. März 2024 09:12\nAn: Jo\n\nHallo Jo,\nanbei.\n\nVon: Jo\nDatum: 01.03.2024",
        "Lieferdatum    Rechnungsdatum    Kunde\n01.03.2024     05.03.2024        4471",
        "Lieferdatum\tRechnungsdatum\tKunde\n01.03.2024\t05.03.2024\t4471",
        "Invoice\n\nShip\tInvoice\tDue\nDate\tDate\tDate\n8 Mar 2024\t5 Mar 2024\t4 Apr 2024",
        "Date: 03/05/2024\nSigned on March 5, 2024",
    ],
)
def test_notes_mails_and_typed_tables_are_dated(text):
    assert date_of(text) == "2024-03-05"


def test_a_month_alone_is_no_date():
    assert date_of(f"April 2019\n\n{ENGLISH}") == ""


def test_a_letter_may_be_dated_a_few_days_ahead():
    assert date_of(f"Köln, 05.06.2026\n\n{GERMAN}") == "2026-06-05"


TABLE = [
    "#Weber GmbH",
    "",
    "Ihre Nachricht vom | Ablesung | Erstellt am | Abbuchung",
    " | 20.02.2024 | 05.03.2024 | 19.03.2024",
    "",
    "#Jahresabrechnung",
    "Wir haben den Verbrauch des letzten Jahres für Sie abgerechnet und danken für Ihr Vertrauen.",
]


@pytest.mark.parametrize("scan", [False, True])
def test_a_date_is_labelled_by_what_is_printed_above_it(scan):
    chance = random.Random(1)
    pdf = printed(Letter("", "", "", "", TABLE), chance)
    assert described(scanned(pdf, chance) if scan else pdf).doc_date == "2024-03-05"


@pytest.mark.parametrize("way", ["upright", "turned left", "upside down", "turned right", "filled in"])
def test_a_first_page_is_read_in_rows(way, tmp_path):
    canvas = Canvas(str(tmp_path / "form.pdf"), (600, 600))
    canvas.translate(300, 300)
    canvas.rotate({"turned left": 90, "upside down": 180, "turned right": 270}.get(way, 0))
    canvas.translate(-300, -300)
    for x, label, value in [(60, "Geboren", "17.02.1984"), (260, "Ausgestellt", "05.03.2024")]:
        canvas.drawString(x, 500, label)
        if way == "filled in":
            canvas.acroForm.textfield(value=value, x=x, y=480, width=100, height=16, borderWidth=0)
        else:
            canvas.drawString(x, 484, value)
    canvas.drawString(60, 440, "Wir danken Ihnen für die Nachricht und melden uns bald.")
    canvas.save()
    rows = Pdf().read(tmp_path / "form.pdf").pages[0].layout.splitlines()
    assert [row.split() for row in rows[:2]] == [["Geboren", "Ausgestellt"], ["17.02.1984", "05.03.2024"]]


def test_a_scanned_enclosure_does_not_change_how_the_first_page_is_read():
    rows = [
        "#Rabies Vaccination Certificate",
        "52 Spruce St, Salem, OR 97301 | Born: 05/14/2017",
        "Vaccine lot expires | Vaccinated | Revaccinate by | Certificate printed",
        "11/30/2021 | 02/19/2021 | 02/19/2024 | 02/22/2021",
        "This animal has been vaccinated as the law of the state requires.",
    ]
    pdf = printed(Letter("", "", "", "", rows), random.Random(1))
    assert described(paper.joined(pdf, paper.scan_pdf("Enclosure"))).doc_date == "2021-02-22"


def test_a_mail_is_dated_by_its_header_whatever_it_invites_to():
    mail = "Subject: E-ticket\nFrom: a@example.org\nDate: Wed, 17 Sep 2025 10:00:00 +0100\n\nDate of issue: 16SEP25"
    assert date_of(mail) == "2025-09-17"


@pytest.mark.parametrize("way", ["turned page", "margin", "form field"])
def test_a_date_outside_the_rows_is_found(way):
    canvas = Canvas(file := io.BytesIO())
    if way == "turned page":
        canvas.transform(0, 1, -1, 0, 590, 0)
    for row in range(8):
        canvas.drawString(60, 400 - 14 * row, "Wir danken Ihnen für die Nachricht und melden uns bald.")
    if way == "margin":
        canvas.transform(0, 1, -1, 0, 590, 0)
    if way == "form field":
        canvas.acroForm.textfield(value="Datum: 05.03.2024", x=60, y=550, width=200, height=20)
    else:
        canvas.drawString(60, 550, "Datum: 05.03.2024")
    canvas.save()
    assert described(file.getvalue()).doc_date == "2024-03-05"
