"""Reads one page. A clean page is read once; each further reading is for a page that has shown that it needs one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from ablage_pipeline.reading import Page
from ablage_pipeline.reading.ocr import ILLEGIBLE, glyphs
from ablage_pipeline.reading.ocr.lines import Line, confidence, fuse, layout_of, text_of, without_noise, words_of, worth
from ablage_pipeline.reading.ocr.sheet import LEGIBLE, Sheet, level, straighten
from ablage_pipeline.reading.text import join_split_words, tidy
from ablage_pipeline.reading.tools import tesseract
from ablage_pipeline.reading.tools.installed import Languages
from ablage_pipeline.reading.tools.tesseract import Layout, Pixels

# Confidences. Clean print gets about 95, a worn receipt 80, and print that is upside down 40.
GOOD = 88
POOR = 65
# In letter sizes. A till receipt is about 35 wide, and has no columns to keep apart. A letter is 70 wide.
NARROW = 42
# Tesseract takes time in step with the width of the lines, and on a clean scan reads narrowed letters as well.
SQUEEZE = 0.73
# For the further readings, which blur or divide.
LARGE = 30
# In pixels.
MAX_DOT = 12
# Tesseract tells letters from specks and pictures by their size in inches. This is that of body text.
LETTER_INCHES = 0.085


def recognise(image: Image.Image, languages: Languages) -> Page:
    pixels = np.asarray(image)
    sheet = straighten(pixels)
    if sheet.blank:
        return Page(method="blank")
    written_on = glyphs.look_like_writing(sheet.glyphs)
    lines = _first_reading(sheet, languages, clean=sheet.pixels is pixels)
    others = _other_views(pixels, sheet, languages)
    while confidence(words_of(lines)) < POOR and (other := next(others, None)):
        other_lines = _first_reading(other, languages)
        if worth(words_of(other_lines)) > worth(words_of(lines)):
            sheet, lines = other, other_lines
    if sheet.glyphs.form_words:
        lines = _with_missed_words(sheet, _reread(sheet, lines, languages), languages)
    lines = without_noise(lines)
    if written_on and not lines:
        return Page(method="unread", reason=ILLEGIBLE)
    text = join_split_words(tidy(text_of(lines)))
    return Page(text, "ocr", round(confidence(words_of(lines))), layout=layout_of(lines))


def _read(sheet: Sheet, pixels: Pixels, layout: Layout, languages: Languages) -> list[Line]:
    """Read a version of the sheet, of any size. The words get their places on the sheet itself."""
    down, across = (own / its for own, its in zip(sheet.pixels.shape, pixels.shape, strict=True))
    dpi = sheet.letter_size / down / LETTER_INCHES if len(sheet.glyphs) else 300
    lines = tesseract.read(pixels, languages, layout, round(min(max(dpi, 70), 2400)))
    return [replace(line, words=[word.scaled(across, down) for word in line.words]) for line in lines]


def _layout(sheet: Sheet) -> Layout:
    if not sheet.glyphs.form_words:
        return Layout.SCATTERED
    left, right = np.percentile(sheet.glyphs.centres[:, 0], (1, 99))
    return Layout.BLOCK if right - left < NARROW * sheet.glyphs.size else Layout.COLUMNS


def _first_reading(sheet: Sheet, languages: Languages, clean: bool = False) -> list[Line]:
    zoom, layout = sheet.zoom_for(LEGIBLE), _layout(sheet)
    if clean and layout == Layout.COLUMNS and _has_detail_to_spare(sheet, zoom):
        return _read(sheet, sheet.zoomed(zoom, SQUEEZE), layout, languages)
    # Resampling by little gains nothing, and blurs.
    return _read(sheet, sheet.zoomed(1 if 0.9 < zoom < 1.2 else zoom), layout, languages)


def _has_detail_to_spare(sheet: Sheet, zoom: float) -> bool:
    """Not a condensed font, tiny print or the ragged letters of a black-and-white scan."""
    _, _, widths, heights = sheet.glyphs.boxes.T
    no_tiny_print = zoom * sheet.letter_size < 1.15 * LEGIBLE
    return bool(zoom < 1 and no_tiny_print and np.median(widths / heights) >= 0.65 and not sheet.bilevel)


def _other_views(pixels: Pixels, sheet: Sheet, languages: Languages) -> Iterator[Sheet]:
    """For when the blots misled: they were dots and not letters, or did not tell which way is up."""
    if sheet.letter_size <= MAX_DOT:
        melted = sheet.melted()
        if melted.letter_size > 2 * sheet.letter_size and glyphs.look_like_writing(melted.glyphs):
            yield melted
    if sheet.glyphs.form_words and (quarters := _best_turn(sheet, languages)):
        yield level(sheet.turned(quarters))
    if sheet.pixels.shape != pixels.shape:
        yield Sheet.of(pixels)


def _best_turn(sheet: Sheet, languages: Languages) -> int:
    piece, zoom = sheet.piece(), sheet.zoom_for(LEGIBLE)
    turns = (replace(piece, pixels=np.ascontiguousarray(np.rot90(piece.pixels, quarters))) for quarters in range(4))
    readings = (_read(turn, turn.zoomed(zoom), Layout.BLOCK, languages) for turn in turns)
    return int(np.argmax([worth(words_of(lines)) for lines in readings]))


def _reread(sheet: Sheet, lines: list[Line], languages: Languages) -> list[Line]:
    for version in (sheet.softened, sheet.flattened):
        if confidence(words_of(lines)) >= GOOD:
            break
        lines = fuse(lines, _read(sheet, version(sheet.zoom_for(LARGE)), _layout(sheet), languages))
        if not without_noise(lines):
            break
    return lines


def _with_missed_words(sheet: Sheet, lines: list[Line], languages: Languages) -> list[Line]:
    """Tesseract's layout drops words in tables, on tints and next to pictures, and does not say so."""
    boxes = np.array([(word.left, word.top, word.right, word.bottom) for word in words_of(without_noise(lines))])
    missed = glyphs.in_words(glyphs.outside(sheet.glyphs, boxes / sheet.step))
    if len(missed) < 4:
        return lines
    rest = sheet.only(missed)
    zoom = min(rest.zoom_for(LEGIBLE), max(1, sheet.zoom_for(LARGE)))
    return fuse(lines, _read(rest, rest.zoomed(zoom), Layout.SCATTERED, languages))
