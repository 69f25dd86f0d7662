"""The table of queries: what people type, and exactly which letters they get."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ablage_events import database
from ablage_events.settings import DatabaseSettings
from tests.events.shelf import Shelf

LETTERS = {
    "beruf": "Ihre Berufshaftpflichtversicherung, Versicherungsschein-Nr. HV 471 108 15. Beitrag: 1.234,56 € jährlich.",
    "kfz": "Kfz-Versicherung für das Fahrzeug M-AB 1234. Ihre Police 88-4455/21 läuft ab dem 1. April 2022.",
    "miete": "Sehr geehrter Herr Müller, beide Mietverträge für die Häuser in der Lindenstraße enden am 14.03.2024.",
    "mueller": "Frau Mueller, Hauptstrasse 5: Kontoeröffnung. IBAN DE89 3704 0044 0532 0130 00 BIC COBADEFFXXX",
    "nfd": unicodedata.normalize("NFD", "Die Kündigung im Café Größe ist bestätigt. Gebühr 50 €."),
    "steuer": "Finanzamt Köln. Bescheid über Einkommensteuer 2023, Steuernummer 215/5678/9012. Erstattung 234,56 EUR",
    "bescheid": "Steuerbescheid für 2021 vom 2022-06-07. Konto DE02120300000000202051, Zeichen AZ20220815.",
    "strom": "Stadtwerke: Ihre Rechnung RE-2024-0815 für Strom und Erdgas. Telefon +49 (0)30 123 45-67\n10115 Berlin",
    "mahnung": "Mahnung zu zwei offenen Rechnungen über 2 500,00 und 99,- Euro. Rückfragen: 089/7654321",
    "split": "Die Neben-\nkostenabrechnung für Haus-\nund Grundbesitz kommt per E-Mail. Ver\u00adwal\u00adtung ﬁnal",
    "arzt": "Zahnarztrechnung für die Kinder, insgesamt drei Termine. Hinweis zur Beratung: Preise folgen.",
    "english": "Invoices for cancelled insurance policies. Total $1,999.90, due March 5, 2020. O'Brien's bookkeeping "
    "GB29NWBK60161331926819, EUR77,10",
    "ocr": "Garantieurkunde der Waschrnaschine, Ihre Beste11ung. Kaufvertraq mit Gewähr1eistung.",
    "muell": "Der Müll wird am Montag geholt. Hausnummer 50, Tonne 123456.",
    "world": "Договор аренды квартиры. 東京都の賃貸契約書. Yılmaz, Łukasz, Søren",
}

EXACT = {
    # Word forms
    "Rechnungen": "strom mahnung split arzt",
    "Vertrag": "miete",
    "Verträge": "miete",
    "Mietvertrag": "miete",
    "Haus": "miete split muell",
    "Kind": "arzt",
    "Kindern": "arzt",
    "kündigen": "nfd",
    "jährliche": "beruf",
    "Konten": "bescheid mueller",
    "Steuern": "steuer bescheid",
    "invoice": "english",
    "policy": "english",
    "cancel": "english",
    "insured": "english",
    "gekündigt": "nfd",
    # Parts of compounds
    "Haftpflicht": "beruf",
    "Haftpflichtversicherung": "beruf",
    "Versicherungen": "beruf kfz",
    "Miete": "miete",
    "Arzt": "arzt",
    "Gas": "strom",
    "Eröffnung": "mueller",
    "Einkommen": "steuer",
    "Nebenkosten": "split",
    "keeping": "english",
    # Accidental parts
    "Amt": "steuer",
    "Eis": "",
    "Rat": "",
    "Uhr": "",
    '"Reise"': "",
    # Spellings
    "Müller": "miete mueller",
    "Mueller": "miete mueller",
    "MULLER": "miete mueller",
    unicodedata.normalize("NFD", "Müller"): "miete mueller",
    "Straße": "miete mueller",
    "Lindenstrasse": "miete",
    "Hauptstraße 5": "mueller",
    "cafe groesse": "nfd",
    "Kündigung": "nfd",
    "Verwaltung final": "split",
    "yilmaz lukasz soren": "world",
    "договор": "world",
    "契約": "world",
    "契東": "",
    # Hyphens
    "Kfz-Versicherung": "kfz",
    "Kfz Versicherung": "kfz",
    "Kfzversicherung": "kfz",
    "Haftpflicht-Versicherung": "beruf",
    "Nebenkostenabrechnung": "split",
    "Grundbesitz Haus": "split",
    "Email": "split",
    "e-mail": "split",
    "O'Brien": "english",
    # Amounts
    "1234,56": "beruf",
    "1.234,56 €": "beruf",
    "1234.56": "beruf",
    "1 234,56": "beruf",
    "1.234": "beruf kfz",
    "234,56": "steuer",
    "-234,56": "steuer",
    "1234,57": "",
    "123456": "muell",
    "2500": "mahnung",
    "2.500,00": "mahnung",
    "99,00": "mahnung",
    "50,00": "nfd",
    "1999,9": "english",
    "77,10 Euro": "english",
    "123456 50": "muell",
    # Dates
    "14.03.2024": "miete",
    "14.3.24": "miete",
    "2024-03-14": "miete",
    "14. März 2024": "miete",
    "März 2024": "miete",
    "03/2024": "miete",
    "14.03.": "miete",
    "15.03.2024": "",
    "01.04.2022": "kfz",
    "7.6.2022": "bescheid",
    "05.03.2020": "english",
    "2022": "kfz bescheid",
    # References
    "DE89370400440532013000": "mueller",
    "de89 3704 0044 0532 0130 00": "mueller",
    "IBAN DE89 3704 0044 0532 0130 00": "mueller",
    "DE02 1203 0000 0000 2020 51": "bescheid",
    '"DE02 1203 0000 0000 2020 51"': "bescheid",
    "0000202051": "bescheid",
    "gb29 nwbk 6016 1331 9268 19": "english",
    "DE89 3704 0044 0532 0130 01": "",
    "DE89 0044 3704 0532 0130 00": "",
    "HV47110815": "beruf",
    "47110815": "beruf",
    "4711 0815": "beruf",
    "47110816": "",
    "4711081": "",
    "RE-2024-0815": "strom",
    "re 2024 0815": "strom",
    "RE20240815": "strom",
    "RE-2024-0816": "",
    "AZ 2022 0815": "bescheid",
    "21556789012": "steuer",
    "215/5678/9012": "steuer",
    "88445521": "kfz",
    "M-AB 1234": "kfz",
    "0301234567": "strom",
    "030 / 12 34 567": "strom",
    "+49 89 7654321": "mahnung",
    "7654321": "mahnung",
    # Operators and small words
    '"Herr Müller"': "miete",
    "„herr mueller“": "miete",
    '"Müller Herr"': "",
    '"Herr Müller': "miete",
    '"Rechnung"': "strom",
    "Müller -Frau": "miete",
    'Müller -"Herr Müller"': "mueller",
    "Versicherung -Haftpflicht": "kfz",
    "Versicherung -Kfz-Versicherung": "beruf",
    "die Rechnung von den Stadtwerken": "strom",
    "Müller Stadtwerke": "",
    "Müller*": "miete mueller",
    "§§§": "",
    # As one types
    "Stadtw": "strom",
    "Haftpfl": "beruf",
    "Rechnung St": "strom",
}

APPROXIMATE = {
    "Stadtwerek": ("strom", "Stadtwerke"),
    "Mahnnug": ("mahnung", "Mahnung"),
    "Fahrzueg": ("kfz", "Fahrzeug"),
    "Storm": ("strom", "Strom"),
    "Finanzamd 2023": ("steuer", "Finanzamt"),
    "Haftplicht": ("beruf", "Berufshaftpflichtversicherung"),
    "Nebenkostenabrechung": ("split", "Nebenkostenabrechnung"),
    "Waschmaschine": ("ocr", "Waschrnaschine"),
    "Bestellung": ("ocr", "Beste11ung"),
    "Gewährleistung": ("ocr", "Gewähr1eistung"),
    "Kaufvertrag": ("ocr", "Kaufvertraq"),
    "Garant1eurkunde": ("ocr", "Garantieurkunde"),
    "Steuerbescheid 2023": ("steuer", "Bescheid", "Einkommensteuer", "Steuernummer"),
    "Einkommensteuerbescheid": ("steuer", "Bescheid", "Einkommensteuer"),
    "Stromrechnung": ("strom", "Rechnung", "Strom"),
    "insurence": ("english", "insurance"),
}


@pytest.fixture(scope="module")
def shelf(postgres):
    engine = database.connect(DatabaseSettings(database_url=postgres.new_database()))
    database.migrate(engine)
    shelf = Shelf(engine)
    shelf.names = {shelf.add(text): name for name, text in LETTERS.items()}
    yield shelf
    engine.dispose()


@pytest.mark.parametrize(("q", "expected"), EXACT.items(), ids=list(EXACT))
def test_a_query_finds_exactly_these_letters(shelf, q, expected):
    answer = shelf.ask(q)
    assert sorted(shelf.names[document.id] for document in answer.documents) == sorted(expected.split())
    assert (answer.total_size, answer.approximate) == (len(expected.split()), False)
    assert all(any(part.match for part in document.snippet.parts) for document in answer.documents)


@pytest.mark.parametrize(("q", "expected"), APPROXIMATE.items(), ids=list(APPROXIMATE))
def test_a_typo_finds_the_similar_word_and_the_answer_says_so(shelf, q, expected):
    answer = shelf.ask(q)
    assert [*(shelf.names[document.id] for document in answer.documents), *answer.similar_words] == list(expected)
    assert answer.approximate


def test_a_typo_loosens_no_number_beside_it(shelf):
    assert shelf.find("Finanzamd 2033") == []


@pytest.mark.parametrize("q", ["", "  ", '"', "-", "*", '""'])
def test_a_query_of_nothing_but_operators_lists_everything(shelf, q):
    assert shelf.ask(q).total_size == len(LETTERS)


def test_excluding_alone_lists_the_rest(shelf):
    assert shelf.ask("-Müller").total_size == len(LETTERS) - 2


PIECES = [
    *"\"'\\-&|!():*%_<>^#=,./+ \0\n",
    "a",
    "Müller",
    "rechnung",
    "12",
    "2024",
    "ß",
    "İ",
    "ͅ",
    "東",
    "٣",
    "½",
    "März",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text())
def test_no_input_is_an_error(shelf, q):
    assert shelf.ask(q, facets=True).total_size <= len(LETTERS)


@pytest.mark.parametrize("q", ["x" * 100_000, "7 " * 5000, "-".join(LETTERS) * 20, " ".join(LETTERS.values())], ids=len)
def test_a_huge_query_is_no_error(shelf, q):
    assert shelf.find(q) == []
