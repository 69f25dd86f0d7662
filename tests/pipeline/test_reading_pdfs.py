"""Which pages of a PDF need OCR, and what comes of PDFs that are locked, odd or damaged."""

import io
import random

import pikepdf
import pytest
from fontTools.pens.reportLabPen import ReportLabPen
from fontTools.ttLib import TTFont
from PIL import Image
from reportlab.graphics import renderPDF
from reportlab.graphics.shapes import Drawing, Path
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from ablage_common.errors import CannotStart
from ablage_pipeline.work import GiveUp
from tests import paper, wear
from tests.desk import Desk

LETTER = (
    "Sehr geehrte Frau Brückner,\nwir bestätigen die Kündigung Ihres Vertrags\nzum Ende des Jahres und danken Ihnen."
)
STAMP = "Eingang 4711"


def drawn(draw, size=(330, 120)):
    file = io.BytesIO()
    canvas = Canvas(file, size)
    draw(canvas)
    canvas.save()
    return file.getvalue()


def place(canvas, image, left=0, top=120):
    width, height = (pixels * 72 / 200 for pixels in image.size)
    canvas.drawImage(ImageReader(image), left, top - height, width, height)


def scan_with_layer(layer):
    def draw(canvas):
        place(canvas, paper.page_image(LETTER))
        block = canvas.beginText(24, 85.5)
        block.setFont("Helvetica", 12.4, paper.LEADING)
        block.setTextRenderMode(3)
        block.textLines(layer)
        canvas.drawText(block)

    return drawn(draw)


def changed(content, change, **options):
    with pikepdf.open(io.BytesIO(content)) as pdf:
        change(pdf)
        return paper.saved_pdf(pdf, **options)


def test_only_the_scanned_pages_of_a_mixed_document_cost_ocr():
    content = paper.joined(
        paper.text_pdf("Erste Seite", ""), paper.scan_pdf("Dritte Seite"), paper.text_pdf("Vierte Seite")
    )
    desk = Desk(content).read()
    assert desk.pages == ["Erste Seite", "", "Dritte Seite", "Vierte Seite"]
    assert desk.methods == ["text", "blank", "ocr", "text"]
    assert [(page.page, page.confidence > 80) for page in desk.recognised.pages] == [(3, True)]


def test_a_scan_with_a_stamp_is_read_and_keeps_the_stamp():
    def draw(canvas):
        place(canvas, paper.page_image(LETTER))
        canvas.drawString(24, 8, STAMP)

    text = Desk(drawn(draw)).read().words
    assert LETTER in text.replace("\n\n", "\n")
    assert text.count(STAMP) == 1


def test_text_in_a_picture_is_added_to_the_pages_own():
    def draw(canvas):
        canvas.drawString(24, 100, "Anbei der Beleg Nr. Il1O0 vom Bäcker")
        place(canvas, paper.page_image("Zwölf Brötchen und ein Roggenbrot"), top=80)

    assert Desk(drawn(draw)).read().words.split("\n\n") == [
        "Anbei der Beleg Nr. Il1O0 vom Bäcker",
        "Zwölf Brötchen und ein Roggenbrot",
    ]


def test_a_letter_on_a_pictured_letterhead_costs_no_ocr():
    letterhead = Image.new("RGB", (1654, 2339), "ivory")
    letterhead.paste(paper.page_image("Stadtwerke"), (1200, 0))

    def draw(canvas):
        place(canvas, letterhead, top=842)
        block = canvas.beginText(60, 700)
        block.textLines(LETTER)
        canvas.drawText(block)

    assert Desk(drawn(draw, (595, 842))).read().methods == ["text"]


def test_a_good_ocr_layer_costs_no_ocr():
    assert Desk(scan_with_layer(LETTER)).read().methods == ["text"]


@pytest.mark.parametrize(
    "layer",
    [
        "Sehr geehrte",
        "S3hr g3e|hrt3 Fr~u Brvckn3r,\nw1r b~st;:t1g3n d1e K|jnd1g~ng lhrs Vrtrgs\nzvm ~nd3 d3s J~hr3s ,;'~.",
    ],
    ids=["partial", "garbled"],
)
def test_a_poor_ocr_layer_is_replaced(layer):
    assert Desk(scan_with_layer(layer)).read().words.split() == LETTER.split()


@pytest.mark.parametrize("shift", [-29, 3, 0xE000], ids=["glyph numbers", "shifted letters", "private use"])
def test_a_broken_font_map_is_read_by_ocr(shift):
    def break_map(pdf):
        ranges = f"1 beginbfrange <21> <f0> <{0x21 + shift:04x}> endbfrange"
        pdf.pages[0].Resources.Font.F1.ToUnicode = pdf.make_stream(ranges.encode())

    assert Desk(changed(paper.text_pdf(LETTER), break_map)).read().words.split() == LETTER.split()


def test_outlined_text_is_read_beside_real_text():
    def draw(canvas):
        canvas.drawString(24, 8, STAMP)
        for row, line in enumerate(LETTER.splitlines()):
            for column, word in enumerate(line.split()[:3]):
                outline(canvas, word, 10 + 100 * column, 95 - 22 * row)

    text = Desk(drawn(draw)).read().words
    assert "bestätigen" in text
    assert STAMP in text


def outline(canvas, word, left, bottom):

    with TTFont(paper.FONT) as font:
        glyphs, names = font.getGlyphSet(), font.getBestCmap()
        for letter in word:
            glyph, pen = glyphs[names[ord(letter)]], ReportLabPen(glyphs, Path(strokeColor=None, fillColor="black"))
            glyph.draw(pen)
            renderPDF.draw(Drawing(1, 1, pen.path, transform=(0.006, 0, 0, 0.006, 0, 0)), canvas, left, bottom)
            left += 0.006 * glyph.width


def test_the_scanned_back_of_a_sheet_is_blank():
    back = wear.scanned(Image.new("RGB", (800, 1100), "white"), random.Random(1))
    desk = Desk(paper.pictures_pdf([back])).read()
    assert (desk.words, desk.methods) == ("", ["blank"])


def test_forced_ocr_reads_every_page_whatever_text_it_has():
    desk = Desk(
        paper.joined(scan_with_layer(LETTER.replace("Kündigung", "Erneuerung")), paper.text_pdf("Anlage"))
    ).read()
    assert "Erneuerung" in desk.words
    assert desk.ocr().words.split() == [*LETTER.split(), "Anlage"]
    assert desk.methods == ["ocr", "ocr"]


def test_columns_keep_their_order_and_split_words_are_joined():
    def draw(canvas):
        for left, column in (
            (10, "Die linke Spalte nennt die Ver-\nsicherung und\nendet hier."),
            (190, "Die rechte\nfolgt ihr\ndanach."),
        ):
            block = canvas.beginText(left, 100)
            block.setFont("Helvetica", 9)
            block.textLines(column)
            canvas.drawText(block)

    text = " ".join(Desk(drawn(draw)).read().words.split())
    assert text == "Die linke Spalte nennt die Versicherung und endet hier. Die rechte folgt ihr danach."


def test_what_is_filled_into_a_form_is_read():
    def draw(canvas):
        canvas.drawString(10, 100, "Name des Antragstellers")
        canvas.acroForm.textfield(name="name", value="Erika Mustermann", x=10, y=40, height=20)
        canvas.showPage()

    assert "Erika Mustermann" in Desk(drawn(draw)).read().words


def sign(pdf):
    field = pikepdf.Dictionary(FT=pikepdf.Name.Sig, T="signature", V=pikepdf.Dictionary(Type=pikepdf.Name.Sig))
    pdf.Root.AcroForm = pikepdf.Dictionary(SigFlags=3, Fields=[pdf.make_indirect(field)])


def tag(pdf):
    pdf.Root.MarkInfo = pikepdf.Dictionary(Marked=True)
    pdf.Root.StructTreeRoot = pikepdf.Dictionary(Type=pikepdf.Name.StructTreeRoot)


def rotate(pdf):
    for page in pdf.pages:
        page.Rotate = 90


ODDITIES = {
    "signed": lambda content: changed(content, sign),
    "tagged": lambda content: changed(content, tag),
    "rotated": lambda content: changed(content, rotate),
    "owner password": lambda content: paper.encrypted(content, ""),
    "bytes before the header": lambda content: b"x" * 1000 + b"\n" + content,
    "without its table of objects": lambda content: content[: content.rindex(b"\nxref")],
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_odd_pdf_gives_its_text_its_scan_and_a_preview(oddity):
    desk = Desk(
        ODDITIES[oddity](paper.joined(paper.text_pdf("Eigener Text"), paper.scan_pdf("Gescannter Brief")))
    ).read()
    assert desk.pages == ["Eigener Text", "Gescannter Brief"]
    assert desk.index().has_preview


@pytest.mark.parametrize("dpi", [20, 72, 2400])
def test_a_scan_is_read_whatever_resolution_it_claims(dpi):
    assert (
        Desk(paper.pictures_pdf([paper.page_image("Mahnung vom Finanzamt")], dpi)).read().words
        == "Mahnung vom Finanzamt"
    )


def test_a_poster_is_read():
    def draw(canvas):
        canvas.drawImage(ImageReader(paper.page_image("Sommerfest im Garten")), 500, 3000, 2600, 950)

    assert Desk(drawn(draw, (3600, 5000))).read().words == "Sommerfest im Garten"


def test_a_known_password_opens_the_pdf_at_the_next_try(tmp_path):
    passwords = tmp_path / "passwords"
    passwords.write_text("falsch\n")
    content = paper.encrypted(paper.joined(paper.text_pdf("Gehalt"), paper.scan_pdf("Anlage zum Lohn")), "grüne Wiese")
    desk = Desk(content, pdf_passwords_file=passwords)
    with pytest.raises(GiveUp, match="password-protected") as refusal:
        desk.read()
    assert "falsch" not in str(refusal.value)

    passwords.write_bytes("\ufefffalsch\r\n\r\ngrüne Wiese \r\n".encode())
    assert desk.ocr().pages == ["Gehalt", "Anlage zum Lohn"]
    assert desk.methods == ["text", "ocr"]
    assert desk.index().has_preview


def test_a_missing_file_of_passwords_is_the_operators_fault(tmp_path):
    with pytest.raises(CannotStart, match="ABLAGE_PDF_PASSWORDS_FILE"):
        Desk(b"", pdf_passwords_file=tmp_path / "missing").extract()


def spoil_drawing(pdf):
    pdf.pages[-1].Contents = pdf.make_stream(b"x\x9c" + b"\xff" * 200, Filter=pikepdf.Name.FlateDecode)


def spoil_picture(pdf):
    pdf.pages[-1].Resources.XObject.Scan.write(b"\xff\xd8" + b"\0" * 200, filter=pikepdf.Name.DCTDecode)


def lose_picture(pdf):
    del pdf.pages[-1].Resources.XObject.Scan


@pytest.mark.parametrize("spoil", [spoil_drawing, spoil_picture, lose_picture])
def test_a_damaged_page_is_not_passed_off_as_empty(spoil):
    desk = Desk(changed(paper.joined(paper.text_pdf("Heile Seite"), paper.scan_pdf("Verloren")), spoil)).read()
    assert (desk.pages, desk.methods) == (["Heile Seite", ""], ["text", "unread"])
    with pytest.raises(GiveUp, match="corrupt"):
        Desk(changed(paper.scan_pdf("Verloren"), spoil)).read()


def test_the_preview_shows_the_first_page_in_colour():
    desk = Desk(paper.pictures_pdf([Image.new("RGB", (800, 1100), colour) for colour in ("red", "blue")]))
    desk.index()
    preview = Image.open(io.BytesIO(desk.preview))
    assert (preview.format, preview.size) == ("JPEG", (560, 770))
    assert preview.getpixel((200, 200)) == pytest.approx((255, 0, 0), abs=4)


def test_a_preview_that_cannot_be_made_fails_nothing():
    assert not Desk(paper.corrupt_pdf()).index().has_preview
