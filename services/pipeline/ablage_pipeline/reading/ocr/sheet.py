"""Makes a page look as tesseract likes it: evenly lit, upright and level."""

import math
from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from ablage_pipeline.reading.ocr import MAX_OCR_PIXELS, MAX_OCR_SIDE, glyphs
from ablage_pipeline.reading.ocr.glyphs import Glyphs
from ablage_pipeline.reading.tools.tesseract import Pixels

# Measuring takes a copy of at most this many pixels, which for a 300 dpi scan is every second one.
SURVEY_PIXELS = 3_000_000
# Sizes of letters in pixels. The first is that of 10 points at 240 dpi: larger ones are read no better, only slower.
LEGIBLE = 20
SMALL_PRINT = 11
MAX_ZOOM = 4
# Tesseract follows lines that slope less.
MIN_SKEW_DEGREES = 1.0
# Paler marks are the paper's grain, or shine through from its back.
PALEST_INK = 222
# The share of a blank page that may be dark.
MAX_DUST = 0.0001
MANY_SPECKS = 2000


@dataclass(frozen=True)
class Sheet:
    pixels: Pixels
    # Found in a copy that is smaller by `step`.
    glyphs: Glyphs
    step: int
    blank: bool

    @classmethod
    def of(cls, pixels: Pixels) -> "Sheet":
        small, step = _reduced(pixels)
        ink = _ink(_flattened(small, _paper(small, _wide(small))))
        found = glyphs.find(ink)
        return cls(pixels, found, step, blank=not len(found) and cv2.countNonZero(ink) < MAX_DUST * ink.size)

    @property
    def letter_size(self) -> float:
        return self.glyphs.size * self.step

    @property
    def bilevel(self) -> bool:
        return bool(np.isin(self.pixels[::16, ::16], (0, 255)).all())

    def turned(self, quarters: int) -> "Sheet":
        return Sheet.of(np.ascontiguousarray(np.rot90(self.pixels, quarters))) if quarters % 4 else self

    def piece(self) -> "Sheet":
        """A few lines' worth from the middle of the text, with the measures of the whole."""
        centres = self.glyphs.centres
        x, y = centres[np.abs(centres - np.median(centres, axis=0)).sum(axis=1).argmin()] * self.step
        reach = 12 * self.letter_size
        rows, columns = (slice(max(0, int(middle - reach)), int(middle + reach)) for middle in (y, x))
        return replace(self, pixels=self.pixels[rows, columns])

    def melted(self) -> "Sheet":
        """For a dot-matrix print, whose dots were taken for the letters."""
        blurred = cv2.GaussianBlur(self.pixels, (0, 0), max(1.5, 0.45 * self.letter_size))
        return straighten(cast(Pixels, cv2.normalize(blurred, blurred, 0, 255, cv2.NORM_MINMAX)))

    def zoomed(self, zoom: float, squeeze: float = 1) -> Pixels:
        height, width = self.pixels.shape
        size = max(1, round(width * zoom * squeeze)), max(1, round(height * zoom))
        # Area averaging is several times slower, and needed only where pixels would be skipped.
        method = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_LINEAR if zoom * squeeze > 0.5 else cv2.INTER_AREA
        return (
            self.pixels if zoom == squeeze == 1 else cast(Pixels, cv2.resize(self.pixels, size, interpolation=method))
        )

    def zoom_for(self, letter_size: float) -> float:
        """The zoom that gives letters this size, as far as it keeps the small print legible and the picture small."""
        if not self.glyphs.form_words:
            return 1
        zoom = max(letter_size / self.letter_size, min(1, SMALL_PRINT / (self.glyphs.smallest * self.step)))
        room = min(math.sqrt(MAX_OCR_PIXELS / 2 / self.pixels.size), MAX_OCR_SIDE / max(self.pixels.shape))
        return min(zoom, MAX_ZOOM, max(1, room))

    def softened(self, zoom: float) -> Pixels:
        """The dots of a till's printer and the grain of a photo run together."""
        return cast(Pixels, cv2.GaussianBlur(self.zoomed(zoom), (0, 0), 0.05 * self.letter_size * zoom))

    def flattened(self, zoom: float) -> Pixels:
        """Tinted boxes, stains and creases turn white."""
        pixels = self.zoomed(zoom)
        return _flattened(pixels, _paper(pixels, round(2 * self.letter_size * zoom) | 1))

    def only(self, boxes: NDArray[np.int32]) -> "Sheet":
        """White, but for these glyphs and what stands next to them, with their size if that is smaller."""
        size = min(self.glyphs.size, float(np.median(boxes[:, 3])))
        rest = replace(self, glyphs=replace(self.glyphs, size=size), pixels=np.full_like(self.pixels, 255))
        flat = self.flattened(1)
        for left, top, width, height in (boxes * self.step).tolist():
            rows = slice(max(0, top - height // 2), top + height * 3 // 2)
            columns = slice(max(0, left - 2 * height), left + width + 2 * height)
            rest.pixels[rows, columns] = flat[rows, columns]
        return rest


def straighten(pixels: Pixels) -> Sheet:
    """A clean scan comes back as it is, for the cost of one look at a small copy."""
    sheet = Sheet.of(_dark_on_light(pixels))
    for improve in (_evenly_lit, _despeckled, _lying, level, _upright):
        if sheet.glyphs.form_words:
            sheet = improve(sheet)
    return sheet


def _dark_on_light(pixels: Pixels) -> Pixels:
    """Letters are what differs from its surroundings. On a dark screen they are the lighter part."""
    small = _reduced(pixels, SURVEY_PIXELS // 4)[0]
    if np.median(small[::4, ::4]) > 128:
        return pixels
    differences = small.astype(np.int16) - cv2.medianBlur(small, 31)
    return 255 - pixels if (differences > 40).sum() > 2 * (differences < -25).sum() else pixels


def _evenly_lit(sheet: Sheet) -> Sheet:
    """Divide by the paper's own brightness, where one threshold will not do for the whole page."""
    small = _reduced(sheet.pixels)[0]
    paper = _paper(small, min(_wide(small), round(2 * sheet.glyphs.size) | 1))
    darkest, lightest = np.percentile(paper[::8, ::8], (3, 90))
    if sheet.bilevel or darkest > 0.8 * lightest:
        return sheet
    height, width = sheet.pixels.shape
    paper = cast(Pixels, cv2.resize(paper, (width, height), interpolation=cv2.INTER_LINEAR))
    return Sheet.of(_flattened(sheet.pixels, paper))


def _despeckled(sheet: Sheet) -> Sheet:
    """Tesseract spends half a minute on the specks of a bad fax or a dithered picture, and loses the text in them."""
    if sheet.glyphs.specks < max(MANY_SPECKS, 2 * len(sheet.glyphs)):
        return sheet
    _, labels, stats, _ = cv2.connectedComponentsWithStats(_ink(sheet.flattened(1)), connectivity=8)
    # Smaller than the dot on an i.
    is_speck = stats[:, cv2.CC_STAT_AREA] <= max(2, (0.13 * sheet.letter_size) ** 2)
    cleaned = sheet.pixels.copy()
    cleaned[is_speck[np.asarray(labels, np.int32)]] = np.percentile(cleaned[::8, ::8], 70)
    return Sheet.of(cleaned)


def _lying(sheet: Sheet) -> Sheet:
    return sheet.turned(1) if glyphs.run_downwards(sheet.glyphs) else sheet


def _upright(sheet: Sheet) -> Sheet:
    return sheet.turned(2) if glyphs.uprightness(sheet.glyphs) < -2 else sheet


def level(sheet: Sheet) -> Sheet:
    degrees = glyphs.skew(sheet.glyphs)
    if abs(degrees) < MIN_SKEW_DEGREES:
        return sheet
    height, width = sheet.pixels.shape
    # Turning blurs, so small letters are enlarged in the same step.
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, max(1, sheet.zoom_for(LEGIBLE)))
    corners = cv2.transform(np.array([[(0.0, 0), (width, 0), (width, height), (0, height)]]), matrix)[0]
    matrix[:, 2] -= corners.min(axis=0)
    extent = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
    if max(extent) > MAX_OCR_SIDE or math.prod(extent) > 2 * MAX_OCR_PIXELS:
        return sheet
    white = float(np.percentile(sheet.pixels[::8, ::8], 70))
    turned = cv2.warpAffine(sheet.pixels, matrix, extent, flags=cv2.INTER_CUBIC, borderValue=white)
    return Sheet.of(cast(Pixels, turned))


def _reduced(pixels: Pixels, limit: int = SURVEY_PIXELS) -> tuple[Pixels, int]:
    step = min(math.ceil(math.sqrt(pixels.size / limit)), *pixels.shape)
    height, width = (side // step for side in pixels.shape)
    whole = pixels[: height * step, : width * step]
    return cast(Pixels, cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)), step


def _wide(pixels: Pixels) -> int:
    """Wider than any stroke is likely to be."""
    return max(25, round(math.sqrt(pixels.size) / 40)) | 1


def _paper(pixels: Pixels, width: int) -> Pixels:
    """The page without its strokes. Unlike a blur, a closing keeps the edge of a hard shadow where it is."""
    kernel = np.ones((width, width), np.uint8)
    return cast(Pixels, cv2.morphologyEx(cv2.blur(pixels, (3, 3)), cv2.MORPH_CLOSE, kernel))


def _flattened(pixels: Pixels, paper: Pixels) -> Pixels:
    """What is added to both keeps the noise of a dark table from growing into ink."""
    return cast(Pixels, cv2.divide(cv2.add(pixels, 12), cv2.add(paper, 12), scale=255))


def _ink(flat: Pixels) -> Pixels:
    threshold = cv2.threshold(flat, 0, 255, cv2.THRESH_OTSU)[0]
    middle, light = np.percentile(flat[::8, ::8], (50, 84))
    below_grain = float(middle - 5 * (light - middle))
    threshold = min(threshold, PALEST_INK, max(below_grain, 160))
    return cast(Pixels, cv2.threshold(flat, threshold, 1, cv2.THRESH_BINARY_INV)[1])
