import io
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ablage_common.errors import Unsupported
from ablage_ingest import filetypes, names
from tests import paper

PDF = paper.text_pdf("Hallo")
NOTE = "Schöne Grüße aus Köln, und bis bald.\r\n"
MAIL = b"From: a@example.org\r\nTo: b@example.org\r\nSubject: Hallo\r\n\r\n"
UBL = '<?xml version="1.0"?>\n<!-- x -->\n<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"/>'


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as package:
        for name, content in members.items():
            package.writestr(name, content)
    return buffer.getvalue()


READ = {
    "pdf": (PDF, "application/pdf"),
    "pdf behind junk": (b"\0" * 1024 + PDF, "application/pdf"),
    "pdf behind http headers": (b"Date: today\r\nContent-Type: application/pdf\r\n\r\n" + PDF, "application/pdf"),
    "docx": (zipped({"word/document.xml": ""}), filetypes.DOCX),
    "odt": (zipped({"mimetype": filetypes.ODT}), filetypes.ODT),
    "mail": (MAIL + b"Text", "message/rfc822"),
    "mail that quotes a pdf": (MAIL + PDF, "message/rfc822"),
    "mail from an mbox": (b"From a@example.org Mon Jan 1\n" + MAIL, "message/rfc822"),
    "mail behind an empty line": (b"\r\n" + MAIL + b"Text", "message/rfc822"),
    "mail from an old mac": (MAIL.replace(b"\n", b"") + b"Text", "message/rfc822"),
    "e-invoice in an envelope": (f"<Envelope>{UBL.partition('-->')[2]}</Envelope>".encode(), "application/xml"),
    "report on an e-invoice": (UBL.replace("<Invoice xmlns", "<report checked").encode(), "text/plain"),
    "ruled table": ("+----+-----+\n| Nr | €   |\n+====+=====+\n| 1  | 4,5 |\n".encode("cp1252") * 5, "text/plain"),
    "password": ("WLAN: x7$Kq!9#zP@2&&m%Lr^ä".encode("cp1252"), "text/plain"),
    "e-invoice": (UBL.encode("utf-8-sig"), "application/xml"),
    "e-invoice in utf-16": (UBL.encode("utf-16"), "application/xml"),
    "note about pdf": (b"Every file starts with %PDF-1.7 or so.", "text/plain"),
    "web page": (b"<html><script>alert(1)</script></html>", "text/plain"),
    "long text cut inside a character": (b"a" + "ä".encode() * 40_000, "text/plain"),
    **{name: ((NOTE * 3000).encode(name), "text/plain") for name in ("utf-8", "cp1252", "utf-16", "utf-32")},
    **{name: (paper.image_file("a", name), f"image/{name.lower()}") for name in ("JPEG", "PNG", "TIFF", "WEBP")},
    "heic": (paper.image_file("a", "HEIF"), "image/heic"),
}
REFUSED = {
    "a pdf in a zip": (zipped({"a.pdf": PDF}), "ZIP archive"),
    "half a docx": (zipped({"word/document.xml": "x" * 100})[:90], "incomplete"),
    "doc": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Office"),
    "rtf": (b"{\\rtf1 Hallo}", "RTF"),
    "program": (b"MZ\x90\0\x03\0\0\0" + bytes(200), "not one that"),
    "utf-16 without its mark": (NOTE.encode("utf-16-le"), "byte order mark"),
    "zeros": (bytes(4096), "not one that"),
    "text with a zero byte": (b"Hallo\0Welt", "control characters"),
    **{f"noise {size}": (random.Random(size).randbytes(size), "not one that") for size in (64, 256, 4096, 200_000)},
}


@pytest.mark.parametrize("case", READ)
def test_the_type_is_told_from_the_content(case):
    content, mime_type = READ[case]
    assert filetypes.tell(io.BytesIO(content)) == mime_type


@pytest.mark.parametrize("case", REFUSED)
def test_other_types_are_refused_with_their_cause(case):
    content, cause = REFUSED[case]
    with pytest.raises(Unsupported, match=cause):
        filetypes.tell(io.BytesIO(content))


@given(st.text(max_size=400) | st.text("./\\\0\r\n a", max_size=12))
def test_no_name_leaves_its_folder_or_its_line(given_name):
    name = names.filename(given_name)
    folder, _, last = names.original_key("abcd", name).rpartition("/")
    assert folder == "originals/ab/abcd"
    assert last.isascii() and last.strip(".") and len(last) <= 100
    assert name.strip(".") and not set(name) & set("/\\\0\r\n")
