"""ocrmypdf's API in sidecar mode, and the plugin that keeps it warm: this module is both.

It is given one page at a time, cut out of the PDF. So the pages of one scan can go to several processes, a page
costs the same in a PDF of any length, and ocrmypdf meets no signature, tags or owner password, which it refuses.
"""

import functools
import math
import os
import tempfile
from collections.abc import Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ocrmypdf
from ocrmypdf import OcrEngine, OcrOptions, OrientationConfidence, hookimpl
from ocrmypdf.api import get_plugin_manager
from ocrmypdf.builtin_plugins.tesseract_ocr import TesseractOptions
from ocrmypdf.helpers import Resolution
from PIL import Image
from pypdfium2 import PdfDocument, PdfiumError

from ablage_pipeline.reading import DAMAGED_PAGE, Page, Unreadable
from ablage_pipeline.reading.ocr import MAX_OCR_PIXELS, MAX_OCR_SIDE, recognition
from ablage_pipeline.reading.tools import pdfium, qpdf, tesseract
from ablage_pipeline.reading.tools.installed import Languages

MIN_DPI = 150
MAX_DPI = 300
# A small page gets more than MAX_DPI, up to this many pixels, since its letters may be small too.
ENOUGH_PIXELS = 2_000_000


@dataclass
class Run:
    """What the hooks and their caller tell each other. A child makes one call at a time."""

    languages: Languages
    page: Page | None = None


runs: list[Run] = []


def recognise(path: Path, number: int, languages: Languages) -> Page:
    with tempfile.TemporaryDirectory() as folder:
        single = Path(folder, "page.pdf")
        try:
            qpdf.cut_page(path, number, single)
            return _run(single, languages)
        except (OSError, MemoryError):
            raise
        except Exception:
            # qpdf and ocrmypdf are stricter than PDFium, and fail on odd pages with errors of every kind.
            _photograph(path, number, single)
            return _run(single, languages)


def _run(single: Path, languages: Languages) -> Page:
    sidecar = single.with_suffix(".txt")
    runs[:] = [run := Run(languages)]
    options = OcrOptions(
        input_file=single,
        output_file=os.devnull,
        output_type="none",
        sidecar=sidecar,
        mode="force",
        jobs=1,
        use_threads=True,
        optimize=0,
        progress_bar=False,
    )
    ocrmypdf.ocr(options, plugin_manager=_plugins())
    # Where ocrmypdf skips a page, it reports success and writes a placeholder.
    if run.page is None:
        raise Unreadable(DAMAGED_PAGE)
    return replace(run.page, text=sidecar.read_text("utf-8"))


@functools.cache
def _plugins() -> Any:
    return get_plugin_manager([__name__])


def _photograph(path: Path, number: int, target: Path) -> None:
    image, dpi = _picture(path, number, MAX_DPI)
    image.save(target, "PDF", resolution=dpi, quality=95)


def _picture(path: Path, number: int, own_dpi: float) -> tuple[Image.Image, float]:
    """At the scan's own resolution where that will do, since PDFium then only copies the pixels."""
    try:
        with PdfDocument(path) as pdf:
            page = pdf[number - 1]
            width, height = (points / 72 for points in page.get_size())
            one_pixel = math.sqrt(1 / (width * height))
            dpi = min(max(own_dpi, MIN_DPI * (width < 14)), max(MAX_DPI, one_pixel * math.sqrt(ENOUGH_PIXELS)))
            dpi = min(dpi, one_pixel * math.sqrt(MAX_OCR_PIXELS), MAX_OCR_SIDE / max(width, height))
            return pdfium.render(page, dpi / 72 * (1 - 1e-6)), dpi
    except PdfiumError:
        raise Unreadable(DAMAGED_PAGE) from None


class WarmEngine(OcrEngine):
    @staticmethod
    def version() -> str:
        return tesseract.version()

    @staticmethod
    def creator_tag(options: OcrOptions) -> str:
        return "tesserocr"

    def __str__(self) -> str:
        return "tesserocr"

    @staticmethod
    def languages(options: OcrOptions) -> Set[str]:
        """Empty, so that ocrmypdf checks none: the worker has."""
        return set()

    @staticmethod
    def supports_generate_ocr() -> bool:
        return True

    @staticmethod
    def generate_ocr(input_file: Path, options: OcrOptions, page_number: int = 0) -> tuple[Any, str]:
        """Without a tree of words, ocrmypdf does not typeset a text layer only to throw it away."""
        with Image.open(input_file) as image:
            page = runs[0].page = recognition.recognise(image, runs[0].languages)
        return None, page.text

    @staticmethod
    def get_orientation(input_file: Path, options: OcrOptions) -> OrientationConfidence:
        raise NotImplementedError("generate_ocr turns the page")

    @staticmethod
    def generate_hocr(input_file: Path, output_hocr: Path, output_text: Path, options: OcrOptions) -> None:
        raise NotImplementedError("only the sidecar is written")

    @staticmethod
    def generate_pdf(input_file: Path, output_pdf: Path, output_text: Path, options: OcrOptions) -> None:
        raise NotImplementedError("only the sidecar is written")


@hookimpl
def get_ocr_engine() -> OcrEngine:
    return WarmEngine()


@hookimpl
def rasterize_pdf_page(input_file: Path, output_file: Path, raster_dpi: "Resolution[float]", pageno: int) -> Path:
    image, dpi = _picture(input_file, pageno, raster_dpi.x)
    # Uncompressed, whatever the name says.
    image.save(output_file, "TIFF", dpi=(dpi, dpi))
    return output_file


@hookimpl
def filter_page_image(image_filename: Path) -> Path:
    """ocrmypdf builds the output's page even when there is no output. A tiny one costs nothing."""
    tiny = image_filename.with_name("tiny.jpg")
    Image.new("L", (8, 8)).save(tiny)
    return tiny


@hookimpl
def filter_ocr_image(image: Image.Image) -> Image.Image:
    return image


@hookimpl
def initialize(plugin_manager: Any) -> None:
    """The built-in engine would start the tesseract program three times for each page, to ask for its version."""
    plugin_manager.set_blocked("ocrmypdf.builtin_plugins.tesseract_ocr")


@hookimpl
def register_options() -> dict[str, type]:
    """ocrmypdf reads that engine's options even without it."""
    return {"tesseract": TesseractOptions}
