"""Which of a document's dates is its own."""

import datetime
import random

import pytest

from ablage_pipeline.rules import describe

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
