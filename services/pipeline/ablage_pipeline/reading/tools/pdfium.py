"""PDFium: opens PDFs, tells what their pages hold, and draws them."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mode
from string import digits
from typing import Any

import pypdfium2.raw as raw
from PIL import Image, ImageChops, ImageDraw
from pypdfium2 import PdfDocument, PdfiumError, PdfMatrix, PdfPage, PdfTextPage

from ablage_pipeline.reading import MAX_UNPACKED_BYTES
from ablage_pipeline.reading.layout import Placed, laid_out
from ablage_pipeline.reading.triage import Contents, Ink

# Left, bottom, right and top, in points.
Box = tuple[float, float, float, float]
# A ruled line or a rectangle has at most 5 segments.
MIN_SEGMENTS = 7
LETTER_SEGMENTS = 40
# The step in brightness between neighbouring pixels at the edge of a stroke. Photos and paper grain have smaller ones.
EDGE = [0] * 40 + [255] * 216
MAX_LAYOUT_CHARACTERS = 20_000


class Locked(Exception):
    """The password is wrong, or the PDF is locked in a way that no password opens."""


def open_pdf(path: Path, password: str | None = None) -> PdfDocument | None:
    """None if it is too damaged."""
    try:
        return PdfDocument(path, password)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Locked from None
        return None


def is_xfa_only(pdf: PdfDocument) -> bool:
    return bool(pdf.get_formtype() == raw.FORMTYPE_XFA_FULL)


def attachments(pdf: PdfDocument, suffix: str) -> Iterator[bytes]:
    for index in range(pdf.count_attachments()):
        try:
            attachment = pdf.get_attachment(index)
            if attachment.get_name().lower().endswith(suffix):
                content = attachment.get_data()
                if len(content) <= MAX_UNPACKED_BYTES:
                    yield bytes(content)
        except (PdfiumError, MemoryError, UnicodeError):
            continue


def has_broken_picture(page: PdfPage) -> bool:
    try:
        for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
            picture.get_bitmap().close()
    except PdfiumError:
        return True
    return False


def layout(page: PdfPage, text: str) -> str:
    """Empty if the page lacks digits of pdftotext's `text`, which has stamps too, or runs in several directions."""
    if len(text) > MAX_LAYOUT_CHARACTERS:
        return ""
    characters = page.get_textpage()
    own = characters.get_text_range()
    if len(own) != characters.count_chars() or not all(text.count(digit) <= own.count(digit) for digit in digits):
        return ""
    found = list(re.finditer(r"[^\s\ufffe]+", own))
    # A page may be stored on its side.
    angles = [raw.FPDFText_GetCharAngle(characters.raw, word.start()) for word in found[:: len(found) // 9 + 1]]
    quarters = mode([round(angle / math.pi * 2) % 4 for angle in angles] or [0])
    upright = PdfMatrix().rotate(90 * quarters, ccw=True) if quarters else None
    words, turned = [], []
    for word in found:
        # In the text layer of a scan, a word is as wide as it looks only together with its space.
        has_space = own.startswith(" ", word.end()) and not raw.FPDFText_IsGenerated(characters.raw, word.end())
        first, last = (_loose_box(characters, at, upright) for at in (word.start(), word.end() - (not has_space)))
        height = first.top - first.bottom
        if first.left <= last.left and abs(first.top - last.top) < height / 2:
            words.append(Placed(word[0], first.left, last.right, height / 2 - first.top, height))
        else:
            turned.append(word[0])
    # What runs along the margin comes last.
    return f"{laid_out(words)}\n\n{' '.join(turned)}".rstrip() if len(turned) < len(words) / 4 else ""


def _loose_box(characters: PdfTextPage, index: int, turn: PdfMatrix | None) -> Any:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(characters.raw, index, box)
    if turn:
        box.left, box.bottom, box.right, box.top = turn.on_rect(box.left, box.bottom, box.right, box.top)
    return box


def flattened(pdf: PdfDocument, page: PdfPage) -> PdfPage:
    """The first page with its form fields as text of its own. The file stays as it is."""
    if pdf.get_formtype() and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        return pdf[0]
    return page


def render(page: PdfPage, scale: float, grey: bool = True, **options: Any) -> Image.Image:
    bitmap = page.render(scale=scale, grayscale=grey, rev_byteorder=not grey, **options)
    image: Image.Image = bitmap.to_pil()
    return image


@dataclass
class Drawn:
    """Where a page's objects are."""

    page: PdfPage
    texts: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    outlines: list[Box] = field(default_factory=list)
    letters: int = 0
    shapes: int = 0

    def __post_init__(self) -> None:
        count = raw.FPDFPage_CountObjects(self.page)
        for index in range(count):
            self._add(raw.FPDFPage_GetObject(self.page, index), None)

    def contents(self) -> Contents:
        width, height = self.page.get_size()
        area = max(1, width * height)
        marked = self.texts or self.pictures or self.outlines or self.shapes > 20
        return Contents(
            text_area=_area(self.texts) / area,
            picture_area=_area(self.pictures) / area,
            outlines=self.letters,
            outline_area=_area(self.outlines) / area,
            marked=bool(marked or raw.FPDFPage_GetAnnotCount(self.page)),
        )

    def ink(self) -> Ink:
        self.page.set_rotation(0)
        left, bottom, right, top = self.page.get_bbox()
        # About 72 dpi for A4. Some scanners give a page one point for each pixel.
        scale = math.sqrt(500_000 / max(1, (right - left) * (top - bottom)))
        image = render(self.page, scale)
        edges = ImageChops.difference(image, ImageChops.offset(image, 1, 0)).point(EDGE)
        zones = Image.new("L", image.size)
        draw = ImageDraw.Draw(zones)
        for zone, boxes, slack in ((1, self.pictures + self.outlines, 0), (2, self._lines(), 2)):
            for x0, y0, x1, y1 in boxes:
                xs, ys = (
                    sorted(((x0 - left) * scale, (x1 - left) * scale)),
                    sorted(((top - y0) * scale, (top - y1) * scale)),
                )
                draw.rectangle((xs[0] - slack, ys[0] - slack, xs[1] + slack, ys[1] + slack), zone)
        counts = zones.histogram(edges)
        return Ink(under_text=counts[2], elsewhere=counts[1])

    def _lines(self) -> list[Box]:
        """The font of an OCR layer has no shapes, so only the loose boxes of its characters have a size."""
        text = self.page.get_textpage()
        return [text.get_charbox(index, loose=True) for index in range(text.count_chars())]

    def _add(self, thing: Any, matrix: PdfMatrix | None) -> None:
        """Objects within a form have their place relative to it."""
        kind = raw.FPDFPageObj_GetType(thing)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(thing, own)
            inner = PdfMatrix.from_raw(own).multiply(matrix or PdfMatrix())
            for index in range(raw.FPDFFormObj_CountObjects(thing)):
                self._add(raw.FPDFFormObj_GetObject(thing, index), inner)
        elif kind == raw.FPDF_PAGEOBJ_TEXT:
            self.texts.append(_box(thing, matrix))
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            self.pictures.append(_box(thing, matrix))
        elif kind == raw.FPDF_PAGEOBJ_PATH and _is_curved(thing):
            self.outlines.append(_box(thing, matrix))
            # Some programs draw a whole line as one shape.
            self.letters += max(1, raw.FPDFPath_CountSegments(thing) // LETTER_SEGMENTS)
        else:
            self.shapes += 1


def _is_curved(path: Any) -> bool:
    count = raw.FPDFPath_CountSegments(path)
    return count >= MIN_SEGMENTS and any(
        raw.FPDFPathSegment_GetType(raw.FPDFPath_GetPathSegment(path, index)) == raw.FPDF_SEGMENT_BEZIERTO
        for index in range(min(count, 100))
    )


def _box(thing: Any, matrix: PdfMatrix | None) -> Box:
    left, bottom, right, top = ctypes.c_float(), ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetBounds(thing, left, bottom, right, top)
    box: Box = (left.value, bottom.value, right.value, top.value)
    return matrix.on_rect(*box) if matrix else box


def _area(boxes: list[Box]) -> float:
    return sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
