import io
import tempfile
import zipfile

import pikepdf
import pytest

from ablage_ingest.intake import Spooled
from ablage_ingest.sources.readiness import Verdict, Wait, judge
from tests import paper, post

TEXT = "Sehr geehrte Frau Beispiel,\nanbei Ihre Rechnung."
INVOICE = (
    b'<?xml version="1.0"?>\n<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">\xc3\xa4</Invoice>'
)


def verdict(content, name):
    with tempfile.TemporaryFile() as file:
        file.write(content)
        return judge(Spooled(file, "", len(content)), name)


def linearised():
    with pikepdf.open(io.BytesIO(paper.text_pdf(TEXT, TEXT))) as pdf:
        return paper.saved_pdf(pdf, linearize=True)


def with_thumbnail():
    photo, thumbnail = paper.image_file(TEXT, "JPEG"), b"Exif\0\0" + post.picture(16, 16, "JPEG")
    return photo[:2] + b"\xff\xe1" + (len(thumbnail) + 2).to_bytes(2) + thumbnail + photo[2:]


def docx():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr("word/document.xml", TEXT * 20)
    return file.getvalue()


WITH_AN_END = {
    "plain.pdf": lambda: paper.text_pdf(TEXT),
    "linearised.pdf": linearised,
    "photo.jpg": with_thumbnail,
    "progressive.jpg": lambda: paper.saved(paper.page_image(TEXT), "JPEG", progressive=True),
    "scan.png": lambda: paper.image_file(TEXT),
    "scan.webp": lambda: paper.image_file(TEXT, "WEBP"),
    "photo.heic": lambda: paper.image_file(TEXT, "HEIF"),
    "letter.docx": docx,
    "invoice.xml": lambda: INVOICE,
    "mail.eml": lambda: bytes(post.message(files={"a.pdf": paper.text_pdf(TEXT)})),
}


def cuts(content):
    """Spread over the file, and right after each end mark but the last."""
    marks = [
        at + len(mark)
        for mark in (b"%%EOF\n", b"\xff\xd9")
        for at in range(len(content))
        if content.startswith(mark, at)
    ]
    return sorted({*range(0, len(content) - 30, len(content) // 25), *marks} - {len(content)})


@pytest.mark.parametrize("name", WITH_AN_END)
def test_a_file_is_taken_at_once_when_whole_and_at_no_point_before(name):
    content = WITH_AN_END[name]()
    assert verdict(content, name) == Verdict(Wait.QUIET)
    for cut in cuts(content):
        assert verdict(content[:cut], name).wait != Wait.QUIET, cut
        assert verdict(content[:cut].ljust(len(content), b"\0"), name).wait != Wait.QUIET, cut


@pytest.mark.parametrize("name", [name for name in WITH_AN_END if name != "mail.eml"])
def test_a_file_that_stays_cut_short_is_never_archived(name):
    content = WITH_AN_END[name]()
    assert all(verdict(content[:cut], name).refusal for cut in cuts(content) if cut == 0 or cut > 5)


def test_a_pdf_in_the_middle_of_an_update_is_cut_short():
    assert verdict(paper.text_pdf(TEXT) + b"9 0 obj\n<< /Type /Page", "a.pdf").wait == Wait.GIVE_UP


def test_a_pdf_that_stops_at_the_end_of_one_inside_it_has_to_wait():
    outer = b"%PDF-1.7\n1 0 obj\n<< /Type /EmbeddedFile >>\nstream\n" + paper.text_pdf(TEXT)
    assert verdict(outer, "a.pdf").wait == Wait.PAUSE


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("padded.pdf", lambda: paper.text_pdf(TEXT) + bytes(300)),
        ("motion.jpg", lambda: with_thumbnail() + b"\0\0\0\x18ftypmp42 a film"),
        ("pages.tif", lambda: paper.tiff_file(TEXT, TEXT)),
        ("big.tif", lambda: paper.saved(paper.page_image(TEXT), "TIFF", big_tiff=True)),
        ("note.txt", TEXT.encode),
        ("note.eml", lambda: bytes(post.message())),
    ],
)
def test_a_file_that_may_go_on_is_archived_after_a_scanners_pause(name, content):
    assert verdict(content(), name) == Verdict(Wait.PAUSE)


def test_a_tiff_without_all_of_its_last_page_is_cut_short():
    content = paper.tiff_file(TEXT, TEXT)
    assert all(verdict(content[:cut], "a.tif").refusal for cut in cuts(content))
