"""The small picture of a document's first page."""

import functools
import io
import textwrap

from PIL import Image, ImageDraw, ImageFont

# For a card about 400 px wide, with some reserve for dense screens.
WIDTH = 560
# A till receipt is cut off here, and not shrunk to a thread.
MAX_HEIGHT = 2 * WIDTH
MARGIN = 44
LINE_HEIGHT = 16


def jpeg(page: Image.Image) -> bytes:
    if page.height * WIDTH > MAX_HEIGHT * page.width:
        page = page.crop((0, 0, page.width, page.width * MAX_HEIGHT // WIDTH))
    page.thumbnail((WIDTH, MAX_HEIGHT), Image.Resampling.LANCZOS)
    file = io.BytesIO()
    # Pillow would carry a photo's comment over.
    page.save(file, "JPEG", quality=80, comment=b"")
    return file.getvalue()


def typeset(text: str) -> Image.Image:
    """A sheet with the start of the text, for formats that have no look of their own without an office suite."""
    sheet = Image.new("L", (WIDTH, round(WIDTH * 2**0.5)), 255)
    lines = [part for line in text[:5000].splitlines() for part in textwrap.wrap(line, 76) or [""]]
    draw = ImageDraw.Draw(sheet)
    for top, line in zip(range(MARGIN, sheet.height - MARGIN, LINE_HEIGHT), lines, strict=False):
        draw.text((MARGIN, top), line, font=_font(), fill=30)
    return sheet


@functools.cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in ("DejaVuSans.ttf", "Helvetica.ttc"):
        try:
            return ImageFont.truetype(name, 11)
        except OSError:
            continue
    return ImageFont.load_default(11)


def warm_up() -> None:
    jpeg(Image.new("RGB", (1, 1)))
