"""DOCX and ODT: the body with its tables and text boxes, headers, footers and notes, and scans that were pasted in."""

import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ablage_common.limits import MIB
from ablage_pipeline.reading import MAX_UNPACKED_BYTES, Page, Reading, Unreadable
from ablage_pipeline.reading.formats import Format
from ablage_pipeline.reading.formats.picture import Picture
from ablage_pipeline.reading.text import merge, tidy, words
from ablage_pipeline.reading.tools import libxml
from ablage_pipeline.reading.tools.installed import Languages

CORRUPT = "The document is corrupt. Save it again and add that."
LOCKED = "The document is password-protected. Add a copy without the password."
# With fewer words than this for each large picture, the pictures are what the document is about.
WORDS_PER_SCAN = 50
MIN_SCAN_PIXELS = 250_000
MAX_SCANS = 30

# What an element adds after its content, in either format.
AFTER = {"p": "\n", "h": "\n", "br": "\n", "cr": "\n", "line-break": "\n", "s": " ", "noBreakHyphen": "-"}
AFTER |= {"tab": "\t", "ptab": "\t"}
CELLS = ("tc", "table-cell")
ROWS = ("tr", "table-row")
# Deleted text, field codes, settings, and the second copy of each text box that is kept for old programs.
LEFT_OUT = {"del", "moveFrom", "tracked-changes", "instrText", "pPr", "Fallback", "posOffset", "align", "pctWidth"}
LEFT_OUT |= {"pctHeight", "binary-data", "automatic-styles", "styles", "fldData"}
# Who wrote an ODT's comment, and when. Anywhere else, these are fields that the page shows.
ABOUT_A_COMMENT = {"creator", "creator-initials", "date", "date-string"}


class Scan(Picture):
    decoders = ("JPEG", "PNG", "TIFF")


class Office(Format):
    # Patterns for the names of the parts with text, in reading order. The body must be there.
    parts: tuple[str, ...]
    body: str

    def read(self, path: Path) -> Reading:
        text = self._own_text(path)
        count = len(words(text))
        if count < WORDS_PER_SCAN * MAX_SCANS and count < WORDS_PER_SCAN * len(_scans(path)):
            return Reading([Page(text, "pending", reason="It is mostly pictures.")], "lxml")
        return Reading([Page(text) if text else Page(method="blank")], "lxml")

    def recognise(self, path: Path, number: int, languages: Languages) -> Page:
        scans = _scans(path)
        if len(scans) > MAX_SCANS:
            raise Unreadable(f"It holds more than {MAX_SCANS} pictures. Save it as a PDF and add that.")
        pages = []
        for content in scans:
            with tempfile.NamedTemporaryFile() as picture:
                Path(picture.name).write_bytes(content)
                pages.append(Scan().recognise(Path(picture.name), 1, languages))
        if not pages:
            return super().recognise(path, number, languages)
        text = merge(self._own_text(path), "\n\n".join(page.text for page in pages if page.text))
        return replace(max(pages, key=lambda page: len(page.text)), text=text)

    def _own_text(self, path: Path) -> str:
        parts = _unpack(path, "|".join(self.parts))
        if b"encryption-data" in b"".join(_unpack(path, "META-INF/manifest.xml").values()):
            raise Unreadable(LOCKED)
        if not any(re.fullmatch(self.body, name) for name in parts):
            raise Unreadable(CORRUPT)
        ordered = (parts[name] for pattern in self.parts for name in parts if re.fullmatch(pattern, name))
        # The headers of first, odd and even pages are often the same.
        return tidy("\n".join(dict.fromkeys("".join(_text(libxml.parse(part))) for part in ordered)))


class Docx(Office):
    body = r"word/document\d*\.xml"
    parts = (r"word/header\d*\.xml", body, r"word/(footnotes|endnotes|comments)\.xml", r"word/footer\d*\.xml")


class Odt(Office):
    body = r"content\.xml"
    parts = (body, r"styles\.xml")


def _unpack(path: Path, pattern: str) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if re.fullmatch(pattern, member.filename)]
            # zipfile reads no further than the size that a member states.
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise Unreadable(
                    f"It unpacks to more than {MAX_UNPACKED_BYTES // MIB} MiB. Save it as a PDF and add that."
                )
            members.sort(key=lambda member: (len(member.filename), member.filename))
            return {member.filename: archive.open(member).read(member.file_size) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise Unreadable(CORRUPT) from None


def _scans(path: Path) -> list[bytes]:
    scans = []
    for content in _unpack(path, r"(?i)(word/media|Pictures)/.*\.(png|jpe?g|tiff?)").values():
        try:
            with Image.open(io.BytesIO(content), formats=Scan.decoders) as image:
                scans += [content] * (image.width * image.height >= MIN_SCAN_PIXELS)
        except OSError:
            continue
    return scans


def _text(element: libxml.Element) -> Iterator[str]:
    if element.tag in LEFT_OUT:
        return
    # An ODT has text anywhere within a paragraph. What stands outside of one is indentation.
    yield _unindented(element.text)
    for child in element:
        if element.tag == "annotation" and child.tag in ABOUT_A_COMMENT:
            continue
        if child.tag in CELLS:
            yield " ".join("".join(_text(child)).split()) + "\t"
        else:
            yield "\n" if child.tag in ("txbxContent", "text-box", "note", "annotation") else ""
            yield from _text(child)
        yield _unindented(child.tail)
    yield "\n" if element.tag in ROWS else " " if element.tag == "note-citation" else AFTER.get(str(element.tag), "")


def _unindented(text: str | None) -> str:
    return "" if not text or (text.isspace() and "\n" in text) else text
