"""Tesseract, loaded once and kept."""

import functools
import itertools
from enum import IntEnum

import numpy as np
import tesserocr
from numpy.typing import NDArray

from ablage_pipeline.reading.ocr.lines import Line, Word
from ablage_pipeline.reading.tools.installed import Languages

Pixels = NDArray[np.uint8]


class Layout(IntEnum):
    # Finds columns, and reads them in order. It drops what it takes for a picture or for noise.
    COLUMNS = tesserocr.PSM.AUTO
    # Reads every line from the left edge to the right.
    BLOCK = tesserocr.PSM.SINGLE_BLOCK
    # Looks for single words anywhere.
    SCATTERED = tesserocr.PSM.SPARSE_TEXT


def version() -> str:
    return str(tesserocr.tesseract_version()).split()[1]


def read(pixels: Pixels, languages: Languages, layout: Layout, dpi: int, zoom: float = 1) -> list[Line]:
    """The places of words are divided by the zoom."""
    engine = _engine(languages)
    height, width = pixels.shape
    engine.SetPageSegMode(layout)
    engine.SetImageBytes(pixels.tobytes(), width, height, 1, width)
    engine.SetSourceResolution(dpi)
    # Only Recognize tells of a failure. The table would just be empty.
    if not engine.Recognize():
        raise RuntimeError("tesseract failed")
    rows = [row.split("\t") for row in engine.GetTSVText(0).split("\n")]
    engine.Clear()
    # The columns: level, page, block, paragraph, line, word, left, top, width, height, confidence and text.
    filled = [row for row in rows if row[0] == "5" and row[11].strip()]
    return [
        Line([_word(row, zoom) for row in line], starts_paragraph=index == 0)
        for _, paragraph in itertools.groupby(filled, key=lambda row: row[2:4])
        for index, (_, line) in enumerate(itertools.groupby(paragraph, key=lambda row: row[4]))
    ]


def _word(row: list[str], zoom: float) -> Word:
    left, top, width, height = (int(number) / zoom for number in row[6:10])
    return Word(row[11].strip(), float(row[10]), left, top, left + width, top + height)


@functools.cache
def _engine(languages: Languages) -> tesserocr.PyTessBaseAPI:
    return tesserocr.PyTessBaseAPI(path=str(languages.tessdata), lang=languages.names, oem=tesserocr.OEM.LSTM_ONLY)
