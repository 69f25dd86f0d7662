"""The pure rules about text, and about OCR's readings."""

import base64
import random
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ablage_pipeline.reading.garble import is_garbled
from ablage_pipeline.reading.ocr.lines import Line, Word, fuse, text_of
from ablage_pipeline.reading.text import join_split_words, merge, tidy, words
from benchmarks.sheets import ENGLISH, GERMAN


@given(st.text())
def test_a_tidy_page_has_no_form_feed_or_nul_and_stays_as_it_is(text):
    assert not set(tidy(text)) & {"\f", "\0", "\r"}
    assert tidy(tidy(text)) == tidy(text)


def test_ligatures_are_undone_and_units_are_kept():
    assert tidy("O\ufb03ce mit 20 m² fu\u0308r ½ Jahr") == "Office mit 20 m² für ½ Jahr"


@pytest.mark.parametrize(
    ("printed", "joined"),
    [
        ("die Versi-\ncherung zahlt", "die Versi\xadcherung\nzahlt"),
        ("die Ver-\nsi-\ncherung", "die Ver\xadsi\xadcherung"),
        ("die Kfz-\nSteuer steigt", "die Kfz-Steuer\nsteigt"),
        ("der Ein-\nund Ausgang", "der Ein-\nund Ausgang"),
        ("Summe 12,-\nzahlbar", "Summe 12,-\nzahlbar"),
        ("Rabatt 5,00-\nSumme 7,00", "Rabatt 5,00-\nSumme 7,00"),
    ],
)
def test_words_split_at_a_line_end_are_joined(printed, joined):
    assert join_split_words(printed) == joined


@pytest.mark.parametrize(
    "text",
    [
        "Herbstschwimmkurs, Angstschweiß und Selbstschutz: Geschäftsführer Schmidt, GmbH",
        "IBAN DE89370400440532013000 BIC COBADEFFXXX USt-IdNr. DE123456789 HRB 4711",
        "01.02. -12,50 € 02.02. +1.300,00 € (3 %) *** ------- ........ 7",
        "https://example.org/a?b=c&d=e max.mustermann@example.org",
        "(3%) (+4%) (-1%) <5%) 12,-€",
        r"if (a||b) { f(x[i]); }); // C:\Users\me <a>b</a> ${x}=>{[]};",
        "\uf0b7 Milch \uf0b7 Brot \uf0b7 Käse",
        "Счёт за электроэнергию 电费账单 فاتورة الكهرباء बिजली का बिल",
        "Szczęśliwego nowego roku, příští čtvrtek, günaydın öğrenci",
    ],
)
def test_real_text_is_not_garbled(text):
    assert not is_garbled(text)


@given(st.integers(), st.integers(1, 20))
def test_ids_hashes_and_codes_are_not_garbled(seed, count):
    rng = random.Random(seed)
    codes = (
        str(uuid.UUID(bytes=rng.randbytes(16))),
        rng.randbytes(4).hex(),
        base64.b64encode(rng.randbytes(20)).decode(),
    )
    assert not is_garbled(" ".join(codes * count))
    assert not is_garbled(f"Ihr Schreiben mit dem Zeichen {codes[0]} ist angekommen.", scanned=True)


def test_glyphs_numbered_as_they_first_appear_are_garbled():
    for text in ("Phone", " ".join(GERMAN["sentence"]), " ".join(ENGLISH["sentence"])):
        order = list(dict.fromkeys(text))
        assert is_garbled("".join(chr(0x21 + order.index(letter)) for letter in text))


@pytest.mark.parametrize("shift", [-29, -1, 1, 3, 0x80, 0xF000])
@pytest.mark.parametrize("phrases", [GERMAN, ENGLISH], ids=["de", "en"])
def test_text_through_a_broken_font_map_is_garbled(phrases, shift):
    text = " ".join(phrases["sentence"])
    assert is_garbled("".join(letter if letter == " " else chr(ord(letter) + shift) for letter in text))


LINES = st.lists(st.lists(st.sampled_from(["Miete", "Strom", "Gas", "12", "März"]), max_size=4).map(" ".join)).map(
    "\n".join
)


@given(LINES, LINES)
def test_a_merge_keeps_every_word_of_the_pages_own_text(own, recognised):
    assert set(words(own)) <= set(words(merge(own, recognised)))
    assert merge(own, own) == own


def test_garbled_text_gives_way_only_to_language():
    assert merge("V|e~en D4nk f|jr", "Vielen Dank für") == "Vielen Dank für"
    assert merge("k7x2qq9w1 zz|x~k4", "k7x2qq9wl zz|x~k4").startswith("k7x2qq9w1")


def line(top, *words):
    return Line(
        [Word(text, confidence, left, top, left + 10 * len(text), top + 20) for text, confidence, left in words]
    )


def test_two_readings_fuse_into_the_surer_words_in_the_order_of_the_first():
    first = [line(0, ("Sumne", 40, 0), ("12,50", 95, 100)), line(60, ("Dan", 50, 0), ("ke", 30, 35))]
    second = [line(60, ("Danke", 90, 0)), line(30, ("Bar", 90, 0)), line(0, ("Summe", 90, 0), ("72,50", 60, 100))]
    assert text_of(fuse(first, second)) == "Summe 12,50\nBar\nDanke"
