"""Title, language and correspondent by the built-in rules."""

import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ablage_pipeline.rules import describe
from ablage_pipeline.rules.sheet import Sheet
from ablage_pipeline.rules.title import MAX_CHARACTERS
from tests.llm_server import LETTER

RECEIVED = datetime.date(2026, 6, 1)
BODY = "Sehr geehrte Frau Adler,\n\nwir danken Ihnen für die Nachricht.\n\nMit freundlichen Grüßen\n"
READER = "Frau\nAnna Adler\nSeeweg 4\n88131 Lindau\n"


def described(text, filename="scan_0042.pdf", known=()):
    return describe(text, filename, known, RECEIVED)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (LETTER, "Jahresabrechnung Strom"),
        (f"{READER}\nLindau, 05.03.2024\n\nIhr Stellplatz im Hof\n\n{BODY}", "Ihr Stellplatz im Hof"),
        ("Subject: AW: Fwd: Schlüssel\nFrom: Ida <ida@example.org>\n\nHallo", "Schlüssel"),
        ("Dear Mr Hill\nBoiler service\nWe will come on Monday.", "Boiler service"),
        ("R E C H N U N G\n\nDatum:\nRechnungsnummer:\n\n05.03.2024\nRE-2024-17", "Rechnung RE-2024-17"),
        ("Angebot Nr. 778 vom 05.03.2024", "Angebot Nr. 778"),
        ("Weber GmbH\n\nQuittung\n\nBetrag dankend erhalten", "Quittung von Weber GmbH"),
        (f"Weber GmbH\n\n{READER}\n{BODY}", "Schreiben von Weber GmbH"),
        ("Sehr geehrte Damen und Herren,\nhiermit kündige ich zum Monatsende.", "Kündigung"),
        ("17\nLinsensuppe mit Speck\n250 g Linsen", "Linsensuppe mit Speck"),
        ("Weber GmbH\nGroßes Sommerfest\nMit Musik", "Großes Sommerfest"),
        ("Weber Ltd\n\nTAX INVOICE\n\nPlease pay the total", "Tax Invoice from Weber Ltd"),
        ("Handelsrechnung (380) Nr. 47 vom 05.03.2018\n\nBetreff:  Hinweise", "Handelsrechnung (380) Nr. 47"),
        (f"{READER}Vertrag Nr. 5512\nBetreff: Umzug nach Ulm\n{BODY}", "Umzug nach Ulm"),
        (f"{READER}\nKaufvertrag vom 08.11.2014\n\nIhr Ecksofa Malmö\n{BODY}", "Ihr Ecksofa Malmö"),
        (f"{READER}\nAntrag vom\n21.08.2017\n\nErlaubnis für ein Gerüst\nSie gilt.", "Erlaubnis für ein Gerüst"),
        ("Hill School\n2 Mill Lane, York YO1 7HH\nSports Day Arrangements\nBring a hat.", "Sports Day Arrangements"),
        (f"{READER}\nHilfe zur Pflege für Emma Dörr, geb. 30.07.1939\n{BODY}", "Hilfe zur Pflege für Emma Dörr"),
        (
            "Walter Brandt\n\nCedar Rapids, Iowa\n\nDear Ann,\nI am well.\nLove\nWalter Brandt",
            "Letter from Walter Brandt",
        ),
        (
            "Backstube Korn\nRing 1\n88131 Lindau\nRoggenbrot\nSumme 3,20\nMwSt 0,21\n08:15",
            "Kassenbon von Backstube Korn",
        ),
        ("Bescheid für 2019\nüber Einkommensteuer\n\nFestsetzung", "Bescheid für 2019 über Einkommensteuer"),
        (f"Betr.: Becker, Hans, 23.07.1958\n\nMRT des rechten Knies\n{BODY}", "MRT des rechten Knies"),
        ("Weber Ltd\n\nANN HILL\nTop Farm\n\nDear Ms Hill,\nWe have your letter.", "Letter from Weber Ltd"),
        ("Subject: Flat 4\nFrom: Ida <ida@example.org>\nDate: 5 Mar 2024 10:15\n\nTotal for the year", "Flat 4"),
        ("", ""),
    ],
)
def test_the_title_is_what_a_person_would_write(text, title):
    assert described(text).title == title


@pytest.mark.parametrize(
    ("filename", "telling"),
    [
        ("Omas Rezepte.pdf", True),
        ("IMG_2041.jpg", False),
        ("Gescanntes Dokument 3.pdf", False),
        ("deadbeef01.pdf", False),
    ],
)
def test_first_words_give_way_to_a_telling_file_name(filename, telling):
    assert described("Linsen waschen und kochen", filename).title == ("" if telling else "Linsen waschen und kochen")


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Bitte zahlen Sie den Betrag in den nächsten Tagen auf unser Konto."),
        ("de", "Summe 3,69\nRückgeld 1,31\nMwSt 0,24"),
        ("en", "Please pay the amount to our account in the next few days."),
        ("fr", "Veuillez régler le montant sur notre compte dans les prochains jours."),
        ("nl", "Wilt u het bedrag in de komende dagen op onze rekening overmaken? Dat is voor ons van belang."),
        ("it", "La preghiamo di pagare l'importo della fattura sul nostro conto nei prossimi giorni."),
        ("es", "Le rogamos que pague el importe en nuestra cuenta en los próximos días."),
        ("pt", "Pedimos que faça o pagamento do valor na nossa conta, se ainda não o fez."),
        ("pl", "Prosimy o wpłatę kwoty na nasze konto, jeśli nie jest to problem dla Państwa."),
        ("tr", "Lütfen tutarı birkaç gün içinde hesabımıza yatırın ve bu konuda bize bilgi verin."),
        ("sv", "Vi ber dig att betala beloppet till vårt konto och tackar för din beställning."),
        ("ru", "Просим вас оплатить счет, если вы это ещё не сделали, и сообщить нам, что всё в порядке."),
        ("el", "Παρακαλούμε να πληρώσετε το ποσό στον λογαριασμό μας."),
        ("ja", "請求書をお送りしますので、ご確認ください。"),
        ("", "Tafadhali lipa kiasi hicho kwenye akaunti yetu katika siku chache zijazo."),
        ("", "4711 0815 XK-12"),
    ],
)
def test_the_language_is_named_or_left_empty(language, text):
    assert described(text).language == language


@pytest.mark.parametrize(
    ("text", "known", "name"),
    [
        (LETTER, [], "Stadtwerke Lindau GmbH"),
        (LETTER, ["Lindau", "STADTWERKE LINDAU"], "STADTWERKE LINDAU"),
        (f"Blumen Müller · Ring 1 · 88131 Lindau\nAtelier Nord GmbH\n\n{BODY}", ["Blumen Mueller"], "Blumen Mueller"),
        (f"TSV Eichenau 1925 e.V.\n\n{BODY}", [], "TSV Eichenau 1925 e.V."),
        ("Möbel Rieger KG\nVerkäufer: Herr Blum", [], "Möbel Rieger KG"),
        ("From: Ida Roth <ida@example.org>\nSubject: Hallo", [], "Ida Roth"),
        (f"{READER}\n{BODY}Ihre Nordlicht Versicherung AG", [], "Nordlicht Versicherung AG"),
        (f"{READER}\n{BODY}Ihr Team von Funkel", ["Funkel"], "Funkel"),
        (f"{READER}\n{BODY}Bankverbindung: Sparkasse Lindau", ["Sparkasse Lindau", "Anna Adler"], ""),
        (f"Autohaus Vierling\nKundenbetreuung · Ring 1 · 88131 Lindau\n{READER}{BODY}", [], "Autohaus Vierling"),
        (f"Schöner Wohnen\nFarben Kranz · Ring 1 · 88131 Lindau\n{READER}{BODY}", [], "Farben Kranz"),
        ("Sunward Holidays\nRefund Credit Note\nValue £186.00", [], "Sunward Holidays"),
        ("Brightmoor Appliances\nTwo-Year Limited Warranty", [], "Brightmoor Appliances"),
        ("Planwerk Dressel\nHausmitteilung\nAn: alle\nVon: Geschäftsleitung", [], "Planwerk Dressel"),
        ("From: Mortlake Books [orders@example.org]\nSubject: Returns", [], "Mortlake Books"),
        ("From: orders@example.org\nSubject: Returns", [], "orders@example.org"),
        (f"Abteilung Steuern und Abgaben\nStadt Lindau\n\n{READER}\n{BODY}", [], "Stadt Lindau"),
        (f"Fachbereich Finanzen{' ' * 50}Landkreis Lindau\n\n{READER}\n{BODY}", [], "Landkreis Lindau"),
        ("Member Services\nTay Credit Union\n\nMr Hill\n2 Mill Lane\nYork YO1 7HH", [], "Tay Credit Union"),
        (f"Seite 1 von 2\nKOPIE\n\nAutohaus Vierling\n\n{READER}\n{BODY}", [], "Autohaus Vierling"),
    ],
)
def test_the_correspondent_is_the_sender_as_the_archive_spells_it(text, known, name):
    assert described(text, known=known).correspondent == name


INVOICE = "Rechnung 17\n" + "Schraube  0,10\n" * 12


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"Metallbau Gisler GmbH\nSeeweg 4\n88131 Lindau\n\n{INVOICE}", ""),
        (f"Metallbau Gisler GmbH\nz. Hd. Frau Adler\nSeeweg 4, 88131 Lindau\n\n{INVOICE}", ""),
        (f"Anna Adler\nSeeweg 4\n88131 Lindau\n\n{INVOICE}", ""),
        (f"Energie für Generationen\n\n{READER}\n{BODY}", ""),
        (f"Kundenbetreuung · Ring 1 · 88131 Lindau\n{READER}\n{BODY}", ""),
        (f"{READER}\n{INVOICE}Hafenbank AG · Ring 1 · 88131 Lindau", ""),
        (f"{READER}\n{INVOICE}Eisen Roth KG · Sitz Lindau · HRA 17", "Eisen Roth KG"),
        (f"Gisler GmbH\nSeeweg 4, 88131 Lindau\n\n{INVOICE}Eisen Roth KG\nRing 1", "Eisen Roth KG"),
    ],
)
def test_under_a_logo_without_text_only_the_foot_names_the_sender(text, name):
    assert described(text).correspondent == name


@pytest.mark.parametrize(
    "text",
    [
        "Table of Contents\nHeading.......1\nSecond Heading.......2\n\nHeading\nDocument text.",
        "Shared Media Database\n\nThis paper describes how the programs of a desktop can share what they know.",
        "Omas Apfelkuchen\n\n500 g Mehl\n4 Eier\nDen Teig eine Stunde ruhen lassen und dann ausrollen.",
        "Terms\n\nAny form that a person prefers,\nincluding but not limited\nto source code.",
    ],
)
def test_a_note_or_a_manual_has_no_sender(text):
    assert described(text).correspondent == ""


@pytest.mark.parametrize("town", ["Ottawa ON K1N 5X2", "BELMONT VIC 3216", "Galway H91 E2C5"])
def test_an_address_abroad_is_neither_sender_nor_title(town):
    details = described(f"Harbour Cafe Ltd\n88 Rideau Street\n{town}\n\nYour new meter\nDear Sirs,\nWe will call.")
    assert (details.correspondent, details.title) == ("", "Your new meter")


@pytest.mark.parametrize("filler", ["01.02.2024 ", "a", "Datum:\n\n", "\f", "Zeile 01.02.2024\n"])
def test_only_a_bounded_part_of_a_huge_text_is_read(filler):
    text = LETTER + filler * 500_000
    assert len(Sheet.of(text).text) < 10_000
    assert described(text).doc_date == "2024-03-12"


PIECES = [
    *LETTER.splitlines(),
    "\n",
    "\n\n",
    "\f",
    "  ",
    ":",
    ",",
    "Datum",
    "Date:",
    "1.2.24",
    "Rechnung",
    "Von: ",
    "<",
    "\x00",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=40), st.text(), st.lists(st.text(), max_size=3))
def test_any_text_is_described_with_values_that_can_be_stored(pieces, filename, known):
    details = described("".join(pieces), filename, known)
    assert len(details.title) <= MAX_CHARACTERS
    assert not {"\x00", "\n"} & set(details.title)
    assert not details.doc_date or details.doc_date < "2026-07-03"


def test_a_page_that_begins_in_mid_sentence_has_no_sender():
    text = "neue Landwirtschaft ihre schönsten Früchte\nträgt, zeigt sich erst nach Jahren."
    assert describe(text, "scan.pdf", [], RECEIVED).correspondent == ""
