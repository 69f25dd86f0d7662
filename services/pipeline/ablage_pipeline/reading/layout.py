"""A page's words set in rows, as they are printed. Reading order parts a table's labels from their values."""

import math
from collections.abc import Iterable
from typing import NamedTuple

COLUMNS = 120
# In heights of a line. A till receipt is not stretched to the width of a letter.
MIN_WIDTH = 30
SAME_ROW = 0.55
EMPTY_ROW = 2
CELL_GAP = 0.8
# In widths of a letter. A typewriter's space is wider than that gap.
SPACES = 1.6


class Placed(NamedTuple):
    """A word, in any unit, measured from the top left."""

    text: str
    left: float
    right: float
    middle: float
    height: float


def laid_out(placed: Iterable[Placed]) -> str:
    """Each cell begins at the column of its place, and at least two spaces after the last."""
    words = [word for word in placed if word.height > 0 and math.isfinite(sum(word[1:]))]
    words.sort(key=lambda word: word.middle)
    if not words:
        return ""
    height = sorted(word.height for word in words)[len(words) // 2]
    margin = min(word.left for word in words)
    column = max(max(word.right for word in words) - margin, MIN_WIDTH * height) / COLUMNS
    rows = [[words[0]]]
    for word in words[1:]:
        drop = (word.middle - rows[-1][0].middle) / height
        if drop > SAME_ROW:
            rows += [[], []] if drop > EMPTY_ROW else [[]]
        rows[-1].append(word)
    return "\n".join(_line(row, margin, column) for row in rows)


def _line(row: list[Placed], margin: float, column: float) -> str:
    line, end = "", float("-inf")
    for word in sorted(row, key=lambda word: word.left):
        is_apart = word.left - end > max(CELL_GAP * word.height, SPACES * (word.right - word.left) / len(word.text))
        line = (line and f"{line}  ").ljust(round((word.left - margin) / column)) if is_apart else f"{line} "
        line, end = line + word.text, word.right
    return line
