"""What the blots of ink on a page tell before any is read: how large its letters are, and which way its lines run."""

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ablage_pipeline.reading.tools.tesseract import Pixels

MAX_SKEW_DEGREES = 45
# With fewer letters, their places say nothing sure.
FEW = 12
SAMPLE = 250
# Comparing each with each is for at most this many.
MAX_STRAYS = 2000


@dataclass(frozen=True)
class Glyphs:
    """The blots that could be letters."""

    # One row for each: left, top, width and height.
    boxes: NDArray[np.int32]
    # The usual length of their longer side.
    size: float
    # That of the small print.
    smallest: float
    # The boxes of those too that are much larger or smaller.
    of_any_size: NDArray[np.int32]
    # How many blots are too small for a letter.
    specks: int

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def centres(self) -> NDArray[np.float64]:
        return self.boxes[:, :2] + self.boxes[:, 2:] / 2

    @property
    def form_words(self) -> bool:
        return len(self) >= 3 and len(self.neighbours[2]) >= 3

    @functools.cached_property
    def neighbours(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
        """The boxes of a sample, those of their nearest neighbours, and whether the two stand side by side."""
        sample = np.arange(0, len(self), math.ceil(len(self) / SAMPLE))
        centres, halves = self.centres.astype(np.float32), self.boxes[:, 2:].astype(np.float32) / 2
        across, down = (
            np.abs(centres[sample, axis, None] - centres[:, axis]) - halves[sample, axis, None] - halves[:, axis]
            for axis in (0, 1)
        )
        gaps = np.maximum(across, down)
        gaps[np.arange(len(sample)), sample] = np.inf
        close = np.flatnonzero(gaps.min(axis=1) < self.size)
        nearest = gaps.argmin(axis=1)[close]
        return self.boxes[sample[close]], self.boxes[nearest], across[close, nearest] > down[close, nearest]


def find(ink: Pixels) -> Glyphs:
    stats = np.asarray(cv2.connectedComponentsWithStats(ink, connectivity=8)[2][1:], np.int32)
    longer, shorter = stats[:, 2:4].max(axis=1), stats[:, 2:4].min(axis=1)
    filled = stats[:, 4] / (longer * shorter)
    # Not dust, ruled lines, frames or dots.
    lettered = (longer >= 4) & (shorter >= 2) & (longer < 6 * shorter) & (filled > 0.12) & (filled < 0.9)
    if not lettered.any():
        return Glyphs(stats[:0, :4], 0, 0, stats[:0, :4], 0)
    # Each counts by its length, so that neither many specks nor a few pictures decide.
    lengths = np.sort(longer[lettered])
    weights = np.cumsum(np.minimum(lengths, 4 * np.percentile(lengths, 75)))
    size = float(lengths[np.searchsorted(weights, weights[-1] / 2)])
    width, height = np.median(stats[lettered & (longer >= size), 2:4], axis=0)
    if width > 2.5 * height:
        # In a blurred picture each blot is a word.
        size = float(height)
    heights = np.sort(in_words(stats[lettered & (longer < 0.7 * size), :4])[:, 2:].max(axis=1))
    smallest = float(heights[FEW]) if len(heights) > FEW else 0.7 * size
    usual = lettered & (longer > 0.45 * size) & (longer < 5 * size)
    return Glyphs(stats[usual, :4], size, smallest, stats[lettered, :4], int((longer < 0.25 * size).sum()))


def run_downwards(glyphs: Glyphs) -> bool:
    """Letters stand closer to each other than lines do."""
    return bool(glyphs.neighbours[2].mean() < 0.4)


def skew(glyphs: Glyphs) -> float:
    """In degrees, clockwise: the direction along which the letters fall into the sharpest rows."""
    centres = glyphs.centres
    if len(centres) < FEW:
        return 0
    centres = centres[:: math.ceil(len(centres) / 1500)]

    def sharpness(degrees: float) -> float:
        angle = math.radians(degrees)
        rows = centres @ (-math.sin(angle), math.cos(angle)) / (glyphs.size / 6)
        counts = np.convolve(np.bincount((rows - rows.min()).astype(int)), (1, 2, 3, 2, 1))
        return float(counts @ counts)

    rough = max(np.arange(-MAX_SKEW_DEGREES, MAX_SKEW_DEGREES, 0.5), key=sharpness)
    best = max(rough + np.arange(-0.4, 0.5, 0.1), key=sharpness)
    # A photo without text has some best direction too.
    return float(best) if sharpness(best) > 1.15 * sharpness(0) else 0


def uprightness(glyphs: Glyphs) -> float:
    """More letters rise above a line than hang below it, so neighbours agree on their bottom more than on their top.

    In standard deviations: above 3 the page is surely upright, below -3 upside down. Capitals and figures give 0.
    """
    own, other, side_by_side = glyphs.neighbours
    _, tops, _, heights = (own - other)[side_by_side].T
    uneven = np.abs(tops) - np.abs(tops + heights)
    votes = np.sign(uneven[np.abs(uneven) > 0.15 * glyphs.size])
    return float(votes.sum() / math.sqrt(max(1, len(votes))))


def outside(glyphs: Glyphs, places: NDArray[np.float64]) -> NDArray[np.int32]:
    """The boxes of those whose centre is in none of the places, each of which is left, top, right and bottom."""
    centres = glyphs.of_any_size[:, :2] + glyphs.of_any_size[:, 2:] / 2
    free = np.ones(len(centres), bool)
    for place in places:
        free &= ((centres < place[:2]) | (centres > place[2:])).any(axis=1)
    return glyphs.of_any_size[free]


def in_words(boxes: NDArray[np.int32]) -> NDArray[np.int32]:
    """Those with a neighbour close beside them, on the same baseline. The bits of a picture seldom have one."""
    left, top, width, height = boxes[:MAX_STRAYS].T.astype(np.float32)
    gaps = left - (left + width)[:, None]
    level = np.abs(top + height - (top + height)[:, None]) <= 0.12 * height
    alike = np.abs(height - height[:, None]) <= 0.5 * height
    pairs = (gaps > -0.1 * height) & (gaps < 0.6 * height) & level & alike
    return boxes[np.flatnonzero(pairs.any(axis=0) | pairs.any(axis=1))]


def look_like_writing(glyphs: Glyphs) -> bool:
    """Many, and in rows: the blots of a photo have their neighbours on every side."""
    return len(glyphs) >= 3 * FEW and glyphs.form_words and bool(glyphs.neighbours[2].mean() > 0.8)
