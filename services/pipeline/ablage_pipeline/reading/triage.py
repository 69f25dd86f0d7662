"""Decides whether a PDF page needs OCR."""

from collections.abc import Callable
from dataclasses import dataclass

from ablage_pipeline.reading import Page
from ablage_pipeline.reading.garble import UNMAPPED, is_garbled
from ablage_pipeline.reading.text import tidy

# A logo or a signature covers less of its page.
MIN_PICTURE_SHARE = 0.025
SCAN_SHARE = 0.5
# A drawn logo has fewer curved shapes; a line of text has more.
MIN_OUTLINES = 20
# Ink is counted in edge pixels at 72 dpi, where a word has about 100.
MIN_INK = 150
# Logos and letterheads stay below this, measured against the ink of the page's own text.
MAX_INK_RATIO = 0.4


@dataclass(frozen=True)
class Contents:
    """What is drawn on a page. Areas are shares of the page."""

    text_area: float = 0
    picture_area: float = 0
    # Curved shapes, which may be letters that were turned into outlines.
    outlines: int = 0
    outline_area: float = 0
    # It holds something that could show a word.
    marked: bool = False


@dataclass(frozen=True)
class Ink:
    under_text: int
    # Within pictures and outlines, where the page has no text of its own.
    elsewhere: int


def triage(raw_text: str, contents: Contents, measure_ink: Callable[[], Ink]) -> Page:
    """Measuring the ink renders the page, so it is asked for only where pictures could hold much of the text."""
    text = tidy(raw_text)
    if is_garbled(raw_text, scanned=contents.picture_area > SCAN_SHARE):
        return Page("" if UNMAPPED.search(raw_text) else text, "pending", reason="Its own text is garbled.")
    if not text.strip():
        return Page(method="pending", reason="It has no text of its own.") if contents.marked else Page(method="blank")
    sizeable = contents.picture_area >= MIN_PICTURE_SHARE or contents.outlines >= MIN_OUTLINES
    if sizeable and contents.picture_area + contents.outline_area > MAX_INK_RATIO * contents.text_area:
        ink = measure_ink()
        if ink.elsewhere > max(MIN_INK, MAX_INK_RATIO * ink.under_text):
            return Page(text, "pending", reason="Its own text covers only a part of what it shows.")
    return Page(text)
