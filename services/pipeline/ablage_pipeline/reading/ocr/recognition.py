"""Reads one page."""

from PIL import Image

from ablage_pipeline.reading import Page
from ablage_pipeline.reading.text import join_split_words, tidy
from ablage_pipeline.reading.tools import tesseract
from ablage_pipeline.reading.tools.installed import Languages


def recognise(image: Image.Image, languages: Languages) -> Page:
    engine = tesseract.engine(languages)
    engine.SetImageBytes(image.tobytes(), image.width, image.height, 1, image.width)
    return Page(join_split_words(tidy(engine.GetUTF8Text())), "ocr", engine.MeanTextConf())
