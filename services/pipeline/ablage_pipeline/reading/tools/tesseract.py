"""Tesseract, loaded once and kept."""

import functools
from collections import Counter
from dataclasses import replace
from enum import IntEnum

import numpy as np
import tesserocr
from numpy.typing import NDArray
from tesserocr import RIL

from ablage_pipeline.reading.ocr.lines import Line, Word, words_of
from ablage_pipeline.reading.tools.installed import Languages

Pixels = NDArray[np.uint8]
# A page on which one language has won this share of the words is written in it.
MAIN_SHARE = 0.65


class Layout(IntEnum):
    # Finds columns, and reads them in order. It drops what it takes for a picture or for noise.
    COLUMNS = tesserocr.PSM.AUTO
    # Reads every line from the left edge to the right.
    BLOCK = tesserocr.PSM.SINGLE_BLOCK
    # Looks for single words anywhere.
    SCATTERED = tesserocr.PSM.SPARSE_TEXT
    LINE = tesserocr.PSM.SINGLE_LINE


def version() -> str:
    return str(tesserocr.tesseract_version()).split()[1]


def read(pixels: Pixels, languages: Languages, layout: Layout, dpi: int) -> list[Line]:
    lines = _recognise(pixels, languages, layout, dpi)
    tally = Counter(word.language for word in words_of(lines))
    main = max(tally, key=lambda name: tally[name], default="eng")
    mend = main != "eng" and tally[main] >= MAIN_SHARE * tally.total()

    def final(word: Word) -> Word:
        if mend and word.language != main and word.letters > 2:
            return _with_accents(word, pixels, replace(languages, names=main), dpi)
        return word

    return [replace(line, words=list(map(final, line.words))) for line in lines]


def _with_accents(word: Word, pixels: Pixels, language: Languages, dpi: int) -> Word:
    """Tesseract stays with the language of the last word for as long as that fits, and so makes "Tubingen" and
    "kénnen" on a German page. The page's main language gets a second look."""
    left, top, right, bottom = map(int, (word.left, word.top, word.right, word.bottom))
    slack = (bottom - top) // 4
    piece = pixels[max(0, top - slack) : bottom + slack, max(0, left - slack) : right + slack]
    others = words_of(_recognise(piece, language, Layout.LINE, dpi)) if piece.size else []
    other = max(others, key=lambda other: other.letters, default=word)
    accented = any(letter.isalpha() and not letter.isascii() for letter in other.text)
    if accented and abs(other.letters - word.letters) <= 2 and other.confidence > word.confidence - 15:
        return replace(word, text=other.text, confidence=other.confidence)
    return word


def _recognise(pixels: Pixels, languages: Languages, layout: Layout, dpi: int) -> list[Line]:
    engine = _engine(languages)
    height, width = pixels.shape
    engine.SetPageSegMode(layout)
    engine.SetImageBytes(pixels.tobytes(), width, height, 1, width)
    engine.SetSourceResolution(dpi)
    if not engine.Recognize():
        raise RuntimeError("tesseract failed")
    lines: list[Line] = []
    cursor = engine.GetIterator()
    for at in tesserocr.iterate_level(cursor, RIL.WORD) if cursor else ():
        if at.Empty(RIL.WORD):
            continue
        if at.IsAtBeginningOf(RIL.TEXTLINE) or not lines:
            lines.append(Line([], starts_paragraph=at.IsAtBeginningOf(RIL.PARA)))
        if (text := at.GetUTF8Text(RIL.WORD).strip()) and (box := at.BoundingBox(RIL.WORD)):
            left, top, right, bottom = box
            word = Word(text, at.Confidence(RIL.WORD), left, top, right, bottom, at.WordRecognitionLanguage())
            lines[-1].words.append(word)
    engine.Clear()
    return [line for line in lines if line.words]


@functools.cache
def _engine(languages: Languages) -> tesserocr.PyTessBaseAPI:
    return tesserocr.PyTessBaseAPI(path=str(languages.tessdata), lang=languages.names, oem=tesserocr.OEM.LSTM_ONLY)
