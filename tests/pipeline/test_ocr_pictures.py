"""Pictures of every kind, and pages that are turned, worn or badly lit."""

import io
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from PIL.PngImagePlugin import PngInfo

from ablage_pipeline.work import GiveUp
from benchmarks.sheets import letter, recall
from tests import paper, wear
from tests.desk import Desk

NOTE = "Bitte prüfen Sie die beigefügte Abrechnung\nund überweisen Sie den offenen Betrag\nbis zum Ende des Monats."
RECEIPT = "BAECKEREI SONNE\nHAUPTSTRASSE 17\nROGGENBROT 4,20\nKAFFEE GROSS 3,10\nSUMME EUR 7,30\nVIELEN DANK"


def read(image, format="PNG", **options):
    mime_type = {"HEIF": "image/heic", "MPO": "image/jpeg"}.get(format, f"image/{format.lower()}")
    return Desk(paper.saved(image, format, **options), mime_type).read()


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def on_nothing(page, colour):
    return Image.merge("LA", (Image.new("L", page.size, colour), ImageOps.invert(page)))


def deep(page, bits):
    return Image.fromarray((np.asarray(page, np.uint16) // 2 + 64) << (bits - 8))


KINDS = {
    "webp": lambda page: read(page, "WEBP"),
    "cmyk": lambda page: read(page.convert("CMYK"), "JPEG"),
    "palette": lambda page: read(page.convert("P")),
    "black on transparent": lambda page: read(on_nothing(page, 0)),
    "white on transparent": lambda page: read(on_nothing(page, 255).convert("RGBA")),
    "dark screen": lambda page: read(ImageOps.invert(page)),
    "16-bit png": lambda page: read(deep(page, 16)),
    "12 bits in a 16-bit tiff": lambda page: read(deep(page, 12), "TIFF"),
    "10-bit heic": lambda page: read(deep(page, 16), "HEIF"),
    "tiled heic": lambda page: read(page.convert("RGB"), "HEIF", tile_size=256),
    "fax": lambda page: read(
        page.resize((page.width, page.height // 2)).convert("1", dither=0), "TIFF", dpi=(204, 98), compression="group3"
    ),
    "mirrored by exif": lambda page: read(page.transpose(Image.Transpose.TRANSPOSE), "JPEG", exif=exif(5)),
    "mirrored by its tiff tag": lambda page: read(page.transpose(Image.Transpose.TRANSPOSE), "TIFF", exif=exif(5)),
    "invalid exif orientation": lambda page: read(page, "JPEG", exif=exif(0)),
    "broken exif": lambda page: read(page, "JPEG", exif=b"Exif\0\0MM\0*\xff\xff"),
    "jpeg with a second picture": lambda page: read(page, "MPO", save_all=True, append_images=[page.reduce(4)]),
    "screenshot": lambda _: read(paper.page_image(NOTE, 80)),
    "1200 dpi": lambda _: read(paper.page_image(NOTE, 1200)),
    "faded": lambda page: read(page.point(lambda value: 195 + value // 5)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_picture_is_read(kind):
    desk = KINDS[kind](paper.page_image(NOTE))
    assert desk.words.split() == NOTE.split()
    assert desk.index().has_preview


@pytest.mark.parametrize("format", ["JPEG", "HEIF"])
def test_the_preview_of_a_photo_is_upright_and_tells_nothing_of_the_camera(format):
    desk = Desk(
        paper.saved(Image.new("RGB", (400, 200)), format, exif=exif(6)),
        f"image/{format.lower().replace('heif', 'heic')}",
    )
    desk.index()
    preview = Image.open(io.BytesIO(desk.preview))
    assert (preview.size, dict(preview.getexif())) == ((200, 400), {})


def test_a_png_with_megabytes_of_metadata_is_read():
    metadata, file = PngInfo(), io.BytesIO()
    metadata.add_itxt("XML:com.adobe.xmp", "<ancestor/>" * 300_000, zip=True)
    paper.page_image("Quittung vom Markt").save(file, "PNG", pnginfo=metadata)
    assert Desk(file.getvalue(), "image/png").read().words == "Quittung vom Markt"


def test_each_page_of_a_tiff_is_a_page():
    assert Desk(paper.tiff_file("Erste Seite", "", "Dritte Seite"), "image/tiff").read().pages == [
        "Erste Seite",
        "",
        "Dritte Seite",
    ]


def test_the_main_picture_of_a_heic_comes_first():
    other, main = (paper.page_image(text).convert("RGB") for text in ("Nebenbild hier", "Hauptbild dort"))
    desk = read(other, "HEIF", save_all=True, append_images=[main], primary_index=1)
    assert desk.pages == ["Hauptbild dort", "Nebenbild hier"]


@pytest.mark.parametrize("degrees", [90, 180, 270, 7, -25, 186])
@pytest.mark.parametrize("text", [NOTE, RECEIPT], ids=["prose", "capitals"])
def test_a_turned_page_is_read(text, degrees):
    scan = wear.scanned(paper.page_image(text), random.Random(degrees), skew=degrees)
    assert Desk(paper.pictures_pdf([scan])).read().words.split() == text.split()


@pytest.mark.parametrize("seed", [1, 2])
def test_a_tilted_photo_with_a_hard_shadow_is_read(seed):
    rng = random.Random(seed)
    sheet, text = letter(rng, dpi=200)
    assert recall([read(wear.photographed(sheet, rng), "JPEG").words], [text]) >= 0.97


def test_a_receipt_printed_in_dots_is_read_line_by_line():
    slip = np.array(paper.page_image(RECEIPT, 300))
    slip[::4], slip[:, ::4] = 255, 255
    assert read(Image.fromarray(slip)).words.split() == RECEIPT.split()


def test_scanned_columns_keep_their_order_and_split_words_are_joined():
    left = (
        "Die linke Spalte beginnt mit dem Vertrag,\n" * 3
        + "danach nennt sie noch die Hausratversi-\ncherung und endet mit einem Schlusswort."
    )
    right = "Erst jetzt folgt der zweite Teil des Textes.\n" * 5
    page = Image.new("L", (1600, 340), 255)
    for place, column in ((0, left), (780, right)):
        page.paste(paper.page_image(column), (place, 0))
    assert read(page).words.split() == (left.replace("-\n", "\xad") + " " + right).split()


def test_words_on_tinted_boxes_are_not_left_out():
    page = Image.new("L", (1500, 900), 255)
    page.paste(paper.page_image(" ".join([NOTE.replace("\n", " ")] * 2)), (0, 0))
    page.paste(paper.page_image("Gesamtbetrag fällig").point(lambda value: value * 0.45), (60, 350))
    page.paste(paper.page_image("Kundennummer angeben").point(lambda value: 255 - value * 0.8), (760, 600))
    text = read(page).words
    assert "Gesamtbetrag fällig" in text
    assert "Kundennummer angeben" in text


def test_a_speckled_fax_is_read():
    page = np.array(paper.page_image(f"{NOTE}\n" * 4, 240))
    page[np.random.default_rng(1).random(page.shape) < 0.02] = 0
    assert recall([read(Image.fromarray(page).convert("1", dither=0), "TIFF").words], [f"{NOTE}\n" * 4]) >= 0.95


def test_the_small_print_of_a_poster_is_read():
    poster = Image.new("L", (3000, 2000), 255)
    poster.paste(paper.page_image("Sommerfest\nder Nachbarn", 2000), (-400, -500))
    poster.paste(paper.page_image("Beginn um acht Uhr", 200), (200, 1700))
    assert read(poster).words.split() == ["Sommerfest", "der", "Nachbarn", "Beginn", "um", "acht", "Uhr"]


def test_umlauts_survive_beside_english_words():
    text = "Wir haben Ihre Bestellung heute erhalten und danken Ihnen sehr für den Auftrag.\n" * 2
    text += "Shipping through Tübingen\nThroughput Brückner"
    assert read(paper.page_image(text)).words.split() == text.split()


def test_a_photo_without_text_gives_none():
    blots = np.random.default_rng(1).integers(0, 256, (60, 80), np.uint8)
    desk = read(Image.fromarray(blots).resize((800, 600), Image.Resampling.BICUBIC))
    assert (desk.words, desk.methods) == ("", ["ocr"])


def test_writing_that_cannot_be_read_is_filed_as_unread():
    rng, page = random.Random(1), Image.new("L", (700, 260), 255)
    for left in range(40, 660, 20):
        for top in range(40, 220, 50):
            ImageDraw.Draw(page).line([(left + rng.randrange(16), top + rng.randrange(24)) for _ in range(9)], 0, 2)
    desk = read(page)
    assert (desk.words, desk.methods) == ("", ["unread"])


def test_a_corrupt_picture_fails_for_good():
    content = paper.image_file(NOTE, "JPEG")
    for broken in (content[:20], content[: len(content) // 2]):
        with pytest.raises(GiveUp, match="corrupt"):
            Desk(broken, "image/jpeg").read()
