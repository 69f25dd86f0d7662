"""Small files that would unfold to something huge. The children that read them have a cap on their memory."""

import errno
import io
import struct
import sys
import threading
import zlib

import pikepdf
import pytest
from PIL import Image

from ablage_common.limits import MAX_TEXT_BYTES
from ablage_pipeline.children import quick_pool
from ablage_pipeline.reading import MAX_MEMORY_BYTES, MAX_PAGES, MAX_UNPACKED_BYTES, Unreadable
from ablage_pipeline.reading.tools.libxml import MAX_TAGS
from ablage_pipeline.work import GiveUp, Work
from tests import paper
from tests.desk import Desk
from tests.pipeline.test_reading_texts import DOCX, ODT, carrying, zipped

LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
XML_BOMBS = {
    "entities": (f'<!DOCTYPE Invoice [<!ENTITY e0 "ha">{LAUGHS}]><Invoice a="&e10;">&e10;</Invoice>', "XML"),
    "nesting": ("<Invoice>" + "<a>" * 1500 + "</a>" * 1500 + "</Invoice>", "nested more than 200 deep"),
    "tags": ("<Invoice>" + "<a/>" * MAX_TAGS + "</Invoice>", "more than 8,000,000 tags"),
}


def call(folder, function, *arguments):
    return quick_pool(2).call(Work(None, None, folder, threading.Event()), 60, function, *arguments)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_child_cannot_take_more_memory_than_its_cap(tmp_path):
    with pytest.raises(Unreadable, match="more than 4 GiB of memory"):
        call(tmp_path, bytes, MAX_MEMORY_BYTES)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_reaches_the_worker_as_such(tmp_path):
    with pytest.raises(OSError, match="No space") as failure:
        call(tmp_path, Image.Image.save, Image.new("L", (500, 500)), "/dev/full", "TIFF")
    assert failure.value.errno == errno.ENOSPC


@pytest.mark.parametrize(
    ("mime_type", "part"), [(DOCX, "word/document.xml"), (ODT, "content.xml")], ids=["docx", "odt"]
)
def test_an_office_file_is_not_unpacked_past_the_limit(mime_type, part):
    with pytest.raises(GiveUp, match="unpacks to more than 128 MiB"):
        Desk(zipped({part: bytes(MAX_UNPACKED_BYTES + 1)}), mime_type).read()


@pytest.mark.parametrize("bomb", XML_BOMBS)
def test_an_xml_bomb_is_refused_wherever_it_is(bomb):
    xml, cause = XML_BOMBS[bomb]
    for content, mime_type in ((xml.encode(), "application/xml"), (zipped({"word/document.xml": xml}), DOCX)):
        with pytest.raises(GiveUp, match=cause):
            Desk(content, mime_type).read()
    assert Desk(carrying(xml)).read().words == "Rechnung für das Dach"


def test_a_mail_of_endlessly_nested_parts_is_refused():
    with pytest.raises(GiveUp, match="nested too deeply"):
        Desk(b"Content-Type: message/rfc822\n\n" * 5000, "message/rfc822").read()


def huge_png(content):
    header = b"IHDR" + struct.pack(">II", 40_000, 40_000) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


def huge_jpeg(content):
    return content.replace(b"\x08" + struct.pack(">HH", 77, 77), b"\x08" + struct.pack(">HH", 40_000, 40_000))


def huge_tiff(content):
    return content.replace(struct.pack("<I", 77), struct.pack("<I", 40_000))


def huge_webp(content):
    return content.replace(b"\x9d\x01\x2a" + struct.pack("<HH", 77, 77), b"\x9d\x01\x2a\xff\x3f\xff\x3f")


@pytest.mark.parametrize(
    ("format", "blow_up"), [("png", huge_png), ("jpeg", huge_jpeg), ("tiff", huge_tiff), ("webp", huge_webp)]
)
def test_too_many_pixels_are_refused_before_they_are_decoded(format, blow_up):
    desk = Desk(blow_up(paper.saved(Image.new("L", (77, 77)), format)), f"image/{format}")
    with pytest.raises(GiveUp, match="250 million pixels"):
        desk.read()
    assert not desk.index().has_preview


def test_a_pdf_page_of_a_billion_pixels_is_read_smaller():
    side = 32_000
    with pikepdf.open(io.BytesIO(paper.text_pdf(""))) as pdf:
        page = pdf.pages[0]
        page.MediaBox = [0, 0, 7680, 7680]
        white = pdf.make_stream(b"", Subtype=pikepdf.Name.Image, Width=side, Height=side, BitsPerComponent=1)
        white.ColorSpace = pikepdf.Name.DeviceGray
        white.write(zlib.compress(b"\xff" * (side * side // 8), 1), filter=pikepdf.Name.FlateDecode)
        page.Resources.XObject = pikepdf.Dictionary(White=white)
        page.Contents = pdf.make_stream(b"q 7680 0 0 7680 0 0 cm /White Do Q BT /F1 90 Tf 500 7000 Td (Lageplan) Tj ET")
        desk = Desk(paper.saved_pdf(pdf))
    assert desk.extract().ocr().words == "Lageplan"


def test_too_much_text_is_refused_with_the_limit():
    with pytest.raises(GiveUp, match="32 MiB of text"):
        Desk(b"a" * (2 * MAX_TEXT_BYTES + 1), "text/plain").read()


def test_too_many_pages_are_refused_with_the_limit():
    kids = "3 0 R " * (MAX_PAGES + 1)
    objects = [
        "/Type/Catalog/Pages 2 0 R",
        f"/Type/Pages/Count {MAX_PAGES + 1}/Kids[{kids}]",
        "/Type/Page/Parent 2 0 R",
    ]
    body = "".join(f"{number} 0 obj <<{entries}>> endobj\n" for number, entries in enumerate(objects, 1))
    with pytest.raises(GiveUp, match=f"at most {MAX_PAGES:,}"):
        Desk(f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>".encode()).read()
