"""Tesseract, loaded once and kept."""

import functools

import tesserocr

from ablage_pipeline.reading.tools.installed import Languages


def version() -> str:
    return str(tesserocr.tesseract_version()).split()[1]


@functools.cache
def engine(languages: Languages) -> tesserocr.PyTessBaseAPI:
    return tesserocr.PyTessBaseAPI(path=str(languages.tessdata), lang=languages.names)
